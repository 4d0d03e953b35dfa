//! Moving bytes to the device.
//!
//! A card reads them from host memory that is mapped for it. A large upload goes through a ring of
//! such buffers, so that the host fills one while the card drains another. A device that shares the
//! host's memory needs no staging.

use std::time::Instant;

use wgpu::{BufferUsages, MapMode};

use super::flight::Ticket;
use super::segments::Piece;
use super::{BufferRange, Device};
use crate::error::Result;
use crate::stats::Activity;

/// Less than this goes through wgpu's own staging, and needs no submit of its own.
pub(super) const SMALL_BYTES: u64 = 256 << 10;
/// Of each buffer that transfers go through, either way.
pub(super) const STAGE_BYTES: u64 = 8 << 20;
const STAGES: usize = 3;

#[derive(Default)]
pub(super) struct Ring {
    /// Each buffer, and the work that reads it. The one that was used longest ago comes first.
    stages: std::collections::VecDeque<(wgpu::Buffer, Ticket)>,
}

impl Device {
    /// Fills a range that starts on a word. The rest of its last word becomes 0.
    pub(crate) fn upload(&mut self, to: BufferRange, data: &[u8]) -> Result<()> {
        for Piece { at, range } in self.pieces(to) {
            self.upload_piece(range, &data[at as usize..][..range.size as usize])?;
        }
        Ok(())
    }

    fn upload_piece(&mut self, to: BufferRange, data: &[u8]) -> Result<()> {
        let start = Instant::now();
        let (words, tail) = data.split_at(data.len() & !3);
        let whole = BufferRange {
            size: words.len() as u64,
            ..to
        };
        if to.size < SMALL_BYTES {
            self.write_through_queue(whole, words)?;
        } else if self.can_write_in_place(to)? {
            self.write_in_place(whole, |mut mapped| mapped.copy_from_slice(words))?;
        } else {
            let mut parts = whole
                .chunks(STAGE_BYTES)
                .zip(words.chunks(STAGE_BYTES as usize));
            parts.try_for_each(|(to, part)| self.write_through_ring(to, part))?;
        }
        if !tail.is_empty() {
            let mut last = [0; 4];
            last[..tail.len()].copy_from_slice(tail);
            self.write_through_queue(to.buffer.range(to.offset + whole.size, 4), &last)?;
        }
        self.count_upload(start, to.size);
        Ok(())
    }

    pub(super) fn count_upload(&mut self, start: Instant, bytes: u64) {
        self.stats.bytes_uploaded += bytes;
        self.record(start, Activity::Upload(bytes));
    }

    fn write_through_queue(&mut self, to: BufferRange, data: &[u8]) -> Result<()> {
        self.make_room()?;
        // The queue does its writes before the whole of the next submit, so earlier uses must be
        // submitted first.
        if self.pool.last_command(to.buffer) == self.flight.next() {
            self.submit()?;
        }
        self.gpu.vital(|| {
            self.gpu
                .queue
                .write_buffer(self.pool.raw(to.buffer), to.offset, data);
            Ok(())
        })?;
        self.pool.mark_queued(to.buffer, self.flight.next());
        self.batch.add_queued(&self.gpu, to.size);
        Ok(())
    }

    fn write_through_ring(&mut self, to: BufferRange, data: &[u8]) -> Result<()> {
        let stage = self.free_stage(to.size)?;
        self.gpu.map(&stage, MapMode::Write, 0..to.size)?;
        self.gpu.write_mapped(&stage, 0..to.size, |mut mapped| {
            mapped.copy_from_slice(data)
        })?;
        self.batch.encoder(&self.gpu).copy_buffer_to_buffer(
            &stage,
            0,
            self.pool.raw(to.buffer),
            to.offset,
            to.size,
        );
        self.pool.mark_used(to.buffer, self.flight.next());
        self.ring.stages.push_back((stage, self.ticket()));
        self.submit()
    }

    /// The ring grows only while all of it is busy, and its buffers only as large as uploads are.
    fn free_stage(&mut self, bytes: u64) -> Result<wgpu::Buffer> {
        if let Some(&(_, reader)) = self.ring.stages.front()
            && (self.ring.stages.len() == STAGES || self.has_finished(reader)?)
        {
            self.wait_for(reader)?;
            if let Some((stage, _)) = self
                .ring
                .stages
                .pop_front()
                .filter(|(stage, _)| stage.size() >= bytes)
            {
                return Ok(stage);
            }
        }
        self.create_buffer(
            bytes.next_power_of_two(),
            BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
        )
    }

    /// Whether the host can reach the buffer itself, and need not wait for the device to be done
    /// with it.
    pub(super) fn can_write_in_place(&mut self, to: BufferRange) -> Result<bool> {
        let is_mappable = self
            .pool
            .raw(to.buffer)
            .usage()
            .contains(BufferUsages::MAP_WRITE);
        Ok(is_mappable && self.has_finished(self.pool.last_use(to.buffer))?)
    }

    /// `write` gets the range's bytes, of which those that it leaves alone stay as they are.
    pub(super) fn write_in_place(
        &mut self,
        to: BufferRange,
        write: impl FnOnce(wgpu::WriteOnly<[u8]>),
    ) -> Result<()> {
        let buffer = self.pool.raw(to.buffer);
        let mapped = to.widened(wgpu::MAP_ALIGNMENT);
        let first = (to.offset - mapped.offset) as usize;
        self.gpu.map(buffer, MapMode::Write, mapped.bytes())?;
        self.gpu.write_mapped(buffer, mapped.bytes(), |bytes| {
            write(bytes.into_slice(first..first + to.size as usize))
        })
    }

    #[cfg(test)]
    pub(crate) fn staging_bytes(&self) -> u64 {
        self.ring.stages.iter().map(|(stage, _)| stage.size()).sum()
    }
}
