//! Unroll-and-jam: runs several iterations of a parallel loop in one body, op by op.
//!
//! The iterations are independent, so they may run in lockstep whether or not buffers alias. An op
//! is emitted once for all iterations in which it is the same, and an inner loop once for all.
//!
//! ```text
//! parallel i { for k { f(i, k) } }   =>   parallel i step 2 { for k { f(i, k); f(i + 1, k) } }
//! ```

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::enums::{FastMath, IntPredicate};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{
    Attr, Block, Builder, Ir, Mapping, NewOp, Op, OpKind, Type, Value, Values,
};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::rotation;
use super::span::Span;
use super::spread;
use super::summary::control_of;
use crate::analysis::dependents::varying_with;
use crate::schedule::reducer::CHAIN;
use crate::transforms::combiner::Combiner;

/// The products that a tile sums one after another, so that each addition can be fused.
const LONGEST_CHAIN: usize = 4;

/// One place along an axis of a tile.
#[derive(Clone)]
pub(super) struct Step {
    /// What the induction variables of the axis are there.
    pub(super) values: Values,
    /// False where the iteration is another thread's, and only worked through to keep the code
    /// straight.
    pub(super) owned: Option<Value>,
}

/// Replaces `parallel` by a loop over tiles.
pub(super) fn tile(ir: &mut Ir, parallel: scf::Parallel, spans: &[Span]) -> scf::Parallel {
    if spans.is_empty() {
        return parallel;
    }
    let mut bounds = parallel.bounds(ir);
    let initial = parallel.initial(ir);
    let old = parallel.induction_variables(ir);
    let mut b = Builder::before(ir, parallel.0);
    for span in spans {
        bounds[span.axis.position] = [span.start, span.end, b.index(span.axis.factor)];
    }
    let tiled = scf::Parallel::create(&mut b, &bounds, &initial);
    for (name, attr) in b.attrs(parallel.0).to_vec() {
        if b.attr(tiled.0, name).is_none() {
            b.set_attr(tiled.0, name, attr);
        }
    }
    let new = tiled.induction_variables(&b);
    let body = b.body(tiled.0);
    let old_body = b.body(parallel.0);
    let mut b = b.at_end(body);
    let mut shared = Mapping::default();
    shared.extend(old.iter().copied(), new.iter().copied());
    let in_lockstep = spans.iter().filter(|span| !span.axis.rotates);
    let mut all_steps = Vec::new();
    for span in in_lockstep {
        let position = span.axis.position;
        let steps = if span.axis.is_spread {
            spread::steps(&mut b, span, new[position])
        } else {
            steps(&mut b, span, new[position])
        };
        all_steps.push((Values::from_elem(old[position], 1), steps));
    }
    let mut jam = Jam::new(&mut b, parallel, &shared, &all_steps);
    match spans.iter().find(|span| span.axis.rotates) {
        None => jam.body(&mut b, old_body),
        Some(Span { axis, end, .. }) => {
            let first = new[axis.position];
            let one = b.index(1);
            let next = b.binary_int(arith::ADDI, first, axis.factor);
            let end = b.binary(arith::MINSI, next, *end);
            b.for_loop([first, end, one], &[], |b, variable, _| {
                jam.bind_for_all(old[axis.position], variable);
                jam.body(b, old_body);
                Values::new()
            });
            let for_op = b.last_op(body).expect("the loop was just built");
            rotation::rotate_loads(&mut b, tiled.0, for_op);
        }
    }
    jam.reduce(&mut b, parallel);
    if let Some(sweep) = spans.iter().find_map(|span| span.axis.sweep) {
        sweep.order(ir, tiled);
    }
    ir.replace(parallel.0, &ir.results(tiled.0).collect::<Values>());
    tiled
}

