//! The `scf` dialect.

use crate::op_def::{op, ops};

ops! { Scf;
    CONDITION "scf.condition" => op();
    FOR "scf.for" => op();
    IF "scf.if" => op();
    WHILE "scf.while" => op();
    YIELD "scf.yield" => op();
}
