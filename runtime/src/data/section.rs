//! The host bytes that an array or a part of one occupies.

use std::ops::Range;

use smallvec::SmallVec;

/// Runs of bytes, all of one length, at regular distances.
#[derive(Clone, Debug)]
pub struct Section {
    start: u64,
    run_bytes: u64,
    /// How often the runs so far repeat, and how many bytes apart.
    repeats: SmallVec<[(u64, u64); 2]>,
}

impl Section {
    pub fn contiguous(bytes: Range<u64>) -> Self {
        Self { start: bytes.start, run_bytes: bytes.end - bytes.start, repeats: SmallVec::new() }
    }

    /// `first` is the address of the first element. Each dimension, in any order, is an extent and a stride in bytes.
    /// All the elements must lie in memory.
    pub fn strided(first: u64, element_bytes: u64, dimensions: impl IntoIterator<Item = (u64, i64)>) -> Self {
        let mut dimensions: SmallVec<[_; 4]> = dimensions.into_iter().collect();
        if dimensions.iter().any(|&(extent, _)| extent == 0) {
            return Self::contiguous(first..first);
        }
        dimensions.retain(|&mut (extent, stride)| extent > 1 && stride != 0);
        dimensions.sort_by_key(|&(_, stride)| stride.unsigned_abs());
        let mut section = Self::contiguous(first..first + element_bytes);
        for (extent, stride) in dimensions {
            let reach = (extent - 1) * stride.unsigned_abs();
            section.start -= if stride < 0 { reach } else { 0 };
            if stride.unsigned_abs() <= section.run_bytes {
                section.run_bytes += reach;
            } else {
                section.repeats.push((extent, stride.unsigned_abs()));
            }
        }
        section
    }

    /// From its first byte to just past its last.
    pub fn span(&self) -> Range<u64> {
        let reach: u64 = self.repeats.iter().map(|(count, distance)| (count - 1) * distance).sum();
        self.start..self.start + reach + self.run_bytes
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = Range<u64>> {
        (0..self.repeats.iter().map(|repeat| repeat.0).product()).map(|number: u64| {
            let step = |(start, rest), &(count, distance): &(u64, u64)| (start + rest % count * distance, rest / count);
            let (start, _) = self.repeats.iter().fold((self.start, number), step);
            start..start + self.run_bytes
        })
    }
}
