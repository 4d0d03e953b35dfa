//! The ways of combining values that we know to be associative and commutative, and to have an
//! identity.

use gangplank_frontend::attr::{sign_extend, truncate};
use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::{AllReduceOperation, AtomicRmwKind, FloatPredicate, IntPredicate};
use gangplank_frontend::{
    Attr, Block, Builder, Ir, NewOp, Op, OpKind, Position, Traits, Type, Value, layout,
};

macro_rules! combiners {
    ($($name:ident $op:ident $named:ident $atomic:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Combiner { $($name),* }

        impl Combiner {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn of_op(kind: OpKind) -> Option<Self> {
                match kind {
                    $(arith::$op => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub fn op(self) -> OpKind {
                match self { $(Self::$name => arith::$op),* }
            }

            /// Its name in `memref.atomic_rmw`.
            pub fn atomic(self) -> AtomicRmwKind {
                match self { $(Self::$name => AtomicRmwKind::$atomic),* }
            }

            /// Its name in `gpu.all_reduce` and `gpu.subgroup_reduce`.
            pub fn operation(self) -> AllReduceOperation {
                match self { $(Self::$name => AllReduceOperation::$named),* }
            }
        }
    };
}

combiners! {
    AddI ADDI Add AddI, MulI MULI Mul MulI, AddF ADDF Add AddF, MulF MULF Mul MulF,
    And ANDI And AndI, Or ORI Or OrI, Xor XORI Xor XorI,
    MinSi MINSI MinSi MinS, MaxSi MAXSI MaxSi MaxS, MinUi MINUI MinUi MinU, MaxUi MAXUI MaxUi MaxU,
    MinNumF MINNUMF MinNumF MinNumF, MaxNumF MAXNUMF MaxNumF MaxNumF,
    MinimumF MINIMUMF MinimumF MinimumF, MaximumF MAXIMUMF MaximumF MaximumF,
}

impl Combiner {
    /// Recognizes a block that takes two values, yields them combined, and does nothing else.
    pub fn of_block(ir: &Ir, block: Block) -> Option<Self> {
        match Self::of_tuple_block(ir, block)?[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Recognizes a block that takes two tuples and combines each pair of values on its own.
    pub fn of_tuple_block(ir: &Ir, block: Block) -> Option<Vec<Self>> {
        let arguments = ir.arguments(block);
        let yielded = ir.operands(ir.last_op(block)?);
        let is_pure = |op| ir.has(op, Traits::TERMINATOR) || ir.effects(op).is_empty();
        if arguments.len() != 2 * yielded.len() || !ir.ops(block).all(is_pure) {
            return None;
        }
        let (left, right) = arguments.split_at(yielded.len());
        yielded
            .iter()
            .zip(left.iter().zip(right))
            .map(|(&value, (&a, &b))| Self::of_value(ir, value, a, b))
            .collect()
    }

    /// How `value` combines `a` and `b`, by one op or by a comparison and a select.
    pub fn of_value(ir: &Ir, value: Value, a: Value, b: Value) -> Option<Self> {
        let op = ir.defining_op(value)?;
        let is_the_pair = |values: &[Value]| values == [a, b] || values == [b, a];
        let (arith::SELECT, &[condition, ref chosen @ ..]) = (ir.kind(op), ir.operands(op)) else {
            let combiner = Self::of_op(ir.kind(op))?;
            return is_the_pair(ir.operands(op)).then_some(combiner);
        };
        let comparison = ir.defining_op(condition)?;
        let compared = ir.operands(comparison);
        match extremes(ir, comparison)? {
            _ if !is_the_pair(chosen) || !is_the_pair(compared) => None,
            [picking_left, _] if chosen == compared => Some(picking_left),
            [_, picking_right] => Some(picking_right),
        }
    }

    /// The value that changes nothing when combined with another. `ty` is a scalar or a vector.
    pub fn identity(self, b: &mut Builder, ty: Type) -> Value {
        let element = ty.element();
        let bits = match element.as_float() {
            Some(format) => format.encode(self.float_identity()),
            None => {
                let width = element.bits().unwrap_or_else(|| index_bits_at(b));
                let stored_width = element.bits().unwrap_or(64);
                truncate(self.int_identity(width) as u64, stored_width)
            }
        };
        let value = if ty == element {
            Attr::Scalar(bits, ty)
        } else {
            Attr::Dense(ty, [bits].into())
        };
        b.value(NewOp::new(arith::CONSTANT).attr("value", value).result(ty))
    }

    pub fn apply(self, b: &mut Builder, lhs: Value, rhs: Value) -> Value {
        b.binary(self.op(), lhs, rhs)
    }

    /// Whether combining a value with itself gives that value.
    pub fn is_idempotent(self) -> bool {
        !matches!(
            self,
            Self::AddI | Self::MulI | Self::AddF | Self::MulF | Self::Xor
        )
    }

    fn float_identity(self) -> f64 {
        match self {
            Self::MulF => 1.0,
            Self::MinimumF => f64::INFINITY,
            Self::MaximumF => f64::NEG_INFINITY,
            Self::MinNumF | Self::MaxNumF => f64::NAN,
            _ => -0.0,
        }
    }

    fn int_identity(self, width: u32) -> i64 {
        let least = sign_extend(1 << (width.clamp(1, 64) - 1), width);
        match self {
            Self::MulI => 1,
            Self::And | Self::MinUi => -1,
            Self::MaxSi => least,
            Self::MinSi => !least,
            _ => 0,
        }
    }
}

/// What a select computes if it picks the left, or the right, operand of `comparison` when that
/// holds. A float select that meets a NaN depends on the order, which a reduction leaves open, so
/// passing over NaNs is one of its outcomes.
pub(crate) fn extremes(ir: &Ir, comparison: Op) -> Option<[Combiner; 2]> {
    use {Combiner::*, FloatPredicate as F, IntPredicate as I};
    match ir.kind(comparison) {
        arith::CMPI => match ir.get(comparison, "predicate")? {
            I::Slt | I::Sle => Some([MinSi, MaxSi]),
            I::Sgt | I::Sge => Some([MaxSi, MinSi]),
            I::Ult | I::Ule => Some([MinUi, MaxUi]),
            I::Ugt | I::Uge => Some([MaxUi, MinUi]),
            I::Eq | I::Ne => None,
        },
        arith::CMPF => match ir.get(comparison, "predicate")? {
            F::Olt | F::Ole | F::Ult | F::Ule => Some([MinNumF, MaxNumF]),
            F::Ogt | F::Oge | F::Ugt | F::Uge => Some([MaxNumF, MinNumF]),
            _ => None,
        },
        _ => None,
    }
}

fn index_bits_at(b: &Builder) -> u32 {
    let near = match b.position {
        Position::Before(op) => Some(op),
        Position::End(block) => b.block_owner(block),
    };
    near.map_or(64, |op| layout::index_bits(b, op))
}
