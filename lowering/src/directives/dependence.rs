//! Proves that no iteration of a loop touches an element that another writes.
//!
//! Subscripts are read as polynomials in the induction variables and in values that the loop
//! doesn't change. Two accesses are harmless if some subscript keeps them apart altogether, or if
//! they can only meet in one iteration. Arithmetic of 32 bits or more in a subscript is taken not
//! to overflow, as in the languages that have directives.

mod overlap;

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::enums::{AtomicRmwKind, IntPredicate};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Ir, Op, Traits, Value, ValueDef};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::alias::are_distinct;
use super::recipe::is_scalar;
use super::variables::{base, is_local, plain_accesses, writes};
use crate::analysis::polynomial::{Polynomial, gcd};

pub(super) use self::overlap::Overlap;

/// The most pairs of accesses that are compared for one loop.
const MAX_PAIRS: usize = 20_000;
const MAX_DEPTH: u32 = 64;

/// Why a loop may not be parallel.
pub(super) enum Obstacle {
    /// One iteration may write an element of this memory that another reads, or also writes.
    Carried {
        memory: Value,
        is_read: bool,
    },
    Effect(Op),
    TooLarge,
}

#[derive(PartialEq)]
struct Reference {
    /// As it is accessed, but for casts.
    memref: Value,
    writes: bool,
    /// An atomic update that gives the same outcome in any order with its like.
    commutes: Option<AtomicRmwKind>,
    /// `None` where one isn't understood. There are none if the access isn't to one element.
    subscripts: Vec<Option<Polynomial>>,
}

pub(super) struct Dependences<'a> {
    ir: &'a Ir,
    scope: Op,
    parallel: scf::Parallel,
    forms: FxHashMap<Value, Option<Polynomial>>,
    /// Whether atomic updates of floats must keep their order, in which they round.
    pub(super) keeps_rounding: bool,
}

impl<'a> Dependences<'a> {
    pub(super) fn new(ir: &'a Ir, scope: Op, op: Op) -> Self {
        Self {
            ir,
            scope,
            parallel: scf::Parallel(op),
            forms: FxHashMap::default(),
            keeps_rounding: false,
        }
    }

    /// Checks all memory but the variables that are `exempt`. Gives the pairs of memrefs that must
    /// not overlap.
    pub(super) fn check(&mut self, exempt: &[Value]) -> Result<Vec<[Value; 2]>, Obstacle> {
        let ir = self.ir;
        let op = self.parallel.0;
        let is_opaque = |inner: Op| {
            ir.own_effects(inner)
                .intersects(Effects::UNKNOWN | Effects::CONVERGES)
                && !ir.has(inner, Traits::TERMINATOR)
        };
        if let Some(opaque) = ir.find(op, &mut { is_opaque }) {
            return Err(Obstacle::Effect(opaque));
        }
        let by_root = self.references(|_| true);
        let mut budget = MAX_PAIRS;
        let mut assumed = Vec::new();
        for (at, (&root, references)) in by_root.iter().enumerate() {
            let is_exempt = references
                .iter()
                .all(|reference| exempt.contains(&reference.memref));
            if !is_exempt && !exempt.contains(&root) {
                self.check_root(root, references, &mut budget)?;
            }
            for (&other, others) in &by_root[..at] {
                budget = budget.checked_sub(1).ok_or(Obstacle::TooLarge)?;
                if references
                    .iter()
                    .chain(others)
                    .any(|reference| reference.writes)
                    && !are_distinct(ir, root, other)
                {
                    assumed.push([other, root]);
                }
            }
        }
        Ok(assumed)
    }

    /// Whether each iteration keeps to elements of its own in `variable`.
    pub(super) fn is_partitioned(&mut self, variable: Value) -> bool {
        let wanted = base(self.ir, self.scope, variable);
        let by_root = self.references(|root| root == wanted);
        by_root.iter().all(|(&root, references)| {
            self.check_root(root, references, &mut { MAX_PAIRS })
                .is_ok()
        })
    }

