//! Legalization by capability: each pass removes one family of types or ops that the target lacks.
//!
//! A pass may create anything that a later one removes, and so may the routines that it links from the device library.

pub mod arith;
pub mod atomics;
mod bits;
pub mod demote;
pub mod division;
mod expansion;
pub mod float64;
pub mod int64;
mod library;
pub mod math;
mod memory;
pub mod narrow_floats;
pub mod narrow_ints;
mod rewrite;
pub mod storage;
mod survey;
pub mod vectors;

use gangplank_abi::Target;
use spirv::Capability;

/// The passes that take flat, scalar kernels to what `convert-to-spirv` takes, in order.
pub const PIPELINE: &str = "emulate-atomics,emulate-storage,emulate-narrow-floats,expand-math,correct-division,\
                            emulate-f64,emulate-narrow-ints,expand-arith,emulate-i64";

/// Goes before [`PIPELINE`] for `--f64 demote`. Atomics come first, so that they act on the bits of an `f64`.
pub const DEMOTION: &str = "emulate-atomics,demote-f64";

/// Whether `f64` is left to the device. Its bits must be within reach, and naga casts it only to a 64-bit integer.
pub(crate) fn has_f64(target: &Target) -> bool {
    target.has(Capability::Float64) && (target.has(Capability::Int64) || !target.device.through_naga)
}

/// What we use of a target's optional types.
#[derive(Clone, Copy)]
struct Native {
    /// `i16` in buffers. There is no 16-bit integer arithmetic on any target.
    storage16: bool,
    f16: bool,
    i64: bool,
    f64: bool,
    i64_atomics: bool,
    f32_atomic_add: bool,
}

impl Native {
    fn of(target: &Target) -> Self {
        // naga reads no 16-bit integer constant, and writes no 64-bit atomic for Metal.
        let direct = |capability| !target.device.through_naga && target.has(capability);
        let i16 = direct(Capability::Int16);
        Self {
            storage16: i16 && target.has(Capability::StorageBuffer16BitAccess),
            f16: i16 && target.has(Capability::Float16),
            i64: target.has(Capability::Int64),
            f64: has_f64(target),
            i64_atomics: direct(Capability::Int64Atomics),
            f32_atomic_add: target.has(Capability::AtomicFloat32AddEXT),
        }
    }
}
