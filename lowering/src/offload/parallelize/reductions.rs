//! Makes parallel the outermost loops that only fold values, with an operation whose order doesn't
//! matter.
//!
//! An iteration may pass the running value `s` through branches and inner loops, as in
//! `if x[i] > 0: s += x[i]`. As long as nothing is done with `s` but to combine it with other
//! values, the iteration's effect is `s + body(0)`, where 0 is the operation's identity. So the
//! body is given the identity, and what it then yields is one term of the reduction.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::ir::Use;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Type, Value, Values};
use indexmap::IndexSet;

use super::fission::is_repeatable;
use super::report::Report;
use crate::analysis::dependence::Dependences;
use crate::transforms::combiner::Combiner;

pub(super) fn run(ir: &mut Ir, body: Op, report: &mut Report) {
    visit(ir, body, body, report);
}

fn visit(ir: &mut Ir, scope: Op, parent: Op, report: &mut Report) {
    for op in ir.children(parent).collect::<Vec<_>>() {
        let is_candidate = ir.kind(op) == scf::FOR && ir.results(op).len() != 0;
        if is_candidate
            && let Some(folds) = folds(ir, scf::For(op))
            && let nest = independent_nest(ir, scope, scf::For(op))
            && !nest.is_empty()
        {
            for for_op in &nest {
                report.note_parallel(ir.loc(for_op.0));
            }
            make_parallel(ir, &nest, &folds);
        } else if ir.kind(op) != scf::PARALLEL {
            visit(ir, scope, op, report);
        }
    }
}

/// What a loop does with one value that it carries.
pub(super) struct Fold {
    combiner: Combiner,
    /// The ops that combine the value with another.
    steps: Vec<Op>,
}

/// How the loop folds each of its values, if that is all that it does with them.
pub(super) fn folds(ir: &Ir, for_op: scf::For) -> Option<Vec<Fold>> {
    let lanes = 0..for_op.carried(ir).len();
    lanes.map(|lane| fold(ir, for_op, lane)).collect()
}

fn fold(ir: &Ir, for_op: scf::For, lane: usize) -> Option<Fold> {
    // The running value, under each name that it has in an iteration.
    let mut running = IndexSet::from([for_op.carried(ir)[lane]]);
    // Where ways meet, it must come by all of them.
    let mut required = vec![for_op.yielded(ir)[lane]];
    let mut steps = Vec::new();
    let mut visited = 0;
    while let Some(&value) = running.get_index(visited) {
        visited += 1;
        for Use { op, index } in ir.uses(value) {
            let parent = ir.parent_op(op)?;
            let (inner, lane) = match (ir.kind(op), ir.kind(parent)) {
                (scf::YIELD, _) if parent == for_op.0 && index == lane => continue,
                (scf::YIELD, scf::FOR) if parent != for_op.0 => (scf::For(parent), index),
                (scf::FOR, _) => (scf::For(op), index.checked_sub(scf::For::FIRST_INITIAL)?),
                (scf::YIELD, scf::IF) => {
                    let branches = ir.regions(parent).filter_map(|region| ir.entry(region));
                    required.extend(branches.map(|branch| ir.yielded(branch)[index]));
                    running.insert(ir.result_at(parent, index));
                    continue;
                }
                (arith::SELECT, _) if index > 0 => {
                    required.extend(&ir.operands(op)[1..]);
                    running.insert(ir.result(op));
                    continue;
                }
                _ => {
                    steps.push((op, combiner_of(ir, op, index)?));
                    // The second time, the op would combine the value with itself.
                    if !running.insert(ir.result(op)) {
                        return None;
                    }
                    continue;
                }
            };
            required.extend([inner.initial(ir)[lane], inner.yielded(ir)[lane]]);
            running.extend([inner.carried(ir)[lane], ir.result_at(inner.0, lane)]);
        }
    }
    let combiner = steps.first()?.1;
    let is_fold = steps.iter().all(|step| step.1 == combiner)
        && required.iter().all(|value| running.contains(value))
        && ir.ty(running[0]).to_scalar(64).is_some();
    let steps = steps.into_iter().map(|step| step.0).collect();
    is_fold.then_some(Fold { combiner, steps })
}

