//! Finding and choosing adapters.

mod drivers;
mod float_controls;
mod hlsl;
mod target;
mod visibility;
mod vulkan;

use std::fmt;

use gangplank_abi::{DeviceClass, Target};
use wgpu::{Backend, Backends, DeviceType};

pub(crate) use self::drivers::divides_exactly;
pub(crate) use self::float_controls::FloatControls;
use self::visibility::Identity;
use crate::error::{Error, Result};

/// One GPU, or software stand-in for one, as one backend sees it.
#[derive(Clone, Debug)]
pub struct Adapter {
    pub(crate) raw: wgpu::Adapter,
    info: wgpu::AdapterInfo,
    vulkan: Option<vulkan::Properties>,
    /// The one that the user has asked for.
    schedule: Option<DeviceClass>,
}

/// Names the device, as [`Adapter::select`] takes it, where the user has not said so in another
/// way.
pub const DEVICE_VARIABLE: &str = "GANGPLANK_DEVICE";
/// Picks the schedule, `gpu` or `software`, whatever the device is.
pub const SCHEDULE_VARIABLE: &str = "GANGPLANK_SCHEDULE";

const BACKENDS: [(&str, Backend); 4] = [
    ("vulkan", Backend::Vulkan),
    ("metal", Backend::Metal),
    ("dx12", Backend::Dx12),
    ("gl", Backend::Gl),
];

impl Adapter {
    pub(crate) fn new(raw: wgpu::Adapter) -> Self {
        // Whoever chooses or adopts an adapter reports a bad value.
        let schedule = wanted_schedule().unwrap_or_default();
        Self {
            info: raw.get_info(),
            vulkan: vulkan::properties(&raw),
            schedule,
            raw,
        }
    }

    /// Best first, with GL's last. An index given to [`Adapter::select`] counts in this order.
    pub fn list() -> Vec<Self> {
        Self::in_order().collect()
    }

    /// The adapter that `wanted` names: `auto`, a backend, an index, or part of a name. Only `auto`
    /// gives `None`, when there is no adapter at all.
    pub fn select(wanted: &str) -> Result<Option<Self>> {
        wanted_schedule()?;
        let lowered = wanted.to_lowercase();
        if lowered == "auto" {
            return Ok(Self::in_order().next());
        }
        let by_name =
            || Self::in_order().find(|adapter| adapter.name().to_lowercase().contains(&lowered));
        let found = match (
            BACKENDS.iter().find(|(name, _)| *name == lowered),
            wanted.parse(),
        ) {
            (Some(&(_, backend)), _) => Self::of(backend.into()).into_iter().next(),
            // A longer number is a model, as in `4090`.
            (None, Ok(index)) if wanted.len() <= 2 => Self::in_order().nth(index),
            _ if wanted.is_empty() => None,
            _ => by_name(),
        };
        found.map(Some).ok_or_else(|| Error::NoSuchDevice {
            wanted: wanted.to_owned(),
            available: Self::summary(),
        })
    }

    /// The adapters that the same backend has of the same kind, this one among them.
    pub fn peers(&self) -> Vec<Self> {
        Self::of(self.info.backend.into())
            .into_iter()
            .filter(|other| other.kind() == self.kind())
            .collect()
    }

    /// GL is slow to start, so it is only asked once the other backends' adapters have been passed
    /// over.
    fn in_order() -> impl Iterator<Item = Self> {
        [
            Backends::VULKAN | Backends::METAL | Backends::DX12,
            Backends::GL,
        ]
        .into_iter()
        .flat_map(Self::of)
    }

