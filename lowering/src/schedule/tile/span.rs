//! Which iterations of one induction variable a tiled loop takes, and which it leaves.
//!
//! A wide access needs a whole *granule*: as many neighbouring iterations as it has lanes, starting
//! at an aligned element. The iterations before the first granule and after the last are *peeled*
//! off, and left to the original loop.
//!
//! ```text
//! lower   start                   end   upper
//!   | . . | x x x x | x x x x | x x x x | . |
//! ```

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Value};

use super::rebase::substitute;
use super::shape::TileAxis;
use super::spread;
use crate::schedule::host;
use crate::schedule::nest::Nest;

/// The values that the induction variable of `axis`, plus its phase, takes in a tiled loop. The
/// host knows both ends.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) axis: TileAxis,
    pub(super) start: Value,
    pub(super) end: Value,
}

impl Span {
    /// The whole granules of `parallel`, which is the nest's loop or one inside it.
    pub(super) fn of(ir: &mut Ir, nest: Nest, parallel: scf::Parallel, axis: TileAxis) -> Self {
        let [mut start, mut end, _] = parallel.bounds(ir)[axis.position];
        host::hoist(ir, nest.region, &[start, end]);
        if axis.granule > 1 {
            let mut b = nest.host(ir);
            let mut round_down = |bound, shift| {
                let shifted = b.binary_int(arith::ADDI, bound, shift);
                b.binary_int(arith::ANDI, shifted, -axis.granule)
            };
            start = round_down(start, axis.phase + axis.granule - 1);
            end = round_down(end, axis.phase);
            end = b.binary(arith::MAXSI, end, start);
            if axis.is_spread {
                let count = b.sub(end, start);
                let in_chunks = b.binary_int(arith::ANDI, count, -spread::chunk(axis));
                end = b.add(start, in_chunks);
            }
        }
        Self { axis, start, end }
    }

    /// The condition that there is room for one tile, as a tile that would reach past the end moves
    /// back.
    pub(super) fn when_long_enough(&self, b: &mut Builder) -> Value {
        if self.axis.factor == self.axis.granule || self.axis.rotates {
            return b.bool(true);
        }
        let count = b.sub(self.end, self.start);
        b.cmpi_int(IntPredicate::Sge, count, self.axis.factor)
    }

    /// The condition that nothing is peeled off `parallel`.
    pub(super) fn when_whole(&self, b: &mut Builder, parallel: scf::Parallel) -> Value {
        let [lower, upper, _] = parallel.bounds(b)[self.axis.position];
        let on_grid = [lower, upper].map(|bound| {
            let shifted = b.binary_int(arith::ADDI, bound, self.axis.phase);
            let rest = b.binary_int(arith::ANDI, shifted, self.axis.granule - 1);
            b.cmpi_int(IntPredicate::Eq, rest, 0)
        });
        let is_on_grid = b.all(on_grid);
        if !self.axis.is_spread {
            return is_on_grid;
        }
        let trips = b.sub(upper, lower);
        let in_chunks = b.sub(self.end, self.start);
        let fills_chunks = b.cmpi(IntPredicate::Eq, trips, in_chunks);
        b.and(is_on_grid, fills_chunks)
    }

    /// Whether iterations may be peeled off the start of a loop with this `lower` bound.
    pub(super) fn has_head(&self, ir: &Ir, lower: Value) -> bool {
        let ends = ir.constant_int(lower).zip(ir.constant_int(self.start));
        ends.is_none_or(|(lower, start)| lower.wrapping_add(self.axis.phase) != start)
    }

    /// Has `nest` run only the peeled iterations, in the launches where `condition` holds.
    pub(super) fn cut_out_of(&self, ir: &mut Ir, nest: Nest, condition: Value) {
        let TileAxis {
            position, phase, ..
        } = self.axis;
        let [lower, upper, step] = nest.parallel.bounds(ir)[position];
        let mut b = nest.host(ir);
        let first = b.binary_int(arith::SUBI, self.start, phase);
        let count = b.sub(self.end, self.start);
        let zero = b.index(0);
        let gap = b.select(condition, count, zero);
        if !self.has_head(&b, lower) {
            let lower = b.add(lower, gap);
            return nest.parallel.set_bounds(ir, position, [lower, upper, step]);
        }
        // One loop runs both ends, and jumps over the gap between them.
        let upper = b.sub(upper, gap);
        nest.parallel.set_bounds(ir, position, [lower, upper, step]);
        substitute(ir, nest.parallel.0, position, |b, variable| {
            let is_before = b.cmpi(IntPredicate::Slt, variable, first);
            let shift = b.select(is_before, zero, gap);
            b.add(variable, shift)
        });
    }
}
