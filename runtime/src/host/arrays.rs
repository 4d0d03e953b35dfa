//! Memrefs to and from plain row-major bytes, for a caller outside the program.

use gangplank_abi::host::{Layout, MemRefType};

use super::{MemRef, Outcome};
use crate::memory::{Memory, Place};

impl MemRef {
    /// A memref of type `ty` that has no buffer yet. The strides that the type leaves open step
    /// over all that the stated ones reach.
    pub fn laid_out(ty: &MemRefType, sizes: &[i64]) -> Self {
        let mut memref = Self::unallocated(sizes);
        let (Layout::Strided { offset, strides }, false) = (&ty.layout, sizes.contains(&0)) else {
            return memref;
        };
        let dimensions = strides.iter().zip(sizes);
        let reaches = dimensions.clone().filter_map(|(stride, size)| {
            Some(stride.as_ref()?.saturating_abs().saturating_mul(size - 1))
        });
        let mut reach = reaches.fold(1, i64::saturating_add);
        let choose = |(stride, &size): (&Option<i64>, _)| {
            stride.unwrap_or_else(|| {
                let wider = reach.saturating_mul(size);
                std::mem::replace(&mut reach, wider)
            })
        };
        memref.strides = dimensions.rev().map(choose).collect();
        memref.strides.reverse();
        memref.offset = offset.unwrap_or(0);
        memref
    }

    /// Whether it is row-major from the start of its buffer.
    pub fn is_dense(&self) -> bool {
        self.base == 0 && self.offset == 0 && self.outer_rank() == 0
    }

    /// Gives it a new buffer, in which its elements in row-major order are `bytes`.
    pub fn filled(self, bytes: &[u8], element_bytes: u64, memory: &mut Memory) -> Outcome<Self> {
        let memref = self.allocate(element_bytes, Place::Host, memory)?;
        let mut outcome = memref.scatter(bytes, element_bytes, memory);
        if outcome.is_ok() && !memref.is_dense() {
            let mut is_kept = false;
            outcome = memref.gather(element_bytes, memory, |found| is_kept = found == bytes);
            if outcome.is_ok() && !is_kept {
                let cause =
                    "its layout puts several elements in one place, and their values differ";
                outcome = Err(cause.into());
            }
        }
        if outcome.is_err() {
            memory.free(memref.buffer)?;
        }
        outcome.map(|()| memref)
    }

    /// Sets the elements from their bytes in row-major order.
    pub fn scatter(&self, bytes: &[u8], element_bytes: u64, memory: &mut Memory) -> Outcome {
        if self.is_dense() {
            return Ok(memory.write(self.buffer, 0, bytes)?);
        }
        self.with_dense_twin(element_bytes, memory, |dense, memory| {
            memory.write(dense.buffer, 0, bytes)?;
            dense.copy_to(self, element_bytes, memory)
        })
    }

    /// Gives `take` the elements in row-major order.
    pub fn gather<T>(
        &self,
        element_bytes: u64,
        memory: &mut Memory,
        take: impl FnOnce(&[u8]) -> T,
    ) -> Outcome<T> {
        self.check_span(element_bytes, memory)?;
        let length = self.runs(0, element_bytes).0;
        if self.is_dense() {
            return Ok(take(memory.read(self.buffer, 0, length)?));
        }
        self.with_dense_twin(element_bytes, memory, |dense, memory| {
            self.copy_to(dense, element_bytes, memory)?;
            Ok(take(memory.read(dense.buffer, 0, length)?))
        })
    }

    /// Lends `work` a row-major memref of the same sizes.
    fn with_dense_twin<T>(
        &self,
        element_bytes: u64,
        memory: &mut Memory,
        work: impl FnOnce(&Self, &mut Memory) -> Outcome<T>,
    ) -> Outcome<T> {
        let dense = Self::unallocated(&self.sizes).allocate(element_bytes, Place::Host, memory)?;
        let outcome = work(&dense, memory);
        memory.free(dense.buffer)?;
        outcome
    }
}
