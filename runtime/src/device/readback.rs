//! Synchronization, and moving bytes to the host.
//!
//! One submit and one mapping bring back timestamps, statuses and data together. A long download
//! goes in rounds through two buffers, so that the device fills one while the host drains the
//! other.

use std::iter::Peekable;
use std::time::Instant;

use smallvec::SmallVec;
use wgpu::{BufferUsages, MapMode};

use super::flight::Ticket;
use super::tally::Tally;
use super::timer::Timer;
use super::upload::{SMALL_BYTES, STAGE_BYTES};
use super::{BufferRange, Device};
use crate::error::Result;
use crate::stats::Activity;

/// Some of the bytes that [`Device::read_back`] was asked for.
pub struct Received<'a> {
    /// The number of their range.
    pub number: usize,
    /// Where they start in it.
    pub offset: usize,
    pub bytes: &'a [u8],
}

/// Bytes that have been asked for, and will be [`Received`].
#[derive(Clone, Copy)]
struct Part {
    number: usize,
    offset: usize,
    range: BufferRange,
}

/// What is on its way into one buffer: the tally, any reports, and then the parts.
struct Round {
    buffer: wgpu::Buffer,
    size: u64,
    ticket: Ticket,
    passes: Option<u32>,
    /// The bytes of timestamps and of statuses, which only the first round has.
    reports: Option<[u64; 2]>,
    parts: SmallVec<[Part; 4]>,
}

impl Device {
    pub(crate) fn download(&mut self, from: BufferRange, to: &mut [u8]) -> Result<()> {
        self.read_back(&[from], |part| {
            to[part.offset..][..part.bytes.len()].copy_from_slice(part.bytes)
        })
    }

    /// Waits for all recorded work and, unless some of it failed, gives `take` the bytes of each
    /// range in turn. A range comes in several parts if it has megabytes, or lies in several
    /// [segments](super::segments).
    pub(crate) fn read_back(
        &mut self,
        ranges: &[BufferRange],
        mut take: impl FnMut(Received),
    ) -> Result<()> {
        let start = Instant::now();
        let mut pieces = SmallVec::<[Part; 4]>::new();
        for (number, &range) in ranges.iter().enumerate() {
            pieces.extend(self.pieces(range).into_iter().map(|piece| Part {
                number,
                offset: piece.at as usize,
                range: piece.range,
            }));
        }
        let is_large = ranges.iter().map(|range| range.size).sum::<u64>() >= SMALL_BYTES;
        if is_large && pieces.iter().all(|it| self.can_read_in_place(it.range)) {
            self.wait()?;
            return pieces.into_iter().try_for_each(|piece| {
                self.read_in_place(piece.range, piece.range.size, |bytes| {
                    take(Received {
                        number: piece.number,
                        offset: piece.offset,
                        bytes,
                    })
                })
            });
        }
        let parts = pieces.into_iter().flat_map(|piece| {
            let part = move |range: BufferRange| Part {
                offset: piece.offset + (range.offset - piece.range.offset) as usize,
                range,
                ..piece
            };
            piece.range.chunks(STAGE_BYTES).map(part)
        });
        let mut parts = parts.peekable();
        let mut current = self.request(&mut parts, true)?;
        if current.is_none() {
            self.wait_for(self.ticket())?;
            return self.finish_round(start, &[], &[]);
        }
        while let Some(round) = current {
            current = self.request(&mut parts, false)?;
            self.receive(start, round, &mut take)?;
        }
        Ok(())
    }

