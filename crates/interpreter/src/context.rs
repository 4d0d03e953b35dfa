//! What a running op can reach: its frame, its thread and the state that all threads share.

use std::io::Write;
use std::ops::{Index, IndexMut};

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::{Loc, Op, Value};
use gangplank_runtime::raw::{BufferId, DataEnvironment, Device, Error, Executable, Memory};
use rustc_hash::FxHashMap;

use crate::MemRef;
use crate::check::{Checker, Strand};
use crate::code::{Reg, Slot};
use crate::compare::{Comparer, Jitter};
use crate::traffic::Traffic;

pub const SUBGROUP_SIZE: u32 = 32;

/// Why an op failed. Whoever runs it adds the location.
#[derive(Clone, Debug)]
pub enum Failure {
    Message(String),
    /// Another op is to blame.
    At(Loc, Box<str>),
    Runtime(Box<Error>),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Runtime(Box::new(error))
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::Message(message.to_owned())
    }
}

/// One number per parallel dimension: `thread_x`, `thread_y`, `thread_z`, `block_x`, `block_y`,
/// `block_z`.
pub type PerDim = [u32; 6];

/// A set of parallel dimensions, as bits in the order of [`PerDim`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dims(u8);

impl Dims {
    pub const NONE: Self = Self(0);
    pub const THREADS: Self = Self(0b000_111);
    pub const BLOCKS: Self = Self(0b111_000);
    pub const ALL: Self = Self(0b111_111);

    /// Its place in a [`PerDim`]; `sequential` has none.
    pub fn number(dim: ParDim) -> Option<usize> {
        (dim as usize).checked_sub(1)
    }

    pub fn of(dims: &[ParDim]) -> Self {
        Self(
            dims.iter()
                .filter_map(|&dim| Self::number(dim))
                .fold(0, |bits, number| bits | 1 << number),
        )
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn bits(self) -> usize {
        self.0.into()
    }

    pub fn numbers(self) -> impl Iterator<Item = usize> {
        (0..6).filter(move |number| self.0 >> number & 1 != 0)
    }
}

/// Where a thread is among the others.
#[derive(Clone, Copy)]
pub struct Position {
    pub ids: PerDim,
    pub widths: PerDim,
    /// The dimensions along which it is one of several threads. The host has none.
    pub forked: Dims,
    /// Those of them over which marked loops are shared.
    pub sharing: Dims,
}

impl Position {
    pub const HOST: Self = Self {
        ids: [0; 6],
        widths: [1; 6],
        forked: Dims::NONE,
        sharing: Dims::NONE,
    };

    /// Its number among the threads that differ from it only along `dims`, and how many they are.
    pub fn rank_in(&self, dims: Dims) -> (u64, u64) {
        dims.numbers()
            .fold((0, 1), |(rank, count): (u64, u64), dim| {
                let rank = rank.wrapping_add(count.wrapping_mul(self.ids[dim].into()));
                (rank, count.saturating_mul(self.widths[dim].into()))
            })
    }

    /// The ids of the thread that has this rank among all those of a launch.
    pub fn ids_at(rank: u64, widths: &PerDim) -> PerDim {
        Self {
            widths: *widths,
            ..Self::HOST
        }
        .with_rank(Dims::ALL, rank)
        .ids
    }

    /// The inverse of [`Position::rank_in`].
    pub fn with_rank(mut self, dims: Dims, mut rank: u64) -> Self {
        for dim in dims.numbers() {
            let width = u64::from(self.widths[dim]);
            (self.ids[dim], rank) = ((rank % width) as u32, rank / width);
        }
        self
    }

    /// Equal for exactly the threads that differ only along `dims`.
    pub fn group(&self, dims: Dims) -> PerDim {
        let mut ids = self.ids;
        dims.numbers().for_each(|dim| ids[dim] = 0);
        ids
    }

    /// Its subgroup within its block, and its lane there.
    pub fn subgroup_and_lane(&self) -> (u32, u32) {
        let rank = self.rank_in(Dims::THREADS).0 as u32;
        (rank / SUBGROUP_SIZE, rank % SUBGROUP_SIZE)
    }
}

pub fn name_thread(ids: &PerDim) -> String {
    let (thread, block) = ids.split_at(3);
    format!("thread {thread:?} of block {block:?}")
}

/// The part of a thread that ops use, beside its registers.
pub struct Local {
    pub position: Position,
    /// Live `memref.alloca`s, oldest first.
    pub allocas: Vec<BufferId>,
    /// What a gather left for this thread to combine, last first.
    pub inbox: Vec<u64>,
    /// Only kept up under a checker.
    pub strand: Strand,
    /// Whether it has gone on after a failed assertion, and so prints no more.
    pub has_failed: bool,
}

impl Local {
    pub fn free_allocas(&mut self, keep: usize, memory: &mut Memory) {
        // One that the program freed itself is simply gone.
        self.allocas
            .drain(keep..)
            .for_each(|buffer| drop(memory.free(buffer)));
    }
}

/// What defines a piece of memory that several threads reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site {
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
    /// The memory of the blocks that are running, by site and by [`Position::group`].
    pub block_memory: FxHashMap<(Site, PerDim), MemRef>,
    /// The shape of the latest launch or compute region.
    pub widths: PerDim,
    pub dynamic_shared_bytes: i64,
    pub launches: u64,
    /// The first that a thread of the running launch went on after.
    pub failed_assertion: Option<Failure>,
    pub checker: Option<Box<Checker>>,
    pub traffic: Option<Box<Traffic>>,
    pub comparer: Option<Box<Comparer>>,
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
        self.traffic
            .iter_mut()
            .for_each(|traffic| traffic.end_block());
        self.block_memory
            .drain()
            .for_each(|(_, memref)| drop(self.memory.free(memref.buffer)));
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
        cx[self.reg] = value as u64 & crate::code::mask(self.bits);
    }
}

pub fn get_all(ints: &[Int], cx: &Context) -> crate::memref::Extents {
    ints.iter().map(|int| int.get(cx)).collect()
}
