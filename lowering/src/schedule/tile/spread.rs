//! *Spread tiles*: a thread takes several [granules](super::span) of a stream, and its neighbours
//! take those in between.
//!
//! ```text
//! granule   0  1  2 .. 31 | 32 33 34 .. 63 | 64 65 ..
//! thread    0  1  2 .. 31 |  0  1  2 .. 31 | 32 33 ..      with two granules each
//! ```
//!
//! A body as short as saxpy's takes fewer instructions than a thread needs to find its place. More
//! elements repay those, and every access of a subgroup still covers neighbouring addresses. The 32
//! threads have a *chunk* together, and what doesn't fill one is left to the [tail](super::tail).

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Value, Values};

use super::jam::Step;
use super::shape::{Preferences, TileAxis, copies};
use super::span::Span;
use super::summary::{AccessSummary, Reuse};
use crate::schedule::nest::Nest;

/// The threads that share a chunk.
const SHARERS: i64 = 32;
/// So many granules of a thread lie within 4 KiB, which AMD's offsets reach from one address.
const MOST_GRANULES: i64 = 8;
/// A longer body repays a thread's start by itself.
const MAX_SIZE: i64 = 16;
/// The tail, which has a thread for each iteration, gets at most one in so many.
const TAIL_SHARE: i64 = 16;

/// The wide `axes` of a nest with the first of them spread, if that suits it.
pub(super) fn shape(
    preferences: &Preferences,
    summary: &AccessSummary,
    axes: &[TileAxis],
) -> Option<Vec<TileAxis>> {
    let profile = preferences.profile();
    let (first, others) = axes.split_first()?;
    let is_stream = !summary.has_loops
        && !summary.has_atomics
        && !summary.reduces
        && summary
            .variables
            .iter()
            .all(|it| it.reuse < Reuse::Footprint)
        && first.granule > 1;
    if !is_stream {
        return None;
    }
    let granules = if preferences.tuned.tile.is_some() {
        first.factor / first.granule
    } else if summary.size <= MAX_SIZE && summary.variables.len() <= 2 {
        let loads = (summary.loads as i64).max(1) * copies(others);
        (profile.wide_loads_in_flight / loads).min(MOST_GRANULES)
    } else {
        1
    };
    if granules < 2 {
        return None;
    }
    let spread = TileAxis {
        factor: first.granule << granules.ilog2(),
        is_spread: true,
        ..*first
    };
    Some([&[spread], others].concat())
}

/// The iterations of a chunk along a spread axis.
pub(super) fn chunk(axis: TileAxis) -> i64 {
    SHARERS * axis.factor
}

/// The condition that the nest has whole chunks along `axis`, and unless that was asked for by
/// tuning, little else.
pub(super) fn when_suited(
    ir: &mut Ir,
    nest: Nest,
    axis: TileAxis,
    is_tuned: bool,
) -> Option<Value> {
    let span = Span::of(ir, nest, nest.parallel, axis);
    let trips = nest.trips(ir, nest.parallel.bounds(ir)[axis.position])?;
    let mut b = nest.host(ir);
    if is_tuned {
        return Some(b.cmpi(IntPredicate::Slt, span.start, span.end));
    }
    let in_chunks = b.sub(span.end, span.start);
    let in_tail = b.sub(trips, in_chunks);
    let least = b.binary_int(arith::MULI, in_tail, TAIL_SHARE);
    Some(b.cmpi(IntPredicate::Sle, least, trips))
}

/// The steps of the tile that would start at `first` if it were not spread.
pub(super) fn steps(b: &mut Builder, &Span { axis, start, .. }: &Span, first: Value) -> Vec<Step> {
    let distance = b.sub(first, start);
    let number = b.binary_int(arith::SHRSI, distance, axis.factor.ilog2().into());
    let place = b.binary_int(arith::ANDI, number, SHARERS - 1);
    let back = b.binary_int(arith::MULI, place, axis.factor - axis.granule);
    let base = b.sub(first, back);
    let step = |at| {
        let offset = at / axis.granule * SHARERS * axis.granule + at % axis.granule;
        let variable = b.binary_int(arith::ADDI, base, offset - axis.phase);
        Step {
            values: Values::from_elem(variable, 1),
            owned: None,
        }
    };
    (0..axis.factor).map(step).collect()
}
