//! *Matrix units*, on which a subgroup multiplies small matrices in one step. Vulkan calls their
//! operands *cooperative matrices*.

use serde::{Deserialize, Serialize};
use spirv::Capability::{self, *};

use super::{SpirvVersion, Target};
use crate::ScalarType;

/// One product that the units can take: `m` x `k` times `k` x `n`, added to `m` x `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MatrixShape {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    /// The element of both factors.
    pub factor: ScalarType,
    /// The element of the accumulator and the result.
    pub sum: ScalarType,
}

impl Target {
    pub const MATRIX_CAPABILITIES: [Capability; 2] = [CooperativeMatrixKHR, VulkanMemoryModel];
    pub const MATRIX_EXTENSION: &str = "SPV_KHR_cooperative_matrix";
    /// Only from this version on are subgroups promised to be full, as matrices need them.
    pub const MATRIX_VERSION: SpirvVersion = SpirvVersion::new(1, 6);

    /// The products that code may leave to matrix units: none, unless the target has all that those
    /// take.
    pub fn matrix_shapes(&self) -> &[MatrixShape] {
        let companions = [GroupNonUniform, Float16, Int16, StorageBuffer16BitAccess];
        let mut capabilities = Self::MATRIX_CAPABILITIES.into_iter().chain(companions);
        let mut extensions = self.env.extensions.iter();
        let is_usable = capabilities.all(|capability| self.has(capability))
            && extensions.any(|name| name == Self::MATRIX_EXTENSION)
            && self.env.version >= Self::MATRIX_VERSION
            && !self.device.through_naga;
        if is_usable {
            &self.env.limits.cooperative_matrices
        } else {
            &[]
        }
    }

    /// The least and the greatest subgroup that may run a kernel with matrices.
    pub fn matrix_subgroup_sizes(&self) -> (u32, u32) {
        let limits = &self.env.limits;
        let [least, greatest] = [limits.min_subgroup_size, limits.max_subgroup_size]
            .map(|size| size.unwrap_or(limits.subgroup_size));
        (least, greatest)
    }

    /// Grants matrix units. A target that lists no shape gets the one that NVIDIA and AMD share.
    pub fn grant_matrix_units(&mut self) {
        let companions = [Float16, Int16, StorageBuffer16BitAccess];
        for capability in Self::MATRIX_CAPABILITIES.into_iter().chain(companions) {
            if !self.has(capability) {
                self.env.capabilities.push(capability);
            }
        }
        let env = &mut self.env;
        if !env.extensions.iter().any(|it| it == Self::MATRIX_EXTENSION) {
            env.extensions.push(Self::MATRIX_EXTENSION.into());
        }
        env.version = env.version.max(Self::MATRIX_VERSION);
        if env.limits.cooperative_matrices.is_empty() {
            let shape = |sum| MatrixShape {
                m: 16,
                n: 16,
                k: 16,
                factor: ScalarType::F16,
                sum,
            };
            env.limits.cooperative_matrices = vec![shape(ScalarType::F32), shape(ScalarType::F16)];
        }
        let limits = &mut env.limits;
        limits.min_subgroup_size.get_or_insert(limits.subgroup_size);
        limits.max_subgroup_size.get_or_insert(limits.subgroup_size);
    }
}
