//! What only a software driver gets. A reader of the GPU's schedule can skip this folder.

pub mod row_cache;

use crate::analysis::target::{Profile, TargetInfo};

/// Into how many tables a histogram is divided where each thread has its own.
pub(super) const THREAD_TABLES: i64 = 64;
/// The most bins of such a table.
pub(super) const THREAD_TABLE_BINS: i64 = 1024;

/// Whether a thread's own array is much quicker than a buffer, so that it pays to [cache
/// rows](row_cache) there and to count histograms there. naga has it filled with zeros, which then
/// takes the driver minutes to compile.
pub(super) fn favours_private_arrays(target: &TargetInfo) -> bool {
    Profile::of(target).software.private_arrays && !target.through_naga()
}

/// The iterations that make up for a private array. The time that the driver takes to compile one
/// grows faster than its length, and is seconds for a few thousand elements.
pub(super) fn iterations_to_repay(len: i64) -> i64 {
    len.saturating_mul(len) / 8
}
