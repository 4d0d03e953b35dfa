//! *Legalization* replaces what a target cannot do by what it can. Each pass here removes one
//! family of types or ops that the target lacks.
//!
//! A pass may create anything that a later one removes, and may call the routines of the device
//! library. The passes share two drivers: `rewrite.rs` replaces an op by other ops, and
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
pub(crate) mod library;
pub mod math;
pub mod matrices;
mod memory;
pub mod narrow_floats;
pub mod narrow_ints;
mod needs;
mod rewrite;
pub mod storage;
pub mod vectors;

use spirv::Capability;

use crate::analysis::target::{TargetInfo, has_f64};

/// What the passes use of a target's optional types.
#[derive(Clone, Copy)]
struct Native<'a>(&'a TargetInfo);

impl<'a> Native<'a> {
    fn of(target: &'a TargetInfo) -> Self {
        Self(target)
    }

    /// naga reads no 16-bit integer constant, and writes no 64-bit atomic for Metal.
    fn has_without_naga(self, capability: Capability) -> bool {
        self.0
            .ask(|it| !it.device.through_naga && it.has(capability))
    }

    /// `i16` in buffers. There is no 16-bit integer arithmetic on any target.
    fn storage16(self) -> bool {
        self.has_without_naga(Capability::Int16) && self.0.has(Capability::StorageBuffer16BitAccess)
    }

    fn f16(self) -> bool {
        self.has_without_naga(Capability::Int16) && self.0.has(Capability::Float16)
    }

    fn i64(self) -> bool {
        self.0.has(Capability::Int64)
    }

    fn f64(self) -> bool {
        has_f64(self.0)
    }

    fn i64_atomics(self) -> bool {
        self.has_without_naga(Capability::Int64Atomics)
    }

    fn f32_atomic_add(self) -> bool {
        self.0.has(Capability::AtomicFloat32AddEXT)
    }
}
