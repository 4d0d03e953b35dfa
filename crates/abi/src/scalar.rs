//! What the operations on scalars compute. The constant folder and the host's executor both use
//! this, so they cannot disagree.
//!
//! A scalar is its bits, zero-extended to 64. Where MLIR says poison, the result is some value of
//! the type. Where it says undefined behaviour, there is none.

mod float;
mod int;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

pub use self::float::FloatKind;
pub use self::int::{ceil_div, floor_div};

/// What to compute, at any type. Each is MLIR's op of that name.
///
/// A bundle stores the number of a variant, so new ones go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum Operation {
    AddI, SubI, MulI, DivUI, RemUI, CeilDivUI, DivSI, CeilDivSI, FloorDivSI, RemSI,
    /// The remainder that is never negative, as affine expressions have it.
    Modulo,
    AndI, OrI, XorI, ShlI, ShrUI, ShrSI, MaxUI, MinUI, MaxSI, MinSI,
    /// To a result of any width, as is the next.
    SignExtend, ZeroExtend,
    Select, AbsI, Ctlz, Cttz, Ctpop, IPowI,
    /// These four are the second results of the extended additions, subtractions and products.
    Carry, Borrow, MulHighUI, MulHighSI,
    CompareUI(Orderings), CompareSI(Orderings), CompareF(Orderings),
    /// The width of the operand's type.
    SizeOf,
    /// From one kind of float to another.
    Convert(Rounding),
    SIToFP, UIToFP, FPToSI, FPToUI,
    AddF, SubF, MulF, DivF, RemF, MaximumF, MinimumF, MaxNumF, MinNumF, NegF, AbsF, CopySign,
    Fma, ClampF, FPowI, IsFinite, IsInf, IsNan, IsNormal, Atan2, PowF,
    Ceil, Floor, Round, RoundEven, Trunc, Sqrt, Rsqrt, Cbrt, Exp, Exp2, Expm1, Log, Log2, Log10,
    Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc,
}

/// The ways in which two operands may stand to each other for a comparison to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Orderings(u8);

bitflags::bitflags! {
    impl Orderings: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        /// One of them is a NaN.
        const UNORDERED = 8;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rounding {
    ToNearestEven,
    Downward,
    Upward,
    TowardZero,
    ToNearestAway,
}

type Function = fn(u64, u64, u64, TypedOperation) -> Option<u64>;

/// An operation, and what it may need to know of its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypedOperation {
    pub operation: Operation,
    /// The width of the last operand.
    pub operand_bits: u8,
    pub result_bits: u8,
    /// The kind of the first operand, if it is a float.
    pub from: Option<FloatKind>,
    /// The kind of the result, if it is a float.
    pub to: Option<FloatKind>,
}

impl TypedOperation {
    /// An operation on integers of one width.
    pub fn on_integers(operation: Operation, bits: u32) -> Self {
        Self {
            operation,
            operand_bits: bits as u8,
            result_bits: bits as u8,
            from: None,
            to: None,
        }
    }

    fn bits(self) -> u32 {
        self.operand_bits.into()
    }

    /// The signed value of an operand.
    fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits.wrapping_shl(unused) as i64).wrapping_shr(unused)
    }

    /// Truncates to the result's width.
    fn wrap(self, bits: u64) -> u64 {
        bits & u64::MAX.wrapping_shr(64 - u32::from(self.result_bits))
    }

    /// The result of a comparison whose operands stand like this.
    fn holds(self, ordering: Option<Ordering>) -> Option<u64> {
        use Operation::{CompareF, CompareSI, CompareUI};
        let (CompareUI(wanted) | CompareSI(wanted) | CompareF(wanted)) = self.operation else {
            return None;
        };
        let found = match ordering {
            Some(Ordering::Less) => Orderings::LESS,
            Some(Ordering::Equal) => Orderings::EQUAL,
            Some(Ordering::Greater) => Orderings::GREATER,
            None => Orderings::UNORDERED,
        };
        Some((wanted.bits() & found.bits() != 0).into())
    }
}

/// An operation at its types, resolved once so that applying it is a single call.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "TypedOperation", into = "TypedOperation")]
pub struct Evaluator {
    function: Function,
    typed: TypedOperation,
}

impl TryFrom<TypedOperation> for Evaluator {
    type Error = &'static str;

    fn try_from(typed: TypedOperation) -> Result<Self, Self::Error> {
        let widths = [typed.operand_bits, typed.result_bits];
        if !widths.iter().all(|bits| (1..=64).contains(bits)) {
            return Err("a scalar has from 1 to 64 bits");
        }
        let function = int::function(typed.operation).or_else(|| float::function(typed));
        let function = function.ok_or("the operation is not defined for its types")?;
        Ok(Self { function, typed })
    }
}

impl From<Evaluator> for TypedOperation {
    fn from(evaluator: Evaluator) -> Self {
        evaluator.typed
    }
}

impl Evaluator {
    /// Operands that the operation doesn't have are ignored. `None` is undefined behaviour: an
    /// integer division by zero, or a signed one that overflows.
    #[inline]
    pub fn apply(self, a: u64, b: u64, c: u64) -> Option<u64> {
        (self.function)(a, b, c, self.typed)
    }
}

/// The low `width` bits.
#[inline]
pub fn truncate(bits: u64, width: u32) -> u64 {
    if width >= 64 {
        bits
    } else {
        bits & ((1 << width) - 1)
    }
}

/// The signed value of the low `width` bits.
#[inline]
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    (bits << unused) as i64 >> unused
}
