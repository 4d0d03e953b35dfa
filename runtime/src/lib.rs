//! Runs the kernels of a Gangplank bundle on any GPU, through [wgpu]. It holds no compiler.
//!
//! `gangplank compile`, or `gangplank::build` in a `build.rs`, makes a bundle of MLIR. A [`Device`]
//! loads it as a [`Program`], whose offloads are launched by name on [`Buffer`]s.
//! `gangplank inspect` lists their arguments.
//!
//! ```
//! use gangplank_runtime::Device;
//!
//! # let bundle = include_bytes!("../tests/version1.gpk");
//! let device = Device::open()?;
//! let program = device.load(bundle)?;
//! let x = device.buffer(&[1.0f32, 2.0, 3.0])?;
//! let y = device.buffer(&[10.0f32, 20.0, 30.0])?;
//!
//! program.launch("saxpy", &[2.0f32.into(), (&x).into(), (&y).into()])?;
//! assert_eq!(y.read()?, [12.0, 24.0, 36.0]);
//!
//! let total: f32 = program.launch("sum", &[(&y).into()])?.get(0)?;
//! assert_eq!(total, 72.0);
//! # Ok::<(), gangplank_runtime::Error>(())
//! ```
//!
//! Every type is `Send` and `Sync`, and every failure is an [`Error`], never a panic.

mod adapter;
mod api;
mod bundle;
mod data;
mod device;
mod error;
mod executable;
mod format;
mod host;
mod machine_code;
mod memory;
mod profile;
#[doc(hidden)]
pub mod raw;
mod section;
mod stats;

pub use api::{Argument, Buffer, Device, Function, Input, Outputs, Program, Results, Scalar};
pub use error::{Error, KernelFault, Result};
/// The release of wgpu whose devices and buffers can be shared.
pub use wgpu;

#[cfg(test)]
mod tests;
