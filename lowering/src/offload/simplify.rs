//! `simplify-offloads`: the general passes, run on offloads alone so that the host program stays as
//! it was written.

use gangplank_frontend::{Ir, Op, Result};

use crate::analysis::device_code::{find_in_host, is_offload};
use crate::transforms::{canonicalize, cse, index_to_arith, licm, lift_cf, lower_affine, mem2reg};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "simplify-offloads",
    "Brings offloads to the structured, simplified form that is scheduled",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for offload in find_in_host(ir, module, &|op| is_offload(ir, op)) {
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
