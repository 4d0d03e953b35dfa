//! Memrefs: their descriptors in registers, and their elements in memory.

use std::ops::Range;

use gangplank_frontend::Type;
use gangplank_frontend::types::Extent;
use gangplank_runtime::raw::{BufferId, Memory, Place, View};
use smallvec::SmallVec;

use crate::failure::{Failure, Outcome};
use crate::register::{self, HEADER, MAX_UNRANKED, memref_width};

/// A copy or fill in more runs than this, and shorter ones, is cheaper on the host than as device
/// commands.
const MAX_SHORT_RUNS: usize = 64;
const SHORT_RUN_BYTES: u64 = 1024;

pub type Extents = SmallVec<[i64; 4]>;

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

pub fn row_major_strides(sizes: &[i64]) -> Extents {
    let mut strides: Extents = smallvec::smallvec![1; sizes.len()];
    for dimension in (1..sizes.len()).rev() {
        strides[dimension - 1] = strides[dimension].saturating_mul(sizes[dimension]);
    }
    strides
}

/// Every index tuple of a shape, in row-major order.
pub fn positions(shape: &[i64]) -> impl Iterator<Item = Extents> + '_ {
    let first = shape
        .iter()
        .all(|&size| size > 0)
        .then(|| smallvec::smallvec![0; shape.len()]);
    std::iter::successors(first, move |previous: &Extents| {
        let dimension =
            (0..shape.len()).rfind(|&dimension| previous[dimension] + 1 < shape[dimension])?;
        let mut next = previous.clone();
        next[dimension] += 1;
        next[dimension + 1..].fill(0);
        Some(next)
    })
}

