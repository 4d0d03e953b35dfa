//! Gangplank's runtime as a C library. `include/gangplank.h` is its interface and its
//! documentation.
//!
//! # Safety
//!
//! Every function relies on C's usual contract, which the header states: a pointer is null, or is
//! valid for what the function does with it. A handle came from this library and has not been
//! freed.

#![allow(
    unsafe_code,
    clippy::missing_safety_doc,
    reason = "this is the boundary, and its one contract is above"
)]

mod buffer;
mod call;
mod device;
mod pointer;
mod program;
mod scalar;
mod status;

use std::ffi::c_char;

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
