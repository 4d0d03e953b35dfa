//! Reductions: who gets a copy of the variable, and how the copies come together.
//!
//! A loop's scalars become the operands of its `scf.reduce`, so scheduling does the rest. Arrays,
//! and the copies of a team's units, can't be values: they are left in the [rows](Rows) of a table,
//! which is then folded pairwise.

use gangplank_frontend::dialects::{acc, arith, gpu, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::layout::element_bytes;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Type, Value, Values};

use super::loops::empty_loop;
use super::nest::{Nest, Reduction, around, uses_of_variable, within};
use super::recipe::{Recipe, assign, dense_like, sizes};
use crate::analysis::dims::Dims;
use crate::transforms::combiner::Combiner;
use crate::transforms::mem2reg;

impl Nest {
    /// Gives the code inside `owner` a fresh copy of the variable, made at `start`. Returns the
    /// reduction into that.
    pub(super) fn fresh_copy(
        &mut self,
        ir: &mut Ir,
        owner: Op,
        reduction: &Reduction,
        start: Position,
    ) -> Reduction {
        let uses = uses_of_variable(ir, reduction.variable, owner);
        let loc = ir.loc(owner);
        let mut b = Builder::new(ir, start, loc);
        let copy = reduction.recipe.create(&mut b, reduction.variable);
        self.redirect(&mut b, owner, &uses, reduction.variable, copy);
        Reduction {
            variable: copy,
            recipe: reduction.recipe.clone(),
        }
    }

    /// For code that runs in order: one copy serves all of `op`.
    pub(super) fn reduce_in_order(
        &mut self,
        ir: &mut Ir,
        op: Op,
        reduction: &Reduction,
    ) -> Reduction {
        let [start, end] = around(ir, op);
        let inner = self.fresh_copy(ir, op, reduction, start);
        let mut b = Builder::before(ir, op);
        b.position = end;
        reduction
            .recipe
            .combine(&mut b, reduction.variable, inner.variable);
        reduction
            .recipe
            .destroy(&mut b, reduction.variable, inner.variable);
        inner
    }

    /// Rebuilds the loop `op` to reduce scalars. Returns it, and the reductions into each
    /// iteration's copies. Where several threads run the code around the loop, `thread` is the
    /// number of each.
    pub(super) fn reduce_scalars(
        &mut self,
        ir: &mut Ir,
        op: Op,
        reductions: &[Reduction],
        thread: Option<Value>,
    ) -> (Op, Vec<Reduction>) {
        let [start, end] = within(ir, op);
        let inner: Vec<Reduction> = reductions
            .iter()
            .map(|reduction| self.fresh_copy(ir, op, reduction, start))
            .collect();
        let mut b = Builder::before(ir, op);
        let mut initial = Values::new();
        for Reduction { variable, recipe } in reductions {
            let neutral = recipe.create(&mut b, *variable);
            initial.push(b.load(neutral, &[]));
        }
        let types = b.types(&initial);
        b.set_operand_group(op, "initVals", &initial);
        let operands = Values::from(b.operands(op));
        let op = b.rebuild(op, &operands, &types);

        b.position = end;
        let contributions: Values = inner
            .iter()
            .map(|copy| b.load(copy.variable, &[]))
            .collect();
        let old_exit = b.terminator(b.body(op));
        let exit = b.insert(
            NewOp::new(scf::REDUCE)
                .operands(&contributions)
                .regions(types.len()),
        );
        b.erase(old_exit);
        for (at, copy) in inner.iter().enumerate() {
            let (block, pair) = b.open_region(exit, at, &[types[at]; 2]);
            let both = copy
                .recipe
                .combine_values(&mut b.at_end(block), pair[0], pair[1]);
            b.at_end(block).statement(scf::REDUCE_RETURN, &[both]);
        }
        mem2reg::run_on(&mut b, exit);
        for (at, copy) in inner.iter().enumerate() {
            if Combiner::of_block(&b, b.blocks(b.region(exit, at))[0]) == Some(Combiner::AddF) {
                start_from_negative_zero(&mut b, copy.variable);
            }
        }

        b.position = b.after(op);
        once(&mut b, thread, |b| {
            for (Reduction { variable, recipe }, total) in reductions.iter().zip(b.results(op)) {
                let old = b.load(*variable, &[]);
                let new = recipe.combine_values(b, old, total);
                b.store(new, *variable, &[]);
            }
        });
        (op, inner)
    }
}

