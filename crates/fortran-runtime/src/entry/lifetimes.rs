//! Memory that the program frees, or gives to another variable.

use super::data::to_actions;
use crate::check;
use crate::clauses::Array;
use crate::components::Layout;
use crate::descriptor::Descriptor;
use crate::devices::is_any_open;
use crate::failure::Label;
use crate::host::Text;
use crate::process::{Runtime, note, with};

/// Ends the mappings of a variable that is about to go.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_forget(first: u64, bytes: u64) {
    // Host code frees memory all the time, and nearly none of it is mapped.
    let host = first..first + bytes;
    let is_known = |runtime: &mut Runtime| {
        runtime.devices.has_mapping_in(host.clone()) || check::follows(host.clone())
    };
    if is_any_open() && note(is_known) {
        with(|runtime| runtime.devices.forget(host))
    }
}

/// Ends the mappings of the data of an allocatable or a pointer.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_described_forget(descriptor: Descriptor) {
    gangplank_fc_forget(descriptor.base(), gangplank_fc_bytes(descriptor));
}

/// flang's runtime is about to free the allocatable components of this data, whose type has this
/// [`Layout`]. A final procedure may still use their mappings, which last until
/// [`gangplank_fc_destroyed`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_destroying(descriptor: Descriptor, layout: Text) {
    note(|runtime| {
        let mut owned = Vec::new();
        if runtime.devices.has_mappings() || check::is_on() {
            let parts = Layout::parse(layout.as_str()).parts(&Array::described(descriptor));
            let parts = parts.iter().filter(|part| part.is_allocatable);
            owned.extend(parts.map(|part| part.array.section().span()));
        }
        runtime.doomed.push(owned);
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_destroyed() {
    for bytes in note(|runtime| runtime.doomed.pop()).unwrap_or_default() {
        gangplank_fc_forget(bytes.start, bytes.end - bytes.start);
    }
}

/// Where the data of an allocatable starts.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_first(descriptor: Descriptor) -> u64 {
    descriptor.base()
}

/// How long the data of an allocatable is.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_bytes(descriptor: Descriptor) -> u64 {
    Array::described(descriptor).packed_bytes()
}

/// Ends the mappings of the data that an allocatable had before an assignment, if that has
/// reallocated it.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_assigned(descriptor: Descriptor, first: u64, bytes: u64) {
    if bytes != 0 && (descriptor.base(), gangplank_fc_bytes(descriptor)) != (first, bytes) {
        gangplank_fc_forget(first, bytes);
    }
}

/// `move_alloc` is about to hand this data on, with its mappings.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_moving(descriptor: Descriptor) {
    note(|runtime| {
        runtime
            .devices
            .disown(&Array::described(descriptor).section().span())
    })
}

/// Keeps whatever memory an allocatable has on the current device, until [`gangplank_fc_unfollow`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_follow(
    descriptor: Descriptor,
    actions: u64,
    site: Text,
    name: Text,
) {
    note(|runtime| {
        runtime
            .devices
            .follow(descriptor, to_actions(actions), Label { site, name })
    })
}

/// The descriptor is about to go.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_unfollow(descriptor: Descriptor) {
    note(|runtime| runtime.devices.unfollow(descriptor))
}
