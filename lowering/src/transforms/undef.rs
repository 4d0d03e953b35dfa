//! `replace-undef`: gives each `llvm.mlir.undef` a value. Front ends for C store one in each
//! variable that has no initializer.
//!
//! ```mlir
//! %unset = llvm.mlir.undef : f64
//! ```
//!
//! Any value will do, and zero is the same on the host and on every device:
//!
//! ```mlir
//! %unset = arith.constant 0.000000e+00 : f64
//! ```

use gangplank_frontend::dialects::{arith, llvm, ub};
use gangplank_frontend::{Attr, Ir, Op, Result};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "replace-undef",
    "Replace llvm.mlir.undef by zero",
    Anchor::Any,
    run,
);

fn run(ir: &mut Ir, root: Op, _: &mut PassContext) -> Result<()> {
    for op in ir.collect(root, |op| ir.kind(op) == llvm::UNDEF) {
        let ty = ir.ty(ir.result(op));
        let is_number = ty.element().to_scalar(64).is_some() && ty == ty.signless();
        if is_number && ty == ty.element() {
            ir.set_kind(op, arith::CONSTANT);
            ir.set_attr(op, "value", Attr::Scalar(0, ty));
        } else if is_number && ty.as_vector().is_some() {
            ir.set_kind(op, arith::CONSTANT);
            ir.set_attr(op, "value", Attr::Dense(ty, [0].into()));
        } else {
            ir.set_kind(op, ub::POISON);
        }
    }
    Ok(())
}
