//! Integer ops as the operations of launch expressions.

use gangplank_abi::BinaryOp;
use gangplank_frontend::OpKind;
use gangplank_frontend::dialects::arith;

/// The operation that an arith op does, and whether that holds only for operands that are not negative.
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
