//! How an integer is defined, in the few forms that matter to its range. Every domain starts here,
//! so that none has to know the ops.

use gangplank_abi::{BinaryOp, Expr};
use gangplank_frontend::dialects::{arith, gpu, scf};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::{Ir, OpKind, Value, ValueDef};

use crate::analysis::flow::{counts_unsigned, incoming, induction_bounds};
use crate::analysis::launch_expr::{parameter, signed_operation};

pub(super) enum Formula<'a> {
    Constant(i64),
    /// The runtime works it out at each launch.
    Parameter(&'a Expr),
    /// An op of this kind gives a thread's id, or the size of its block or grid, along this axis.
    Position(OpKind, u32),
    /// An induction variable, which its loop compares as a signed number.
    Induction(scf::Bounds),
    UnsignedInduction(scf::Bounds),
    /// A cast that extends the sign, or that truncates.
    Cast(Value),
    /// A cast that extends with zeros, or that truncates.
    UnsignedCast(Value),
    /// If the condition holds, the first of the two values, and otherwise the second.
    Choice(Value, [Value; 2]),
    /// The result of the operation, wrapped to the width of the type.
    Signed(BinaryOp, [Value; 2]),
    /// An unsigned op, which agrees with the signed operation where neither operand is negative.
    Unsigned(BinaryOp, [Value; 2]),
    Opaque,
}

impl<'a> Formula<'a> {
    pub(super) fn of(ir: &'a Ir, value: Value) -> Self {
        Self::read(ir, value).unwrap_or(Self::Opaque)
    }

    fn read(ir: &'a Ir, value: Value) -> Option<Self> {
        let op = match ir.def(value) {
            ValueDef::Result(op, _) => op,
            ValueDef::Argument(block, at) => {
                let owner = ir.block_owner(block)?;
                let bounds = *induction_bounds(ir, owner).get(at as usize)?;
                return Some(if counts_unsigned(ir, owner) {
                    Self::UnsignedInduction(bounds)
                } else {
                    Self::Induction(bounds)
                });
            }
        };
        Some(match (ir.kind(op), ir.operands(op)) {
            (arith::CONSTANT, _) => Self::Constant(ir.constant_int(value)?),
            (
                gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM,
                _,
            ) => Self::Position(ir.kind(op), ir.get::<Axis>(op, "dimension")? as u32),
            (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => Self::Cast(source),
            (arith::INDEX_CASTUI | arith::EXTUI, &[source]) => Self::UnsignedCast(source),
            (arith::SELECT | scf::IF, &[condition, ..]) => {
                Self::Choice(condition, incoming(ir, value)?[..].try_into().ok()?)
            }
            (kind, &[lhs, rhs]) => match signed_operation(kind)? {
                (operation, false) => Self::Signed(operation, [lhs, rhs]),
                (operation, true) => Self::Unsigned(operation, [lhs, rhs]),
            },
            _ => Self::Parameter(parameter(ir, value)?),
        })
    }
}
