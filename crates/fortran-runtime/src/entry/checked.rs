//! What only code from `fc --check` calls. These names have a prefix of their own, so that other
//! programs are linked without the interpreter.

use gangplank_runtime::raw::{self, Memory, Section};

use super::launches::active;
use crate::check;
use crate::clauses::Array;
use crate::descriptor::Descriptor;
use crate::devices::is_any_open;
use crate::failure::Label;
use crate::host::{self, Text};
use crate::process::{note, with};

/// Each object calls it before the program starts.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_check_start() {
    check::start();
}

/// Stands for `gangplank_fc_begin`. What follows the length is the text of the offloads.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_check_begin(length: u64, site: Text) {
    with(|runtime| {
        runtime.site = site;
        runtime.threads.is_exclusive = true;
        // No array is retained, since the checker is to see the transfers that the source implies.
        super::retention::take_deferral();
        check::begin_region(site);
        let text = length + 8..length + 8 + host::read(length, 8);
        runtime
            .launch
            .begin_checked(active(&mut runtime.devices)?, text)
    })
}

/// Stands for `gangplank_fc_launch`.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_check_launch(offload: Text) {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        runtime.launch.run_checked(device, offload.as_str())
    })
}

fn announce(array: &Array, tell: impl FnOnce(&mut Memory, &Section) -> raw::Result<()>) {
    let section = array.section();
    if is_any_open() && note(|_| check::follows(section.span())) {
        with(|runtime| Ok(tell(&mut runtime.devices.get(0)?.memory, &section)?))
    }
}

/// Host code is about to read these bytes.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_check_load(first: u64, bytes: u64, site: Text, name: Text) {
    announce(&Array::bytes(first, bytes), |memory, section| {
        check::loading(memory, section, Label { site, name })
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_check_described_load(
    descriptor: Descriptor,
    site: Text,
    name: Text,
) {
    announce(&Array::described(descriptor), |memory, section| {
        check::loading(memory, section, Label { site, name })
    })
}

/// Host code has just written these bytes.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_check_store(first: u64, bytes: u64, site: Text) {
    announce(&Array::bytes(first, bytes), |memory, section| {
        check::stored(memory, section, site)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_check_described_store(descriptor: Descriptor, site: Text) {
    announce(&Array::described(descriptor), |memory, section| {
        check::stored(memory, section, site)
    })
}
