//! One open device, with its data environment.

pub mod retained;
pub mod tables;

use std::ops::Range;

use gangplank_abi::DataActions;
use gangplank_runtime::raw::{
    self, Adapter, BufferId, Clause, ClauseError, DataEnvironment, DeviceAddress, DeviceMemory,
    DeviceOptions, Error, Executable, Mapping, Memory, Section, Ticket,
};
use rustc_hash::FxHashMap;

use self::retained::Retained;
use self::tables::Uploaded;
use crate::address::{self, is_on_device};
use crate::check;
use crate::clauses::{Array, Clauses};
use crate::failure::Result;
use crate::host;
use crate::profile::{WANTED, interlude};
use crate::transfer::Transfers;

#[derive(Clone, Copy)]
pub enum Action {
    Enter,
    Exit,
    Update,
}

pub struct Device {
    pub number: usize,
    pub memory: Memory,
    pub data: DataEnvironment<BufferId>,
    /// By the address of their bundle.
    pub executables: FxHashMap<u64, Executable>,
    /// The latest work of each of OpenACC's queues.
    pub queues: FxHashMap<i32, Ticket>,
    pub tables: Uploaded,
    pub retained: Retained,
    /// What stands for data that has no bytes.
    empty: BufferId,
    /// For an assumed-size array, where the latest section of it starts. Nothing else says what
    /// memory is its.
    sections: FxHashMap<u64, u64>,
}

impl Device {
    pub fn open(number: usize, adapter: &Adapter, options: DeviceOptions) -> Result<Self> {
        let mut device = interlude("opening devices", || {
            let mut device = raw::Device::open(adapter, options)?;
            device.restore_pipelines();
            Ok::<_, Error>(device)
        })?;
        if WANTED.has_timeline() {
            device.record_timeline();
        }
        if !adapter.is_software() {
            device.prepare_strided_transfers()?;
        }
        Self::with(number, Memory::new(Some(device)))
    }

    /// The one device of a program that is [checked](check).
    pub fn interpreted() -> Result<Self> {
        Self::with(0, Memory::new(None))
    }

    fn with(number: usize, mut memory: Memory) -> Result<Self> {
        let empty = memory.allocate_copy(0, false)?;
        Ok(Self {
            number,
            memory,
            data: DataEnvironment::default(),
            executables: FxHashMap::default(),
            queues: FxHashMap::default(),
            tables: Uploaded::default(),
            retained: Retained::default(),
            empty,
            sections: FxHashMap::default(),
        })
    }

    /// Carries out clauses of the program's, for which nothing that is only retained is present.
    pub fn act(&mut self, action: Action, clauses: &Clauses) -> Result {
        for clause in &clauses.list {
            self.touch(clause.section.span(), true)?;
        }
        self.perform(action, clauses)
    }

    pub fn perform(&mut self, action: Action, clauses: &Clauses) -> Result {
        let descriptors = match action {
            Action::Enter => &[][..],
            _ => &clauses.descriptors,
        };
        let current: Vec<Vec<u8>> = descriptors
            .iter()
            .map(|bytes| host::bytes(bytes.clone()).into())
            .collect();
        let mut transfers = Transfers::for_clauses(&mut self.memory, clauses);
        let acted = match action {
            Action::Enter => self.data.enter(&mut transfers, &clauses.list),
            Action::Exit => self.data.exit(&mut transfers, &clauses.list),
            Action::Update => self.data.update(&mut transfers, &clauses.list),
        };
        acted.map_err(|ClauseError { clause, error }| clauses.labels[clause].blame(error))?;
        transfers.finish()?;
        for (place, bytes) in descriptors.iter().zip(current) {
            host::write(place.start, &bytes);
        }
        if matches!(action, Action::Enter) && check::is_on() {
            for (clause, &label) in clauses.list.iter().zip(&clauses.labels) {
                if let Ok(Some(mapping)) = self.data.find(clause) {
                    check::mapped(&mut self.memory, mapping, label)?;
                }
            }
        }
        Ok(())
    }

    /// The mapping that holds all of `section`.
    pub fn find(&self, section: Section) -> Option<Mapping<BufferId>> {
        let actions = DataActions::empty();
        self.data.find(&Clause { section, actions }).ok()?
    }

    /// The one mapping that holds any of `array`.
    pub fn find_part(&self, array: &Array) -> Result<Option<Mapping<BufferId>>> {
        let found = self.data.find(&Clause {
            section: array.section(),
            actions: DataActions::PARTIAL,
        })?;
        Ok(match (found, self.sections.get(&array.first)) {
            (None, Some(&start)) if array.is_assumed_size() => {
                self.find(Section::contiguous(start..start + 1))
            }
            (found, _) => found,
        })
    }

    pub fn note_section(&mut self, array: u64, start: u64) {
        self.sections.insert(array, start);
    }

    /// The device address of the first element, if any of the array is present.
    pub fn address_of(&self, array: &Array) -> Result<Option<u64>> {
        if is_on_device(array.first) {
            return Ok(Some(array.first));
        }
        self.find_part(array)?
            .map(|mapping| self.encode(mapping.translate(array.first)))
            .transpose()
    }

    /// The device address of an array that a kernel needs, and so must be present.
    pub fn required_address_of(&self, array: &Array) -> Result<u64> {
        if array.is_empty() {
            return address::encode(self.number, self.empty, 0);
        }
        Ok(self.address_of(array)?.ok_or(Error::NotPresent)?)
    }

    /// The host address whose copy is at a device address.
    pub fn host_address_of(&self, address: u64) -> Option<u64> {
        let DeviceAddress { allocation, offset } = self.decode(address).ok()?;
        self.data.mappings().find_map(|mapping| {
            let start = mapping.translate(mapping.host().start);
            let distance = offset.wrapping_sub(start.offset);
            let host = mapping.host().start.wrapping_add(distance);
            (start.allocation == allocation && mapping.host().contains(&host)).then_some(host)
        })
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<u64> {
        let allocation = Transfers::new(&mut self.memory).allocate_copy(bytes, false)?;
        self.encode(DeviceAddress {
            allocation,
            offset: 0,
        })
    }

    pub fn free(&mut self, address: u64) -> Result {
        Ok(self.memory.free(self.decode(address)?.allocation)?)
    }

    pub fn upload(&mut self, from: Range<u64>, to: u64) -> Result {
        let to = self.decode(to)?;
        Ok(Transfers::new(&mut self.memory).copy_to_device(from, to)?)
    }

    pub fn download(&mut self, from: u64, to: Range<u64>) -> Result {
        let from = self.decode(from)?;
        let mut transfers = Transfers::new(&mut self.memory);
        transfers.copy_to_host(from, to)?;
        Ok(transfers.finish()?)
    }

    /// Only records, where an upload would have to submit what has used the buffer.
    pub fn fill(&mut self, address: u64, count: u64, element: &[u8]) -> Result {
        let to = self.decode(address)?;
        check::filled(to, count * element.len() as u64);
        Ok(self.memory.fill(to.allocation, to.offset, count, element)?)
    }

    pub fn decode(&self, address: u64) -> Result<DeviceAddress<BufferId>> {
        let (allocation, offset) = address::decode(self.number, &self.memory, address)?;
        Ok(DeviceAddress {
            allocation,
            offset: offset as u64,
        })
    }

    fn encode(&self, address: DeviceAddress<BufferId>) -> Result<u64> {
        address::encode(self.number, address.allocation, address.offset)
    }
}
