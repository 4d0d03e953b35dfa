//! Makes parallel as many loops of a nest as it can, and brings those to the outside.
//!
//! It works from the innermost loops outwards. A loop is first [split](super::fission), and each
//! part that carries no dependence becomes parallel. A part that does carry one may still change
//! places with the parallel loop inside it, which is *loop interchange*:
//!
//! ```text
//! for k:  parallel j:  c[j] += a[k] * b[k, j]      parallel j:  for k:  c[j] += a[k] * b[k, j]
//! ```
//!
//! Each element still sees the same operations in the same order, so floats round as they did.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Traits, Type, Value, Values};

use super::report::{Reason, Report};
use super::{fission, reductions};
use crate::analysis::dependence::{Dependences, Obstacle};
use crate::analysis::variables::changes;
use crate::transforms::serialize::serialize;

/// A loop of fewer iterations is not worth the parallel loops that it would make sequential.
const FEWEST_THREADS: i64 = 64;

pub(super) fn run(ir: &mut Ir, body: Op, report: &mut Report) {
    let mut restructurer = Restructurer { body, report };
    restructurer.loops_inside(ir, body);
}

struct Restructurer<'a> {
    body: Op,
    report: &'a mut Report,
}

impl Restructurer<'_> {
    /// What the program has put inside a parallel loop stays as it is.
    fn loops_inside(&mut self, ir: &mut Ir, parent: Op) {
        for op in ir.children(parent).collect::<Vec<_>>() {
            if ir.kind(op) != scf::PARALLEL {
                self.loops_inside(ir, op);
            }
            if ir.kind(op) == scf::FOR {
                self.rework(ir, scf::For(op));
            }
        }
    }

    fn rework(&mut self, ir: &mut Ir, whole: scf::For) {
        let is_reduction = ir.results(whole.0).len() != 0 && reductions::folds(ir, whole).is_some();
        let parts = if is_reduction {
            vec![whole]
        } else {
            fission::split(ir, self.body, whole)
        };
        for part in parts {
            let Some(reason) = self.obstacle(ir, part) else {
                self.make_parallel(ir, part);
                continue;
            };
            self.report.note_sequential(ir.loc(part.0), reason);
            if let Some(inner) = self.interchangeable(ir, part) {
                interchange(ir, part, inner);
                self.rework(ir, part);
            }
        }
    }

    /// What keeps the loop sequential.
    fn obstacle(&self, ir: &Ir, for_op: scf::For) -> Option<Reason> {
        let variable = for_op.induction_variable(ir);
        if ir.results(for_op.0).len() != 0 {
            return Some(carried_value(ir, for_op));
        }
        if ir.ty(variable) != Type::INDEX {
            return Some(Reason::new(format!("it counts in `{}`", ir.ty(variable))));
        }
        let variables = Values::from_elem(variable, 1);
        match Dependences::across(ir, self.body, for_op.0, variables).check(&[]) {
            Ok(_) if is_short(ir, for_op) && !buried_loops(ir, for_op.0).is_empty() => Some(
                Reason::new("the loops inside it have more iterations to share out"),
            ),
            Ok(_) => None,
            Err(Obstacle::Carried { memory, is_read }) => {
                let store = ir.find(for_op.0, &mut |op| changes(ir, op, memory));
                let text = if is_read {
                    "one iteration may read what another writes"
                } else {
                    "several iterations may write the same element"
                };
                Some(Reason::at(text, ir.loc(store.unwrap_or(for_op.0))))
            }
            Err(Obstacle::Effect(op)) => Some(Reason::at(
                format!("it holds the `{}`", ir.name(op)),
                ir.loc(op),
            )),
            Err(Obstacle::TooLarge) => Some(Reason::new("it is too large to analyse")),
        }
    }

    fn make_parallel(&mut self, ir: &mut Ir, for_op: scf::For) {
        // The threads of a block would have to wait for each other in every step around these.
        for inner in buried_loops(ir, for_op.0) {
            let reason = Reason::at("the threads share out the loop", ir.loc(for_op.0));
            self.report.note_sequential(ir.loc(inner), reason);
            serialize(ir, scf::Parallel(inner));
        }
        let bounds = for_op.bounds(ir);
        let parallel = scf::Parallel::create(&mut Builder::before(ir, for_op.0), &[bounds], &[]);
        let variables = parallel.induction_variables(ir);
        let body = ir.body(parallel.0);
        ir.inline_block(ir.body(for_op.0), &variables, Position::End(body));
        Builder::before(ir, for_op.0)
            .at_end(body)
            .insert(NewOp::new(scf::REDUCE));
        ir.erase(for_op.0);
    }

    /// The parallel loop that does all the work of `outer`, if each of its iterations keeps to
    /// elements of its own for as long as `outer` runs.
    fn interchangeable(&self, ir: &Ir, outer: scf::For) -> Option<scf::Parallel> {
        let inner = only_parallel_loop(ir, outer.0)?;
        let is_invariant = |&bound: &Value| !ir.is_defined_inside(bound, outer.0);
        let variables = inner.induction_variables(ir);
        let suits = ir.operands(inner.0).iter().all(is_invariant)
            && Dependences::across(ir, self.body, outer.0, variables)
                .check(&[])
                .is_ok();
        suits.then_some(inner)
    }
}

