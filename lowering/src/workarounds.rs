//! What only a driver with a bug gets. A reader of the pipeline can skip this folder.
//!
//! [`Workarounds`] describes each bug. The two about loops, and the size of a kernel, take a pass
//! each. The others are a line or two where the op is lowered, behind `works_around`.
//!
//! [`Workarounds`]: gangplank_abi::Workarounds

pub mod hlsl;
pub mod loop_cap;
pub mod loop_exits;
pub mod shared_routines;
