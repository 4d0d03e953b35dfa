//! The checks made once, when a program is loaded, so that a launch can index freely.

use gangplank_abi::module::{is_well_framed, requirements};
use gangplank_abi::{
    ArgumentType, BufferType, Discard, Dispatch, Kernel, Offload, Operand, Program, Target, Variant,
};
use gangplank_abi::{MatrixShape, ResourceLimits, SUBGROUP_SIZES};

use super::placement::least_common_multiple;
use crate::device::Device;
use crate::error::{Error, Result, check_limit};

/// Keeps sizes in bytes far from overflow.
const MAX_LANES: u32 = 1 << 16;
/// Of the least size that each element of a kernel's buffers divides.
const MAX_GRANULE_BYTES: u64 = 1 << 32;

pub(super) fn program(program: &Program, device: &Device, through_naga: bool) -> Result<()> {
    check_premises(program, device)?;
    let mut granted = device.target().clone();
    granted.device.through_naga = through_naga;
    let granted = granted.intersect(device.target());
    let shared_memory = |target: &Target| target.env.limits.max_compute_shared_memory_size;
    check_limit(
        shared_memory(&program.target).into(),
        shared_memory(&granted),
        || "the workgroup memory in bytes that the program was compiled for".into(),
    )?;
    require(
        program.target.device.max_grid_size > 0,
        "its target",
        "allows no grid",
    )?;
    for kernel in &program.kernels {
        require(
            kernel.arguments.iter().all(is_sound),
            &kernel.name,
            "has an argument of an impossible type",
        )?;
        let sizes = kernel
            .arguments
            .iter()
            .filter_map(|ty| as_buffer(Some(ty)))
            .map(|ty| ty.element_bytes().into());
        require(
            sizes.fold(1, least_common_multiple) <= MAX_GRANULE_BYTES,
            &kernel.name,
            "has impossible elements",
        )?;
        require(!kernel.variants.is_empty(), &kernel.name, "has no variant")?;
        for variant in &kernel.variants {
            check_interface(variant, kernel)?;
            check_fit(variant, &granted, device.description())?;
        }
    }
    program
        .offloads
        .iter()
        .try_for_each(|offload| check_offload(offload, &program.kernels))
}

/// What the compiler took for granted, and no module declares. Code would go wrong in silence
/// without it.
fn check_premises(program: &Program, device: &Device) -> Result<()> {
    let code = &program.target;
    let real = device.target();
    let refuse = |problem: String| {
        Err(Error::Unsupported(format!(
            "the code {problem} on {}",
            device.description()
        )))
    };
    if real.device.through_naga && !code.device.through_naga {
        return refuse("is for Vulkan, and would have to go through naga".into());
    }
    if code.device.keeps_fma && real.device.splits_fma() {
        return refuse("is for Metal, and its multiply-adds might be reordered".into());
    }
    if let Some(cap) = real
        .device
        .loop_cap
        .filter(|&cap| code.device.loop_cap.is_none_or(|known| known > cap))
    {
        return refuse(format!(
            "would not notice that loops are ended after {cap} iterations"
        ));
    }
    if let Some(bug) = (real.device.workarounds - code.device.workarounds)
        .names()
        .next()
    {
        return refuse(format!("lacks the workaround `{bug}`, and would go wrong"));
    }
    if code.device.max_grid_size > real.device.max_grid_size {
        return refuse(format!(
            "takes grids of {} blocks whole, which is over the limit",
            code.device.max_grid_size
        ));
    }
    let mut shapes = code.matrix_shapes().iter();
    if let Some(shape) = shapes.find(|shape| !real.matrix_shapes().contains(shape)) {
        let MatrixShape { m, n, k, .. } = shape;
        return refuse(format!(
            "needs matrix units of {m} x {n} x {k}, which are not available"
        ));
    }
    let sizes = |limits: &ResourceLimits| {
        let least = limits
            .min_subgroup_size
            .unwrap_or(SUBGROUP_SIZES.0.min(limits.subgroup_size));
        (least, limits.max_subgroup_size.unwrap_or(SUBGROUP_SIZES.1))
    };
    let (least, greatest) = sizes(&code.env.limits);
    let found = sizes(&real.env.limits);
    let variants = program.kernels.iter().flat_map(|kernel| &kernel.variants);
    let mut needs = variants.flat_map(|variant| requirements(&variant.spirv));
    if (found.0 < least || found.1 > greatest) && needs.any(|need| need.is_of_subgroups()) {
        return refuse(format!(
            "needs subgroups of {least} to {greatest} threads, which are not assured"
        ));
    }
    Ok(())
}

