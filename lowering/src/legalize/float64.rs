//! Computes on `f64` in integer arithmetic where the target lacks it, and converts between formats
//! the same way.
//!
//! Pairs of `f32` would be quicker, but they lack the range, and Metal's fast math cancels their
//! error terms.

use gangplank_frontend::dialects::{Dialect, arith, gangplank, math};
use gangplank_frontend::enums::{FastMath, FloatPredicate};
use gangplank_frontend::{Builder, Ir, Op, Result, Type, Value, Values};

use super::bits::Bits;
use super::expansion::floats_to_bits;
use super::rewrite::{Replacement, allows, expand_ops, replaced_by, touches};
use super::survey::Survey;
use super::{Native, library};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "emulate-f64",
    "Computes on f64 in integer arithmetic where the target lacks it",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Survey::F64.found_in(ir, module, context) || Native::of(context.target).f64 {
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
        arith::TRUNCF => narrow(b, op)?,
        arith::SITOFP | arith::UITOFP => from_integer(b, op),
        arith::FPTOSI | arith::FPTOUI => to_integer(b, op),
        _ => return Ok(super::math::on_bits(b, op).map(|value| [value][..].into())),
    })
}

/// In fixed point, a step takes a sixth of the code of a float's multiply and add.
fn polynomial(b: &mut Builder, op: Op) -> Result<Value> {
    let fixed = |coefficient: f64| (coefficient * (1u64 << 62) as f64) as i64;
    let terms: Values = super::math::coefficients(b, op)?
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

/// Calls a routine that takes and gives floats of one type as their bits.
pub(super) fn call_on_bits(b: &mut Builder, name: &str, floats: &[Value]) -> Value {
    let ty = b.ty(floats[0]);
    let bits: Values = floats.iter().map(|&float| b.bits_of(float)).collect();
    let result = library::call(b, name, ty, &bits)[0];
    b.reinterpret(result, ty)
}

/// Expands an `arith.truncf`.
pub(super) fn narrow(b: &mut Builder, op: Op) -> Result<Value> {
    if b.get::<i64>(op, "roundingmode")
        .is_some_and(|mode| mode != 0)
    {
        return Err(b.op_error(op, "supports only `to_nearest_even` in a kernel"));
    }
    let value = b.operand(op, 0);
    let to = b.ty(b.result(op));
    let (name, format) = match (b.ty(value) == Type::F64, to == Type::F16) {
        (true, _) => ("from_double", to),
        (false, true) => ("single_to_half", Type::F32),
        (false, false) => ("single_to_brain", Type::F32),
    };
    let bits = b.bits_of(value);
    let bits = library::call(b, name, format, &[bits])[0];
    Ok(b.reinterpret(bits, to))
}

/// Expands an `arith.sitofp` or `arith.uitofp`.
pub(super) fn from_integer(b: &mut Builder, op: Op) -> Value {
    let value = b.operand(op, 0);
    let to = b.ty(b.result(op));
    let signed = b.kind(op) == arith::SITOFP;
    let wide = b.resize(value, Type::I64, signed);
    let negative = if signed {
        b.is_negative(wide)
    } else {
        b.bool(false)
    };
    let bits = library::call(b, "from_integer", to, &[wide, negative])[0];
    b.reinterpret(bits, to)
}

/// Expands an `arith.fptosi` or `arith.fptoui`. They differ only where the result is poison.
pub(super) fn to_integer(b: &mut Builder, op: Op) -> Value {
    let value = b.operand(op, 0);
    let to = b.ty(b.result(op));
    let format = b.ty(value);
    let bits = b.bits_of(value);
    let wide = library::call(b, "to_integer", format, &[bits])[0];
    b.resize(wide, to, false)
}

fn compare(b: &mut Builder, op: Op) -> Value {
    use FloatPredicate::*;
    let predicate = b
        .get(op, "predicate")
        .expect("a comparison has a predicate");
    let operands = [b.operand(op, 0), b.operand(op, 1)];
    let [lhs, rhs] = operands.map(|operand| b.bits_of(operand));
    let [less, equal, greater, unordered] = library::call(b, "compare", Type::F64, &[lhs, rhs])[..]
    else {
        unreachable!("two floats are in one of four relations")
    };
    let holds = [
        (
            less,
            matches!(predicate, Olt | Ole | One | Ord | Ult | Ule | Une | True),
        ),
        (
            equal,
            matches!(predicate, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
        ),
        (
            greater,
            matches!(predicate, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
        ),
        (unordered, predicate >= Ueq),
    ];
    holds
        .into_iter()
        .filter(|case| case.1)
        .fold(b.bool(false), |any, (relation, _)| b.or(any, relation))
}
