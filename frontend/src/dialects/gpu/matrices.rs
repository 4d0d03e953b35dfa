//! `!gpu.mma_matrix`, a matrix whose elements are spread over the lanes of a subgroup in a way that
//! only the device knows, and the rules of its ops.

use std::fmt::{self, Display, Formatter};

use crate::dialects::gpu;
use crate::enums::MmaElementwise;
use crate::parse::Parser;
use crate::verify::Check;
use crate::{Diagnostic, Result, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixType {
    pub rows: u32,
    pub columns: u32,
    pub element: Type,
    pub role: MatrixRole,
}

/// The place of a matrix in `A * B + C`. The numbers are SPIR-V's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixRole {
    A = 0,
    B = 1,
    C = 2,
}

impl MatrixRole {
    pub const ALL: [Self; 3] = [Self::A, Self::B, Self::C];
}

impl From<MatrixType> for Type {
    fn from(matrix: MatrixType) -> Self {
        Self::new(TypeKind::Matrix(matrix))
    }
}

impl Type {
    pub fn as_matrix(self) -> Option<MatrixType> {
        if let TypeKind::Matrix(matrix) = *self.kind() {
            Some(matrix)
        } else {
            None
        }
    }
}

impl MatrixType {
    /// `16x8xf16`.
    pub(crate) fn parse_shape(p: &mut Parser, role: MatrixRole) -> Result<Self> {
        let loc = p.loc();
        let mut size = || {
            let size = u32::try_from(p.dimension()?).ok().filter(|&size| size > 0);
            p.times()?;
            size.ok_or_else(|| Diagnostic::new(loc, "a matrix has two positive sizes"))
        };
        let rows = size()?;
        let columns = size()?;
        let element = p.ty()?;
        if element.bits().is_none() {
            let message = format!("a matrix can't hold '{element}'");
            return Err(Diagnostic::new(loc, message));
        }
        Ok(Self {
            rows,
            columns,
            element,
            role,
        })
    }

    /// `<16x8xf16, "AOp">`.
    pub(crate) fn parse(p: &mut Parser) -> Result<Self> {
        p.within("<>", |p| {
            let matrix = Self::parse_shape(p, MatrixRole::A)?;
            p.expect(",")?;
            let loc = p.loc();
            let name = p.string()?;
            let mut roles = MatrixRole::ALL.into_iter();
            let role = roles.find(|role| format!("{role:?}Op") == name);
            let role = role.ok_or_else(|| Diagnostic::new(loc, "expected AOp, BOp or COp"))?;
            Ok(Self { role, ..matrix })
        })
    }
}

impl Display for MatrixType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self {
            rows,
            columns,
            element,
            role,
        } = self;
        write!(
            f,
            "!gpu.mma_matrix<{rows}x{columns}x{element}, \"{role:?}Op\">"
        )
    }
}

fn matrix(c: &Check, field: &str) -> MatrixType {
    c.ty(field).as_matrix().expect("the row requires it")
}

pub(super) fn access(c: &Check) -> Result<()> {
    let is_store = c.kind() == gpu::SUBGROUP_MMA_STORE_MATRIX;
    let memref = c.memref(if is_store { "dstMemref" } else { "srcMemref" });
    c.require(
        c.group("indices").len() == memref.rank(),
        "needs one index for each dimension of its memref",
    )?;
    let strides = memref.strided().map(|layout| layout.strides);
    c.require(
        strides.is_some_and(|strides| strides.last().is_none_or(|&last| last == Some(1))),
        "needs a memref whose last dimension has a stride of 1",
    )?;
    c.require(
        !is_store || matrix(c, "src").role == MatrixRole::C,
        "can store only a 'COp' matrix",
    )
}

pub(super) fn product(c: &Check) -> Result<()> {
    let [a, b, sum] = ["opA", "opB", "opC"].map(|field| matrix(c, field));
    c.require(
        [a.role, b.role, sum.role] == MatrixRole::ALL,
        "takes its operands in the order AOp, BOp, COp",
    )?;
    c.require(
        [a.rows, a.columns, b.columns] == [sum.rows, b.rows, sum.columns],
        "has operands whose shapes don't make a product",
    )?;
    let widens = |factor: MatrixType| {
        factor.element.is_float() == sum.element.is_float()
            && (factor.element == sum.element
                || factor.element.bits() < sum.element.bits()
                || factor.element.signless() == sum.element.signless())
    };
    c.require(
        widens(a) && widens(b),
        "needs an accumulator that can hold the elements of its factors",
    )
}

/// For the ops that take or give one element.
pub(super) fn element(c: &Check) -> Result<()> {
    let (scalar, whole) = match c.kind() {
        gpu::SUBGROUP_MMA_EXTRACT_THREAD_LOCAL => ("res", "matrix"),
        _ => ("value", "res"),
    };
    c.require(
        c.ty(scalar).signless() == matrix(c, whole).element.signless(),
        "needs a scalar of the matrix's element type",
    )
}

pub(super) fn elementwise(c: &Check) -> Result<()> {
    use MmaElementwise::*;
    let result = matrix(c, "res");
    let kind: MmaElementwise = c.ir.get(c.op, "opType").expect("the row requires it");
    let count = if matches!(kind, Negatef | Negates | Extf) {
        1
    } else {
        2
    };
    c.require(
        c.operands().len() == count,
        format_args!("takes {count} matrices"),
    )?;
    let is_on_floats = matches!(
        kind,
        Addf | Mulf | Subf | Maxf | Minf | Divf | Negatef | Extf
    );
    c.require(
        is_on_floats == result.element.is_float(),
        "is not for this type of element",
    )?;
    let fits = |ty: Type| match ty.as_matrix() {
        Some(from) if kind == Extf => {
            let element = result.element;
            MatrixType { element, ..from } == result
                && from.element.is_float()
                && from.element.bits() < element.bits()
        }
        from => from == Some(result),
    };
    c.require(
        c.types(c.operands()).all(fits),
        "has an operand that doesn't match its result",
    )
}
