//! The `math` dialect.
//!
//! A function of floats takes one row here and one routine in `lowering/library`. The row gives its
//! syntax and the [`Operation`] that the constant folder and the host compute. The routine has
//! the op's name, `@exp` for `math.exp`, and is what a kernel runs.
//!
//! The rows without an operation work on integers or on the bits of floats, and [`crate::eval`]
//! names theirs.

use gangplank_abi::scalar::Operation;

use super::arith::{elementwise, float_binary, float_unary, int_binary, rules};
use crate::op_def::{OpDef, ops};

const fn unary(operation: Operation) -> OpDef {
    OpDef {
        operation: Some(operation),
        ..float_unary()
    }
}

const fn binary(operation: Operation) -> OpDef {
    OpDef {
        operation: Some(operation),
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
    CEIL "math.ceil" => unary(Operation::Ceil);
    FLOOR "math.floor" => unary(Operation::Floor);
    ROUND "math.round" => unary(Operation::Round);
    ROUNDEVEN "math.roundeven" => unary(Operation::RoundEven);
    TRUNC "math.trunc" => unary(Operation::Trunc);
    SQRT "math.sqrt" => unary(Operation::Sqrt);
    RSQRT "math.rsqrt" => unary(Operation::Rsqrt);
    CBRT "math.cbrt" => unary(Operation::Cbrt);
    EXP "math.exp" => unary(Operation::Exp);
    EXP2 "math.exp2" => unary(Operation::Exp2);
    EXPM1 "math.expm1" => unary(Operation::Expm1);
    LOG "math.log" => unary(Operation::Log);
    LOG2 "math.log2" => unary(Operation::Log2);
    LOG10 "math.log10" => unary(Operation::Log10);
    LOG1P "math.log1p" => unary(Operation::Log1p);
    SIN "math.sin" => unary(Operation::Sin);
    COS "math.cos" => unary(Operation::Cos);
    TAN "math.tan" => unary(Operation::Tan);
    ASIN "math.asin" => unary(Operation::Asin);
    ACOS "math.acos" => unary(Operation::Acos);
    ATAN "math.atan" => unary(Operation::Atan);
    SINH "math.sinh" => unary(Operation::Sinh);
    COSH "math.cosh" => unary(Operation::Cosh);
    TANH "math.tanh" => unary(Operation::Tanh);
    ASINH "math.asinh" => unary(Operation::Asinh);
    ACOSH "math.acosh" => unary(Operation::Acosh);
    ATANH "math.atanh" => unary(Operation::Atanh);
    ERF "math.erf" => unary(Operation::Erf);
    ERFC "math.erfc" => unary(Operation::Erfc);
    SINCOS "math.sincos" => float_unary().results("sin: same(operand), cos: same(operand)");
    ISFINITE "math.isfinite" => classification();
    ISINF "math.isinf" => classification();
    ISNAN "math.isnan" => classification();
    ISNORMAL "math.isnormal" => classification();
    ATAN2 "math.atan2" => binary(Operation::Atan2);
    COPYSIGN "math.copysign" => float_binary();
    POWF "math.powf" => binary(Operation::PowF);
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
