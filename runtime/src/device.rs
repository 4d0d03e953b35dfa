//! An open device, and the commands that are waiting to be submitted to it.

mod accounts;
mod batch;
mod flight;
mod gpu;
mod pace;
mod pipeline;
mod pipeline_cache;
mod pool;
mod print;
mod promises;
mod readback;
mod segments;
mod status;
mod strided;
mod tally;
mod timeline;
mod timer;
mod transfer;
mod upload;

use gangplank_abi::{DeviceClass, Target};

use self::accounts::Accounts;
use self::batch::Batch;
use self::flight::Flight;
pub use self::flight::Ticket;
use self::gpu::Gpu;
pub(crate) use self::gpu::catch_errors;
use self::pace::Costs;
use self::pipeline::Layouts;
pub(crate) use self::pipeline::{Interface, Pipeline, Route};
pub use self::pipeline_cache::cache_folder;
use self::pool::Pool;
pub(crate) use self::pool::{BufferRange, DeviceBuffer};
pub use self::print::Printed;
pub(crate) use self::promises::Promises;
pub use self::readback::Received;
use self::segments::Segments;
use self::status::Statuses;
pub(crate) use self::status::{Reporter, StatusSlot};
use self::tally::Tally;
use self::timeline::Timeline;
use self::timer::Timer;
use self::transfer::TransferKernels;
use self::upload::Ring;
use crate::adapter::Adapter;
use crate::error::Result;
use crate::stats::{KernelStats, Stats};

#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceOptions {
    /// Keeps all of [`Stats`], with each kernel's device time where the adapter has timestamps. It
    /// costs a pass per change of kernel.
    pub time_kernels: bool,
    /// Moves data as on a card, even where the device shares the host's memory. It is for tests.
    pub always_stages: bool,
}

pub struct Device {
    gpu: Gpu,
    target: Target,
    is_software: bool,
    /// The adapter and its driver, for messages.
    description: String,
    pool: Pool,
    segments: Segments,
    max_buffer_bytes: u64,
    batch: Batch,
    flight: Flight,
    costs: Costs,
    layouts: Layouts,
    statuses: Statuses,
    pub(crate) printed: Vec<Printed>,
    timer: Option<Timer>,
    timeline: Option<Timeline>,
    accounts: Option<Accounts>,
    pipeline_cache: Option<wgpu::PipelineCache>,
    ring: Ring,
    readbacks: Vec<wgpu::Buffer>,
    transfer_kernels: TransferKernels,
    stats: Stats,
}

/// What one dispatch is given. `ranges` lacks the auxiliary binding, which `status` stands for.
pub(crate) struct Dispatch<'a> {
    pub pipeline: &'a Pipeline,
    pub ranges: &'a [BufferRange],
    pub immediates: &'a [u32],
    pub status: Option<BufferRange>,
    pub grid: [u32; 3],
    /// The kernel's place in [`Stats::kernels`]; the runtime's own kernels have none.
    pub kernel: Option<usize>,
}

impl Device {
    pub fn open(adapter: &Adapter, options: DeviceOptions) -> Result<Self> {
        let timed = options.time_kernels
            && adapter
                .raw
                .features()
                .contains(wgpu::Features::TIMESTAMP_QUERY);
        let timestamps = if timed {
            wgpu::Features::TIMESTAMP_QUERY
        } else {
            wgpu::Features::empty()
        };
        let mapping = if options.always_stages {
            wgpu::BufferUsages::empty()
        } else {
            adapter.mapping()
        };
        let mappable = if mapping.is_empty() {
            wgpu::Features::empty()
        } else {
            wgpu::Features::MAPPABLE_PRIMARY_BUFFERS
        };
        let gpu = Gpu::open(&adapter.raw, adapter.features() | timestamps | mappable)?;
        let timer = timed.then(|| Timer::new(&gpu)).transpose()?;
        let mut device = Self {
            timer,
            accounts: options.time_kernels.then(Accounts::default),
            pool: Pool::new(mapping),
            ..Self::new(adapter, adapter.target(), gpu)
        };
        if let Some(bytes) = segments::wanted_limit()? {
            device.limit_buffers(bytes);
        }
        Ok(device)
    }

