//! The structured ops of `linalg`.
//!
//! In most, each output's subscripts are just some of the loops. One element of the output is then
//! its first value, *reduced* over the other loops. An op of any other form becomes its own nest of
//! loops, on buffers.

use gangplank_frontend::affine::{AffineExpr, AffineMap};
use gangplank_frontend::dialects::linalg::Structured;
use gangplank_frontend::dialects::{arith, bufferization, cf, gpu, linalg};
use gangplank_frontend::enums::{FastMath, FromAttr, LinalgIterator};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Type, Value, Values};

use super::{buffers, require_equal};
use crate::tensors::generate::{
    Generate, end_with_reduction, for_all, for_each, is_one, open_parallel, read, size,
};
use crate::transforms::combiner::Combiner;
use crate::transforms::{dce, lower_affine};

/// For each dimension of an output, its loop. A dimension of size 1 may have none.
type Layout = Vec<Option<usize>>;

struct Nest {
    op: Op,
    operands: Values,
    maps: Vec<AffineMap>,
    /// The trip count of each loop.
    extents: Values,
    /// The operand numbers of the outputs that anything needs.
    outputs: Vec<usize>,
    first_output: usize,
}

/// Replaces `structured`.
pub(super) fn expand(b: &mut Builder, structured: Structured) {
    let op = structured.0;
    let maps = structured.maps(b);
    let first_output = structured.inputs(b).len();
    take_indices_as_arguments(b, op, maps[0].dims as usize);
    let nest = Nest {
        op,
        operands: b.operands(op).into(),
        extents: extents(b, op, &maps),
        outputs: prune(b, op, first_output),
        maps,
        first_output,
    };
    match nest.layouts(b) {
        Some(layouts) => nest.by_element(b, &layouts),
        None => nest.by_iteration(b),
    }
    b.erase(op);
}

/// Gives the body an argument for each loop, in place of `linalg.index`.
fn take_indices_as_arguments(ir: &mut Ir, op: Op, loops: usize) {
    let body = ir.body(op);
    let variables: Values = (0..loops)
        .map(|_| ir.add_argument(body, Type::INDEX))
        .collect();
    for index in ir.collect(op, |inner| ir.kind(inner) == linalg::INDEX) {
        let dim: i64 = ir.get(index, "dim").expect("the row requires it");
        ir.replace(index, &[variables[dim as usize]]);
    }
}

/// Each loop runs over the dimensions that it alone subscripts, which must be of one size.
fn extents(b: &mut Builder, op: Op, maps: &[AffineMap]) -> Values {
    let mut extents = vec![None; maps[0].dims as usize];
    for (number, map) in maps.iter().enumerate().rev() {
        for (dimension, subscript) in map.results.iter().enumerate() {
            if let AffineExpr::Dim(dim) = *subscript {
                let size = size(b, b.operand(op, number), dimension);
                let extent = extents[dim as usize].get_or_insert(size);
                require_equal(b, op, *extent, size);
                if b.constant(size).is_some() {
                    *extent = size;
                }
            }
        }
    }
    let known = |extent: Option<Value>| extent.expect("the verifier finds one");
    extents.into_iter().map(known).collect()
}

/// Erases what only unused results need, such as the position that comes with a maximum. Gives the
/// operand numbers of the other outputs.
fn prune(ir: &mut Ir, op: Op, first_output: usize) -> Vec<usize> {
    let outputs = first_output..ir.operands(op).len();
    if ir.results(op).len() == 0 {
        return outputs.collect();
    }
    let body = ir.body(op);
    let terminator = ir.terminator(body);
    let is_used = |&number: &usize| ir.is_used(ir.result_at(op, number - first_output));
    let mut needed: Vec<usize> = outputs.clone().filter(is_used).collect();

    let yielded = |number: usize| ir.operand(terminator, number - first_output);
    let mut pending: Vec<Value> = needed.iter().map(|&number| yielded(number)).collect();
    let inputs_of = |inner| [ir.operands(inner), &ir.captures(inner)].concat();
    let effectful = ir.ops(body).filter(|&inner| !ir.effects(inner).is_pure());
    pending.extend(effectful.flat_map(inputs_of));
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(value) = pending.pop() {
        if ir.defining_block(value) != Some(body) || !seen.insert(value) {
            continue;
        }
        pending.extend(ir.defining_op(value).into_iter().flat_map(inputs_of));
        if let Some(number) = outputs.clone().find(|&it| ir.arguments(body)[it] == value) {
            needed.push(number);
            pending.push(yielded(number));
        }
    }
    needed.sort_unstable();
    needed.dedup();
    let kept: Values = needed.iter().map(|&number| yielded(number)).collect();
    ir.set_operands(terminator, &kept);
    dce::run_on(ir, op);
    needed
}

