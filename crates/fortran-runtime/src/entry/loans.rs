//! A `do concurrent` that runs on the host borrows the device's copies of its variables.

use gangplank_abi::DataActions;
use gangplank_runtime::raw::Section;

use crate::clauses::{Array, Clauses};
use crate::components::Layout;
use crate::descriptor::Descriptor;
use crate::device::Action;
use crate::failure::{Label, Result};
use crate::host::Text;
use crate::process::{Runtime, note, with};

/// Starts a loop, and says whether the device of its directive has anything to lend.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_begin_loan() -> i64 {
    note(|runtime| {
        runtime.loan.depth += 1;
        (runtime.devices.active.is_some() && runtime.devices.has_mappings()).into()
    })
}

/// Fetches what is present of an array with the pending dimensions, and of its components, which
/// have this [`Layout`].
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_borrow(first: u64, element_bytes: u64, layout: Text) {
    with(|runtime| {
        let array = runtime.pending.take_array(first, element_bytes);
        runtime.borrow(&array, layout)
    })
}

/// Fetches what is present of the data that a descriptor describes.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_described_borrow(descriptor: Descriptor, layout: Text) {
    with(|runtime| runtime.borrow(&Array::described(descriptor), layout))
}

/// Ends a loop. After the outermost, all that was borrowed goes back.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_end_loan() {
    let is_due = note(|runtime| {
        runtime.loan.depth -= 1;
        runtime.loan.depth == 0 && !runtime.loan.borrowed.list.is_empty()
    });
    if is_due {
        with(|runtime| {
            let borrowed = std::mem::take(&mut runtime.loan.borrowed);
            runtime
                .devices
                .active()?
                .map_or(Ok(()), |device| device.act(Action::Update, &borrowed))
        })
    }
}

impl Runtime {
    fn borrow(&mut self, array: &Array, layout: Text) -> Result {
        let Some(device) = self.devices.active()? else {
            return Ok(());
        };
        let layout = Layout::parse(layout.as_str());
        let label = Label {
            site: self.site,
            ..Label::default()
        };
        let parts = layout.parts(array);
        let mut wanted = Clauses::default();
        let parts = parts.iter().map(|part| (&part.array, part.ty));
        for (array, ty) in parts.chain([(array, Some(0))]) {
            let mut section = array.section();
            if array.is_assumed_size() {
                let Some(mapping) = device.find_part(array)? else {
                    continue;
                };
                section = Section::contiguous(array.first..mapping.host().end);
            }
            // The loop around this one may have changed the host's copy since it fetched it.
            let borrowed = &mut self.loan.borrowed;
            if borrowed.list.iter().any(|it| it.section.contains(&section)) {
                continue;
            }
            if let Some(ty) = ty {
                wanted.descriptors.extend(layout.descriptors(array, ty));
            }
            let any_part = DataActions::PARTIAL;
            wanted.push(section.clone(), DataActions::FROM | any_part, label);
            borrowed.push(section, DataActions::TO | any_part, label);
        }
        device.act(Action::Update, &wanted)
    }
}
