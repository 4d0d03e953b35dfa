//! A *guarded tail*: further threads of a wide loop's own launch take the iterations that were
//! [peeled](super::span) off it, one each.
//!
//! ```text
//! parallel i = start to end + 4 * peeled step 4 {
//!   if i < end { four iterations, with wide accesses } else { one of the peeled iterations }
//! }
//! ```
//!
//! A second dispatch would have to wait for the first, since both write the same buffer. Where two
//! threads may not store [lanes](super::lanes) of one vector, a thread takes a whole *edge*: all
//! the iterations before the first granule, or all those after the last.

use gangplank_frontend::dialects::{arith, gangplank, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Position, Value, Values};

use super::span::Span;
use super::{jam, lanes, merge};
use crate::analysis::target::{TargetInfo, stores_lanes};
use crate::schedule::host;
use crate::schedule::loops::{FEW_ROUNDS, GUARDS_TAIL};
use crate::schedule::nest::Nest;
use crate::schedule::reducer::Reducer;

/// Has `wide`, a copy of `original` that is tiled over `spans`, also take what was peeled off
/// `peeled`. Gives the condition that this is right, or `None` if it has changed nothing.
pub(super) fn add(
    ir: &mut Ir,
    wide: Nest,
    original: Nest,
    spans: &[Span],
    peeled: Span,
    target: &TargetInfo,
) -> Option<Value> {
    let mut conditions = Values::new();
    let in_vectors = lanes::stored_wide(ir, wide);
    let owns_vectors = !in_vectors.is_empty() && !stores_lanes(target);
    if owns_vectors {
        conditions.push(lanes::when_owned(ir, original, peeled, &in_vectors)?);
    }
    // The edge of a granule of two is one iteration anyway.
    let by_edges = owns_vectors && peeled.axis.granule > 2;

    let mut tail = original.copy(ir);
    if !by_edges {
        let always = tail.host(ir).bool(true);
        peeled.cut_out_of(ir, tail, always);
    }
    let mut others = spans.to_vec();
    others.retain(|span| span.axis.position != peeled.axis.position);
    // Written out, the rows of a sweep would make the tail as long as the tile.
    for span in &mut others {
        span.axis.rotates |= span.axis.sweep.take().is_some();
    }
    tail.parallel = jam::tile(ir, tail.parallel, &others);
    conditions.push(merge::merge(ir, tail, None).finish(ir, tail));
    if by_edges {
        loop_over_edges(ir, tail, peeled);
    }
    if owns_vectors {
        for store in ir.collect(tail.parallel.0, |op| ir.kind(op) == memref::STORE) {
            ir.set_attr(store, gangplank::OWNS_VECTOR, Attr::Unit);
        }
    }
    append(ir, wide, tail, peeled);
    Some(wide.host(ir).all(conditions))
}

/// The ops of a loop's body, and apart from them its terminator.
fn body_of(ir: &Ir, parallel: scf::Parallel) -> (Vec<Op>, Op) {
    let mut ops: Vec<Op> = ir.children(parallel.0).collect();
    let terminator = ops.pop().expect("a body has a terminator");
    (ops, terminator)
}

/// Has `tail` run only the edges of `span` that have iterations, each in a loop of one thread. The
/// edge before the span has the number 0, and that after it 1.
fn loop_over_edges(ir: &mut Ir, tail: Nest, span: Span) {
    let position = span.axis.position;
    let [lower, upper, step] = tail.parallel.bounds(ir)[position];
    let mut b = tail.host(ir);
    let [start, end] = [span.start, span.end].map(|bound| {
        let unshifted = b.binary_int(arith::SUBI, bound, span.axis.phase);
        b.binary(arith::MINSI, unshifted, upper)
    });
    let has_head = span.has_head(&b, lower);
    let [zero, one, two] = [0, 1, 2].map(|number| b.index(number));
    let mut first = one;
    if has_head {
        let has_first = b.cmpi(IntPredicate::Slt, lower, start);
        first = b.select(has_first, zero, one);
    }
    let has_last = b.cmpi(IntPredicate::Slt, end, upper);
    let past = b.select(has_last, two, one);
    tail.parallel.set_bounds(ir, position, [first, past, step]);

    let number = tail.parallel.induction_variables(ir)[position];
    let uses: Vec<_> = ir.uses(number).collect();
    let (ops, terminator) = body_of(ir, tail.parallel);
    let reducer = Reducer::of(ir, tail.parallel);
    let loc = ir.loc(tail.parallel.0);
    let mut b = Builder::new(ir, Position::Before(terminator), loc);
    let mut bounds = [end, upper, step];
    if has_head {
        let is_first = b.cmpi(IntPredicate::Eq, number, zero);
        let from = b.select(is_first, lower, end);
        bounds = [from, b.select(is_first, start, upper), step];
    }
    let neutral = reducer.neutral(&mut b);
    let tuple = b.for_loop(bounds, &neutral, |b, variable, tuple| {
        for found in uses {
            b.set_operand(found.op, found.index, variable);
        }
        for op in ops {
            b.move_here(op);
        }
        let terms = Values::from(b.operands(terminator));
        reducer.accumulate(b, tuple, &terms, &mut Mapping::default())
    });
    ir.set_operands(terminator, &reducer.without_flags(tuple));
    let edge = ir.previous_op(terminator).expect("it was just built");
    ir.set_attr(edge, FEW_ROUNDS, Attr::Unit);
}

/// Moves the iterations of `tail` into `wide`. The two differ only along the axis of `span`.
fn append(ir: &mut Ir, wide: Nest, tail: Nest, span: Span) {
    let position = span.axis.position;
    let [start, _, step] = wide.parallel.bounds(ir)[position];
    let peeled @ [first_peeled, ..] = tail.parallel.bounds(ir)[position];
    let peeled = host::trip_count(ir, wide.region, peeled).expect("the host knows the bounds");
    let mut b = wide.host(ir);
    let count = b.sub(span.end, span.start);
    let tiles = b.binary_int(arith::CEILDIVSI, count, span.axis.factor);
    let [end, upper] = [tiles, b.add(tiles, peeled)].map(|tiles| {
        let distance = b.binary_int(arith::MULI, tiles, span.axis.factor);
        b.add(start, distance)
    });
    wide.parallel.set_bounds(ir, position, [start, upper, step]);

    let (ops, terminator) = body_of(ir, wide.parallel);
    let terms = Values::from(ir.operands(terminator));
    let mut variables = wide.parallel.induction_variables(ir);
    let tail_body = ir.body(tail.parallel.0);
    let loc = ir.loc(wide.parallel.0);
    let mut b = Builder::new(ir, Position::Before(terminator), loc);
    let variable = variables[position];
    let is_whole = b.cmpi(IntPredicate::Slt, variable, end);
    let types = b.types(&terms);
    let whole = |b: &mut Builder| {
        for op in ops {
            b.move_here(op);
        }
        terms
    };
    let terms = b.if_else(is_whole, &types, whole, |b| {
        let distance = b.sub(variable, end);
        let number = b.binary_int(arith::SHRSI, distance, span.axis.factor.ilog2().into());
        variables[position] = b.add(first_peeled, number);
        let here = b.position;
        b.inline_block(tail_body, &variables, here)
    });
    ir.set_operands(terminator, &terms);
    if wide.parallel.reduces(ir) {
        let guard = ir.previous_op(terminator).expect("it was just built");
        ir.set_attr(guard, GUARDS_TAIL, Attr::Unit);
    }
    tail.erase(ir);
}
