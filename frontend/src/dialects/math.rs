//! The `math` dialect.
//!
//! A function of floats takes one row here and one routine in `lowering/library`. The row gives its
//! syntax and the Rust function that the constant folder and the interpreter call. The routine has
//! the op's name, `@exp` for `math.exp`, and is what a kernel runs.
//!
//! The rows without a function work on integers or on the bits of floats, and [`crate::eval`]
//! spells those out.

use super::arith::{elementwise, float_binary, float_unary, int_binary, rules};
use crate::op_def::{OpDef, RealFunction, ops};

const fn unary(function: fn(f64) -> f64) -> OpDef {
    OpDef {
        evaluator: Some(RealFunction::Unary(function)),
        ..float_unary()
    }
}

const fn binary(function: fn(f64, f64) -> f64) -> OpDef {
    OpDef {
        evaluator: Some(RealFunction::Binary(function)),
        ..float_binary()
    }
}

const fn int_unary() -> OpDef {
    elementwise()
        .operands("operand: int-like|index-like")
        .results("result: same(operand)")
        .format("$operand attr-dict `:` type($operand)")
}

const fn classification() -> OpDef {
    float_unary()
        .results("result: bool(operand)")
        .format("$operand attr-dict `:` type($operand)")
}

ops! { Math;
    ABSI "math.absi" => int_unary();
    CTLZ "math.ctlz" => int_unary();
    CTTZ "math.cttz" => int_unary();
    CTPOP "math.ctpop" => int_unary();
    IPOWI "math.ipowi" => int_binary();
    ABSF "math.absf" => float_unary();
    CEIL "math.ceil" => unary(libm::ceil);
    FLOOR "math.floor" => unary(libm::floor);
    ROUND "math.round" => unary(libm::round);
    ROUNDEVEN "math.roundeven" => unary(libm::roundeven);
    TRUNC "math.trunc" => unary(libm::trunc);
    SQRT "math.sqrt" => unary(f64::sqrt);
    RSQRT "math.rsqrt" => unary(|a| 1.0 / a.sqrt());
    CBRT "math.cbrt" => unary(libm::cbrt);
    EXP "math.exp" => unary(libm::exp);
    EXP2 "math.exp2" => unary(libm::exp2);
    EXPM1 "math.expm1" => unary(libm::expm1);
    LOG "math.log" => unary(libm::log);
    LOG2 "math.log2" => unary(libm::log2);
    LOG10 "math.log10" => unary(libm::log10);
    LOG1P "math.log1p" => unary(libm::log1p);
    SIN "math.sin" => unary(libm::sin);
    COS "math.cos" => unary(libm::cos);
    TAN "math.tan" => unary(libm::tan);
    ASIN "math.asin" => unary(libm::asin);
    ACOS "math.acos" => unary(libm::acos);
    ATAN "math.atan" => unary(libm::atan);
    SINH "math.sinh" => unary(libm::sinh);
    COSH "math.cosh" => unary(libm::cosh);
    TANH "math.tanh" => unary(libm::tanh);
    ASINH "math.asinh" => unary(libm::asinh);
    ACOSH "math.acosh" => unary(|a| if a < 1.0 { f64::NAN } else { libm::acosh(a) });
    ATANH "math.atanh" => unary(libm::atanh);
    ERF "math.erf" => unary(libm::erf);
    ERFC "math.erfc" => unary(libm::erfc);
    SINCOS "math.sincos" => float_unary().results("sin: same(operand), cos: same(operand)");
    ISFINITE "math.isfinite" => classification();
    ISINF "math.isinf" => classification();
    ISNAN "math.isnan" => classification();
    ISNORMAL "math.isnormal" => classification();
    ATAN2 "math.atan2" => binary(libm::atan2);
    COPYSIGN "math.copysign" => float_binary();
    /// The `pow` of `libm` is hundreds of ulps off for a base near 1 and a huge exponent.
    POWF "math.powf" => binary(f64::powf);
    FPOWI "math.fpowi" => float_binary()
        .operands("lhs: float-like, rhs: int-like|index-like")
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)")
        .verify(rules::same_shapes);
    FMA "math.fma" => float_unary()
        .operands("a: float-like, b: same(a), c: same(a)")
        .results("result: same(a)")
        .format("$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($a)");
    CLAMPF "math.clampf" => float_unary()
        .operands("value: float-like, min: same(value), max: same(value)")
        .results("result: same(value)")
        .format("$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` \
                 type($value)");
}
