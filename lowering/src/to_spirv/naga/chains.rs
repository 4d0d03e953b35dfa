//! Chains of multiply-adds, in which each is the addend of the next, as in a dot product.
//!
//! A strict result is hidden from the compiler after naga, which would otherwise reorder the
//! arithmetic around it. But in MSL a multiply-add is a call of `fma`, which rounds once and so
//! holds no sum to reorder. There the links of a chain stay bare, even from one round of a loop to
//! the next, and a value is hidden only where it leaves the chain.
//!
//! HLSL's `mad`, and the `fma` of GLSL and WGSL, may stand for a product and a sum. Mesa takes them
//! apart, and its newer drivers then regroup the sums. So those languages get no bare links.

use gangplank_frontend::dialects::spirv;
use gangplank_frontend::ir::Use;
use gangplank_frontend::{Builder, Ir, Op, Result, Value};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::floats::OpaqueZero;
use crate::analysis::target::TargetInfo;
use crate::to_spirv::opaque::{Role, hide};

const ADDEND: usize = 2;
/// The operand of a `spirv.Store` that is stored.
const STORED: usize = 1;

/// Takes the mark of strictness off the links in `function`, and hides what leaves their chains.
pub fn legalize(
    ir: &mut Ir,
    function: Op,
    zero: &mut OpaqueZero,
    target: &TargetInfo,
) -> Result<()> {
    let links = ir.collect(function, |op| is_link(ir, op));
    if links.is_empty() || !target.ask(|it| it.device.keeps_fma) {
        return Ok(());
    }
    let links: IndexSet<Op, FxBuildHasher> = links.into_iter().collect();
    // The ops whose results are bare: the links, and the loads of variables that those reach.
    let mut bare = links.clone();
    let mut next = 0;
    while let Some(&op) = bare.get_index(next) {
        next += 1;
        ir.remove_attr(op, spirv::NO_CONTRACTION);
        let value = ir.result(op);
        let mut exits = Vec::new();
        for found in ir.uses(value) {
            if let Some(variable) = variable_stored_to(ir, found) {
                bare.extend(ir.users(variable).filter(|&it| ir.kind(it) == spirv::LOAD));
            } else if !links.contains(&found.op) || !continues(ir, op, found) {
                exits.push(found);
            }
        }
        if exits.is_empty() {
            continue;
        }
        let mut b = Builder::before(ir, op);
        let zero = zero.get(&mut b, op)?;
        b.position = b.after(op);
        let hidden = hide(&mut b, value, zero, Role::Result);
        for found in exits {
            b.set_operand(found.op, found.index, hidden);
        }
    }
    Ok(())
}

/// Compilers do merge multiply-adds that have constants.
fn is_link(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == spirv::GL_FMA
        && ir.attr(op, spirv::NO_CONTRACTION).is_some()
        && ir.operands(op).iter().all(|&it| ir.constant(it).is_none())
}

/// Whether a link takes the result of `source` as its addend. With a factor in common, the two
/// could be made one.
fn continues(ir: &Ir, source: Op, found: Use) -> bool {
    let factors = &ir.operands(found.op)[..ADDEND];
    let mut earlier = ir.operands(source).iter().take(ADDEND);
    found.index == ADDEND && !earlier.any(|factor| factors.contains(factor))
}

/// The variable into which this use stores, if that is only ever loaded and stored whole.
fn variable_stored_to(ir: &Ir, found: Use) -> Option<Value> {
    if ir.kind(found.op) != spirv::STORE || found.index != STORED {
        return None;
    }
    let pointer = ir.operand(found.op, 0);
    let variable = ir.result(ir.defined_by(pointer, spirv::VARIABLE)?);
    let is_whole = |user| matches!(ir.kind(user), spirv::LOAD | spirv::STORE);
    ir.users(variable).all(is_whole).then_some(variable)
}
