//! Runs [host code](gangplank_abi::host): the one executor behind a bundle's functions, `gangplank
//! run` and the CPU reference.
//!
//! A [`Thread`] has the frames of the calls that are running, and a [`Machine`] has all that
//! outlives them. The code may be forged, so whatever a register holds is checked before it is
//! used, and a handle reaches nothing outside the machine's own memory.

mod arrays;
mod complex;
mod data;
mod failure;
mod launch;
mod memref;
mod step;
mod text;
mod thread;
mod views;

use std::sync::Arc;

use gangplank_abi::host::{HostCode, Lifetime, Origin, Shape, get_all};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::data::{apply_directive, evaluate_clauses};
pub use self::failure::{Failure, Outcome};
pub use self::memref::{Descriptor, MemRef};
pub use self::step::locate_element;
pub use self::thread::{Stop, Thread};
use crate::data::DataEnvironment;
use crate::device::Device;
use crate::error::{Result, check_limit};
use crate::executable::{Executable, OffloadId};
use crate::memory::{BufferId, Memory, Place};
use crate::stats::ELSEWHERE;

/// What an allocation is taken to cost beyond its bytes, so that empty ones count too.
const OVERHEAD_BYTES: u64 = 256;

/// The state of a running program. It lasts from one call to the next.
pub struct Machine {
    pub memory: Memory,
    pub executable: Option<Executable>,
    pub data: DataEnvironment<BufferId>,
    /// The buffer that was at each address when a data clause last named it.
    named_buffers: FxHashMap<u64, BufferId>,
    globals: Vec<Global>,
    /// What the code's names of offloads have been found to mean.
    offloads: Vec<Option<OffloadId>>,
    /// The live buffers that the code has allocated on the heap.
    pub(crate) heap: FxHashSet<BufferId>,
    /// The buffers that are the caller's, and that outlive any `memref.dealloc` of them.
    pub(crate) borrowed: Vec<BufferId>,
    allocated_bytes: u64,
    pub max_allocated_bytes: u64,
    /// Gives the `file:line` of an origin, for code that doesn't list its places.
    pub locator: Option<Box<dyn Fn(Origin) -> String + Send + Sync>>,
}

enum Global {
    /// No code has asked for it yet, and these will be its contents.
    Defined(Arc<[u8]>),
    Live(MemRef),
}

impl Machine {
    pub fn new(device: Option<Device>, executable: Option<Executable>) -> Self {
        Self {
            memory: Memory::new(device),
            executable,
            data: DataEnvironment::default(),
            named_buffers: FxHashMap::default(),
            globals: Vec::new(),
            offloads: Vec::new(),
            heap: FxHashSet::default(),
            borrowed: Vec::new(),
            allocated_bytes: 0,
            max_allocated_bytes: u64::MAX,
            locator: None,
        }
    }

    #[inline]
    fn has_unblamed_transfers(&self) -> bool {
        self.memory
            .device()
            .is_some_and(Device::has_unblamed_transfers)
    }

    /// For a profile: makes an instruction the cause of the transfers that have none yet.
    #[cold]
    fn blame(&mut self, code: &HostCode, origin: Origin) {
        let location = match &self.locator {
            Some(locator) => Some(locator(origin)),
            None => code.describe(origin).and_then(|place| {
                let (line, _column) = place.rsplit_once(':')?;
                Some(line.to_owned())
            }),
        };
        if let Ok(device) = self.memory.device_mut() {
            device.blame(location.as_deref().unwrap_or(ELSEWHERE), "");
        }
    }

    /// Takes those of a program's globals that it doesn't have yet. Code that is compiled as it is
    /// needed gains more of them.
    pub fn define_globals(&mut self, contents: &[Arc<[u8]>]) {
        let new = contents.iter().skip(self.globals.len()).cloned();
        self.globals.extend(new.map(Global::Defined));
    }

    /// A new memref, whose sizes and strides are in `frame`.
    pub fn allocate(
        &mut self,
        shape: &Shape,
        frame: &[u64],
        lifetime: Lifetime,
    ) -> Outcome<MemRef> {
        let mut memref = MemRef::unallocated(&get_all(&shape.sizes, frame));
        if let Some((offset, strides)) = &shape.layout {
            memref.offset = offset.get(frame);
            memref.strides = get_all(strides, frame);
        }
        let place = match lifetime {
            Lifetime::Device => Place::Device,
            Lifetime::Heap | Lifetime::Alloca => Place::Host,
        };
        self.allocate_at(memref, shape.element_bytes, place)
    }

    /// Gives a memref a new buffer, which counts as the code's.
    pub(crate) fn allocate_at(
        &mut self,
        layout: MemRef,
        element_bytes: u64,
        place: Place,
    ) -> Outcome<MemRef> {
        let memref = layout.allocate(element_bytes, place, &mut self.memory)?;
        let total = self.allocated_bytes + self.memory.size(memref.buffer)? + OVERHEAD_BYTES;
        let what = || "the memory in bytes that untrusted host code has allocated".into();
        if let Err(error) = check_limit(total, self.max_allocated_bytes, what) {
            self.memory.free(memref.buffer)?;
            return Err(error.into());
        }
        self.allocated_bytes = total;
        Ok(memref)
    }

    /// Frees a buffer that [`Machine::allocate`] gave.
    pub fn free(&mut self, buffer: BufferId) -> Result<()> {
        if self.borrowed.contains(&buffer) {
            return Ok(());
        }
        self.disown(buffer)?;
        self.memory.free(buffer)
    }

    /// Ends whatever mappings data clauses have left of a buffer.
    pub(crate) fn unmap(&mut self, buffer: BufferId) -> Result<()> {
        self.data.forget(&mut self.memory, buffer.addresses())
    }

    /// Stops counting a buffer as the code's.
    pub(crate) fn disown(&mut self, buffer: BufferId) -> Result<()> {
        let bytes = self.memory.size(buffer)? + OVERHEAD_BYTES;
        self.allocated_bytes = self.allocated_bytes.saturating_sub(bytes);
        self.heap.remove(&buffer);
        Ok(())
    }

    /// Frees all but the oldest `keep` of a thread's allocas.
    pub fn free_allocas(&mut self, allocas: &mut Vec<BufferId>, keep: usize) {
        for buffer in allocas.drain(keep.min(allocas.len())..) {
            // A buffer that the program freed itself is simply gone.
            let _ = self.free(buffer);
        }
    }

    /// A new memref of these contents: its elements in row-major order, or one that stands for all.
    pub fn allocate_filled(
        &mut self,
        shape: &Shape,
        frame: &[u64],
        contents: &[u8],
    ) -> Outcome<MemRef> {
        let memref = self.allocate(shape, frame, Lifetime::Heap)?;
        if contents.len() as u64 == shape.element_bytes {
            memref.fill(contents, &mut self.memory)?;
        } else {
            memref.scatter(contents, shape.element_bytes, &mut self.memory)?;
        }
        Ok(memref)
    }

    fn global(&mut self, number: u32, shape: &Shape, frame: &[u64]) -> Outcome<MemRef> {
        let memref = match &self.globals[number as usize] {
            Global::Live(memref) => return Ok(memref.clone()),
            Global::Defined(contents) => {
                self.allocate_filled(shape, frame, &Arc::clone(contents))?
            }
        };
        self.globals[number as usize] = Global::Live(memref.clone());
        Ok(memref)
    }
}
