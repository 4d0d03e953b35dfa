//! Gangplank compiles MLIR that offloads work to a GPU into a bundle of SPIR-V, and runs it through
//! wgpu.
//!
//! This crate is the compiler and the `gangplank` command. An application that ships kernels calls
//! [`build`] in its `build.rs`, with `default-features = false`, and depends only on the crate
//! `gangplank-runtime`. One that compiles while it runs uses [`compile`], and finds that crate here
//! as `gangplank::runtime`, under the feature `run`.
//!
//! ```
//! let bundle = gangplank::compile(
//!     "func.func @negate(%x: memref<4xf32>) {
//!        affine.parallel (%i) = (0) to (4) {
//!          %value = affine.load %x[%i] : memref<4xf32>
//!          %negated = arith.negf %value : f32
//!          affine.store %negated, %x[%i] : memref<4xf32>
//!        }
//!        return
//!      }",
//! )?;
//! # #[cfg(feature = "run")] {
//! let device = gangplank::runtime::Device::open()?;
//! let x = device.buffer(&[1.0f32, 2.0, 3.0, 4.0])?;
//! device.load(&bundle)?.launch("negate", &[(&x).into()])?;
//! assert_eq!(x.read()?, [-1.0, -2.0, -3.0, -4.0]);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A target can also be described in Rust:
//!
//! ```
//! use gangplank::{Capability, Options, ResourceLimits, SpirvVersion, Target, TargetEnv};
//!
//! let env = TargetEnv {
//!     version: SpirvVersion::new(1, 3),
//!     capabilities: vec![Capability::Shader, Capability::Int64Atomics],
//!     extensions: Vec::new(),
//!     limits: ResourceLimits {
//!         max_compute_shared_memory_size: 32768,
//!         ..ResourceLimits::default()
//!     },
//! };
//! let target = Target { env, ..Target::vulkan_1_1() };
//! assert!(target.has(Capability::Int64));
//! Options::new().custom_target("ours", &target).compile("module {}")?;
//! # Ok::<(), gangplank::Error>(())
//! ```

#[doc(hidden)]
pub mod array;
mod compile;
mod error;
#[doc(hidden)]
pub mod npy;
#[cfg(feature = "run")]
#[doc(hidden)]
pub mod session;
mod weights;

pub use compile::{Options, build, compile};
pub use error::Error;
#[doc(hidden)]
pub use error::{Locate, Location};
pub use gangplank_abi::{
    Capability, DeviceClass, DeviceSpec, MatrixShape, ResourceLimits, SpirvVersion, Target,
    TargetEnv,
};
#[doc(hidden)]
pub use gangplank_driver as driver;
#[cfg(feature = "run")]
pub use gangplank_runtime as runtime;
#[doc(hidden)]
pub use weights::Weights;
