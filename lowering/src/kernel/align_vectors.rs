//! `align-vector-accesses`: keeps the vector loads and stores that a shader can do in one 128-bit
//! access.
//!
//! A shader sees such a binding as an array of vectors, so the address must be a multiple of the
//! lane count, and no store may write a single lane. Where that depends on the launch, the kernel
//! gets a guarded variant. All other vector accesses are split into scalar ones.

use gangplank_abi::{BinaryOp, Expr, Target};
use gangplank_frontend::dialects::{arith, gangplank, memref, scf, vector};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Result, Type, Value, Values};

use crate::analysis::device_code::kernels;
use crate::analysis::target::{ACCESS_BITS, native_lanes};
use crate::transforms::variant;
use crate::transforms::variant::Assumptions;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "align-vector-accesses",
    "Splits the vector accesses that can't be 128 bits wide",
    Anchor::GpuModule,
    run,
);

/// How many definitions are looked at to prove one address aligned.
const SEARCH_BUDGET: u32 = 64;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for kernel in kernels(ir, module) {
        let (unaligned, assumptions) =
            survey(ir, kernel, context.target, !variant::is_rare(ir, kernel));
        if assumptions.is_empty() {
            split_all(ir, unaligned);
            continue;
        }
        let aligned = variant::split_off(ir, kernel, "aligned", &mut symbols);
        for (kernel, may_assume) in [(aligned, true), (kernel, false)] {
            let (unaligned, assumptions) = survey(ir, kernel, context.target, may_assume);
            split_all(ir, unaligned);
            assumptions.guard(ir, kernel);
        }
    }
    Ok(())
}

/// The vector accesses that must be split, and what keeping the others assumes.
fn survey(ir: &Ir, kernel: Op, target: &Target, may_assume: bool) -> (Vec<Op>, Assumptions) {
    let accesses = ir.collect(kernel, |op| memref::Access::lanes(ir, op).is_some());
    let proof = |op| {
        prove_aligned(ir, op, target).filter(|assumptions| may_assume || assumptions.is_empty())
    };
    let is_whole = |user| {
        ir.accesses(user)
            .all(|(access, _)| access == AccessKind::Read)
            || proof(user).is_some()
    };

    let mut storage: Vec<(Value, bool)> = Vec::new();
    let mut unaligned = Vec::new();
    let mut assumed = Assumptions::default();
    for op in accesses {
        let flat = ir.named_operand(op, "base");
        let at = storage
            .iter()
            .position(|known| known.0 == flat)
            .unwrap_or_else(|| {
                storage.push((
                    flat,
                    ir.defined_by(flat, gangplank::BINDING).is_some()
                        && ir.users(flat).all(is_whole),
                ));
                storage.len() - 1
            });
        match proof(op).filter(|_| storage[at].1) {
            Some(assumptions) => assumed.extend(assumptions),
            None => unaligned.push(op),
        }
    }
    (unaligned, assumed)
}

fn prove_aligned(ir: &Ir, op: Op, target: &Target) -> Option<Assumptions> {
    let lanes = memref::Access::lanes(ir, op)?;
    let &[address] = ir.operand_group(op, "indices") else {
        return None;
    };
    if native_lanes(ir.ty(ir.named_operand(op, "base")).element(), target) != Some(lanes) {
        return None;
    }
    if ir
        .get::<i64>(op, "alignment")
        .is_some_and(|bytes| bytes >= (ACCESS_BITS / 8).into())
    {
        return Some(Assumptions::default());
    }
    prove_multiple(ir, address, lanes, &mut { SEARCH_BUDGET })
}

/// What must hold at launch for `value` to be a multiple of `factor`, a power of two.
fn prove_multiple(ir: &Ir, value: Value, factor: i64, budget: &mut u32) -> Option<Assumptions> {
    *budget = budget.checked_sub(1)?;
    let mut assumptions = Assumptions::default();
    if factor == 1
        || ir
            .constant_int(value)
            .is_some_and(|constant| constant % factor == 0)
    {
        return Some(assumptions);
    }
    let mut all = |values: [Value; 2], budget: &mut u32| {
        values.into_iter().try_for_each(|value| {
            prove_multiple(ir, value, factor, budget).map(|more| assumptions.extend(more))
        })
    };
    if let Some(counted) = scf::For::of_induction_variable(ir, value) {
        let [lower, _, step] = counted.bounds(ir);
        all([lower, step], budget)?;
        return Some(assumptions);
    }
    let op = ir.defining_op(value)?;
    match (ir.kind(op), ir.operands(op)) {
        (arith::ADDI | arith::SUBI, &[lhs, rhs]) => all([lhs, rhs], budget)?,
        (arith::MULI, &[lhs, rhs]) => {
            return match [(lhs, rhs), (rhs, lhs)]
                .into_iter()
                .find_map(|(x, y)| Some((x, ir.constant_int(y)?)))
            {
                Some((other, constant)) => prove_multiple(
                    ir,
                    other,
                    factor >> constant.trailing_zeros().min(factor.ilog2()),
                    budget,
                ),
                None => prove_multiple(ir, rhs, factor, budget)
                    .or_else(|| prove_multiple(ir, lhs, factor, budget)),
            };
        }
        (arith::SHLI, &[lhs, amount]) => {
            return prove_multiple(
                ir,
                lhs,
                factor >> ir.constant_int(amount)?.clamp(0, factor.ilog2().into()),
                budget,
            );
        }
        (gangplank::PARAMETER, _) => {
            let low_bits = Expr::binary(
                BinaryOp::And,
                ir.attr(op, "value")?.as_expr()?.clone(),
                Expr::Const(factor - 1),
            );
            assumptions.add(Expr::binary(BinaryOp::Eq, low_bits, Expr::Const(0)));
        }
        _ => return None,
    }
    Some(assumptions)
}

fn split_all(ir: &mut Ir, accesses: Vec<Op>) {
    for op in accesses {
        let element = ir.ty(ir.named_operand(op, "base")).element();
        if ir.operand_group(op, "indices").len() == 1 && element.as_vector().is_none() {
            split_access(ir, op, element);
        }
    }
}

/// Replaces a vector access to flat memory by one access of `element` per lane, and returns those.
pub(super) fn split_access(ir: &mut Ir, op: Op, element: Type) -> Vec<Op> {
    let flat = ir.named_operand(op, "base");
    let address = ir.named_operand(op, "indices");
    let lanes = memref::Access::lanes(ir, op).unwrap_or(0);
    let mut b = Builder::before(ir, op);
    let stored = (b.kind(op) == vector::STORE)
        .then(|| b.operand(op, 0))
        .map(|whole| b.take_apart(whole));
    let access = |lane| {
        let lane_number = b.index(lane);
        let address = b.add(address, lane_number);
        let Some(stored) = &stored else {
            return b.insert(
                NewOp::new(memref::LOAD)
                    .operands(&[flat, address])
                    .result(element),
            );
        };
        b.store(stored[lane as usize], flat, &[address])
    };
    let accesses: Vec<Op> = (0..lanes).map(access).collect();
    if stored.is_none() {
        let loaded: Values = accesses.iter().map(|&load| b.result(load)).collect();
        let ty = b.ty(b.result(op));
        let whole = b.op(vector::FROM_ELEMENTS, &loaded, ty);
        b.replace(op, &[whole]);
    } else {
        b.erase(op);
    }
    accesses
}
