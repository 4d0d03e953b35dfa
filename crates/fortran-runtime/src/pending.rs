//! The clauses of the next directive, which compiled code hands over piece by piece.

use std::ops::Range;

use gangplank_abi::DataActions;
use gangplank_runtime::raw::Section;
use smallvec::SmallVec;

use crate::address::is_on_device;
use crate::clauses::{Array, Clauses};
use crate::descriptor::{Dimension, for_each_element};
use crate::device::Device;
use crate::failure::{Label, Result};

/// What has been said since the last directive acted.
#[derive(Default)]
pub struct Pending {
    pub dimensions: SmallVec<[Dimension; 7]>,
    /// The first and last index along each dimension, counted from 0.
    pub bounds: Vec<(i64, i64)>,
    /// Within an element.
    pub descriptors: Vec<Range<u64>>,
    pub clauses: Clauses,
}

impl Pending {
    pub fn take_array(&mut self, first: u64, element_bytes: u64) -> Array {
        Array {
            first,
            element_bytes,
            dimensions: std::mem::take(&mut self.dimensions),
        }
    }

    /// Cuts the pending section off where the array ends, since what lies beyond is other data or
    /// none.
    pub fn keep_within(&mut self, array: &Array) {
        // Old code declares an assumed size as 1.
        if let Some(outermost) = array.dimensions.last()
            && outermost.extent > 1
            && let Some((lower, upper)) = self.bounds.get_mut(array.dimensions.len() - 1)
        {
            *lower = (*lower).max(0);
            *upper = (*upper).min(outermost.extent - 1);
        }
    }

    /// Adds a clause for `array`, or for the section of it that is pending.
    pub fn add(
        &mut self,
        device: Option<&mut Device>,
        array: Array,
        actions: DataActions,
        label: Label,
    ) -> Result {
        let is_host_data = array.first != 0 && !is_on_device(array.first);
        let added = if is_host_data {
            self.add_host_data(device, array, actions, label)
        } else {
            Ok(())
        };
        self.bounds.clear();
        self.descriptors.clear();
        added.map_err(|failure| label.blame(failure))
    }

    fn add_host_data(
        &mut self,
        device: Option<&mut Device>,
        mut array: Array,
        actions: DataActions,
        label: Label,
    ) -> Result {
        let base = array.first;
        let is_assumed_size = array.is_assumed_size();
        for (dimension, &(lower, upper)) in array.dimensions.iter_mut().zip(&self.bounds) {
            let skipped = lower.wrapping_mul(dimension.byte_stride);
            array.first = array.first.wrapping_add_signed(skipped);
            // flang gives a whole assumed-size array the bounds 0 and -2.
            let is_whole = dimension.extent < 0 && (lower, upper) == (0, -2);
            dimension.extent = if is_whole {
                -1
            } else {
                (upper - lower + 1).max(0)
            };
        }
        match device {
            Some(device) if array.is_assumed_size() && !array.is_empty() => {
                let needs_data = actions.intersects(DataActions::TO | DataActions::PRESENT)
                    || !actions.intersects(DataActions::NO_CREATE | DataActions::DYNAMIC);
                match device.find_part(&array)? {
                    Some(mapping) => {
                        let part = mapping.host().start.max(base)..mapping.host().end;
                        let actions = actions | DataActions::PARTIAL;
                        self.clauses.push(Section::contiguous(part), actions, label);
                    }
                    None if needs_data => {
                        return Err(
                            "the array is not present on the device, and its size is assumed; \
                                    give the bounds of its last dimension in a data clause"
                                .into(),
                        );
                    }
                    None => {}
                }
                return Ok(());
            }
            Some(device) if is_assumed_size => device.note_section(base, array.first),
            _ => {}
        }
        if actions.contains(DataActions::FROM) && !self.descriptors.is_empty() {
            for_each_element(array.first, &array.dimensions, &mut |element| {
                for bytes in &self.descriptors {
                    let inside = element + bytes.start..element + bytes.end;
                    self.clauses.descriptors.push(inside);
                }
            });
        }
        self.clauses.push(array.section(), actions, label);
        Ok(())
    }
}
