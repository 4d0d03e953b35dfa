//! The arrays that scheduling adds to a kernel.

use gangplank_abi::{DeviceClass, Target};
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Attr, Builder, Type, Value};

/// An array in workgroup memory, or else a thread's own, that the caller has seen to fit there.
pub(super) fn allocate_tile(b: &mut Builder, len: i64, element: Type, is_shared: bool) -> Value {
    let tile =
        if is_shared { b.workgroup_array(len, element) } else { b.alloca(Type::memref(&[Some(len)], element, None)) };
    let allocation = b.defining_op(tile).expect("it was just allocated");
    b.set_attr(allocation, gangplank::TILE, Attr::Unit);
    tile
}

/// Whether a thread's own array is much quicker than a buffer. naga has it filled with zeros, which then takes a
/// software driver minutes to compile.
pub(super) fn favours_private_arrays(target: &Target) -> bool {
    target.device.class == DeviceClass::Cpu && !target.device.through_naga
}

/// The iterations that make up for a private array. The time that a software driver takes to compile one grows faster
/// than its length, and is seconds for a few thousand elements.
pub(super) fn iterations_to_repay(len: i64) -> i64 {
    len.saturating_mul(len) / 8
}