impl Nest {
    fn is_on_tensors(&self, ir: &Ir) -> bool {
        ir.results(self.op).len() != 0
    }

    /// Whether the order of a loop's iterations is free. In a named op, that is so for the loops
    /// that subscript its output.
    fn is_parallel(&self, ir: &Ir, dim: usize) -> bool {
        let types = ir.attr(self.op, "iterator_types").and_then(Attr::as_array);
        let ty = types.and_then(|types| LinalgIterator::from_attr(types.get(dim)?));
        ty != Some(LinalgIterator::Reduction)
    }

    /// The ops in the body that do more than compute, read or check.
    fn side_effects(&self, ir: &Ir) -> Vec<Op> {
        ir.collect(self.op, |inner| is_side_effect(ir, inner))
    }

    /// The layout of each output, if all are subscripted by the same loops and by nothing else.
    fn layouts(&self, ir: &Ir) -> Option<Vec<Layout>> {
        let layout = |&number: &usize| -> Option<Layout> {
            let shape = ir.ty(self.operands[number]).shape()?;
            let loop_of = |(subscript, size): (&AffineExpr, Option<i64>)| match *subscript {
                AffineExpr::Dim(dim) => Some(Some(dim as usize)),
                AffineExpr::Const(0) if size == Some(1) => Some(None),
                _ => None,
            };
            let subscripts = self.maps[number].results.iter();
            subscripts.zip(shape).map(loop_of).collect()
        };
        let layouts: Vec<Layout> = self.outputs.iter().map(layout).collect::<Option<_>>()?;
        let loops_of = |layout: &Layout| {
            let mut loops: Vec<usize> = layout.iter().flatten().copied().collect();
            loops.sort_unstable();
            loops
        };
        let loops = layouts.first().map(loops_of).unwrap_or_default();
        let suits = layouts.iter().all(|layout| loops_of(layout) == loops)
            && loops.windows(2).all(|pair| pair[0] != pair[1])
            && self.side_effects(ir).is_empty()
            && (self.is_on_tensors(ir) || loops.iter().all(|&dim| self.is_parallel(ir, dim)));
        suits.then_some(layouts)
    }

    /// Computes each element of the outputs by itself.
    fn by_element(&self, b: &mut Builder, layouts: &[Layout]) {
        let sizes_of = |b: &mut Builder, layout: &Layout| -> Values {
            let one = b.index(1);
            let size = |dim: &Option<usize>| dim.map_or(one, |dim| self.extents[dim]);
            layout.iter().map(size).collect()
        };
        let Some(first) = layouts.first() else {
            return;
        };
        let reduced = (0..self.extents.len()).filter(|&dim| !first.contains(&Some(dim)));
        let reduced: Vec<usize> = reduced.collect();
        if !reduced.is_empty() {
            self.allow_contraction(b);
        }
        if !self.is_on_tensors(b) {
            let sizes = sizes_of(b, first);
            return for_all(b, self.op, &sizes, |b, position| {
                let variables = self.variables(b, first, position);
                let elements = self.reduce(b, &variables, &reduced);
                self.store(b, &self.operands, &variables, &elements);
            });
        }
        for (at, layout) in layouts.iter().enumerate() {
            if layouts[..at].contains(layout) {
                continue;
            }
            let alike = (0..layouts.len()).filter(|&other| layouts[other] == *layout);
            let result = |&at: &usize| b.result_at(self.op, self.outputs[at] - self.first_output);
            let alike: Vec<usize> = alike.filter(|at| b.is_used(result(at))).collect();
            if alike.is_empty() {
                continue;
            }
            let results: Values = alike.iter().map(result).collect();
            let types = b.types(&results);
            let sizes = sizes_of(b, layout);
            let generate = Generate::create(b, self.op, &sizes, &types, |b, position| {
                let variables = self.variables(b, layout, position);
                let elements = self.reduce(b, &variables, &reduced);
                alike.iter().map(|&at| elements[at]).collect()
            });
            for (old, new) in results.into_iter().zip(b.results(generate.0)) {
                b.replace_uses(old, new);
            }
        }
    }

