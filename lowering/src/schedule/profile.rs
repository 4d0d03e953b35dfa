//! The numbers of the schedule, in one place.
//!
//! A GPU hides the latency of memory behind other threads. So it wants tens of thousands of them, each with few
//! registers, and neighbouring threads on neighbouring addresses. [`GPU`] is that schedule. A software driver wants
//! nearly the opposite, and has [its own](super::software). Passes read fields, and never ask which of the two they have.

use gangplank_abi::{DeviceClass, Target};

use super::software::{self, Techniques};

pub(crate) struct Profile {
    // Blocks and grids, for `distribute-parallel`.
    /// The threads in a block whose threads wait for each other. Independent ones get [`Self::independent_block`].
    pub cooperative_block: i64,
    pub independent_block: i64,
    /// The threads in a block of a reduction over the whole grid.
    pub reduction_block: Threads,
    /// The threads that combine the blocks' partial results.
    pub finishing_block: u32,
    /// The blocks of a region that can tell how many it has, and doesn't say.
    pub default_grid: i64,
    /// A constant grid with more blocks along an axis can be divided there, as the runtime does to spare a watchdog.
    pub longest_whole_grid: u32,
    /// How many iterations of a reduction a thread folds before threads have to talk to each other.
    pub fold: Fold,

    // Nests of two levels, for `balance-nests`.
    /// For inner reductions along rows, whose unit is a block.
    pub row_split: Split,
    /// For inner reductions down columns, whose unit is a thread.
    pub column_split: Split,
    /// With so many columns, each goes to one thread.
    pub columns_for_threads: ByLength<i64>,
    /// The same for rows. With `None`, only short ones do: neighbouring threads would be far apart in memory.
    pub rows_for_threads: Option<ByLength<i64>>,
    /// The threads that share a row. With `None`, it is [`Self::cooperative_block`].
    pub row_block: Option<ByLength<i64>>,

    // The iterations that one thread runs together, for `tile-nests`.
    /// Along the induction variable that steps through memory.
    pub fastest_tile: TileFactors,
    /// Along each of the others.
    pub slower_tile: TileFactors,
    /// The most in a tile whose body has no loop, with scalar accesses.
    pub flat_tile_limit: i64,
    /// The most in a tile whose body loops.
    pub looping_tile_limit: i64,
    /// Whether a one-dimensional nest whose body loops is tiled. On a GPU it has too few iterations as it is.
    pub tiles_looping_rows: bool,
    /// Whether a nest that reads the same rows many times stages them through workgroup memory.
    pub stages_tiles: bool,
    /// Whether 128-bit accesses are worth a second launch for the edges, where a scalar tile would share its loads.
    pub peels_edges: bool,
    /// The block of a transposition.
    pub transposing_block: Option<[i64; 2]>,
    /// The block of a one-dimensional nest whose body loops.
    pub looping_row_block: Threads,
    /// The block of any other nest whose body loops, and of a stencil. With `None`, distribution chooses.
    pub tiled_block: Option<Threads>,

    /// Into how many private tables `privatize-histograms` divides the iterations.
    pub histogram_tables: i64,

    /// Whether `emulate-atomics` has the lanes of a subgroup sum what they add to one `f64`.
    pub combines_atomics: bool,

    /// What a GPU never gets.
    pub software: Techniques,
}

#[derive(Clone, Copy)]
pub(crate) enum Threads {
    Count(i64),
    OneSubgroup,
}

#[derive(Clone, Copy)]
pub(crate) enum Fold {
    /// As many as leave this many `blocks`, and at least `least`.
    FillGrid { blocks: i64, least: i64 },
    /// `costly` is for an iteration that is legalized into a loop.
    Fixed { usual: i64, costly: i64 },
}

/// When an inner reduction is split, so that a short outer loop still fills the device.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    /// The units that fill the device.
    pub units: i64,
    /// The fewest iterations that are worth a unit.
    pub least_work: i64,
}

/// A choice that depends on whether the host can count the iterations of the inner loop.
#[derive(Clone, Copy)]
pub(crate) struct ByLength<T> {
    pub known: T,
    pub unknown: T,
}

/// The iterations in a tile along one induction variable, by what neighbouring iterations have in common.
#[derive(Clone, Copy)]
pub(crate) struct TileFactors {
    /// One element.
    pub single: i64,
    /// Overlapping windows, as in a stencil.
    pub window: i64,
    /// A whole line of elements, as in a matrix product.
    pub repeated: i64,
}

const GPU: Profile = Profile {
    cooperative_block: 256,
    independent_block: 256,
    reduction_block: Threads::Count(256),
    finishing_block: 256,
    // With 256 threads each, these fill the largest cards.
    default_grid: 1024,
    longest_whole_grid: 255,
    fold: Fold::FillGrid { blocks: 1024, least: 4 },

    row_split: Split { units: 1 << 10, least_work: 2048 },
    column_split: Split { units: 1 << 16, least_work: 32 },
    columns_for_threads: ByLength { known: 1024, unknown: 1024 },
    rows_for_threads: None,
    // Rows whose length only the device knows, such as a sparse matrix's, are mostly short.
    row_block: Some(ByLength { known: 128, unknown: 32 }),

    // Neighbouring threads take neighbouring elements, so that their accesses coalesce.
    fastest_tile: TileFactors { single: 1, window: 1, repeated: 1 },
    slower_tile: TileFactors { single: 4, window: 4, repeated: 8 },
    flat_tile_limit: 16,
    looping_tile_limit: 32,
    tiles_looping_rows: false,
    stages_tiles: true,
    peels_edges: false,
    // 32 neighbouring threads must fill whole sectors both ways.
    transposing_block: Some([8, 32]),
    // A thread that loops is work enough, and small blocks spread over more cores.
    looping_row_block: Threads::Count(64),
    tiled_block: None,

    histogram_tables: 1024,
    combines_atomics: true,

    software: Techniques::NONE,
};

impl Profile {
    pub fn of(target: &Target) -> &'static Self {
        match target.device.class {
            DeviceClass::Gpu => &GPU,
            DeviceClass::Cpu => &software::PROFILE,
        }
    }
}

impl Threads {
    pub fn on(self, target: &Target) -> i64 {
        match self {
            Self::Count(count) => count,
            Self::OneSubgroup => target.env.limits.subgroup_size.clamp(1, 64).into(),
        }
    }
}

impl<T> ByLength<T> {
    pub fn pick(self, is_known: bool) -> T {
        if is_known { self.known } else { self.unknown }
    }
}
