//! Gangplank's passes, from offload dialects down to the spirv dialect. Start reading at
//! [`pipeline`].
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

// What a pass is, how passes are run, and their order.
pub mod manager;
pub mod pass;
pub mod pipeline;

// What every stage may use. Analyses read the IR, and transforms rewrite it.
pub mod analysis;
pub mod transforms;

// The stages, in the order in which a program meets them. No stage imports another.
pub mod tensors;

pub mod directives;

pub mod offload;

pub mod bounds;

pub mod schedule;

pub mod kernel;

pub mod legalize;

pub mod workarounds;

pub mod to_spirv;

pub use pass::{Anchor, Pass, PassContext};
