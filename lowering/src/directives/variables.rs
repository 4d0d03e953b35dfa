//! What a loop does with the variables that it finds outside itself.

use gangplank_frontend::dialects::{arith, gangplank, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Block, Ir, Op, Traits, Value};

use super::nest::{Nest, Reduction};
use super::recipe::Recipe;
use crate::analysis::variables::{is_plain, is_scalar, users_by_one_name};
use crate::transforms::combiner::{Combiner, extremes};

/// Of two expressions that are compared.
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
pub(super) fn treatment(ir: &Ir, nest: &Nest, op: Op, variable: Value) -> Option<Treatment> {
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
        return Some(Treatment::Reduce(Recipe {
            known: Some(known),
            ..Recipe::default()
        }));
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
    nest: &'a Nest,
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
        return Some(if ir.kind(op) == memref::STORE {
            AccessKind::Write
        } else {
            AccessKind::Read
        });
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
        memref::STORE => ir.operand(op, 1) == variable,
        scf::IF => ir.regions(op).all(in_branch),
        _ => false,
    })
}

/// Whether what `op` leaves in a scalar may be read before the construct in `scope` ends.
fn is_read_after(ir: &Ir, scope: Op, op: Op, variable: Value) -> bool {
    if ir.users(variable).any(|user| ir.has(user, Traits::VIEW)) {
        return true;
    }
    for inner in ir
        .self_and_ancestors(op)
        .take_while(|&inner| inner != scope)
    {
        let repeats =
            inner != op && ir.has(inner, Traits::LOOP) && ir.kind(inner) != gangplank::REPLICATE;
        if repeats && access_by(ir, inner, variable) == Some(AccessKind::Read) {
            return true;
        }
        let later = std::iter::successors(ir.next_op(inner), |&op| ir.next_op(op));
        match first_access(ir, later, variable) {
            Some(access) => return access == AccessKind::Read,
            None if ir.parent_block(inner) == ir.defining_block(variable) => return false,
            None => {}
        }
    }
    false
}

/// The operation, if every load of the scalar only goes into one kind of update of it.
fn unstated_reduction(ir: &Ir, variable: Value, users: &[Op]) -> Option<Combiner> {
    let loads: Vec<Op> = users
        .iter()
        .copied()
        .filter(|&user| ir.kind(user) == memref::LOAD)
        .collect();
    let updates: Vec<Combiner> = loads
        .iter()
        .map(|&load| update_from(ir, load, variable))
        .collect::<Option<_>>()?;
    (2 * loads.len() == users.len() && updates.iter().all(|&update| update == updates[0]))
        .then(|| updates[0])
}

/// How the value of `load` is combined with others on its way to the next access, which must store
/// the outcome.
pub(super) fn update_from(ir: &Ir, load: Op, variable: Value) -> Option<Combiner> {
    let touches = |op: Op| ir.operands(op).contains(&variable);
    let mut later = std::iter::successors(ir.next_op(load), |&op| ir.next_op(op));
    let next = later.find(|&op| touches(op) || ir.find(op, &mut { touches }).is_some())?;
    if ir.kind(next) == scf::IF {
        return conditional_extreme(ir, ir.result(load), next, variable);
    }
    (ir.kind(next) == memref::STORE).then_some(())?;
    let mut value = ir.result(load);
    let mut found = None;
    let mut last = next;
    // Fortran keeps a truth value in an integer.
    let truth = as_truth(ir, value).zip(ir.defined_by(ir.operand(next, 0), arith::EXTUI));
    if let Some((truth, widening)) =
        truth.filter(|&(_, widening)| ir.users(ir.result(widening)).eq([next]))
    {
        (value, last) = (truth, widening);
    }
    while !ir.users(value).eq([last]) {
        let (result, combiner) = step(ir, value)?;
        (found.get_or_insert(combiner) == &combiner).then_some(())?;
        value = result;
    }
    // A value that is stored back as it is has had a zero added, which has been folded away.
    let addition = if ir.ty(value).is_float() {
        Combiner::AddF
    } else {
        Combiner::AddI
    };
    found
        .or(Some(addition))
        .filter(|&found| last == next || matches!(found, Combiner::And | Combiner::Or))
}

