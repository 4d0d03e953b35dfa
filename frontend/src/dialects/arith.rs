//! The `arith` dialect.

pub(super) mod rules;

use crate::Traits;
use crate::op_def::{OpDef, op, ops, pure};

const COMMUTES: Traits = Traits::COMMUTATIVE;
pub(super) const FAST_MATH: &str = "fastmath: FastMath = none";

pub(super) const fn elementwise() -> OpDef {
    pure().is(Traits::ELEMENTWISE)
}

pub(super) const fn int_binary() -> OpDef {
    elementwise()
        .operands("lhs: int-like|index-like, rhs: same(lhs)")
        .results("result: same(lhs)")
        .format("$lhs `,` $rhs attr-dict `:` type($lhs)")
}

const fn wrapping() -> OpDef {
    int_binary()
        .attrs("overflowFlags: Overflow = none")
        .format("$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($lhs)")
}

const fn division() -> OpDef {
    OpDef {
        traits: op().is(Traits::PARTIAL).is(Traits::ELEMENTWISE).traits,
        ..int_binary()
    }
}

const fn maybe_exact(base: OpDef) -> OpDef {
    base.attrs("isExact: unit?")
        .format("$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($lhs)")
}

const fn extended_multiply() -> OpDef {
    int_binary()
        .results("low: same(lhs), high: same(lhs)")
        .is(COMMUTES)
}

pub(super) const fn float_unary() -> OpDef {
    elementwise()
        .operands("operand: float-like")
        .results("result: same(operand)")
        .attrs(FAST_MATH)
        .format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)")
}

pub(super) const fn float_binary() -> OpDef {
    elementwise()
        .operands("lhs: float-like, rhs: same(lhs)")
        .results("result: same(lhs)")
        .attrs(FAST_MATH)
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)")
}

const fn cast(from: &'static str, to: &'static str) -> OpDef {
    elementwise()
        .operands(from)
        .results(to)
        .format("$in attr-dict `:` type($in) `to` type($out)")
        .verify(rules::cast)
}

ops! { Arith;
    CONSTANT "arith.constant" => pure()
        .results("result: typeof(value)")
        .attrs("value: typed")
        .is(Traits::CONSTANT)
        .format("attr-dict $value")
        .verify(rules::constant);
    ADDI "arith.addi" => wrapping().is(COMMUTES);
    MULI "arith.muli" => wrapping().is(COMMUTES);
    SUBI "arith.subi" => wrapping();
    SHLI "arith.shli" => wrapping();
    DIVSI "arith.divsi" => maybe_exact(division());
    DIVUI "arith.divui" => maybe_exact(division());
    CEILDIVSI "arith.ceildivsi" => division();
    CEILDIVUI "arith.ceildivui" => division();
    FLOORDIVSI "arith.floordivsi" => division();
    REMSI "arith.remsi" => division();
    REMUI "arith.remui" => division();
    SHRSI "arith.shrsi" => maybe_exact(int_binary());
    SHRUI "arith.shrui" => maybe_exact(int_binary());
    ANDI "arith.andi" => int_binary().is(COMMUTES);
    ORI "arith.ori" => int_binary().is(COMMUTES);
    XORI "arith.xori" => int_binary().is(COMMUTES);
    MAXSI "arith.maxsi" => int_binary().is(COMMUTES);
    MAXUI "arith.maxui" => int_binary().is(COMMUTES);
    MINSI "arith.minsi" => int_binary().is(COMMUTES);
    MINUI "arith.minui" => int_binary().is(COMMUTES);
    ADDUI_EXTENDED "arith.addui_extended" => int_binary()
        .results("sum: same(lhs), overflow: bool(lhs)")
        .is(COMMUTES)
        .format("$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($overflow)");
    SUBUI_EXTENDED "arith.subui_extended" => int_binary()
        .results("diff: same(lhs), borrow: bool(lhs)")
        .format("$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($borrow)");
    MULSI_EXTENDED "arith.mulsi_extended" => extended_multiply();
    MULUI_EXTENDED "arith.mului_extended" => extended_multiply();
    NEGF "arith.negf" => float_unary();
    ADDF "arith.addf" => float_binary().is(COMMUTES);
    MULF "arith.mulf" => float_binary().is(COMMUTES);
    MAXIMUMF "arith.maximumf" => float_binary().is(COMMUTES);
    MINIMUMF "arith.minimumf" => float_binary().is(COMMUTES);
    MAXNUMF "arith.maxnumf" => float_binary().is(COMMUTES);
    MINNUMF "arith.minnumf" => float_binary().is(COMMUTES);
    SUBF "arith.subf" => float_binary();
    DIVF "arith.divf" => float_binary();
    REMF "arith.remf" => float_binary();
    CMPI "arith.cmpi" => int_binary()
        .results("result: bool(lhs)")
        .attrs("predicate: IntPredicate")
        .format("$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)");
    CMPF "arith.cmpf" => float_binary()
        .results("result: bool(lhs)")
        .attrs("predicate: FloatPredicate, fastmath: FastMath = none")
        .format("$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` \
                 type($lhs)");
    /// The condition may be a scalar while the values are vectors.
    SELECT "arith.select" => elementwise()
        .operands("condition: i1-like, true_value: same(result), false_value: same(result)")
        .results("result: any")
        .format("$condition `,` $true_value `,` $false_value attr-dict `:` custom<SelectTypes>")
        .verify(rules::select);
    EXTSI "arith.extsi" => cast("in: int-like", "out: int-like");
    EXTUI "arith.extui" => cast("in: int-like", "out: int-like");
    TRUNCI "arith.trunci" => cast("in: int-like", "out: int-like")
        .attrs("overflowFlags: Overflow = none")
        .format("$in (`overflow` `` $overflowFlags^)? attr-dict `:` type($in) `to` type($out)");
    EXTF "arith.extf" => cast("in: float-like", "out: float-like")
        .attrs("fastmath: FastMath?")
        .format("$in (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)");
    TRUNCF "arith.truncf" => cast("in: float-like", "out: float-like")
        .attrs("roundingmode: RoundingMode?, fastmath: FastMath?")
        .format("$in ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` \
                 type($out)");
    SCALING_EXTF "arith.scaling_extf" =>
        cast("in: float-like, scale: float-like", "out: float-like")
        .attrs("fastmath: FastMath?")
        .format("$in `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `,` \
                 type($scale) `to` type($out)");
    SCALING_TRUNCF "arith.scaling_truncf" =>
        cast("in: float-like, scale: float-like", "out: float-like")
        .attrs("roundingmode: RoundingMode?, fastmath: FastMath?")
        .format("$in `,` $scale ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict \
                 `:` type($in) `,` type($scale) `to` type($out)");
    SITOFP "arith.sitofp" => cast("in: int-like", "out: float-like");
    UITOFP "arith.uitofp" => cast("in: int-like", "out: float-like");
    FPTOSI "arith.fptosi" => cast("in: float-like", "out: int-like");
    FPTOUI "arith.fptoui" => cast("in: float-like", "out: int-like");
    INDEX_CAST "arith.index_cast" =>
        cast("in: int-like|index-like|memref", "out: int-like|index-like|memref");
    INDEX_CASTUI "arith.index_castui" =>
        cast("in: int-like|index-like|memref", "out: int-like|index-like|memref");
    BITCAST "arith.bitcast" =>
        cast("in: int-like|float-like|memref", "out: int-like|float-like|memref");
}
