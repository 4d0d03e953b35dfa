//! Where the values that structured control flow merges come from.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::{Ir, Op, Value, ValueDef, Values};

/// The values of which `value` is always one: `None` unless it is a select, or a result or carried
/// argument of `scf.if`, `scf.for` or `scf.while`.
pub(crate) fn incoming(ir: &Ir, value: Value) -> Option<Values> {
    let handed_on = |op: Op, region: usize, at: usize| {
        ir.operand(ir.terminator(ir.blocks(ir.region(op, region))[0]), at)
    };
    let loop_carried = |op: Op, at: usize| [ir.operand(op, 3 + at), handed_on(op, 0, at)];
    let sources: &[Value] = match ir.def(value) {
        ValueDef::Result(op, at) => match (ir.kind(op), at as usize) {
            (arith::SELECT, _) => &ir.operands(op)[1..],
            (scf::IF, at) => &[handed_on(op, 0, at), handed_on(op, 1, at)],
            (scf::FOR, at) => &loop_carried(op, at),
            (scf::WHILE, at) => &[handed_on(op, 0, at + 1)],
            _ => return None,
        },
        ValueDef::Argument(block, at) => {
            let op = ir.block_owner(block)?;
            match (ir.kind(op), at as usize) {
                (scf::FOR, at @ 1..) => &loop_carried(op, at - 1),
                (scf::WHILE, at) if block == ir.body(op) => {
                    &[ir.operand(op, at), handed_on(op, 1, at)]
                }
                (scf::WHILE, at) => &[handed_on(op, 0, at + 1)],
                _ => return None,
            }
        }
    };
    Some(sources.into())
}
