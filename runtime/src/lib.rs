//! Runs compiled offloads through wgpu.
//!
//! An [`Adapter`] opens as a [`Device`]. A [`Memory`] takes the device, and keeps the host and device copies of its
//! buffers coherent. An [`Executable`] launches the offloads of a program on those buffers. Launches are only
//! recorded; they are submitted together when the host needs a result.

mod adapter;
mod data;
mod device;
mod error;
mod executable;
mod memory;
mod stats;

pub use adapter::{Adapter, silence_device_selection_layer};
pub use data::{Clause, ClauseError, DataEnvironment, DeviceAddress, DeviceMemory, Mapping, Section};
pub use device::{Device, DeviceOptions, Printed};
pub use error::{Error, KernelFault, Result};
pub use executable::{Argument, Executable, OffloadId, Results, View};
pub use memory::{BufferId, Memory, Place};
pub use stats::{KernelStats, Stats};

#[cfg(test)]
mod tests;
