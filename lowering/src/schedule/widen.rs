//! `widen-accesses`: gives each thread several neighbouring iterations, so that its accesses are 128 bits wide.
//!
//! The iterations of a parallel loop are independent, so they may run in lockstep whether or not buffers alias. The
//! loop is split in two: the wide loop takes as many iterations as it can, none if a buffer turns out misaligned,
//! and the original takes the rest. The runtime skips whichever is empty.

use gangplank_abi::Target;
use gangplank_frontend::dialects::{acc, arith, gangplank, memref, scf, vector};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Block, Builder, Ir, Mapping, NewOp, Op, Result, Traits, Type, Value, Values};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::dims::Dims;
use super::host::{self, Fold};
use super::parallel_loop::ParallelLoop;
use crate::kernel::align_vectors::native_lanes;
use crate::offload::capture::take_apart;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass =
    Pass::new("widen-accesses", "Runs neighbouring iterations together, with 128-bit accesses", Anchor::Module, run);

/// A longer body is bound by arithmetic, and copies of it would only cost registers.
const MAX_BODY_OPS: usize = 120;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        let loops: Vec<Op> = ir.children(region).filter(|&op| ir.kind(op) == scf::PARALLEL).collect();
        for parallel in loops.into_iter().map(ParallelLoop) {
            if let Some(survey) = Survey::of(ir, region, parallel, context.target) {
                survey.widen(ir);
            }
        }
    }
    Ok(())
}

/// How the body of a loop depends on the induction variable that steps through memory.
struct Survey<'a> {
    target: &'a Target,
    region: Op,
    parallel: ParallelLoop,
    /// The position of that variable.
    fastest: usize,
    lanes: i64,
    /// Values that differ between neighbouring iterations.
    varying: FxHashSet<Value>,
    /// What the host checks: memrefs for their alignment, and indices for being multiples of `lanes`.
    checked: IndexSet<Value>,
}

impl<'a> Survey<'a> {
    fn of(ir: &Ir, region: Op, parallel: ParallelLoop, target: &'a Target) -> Option<Self> {
        let dims = Dims::of(ir, parallel.0);
        let fastest = *parallel.fastest_first(ir).first()?;
        let [lower, upper, step] = parallel.bounds(ir)[fastest];
        let suits = dims.contains(Dims::THREAD_X | Dims::BLOCK_X)
            && parallel.mapping(ir).is_none()
            && Dims::inside(ir, parallel.0).is_empty()
            && ir.collect(parallel.0, |_| true).len() <= MAX_BODY_OPS
            && ir.constant_int(step) == Some(1)
            && host::is_known(ir, region, lower)
            && host::is_known(ir, region, upper);
        let varying = [parallel.counters(ir)[fastest]].into_iter().collect();
        let mut survey =
            suits.then(|| Self { target, region, parallel, fastest, lanes: 0, varying, checked: IndexSet::new() })?;
        survey.block(ir, ir.body(parallel.0))?;
        survey.checked.insert(lower);
        let is_misaligned = |&value: &Value| ir.constant_int(value).is_some_and(|value| value % survey.lanes != 0);
        (survey.lanes > 0 && !survey.checked.iter().any(is_misaligned)).then_some(survey)
    }

    fn varies(&self, ir: &Ir, op: Op) -> bool {
        let uses_varying = |op| ir.operands(op).iter().any(|operand| self.varying.contains(operand));
        uses_varying(op) || ir.find(op, &mut { uses_varying }).is_some()
    }

    /// Whether all lanes take the same way through `op`, so that they can go through it together.
    fn is_jammed(&self, ir: &Ir, op: Op) -> bool {
        let control = match ir.kind(op) {
            scf::FOR => &ir.operands(op)[..3],
            scf::IF => ir.operands(op),
            _ => return false,
        };
        self.varies(ir, op) && !control.iter().any(|value| self.varying.contains(value))
    }

    fn block(&mut self, ir: &Ir, block: Block) -> Option<()> {
        for op in ir.ops(block).filter(|&op| !ir.has(op, Traits::TERMINATOR)) {
            let effects = ir.effects(op) - Effects::UNSPECULATABLE;
            if !self.varies(ir, op) {
                Effects::READS.contains(effects).then_some(())?;
                continue;
            }
            if self.is_jammed(ir, op) {
                for body in ir.regions(op).filter_map(|region| ir.entry(region)) {
                    self.varying.extend(ir.arguments(body).iter().skip(1));
                    self.block(ir, body)?;
                }
            } else if matches!(ir.kind(op), memref::LOAD | memref::STORE) {
                self.access(ir, op)?;
            } else {
                let loops = ir.has(op, Traits::LOOP) || ir.find(op, &mut |inner| ir.has(inner, Traits::LOOP)).is_some();
                (effects.is_empty() && !loops).then_some(())?;
            }
            self.varying.extend(ir.results(op));
        }
        Some(())
    }

