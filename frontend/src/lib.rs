//! Gangplank's IR, with its MLIR parser, printer and verifier. Nothing here does I/O.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

pub mod affine;
pub mod attr;
pub mod build;
pub mod clauses;
pub mod diagnostic;
pub mod dialects;
pub mod enums;
pub mod eval;
mod intern;
pub mod ir;
pub mod layout;
pub mod op_def;
pub mod parse;
pub mod print;
pub mod resource;
pub mod signature;
pub mod source;
pub mod syntax;
pub mod target;
pub mod types;
pub mod verify;

pub use attr::Attr;
pub use build::Builder;
pub use diagnostic::{Diagnostic, Result};
pub use intern::intern_name;
pub use ir::{Block, Ir, Mapping, Module, NewOp, Op, Position, Region, Value, ValueDef, Values};
pub use op_def::{OpKind, Traits};
pub use parse::{ParseOptions, parse};
pub use print::{PrintOptions, print};
pub use source::{Loc, Source};
pub use types::{Type, TypeKind};
pub use verify::verify;