    /// Shares an application's device. Its errors reach us only through the scopes of
    /// [`catch_errors`].
    pub(crate) fn adopt(adapter: &Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self::new(
            adapter,
            adapter.target_of(&device),
            Gpu::adopt(device, queue),
        )
    }

    fn new(adapter: &Adapter, target: Target, gpu: Gpu) -> Self {
        let mut batch = Batch::default();
        // A failure here is the device's, and so shows at the first check.
        batch.tally = (!adapter.reports_lost_work())
            .then(|| gpu.vital(|| Tally::new(&gpu)).ok())
            .flatten();
        let device = adapter.name().into();
        let backend = adapter.backend().into();
        Self {
            stats: Stats {
                device,
                backend,
                schedule: Some(target.device.class.schedule()),
                ..Stats::default()
            },
            target,
            is_software: adapter.is_software(),
            description: adapter.to_string(),
            pool: Pool::default(),
            segments: Segments::default(),
            max_buffer_bytes: gpu.limits.max_buffer_size,
            batch,
            flight: Flight::default(),
            costs: Costs::default(),
            layouts: Layouts::default(),
            statuses: Statuses::default(),
            printed: Vec::new(),
            timer: None,
            ring: Ring::default(),
            readbacks: Vec::new(),
            transfer_kernels: TransferKernels::default(),
            timeline: None,
            accounts: None,
            pipeline_cache: None,
            gpu,
        }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn is_software(&self) -> bool {
        self.is_software
    }

    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// Submits what is recorded, waits for it, and reports the first fault of any kernel.
    pub fn wait(&mut self) -> Result<()> {
        if self.batch.is_synchronized() {
            self.gpu.check()
        } else {
            self.read_back(&[], |_| {})
        }
    }

    pub(crate) fn description(&self) -> &str {
        &self.description
    }

    /// What the offset of a binding must be a multiple of. Kernels rely on at least 16.
    pub(crate) fn binding_alignment(&self) -> u64 {
        u64::from(self.gpu.limits.min_storage_buffer_offset_alignment).max(16)
    }

    /// Adds a row to [`Stats::kernels`], and gives its number.
    pub(crate) fn register_kernel(&mut self, name: &str, location: &str) -> usize {
        let seconds = self.timer.is_some().then_some(0.0);
        self.stats.kernels.push(KernelStats {
            name: name.to_owned(),
            location: location.to_owned(),
            seconds,
            ..KernelStats::default()
        });
        self.stats.kernels.len() - 1
    }

    pub(crate) fn count_launch(&mut self, kernel: usize, schedule: DeviceClass) {
        self.stats.schedule = Some(schedule.schedule());
        self.stats.launches += 1;
        self.stats.kernels[kernel].launches += 1;
    }

    /// Notes that a launch has taken slower code, and what makes that slower.
    pub(crate) fn count_fallback(&mut self, kernel: usize, cause: &'static str) {
        let fallbacks = &mut self.stats.kernels[kernel].fallbacks;
        *fallbacks.entry(cause).or_default() += 1;
    }

    /// Notes the buffers of a launch.
    pub(crate) fn count_bound(&mut self, kernel: usize, ranges: &[BufferRange]) {
        let bytes: u64 = ranges.iter().map(|range| range.size).sum();
        self.stats.kernels[kernel].bytes_bound += bytes;
    }

    /// Does to the device what a driver reset does. It is for tests.
    pub fn lose(&self) {
        self.gpu.device.destroy();
    }

    #[cfg(test)]
    pub(crate) fn passes_in_batch(&self) -> u32 {
        self.batch.passes
    }

    /// Does to what is recorded what Metal's watchdog does: it never runs, and nobody is told.
    #[cfg(test)]
    pub(crate) fn kill_recorded_work(&mut self) {
        self.batch.take();
        self.batch.encoder(&self.gpu);
    }
}
