//! What a target is good at, and what it can't be trusted with: the cost model that LLVM calls
//! `TargetTransformInfo`.

mod gpu;
mod info;
mod profile;
mod software;

use gangplank_abi::{Capability, DeviceClass, Target};
use gangplank_frontend::{Ir, Op, Type};

pub use self::info::{TargetInfo, TargetSet};
pub(crate) use self::profile::{PerThread, Profile, Split};

/// The widest load or store.
pub(crate) const ACCESS_BITS: u32 = 128;

impl Profile {
    pub fn of(target: &TargetInfo) -> &'static Self {
        match target.ask(|it| it.device.class) {
            DeviceClass::Gpu if target.ask(Target::has_few_registers) => &gpu::WITH_FEW_REGISTERS,
            class => Self::of_class(class),
        }
    }

    pub fn of_class(class: DeviceClass) -> &'static Self {
        match class {
            DeviceClass::Gpu => &gpu::PROFILE,
            DeviceClass::Cpu => &software::PROFILE,
        }
    }
}

/// Whether the target can access vectors of `element` in one piece, and with how many lanes.
pub(crate) fn native_lanes(element: Type, target: &TargetInfo) -> Option<i64> {
    let native = match element.bits()? {
        32 => true,
        64 => {
            (!element.is_float() || target.has(Capability::Float64))
                && target.has(Capability::Int64)
        }
        _ => false,
    };
    (native && target.ask(|it| it.device.max_vector_op_width >= ACCESS_BITS))
        .then_some((ACCESS_BITS / element.bits()?).into())
}

fn prefers_pairs(target: &Target) -> bool {
    Profile::of_class(target.device.class)
        .software
        .paired_elements
}

/// Whether four 32-bit elements move as two `i64`s. The driver pays for each component, whatever
/// its width.
pub(crate) fn moves_pairs(target: &TargetInfo) -> bool {
    target.ask(|it| prefers_pairs(it) && !it.device.through_naga) && target.has(Capability::Int64)
}

/// Whether a `memref.get_global` gives a table that a software driver is slow to compile.
pub(crate) fn is_long_table(ir: &Ir, get_global: Op) -> bool {
    let ty = ir.ty(ir.result(get_global)).as_memref();
    ty.is_some_and(|ty| ty.rank() == 1 && ty.static_len() > Some(64))
}

/// Whether threads may store different lanes of one element in an array of vectors. Metal and WGSL
/// may write the whole vector to store one, and a pair can't be stored by halves.
pub(crate) fn stores_lanes(target: &TargetInfo) -> bool {
    target.ask(|it| !it.device.through_naga && !prefers_pairs(it))
}

/// Whether `f64` is left to the device. Its bits must be within reach, and naga casts it only to a
/// 64-bit integer.
pub(crate) fn has_f64(target: &TargetInfo) -> bool {
    target.has(Capability::Float64) && (target.has(Capability::Int64) || !target.through_naga())
}

/// FXC has neither 64-bit integers nor subgroups, so code that may count on either is not meant for
/// it.
pub(crate) fn may_meet_fxc(target: &Target) -> bool {
    target.device.through_naga
        && !target.has(Capability::Int64)
        && !target.has(Capability::GroupNonUniform)
}
