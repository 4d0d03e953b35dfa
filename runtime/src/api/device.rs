//! A device that threads share.

use std::fmt;
use std::io::Write;
use std::sync::{Arc, Mutex, Once, PoisonError};

use bytemuck::Pod;
use gangplank_abi::Target;
use gangplank_abi::bundle::Bundle;

use super::buffer::Adoptions;
use super::{Buffer, Program, RawBuffer, Scalar};
use crate::adapter::{Adapter, DEVICE_VARIABLE, wanted_schedule};
use crate::bundle::{Choice, load_bundle};
use crate::device::{self, DeviceOptions, catch_errors};
use crate::error::{Error, Result, catch_panic};
use crate::memory::Memory;

/// A GPU, or a software driver. Clones share it, and it stays open while any of its programs or
/// buffers lives.
///
/// Calls from several threads take turns, and their work runs in that order.
///
/// A kernel that fails, as on a `cf.assert`, may leave any buffer half written. So once a call has
/// given [`Error::Fault`], every later one gives it too. Open the device again to go on. Only a
/// fault that is found [before the launch](crate::KernelFault::is_before_launch) spoils nothing.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    name: String,
    /// The application's device, where we share one.
    adopted: Option<wgpu::Device>,
    state: Mutex<State>,
}

pub(super) struct State {
    pub memory: Memory,
    pub adoptions: Adoptions,
    /// After which no buffer can be trusted.
    failure: Option<Error>,
}

impl Drop for State {
    fn drop(&mut self) {
        let _ = catch_panic(|| self.memory.device().map(device::Device::save_pipelines));
    }
}

impl Device {
    /// Opens the device that the variable `GANGPLANK_DEVICE` names, or else the best one. If that
    /// is a software driver, one line on standard error says so.
    pub fn open() -> Result<Self> {
        let wanted = std::env::var_os(DEVICE_VARIABLE).filter(|wanted| !wanted.is_empty());
        Self::open_named(&wanted.map_or("auto".into(), |wanted| {
            wanted.to_string_lossy().into_owned()
        }))
    }

    /// Opens `auto`, `vulkan`, `metal`, `dx12`, `gl`, an index from `gangplank devices`, or the
    /// first device whose name contains `wanted`.
    ///
    /// ```
    /// # use gangplank_runtime::{Device, Error};
    /// assert!(matches!(Device::open_named("abacus"), Err(Error::NoSuchDevice { .. })));
    /// ```
    pub fn open_named(wanted: &str) -> Result<Self> {
        let open = || {
            let none = || Error::NoSuchDevice {
                wanted: wanted.into(),
                available: "no GPU driver was found".into(),
            };
            let adapter = Adapter::select(wanted)?.ok_or_else(none)?;
            if wanted.eq_ignore_ascii_case("auto")
                && let Some(notice) = adapter.software_notice()
            {
                static ANNOUNCED: Once = Once::new();
                ANNOUNCED.call_once(|| drop(writeln!(std::io::stderr(), "{notice}")));
            }
            let mut device = device::Device::open(&adapter, DeviceOptions::default())?;
            device.restore_pipelines();
            Ok::<_, Error>(device)
        };
        Ok(Self::new(catch_panic(open).map_err(Error::Device)??, None))
    }

