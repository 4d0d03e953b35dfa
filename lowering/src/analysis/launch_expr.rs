//! Which ops the host can compute before a launch, as the operations of a launch plan's
//! expressions.

use gangplank_abi::BinaryOp;
use gangplank_frontend::dialects::{arith, gangplank, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Ir, Op, OpKind, Type};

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
    match ir.kind(op) {
        arith::CONSTANT => ty.is_int_or_index(),
        arith::SELECT => ty.is_int_or_index(),
        arith::CMPI => {
            ir.ty(ir.operand(op, 0)).bits().is_none_or(|bits| bits > 1)
                && comparison(ir, op).is_some()
        }
        arith::INDEX_CAST | arith::EXTSI => {
            ty.bits().is_none_or(|bits| bits == 64) && ir.ty(ir.operand(op, 0)) != Type::I1
        }
        arith::ANDI | arith::ORI | arith::XORI => ty.is_int_or_index(),
        memref::DIM => ir.constant_int(ir.operand(op, 1)).is_some(),
        memref::CAST | gangplank::IS_ALIGNED | gangplank::OVERLAP | gangplank::PARAMETER => true,
        kind => {
            [Type::INDEX, Type::I64].contains(&ty)
                && signed_operation(kind).is_some_and(|(_, unsigned)| !unsigned)
        }
    }
}

/// The operation, whether to swap its operands, and whether to invert its result.
pub(crate) fn comparison(ir: &Ir, op: Op) -> Option<(BinaryOp, bool, bool)> {
    Some(match ir.get(op, "predicate")? {
        IntPredicate::Eq => (BinaryOp::Eq, false, false),
        IntPredicate::Ne => (BinaryOp::Eq, false, true),
        IntPredicate::Slt => (BinaryOp::Lt, false, false),
        IntPredicate::Sle => (BinaryOp::Le, false, false),
        IntPredicate::Sgt => (BinaryOp::Lt, true, false),
        IntPredicate::Sge => (BinaryOp::Le, true, false),
        _ => return None,
    })
}
