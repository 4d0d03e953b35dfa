//! Data clauses, and the directives that act on them.

use gangplank_abi::DataActions;

use super::launches::gangplank_fc_require;
use crate::address::is_on_device;
use crate::clauses::Array;
use crate::descriptor::{Descriptor, Dimension};
use crate::device::Action;
use crate::failure::{Label, Result};
use crate::host::Text;
use crate::process::{Runtime, note, with};

/// Describes the next dimension, from the innermost, for the next call that takes an address. An
/// extent of -1 is that of an assumed-size array.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_dimension(extent: i64, byte_stride: i64) {
    note(|runtime| {
        runtime.pending.dimensions.push(Dimension {
            extent,
            byte_stride,
        })
    })
}

/// Narrows the next dimension of the next clause to these indices, which count from 0.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_bounds(first: i64, last: i64) {
    note(|runtime| runtime.pending.bounds.push((first, last)))
}

/// Each element of the next clause has a descriptor in these bytes, which a copy back must leave
/// alone.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_preserve(offset: u64, bytes: u64) {
    note(|runtime| runtime.pending.descriptors.push(offset..offset + bytes))
}

/// The address of a descriptor, which FIR can pass but has no op to give.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_descriptor(descriptor: Descriptor) -> Descriptor {
    descriptor
}

/// Adds a clause to the pending ones. `actions` are the bits of [`DataActions`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_clause(
    first: u64,
    element_bytes: u64,
    actions: u64,
    site: Text,
    name: Text,
) {
    with(|runtime| {
        let array = runtime.pending.take_array(first, element_bytes);
        runtime.add_clause(array, actions, Label { site, name })
    })
}

/// Adds a clause for the data that a descriptor describes.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_described_clause(
    descriptor: Descriptor,
    actions: u64,
    site: Text,
    name: Text,
) {
    with(|runtime| {
        // Under a false `if`, a pointer may be undefined.
        let descriptor = if runtime.devices.active.is_some() {
            descriptor
        } else {
            Descriptor(0)
        };
        let array = Array::described(descriptor);
        runtime.pending.keep_within(&array);
        runtime.add_clause(array, actions, Label { site, name })
    })
}

/// Maps what the pending clauses name, if it is absent, and takes a reference to it.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_enter() {
    with(|runtime| runtime.act(Action::Enter))
}

/// Gives up a reference to what the pending clauses name.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_exit() {
    with(|runtime| runtime.act(Action::Exit))
}

/// Copies what the pending clauses name.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_update() {
    with(|runtime| runtime.act(Action::Update))
}

/// Enters the pending clauses, and gives a number for [`gangplank_fc_close`]. The region then ends
/// with the data and the device that it began with, whatever has become of the descriptors and the
/// current device.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_open() -> u64 {
    with(|runtime| {
        runtime.regions_opened += 1;
        let region = runtime.regions_opened;
        runtime.open(region).map(|()| region)
    })
}

/// Exits the clauses of a region, if it is open.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_close(region: u64) {
    with(|runtime| runtime.close(region))
}

/// Puts what the pending clauses name on every device for good, with the contents that it has now.
/// It opens none.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_declare() {
    note(|runtime| {
        runtime
            .devices
            .add_residents(&std::mem::take(&mut runtime.pending.clauses))
    })
}

/// The device address of an array, for `use_device`. Absent data keeps its address, unless
/// `actions` has `PRESENT`.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_use_device(
    first: u64,
    element_bytes: u64,
    actions: u64,
    site: Text,
    name: Text,
) -> u64 {
    with(|runtime| {
        let array = runtime.pending.take_array(first, element_bytes);
        runtime.use_device(&array, actions, Label { site, name })
    })
}

/// Puts the device's address into a descriptor, for `use_device`.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_described_use_device(
    descriptor: Descriptor,
    actions: u64,
    site: Text,
    name: Text,
) {
    with(|runtime| {
        let address =
            runtime.use_device(&Array::described(descriptor), actions, Label { site, name })?;
        descriptor.set_base(address);
        Ok(())
    })
}

/// Ends the program if the descriptor has a device address.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_require_host_data(
    descriptor: Descriptor,
    site: Text,
    message: Text,
) {
    gangplank_fc_require((!is_on_device(descriptor.base())).into(), site, message);
}

pub(super) fn to_actions(bits: u64) -> DataActions {
    DataActions::from_bits_truncate(bits as u32)
}

impl Runtime {
    fn add_clause(&mut self, array: Array, actions: u64, label: Label) -> Result {
        self.pending
            .add(self.devices.active()?, array, to_actions(actions), label)
    }

    /// Uses the pending clauses up.
    pub fn act(&mut self, action: Action) -> Result {
        self.devices
            .active()?
            .map_or(Ok(()), |device| device.act(action, &self.pending.clauses))?;
        self.pending.clauses.clear();
        Ok(())
    }

    fn open(&mut self, region: u64) -> Result {
        let clauses = std::mem::take(&mut self.pending.clauses);
        if let Some(device) = self.devices.active()? {
            device.act(Action::Enter, &clauses)?;
            self.regions.insert(region, (device.number, clauses));
        }
        Ok(())
    }

    fn close(&mut self, region: u64) -> Result {
        let Some((number, mut clauses)) = self.regions.remove(&region) else {
            return Ok(());
        };
        clauses.prepare_exit();
        self.devices.get(number)?.act(Action::Exit, &clauses)
    }

    fn use_device(&mut self, array: &Array, actions: u64, label: Label) -> Result<u64> {
        let (Some(device), false) = (self.devices.active()?, array.is_empty()) else {
            return Ok(array.first);
        };
        device.touch(array.section().span(), true)?;
        let address = if to_actions(actions).contains(DataActions::PRESENT) {
            device.required_address_of(array)
        } else {
            device.address_of(array).map(|it| it.unwrap_or(array.first))
        };
        address.map_err(|failure| label.blame(failure))
    }
}