/// Adding to `0.0` is an operation that each iteration would pay for, while adding to `-0.0` folds
/// away.
fn start_from_negative_zero(ir: &mut Ir, copy: Value) {
    let later = std::iter::successors(ir.defining_op(copy), |&op| ir.next_op(op));
    let Some(first) = later.skip(1).find(|&op| ir.operands(op).contains(&copy)) else {
        return;
    };
    let is_zero = |value| ir.constant(value).and_then(|constant| constant.as_float()) == Some(0.0);
    if ir.kind(first) == memref::STORE && is_zero(ir.operand(first, 0)) {
        let ty = ir.ty(copy).element();
        let zero = Combiner::AddF.identity(&mut Builder::before(ir, first), ty);
        ir.set_operand(first, 0, zero);
    }
}

/// Has the first of several threads run `work` while the others wait.
pub(super) fn once(b: &mut Builder, thread: Option<Value>, work: impl FnOnce(&mut Builder)) {
    let Some(thread) = thread else { return work(b) };
    let is_first = b.cmpi_int(IntPredicate::Eq, thread, 0);
    b.when(is_first, work);
    b.statement(gpu::BARRIER, &[]);
}

/// Room for some copies of a variable. A row has the variable's own type, so recipes can take it.
pub(super) struct Rows {
    bytes: Value,
    row_bytes: Value,
    ty: Type,
    dynamic_sizes: Values,
}

impl Rows {
    pub(super) fn new(b: &mut Builder, reduction: &Reduction, count: Value) -> Self {
        let Reduction {
            variable,
            ref recipe,
        } = *reduction;
        // The copy of a section may be smaller than its variable.
        let variable = if recipe.bounds.is_empty() {
            variable
        } else {
            recipe.create(b, variable)
        };
        let (ty, dynamic_sizes) = dense_like(b, variable);
        let element = b.index(ty.as_memref().map_or(1, element_bytes));
        let sizes = sizes(b, variable);
        let row_bytes = b.product([element].into_iter().chain(sizes));
        let all = b.mul(count, row_bytes);
        let table = NewOp::new(memref::ALLOCA).groups(&[("dynamicSizes", &[all])]);
        Self {
            bytes: b.value(table.result(Type::memref(&[None], Type::I8, None))),
            row_bytes,
            ty,
            dynamic_sizes,
        }
    }

    fn row(&self, b: &mut Builder, number: Value) -> Value {
        let shift = b.mul(number, self.row_bytes);
        b.value(
            NewOp::new(memref::VIEW)
                .operands(&[self.bytes, shift])
                .operands(&self.dynamic_sizes)
                .result(self.ty),
        )
    }

    /// Hands in a unit's finished `copy`.
    pub(super) fn put(&self, b: &mut Builder, number: Value, original: Value, copy: &Reduction) {
        let row = self.row(b, number);
        assign(b, copy.variable, row);
        copy.recipe.destroy(b, original, copy.variable);
    }

    /// Makes the first `count` rows neutral.
    pub(super) fn clear(&self, b: &mut Builder, count: Value, reduction: &Reduction) {
        let bounds = [b.index(0), count, b.index(1)];
        on_threads(b, bounds, |b, number| {
            let variable = reduction.recipe.create(b, reduction.variable);
            self.put(
                b,
                number,
                reduction.variable,
                &Reduction {
                    variable,
                    ..reduction.clone()
                },
            );
        });
    }

    /// Combines the first `count` rows, of which there is at least one, into the variable.
    pub(super) fn fold(
        &self,
        b: &mut Builder,
        count: Value,
        reduction: &Reduction,
        thread: Option<Value>,
    ) {
        let zero = b.index(0);
        let one = b.index(1);
        b.do_while(&[one], |b, distance| {
            let (distance, twice) = (distance[0], b.add(distance[0], distance[0]));
            let bounds = [zero, b.sub(count, distance), twice];
            on_threads(b, bounds, |b, number| {
                self.combine_pair(b, &reduction.recipe, number, distance)
            });
            (
                b.cmpi(IntPredicate::Slt, twice, count),
                Values::from_elem(twice, 1),
            )
        });
        once(b, thread, |b| {
            let first = self.row(b, zero);
            reduction.recipe.combine(b, reduction.variable, first);
        });
    }

    fn combine_pair(&self, b: &mut Builder, recipe: &Recipe, number: Value, distance: Value) {
        let partner = b.binary(arith::ADDI, number, distance);
        let into = self.row(b, number);
        let from = self.row(b, partner);
        recipe.combine(b, into, from);
    }
}

fn on_threads(b: &mut Builder, bounds: [Value; 3], body: impl FnOnce(&mut Builder, Value)) {
    let scf::Parallel(op) = empty_loop(b, &[bounds]);
    b.set_attr(op, acc::PAR_DIMS, Dims::THREAD_X.attr());
    let counter = b.arguments(b.body(op))[0];
    let [_, end] = within(b, op);
    body(&mut b.at(end), counter);
}
