//! The arrays that scheduling adds to a kernel.

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Builder, Type, Value};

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