    /// Runs the body once for each iteration, with the outputs in memory.
    fn by_iteration(&self, b: &mut Builder) {
        let mut operands = self.operands.clone();
        if self.is_on_tensors(b) {
            for &number in &self.outputs {
                operands[number] = buffers::to_buffer(b, operands[number]);
            }
        }
        // A device can print and store, but only the host can do the rest.
        let effects = self.side_effects(b);
        let needs_host = effects
            .iter()
            .any(|&op| b.kind(op) != gpu::PRINTF && b.own_effects(op).contains(Effects::UNKNOWN));
        let is_free = |&dim: &usize| {
            let subscript = AffineExpr::Dim(dim as u32);
            let mut maps = self.outputs.iter().map(|&number| &self.maps[number]);
            !needs_host
                && self.is_parallel(b, dim)
                && maps.all(|map| map.results.contains(&subscript))
        };
        let (free, ordered): (Vec<usize>, Vec<usize>) = (0..self.extents.len()).partition(is_free);

        let layout: Layout = free.iter().copied().map(Some).collect();
        let in_order = |b: &mut Builder, position: &[Value]| {
            let outer = self.variables(b, &layout, position);
            for_each(b, &self.extents_of(&ordered), &[], &mut |b, position, _| {
                let variables = with(&outer, &ordered, position);
                let before = self.read_outputs(b, &operands, &variables);
                let after = self.step(b, &variables, &before, &mut Mapping::default());
                self.store(b, &operands, &variables, &after);
                Values::new()
            });
        };
        if free.is_empty() {
            in_order(b, &[]);
        } else {
            for_all(b, self.op, &self.extents_of(&free), in_order);
        }
        if self.is_on_tensors(b) {
            for &number in &self.outputs {
                let old = b.result_at(self.op, number - self.first_output);
                let new = b.op(bufferization::TO_TENSOR, &[operands[number]], b.ty(old));
                b.replace_uses(old, new);
            }
        }
    }

    fn extents_of(&self, dims: &[usize]) -> Values {
        dims.iter().map(|&dim| self.extents[dim]).collect()
    }

    /// The induction variables at a position of an output. Those that it lacks are 0.
    fn variables(&self, b: &mut Builder, layout: &Layout, position: &[Value]) -> Values {
        let mut variables = Values::from_elem(b.index(0), self.extents.len());
        for (dim, &index) in layout.iter().zip(position) {
            if let Some(dim) = *dim {
                variables[dim] = index;
            }
        }
        variables
    }

    fn subscripts(&self, b: &mut Builder, number: usize, variables: &[Value]) -> Values {
        let map = &self.maps[number];
        let subscript = |expr| lower_affine::expand(b, expr, map.dims, variables);
        map.results.iter().map(subscript).collect()
    }

    fn read_outputs(&self, b: &mut Builder, operands: &[Value], variables: &[Value]) -> Values {
        let element = |&number: &usize| {
            let subscripts = self.subscripts(b, number, variables);
            read(b, operands[number], &subscripts)
        };
        self.outputs.iter().map(element).collect()
    }

    fn store(&self, b: &mut Builder, operands: &[Value], variables: &[Value], elements: &[Value]) {
        for (&number, &element) in self.outputs.iter().zip(elements) {
            let subscripts = self.subscripts(b, number, variables);
            b.store(element, operands[number], &subscripts);
        }
    }

    /// One iteration: the next elements of the outputs, given those `before`.
    fn step(
        &self,
        b: &mut Builder,
        variables: &[Value],
        before: &[Value],
        mapping: &mut Mapping,
    ) -> Values {
        let body = b.body(self.op);
        let mut arguments = Values::from(&b.arguments(body)[..self.operands.len()]);
        for number in 0..self.first_output {
            let input = self.operands[number];
            if b.ty(input) == b.ty(arguments[number]) {
                arguments[number] = input;
            } else if b.is_used(arguments[number]) {
                let subscripts = self.subscripts(b, number, variables);
                arguments[number] = read(b, input, &subscripts);
            }
        }
        for (&number, &element) in self.outputs.iter().zip(before) {
            arguments[number] = element;
        }
        arguments.extend_from_slice(variables);
        b.copy_block(body, &arguments, mapping)
    }

