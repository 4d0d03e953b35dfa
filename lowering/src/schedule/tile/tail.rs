//! A *guarded tail*: further threads of a wide loop's own launch take the iterations that were
//! [peeled](super::span) off it, one each.
//!
//! ```text
//! parallel i = start to end + 4 * peeled step 4 {
//!   if i < end { four iterations, with wide accesses } else { one of the peeled iterations }
//! }
//! ```
//!
//! A second dispatch would have to wait for the first, since both write the same buffer.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Position, Values};

use super::span::Span;
use crate::schedule::host;
use crate::schedule::nest::Nest;

/// Moves the iterations of `tail` into `wide`. The two differ only along the axis of `span`, and
/// neither reduces.
pub(super) fn append(ir: &mut Ir, wide: Nest, tail: Nest, span: Span) {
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

    let terminator = ir.terminator(ir.body(wide.parallel.0));
    let ops: Vec<Op> = ir
        .children(wide.parallel.0)
        .filter(|&op| op != terminator)
        .collect();
    let mut variables = wide.parallel.induction_variables(ir);
    let tail_body = ir.body(tail.parallel.0);
    let loc = ir.loc(wide.parallel.0);
    let mut b = Builder::new(ir, Position::Before(terminator), loc);
    let variable = variables[position];
    let is_whole = b.cmpi(IntPredicate::Slt, variable, end);
    let whole = |b: &mut Builder| {
        for op in ops {
            b.move_here(op);
        }
        Values::new()
    };
    b.if_else(is_whole, &[], whole, |b| {
        let distance = b.sub(variable, end);
        let number = b.binary_int(arith::SHRSI, distance, span.axis.factor.ilog2().into());
        variables[position] = b.add(first_peeled, number);
        let here = b.position;
        b.inline_block(tail_body, &variables, here)
    });
    ir.erase(tail.parallel.0);
}
