//! Which elements of a row each thread of the block has.
//!
//! The threads take the row's granules in *rounds*. One that finds none left in a round repeats
//! another's granule, and doesn't own it.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Value};

use crate::schedule::nest::Nest;
use crate::schedule::tile::jam::Step;
use crate::schedule::tile::space::Space;

/// The rounds for a row that divides among whole subgroups, or nearly so. A thread has registers
/// for more then, since it needs few for the row's end.
pub(super) const EVEN_ROUNDS: i64 = 8;
/// The threads of a block come in multiples of this.
pub(super) const SUBGROUP: i64 = 32;

#[derive(Clone, Copy)]
pub(super) struct Share {
    pub(super) rounds: i64,
    pub(super) layout: Layout,
}

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Each round goes across the whole block, and any may reach the row's end.
    Strided,
    /// Each subgroup has a stretch of the row, so that a thread's granules are constant distances
    /// apart. All threads have one in every round.
    Even,
    /// The same, but that the last round takes what the stretches leave. It ends with the row, and
    /// so reaches back into them.
    NearlyEven,
}

impl Layout {
    /// The condition that a row of this `space` has the layout.
    pub(super) fn when_suited(self, ir: &mut Ir, nest: Nest, space: &Space) -> Value {
        let most = EVEN_ROUNDS * SUBGROUP;
        let fits = match self {
            Self::Strided => return nest.host(ir).bool(true),
            Self::Even => nest.is_multiple(ir, space.count, most),
            Self::NearlyEven => {
                let mut b = nest.host(ir);
                let subgroups = b.binary_int(arith::CEILDIVSI, space.count, most);
                let in_stretches = b.binary_int(arith::MULI, subgroups, most - SUBGROUP);
                b.cmpi(IntPredicate::Slt, in_stretches, space.count)
            }
        };
        let mut b = nest.host(ir);
        // One subgroup of 32 would leave half of a wider one idle.
        let is_long = b.cmpi_int(IntPredicate::Sgt, space.count, most);
        b.and(is_long, fits)
    }
}

impl Share {
    /// The most granules of a row, for a block of at most so many `threads`.
    pub(super) fn capacity(self, threads: i64) -> i64 {
        match self.layout {
            Layout::Strided => self.rounds * threads,
            Layout::Even | Layout::NearlyEven => self.rounds * (threads - threads % SUBGROUP),
        }
    }

    /// The elements of the thread with this `id`, among so many `threads`.
    pub(super) fn steps(
        self,
        b: &mut Builder,
        nest: Nest,
        space: &Space,
        id: Value,
        threads: Value,
    ) -> Vec<Step> {
        let in_stretch = match self.layout {
            Layout::Strided => 0,
            Layout::Even => self.rounds,
            Layout::NearlyEven => self.rounds - 1,
        };
        let mut granules = Vec::new();
        if in_stretch > 0 {
            let subgroup = b.binary_int(arith::DIVUI, id, SUBGROUP);
            let skipped = b.binary_int(arith::MULI, subgroup, (in_stretch - 1) * SUBGROUP);
            let first = b.add(id, skipped);
            for round in 0..in_stretch {
                granules.push((b.binary_int(arith::ADDI, first, round * SUBGROUP), None));
            }
        }
        for round in in_stretch..self.rounds {
            granules.push(match self.layout {
                Layout::Strided => strided(b, space, id, threads, round),
                _ => at_end(b, nest, space, id, threads, round),
            });
        }
        let mut steps = Vec::new();
        for (number, owned) in granules {
            for lane in 0..space.granule {
                let lane = b.index(lane);
                let values = space.point(b, number, lane);
                steps.push(Step { values, owned });
            }
        }
        steps
    }
}

/// The number of a granule, and the condition that the thread owns it unless it always does.
type Granule = (Value, Option<Value>);

fn strided(b: &mut Builder, space: &Space, id: Value, threads: Value, round: i64) -> Granule {
    let first = b.binary_int(arith::MULI, threads, round);
    let end = b.add(first, threads);
    let is_full = b.cmpi(IntPredicate::Sle, end, space.count);
    let number = b.add(id, first);
    if b.constant_int(is_full) == Some(1) {
        return (number, None);
    }
    let owned = b.cmpi(IntPredicate::Slt, number, space.count);
    (space.clamp(b, number), Some(owned))
}

fn at_end(
    b: &mut Builder,
    nest: Nest,
    space: &Space,
    id: Value,
    threads: Value,
    round: i64,
) -> Granule {
    let mut host = nest.host(b);
    let first = host.sub(space.count, threads);
    let taken = host.binary_int(arith::MULI, threads, round);
    let repeating = host.sub(taken, first);
    let owned = b.cmpi(IntPredicate::Sge, id, repeating);
    (b.add(id, first), Some(owned))
}
