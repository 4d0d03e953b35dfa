//! `cf.assert`.

use gangplank_frontend::Op;
use gangplank_frontend::parse::origin;

use super::Compiler;
use crate::failure::Failure;
use crate::position::name_thread;

impl Compiler<'_, '_> {
    /// A failure stops the program, but a kernel that prints first runs to its end, to print what a
    /// device would. Under a checker it doesn't, since all that followed would be reported too.
    pub fn assertion(&mut self, op: Op) {
        let [holds] = self.leading_operands(op);
        let loc = self.loc;
        let is_deferred = self.is_printing_kernel;
        let text = self.text(op, "msg");
        let place = origin(self.ir, loc).map_or_else(String::new, |origin| {
            let function = origin.function.map_or_else(String::new, |name| name + ": ");
            format!("{}:{}: {function}", origin.file, origin.line)
        });
        self.step(move |cx| {
            if cx[holds.reg] != 0 || cx.local.has_failed {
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
