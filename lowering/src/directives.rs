//! OpenACC and OpenMP, translated into the one parallel form and the data ops.
//!
//! [`openacc`] and [`openmp`] only read their dialect into a nest. All that follows is shared: `plan` decides how
//! each loop and team runs and who gets which copies, and `launch` puts the outcome in compute regions.

mod alias;
mod atomics;
mod convert;
pub mod data;
mod dependence;
mod launch;
pub(crate) mod loops;
mod nest;
pub mod openacc;
pub mod openmp;
mod plan;
mod recipe;
mod reductions;
mod variables;
