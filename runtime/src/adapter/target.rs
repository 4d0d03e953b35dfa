//! The target that an adapter offers.

use gangplank_abi::Capability::{self, *};
use gangplank_abi::{DeviceClass, DeviceSpec, MESA_LOOP_CAP, ResourceLimits, SpirvVersion, Target, TargetEnv};
use wgpu::Features;

/// What each feature lets a module declare. wgpu never enables 8-bit storage or subgroup extended types.
const GRANTS: [(Features, &[Capability]); 7] = [
    (Features::SUBGROUP, &Target::SUBGROUP_CAPABILITIES),
    (Features::SHADER_I16, &[Int16, StorageBuffer16BitAccess]),
    (Features::SHADER_INT64, &[Int64]),
    (Features::SHADER_INT64_ATOMIC_ALL_OPS, &[Int64Atomics]),
    (Features::SHADER_F16, &[Float16, StorageBuffer16BitAccess]),
    (Features::SHADER_F64, &[Float64]),
    (Features::SHADER_FLOAT32_ATOMIC, &[AtomicFloat32AddEXT]),
];

/// Kernels address a binding with `i32` offsets, whatever its element.
const MAX_BINDING_BYTES: u64 = 1 << 31;

pub(super) fn features(adapter: &wgpu::Adapter) -> Features {
    let plumbing = Features::IMMEDIATES | Features::PASSTHROUGH_SHADERS | Features::SUBGROUP_BARRIER;
    adapter.features() & GRANTS.iter().fold(plumbing | Features::PIPELINE_CACHE, |all, (feature, _)| all | *feature)
}

/// The target of a device of `adapter` that has these features and limits.
pub(super) fn of(
    adapter: &wgpu::Adapter,
    info: &wgpu::AdapterInfo,
    features: Features,
    limits: &wgpu::Limits,
) -> Target {
    let granted = GRANTS.iter().filter(|(feature, _)| features.contains(*feature)).flat_map(|(_, granted)| *granted);
    let extensions = [
        ("SPV_KHR_storage_buffer_storage_class", true),
        ("SPV_KHR_16bit_storage", features.intersects(Features::SHADER_F16 | Features::SHADER_I16)),
        ("SPV_EXT_shader_atomic_float_add", features.contains(Features::SHADER_FLOAT32_ATOMIC)),
    ];
    let passthrough = vulkan_spirv_version(adapter).filter(|_| features.contains(Features::PASSTHROUGH_SHADERS));
    let is_software = info.device_type == wgpu::DeviceType::Cpu;
    let target = Target {
        env: TargetEnv {
            version: passthrough.unwrap_or(SpirvVersion::new(1, 3)),
            capabilities: std::iter::once(Shader).chain(granted.copied()).collect(),
            extensions: extensions.iter().filter(|entry| entry.1).map(|entry| entry.0.to_owned()).collect(),
            limits: resource_limits(limits, features.contains(Features::SUBGROUP).then_some(info)),
        },
        device: DeviceSpec {
            max_storage_buffers: limits.max_storage_buffers_per_shader_stage,
            max_binding_bytes: limits.max_storage_buffer_binding_size.min(MAX_BINDING_BYTES),
            max_immediate_bytes: if features.contains(Features::IMMEDIATES) { limits.max_immediate_size } else { 0 },
            max_grid_size: limits.max_compute_workgroups_per_dimension,
            through_naga: passthrough.is_none(),
            // Kernels observe a cut loop instead of predicting it, so presuming the cap of every release spares a
            // probe and refuses nothing.
            loop_cap: (is_software && info.name.contains("llvmpipe")).then_some(MESA_LOOP_CAP),
            class: if is_software { DeviceClass::Cpu } else { DeviceClass::Gpu },
            ..Target::vulkan_1_1().device
        },
    };
    // Drops repeats, and what naga cannot read.
    target.intersect(&target)
}

fn resource_limits(limits: &wgpu::Limits, subgroups: Option<&wgpu::AdapterInfo>) -> ResourceLimits {
    let usual = ResourceLimits::default().subgroup_size;
    ResourceLimits {
        max_compute_shared_memory_size: limits.max_compute_workgroup_storage_size,
        max_compute_workgroup_invocations: limits.max_compute_invocations_per_workgroup,
        max_compute_workgroup_size: [
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ],
        subgroup_size: subgroups.map_or(usual, |info| usual.max(info.subgroup_min_size).min(info.subgroup_max_size)),
        min_subgroup_size: subgroups.map(|info| info.subgroup_min_size),
        max_subgroup_size: subgroups.map(|info| info.subgroup_max_size),
    }
}

/// The newest SPIR-V that the driver takes; `None` on another backend, and on Vulkan 1.0, which is left to naga.
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
#[allow(unsafe_code)]
fn vulkan_spirv_version(adapter: &wgpu::Adapter) -> Option<SpirvVersion> {
    // SAFETY: the handle is only read, and is dropped before the adapter.
    let vulkan = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }?;
    let minor = vulkan.physical_device_capabilities().properties().api_version >> 12 & 0x3ff;
    match minor {
        0 => None,
        1 => Some(SpirvVersion::new(1, 3)),
        2 => Some(SpirvVersion::new(1, 5)),
        _ => Some(SpirvVersion::new(1, 6)),
    }
}

#[cfg(not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")))]
fn vulkan_spirv_version(_: &wgpu::Adapter) -> Option<SpirvVersion> {
    None
}