pub fn dot(indices: &[i64], strides: &[i64]) -> i64 {
    indices.iter().zip(strides).fold(0, |sum, (index, stride)| {
        sum.wrapping_add(index.wrapping_mul(*stride))
    })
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

    pub(crate) fn load(words: &[u64]) -> Self {
        let view = Descriptor::of(words);
        Self {
            buffer: view.buffer,
            base: view.base,
            offset: view.offset,
            sizes: view.sizes.into(),
            strides: view.strides.into(),
        }
    }

    pub(crate) fn store(&self, words: &mut [u64]) -> Outcome {
        let rank = self.sizes.len();
        let Some(words) = words.get_mut(..memref_width(rank)) else {
            let limit = format!("the limit of {MAX_UNRANKED}");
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
    pub(crate) fn conforms_to(&self, ty: Type) -> bool {
        let is_sound =
            self.strides.len() == self.sizes.len() && self.sizes.iter().all(|&size| size >= 0);
        let Some(ranked) = ty.as_memref() else {
            return is_sound && ty.is_memref();
        };
        let agrees = |stated: Extent, actual: i64| stated.is_none_or(|stated| stated == actual);
        if !is_sound || ranked.rank() != self.sizes.len() {
            return false;
        }
        let has_layout = |offset: Extent, strides: &mut dyn Iterator<Item = Extent>| {
            let mut dimensions = strides.zip(&self.strides).zip(&self.sizes);
            agrees(offset, self.offset)
                && dimensions.all(|((stated, &stride), &size)| size == 1 || agrees(stated, stride))
        };
        let mut sizes = ranked.shape.iter().zip(&self.sizes);
        sizes.all(|(&stated, &size)| agrees(stated, size))
            && match ranked.strided() {
                Some(_) if self.sizes.contains(&0) => true,
                Some(_) if ranked.layout.is_none() => has_layout(
                    Some(0),
                    &mut row_major_strides(&self.sizes).into_iter().map(Some),
                ),
                Some(layout) => has_layout(layout.offset, &mut layout.strides.into_iter()),
                None => true,
            }
    }

    /// The byte at which an element starts, whether or not it is in bounds.
    pub(crate) fn byte_at(&self, indices: &[i64], element_bytes: u64) -> u64 {
        let element = self.offset.wrapping_add(dot(indices, &self.strides));
        (self.base as u64).wrapping_add((element as u64).wrapping_mul(element_bytes))
    }

    pub(crate) fn checked_byte_at(&self, indices: &[i64], element_bytes: u64) -> Outcome<u64> {
        let is_inside = indices
            .iter()
            .zip(&self.sizes)
            .all(|(index, &size)| (0..size).contains(index));
        if is_inside {
            Ok(self.byte_at(indices, element_bytes))
        } else {
            Err(out_of_bounds(indices, &self.sizes))
        }
    }

    /// The bytes of the buffer that it reaches.
    pub(crate) fn span(&self, element_bytes: u64) -> Outcome<Range<i64>> {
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
    pub(crate) fn check_span(&self, element_bytes: u64, memory: &Memory) -> Outcome {
        let span = self.span(element_bytes)?;
        let size = memory.size(self.buffer)?;
        if span.is_empty() || (span.start >= 0 && span.end as u64 <= size) {
            return Ok(());
        }
        let Range { start, end } = span;
        Err(format!("the memref reaches bytes {start} to {end} of an allocation of {size}").into())
    }

    /// Whether every row is contiguous and starts at a multiple of 16 bytes.
    pub(crate) fn has_aligned_rows(&self, element_bytes: u64) -> bool {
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
    pub(crate) fn outer_rank(&self) -> usize {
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
    pub(crate) fn runs(&self, outer: usize, element_bytes: u64) -> (u64, bool) {
        let sizes = self.sizes[outer..].iter().map(|&size| size as u64);
        let bytes = sizes.fold(element_bytes, u64::saturating_mul);
        let mut starts = positions(&self.sizes[..outer]);
        (
            bytes,
            bytes >= SHORT_RUN_BYTES || starts.nth(MAX_SHORT_RUNS).is_none(),
        )
    }

    pub(crate) fn check_copy(&self, target: &Self, element_bytes: u64, memory: &Memory) -> Outcome {
        let [from, to] = [&self.sizes, &target.sizes];
        if from != to {
            return Err(format!("cannot copy a memref of sizes {from:?} to one of {to:?}").into());
        }
        self.check_span(element_bytes, memory)?;
        target.check_span(element_bytes, memory)
    }

    pub(crate) fn copy_to(
        &self,
        target: &Self,
        element_bytes: u64,
        memory: &mut Memory,
    ) -> Outcome {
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

    /// Sets the elements from their bytes in row-major order.
    pub(crate) fn scatter(&self, bytes: &[u8], element_bytes: u64, memory: &mut Memory) -> Outcome {
        let dense = Self::unallocated(&self.sizes).allocate(element_bytes, Place::Host, memory)?;
        memory.write(dense.buffer, 0, bytes)?;
        dense.copy_to(self, element_bytes, memory)?;
        Ok(memory.free(dense.buffer)?)
    }

    pub(crate) fn fill(&self, element: &[u8], memory: &mut Memory) -> Outcome {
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
    pub(crate) fn allocate(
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
    pub(crate) fn unallocated(sizes: &[i64]) -> Self {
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

/// How the registers of one element lie in memory: densely, each in a whole power of two of bytes.
#[derive(Clone, Copy)]
pub struct Element {
    pub lanes: usize,
    pub lane_bytes: usize,
    pub lane_bits: u32,
}

impl Element {
    /// `ty` has a [`register::width`].
    pub fn of(ty: Type, index_bits: u32) -> Self {
        let lane_bits = register::lane_bits(ty, index_bits).unwrap_or(64);
        let lanes = register::width(ty).unwrap_or(0);
        Self {
            lanes,
            lane_bytes: lane_bits.div_ceil(8).next_power_of_two() as usize,
            lane_bits,
        }
    }

    pub fn bytes(self) -> u64 {
        (self.lanes * self.lane_bytes) as u64
    }

    /// Reads as many lanes as `words` has.
    pub fn read(
        self,
        memory: &mut Memory,
        buffer: BufferId,
        at: u64,
        words: &mut [u64],
    ) -> Outcome {
        let bytes = memory.read(buffer, at, (words.len() * self.lane_bytes) as u64)?;
        for (word, lane) in words.iter_mut().zip(bytes.chunks_exact(self.lane_bytes)) {
            *word = self.decode(lane);
        }
        Ok(())
    }

    /// Writes `words` or reads them.
    pub fn transfer(
        self,
        memory: &mut Memory,
        buffer: BufferId,
        at: u64,
        words: &mut [u64],
        is_store: bool,
    ) -> Outcome {
        if !is_store {
            return self.read(memory, buffer, at, words);
        }
        let length = (words.len() * self.lane_bytes) as u64;
        self.encode(words, memory.modify(buffer, at, length)?);
        Ok(())
    }

    /// The lane at the start of `bytes`.
    pub fn decode(self, bytes: &[u8]) -> u64 {
        let lane = bytes.iter().take(self.lane_bytes);
        lane.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)) & register::mask(self.lane_bits)
    }

    fn encode(self, words: &[u64], bytes: &mut [u8]) {
        for (word, lane) in words.iter().zip(bytes.chunks_exact_mut(self.lane_bytes)) {
            lane.copy_from_slice(&word.to_le_bytes()[..self.lane_bytes]);
        }
    }

    /// Whether storing the first of `words` would leave `bytes` as they are.
    pub fn holds(self, bytes: &[u8], words: &[u64]) -> bool {
        bytes
            .chunks_exact(self.lane_bytes)
            .zip(words)
            .all(|(lane, word)| *lane == word.to_le_bytes()[..lane.len()])
    }

    pub fn to_bytes(self, words: &[u64]) -> Vec<u8> {
        let mut bytes = vec![0; words.len() * self.lane_bytes];
        self.encode(words, &mut bytes);
        bytes
    }
}
