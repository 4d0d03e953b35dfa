//! `allow-fast-math`: what `--fast-math` does.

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
        ir.set_attr(
            op,
            "fastmath",
            allowed | ir.get(op, "fastmath").unwrap_or(FastMath::empty()),
        );
    }
    Ok(())
}
