//! Deals out the iterations of a histogram to its private tables.

use gangplank_frontend::dialects::{acc, arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Op, Position, Traits, Value};

use crate::analysis::dims::Dims;
use crate::schedule::host;
use crate::schedule::nest::Nest;

/// Makes two loops of one whose body only chooses by `i < end`, as that of a guarded tail does. A
/// thread goes round the first many times, and can then do so in batches.
pub(super) fn split_at_guard(ir: &mut Ir, nest: Nest) -> Vec<scf::Parallel> {
    let Some((_, position, end)) = guard(ir, nest, nest.parallel) else {
        return vec![nest.parallel];
    };
    host::hoist(ir, nest.region, &[end]);
    let [lower, upper, step] = nest.parallel.bounds(ir)[position];
    let mut b = nest.host(ir);
    let end = b.binary(arith::MINSI, end, upper);
    let trips = b.trip_count([lower, end, step]);
    let distance = b.mul(trips, step);
    let middle = b.add(lower, distance);

    let loops = [nest.copy(ir).parallel, nest.parallel];
    let sides = [([lower, end, step], true), ([middle, upper, step], false)];
    for (parallel, (bounds, holds)) in loops.into_iter().zip(sides) {
        let (branch, ..) = guard(ir, nest, parallel).expect("a copy has the guard too");
        let block = if holds {
            branch.then_block(ir)
        } else {
            branch.else_block(ir).expect("a guard has two sides")
        };
        let results = ir.inline_block(block, &[], Position::Before(branch.0));
        ir.replace(branch.0, &results);
        parallel.set_bounds(ir, position, bounds);
    }
    loops.into()
}

/// The branch, the position of its induction variable, and what it compares that with.
fn guard(ir: &Ir, nest: Nest, parallel: scf::Parallel) -> Option<(scf::If, usize, Value)> {
    let does_work = |&op: &Op| !ir.has(op, Traits::TERMINATOR) && !ir.effects(op).is_pure();
    let ops: Vec<Op> = ir.children(parallel.0).filter(does_work).collect();
    let branch = match ops[..] {
        [op] if ir.kind(op) == scf::IF => scf::If(op),
        _ => return None,
    };
    let comparison = ir.defined_by(branch.condition(ir), arith::CMPI)?;
    let [variable, end] = ir.operands(comparison).try_into().ok()?;
    let variables = parallel.induction_variables(ir);
    let position = variables.iter().position(|&it| it == variable)?;
    let suits = ir.get(comparison, "predicate") == Some(IntPredicate::Slt)
        && branch.else_block(ir).is_some()
        && !ir.is_defined_inside(end, parallel.0)
        && nest.knows(ir, &[end]);
    suits.then_some((branch, position, end))
}

/// Puts `loops` inside a new one that gives each block, or each thread, `rows` of the induction
/// variable at `position`. All count from 0 by 1, so that a wide access still shows its alignment.
pub(super) fn strip_mine(
    ir: &mut Ir,
    nest: Nest,
    loops: &[scf::Parallel],
    position: usize,
    rows: Value,
    by_thread: bool,
) -> scf::Parallel {
    let (owners, threads) = if by_thread {
        (Dims::BLOCK_X | Dims::THREAD_X, Dims::empty())
    } else {
        (Dims::BLOCK_X, Dims::of(ir, nest.parallel.0).threads())
    };
    let count = |inner: &scf::Parallel| {
        let trips = nest.trips(ir, inner.bounds(ir)[position]);
        trips.expect("the host knows the bounds")
    };
    let trips: Vec<Value> = loops.iter().map(count).collect();
    let mut b = nest.host(ir);
    let most = trips.iter().copied();
    let most = most.reduce(|lhs, rhs| b.binary(arith::MAXSI, lhs, rhs));
    let [zero, one] = [0, 1].map(|it| b.index(it));

    let mut b = Builder::before(ir, nest.parallel.0);
    let bounds = [zero, most.expect("there is a loop"), rows];
    let outer = scf::Parallel::create(&mut b, &[bounds], &[]);
    b.set_attr(outer.0, acc::PAR_DIMS, owners.attr());
    if nest.is_fallback(&b) {
        b.set_attr(outer.0, gangplank::FALLBACK, Attr::Unit);
    }
    // The new loop is one more version, for which the original can stand in.
    for attr in [gangplank::ORIGINAL, gangplank::OTHERWISE] {
        if let Some(number) = b.attr(nest.parallel.0, attr).cloned() {
            b.set_attr(outer.0, gangplank::OTHERWISE, number);
        }
    }
    let start = outer.induction_variables(&b)[0];
    let body = b.body(outer.0);
    let mut b = b.at_end(body);
    for (&inner, trips) in loops.iter().zip(trips) {
        let left = b.sub(trips, start);
        let count = b.binary(arith::MINSI, left, rows);
        b.place(inner.0, Position::End(body));
        renumber(&mut b, inner, position, start);
        inner.set_bounds(&mut b, position, [zero, count, one]);
        b.set_attr(inner.0, acc::PAR_DIMS, threads.attr());
        for attr in [
            gangplank::THREADS,
            gangplank::ORIGINAL,
            gangplank::OTHERWISE,
        ] {
            b.remove_attr(inner.0, attr);
        }
    }
    b.statement(scf::REDUCE, &[]);
    outer
}

/// Has the body of `inner` take an induction variable for a count of steps after step `start`.
fn renumber(ir: &mut Ir, inner: scf::Parallel, position: usize, start: Value) {
    let [lower, _, step] = inner.bounds(ir)[position];
    let variable = inner.induction_variables(ir)[position];
    let uses: Vec<_> = ir.uses(variable).collect();
    let first = ir.first_op(ir.body(inner.0)).expect("it has a terminator");
    let mut b = Builder::before(ir, first);
    let number = b.add(start, variable);
    let distance = b.mul(number, step);
    let original = b.add(lower, distance);
    for found in uses {
        ir.set_operand(found.op, found.index, original);
    }
}
