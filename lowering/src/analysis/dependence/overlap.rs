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

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::{Op, Traits, Value};

use super::equations::Bound;
use super::{Dependences, MAX_PAIRS};
use crate::analysis::polynomial::Polynomial;

/// Whether one iteration uses an element that another stores. The first two are certain, and have a
/// load that does.
#[derive(Clone, Copy)]
pub(crate) enum Overlap {
    SharedEnd(Op),
    Neighbours(Op),
    Unknown,
    Unlikely,
}

/// The least and the greatest value of a subscript in one iteration.
type Range = [Polynomial; 2];

impl Dependences<'_> {
    /// `accesses` are all that the loop has to `array`, and each is a load or a store.
    pub(crate) fn overlap(&mut self, array: Value, accesses: &[Op]) -> Overlap {
        if self.is_partitioned(array) {
            return Overlap::Unlikely;
        }
        let is_store = |&&op: &&Op| self.ir.kind(op) == memref::STORE;
        let (stores, loads): (Vec<Op>, Vec<Op>) = accesses.iter().partition(is_store);
        let mut verdict = Overlap::Unlikely;
        if !stores.iter().all(|&store| self.is_regular(store)) {
            verdict = Overlap::Unknown;
        }
        let pairs = stores
            .iter()
            .flat_map(|&store| loads.iter().map(move |&load| (store, load)));
        for (store, load) in pairs.take(MAX_PAIRS) {
            if let Some(certain) = self.with_neighbour(store, load) {
                if self.always_runs(store) && self.always_runs(load) {
                    return certain;
                }
                verdict = Overlap::Unknown;
            }
        }
        verdict
    }

    /// Whether the subscripts are polynomials, in inner loops that run alike in every iteration.
    fn is_regular(&mut self, access: Op) -> bool {
        let own = self.variables.clone();
        let indices = memref::Access(access).indices(self.ir);
        indices.iter().all(|&index| {
            self.polynomial(index).is_some_and(|subscript| {
                let mut symbols = subscript.symbols();
                symbols.all(|it| own.contains(&it) || self.bounds_vary_only_with(it, &[]))
            })
        })
    }

    fn bounds_vary_only_with(&mut self, symbol: Value, variables: &[Value]) -> bool {
        self.loop_bounds(symbol).into_iter().flatten().all(|bound| {
            self.polynomial(bound).is_some_and(|bound| {
                let mut symbols = bound.symbols();
                symbols.all(|it| variables.contains(&it) || self.loop_bounds(it).is_none())
            })
        })
    }

    /// Whether no branch is around `access`. Inner loops are taken to run.
    fn always_runs(&self, access: Op) -> bool {
        let ir = self.ir;
        let mut between = ir.ancestors(access).take_while(|&op| op != self.op);
        between.all(|outer| ir.has(outer, Traits::LOOP))
    }

    /// How `load` meets the `store` of the iteration before or after its own, if it does.
    fn with_neighbour(&mut self, store: Op, load: Op) -> Option<Overlap> {
        let stored = self.footprint(store)?;
        let loaded = self.footprint(load)?;
        let variables = self.variables.clone();
        for (variable, trips) in variables
            .into_iter()
            .zip(scf::Parallel(self.op).static_trips(self.ir))
        {
            let moves = |end: &Polynomial| end.symbols().any(|symbol| symbol == variable);
            if !stored.iter().flatten().any(moves) || trips.is_some_and(|trips| trips < 2) {
                continue;
            }
            let [_, _, step] = self.loop_bounds(variable)?;
            let step = self.polynomial(step)?;
            for direction in [1, -1] {
                let neighbour = Polynomial::symbol(variable).plus(&step, direction)?;
                let shift = |end: &Polynomial| end.with(variable, &neighbour);
                let shift = |[low, high]: &Range| Some([shift(low)?, shift(high)?]);
                let shifted: Vec<Range> = loaded.iter().map(shift).collect::<Option<_>>()?;
                if !stored.iter().zip(&shifted).all(|(a, b)| intersect(a, b)) {
                    continue;
                }
                if stored.iter().any(|range| range.iter().all(moves)) {
                    return Some(Overlap::Neighbours(load));
                }
                return Some(Overlap::SharedEnd(load));
            }
        }
        None
    }

    /// The box of an access, if it touches every element of that.
    fn footprint(&mut self, access: Op) -> Option<Vec<Range>> {
        let ir = self.ir;
        let own = self.variables.clone();
        let mut ranges = Vec::new();
        let mut inner = Vec::new();
        for &index in memref::Access(access).indices(ir) {
            let subscript = self.polynomial(index)?;
            for symbol in subscript.symbols().filter(|symbol| !own.contains(symbol)) {
                let Some([_, _, step]) = self.loop_bounds(symbol) else {
                    continue;
                };
                let slope = subscript.split(symbol)?.0.as_constant()?;
                let is_dense = matches!(slope, 1 | -1) && ir.constant_int(step) == Some(1);
                if !is_dense || inner.contains(&symbol) || !self.bounds_vary_only_with(symbol, &own)
                {
                    return None;
                }
                inner.push(symbol);
            }
            let low = self.bound(&subscript, Bound::Lower, &own)?;
            ranges.push([low, self.bound(&subscript, Bound::Upper, &own)?]);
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
