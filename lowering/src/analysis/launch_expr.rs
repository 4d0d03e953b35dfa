//! Which ops the host can compute before a launch. A launch plan holds such a computation as a
//! *launch expression*, an [`Expr`] over the arguments and the sizes of the launch.

use gangplank_abi::{BinaryOp, Expr};
use gangplank_frontend::dialects::{arith, gangplank, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Ir, Op, OpKind, Type, Value};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The conditions that a rewrite needs to hold at launch.
pub(crate) type Assumptions = IndexSet<Expr, FxBuildHasher>;

/// The expression that gives `value`, if it is a `gangplank.parameter`.
pub(crate) fn parameter(ir: &Ir, value: Value) -> Option<&Expr> {
    ir.attr(ir.defined_by(value, gangplank::PARAMETER)?, "value")?
        .as_expr()
}

/// The operation that an arith op does, and whether that holds only for operands that are not
/// negative.
pub(crate) fn signed_operation(kind: OpKind) -> Option<(BinaryOp, bool)> {
    Some(match kind {
        arith::ADDI => (BinaryOp::Add, false),
        arith::SUBI => (BinaryOp::Sub, false),
        arith::MULI => (BinaryOp::Mul, false),
        arith::DIVSI => (BinaryOp::Div, false),
        arith::CEILDIVSI => (BinaryOp::CeilDiv, false),
        arith::FLOORDIVSI => (BinaryOp::FloorDiv, false),
        arith::REMSI => (BinaryOp::Rem, false),
        arith::MINSI => (BinaryOp::Min, false),
        arith::MAXSI => (BinaryOp::Max, false),
        arith::ANDI => (BinaryOp::And, false),
        arith::ORI => (BinaryOp::Or, false),
        arith::XORI => (BinaryOp::Xor, false),
        arith::SHLI => (BinaryOp::Shl, false),
        arith::SHRSI => (BinaryOp::Shr, false),
        arith::DIVUI => (BinaryOp::Div, true),
        arith::CEILDIVUI => (BinaryOp::CeilDiv, true),
        arith::REMUI => (BinaryOp::Rem, true),
        arith::MINUI => (BinaryOp::Min, true),
        arith::MAXUI => (BinaryOp::Max, true),
        arith::SHRUI => (BinaryOp::Shr, true),
        _ => return None,
    })
}

/// Whether a plan can say what `op` computes, given that it can say that of its operands.
pub(crate) fn is_expressible(ir: &Ir, op: Op) -> bool {
    let Some(ty) = ir.results(op).next().map(|result| ir.ty(result)) else {
        return false;
    };
    match (ir.kind(op), ir.operands(op)) {
        (arith::CONSTANT | arith::SELECT | arith::ANDI | arith::ORI | arith::XORI, _) => {
            ty.is_int_or_index()
        }
        (arith::CMPI, _) => comparison(ir, op).is_some(),
        (arith::INDEX_CAST | arith::EXTSI, &[source]) => {
            ty.bits().is_none_or(|bits| bits == 64) && ir.ty(source) != Type::I1
        }
        (memref::DIM, &[_, dimension]) => ir.constant_int(dimension).is_some(),
        (memref::CAST | gangplank::IS_ALIGNED | gangplank::OVERLAP | gangplank::PARAMETER, _) => {
            true
        }
        (kind, _) => {
            [Type::INDEX, Type::I64].contains(&ty)
                && signed_operation(kind).is_some_and(|(_, unsigned)| !unsigned)
        }
    }
}

/// An `arith.cmpi` as an operation, the operands to give it, and whether to invert its result.
/// Expressions have no unsigned comparisons, and no `i1` whose `true` is -1.
pub(crate) fn comparison(ir: &Ir, op: Op) -> Option<(BinaryOp, [Value; 2], bool)> {
    let [lhs, rhs] = ir.operands(op).try_into().ok()?;
    Some(match ir.get(op, "predicate")? {
        _ if matches!(ir.ty(lhs).bits(), Some(..=1)) => return None,
        IntPredicate::Eq => (BinaryOp::Eq, [lhs, rhs], false),
        IntPredicate::Ne => (BinaryOp::Eq, [lhs, rhs], true),
        IntPredicate::Slt => (BinaryOp::Lt, [lhs, rhs], false),
        IntPredicate::Sle => (BinaryOp::Le, [lhs, rhs], false),
        IntPredicate::Sgt => (BinaryOp::Lt, [rhs, lhs], false),
        IntPredicate::Sge => (BinaryOp::Le, [rhs, lhs], false),
        _ => return None,
    })
}
