//! `emulate-f64`: computes on `f64` in integer arithmetic, known as *soft float*, where the target
//! lacks it.
//!
//! ```mlir
//! func.func @f(%a: f64, %b: f64) -> f64 {
//!   %product = arith.mulf %a, %b : f64
//!   %negated = arith.negf %product : f64
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func @f(%a: i64, %b: i64) -> i64 {
//!   %product = call @gangplank.multiply.f64(%a, %b) : (i64, i64) -> i64
//!   %negated = arith.xori %product, ... : i64    // flips the sign bit
//! ```
//!
//! Pairs of `f32` would be quicker, but they lack the range, and Metal's fast math cancels their
//! error terms.

use gangplank_frontend::dialects::{Dialect, arith, gangplank, math};
use gangplank_frontend::enums::{FastMath, FloatPredicate};
use gangplank_frontend::{Builder, Ir, Op, Result, Type, Value, Values};

use super::bits::Bits;
use super::expansion::floats_to_bits;
use super::floats::{self, call_on_bits};
use super::needs::Needs;
use super::rewrite::{Replacement, allows, array, expand_ops, replaced_by, touches};
use super::{Native, library};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "emulate-f64",
    "Computes on f64 in integer arithmetic where the target lacks it",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::F64.found_in(ir, module, context) || Native::of(context.target).f64() {
        context.preserve_analyses();
        return Ok(());
    }
    expand_ops(ir, module, &mut expand)?;
    floats_to_bits(ir, module, "emulated f64", |ty| ty == Type::F64)
}

fn expand(b: &mut Builder, op: Op) -> Replacement {
    let kind = b.kind(op);
    let computes =
        matches!(kind.dialect(), Dialect::Arith | Dialect::Math) || kind == gangplank::POLYNOMIAL;
    if !computes || !touches(b, op, |ty| ty == Type::F64) {
        return Ok(None);
    }
    let operands = Values::from(b.operands(op));
    replaced_by(match kind {
        arith::ADDF => call_on_bits(b, "add", &operands),
        arith::SUBF => {
            let negated = b.unary(arith::NEGF, operands[1]);
            call_on_bits(b, "add", &[operands[0], negated])
        }
        arith::MULF => call_on_bits(b, "multiply", &operands),
        arith::DIVF => call_on_bits(b, "divide", &operands),
        math::FMA if allows(b, op, FastMath::CONTRACT) => {
            let product = b.binary(arith::MULF, operands[0], operands[1]);
            b.binary(arith::ADDF, product, operands[2])
        }
        math::FMA => call_on_bits(b, "fma", &operands),
        math::SQRT => call_on_bits(b, "sqrt", &operands),
        math::TRUNC => call_on_bits(b, "trunc", &operands),
        math::FLOOR => call_on_bits(b, "floor", &operands),
        math::CEIL => call_on_bits(b, "ceil", &operands),
        math::ROUNDEVEN => call_on_bits(b, "roundeven", &operands),
        gangplank::POLYNOMIAL => polynomial(b, op)?,
        arith::CMPF => compare(b, op),
        arith::EXTF => {
            let single = b.cast(arith::EXTF, operands[0], Type::F32);
            let bits = b.bits_of(single);
            let bits = library::call(b, "to_double", Type::F32, &[bits])[0];
            b.reinterpret(bits, Type::F64)
        }
        arith::TRUNCF => floats::narrow(b, op)?,
        arith::SITOFP | arith::UITOFP => floats::from_integer(b, op),
        arith::FPTOSI | arith::FPTOUI => floats::to_integer(b, op),
        _ => return Ok(floats::on_bits(b, op).map(|value| [value][..].into())),
    })
}

/// In fixed point, a step takes a sixth of the code of a float's multiply and add.
fn polynomial(b: &mut Builder, op: Op) -> Result<Value> {
    let fixed = |coefficient: f64| (coefficient * (1u64 << 62) as f64) as i64;
    let terms: Values = floats::coefficients(b, op)?
        .into_iter()
        .map(|term| b.int(fixed(term), Type::I64))
        .collect();
    let x = b.operand(op, 0);
    let x = b.bits_of(x);
    let x = library::call(b, "to_fixed", Type::F64, &[x])[0];
    let sum = terms[1..].iter().fold(terms[0], |sum, &term| {
        library::call(b, "horner_step", Type::F64, &[sum, x, term])[0]
    });
    let bits = library::call(b, "from_fixed", Type::F64, &[sum])[0];
    Ok(b.reinterpret(bits, Type::F64))
}

fn compare(b: &mut Builder, op: Op) -> Value {
    use FloatPredicate::*;
    let predicate: FloatPredicate = b.get(op, "predicate").expect("it has a predicate");
    let operands = array::<2>(b.operands(op)).map(|operand| b.bits_of(operand));
    // Two floats are less, equal, greater or unordered, and the routine answers in that order.
    let relations = library::call(b, "compare", Type::F64, &operands);
    let accepted = [
        matches!(predicate, Olt | Ole | One | Ord | Ult | Ule | Une | True),
        matches!(predicate, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
        matches!(predicate, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
        predicate >= Ueq,
    ];
    let mut holds = b.bool(false);
    for (relation, _) in relations.into_iter().zip(accepted).filter(|case| case.1) {
        holds = b.or(holds, relation);
    }
    holds
}
