//! `gangplank fc`: Fortran with OpenACC or OpenMP, through flang. The crate is internal to
//! Gangplank.

pub mod calls;
mod concurrent;
mod counted_loops;
mod device;
#[cfg(unix)]
pub mod driver;
pub mod fir;
pub mod host;
mod kernels;
mod launcher;
mod loop_counters;
mod private_counters;
mod region;
mod routines;
mod scratch;
mod target_sharing;
mod translate;
mod unit;
mod wide_floats;

pub use kernels::{BUNDLE, Outlined};
pub use translate::{Options, SECTION, Stored, Translated, compile, link};
