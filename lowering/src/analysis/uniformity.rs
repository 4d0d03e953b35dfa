//! Uniformity analysis, also called divergence analysis: which values are the same in all threads
//! of a block, and which branches they all take alike.
//!
//! The threads of a block run one program. A value is *uniform* if they all compute the same, and
//! *divergent* if they may not. A barrier waits for every thread, so it may stand only in *uniform
//! control flow*, where no enclosing condition or loop bound is divergent. Elsewhere the code must
//! first be [predicated](crate::transforms::predicate).
//!
//! The analysis is optimistic. It starts from the *sources* of divergence, such as the thread's id,
//! and follows two kinds of dependence until nothing changes:
//!
//! - *Data dependence.* An op with a divergent operand has divergent results.
//! - *Sync dependence.* Threads that part at a divergent branch bring different values to where
//!   they meet again. So `scf.if %odd { yield 1 } else { yield 2 }` is divergent, although 1 and 2
//!   are not.
//!
//! Control flow must be structured, which makes the meeting place simply the end of the op.

pub(crate) mod print;

use gangplank_frontend::dialects::{gpu, memref};
use gangplank_frontend::enums::AddressSpace;
use gangplank_frontend::ir::{Effects, Use};
use gangplank_frontend::{Ir, Op, Traits, Value};
use rustc_hash::FxHashSet;

use super::dims::Dims;
use super::flow::{is_carrier, receivers_of, region_arguments};

#[derive(Default)]
pub(crate) struct Uniformity {
    divergent_values: FxHashSet<Value>,
    divergent_branches: FxHashSet<Op>,
}

impl Uniformity {
    /// Analyzes a kernel, or a compute region whose loops have their dimensions.
    pub(crate) fn of(ir: &Ir, root: Op) -> Self {
        let mut pending = Vec::new();
        if ir.has(root, Traits::FUNCTION) {
            kernel_sources(ir, root, &mut pending);
        } else {
            region_sources(ir, root, &mut pending);
        }
        let mut uniformity = Self::default();
        while let Some(value) = pending.pop() {
            if uniformity.divergent_values.insert(value) {
                for found in ir.uses(value) {
                    uniformity.propagate(ir, found, &mut pending);
                }
            }
        }
        uniformity
    }

    pub(crate) fn is_uniform(&self, value: Value) -> bool {
        !self.divergent_values.contains(&value)
    }

    /// Whether the condition or the bounds of `op` may send the threads different ways.
    pub(crate) fn diverges(&self, op: Op) -> bool {
        self.divergent_branches.contains(&op)
    }

    /// Adds to `pending` the values that one use of a divergent value makes divergent.
    fn propagate(&mut self, ir: &Ir, found: Use, pending: &mut Vec<Value>) {
        let op = match ir.parent_op(found.op) {
            Some(parent) if ir.has(found.op, Traits::TERMINATOR) => parent,
            _ => found.op,
        };
        // An op with regions that is not a carrier matches no case here. It is a source already, or
        // else a reduction that gives all threads one outcome.
        if ir.regions(op).len() == 0 {
            pending.extend(ir.results(op));
        } else if let Some(receivers) = receivers_of(ir, found) {
            pending.extend(receivers);
        } else if is_carrier(ir, op) && self.divergent_branches.insert(op) {
            // The op doesn't pass the value on, so the value steers it.
            pending.extend(ir.results(op).chain(region_arguments(ir, op)));
        }
    }
}

/// In a kernel, threads differ by their ids, their private memory, and what their atomics find.
/// Reading one shared address gives them all one value, unless the program has a race.
fn kernel_sources(ir: &Ir, kernel: Op, sources: &mut Vec<Value>) {
    sources.extend(gpu::Func(kernel).private_attributions(ir));
    ir.walk(kernel, &mut |op| {
        let is_source = match ir.kind(op) {
            gpu::THREAD_ID | gpu::GLOBAL_ID | gpu::LANE_ID | gpu::SUBGROUP_ID => true,
            gpu::ALL_REDUCE => false,
            memref::ALLOCA => {
                let ty = ir.ty(ir.result(op)).as_memref();
                ty.is_none_or(|ty| ty.space != Some(AddressSpace::Workgroup.into()))
            }
            _ if ir.regions(op).len() != 0 && !is_carrier(ir, op) => true,
            _ => (Effects::WRITES | Effects::ALLOCATES).intersects(ir.own_effects(op)),
        };
        if is_source {
            sources.extend(ir.results(op));
        }
    });
}

/// In a compute region, threads differ only inside a loop or replicated region over threads. A
/// thread that has run out of iterations there is predicated off: it still does the arithmetic,
/// but gets a placeholder from every op that has an effect or a region.
fn region_sources(ir: &Ir, parent: Op, sources: &mut Vec<Value>) {
    for outer in ir.children(parent) {
        if Dims::of(ir, outer).threads().is_empty() {
            region_sources(ir, outer, sources);
            continue;
        }
        sources.extend(region_arguments(ir, outer));
        ir.walk(outer, &mut |op| {
            if ir.regions(op).len() != 0 || !ir.own_effects(op).is_empty() {
                sources.extend(ir.results(op));
            }
            if !is_carrier(ir, op) {
                sources.extend(region_arguments(ir, op));
            }
        });
    }
}
