//! What code may assume of the device that will run it.

mod matrices;
mod presets;
mod workarounds;

use serde::{Deserialize, Serialize};
use spirv::Capability;

pub use self::matrices::MatrixShape;
pub use self::workarounds::Workarounds;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub env: TargetEnv,
    pub device: DeviceSpec,
}

/// `#spirv.target_env`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TargetEnv {
    pub version: SpirvVersion,
    /// As written, without those they imply. `AtomicFloat32AddEXT` covers buffers only, not
    /// workgroup memory, and subgroup operations never extend to 8-bit, 16-bit or 64-bit integers
    /// or to `f16`.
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
    /// `cooperative_matrix_properties_khr`.
    #[serde(default)]
    pub cooperative_matrices: Vec<MatrixShape>,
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
            cooperative_matrices: Vec::new(),
        }
    }
}

/// Older releases of Mesa's software drivers end a thread's loops after this many iterations.
pub const MESA_LOOP_CAP: u32 = 65535;

/// The least and the greatest subgroup of any Vulkan device, for a target that doesn't say.
pub const SUBGROUP_SIZES: (u32, u32) = (4, 128);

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
    /// Whether a multiply-add is still one operation after naga, as in MSL. In HLSL, GLSL and WGSL
    /// it may stand for a product and a sum, and sums may be reordered.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_fma: bool,
    /// The driver silently ends a thread's loops after this many iterations in all.
    pub loop_cap: Option<u32>,
    #[serde(default)]
    pub workarounds: Workarounds,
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

impl DeviceClass {
    /// What users call the schedule of this class.
    pub fn schedule(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Cpu => "software",
        }
    }
}

impl Target {
    pub fn works_around(&self, bug: Workarounds) -> bool {
        self.device.workarounds.contains(bug)
    }

    /// Whether the capability is granted, itself or by one that implies it.
    pub fn has(&self, capability: Capability) -> bool {
        self.env
            .capabilities
            .iter()
            .any(|&granted| with_implied(granted).any(|implied| implied == capability))
    }

    /// Whether a thread has as few registers as on Intel's GPUs. No API gives their number. But a
    /// compiler that chooses between subgroups of 32 and narrower ones does so to give each thread
    /// more of them.
    pub fn has_few_registers(&self) -> bool {
        let limits = &self.env.limits;
        limits.max_subgroup_size == Some(32)
            && limits.min_subgroup_size.is_some_and(|least| least < 32)
    }

    /// What both this target and `device` grant. What describes the hardware instead of limiting
    /// the code (class, subgroup sizes) is the device's. The bugs to avoid are those of either.
    pub fn intersect(&self, device: &Self) -> Self {
        let through_naga = self.device.through_naga || device.device.through_naga;
        let usable = |capability: &Capability| {
            device.has(*capability) && (!through_naga || naga_reads(*capability))
        };
        let mut capabilities = Vec::new();
        for capability in self
            .env
            .capabilities
            .iter()
            .filter_map(|&wanted| with_implied(wanted).find(usable))
        {
            if !capabilities.contains(&capability) {
                capabilities.push(capability);
            }
        }
        let extensions = self
            .env
            .extensions
            .iter()
            .filter(|name| device.env.extensions.contains(name));
        Self {
            env: TargetEnv {
                version: self.env.version.min(device.env.version),
                capabilities,
                extensions: extensions.cloned().collect(),
                limits: self.env.limits.intersect(&device.env.limits),
            },
            device: DeviceSpec {
                through_naga,
                ..self.device.intersect(&device.device)
            },
        }
    }
}

impl ResourceLimits {
    fn intersect(&self, device: &Self) -> Self {
        let size = |axis: usize| {
            self.max_compute_workgroup_size[axis].min(device.max_compute_workgroup_size[axis])
        };
        let mut cooperative_matrices = self.cooperative_matrices.clone();
        cooperative_matrices.retain(|shape| device.cooperative_matrices.contains(shape));
        Self {
            cooperative_matrices,
            max_compute_shared_memory_size: (self.max_compute_shared_memory_size)
                .min(device.max_compute_shared_memory_size),
            max_compute_workgroup_invocations: (self.max_compute_workgroup_invocations)
                .min(device.max_compute_workgroup_invocations),
            max_compute_workgroup_size: [0, 1, 2].map(size),
            ..*device
        }
    }
}

impl DeviceSpec {
    /// Whether code for this spec avoids all the bugs of `device`.
    pub fn avoids_bugs_of(&self, device: &Self) -> bool {
        let knows_cap = device
            .loop_cap
            .is_none_or(|cap| self.loop_cap.is_some_and(|known| known <= cap));
        knows_cap && self.workarounds.contains(device.workarounds)
    }

