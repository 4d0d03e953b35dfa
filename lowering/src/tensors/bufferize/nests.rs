//! Generated tensors, as loops that store their elements.

use gangplank_frontend::dialects::{scf, tensor};
use gangplank_frontend::{Block, Builder, Ir, Position, Result, Value, Values};
use rustc_hash::FxHashSet;

use super::Bufferizer;
use super::reductions::lift_reductions;
use super::scope::Scope;
use crate::analysis::polynomial::Polynomial;
use crate::tensors::generate::{
    self, Generate, Slice, for_each, is_one, known_size, name_after, open_parallel, root,
};
use crate::tensors::{is_on_device, memory};

impl Bufferizer<'_> {
    /// Each result goes in a new buffer, or over a tensor that is read for the last time.
    pub(super) fn generate(
        &mut self,
        b: &mut Builder,
        generate: Generate,
        scope: &mut Scope,
    ) -> Result<()> {
        let sizes = Values::from(generate.sizes(b));
        let mut buffers = Values::new();
        for ty in b.result_types(generate.0) {
            let reused = b.captures(generate.0).into_iter().find(|&old| {
                self.is_tensor(b, old)
                    && b.ty(old).element() == ty.element()
                    && scope.can_give_up(root(b, old), generate.0)
                    && self.has_sizes(b, old, &sizes)
                    && self.reads_in_place(b, generate, old, None)
            });
            buffers.push(match reused {
                Some(old) if scope.give_up(root(b, old), generate.0) => self.buffers[&old],
                _ => memory::allocate(b, &sizes, ty.element()),
            });
        }
        self.fill(b, generate, &buffers, None)?;
        self.bind_owned(b, generate.0, &buffers, scope);
        Ok(())
    }

    fn has_sizes(&mut self, b: &mut Builder, tensor: Value, sizes: &[Value]) -> bool {
        let is_alike = b
            .ty(tensor)
            .shape()
            .is_some_and(|it| it.len() == sizes.len());
        is_alike
            && sizes.iter().enumerate().all(|(dimension, &size)| {
                let own = known_size(b, tensor, dimension);
                let own =
                    own.unwrap_or_else(|| generate::size(b, self.buffers[&tensor], dimension));
                self.forms.of(b, own) == self.forms.of(b, size)
            })
    }

    /// Whether each element can be stored over `tensor`, or over a `slice` of it. That is so if the
    /// only element of it that an iteration reads is the one that the iteration replaces.
    pub(super) fn reads_in_place(
        &mut self,
        ir: &Ir,
        generate: Generate,
        tensor: Value,
        slice: Option<&Slice>,
    ) -> bool {
        let whole = root(ir, tensor);
        let readers = ir.collect(generate.0, |op| {
            ir.kind(op) != tensor::DIM && ir.operands(op).iter().any(|&it| root(ir, it) == whole)
        });
        let mut stored_at = |dimension: usize| {
            let index = if is_one(ir, generate.sizes(ir)[dimension]) {
                Polynomial::constant(0)
            } else {
                Polynomial::symbol(generate.position(ir)[dimension])
            };
            let Some(slice) = slice else {
                return Some(index);
            };
            let steps = index.times(&self.forms.of(ir, slice.strides[dimension]))?;
            steps.plus(&self.forms.of(ir, slice.offsets[dimension]), 1)
        };
        let stored_at: Vec<_> = (0..generate.sizes(ir).len()).map(&mut stored_at).collect();
        readers.into_iter().all(|op| {
            let (&source, subscripts) = ir.operands(op).split_first().expect("it reads");
            let read_at = subscripts.iter().map(|&it| Some(self.forms.of(ir, it)));
            ir.kind(op) == tensor::EXTRACT && source == tensor && read_at.eq(stored_at.clone())
        })
    }

    /// Stores each result in one of `buffers`, or in a `slice` of it. The body moves into the
    /// loops.
    pub(super) fn fill(
        &mut self,
        b: &mut Builder,
        generate: Generate,
        buffers: &[Value],
        slice: Option<&Slice>,
    ) -> Result<()> {
        let mut touched = generate.sources(b).into_iter().chain(b.results(generate.0));
        let is_on_host =
            generate.is_bookkeeping(b) && !touched.any(|tensor| self.launched.contains(&tensor));
        let body = b.body(generate.0);
        let rows = row_indices(b, generate);
        let position = Values::from(generate.position(b));
        let elements = Values::from(b.yielded(body));
        let terminator = b.terminator(body);

        self.block(b, body, &[])?;
        let loc = b.loc(generate.0);
        let mut inside = Builder::new(b, Position::Before(terminator), loc);
        let subscripts = slice.map(|slice| slice.subscripts(&mut inside, &position));
        for (&element, &buffer) in elements.iter().zip(buffers) {
            inside.store(element, buffer, subscripts.as_ref().unwrap_or(&position));
        }
        b.set_operands(terminator, &[]);

        let sizes = Values::from(generate.sizes(b));
        let place = b.position;
        let b = &mut Builder::new(b, place, loc);
        if is_on_device(b, generate.0) {
            self.note(b, generate.0, "runs on the device, in the loop around it");
        } else if is_on_host {
            self.note(
                b,
                generate.0,
                "runs on the host: it makes only a few integers",
            );
        }
        if is_on_host {
            for_each(b, &sizes, &[], &mut |b, position, _| {
                let end = b.position;
                b.inline_block(body, position, end)
            });
        } else {
            self.launched.extend(b.results(generate.0));
            if generate.varying(b).is_empty() && !is_on_device(b, generate.0) {
                lift_reductions(b, generate);
            }
            let outer = parallel_nest(b, body, &sizes, &rows);
            name_after(b, outer, generate.0);
        }
        Ok(())
    }
}

