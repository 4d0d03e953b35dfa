//! `promote-accumulators`: keeps in a register each element that a sequential loop touches in every
//! iteration.
//!
//! ```mlir
//! scf.for %k = %c0 to %c20 step %c1 {
//!   %old = memref.load %y[%i] : memref<?xf32>
//!   %new = arith.mulf %old, %old : f32
//!   memref.store %new, %y[%i] : memref<?xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! %first = memref.load %y[%i] : memref<?xf32>
//! %last = scf.for %k = %c0 to %c20 step %c1 iter_args(%old = %first) -> (f32) {
//!   %new = arith.mulf %old, %old : f32
//!   scf.yield %new : f32
//! }
//! memref.store %last, %y[%i] : memref<?xf32>
//! ```
//!
//! This is *scalar replacement*, or register promotion. It is right if nothing else in the loop
//! touches the element, and if the loop runs at all. What only a launch can tell of that goes into
//! the condition of a new version.

use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Builder, Ir, Op, Position, Result, Value, Values};
use indexmap::{IndexMap, IndexSet};

use super::host;
use super::nest::{Nest, rewrite_nests};
use crate::analysis::alias;
use crate::analysis::subscripts::{Address, Addresses};
use crate::transforms::carried::{append_operands, append_results};
use crate::transforms::predicate;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "promote-accumulators",
    "Keeps what a loop updates in registers, not memory",
    Anchor::Module,
    run,
);

/// Each element is compared with every access of its loop.
const MAX_ACCESSES: usize = 256;

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    rewrite_nests(ir, module, promote_nest);
    Ok(())
}

fn promote_nest(ir: &mut Ir, nest: Nest) -> Vec<Nest> {
    let loops = |ir: &Ir, nest: Nest| ir.collect(nest.parallel.0, |op| ir.kind(op) == scf::FOR);
    let has_cells = |op| !cells(ir, nest, op).is_empty();
    if !loops(ir, nest).into_iter().any(has_cells)
        || nest.is_fallback(ir)
        || !nest.is_over_blocks(ir)
    {
        return vec![nest];
    }
    let version = nest.copy(ir);
    let mut apart = IndexSet::new();
    let mut conditions = Values::new();
    // Inner loops go first, so that an element can leave several loops.
    for mut for_op in loops(ir, version).into_iter().rev() {
        let cells = cells(ir, version, for_op);
        if !cells.is_empty() {
            conditions.extend(ensure_entered(ir, version, scf::For(for_op)));
        }
        for cell in cells {
            apart.extend(cell.apart);
            for_op = promote(ir, for_op, &cell.accesses);
        }
    }
    conditions.push(version.apart(ir, apart));
    let condition = nest.host(ir).all(conditions);
    ir.set_attr(nest.parallel.0, gangplank::FALLBACK, Attr::Unit);
    vec![version.only_if(ir, condition), nest.unless(ir, condition)]
}

/// An element that every iteration of a loop touches.
struct Cell {
    /// Its loads and stores, in order.
    accesses: Vec<Op>,
    /// The memrefs that must not overlap.
    apart: Vec<[Value; 2]>,
}

fn cells(ir: &Ir, nest: Nest, for_op: Op) -> Vec<Cell> {
    let mut addresses = Addresses::inside(nest.parallel.0);
    let is_ordered_with_others = |op| matches!(ir.kind(op), scf::PARALLEL | gangplank::REPLICATE);
    let accesses = ir.collect(for_op, |op| ir.accesses(op).next().is_some());
    if (Effects::UNKNOWN | Effects::CONVERGES).intersects(ir.effects(for_op))
        || ir.any_inside(for_op, is_ordered_with_others)
        || accesses.len() > MAX_ACCESSES
    {
        return Vec::new();
    }
    let accesses: Vec<(Op, Option<Address>)> = accesses
        .into_iter()
        .map(|op| (op, addresses.of(ir, op)))
        .collect();
    let mut candidates: IndexMap<&Address, Vec<Op>> = IndexMap::new();
    for (op, address) in &accesses {
        let is_invariant = |&operand: &Value| !ir.is_defined_inside(operand, for_op);
        if let Some(address) = address
            && ir.parent_op(*op) == Some(for_op)
            && place_of(ir, *op).iter().all(is_invariant)
        {
            candidates.entry(address).or_default().push(*op);
        }
    }
    let mut cells = Vec::new();
    for (address, own) in candidates {
        let is_written = own.iter().any(|&op| ir.kind(op) == memref::STORE);
        let mut conflicts = Vec::new();
        for (op, other) in accesses.iter().filter(|(op, _)| !own.contains(op)) {
            for (kind, memref) in ir.accesses(*op) {
                if is_written || kind != AccessKind::Read {
                    conflicts.push(match other {
                        Some(other) => alias::of_addresses(ir, address, other),
                        None => alias::of_memrefs(ir, address.memref, memref),
                    });
                }
            }
        }
        if let Some(apart) = nest.rule_out(ir, conflicts) {
            cells.push(Cell {
                accesses: own,
                apart,
            });
        }
    }
    cells
}

