//! The `index` dialect.

use super::arith::rules;
use crate::Traits;
use crate::op_def::{OpDef, op, ops, pure};

const COMMUTES: Traits = Traits::PURE.union(Traits::COMMUTATIVE);

const fn binary(traits: Traits) -> OpDef {
    op().operands("lhs: index, rhs: index")
        .results("result: index")
        .is(traits)
        .format("$lhs `,` $rhs attr-dict")
}

const fn cast() -> OpDef {
    pure()
        .operands("input: any-int|index")
        .results("output: any-int|index")
        .format("$input attr-dict `:` type($input) `to` type($output)")
        .verify(rules::cast)
}

ops! { Index;
    CONSTANT "index.constant" => pure()
        .results("result: index")
        .attrs("value: index")
        .is(Traits::CONSTANT)
        .format("attr-dict $value");
    BOOL_CONSTANT "index.bool.constant" => pure()
        .results("result: i1")
        .attrs("value: bool")
        .is(Traits::CONSTANT)
        .format("attr-dict $value");
    SIZEOF "index.sizeof" => pure().results("result: index").format("attr-dict");
    ADD "index.add" => binary(COMMUTES);
    MUL "index.mul" => binary(COMMUTES);
    AND "index.and" => binary(COMMUTES);
    OR "index.or" => binary(COMMUTES);
    XOR "index.xor" => binary(COMMUTES);
    MAXS "index.maxs" => binary(COMMUTES);
    MAXU "index.maxu" => binary(COMMUTES);
    MINS "index.mins" => binary(COMMUTES);
    MINU "index.minu" => binary(COMMUTES);
    SUB "index.sub" => binary(Traits::PURE);
    SHL "index.shl" => binary(Traits::PURE);
    SHRS "index.shrs" => binary(Traits::PURE);
    SHRU "index.shru" => binary(Traits::PURE);
    DIVS "index.divs" => binary(Traits::PARTIAL);
    DIVU "index.divu" => binary(Traits::PARTIAL);
    CEILDIVS "index.ceildivs" => binary(Traits::PARTIAL);
    CEILDIVU "index.ceildivu" => binary(Traits::PARTIAL);
    FLOORDIVS "index.floordivs" => binary(Traits::PARTIAL);
    REMS "index.rems" => binary(Traits::PARTIAL);
    REMU "index.remu" => binary(Traits::PARTIAL);
    CMP "index.cmp" => binary(Traits::PURE)
        .results("result: i1")
        .attrs("pred: IndexPredicate")
        .format("$pred `(` $lhs `,` $rhs `)` attr-dict");
    CASTS "index.casts" => cast();
    CASTU "index.castu" => cast();
}