/// The outcome of `value != 0`, if that is all that is asked of it.
fn as_truth(ir: &Ir, value: Value) -> Option<Value> {
    let mut users = ir.users(value);
    let test = users
        .next()
        .filter(|&op| ir.kind(op) == arith::CMPI && users.next().is_none())?;
    let is_nonzero = ir.get(test, "predicate") == Some(IntPredicate::Ne)
        && ir.constant_int(ir.operand(test, 1)) == Some(0);
    is_nonzero.then(|| ir.result(test))
}

/// The one thing that is made of `value`, by combining it with another.
fn step(ir: &Ir, value: Value) -> Option<(Value, Combiner)> {
    let users: Vec<Op> = ir.users(value).collect();
    let op = match users[..] {
        [only] if ir.kind(only) != arith::SELECT => only,
        [a, b] => {
            let (select, comparison) = if ir.kind(a) == arith::SELECT {
                (a, b)
            } else {
                (b, a)
            };
            let decides_only_that = ir
                .results(comparison)
                .flat_map(|result| ir.users(result))
                .eq([select]);
            Some(select).filter(|&select| ir.kind(select) == arith::SELECT && decides_only_that)?
        }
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
    let condition = ir.operand(branch, 0);
    let store = ir.previous_op(ir.terminator(ir.body(branch)))?;
    let comparison = ir.defining_op(condition)?;
    let [if_new_is_left, if_new_is_right] = extremes(ir, comparison)?;
    let only_computes = |op| {
        ir.has(op, Traits::TERMINATOR)
            || is_computation(ir, op) && !ir.operands(op).contains(&variable)
    };
    let is_bare = ir.kind(store) == memref::STORE
        && ir.operand(store, 1) == variable
        && ir.results(branch).len() == 0
        && ir
            .children(branch)
            .all(|op| op == store || only_computes(op))
        && ir.users(old).eq([comparison])
        && ir.users(condition).eq([branch]);
    let is_left = ir.operand(comparison, 1) == old;
    let compared = ir.operand(comparison, usize::from(!is_left));
    let stores_it = is_bare && is_recomputed(ir, compared, ir.operand(store, 0), branch, MAX_DEPTH);
    stores_it.then_some(if is_left {
        if_new_is_left
    } else {
        if_new_is_right
    })
}

fn is_computation(ir: &Ir, op: Op) -> bool {
    ir.regions(op).len() == 0 && (Effects::READS | Effects::UNSPECULATABLE).contains(ir.effects(op))
}

/// Whether `again`, inside `branch`, is what `first` was before it, as in `if (a(i) > m) m = a(i)`.
fn is_recomputed(ir: &Ir, first: Value, again: Value, branch: Op, depth: u32) -> bool {
    let Some((a, b)) = ir
        .defining_op(first)
        .zip(ir.defining_op(again))
        .filter(|_| first != again && depth > 0)
    else {
        return first == again;
    };
    let mut later = std::iter::successors(Some(a), |&op| ir.next_op(op));
    let is_current = !ir.effects(a).contains(Effects::READS)
        || later.find(|&op| op == branch || ir.effects(op).contains(Effects::WRITES))
            == Some(branch)
            && ir.is_inside(b, branch);
    let mut operands = ir.operands(a).iter().zip(ir.operands(b));
    (ir.kind(a), ir.attrs(a), ir.ty(first), ir.operands(a).len())
        == (ir.kind(b), ir.attrs(b), ir.ty(again), ir.operands(b).len())
        && is_computation(ir, a)
        && ir.results(a).len() == 1
        && is_current
        && operands.all(|(&first, &again)| is_recomputed(ir, first, again, branch, depth - 1))
}