/// The parallel loop in `outer`, if all else in it only reads, and neither loop gives values.
pub(super) fn only_parallel_loop(ir: &Ir, outer: Op) -> Option<scf::Parallel> {
    let inner = ir
        .children(outer)
        .find(|&op| ir.kind(op) == scf::PARALLEL)?;
    let gives_values = [outer, inner].iter().any(|&op| ir.results(op).len() != 0);
    let may_repeat =
        |op| op == inner || ir.has(op, Traits::TERMINATOR) || fission::is_repeatable(ir, op);
    (!gives_values && ir.children(outer).all(may_repeat)).then_some(scf::Parallel(inner))
}

fn interchange(ir: &mut Ir, outer: scf::For, inner: scf::Parallel) {
    let bounds = inner.bounds(ir);
    let loc = ir.loc(inner.0);
    let mut b = Builder::new(ir, Position::Before(outer.0), loc);
    let parallel = scf::Parallel::create(&mut b, &bounds, &[]);
    b.position = Position::End(b.body(parallel.0));
    b.move_here(outer.0);
    b.insert(NewOp::new(scf::REDUCE));
    let variables = parallel.induction_variables(ir);
    ir.inline_block(ir.body(inner.0), &variables, Position::Before(inner.0));
    ir.erase(inner.0);
}

/// The parallel loops that are inside a sequential loop inside `outer`.
fn buried_loops(ir: &Ir, outer: Op) -> Vec<Op> {
    ir.collect(outer, |op| {
        let mut between = ir.ancestors(op).take_while(|&op| op != outer);
        ir.kind(op) == scf::PARALLEL
            && between.any(|op| matches!(ir.kind(op), scf::FOR | scf::WHILE))
    })
}

fn is_short(ir: &Ir, for_op: scf::For) -> bool {
    match for_op.bounds(ir).map(|bound| ir.constant_int(bound)) {
        [Some(lower), Some(upper), Some(step)] => {
            upper.saturating_sub(lower) < step.saturating_mul(FEWEST_THREADS)
        }
        _ => false,
    }
}

fn carried_value(ir: &Ir, for_op: scf::For) -> Reason {
    let mut next = for_op
        .yielded(ir)
        .iter()
        .filter_map(|&value| ir.defining_op(value));
    let only_reads = !ir.effects(for_op.0).contains(Effects::WRITES);
    match next.next() {
        Some(op) if ir.kind(op) == scf::FOR && only_reads => carried_value(ir, scf::For(op)),
        Some(op) if matches!(ir.kind(op), arith::ADDF | arith::MULF) && only_reads => {
            let text = "floats keep their order, unless there is `fastmath<reassoc>` on the op";
            Reason::at(text, ir.loc(op))
        }
        _ => Reason::new("each iteration hands a value to the next"),
    }
}
