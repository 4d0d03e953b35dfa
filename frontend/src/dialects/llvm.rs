//! The ops of the `llvm` dialect that stand among [FIR](super::fir), as far as Gangplank looks into
//! them or makes them. Only `llvm.mlir.undef` is read in other input too.

use crate::Traits;
use crate::op_def::{op, ops, pure};

ops! { Llvm;
    FUNC "llvm.func" => op()
        .attrs("sym_name: name, function_type: type, linkage: any?")
        .regions("body");
    RETURN "llvm.return" => op().operands("arg: any?").is(Traits::TERMINATOR);
    GLOBAL "llvm.mlir.global" => op()
        .attrs("sym_name: name, global_type: type, linkage: any, constant: unit?, value: any?, \
                section: string?")
        .regions("initializer");
    UNDEF "llvm.mlir.undef" => pure().results("result: any").format("attr-dict `:` type($result)");
    ZERO "llvm.mlir.zero" => op().results("result: any");
    INSERTVALUE "llvm.insertvalue" => op()
        .operands("container: any, value: any")
        .results("result: any")
        .attrs("position: any");
    ADDRESSOF "llvm.mlir.addressof" => op().results("result: any").attrs("global_name: symbol");
    PTRTOINT "llvm.ptrtoint" => op().operands("arg: any").results("result: int");
    IS_FPCLASS "llvm.intr.is.fpclass" => op()
        .operands("in: any")
        .results("result: any")
        .attrs("bit: i32");
    MEMMOVE "llvm.intr.memmove" => op()
        .operands("dst: any, src: any, len: any")
        .attrs("isVolatile: any");
    STACKSAVE "llvm.intr.stacksave" => op().results("result: any");
    STACKRESTORE "llvm.intr.stackrestore" => op().operands("ptr: any");
}
