//! Integer expressions that the runtime evaluates at launch: grids, scratch sizes, kernel
//! parameters and guards.

mod text;

use std::sync::Arc;

use crate::Interval;

/// A fact about one launch. Argument numbers are the offload's in a plan, and the kernel's in a
/// variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A scalar argument, as [`ScalarType::extend`](crate::ScalarType::extend) gives it.
    Argument(u32),
    /// Where a buffer argument starts, in elements: from its allocation in a plan, from its binding
    /// in a variant. The two differ by a multiple of 16 bytes.
    Offset(u32),
    /// A buffer argument's size in a dimension. Sizes, strides and a variant's offsets all fit in
    /// an `i32`.
    Size(u32, u32),
    Stride(u32, u32),
    /// The first valid subscript of a buffer argument in a dimension, and the one past the last.
    /// They are 0 and its size unless the device has only a section of it.
    FirstValid(u32, u32),
    EndValid(u32, u32),
    /// The subscript that the source gives to element 0 of that dimension, for messages.
    Origin(u32, u32),
    /// 1 if the bytes from the first to the last element of two buffer arguments have any in
    /// common, else 0.
    Overlap(u32, u32),
    /// Blocks along an axis of the whole grid, from 1 to `i32::MAX`. Only in a variant, like the
    /// next two.
    Grid(u32),
    /// Threads along an axis of a block.
    Block(u32),
    /// The id of a dispatch's first block along an axis: not 0 when a grid over the device's limit
    /// is split.
    FirstBlock(u32),
}

/// Supplies the values of [`Input`]s; `None` for one that doesn't exist.
pub trait Inputs: Fn(Input) -> Option<i64> {}
impl<F: Fn(Input) -> Option<i64>> Inputs for F {}

/// Signed, wrapping 64-bit operations. Comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    CeilDiv,
    FloorDiv,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Lt,
    Le,
}

impl BinaryOp {
    pub(crate) const ALL: [Self; 17] = {
        use BinaryOp::*;
        [
            Add, Sub, Mul, Div, CeilDiv, FloorDiv, Rem, Min, Max, And, Or, Xor, Shl, Shr, Eq, Lt,
            Le,
        ]
    };

    /// `None` where the result is undefined, as in a division by zero.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a.checked_div(b)?,
            Self::CeilDiv => a.checked_div(b)? + i64::from(a % b != 0 && (a < 0) == (b < 0)),
            Self::FloorDiv => a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)),
            Self::Rem => a.checked_rem(b)?,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.checked_shl(u32::try_from(b).ok()?)?,
            Self::Shr => a.checked_shr(u32::try_from(b).ok()?)?,
            Self::Eq => i64::from(a == b),
            Self::Lt => i64::from(a < b),
            Self::Le => i64::from(a <= b),
        })
    }
}

/// Written and stored as nested calls, such as `ceildiv(size(0, 1), 64)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Const(i64),
    Input(Input),
    Binary(BinaryOp, Arc<[Expr; 2]>),
    /// The second if the first is not 0, else the third.
    Select(Arc<[Expr; 3]>),
    /// Any value from the least to the greatest of the two. It has a range but no single value.
    Between(Arc<[Expr; 2]>),
    /// 1 if the expression's whole range lies in the interval, else 0.
    Within(Arc<Expr>, Interval),
}

impl Expr {
    /// Folds constants.
    pub fn binary(op: BinaryOp, lhs: Self, rhs: Self) -> Self {
        if let (&Self::Const(a), &Self::Const(b)) = (&lhs, &rhs)
            && let Some(value) = op.apply(a, b)
        {
            return Self::Const(value);
        }
        Self::Binary(op, Arc::new([lhs, rhs]))
    }

    pub fn select(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::Select(Arc::new([condition, then, otherwise]))
    }

    /// Whether all hold. The tree is balanced, so that many conditions don't make it deep.
    pub fn all(conditions: &[Self]) -> Self {
        match conditions.split_at(conditions.len() / 2) {
            ([], []) => Self::Const(1),
            ([], [only]) => only.clone(),
            (left, right) => Self::binary(BinaryOp::And, Self::all(left), Self::all(right)),
        }
    }

    pub fn between(a: Self, b: Self) -> Self {
        Self::Between(Arc::new([a, b]))
    }

    pub fn within(self, interval: Interval) -> Self {
        Self::Within(Arc::new(self), interval)
    }

    /// `None` if an operation is undefined or an input is missing.
    pub fn evaluate(&self, inputs: &impl Inputs) -> Option<i64> {
        match self {
            Self::Const(value) => Some(*value),
            Self::Input(input) => inputs(*input),
            Self::Binary(op, operands) => {
                op.apply(operands[0].evaluate(inputs)?, operands[1].evaluate(inputs)?)
            }
            Self::Select(operands) => operands[if operands[0].evaluate(inputs)? != 0 {
                1
            } else {
                2
            }]
            .evaluate(inputs),
            Self::Between(_) => None,
            Self::Within(value, interval) => {
                Some(i64::from(interval.contains(value.range(inputs))))
            }
        }
    }

    /// The same for an end of a range, which says nothing of the values within if it has
    /// overflowed. So that gives `None` too. An operand of any other operation may wrap, as a hash
    /// does.
    pub fn evaluate_as_bound(&self, inputs: &impl Inputs) -> Option<i64> {
        use BinaryOp::{Add, Max, Min, Mul, Sub};
        let Self::Binary(op @ (Add | Sub | Mul | Min | Max), operands) = self else {
            return self.evaluate(inputs);
        };
        let lhs = operands[0].evaluate_as_bound(inputs)?;
        let rhs = operands[1].evaluate_as_bound(inputs)?;
        match op {
            Add => lhs.checked_add(rhs),
            Sub => lhs.checked_sub(rhs),
            Mul => lhs.checked_mul(rhs),
            _ => op.apply(lhs, rhs),
        }
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Const(_) | Self::Input(_) => &[],
            Self::Binary(_, operands) | Self::Between(operands) => &operands[..],
            Self::Select(operands) => &operands[..],
            Self::Within(operand, _) => std::slice::from_ref(operand),
        }
    }

    /// Whether it has an input that is `wanted`.
    pub fn reads(&self, wanted: &impl Fn(Input) -> bool) -> bool {
        match self {
            Self::Input(input) => wanted(*input),
            _ => self.operands().iter().any(|operand| operand.reads(wanted)),
        }
    }

    /// The expression with `replacement` of each input in its place.
    pub fn substitute(&self, replacement: &impl Fn(Input) -> Self) -> Self {
        let of = |operand: &Self| operand.substitute(replacement);
        match self {
            Self::Const(_) => self.clone(),
            Self::Input(input) => replacement(*input),
            Self::Binary(op, operands) => Self::binary(*op, of(&operands[0]), of(&operands[1])),
            Self::Select(operands) => Self::Select(Arc::new(operands.each_ref().map(of))),
            Self::Between(ends) => Self::Between(Arc::new(ends.each_ref().map(of))),
            Self::Within(value, interval) => of(value).within(*interval),
        }
    }

    fn range(&self, inputs: &impl Inputs) -> Interval {
        match self {
            Self::Binary(op, operands) => operands[0]
                .range(inputs)
                .apply(*op, operands[1].range(inputs)),
            Self::Between(ends) => ends[0].range(inputs).hull(ends[1].range(inputs)),
            _ => self.evaluate(inputs).map_or(Interval::ANY, Interval::point),
        }
    }
}

impl From<Input> for Expr {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}
