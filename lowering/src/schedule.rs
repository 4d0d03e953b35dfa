//! From parallel loops to blocks and threads.
//!
//! A *nest* is a parallel loop at the top of a compute region, with the loops inside it. Most
//! passes here rewrite nests into faster ones, often as [versions](nest) among which each launch
//! chooses. They are optimizations, and can be read in any order. [`distribute`] comes last and is
//! the one that a program can't do without: it turns each nest into the code of one thread.

pub mod balance;
pub mod batch_loads;
mod conditions;
mod contiguity;
pub mod distribute;
pub mod estimate;
pub mod fuse;
pub mod histogram;
mod host;
mod loops;
pub mod matrix_units;
mod nest;
pub mod overwrite;
pub mod parameters;
pub mod promote;
mod reducer;
pub mod software;
mod storage;
pub mod tile;
