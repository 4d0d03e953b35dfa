//! Recording commands. Dispatches share a compute pass, and everything shares a submit until a result is needed.

use std::time::Instant;

use super::gpu::Gpu;
use super::{Device, Dispatch, Window};
use crate::Result;
use crate::stats::Activity;

/// A batch is submitted at this many commands, which bounds its memory and the time that a watchdog sees.
const MAX_COMMANDS: u32 = 4096;
/// The host waits for the device rather than run further ahead than these.
const MAX_SUBMITS_IN_FLIGHT: u32 = 64;
const MAX_STAGED_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Batch {
    // Declared before the encoder, so that it ends first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    bound: Bound,
    number: u64,
    commands: u32,
    /// Since the last wait.
    submits: u32,
    staged_bytes: u64,
}

/// The state of the open pass, so that nothing is set twice.
#[derive(Default)]
struct Bound {
    kernel: Option<usize>,
    pipeline: Option<u64>,
    layout: Option<usize>,
    windows: Vec<Window>,
    status: Option<Window>,
    immediates: Vec<u32>,
}

impl Batch {
    pub fn is_idle(&self) -> bool {
        self.encoder.is_none() && self.submits == 0
    }

    pub fn mark_finished(&mut self) {
        (self.submits, self.staged_bytes) = (0, 0);
    }

    pub fn end_pass(&mut self) {
        self.pass = None;
    }

    /// The encoder, with no pass open on it.
    pub fn encoder(&mut self, gpu: &Gpu) -> &mut wgpu::CommandEncoder {
        self.end_pass();
        self.encoder.get_or_insert_with(|| gpu.device.create_command_encoder(&Default::default()))
    }
}

impl Device {
    /// Makes room for one more command. It may submit or wait, so it comes before a status slot is taken.
    pub(crate) fn make_room(&mut self) -> Result<()> {
        let batch = &self.batch;
        let is_far_ahead = batch.submits >= MAX_SUBMITS_IN_FLIGHT || batch.staged_bytes >= MAX_STAGED_BYTES;
        if is_far_ahead || self.statuses.is_full() || self.timer.as_ref().is_some_and(|timer| timer.is_full()) {
            self.wait()?;
        } else if batch.commands >= MAX_COMMANDS {
            self.submit()?;
        }
        self.batch.commands += 1;
        Ok(())
    }

    /// Records a dispatch, after [`Device::make_room`].
    pub(crate) fn dispatch(&mut self, dispatch: &Dispatch) {
        let is_timed_apart = self.timeline.is_some() || self.batch.bound.kernel != dispatch.kernel;
        if self.batch.pass.is_none() || (self.timer.is_some() && is_timed_apart) {
            self.begin_pass(dispatch.kernel);
        }
        let Batch { pass: Some(pass), bound, number, .. } = &mut self.batch else { unreachable!("a pass was begun") };
        let Dispatch { pipeline, windows, immediates, status, grid: [x, y, z], .. } = *dispatch;
        if bound.pipeline.replace(pipeline.id) != Some(pipeline.id) {
            pass.set_pipeline(&pipeline.raw);
            bound.immediates.clear();
        }
        if bound.layout.replace(pipeline.layout) != Some(pipeline.layout)
            || bound.windows != windows
            || bound.status != status
        {
            windows.clone_into(&mut bound.windows);
            bound.status = status;
            let group = self.layouts.bind_group(&self.gpu, &self.pool, pipeline.layout, windows, status);
            pass.set_bind_group(0, group, status.map(|slot| slot.offset as u32).as_slice());
            windows.iter().for_each(|window| self.pool.mark_used(window.buffer, *number));
        }
        if bound.immediates != immediates {
            immediates.clone_into(&mut bound.immediates);
            pass.set_immediates(0, bytemuck::cast_slice(immediates));
        }
        pass.dispatch_workgroups(x, y, z);
    }

    fn begin_pass(&mut self, kernel: Option<usize>) {
        let timestamp_writes = self.timer.as_mut().zip(kernel).map(|(timer, kernel)| timer.time_pass(kernel));
        let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
        self.batch.pass = Some(self.batch.encoder(&self.gpu).begin_compute_pass(&descriptor).forget_lifetime());
        let bound = &mut self.batch.bound;
        (bound.kernel, bound.pipeline, bound.layout) = (kernel, None, None);
    }

    /// Records a copy of whole words between two different buffers.
    pub(super) fn copy_words(&mut self, from: Window, to: Window) -> Result<()> {
        self.make_room()?;
        self.pool.mark_used(from.buffer, self.batch.number);
        self.pool.mark_used(to.buffer, self.batch.number);
        let (source, target) = (self.pool.raw(from.buffer), self.pool.raw(to.buffer));
        self.batch.encoder(&self.gpu).copy_buffer_to_buffer(source, from.offset, target, to.offset, from.size);
        Ok(())
    }

    pub(super) fn clear_words(&mut self, window: Window) -> Result<()> {
        self.make_room()?;
        self.pool.mark_used(window.buffer, self.batch.number);
        self.batch.encoder(&self.gpu).clear_buffer(self.pool.raw(window.buffer), window.offset, Some(window.size));
        Ok(())
    }

    /// Fills a window that starts on a word. The rest of its last word becomes 0.
    pub(crate) fn upload(&mut self, to: Window, data: &[u8]) -> Result<()> {
        self.make_room()?;
        // The queue does its writes before the whole of the next submit, so earlier uses must be submitted first.
        if self.pool.is_used_in(to.buffer, self.batch.number) {
            self.submit()?;
        }
        let (words, tail) = data.split_at(data.len() & !3);
        let (target, start) = (self.pool.raw(to.buffer), Instant::now());
        self.gpu.vital(|| {
            self.gpu.queue.write_buffer(target, to.offset, words);
            if !tail.is_empty() {
                let mut last = [0; 4];
                last[..tail.len()].copy_from_slice(tail);
                self.gpu.queue.write_buffer(target, to.offset + words.len() as u64, &last);
            }
            Ok(())
        })?;
        if self.batch.encoder.is_none() {
            self.batch.encoder(&self.gpu);
        }
        self.batch.staged_bytes += to.size;
        self.stats.bytes_uploaded += to.size;
        self.record(start, Activity::Upload(to.size));
        Ok(())
    }

    pub(crate) fn submit(&mut self) -> Result<()> {
        self.batch.end_pass();
        let Some(encoder) = self.batch.encoder.take() else { return Ok(()) };
        self.batch.number += 1;
        self.batch.commands = 0;
        self.batch.submits += 1;
        self.stats.submits += 1;
        let start = Instant::now();
        self.gpu.vital(|| {
            self.statuses.upload(&self.gpu, &self.pool);
            self.gpu.queue.submit([encoder.finish()]);
            Ok(())
        })?;
        self.record(start, Activity::Submit);
        Ok(())
    }
}
