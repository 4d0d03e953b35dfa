//! Gangplank's pass manager and passes, from offload dialects down to the spirv dialect.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable interface.

pub mod analysis;
pub mod bounds;
pub mod collectives;
pub mod directives;
pub mod kernel;
pub mod legalize;
pub mod manager;
pub mod offload;
pub mod pass;
pub mod pipeline;
pub mod reduction;
pub mod registry;
pub mod schedule;
pub mod to_spirv;
pub mod transforms;
pub mod workarounds;

pub use pass::{Anchor, Pass, PassContext};