    fn access(&mut self, ir: &Ir, op: Op) -> Option<()> {
        let buffer = ir.named_operand(op, "memref");
        let ty = ir.ty(buffer).as_memref()?;
        let (&last, others) = ir.operand_group(op, "indices").split_last()?;
        let contiguous = host::is_known(ir, self.region, buffer)
            && !ir.is_defined_inside(buffer, self.parallel.0)
            && ty.strided()?.strides.last()?.is_none_or(|stride| stride == 1)
            && !others.iter().any(|index| self.varying.contains(index));
        self.lanes = self.lanes.max(native_lanes(ty.element, self.target).filter(|_| contiguous)?);
        self.checked.insert(buffer);
        self.follows_counter(ir, last)
    }

    /// Whether `index` is the induction variable plus a multiple of the lane count.
    fn follows_counter(&mut self, ir: &Ir, index: Value) -> Option<()> {
        if index == self.parallel.counters(ir)[self.fastest] {
            return Some(());
        }
        let &[lhs, rhs] = ir.operands(ir.defined_by(index, arith::ADDI)?) else { return None };
        let (moving, fixed) = if self.varying.contains(&lhs) { (lhs, rhs) } else { (rhs, lhs) };
        (!self.varying.contains(&fixed)).then_some(())?;
        self.is_multiple(ir, fixed)?;
        self.follows_counter(ir, moving)
    }

    fn is_multiple(&mut self, ir: &Ir, value: Value) -> Option<()> {
        if !ir.is_defined_inside(value, self.parallel.0) {
            return host::is_known(ir, self.region, value).then(|| self.checked.extend([value]));
        }
        // The start of a row, in an array that is indexed as if it were flat.
        let factors = ir.operands(ir.defined_by(value, arith::MULI)?);
        self.is_multiple(ir, *factors.iter().find(|&&factor| !ir.is_defined_inside(factor, self.parallel.0))?)
    }

    fn widen(&self, ir: &mut Ir) {
        let parallel = self.parallel;
        let (mut bounds, initial) = (parallel.bounds(ir), parallel.initial(ir));
        let mut b = Builder::before(ir, parallel.0);
        let [lower, upper, _] = bounds[self.fastest];
        let split = self.split_point(&mut b, lower, upper);
        bounds[self.fastest] = [lower, split, b.index(self.lanes)];
        let wide = ParallelLoop::create(&mut b, &bounds, &initial);
        let dims = Dims::of(&b, parallel.0).attr();
        b.set_attr(wide.0, acc::PAR_DIMS, dims);

        let wide_body = b.body(wide.0);
        self.fill(&mut b.at_end(wide_body), wide);
        ir.set_operand(parallel.0, self.fastest, split);
        ir.set_operand_group(parallel.0, "initVals", &ir.results(wide.0).collect::<Values>());
    }

    /// Where the wide loop ends.
    fn split_point(&self, b: &mut Builder, lower: Value, upper: Value) -> Value {
        let count = b.sub(upper, lower);
        let count = b.fold_int(arith::MAXSI, count, 0);
        let whole = b.fold_int(arith::ANDI, count, -self.lanes);
        let mut conditions = Values::new();
        for &value in &self.checked {
            if b.ty(value).is_memref() {
                conditions.push(b.op(gangplank::IS_ALIGNED, &[value], Type::I1));
            } else if b.constant(value).is_none() {
                let remainder = b.binary_int(arith::ANDI, value, self.lanes - 1);
                conditions.push(b.cmpi_int(IntPredicate::Eq, remainder, 0));
            }
        }
        let aligned = conditions.into_iter().reduce(|all, holds| b.binary(arith::ANDI, all, holds));
        let aligned = aligned.expect("a widened loop accesses a memref");
        let end = b.add(lower, whole);
        b.select(aligned, end, lower)
    }

