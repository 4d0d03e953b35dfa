//! The minimum or maximum of many `f32`s, by way of their bits.
//!
//! One such op takes five instructions, for the sake of NaNs and signed zeros. But as integers, the
//! positive floats are in order and the negative ones in reverse. So a few integer extremes, which
//! take half an instruction for each operand on AMD's cards, show that of the floats.

use gangplank_frontend::dialects::arith::{self, MAXSI, MAXUI, MINSI, MINUI};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::enums::IntPredicate::{Sge, Sgt, Slt, Uge, Ugt};
use gangplank_frontend::{Builder, Ir, Op, OpKind, Type, Value, Values};

use crate::analysis::target::{Profile, TargetInfo};
use crate::legalize::bits::Bits;
use crate::legalize::rewrite::{allows, fold, fold_keys};

const FEWEST_OPERANDS: usize = 4;
const INFINITY: i64 = 0x7F80_0000;
const SIGN: i64 = i32::MIN as i64;
/// Adding this takes the NaNs of each sign past the end of its half of the integers.
const NANS: i64 = 0x007F_FFFF;

/// Rewrites each tree of one such op inside `module`.
pub(super) fn merge_trees(ir: &mut Ir, module: Op, target: &TargetInfo) {
    for root in ir.collect(module, |op| is_extreme(ir, op) && !is_branch(ir, op)) {
        let mut tree = vec![root];
        let mut leaves = Values::new();
        let mut pending = Values::from(ir.operands(root));
        while let Some(value) = pending.pop() {
            match ir.defining_op(value) {
                Some(op) if is_extreme(ir, op) && is_branch(ir, op) => {
                    tree.push(op);
                    pending.extend_from_slice(ir.operands(op));
                }
                _ => leaves.insert(0, value),
            }
        }
        if leaves.len() >= FEWEST_OPERANDS && Profile::of(target).shares_float_work {
            let kind = ir.kind(root);
            let extreme = of_all(&mut Builder::before(ir, root), kind, &leaves);
            ir.replace(root, &[extreme]);
            for &op in &tree[1..] {
                ir.erase(op);
            }
        }
    }
}

fn is_extreme(ir: &Ir, op: Op) -> bool {
    matches!(
        ir.kind(op),
        arith::MAXIMUMF | arith::MINIMUMF | arith::MAXNUMF | arith::MINNUMF
    ) && ir.ty(ir.result(op)) == Type::F32
        && !allows(ir, op, FastMath::NNAN)
}

/// Whether the only use of `op` is by another of its kind, in the same block.
fn is_branch(ir: &Ir, op: Op) -> bool {
    let mut uses = ir.uses(ir.result(op));
    let (Some(only), None) = (uses.next(), uses.next()) else {
        return false;
    };
    ir.kind(only.op) == ir.kind(op)
        && is_extreme(ir, only.op)
        && ir.parent_block(only.op) == ir.parent_block(op)
}

fn of_all(b: &mut Builder, kind: OpKind, floats: &[Value]) -> Value {
    let bits: Values = floats.iter().map(|&float| b.bits_of(float)).collect();
    let extreme = match kind {
        arith::MAXIMUMF => {
            let [high, low, top] = [MAXSI, MINSI, MAXUI].map(|kind| fold(b, kind, &bits));
            let has_positive = b.cmpi_int(Sge, high, 0);
            let greatest = b.select(has_positive, high, low);
            let has_negative_nan = b.cmpi_int(Ugt, top, SIGN + INFINITY);
            b.select(has_negative_nan, top, greatest)
        }
        arith::MINIMUMF => {
            let [high, low, top] = [MAXSI, MINSI, MAXUI].map(|kind| fold(b, kind, &bits));
            let has_negative = b.cmpi_int(Slt, top, 0);
            let least = b.select(has_negative, top, low);
            let has_positive_nan = b.cmpi_int(Sgt, high, INFINITY);
            b.select(has_positive_nan, high, least)
        }
        _ => {
            // The number farthest from zero on the side that wins, or else the nearest on the other.
            let (farthest, reaches, zero, nearest) = if kind == arith::MAXNUMF {
                (MAXSI, Sge, 0, MINSI)
            } else {
                (MAXUI, Uge, SIGN, MINUI)
            };
            let moved = |b: &mut Builder, bits| b.binary_int(arith::ADDI, bits, NANS);
            let farthest = fold_keys(b, farthest, &bits, moved);
            let is_on_side = b.cmpi_int(reaches, farthest, zero + NANS);
            let farthest = b.binary_int(arith::SUBI, farthest, NANS);
            let nearest = fold(b, nearest, &bits);
            b.select(is_on_side, farthest, nearest)
        }
    };
    b.reinterpret(extreme, Type::F32)
}
