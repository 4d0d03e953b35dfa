//! The schedule of a GPU.
//!
//! A GPU hides the latency of memory behind other threads. So it wants tens of thousands of them,
//! each with few registers, and neighbouring threads on neighbouring addresses.

use super::profile::{ByLength, PerThread, Profile, Split, Techniques, Threads, TileFactors};

pub(super) const PROFILE: Profile = Profile {
    cooperative_block: 256,
    independent_block: 256,
    // A thread's loads are then so close together that they can share an address.
    reduction_block: Threads::Count(64),
    finishing_block: 256,
    // With 256 threads each, these fill the largest cards.
    default_grid: 1024,
    longest_whole_grid: 255,
    per_thread: PerThread::FillGrid {
        blocks: 4096,
        least: 4,
    },
    // This gives 4 KiB to each of 65,536 threads.
    scratch_bytes: 256 << 20,
    interleaves_arrays: true,
    loads_in_flight: 4,
    wide_loads_in_flight: 16,

    row_split: Split {
        units: 1 << 10,
        least_work: 2048,
    },
    column_split: Split {
        units: 1 << 18,
        least_work: 32,
    },
    product_split: Split {
        units: 1 << 16,
        least_work: 32,
    },
    // The threads of so small a block mostly have the same part, and so the same loop.
    column_block: Some(64),
    columns_for_threads: ByLength {
        known: 1024,
        unknown: 1024,
    },
    rows_for_threads: None,
    // Rows whose length only the device knows, such as a sparse matrix's, are mostly short.
    row_block: Some(ByLength {
        known: 128,
        unknown: 32,
    }),

    // Neighbouring threads take neighbouring elements, so that their accesses coalesce.
    fastest_tile: TileFactors {
        single: 1,
        footprint: 1,
        repeated: 1,
    },
    slower_tile: TileFactors {
        single: 4,
        footprint: 4,
        repeated: 8,
    },
    flat_tile_limit: 16,
    large_footprint_limit: Some(8),
    swept_rows: Some(8),
    looping_tile_limit: 32,
    tiles_looping_rows: false,
    stages_tiles: true,
    most_staged_results: 64,
    keeps_rows: true,
    guards_tails: true,
    large_launch: Some(132 * 256),
    loads_gaps: true,
    // 32 neighbouring threads must fill whole sectors both ways.
    transposing_block: Some([8, 32]),
    // A thread that loops is work enough, and small blocks spread over more cores.
    looping_row_block: Threads::Count(64),
    tiled_block: None,

    histogram_tables: 1024,
    defers_failures: true,
    regroups_addresses: true,
    shares_float_work: true,
    divides_in_loops: true,
    combines_atomics: true,

    software: Techniques::NONE,
};

/// A thread of Intel's GPUs has at most 128 registers, which is half of what AMD's and NVIDIA's have.
pub(super) const WITH_FEW_REGISTERS: Profile = Profile {
    wide_loads_in_flight: 4,
    large_footprint_limit: Some(4),
    swept_rows: None,
    most_staged_results: 16,
    looping_tile_limit: 16,
    ..PROFILE
};
