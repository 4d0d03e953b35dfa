//! Synchronization: one submit and one mapping bring back timestamps, statuses and data together.

use std::time::Instant;

use wgpu::BufferUsages;

use super::timer::Timer;
use super::{Device, Window};
use crate::stats::Activity;
use crate::{Error, Result};

/// A longer download goes in parts, which bounds the memory that is mapped.
const MAX_DOWNLOAD_BYTES: u64 = 32 << 20;

impl Device {
    pub(crate) fn download(&mut self, from: Window, to: &mut [u8]) -> Result<()> {
        let mut parts = from.chunks(MAX_DOWNLOAD_BYTES).zip(to.chunks_mut(MAX_DOWNLOAD_BYTES as usize));
        parts.try_for_each(|(from, to)| self.read_back(&[from], |bytes| to.copy_from_slice(bytes)))
    }

    /// Waits for all recorded work and, unless some of it failed, gives `take` the bytes of each window in turn.
    pub(crate) fn read_back(&mut self, windows: &[Window], mut take: impl FnMut(&[u8])) -> Result<()> {
        let start = Instant::now();
        let timestamp_bytes = self.timer.as_ref().map_or(0, Timer::pending_bytes);
        let statuses = self.statuses.watched();
        let copies = || statuses.iter().chain(windows).map(|window| window.widened(4));
        let size = timestamp_bytes + copies().map(|window| window.size).sum::<u64>();
        if size == 0 {
            self.submit()?;
            self.gpu.wait()?;
            return self.finish_round(start, &[], &[]);
        }

        let readback = self.readback_buffer(size)?;
        let encoder = self.batch.encoder(&self.gpu);
        if let Some(timer) = &self.timer {
            timer.resolve(encoder, &readback);
        }
        copies().fold(timestamp_bytes, |at, window| {
            encoder.copy_buffer_to_buffer(self.pool.raw(window.buffer), window.offset, &readback, at, window.size);
            at + window.size
        });
        self.submit()?;
        // A mapping that fails shows when the range is asked for.
        readback.map_async(wgpu::MapMode::Read, ..size, drop);
        self.gpu.wait()?;
        let mapped = self
            .gpu
            .vital(|| readback.get_mapped_range(..size).map_err(|error| Error::DeviceLost(error.to_string())))?;

        let (timestamps, rest) = mapped.split_at(timestamp_bytes as usize);
        let (statuses, mut data) = rest.split_at(statuses.map_or(0, |window| window.size as usize));
        let outcome = self.finish_round(start, timestamps, statuses);
        if outcome.is_ok() {
            for window in windows {
                let start = Instant::now();
                take(&data[window.offset as usize % 4..][..window.size as usize]);
                data = &data[window.widened(4).size as usize..];
                self.stats.bytes_downloaded += window.size;
                self.record(start, Activity::Download(window.size));
            }
        }
        drop(mapped);
        readback.unmap();
        outcome
    }

    /// The host has been waiting since `start`.
    fn finish_round(&mut self, start: Instant, timestamps: &[u8], statuses: &[u8]) -> Result<()> {
        self.batch.mark_finished();
        if let Some(timer) = &mut self.timer {
            timer.finish(timestamps, &mut self.stats.kernels, self.timeline.as_mut());
        }
        self.record(start, Activity::Wait);
        self.statuses.finish(statuses, &self.description)
    }

    fn readback_buffer(&mut self, size: u64) -> Result<wgpu::Buffer> {
        if let Some(buffer) = self.readback.as_ref().filter(|buffer| buffer.size() >= size) {
            return Ok(buffer.clone());
        }
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let buffer = self.gpu.create_buffer(size.next_power_of_two().max(4096), usage)?;
        Ok(self.readback.insert(buffer).clone())
    }
}