    /// The last elements of the outputs at `variables`, after all iterations of the `reduced`
    /// loops.
    fn reduce(&self, b: &mut Builder, variables: &[Value], reduced: &[usize]) -> Values {
        let first = self.read_outputs(b, &self.operands, variables);
        let extents = self.extents_of(reduced);
        let Some(combining) = self.shared_reduction(b, reduced) else {
            return for_each(b, &extents, &first, &mut |b, position, before| {
                let variables = with(variables, reduced, position);
                self.step(b, &variables, before, &mut Mapping::default())
            });
        };
        let (parallel, position) = open_parallel(b, &extents, &first);
        let body = b.body(parallel.0);
        let mut inside = b.at_end(body);
        let mut mapping = Mapping::default();
        let variables = with(variables, reduced, &position);
        let after = self.step(&mut inside, &variables, &first, &mut mapping);
        let terms: Values = combining
            .iter()
            .map(|&(_, term)| mapping.get(term))
            .collect();
        let ops: Vec<Op> = combining.iter().map(|&(op, _)| op).collect();
        for value in after {
            let copy = inside.defining_op(value).expect("it is a combining op");
            inside.erase(copy);
        }
        end_with_reduction(&mut inside, &terms, |b, at, pair| {
            let fastmath = b.attr(ops[at], "fastmath").cloned();
            let value = b.op(b.kind(ops[at]), pair, b.ty(pair[0]));
            if let Some((op, flags)) = b.defining_op(value).zip(fastmath) {
                b.set_attr(op, "fastmath", flags);
            }
            value
        });
        b.results(parallel.0).collect()
    }

    /// For each output, the op that combines it with a term, and that term. `None` if the loops
    /// must stay in order, or are better run by one thread.
    fn shared_reduction(&self, ir: &Ir, reduced: &[usize]) -> Option<Vec<(Op, Value)>> {
        let varies = |&dim: &usize| !is_one(ir, self.extents[dim]);
        if !reduced.iter().any(varies) || self.reuses_inputs(ir, reduced) {
            return None;
        }
        let body = ir.body(self.op);
        let combining = |(&number, &after): (&usize, &Value)| {
            let before = ir.arguments(body)[number];
            let op = ir.defining_op(after)?;
            Combiner::of_op(ir.kind(op))?;
            let is_private = ir.users(before).eq([op]) && ir.uses(after).count() == 1;
            let term = ir.operands(op).iter().find(|&&it| it != before)?;
            (is_private && ir.ty(after).as_vector().is_none()).then_some((op, *term))
        };
        self.outputs
            .iter()
            .zip(ir.yielded(body))
            .map(combining)
            .collect()
    }

    /// Whether neighbouring elements of the output read the same inputs, as in a matrix product or
    /// a convolution. Such an op gains more from tiles than from sharing each sum among threads.
    fn reuses_inputs(&self, ir: &Ir, reduced: &[usize]) -> bool {
        let varying = (0..self.extents.len()).filter(|&dim| !is_one(ir, self.extents[dim]));
        let varying: Vec<usize> = varying.collect();
        let is_read_once = |map: &AffineMap| {
            let has = |dim: usize, expr: &AffineExpr| mentions(expr, dim as u32);
            let count = |expr| varying.iter().filter(|&&dim| has(dim, expr)).count();
            varying
                .iter()
                .all(|&dim| map.results.iter().any(|expr| has(dim, expr)))
                && map.results.iter().all(|expr| count(expr) <= 1)
        };
        self.first_output > 0
            && varying.iter().any(|dim| !reduced.contains(dim))
            && !self.maps[..self.first_output].iter().any(is_read_once)
    }

    /// Lets a product that is added to an output be rounded only with the sum.
    fn allow_contraction(&self, ir: &mut Ir) {
        for after in Values::from(ir.yielded(ir.body(self.op))) {
            let Some(sum) = ir.defined_by(after, arith::ADDF) else {
                continue;
            };
            let products = ir.operands(sum).iter();
            let products = products.filter_map(|&term| ir.defined_by(term, arith::MULF));
            let mut ops: Vec<Op> = products.chain([sum]).collect();
            ops.retain(|&op| ir.is_inside(op, self.op));
            if ops.len() > 1 {
                for op in ops {
                    let flags: FastMath = ir.get(op, "fastmath").expect("it has a default");
                    ir.set_attr(op, "fastmath", flags | FastMath::CONTRACT);
                }
            }
        }
    }
}

fn is_side_effect(ir: &Ir, op: Op) -> bool {
    ir.kind(op) != cf::ASSERT && ir.own_effects(op).contains(Effects::WRITES)
}

pub(super) fn has_effects(ir: &Ir, op: Op) -> bool {
    ir.any_inside(op, |inner| is_side_effect(ir, inner))
}

fn mentions(expr: &AffineExpr, dim: u32) -> bool {
    match expr {
        AffineExpr::Binary(_, sides) => sides.iter().any(|side| mentions(side, dim)),
        _ => *expr == AffineExpr::Dim(dim),
    }
}

/// `variables`, with `position` for those of the loops `dims`.
fn with(variables: &[Value], dims: &[usize], position: &[Value]) -> Values {
    let mut variables = Values::from(variables);
    for (&dim, &index) in dims.iter().zip(position) {
        variables[dim] = index;
    }
    variables
}
