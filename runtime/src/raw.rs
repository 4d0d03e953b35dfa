//! The layer under the public interface, for the rest of Gangplank. None of it is stable.
//!
//! The handles at the crate's root are typed, can be cloned, and lock one shared [`Memory`] for
//! each call. The interpreter and the Fortran runtime need what those hide: bytes that may lie on
//! the host, on the device or on both, and the data environment of OpenACC and OpenMP. Here nothing
//! is locked or shared, so [`Device`], [`Argument`] and [`Results`] are not the root's types of
//! those names, but what those wrap.
//!
//! A launch takes four steps:
//!
//! 1. [`Adapter::select`] finds a GPU, and [`Device::open`] opens it.
//! 2. [`Executable::load`] checks a compiled program against the device. [`load_bundle`] first
//!    chooses among the builds of a bundle.
//! 3. A [`Memory`] takes the device, allocates buffers, and keeps their host and device copies
//!    coherent.
//! 4. [`Executable::launch`] records an offload's dispatches. They are submitted in batches, and
//!    [`Memory::wait`], or a read of what they write, waits for them.
//!
//! A [`DataEnvironment`] adds the mappings that data clauses make.

pub use crate::adapter::{
    Adapter, DEVICE_VARIABLE, silence_device_selection_layer, wanted_schedule,
};
pub use crate::api::{
    Caller, RawBuffer, RawOutput, device_target, host_code, offload_types, raw_call, raw_input,
    raw_launch, raw_load, raw_scalar,
};
pub use crate::bundle::{Choice, by_preference, load_bundle};
pub use crate::data::{Clause, ClauseError, DataEnvironment, DeviceAddress, DeviceMemory, Mapping};
pub use crate::device::{Device, DeviceOptions, Printed, Received, Ticket, cache_folder};
pub use crate::error::{Error, KernelFault, Result};
pub use crate::executable::{Argument, Executable, Numbers, OffloadId, Recording, Results, View};
pub use crate::machine_code::{MachineCode, MachineCompiler};
pub use crate::memory::{BufferId, Memory, Place};
pub use crate::profile::{PROFILE_VARIABLE, Profile, TRACE_VARIABLE, table};
pub use crate::section::Section;
pub use crate::stats::{KernelStats, Line, Stats};

/// The executor of host code.
pub mod host {
    pub use crate::host::*;
}

/// Numbers as C's `printf` writes them.
pub mod format {
    pub use crate::format::{Number, general, printf};
}