/// The steps of the tile that starts at `first`. The last tile moves back to end with the span, and
/// leaves what it then overlaps to the one before.
fn steps(b: &mut Builder, &Span { axis, start, end }: &Span, first: Value) -> Vec<Step> {
    let ends = b.constant_int(start).zip(b.constant_int(end));
    let count = ends.map(|(start, end)| end.wrapping_sub(start));
    let is_exact =
        axis.factor == axis.granule || count.is_some_and(|count| count % axis.factor == 0);
    let mut base = first;
    if !is_exact {
        let last = b.binary_int(arith::SUBI, end, axis.factor);
        base = b.binary(arith::MINSI, first, last);
    }
    let mut steps = Vec::new();
    for granule in (0..axis.factor).step_by(axis.granule as usize) {
        let owned = (!is_exact && granule + axis.granule < axis.factor).then(|| {
            let at = b.binary_int(arith::ADDI, base, granule);
            b.cmpi(IntPredicate::Sge, at, first)
        });
        for offset in granule..granule + axis.granule {
            let variable = b.binary_int(arith::ADDI, base, offset - axis.phase);
            let values = Values::from_elem(variable, 1);
            steps.push(Step { values, owned });
        }
    }
    steps
}

/// Whether an op of this `kind` gives `value`, and may become part of a multiply-add.
fn may_fuse(ir: &Ir, value: Value, kind: OpKind) -> bool {
    let flags = ir
        .defined_by(value, kind)
        .and_then(|op| ir.get(op, "fastmath"));
    flags.is_some_and(|flags: FastMath| flags.contains(FastMath::CONTRACT))
}

/// The axes of the tile along which a value differs, a bit for each.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Variance(u32);

#[derive(Clone)]
struct JammedAxis {
    factor: usize,
    /// The values of the loop that differ along it.
    varying: FxHashSet<Value>,
}

pub(super) struct Jam {
    axes: Vec<JammedAxis>,
    /// The values of each iteration, with the first axis counting fastest.
    copies: Vec<Mapping>,
    /// The iterations that store under each condition.
    owners: Vec<(Option<Value>, Vec<usize>)>,
}

impl Jam {
    /// For each axis, `steps` has its induction variables and the values that they take. The other
    /// variables of `parallel` are in `shared`.
    pub(super) fn new(
        b: &mut Builder,
        parallel: scf::Parallel,
        shared: &Mapping,
        steps: &[(Values, Vec<Step>)],
    ) -> Self {
        let mut copies = Vec::new();
        let mut owners: IndexMap<Values, Vec<usize>> = IndexMap::new();
        for copy in 0..steps.iter().map(|axis| axis.1.len()).product() {
            let mut mapping = shared.clone();
            let mut conditions = Values::new();
            let mut rest = copy;
            for (variables, steps) in steps {
                let step = &steps[rest % steps.len()];
                rest /= steps.len();
                mapping.extend(variables.iter().copied(), step.values.iter().copied());
                conditions.extend(step.owned);
            }
            copies.push(mapping);
            owners.entry(conditions).or_default().push(copy);
        }
        let owner = |(conditions, copies): (Values, _)| {
            ((!conditions.is_empty()).then(|| b.all(conditions)), copies)
        };
        let owners = owners.into_iter().map(owner).collect();
        let axis = |(variables, steps): &(Values, Vec<Step>)| JammedAxis {
            factor: steps.len(),
            varying: variables
                .iter()
                .flat_map(|&it| varying_with(b, parallel.0, it))
                .collect(),
        };
        Self {
            axes: steps.iter().map(axis).collect(),
            copies,
            owners,
        }
    }

    pub(super) fn variance(&self, values: impl IntoIterator<Item = Value>) -> Variance {
        let mut bits = 0;
        for value in values {
            for (bit, axis) in self.axes.iter().enumerate() {
                bits |= u32::from(axis.varying.contains(&value)) << bit;
            }
        }
        Variance(bits)
    }

