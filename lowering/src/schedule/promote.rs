//! `promote-accumulators`: keeps in a register each element that a sequential loop touches in every
//! iteration.
//!
//! The element is loaded before the loop and stored after it. That is right if nothing else in the
//! loop touches it, and if the loop runs at all. What only a launch can tell of that goes into the
//! condition of a new version.

use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Value, Values};
use indexmap::{IndexMap, IndexSet};

use super::host;
use super::nest::{Nest, rewrite_nests};
use crate::analysis::alias;
use crate::analysis::subscripts::{Address, Addresses};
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
    let has_work = loops(ir, nest)
        .into_iter()
        .any(|op| !cells(ir, nest, op).is_empty());
    if !has_work || nest.is_fallback(ir) || !nest.is_over_blocks(ir) {
        return vec![nest];
    }
    let version = nest.copy(ir);
    let mut promoter = Promoter {
        nest: version,
        apart: IndexSet::new(),
        entered: Values::new(),
    };
    // Innermost first, so that an element can leave several loops.
    loops(ir, version)
        .into_iter()
        .rev()
        .for_each(|op| promoter.promote_loop(ir, op));
    let apart = version.apart(ir, promoter.apart);
    let condition = nest
        .host(ir)
        .all(promoter.entered.into_iter().chain([apart]));
    ir.set_attr(nest.parallel.0, gangplank::FALLBACK, Attr::Unit);
    vec![version.only_if(ir, condition), nest.unless(ir, condition)]
}

/// An element that every iteration of a loop touches.
struct Cell {
    /// In order.
    accesses: Vec<Op>,
    /// The memrefs that must not overlap.
    apart: Vec<[Value; 2]>,
}

fn cells(ir: &Ir, nest: Nest, for_op: Op) -> Vec<Cell> {
    let mut addresses = Addresses::inside(nest.parallel.0);
    let is_ordered_with_others = |op| matches!(ir.kind(op), scf::PARALLEL | gangplank::REPLICATE);
    let accesses = ir.collect(for_op, |op| ir.accesses(op).next().is_some());
    if ir
        .effects(for_op)
        .intersects(Effects::UNKNOWN | Effects::CONVERGES)
        || ir.find(for_op, &mut { is_ordered_with_others }).is_some()
        || accesses.len() > MAX_ACCESSES
    {
        return Vec::new();
    }
    let accesses: Vec<(Op, Option<Address>)> = accesses
        .into_iter()
        .map(|op| (op, addresses.of(ir, op)))
        .collect();
    let mut candidates: IndexMap<&Address, Vec<Op>> = IndexMap::new();
    for (op, address) in accesses
        .iter()
        .filter_map(|(op, address)| Some((*op, address.as_ref()?)))
    {
        let stays = place_of(ir, op)
            .iter()
            .all(|&operand| !ir.is_defined_inside(operand, for_op));
        if stays && ir.parent_op(op) == Some(for_op) {
            candidates.entry(address).or_default().push(op);
        }
    }
    let cell =
        |(address, own): (&Address, Vec<Op>)| {
            let is_written = own.iter().any(|&op| ir.kind(op) == memref::STORE);
            let mut apart = Vec::new();
            for (op, other) in accesses.iter().filter(|(op, _)| !own.contains(op)) {
                for (_, memref) in ir
                    .accesses(*op)
                    .filter(|access| is_written || access.0 != AccessKind::Read)
                {
                    let by_memref = || alias::of_memrefs(ir, address.memref, memref);
                    apart.extend(nest.rule_out(
                        ir,
                        other.as_ref().map_or_else(by_memref, |other| {
                            alias::of_addresses(ir, address, other)
                        }),
                    )?);
                }
            }
            Some(Cell {
                accesses: own,
                apart,
            })
        };
    candidates.into_iter().filter_map(cell).collect()
}

/// The memref and subscripts of a load or store.
fn place_of(ir: &Ir, access: Op) -> &[Value] {
    &ir.operands(access)[ir.operand_range(access, "memref").start..]
}

