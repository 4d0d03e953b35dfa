//! The numbered devices, each opened when it is first used.

mod choice;
mod followed;
pub mod ranks;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use gangplank_abi::DataActions;
use gangplank_runtime::raw::{self, Adapter, Clause, DEVICE_VARIABLE, DeviceOptions, Section};

pub use self::choice::{Choice, device_type};
use self::followed::Followed;
use crate::address::MAX_DEVICES;
use crate::check;
use crate::clauses::{Array, Clauses};
use crate::device::{Action, Device};
use crate::failure::{Label, Result, report};
use crate::host::{self, Text};
use crate::profile::{WANTED, interlude};
use crate::transfer::Transfers;

#[derive(Default)]
pub struct Devices {
    /// `None` until they are looked for.
    adapters: Option<Vec<Adapter>>,
    /// Whether the first adapter may have peers that are not listed yet. Listing them costs as much
    /// again.
    may_have_more: bool,
    is_host_forced: bool,
    /// Whether the user has named the adapter.
    is_named: bool,
    has_announced_host: bool,
    /// Each open device, with how many of the residents it has.
    open: Vec<Option<(Device, usize)>>,
    residents: Vec<Resident>,
    followed: Vec<Followed>,
    /// `None` until the environment is read.
    pub choice: Option<Choice>,
    /// The one that the current directive uses, unless that runs on the host.
    pub active: Option<usize>,
}

/// A variable that is on every device for good.
struct Resident {
    bytes: Range<u64>,
    label: Label,
    /// What it held when the program started, unless that was all zeros.
    initial: Option<Box<[u8]>>,
}

static IS_ANY_OPEN: AtomicBool = AtomicBool::new(false);

/// A thread can ask this without waiting for others.
pub fn is_any_open() -> bool {
    IS_ANY_OPEN.load(Ordering::Relaxed)
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name)
        .map(|value| value.to_string_lossy().trim().to_owned())
        .filter(|value| !value.is_empty())
}

impl Devices {
    pub fn count(&mut self) -> Result<usize> {
        if check::is_on() {
            return Ok(1);
        }
        self.look()?;
        let adapters = self.adapters.get_or_insert_default();
        if std::mem::take(&mut self.may_have_more) {
            adapters.extend(adapters[0].peers().into_iter().take(MAX_DEVICES).skip(1));
        }
        Ok(adapters.len())
    }

    pub fn adapter(&mut self, number: usize) -> Result<Option<&Adapter>> {
        if number == 0 {
            self.look()
        } else {
            self.count().map(drop)
        }?;
        Ok(self.adapters.iter().flatten().nth(number))
    }

    pub fn has(&mut self, number: usize) -> Result<bool> {
        Ok(check::is_on() && number == 0 || self.adapter(number)?.is_some())
    }

    fn open(&mut self, number: usize) -> Result<Device> {
        if check::is_on() && number == 0 {
            return Device::interpreted();
        }
        let options = DeviceOptions {
            time_kernels: WANTED.times_kernels(),
            ..DeviceOptions::default()
        };
        let Some(adapter) = self.adapter(number)? else {
            return Err(self.no_such_device(number as i64)?.into());
        };
        let device = Device::open(number, adapter, options)?;
        if let Some(notice) = adapter.software_notice()
            && !self.is_named
        {
            report(&notice);
        }
        Ok(device)
    }

    pub fn get(&mut self, number: usize) -> Result<&mut Device> {
        if self.open.get(number).is_none_or(Option::is_none) {
            let device = self.open(number)?;
            self.open
                .resize_with(self.open.len().max(number + 1), || None);
            self.open[number] = Some((device, 0));
            IS_ANY_OPEN.store(true, Ordering::Relaxed);
        }
        let (device, settled) = self.open[number].as_mut().expect("it was just opened");
        for resident in &self.residents[std::mem::replace(settled, self.residents.len())..] {
            resident.settle_on(device)?;
        }
        Ok(device)
    }

    /// `None` on the host.
    pub fn active(&mut self) -> Result<Option<&mut Device>> {
        self.active.map(|number| self.get(number)).transpose()
    }

    pub fn add_residents(&mut self, clauses: &Clauses) {
        for (clause, &label) in clauses.list.iter().zip(&clauses.labels) {
            let bytes = clause.section.span();
            let contents = if clause.actions.contains(DataActions::TO) {
                host::bytes(bytes.clone())
            } else {
                &[]
            };
            let initial = contents
                .iter()
                .any(|&byte| byte != 0)
                .then(|| contents.into());
            self.residents.push(Resident {
                bytes,
                label,
                initial,
            });
        }
    }

    fn open_devices(&self) -> impl Iterator<Item = &Device> {
        self.open.iter().flatten().map(|(device, _)| device)
    }

    pub fn has_mappings(&self) -> bool {
        self.open_devices()
            .any(|device| device.data.mappings().next().is_some())
    }

