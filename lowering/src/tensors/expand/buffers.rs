//! The ops of `bufferization` that act on memrefs alone, and the ways between memrefs and tensors.

use gangplank_frontend::dialects::{bufferization, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Op, Result, Type, Value, Values};

use crate::tensors::memory;

/// A memref that starts with the elements of `tensor`, and that nothing else uses.
pub(super) fn to_buffer(b: &mut Builder, tensor: Value) -> Value {
    let ty = b.ty(tensor);
    let ty = Type::memref(&ty.shape().expect("it is ranked"), ty.element(), None);
    b.op(bufferization::TO_BUFFER, &[tensor], ty)
}

/// `shaped` itself, or the present elements of a memref.
pub(super) fn as_tensor(b: &mut Builder, shaped: Value) -> Value {
    let ty = b.ty(shaped);
    if ty.is_tensor() {
        return shaped;
    }
    let ty = Type::tensor(&ty.shape().expect("it is ranked"), ty.element());
    b.op(bufferization::TO_TENSOR, &[shaped], ty)
}

pub(super) fn clone(b: &mut Builder, op: Op) -> Result<Value> {
    let copy = memory::duplicate(b, op, b.named_operand(op, "input"))?;
    memory::cast(b, op, copy, b.ty(b.result(op)))
}

/// Frees each allocation at most once, and none that is retained. Which memrefs share one is known
/// only while running, from their addresses.
pub(super) fn dealloc(b: &mut Builder, op: Op) -> Values {
    let [memrefs, conditions, retained] =
        ["memrefs", "conditions", "retained"].map(|name| Values::from(b.operand_group(op, name)));
    let mut address =
        |&it: &Value| b.op(memref::EXTRACT_ALIGNED_POINTER_AS_INDEX, &[it], Type::INDEX);
    let addresses: Values = memrefs.iter().map(&mut address).collect();
    let spared: Values = retained.iter().map(&mut address).collect();

    // Whether one of the first `count` memrefs is at `address`, and is to be freed.
    let is_listed = |b: &mut Builder, address: Value, count: usize| {
        let matches = (0..count).map(|at| {
            let is_same = b.cmpi(IntPredicate::Eq, addresses[at], address);
            b.and(is_same, conditions[at])
        });
        let matches: Values = matches.collect();
        b.any(matches)
    };
    for (at, &address) in addresses.iter().enumerate() {
        let mut reasons_to_keep = Values::from_elem(is_listed(b, address, at), 1);
        for &other in &spared {
            reasons_to_keep.push(b.cmpi(IntPredicate::Eq, address, other));
        }
        let is_kept = b.any(reasons_to_keep);
        let may_free = b.not(is_kept);
        let is_freed = b.and(conditions[at], may_free);
        b.when(is_freed, |b| {
            b.statement(memref::DEALLOC, &[memrefs[at]]);
        });
    }
    let was_spared = |&address: &Value| is_listed(b, address, memrefs.len());
    spared.iter().map(was_spared).collect()
}
