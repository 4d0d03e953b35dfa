//! How a loop can write a variable from outside itself, although no clause says so.
//!
//! *Privatization* gives each iteration a copy. That is right if no value passes from one iteration
//! to the next, which a *liveness* analysis of the scalar shows. *Reduction recognition* finds the
//! scalars that are only ever updated, as by `s = s + x`, so that the order doesn't matter.

use std::iter::once;

use gangplank_frontend::dialects::{arith, gangplank, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Block, Ir, Op, Traits, Value};

use super::nest::{DirectiveNest, Reduction};
use super::recipe::Recipe;
use crate::analysis::variables::{is_plain, is_pure, is_scalar, users_by_one_name};
use crate::transforms::combiner::{Combiner, extremes};

/// How many ops deep two expressions are compared.
const MAX_DEPTH: u32 = 12;

/// What lets the iterations of a loop write a variable side by side.
#[derive(Clone)]
pub(super) enum Treatment {
    Reduce(Recipe),
    /// Each iteration can have a copy of the scalar.
    Private(Flow),
    /// Nothing else uses the array, so each iteration can have one if they are known to be
    /// independent.
    PrivateArray,
}

/// Which values of a scalar pass into and out of an iteration.
#[derive(Clone, Copy)]
pub(super) struct Flow {
    /// Whether the iteration may read it before it writes it.
    pub(super) live_in: bool,
    pub(super) live_out: LiveOut,
}

/// The value that is needed after a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LiveOut {
    Dead,
    /// That of the last iteration, since each writes it.
    Last,
    /// That of an iteration that writes it, if any does.
    Assigned,
}

pub(super) fn is_firstprivate(ir: &Ir, variable: Value) -> bool {
    ir.defining_op(variable)
        .is_some_and(|op| ir.attr(op, super::FIRSTPRIVATE).is_some())
}

/// How the loop `op` can write `variable` in parallel, although no clause of its own says so.
pub(super) fn treatment(
    ir: &Ir,
    nest: &DirectiveNest,
    op: Op,
    variable: Value,
) -> Option<Treatment> {
    let users = users_by_one_name(ir, nest.scope, op, variable)?;
    if let Some(reduction) = reduced_inside(ir, nest, op, variable, &users) {
        return Some(Treatment::Reduce(reduction.recipe.clone()));
    }
    let is_allocated = ir
        .defined_by(variable, memref::ALLOCA)
        .is_some_and(|alloca| ir.is_inside(alloca, nest.scope));
    if !is_scalar(ir, variable) {
        return (is_allocated && ir.users(variable).nth(users.len()).is_none())
            .then_some(Treatment::PrivateArray);
    }
    if !users.iter().all(|&user| is_plain(ir, user)) {
        return None;
    }
    let live_in = first_access(ir, ir.ops(ir.body(op)), variable) == Some(AccessKind::Read);
    if live_in && let Some(known) = unstated_reduction(ir, variable, &users) {
        return Some(Treatment::Reduce(Recipe::of_known(known)));
    }
    let ends_with_construct = is_allocated || is_firstprivate(ir, variable);
    let live_out = if ends_with_construct && !is_read_after(ir, nest.scope, op, variable) {
        LiveOut::Dead
    } else if always_stores(ir, ir.body(op), variable) {
        LiveOut::Last
    } else {
        LiveOut::Assigned
    };
    Some(Treatment::Private(Flow { live_in, live_out }))
}

/// The clause, if all of `users` are in inner loops or teams that reduce `variable` in one way.
fn reduced_inside<'a>(
    ir: &Ir,
    nest: &'a DirectiveNest,
    op: Op,
    variable: Value,
    users: &[Op],
) -> Option<&'a Reduction> {
    let clause_over = |&user: &Op| {
        let between = ir.ancestors(user).take_while(|&outer| outer != op);
        between
            .flat_map(|outer| nest.reductions(outer))
            .find(|reduction| reduction.variable == variable)
    };
    let first = clause_over(users.first()?)?;
    let is_alike = |other: &Reduction| other.recipe.combine == first.recipe.combine;
    users
        .iter()
        .all(|user| clause_over(user).is_some_and(is_alike))
        .then_some(first)
}

/// `Read` if `ops` may read the scalar before writing it, and otherwise `Write` if they are sure to
/// write it.
fn first_access(ir: &Ir, mut ops: impl Iterator<Item = Op>, variable: Value) -> Option<AccessKind> {
    ops.find_map(|op| access_by(ir, op, variable))
}