    fn of(backends: Backends) -> Vec<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            flags: wgpu::InstanceFlags::empty().with_env(),
            ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
        });
        let computes = |raw: &wgpu::Adapter| {
            raw.get_downlevel_capabilities()
                .flags
                .contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        };
        let found = pollster::block_on(instance.enumerate_adapters(backends))
            .into_iter()
            .filter(computes);
        let found: Vec<_> = found.map(Self::new).collect();
        let mut adapters = Vec::new();
        for (_, backend) in BACKENDS {
            let own: Vec<_> = found
                .iter()
                .filter(|adapter| adapter.info.backend == backend)
                .collect();
            let cards: Vec<_> = own.iter().map(|adapter| adapter.identity()).collect();
            adapters.extend(
                visibility::visible(&cards, variable)
                    .into_iter()
                    .map(|at| own[at].clone()),
            );
        }
        adapters.sort_by_key(|adapter| adapter.rank_and_kind().0);
        adapters
    }

    fn identity(&self) -> Identity {
        let uuid = self
            .vulkan
            .iter()
            .flat_map(|vulkan| vulkan.uuid)
            .map(|byte| format!("{byte:02x}"))
            .collect();
        Identity {
            vendor: self.info.vendor,
            pci_address: self.info.device_pci_bus_id.clone(),
            uuid,
        }
    }

    /// Why a card may be missing, to end a message that says so.
    pub fn restrictions() -> String {
        let restriction = |(name, _)| Some(format!(" ({name} is `{}`)", variable(name)?));
        visibility::VARIABLES
            .into_iter()
            .filter_map(restriction)
            .collect()
    }

    fn summary() -> String {
        let entries: Vec<_> = Self::in_order()
            .enumerate()
            .map(|(index, adapter)| format!("{index}: {} on {}", adapter.name(), adapter.backend()))
            .collect();
        if entries.is_empty() {
            format!("no GPU driver was found{}", Self::restrictions())
        } else {
            format!(
                "the adapters are {}{}",
                entries.join(", "),
                Self::restrictions()
            )
        }
    }

    fn rank_and_kind(&self) -> (u8, &'static str) {
        match self.info.device_type {
            DeviceType::DiscreteGpu => (0, "discrete GPU"),
            DeviceType::IntegratedGpu => (1, "integrated GPU"),
            DeviceType::VirtualGpu => (2, "virtual GPU"),
            DeviceType::Other => (3, "GPU"),
            DeviceType::Cpu => (4, "software"),
        }
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// `vulkan`, `metal`, `dx12` or `gl`.
    pub fn backend(&self) -> &'static str {
        BACKENDS
            .iter()
            .find(|(_, backend)| *backend == self.info.backend)
            .map_or("other", |(name, _)| name)
    }

    /// Such as `discrete GPU` or `software`.
    pub fn kind(&self) -> &'static str {
        self.rank_and_kind().1
    }

    /// Whether it runs kernels on the CPU.
    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// The line for a user who named no device, and may believe that this one is a GPU.
    pub fn software_notice(&self) -> Option<String> {
        let name = self.name();
        let why = Self::restrictions();
        self.is_software().then(|| {
            format!("note: no GPU was found{why}, so kernels run on the software driver {name}")
        })
    }

    /// The driver's name and version, as far as the backend tells them.
    pub fn driver(&self) -> String {
        format!("{} {}", self.info.driver, self.info.driver_info)
            .trim()
            .to_owned()
    }

    /// On DX12, which of Microsoft's compilers gets the kernels: `DXC` or `FXC`.
    pub fn hlsl_compiler(&self) -> Option<&'static str> {
        (self.info.backend == Backend::Dx12).then(|| if hlsl::uses_dxc() { "DXC" } else { "FXC" })
    }

    /// All that code may assume of this adapter.
    pub fn target(&self) -> Target {
        target::of(self, self.features(), &self.raw.limits())
    }

    /// All that code may assume of a device that was opened with less than this adapter offers.
    pub(crate) fn target_of(&self, device: &wgpu::Device) -> Target {
        target::of(self, device.features(), &device.limits())
    }

    /// How the host may map storage buffers, which it does only where the device has no memory of
    /// its own.
    pub(crate) fn mapping(&self) -> wgpu::BufferUsages {
        let is_unified = matches!(
            self.info.device_type,
            DeviceType::IntegratedGpu | DeviceType::Cpu
        );
        // DX12 would put such a buffer in an upload heap, which kernels can't write.
        let can_map = matches!(self.info.backend, Backend::Vulkan | Backend::Metal)
            && self
                .raw
                .features()
                .contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS);
        let mut usage = wgpu::BufferUsages::empty();
        if is_unified && can_map {
            // On Metal, wgpu makes whatever the host can write uncached.
            let is_cached = self
                .vulkan
                .as_ref()
                .is_some_and(|vulkan| vulkan.caches_mapped_memory);
            usage.insert(wgpu::BufferUsages::MAP_WRITE);
            usage.set(wgpu::BufferUsages::MAP_READ, is_cached);
        }
        usage
    }

    /// Whether a wait fails if the system has killed the work.
    pub(crate) fn reports_lost_work(&self) -> bool {
        self.info.backend == Backend::Vulkan
    }

    /// The features that [`Adapter::target`] relies on.
    pub(crate) fn features(&self) -> wgpu::Features {
        target::features(&self.raw)
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.name(), self.backend())?;
        let driver = self.driver();
        if driver.is_empty() {
            Ok(())
        } else {
            write!(f, ", driver {driver}")
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().trim().to_owned())
}

/// What [`SCHEDULE_VARIABLE`] asks for.
pub fn wanted_schedule() -> Result<Option<DeviceClass>> {
    let Some(word) = variable(SCHEDULE_VARIABLE).filter(|word| !word.is_empty()) else {
        return Ok(None);
    };
    let class = [DeviceClass::Gpu, DeviceClass::Cpu]
        .into_iter()
        .find(|it| it.schedule().eq_ignore_ascii_case(&word));
    let wrong = || {
        Error::Argument(format!(
            "{SCHEDULE_VARIABLE} is `{word}`, but must be gpu or software"
        ))
    };
    class.map(Some).ok_or_else(wrong)
}

/// Mesa's device selection layer looks for a Wayland display, and complains on standard error where
/// there is no desktop session. This turns the layer off there, unless the user is steering it.
///
/// # Safety
///
/// It sets an environment variable, so no other thread may be using the environment.
#[allow(unsafe_code)]
pub unsafe fn silence_device_selection_layer() {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux")
        && !["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"]
            .into_iter()
            .any(is_set)
    {
        // SAFETY: the caller's promise.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