    fn fill(&self, b: &mut Builder, wide: ParallelLoop) {
        let (old, new) = (self.parallel.counters(b), wide.counters(b));
        let mut lanes = vec![Mapping::default(); self.lanes as usize];
        for (lane, mapping) in (0..).zip(&mut lanes) {
            mapping.extend(old.iter().copied(), new.iter().copied());
            let shift = b.index(lane);
            mapping.insert(old[self.fastest], b.add(new[self.fastest], shift));
        }
        let body = b.body(self.parallel.0);
        let mut contributions = self.jam_block(b, body, &mut lanes);
        let mut combined = Values::new();
        for (combiner, values) in self.parallel.combiners(b).into_iter().zip(contributions.chunks_mut(lanes.len())) {
            // Pairwise, so that the steps don't all wait for each other.
            for half in (0..values.len().ilog2()).rev().map(|level| 1 << level) {
                for at in 0..half {
                    values[at] = b.copy_block(combiner, &[values[at], values[at + half]], &mut lanes[0])[0];
                }
            }
            combined.push(values[0]);
        }
        let terminator = b.terminator(body);
        let reduce = b.copy(terminator, &mut lanes[0]);
        b.set_operands(reduce, &combined);
    }

    /// Emits the ops of `block` for all lanes, and returns each lane's copy of each value that it yields.
    fn jam_block(&self, b: &mut Builder, block: Block, lanes: &mut [Mapping]) -> Values {
        let terminator = b.terminator(block);
        for op in b.ops(block).filter(|&op| op != terminator).collect::<Vec<_>>() {
            if !self.varies(b, op) {
                let copy = b.copy(op, &mut lanes[0]);
                lanes.iter_mut().for_each(|mapping| mapping.extend(b.results(op), b.results(copy)));
            } else if self.is_jammed(b, op) {
                self.jam_region_op(b, op, lanes);
            } else if matches!(b.kind(op), memref::LOAD | memref::STORE) {
                wide_access(b, op, lanes);
            } else {
                for mapping in &mut *lanes {
                    b.copy(op, mapping);
                }
            }
        }
        per_lane(b.operands(terminator), lanes)
    }

    fn jam_region_op(&self, b: &mut Builder, op: Op, lanes: &mut [Mapping]) {
        let (control, carried) = b.operands(op).split_at(if b.kind(op) == scf::FOR { 3 } else { 1 });
        let results: Values = b.results(op).collect();
        let types: Vec<Type> =
            results.iter().flat_map(|&result| std::iter::repeat_n(b.ty(result), lanes.len())).collect();
        let new = NewOp::new(b.kind(op)).operands(&lanes[0].get_all(control)).operands(&per_lane(carried, lanes));
        let new = new.attrs(b.attrs(op)).results(&types).regions(b.regions(op).len());
        let new = b.insert(new);
        for (index, region) in b.regions(op).enumerate() {
            let Some(old_body) = b.entry(region) else { continue };
            let old = Values::from(b.arguments(old_body));
            let argument_types = old.first().map_or(Vec::new(), |&counter| [&[b.ty(counter)], &types[..]].concat());
            let (body, arguments) = b.open_region(new, index, &argument_types);
            if let Some((&counter, carried)) = old.split_first() {
                lanes.iter_mut().for_each(|mapping| mapping.insert(counter, arguments[0]));
                bind_lanes(carried, &arguments[1..], lanes);
            }
            let yielded = self.jam_block(&mut b.at_end(body), old_body, lanes);
            b.at_end(body).statement(scf::YIELD, &yielded);
        }
        bind_lanes(&results, &b.results(new).collect::<Values>(), lanes);
    }
}

fn per_lane(values: &[Value], lanes: &[Mapping]) -> Values {
    values.iter().flat_map(|&value| lanes.iter().map(move |mapping| mapping.get(value))).collect()
}

/// The inverse of [`per_lane`].
fn bind_lanes(originals: &[Value], copies: &[Value], lanes: &mut [Mapping]) {
    for (&original, copies) in originals.iter().zip(copies.chunks(lanes.len())) {
        lanes.iter_mut().zip(copies).for_each(|(mapping, &copy)| mapping.insert(original, copy));
    }
}

fn wide_access(b: &mut Builder, op: Op, lanes: &mut [Mapping]) {
    b.loc = b.loc(op);
    let buffer = b.named_operand(op, "memref");
    let ty = Type::vector(lanes.len(), b.ty(buffer).element());
    let address = lanes[0].get_all(&b.operands(op)[b.operand_range(op, "memref").start..]);
    let alignment = Attr::int(16, Type::I64);
    if b.kind(op) == memref::LOAD {
        let whole = b.value(NewOp::new(vector::LOAD).operands(&address).attr("alignment", alignment).result(ty));
        let parts = take_apart(b, whole);
        bind_lanes(&[b.result(op)], &parts, lanes);
    } else {
        let parts = per_lane(&b.operands(op)[..1], lanes);
        let whole = b.op(vector::FROM_ELEMENTS, &parts, ty);
        b.insert(NewOp::new(vector::STORE).operands(&[whole]).operands(&address).attr("alignment", alignment));
    }
}
