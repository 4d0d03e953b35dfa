//! Moving a section with gaps, such as the face of a 3-D array in a halo exchange.
//!
//! It may have tens of thousands of runs, and a transfer for each would take far longer than one of
//! the whole array. So the runs cross the bus packed, and a kernel scatters or gathers them on the
//! device.

use std::ops::Range;
use std::time::Instant;

use smallvec::SmallVec;

use super::transfer::Transfer;
use super::upload::STAGE_BYTES;
use super::{BufferRange, Device, DeviceBuffer};
use crate::error::Result;
use crate::section::Section;

/// The distances at which the kernel can repeat a run.
const LEVELS: usize = 3;

impl Device {
    /// `section` counts from the start of `buffer`, and `host` is laid out as its span is.
    pub(crate) fn scatter(
        &mut self,
        host: &[u8],
        buffer: DeviceBuffer,
        section: &Section,
    ) -> Result<()> {
        for (buffer, part, bytes) in self.by_buffer(buffer, section) {
            self.scatter_in_buffer(&host[bytes], buffer, &part)?;
        }
        Ok(())
    }

    /// The reverse, which leaves the gaps of `host` alone.
    pub(crate) fn gather(
        &mut self,
        buffer: DeviceBuffer,
        section: &Section,
        host: &mut [u8],
    ) -> Result<()> {
        for (buffer, part, bytes) in self.by_buffer(buffer, section) {
            self.gather_in_buffer(buffer, &part, &mut host[bytes])?;
        }
        Ok(())
    }

    /// Cuts `section` into parts that each lie in one of wgpu's buffers. Gives that buffer, the
    /// part as it lies there, and which bytes of the section's span it spans.
    fn by_buffer(
        &self,
        array: DeviceBuffer,
        section: &Section,
    ) -> SmallVec<[(DeviceBuffer, Section, Range<usize>); 1]> {
        let pieces = |part: &Section| self.pieces(BufferRange::of(array, part.span()));
        let locate = |part: Section| {
            let range = pieces(&part).first()?.range;
            let start = (part.span().start - section.span().start) as usize;
            let bytes = start..start + range.size as usize;
            Some((range.buffer, part.at(range.offset), bytes))
        };
        let parts = section.pieces(|part| pieces(part).len() <= 1);
        parts.filter_map(locate).collect()
    }

    fn scatter_in_buffer(
        &mut self,
        host: &[u8],
        buffer: DeviceBuffer,
        section: &Section,
    ) -> Result<()> {
        let span = BufferRange::of(buffer, section.span());
        let start = Instant::now();
        if self.can_write_in_place(span)? {
            self.write_in_place(span, |mut mapped| {
                for run in within(span, section) {
                    mapped.slice(run.clone()).copy_from_slice(&host[run]);
                }
            })?;
            self.count_upload(start, section.bytes());
            return Ok(());
        }
        self.for_each_piece(section, |device, piece, packed| {
            let mut bytes = Vec::with_capacity(packed.size as usize);
            for run in within(span, piece) {
                bytes.extend_from_slice(&host[run]);
            }
            device.upload(packed, &bytes)?;
            device.repack(buffer, piece, packed, false)
        })
    }

    fn gather_in_buffer(
        &mut self,
        buffer: DeviceBuffer,
        section: &Section,
        host: &mut [u8],
    ) -> Result<()> {
        let span = BufferRange::of(buffer, section.span());
        if self.can_read_in_place(span) {
            self.wait()?;
            return self.read_in_place(span, section.bytes(), |mapped| {
                for run in within(span, section) {
                    host[run.clone()].copy_from_slice(&mapped[run]);
                }
            });
        }
        self.for_each_piece(section, |device, piece, packed| {
            device.repack(buffer, piece, packed, true)?;
            // A piece is small enough to come whole.
            device.read_back(&[packed], |received| {
                let runs = received.bytes.chunks(piece.run_bytes() as usize);
                for (run, bytes) in within(span, piece).zip(runs) {
                    host[run].copy_from_slice(bytes);
                }
            })
        })
    }

    /// Gives `transfer` each piece that one dispatch can take, and room on the device for it
    /// packed.
    fn for_each_piece(
        &mut self,
        section: &Section,
        mut transfer: impl FnMut(&mut Self, &Section, BufferRange) -> Result<()>,
    ) -> Result<()> {
        // A binding starts a little before the piece.
        let longest = self.target.device.max_binding_bytes - 2 * self.binding_alignment();
        let fits = |piece: &Section| {
            let span = piece.span();
            piece.repeats().len() <= LEVELS
                && piece.bytes() <= STAGE_BYTES
                && span.end - span.start <= longest
        };
        section.pieces(fits).try_for_each(|piece| {
            let packed = self.allocate(piece.bytes())?.range(0, piece.bytes());
            let outcome = transfer(self, &piece, packed);
            self.release(packed.buffer);
            outcome
        })
    }

    fn repack(
        &mut self,
        buffer: DeviceBuffer,
        piece: &Section,
        packed: BufferRange,
        gathers: bool,
    ) -> Result<()> {
        let spread = BufferRange::of(buffer, piece.span()).widened(self.binding_alignment());
        let [first, second, third] =
            std::array::from_fn(|level| piece.repeats().get(level).copied().unwrap_or((1, 0)));
        let start = piece.span().start - spread.offset;
        let run = piece.run_bytes();
        let parameters = [
            gathers.into(),
            packed.size,
            start,
            run,
            first.0,
            second.0,
            first.1,
            second.1,
            third.1,
        ];
        let packed = packed.widened(4);
        self.run_transfer(
            Transfer::Repack,
            &[spread, packed],
            &parameters.map(|word| word as u32),
            packed.size,
        )
    }
}

/// The runs of `section`, counted from the start of `span`.
fn within(span: BufferRange, section: &Section) -> impl Iterator<Item = Range<usize>> {
    section
        .runs()
        .map(move |run| (run.start - span.offset) as usize..(run.end - span.offset) as usize)
}
