//! `print-dependence`: shows what *dependence analysis* says of each `scf.parallel`.
//!
//! A loop *carries a dependence* if one iteration writes an element that another reads or writes.
//! If it carries none, its iterations may run in any order, or all at once. The analysis takes an
//! `scf.parallel` as a candidate, and tries to prove that it really is one.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) {    // y[i] = x[i]
//!   %a = memref.load %x[%i] : memref<?xf32>
//!   memref.store %a, %y[%i] : memref<?xf32>
//! }
//! scf.parallel (%j) = (%c0) to (%n) step (%c1) {    // x[j + 1] = x[j]
//!   %next = arith.addi %j, %c1 : index
//!   %b = memref.load %x[%j] : memref<?xf32>
//!   memref.store %b, %x[%next] : memref<?xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! memref.store %a, %y[%i] ...
//! } {dependence = "none, unless %x and %y overlap"}
//! memref.store %b, %x[%next] ...
//! } {dependence = "carried by %x"}
//! ```
//!
//! [`Dependences::check`] is the entry point. It groups the loop's *references*, its accesses to
//! memory, by variable. Two variables are left to the [alias analysis](super::alias). Within one,
//! each write is paired with each reference, itself included, and the tests in [`equations`] try to
//! show that the subscripts of the two are never equal in different iterations. The analysis is
//! *conservative*: where no test succeeds, it reports a dependence.

mod equations;
mod overlap;
mod symbols;

use gangplank_frontend::dialects::{Dialect, memref, scf};
use gangplank_frontend::enums::AtomicRmwKind;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::print::value_names;
use gangplank_frontend::{Attr, Ir, Op, Traits, Value, Values};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub(crate) use self::overlap::Overlap;
use super::alias::{self, AliasResult};
use super::polynomial::Polynomial;
use super::subscripts::{Overflow, Subscripts};
use super::variables::{base, is_local};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "print-dependence",
    "Write on each scf.parallel whether its iterations are proved independent",
    Anchor::Any,
    print,
);

/// The most pairs of references that are compared for one loop.
const MAX_PAIRS: usize = 20_000;

/// Why a loop may not be parallel.
pub(crate) enum Obstacle {
    /// One iteration may write an element of this memory that another reads, or also writes.
    Carried {
        memory: Value,
        is_read: bool,
    },
    /// This op has effects that are not accesses, such as printing.
    Effect(Op),
    TooLarge,
}

#[derive(PartialEq)]
struct Reference {
    /// The memref as it is accessed, but for casts.
    memref: Value,
    writes: bool,
    /// The kind of an atomic update that gives the same outcome in any order with its like.
    commutes: Option<AtomicRmwKind>,
    /// `None` where one isn't understood. There are none if the access isn't to one element.
    subscripts: Vec<Option<Polynomial>>,
}

/// The analysis of one loop, in the construct that `scope` holds.
pub(crate) struct Dependences<'a> {
    ir: &'a Ir,
    scope: Op,
    op: Op,
    /// The induction variables whose values tell one iteration from another.
    variables: Values,
    subscripts: Subscripts,
    /// Which of the symbols that are computed inside the loop are loop-invariant.
    invariant: FxHashMap<Value, bool>,
    pairs_left: usize,
    /// Whether atomic updates of floats must keep their order, in which they round.
    pub(crate) keeps_rounding: bool,
}

impl<'a> Dependences<'a> {
    /// For an `scf.parallel`.
    pub(crate) fn new(ir: &'a Ir, scope: Op, op: Op) -> Self {
        Self::across(ir, scope, op, scf::Parallel(op).induction_variables(ir))
    }

    /// For all that the loop `op` does, taken apart by the values of `variables`. Those are its own
    /// or those of loops inside it, and their bounds don't change while `op` runs.
    pub(crate) fn across(ir: &'a Ir, scope: Op, op: Op, variables: Values) -> Self {
        // Bounds are computed before the loop, and must be read too if they are to cancel.
        let outermost = ir.ancestors(op).last().unwrap_or(op);
        Self {
            ir,
            scope,
            op,
            variables,
            subscripts: Subscripts::new(outermost, Overflow::AssumedAbsent),
            invariant: FxHashMap::default(),
            pairs_left: MAX_PAIRS,
            keeps_rounding: false,
        }
    }

    /// Proves that the loop carries no dependence, other than through the variables that are
    /// `exempt`. Gives the pairs of memrefs that the proof takes not to overlap.
    pub(crate) fn check(&mut self, exempt: &[Value]) -> Result<Vec<[Value; 2]>, Obstacle> {
        let ir = self.ir;
        let mut is_opaque = |op: Op| {
            let unordered = Effects::UNKNOWN | Effects::CONVERGES;
            ir.own_effects(op).intersects(unordered) && !ir.has(op, Traits::TERMINATOR)
        };
        if let Some(opaque) = ir.find(self.op, &mut is_opaque) {
            return Err(Obstacle::Effect(opaque));
        }
        let by_variable = self.references(&[self.op], |_| true);
        let mut assumed = Vec::new();
        for (at, (&variable, references)) in by_variable.iter().enumerate() {
            let is_exempt = references.iter().all(|it| exempt.contains(&it.memref));
            if !is_exempt && !exempt.contains(&variable) {
                self.check_variable(variable, references)?;
            }
            for (&other, others) in &by_variable[..at] {
                self.count_pair()?;
                let is_written = references.iter().chain(others).any(|it| it.writes);
                if is_written && alias::of_memrefs(ir, variable, other) != AliasResult::No {
                    assumed.push([other, variable]);
                }
            }
        }
        Ok(assumed)
    }

