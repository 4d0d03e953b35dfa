//! `cf.assert`.

use gangplank_frontend::Op;
use gangplank_frontend::parse::{Origin, origin};

use super::Compiler;
use crate::context::{Failure, name_thread};

impl Compiler<'_, '_> {
    /// A failure stops the program, but a kernel that prints first runs to its end, to print what a
    /// device would. Under a checker it doesn't, since all that followed would be reported too.
    pub fn assertion(&mut self, op: Op) {
        let holds = self.operand_at(op, 0).reg;
        let loc = self.loc;
        let is_deferred = self.is_printing_kernel;
        let text = self.attr(op, "msg").as_str().unwrap_or_default().to_owned();
        let place = |Origin {
                         file,
                         line,
                         function,
                         ..
                     }| {
            format!(
                "{file}:{line}: {}",
                function.map_or_else(String::new, |name| name + ": ")
            )
        };
        let place = origin(self.ir, loc).map_or_else(String::new, place);
        self.step(move |cx| {
            if cx[holds] != 0 || cx.local.has_failed {
                return Ok(());
            }
            let message = format!("assertion failed: {text}");
            if !is_deferred || cx.world.checker.is_some() {
                return Err(message.into());
            }
            let ids @ [x, y, z, bx, by, bz] = cx.local.position.ids;
            cx.local.has_failed = true;
            let failure = || Failure::At(loc, format!("{message} ({})", name_thread(&ids)).into());
            cx.world.failed_assertion.get_or_insert_with(failure);
            cx.print(format!(
                "{place}block: [{bx},{by},{bz}], thread: [{x},{y},{z}] Assertion `{text}` failed.\n"
            ))
        });
    }
}
