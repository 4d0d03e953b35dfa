//! Finds what a nest can stage.
//!
//! A *reduction* here is a sequential loop that only reads, or a perfect nest of such loops. Its
//! iterations are the *steps*. An *operand* is a value of a step that comes from memory, and that
//! doesn't depend on the steps before. It takes in as much arithmetic as it can, so that a
//! conversion, a scale or the test for padding is done once for each element that is copied.
//!
//! A *side* is a group of parallel induction variables, and each operand depends on only one. In
//! `out[n, f, y, x] += in[n, c, y + p, x + q] * w[f, c, p, q]`, the steps are `(c, p, q)`, and the
//! sides are `(x, y, n)` and `(f)`. A variable that both operands depend on is of the *batch*. A
//! nest of rows has one side, with all of its variables.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Ir, Op, Traits, Type, Value, Values};
use rustc_hash::FxHashSet;

use crate::analysis::dependents::{Slice, inputs_of};
use crate::analysis::target::TargetInfo;
use crate::schedule::contiguity::is_contiguous;
use crate::schedule::loops::has_loops;
use crate::schedule::nest::Nest;
use crate::schedule::tile::space::Space;
use crate::schedule::tile::summary::{AccessSummary, size_of, wide_lanes};

/// With fewer steps, plain tiles do as well.
const FEWEST_STEPS: i64 = 16;
/// A slice is taken of each op of a reduction.
const MOST_OPS: usize = 200;

pub(super) struct Contraction {
    /// The positions of each side's variables, the fastest first. So are the sides.
    pub(super) sides: Vec<Vec<usize>>,
    pub(super) batch: Vec<usize>,
    pub(super) reductions: Vec<Reduction>,
    /// About how many ops an iteration has outside its reductions.
    pub(super) outer_size: i64,
    /// Whether it has any loop there.
    pub(super) has_other_loops: bool,
}

pub(super) struct Reduction {
    /// The outermost first.
    pub(super) loops: Vec<scf::For>,
    pub(super) operands: Vec<Operand>,
    /// What a step does with them, in order.
    pub(super) step: Vec<Op>,
    pub(super) step_size: i64,
}

pub(super) struct Operand {
    pub(super) value: Value,
    pub(super) side: usize,
    /// The ops that compute it from the induction variables, in order.
    pub(super) slice: Vec<Op>,
    /// What its arithmetic takes from memory.
    pub(super) loaded: Values,
    /// Whether a load of it goes to the next element with the side's fastest variable.
    pub(super) along_side: bool,
    /// Whether one does so with the next step.
    pub(super) along_steps: bool,
    /// The most elements that such a load can move at once.
    pub(super) lanes: i64,
}

impl Contraction {
    pub(super) fn of(
        ir: &Ir,
        nest: Nest,
        summary: &AccessSummary,
        target: &TargetInfo,
    ) -> Option<Self> {
        // What the nest itself has written, another thread's copy might not see.
        let before_writes = ir
            .children(nest.parallel.0)
            .take_while(|&op| !ir.effects(op).contains(Effects::WRITES));
        let nests: Vec<_> = before_writes
            .filter_map(|op| perfect_nest(ir, nest, op))
            .collect();
        let trips: Vec<_> = nest.parallel.static_trips(ir).collect();
        let (order, mut batch): (Vec<_>, Vec<_>) = summary
            .variables
            .iter()
            .map(|variable| variable.position)
            .partition(|&position| trips[position] != Some(1));
        let fastest = *order.first()?;
        let sides = nests
            .iter()
            .find_map(|loops| sides_of_product(ir, nest, loops, &order))
            .filter(|sides| sides[0][0] == fastest)
            .unwrap_or_else(|| vec![order.clone()]);
        let is_on_side = |position: &usize| sides.iter().any(|side| side.contains(position));
        batch.extend(order.iter().filter(|position| !is_on_side(position)));
        let mut shared = summary
            .variables
            .iter()
            .filter(|it| is_on_side(&it.position));
        if !shared.all(|variable| variable.can_jam && variable.can_repeat) {
            return None;
        }

        let finder = Finder {
            ir,
            nest,
            target,
            sides: &sides,
        };
        let reductions: Vec<_> = nests
            .into_iter()
            .filter_map(|loops| finder.reduction(loops))
            .collect();
        if reductions.is_empty() {
            return None;
        }
        let is_staged = |op| reductions.iter().any(|it| it.outermost().0 == op);
        let others: Vec<Op> = ir
            .children(nest.parallel.0)
            .filter(|&op| !is_staged(op))
            .collect();
        let loops = |&op: &Op| ir.has(op, Traits::LOOP) || has_loops(ir, op);
        Some(Self {
            outer_size: total_size(ir, &others, target),
            has_other_loops: others.iter().any(loops),
            sides,
            batch,
            reductions,
        })
    }

