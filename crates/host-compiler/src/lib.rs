//! Compiles a program's host functions to [host code](gangplank_abi::host), which the runtime runs.
//!
//! [`compile_exports`] does that for a bundle. The CPU reference uses the same [`Compiler`] with an
//! [`Extension`], which adds the ops of kernels and the checker's code.
//!
//! An op that cannot be run compiles to code that fails, so it is an error only if it is reached.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod arithmetic;
mod compiler;
mod emit;
mod exports;
mod extension;
mod ops;
pub mod slot;
pub mod written;

pub use self::compiler::{Compiled, Compiler, Entry, Program};
pub use self::exports::{compile_exports, memref_type};
pub use self::extension::{Access, AccessKind, Extension, Iterations};
pub use self::ops::{Combine, Exit, address_space, constant_bytes};
