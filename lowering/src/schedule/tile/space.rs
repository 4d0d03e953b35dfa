//! Several loops that are run through as one, which is known as *loop coalescing*.
//!
//! Their iterations are numbered in order, a [granule](super::span) at a time. A number past the
//! end stands for the last granule, so that code can load from it without a branch.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Value, Values};

use crate::schedule::nest::Nest;

/// The values here are the host's, but for the variables.
pub(super) struct Space {
    /// The induction variables, the fastest first.
    pub(super) variables: Values,
    pub(super) granule: i64,
    /// How many granules there are.
    pub(super) count: Value,
    /// The condition that the fastest loop consists of whole granules. Nothing here is right
    /// without it.
    pub(super) when_whole: Value,
    lowers: Values,
    /// The granules of the fastest loop, and the iterations of each other.
    trips: Values,
}

impl Space {
    /// The `loops` come fastest first, and each [counts by one](Nest::counts_by_one).
    pub(super) fn new(ir: &mut Ir, nest: Nest, loops: &[(Value, Bounds)], granule: i64) -> Self {
        let count = |&(_, bounds): &_| nest.trips(ir, bounds).expect("the host knows the bounds");
        let mut trips: Values = loops.iter().map(count).collect();
        let when_whole = nest.is_multiple(ir, trips[0], granule);
        let mut b = nest.host(ir);
        trips[0] = b.binary_int(arith::DIVSI, trips[0], granule);
        Self {
            variables: loops.iter().map(|&(variable, _)| variable).collect(),
            granule,
            count: b.product(trips.iter().copied()),
            when_whole,
            lowers: loops.iter().map(|(_, it)| b.as_index(it[0])).collect(),
            trips,
        }
    }

    /// The condition that there is a granule with this `number`. It is `None` if the granules are
    /// known to fill the rounds of `round` in which they are dealt out.
    pub(super) fn has(&self, b: &mut Builder, number: Value, round: i64) -> Option<Value> {
        (!self.fills(b, round)).then(|| b.cmpi(IntPredicate::Slt, number, self.count))
    }

    /// Whether the granules are known to come to a multiple of `round`.
    pub(super) fn fills(&self, ir: &Ir, round: i64) -> bool {
        ir.constant_int(self.count)
            .is_some_and(|count| count % round == 0)
    }

    /// `number`, or that of the last granule if it is past the end.
    pub(super) fn clamp(&self, b: &mut Builder, number: Value) -> Value {
        let last = b.binary_int(arith::SUBI, self.count, 1);
        let last = b.binary_int(arith::MAXSI, last, 0);
        b.binary(arith::MINSI, number, last)
    }

    /// The induction variables in one `lane` of the granule with this `number`.
    pub(super) fn point(&self, b: &mut Builder, mut number: Value, lane: Value) -> Values {
        let mut point = Values::new();
        for (rank, &variable) in self.variables.iter().enumerate() {
            let mut own = number;
            if rank + 1 < self.variables.len() {
                let trips = b.binary_int(arith::MAXSI, self.trips[rank], 1);
                own = b.binary(arith::REMUI, number, trips);
                number = b.binary(arith::DIVUI, number, trips);
            }
            if rank == 0 {
                let first = b.binary_int(arith::MULI, own, self.granule);
                own = b.add(first, lane);
            }
            let value = b.add(self.lowers[rank], own);
            let ty = b.ty(variable);
            point.push(b.cast(arith::INDEX_CAST, value, ty));
        }
        point
    }
}
