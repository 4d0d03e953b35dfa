//! Repairs of flang's output, where that has lost something that the source said or that a device
//! needs.

pub mod counted_loops;
mod do_variables;
mod private_scalars;
mod target_sharing;

use gangplank_frontend::{Ir, Op};

use crate::fir::Types;

/// Gives warnings of what may be wrong, but can't be repaired.
pub fn repair(ir: &mut Ir, module: Op, types: &Types) -> Vec<String> {
    counted_loops::restore(ir, module);
    do_variables::mend(ir, module);
    private_scalars::keep_values(ir, module, types);
    target_sharing::mend(ir, module, types)
}