/// The values in `body` that are computed from any of `indices`.
fn varying_with(ir: &Ir, body: Block, indices: &[Value]) -> FxHashSet<Value> {
    let mut varying: FxHashSet<Value> = indices.iter().copied().collect();
    for op in ir.ops(body) {
        let inputs = [ir.operands(op), &ir.captures(op)].concat();
        if inputs.iter().any(|input| varying.contains(input)) {
            varying.extend(ir.results(op));
        }
    }
    varying
}

/// For each dimension, whether the body's reductions differ along it. That holds for all of them
/// unless a reduction serves a whole row, as the sum of a softmax does.
fn row_indices(ir: &Ir, generate: Generate) -> Vec<bool> {
    let body = ir.body(generate.0);
    let reductions = ir.ops(body).filter(|&op| ir.kind(op) == scf::PARALLEL);
    let results: Vec<Value> = reductions.flat_map(|op| ir.results(op)).collect();
    let is_plain = !ir.any_inside(generate.0, |op| {
        ir.accesses(op).next().is_some() || ir.results(op).any(|it| ir.ty(it).is_tensor())
    });
    let picks_row = |(&index, &size): (&Value, &Value)| {
        let varying = varying_with(ir, body, &[index]);
        results.is_empty()
            || !is_plain
            || is_one(ir, size)
            || results.iter().any(|result| varying.contains(result))
    };
    generate
        .position(ir)
        .iter()
        .zip(generate.sizes(ir))
        .map(picks_row)
        .collect()
}

/// A loop over the rows, with what is the same for a whole row, and in it a loop along the row.
/// Gives the first.
fn parallel_nest(
    b: &mut Builder,
    body: Block,
    sizes: &[Value],
    picks_row: &[bool],
) -> scf::Parallel {
    let arguments = Values::from(b.arguments(body));
    let chosen = |values: &[Value], wanted: bool| -> Values {
        let pairs = values.iter().zip(picks_row);
        pairs.filter(|it| *it.1 == wanted).map(|it| *it.0).collect()
    };
    let along_row = chosen(&arguments, false);
    let varying = varying_with(b, body, &along_row);

    let open = |b: &mut Builder, wanted: bool| {
        let (parallel, position) = open_parallel(b, &chosen(sizes, wanted), &[]);
        for (argument, index) in chosen(&arguments, wanted).into_iter().zip(position) {
            b.replace_uses(argument, index);
        }
        let block = b.body(parallel.0);
        (parallel, b.at_end(block).statement(scf::REDUCE, &[]))
    };
    let (outer, mut end) = open(b, true);
    if !along_row.is_empty() {
        for op in b.ops(body).collect::<Vec<_>>() {
            if b.results(op).len() != 0 && !b.results(op).any(|it| varying.contains(&it)) {
                b.place(op, Position::Before(end));
            }
        }
        (_, end) = open(&mut b.at(Position::Before(end)), false);
    }
    b.inline_block(body, &[], Position::Before(end));
    outer
}
