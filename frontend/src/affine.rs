//! Affine expressions, maps and sets.

use std::sync::Arc;

use crate::types::{Extent, StridedLayout};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Const(i64),
    Dim(u32),
    Symbol(u32),
    Binary(AffineOp, Arc<[AffineExpr; 2]>),
}

impl AffineExpr {
    pub(crate) fn has_dims(&self) -> bool {
        match self {
            Self::Binary(_, sides) => sides.iter().any(Self::has_dims),
            _ => matches!(self, Self::Dim(_)),
        }
    }

    /// Visits each mention of a dimension or symbol from left to right, by its place among all the
    /// map's operands.
    pub(crate) fn for_each_input(&self, dims: u32, visit: &mut impl FnMut(u32)) {
        match self {
            Self::Const(_) => {}
            Self::Dim(position) => visit(*position),
            Self::Symbol(position) => visit(dims + position),
            Self::Binary(_, sides) => {
                for side in sides.iter() {
                    side.for_each_input(dims, visit);
                }
            }
        }
    }

    /// Adds `factor` times this expression to `layout`, if it is linear. A symbol makes what it
    /// touches dynamic.
    fn add_to(&self, layout: &mut StridedLayout, factor: Extent) -> Option<()> {
        let scaled = |expr: &Self| {
            if let Self::Const(value) = *expr {
                value.checked_mul(factor?)
            } else {
                None
            }
        };
        let (total, term) = match self {
            Self::Dim(dim) => (&mut layout.strides[*dim as usize], factor),
            Self::Binary(AffineOp::Add, sides) => {
                return sides
                    .iter()
                    .try_for_each(|side| side.add_to(layout, factor));
            }
            Self::Binary(AffineOp::Mul, sides) if !sides[1].has_dims() => {
                return sides[0].add_to(layout, scaled(&sides[1]));
            }
            _ if self.has_dims() => return None,
            _ => (&mut layout.offset, scaled(self)),
        };
        *total = total
            .zip(term)
            .and_then(|(total, term)| total.checked_add(term));
        Some(())
    }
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
            results: (dims - results..dims)
                .map(|dim| AffineExpr::Dim(dim as u32))
                .collect(),
        }
    }

    pub fn is_identity(&self) -> bool {
        self.results
            .iter()
            .cloned()
            .eq((0..self.dims).map(AffineExpr::Dim))
    }

    /// The map as strides, if it has one result that is linear in its dimensions.
    pub(crate) fn to_strided(&self) -> Option<StridedLayout> {
        let [only] = &self.results[..] else {
            return None;
        };
        let mut layout = StridedLayout {
            strides: smallvec::smallvec![Some(0); self.dims as usize],
            offset: Some(0),
        };
        only.add_to(&mut layout, Some(1)).map(|()| layout)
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
