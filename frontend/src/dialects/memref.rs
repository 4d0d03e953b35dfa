//! The `memref` dialect.

use crate::op_def::{Access, op, ops};

ops! { MemRef;
    ALLOCA "memref.alloca" => op();
    LOAD "memref.load" => op().operands("memref: memref, indices: index*").accesses(&[(Access::Read, "memref")]);
    STORE "memref.store" => op();
}
