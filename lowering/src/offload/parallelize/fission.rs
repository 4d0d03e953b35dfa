//! *Loop fission*, also called loop distribution: splits a loop into several with the same bounds,
//! so that a statement that carries a dependence doesn't hold back the others.
//!
//! ```text
//! for j:  s[j] += a[j];  q[] += a[j]       for j:  s[j] += a[j]       can be parallel
//!                                          for j:  q[] += a[j]
//! ```
//!
//! A *statement* is an op of the body that writes, with the ops that it is computed from. What two
//! statements share is computed in both loops. Statements keep their order.

use std::collections::BTreeSet;

use gangplank_frontend::dialects::scf;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Traits, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::dependence::Dependences;
use crate::analysis::variables::base;

/// Each place between two statements is tested against all of them.
const MAX_STATEMENTS: usize = 32;

/// Some ops of a loop's body, by their positions in it.
type Slice = BTreeSet<usize>;

/// Splits `whole` wherever that is right and may help, and gives the loops that take its place.
pub(super) fn split(ir: &mut Ir, scope: Op, whole: scf::For) -> Vec<scf::For> {
    let ops: Vec<Op> = ir.children(whole.0).collect();
    let parts = Body::new(ir, scope, whole, &ops).parts();
    if parts.len() < 2 {
        return vec![whole];
    }
    let end = ops.len() - 1;
    let mut loops = Vec::new();
    let mut results = Values::new();
    for part in parts {
        // The terminator is a statement if the loop carries values, and then the last.
        let carries = part.contains(&end);
        let initial = Values::from(if carries { whole.initial(ir) } else { &[] });
        let bounds = whole.bounds(ir);
        results =
            Builder::before(ir, whole.0).for_loop(bounds, &initial, |b, variable, carried| {
                let mut mapping = Mapping::default();
                mapping.insert(whole.induction_variable(b), variable);
                for (&old, &new) in whole.carried(b).iter().zip(carried) {
                    mapping.insert(old, new);
                }
                for &at in part.range(..end) {
                    b.copy(ops[at], &mut mapping);
                }
                mapping.get_all(&whole.yielded(b)[..carried.len()])
            });
        loops.push(scf::For(
            ir.previous_op(whole.0).expect("it was just built"),
        ));
    }
    ir.replace(whole.0, &results);
    loops
}

/// Whether running `op` again does no harm, and costs little.
pub(super) fn is_repeatable(ir: &Ir, op: Op) -> bool {
    let is_loop = |op| ir.has(op, Traits::LOOP);
    ir.effects(op).difference(Effects::READS).is_pure()
        && !is_loop(op)
        && !ir.any_inside(op, is_loop)
}

struct Body<'a> {
    ir: &'a Ir,
    scope: Op,
    for_op: scf::For,
    ops: &'a [Op],
    dependences: Dependences<'a>,
}

impl<'a> Body<'a> {
    fn new(ir: &'a Ir, scope: Op, for_op: scf::For, ops: &'a [Op]) -> Self {
        let variables = Values::from_elem(for_op.induction_variable(ir), 1);
        Self {
            ir,
            scope,
            for_op,
            ops,
            dependences: Dependences::across(ir, scope, for_op.0, variables),
        }
    }

    /// The ops of each new loop.
    fn parts(&mut self) -> Vec<Slice> {
        let statements = self.statements();
        if !(2..=MAX_STATEMENTS).contains(&statements.len()) {
            return Vec::new();
        }
        let union = |statements: &[Slice]| statements.iter().flatten().copied().collect::<Slice>();
        let mut parts: Vec<Slice> = Vec::new();
        let mut first = 0;
        for cut in 1..=statements.len() {
            let (before, after) = statements.split_at(cut);
            if !after.is_empty() && !self.can_part(&union(before), &union(after)) {
                continue;
            }
            let part = union(&statements[first..cut]);
            first = cut;
            match parts.last_mut() {
                Some(previous) if self.are_alike(previous, &part) => previous.extend(part),
                _ => parts.push(part),
            }
        }
        parts
    }

    fn statements(&self) -> Vec<Slice> {
        let ir = self.ir;
        let positions: FxHashMap<Op, usize> = self.ops.iter().copied().zip(0..).collect();
        let is_last_op = |op| {
            if ir.has(op, Traits::TERMINATOR) {
                !ir.operands(op).is_empty()
            } else {
                ir.effects(op).contains(Effects::WRITES)
            }
        };
        let statement = |last: usize| {
            let mut slice = Slice::new();
            let mut pending = vec![last];
            while let Some(at) = pending.pop() {
                if slice.insert(at) {
                    let sources = self.inputs(at).filter_map(|value| ir.defining_op(value));
                    pending.extend(sources.filter_map(|op| positions.get(&op)));
                }
            }
            slice
        };
        let ends = (0..self.ops.len()).filter(|&at| is_last_op(self.ops[at]));
        ends.take(MAX_STATEMENTS + 1).map(statement).collect()
    }

    fn inputs(&self, at: usize) -> impl Iterator<Item = Value> {
        let operands = self.ir.operands(self.ops[at]).iter().copied();
        operands.chain(self.ir.captures(self.ops[at]))
    }

    fn ops_of(&self, slice: &Slice) -> Vec<Op> {
        slice.iter().map(|&at| self.ops[at]).collect()
    }

    /// The variables that the op at a position writes, or else those that it reads.
    fn touched(&self, at: usize, by_writing: bool) -> Vec<Value> {
        let ir = self.ir;
        let ops = ir
            .collect(self.ops[at], |_| true)
            .into_iter()
            .chain([self.ops[at]]);
        ops.flat_map(|op| ir.accesses(op))
            .filter(|&(kind, _)| (kind != AccessKind::Read) == by_writing)
            .map(|(_, memref)| base(ir, self.scope, memref))
            .collect()
    }

    /// Whether all iterations of `before` may run before any of `after`.
    fn can_part(&mut self, before: &Slice, after: &Slice) -> bool {
        let mut shared = before.intersection(after);
        if !shared.all(|&at| is_repeatable(self.ir, self.ops[at])) {
            return false;
        }
        let carried = self.for_op.carried(self.ir);
        for &at in before {
            // A read that stands before a write would now come after it.
            let written = self.touched(at, true);
            let is_spoiled = |&read: &usize| {
                self.touched(read, false)
                    .iter()
                    .any(|it| written.contains(it))
            };
            if self.inputs(at).any(|value| carried.contains(&value))
                || !written.is_empty() && after.range(..at).any(is_spoiled)
            {
                return false;
            }
        }
        let [before, after] = [before, after].map(|slice| self.ops_of(slice));
        !self.dependences.carries_between(&before, &after)
    }

    /// Whether two parts would come to the same as they do in one loop.
    fn are_alike(&mut self, one: &Slice, other: &Slice) -> bool {
        let ir = self.ir;
        let is_parallel = |op| ir.kind(op) == scf::PARALLEL;
        let mut ops = one.union(other).map(|&at| self.ops[at]);
        !ops.any(|op| is_parallel(op) || ir.any_inside(op, is_parallel))
            && self.is_sequential(one) == self.is_sequential(other)
    }

    fn is_sequential(&mut self, part: &Slice) -> bool {
        let ops = self.ops_of(part);
        part.contains(&(self.ops.len() - 1)) || self.dependences.carries_between(&ops, &ops)
    }
}
