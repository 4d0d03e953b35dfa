//! Data clauses, and the arrays that they name.

use std::ops::Range;

use gangplank_abi::DataActions;
use gangplank_runtime::raw::{Clause, Section};
use smallvec::SmallVec;

use crate::descriptor::{Descriptor, Dimension};
use crate::failure::Label;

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
        for clause in &mut self.list {
            clause.actions -= DataActions::PRESENT;
        }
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
        let has_no_elements = self.dimensions.iter().any(|it| it.extent == 0);
        self.first == 0 || self.element_bytes == 0 || has_no_elements
    }

    /// The size of all the elements together.
    pub fn packed_bytes(&self) -> u64 {
        let extents = self.dimensions.iter().map(|it| it.extent.max(0) as u64);
        self.element_bytes * extents.product::<u64>()
    }

    /// Of an assumed-size array, this has only what is known to exist.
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