    pub fn has_mapping_in(&self, host: Range<u64>) -> bool {
        let clause = Clause {
            section: Section::contiguous(host),
            actions: DataActions::PARTIAL,
        };
        self.open_devices()
            .any(|device| !matches!(device.data.find(&clause), Ok(None)))
    }

    /// Ends the mappings of memory that the program gives up.
    pub fn forget(&mut self, host: Range<u64>) -> Result {
        self.disown(&host);
        self.unmap(host)
    }

    fn unmap(&mut self, host: Range<u64>) -> Result {
        for device in self.all_opened() {
            device.retained.forget(host.clone());
            let transfers = &mut Transfers::new(&mut device.memory);
            device.data.forget(transfers, host.clone())?;
            check::forget(&mut device.memory, host.clone())?;
        }
        Ok(())
    }

    /// The host is about to read these bytes, or to write them.
    pub fn touch(&mut self, host: Range<u64>, writes: bool) -> Result {
        self.all_opened()
            .try_for_each(|device| device.touch(host.clone(), writes))
    }

    /// Releases what any device but the active one retains, since that takes its data from the
    /// host.
    pub fn release_others(&mut self) -> Result {
        let active = self.active;
        let mut others = self
            .all_opened()
            .filter(|device| Some(device.number) != active);
        others.try_for_each(|device| device.touch(0..u64::MAX, true))
    }

    pub fn wait(&mut self) -> Result {
        self.all_opened()
            .try_for_each(|device| Ok(device.memory.wait()?))
    }

    pub fn submit(&mut self) -> Result {
        let mut cards = self
            .all_opened()
            .flat_map(|device| device.memory.device_mut());
        Ok(cards.try_for_each(raw::Device::submit)?)
    }

    /// The device with this number, if it is open.
    pub fn opened(&mut self, number: usize) -> Option<&mut Device> {
        let (device, _) = self.open.get_mut(number)?.as_mut()?;
        Some(device)
    }

    pub fn all_opened(&mut self) -> impl Iterator<Item = &mut Device> {
        self.open.iter_mut().flatten().map(|(device, _)| device)
    }

    pub fn save_pipelines(&self) {
        self.open_devices()
            .filter_map(|device| device.memory.device())
            .for_each(raw::Device::save_pipelines);
    }

    /// Those that are open.
    pub fn raw(&self) -> Vec<&raw::Device> {
        let each = self.open_devices().map(|device| device.memory.device());
        each.flatten().collect()
    }

    /// For a profile: gives a cause to the transfers that have none yet.
    pub fn blame_transfers(&mut self, label: Label) {
        for device in self.all_opened() {
            label.answer_for(u64::MAX, &mut device.memory);
        }
    }

    fn no_such_device(&mut self, number: i64) -> Result<String> {
        Ok(match self.count()? {
            0 => format!(
                "there is no device {number}: no GPU driver was found{}",
                Adapter::restrictions()
            ),
            1 => format!("there is no device {number}: the only one is number 0"),
            count => format!(
                "there is no device {number}: they are numbered from 0 to {}",
                count - 1
            ),
        })
    }

    fn look(&mut self) -> Result {
        if self.adapters.is_some() || check::is_on() {
            return Ok(());
        }
        let wanted =
            variable(DEVICE_VARIABLE).map_or("auto".into(), |wanted| wanted.to_lowercase());
        self.is_host_forced = wanted == "cpu";
        self.is_named = wanted != "auto";
        let mut first = None;
        if !self.is_host_forced {
            // SAFETY: our own readers of the environment hold the runtime's lock, or Rust's. Other
            // threads are taken to have read it by now, as OpenMP's library has.
            unsafe { raw::silence_device_selection_layer() };
            first = interlude("finding devices", || Adapter::select(&wanted))?;
            if first.is_none() && !Choice::from_environment()?.needs_device() {
                let why = Adapter::restrictions();
                report(&format!(
                    "note: no GPU driver was found{why}, so offloaded regions run on the host"
                ));
            }
        }
        self.may_have_more = first
            .as_ref()
            .is_some_and(|first| wanted == "auto" || wanted == first.backend());
        self.adapters = Some(first.into_iter().collect());
        Ok(())
    }
}

impl Resident {
    fn settle_on(&self, device: &mut Device) -> Result {
        let mut clauses = Clauses::default();
        let section = Section::contiguous(self.bytes.clone());
        clauses.push(section, DataActions::ZERO, self.label);
        device.act(Action::Enter, &clauses)?;
        if let Some(initial) = &self.initial {
            let whole = Array::bytes(self.bytes.start, initial.len() as u64);
            let to = device.decode(device.required_address_of(&whole)?)?;
            device.memory.upload(initial, to.allocation, to.offset)?;
            self.label.answer_for(u64::MAX, &mut device.memory);
        }
        // The host may have written it since the program started.
        let section = &clauses.list[0].section;
        Ok(check::stored(&mut device.memory, section, Text::default())?)
    }
}
