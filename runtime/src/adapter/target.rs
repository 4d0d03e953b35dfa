//! The target that an adapter offers.

use gangplank_abi::Capability::{self, *};
use gangplank_abi::{
    DeviceClass, DeviceSpec, MatrixShape, ResourceLimits, ScalarType, SpirvVersion, Target,
    TargetEnv,
};
use wgpu::Features;

use super::Adapter;
use super::drivers::{self, Bugs};

const MATRICES: Features = Features::EXPERIMENTAL_COOPERATIVE_MATRIX;

/// What each feature lets a module declare. wgpu never enables 8-bit storage or subgroup extended
/// types.
const GRANTS: [(Features, &[Capability]); 8] = [
    (Features::SUBGROUP, &Target::SUBGROUP_CAPABILITIES),
    (Features::SHADER_I16, &[Int16, StorageBuffer16BitAccess]),
    (Features::SHADER_INT64, &[Int64]),
    (Features::SHADER_INT64_ATOMIC_ALL_OPS, &[Int64Atomics]),
    (Features::SHADER_F16, &[Float16, StorageBuffer16BitAccess]),
    (Features::SHADER_F64, &[Float64]),
    (Features::SHADER_FLOAT32_ATOMIC, &[AtomicFloat32AddEXT]),
    (MATRICES, &Target::MATRIX_CAPABILITIES),
];

/// Kernels address a binding with `i32` offsets, whatever its element.
const MAX_BINDING_BYTES: u64 = 1 << 31;

pub(super) fn features(adapter: &wgpu::Adapter) -> Features {
    let plumbing = Features::IMMEDIATES
        | Features::PASSTHROUGH_SHADERS
        | Features::SUBGROUP_BARRIER
        | Features::MEMORY_DECORATION_COHERENT;
    let mut offered = adapter.features();
    // Elsewhere they would have to come through naga's reader, which has none.
    if adapter.get_info().backend != wgpu::Backend::Vulkan {
        offered.remove(MATRICES);
    }
    // Coherent buffers are no use without fences, which naga can't write in MSL.
    if adapter.get_info().backend == wgpu::Backend::Metal {
        offered.remove(Features::MEMORY_DECORATION_COHERENT);
    }
    offered
        & GRANTS
            .iter()
            .fold(plumbing | Features::PIPELINE_CACHE, |all, (feature, _)| {
                all | *feature
            })
}

/// The target of a device of `adapter` that has these features and limits.
pub(super) fn of(adapter: &Adapter, features: Features, limits: &wgpu::Limits) -> Target {
    let granted = GRANTS
        .iter()
        .filter(|(feature, _)| features.contains(*feature))
        .flat_map(|(_, granted)| *granted);
    let extensions = [
        ("SPV_KHR_storage_buffer_storage_class", true),
        (
            "SPV_KHR_16bit_storage",
            features.intersects(Features::SHADER_F16 | Features::SHADER_I16),
        ),
        (
            "SPV_EXT_shader_atomic_float_add",
            features.contains(Features::SHADER_FLOAT32_ATOMIC),
        ),
        (Target::MATRIX_EXTENSION, features.contains(MATRICES)),
    ];
    let passthrough = match &adapter.vulkan {
        Some(vulkan) if features.contains(Features::PASSTHROUGH_SHADERS) => Some(vulkan.spirv),
        _ => None,
    };
    let Bugs {
        loop_cap,
        workarounds,
    } = drivers::bugs(&adapter.info);
    let subgroups = features
        .contains(Features::SUBGROUP)
        .then(|| drivers::subgroup_sizes(&adapter.info));
    let target = Target {
        env: TargetEnv {
            version: passthrough.unwrap_or(SpirvVersion::new(1, 3)),
            capabilities: std::iter::once(Shader).chain(granted.copied()).collect(),
            extensions: extensions
                .iter()
                .filter(|entry| entry.1)
                .map(|entry| entry.0.to_owned())
                .collect(),
            limits: ResourceLimits {
                cooperative_matrices: matrix_shapes(&adapter.raw, features),
                ..resource_limits(limits, subgroups)
            },
        },
        device: DeviceSpec {
            max_storage_buffers: limits.max_storage_buffers_per_shader_stage,
            max_binding_bytes: limits
                .max_storage_buffer_binding_size
                .min(MAX_BINDING_BYTES),
            max_immediate_bytes: if features.contains(Features::IMMEDIATES) {
                limits.max_immediate_size
            } else {
                0
            },
            max_grid_size: limits.max_compute_workgroups_per_dimension,
            through_naga: passthrough.is_none(),
            keeps_fma: adapter.raw.get_info().backend == wgpu::Backend::Metal,
            loop_cap,
            workarounds,
            class: adapter.schedule.unwrap_or(if adapter.is_software() {
                DeviceClass::Cpu
            } else {
                DeviceClass::Gpu
            }),
            ..Target::vulkan_1_1().device
        },
    };
    // Drops repeats, and what naga cannot read.
    target.intersect(&target)
}

fn resource_limits(limits: &wgpu::Limits, subgroups: Option<(u32, u32)>) -> ResourceLimits {
    let usual = ResourceLimits::default().subgroup_size;
    ResourceLimits {
        max_compute_shared_memory_size: limits.max_compute_workgroup_storage_size,
        max_compute_workgroup_invocations: limits.max_compute_invocations_per_workgroup,
        max_compute_workgroup_size: [
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ],
        subgroup_size: subgroups.map_or(usual, |(least, greatest)| usual.max(least).min(greatest)),
        min_subgroup_size: subgroups.map(|(least, _)| least),
        max_subgroup_size: subgroups.map(|(_, greatest)| greatest),
        cooperative_matrices: Vec::new(),
    }
}

/// The products of floats that the adapter's matrix units take.
fn matrix_shapes(adapter: &wgpu::Adapter, features: Features) -> Vec<MatrixShape> {
    if !features.contains(MATRICES) {
        return Vec::new();
    }
    let scalar = |ty| match ty {
        wgpu::CooperativeScalarType::F16 => Some(ScalarType::F16),
        wgpu::CooperativeScalarType::F32 => Some(ScalarType::F32),
        _ => None,
    };
    let shape = |found: wgpu::CooperativeMatrixProperties| {
        Some(MatrixShape {
            m: found.m_size,
            n: found.n_size,
            k: found.k_size,
            factor: scalar(found.ab_type)?,
            sum: scalar(found.cr_type)?,
        })
    };
    let found = adapter.cooperative_matrix_properties().into_iter();
    let plain = found.filter(|found| !found.saturating_accumulation);
    plain.filter_map(shape).collect()
}