    pub(super) fn is_product(&self) -> bool {
        self.sides.len() == 2
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.reductions.iter().flat_map(|it| &it.operands)
    }

    pub(super) fn has_wide_reads(&self) -> bool {
        self.operands().any(|operand| operand.lanes > 1)
    }

    pub(super) fn side_space(&self, ir: &mut Ir, nest: Nest, side: usize, granule: i64) -> Space {
        let variables = nest.parallel.induction_variables(ir);
        let bounds = nest.parallel.bounds(ir);
        let loops = self.sides[side]
            .iter()
            .map(|&at| (variables[at], bounds[at]));
        Space::new(ir, nest, &loops.collect::<Vec<_>>(), granule)
    }
}

impl Reduction {
    pub(super) fn outermost(&self) -> scf::For {
        self.loops[0]
    }

    pub(super) fn innermost(&self) -> scf::For {
        self.loops[self.loops.len() - 1]
    }

    pub(super) fn space(&self, ir: &mut Ir, nest: Nest, granule: i64) -> Space {
        let describe = |it: &scf::For| (it.induction_variable(ir), it.bounds(ir));
        let loops: Vec<_> = self.loops.iter().rev().map(describe).collect();
        Space::new(ir, nest, &loops, granule)
    }
}

fn total_size(ir: &Ir, ops: &[Op], target: &TargetInfo) -> i64 {
    let inner = ops.iter().flat_map(|&op| ir.collect(op, |_| true));
    let all = inner.chain(ops.iter().copied());
    all.map(|op| size_of(ir, op, target)).sum()
}

/// `op` and the loops inside it through which it only passes what it carries, if they make a
/// reduction.
fn perfect_nest(ir: &Ir, nest: Nest, op: Op) -> Option<Vec<scf::For>> {
    if !nest.is_simple_for(ir, op)
        || !(Effects::READS | Effects::UNSPECULATABLE).contains(ir.effects(op))
        || ir.collect(op, |_| true).len() > MOST_OPS
    {
        return None;
    }
    let inner_of = |outer: &scf::For| {
        let inner = scf::For(ir.previous_op(ir.terminator(ir.body(outer.0)))?);
        let passes_through = nest.is_simple_for(ir, inner.0)
            && inner.initial(ir) == outer.carried(ir)
            && outer.carried(ir).iter().all(|&it| ir.uses(it).count() == 1)
            && ir.results(inner.0).eq(outer.yielded(ir).iter().copied());
        passes_through.then_some(inner)
    };
    let loops: Vec<_> = std::iter::successors(Some(scf::For(op)), inner_of).collect();
    let steps = loops.iter().try_fold(1i64, |steps, it| {
        let [lower, upper, _] = it.bounds(ir).map(|bound| ir.constant_int(bound));
        steps.checked_mul(upper?.checked_sub(lower?)?.max(0))
    });
    steps
        .is_none_or(|steps| steps >= FEWEST_STEPS)
        .then_some(loops)
}

/// How `value` comes from the induction variables of the nest and of `loops`, if it needs no other
/// loop.
fn slice_of(ir: &Ir, nest: Nest, loops: &[scf::For], value: Value) -> Option<Slice> {
    let mut variables = nest.parallel.induction_variables(ir);
    variables.extend(loops.iter().map(|it| it.induction_variable(ir)));
    let is_plain = |op| !ir.has(op, Traits::LOOP) && !has_loops(ir, op);
    Slice::of(ir, nest.parallel.0, &[value], &variables, is_plain)
}

fn reads(ir: &Ir, op: Op) -> bool {
    ir.effects(op).contains(Effects::READS)
}

/// The two sides, if `loops` read two things that each depend on variables that the other doesn't.
fn sides_of_product(
    ir: &Ir,
    nest: Nest,
    loops: &[scf::For],
    order: &[usize],
) -> Option<Vec<Vec<usize>>> {
    let variables = nest.parallel.induction_variables(ir);
    let body = ir.children(loops.last()?.0).filter(|&op| reads(ir, op));
    let slices: Vec<Slice> = body
        .filter_map(|op| slice_of(ir, nest, loops, ir.results(op).next()?))
        .collect();
    let only_in = |one: &Slice, other: &Slice| -> Vec<usize> {
        let has = |slice: &Slice, at: usize| slice.inputs.contains(&variables[at]);
        let positions = order.iter().copied();
        positions
            .filter(|&at| has(one, at) && !has(other, at))
            .collect()
    };
    for (at, one) in slices.iter().enumerate() {
        for other in &slices[..at] {
            let mut sides = vec![only_in(one, other), only_in(other, one)];
            if sides.iter().all(|side| !side.is_empty()) {
                sides.sort_by_key(|side| order.iter().position(|&it| it == side[0]));
                return Some(sides);
            }
        }
    }
    None
}

