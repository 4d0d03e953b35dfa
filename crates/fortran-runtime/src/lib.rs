//! The library that `gangplank fc` links into Fortran programs. The crate is internal to Gangplank.
//!
//! It has no Rust interface. Compiled directives call the C functions in `entry`, and the program
//! itself those in `openacc` and `openmp`. All of them trust the addresses that they are given, as
//! compiled Fortran does. A routine with a standard name is exported as `__wrap_NAME`, so that it
//! doesn't clash with another OpenMP runtime's.

#![expect(
    unsafe_code,
    reason = "it exports C functions, which work on the program's memory"
)]

mod address;
mod association;
mod check;
mod clauses;
mod components;
mod descriptor;
mod device;
mod devices;
mod entry;
mod failure;
mod floats;
mod host;
mod launch;
mod mpi;
mod openacc;
mod openmp;
mod output;
mod pending;
mod pointers;
mod process;
mod profile;
mod queues;
mod transfer;
