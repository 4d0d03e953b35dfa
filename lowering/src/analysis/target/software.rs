//! The schedule of a software driver, which runs kernels on the CPU.
//!
//! Such a driver runs a subgroup as the lanes of one vector, and a block on one core. It pays for
//! each access of each thread and for each barrier, while a thread's own memory is cheap. So it
//! wants few threads, with tiles as large as the code can be.

use super::profile::{ByLength, PerThread, Profile, Split, Techniques, Threads, TileFactors};

pub(super) const PROFILE: Profile = Profile {
    // Threads that wait for each other are costly on a CPU, which runs them in turns.
    cooperative_block: 64,
    independent_block: 256,
    // One vector of threads, which then walks through memory in order.
    reduction_block: Threads::OneSubgroup,
    finishing_block: 16,
    default_grid: 64,
    longest_whole_grid: u32::MAX,
    per_thread: PerThread::Fixed {
        usual: 1024,
        costly: 32,
    },
    scratch_bytes: 32 << 20,
    interleaves_arrays: false,
    loads_in_flight: 1,
    wide_loads_in_flight: 1,

    row_split: Split {
        units: 1 << 4,
        least_work: 1 << 14,
    },
    // Columns that are walked in short stretches also stay in the cache.
    column_split: Split {
        units: 1 << 14,
        least_work: 128,
    },
    product_split: Split {
        units: 1 << 14,
        least_work: 128,
    },
    column_block: None,
    columns_for_threads: ByLength {
        known: 64,
        unknown: 1024,
    },
    rows_for_threads: Some(ByLength {
        known: 64,
        unknown: 1024,
    }),
    row_block: None,

    fastest_tile: TileFactors {
        single: 1,
        footprint: 16,
        repeated: 32,
    },
    slower_tile: TileFactors {
        single: 4,
        footprint: 16,
        repeated: 32,
    },
    // Each access is much code for the driver to compile.
    flat_tile_limit: 32,
    large_footprint_limit: None,
    swept_rows: None,
    looping_tile_limit: 256,
    tiles_looping_rows: true,
    stages_tiles: false,
    most_staged_results: 0,
    keeps_rows: false,
    guards_tails: false,
    large_launch: None,
    loads_gaps: false,
    transposing_block: None,
    looping_row_block: Threads::OneSubgroup,
    tiled_block: Some(Threads::OneSubgroup),

    histogram_tables: 1024,
    defers_failures: false,
    regroups_addresses: false,
    shares_float_work: false,
    divides_in_loops: false,
    // So few threads run at once that they seldom meet.
    combines_atomics: false,

    software: Techniques {
        rotation: Some(64),
        limits_accesses: true,
        private_arrays: true,
        paired_elements: true,
        yields_locks: true,
    },
};