    /// Which of the different values with this variance `copy` has, and the first iteration that
    /// has the same.
    fn classify(&self, copy: usize, variance: Variance) -> (usize, usize) {
        let mut class = 0;
        let mut first = 0;
        let mut stride = self.copies.len();
        for (bit, axis) in self.axes.iter().enumerate().rev() {
            stride /= axis.factor;
            if variance.0 & 1 << bit != 0 {
                let coordinate = copy / stride % axis.factor;
                class = class * axis.factor + coordinate;
                first += coordinate * stride;
            }
        }
        (class, first)
    }

    /// One iteration for each of the different values, in their order.
    fn representatives(&self, variance: Variance) -> Vec<usize> {
        (0..self.copies.len())
            .filter(|&copy| self.classify(copy, variance).1 == copy)
            .collect()
    }

    /// What `values` are in each representative iteration.
    pub(super) fn spread(&self, values: &[Value], variance: Variance) -> Values {
        self.representatives(variance)
            .into_iter()
            .flat_map(|copy| self.copies[copy].get_all(values))
            .collect()
    }

    /// The inverse of [`Jam::spread`].
    pub(super) fn bind(&mut self, originals: &[Value], spread: &[Value], variance: Variance) {
        for copy in 0..self.copies.len() {
            let (class, _) = self.classify(copy, variance);
            let own = &spread[class * originals.len()..];
            self.copies[copy].extend(originals.iter().copied(), own.iter().copied());
        }
    }

    pub(super) fn bind_for_all(&mut self, original: Value, copy: Value) {
        self.bind(&[original], &[copy], Variance(0));
    }

    /// Binds a value that differs along only one axis to what it is in each step of that.
    pub(super) fn bind_along(&mut self, axis: usize, original: Value, spread: &[Value]) {
        self.bind(&[original], spread, Variance(1 << axis));
    }

    /// Cuts the tile into lines along its first axis, which can go on one after another.
    pub(super) fn into_lines(self) -> Vec<Self> {
        let width = self.axes[0].factor;
        let line = |(number, copies): (usize, &[Mapping])| {
            let own = |(owned, copies): &(Option<Value>, Vec<usize>)| {
                let copies = copies.iter().filter(|&copy| copy / width == number);
                let copies: Vec<usize> = copies.map(|copy| copy % width).collect();
                (!copies.is_empty()).then_some((*owned, copies))
            };
            Self {
                axes: self.axes[..1].to_vec(),
                copies: copies.to_vec(),
                owners: self.owners.iter().filter_map(own).collect(),
            }
        };
        self.copies.chunks(width).enumerate().map(line).collect()
    }

    /// Emits the ops of `block` but its terminator.
    pub(super) fn body(&mut self, b: &mut Builder, block: Block) {
        let terminator = b.terminator(block);
        let ops: Vec<Op> = b.ops(block).filter(|&op| op != terminator).collect();
        self.ops(b, &ops);
    }

    pub(super) fn ops(&mut self, b: &mut Builder, ops: &[Op]) {
        let is_arithmetic = |op| b.regions(op).len() == 0 && b.effects(op).is_pure();
        let runs = ops.chunk_by(|&one, &next| is_arithmetic(one) && is_arithmetic(next));
        for run in runs.collect::<Vec<_>>() {
            let op = run[0];
            b.loc = b.loc(op);
            if control_of(b, op)
                .is_some_and(|control| self.variance(control.iter().copied()) == Variance(0))
            {
                self.control_flow(b, op);
            } else if b.effects(op).contains(Effects::WRITES) {
                self.write(b, op);
            } else {
                self.compute(b, run);
            }
        }
    }

    /// Emits one iteration after another, so that few values need registers at once.
    fn compute(&mut self, b: &mut Builder, ops: &[Op]) {
        let variances: Vec<Variance> = ops.iter().map(|&op| self.variance(b.results(op))).collect();
        for copy in 0..self.copies.len() {
            for (&op, &variance) in ops.iter().zip(&variances) {
                let (_, first) = self.classify(copy, variance);
                if first == copy {
                    b.copy(op, &mut self.copies[copy]);
                    continue;
                }
                for result in b.results(op) {
                    let shared = self.copies[first].get(result);
                    self.copies[copy].insert(result, shared);
                }
            }
        }
    }