    fn references(&mut self, wanted: impl Fn(Value) -> bool) -> IndexMap<Value, Vec<Reference>> {
        let ir = self.ir;
        let mut by_root: IndexMap<Value, Vec<Reference>> = IndexMap::new();
        for op in ir.collect(self.parallel.0, |_| true) {
            for (access, mut memref) in ir.accesses(op) {
                let root = base(ir, self.scope, memref);
                if is_local(ir, root, self.parallel.0) || !wanted(root) {
                    continue;
                }
                while let Some(cast) = ir.defined_by(memref, memref::CAST) {
                    memref = ir.operand(cast, 0);
                }
                let is_to_element = !ir.is_defined_inside(memref, self.parallel.0)
                    && matches!(
                        ir.kind(op),
                        memref::LOAD
                            | memref::STORE
                            | memref::ATOMIC_RMW
                            | memref::GENERIC_ATOMIC_RMW
                    );
                let indices = if is_to_element {
                    ir.operand_group(op, "indices")
                } else {
                    &[]
                };
                let subscripts = indices
                    .iter()
                    .map(|&index| self.form(index, MAX_DEPTH))
                    .collect();
                let is_ordered = || self.keeps_rounding && ir.ty(ir.result(op)).is_float();
                let commutes = (ir.kind(op) == memref::ATOMIC_RMW
                    && !ir.is_used(ir.result(op))
                    && !is_ordered())
                .then(|| {
                    ir.get(op, "kind")
                        .filter(|&kind| kind != AtomicRmwKind::Assign)
                })
                .flatten();
                let reference = Reference {
                    memref,
                    writes: access != AccessKind::Read,
                    commutes,
                    subscripts,
                };
                let known = by_root.entry(root).or_default();
                if !known.iter().rev().take(64).any(|other| *other == reference) {
                    known.push(reference);
                }
            }
        }
        by_root
    }

    fn check_root(
        &mut self,
        memory: Value,
        references: &[Reference],
        budget: &mut usize,
    ) -> Result<(), Obstacle> {
        // Reads first, since they explain a recurrence best.
        let others = || {
            references
                .iter()
                .filter(|other| !other.writes)
                .chain(references.iter().filter(|other| other.writes))
        };
        for write in references.iter().filter(|reference| reference.writes) {
            for other in others() {
                *budget = budget.checked_sub(1).ok_or(Obstacle::TooLarge)?;
                let commute = write.commutes.is_some() && write.commutes == other.commutes;
                if !commute && !self.meet_in_one_iteration(write, other) {
                    return Err(Obstacle::Carried {
                        memory,
                        is_read: !other.writes,
                    });
                }
            }
        }
        Ok(())
    }

    fn meet_in_one_iteration(&mut self, a: &Reference, b: &Reference) -> bool {
        if a.memref != b.memref {
            return false;
        }
        let pairs = a.subscripts.iter().zip(&b.subscripts);
        let pairs: Vec<[&Polynomial; 2]> = pairs
            .filter_map(|(a, b)| Some([a.as_ref()?, b.as_ref()?]))
            .collect();
        if pairs.iter().any(|&pair| self.never_equal(pair)) {
            return true;
        }
        let mut open = self.parallel.induction_variables(self.ir);
        let mut equal = Vec::new();
        while let Some(at) = open.iter().position(|&counter| {
            pairs
                .iter()
                .any(|&pair| self.pins(pair, counter, &equal).is_some())
        }) {
            equal.push(open.remove(at));
        }
        open.is_empty()
    }

    fn never_equal(&mut self, [a, b]: [&Polynomial; 2]) -> bool {
        let mut is_below = |a, b| {
            let gap = self
                .extreme(b, false, &[])?
                .minus(&self.extreme(a, true, &[])?)?;
            gap.as_constant().filter(|&gap| gap > 0)
        };
        if is_below(a, b).or_else(|| is_below(b, a)).is_some() {
            return true;
        }
        let Some([(stride, offset), (other_stride, other_offset)]) = self
            .by_trips(a)
            .zip(self.by_trips(b))
            .map(|(a, b)| [a, b].map(|form| form.stride_and_offset()))
        else {
            return false;
        };
        offset
            .abs_diff(other_offset)
            .checked_rem(gcd(stride, other_stride))
            .is_some_and(|rest| rest != 0)
    }

    /// `form` with each counter of the loop itself standing for the number of its iteration.
    fn by_trips(&mut self, form: &Polynomial) -> Option<Polynomial> {
        let mut form: Polynomial = form.clone();
        for (counter, [lower, _, step]) in self
            .parallel
            .induction_variables(self.ir)
            .into_iter()
            .zip(self.parallel.bounds(self.ir))
        {
            let value = self
                .form(step, MAX_DEPTH)?
                .times(&Polynomial::symbol(counter))?
                .plus(&self.form(lower, MAX_DEPTH)?, 1)?;
            form = form.with(counter, &value)?;
        }
        Some(form)
    }

