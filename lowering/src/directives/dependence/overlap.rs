//! What can be said of an array when the iterations of a loop are not proved to keep to their own
//! elements.
//!
//! The elements that an access touches in one iteration are a box, with a range for each subscript.
//! Moving the box of a load by one iteration shows whether it meets that of a store.
//!
//! ```text
//! for k in i..n:  w[k] = ...  = w[k]      all boxes end at n - 1           shared end
//! a[i] = a[i - 1]                         the next load is of a[i]         neighbours
//! w[first[i] + k] = ...                   only the data could tell         unknown
//! a[i * pitch + k] = ...                  what any flattened array has     unlikely
//! ```

use gangplank_frontend::dialects::memref;
use gangplank_frontend::{Op, Traits, Value};

use super::{Dependences, MAX_DEPTH, MAX_PAIRS};
use crate::analysis::polynomial::Polynomial;

/// Whether one iteration uses an element that another stores. The first two are certain, and have a
/// load that does.
#[derive(Clone, Copy)]
pub(in crate::directives) enum Overlap {
    SharedEnd(Op),
    Neighbours(Op),
    Unknown,
    Unlikely,
}

/// The least and the greatest value of a subscript in one iteration.
type Range = [Polynomial; 2];

impl Dependences<'_> {
    /// `accesses` are all that the loop has to `array`, and each is a load or a store.
    pub(in crate::directives) fn overlap(&mut self, array: Value, accesses: &[Op]) -> Overlap {
        if self.is_partitioned(array) {
            return Overlap::Unlikely;
        }
        let (stores, loads): (Vec<Op>, Vec<Op>) = accesses
            .iter()
            .partition(|&&op| self.ir.kind(op) == memref::STORE);
        let is_regular = stores.iter().all(|&store| self.is_regular(store));
        let mut verdict = if is_regular {
            Overlap::Unlikely
        } else {
            Overlap::Unknown
        };
        let pairs = stores
            .iter()
            .flat_map(|&store| loads.iter().map(move |&load| (store, load)));
        for (store, load) in pairs.take(MAX_PAIRS) {
            match self.meeting(store, load) {
                Some(certain) if self.always_runs(store) && self.always_runs(load) => {
                    return certain;
                }
                Some(_) => verdict = Overlap::Unknown,
                None => {}
            }
        }
        verdict
    }

    /// Whether the subscripts are polynomials, in inner loops that run alike in every iteration.
    fn is_regular(&mut self, access: Op) -> bool {
        let ir = self.ir;
        let counters = self.parallel.induction_variables(self.ir);
        ir.operand_group(access, "indices").iter().all(|&index| {
            self.form(index, MAX_DEPTH).is_some_and(|form| {
                form.symbols().all(|symbol| {
                    counters.contains(&symbol) || self.bounds_vary_only_with(symbol, &[])
                })
            })
        })
    }

    fn bounds_vary_only_with(&mut self, symbol: Value, counters: &[Value]) -> bool {
        self.range(symbol).into_iter().flatten().all(|bound| {
            self.form(bound, MAX_DEPTH).is_some_and(|form| {
                form.symbols()
                    .all(|symbol| counters.contains(&symbol) || self.range(symbol).is_none())
            })
        })
    }

    /// Inner loops are taken to run.
    fn always_runs(&self, access: Op) -> bool {
        let mut between = self
            .ir
            .ancestors(access)
            .take_while(|&outer| outer != self.parallel.0);
        between.all(|outer| self.ir.has(outer, Traits::LOOP))
    }

    /// How `load` meets the `store` of the iteration before or after its own, if it does.
    fn meeting(&mut self, store: Op, load: Op) -> Option<Overlap> {
        let stored = self.footprint(store)?;
        let loaded = self.footprint(load)?;
        let ir = self.ir;
        let parallel = self.parallel;
        let counters = parallel
            .induction_variables(ir)
            .into_iter()
            .zip(parallel.bounds(ir))
            .zip(parallel.static_trips(ir));
        for ((counter, [_, _, step]), trips) in counters {
            let moves_store = stored
                .iter()
                .flatten()
                .any(|end| end.symbols().any(|symbol| symbol == counter));
            if !moves_store || trips.is_some_and(|trips| trips < 2) {
                continue;
            }
            for direction in [1, -1] {
                let neighbour =
                    Polynomial::symbol(counter).plus(&self.form(step, MAX_DEPTH)?, direction)?;
                let moved = |[low, high]: &Range| {
                    Some([
                        low.with(counter, &neighbour)?,
                        high.with(counter, &neighbour)?,
                    ])
                };
                let moved: Vec<Range> = loaded.iter().map(moved).collect::<Option<_>>()?;
                if !stored.iter().zip(&moved).all(|(a, b)| intersect(a, b)) {
                    continue;
                }
                let is_anchored = |range: &Range| {
                    range
                        .iter()
                        .any(|end| end.symbols().all(|symbol| symbol != counter))
                };
                let has_shared_end = stored.iter().all(is_anchored);
                return Some(if has_shared_end {
                    Overlap::SharedEnd(load)
                } else {
                    Overlap::Neighbours(load)
                });
            }
        }
        None
    }

    /// The box of an access, if it touches every element of that.
    fn footprint(&mut self, access: Op) -> Option<Vec<Range>> {
        let ir = self.ir;
        let counters = self.parallel.induction_variables(self.ir);
        let mut ranges = Vec::new();
        let mut inner_counters = Vec::new();
        for &index in ir.operand_group(access, "indices") {
            let form = self.form(index, MAX_DEPTH)?;
            for symbol in form.symbols().filter(|symbol| !counters.contains(symbol)) {
                let Some([_, _, step]) = self.range(symbol) else {
                    continue;
                };
                let is_dense = form.split(symbol)?.0.as_constant()?.abs() == 1
                    && ir.constant_int(step) == Some(1);
                if !is_dense
                    || inner_counters.contains(&symbol)
                    || !self.bounds_vary_only_with(symbol, &counters)
                {
                    return None;
                }
                inner_counters.push(symbol);
            }
            ranges.push([
                self.extreme(&form, false, &counters)?,
                self.extreme(&form, true, &counters)?,
            ]);
        }
        Some(ranges)
    }
}

/// A range whose length is not known is taken to have two elements.
fn intersect(a: &Range, b: &Range) -> bool {
    let distance = |from: &Polynomial, to: &Polynomial| to.minus(from)?.as_constant();
    let reach = |[low, high]: &Range| distance(low, high).unwrap_or(1);
    distance(&a[1], &b[1]) == Some(0)
        || distance(&a[0], &b[0]).is_some_and(|shift| (-reach(b)..=reach(a)).contains(&shift))
}
