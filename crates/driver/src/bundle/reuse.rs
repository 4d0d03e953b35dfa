//! Whether the code for one target can stand for that of another, so that it need not be compiled.

use gangplank_abi::module::{has_workgroup_memory, requirements};
use gangplank_abi::{DeviceSpec, Program, Target, Variant};
use gangplank_lowering::analysis::target::may_meet_fxc;

/// Whether `program` uses only what `target` grants, and had all of that to choose from. Then it is
/// right for `target`, and compiling again would give nothing faster.
pub fn stands_for(program: &Program, target: &Target) -> bool {
    let variants = program.kernels.iter().flat_map(|kernel| &kernel.variants);
    variants_stand_for(variants, &program.target, target)
}

/// The same for some `variants` that were compiled for `own`.
pub fn variants_stand_for<'a>(
    mut variants: impl Iterator<Item = &'a Variant>,
    own: &Target,
    other: &Target,
) -> bool {
    grants_all_of(own, other) && variants.all(|variant| fits(variant, own, other))
}

/// They may differ only in what [`fits`] checks.
fn grants_all_of(own: &Target, other: &Target) -> bool {
    let DeviceSpec {
        max_storage_buffers,
        max_binding_bytes,
        max_immediate_bytes,
        ..
    } = other.device;
    own.intersect(other) == *other
        && DeviceSpec {
            max_storage_buffers,
            max_binding_bytes,
            max_immediate_bytes,
            ..own.device
        } == other.device
        && own.env.limits.subgroup_size == other.env.limits.subgroup_size
        // With wider subgroups, a kernel might have done without workgroup memory.
        && own.env.limits.min_subgroup_size >= other.env.limits.min_subgroup_size
        && may_meet_fxc(own) == may_meet_fxc(other)
}

fn fits(variant: &Variant, own: &Target, other: &Target) -> bool {
    let assumed = &own.env.limits;
    let limits = &other.env.limits;
    let subgroups = |target: &Target| {
        (
            target.env.limits.min_subgroup_size,
            target.env.limits.max_subgroup_size,
        )
    };
    let block_fits = match variant.block {
        Some(block) => {
            block
                .iter()
                .zip(limits.max_compute_workgroup_size)
                .all(|(&size, limit)| size <= limit)
                && block.iter().product::<u32>() <= limits.max_compute_workgroup_invocations
        }
        // The plan may ask for any size up to the limits.
        None => {
            assumed.max_compute_workgroup_size == limits.max_compute_workgroup_size
                && assumed.max_compute_workgroup_invocations
                    == limits.max_compute_workgroup_invocations
        }
    };
    let bindings = variant.bindings.len() + usize::from(variant.has_auxiliary_binding());
    block_fits
        && bindings <= other.device.max_storage_buffers as usize
        && 4 * variant.immediates.len() <= other.device.max_immediate_bytes as usize
        && requirements(&variant.spirv).all(|need| {
            need.is_met_by(other) && (!need.is_of_subgroups() || subgroups(own) == subgroups(other))
        })
        && (assumed.max_compute_shared_memory_size == limits.max_compute_shared_memory_size
            || !has_workgroup_memory(&variant.spirv))
}

#[cfg(test)]
mod tests {
    use gangplank_frontend::Source;

    use super::*;
    use crate::{Compiler, Numerics, read};

    /// The presets that the code of `preset` stands for, for a kernel that stores the value `%v`
    /// that `body` defines.
    fn served_by(
        preset: &str,
        element: &str,
        threads: u32,
        workgroup: &str,
        body: &str,
    ) -> Vec<&'static str> {
        let text = format!(
            "gpu.module @m {{
               gpu.func @k(%x: memref<{element}>) {workgroup} kernel
                   attributes {{known_block_size = array<i32: {threads}, 1, 1>}} {{
                 %old = memref.load %x[] : memref<{element}>
                 {body}
                 memref.store %v, %x[] : memref<{element}>
                 gpu.return
               }}
             }}"
        );
        let source = Source::new("test", text);
        let target = Target::preset(preset).unwrap();
        let compiler = Compiler {
            source: &source,
            target: &target,
            numerics: Numerics::default(),
        };
        let program = compiler.compile(&mut read(&source).unwrap()).unwrap();
        Target::PRESETS
            .into_iter()
            .filter(|name| stands_for(&program, &Target::preset(name).unwrap()))
            .collect()
    }

    #[test]
    fn code_stands_only_for_weaker_targets_that_it_fits() {
        let square = |element| format!("%v = arith.muli %old, %old : {element}");
        assert_eq!(
            served_by("desktop", "i32", 64, "", &square("i32")),
            ["desktop", "vulkan1.1"]
        );
        assert_eq!(
            served_by("vulkan1.1", "i32", 64, "", &square("i32")),
            ["vulkan1.1"]
        );
        assert_eq!(
            served_by("metal", "i32", 64, "", &square("i32")),
            ["metal", "dx12"]
        );
        assert_eq!(
            served_by("desktop", "i64", 64, "", &square("i64")),
            ["desktop"]
        );
        assert_eq!(
            served_by("desktop", "i32", 512, "", &square("i32")),
            ["desktop"]
        );

        let reduce = "%v = gpu.subgroup_reduce add %old : (i32) -> i32";
        assert_eq!(served_by("metal", "i32", 64, "", reduce), ["metal"]);
        let tile = "memref<i32, #gpu.address_space<workgroup>>";
        let share = format!(
            "memref.store %old, %t[] : {tile}\n gpu.barrier\n %v = memref.load %t[] : {tile}"
        );
        assert_eq!(
            served_by(
                "desktop",
                "i32",
                64,
                &format!("workgroup(%t: {tile})"),
                &share
            ),
            ["desktop"]
        );
    }
}
