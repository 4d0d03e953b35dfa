//! `expand-bounds-checks`: turns each `gangplank.in_bounds` into a comparison and selects.
//!
//! ```mlir
//! %j = gangplank.in_bounds %i in %c0 to %n origin %c0 ...
//! memref.store %v, %y[%j] : memref<?xf32>
//! ```
//!
//! A thread keeps its first failure in two variables, and reports it when it ends. So a check needs
//! no branch. Once `mem2reg` has made values of the variables, this is left:
//!
//! ```mlir
//! %ok = arith.cmpi ult, %i, %n : index           // a negative %i is too large as well
//! %j = arith.select %ok, %i, %c0 : index
//! %culprit = arith.select %ok, ... : i32
//! %failed = arith.select %ok, %none, %one : i32  // the number of the check that failed
//! memref.store %v, %y[%j] : memref<?xf32>
//! gangplank.report_subscript %failed, %culprit ...
//! ```
//!
//! The copies of one check that a tile or a batch has, with only arithmetic between them, are a
//! *group*. Only the subscript that is farthest from the first valid one is compared, and an
//! unsigned minimum keeps each in bounds.
//!
//! On a GPU, a branch that no thread takes is cheap. So a run of groups sets the variables behind
//! one, and a large group takes its minimums behind one.

use gangplank_abi::Expr;
use gangplank_frontend::dialects::{arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Type, Value, Values};
use indexmap::IndexSet;

use super::launch;
use crate::analysis::device_code::kernels;
use crate::analysis::launch_expr::parameter;
use crate::analysis::target::Profile;
use crate::transforms::subscript_check::{SubscriptCheck, has_32_bits};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-bounds-checks",
    "Turns the checks of subscripts into plain code",
    Anchor::GpuModule,
    run,
);

/// So many minimums cost more than a branch around them.
const LARGE_GROUP: usize = 12;
/// The groups whose failures are recorded together. Their subscripts stay in registers until then.
const SHORTEST_RUN: usize = 3;
const LONGEST_RUN: usize = 32;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    for kernel in kernels(ir, module) {
        let checks = ir.collect(kernel, |op| ir.kind(op) == gangplank::IN_BOUNDS);
        if !checks.is_empty() {
            let groups: Vec<&[Op]> = checks.chunk_by(|&a, &b| is_copy(ir, a, b)).collect();
            let is_in_line = |one: &&[Op], next: &&[Op]| follows_in_line(ir, last(one), next[0]);
            let mut runs: Vec<_> = groups.chunk_by(is_in_line).collect();
            let has_use_for_branch = runs.iter().any(|run| run.len() >= SHORTEST_RUN)
                || groups.iter().any(|group| group.len() >= LARGE_GROUP);
            let may_branch = has_use_for_branch && Profile::of(context.target).defers_failures;
            if !may_branch {
                runs = groups.chunks(1).collect();
            }
            expand_all(ir, kernel, &runs, may_branch);
        }
    }
    Ok(())
}

