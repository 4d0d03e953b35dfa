//! What a function takes and gives, for a caller that has no compiler.

use serde::{Deserialize, Serialize};

use super::{Element, Origin, memref_width};
use crate::ScalarType;

/// A function that is called from outside the code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    pub name: String,
    pub role: Role,
    /// An index into [`HostCode::functions`](super::HostCode::functions).
    pub function: u32,
    pub origin: Origin,
    pub parameters: Vec<Parameter>,
    /// Indices into [`HostCode::types`](super::HostCode::types).
    pub results: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Public,
    /// It runs before the first call.
    Constructor,
    /// It runs when the program ends.
    Destructor,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// An index into [`HostCode::types`](super::HostCode::types).
    pub ty: u32,
    /// Whether it is a memref that the function may store to.
    pub is_written: bool,
}

/// A number, a vector or a complex number, or a memref of one of those.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueType {
    /// As MLIR writes it.
    pub text: String,
    /// The type of its scalars. With none, it can't cross to a caller.
    pub scalar: Option<ScalarType>,
    /// `None` for floats, and for integers that are signless.
    pub is_signed: Option<bool>,
    pub is_complex: bool,
    /// The shape of the vector, if it is or holds one.
    pub vector: Vec<u32>,
    pub memref: Option<MemRefType>,
}

impl ValueType {
    /// How many scalars an element has.
    pub fn lanes(&self) -> u32 {
        let parts = if self.is_complex { 2 } else { 1 };
        self.vector.iter().copied().fold(parts, u32::saturating_mul)
    }

    /// Whether it is one scalar. A caller has any other value as an array.
    pub fn is_scalar(&self) -> bool {
        self.memref.is_none() && self.vector.is_empty() && !self.is_complex
    }

    pub fn element(&self) -> Option<Element> {
        let lane_bits = match self.scalar? {
            ScalarType::I1 => 1,
            scalar => 8 * scalar.bytes(),
        };
        let lanes = self.lanes();
        Some(Element { lanes, lane_bits })
    }

    /// How many registers it takes.
    pub fn width(&self) -> usize {
        match &self.memref {
            Some(memref) => memref_width(memref.rank().unwrap_or(MemRefType::MAX_UNRANKED)),
            None => self.lanes() as usize,
        }
    }
}

/// What a type says of a memref. `None` is `?`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemRefType {
    /// An unranked memref has none.
    pub shape: Option<Vec<Option<i64>>>,
    pub layout: Layout,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    RowMajor,
    Strided {
        offset: Option<i64>,
        strides: Vec<Option<i64>>,
    },
    /// It is unranked, or has a map that strides can't express.
    Unknown,
}

impl MemRefType {
    /// An unranked memref has registers for this many dimensions.
    pub const MAX_UNRANKED: usize = 16;

    pub fn rank(&self) -> Option<usize> {
        self.shape.as_ref().map(Vec::len)
    }
}
