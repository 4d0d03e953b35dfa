//! What the pure scalar ops compute. Constant folding and the interpreter both use this, so they
//! cannot disagree.
//!
//! A scalar is its bits, zero-extended to 64; an `index` has as many as the data layout gives it.
//! Where MLIR says poison, the result is some value of the type. Where it says undefined behaviour,
//! there is none.

mod affine;
mod combining;
mod float;
mod fold;
mod int;

pub use self::fold::{Folded, fold, identity_and_absorbing};
use crate::dialects::{Dialect, arith, index, math};
use crate::enums::{IndexPredicate, IntPredicate};
use crate::{Ir, Op, OpKind, Type};

type Function = fn(u64, u64, u64, TypedOp) -> Option<u64>;

/// One result of one op at its types, resolved once so that applying it is a single call.
#[derive(Clone, Copy, Debug)]
pub struct Evaluator {
    function: Function,
    typed: TypedOp,
}

/// What a [`Function`] may need to know about its op.
#[derive(Clone, Copy, Debug)]
struct TypedOp {
    kind: OpKind,
    /// How many of the 64 bits the last operand leaves unused.
    operand_spare: u8,
    /// How many the result leaves unused.
    result_spare: u8,
}

impl TypedOp {
    fn new(kind: OpKind, operand: Type, result: Type, index_bits: u32) -> Option<Self> {
        let spare = |ty: Type| {
            let bits = if ty == Type::INDEX {
                index_bits
            } else {
                ty.bits()?
            };
            (1..=64).contains(&bits).then(|| 64 - bits as u8)
        };
        Some(Self {
            kind,
            operand_spare: spare(operand)?,
            result_spare: spare(result)?,
        })
    }

    fn bits(self) -> u32 {
        64 - u32::from(self.operand_spare)
    }

    /// The signed value of an operand.
    fn signed(self, bits: u64) -> i64 {
        (bits.wrapping_shl(self.operand_spare.into()) as i64)
            .wrapping_shr(self.operand_spare.into())
    }

    /// Truncates to the result's width.
    fn wrap(self, bits: u64) -> u64 {
        bits & u64::MAX.wrapping_shr(self.result_spare.into())
    }
}

impl Evaluator {
    /// For result number `result` of an `arith`, `math` or `index` op; on vectors, for one lane of
    /// it. `None` for constants, for ops of other dialects, and for types that don't fit 64 bits.
    pub fn new(ir: &Ir, op: Op, result: usize, index_bits: u32) -> Option<Self> {
        let kind = ir.kind(op);
        let operands = ir.operands(op);
        if !matches!(
            kind.dialect(),
            Dialect::Arith | Dialect::Math | Dialect::Index
        ) {
            return None;
        }
        let to = ir.ty(ir.results(op).nth(result)?).element();
        if kind == index::SIZEOF {
            let typed = TypedOp::new(kind, to, to, index_bits)?;
            return Some(Self {
                function: |_, _, _, typed| Some(typed.bits().into()),
                typed,
            });
        }
        let from = ir.ty(*operands.first()?).element();
        // Each result of `math.sincos` is evaluated by the row of another op.
        let (kind, result) = match (kind, result) {
            (math::SINCOS, 0) => (math::SIN, 0),
            (math::SINCOS, _) => (math::COS, 0),
            other => other,
        };
        let typed = TypedOp::new(kind, ir.ty(*operands.last()?).element(), to, index_bits)?;
        let function = match (kind, result) {
            (arith::CMPI, _) => int::comparison(ir.get(op, "predicate")?),
            (index::CMP, _) => {
                int::comparison(IntPredicate::ALL[ir.get::<IndexPredicate>(op, "pred")? as usize])
            }
            (arith::CMPF, _) => float::comparison(ir.get(op, "predicate")?, from)?,
            (arith::TRUNCF, _) if ir.attr(op, "roundingmode").is_some() => {
                float::directed_truncation(ir.get(op, "roundingmode")?, from, to)?
            }
            (_, 0) => int::function(kind).or_else(|| float::function(kind, from, to))?,
            _ => int::second_result(kind)?,
        };
        Some(Self { function, typed })
    }

    /// For an op without attributes whose operands and result are all of type `ty`, such as a
    /// combining kind's.
    pub fn of_kind(kind: OpKind, ty: Type, index_bits: u32) -> Option<Self> {
        let function = int::function(kind).or_else(|| float::function(kind, ty, ty))?;
        Some(Self {
            function,
            typed: TypedOp::new(kind, ty, ty, index_bits)?,
        })
    }

    /// Operands that the op doesn't have are ignored. `None` is undefined behaviour: an integer
    /// division by zero, or a signed one that overflows.
    #[inline]
    pub fn apply(self, a: u64, b: u64, c: u64) -> Option<u64> {
        (self.function)(a, b, c, self.typed)
    }
}

#[cfg(test)]
mod tests;