fn expand_all(ir: &mut Ir, kernel: Op, runs: &[&[&[Op]]], may_branch: bool) {
    let start = ir.start(ir.body(kernel));
    let loc = ir.loc(kernel);
    let mut b = Builder::new(ir, start, loc);
    let variables = [(); 2].map(|()| {
        let variable = b.alloca(Type::memref(&[Some(1)], Type::I32, None));
        let zero = b.int(0, Type::I32);
        let first = b.index(0);
        b.store(zero, variable, &[first]);
        Variable(variable, first)
    });
    let mut faults = IndexSet::new();
    let mut searches = IndexSet::new();
    for run in runs.iter().flat_map(|run| run.chunks(LONGEST_RUN)) {
        let around = ir.ancestors(run[0][0]);
        searches.extend(around.filter(|&op| ir.kind(op) == scf::WHILE));
        let mut outcomes = Vec::new();
        for &group in run {
            let number = faults.insert_full(describe(ir, group[0])).0 as i64 + 1;
            let mut b = Builder::before(ir, last(group));
            let (outcome, valid) = match *group {
                [check] => test_one(&mut b, check, number),
                _ => test_group(&mut b, group, number, may_branch),
            };
            if run.len() < SHORTEST_RUN {
                outcome.record(&mut b, variables);
            }
            outcomes.push(outcome);
            if run.len() >= SHORTEST_RUN && outcomes.len() == run.len() {
                // A driver would sink the loads that are not yet used past the branch.
                let end = end_of_line(&b, last(group));
                record_any(&mut b.at(Position::Before(end)), &outcomes, variables);
            }
            for (&check, valid) in group.iter().zip(valid) {
                ir.replace(check, &[valid]);
            }
        }
    }
    // A search that has run off its array would read the same element for ever. One with barriers
    // must keep its threads.
    searches.retain(|&search| !ir.effects(search).contains(Effects::CONVERGES));
    let [failed, _] = variables;
    for search in searches.into_iter().map(scf::While) {
        let end = ir.terminator(search.before(ir));
        let goes_on = search.condition(ir);
        let mut b = Builder::before(ir, end);
        let failure = failed.get(&mut b);
        let is_sound = b.cmpi_int(IntPredicate::Eq, failure, 0);
        let goes_on = b.and(goes_on, is_sound);
        b.set_operand_group(end, "condition", &[goes_on]);
    }
    let mut b = Builder::before(ir, ir.terminator(ir.body(kernel)));
    let found = variables.map(|variable| variable.get(&mut b));
    let report = NewOp::new(gangplank::REPORT_SUBSCRIPT).operands(&found);
    b.insert(report.attr("faults", Attr::Array(faults.into_iter().collect())));
}

/// A word of the thread's own, and its index.
#[derive(Clone, Copy)]
struct Variable(Value, Value);

impl Variable {
    fn get(self, b: &mut Builder) -> Value {
        b.load(self.0, &[self.1])
    }

    fn set_unless(self, b: &mut Builder, keeps: Value, value: Value) {
        let old = self.get(b);
        let new = b.select(keeps, old, value);
        b.store(new, self.0, &[self.1]);
    }
}

fn last(group: &[Op]) -> Op {
    *group.last().expect("a group has a check")
}

/// Whether the check `next` is in the group of `one`. A maximum of 64 bits would save nothing.
fn is_copy(ir: &Ir, one: Op, next: Op) -> bool {
    let [[index, limits @ ..], [next_index, next_limits @ ..]] =
        [one, next].map(|check| SubscriptCheck::operands(ir, check));
    // The group is tested where its last check is, so nothing may need a result before that.
    let can_wait = |&op: &Op| {
        let is_checked = |&value: &Value| ir.defined_by(value, gangplank::IN_BOUNDS).is_some();
        ir.effects(op).is_empty()
            && ir.regions(op).len() == 0
            && !ir.operands(op).iter().any(is_checked)
    };
    limits == next_limits
        && ir.attr(one, "subject") == ir.attr(next, "subject")
        && has_32_bits(ir, index)
        && has_32_bits(ir, next_index)
        && ir.ops_after(one).find(|op| !can_wait(op)) == Some(next)
}

/// Gives the outcome, and the subscript that the access is to use.
fn test_one(b: &mut Builder, check: Op, number: i64) -> (Outcome, Values) {
    let operands @ [index, first, _] = SubscriptCheck::operands(b, check);
    let check = SubscriptCheck::new(b, operands);
    let outcome = Outcome {
        number,
        at: check.index,
        is_valid: check.passes(b),
    };
    let valid = b.select(outcome.is_valid, index, first);
    (outcome, Values::from_elem(valid, 1))
}

