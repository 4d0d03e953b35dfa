//! Affine expressions, maps and sets.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Const(i64),
    Dim(u32),
    Symbol(u32),
    Binary(AffineOp, Arc<[AffineExpr; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

impl AffineOp {
    /// Those that bind more tightly than `+`.
    pub(crate) const PRODUCTS: [Self; 4] = [Self::Mul, Self::Mod, Self::FloorDiv, Self::CeilDiv];

    pub(crate) fn token(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Mul => "*",
            Self::Mod => "mod",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: u32,
    pub symbols: u32,
    pub results: Vec<AffineExpr>,
}

impl AffineMap {
    /// The last `results` of `dims` dimensions, in order.
    pub fn minor_identity(dims: usize, results: usize) -> Self {
        Self {
            dims: dims as u32,
            symbols: 0,
            results: (dims - results..dims).map(|dim| AffineExpr::Dim(dim as u32)).collect(),
        }
    }

    pub fn is_identity(&self) -> bool {
        self.symbols == 0 && self.results.iter().cloned().eq((0..self.dims).map(AffineExpr::Dim))
    }

    /// How many operands it takes.
    pub fn inputs(&self) -> usize {
        (self.dims + self.symbols) as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    pub dims: u32,
    pub symbols: u32,
    pub constraints: Vec<Constraint>,
}

/// `expr == 0` or `expr >= 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub expr: AffineExpr,
    pub equality: bool,
}
