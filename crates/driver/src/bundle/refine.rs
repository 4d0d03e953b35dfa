//! Builds for the devices that have more than a preset's floor, made only for a program that gains
//! from them.

use gangplank_abi::{Capability, Kernel, Target};
use gangplank_frontend::dialects::{acc, affine, arith, gpu, math, memref, scf};
use gangplank_frontend::enums::AtomicRmwKind;
use gangplank_frontend::{Module, Traits, Type, Value};

/// Cards offer more still. A build runs wherever its kernels' own bindings fit.
const MANY_BUFFERS: u32 = 1024;
/// NVIDIA, AMD and Apple have at least this many lanes, and programs take that for granted.
const WIDE_SUBGROUP: u32 = 32;
/// The least and the greatest subgroup of Intel's GPUs, which have too few registers for the
/// largest tiles.
const INTEL_SUBGROUPS: (u32, u32) = (8, 32);
/// The greatest subgroup of the cards with matrix units of one shape: NVIDIA's, and AMD's.
const MATRIX_SUBGROUPS: [u32; 2] = [32, 64];

/// The preset of this name with each combination of what the program may gain from. Only its code
/// can tell whether it [gains](gains_by_buffers) from more buffers.
pub fn refinements(preset: &str, module: &Module) -> Vec<Target> {
    let mut targets = vec![Target::preset(preset).expect("it names a preset")];
    let has_subgroups = targets[0].has(Capability::GroupNonUniform);
    let mut offer = |refine| targets.extend(refined(&targets, refine));
    let is_vulkan = matches!(preset, "desktop" | "vulkan1.1");
    if is_vulkan || matches!(preset, "dx12" | "webgpu") {
        offer(|target| target.device.max_storage_buffers = MANY_BUFFERS);
    }
    if is_vulkan && adds_floats_atomically(module) {
        offer(|target| {
            target
                .env
                .capabilities
                .push(Capability::AtomicFloat32AddEXT);
            target
                .env
                .extensions
                .push("SPV_EXT_shader_atomic_float_add".into());
        });
    }
    let mut for_intel = Vec::new();
    if (is_vulkan || preset == "dx12") && sums_products(module) {
        for_intel = refined(&targets, |target| {
            target.env.limits.min_subgroup_size = Some(INTEL_SUBGROUPS.0);
            target.env.limits.max_subgroup_size = Some(INTEL_SUBGROUPS.1);
        });
    }
    if has_subgroups && exchanges_between_lanes(module) {
        targets.extend(refined(&targets, |target| {
            target.env.limits.min_subgroup_size = Some(WIDE_SUBGROUP);
        }));
    }
    if preset == "desktop" && may_use_matrix_units(module) {
        // A card that has them has all of the above too.
        let best = targets.last().expect("the floor is there").clone();
        targets.extend(MATRIX_SUBGROUPS.map(|greatest| {
            let mut target = best.clone();
            target.env.limits.min_subgroup_size = Some(WIDE_SUBGROUP);
            target.env.limits.max_subgroup_size = Some(greatest);
            target.grant_matrix_units();
            target
        }));
    }
    targets.extend(for_intel);
    targets.split_off(1)
}

fn refined(targets: &[Target], refine: fn(&mut Target)) -> Vec<Target> {
    let mut refined = targets.to_vec();
    for target in &mut refined {
        refine(target);
    }
    refined
}

/// Whether a refinement with more buffers is worth a build, given the kernels of the preset itself.
pub fn gains_by_buffers<'a>(refined: &Target, floor: impl Iterator<Item = &'a Kernel>) -> bool {
    !refined.matrix_shapes().is_empty() || packs_buffers(floor)
}

/// Whether a launch would copy arrays so that they can share a binding.
fn packs_buffers<'a>(kernels: impl Iterator<Item = &'a Kernel>) -> bool {
    let variants = kernels.flat_map(|kernel| &kernel.variants);
    variants
        .flat_map(|variant| &variant.bindings)
        .any(|binding| binding.arguments.len() > 1)
}

fn adds_floats_atomically(Module { ir, root }: &Module) -> bool {
    let mut is_add = |op| {
        ir.kind(op) == memref::ATOMIC_RMW
            && ir.get(op, "kind") == Some(AtomicRmwKind::AddF)
            && ir.ty(ir.result(op)) == Type::F32
    };
    ir.find(*root, &mut is_add).is_some()
}

/// Whether each iteration of some nest sums products in a loop of its own, as that of a matrix
/// product or a convolution does.
fn sums_products(Module { ir, root }: &Module) -> bool {
    let is_product = |op| match ir.kind(op) {
        arith::MULF => ir.users(ir.result(op)).any(|it| ir.kind(it) == arith::ADDF),
        arith::MULI => ir.ty(ir.result(op)) != Type::INDEX,
        kind => kind == math::FMA,
    };
    let is_in_inner_loop = |op| {
        let mut loops = ir.ancestors(op).filter(|&it| ir.has(it, Traits::LOOP));
        let (Some(inner), Some(_)) = (loops.next(), loops.next()) else {
            return false;
        };
        let is_in_order = matches!(ir.kind(inner), scf::FOR | affine::FOR);
        let varies =
            |&factor: &Value| ir.constant(factor).is_none() && ir.is_defined_inside(factor, inner);
        (is_in_order || ir.results(inner).len() != 0) && ir.operands(op)[..2].iter().all(varies)
    };
    let regions = ir.collect(*root, |op| ir.kind(op) == acc::COMPUTE_REGION);
    let has_sum = |region| ir.any_inside(region, |op| is_product(op) && is_in_inner_loop(op));
    regions.into_iter().any(has_sum)
}

fn exchanges_between_lanes(Module { ir, root }: &Module) -> bool {
    let mut exchanges = |op| match ir.kind(op) {
        gpu::SUBGROUP_REDUCE => ir.attr(op, "cluster_size").is_some(),
        kind => matches!(kind, gpu::SHUFFLE | gpu::ROTATE | gpu::SUBGROUP_BROADCAST),
    };
    ir.find(*root, &mut exchanges).is_some()
}

/// Whether it multiplies matrices, or `f16`s as `f32`s.
fn may_use_matrix_units(Module { ir, root }: &Module) -> bool {
    let is_widened = |&value: &Value| {
        let cast = ir.defined_by(value, arith::EXTF);
        cast.is_some_and(|cast| ir.ty(ir.operand(cast, 0)) == Type::F16)
    };
    ir.any_inside(*root, |op| match ir.kind(op) {
        arith::MULF | math::FMA => ir.operands(op)[..2].iter().all(is_widened),
        kind => kind == gpu::SUBGROUP_MMA_COMPUTE,
    })
}
