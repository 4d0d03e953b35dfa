//! Whether two memrefs can overlap: from where they come, or else by a test that the host makes
//! before the launch.

use gangplank_frontend::dialects::{Dialect, arith, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::layout::element_bytes;
use gangplank_frontend::{Builder, Ir, NewOp, Traits, Type, Value, Values};

/// `memref`, then what it is a view or the device's copy of, and so on.
pub(super) fn origin(ir: &Ir, memref: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(memref), |&value| {
        let op = ir.defining_op(value)?;
        let is_data_entry =
            ir.kind(op).dialect() == Dialect::Acc && ir.attr(op, "varType").is_some();
        (ir.has(op, Traits::VIEW) || is_data_entry).then(|| ir.operand(op, 0))
    })
}

/// Whether the two are sure to lie in different allocations.
pub(super) fn are_distinct(ir: &Ir, a: Value, b: Value) -> bool {
    let [a, b] = [a, b].map(|memref| origin(ir, memref).last().unwrap_or(memref));
    let global = |value| ir.attr(ir.defined_by(value, memref::GET_GLOBAL)?, "name");
    let is_fresh = |value| {
        ir.defining_op(value)
            .is_some_and(|op| ir.has(op, Traits::ALLOCATES))
    };
    let is_parameter = |value| {
        let block = ir
            .defining_block(value)
            .filter(|_| ir.defining_op(value).is_none());
        block
            .and_then(|block| ir.block_owner(block))
            .is_some_and(|op| ir.has(op, Traits::FUNCTION) && Some(ir.body(op)) == block)
    };
    let is_on_device = |value| {
        ir.defining_op(value)
            .is_some_and(|op| ir.attr(op, super::ON_DEVICE).is_some())
    };
    let is_apart_from_fresh = |value| {
        is_fresh(value) || is_parameter(value) || is_on_device(value) || global(value).is_some()
    };
    let variable = |value| ir.attr(ir.defining_op(value)?, super::VARIABLE);
    match global(a).zip(global(b)).or(variable(a).zip(variable(b))) {
        Some((a, b)) => a != b,
        None => {
            a != b
                && (is_fresh(a) && is_apart_from_fresh(b) || is_fresh(b) && is_apart_from_fresh(a))
        }
    }
}

pub(super) fn can_test(ir: &Ir, memref: Value) -> bool {
    ir.ty(memref)
        .as_memref()
        .is_some_and(|ty| ty.strided().is_some())
}

/// Whether no pair has a byte in common.
pub(super) fn test_disjoint(b: &mut Builder, pairs: &[[Value; 2]]) -> Value {
    pairs.iter().fold(b.bool(true), |all, pair| {
        let [[start, end], [other_start, other_end]] = pair.map(|memref| byte_range(b, memref));
        let before = b.cmpi(IntPredicate::Sle, end, other_start);
        let after = b.cmpi(IntPredicate::Sle, other_end, start);
        let apart = b.binary(arith::ORI, before, after);
        b.binary(arith::ANDI, all, apart)
    })
}

fn byte_range(b: &mut Builder, memref: Value) -> [Value; 2] {
    let ty = b.ty(memref).as_memref().expect("it can be tested");
    let base = Type::memref(&[], ty.element, ty.space.clone());
    let metadata = NewOp::new(memref::EXTRACT_STRIDED_METADATA)
        .operands(&[memref])
        .result(base);
    let metadata = b.insert(metadata.results(&vec![Type::INDEX; 1 + 2 * ty.rank()]));
    let parts: Values = b.results(metadata).skip(1).collect();
    let zero = b.index(0);
    let one = b.index(1);
    let mut start = parts[0];
    let mut end = b.add(parts[0], one);
    for (&size, &stride) in parts[1..].iter().zip(&parts[1 + ty.rank()..]) {
        let last = b.sub(size, one);
        let reach = b.mul(last, stride);
        let down = b.binary(arith::MINSI, reach, zero);
        let up = b.binary(arith::MAXSI, reach, zero);
        (start, end) = (b.add(start, down), b.add(end, up));
    }
    let address = b.op(
        memref::EXTRACT_ALIGNED_POINTER_AS_INDEX,
        &[memref],
        Type::INDEX,
    );
    let bytes = b.index(element_bytes(ty));
    [start, end].map(|elements| {
        let shift = b.mul(elements, bytes);
        b.add(address, shift)
    })
}
