//! Recording commands. Dispatches share a compute pass, and everything shares a submit until that
//! is [due](super::pace).

use super::gpu::Gpu;
use super::pace::{Kind, Load};
use super::tally::Tally;
use super::{BufferRange, Device, Dispatch, Pipeline};
use crate::error::Result;

/// However short its commands are, a batch is submitted at this many, so that the device has
/// something to do.
const MAX_COMMANDS: u32 = 256;
/// On Metal, wgpu makes up to three command buffers for a pass, and loses the device at 4,096 in
/// one submit.
const MAX_PASSES: u32 = 128;
/// Of small uploads. The host waits for the device rather than stage more.
const MAX_QUEUED_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct Batch {
    // Declared before the encoder, so that it ends first.
    pub pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    bound: Bound,
    load: Load,
    commands: u32,
    pub passes: u32,
    pub tally: Option<Tally>,
    /// Whether anything was submitted since the last synchronization.
    has_submitted: bool,
    queued_bytes: u64,
}

/// The state of the open pass, so that nothing is set twice.
#[derive(Default)]
struct Bound {
    kernel: Option<usize>,
    pipeline: Option<u64>,
    layout: Option<usize>,
    ranges: Vec<BufferRange>,
    status: Option<BufferRange>,
    immediates: Vec<u32>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.encoder.is_none()
    }

    pub fn is_in_pass(&self) -> bool {
        self.pass.is_some()
    }

    pub fn is_synchronized(&self) -> bool {
        self.is_empty() && !self.has_submitted
    }

    pub fn mark_synchronized(&mut self) {
        (self.has_submitted, self.queued_bytes) = (false, 0);
    }

    pub fn end_pass(&mut self) {
        if let Some((mut pass, tally)) = self.pass.take().zip(self.tally.as_mut()) {
            tally.count(&mut pass);
        }
    }

    /// See [`Tally::request`].
    pub fn request_tally(&mut self, readback: &wgpu::Buffer) -> Option<u32> {
        Some(
            self.tally
                .as_ref()?
                .request(self.encoder.as_mut()?, readback),
        )
    }

    /// The encoder, with no pass open on it.
    pub fn encoder(&mut self, gpu: &Gpu) -> &mut wgpu::CommandEncoder {
        self.end_pass();
        self.encoder
            .get_or_insert_with(|| gpu.device.create_command_encoder(&Default::default()))
    }

    /// Notes a write that the queue holds for the next submit, so that there will be one.
    pub fn add_queued(&mut self, gpu: &Gpu, bytes: u64) {
        self.queued_bytes += bytes;
        if self.is_empty() {
            self.encoder(gpu);
        }
    }

    /// What is recorded, if anything is. The next batch starts empty.
    pub fn take(&mut self) -> Option<(wgpu::CommandEncoder, Load)> {
        self.end_pass();
        let encoder = self.encoder.take()?;
        (self.commands, self.passes, self.has_submitted) = (0, 0, true);
        Some((encoder, std::mem::take(&mut self.load)))
    }
}

impl Device {
    /// Makes room for one more command. It may submit or wait, so it comes before a status slot is
    /// taken.
    pub(crate) fn make_room(&mut self) -> Result<()> {
        let batch = &self.batch;
        let is_timer_full = self.timer.as_ref().is_some_and(|timer| timer.is_full());
        if batch.queued_bytes >= MAX_QUEUED_BYTES || self.statuses.is_full() || is_timer_full {
            self.wait()?;
        } else if batch.load.is_full()
            || batch.commands >= MAX_COMMANDS
            || batch.passes >= MAX_PASSES
        {
            self.submit()?;
        }
        self.batch.commands += 1;
        Ok(())
    }

    /// Submits what is recorded if it may take long, since the host may now turn to work of its
    /// own.
    pub(crate) fn submit_if_due(&mut self) -> Result<()> {
        if self.batch.load.is_full() || self.batch.load.has_new_kind() {
            self.submit()
        } else {
            Ok(())
        }
    }