    /// Succeeds if the subscripts can only be equal when `counter` is, given that the counters in
    /// `equal` are.
    fn pins(&mut self, [a, b]: [&Polynomial; 2], counter: Value, equal: &[Value]) -> Option<()> {
        let (slope, a) = a.split(counter)?;
        let (other_slope, b) = b.split(counter)?;
        let is_fixed = slope.symbols().all(|symbol| self.range(symbol).is_none());
        (slope == other_slope && is_fixed).then_some(())?;
        let stride = slope.times(&self.form(self.range(counter)?[2], MAX_DEPTH)?)?;
        // The rest of the two can't differ by as much as one step moves them.
        let spans = [(&a, &b), (&b, &a)].map(|(x, y)| {
            self.extreme(x, true, equal)?
                .minus(&self.extreme(y, false, equal)?)
        });
        let is_within = |sign: i64, span: &Option<Polynomial>| {
            span.as_ref()
                .and_then(|span| span.plus(&stride, -sign)?.as_constant())
                .is_some_and(|excess| excess < 0)
        };
        [1, -1]
            .into_iter()
            .any(|sign| spans.iter().all(|span| is_within(sign, span)))
            .then_some(())
    }

    /// A bound on `form` over all values of the counters in it, other than those that are `kept`.
    fn extreme(&mut self, form: &Polynomial, largest: bool, kept: &[Value]) -> Option<Polynomial> {
        let mut form = form.clone();
        let mut extents: Vec<Polynomial> = Vec::new();
        for symbol in form.symbols().collect::<Vec<_>>() {
            if let Some([lower, upper, _]) = self.range(symbol) {
                extents.extend(
                    self.form(upper, MAX_DEPTH)
                        .zip(self.form(lower, MAX_DEPTH))
                        .and_then(|(a, b)| a.minus(&b)),
                );
            }
        }
        for _ in 0..MAX_DEPTH {
            let varying = |symbol| {
                Some((
                    symbol,
                    self.range(symbol).filter(|_| !kept.contains(&symbol))?,
                ))
            };
            let Some((counter, [lower, upper, _])) = form.symbols().find_map(varying) else {
                return Some(form);
            };
            let (slope, rest) = form.split(counter)?;
            // A loop that reaches the access isn't empty, so its extent is positive.
            let covers = |extent| {
                slope
                    .minus(extent)
                    .and_then(|more| more.as_constant())
                    .is_some_and(|more| more >= 0)
            };
            let rises = slope
                .as_constant()
                .map(|slope| slope > 0)
                .or(extents.iter().any(covers).then_some(true))?;
            let end = match rises == largest {
                true => self
                    .form(upper, MAX_DEPTH)?
                    .minus(&Polynomial::constant(1))?,
                false => self.form(lower, MAX_DEPTH)?,
            };
            form = rest.plus(&slope.times(&end)?, 1)?;
        }
        None
    }

    /// The bounds of `value`, if it counts the iterations of the loop or of one inside it.
    fn range(&self, value: Value) -> Option<Bounds> {
        let ir = self.ir;
        let ValueDef::Argument(block, at) = ir.def(value) else {
            return None;
        };
        let owner = ir
            .block_owner(block)
            .filter(|_| ir.is_defined_inside(value, self.parallel.0))?;
        let [lower, upper, step] = match ir.kind(owner) {
            scf::PARALLEL => scf::Parallel(owner).bounds(ir)[at as usize],
            scf::FOR if at == 0 && ir.attr(owner, "unsignedCmp").is_none() => {
                *ir.operands(owner).first_chunk()?
            }
            _ => return None,
        };
        // Front ends keep a trip count from going below zero, which inside the loop it hasn't. A
        // count that is also the pitch of a subscript stays as it is, so that the two cancel.
        let is_pitch = ir.users(upper).any(|user| ir.kind(user) == arith::MULI);
        let is_plain_count = ir.constant_int(lower) == Some(0) && !is_pitch;
        Some([
            lower,
            if is_plain_count {
                unclamped(ir, upper)
            } else {
                upper
            },
            step,
        ])
    }