fn access_by(ir: &Ir, op: Op, variable: Value) -> Option<AccessKind> {
    if ir.operands(op).contains(&variable) {
        return match ir.kind(op) {
            memref::STORE => Some(AccessKind::Write),
            _ => Some(AccessKind::Read),
        };
    }
    let blocks = ir.regions(op).flat_map(|region| ir.blocks(region));
    let inner: Vec<_> = blocks
        .map(|&block| first_access(ir, ir.ops(block), variable))
        .collect();
    match inner[..] {
        _ if inner.contains(&Some(AccessKind::Read)) => Some(AccessKind::Read),
        [Some(_), Some(_)] if ir.kind(op) == scf::IF => Some(AccessKind::Write),
        _ => None,
    }
}

fn always_stores(ir: &Ir, block: Block, variable: Value) -> bool {
    let in_branch = |region| {
        ir.entry(region)
            .is_some_and(|block| always_stores(ir, block, variable))
    };
    ir.ops(block).any(|op| match ir.kind(op) {
        memref::STORE => memref::Access(op).memref(ir) == variable,
        scf::IF => ir.regions(op).all(in_branch),
        _ => false,
    })
}

/// Whether what `op` leaves in a scalar may be read before the construct in `scope` ends.
fn is_read_after(ir: &Ir, scope: Op, op: Op, variable: Value) -> bool {
    if ir.users(variable).any(|user| ir.has(user, Traits::VIEW)) {
        return true;
    }
    for inner in ir.self_and_ancestors(op).take_while(|&it| it != scope) {
        let repeats =
            inner != op && ir.has(inner, Traits::LOOP) && ir.kind(inner) != gangplank::REPLICATE;
        if repeats && access_by(ir, inner, variable) == Some(AccessKind::Read) {
            return true;
        }
        match first_access(ir, ir.ops_after(inner), variable) {
            Some(access) => return access == AccessKind::Read,
            None if ir.parent_block(inner) == ir.defining_block(variable) => return false,
            None => {}
        }
    }
    false
}

/// The operation, if every load of the scalar only goes into one kind of update of it.
fn unstated_reduction(ir: &Ir, variable: Value, users: &[Op]) -> Option<Combiner> {
    let loads = users.iter().filter(|&&user| ir.kind(user) == memref::LOAD);
    let updates = loads.map(|&load| update_from(ir, load, variable));
    let updates: Vec<Combiner> = updates.collect::<Option<_>>()?;
    let are_alike = updates.iter().all(|&update| update == updates[0]);
    (are_alike && 2 * updates.len() == users.len()).then(|| updates[0])
}

/// How the value of `load` is combined with others on its way to the next access, which must store
/// the outcome.
pub(super) fn update_from(ir: &Ir, load: Op, variable: Value) -> Option<Combiner> {
    let touches = |op: Op| ir.operands(op).contains(&variable);
    let mut later = ir.ops_after(load);
    let next = later.find(|&op| touches(op) || ir.any_inside(op, touches))?;
    let mut value = ir.result(load);
    let stored = match ir.kind(next) {
        scf::IF => return conditional_extreme(ir, value, next, variable),
        memref::STORE => memref::Access(next).stored(ir)?,
        _ => return None,
    };
    let mut last = next;
    // Fortran keeps a truth value in an integer.
    if let Some(truth) = as_truth(ir, value)
        && let Some(widening) = ir.defined_by(stored, arith::EXTUI)
        && ir.users(stored).eq([next])
    {
        value = truth;
        last = widening;
    }
    let mut found = None;
    while !ir.users(value).eq([last]) {
        let (result, combiner) = step(ir, value)?;
        if *found.get_or_insert(combiner) != combiner {
            return None;
        }
        value = result;
    }
    match found {
        Some(Combiner::And | Combiner::Or) => found,
        _ if last != next => None,
        Some(_) => found,
        // A value that is stored back as it is has had a zero added, which has been folded away.
        None if ir.ty(value).is_float() => Some(Combiner::AddF),
        None => Some(Combiner::AddI),
    }
}

