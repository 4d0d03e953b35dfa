//! Device time per kernel, from timestamps around each run of launches of one kernel.

use std::time::Duration;

use wgpu::BufferUsages;

use super::gpu::Gpu;
use super::timeline::Timeline;
use crate::error::Result;
use crate::stats::KernelStats;

const MAX_PASSES: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;
const BYTES_PER_PASS: usize = size_of::<[u64; 2]>();

pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    seconds_per_tick: f64,
    first_tick: Option<u64>,
    /// The kernel of each pass since the last synchronization.
    passes: Vec<usize>,
}

impl Timer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * MAX_PASSES as u32,
        };
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        Ok(Self {
            queries: gpu.device.create_query_set(&descriptor),
            resolved: gpu.create_buffer((MAX_PASSES * BYTES_PER_PASS) as u64, usage)?,
            seconds_per_tick: f64::from(gpu.queue.get_timestamp_period()) * 1e-9,
            first_tick: None,
            passes: Vec::new(),
        })
    }

    pub fn is_full(&self) -> bool {
        self.passes.len() == MAX_PASSES
    }

    pub fn time_pass(&mut self, kernel: usize) -> wgpu::ComputePassTimestampWrites<'_> {
        let first = 2 * self.passes.len() as u32;
        self.passes.push(kernel);
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        }
    }

    pub fn pending_bytes(&self) -> u64 {
        (self.passes.len() * BYTES_PER_PASS) as u64
    }

    /// Records a copy of the pending timestamps into `readback`.
    pub fn resolve(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        readback: &wgpu::Buffer,
        offset: u64,
    ) {
        if !self.passes.is_empty() {
            encoder.resolve_query_set(
                &self.queries,
                0..2 * self.passes.len() as u32,
                &self.resolved,
                0,
            );
            encoder.copy_buffer_to_buffer(
                &self.resolved,
                0,
                readback,
                offset,
                self.pending_bytes(),
            );
        }
    }

    pub fn finish(
        &mut self,
        timestamps: &[u8],
        kernels: &mut [KernelStats],
        mut timeline: Option<&mut Timeline>,
    ) {
        for (kernel, pair) in self
            .passes
            .drain(..)
            .zip(timestamps.chunks_exact(BYTES_PER_PASS))
        {
            let [begin, end]: [u64; 2] = bytemuck::pod_read_unaligned(pair);
            *kernels[kernel].seconds.get_or_insert(0.0) +=
                end.saturating_sub(begin) as f64 * self.seconds_per_tick;
            if let Some(timeline) = &mut timeline {
                let first = *self.first_tick.get_or_insert(begin);
                let seconds = |tick: u64| tick.saturating_sub(first) as f64 * self.seconds_per_tick;
                let [begin, end] = [begin, end]
                    .map(|tick| Duration::try_from_secs_f64(seconds(tick)).unwrap_or_default());
                timeline.add_kernel(kernel, begin..end);
            }
        }
    }
}
