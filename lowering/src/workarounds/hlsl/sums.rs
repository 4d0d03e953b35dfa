//! Loops that compute a polynomial of their induction variable, such as its sum.
//!
//! DXC 1.9.0 replaces the result by a formula like `n * (n - 1) / 2`, computes that in 33 bits, and
//! then refuses its own output: "Int type 'i33' has an invalid width". It finds no formula for a
//! value that passes through an unknown zero.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::{Builder, Ir, Op, OpKind, Type, Value, Values};
use rustc_hash::FxHashSet;

use super::convert;
use crate::analysis::dependents::dependents;

/// What LLVM's scalar evolution can read as part of a polynomial. An inner loop may become one too.
const POLYNOMIAL_OPS: [OpKind; 14] = [
    arith::ADDI,
    arith::SUBI,
    arith::MULI,
    arith::SHLI,
    arith::ANDI,
    arith::ORI,
    arith::XORI,
    arith::EXTSI,
    arith::EXTUI,
    arith::TRUNCI,
    arith::INDEX_CAST,
    arith::INDEX_CASTUI,
    scf::FOR,
    scf::WHILE,
];

pub fn hide_from_dxc(ir: &mut Ir, gpu_module: Op) {
    let is_loop = |op| matches!(ir.kind(op), scf::FOR | scf::WHILE);
    for op in ir.collect(gpu_module, is_loop) {
        for (terminator, number) in carried_polynomials(ir, op) {
            let value = ir.operand(terminator, number);
            let ty = ir.ty(value);
            let outside = &mut Builder::before(ir, op);
            let zero = outside.opaque_zero(Type::I32);
            let zero = convert(outside, zero, ty);
            let hidden = Builder::before(ir, terminator).xor(value, zero);
            ir.set_operand(terminator, number, hidden);
        }
    }
}

/// The operands of the loop's terminators that may be polynomials of the round's number, other than
/// mere induction variables.
fn carried_polynomials(ir: &Ir, op: Op) -> Vec<(Op, usize)> {
    let blocks: Vec<_> = ir.regions(op).filter_map(|it| ir.entry(it)).collect();
    let is_integer = |value| ir.ty(value).is_int_or_index() && ir.ty(value) != Type::I1;
    let mut carried = Vec::new();
    for terminator in blocks.iter().map(|&block| ir.terminator(block)) {
        for (number, &value) in ir.operands(terminator).iter().enumerate() {
            if is_integer(value) {
                carried.push((terminator, number));
            }
        }
    }
    if carried.is_empty() {
        return carried;
    }

    let arguments = blocks.iter().flat_map(|&block| ir.arguments(block));
    let arguments: Values = arguments.copied().collect();
    let changing = dependents(ir, op, arguments.iter().copied());
    let mut polynomials: FxHashSet<Value> = arguments.iter().copied().collect();
    for inner in blocks.iter().flat_map(|&block| ir.ops(block)) {
        let is_term = |value: &Value| polynomials.contains(value) || !changing.contains(value);
        if POLYNOMIAL_OPS.contains(&ir.kind(inner)) && ir.operands(inner).iter().all(is_term) {
            polynomials.extend(ir.results(inner).filter(|result| changing.contains(result)));
        }
    }
    let is_induction = |value: Value| match ir.defining_op(value) {
        Some(step) if matches!(ir.kind(step), arith::ADDI | arith::SUBI) => {
            let mut terms = ir.operands(step).iter().filter(|it| changing.contains(it));
            terms.next().is_some_and(|term| arguments.contains(term)) && terms.next().is_none()
        }
        _ => arguments.contains(&value),
    };
    carried.retain(|&(terminator, number)| {
        let value = ir.operand(terminator, number);
        polynomials.contains(&value) && !is_induction(value)
    });
    carried
}
