//! The `math` dialect.

use super::arith::{elementwise, float_binary, float_unary, int_binary};
use crate::op_def::{OpDef, ops};
use crate::verify::scalars as rules;

const fn int_unary() -> OpDef {
    elementwise()
        .operands("operand: int-like|index-like")
        .results("result: same(operand)")
        .format("$operand attr-dict `:` type($operand)")
}

const fn classification() -> OpDef {
    float_unary().results("result: bool(operand)").format("$operand attr-dict `:` type($operand)")
}

ops! { Math;
    ABSI "math.absi" => int_unary();
    CTLZ "math.ctlz" => int_unary();
    CTTZ "math.cttz" => int_unary();
    CTPOP "math.ctpop" => int_unary();
    IPOWI "math.ipowi" => int_binary();
    ABSF "math.absf" => float_unary();
    CEIL "math.ceil" => float_unary();
    FLOOR "math.floor" => float_unary();
    ROUND "math.round" => float_unary();
    ROUNDEVEN "math.roundeven" => float_unary();
    TRUNC "math.trunc" => float_unary();
    SQRT "math.sqrt" => float_unary();
    RSQRT "math.rsqrt" => float_unary();
    CBRT "math.cbrt" => float_unary();
    EXP "math.exp" => float_unary();
    EXP2 "math.exp2" => float_unary();
    EXPM1 "math.expm1" => float_unary();
    LOG "math.log" => float_unary();
    LOG2 "math.log2" => float_unary();
    LOG10 "math.log10" => float_unary();
    LOG1P "math.log1p" => float_unary();
    SIN "math.sin" => float_unary();
    COS "math.cos" => float_unary();
    TAN "math.tan" => float_unary();
    ASIN "math.asin" => float_unary();
    ACOS "math.acos" => float_unary();
    ATAN "math.atan" => float_unary();
    SINH "math.sinh" => float_unary();
    COSH "math.cosh" => float_unary();
    TANH "math.tanh" => float_unary();
    ASINH "math.asinh" => float_unary();
    ACOSH "math.acosh" => float_unary();
    ATANH "math.atanh" => float_unary();
    ERF "math.erf" => float_unary();
    ERFC "math.erfc" => float_unary();
    SINCOS "math.sincos" => float_unary().results("sin: same(operand), cos: same(operand)");
    ISFINITE "math.isfinite" => classification();
    ISINF "math.isinf" => classification();
    ISNAN "math.isnan" => classification();
    ISNORMAL "math.isnormal" => classification();
    ATAN2 "math.atan2" => float_binary();
    COPYSIGN "math.copysign" => float_binary();
    POWF "math.powf" => float_binary();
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
        .format("$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($value)");
}
