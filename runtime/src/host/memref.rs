//! Memrefs: their descriptors in registers, and their elements in memory.

use std::ops::Range;

use gangplank_abi::host::{
    Extents, HEADER, Layout, MemRefType, dot, memref_width, positions, row_major_strides,
};

use super::failure::{Failure, Outcome};
use crate::executable::View;
use crate::memory::{BufferId, Memory, Place};

/// A copy or fill in more runs than this, and shorter ones, is cheaper on the host than as device
/// commands.
const MAX_SHORT_RUNS: usize = 64;
const SHORT_RUN_BYTES: u64 = 1024;

/// A strided view of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemRef {
    pub buffer: BufferId,
    /// The byte of the buffer that `offset` counts from. The other fields count elements.
    pub base: i64,
    pub offset: i64,
    pub sizes: Extents,
    pub strides: Extents,
}

impl MemRef {
    /// A row-major view from the start of `buffer`.
    pub fn contiguous(buffer: BufferId, sizes: &[i64]) -> Self {
        Self {
            buffer,
            base: 0,
            offset: 0,
            sizes: sizes.into(),
            strides: row_major_strides(sizes),
        }
    }

    pub fn load(words: &[u64]) -> Self {
        let view = Descriptor::of(words);
        Self {
            buffer: view.buffer,
            base: view.base,
            offset: view.offset,
            sizes: view.sizes.into(),
            strides: view.strides.into(),
        }
    }

    pub fn store(&self, words: &mut [u64]) -> Outcome {
        let rank = self.sizes.len();
        let Some(words) = words.get_mut(..memref_width(rank)) else {
            let limit = format!("the limit of {}", MemRefType::MAX_UNRANKED);
            return Err(format!("an unranked memref has rank {rank}, over {limit}").into());
        };
        words[..HEADER].copy_from_slice(&[
            self.buffer.to_bits(),
            self.base as u64,
            self.offset as u64,
            rank as u64,
        ]);
        words[HEADER..][..rank].copy_from_slice(bytemuck::cast_slice(&self.sizes));
        words[HEADER + rank..].copy_from_slice(bytemuck::cast_slice(&self.strides));
        Ok(())
    }

    /// Whether it has all that the type states. A stride that is never stepped along may be
    /// anything.
    pub fn conforms_to(&self, ty: &MemRefType) -> bool {
        if self.strides.len() != self.sizes.len() || self.sizes.iter().any(|&size| size < 0) {
            return false;
        }
        let Some(shape) = &ty.shape else {
            return true;
        };
        let agrees = |stated: Option<i64>, actual: i64| stated.is_none_or(|it| it == actual);
        let mut sizes = shape.iter().zip(&self.sizes);
        if shape.len() != self.sizes.len() || !sizes.all(|(&stated, &size)| agrees(stated, size)) {
            return false;
        }
        match &ty.layout {
            _ if self.sizes.contains(&0) => true,
            Layout::RowMajor => self.offset == 0 && self.outer_rank() == 0,
            Layout::Strided { offset, strides } => {
                let mut dimensions = strides.iter().zip(&self.strides).zip(&self.sizes);
                agrees(*offset, self.offset)
                    && dimensions.all(|((&it, &stride), &size)| size == 1 || agrees(it, stride))
            }
            Layout::Unknown => true,
        }
    }

    /// The byte at which an element starts, whether or not it is in bounds.
    pub fn byte_at(&self, indices: &[i64], element_bytes: u64) -> u64 {
        let element = self.offset.wrapping_add(dot(indices, &self.strides));
        (self.base as u64).wrapping_add((element as u64).wrapping_mul(element_bytes))
    }

    /// The bytes of the buffer that it reaches.
    pub fn span(&self, element_bytes: u64) -> Outcome<Range<i64>> {
        let view = View {
            buffer: self.buffer,
            offset: self.offset,
            sizes: &self.sizes,
            strides: &self.strides,
            origins: &[],
        };
        let byte = |element: i64| {
            element
                .checked_mul(element_bytes as i64)?
                .checked_add(self.base)
        };
        let bytes = view
            .span()
            .and_then(|span| Some(byte(span.start)?..byte(span.end)?));
        bytes.ok_or_else(|| {
            format!("a memref of sizes {:?} is too large to address", self.sizes).into()
        })
    }

    /// Refuses a view that is dangling or reaches outside its buffer, before any work is sized by
    /// it.
    pub fn check_span(&self, element_bytes: u64, memory: &Memory) -> Outcome {
        let span = self.span(element_bytes)?;
        let size = memory.size(self.buffer)?;
        if span.is_empty() || (span.start >= 0 && span.end as u64 <= size) {
            return Ok(());
        }
        let Range { start, end } = span;
        Err(format!("the memref reaches bytes {start} to {end} of an allocation of {size}").into())
    }

    /// Whether every row is contiguous and starts at a multiple of 16 bytes.
    pub fn has_aligned_rows(&self, element_bytes: u64) -> bool {
        let Some((&1, outer)) = self.strides.split_last() else {
            return false;
        };
        let steps = outer
            .iter()
            .map(|&stride| (stride as u64).wrapping_mul(element_bytes));
        steps
            .chain([self.byte_at(&[], element_bytes)])
            .all(|bytes| bytes.is_multiple_of(16))
    }

