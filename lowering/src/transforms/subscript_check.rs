//! The arithmetic that a `gangplank.in_bounds` stands for.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Type, Value};

use crate::analysis::launch_expr::parameter;

/// How many definitions deep a subscript is read.
const MAX_DEPTH: u32 = 4;

/// A subscript and its limits, as `i32`s where those will do, and otherwise as `index`es.
#[derive(Clone, Copy)]
pub(crate) struct SubscriptCheck {
    pub(crate) index: Value,
    pub(crate) first: Value,
    /// How far the subscript is from `first`. Below that, it is too large as an unsigned number.
    pub(crate) distance: Value,
    /// How many subscripts are valid.
    pub(crate) count: Value,
}

impl SubscriptCheck {
    /// The subscript of a `gangplank.in_bounds`, the first valid one, and the end of those.
    pub(crate) fn operands(ir: &Ir, check: Op) -> [Value; 3] {
        ["index", "first", "end"].map(|name| ir.named_operand(check, name))
    }

    pub(crate) fn new(b: &mut Builder, operands @ [index, ..]: [Value; 3]) -> Self {
        let ty = if has_32_bits(b, index) {
            Type::I32
        } else {
            Type::INDEX
        };
        let [index, first, end] = operands.map(|value| b.cast(arith::INDEX_CAST, value, ty));
        Self {
            index,
            first,
            distance: b.sub(index, first),
            count: b.sub(end, first),
        }
    }

    pub(crate) fn passes(self, b: &mut Builder) -> Value {
        b.cmpi(IntPredicate::Ult, self.distance, self.count)
    }
}

/// Whether `value` is a narrow integer plus values of the launch, as a subscript from an array of
/// `i32` is. Its low 32 bits then show whether it is valid.
pub(crate) fn has_32_bits(ir: &Ir, value: Value) -> bool {
    has_32_bits_within(ir, value, MAX_DEPTH)
}

fn has_32_bits_within(ir: &Ir, value: Value, depth: u32) -> bool {
    let Some(op) = ir.defining_op(value) else {
        return false;
    };
    let is_small = |term| match ir.constant_int(term) {
        Some(constant) => i32::try_from(constant).is_ok(),
        None => parameter(ir, term).is_some(),
    };
    let is_narrow = |term| has_32_bits_within(ir, term, depth - 1);
    match (ir.kind(op), ir.operands(op)) {
        _ if depth == 0 => false,
        (arith::INDEX_CAST | arith::INDEX_CASTUI | arith::EXTSI | arith::EXTUI, &[source]) => {
            ir.ty(source).bits().is_some_and(|bits| bits <= 32) || is_narrow(source)
        }
        (arith::ADDI | arith::SUBI, &[lhs, rhs]) => {
            is_small(rhs) && is_narrow(lhs) || is_small(lhs) && is_narrow(rhs)
        }
        _ => false,
    }
}
