//! What code may assume of the device that will run it.

use serde::{Deserialize, Serialize};
use spirv::Capability;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub env: TargetEnv,
    pub device: DeviceSpec,
}

/// `#spirv.target_env`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TargetEnv {
    pub version: SpirvVersion,
    /// As written, without those they imply.
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    pub limits: ResourceLimits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SpirvVersion {
    pub major: u8,
    pub minor: u8,
}

impl SpirvVersion {
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }
}

/// `#spirv.resource_limits`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResourceLimits {
    pub max_compute_shared_memory_size: u32,
    pub max_compute_workgroup_invocations: u32,
    pub max_compute_workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    pub min_subgroup_size: Option<u32>,
    pub max_subgroup_size: Option<u32>,
}

impl Default for ResourceLimits {
    /// What MLIR gives a key that is left out.
    fn default() -> Self {
        Self {
            max_compute_shared_memory_size: 16384,
            max_compute_workgroup_invocations: 128,
            max_compute_workgroup_size: [128, 128, 64],
            subgroup_size: 32,
            min_subgroup_size: None,
            max_subgroup_size: None,
        }
    }
}

/// What `#spirv.target_env` cannot say; a `#dlti.target_device_spec` with these keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeviceSpec {
    pub max_storage_buffers: u32,
    pub max_binding_bytes: u64,
    pub max_immediate_bytes: u32,
    /// Blocks along each axis of one dispatch.
    pub max_grid_size: u32,
    /// Whether the SPIR-V is translated by naga instead of going to the driver as it is.
    pub through_naga: bool,
    /// The driver silently ends a thread's loops after this many iterations in all.
    pub loop_cap: Option<u32>,
    pub class: DeviceClass,
    /// The widest memory access, in bits.
    pub max_vector_op_width: u32,
    pub l1_cache_size_in_bytes: Option<u32>,
}

/// Decides between schedules, since a software driver rewards other shapes than hardware does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceClass {
    Gpu,
    Cpu,
}

impl Target {
    /// Vulkan 1.1 with subgroups and no 64-bit types: the default where no device is at hand.
    pub fn vulkan_1_1() -> Self {
        use Capability::*;
        Self {
            env: TargetEnv {
                version: SpirvVersion::new(1, 3),
                capabilities: vec![Shader, GroupNonUniform, GroupNonUniformArithmetic, GroupNonUniformShuffle],
                extensions: Vec::new(),
                limits: ResourceLimits {
                    max_compute_workgroup_invocations: 256,
                    max_compute_workgroup_size: [256, 256, 64],
                    ..ResourceLimits::default()
                },
            },
            device: DeviceSpec {
                max_storage_buffers: 8,
                max_binding_bytes: 128 << 20,
                max_immediate_bytes: 128,
                max_grid_size: 65535,
                through_naga: false,
                loop_cap: None,
                class: DeviceClass::Gpu,
                max_vector_op_width: 128,
                l1_cache_size_in_bytes: None,
            },
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.env.capabilities.contains(&capability)
    }
}
