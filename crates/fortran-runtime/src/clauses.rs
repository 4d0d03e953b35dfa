//! The data clauses of a directive, which compiled code hands over piece by piece.

use std::ops::Range;

use gangplank_abi::DataActions;
use gangplank_runtime::raw::{Clause, Section};
use smallvec::SmallVec;

use crate::address::is_on_device;
use crate::descriptor::{Descriptor, Dimension, for_each_element};
use crate::device::Device;
use crate::failure::{Label, Result};

/// Clauses that act together.
#[derive(Default)]
pub struct Clauses {
    pub list: Vec<Clause>,
    /// In step with the list.
    pub labels: Vec<Label>,
    /// The descriptors inside derived types. Only the host's are ever current, so a copy back
    /// leaves them alone.
    pub descriptors: Vec<Range<u64>>,
}

impl Clauses {
    pub fn push(&mut self, section: Section, actions: DataActions, label: Label) {
        self.list.push(Clause { section, actions });
        self.labels.push(label);
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.labels.clear();
        self.descriptors.clear();
    }

    /// Turns the clauses that were entered into those that leave again.
    pub fn prepare_exit(&mut self) {
        self.list
            .iter_mut()
            .for_each(|clause| clause.actions -= DataActions::PRESENT);
    }
}

/// A variable in the host's or the device's memory.
#[derive(Clone)]
pub struct Array {
    /// 0 if there is no data.
    pub first: u64,
    pub element_bytes: u64,
    pub dimensions: SmallVec<[Dimension; 7]>,
}

impl Array {
    pub fn described(descriptor: Descriptor) -> Self {
        match descriptor.base() {
            0 => Self::bytes(0, 0),
            first => Self {
                first,
                element_bytes: descriptor.element_bytes(),
                dimensions: descriptor.dimensions().collect(),
            },
        }
    }

    pub fn bytes(first: u64, length: u64) -> Self {
        Self {
            first,
            element_bytes: length,
            dimensions: SmallVec::new(),
        }
    }

    pub fn is_assumed_size(&self) -> bool {
        self.dimensions.last().is_some_and(|last| last.extent < 0)
    }

    pub fn is_empty(&self) -> bool {
        self.first == 0
            || self.element_bytes == 0
            || self
                .dimensions
                .iter()
                .any(|dimension| dimension.extent == 0)
    }

    /// Of an assumed-size array, only what is known to exist.
    pub fn section(&self) -> Section {
        if self.is_empty() {
            return Section::contiguous(0..0);
        }
        let dimensions = self
            .dimensions
            .iter()
            .map(|it| (it.extent.max(1) as u64, it.byte_stride));
        Section::strided(self.first, self.element_bytes, dimensions)
    }
}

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
        let outermost = array
            .dimensions
            .iter()
            .zip(&mut self.bounds)
            .nth(array.dimensions.len().wrapping_sub(1));
        // Old code declares an assumed size as 1.
        if let Some((dimension, (lower, upper))) =
            outermost.filter(|(dimension, _)| dimension.extent > 1)
        {
            (*lower, *upper) = ((*lower).max(0), (*upper).min(dimension.extent - 1));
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
            array.first = array
                .first
                .wrapping_add_signed(lower.wrapping_mul(dimension.byte_stride));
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
                        self.clauses.push(
                            Section::contiguous(part),
                            actions | DataActions::PARTIAL,
                            label,
                        );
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
                let inside = self
                    .descriptors
                    .iter()
                    .map(|bytes| element + bytes.start..element + bytes.end);
                self.clauses.descriptors.extend(inside);
            });
        }
        self.clauses.push(array.section(), actions, label);
        Ok(())
    }
}