    /// Submits copies of as many parts as fill a buffer. `None` if there is nothing to copy.
    fn request(
        &mut self,
        rest: &mut Peekable<impl Iterator<Item = Part>>,
        is_first: bool,
    ) -> Result<Option<Round>> {
        let (mut parts, mut bytes) = (SmallVec::<[Part; 4]>::new(), 0);
        while let Some(part) = rest.next_if(|part| bytes + part.range.size <= STAGE_BYTES) {
            bytes += part.range.widened(4).size;
            parts.push(part);
        }
        if parts.is_empty() && !is_first {
            return Ok(None);
        }
        let tally_bytes = if self.batch.tally.is_some() {
            Tally::BYTES
        } else {
            0
        };
        let (timestamp_bytes, statuses) = if is_first {
            (
                self.timer.as_ref().map_or(0, Timer::pending_bytes),
                self.statuses.watched(),
            )
        } else {
            (0, None)
        };
        let status_bytes = statuses.map_or(0, |range| range.size);
        let size = tally_bytes + timestamp_bytes + status_bytes + bytes;
        if size == 0 {
            return Ok(None);
        }

        let buffer = self.readback_buffer(size)?;
        // The count must move, or a buffer that was left as it was would pass for a new one.
        if self.batch.tally.is_some() && !self.batch.is_in_pass() {
            self.begin_pass(None);
        }
        let encoder = self.batch.encoder(&self.gpu);
        if is_first && let Some(timer) = &self.timer {
            timer.resolve(encoder, &buffer, tally_bytes);
        }
        let mut at = tally_bytes + timestamp_bytes;
        for range in statuses
            .into_iter()
            .chain(parts.iter().map(|part| part.range.widened(4)))
        {
            encoder.copy_buffer_to_buffer(
                self.pool.raw(range.buffer),
                range.offset,
                &buffer,
                at,
                range.size,
            );
            self.pool.mark_used(range.buffer, self.flight.next());
            at += range.size;
        }
        let passes = self.batch.request_tally(&buffer);
        self.submit()?;
        let reports = is_first.then_some([timestamp_bytes, status_bytes]);
        Ok(Some(Round {
            buffer,
            size,
            ticket: self.ticket(),
            passes,
            reports,
            parts,
        }))
    }

    /// The host has been waiting since `start`.
    fn receive(
        &mut self,
        start: Instant,
        round: Round,
        take: &mut impl FnMut(Received),
    ) -> Result<()> {
        self.wait_for(round.ticket)?;
        self.gpu.map(&round.buffer, MapMode::Read, 0..round.size)?;
        let mapped = self.gpu.read_mapped(&round.buffer, 0..round.size)?;
        let mut rest = &mapped[..];
        let mut next = |bytes: u64| {
            rest.split_off(..bytes as usize)
                .expect("the buffer holds all that was copied")
        };
        if let Some(passes) = round.passes {
            self.gpu
                .vital(|| Tally::check(next(Tally::BYTES), passes))?;
        }
        if let Some([timestamps, statuses]) = round.reports {
            self.finish_round(start, next(timestamps), next(statuses))?;
        }
        for &Part {
            number,
            offset,
            range,
        } in &round.parts
        {
            let start = Instant::now();
            let words = next(range.widened(4).size);
            take(Received {
                number,
                offset,
                bytes: &words[range.offset as usize % 4..][..range.size as usize],
            });
            self.count_download(start, range.size);
        }
        drop(mapped);
        round.buffer.unmap();
        self.readbacks.push(round.buffer);
        Ok(())
    }

    fn finish_round(&mut self, start: Instant, timestamps: &[u8], statuses: &[u8]) -> Result<()> {
        self.batch.mark_synchronized();
        if let Some(timer) = &mut self.timer {
            timer.finish(timestamps, &mut self.stats.kernels, self.timeline.as_mut());
        }
        self.record(start, Activity::Synchronize);
        self.statuses.finish(statuses, &self.description)
    }

    fn readback_buffer(&mut self, size: u64) -> Result<wgpu::Buffer> {
        match self.readbacks.pop().filter(|buffer| buffer.size() >= size) {
            Some(buffer) => Ok(buffer),
            None => {
                let size = size.next_power_of_two().max(4096);
                self.gpu
                    .create_buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
            }
        }
    }

    fn count_download(&mut self, start: Instant, bytes: u64) {
        self.stats.bytes_downloaded += bytes;
        self.record(start, Activity::Download(bytes));
    }

    pub(super) fn can_read_in_place(&self, from: BufferRange) -> bool {
        self.pool
            .raw(from.buffer)
            .usage()
            .contains(BufferUsages::MAP_READ)
    }

    /// After [`Device::wait`]. `read` gets the range's bytes, and takes `wanted` of them.
    pub(super) fn read_in_place(
        &mut self,
        from: BufferRange,
        wanted: u64,
        read: impl FnOnce(&[u8]),
    ) -> Result<()> {
        if from.size == 0 {
            return Ok(());
        }
        let start = Instant::now();
        let buffer = self.pool.raw(from.buffer);
        let mapped = from.widened(wgpu::MAP_ALIGNMENT);
        self.gpu.map(buffer, MapMode::Read, mapped.bytes())?;
        read(
            &self.gpu.read_mapped(buffer, mapped.bytes())?
                [(from.offset - mapped.offset) as usize..][..from.size as usize],
        );
        buffer.unmap();
        self.count_download(start, wanted);
        Ok(())
    }
}
