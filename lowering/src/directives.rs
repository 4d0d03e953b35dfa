//! OpenACC and OpenMP, translated into the one parallel form and the data ops.
//!
//! [`openacc`] and [`openmp`] only read their dialect into a nest. All that follows is shared:
//! `plan` decides how each loop and team runs and who gets which copies, and `launch` puts the
//! outcome in compute regions.

mod accumulations;
mod atomics;
mod collisions;
mod convert;
pub mod data;
mod launch;
pub(crate) mod loops;
mod lost_sums;
mod nest;
pub mod openacc;
pub mod openmp;
mod plan;
mod recipe;
mod reductions;
mod variables;

pub use crate::analysis::alias::{ON_DEVICE, VARIABLE};

/// On an op that gives a memref: it is a construct's copy of a scalar, which the host doesn't get
/// back.
pub const FIRSTPRIVATE: &str = "gangplank.firstprivate";