    /// How many leading dimensions come before the trailing ones that are contiguous.
    pub fn outer_rank(&self) -> usize {
        let dense = row_major_strides(&self.sizes);
        let is_gap = |&dimension: &usize| {
            self.sizes[dimension] != 1 && self.strides[dimension] != dense[dimension]
        };
        (0..self.sizes.len())
            .rfind(is_gap)
            .map_or(0, |dimension| dimension + 1)
    }

    /// The length in bytes of the runs after `outer` dimensions, and whether each deserves a device
    /// command.
    pub fn runs(&self, outer: usize, element_bytes: u64) -> (u64, bool) {
        let sizes = self.sizes[outer..].iter().map(|&size| size as u64);
        let bytes = sizes.fold(element_bytes, u64::saturating_mul);
        let mut starts = positions(&self.sizes[..outer]);
        (
            bytes,
            bytes >= SHORT_RUN_BYTES || starts.nth(MAX_SHORT_RUNS).is_none(),
        )
    }

    pub fn check_copy(&self, target: &Self, element_bytes: u64, memory: &Memory) -> Outcome {
        let [from, to] = [&self.sizes, &target.sizes];
        if from != to {
            return Err(format!("cannot copy a memref of sizes {from:?} to one of {to:?}").into());
        }
        self.check_span(element_bytes, memory)?;
        target.check_span(element_bytes, memory)
    }

    pub fn copy_to(&self, target: &Self, element_bytes: u64, memory: &mut Memory) -> Outcome {
        self.check_copy(target, element_bytes, memory)?;
        if self.sizes.contains(&0) {
            return Ok(());
        }
        let outer = self.outer_rank().max(target.outer_rank());
        let (length, is_bulk) = self.runs(outer, element_bytes);
        let mut run = Vec::new();
        for position in positions(&self.sizes[..outer]) {
            let from = self.byte_at(&position, element_bytes);
            let to = target.byte_at(&position, element_bytes);
            if is_bulk {
                memory.copy((self.buffer, from), (target.buffer, to), length)?;
            } else {
                memory.read(self.buffer, from, length)?.clone_into(&mut run);
                memory.write(target.buffer, to, &run)?;
            }
        }
        Ok(())
    }

    pub fn fill(&self, element: &[u8], memory: &mut Memory) -> Outcome {
        let element_bytes = element.len() as u64;
        self.check_span(element_bytes, memory)?;
        if self.sizes.contains(&0) || element.is_empty() {
            return Ok(());
        }
        let outer = self.outer_rank();
        let (length, is_bulk) = self.runs(outer, element_bytes);
        let short_run = (!is_bulk).then(|| element.repeat((length / element_bytes) as usize));
        for position in positions(&self.sizes[..outer]) {
            let at = self.byte_at(&position, element_bytes);
            match &short_run {
                Some(run) => memory.write(self.buffer, at, run)?,
                None => memory.fill(self.buffer, at, length / element_bytes, element)?,
            }
        }
        Ok(())
    }

    /// Gives it a new buffer that is just large enough.
    pub fn allocate(
        mut self,
        element_bytes: u64,
        place: Place,
        memory: &mut Memory,
    ) -> Outcome<Self> {
        if self.sizes.iter().any(|&size| size < 0) {
            return Err(format!("cannot allocate a memref of sizes {:?}", self.sizes).into());
        }
        let span = self.span(element_bytes)?;
        self.base = span.start.min(0).saturating_neg();
        self.buffer = memory.allocate(span.end.saturating_add(self.base) as u64, place)?;
        Ok(self)
    }

    /// A row-major memref that has no buffer yet.
    pub fn unallocated(sizes: &[i64]) -> Self {
        Self::contiguous(BufferId::from_bits(0), sizes)
    }
}

#[cold]
pub fn out_of_bounds(indices: &[i64], sizes: &[i64]) -> Failure {
    format!("index {indices:?} is out of bounds for a memref of sizes {sizes:?}").into()
}

/// A [`MemRef`] read in place from its registers.
pub struct Descriptor<'a> {
    pub buffer: BufferId,
    pub base: i64,
    pub offset: i64,
    pub sizes: &'a [i64],
    pub strides: &'a [i64],
}

impl<'a> Descriptor<'a> {
    /// A memref read from uninitialized memory may state any rank, so it is capped by the registers
    /// there are.
    #[inline]
    pub fn of(words: &'a [u64]) -> Self {
        Self::of_rank(words, (words[3] as usize).min((words.len() - HEADER) / 2))
    }

    #[inline]
    pub fn of_rank(words: &'a [u64], rank: usize) -> Self {
        let (header, extents) = words[..memref_width(rank)].split_at(HEADER);
        let (sizes, strides) = bytemuck::cast_slice(extents).split_at(rank);
        Self {
            buffer: BufferId::from_bits(header[0]),
            base: header[1] as i64,
            offset: header[2] as i64,
            sizes,
            strides,
        }
    }
}
