//! `cf.assert`.

use gangplank_frontend::Op;
use gangplank_frontend::parse::origin;
use gangplank_runtime::raw::host::Failure;

use super::Compiler;
use crate::context::Context;
use crate::position::name_thread;
use crate::trap::Traps;

/// A failure stops the program, but a kernel that prints first runs to its end, to print what a
/// device would. Under a checker it doesn't, since all that followed would be reported too.
pub fn assertion(c: &mut Compiler, op: Op) {
    let [holds] = c.leading_operands(op);
    let loc = c.loc;
    let is_deferred = c.program.extension.is_printing_kernel;
    let text = c.text(op, "msg");
    let place = origin(c.ir, loc).map_or_else(String::new, |origin| {
        let function = origin.function.map_or_else(String::new, |name| name + ": ");
        format!("{}:{}: {function}", origin.file, origin.line)
    });
    let fail = move |cx: &mut Context| {
        if cx.local.has_failed {
            return Ok(());
        }
        let message = format!("assertion failed: {text}");
        if !is_deferred || cx.world.checker.is_some() {
            return Err(message.into());
        }
        let ids @ [x, y, z, bx, by, bz] = cx.local.position.ids;
        cx.local.has_failed = true;
        let failure = || Failure::At(loc.0, format!("{message} ({})", name_thread(&ids)).into());
        cx.world.failed_assertion.get_or_insert_with(failure);
        cx.print(format!(
            "{place}block: [{bx},{by},{bz}], thread: [{x},{y},{z}] Assertion `{text}` failed.\n"
        ))
    };
    c.unless(holds.reg, |c| c.trap(fail));
}