/// The memref and subscripts of a load or store.
fn place_of(ir: &Ir, op: Op) -> Values {
    let access = memref::Access(op);
    let mut place = Values::from(access.indices(ir));
    place.insert(0, access.memref(ir));
    place
}

/// An element that a loop never gets to may be out of bounds, or another iteration's. So this gives
/// the host's condition that the loop runs at least once, or else puts the loop in an `scf.if`.
fn ensure_entered(ir: &mut Ir, nest: Nest, for_op: scf::For) -> Option<Value> {
    let [lower, upper, _] = for_op.bounds(ir);
    let below = for_op.comparison(ir);
    if !for_op.is_unsigned(ir) && host::hoist(ir, nest.region, &[lower, upper]) {
        return Some(nest.host(ir).cmpi(below, lower, upper));
    }
    let runs = Builder::before(ir, for_op.0).cmpi(below, lower, upper);
    let initial = Values::from(for_op.initial(ir));
    let results: Values = ir.results(for_op.0).collect();
    predicate::enclose(ir, &[for_op.0], runs, &results, |_| initial);
    None
}

/// Takes `accesses` out of the loop, and gives the loop as it is then.
fn promote(ir: &mut Ir, for_op: Op, accesses: &[Op]) -> Op {
    let place = place_of(ir, accesses[0]);
    let store = accesses.iter().rfind(|&&op| ir.kind(op) == memref::STORE);
    let first_loc = ir.loc(accesses[0]);
    let store_loc = store.map(|&op| ir.loc(op));
    let initial = take_initial_store(ir, for_op, &place, store.is_some()).unwrap_or_else(|| {
        Builder::new(ir, Position::Before(for_op), first_loc).load(place[0], &place[1..])
    });
    let body = ir.body(for_op);
    let ty = ir.ty(initial);
    let mut current = if store.is_some() {
        ir.add_argument(body, ty)
    } else {
        initial
    };
    for &op in accesses {
        if let Some(stored) = memref::Access(op).stored(ir) {
            current = stored;
            ir.erase(op);
        } else {
            ir.replace(op, &[current]);
        }
    }
    let Some(store_loc) = store_loc else {
        return for_op;
    };
    let new = carry_more(ir, for_op, &[initial], &[current]);
    let after = ir.after(new);
    let last = ir.results(new).next_back().expect("it carries the element");
    Builder::new(ir, after, store_loc).store(last, place[0], &place[1..]);
    new
}

/// Replaces a loop whose body has gained arguments by one that starts them as `initial` and yields
/// them `next`.
pub(super) fn carry_more(ir: &mut Ir, for_op: Op, initial: &[Value], next: &[Value]) -> Op {
    append_operands(ir, ir.terminator(ir.body(for_op)), next);
    append_operands(ir, for_op, initial);
    append_results(ir, for_op, &ir.types(initial))
}

/// What was stored to `place` just before the loop. That store is dropped if the loop's result
/// `overwrites` it.
fn take_initial_store(ir: &mut Ir, for_op: Op, place: &[Value], overwrites: bool) -> Option<Value> {
    let mut earlier = std::iter::successors(ir.previous_op(for_op), |&op| ir.previous_op(op));
    let store = earlier.find(|&op| !ir.effects(op).is_empty())?;
    if ir.kind(store) != memref::STORE || *place_of(ir, store) != *place {
        return None;
    }
    let value = memref::Access(store).stored(ir);
    if overwrites {
        ir.erase(store);
    }
    value
}
