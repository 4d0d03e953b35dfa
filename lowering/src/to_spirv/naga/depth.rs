//! Long chains of ops.
//!
//! naga writes a value that is used once inside the expression that uses it, by recursion. A long
//! chain would overflow its stack, or the 256 levels of brackets that Metal's and DX12's compilers
//! take. A load always gets a name, so a variable ends a chain.

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::ir::SideTable;
use gangplank_frontend::{Builder, Ir, Op, Value};

use super::loops::new_variable;
use crate::to_spirv::rewrite::wrap_result;

const LONGEST_CHAIN: u32 = 24;

pub fn cut_chains(ir: &mut Ir, function: Op) {
    let mut lengths = SideTable::<Value, u32>::default();
    // An exchange has a name too, and a variable would part it from the test of whether it stored.
    let has_name = |op| matches!(ir.kind(op), spirv::LOAD | spirv::ATOMICCOMPAREEXCHANGE);
    let continues_chain =
        |op| ir.results(op).len() == 1 && !ir.operands(op).is_empty() && !has_name(op);
    for op in ir.collect(function, continues_chain) {
        let result = ir.result(op);
        let before = ir.operands(op).iter().map(|&it| lengths[it]);
        let length = before.max().map_or(1, |length| length + 1);
        if length < LONGEST_CHAIN || ir.ty(result).as_spirv().is_some() {
            lengths[result] = length;
            continue;
        }
        wrap_result(&mut Builder::before(ir, op), op, |b, result| {
            let variable = new_variable(b, result, function);
            b.spirv_store(variable, result);
            b.spirv_load(variable)
        });
    }
}
