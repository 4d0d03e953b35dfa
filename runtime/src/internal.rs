//! What the interpreter and the command line build on. None of it is a stable interface.
//!
//! An [`Adapter`] opens as a [`Device`]. A [`Memory`] takes the device, and keeps the host and
//! device copies of its buffers coherent. An [`Executable`] launches the offloads of a program on
//! those buffers. Launches are recorded, and submitted in batches.

pub use crate::adapter::{
    Adapter, DEVICE_VARIABLE, silence_device_selection_layer, wanted_schedule,
};
pub use crate::api::{RawBuffer, raw_launch, raw_scalar};
pub use crate::bundle::{Choice, by_preference, load_bundle};
pub use crate::data::{
    Clause, ClauseError, DataEnvironment, DeviceAddress, DeviceMemory, Mapping, Section,
};
pub use crate::device::{
    Device, DeviceOptions, LoadedShader, Printed, Received, Ticket, cache_folder,
};
pub use crate::error::{Error, KernelFault, Result};
pub use crate::executable::{Argument, Executable, Numbers, OffloadId, Recording, Results, View};
pub use crate::memory::{BufferId, Memory, Place};
pub use crate::shader::{Constant, Field, Number, NumberKind, Shader, Slot, Variable};
pub use crate::stats::{Activity, Event, KernelStats, Stats};

/// Numbers as C's `printf` writes them.
pub mod format {
    pub use crate::format::{Number, general, printf};
}