/// How `op` combines its operand number `index` with the other, if it may do so in any order.
fn combiner_of(ir: &Ir, op: Op, index: usize) -> Option<Combiner> {
    let combiner = match (ir.kind(op), index) {
        (arith::SUBI, 0) => Combiner::AddI,
        (arith::SUBF, 0) => Combiner::AddF,
        (kind, _) => Combiner::of_op(kind)?,
    };
    let rounds = matches!(combiner, Combiner::AddF | Combiner::MulF);
    let may_reorder = || {
        ir.get(op, "fastmath")
            .is_some_and(|it: FastMath| it.contains(FastMath::REASSOC))
    };
    (!rounds || may_reorder()).then_some(combiner)
}

/// `outer` and the loops perfectly nested in it, as far as their iterations are independent but for
/// the values that they carry.
fn independent_nest(ir: &Ir, scope: Op, outer: scf::For) -> Vec<scf::For> {
    let mut nest = Vec::new();
    let mut variables = Values::new();
    let mut next = Some(outer);
    while let Some(for_op) = next {
        let is_invariant = |&bound: &Value| !ir.is_defined_inside(bound, outer.0);
        let variable = for_op.induction_variable(ir);
        variables.push(variable);
        if ir.ty(variable) != Type::INDEX
            || !for_op.bounds(ir).iter().all(is_invariant)
            || Dependences::across(ir, scope, outer.0, variables.clone())
                .check(&[])
                .is_err()
        {
            break;
        }
        nest.push(for_op);
        next = perfectly_nested(ir, for_op);
    }
    nest
}

/// The loop to which `outer` leaves all its work and all its values.
fn perfectly_nested(ir: &Ir, outer: scf::For) -> Option<scf::For> {
    let end = ir.terminator(ir.body(outer.0));
    let inner = ir.previous_op(end).filter(|&op| ir.kind(op) == scf::FOR)?;
    let is_all = ir.ops_before(inner).all(|op| is_repeatable(ir, op))
        && scf::For(inner).initial(ir) == outer.carried(ir)
        && ir.results(inner).eq(outer.yielded(ir).iter().copied());
    is_all.then_some(scf::For(inner))
}

fn make_parallel(ir: &mut Ir, nest: &[scf::For], folds: &[Fold]) {
    let outer = nest[0];
    // Partial sums may overflow where those of the program's order don't.
    for &step in folds.iter().flat_map(|fold| &fold.steps) {
        ir.remove_attr(step, "overflowFlags");
    }
    let bounds: Vec<scf::Bounds> = nest.iter().map(|for_op| for_op.bounds(ir)).collect();
    let initial = Values::from(outer.initial(ir));
    let types = ir.types(&initial);
    let mut b = Builder::before(ir, outer.0);
    let identity = |(fold, &ty): (&Fold, &Type)| fold.combiner.identity(&mut b, ty);
    let identities: Values = folds.iter().zip(&types).map(identity).collect();
    let parallel = scf::Parallel::create(&mut b, &bounds, &initial);
    let end = Position::End(b.body(parallel.0));
    let mut terms = Values::new();
    for (for_op, variable) in nest.iter().zip(parallel.induction_variables(&b)) {
        let block = b.body(for_op.0);
        terms = b.inline_block(block, &[&[variable], &identities[..]].concat(), end);
    }
    b.position = end;
    let reduce = b.insert(
        NewOp::new(scf::REDUCE)
            .operands(&terms)
            .regions(terms.len()),
    );
    for (at, fold) in folds.iter().enumerate() {
        let (block, pair) = b.open_region(reduce, at, &[types[at]; 2]);
        let mut b = b.at_end(block);
        let both = fold.combiner.apply(&mut b, pair[0], pair[1]);
        b.statement(scf::REDUCE_RETURN, &[both]);
    }
    for inner in &nest[1..] {
        ir.erase(inner.0);
    }
    ir.replace(outer.0, &ir.results(parallel.0).collect::<Values>());
}
