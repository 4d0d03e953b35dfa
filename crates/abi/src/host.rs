//! Host code: a program's functions, compiled for a small register machine.
//!
//! A *register* is 64 bits, and each call of a function has a *frame* of them. A value takes a run
//! of registers: one for a scalar, one for each lane of a vector, and a *descriptor* for a memref.
//! Nearly every op becomes arithmetic and moves on those. What needs memory, a device or text is a
//! [`Step`].
//!
//! A bundle stores all this as it is declared here, without names. So a new variant goes at the end
//! of its enum, and nothing else changes without a new version of the format.

mod extents;
mod instruction;
mod register;
mod signature;
mod verify;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::extents::{Extents, dot, get_all, positions, row_major_strides};
pub use self::instruction::{
    Bounds, Call, ComplexFunction, DataClause, Directive, Instruction, Label, LaunchArgument,
    Lifetime, Number, Piece, Reshape, ScalarAccess, Shape, Step,
};
pub use self::register::{Element, HEADER, Int, Reg, Registers, memref_width};
pub use self::signature::{Export, Layout, MemRefType, Parameter, Role, ValueType};

/// Names a place in the source. It is a byte offset, which only [`HostCode::describe`] or the
/// source itself can explain.
pub type Origin = u32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HostCode {
    pub functions: Vec<Function>,
    pub exports: Vec<Export>,
    /// What the exports take and give.
    pub types: Vec<ValueType>,
    /// The width of an `index` in their signatures.
    pub index_bits: u32,
    /// The name of each offload that a [`Step::Launch`] numbers.
    pub offloads: Vec<String>,
    /// The first contents of each global that a [`Step::Global`] numbers: its elements in row-major
    /// order, or one that stands for all. A bundle has each in a file of its own.
    #[serde(skip)]
    pub globals: Vec<Arc<[u8]>>,
    /// Whether some global holds memrefs, so that what a call allocates may be of use after it.
    pub keeps_allocations: bool,
    pub files: Vec<String>,
    /// In the order of their origins.
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub code: Vec<Instruction>,
    /// In step with `code`.
    pub origins: Vec<Origin>,
    /// A new frame: constants, and zeros. The parameters come first.
    pub frame: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Place {
    pub origin: Origin,
    /// An index into [`HostCode::files`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

impl HostCode {
    /// The functions that an application may call.
    pub fn public(&self) -> impl Iterator<Item = &Export> {
        self.exports.iter().filter(|it| it.role == Role::Public)
    }

    pub fn parameter_types(&self, export: &Export) -> impl Iterator<Item = &ValueType> {
        let numbers = export.parameters.iter().map(|parameter| parameter.ty);
        numbers.map(|number| &self.types[number as usize])
    }

    pub fn result_types(&self, export: &Export) -> impl Iterator<Item = &ValueType> {
        let numbers = export.results.iter();
        numbers.map(|&number| &self.types[number as usize])
    }

    /// The function's type as MLIR writes it: `(index, memref<?xf32>) -> f32`.
    pub fn signature(&self, export: &Export) -> String {
        let inputs: Vec<_> = self.parameter_types(export).map(|it| &*it.text).collect();
        let results: Vec<_> = self.result_types(export).map(|it| &*it.text).collect();
        match results[..] {
            [only] if !only.starts_with('(') => format!("({}) -> {only}", inputs.join(", ")),
            _ => format!("({}) -> ({})", inputs.join(", "), results.join(", ")),
        }
    }

    /// `file:line:column`.
    pub fn describe(&self, origin: Origin) -> Option<String> {
        let at = self.places.binary_search_by_key(&origin, |it| it.origin);
        let place = self.places[at.ok()?];
        let file = self.files.get(place.file as usize)?;
        Some(format!("{file}:{}:{}", place.line, place.column))
    }
}
