//! OpenACC and OpenMP, translated into the one parallel form and the data ops.
//!
//! A *compute construct*, such as `acc.parallel` or `omp.target`, goes through four steps, which
//! `convert` takes in order:
//!
//! 1. [`data`] puts data ops around it, and has its body use the device's memory.
//! 2. [`openacc`] or [`openmp`] reads its directives into a `nest`, which belongs to neither.
//! 3. `plan` decides how each loop and team runs, and who gets a copy of which variable.
//! 4. `launch` puts the outcome in compute regions.
//!
//! A *unit* is whatever runs code side by side with its like: a gang, a team or a thread.

mod accumulations;
mod atomics;
mod collisions;
mod convert;
pub mod data;
mod launch;
mod loops;
mod lost_sums;
mod nest;
pub mod openacc;
pub mod openmp;
mod operands;
mod plan;
mod recipe;
mod reductions;
mod variables;
pub mod verdicts;

pub use crate::analysis::alias::{ON_DEVICE, VARIABLE};

/// On an op that gives a memref: it is a construct's copy of a scalar, which the host doesn't get
/// back.
pub const FIRSTPRIVATE: &str = "gangplank.firstprivate";

/// On an op that gives a memref: it holds several arrays of the source. Its subscripts come from a
/// table of those, which is no sign that iterations meet.
pub const POOL: &str = "gangplank.pool";
