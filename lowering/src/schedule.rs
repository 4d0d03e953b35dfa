//! From parallel loops to blocks and threads.

pub mod assign_dims;
pub(crate) mod dims;
pub mod distribute;
pub(crate) mod host;
pub(crate) mod parallel_loop;
pub mod parameters;
pub mod serialize;
pub mod widen;