fn require(holds: bool, subject: &str, otherwise: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Malformed(format!("{subject} {otherwise}")))
    }
}

fn as_buffer(ty: Option<&ArgumentType>) -> Option<&BufferType> {
    if let ArgumentType::Buffer(buffer) = ty? {
        Some(buffer)
    } else {
        None
    }
}

fn is_sound(ty: &ArgumentType) -> bool {
    as_buffer(Some(ty)).is_none_or(|buffer| (1..=MAX_LANES).contains(&buffer.lanes))
}

fn check_interface(variant: &Variant, kernel: &Kernel) -> Result<()> {
    require(
        is_well_framed(&variant.spirv),
        &variant.name,
        "is not SPIR-V",
    )?;
    let is_buffer = |&number: &u32| as_buffer(kernel.arguments.get(number as usize)).is_some();
    let mut bindings = variant.bindings.iter().map(|binding| &binding.arguments);
    let binds_buffers =
        bindings.all(|arguments| !arguments.is_empty() && arguments.iter().all(is_buffer));
    require(
        binds_buffers,
        &variant.name,
        "binds something that is no buffer argument",
    )
}

fn check_fit(variant: &Variant, granted: &Target, device: &str) -> Result<()> {
    let name = &variant.name;
    if let Some(need) = requirements(&variant.spirv).find(|need| !need.is_met_by(granted)) {
        return Err(Error::Unsupported(format!(
            "kernel `{name}` needs {need}, which is not available on {device}"
        )));
    }
    let bindings = variant.bindings.len() as u64 + u64::from(variant.has_auxiliary_binding());
    check_limit(bindings, granted.device.max_storage_buffers, || {
        format!("the number of bindings of `{name}`")
    })?;
    check_limit(
        4 * variant.immediates.len() as u64,
        granted.device.max_immediate_bytes,
        || format!("the size in bytes of the immediates of `{name}`"),
    )
}

fn check_offload(offload: &Offload, kernels: &[Kernel]) -> Result<()> {
    let name = &offload.name;
    if let Some(fallback) = &offload.fallback {
        let is_alike = fallback.plan.arguments == offload.arguments
            && fallback.plan.result_types().eq(offload.result_types());
        require(
            is_alike && fallback.plan.fallback.is_none(),
            name,
            "has a fallback that can't stand for it",
        )?;
        check_offload(&fallback.plan, kernels)?;
    }
    require(
        offload.arguments.iter().all(is_sound),
        name,
        "has an argument of an impossible type",
    )?;
    let names_buffer =
        |discard: &Discard| as_buffer(offload.arguments.get(discard.argument as usize)).is_some();
    require(
        offload.discards.iter().all(names_buffer),
        name,
        "overwrites something that is no buffer argument",
    )?;
    let is_scratch = |&number: &u32| (number as usize) < offload.scratch.len();
    require(
        offload.results.iter().all(is_scratch),
        name,
        "takes a result from no scratch buffer",
    )?;
    let suits = |(operand, ty): (&Operand, &ArgumentType)| match (operand, ty) {
        (Operand::Scalar(_), ArgumentType::Scalar(_)) => true,
        (Operand::Buffer(number), ArgumentType::Buffer(ty)) => {
            as_buffer(offload.arguments.get(*number as usize)).is_some_and(|given| {
                given.element_bytes() == ty.element_bytes() && given.shape.len() == ty.shape.len()
            })
        }
        (Operand::Scratch(number), ArgumentType::Buffer(ty)) => {
            is_scratch(number) && ty.shape.len() <= 1
        }
        _ => false,
    };
    let is_sound = |Dispatch {
                        kernel, operands, ..
                    }: &Dispatch| {
        let types = kernels
            .get(*kernel as usize)
            .map(|kernel| &kernel.arguments);
        types.is_some_and(|types| {
            types.len() == operands.len() && operands.iter().zip(types).all(suits)
        })
    };
    let mut substitutes = offload
        .dispatches
        .iter()
        .flat_map(|it| it.otherwise.as_deref());
    require(
        offload.dispatches.iter().all(is_sound)
            && substitutes.all(|it| is_sound(it) && it.otherwise.is_none()),
        name,
        "has a dispatch that does not match its kernel",
    )
}
