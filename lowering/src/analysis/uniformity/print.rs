//! `print-uniformity`: writes the answers of the [uniformity analysis](super) on the ops.
//!
//! ```mlir
//! %thread = gpu.thread_id x
//! %width = gpu.block_dim x
//! %half = arith.divui %width, %c2 : index
//! %is_low = arith.cmpi ult, %thread, %half : index
//! scf.if %is_low {
//!   ...
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! %thread = gpu.thread_id x {result = "divergent"}  // a source
//! %width = gpu.block_dim x {result = "uniform"}
//! %half = arith.divui %width, %c2 {result = "uniform"} : index
//! %is_low = arith.cmpi ult, %thread, %half {result = "divergent"} : index
//! scf.if %is_low {
//!   ...
//! } {control = "divergent"}  // so no barrier may stand inside
//! ```

use gangplank_frontend::dialects::{acc, gpu, scf};
use gangplank_frontend::{Attr, Ir, Op, Result};

use super::Uniformity;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "print-uniformity",
    "Marks the values and branches that may differ between the threads of a block",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let answer = |is_uniform| Attr::string(if is_uniform { "uniform" } else { "divergent" });
    let is_root = |op| matches!(ir.kind(op), gpu::FUNC | acc::COMPUTE_REGION);
    for root in ir.collect(module, is_root) {
        let uniformity = Uniformity::of(ir, root);
        for op in ir.collect(root, |_| true) {
            if ir.results(op).len() != 0 {
                let is_uniform = ir.results(op).all(|result| uniformity.is_uniform(result));
                ir.set_attr(op, "result", answer(is_uniform));
            }
            if matches!(ir.kind(op), scf::IF | scf::FOR | scf::WHILE) {
                ir.set_attr(op, "control", answer(!uniformity.diverges(op)));
            }
        }
    }
    Ok(())
}