    /// What this iteration has stored in the scalar that `load` reads, if every path has stored the
    /// same.
    fn stored_before(&self, load: Op, cell: Value) -> Option<Value> {
        let ir = self.ir;
        let accesses = plain_accesses(ir, self.scope, self.parallel.0, cell)?;
        let stores = accesses
            .into_iter()
            .filter(|&op| ir.kind(op) == memref::STORE);
        let writers: FxHashSet<Op> = stores
            .flat_map(|store| ir.self_and_ancestors(store))
            .collect();
        for inner in ir
            .self_and_ancestors(load)
            .take_while(|&inner| inner != self.parallel.0)
        {
            if writers.contains(&inner) && ir.kind(inner) != scf::IF {
                return None;
            }
            let mut earlier =
                std::iter::successors(ir.previous_op(inner), |&op| ir.previous_op(op));
            if let Some(writer) = earlier.find(|op| writers.contains(op)) {
                return (ir.kind(writer) == memref::STORE).then(|| ir.operand(writer, 0));
            }
        }
        None
    }

    fn form(&mut self, value: Value, depth: u32) -> Option<Polynomial> {
        if let Some(known) = self.forms.get(&value) {
            return known.clone();
        }
        let is_steady =
            !self.ir.is_defined_inside(value, self.parallel.0) || self.range(value).is_some();
        let form = depth
            .checked_sub(1)
            .and_then(|depth| self.expand(value, depth));
        let form = form.or_else(|| is_steady.then(|| Polynomial::symbol(value)));
        self.forms.insert(value, form.clone());
        form
    }

    fn expand(&mut self, value: Value, depth: u32) -> Option<Polynomial> {
        let ir = self.ir;
        if let Some(constant) = ir.constant_int(value) {
            return Some(Polynomial::constant(constant));
        }
        let is_wide = |value| {
            ir.ty(value).is_int_or_index() && ir.ty(value).bits().is_none_or(|bits| bits >= 32)
        };
        let op = ir.defining_op(value).filter(|_| is_wide(value))?;
        let is_inside = ir.is_inside(op, self.parallel.0);
        match (ir.kind(op), ir.operands(op)) {
            (arith::ADDI, &[a, b]) => self.form(a, depth)?.plus(&self.form(b, depth)?, 1),
            (arith::SUBI, &[a, b]) => self.form(a, depth)?.minus(&self.form(b, depth)?),
            (arith::MULI, &[a, b]) => self.form(a, depth)?.times(&self.form(b, depth)?),
            (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => {
                self.form(source, depth)
            }
            // Every load of a scalar that the loop leaves alone gives the same, so the scalar
            // stands for its value.
            (memref::LOAD, &[cell]) if is_inside && is_scalar(ir, cell) => {
                let is_steady = !ir.is_defined_inside(cell, self.parallel.0)
                    && !writes(ir, self.parallel.0, ir.view_root(cell));
                if is_steady {
                    Some(Polynomial::symbol(cell))
                } else {
                    self.form(self.stored_before(op, cell)?, depth)
                }
            }
            (_, operands)
                if is_inside
                    && ir.regions(op).len() == 0
                    && Effects::UNSPECULATABLE.contains(ir.effects(op)) =>
            {
                let mut is_steady = |&operand: &Value| {
                    self.form(operand, depth).is_some_and(|form| {
                        form.symbols().all(|symbol| self.range(symbol).is_none())
                    })
                };
                operands
                    .iter()
                    .all(&mut is_steady)
                    .then(|| Polynomial::symbol(value))
            }
            _ => None,
        }
    }
}

/// `x`, for `max(x, 0)` in either of its spellings.
fn unclamped(ir: &Ir, value: Value) -> Value {
    let Some(op) = ir.defining_op(value) else {
        return value;
    };
    let is_positive = |condition, x, zero| {
        let test = ir.defined_by(condition, arith::CMPI);
        test.is_some_and(|test| {
            ir.get(test, "predicate") == Some(IntPredicate::Sgt) && ir.operands(test) == [x, zero]
        })
    };
    match (ir.kind(op), ir.operands(op)) {
        (arith::MAXSI, &[x, zero]) if ir.constant_int(zero) == Some(0) => unclamped(ir, x),
        (arith::SELECT, &[condition, x, zero])
            if ir.constant_int(zero) == Some(0) && is_positive(condition, x, zero) =>
        {
            unclamped(ir, x)
        }
        _ => value,
    }
}
