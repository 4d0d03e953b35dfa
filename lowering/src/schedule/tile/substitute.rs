//! Lets the original of a nest stand in for its faster versions.
//!
//! A kernel whose indices might not fit in 32 bits needs other code for the launches at which they
//! don't. Those are so rare that the code need not be fast. So only the original gets a 64-bit
//! variant, and the runtime dispatches it in place of any version whose guard fails.

use gangplank_frontend::dialects::gangplank::{ORIGINAL, OTHERWISE};
use gangplank_frontend::{Attr, Ir, Type};

use crate::schedule::nest::Nest;

/// Has `original` stand in for each of `versions`, under a `number` that no other nest has. All of
/// them must run every iteration of the nest, at the launches that they take.
pub(super) fn offer(ir: &mut Ir, original: Nest, versions: &[Nest], number: i64) {
    // The partial results of a reduction depend on its grid.
    if versions.is_empty() || !original.can_run(ir) || original.parallel.reduces(ir) {
        return;
    }
    let number = Attr::int(number, Type::I64);
    for version in versions {
        ir.set_attr(version.parallel.0, OTHERWISE, number.clone());
    }
    ir.set_attr(original.parallel.0, ORIGINAL, number);
}

/// Undoes an earlier offer, which would not hold for the versions that `nest` is about to get.
pub(super) fn withdraw(ir: &mut Ir, nest: Nest) {
    for attr in [ORIGINAL, OTHERWISE] {
        ir.remove_attr(nest.parallel.0, attr);
    }
}
