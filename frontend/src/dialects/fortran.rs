//! What the host's part of a Fortran region does beyond the core dialects. These ops pass through
//! the pipeline as they are, and then become FIR.

use crate::Traits;
use crate::op_def::{op, ops};

ops! { Fortran;
    /// Calls an entry point of the runtime, with the `texts` after the arguments. The result has
    /// the low bits of the entry point's.
    CALL "fortran.call" => op()
        .operands("arguments: any*")
        .results("result: any?")
        .attrs("entry: string, texts: [string]");
    /// The host's address of a global variable of one of the files.
    GLOBAL "fortran.global" => op().results("address: index").attrs("unit: i64, global: string");
    /// An array in device memory. The strides are in bytes, and the origins are the first element's
    /// subscripts.
    MEMREF "fortran.memref" => op()
        .operands("address: index, sizes: index*, strides: index*, origins: index*")
        .results("result: memref")
        .is(Traits::EVEN_SEGMENTS);
    /// Keeps a place in a block while the block is being filled.
    MARKER "fortran.marker" => op();
}
