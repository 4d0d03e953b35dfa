//! The library that `gangplank fc` links into Fortran programs. The crate is internal to Gangplank.
//!
//! It has no Rust interface. Compiled directives call the C functions in `entry`, and the program itself those in
//! `openacc` and `openmp`. All of them trust the addresses that they are given, as compiled Fortran does.

#![expect(unsafe_code, reason = "it exports C functions, which work on the program's memory")]

mod address;
mod clauses;
mod descriptor;
mod device;
mod devices;
mod entry;
mod failure;
mod host;
mod launch;
mod openacc;
mod openmp;
mod pointers;
mod process;
mod transfer;
