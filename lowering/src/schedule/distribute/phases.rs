//! Cuts a compute region into launches, and carries values between them.
//!
//! A value without effects is computed again by each launch that needs it. Any other goes through
//! scratch memory. A reduction over blocks takes two launches: each block leaves a partial result,
//! and one block combines them.

use std::ops::Range;

use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, Ir, Op, Position, Result, Traits, Value, Values};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::emit::{Emitter, Level, branch_on, is_cooperative};
use super::geometry::Geometry;
use super::private::move_to_scratch;
use super::slots::Slots;
use super::widths::Widths;
use crate::analysis::dims::Dims;
use crate::analysis::target::{Profile, TargetInfo};
use crate::analysis::uniformity::Uniformity;
use crate::schedule::loops::has_loops;
use crate::schedule::nest::Nest;
use crate::schedule::reducer::Reducer;

/// What a launch needs from the part of the region that comes before it.
#[derive(Default)]
struct Imports {
    /// To be run again, in order.
    ops: Vec<Op>,
    /// To be loaded.
    values: IndexSet<Value>,
}

/// One tuple per block of a launch.
struct Partials {
    slots: Vec<Slots>,
    count: Value,
}

struct Phases<'a> {
    region: Op,
    nests: &'a [Nest],
    widths: &'a Widths,
    target: &'a TargetInfo,
    uniformity: &'a Uniformity,
    /// The number of each op at the top of the region.
    positions: FxHashMap<Op, usize>,
    /// The values that a later launch, or the host, needs and that no launch has stored yet.
    needed_later: FxHashSet<Value>,
    /// Where the launches so far have left such values.
    stored: FxHashMap<Value, Slots>,
}

/// Replaces `region`, which must be open, by launches.
pub(super) fn launch_all(
    ir: &mut Ir,
    region: Op,
    nests: &[Nest],
    widths: &Widths,
    target: &TargetInfo,
) -> Result<()> {
    if !Dims::inside(ir, region).blocks().is_empty() {
        for op in ir.children(region).collect::<Vec<_>>() {
            if ir.kind(op) == memref::ALLOCA {
                move_to_scratch(ir, region, op);
            }
        }
    }
    let mut ops: Vec<Op> = ir.children(region).collect();
    ops.retain(|&op| !is_repeatable(ir, op));
    let phases = cut(ir, &ops);

    let results = Values::from(ir.yielded(ir.body(region)));
    let mut launcher = Phases {
        region,
        nests,
        widths,
        target,
        uniformity: &Uniformity::of(ir, region),
        positions: ir.children(region).zip(0..).collect(),
        needed_later: results.iter().copied().collect(),
        stored: FxHashMap::default(),
    };
    // The launch that ends a reduction can work out the region's results too.
    let last_reduction = phases.last().map(|phase| phase[0]);
    let last_reduction = last_reduction.filter(|&op| is_block_reduction(ir, op));
    for phase in &phases {
        let is_last = Some(phase[0]) == last_reduction;
        launcher.reserve(ir, phase, if is_last { &results } else { &[] })?;
    }
    if last_reduction.is_none() {
        launcher.reserve(ir, &[], &results)?;
    }

    let mut waiting = Vec::new();
    for &phase in &phases {
        match *phase {
            [op, ref sequel @ ..] if is_block_reduction(ir, op) => {
                waiting.push((op, launcher.partial_reduction(ir, op)?));
                if !is_continued(ir, op) {
                    let mut values = Values::new();
                    if Some(op) == last_reduction {
                        values = launcher.missing(&results);
                    }
                    launcher.finish_reduction(ir, &std::mem::take(&mut waiting), sequel, &values);
                }
            }
            _ => launcher.plain(ir, phase, &[])?,
        }
    }
    let missing = launcher.missing(&results);
    if !missing.is_empty() {
        launcher.plain(ir, &[], &missing)?;
    }

    let mut b = Builder::before(ir, region);
    let zero = b.index(0);
    let load = |result| launcher.stored[result].load(&mut b, zero);
    let loaded: Values = results.iter().map(load).collect();
    ir.replace(region, &loaded);
    Ok(())
}