/// Gives the outcome for the farthest subscript, and the subscripts that the accesses are to use.
fn test_group(b: &mut Builder, group: &[Op], number: i64, may_branch: bool) -> (Outcome, Values) {
    let arithmetic = |&check: &Op| {
        let operands = SubscriptCheck::operands(b, check);
        SubscriptCheck::new(b, operands)
    };
    let checks: Vec<SubscriptCheck> = group.iter().map(arithmetic).collect();
    let SubscriptCheck { first, count, .. } = checks[0];
    // A thread that starts with what was loaded last waits only once.
    let distances = checks.iter().rev().map(|check| check.distance);
    let farthest = distances.reduce(|lhs, rhs| b.binary(arith::MAXUI, lhs, rhs));
    let farthest = farthest.expect("a group has a check");
    let outcome = Outcome {
        number,
        at: b.add(first, farthest),
        is_valid: b.cmpi(IntPredicate::Ult, farthest, count),
    };
    let clamp = |b: &mut Builder| -> Values {
        let count = b.binary_int(arith::MAXSI, count, 1);
        let limit = b.binary_int(arith::SUBI, count, 1);
        let clamped = |check: &SubscriptCheck| {
            let distance = b.binary(arith::MINUI, check.distance, limit);
            b.add(first, distance)
        };
        checks.iter().map(clamped).collect()
    };
    let valid = if may_branch && group.len() >= LARGE_GROUP {
        let has_failure = b.not(outcome.is_valid);
        let as_given = |_: &mut Builder| checks.iter().map(|check| check.index).collect();
        b.if_else(has_failure, &vec![Type::I32; group.len()], clamp, as_given)
    } else {
        clamp(b)
    };
    (outcome, valid.iter().map(|&it| b.as_index(it)).collect())
}

/// Whether `next` comes after `one` in its block, with no region between them.
fn follows_in_line(ir: &Ir, one: Op, next: Op) -> bool {
    let later = std::iter::successors(ir.next_op(one), |&op| ir.next_op(op));
    later
        .take_while(|&op| ir.regions(op).len() == 0)
        .any(|op| op == next)
}

/// The first op after `op` in its block that has a region, is a check, or ends the block.
fn end_of_line(ir: &Ir, op: Op) -> Op {
    let mut later = std::iter::successors(ir.next_op(op), |&op| ir.next_op(op));
    let ends = |&op: &Op| {
        ir.regions(op).len() != 0 || ir.kind(op) == gangplank::IN_BOUNDS || ir.next_op(op).is_none()
    };
    later.find(ends).expect("a block has a terminator")
}

/// What a check or a group has found.
#[derive(Clone, Copy)]
struct Outcome {
    number: i64,
    /// The subscript, as an `i32` or an `index`.
    at: Value,
    is_valid: Value,
}

impl Outcome {
    fn record(self, b: &mut Builder, [failed, culprit]: [Variable; 2]) {
        let earlier = failed.get(b);
        let has_failed = b.cmpi_int(IntPredicate::Ne, earlier, 0);
        let keeps = b.or(self.is_valid, has_failed);
        let mut shown = self.at;
        if b.ty(shown) == Type::INDEX {
            shown = b.binary_int(arith::MINSI, shown, i32::MAX.into());
            shown = b.binary_int(arith::MAXSI, shown, i32::MIN.into());
            shown = b.cast(arith::INDEX_CAST, shown, Type::I32);
        }
        let number = b.int(self.number, Type::I32);
        culprit.set_unless(b, keeps, shown);
        failed.set_unless(b, keeps, number);
    }
}

/// Records the first of `outcomes` that is a failure, behind a branch on whether any is.
fn record_any(b: &mut Builder, outcomes: &[Outcome], variables: [Variable; 2]) {
    let are_valid = b.all(outcomes.iter().map(|outcome| outcome.is_valid));
    let has_failure = b.not(are_valid);
    b.when(has_failure, |b| {
        for outcome in outcomes {
            outcome.record(b, variables);
        }
    });
}

/// The subject of a check, and the limits for its message. An end of -1 is one that the host
/// doesn't know.
fn describe(ir: &Ir, check: Op) -> Attr {
    let limit = |name| {
        let value = ir.named_operand(check, name);
        let otherwise = Expr::Const(ir.constant_int(value).unwrap_or(-1));
        parameter(ir, value).cloned().unwrap_or(otherwise)
    };
    let subject = ir.attr(check, "subject").expect("the row requires it");
    launch::describe(subject.clone(), ["origin", "first", "end"].map(limit))
}