    /// Whether this device's own route to its driver may take a multiply-add apart.
    pub fn splits_fma(&self) -> bool {
        self.through_naga && !self.keeps_fma
    }

    fn intersect(&self, device: &Self) -> Self {
        Self {
            keeps_fma: self.keeps_fma && !device.splits_fma(),
            max_storage_buffers: self.max_storage_buffers.min(device.max_storage_buffers),
            max_binding_bytes: self.max_binding_bytes.min(device.max_binding_bytes),
            max_immediate_bytes: self.max_immediate_bytes.min(device.max_immediate_bytes),
            max_grid_size: self.max_grid_size.min(device.max_grid_size),
            max_vector_op_width: self.max_vector_op_width.min(device.max_vector_op_width),
            l1_cache_size_in_bytes: self
                .l1_cache_size_in_bytes
                .or(device.l1_cache_size_in_bytes),
            loop_cap: self.loop_cap.into_iter().chain(device.loop_cap).min(),
            workarounds: self.workarounds | device.workarounds,
            ..*device
        }
    }
}

/// A capability, then those that declaring it declares too.
pub fn with_implied(capability: Capability) -> impl Iterator<Item = Capability> {
    use Capability::*;
    std::iter::successors(Some(capability), |capability| {
        Some(match capability {
            Shader => Matrix,
            Geometry | Tessellation | AtomicStorage | VariablePointersStorageBuffer => Shader,
            PhysicalStorageBufferAddresses => Shader,
            VariablePointers => VariablePointersStorageBuffer,
            Vector16 | Float16Buffer => Kernel,
            Int64Atomics => Int64,
            UniformAndStorageBuffer16BitAccess => StorageBuffer16BitAccess,
            UniformAndStorageBuffer8BitAccess => StorageBuffer8BitAccess,
            GroupNonUniformVote | GroupNonUniformArithmetic | GroupNonUniformBallot => {
                GroupNonUniform
            }
            GroupNonUniformShuffle | GroupNonUniformShuffleRelative => GroupNonUniform,
            GroupNonUniformClustered | GroupNonUniformQuad | GroupNonUniformRotateKHR => {
                GroupNonUniform
            }
            _ => return None,
        })
    })
}

/// Whether naga's SPIR-V reader takes all that the capability allows a compute kernel.
fn naga_reads(capability: Capability) -> bool {
    use Capability::*;
    matches!(
        capability,
        Matrix
            | Shader
            | Int64
            | Float16
            | Float64
            | StorageBuffer16BitAccess
            | AtomicFloat32AddEXT
    ) || Target::SUBGROUP_CAPABILITIES.contains(&capability)
}

#[cfg(test)]
mod tests {
    use Capability::*;

    use super::*;

    fn preset(name: &str) -> Target {
        Target::preset(name).unwrap()
    }

    #[test]
    fn implied_capabilities_are_granted() {
        let mut target = preset("webgpu");
        target
            .env
            .capabilities
            .extend([Int64Atomics, GroupNonUniformShuffle]);
        assert!(
            [Matrix, Int64, GroupNonUniform]
                .iter()
                .all(|&capability| target.has(capability))
        );
        assert!(!target.has(GroupNonUniformArithmetic));
    }

    #[test]
    fn every_preset_is_its_own_intersection() {
        for name in Target::PRESETS {
            assert_eq!(preset(name).intersect(&preset(name)), preset(name));
        }
    }

    #[test]
    fn an_intersection_grants_what_both_do_and_describes_the_device() {
        let mut device = preset("desktop");
        device.env.limits.subgroup_size = 8;
        device.device = DeviceSpec {
            class: DeviceClass::Cpu,
            loop_cap: Some(9),
            ..device.device
        };
        let both = preset("metal").intersect(&device);
        assert!(
            both.has(Int64)
                && !both.has(Float64)
                && !both.has(Float16)
                && both.env.extensions.is_empty()
        );
        assert_eq!(
            (
                both.env.limits.subgroup_size,
                both.device.max_immediate_bytes
            ),
            (8, 128)
        );
        assert_eq!(
            (both.device.class, both.device.loop_cap),
            (DeviceClass::Cpu, Some(9))
        );
        assert!(both.device.through_naga);
    }

    #[test]
    fn naga_takes_away_what_it_cannot_read() {
        let mut target = preset("desktop");
        target.env.capabilities = vec![Shader, Int64Atomics];
        target.device.through_naga = true;
        assert_eq!(
            target.intersect(&preset("desktop")).env.capabilities,
            [Shader, Int64]
        );
    }
}