    /// The kind of a launch, and into how many parts it should be divided so that no watchdog minds
    /// them.
    pub(crate) fn classify(
        &self,
        pipeline: &Pipeline,
        ranges: &[BufferRange],
        threads: u64,
    ) -> (Kind, u64) {
        let kind = Kind::new(
            pipeline.id,
            pipeline.straight_words,
            threads,
            ranges.iter().map(|range| range.size).sum(),
        );
        (kind, self.costs.parts(kind, threads))
    }

    /// Notes that the latest dispatch is this share of a launch.
    pub(crate) fn charge(&mut self, kind: Kind, share: f64) {
        self.costs.add(&mut self.batch.load, kind, share);
    }

    /// Notes that the latest command moves so many bytes.
    pub(super) fn charge_copy(&mut self, bytes: u64) {
        self.batch.load.add_copy(bytes);
    }

    /// Records a dispatch, after [`Device::make_room`].
    pub(crate) fn dispatch(&mut self, dispatch: &Dispatch) {
        let is_timed_apart = self.timeline.is_some() || self.batch.bound.kernel != dispatch.kernel;
        if self.batch.pass.is_none() || (self.timer.is_some() && is_timed_apart) {
            self.begin_pass(dispatch.kernel);
        }
        let Batch {
            pass: Some(pass),
            bound,
            ..
        } = &mut self.batch
        else {
            unreachable!("a pass was begun")
        };
        let Dispatch {
            pipeline,
            ranges,
            immediates,
            status,
            grid: [x, y, z],
            ..
        } = *dispatch;
        if bound.pipeline.replace(pipeline.id) != Some(pipeline.id) {
            pass.set_pipeline(&pipeline.raw);
            bound.immediates.clear();
        }
        if bound.layout.replace(pipeline.layout) != Some(pipeline.layout)
            || bound.ranges != ranges
            || bound.status != status
        {
            ranges.clone_into(&mut bound.ranges);
            bound.status = status;
            let group =
                self.layouts
                    .bind_group(&self.gpu, &self.pool, pipeline.layout, ranges, status);
            pass.set_bind_group(0, group, status.map(|slot| slot.offset as u32).as_slice());
            for range in ranges {
                self.pool.mark_used(range.buffer, self.flight.next());
            }
        }
        if bound.immediates != immediates {
            immediates.clone_into(&mut bound.immediates);
            pass.set_immediates(0, bytemuck::cast_slice(immediates));
        }
        pass.dispatch_workgroups(x, y, z);
    }

    pub(super) fn begin_pass(&mut self, kernel: Option<usize>) {
        let timestamp_writes = self
            .timer
            .as_mut()
            .zip(kernel)
            .map(|(timer, kernel)| timer.time_pass(kernel));
        let descriptor = wgpu::ComputePassDescriptor {
            label: None,
            timestamp_writes,
        };
        self.batch.passes += 1;
        self.batch.pass = Some(
            self.batch
                .encoder(&self.gpu)
                .begin_compute_pass(&descriptor)
                .forget_lifetime(),
        );
        let bound = &mut self.batch.bound;
        (bound.kernel, bound.pipeline, bound.layout) = (kernel, None, None);
    }

    /// Records a copy of whole words between two different buffers.
    pub(super) fn copy_words(&mut self, from: BufferRange, to: BufferRange) -> Result<()> {
        self.make_room()?;
        self.pool.mark_used(from.buffer, self.flight.next());
        self.pool.mark_used(to.buffer, self.flight.next());
        let source = self.pool.raw(from.buffer);
        let target = self.pool.raw(to.buffer);
        self.batch.encoder(&self.gpu).copy_buffer_to_buffer(
            source,
            from.offset,
            target,
            to.offset,
            from.size,
        );
        self.charge_copy(from.size);
        Ok(())
    }

    pub(super) fn clear_words(&mut self, range: BufferRange) -> Result<()> {
        self.make_room()?;
        self.pool.mark_used(range.buffer, self.flight.next());
        self.batch.encoder(&self.gpu).clear_buffer(
            self.pool.raw(range.buffer),
            range.offset,
            Some(range.size),
        );
        self.charge_copy(range.size);
        Ok(())
    }
}
