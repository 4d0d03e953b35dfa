//! `discard-overwritten`: tells the runtime which arguments an offload fills before it reads them,
//! as those need no upload.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) {
//!   memref.store %x, %a[%i] : memref<?xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! %size = memref.dim %a, %c0 : memref<?xf32>
//! %covers_all = arith.cmpi eq, %n, %size : index
//! gangplank.discard %a if %covers_all : memref<?xf32>
//! acc.compute_region ... {  // the loop, as it was
//! ```
//!
//! The first access to the buffer must be a store whose subscripts are the induction variables of a
//! nest, and no other argument may overlap the buffer.

use gangplank_frontend::dialects::{gangplank, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Ir, Op, Result, Value, Values};
use indexmap::IndexSet;

use super::host;
use super::nest::{Nest, rewrite_regions};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "discard-overwritten",
    "Marks the buffers that an offload overwrites whole",
    Anchor::Module,
    run,
);

/// Each buffer that is overwritten is checked against all others at launch.
const MAX_BUFFERS: usize = 16;

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    rewrite_regions(ir, module, |ir, nests| {
        if let Some(first) = nests.first() {
            discard_in(ir, first.region, &nests);
        }
        nests
    });
    Ok(())
}

fn discard_in(ir: &mut Ir, region: Op, nests: &[Nest]) {
    let ops = ir.collect(region, |_| true);
    let touched = |op| ir.accesses(op).map(|(_, memref)| ir.view_root(memref));
    let buffers: IndexSet<Value> = ops.iter().flat_map(|&op| touched(op)).collect();
    let is_argument =
        |&buffer: &Value| ir.defining_op(buffer).is_none() && !ir.is_defined_inside(buffer, region);
    let is_local = |buffer| {
        let kind = ir.defining_op(buffer).map(|op| ir.kind(op));
        matches!(kind, Some(memref::ALLOCA | memref::ALLOC))
    };
    let is_clear = buffers.len() <= MAX_BUFFERS
        && buffers
            .iter()
            .all(|buffer| is_argument(buffer) || is_local(*buffer))
        && ops
            .iter()
            .all(|&op| !ir.own_effects(op).contains(Effects::UNKNOWN));
    if !is_clear {
        return;
    }
    let arguments: Values = buffers.into_iter().filter(is_argument).collect();
    let first_access = |&buffer| ops.iter().find(|&&op| touched(op).any(|it| it == buffer));
    let firsts: Vec<Op> = arguments.iter().filter_map(first_access).copied().collect();

    for (&buffer, first) in arguments.iter().zip(firsts) {
        let parent = ir.parent_op(first);
        if let Some(&nest) = nests.iter().find(|nest| parent == Some(nest.parallel.0))
            && let Some(covers) = covers(ir, nest, first, buffer)
        {
            let others = arguments.iter().filter(|&&other| other != buffer);
            let apart = nest.apart(ir, others.map(|&other| [buffer, other]));
            let mut b = nest.host(ir);
            let condition = b.all([nest.condition, covers, apart]);
            if b.constant_int(condition) != Some(0) {
                b.statement(gangplank::DISCARD, &[buffer, condition]);
            }
        }
    }
}

/// The condition that `store` writes every element of `buffer`. An iteration that read another's
/// would race with it.
fn covers(ir: &mut Ir, nest: Nest, store: Op, buffer: Value) -> Option<Value> {
    let access = memref::Access(store);
    let is_plain = ir.kind(store) == memref::STORE && access.memref(ir) == buffer;
    let is_unordered = nest.is_over_blocks(ir) && nest.parallel.mapping(ir).is_none();
    if !is_plain || !is_unordered || ir.ty(buffer).as_memref()?.layout.is_some() {
        return None;
    }
    // The subscripts must be the induction variables, in any order.
    let variables = nest.parallel.induction_variables(ir);
    let subscripts = access.indices(ir);
    let position = |subscript| variables.iter().position(|variable| variable == subscript);
    let positions: IndexSet<usize> = subscripts.iter().map(position).collect::<Option<_>>()?;
    let is_permutation = positions.len() == variables.len() && subscripts.len() == variables.len();
    let bounds = nest.parallel.bounds(ir);
    if !is_permutation || !host::hoist(ir, nest.region, bounds.as_flattened()) {
        return None;
    }
    let mut b = nest.host(ir);
    let mut conditions = Values::new();
    for (size, position) in b.sizes(buffer).into_iter().zip(positions) {
        let [lower, upper, step] = bounds[position];
        conditions.push(b.cmpi_int(IntPredicate::Eq, lower, 0));
        conditions.push(b.cmpi_int(IntPredicate::Eq, step, 1));
        conditions.push(b.cmpi(IntPredicate::Eq, upper, size));
    }
    Some(b.all(conditions))
}
