//! Where a thread is among the threads of a launch.

use gangplank_frontend::enums::ParDim;

pub const SUBGROUP_SIZE: u32 = 32;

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
        let numbers = dims.iter().filter_map(|&dim| Self::number(dim));
        Self(numbers.fold(0, |bits, number| bits | 1 << number))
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
        let mut first = Self::HOST;
        first.widths = *widths;
        first.with_rank(Dims::ALL, rank).ids
    }

    /// The inverse of [`Position::rank_in`].
    pub fn with_rank(mut self, dims: Dims, mut rank: u64) -> Self {
        for dim in dims.numbers() {
            let width = u64::from(self.widths[dim]);
            self.ids[dim] = (rank % width) as u32;
            rank /= width;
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
