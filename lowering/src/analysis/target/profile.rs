//! The numbers of the schedule, in one place. Passes read these fields, and never ask which device
//! they are for.

use super::TargetInfo;

pub(crate) struct Profile {
    // Blocks and grids, for `distribute`.
    /// The threads in a block whose threads wait for each other. Independent ones get
    /// [`Self::independent_block`].
    pub cooperative_block: i64,
    pub independent_block: i64,
    /// The threads in a block of a reduction over the whole grid.
    pub reduction_block: Threads,
    /// The threads that combine the blocks' partial results.
    pub finishing_block: u32,
    /// The blocks of a region that can tell how many it has, and doesn't say.
    pub default_grid: i64,
    /// A constant grid with more blocks along an axis can be divided there, as the runtime does to
    /// spare a watchdog.
    pub longest_whole_grid: u32,
    /// How many iterations of a reduction a thread combines before threads have to talk to each other.
    pub per_thread: PerThread,
    /// The scratch memory for the private arrays of all blocks together.
    pub scratch_bytes: i64,
    /// Whether the private arrays of neighbouring threads are interleaved there.
    pub interleaves_arrays: bool,
    /// The loads that `batch-loads` has a thread issue before it waits for any.
    pub loads_in_flight: i64,
    /// The same for 128-bit loads, where there are enough of them. The thread then also spends
    /// little on its loop and its addresses.
    pub wide_loads_in_flight: i64,

    // Nests of two levels, for `balance-nests`.
    /// When inner reductions along rows are split. Their unit is a block.
    pub row_split: Split,
    /// When inner reductions down columns are split. Their unit is a thread.
    pub column_split: Split,
    /// The same for a matrix product, which has tiles to lose by it.
    pub product_split: Split,
    /// The threads in a block that reduces parts of columns. With `None`, tiling chooses.
    pub column_block: Option<i64>,
    /// With so many columns, each goes to one thread.
    pub columns_for_threads: ByLength<i64>,
    /// With so many rows, each goes to one thread. With `None`, only short rows do, since
    /// neighbouring threads would be far apart in memory.
    pub rows_for_threads: Option<ByLength<i64>>,
    /// The threads that share a row. With `None`, it is [`Self::cooperative_block`].
    pub row_block: Option<ByLength<i64>>,

    // The iterations that one thread runs together, for `tile-nests`.
    /// The factors along the induction variable that steps through memory.
    pub fastest_tile: TileFactors,
    /// The factors along each of the other induction variables.
    pub slower_tile: TileFactors,
    /// The most iterations in a tile whose body has no loop, with scalar accesses.
    pub flat_tile_limit: i64,
    /// The most in a wide tile of a stencil with a large footprint, which all needs registers.
    pub large_footprint_limit: Option<i64>,
    /// The rows in the wide tile of a dense stencil, which is run row by row. With `None`, it gets
    /// the tile of any other stencil.
    pub swept_rows: Option<i64>,
    /// The most iterations in a tile whose body loops.
    pub looping_tile_limit: i64,
    /// Whether a one-dimensional nest whose body loops is tiled. On a GPU it has too few iterations
    /// as it is.
    pub tiles_looping_rows: bool,
    /// Whether a nest that reads the same rows many times stages them through workgroup memory.
    pub stages_tiles: bool,
    /// The most values that a thread of a staged nest carries through a reduction.
    pub most_staged_results: i64,
    /// Whether a block that goes over a row several times keeps it in registers.
    pub keeps_rows: bool,
    /// Whether a loop with 128-bit accesses takes the iterations at its edges too.
    /// Otherwise they are a second dispatch.
    pub guards_tails: bool,
    /// The threads that a launch must be left with, for a version whose threads take more. With
    /// `None`, there is no such version.
    pub large_launch: Option<i64>,
    /// Whether a load is widened although only some of its lanes are wanted.
    pub loads_gaps: bool,
    /// The block of a transposition.
    pub transposing_block: Option<[i64; 2]>,
    /// The block of a one-dimensional nest whose body loops.
    pub looping_row_block: Threads,
    /// The block of any other nest whose body loops, and of a stencil. With `None`, distribution
    /// chooses.
    pub tiled_block: Option<Threads>,

    /// Into how many private tables `privatize-histograms` divides the iterations.
    pub histogram_tables: i64,

    /// Whether `expand-bounds-checks` records the failures of several checks behind one branch.
    pub defers_failures: bool,
    /// Whether wide accesses are marked for `regroup-addresses`.
    pub regroups_addresses: bool,
    /// Whether quotients by one divisor share its reciprocal, and the many operands of a maximum
    /// share its care for NaNs.
    pub shares_float_work: bool,
    /// Whether the 64-bit fallback of a kernel divides in loops, since the device has no
    /// instruction.
    pub divides_in_loops: bool,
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
pub(crate) enum PerThread {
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

/// The iterations in a tile along one induction variable, by what neighbouring iterations have in
/// common.
#[derive(Clone, Copy)]
pub(crate) struct TileFactors {
    /// One element.
    pub single: i64,
    /// Overlapping footprints, as in a stencil.
    pub footprint: i64,
    /// A whole line of elements, as in a matrix product.
    pub repeated: i64,
}

impl Threads {
    pub fn on(self, target: &TargetInfo) -> i64 {
        match self {
            Self::Count(count) => count,
            Self::OneSubgroup => target.ask(|it| it.env.limits.subgroup_size.clamp(1, 64).into()),
        }
    }
}

impl<T> ByLength<T> {
    pub fn pick(self, is_known: bool) -> T {
        if is_known { self.known } else { self.unknown }
    }
}

pub(crate) struct Techniques {
    /// The iterations of a stencil that one thread runs in order, with register rotation. Each such
    /// run first loads a whole footprint.
    pub rotation: Option<i64>,
    /// Whether [`Profile::flat_tile_limit`] counts accesses, so that a tile with wide ones has more
    /// iterations.
    pub limits_accesses: bool,
    pub private_arrays: bool,
    pub paired_elements: bool,
    /// Whether a thread can lose its core while it holds a lock, so that those who wait should be
    /// slow to try again.
    pub yields_locks: bool,
}

impl Techniques {
    pub const NONE: Self = Self {
        rotation: None,
        limits_accesses: false,
        private_arrays: false,
        paired_elements: false,
        yields_locks: false,
    };
}