struct Promoter {
    nest: Nest,
    apart: IndexSet<[Value; 2]>,
    /// For each loop, the condition that it runs at least once.
    entered: Values,
}

impl Promoter {
    fn promote_loop(&mut self, ir: &mut Ir, mut for_op: Op) {
        let cells = cells(ir, self.nest, for_op);
        if !cells.is_empty() {
            self.ensure_entered(ir, for_op);
        }
        for cell in cells {
            self.apart.extend(cell.apart);
            for_op = promote(ir, for_op, &cell.accesses);
        }
    }

    /// An element that a loop never gets to may be out of bounds, or another iteration's.
    fn ensure_entered(&mut self, ir: &mut Ir, for_op: Op) {
        let [lower, upper] = [0, 1].map(|at| ir.operand(for_op, at));
        let is_signed = ir.attr(for_op, "unsignedCmp").is_none();
        if is_signed && host::hoist(ir, self.nest.region, &[lower, upper]) {
            return self
                .entered
                .push(self.nest.host(ir).cmpi(IntPredicate::Slt, lower, upper));
        }
        let mut b = Builder::before(ir, for_op);
        let runs = b.cmpi(
            if is_signed {
                IntPredicate::Slt
            } else {
                IntPredicate::Ult
            },
            lower,
            upper,
        );
        let (initial, results) = (
            Values::from(&b.operands(for_op)[3..]),
            b.results(for_op).collect::<Values>(),
        );
        let (types, users) = (
            b.types(&initial),
            results
                .iter()
                .flat_map(|&result| b.uses(result))
                .collect::<Vec<_>>(),
        );
        let inside = |b: &mut Builder| {
            let position = b.position;
            b.place(for_op, position);
            results.clone()
        };
        let outside = b.if_else(runs, &types, inside, |_| initial);
        for found in users {
            let at = results
                .iter()
                .position(|&result| result == b.operand(found.op, found.index));
            b.set_operand(
                found.op,
                found.index,
                outside[at.expect("it uses a result")],
            );
        }
    }
}

/// Takes `accesses` out of the loop, and gives the loop as it is then.
fn promote(ir: &mut Ir, for_op: Op, accesses: &[Op]) -> Op {
    let place = Values::from(place_of(ir, accesses[0]));
    let store = accesses
        .iter()
        .copied()
        .rfind(|&op| ir.kind(op) == memref::STORE);
    let first_loc = ir.loc(accesses[0]);
    let store_loc = store.map(|op| ir.loc(op));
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
        if ir.kind(op) == memref::LOAD {
            ir.replace(op, &[current]);
        } else {
            current = ir.operand(op, 0);
            ir.erase(op);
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
    let exit = ir.terminator(ir.body(for_op));
    ir.set_operands(exit, &[ir.operands(exit), next].concat());
    let operands = [ir.operands(for_op), initial].concat();
    let new = NewOp::new(scf::FOR)
        .operands(&operands)
        .attrs(ir.attrs(for_op))
        .results(&ir.types(&operands[3..]));
    let new = Builder::before(ir, for_op).insert(new.regions(1));
    ir.move_blocks(ir.region(for_op, 0), ir.region(new, 0));
    ir.replace(
        for_op,
        &ir.results(new)
            .take(ir.results(for_op).len())
            .collect::<Values>(),
    );
    new
}

/// What was stored to `place` just before the loop. That store is dropped if the loop's result
/// `overwrites` it.
fn take_initial_store(ir: &mut Ir, for_op: Op, place: &[Value], overwrites: bool) -> Option<Value> {
    let mut earlier = std::iter::successors(ir.previous_op(for_op), |&op| ir.previous_op(op));
    let store = earlier.find(|&op| !ir.effects(op).is_empty())?;
    (ir.kind(store) == memref::STORE && place_of(ir, store) == place).then_some(())?;
    let value = ir.operand(store, 0);
    if overwrites {
        ir.erase(store);
    }
    Some(value)
}
