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
//! %culprit = arith.select %ok, ... : i32
//! %failed = arith.select %ok, %none, %one : i32  // the number of the check that failed
//! %j = arith.select %ok, %i, %c0 : index
//! memref.store %v, %y[%j] : memref<?xf32>
//! gangplank.report_subscript %failed, %culprit ...
//! ```
//!
//! On a GPU, where a branch that no thread takes is cheap, a run of checks sets the variables behind
//! one.

use gangplank_abi::Expr;
use gangplank_frontend::dialects::{arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Type, Value};
use indexmap::IndexSet;

use super::launch;
use crate::analysis::device_code::kernels;
use crate::analysis::launch_expr::parameter;
use crate::analysis::target::Profile;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-bounds-checks",
    "Turns the checks of subscripts into plain code",
    Anchor::GpuModule,
    run,
);

/// The checks whose failures are recorded together. Their subscripts stay in registers until then.
const SHORTEST_RUN: usize = 3;
const LONGEST_RUN: usize = 32;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    for kernel in kernels(ir, module) {
        let checks = ir.collect(kernel, |op| ir.kind(op) == gangplank::IN_BOUNDS);
        if !checks.is_empty() {
            let mut runs = checks.chunk_by(|&one, &next| follows_in_line(ir, one, next));
            let defers = runs.any(|run| run.len() >= SHORTEST_RUN)
                && Profile::of(context.target).defers_failures;
            expand_all(ir, kernel, &checks, defers);
        }
    }
    Ok(())
}

fn expand_all(ir: &mut Ir, kernel: Op, checks: &[Op], defers: bool) {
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
    let is_in_line = |&one: &Op, &next: &Op| defers && follows_in_line(ir, one, next);
    let runs: Vec<&[Op]> = checks.chunk_by(is_in_line).collect();
    for run in runs.into_iter().flat_map(|run| run.chunks(LONGEST_RUN)) {
        searches.extend(ir.ancestors(run[0]).filter(|&op| ir.kind(op) == scf::WHILE));
        let mut outcomes = Vec::new();
        for &check in run {
            let number = faults.insert_full(describe(ir, check)).0 as i64 + 1;
            let mut b = Builder::before(ir, check);
            let outcome = Outcome::of(&mut b, check, number);
            if run.len() < SHORTEST_RUN {
                outcome.record(&mut b, variables);
            }
            outcomes.push(outcome);
            if run.len() >= SHORTEST_RUN && outcomes.len() == run.len() {
                // A driver would sink the loads that are not yet used past the branch.
                let end = end_of_line(&b, check);
                record_any(&mut b.at(Position::Before(end)), &outcomes, variables);
            }
            let [index, first] = ["index", "first"].map(|name| b.named_operand(check, name));
            let valid = b.select(outcome.is_valid, index, first);
            ir.replace(check, &[valid]);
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

/// What one check has found.
#[derive(Clone, Copy)]
struct Outcome {
    number: i64,
    /// The subscript, as an `i32` or an `index`.
    at: Value,
    is_valid: Value,
}

impl Outcome {
    fn of(b: &mut Builder, check: Op, number: i64) -> Self {
        let [index, first, end] =
            ["index", "first", "end"].map(|name| b.named_operand(check, name));
        let is_narrow = has_32_bits(b, index, 4);
        let ty = if is_narrow { Type::I32 } else { Type::INDEX };
        let [at, from, to] = [index, first, end].map(|value| b.cast(arith::INDEX_CAST, value, ty));
        // Below `first`, the difference is too large as an unsigned number.
        let distance = b.sub(at, from);
        let count = b.sub(to, from);
        let is_valid = b.cmpi(IntPredicate::Ult, distance, count);
        Self {
            number,
            at,
            is_valid,
        }
    }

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

/// Whether `value` is a narrow integer plus values of the launch, as a subscript from an array of
/// `i32` is. Its low 32 bits then show whether it is valid.
fn has_32_bits(ir: &Ir, value: Value, depth: u32) -> bool {
    let Some(op) = ir.defining_op(value) else {
        return false;
    };
    let is_small = |term| match ir.constant_int(term) {
        Some(constant) => i32::try_from(constant).is_ok(),
        None => parameter(ir, term).is_some(),
    };
    match (ir.kind(op), ir.operands(op)) {
        _ if depth == 0 => false,
        (arith::INDEX_CAST | arith::INDEX_CASTUI | arith::EXTSI | arith::EXTUI, &[source]) => {
            ir.ty(source).bits().is_some_and(|bits| bits <= 32)
                || has_32_bits(ir, source, depth - 1)
        }
        (arith::ADDI | arith::SUBI, &[lhs, rhs]) => {
            is_small(rhs) && has_32_bits(ir, lhs, depth - 1)
                || is_small(lhs) && has_32_bits(ir, rhs, depth - 1)
        }
        _ => false,
    }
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
