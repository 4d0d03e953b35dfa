//! From parallel loops to blocks and threads.

pub mod assign_dims;
pub mod balance;
pub mod collapse;
pub(crate) mod dims;
pub mod distribute;
pub mod fuse;
pub mod histogram;
pub(crate) mod host;
mod nest;
pub mod overwrite;
pub(crate) mod parallel_loop;
pub mod parameters;
pub(crate) mod profile;
pub mod promote;
pub mod serialize;
pub mod software;
mod storage;
pub mod tile;
pub mod window;
