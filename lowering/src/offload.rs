//! The boundary between host and device: finding offloads, cutting them out, and reading their
//! launch plans.

pub mod copies;
pub mod form_regions;
pub mod kernel_outlining;
pub mod launches;
pub mod merge;
pub mod outline;
pub mod parallelize;
pub mod plan;
mod region;
mod residence;
pub mod sample_launches;
pub mod simplify;

use gangplank_frontend::dialects::{affine, scf};
use gangplank_frontend::{Ir, Op, Traits};
use rustc_hash::FxHashMap;

use crate::analysis::device_code::is_launch;

fn is_parallel(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), scf::PARALLEL | scf::FORALL | affine::PARALLEL)
}

/// A loop that launches kernels itself is host code.
fn is_device_loop(ir: &Ir, op: Op) -> bool {
    is_parallel(ir, op) && !ir.any_inside(op, |inner| is_launch(ir, inner))
}

/// Whether the program itself asks for `op` to run on the device.
fn is_offloaded(ir: &Ir, op: Op) -> bool {
    is_device_loop(ir, op) || is_launch(ir, op)
}

/// The nearest symbol table around `op`, and the op directly in it that `op` is in, or is.
fn enclosing_symbol(ir: &Ir, op: Op) -> (Op, Op) {
    let mut pairs = ir.ancestors(op).zip(ir.self_and_ancestors(op));
    let found = pairs.find(|&(outer, _)| ir.has(outer, Traits::SYMBOL_TABLE));
    found.expect("every op is in a module")
}

/// Names an offload after `origin`. `taken` holds each name in use, and the last number that was
/// put after it.
fn unique_name(taken: &mut FxHashMap<String, u32>, origin: &str) -> String {
    let mut name = origin.to_owned();
    while taken.contains_key(&name) {
        let number = taken.entry(origin.to_owned()).or_default();
        *number += 1;
        name = format!("{origin}_{number}");
    }
    taken.insert(name.clone(), 0);
    name
}
