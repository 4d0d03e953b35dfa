//! What the iterations of an independent loop do with an array that they store to, and that no
//! clause names.

use gangplank_frontend::dialects::memref;
use gangplank_frontend::{Op, Value};

use super::private::{Private, is_small};
use super::{Analysis, Planner};
use crate::analysis::alias::path_to_root;
use crate::analysis::dependence::{Dependences, Overlap};
use crate::directives::POOL;
use crate::directives::accumulations::{self, Update};
use crate::directives::collisions::Collisions;
use crate::directives::nest::Loop;

pub(super) enum ArrayUse {
    /// Each has elements of its own, for all that we can see.
    Shared,
    /// They only make these stores, all to the same elements.
    Overwritten(Vec<Op>),
    /// They only update elements, which they may have in common.
    Accumulated(Vec<Update>),
    /// They fill elements and then read them.
    Private(Private),
    /// This access shows that they are not independent.
    Raced(Op),
}

impl Planner<'_> {
    /// The loop `op` only loads and stores `array`, and by that one name.
    pub(super) fn array_use(
        &self,
        op: Op,
        about: &Loop,
        array: Value,
        collisions: &Collisions,
    ) -> ArrayUse {
        let ir = &*self.ir;
        let accesses = ir.collect(op, |inner| ir.operands(inner).contains(&array));
        let universal_stores = collisions.universal_stores(array);
        let race = collisions.race(array);
        // The CPU reference runs the loop in order, and its checks must see what the source does.
        let analyzes = self.analysis != Analysis::Off;
        if analyzes && race.is_some() && universal_stores.len() == accesses.len() {
            return ArrayUse::Overwritten(universal_stores);
        }
        if collisions.is_scratch(array) {
            return ArrayUse::Private(Private::Scratch { universal_stores });
        }
        if let Some(store) = race.filter(|store| !self.passed_on.contains(store)) {
            return ArrayUse::Raced(store);
        }
        let is_load = |access: &Op| ir.kind(*access) == memref::LOAD;
        let is_pool = |value| {
            ir.defining_op(value)
                .is_some_and(|op| ir.attr(op, POOL).is_some())
        };
        let is_pool = path_to_root(ir, array).any(is_pool);
        if !analyzes || about.is_per_unit || is_pool || !accesses.iter().any(is_load) {
            return ArrayUse::Shared;
        }
        let is_filled_first = !is_load(&accesses[0]);
        match Dependences::new(ir, self.nest.scope, op).overlap(array, &accesses) {
            // An iteration fills much of the array, so a copy costs about as much again.
            Overlap::SharedEnd(_) if is_filled_first => {
                ArrayUse::Private(Private::Scratch { universal_stores })
            }
            Overlap::SharedEnd(load) | Overlap::Neighbours(load) => ArrayUse::Raced(load),
            Overlap::Unknown if is_filled_first && is_small(ir, array) != Some(false) => {
                ArrayUse::Private(Private::PossibleScratch)
            }
            Overlap::Unknown => accumulations::find(ir, array, &accesses)
                .map_or(ArrayUse::Shared, ArrayUse::Accumulated),
            Overlap::Unlikely => ArrayUse::Shared,
        }
    }
}