/// Cuts `ops` into phases. A loop over blocks is one, and so is each run of code between those. But
/// a few steps that follow a reduction are its *sequel*, and go with the launch that ends it.
fn cut<'a>(ir: &Ir, ops: &'a [Op]) -> Vec<&'a [Op]> {
    let in_one_block = |op| !Dims::BLOCKS.intersects(Dims::of(ir, op) | Dims::inside(ir, op));
    let is_step = |&op: &Op| {
        !is_cooperative(ir, op)
            && !ir.has(op, Traits::LOOP)
            && !has_loops(ir, op)
            && !ir.effects(op).contains(Effects::ALLOCATES)
    };
    let mut phases: Vec<Range<usize>> = Vec::new();
    for run in ops.chunk_by(|&a, &b| in_one_block(a) && in_one_block(b)) {
        let start = phases.last().map_or(0, |last| last.end);
        match phases.last_mut() {
            Some(last)
                if is_block_reduction(ir, ops[last.start])
                    && !is_continued(ir, ops[last.start])
                    && run.iter().all(is_step) =>
            {
                last.end += run.len();
            }
            _ => phases.push(start..start + run.len()),
        }
    }
    phases.into_iter().map(|phase| &ops[phase]).collect()
}

/// Whether `batch-loads` is to look at a launch for `op`.
fn is_batched(ir: &Ir, op: Op, target: &TargetInfo) -> bool {
    let reduces = ir.kind(op) == scf::PARALLEL && scf::Parallel(op).reduces(ir);
    Profile::of(target).loads_in_flight > 1
        && (reduces || has_loops(ir, op))
        && ir.attr(op, gangplank::FALLBACK).is_none()
}

/// Whether each launch that needs the results of `op` can compute them again.
fn is_repeatable(ir: &Ir, op: Op) -> bool {
    ir.effects(op).is_pure() && !is_cooperative(ir, op)
}

fn is_block_reduction(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == scf::PARALLEL
        && scf::Parallel(op).reduces(ir)
        && !Dims::of(ir, op).blocks().is_empty()
}

/// Whether the next reduction over blocks [continues](continues_reduction) that of `op`.
fn is_continued(ir: &Ir, op: Op) -> bool {
    let mut later = std::iter::successors(ir.next_op(op), |&op| ir.next_op(op));
    let next = later.find(|&next| is_block_reduction(ir, next));
    next.is_some_and(|next| continues_reduction(ir, op, next))
}

/// Whether `next` only goes on where `op` left off, so that one launch can finish both.
fn continues_reduction(ir: &Ir, op: Op, next: Op) -> bool {
    ir.results(op).eq(scf::Parallel(next).initial(ir))
        && ir.results(op).all(|result| ir.uses(result).count() == 1)
        && Reducer::of(ir, scf::Parallel(op)).is_like(ir, &Reducer::of(ir, scf::Parallel(next)))
}

impl<'a> Phases<'a> {
    /// Notes the values that earlier launches must store for one that runs `ops` and has `values`.
    fn reserve(&mut self, ir: &Ir, ops: &[Op], values: &[Value]) -> Result<()> {
        for value in self.imports(ir, ops, values).values {
            let ty = ir.ty(value);
            if !Slots::can_hold(ty) {
                let op = ir.defining_op(value).expect("only results are carried");
                let message = format!("gives a `{ty}`, which can't be carried to a later launch");
                return Err(ir.op_error(op, message));
            }
            self.needed_later.insert(value);
        }
        Ok(())
    }

    /// Those of `values` that no launch has stored yet.
    fn missing(&self, values: &[Value]) -> Values {
        let values = values.iter().copied();
        values.filter(|it| !self.stored.contains_key(it)).collect()
    }

