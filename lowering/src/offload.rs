//! The boundary between host and device: finding offloads, cutting them out, and reading their launch plans.

pub(crate) mod capture;
pub mod form_regions;
pub mod kernel_outlining;
pub mod outline;
pub mod plan;
pub mod simplify;

use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::{Ir, Op, Traits};
use rustc_hash::FxHashMap;

/// The operand fields of a launch that hold its grid and block.
pub(crate) const SIZE_FIELDS: [&str; 6] =
    ["gridSizeX", "gridSizeY", "gridSizeZ", "blockSizeX", "blockSizeY", "blockSizeZ"];

/// The outermost ops of host code that are `wanted`. Device code and finished offloads are not searched.
pub(crate) fn find_in_host(ir: &Ir, root: Op, wanted: &impl Fn(Op) -> bool) -> Vec<Op> {
    let mut found = Vec::new();
    let mut pending = vec![root];
    while let Some(op) = pending.pop() {
        if op != root && wanted(op) {
            found.push(op);
        } else if ir.kind(op) != gpu::MODULE && !ir.has(op, Traits::LAUNCH) && !is_offload(ir, op) {
            let start = pending.len();
            pending.extend(ir.children(op));
            pending[start..].reverse();
        }
    }
    found
}

pub(crate) fn is_offload(ir: &Ir, op: Op) -> bool {
    ir.has(op, Traits::FUNCTION) && ir.attr(op, gangplank::OFFLOAD).is_some()
}

/// The ops of this kind in the offloads inside `root`, which is where scheduling finds its work.
pub(crate) fn find_in_offloads(ir: &Ir, root: Op, kind: gangplank_frontend::OpKind) -> Vec<Op> {
    let offloads = find_in_host(ir, root, &|op| is_offload(ir, op));
    offloads.into_iter().flat_map(|offload| ir.children(offload)).filter(|&op| ir.kind(op) == kind).collect()
}

fn symbol_table_around(ir: &Ir, op: Op) -> Op {
    ir.ancestors(op).find(|&outer| ir.has(outer, Traits::SYMBOL_TABLE)).expect("every op is in a module")
}

/// Names an offload after `origin`. `taken` holds each name in use, and the last number that was put after it.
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
