//! The arrays and the wide accesses that scheduling adds to a kernel.

use gangplank_frontend::dialects::{gangplank, vector};
use gangplank_frontend::{Attr, Builder, NewOp, Op, Type, Value, Values};

use crate::analysis::target::ACCESS_BITS;

/// An array in workgroup memory, or else a thread's own, that the caller has seen to fit there.
pub(super) fn allocate_tile(b: &mut Builder, len: i64, element: Type, is_shared: bool) -> Value {
    let tile = if is_shared {
        b.workgroup_array(len, element)
    } else {
        b.alloca(Type::memref(&[Some(len)], element, None))
    };
    let allocation = b.defining_op(tile).expect("it was just allocated");
    b.set_attr(allocation, gangplank::COMPILER_MADE, Attr::Unit);
    tile
}

/// Loads `lanes` elements that fill 16 aligned bytes, and gives the load and those.
pub(super) fn load_wide(
    b: &mut Builder,
    memref: Value,
    indices: &[Value],
    lanes: usize,
) -> (Op, Values) {
    let ty = Type::vector(lanes, b.ty(memref).element());
    let load = NewOp::new(vector::LOAD)
        .operands(&[memref])
        .operands(indices);
    let load = b.insert(aligned(load).result(ty));
    let whole = b.result(load);
    (load, b.take_apart(whole))
}

/// Stores `values` that fill 16 aligned bytes.
pub(super) fn store_wide(
    b: &mut Builder,
    values: &[Value],
    memref: Value,
    indices: &[Value],
) -> Op {
    let ty = Type::vector(values.len(), b.ty(memref).element());
    let whole = b.put_together(values, ty);
    let store = NewOp::new(vector::STORE).operands(&[whole, memref]);
    b.insert(aligned(store.operands(indices)))
}

fn aligned(access: NewOp) -> NewOp {
    access.attr("alignment", Attr::int((ACCESS_BITS / 8).into(), Type::I64))
}
