//! The host bytes that an array or a part of one occupies.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

/// Runs of bytes, all of one length, at regular distances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    start: u64,
    run_bytes: u64,
    /// How often the runs so far repeat, and how many bytes apart.
    repeats: SmallVec<[(u64, u64); 2]>,
}

impl Section {
    pub fn contiguous(bytes: Range<u64>) -> Self {
        Self {
            start: bytes.start,
            run_bytes: bytes.end - bytes.start,
            repeats: SmallVec::new(),
        }
    }

    /// `first` is the address of the first element. Each dimension, in any order, is an extent and
    /// a stride in bytes. All the elements must lie in memory.
    pub fn strided(
        first: u64,
        element_bytes: u64,
        dimensions: impl IntoIterator<Item = (u64, i64)>,
    ) -> Self {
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
        let reach: u64 = self
            .repeats
            .iter()
            .map(|(count, distance)| (count - 1) * distance)
            .sum();
        self.start..self.start + reach + self.run_bytes
    }

    /// Without its gaps.
    pub fn bytes(&self) -> u64 {
        self.repeats.iter().map(|(count, _)| count).product::<u64>() * self.run_bytes
    }

    pub fn has_gaps(&self) -> bool {
        !self.repeats.is_empty()
    }

    pub(crate) fn run_bytes(&self) -> u64 {
        self.run_bytes
    }

    pub(crate) fn repeats(&self) -> &[(u64, u64)] {
        &self.repeats
    }

    /// A section of this shape that begins at `start`.
    pub fn at(&self, start: u64) -> Self {
        Self {
            start,
            ..self.clone()
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = Range<u64>> {
        // Counts like an odometer, since a division for each of many short runs would cost more
        // than copying it.
        let mut counters: SmallVec<[u64; 4]> = smallvec![0; self.repeats.len()];
        let starts = std::iter::successors(Some(self.start), move |&(mut start)| {
            for (counter, &(count, distance)) in counters.iter_mut().zip(&self.repeats) {
                *counter += 1;
                if *counter < count {
                    return Some(start + distance);
                }
                (*counter, start) = (0, start - (count - 1) * distance);
            }
            None
        });
        starts.map(|start| start..start + self.run_bytes)
    }

    /// Halves it until each piece `fits`, as a single byte must.
    pub(crate) fn pieces(&self, fits: impl Fn(&Self) -> bool) -> impl Iterator<Item = Self> {
        let mut pending: SmallVec<[Self; 1]> = smallvec![self.clone()];
        std::iter::from_fn(move || {
            let mut piece = pending.pop()?;
            while !fits(&piece) {
                pending.push(piece.split_off());
            }
            Some(piece)
        })
    }

    pub(crate) fn intersects(&self, other: &Self) -> bool {
        self.common_runs(other).next().is_some()
    }

    pub fn contains(&self, other: &Self) -> bool {
        let outer = self.span();
        let inner = other.span();
        let has_every_byte = || {
            self.common_runs(other)
                .map(|run| run.end - run.start)
                .sum::<u64>()
                == other.bytes()
        };
        outer.start <= inner.start
            && inner.end <= outer.end
            && (!self.is_sparse() || self == other || has_every_byte())
    }

    /// The bytes that both have.
    pub(crate) fn common_runs(&self, other: &Self) -> impl Iterator<Item = Range<u64>> {
        let mut ours = self.rising_runs().peekable();
        let mut theirs = other.rising_runs().peekable();
        std::iter::from_fn(move || {
            loop {
                let a = ours.peek()?.clone();
                let b = theirs.peek()?.clone();
                if a.end <= b.end {
                    ours.next()
                } else {
                    theirs.next()
                };
                let common = a.start.max(b.start)..a.end.min(b.end);
                if !common.is_empty() {
                    return Some(common);
                }
            }
        })
    }

    /// Strides that interleave, which no array's section has, count as leaving no gaps.
    fn is_sparse(&self) -> bool {
        let nest = |reach: u64, &(count, distance): &(u64, u64)| {
            (distance >= reach).then(|| reach + (count - 1) * distance)
        };
        !self.repeats.is_empty() && self.repeats.iter().try_fold(self.run_bytes, nest).is_some()
    }

    fn rising_runs(&self) -> impl Iterator<Item = Range<u64>> {
        let with_gaps = self.is_sparse().then(|| self.runs());
        let whole = with_gaps.is_none().then(|| self.span());
        with_gaps.into_iter().flatten().chain(whole)
    }

    /// Keeps the first half along the longest distance, and gives the second.
    fn split_off(&mut self) -> Self {
        let Some((count, distance)) = self.repeats.pop() else {
            let end = self.span().end;
            self.run_bytes /= 2;
            return Self::contiguous(self.span().end..end);
        };
        let mut second = self.at(self.start + count / 2 * distance);
        for (half, count) in [(self, count / 2), (&mut second, count - count / 2)] {
            half.repeats
                .extend((count > 1).then_some((count, distance)));
        }
        second
    }
}
