//! Orders the tile of a dense stencil, such as a convolution, by the rows that it reads.
//!
//! ```text
//! load row 0;  sum0 += row 0
//! load row 1;  sum0 += row 1;  sum1 += row 1
//! load row 2;  sum0 += row 2;  sum1 += row 2;  sum2 += row 2;  store sum0
//! load row 3;                  sum1 += row 3;  sum2 += row 3;  store sum1
//! ```
//!
//! In lockstep, a tile needs registers for as many rows as it has, and for all its sums. A *sweep*
//! needs them for one row, and for the sums that this row has a part in. So the tile can be tall,
//! and its results share the cost of the weights and of the thread's start. Each sum still takes
//! its terms in the program's order.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Ir, Op, Position, Value};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::analysis::dependents::inputs_of;
use crate::analysis::subscripts::Addresses;

/// A stencil with fewer points waits for memory, whatever its instructions.
const FEWEST_POINTS: usize = 9;
/// The most values that an iteration may hand from one row to the later ones.
const MOST_CARRIED: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Sweep {
    /// The memref whose rows are gone through.
    image: Value,
    /// 1 if the rows come in their own order, and -1 if the last comes first.
    direction: i64,
}

impl Sweep {
    /// The sweep that suits the body of `parallel`, if there is one.
    pub(super) fn of(ir: &Ir, parallel: scf::Parallel) -> Option<Self> {
        let ops: Vec<Op> = ir.children(parallel.0).collect();
        // With one store, which needs all the loads, any order of the ops keeps their meaning.
        let others = ops.iter().filter(|&&op| {
            ir.regions(op).len() != 0 || ir.kind(op) != memref::LOAD && !ir.effects(op).is_pure()
        });
        let others: Vec<Op> = others.copied().collect();
        if !matches!(others[..], [op] if ir.kind(op) == memref::STORE) || parallel.reduces(ir) {
            return None;
        }
        let (image, points) = most_loaded(ir, parallel)?;
        if points < FEWEST_POINTS {
            return None;
        }
        let sweeps = [1, -1].map(|direction| Self { image, direction });
        sweeps
            .into_iter()
            .find(|sweep| sweep.most_carried(ir, parallel) <= MOST_CARRIED)
    }

    /// Puts the ops of a tile in the order of the sweep.
    pub(super) fn order(self, ir: &mut Ir, tiled: scf::Parallel) {
        let body = ir.body(tiled.0);
        let mut ops: Vec<Op> = ir.ops(body).collect();
        let mut turns = self.turns(ir, tiled);
        // What doesn't need the image is done as late as can be.
        for &op in ops.iter().rev() {
            let turn = *turns.entry(op).or_insert(i64::MAX);
            for source in sources(ir, op) {
                let own = turns.entry(source).or_insert(turn);
                *own = turn.min(*own);
            }
        }
        ops.sort_by_key(|op| turns[op]);
        for op in ops {
            ir.place(op, Position::End(body));
        }
    }

    /// For each op that depends on the image, the number of the last row that it needs.
    fn turns(self, ir: &Ir, parallel: scf::Parallel) -> FxHashMap<Op, i64> {
        let mut addresses = Addresses::inside(parallel.0);
        let mut turns = FxHashMap::default();
        for op in ir.children(parallel.0) {
            let mut own = None;
            if ir.kind(op) == memref::LOAD
                && let Some(address) = addresses.of(ir, op)
                && address.memref == self.image
                && let [.., row, _] = address.offsets[..]
            {
                own = Some(self.direction * i64::from(row));
            }
            let needed = sources(ir, op).filter_map(|source| turns.get(&source).copied());
            if let Some(turn) = needed.chain(own).max() {
                turns.insert(op, turn);
            }
        }
        turns
    }

    /// The most values that one row leaves to later ones.
    fn most_carried(self, ir: &Ir, parallel: scf::Parallel) -> usize {
        let turns = self.turns(ir, parallel);
        let lifetime = |(&op, &turn): (&Op, &i64)| {
            let users = ir.results(op).flat_map(|result| ir.users(result));
            turn..users.map(|user| turns[&user]).max().unwrap_or(turn)
        };
        let mut lifetimes: Vec<_> = turns.iter().map(lifetime).collect();
        lifetimes.retain(|lifetime| !lifetime.is_empty());
        let alive = |turn| lifetimes.iter().filter(|it| it.contains(&turn)).count();
        lifetimes
            .iter()
            .map(|it| alive(it.start))
            .max()
            .unwrap_or(0)
    }
}

/// The ops whose results `op` uses.
fn sources(ir: &Ir, op: Op) -> impl Iterator<Item = Op> {
    inputs_of(ir, op).filter_map(|value| ir.defining_op(value))
}

/// The memref with the most loads whose row differs among iterations, and how many those are.
fn most_loaded(ir: &Ir, parallel: scf::Parallel) -> Option<(Value, usize)> {
    let variables = parallel.induction_variables(ir);
    let mut addresses = Addresses::inside(parallel.0);
    let mut counts: IndexMap<Value, usize> = IndexMap::new();
    for op in ir.children(parallel.0) {
        if ir.effects(op).contains(Effects::READS)
            && let Some(address) = addresses.of(ir, op)
            && let [.., row, _] = addresses.base(&address)
            && row.symbols().any(|symbol| variables.contains(&symbol))
            && !ir.is_defined_inside(address.memref, parallel.0)
        {
            *counts.entry(address.memref).or_default() += 1;
        }
    }
    counts.into_iter().max_by_key(|&(_, count)| count)
}