    /// Shares a device that the application opened on `adapter`, so that kernels can use [its
    /// buffers](Self::adopt).
    ///
    /// Any features and limits will do for a bundle that has the target `webgpu`, and
    /// [`Device::wgpu_features`] with the adapter's limits admit the fastest code. Each call
    /// submits its work to `queue` before it returns. The application's error handlers stay in
    /// place, and see none of our errors; after an error from wgpu, every later call gives it too.
    ///
    /// ```
    /// use gangplank_runtime::{Device, wgpu};
    ///
    /// let instance = wgpu::Instance::default();
    /// let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    /// let (own, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
    ///     required_features: Device::wgpu_features(&adapter),
    ///     required_limits: adapter.limits(),
    ///     ..Default::default()
    /// }))?;
    /// use wgpu::{BufferDescriptor, BufferUsages};
    /// let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    /// let wanted = BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false };
    /// let heights = own.create_buffer(&wanted);
    /// queue.write_buffer(&heights, 0, bytemuck::cast_slice(&[1.0f32, 2.0, 4.0]));
    ///
    /// let device = Device::from_wgpu(&adapter, &own, &queue);
    /// # let program = device.load(include_bytes!("../../tests/version1.gpk"))?;
    /// let heights = device.adopt::<f32>(&heights, 3)?;
    /// assert_eq!(program.launch("sum", &[(&heights).into()])?.get::<f32>(0)?, 7.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_wgpu(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let adopted = device::Device::adopt(
            &Adapter::new(adapter.clone()),
            device.clone(),
            queue.clone(),
        );
        Self::new(adopted, Some(device.clone()))
    }

    /// The features of `adapter` that kernels can make use of.
    pub fn wgpu_features(adapter: &wgpu::Adapter) -> wgpu::Features {
        Adapter::new(adapter.clone()).features()
    }

    fn new(device: device::Device, adopted: Option<wgpu::Device>) -> Self {
        let name = device.description().to_owned();
        let failure = wanted_schedule().err();
        let state = State {
            memory: Memory::new(Some(device)),
            adoptions: Adoptions::default(),
            failure,
        };
        Self(Arc::new(Shared {
            name,
            adopted,
            state: Mutex::new(state),
        }))
    }

    /// The adapter, its backend and its driver.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Loads the best code in `bundle` that the device can run, or lists what the device lacks. A
    /// damaged or newer bundle is refused.
    ///
    /// On Vulkan the code goes to the driver as it is, so the bundle must be trusted as a shared
    /// library is. For any other, see [`Device::load_untrusted`].
    pub fn load(&self, bundle: &[u8]) -> Result<Program> {
        self.load_with(&Bundle::read(bundle)?, Choice::default())
    }

    /// Like [`Device::load`], but the program keeps `bundle` instead of copying its kernels, which
    /// is quicker for a large one. It takes what `include_bytes!` or `std::fs::read` gives.
    pub fn load_owned(&self, bundle: impl AsRef<[u8]> + Send + 'static) -> Result<Program> {
        raw_load(self, bundle, Choice::default())
    }

    /// Like [`Device::load`], but naga validates each kernel and checks its accesses, as it does a
    /// web page's shaders. The bundle must have one of the targets `metal`, `dx12` and `webgpu`.
    /// Its host code may allocate at most 4 GiB.
    pub fn load_untrusted(&self, bundle: &[u8]) -> Result<Program> {
        self.load_with(
            &Bundle::read(bundle)?,
            Choice {
                untrusted: true,
                ..Choice::default()
            },
        )
    }

    fn load_with(&self, bundle: &Bundle, choice: Choice) -> Result<Program> {
        let executable =
            self.with(|state| load_bundle(bundle, state.memory.device_mut()?, choice))?;
        let code = bundle.host_code()?;
        Ok(Program::new(
            self.clone(),
            executable,
            code,
            choice.untrusted,
        ))
    }

    /// A buffer that holds a copy of `values`.
    pub fn buffer<T: Scalar + Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        RawBuffer::new(
            self,
            T::TYPE,
            values.len(),
            Some(bytemuck::cast_slice(values)),
        )
        .map(Buffer::new)
    }

    /// A buffer of `len` zeros.
    pub fn zeroed<T: Scalar + Pod>(&self, len: usize) -> Result<Buffer<T>> {
        RawBuffer::new(self, T::TYPE, len, None).map(Buffer::new)
    }

    /// The first `len` elements of an application's buffer, without a copy. See
    /// [`Device::from_wgpu`].
    ///
    /// It needs the usages `STORAGE`, `COPY_SRC` and `COPY_DST`. Kernels may read 16 bytes at a
    /// time, so its size must be at least that of the elements, rounded up to a multiple of 16.
    pub fn adopt<T: Scalar + Pod>(&self, buffer: &wgpu::Buffer, len: usize) -> Result<Buffer<T>> {
        if self.0.adopted.is_none() {
            return Err(Error::Argument(
                "only a device from `Device::from_wgpu` can adopt a buffer".into(),
            ));
        }
        RawBuffer::adopt(self, buffer, T::TYPE, len).map(Buffer::new)
    }

    /// Waits for all that was launched, and reports the first kernel that failed.
    pub fn wait(&self) -> Result<()> {
        self.with(|state| state.memory.wait())
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Runs `work` with the device to itself, unless the device has failed.
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut state = self.0.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(failure) = &state.failure {
            return Err(failure.clone());
        }
        let guarded = catch_panic(|| match &self.0.adopted {
            None => Ok(work(&mut state)),
            Some(device) => catch_errors(device, || {
                let outcome = work(&mut state);
                state.memory.device_mut()?.submit().and(outcome)
            }),
        });
        match guarded.map_err(Error::Device).flatten() {
            Err(fatal) => Err(state.failure.insert(fatal).clone()),
            Ok(Err(Error::Fault(fault))) if !fault.is_before_launch => {
                let mut later = fault.clone();
                later.message +=
                    "; that was in an earlier call, and the device must be opened again";
                state.failure = Some(Error::Fault(later));
                Err(Error::Fault(fault))
            }
            Ok(outcome) => outcome,
        }
    }
}

pub fn raw_load(
    device: &Device,
    bundle: impl AsRef<[u8]> + Send + 'static,
    choice: Choice,
) -> Result<Program> {
    let bytes = bytes::Bytes::from_owner(bundle);
    device.load_with(&Bundle::read_shared(&bytes)?, choice)
}

/// All that the device can do.
pub fn device_target(device: &Device) -> Result<Target> {
    device.with(|state| Ok(state.memory.device_mut()?.target().clone()))
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
