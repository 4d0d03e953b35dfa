//! What the data clauses of `acc` and `omp` ops ask for, as the runtime's
//! [`DataActions`](gangplank_abi::DataActions).
//!
//! This is the one reader of clauses. The passes make data ops of what it says, and the Fortran
//! host makes calls.

pub mod openacc;
pub mod openmp;
