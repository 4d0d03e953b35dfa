//! The named targets.

use spirv::Capability::{self, *};

use super::{
    DeviceClass, DeviceSpec, ResourceLimits, SpirvVersion, Target, TargetEnv, Workarounds,
};

impl Target {
    /// The names that [`Target::preset`] knows.
    pub const PRESETS: [&str; 5] = ["desktop", "vulkan1.1", "metal", "dx12", "webgpu"];

    /// What wgpu promises of any device that has subgroups.
    pub const SUBGROUP_CAPABILITIES: [Capability; 6] = [
        GroupNonUniform,
        GroupNonUniformVote,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
    ];

    pub fn preset(name: &str) -> Option<Self> {
        Some(match name {
            "desktop" => Self::desktop(),
            "vulkan1.1" => Self::vulkan_1_1(),
            "metal" => Self::metal(),
            "dx12" => Self::dx12(),
            "webgpu" => Self::webgpu(),
            _ => return None,
        })
    }

    /// Vulkan 1.1 with subgroups and no 64-bit types: the default where no device is at hand.
    pub fn vulkan_1_1() -> Self {
        let mut target = Self::webgpu().with(&Self::SUBGROUP_CAPABILITIES);
        target.device.max_immediate_bytes = 128;
        target.device.through_naga = false;
        target
    }

    /// Vulkan 1.2 with subgroups and 64-bit types and atomics.
    fn desktop() -> Self {
        let mut target = Self::vulkan_1_1()
            .with(&[Int64, Int64Atomics, Float64])
            .with_large_blocks();
        target.env.version = SpirvVersion::new(1, 5);
        target.device.max_storage_buffers = 16;
        target.device.max_binding_bytes = 1 << 30;
        target
    }

    /// Apple7 and later, or Mac2.
    fn metal() -> Self {
        let extra = [
            Int64,
            Float16,
            StorageBuffer16BitAccess,
            AtomicFloat32AddEXT,
        ];
        let mut target = Self::vulkan_1_1().with(&extra).with_large_blocks();
        target
            .env
            .extensions
            .push("SPV_EXT_shader_atomic_float_add".into());
        target.env.limits.min_subgroup_size = Some(4);
        target.env.limits.max_subgroup_size = Some(64);
        target.device.max_storage_buffers = 29;
        target.device.max_binding_bytes = 1 << 30;
        target.device.through_naga = true;
        target.device.keeps_fma = true;
        target
    }

    /// Shader model 6.0 with 64-bit integers.
    fn dx12() -> Self {
        let mut target = Self::vulkan_1_1().with(&[Int64]).with_large_blocks();
        target.env.limits.min_subgroup_size = Some(4);
        target.env.limits.max_subgroup_size = Some(128);
        target.device.max_storage_buffers = 16;
        target.device.max_binding_bytes = 1 << 30;
        target.device.through_naga = true;
        target
    }

    /// The floor: no optional capability, and WebGPU's default limits.
    fn webgpu() -> Self {
        Self {
            env: TargetEnv {
                version: SpirvVersion::new(1, 3),
                capabilities: vec![Shader],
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
                max_immediate_bytes: 0,
                max_grid_size: 65535,
                through_naga: true,
                keeps_fma: false,
                loop_cap: None,
                workarounds: Workarounds::empty(),
                class: DeviceClass::Gpu,
                max_vector_op_width: 128,
                l1_cache_size_in_bytes: None,
            },
        }
    }

    fn with(mut self, capabilities: &[Capability]) -> Self {
        self.env.capabilities.extend(capabilities);
        self
    }

    fn with_large_blocks(mut self) -> Self {
        self.env.limits.max_compute_shared_memory_size = 32 << 10;
        self.env.limits.max_compute_workgroup_invocations = 1024;
        self.env.limits.max_compute_workgroup_size = [1024, 1024, 64];
        self
    }
}