    /// Whether each iteration keeps to elements of its own in `variable`.
    pub(crate) fn is_partitioned(&mut self, variable: Value) -> bool {
        let wanted = base(self.ir, self.scope, variable);
        let by_variable = self.references(&[self.op], |variable| variable == wanted);
        let references = by_variable.get(&wanted);
        references.is_none_or(|references| self.check_variable(wanted, references).is_ok())
    }

    /// Whether an op among `ops` may depend on one among `others` in another iteration, or the
    /// reverse. Different variables are taken not to overlap.
    pub(crate) fn carries_between(&mut self, ops: &[Op], others: &[Op]) -> bool {
        let others = self.references(others, |_| true);
        for (variable, references) in self.references(ops, |it| others.contains_key(&it)) {
            for one in &references {
                for other in &others[&variable] {
                    let may_conflict = one.writes || other.writes;
                    if may_conflict
                        && (self.count_pair().is_err() || !self.are_independent(one, other))
                    {
                        return true;
                    }
                }
            }
        }
        false
    }

    fn count_pair(&mut self) -> Result<(), Obstacle> {
        self.pairs_left = self.pairs_left.checked_sub(1).ok_or(Obstacle::TooLarge)?;
        Ok(())
    }

    /// The references of `ops`, and of the ops inside them, to the variables that are `wanted`.
    fn references(
        &mut self,
        ops: &[Op],
        wanted: impl Fn(Value) -> bool,
    ) -> IndexMap<Value, Vec<Reference>> {
        let ir = self.ir;
        let mut by_variable: IndexMap<Value, Vec<Reference>> = IndexMap::new();
        let with_inner = |&op: &Op| std::iter::once(op).chain(ir.collect(op, |_| true));
        for op in ops.iter().flat_map(with_inner) {
            for (kind, memref) in ir.accesses(op) {
                let variable = base(ir, self.scope, memref);
                if is_local(ir, variable, self.op) || !wanted(variable) {
                    continue;
                }
                let reference = self.reference(op, kind, memref);
                // Repeats only cost time, and most lie close together.
                let known = by_variable.entry(variable).or_default();
                if !known.iter().rev().take(64).any(|other| *other == reference) {
                    known.push(reference);
                }
            }
        }
        by_variable
    }

    fn reference(&mut self, op: Op, kind: AccessKind, mut memref: Value) -> Reference {
        let ir = self.ir;
        while let Some(cast) = ir.defined_by(memref, memref::CAST) {
            memref = ir.operand(cast, 0);
        }
        // A vector is several elements, and a view made in the loop may move with the iteration.
        let is_to_element =
            ir.kind(op).dialect() == Dialect::MemRef && !ir.is_defined_inside(memref, self.op);
        let indices = match memref::Access::of(ir, op) {
            Some(access) if is_to_element => access.indices(ir),
            _ => &[],
        };
        Reference {
            memref,
            writes: kind != AccessKind::Read,
            commutes: self.commuting_update(op),
            subscripts: indices.iter().map(|&it| self.polynomial(it)).collect(),
        }
    }

    fn commuting_update(&self, op: Op) -> Option<AtomicRmwKind> {
        let ir = self.ir;
        if ir.kind(op) != memref::ATOMIC_RMW {
            return None;
        }
        let old = ir.result(op);
        let kind = ir.get(op, "kind")?;
        let shows_order = ir.is_used(old) || self.keeps_rounding && ir.ty(old).is_float();
        (!shows_order && kind != AtomicRmwKind::Assign).then_some(kind)
    }

    fn check_variable(&mut self, memory: Value, references: &[Reference]) -> Result<(), Obstacle> {
        let (writes, reads): (Vec<_>, Vec<_>) = references.iter().partition(|it| it.writes);
        for write in &writes {
            // Reads come first, since they explain a recurrence best.
            for other in reads.iter().chain(&writes) {
                self.count_pair()?;
                let commute = write.commutes.is_some() && write.commutes == other.commutes;
                if !commute && !self.are_independent(write, other) {
                    let is_read = !other.writes;
                    return Err(Obstacle::Carried { memory, is_read });
                }
            }
        }
        Ok(())
    }
}

fn print(ir: &mut Ir, root: Op, _: &mut PassContext) -> gangplank_frontend::Result<()> {
    let name = value_names(ir, root);
    for op in ir.collect(root, |op| ir.kind(op) == scf::PARALLEL) {
        let unless =
            |[a, b]: [Value; 2]| format!(", unless {} and {} overlap", name(ir, a), name(ir, b));
        let answer = match Dependences::new(ir, root, op).check(&[]) {
            Ok(pairs) => format!("none{}", String::from_iter(pairs.into_iter().map(unless))),
            Err(Obstacle::Carried { memory, .. }) => format!("carried by {}", name(ir, memory)),
            Err(Obstacle::Effect(effect)) => format!("carried by {}", ir.name(effect)),
            Err(Obstacle::TooLarge) => "unknown".into(),
        };
        ir.set_attr(op, "dependence", Attr::string(&answer));
    }
    Ok(())
}
