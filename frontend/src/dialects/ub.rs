//! The `ub` dialect.

use crate::Traits;
use crate::op_def::{op, ops, pure};

ops! { Ub;
    POISON "ub.poison" => pure()
        .results("result: any")
        .attrs("value: any = #ub.poison")
        .format("attr-dict (`<` $value^ `>`)? `:` type($result)");
    UNREACHABLE "ub.unreachable" => op().is(Traits::TERMINATOR).format("attr-dict");
}
