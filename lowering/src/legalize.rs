//! *Legalization* replaces what a target cannot do by what it can. Each pass here removes one
//! family of types or ops that the target lacks.
//!
//! A pass may create anything that a later one removes, and so may the routines that it links from
//! the device library. The passes share two drivers: `rewrite.rs` replaces an op by other ops, and
//! `expansion.rs` replaces a value by parts of another type.

pub mod arith;
pub mod atomics;
mod bits;
pub mod demote;
pub mod division;
mod expansion;
pub mod float64;
mod floats;
pub mod int64;
pub mod large_vectors;
mod library;
pub mod math;
pub mod matrices;
mod memory;
pub mod narrow_floats;
pub mod narrow_ints;
mod needs;
mod rewrite;
pub mod storage;
pub mod vectors;

use gangplank_abi::Target;
use spirv::Capability;

use crate::analysis::target::has_f64;

/// What the passes use of a target's optional types.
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
