//! `simplify-offloads`: runs the general passes on offloads alone, so that the host program stays
//! as it was written.
//!
//! ```mlir
//! affine.parallel (%i) = (0) to (8) {
//!   %square = arith.mulf %a, %a : f32
//!   affine.store %square, %x[%i] : memref<8xf32>
//! }
//! ```
//!
//! The scheduler then meets only `scf`, `memref` and `arith`, with loop-invariant ops hoisted:
//!
//! ```mlir
//! %square = arith.mulf %a, %a : f32
//! scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
//!   memref.store %square, %x[%i] : memref<8xf32>
//! }
//! ```

use gangplank_frontend::{Ir, Op, Result};

use crate::analysis::device_code::offloads;
use crate::transforms::{canonicalize, cse, index_to_arith, licm, lift_cf, lower_affine, mem2reg};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "simplify-offloads",
    "Brings offloads to the structured, simplified form that is scheduled",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for offload in offloads(ir, module) {
        index_to_arith::run_on(ir, offload);
        lower_affine::run_on(ir, offload)?;
        lift_cf::run_on(ir, offload)?;
        mem2reg::run_on(ir, offload);
        canonicalize::run_on(ir, offload);
        licm::run_on(ir, offload);
        cse::run_on(ir, offload);
    }
    Ok(())
}
