//! Each file here compiles a family of ops.

mod affine;
mod calls;
mod complex;
mod control;
mod data;
mod memory;
mod offloading;
mod parallel;
mod print;
mod scalar;
mod vector;
mod vector_memory;
mod views;

pub use self::control::Exit;
pub use self::memory::{address_space, constant_bytes};
pub use self::parallel::Combine;