    /// What it takes to run `ops` and to have `values`.
    fn imports(&self, ir: &Ir, ops: &[Op], values: &[Value]) -> Imports {
        let inputs = |op: Op| ir.operands(op).iter().copied().chain(ir.captures(op));
        let mut pending: Vec<Value> = ops.iter().flat_map(|&op| inputs(op)).collect();
        pending.extend(values);
        let mut seen: FxHashSet<Op> = ops.iter().copied().collect();
        let mut imports = Imports::default();
        while let Some(value) = pending.pop() {
            let Some(op) = ir
                .defining_op(value)
                .filter(|&op| ir.parent_op(op) == Some(self.region) && !seen.contains(&op))
            else {
                continue;
            };
            if is_repeatable(ir, op) {
                seen.insert(op);
                imports.ops.push(op);
                pending.extend(inputs(op));
            } else {
                imports.values.insert(value);
            }
        }
        imports.ops.sort_by_key(|op| self.positions[op]);
        imports
    }

    fn geometry(&self, ir: &mut Ir, ops: &[Op]) -> Geometry {
        let mut geometry = Geometry::choose(ir, self.region, ops, self.widths, self.target);
        let nest = self.nests.iter().find(|nest| [nest.parallel.0] == ops);
        geometry.condition = nest.map(|nest| nest.condition);
        geometry
    }

    /// Whether the original with this `number` is still there, and is a launch that can be skipped.
    fn has_original(&self, ir: &Ir, number: &Attr) -> bool {
        let is_it = |nest: &Nest| ir.attr(nest.parallel.0, gangplank::ORIGINAL) == Some(number);
        self.nests.iter().any(is_it)
    }

