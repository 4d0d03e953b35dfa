//! wgpu's device and queue, with their errors turned from callbacks and panics into results.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::time::Duration;

use crate::error::{Error, Result, catch_panic, check_limit};

pub(super) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    failures: Arc<Failures>,
}

#[derive(Default)]
struct Failures {
    /// The first error since the last check.
    latest: Mutex<Option<Error>>,
    /// Once work has been dropped, no buffer can be trusted, so every later check fails too.
    fatal: OnceLock<Error>,
}

impl Gpu {
    pub fn open(adapter: &wgpu::Adapter, required_features: wgpu::Features) -> Result<Self> {
        let limits = adapter.limits();
        // SAFETY: the one such feature that is asked for is cooperative matrices. It only has wgpu
        // enable a Vulkan extension, for modules that go to the driver as they are.
        #[allow(unsafe_code)]
        let experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        let descriptor = wgpu::DeviceDescriptor {
            experimental_features,
            required_features,
            required_limits: limits.clone(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Device(error.to_string()))?;
        let failures = Arc::new(Failures::default());
        let sink = failures.clone();
        device.on_uncaptured_error(Arc::new(move |error| {
            sink.latest
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get_or_insert(convert(error));
        }));
        let sink = failures.clone();
        device.set_device_lost_callback(move |reason, message| {
            sink.fatal.get_or_init(|| {
                Error::DeviceLost(if message.is_empty() {
                    format!("{reason:?}")
                } else {
                    message
                })
            });
        });
        Ok(Self {
            device,
            queue,
            limits,
            failures,
        })
    }

    /// Leaves the application's callbacks as they are.
    pub fn adopt(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            limits: device.limits(),
            device,
            queue,
            failures: Arc::default(),
        }
    }

    /// Reports what went wrong since the last check.
    pub fn check(&self) -> Result<()> {
        let latest = self
            .failures
            .latest
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        self.failures
            .fatal
            .get()
            .cloned()
            .or(latest)
            .map_or(Ok(()), Err)
    }

    /// Runs a step that the contents of buffers depend on, so that its failure is the device's.
    pub fn vital<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = catch_panic(step).unwrap_or_else(|message| Err(Error::DeviceLost(message)));
        self.check().and(outcome).map_err(|error| {
            // A lost device says so only when it is polled; until then it shows as invalid
            // resources.
            let _ = catch_panic(|| self.device.poll(wgpu::PollType::wait_indefinitely()));
            self.failures.fatal.get_or_init(|| error).clone()
        })
    }

    /// Whether a submission has ended, which it has if this `waits`.
    pub fn has_ended(&self, submission: &wgpu::SubmissionIndex, waits: bool) -> Result<bool> {
        let submission_index = Some(submission.clone());
        let timeout = (!waits).then_some(Duration::ZERO);
        self.vital(|| {
            match self.device.poll(wgpu::PollType::Wait {
                submission_index,
                timeout,
            }) {
                Err(wgpu::PollError::Timeout) if !waits => Ok(false),
                outcome => outcome.map(|_| true).map_err(lost),
            }
        })
    }

    /// Maps a buffer that no unfinished work uses.
    pub fn map(&self, buffer: &wgpu::Buffer, mode: wgpu::MapMode, range: Range<u64>) -> Result<()> {
        self.vital(|| {
            let (sender, outcome) = mpsc::sync_channel(1);
            buffer.map_async(mode, range, move |mapped| _ = sender.send(mapped));
            self.device.poll(wgpu::PollType::Poll).map_err(lost)?;
            // On a shared device, the application's own work may come first, or its own poll may do
            // the mapping.
            let mapped = outcome.try_recv().or_else(|_| {
                self.device
                    .poll(wgpu::PollType::wait_indefinitely())
                    .map_err(lost)?;
                outcome.recv().map_err(lost)
            });
            mapped?.map_err(lost)
        })
    }

    pub fn read_mapped(
        &self,
        buffer: &wgpu::Buffer,
        range: Range<u64>,
    ) -> Result<wgpu::BufferView> {
        self.vital(|| buffer.get_mapped_range(range).map_err(lost))
    }

    /// Ends the mapping too.
    pub fn write_mapped(
        &self,
        buffer: &wgpu::Buffer,
        range: Range<u64>,
        write: impl FnOnce(wgpu::WriteOnly<[u8]>),
    ) -> Result<()> {
        self.vital(|| {
            write(buffer.get_mapped_range_mut(range).map_err(lost)?.slice(..));
            buffer.unmap();
            Ok(())
        })
    }

    pub fn create_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        check_limit(size, self.limits.max_buffer_size, || {
            "the size in bytes of a device buffer".into()
        })?;
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        };
        let buffer = self.device.create_buffer(&descriptor);
        self.check().map(|()| buffer)
    }
}

/// Keeps the errors that `run` causes from the device's own handler, and gives the one that is
/// likely the cause.
pub(crate) fn catch_errors<T>(device: &wgpu::Device, run: impl FnOnce() -> T) -> Result<T> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let [first, second, third] =
        [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let outcome = run();
    let errors = [third, second, first].map(|scope| pollster::block_on(scope.pop()));
    errors
        .into_iter()
        .flatten()
        .next()
        .map_or(Ok(outcome), |error| Err(convert(error)))
}

fn lost(cause: impl ToString) -> Error {
    Error::DeviceLost(cause.to_string())
}

fn convert(error: wgpu::Error) -> Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => Error::DeviceOutOfMemory,
        other => Error::Device(other.to_string().trim().to_owned()),
    }
}
