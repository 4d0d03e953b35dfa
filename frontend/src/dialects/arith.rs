//! The `arith` dialect.

use crate::Traits;
use crate::op_def::{OpDef, op, ops};

const fn int_binary() -> OpDef {
    op().operands("lhs: int-like, rhs: same(lhs)").results("result: same(lhs)").is(Traits::PURE).is(Traits::ELEMENTWISE)
}

ops! { Arith;
    CONSTANT "arith.constant" => op().is(Traits::PURE).is(Traits::CONSTANT);
    ADDI "arith.addi" => int_binary().is(Traits::COMMUTATIVE);
    SUBI "arith.subi" => int_binary();
    MULI "arith.muli" => int_binary().is(Traits::COMMUTATIVE);
    XORI "arith.xori" => int_binary().is(Traits::COMMUTATIVE);
    CMPI "arith.cmpi" => op();
    CMPF "arith.cmpf" => op();
    SELECT "arith.select" => op();
}