/// The outcome of `value != 0`, if that is all that is asked of it.
fn as_truth(ir: &Ir, value: Value) -> Option<Value> {
    let test = ir.users(value).next()?;
    let is_nonzero = ir.kind(test) == arith::CMPI
        && ir.get(test, "predicate") == Some(IntPredicate::Ne)
        && matches!(ir.operands(test), &[_, rhs] if ir.constant_int(rhs) == Some(0));
    (is_nonzero && ir.users(value).eq([test])).then(|| ir.result(test))
}

/// The one thing that is made of `value`, by combining it with another.
fn step(ir: &Ir, value: Value) -> Option<(Value, Combiner)> {
    let users: Vec<Op> = ir.users(value).collect();
    let decides = |comparison, select| {
        let users = ir.results(comparison).flat_map(|result| ir.users(result));
        ir.kind(select) == arith::SELECT && users.eq([select])
    };
    let op = match users[..] {
        [only] if ir.kind(only) != arith::SELECT => only,
        [comparison, select] | [select, comparison] if decides(comparison, select) => select,
        _ => return None,
    };
    let &[.., lhs, rhs] = ir.operands(op) else {
        return None;
    };
    let result = ir.results(op).next()?;
    let combiner = match ir.kind(op) {
        arith::SUBI if lhs == value => Combiner::AddI,
        arith::SUBF if lhs == value => Combiner::AddF,
        _ => Combiner::of_value(ir, result, lhs, rhs)?,
    };
    Some((result, combiner))
}

/// Recognizes `if (x > m) m = x` and its kin, where `old` is the value of `m`.
fn conditional_extreme(ir: &Ir, old: Value, branch: Op, variable: Value) -> Option<Combiner> {
    let condition = scf::If(branch).condition(ir);
    let store = ir.previous_op(ir.terminator(ir.body(branch)))?;
    let comparison = ir.defining_op(condition)?;
    let [if_new_is_left, if_new_is_right] = extremes(ir, comparison)?;
    let only_computes = |op| {
        ir.has(op, Traits::TERMINATOR)
            || is_computation(ir, op) && !ir.operands(op).contains(&variable)
    };
    let is_bare = ir.kind(store) == memref::STORE
        && memref::Access(store).memref(ir) == variable
        && ir.results(branch).len() == 0
        && ir
            .children(branch)
            .all(|op| op == store || only_computes(op))
        && ir.users(old).eq([comparison])
        && ir.users(condition).eq([branch]);
    let (new, combiner) = match *ir.operands(comparison) {
        [left, right] if right == old => (left, if_new_is_left),
        [_, right] => (right, if_new_is_right),
        _ => return None,
    };
    (is_bare && are_equal(ir, new, memref::Access(store).stored(ir)?)).then_some(combiner)
}

fn is_computation(ir: &Ir, op: Op) -> bool {
    ir.regions(op).len() == 0 && (Effects::READS | Effects::UNSPECULATABLE).contains(ir.effects(op))
}

/// Whether two values are one computation written twice, with nothing stored between its loads.
/// Front ends emit `a(i)` twice for `if (a(i) > m) m = a(i)`.
pub(super) fn are_equal(ir: &Ir, a: Value, b: Value) -> bool {
    are_equal_within(ir, a, b, MAX_DEPTH)
}

fn are_equal_within(ir: &Ir, a: Value, b: Value, depth: u32) -> bool {
    if a == b || depth == 0 {
        return a == b;
    }
    let (Some(one), Some(other)) = (ir.defining_op(a), ir.defining_op(b)) else {
        return false;
    };
    let mut operands = ir.operands(one).iter().zip(ir.operands(other));
    (ir.kind(one), ir.attrs(one), ir.ty(a)) == (ir.kind(other), ir.attrs(other), ir.ty(b))
        && ir.operands(one).len() == ir.operands(other).len()
        && is_computation(ir, one)
        && ir.results(one).len() == 1
        && (is_pure(ir, one) || reaches(ir, one, other) || reaches(ir, other, one))
        && operands.all(|(&a, &b)| are_equal_within(ir, a, b, depth - 1))
}

/// Whether `from` runs before `to`, with no write between them.
fn reaches(ir: &Ir, from: Op, to: Op) -> bool {
    let branches = ir.ancestors(to).take_while(|&op| ir.kind(op) == scf::IF);
    let mut earlier = once(to).chain(branches).flat_map(|op| ir.ops_before(op));
    earlier.find(|&op| op == from || ir.effects(op).contains(Effects::WRITES)) == Some(from)
}
