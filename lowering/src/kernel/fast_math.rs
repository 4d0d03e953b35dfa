//! `allow-fast-math`: lets later passes and the driver fuse, reorder and approximate float ops. It
//! is what `--fast-math` does.
//!
//! ```mlir
//! %ax = arith.mulf %a, %x : f32
//! %sum = arith.addf %ax, %y : f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %ax = arith.mulf %a, %x fastmath<reassoc,nsz,arcp,contract,afn> : f32
//! %sum = arith.addf %ax, %y fastmath<reassoc,nsz,arcp,contract,afn> : f32
//! ```

use gangplank_frontend::enums::FastMath;
use gangplank_frontend::{Ir, Op, Result};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "allow-fast-math",
    "Lets float ops be fused, reordered and approximated",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    // NaNs and infinities keep their meaning: programs test for them, and assuming them away gains
    // little on a GPU.
    let allowed = FastMath::FAST - FastMath::NNAN - FastMath::NINF;
    for op in ir.collect(module, |op| ir.kind(op).def().attrs.contains("fastmath")) {
        let own = ir.get(op, "fastmath").unwrap_or(FastMath::empty());
        ir.set_attr(op, "fastmath", allowed | own);
    }
    Ok(())
}
