//! The checks made once, when a program is loaded, so that a launch can index freely.

use gangplank_abi::{ArgumentType, BufferType, Dispatch, Kernel, Offload, Operand, Program, Target, Variant};

use super::module;
use crate::error::check_limit;
use crate::internal::{Device, Error, Result};

/// Keeps sizes in bytes far from overflow.
const MAX_LANES: u32 = 1 << 16;

pub(super) fn program(program: &Program, device: &Device, through_naga: bool) -> Result<()> {
    let mut granted = device.target().clone();
    granted.device.through_naga = through_naga;
    let granted = granted.intersect(device.target());
    let shared_memory = |target: &Target| target.env.limits.max_compute_shared_memory_size;
    check_limit(shared_memory(&program.target).into(), shared_memory(&granted), || {
        "the workgroup memory in bytes that the program was compiled for".into()
    })?;
    require(program.target.device.max_grid_size > 0, "its target", "allows no grid")?;
    for kernel in &program.kernels {
        require(kernel.arguments.iter().all(is_sound), &kernel.name, "has an argument of an impossible type")?;
        require(!kernel.variants.is_empty(), &kernel.name, "has no variant")?;
        for variant in &kernel.variants {
            check_interface(variant, kernel)?;
            check_fit(variant, &granted, device.description())?;
        }
    }
    program.offloads.iter().try_for_each(|offload| check_offload(offload, &program.kernels))
}

fn require(holds: bool, subject: &str, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Malformed(format!("{subject} {otherwise}"))) }
}

fn as_buffer(ty: Option<&ArgumentType>) -> Option<&BufferType> {
    if let ArgumentType::Buffer(buffer) = ty? { Some(buffer) } else { None }
}

fn is_sound(ty: &ArgumentType) -> bool {
    as_buffer(Some(ty)).is_none_or(|buffer| (1..=MAX_LANES).contains(&buffer.lanes))
}

fn check_interface(variant: &Variant, kernel: &Kernel) -> Result<()> {
    require(module::is_well_framed(&variant.spirv), &variant.name, "is not SPIR-V")?;
    let is_buffer = |&number: &u32| as_buffer(kernel.arguments.get(number as usize)).is_some();
    let mut bindings = variant.bindings.iter().map(|binding| &binding.arguments);
    let binds_buffers = bindings.all(|arguments| !arguments.is_empty() && arguments.iter().all(is_buffer));
    require(binds_buffers, &variant.name, "binds something that is no buffer argument")
}

fn check_fit(variant: &Variant, granted: &Target, device: &str) -> Result<()> {
    let name = &variant.name;
    if let Some(need) = module::unmet_requirement(&variant.spirv, granted) {
        return Err(Error::Unsupported(format!("kernel `{name}` needs {need}, which is not available on {device}")));
    }
    let bindings = variant.bindings.len() as u64 + u64::from(variant.has_auxiliary_binding());
    check_limit(bindings, granted.device.max_storage_buffers, || format!("the number of bindings of `{name}`"))?;
    check_limit(4 * variant.immediates.len() as u64, granted.device.max_immediate_bytes, || {
        format!("the size in bytes of the immediates of `{name}`")
    })
}

fn check_offload(offload: &Offload, kernels: &[Kernel]) -> Result<()> {
    let name = &offload.name;
    require(offload.arguments.iter().all(is_sound), name, "has an argument of an impossible type")?;
    let is_scratch = |&number: &u32| (number as usize) < offload.scratch.len();
    require(offload.results.iter().all(is_scratch), name, "takes a result from no scratch buffer")?;
    let suits = |(operand, ty): (&Operand, &ArgumentType)| match (operand, ty) {
        (Operand::Scalar(_), ArgumentType::Scalar(_)) => true,
        (Operand::Buffer(number), ArgumentType::Buffer(ty)) => as_buffer(offload.arguments.get(*number as usize))
            .is_some_and(|given| given.element_bytes() == ty.element_bytes() && given.shape.len() == ty.shape.len()),
        (Operand::Scratch(number), ArgumentType::Buffer(ty)) => is_scratch(number) && ty.shape.len() <= 1,
        _ => false,
    };
    let is_sound = |Dispatch { kernel, operands, .. }: &Dispatch| {
        let types = kernels.get(*kernel as usize).map(|kernel| &kernel.arguments);
        types.is_some_and(|types| types.len() == operands.len() && operands.iter().zip(types).all(suits))
    };
    require(offload.dispatches.iter().all(is_sound), name, "has a dispatch that does not match its kernel")
}
