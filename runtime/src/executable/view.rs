//! A view of a buffer, and which of its subscripts are valid when the device has only a section of
//! that buffer.

use std::ops::Range;

use smallvec::SmallVec;

use crate::memory::BufferId;
use crate::section::Section;

/// A strided view of a buffer, in elements of the argument's type.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub buffer: BufferId,
    pub offset: i64,
    pub sizes: &'a [i64],
    pub strides: &'a [i64],
    /// For messages: the subscript that the source gives to element 0 of each dimension. Any that
    /// is missing is 0.
    pub origins: &'a [i64],
}

impl View<'_> {
    /// From the lowest element that it reaches to just past the highest; `None` if that overflows.
    pub fn span(&self) -> Option<Range<i64>> {
        if self.sizes.contains(&0) {
            return Some(0..0);
        }
        let first = self.offset..self.offset.checked_add(1)?;
        self.sizes
            .iter()
            .zip(self.strides)
            .try_fold(first, |span, (&size, &stride)| {
                let reach = size.checked_sub(1)?.checked_mul(stride)?;
                Some(span.start.checked_add(reach.min(0))?..span.end.checked_add(reach.max(0))?)
            })
    }
}

pub(super) type ValidRanges = SmallVec<[Range<i64>; 4]>;

/// For each dimension of `view`, a range that holds the subscripts of all its elements in
/// `present`.
///
/// The section doesn't say what shape the array had, so this finds the subscripts of its first and
/// its last element. Where they lie in different rows, each row is taken as whole, unless the
/// section has the same gap in all of them.
pub(super) fn valid_ranges(view: &View, element_bytes: u64, present: &Section) -> ValidRanges {
    let mut ranges: ValidRanges = view.sizes.iter().map(|&size| 0..size).collect();
    let Some(span) = view.span().filter(|span| !span.is_empty()) else {
        return ranges;
    };
    let first = present.span().start.div_ceil(element_bytes) as i64;
    let end = (present.span().end / element_bytes) as i64;
    if first <= span.start && span.end <= end && !present.has_gaps() {
        return ranges;
    }
    // How far the last present element is from the array's first, and its first from the array's
    // last.
    let mut ahead = end - 1 - span.start;
    let mut behind = span.end - 1 - first;
    if ahead < 0 || behind < 0 || first >= end {
        return ranges.iter().map(|_| 0..0).collect();
    }
    let mut outermost_first: SmallVec<[usize; 4]> =
        (0..ranges.len()).filter(|&at| view.sizes[at] > 1).collect();
    outermost_first.sort_by_key(|&at| std::cmp::Reverse(view.strides[at].unsigned_abs()));
    let mut is_narrowed = true;
    for at in outermost_first
        .into_iter()
        .filter(|&at| view.strides[at] != 0)
    {
        let size = view.sizes[at];
        let stride = view.strides[at].abs();
        let [up, down] = [&mut ahead, &mut behind].map(|distance| {
            let steps = (*distance / stride).min(size - 1);
            *distance -= steps * stride;
            steps
        });
        let (low, high) = if view.strides[at] > 0 {
            (size - 1 - down, up)
        } else {
            (size - 1 - up, down)
        };
        if is_narrowed && low <= high {
            ranges[at] = low..high + 1;
        }
        let repeats = present
            .repeats()
            .iter()
            .any(|&(_, distance)| distance == stride as u64 * element_bytes);
        is_narrowed = repeats || is_narrowed && low == high;
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Memory, Place};

    /// Of a 10 x 10 x 10 array of bytes with these strides, of which this box is present.
    fn found(strides: [i64; 3], section: &[Range<i64>; 3]) -> Vec<Range<i64>> {
        let buffer = Memory::new(None).allocate(1000, Place::Host).unwrap();
        let offset = strides
            .iter()
            .map(|stride| -9 * stride.min(&0))
            .sum::<i64>();
        let first = offset
            + section
                .iter()
                .zip(strides)
                .map(|(range, stride)| range.start * stride)
                .sum::<i64>();
        let dimensions = section
            .iter()
            .zip(strides)
            .map(|(range, stride)| ((range.end - range.start) as u64, stride));
        let view = View {
            buffer,
            offset,
            sizes: &[10; 3],
            strides: &strides,
            origins: &[],
        };
        valid_ranges(&view, 1, &Section::strided(first as u64, 1, dimensions)).into_vec()
    }

    #[test]
    fn every_box_is_found_again() {
        let choices = [0..10, 0..1, 3..4, 9..10, 1..9, 0..5, 5..10];
        for strides in [[100, 10, 1], [1, 10, 100], [-100, 10, -1]] {
            for number in 0..choices.len().pow(3) {
                let section = [1, 7, 49].map(|place| choices[number / place % 7].clone());
                assert_eq!(found(strides, &section), section, "{strides:?}");
            }
        }
    }
}
