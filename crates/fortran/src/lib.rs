//! `gangplank fc`: Fortran with OpenACC or OpenMP, through flang. The crate is internal to
//! Gangplank.
//!
//! flang turns a source file into *FIR*, its dialect of MLIR, in which the directives are `acc` and
//! `omp` ops. This crate rewrites that FIR, and has flang make an object of the result. `translate`
//! has the order of the steps:
//!
//! 1. `repair` and `concurrent` bring flang's output into the form that the rest expects.
//! 2. `region` copies each compute construct into a function of its own.
//! 3. `device` translates that function into the core dialects, and `kernels` runs the usual passes
//!    on it.
//! 4. `launcher` turns what those leave for the host into calls of the runtime.
//! 5. `host` does that for all other directives, and keeps a version of each construct that runs
//!    without a device.
//! 6. `trim` leaves flang no more to read than it needs.
//!
//! `driver` is the command around all this, and `check` has what `--check` changes.

pub mod calls;
pub mod check;
mod concurrent;
mod device;
#[cfg(unix)]
pub mod driver;
pub mod fir;
pub mod host;
mod kernels;
mod launcher;
mod region;
mod repair;
mod routines;
mod scratch;
mod translate;
mod trim;
mod unit;
mod wide_floats;

pub use kernels::Outlined;
pub use translate::{Fir, SECTION, Settings, Stored, Translated, compile, link};