struct Finder<'a> {
    ir: &'a Ir,
    nest: Nest,
    target: &'a TargetInfo,
    sides: &'a [Vec<usize>],
}

impl Finder<'_> {
    /// Goes back from what a step yields, and stops at each operand.
    fn reduction(&self, loops: Vec<scf::For>) -> Option<Reduction> {
        let ir = self.ir;
        let mut operands = Vec::new();
        let mut needed = FxHashSet::default();
        let mut seen = FxHashSet::default();
        let mut pending = Values::from(loops.last()?.yielded(ir));
        while let Some(value) = pending.pop() {
            let op = ir.defining_op(value);
            let Some(op) = op.filter(|&op| ir.is_inside(op, loops[0].0) && seen.insert(value))
            else {
                continue;
            };
            if let Some(operand) = self.operand(&loops, value) {
                operands.push(operand);
            } else if needed.insert(op) {
                pending.extend(inputs_of(ir, op));
            }
        }
        let step = ir.collect(loops[0].0, |op| needed.contains(&op));
        (!operands.is_empty()).then(|| Reduction {
            step_size: total_size(ir, &step, self.target),
            loops,
            operands,
            step,
        })
    }

    fn operand(&self, loops: &[scf::For], value: Value) -> Option<Operand> {
        let ir = self.ir;
        let is_number = |ty: Type| ty != Type::INDEX && ty.to_scalar(64).is_some();
        if !is_number(ir.ty(value)) || ir.results(ir.defining_op(value)?).len() != 1 {
            return None;
        }
        let slice = slice_of(ir, self.nest, loops, value)?;
        let variables = self.nest.parallel.induction_variables(ir);
        let depends_on = |slice: &Slice, side: usize| {
            let mut positions = self.sides[side].iter();
            positions.any(|&at| slice.inputs.contains(&variables[at]))
        };
        let mut sides = (0..self.sides.len()).filter(|&side| depends_on(&slice, side));
        let (Some(side), None) = (sides.next(), sides.next()) else {
            return None;
        };

        // The loads that differ along the side are those whose order matters.
        let mut loads = Vec::new();
        for &op in slice.ops.iter().filter(|&&op| reads(ir, op)) {
            let own = slice_of(ir, self.nest, loops, ir.results(op).next()?)?;
            if depends_on(&own, side) && ir.is_inside(op, loops[0].0) {
                loads.extend(ir.collect(op, |_| true).into_iter().chain([op]));
            }
        }
        loads.retain(|&op| ir.kind(op) == memref::LOAD);
        let fastest = variables[self.sides[side][0]];
        let step = loops.last()?.induction_variable(ir);
        let goes_with = |variable| loads.iter().any(|&load| is_contiguous(ir, load, variable));
        let along_side = goes_with(fastest);
        let along_steps = goes_with(step);
        let lanes_of = |&load: &Op| {
            let is_stream = is_contiguous(ir, load, fastest) || is_contiguous(ir, load, step);
            let memref = memref::Access(load).memref(ir);
            if is_stream && slice.ops.contains(&load) {
                wide_lanes(ir, self.nest, memref, self.target)
            } else {
                None
            }
        };
        let loaded = loaded_by(ir, &slice, value);
        let is_worth_copying = !loads.is_empty() && (self.sides.len() == 2 || along_steps);
        if !is_worth_copying || loaded.iter().any(|&it| ir.ty(it).to_scalar(64).is_none()) {
            return None;
        }
        Some(Operand {
            value,
            side,
            loaded,
            along_side,
            along_steps,
            lanes: loads.iter().filter_map(lanes_of).max().unwrap_or(1),
            slice: slice.ops,
        })
    }
}

/// The results of reads from which arithmetic alone leads to `value`.
fn loaded_by(ir: &Ir, slice: &Slice, value: Value) -> Values {
    let mut needed = FxHashSet::from_iter([value]);
    let mut loaded = Values::new();
    for &op in slice.ops.iter().rev() {
        let results: Values = ir.results(op).filter(|it| needed.contains(it)).collect();
        if reads(ir, op) {
            loaded.extend(results);
        } else if !results.is_empty() {
            needed.extend(inputs_of(ir, op));
        }
    }
    loaded
}
