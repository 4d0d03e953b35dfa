//! Keeps every access inside its memref, and inside the section of it that is on the device.
//!
//! Each subscript gets the cheapest of four treatments that its symbolic range allows.
//!
//! ```text
//! for i in 0..64:
//!   y[i] = 0         proved while compiling, if y has 64 elements
//!   x[i] = 0         checked at launch: the loop is sure to reach 63, so a shorter x is an error
//!   if y[i] > 0:
//!     z[i] = 0       guarded at launch: a shorter z may be right, so then a second version runs,
//!                    which tests the subscript on the device
//!   w[k[i]] = 0      tested on the device, in both versions
//! ```
//!
//! [`nests`] treats loop nests before they are scheduled, while their bounds are plain to see.
//! Explicit kernels, and nests with vector accesses, are treated in two steps: [`hoist`] leaves
//! what it can to the launch, and [`kernels`] does the rest. [`expand`] turns the tests on the
//! device into plain code.

pub mod expand;
pub mod hoist;
pub mod kernels;
mod launch;
pub mod nests;
mod protect;
mod relevance;
pub mod unused_loads;
