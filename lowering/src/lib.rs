//! Gangplank's pass manager and passes, from offload dialects down to the spirv dialect.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable interface.

pub mod pass;

pub use pass::{Anchor, Pass, PassContext};
