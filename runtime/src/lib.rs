//! Runs compiled offloads through wgpu.

mod adapter;
mod data;
mod device;
mod error;
mod executable;
#[doc(hidden)]
pub mod internal;
mod memory;
mod shader;
mod stats;

pub use error::{Error, KernelFault, Result};

#[cfg(test)]
mod tests;
