//! From parallel loops to blocks and threads.

pub mod balance;
pub mod chunks;
mod contiguity;
pub mod distribute;
pub mod fuse;
pub mod histogram;
pub(crate) mod host;
mod nest;
pub mod overwrite;
pub mod parameters;
pub mod promote;
pub mod software;
mod storage;
pub mod tile;