    fn write(&mut self, b: &mut Builder, op: Op) {
        for (owned, copies) in &self.owners {
            let mut emit = |b: &mut Builder| {
                for &copy in copies {
                    b.copy(op, &mut self.copies[copy]);
                }
            };
            match owned {
                Some(owned) => b.when(*owned, emit),
                None => emit(b),
            }
        }
    }

    /// Emits one `scf.for` or `scf.if` for all iterations, which carries the values of each.
    fn control_flow(&mut self, b: &mut Builder, op: Op) {
        let results: Values = b.results(op).collect();
        let variance = self.variance(results.iter().copied());
        let control = control_of(b, op).expect("it is a loop or a branch");
        let carried = &b.operands(op)[control.len()..];
        let classes = self.representatives(variance).len();
        let types: Vec<Type> = b.types(&results).repeat(classes);
        let new = NewOp::new(b.kind(op)).operands(&self.spread(control, Variance(0)));
        let new = new
            .operands(&self.spread(carried, variance))
            .attrs(b.attrs(op));
        let new = b.insert(new.results(&types).regions(b.regions(op).len()));
        for (index, region) in b.regions(op).enumerate() {
            let Some(old_body) = b.entry(region) else {
                continue;
            };
            let old = Values::from(b.arguments(old_body));
            let argument_types = old.first().map_or(Vec::new(), |&variable| {
                [&[b.ty(variable)], &types[..]].concat()
            });
            let (body, arguments) = b.open_region(new, index, &argument_types);
            if let Some((&variable, carried)) = old.split_first() {
                self.bind_for_all(variable, arguments[0]);
                self.bind(carried, &arguments[1..], variance);
            }
            self.body(&mut b.at_end(body), old_body);
            let yielded = self.spread(b.yielded(old_body), variance);
            b.at_end(body).statement(scf::YIELD, &yielded);
        }
        self.bind(&results, &b.results(new).collect::<Values>(), variance);
    }

    /// Ends the tile with its contribution to each reduction. All of its iterations must be its
    /// own.
    fn reduce(&mut self, b: &mut Builder, parallel: scf::Parallel) {
        let terminator = b.terminator(b.body(parallel.0));
        let mut combined = Values::new();
        let terms = Values::from(b.operands(terminator));
        let is_alone = terms.len() == 1;
        for (term, combiner) in terms.into_iter().zip(parallel.combiners(b)) {
            let mut values: Values = self.copies.iter().map(|copy| copy.get(term)).collect();
            if is_alone
                && values.len() <= LONGEST_CHAIN
                && Combiner::of_block(b, combiner) == Some(Combiner::AddF)
                && may_fuse(b, term, arith::MULF)
                && may_fuse(b, b.yielded(combiner)[0], arith::ADDF)
            {
                let add = |sum, more| {
                    let link = NewOp::new(arith::ADDF).operands(&[sum, more]);
                    let link = link
                        .attr("fastmath", FastMath::CONTRACT)
                        .attr(CHAIN, Attr::Unit);
                    b.value(link.result(b.ty(sum)))
                };
                combined.extend(values.into_iter().reduce(add));
                continue;
            }
            // The values are combined pairwise, so that the steps don't all wait for each other.
            for half in (0..values.len().ilog2()).rev().map(|level| 1 << level) {
                for at in 0..half {
                    let pair = [values[at], values[at + half]];
                    values[at] = b.copy_block(combiner, &pair, &mut self.copies[0])[0];
                }
            }
            combined.push(values[0]);
        }
        let reduce = b.copy(terminator, &mut self.copies[0]);
        b.set_operands(reduce, &combined);
    }
}
