//! The `complex` dialect.

mod rules;

use super::arith::FAST_MATH;
use crate::Traits;
use crate::op_def::{OpDef, ops, pure};

const fn unary() -> OpDef {
    pure()
        .operands("complex: complex")
        .results("result: same(complex)")
        .attrs(FAST_MATH)
        .format("$complex (`fastmath` `` $fastmath^)? attr-dict `:` type($complex)")
}

const fn binary() -> OpDef {
    pure()
        .operands("lhs: complex, rhs: same(lhs)")
        .results("result: same(lhs)")
        .attrs(FAST_MATH)
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)")
}

const fn comparison() -> OpDef {
    binary()
        .results("result: i1")
        .attrs("")
        .format("$lhs `,` $rhs attr-dict `:` type($lhs)")
}

ops! { Complex;
    CONSTANT "complex.constant" => pure()
        .results("complex: any")
        .attrs("value: [typed]")
        .is(Traits::CONSTANT)
        .format("$value attr-dict `:` type($complex)")
        .verify(rules::constant);
    CREATE "complex.create" => pure()
        .operands("real: part(complex), imaginary: part(complex)")
        .results("complex: complex")
        .format("$real `,` $imaginary attr-dict `:` type($complex)");
    RE "complex.re" => unary().results("real: part(complex)");
    IM "complex.im" => unary().results("imaginary: part(complex)");
    ABS "complex.abs" => unary().results("result: part(complex)");
    ANGLE "complex.angle" => unary().results("result: part(complex)");
    CONJ "complex.conj" => unary();
    NEG "complex.neg" => unary();
    SIGN "complex.sign" => unary();
    SQRT "complex.sqrt" => unary();
    RSQRT "complex.rsqrt" => unary();
    EXP "complex.exp" => unary();
    EXPM1 "complex.expm1" => unary();
    LOG "complex.log" => unary();
    LOG1P "complex.log1p" => unary();
    SIN "complex.sin" => unary();
    COS "complex.cos" => unary();
    TAN "complex.tan" => unary();
    TANH "complex.tanh" => unary();
    ADD "complex.add" => binary();
    SUB "complex.sub" => binary();
    MUL "complex.mul" => binary();
    DIV "complex.div" => binary();
    POW "complex.pow" => binary();
    ATAN2 "complex.atan2" => binary();
    POWI "complex.powi" => binary()
        .operands("lhs: complex, rhs: int")
        .attrs("fastmath: FastMath?")
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` \
                 type($rhs)");
    EQ "complex.eq" => comparison();
    NEQ "complex.neq" => comparison();
    BITCAST "complex.bitcast" => pure()
        .operands("operand: any")
        .results("result: any")
        .format("$operand attr-dict `:` type($operand) `to` type($result)")
        .verify(rules::bitcast);
}
