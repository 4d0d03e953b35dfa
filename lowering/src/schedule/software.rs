//! What only a software driver gets. A reader of the GPU's schedule can skip this folder.
//!
//! Such a driver runs a subgroup as the lanes of one vector, and a block on one core. It pays for each access of each
//! thread and for each barrier, while a thread's own memory is cheap. So it wants few threads, with tiles as large as
//! the code can be.

pub(super) mod march;
pub mod row_cache;

use gangplank_abi::{Capability, Target};

use super::profile::{ByLength, Fold, Profile, Split, Threads, TileFactors};

pub(super) const PROFILE: Profile = Profile {
    // Threads that wait for each other are costly on a CPU, which runs them in turns.
    cooperative_block: 64,
    independent_block: 256,
    // One vector of threads, which then walks through memory in order.
    reduction_block: Threads::OneSubgroup,
    finishing_block: 16,
    default_grid: 64,
    longest_whole_grid: u32::MAX,
    fold: Fold::Fixed { usual: 1024, costly: 32 },

    row_split: Split { units: 1 << 4, least_work: 1 << 14 },
    // Columns that are walked in short stretches also stay in the cache.
    column_split: Split { units: 1 << 14, least_work: 128 },
    columns_for_threads: ByLength { known: 64, unknown: 1024 },
    rows_for_threads: Some(ByLength { known: 64, unknown: 1024 }),
    row_block: None,

    fastest_tile: TileFactors { single: 1, window: 16, repeated: 32 },
    slower_tile: TileFactors { single: 4, window: 16, repeated: 32 },
    // Each access is much code for the driver to compile.
    flat_tile_limit: 32,
    looping_tile_limit: 256,
    tiles_looping_rows: true,
    stages_tiles: false,
    peels_edges: true,
    transposing_block: None,
    looping_row_block: Threads::OneSubgroup,
    tiled_block: Some(Threads::OneSubgroup),

    histogram_tables: 1024,
    // So few threads run at once that they seldom meet.
    combines_atomics: false,

    software: Techniques {
        march: Some(64),
        limits_accesses: true,
        private_arrays: true,
        paired_elements: true,
        yields_locks: true,
    },
};

pub(crate) struct Techniques {
    /// The iterations of a stencil that one thread [marches](march) through. Each march first loads a whole window.
    pub march: Option<i64>,
    /// Whether [`Profile::flat_tile_limit`] counts accesses, so that a tile with wide ones has more iterations.
    pub limits_accesses: bool,
    private_arrays: bool,
    paired_elements: bool,
    /// Whether a thread can lose its core while it holds a lock, so that those who wait should be slow to try again.
    pub yields_locks: bool,
}

/// Into how many tables a histogram is divided where each thread has its own.
pub(super) const THREAD_TABLES: i64 = 64;
/// The most bins of such a table.
pub(super) const THREAD_TABLE_BINS: i64 = 1024;

impl Techniques {
    pub const NONE: Self = Self {
        march: None,
        limits_accesses: false,
        private_arrays: false,
        paired_elements: false,
        yields_locks: false,
    };
}

/// Whether a thread's own array is much quicker than a buffer, so that it pays to [cache rows](row_cache) there and to
/// count histograms there. naga has it filled with zeros, which then takes the driver minutes to compile.
pub(super) fn favours_private_arrays(target: &Target) -> bool {
    Profile::of(target).software.private_arrays && !target.device.through_naga
}

/// The iterations that make up for a private array. The time that the driver takes to compile one grows faster than
/// its length, and is seconds for a few thousand elements.
pub(super) fn iterations_to_repay(len: i64) -> i64 {
    len.saturating_mul(len) / 8
}

/// Whether four 32-bit elements move as two `i64`s. The driver pays for each component, whatever its width.
pub(crate) fn moves_pairs(target: &Target) -> bool {
    Profile::of(target).software.paired_elements && !target.device.through_naga && target.has(Capability::Int64)
}