    /// Starts a launch and loads `imports.values`, other than those that it doesn't need after all.
    fn start<'g>(
        &self,
        ir: &mut Ir,
        origin: Op,
        geometry: &'g Geometry,
        imports: &Imports,
    ) -> (Emitter<'g>, Position)
    where
        'a: 'g,
    {
        let loc = ir.loc(origin);
        let mut b = Builder::new(ir, Position::Before(self.region), loc);
        let (mut emitter, body) = Emitter::start(&mut b, geometry, self.uniformity, self.target);
        if is_batched(&b, origin, self.target) {
            emitter.mark_launch(&mut b, gangplank::COMPILER_MADE, Attr::Unit);
        }
        for name in [gangplank::ORIGINAL, gangplank::OTHERWISE] {
            if let Some(number) = b.attr(origin, name).cloned()
                && self.has_original(&b, &number)
            {
                emitter.mark_launch(&mut b, name, number);
            }
        }
        let mut b = b.at(body);
        let zero = b.index(0);
        for value in &imports.values {
            if let Some(slots) = self.stored.get(value) {
                emitter.mapping.insert(*value, slots.load(&mut b, zero));
            }
        }
        (emitter, body)
    }

    /// Stores those of `values` that are needed later.
    fn export(&mut self, b: &mut Builder, emitter: &Emitter, values: &[Value]) {
        let mut stores = Vec::new();
        for &value in values {
            if self.needed_later.remove(&value) {
                let mut host = b.at(emitter.host);
                let ty = host.ty(value);
                let one = host.index(1);
                let slots = Slots::new(&mut host, ty, one);
                self.stored.insert(value, slots);
                stores.push((slots, emitter.mapping.get(value)));
            }
        }
        let zero = b.index(0);
        emitter.store_once(b, &stores, zero);
    }

    /// A launch that runs `ops`, and works out `values`.
    fn plain(&mut self, ir: &mut Ir, ops: &[Op], values: &[Value]) -> Result<()> {
        let geometry = self.geometry(ir, ops);
        let mut imports = self.imports(ir, ops, values);
        let origin = ops.first().copied().unwrap_or(self.region);
        let (mut emitter, body) = self.start(ir, origin, &geometry, &imports);
        let mut results: Values = ops.iter().flat_map(|&op| ir.results(op)).collect();
        results.extend_from_slice(values);
        imports.ops.extend(ops);
        imports.ops.sort_by_key(|op| self.positions[op]);

        let mut b = Builder::before(ir, origin);
        b.position = body;
        emitter.sequence(&mut b, &imports.ops, Level::default());
        self.export(&mut b, &emitter, &results);
        emitter.finish()
    }

    /// The first launch of a reduction over blocks, in which each block stores its own outcome.
    fn partial_reduction(&mut self, ir: &mut Ir, op: Op) -> Result<Partials> {
        let parallel = scf::Parallel(op);
        let reducer = Reducer::of(ir, parallel);
        if let Some(&ty) = reducer.types().iter().find(|&&ty| !Slots::can_hold(ty)) {
            let message = format!("reduces values of `{ty}`, which is not supported on the device");
            return Err(ir.op_error(op, message));
        }
        let geometry = self.geometry(ir, &[op]);
        let needed = [parallel.bounds(ir).as_flattened(), &ir.captures(op)].concat();
        let imports = self.imports(ir, &[], &needed);
        let (mut emitter, body) = self.start(ir, op, &geometry, &imports);

        let mut b = Builder::before(ir, op);
        b.position = emitter.host;
        let count = geometry.units(&mut b, geometry.used.blocks());
        let count = geometry.if_launched(&mut b, count);
        let allocate = |ty| Slots::new(&mut b, ty, count);
        let slots: Vec<Slots> = reducer.types().into_iter().map(allocate).collect();
        b.position = body;
        emitter.sequence(&mut b, &imports.ops, Level::default());
        let tuple = emitter.reduce_in_block(&mut b, parallel, &reducer, Level::default());
        let block = emitter.linear_id(&mut b, geometry.used.blocks());
        let stores: Vec<_> = slots.iter().copied().zip(tuple).collect();
        emitter.store_once(&mut b, &stores, block);
        emitter.finish()?;
        Ok(Partials { slots, count })
    }

    /// Combines the partial results of `loops`, each of which starts from the results of the one
    /// before it. One thread then runs the `sequel`, and works out `values`.
    fn finish_reduction(
        &mut self,
        ir: &mut Ir,
        loops: &[(Op, Partials)],
        sequel: &[Op],
        values: &[Value],
    ) {
        let first = scf::Parallel(loops[0].0);
        let last = scf::Parallel(loops[loops.len() - 1].0);
        let reducer = Reducer::of(ir, first);
        let threads = Profile::of(self.target).finishing_block;
        let threads = self.target.block_row_up_to(0, threads.into());
        let geometry = Geometry::single_block(&mut Builder::before(ir, self.region), threads);
        let mut needed = first.initial(ir);
        needed.extend(ir.captures(ir.terminator(ir.body(first.0))));
        let mut imports = self.imports(ir, &[], &needed);
        let mut later = self.imports(ir, sequel, values);
        imports.values.append(&mut later.values);
        later.ops.extend(sequel);
        later.ops.sort_by_key(|op| self.positions[op]);
        let (mut emitter, body) = self.start(ir, first.0, &geometry, &imports);

        let mut b = Builder::before(ir, first.0);
        b.position = body;
        for &op in &imports.ops {
            b.copy(op, &mut emitter.mapping);
        }
        let thread = emitter.linear_id(&mut b, Dims::THREAD_X);
        let threads = emitter.units(&mut b, Dims::THREAD_X);
        let mut tuple = reducer.neutral(&mut b);
        for (_, Partials { slots, count }) in loops {
            tuple = b.for_loop([thread, *count, threads], &tuple, |b, block, tuple| {
                let partial: Values = slots.iter().map(|slots| slots.load(b, block)).collect();
                reducer.combine(b, tuple, &partial, &mut emitter.mapping)
            });
        }
        let tuple = reducer.across(&mut b, Dims::THREAD_X, &tuple, &mut emitter.mapping);
        let initial = emitter.mapping.get_all(&first.initial(&b));
        let results = reducer.finish(&mut b, &initial, &tuple, &mut emitter.mapping);
        let finished: Values = b.results(last.0).collect();
        emitter.mapping.extend(finished.clone(), results);
        self.export(&mut b, &emitter, &finished);
        if later.ops.is_empty() && self.missing(values).is_empty() {
            return;
        }
        let leads = emitter.leads(&mut b, Level::default());
        branch_on(&mut b, leads, &[], |b| {
            for &op in &later.ops {
                b.copy(op, &mut emitter.mapping);
            }
            let mut given: Values = sequel.iter().flat_map(|&op| b.results(op)).collect();
            given.extend_from_slice(values);
            self.export(b, &emitter, &given);
            Values::new()
        });
    }
}
