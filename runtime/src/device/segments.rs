//! Arrays that are larger than any one buffer.
//!
//! Many drivers allocate under 2 GiB at once, however much the card holds. A larger array lies in
//! several buffers, its *segments*, which are equally long but for the last. One [`DeviceBuffer`]
//! names them all, and each transfer or binding asks which pieces of them its range covers.

use smallvec::{SmallVec, smallvec};

use super::{BufferRange, Device, DeviceBuffer};
use crate::error::{Error, Result, check_limit};

/// Lowers the size of the largest buffer, and so of the largest binding.
const LIMIT_VARIABLE: &str = "GANGPLANK_MAX_BUFFER_BYTES";

/// A software driver's memory is the host's. It grants any amount, and the system then kills the
/// process that fills it.
const MAX_SOFTWARE_BYTES: u64 = 16 << 30;

/// The segments of each array that has several. The list of one that was released is empty.
#[derive(Default)]
pub(super) struct Segments(Vec<Vec<DeviceBuffer>>);

/// Some bytes of a range, all in one buffer.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    /// How far into the range they start.
    pub at: u64,
    pub range: BufferRange,
}

/// What [`LIMIT_VARIABLE`] asks for.
pub(super) fn wanted_limit() -> Result<Option<u64>> {
    let Some(text) = std::env::var_os(LIMIT_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let text = text.to_string_lossy();
    match text.trim().parse() {
        Ok(bytes) => Ok(Some(bytes)),
        Err(_) => Err(Error::Argument(format!(
            "{LIMIT_VARIABLE} is `{text}`, but must be a number of bytes"
        ))),
    }
}

impl Device {
    /// Has the device act as one whose buffers hold at most so many bytes, which lets small tests
    /// try what large arrays go through. No array may be allocated at the time.
    pub fn limit_buffers(&mut self, bytes: u64) {
        let real = self.gpu.limits.max_buffer_size;
        self.max_buffer_bytes = bytes.max(self.binding_alignment()).min(real);
    }

    /// The size of the largest array that lies in one buffer.
    pub(crate) fn max_buffer_bytes(&self) -> u64 {
        self.max_buffer_bytes
    }

    /// It is a power of two, so that each page that a kernel is shown lies in one segment.
    pub(crate) fn segment_bytes(&self) -> u64 {
        1 << self.max_buffer_bytes.ilog2()
    }

    /// Like [`Device::allocate`], but of any size.
    pub(crate) fn allocate_array(&mut self, bytes: u64) -> Result<DeviceBuffer> {
        if bytes <= self.max_buffer_bytes {
            return self.allocate(bytes);
        }
        if self.is_software() {
            let what = || "the size in bytes of an array on a software driver".into();
            check_limit(bytes, MAX_SOFTWARE_BYTES, what)?;
        }
        let length = self.segment_bytes();
        let mut segments = Vec::new();
        for number in 0..bytes.div_ceil(length) {
            match self.allocate(length.min(bytes - number * length)) {
                Ok(segment) => segments.push(segment),
                Err(error) => {
                    self.release_all(segments);
                    return Err(error);
                }
            }
        }
        let Segments(arrays) = &mut self.segments;
        let number = arrays.iter().position(Vec::is_empty).unwrap_or_else(|| {
            arrays.push(Vec::new());
            arrays.len() - 1
        });
        arrays[number] = segments;
        Ok(DeviceBuffer::Segmented(number as u32))
    }

    pub(super) fn release_segments(&mut self, array: u32) {
        let segments = std::mem::take(&mut self.segments.0[array as usize]);
        self.release_all(segments);
    }

    /// In reverse, so that the next array gets the same buffers in the same order.
    fn release_all(&mut self, segments: Vec<DeviceBuffer>) {
        for segment in segments.into_iter().rev() {
            self.release(segment);
        }
    }

    /// Where the bytes of `range` lie, in order.
    pub(crate) fn pieces(&self, range: BufferRange) -> SmallVec<[Piece; 1]> {
        let DeviceBuffer::Segmented(array) = range.buffer else {
            return smallvec![Piece { at: 0, range }];
        };
        let segments = &self.segments.0[array as usize];
        let length = self.segment_bytes();
        let mut pieces = SmallVec::new();
        let mut at = 0;
        while at < range.size {
            let start = range.offset + at;
            let offset = start % length;
            let size = (length - offset).min(range.size - at);
            let range = segments[(start / length) as usize].range(offset, size);
            pieces.push(Piece { at, range });
            at += size;
        }
        pieces
    }
}
