//! Gangplank compiles MLIR that offloads work to a GPU into SPIR-V, and runs it through wgpu.
//!
//! The `gangplank` command is the way to use it. Of this crate, only the description of targets is a stable interface.
//!
//! ```
//! use gangplank::{Capability, ResourceLimits, SpirvVersion, Target, TargetEnv};
//!
//! let env = TargetEnv {
//!     version: SpirvVersion::new(1, 3),
//!     capabilities: vec![Capability::Shader, Capability::Int64Atomics],
//!     extensions: Vec::new(),
//!     limits: ResourceLimits { max_compute_shared_memory_size: 32768, ..ResourceLimits::default() },
//! };
//! let target = Target { env, ..Target::vulkan_1_1() };
//! assert!(target.has(Capability::Int64));
//! ```

#[doc(hidden)]
pub mod driver;

pub use gangplank_abi::{Capability, DeviceClass, DeviceSpec, ResourceLimits, SpirvVersion, Target, TargetEnv};
