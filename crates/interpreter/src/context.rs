//! What a trap can reach: its frame, its thread and the state that all threads share.

use std::io::Write;
use std::ops::{Deref, DerefMut};

use gangplank_frontend::{Op, Value};
use gangplank_host_compiler::slot::Slot;
use gangplank_runtime::raw::host::{Failure, Machine, MemRef, Outcome};
use gangplank_runtime::raw::{BufferId, Device, Executable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::launch::{Inputs, Judge};
use crate::check::mistakes::{Checker, Strand};
use crate::check::rounding::Jitter;
use crate::check::traffic::Traffic;
use crate::position::{PerDim, Position};

/// The part of a thread that traps use, beside its registers.
pub struct Local {
    pub position: Position,
    /// What a gather left for this thread to combine, last first.
    pub inbox: Vec<u64>,
    /// It is only kept up under a checker.
    pub strand: Strand,
    /// Whether it has gone on after a failed assertion, and so prints no more.
    pub has_failed: bool,
}

/// What defines a piece of memory that several threads reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Definer {
    Global(Op),
    Value(Value),
    DynamicSharedMemory,
}

pub struct World {
    pub machine: Machine,
    /// The globals whose allocation the watchers have been told of.
    pub observed_globals: FxHashSet<Op>,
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
    /// What the launch that the comparer is about to judge was given.
    pub launched: Option<Inputs>,
    pub jitter: Jitter,
}

impl World {
    pub fn new(device: Option<(Device, Executable)>) -> Self {
        let (device, executable) = device.unzip();
        Self {
            machine: Machine::new(device, executable),
            observed_globals: FxHashSet::default(),
            block_memory: FxHashMap::default(),
            widths: [1; 6],
            dynamic_shared_bytes: 0,
            launches: 0,
            failed_assertion: None,
            checker: None,
            traffic: None,
            comparer: None,
            launched: None,
            jitter: Jitter::default(),
        }
    }

    pub fn end_block(&mut self) {
        if let Some(traffic) = &mut self.traffic {
            traffic.end_block();
        }
        for (_, memref) in self.block_memory.drain() {
            let _ = self.machine.free(memref.buffer);
        }
    }
}

pub struct Context<'a> {
    pub frame: &'a mut [u64],
    pub allocas: &'a mut Vec<BufferId>,
    pub local: &'a mut Local,
    pub world: &'a mut World,
    pub output: &'a mut dyn Write,
}

/// A trap mostly reads and writes registers, so the context stands for its frame.
impl Deref for Context<'_> {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        self.frame
    }
}

impl DerefMut for Context<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        self.frame
    }
}

impl Context<'_> {
    pub fn words(&self, slot: Slot) -> &[u64] {
        &self.frame[slot.registers()]
    }

    pub fn memref(&self, slot: Slot) -> MemRef {
        MemRef::load(self.words(slot))
    }

    pub fn set_memref(&mut self, slot: Slot, memref: &MemRef) -> Outcome {
        memref.store(&mut self.frame[slot.registers()])
    }

    pub fn print(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.output
            .write_all(text.as_ref())
            .map_err(|error| format!("cannot write the output: {error}").into())
    }
}
