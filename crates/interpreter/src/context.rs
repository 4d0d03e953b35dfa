//! What a running op can reach: its frame, its thread and the state that all threads share.

use std::io::Write;
use std::ops::{Index, IndexMut};

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::{Op, Value};
use gangplank_runtime::raw::{BufferId, DataEnvironment, Device, Executable, Memory};
use rustc_hash::FxHashMap;

use crate::MemRef;
use crate::check::launch::Judge;
use crate::check::mistakes::{Checker, Strand};
use crate::check::rounding::Jitter;
use crate::check::traffic::Traffic;
use crate::failure::{Failure, Outcome};
use crate::memref::Extents;
use crate::position::{PerDim, Position};
use crate::register::{Reg, Slot, mask};

/// The part of a thread that ops use, beside its registers.
pub struct Local {
    pub position: Position,
    /// Live `memref.alloca`s, oldest first.
    pub allocas: Vec<BufferId>,
    /// What a gather left for this thread to combine, last first.
    pub inbox: Vec<u64>,
    /// It is only kept up under a checker.
    pub strand: Strand,
    /// Whether it has gone on after a failed assertion, and so prints no more.
    pub has_failed: bool,
}

impl Local {
    pub fn free_allocas(&mut self, keep: usize, memory: &mut Memory) {
        for buffer in self.allocas.drain(keep..) {
            // A buffer that the program freed itself is simply gone.
            let _ = memory.free(buffer);
        }
    }
}

/// What defines a piece of memory that several threads reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Definer {
    Global(Op),
    Value(Value),
    DynamicSharedMemory,
}

pub struct World {
    pub memory: Memory,
    pub executable: Option<Executable>,
    pub data: DataEnvironment<BufferId>,
    /// The buffer that was at each address when a data clause last named it.
    pub named_buffers: FxHashMap<u64, BufferId>,
    pub globals: FxHashMap<Op, MemRef>,
    /// The memory of the blocks that are running, by definer and by [`Position::group`].
    pub block_memory: FxHashMap<(Definer, PerDim), MemRef>,
    /// The shape of the latest launch or compute region.
    pub widths: PerDim,
    pub dynamic_shared_bytes: i64,
    pub launches: u64,
    /// The first failed assertion that a thread of the running launch went on after.
    pub failed_assertion: Option<Failure>,
    pub checker: Option<Box<Checker>>,
    pub traffic: Option<Box<Traffic>>,
    pub comparer: Option<Box<dyn Judge>>,
    pub jitter: Jitter,
}

impl World {
    pub fn new(device: Option<(Device, Executable)>) -> Self {
        let (device, executable) = device.unzip();
        Self {
            memory: Memory::new(device),
            executable,
            data: DataEnvironment::default(),
            named_buffers: FxHashMap::default(),
            globals: FxHashMap::default(),
            block_memory: FxHashMap::default(),
            widths: [1; 6],
            dynamic_shared_bytes: 0,
            launches: 0,
            failed_assertion: None,
            checker: None,
            traffic: None,
            comparer: None,
            jitter: Jitter::default(),
        }
    }

    pub fn end_block(&mut self) {
        if let Some(traffic) = &mut self.traffic {
            traffic.end_block();
        }
        for (_, memref) in self.block_memory.drain() {
            let _ = self.memory.free(memref.buffer);
        }
    }
}

pub struct Context<'a> {
    pub frame: &'a mut [u64],
    pub local: &'a mut Local,
    pub world: &'a mut World,
    pub output: &'a mut dyn Write,
}

impl Index<Reg> for Context<'_> {
    type Output = u64;

    #[inline]
    fn index(&self, reg: Reg) -> &u64 {
        &self.frame[reg.number()]
    }
}

impl IndexMut<Reg> for Context<'_> {
    #[inline]
    fn index_mut(&mut self, reg: Reg) -> &mut u64 {
        &mut self.frame[reg.number()]
    }
}

impl Context<'_> {
    pub fn words(&self, slot: Slot) -> &[u64] {
        &self.frame[slot.reg.number()..][..slot.width]
    }

    pub fn words_mut(&mut self, slot: Slot) -> &mut [u64] {
        &mut self.frame[slot.reg.number()..][..slot.width]
    }

    pub fn memref(&self, slot: Slot) -> MemRef {
        MemRef::load(self.words(slot))
    }

    pub fn set_memref(&mut self, slot: Slot, memref: &MemRef) -> Outcome {
        memref.store(self.words_mut(slot))
    }

    /// Waits for the device first, so that nothing is printed after a kernel that has failed.
    pub fn print(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.world.memory.wait()?;
        self.print_now(text)
    }

    pub fn print_now(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.output
            .write_all(text.as_ref())
            .map_err(|error| format!("cannot write the output: {error}").into())
    }
}

/// A register that holds a signed integer.
#[derive(Clone, Copy)]
pub struct Int {
    pub reg: Reg,
    pub bits: u32,
}

impl Int {
    #[inline]
    pub fn get(self, cx: &Context) -> i64 {
        sign_extend(cx[self.reg], self.bits)
    }

    #[inline]
    pub fn set(self, cx: &mut Context, value: i64) {
        cx[self.reg] = value as u64 & mask(self.bits);
    }
}

pub fn get_all(ints: &[Int], cx: &Context) -> Extents {
    ints.iter().map(|int| int.get(cx)).collect()
}
