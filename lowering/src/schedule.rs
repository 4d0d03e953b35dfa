//! From parallel loops to blocks and threads.

pub mod assign_dims;
mod dims;
pub mod distribute;
mod host;
mod parallel_loop;
pub mod serialize;
pub mod widen;
