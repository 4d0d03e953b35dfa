//! Reductions: who gets a copy of the variable, and how the copies come together.
//!
//! A loop's scalars become the operands of its `scf.reduce`, so scheduling does the rest. Arrays,
//! and the copies of a team's units, can't be values: they are left in the [rows](Rows) of a table,
//! which is then folded pairwise.

use gangplank_frontend::dialects::{acc, gpu, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::layout::element_bytes;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Type, Value, Values};

use super::loops::empty_loop;
use super::nest::{DirectiveNest, Reduction, around, uses_of_variable, within};
use super::recipe::{Recipe, assign, dense_like, dynamic_alloca};
use crate::analysis::dims::Dims;
use crate::transforms::combiner::Combiner;
use crate::transforms::mem2reg;

impl DirectiveNest {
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
        let copy = reduction.with_new_copy(&mut b);
        self.redirect(&mut b, owner, &uses, reduction.variable, copy.variable);
        copy
    }

    /// Gives all of `op`, which runs in order, one copy. Returns the reduction into that.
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
        let Reduction { variable, recipe } = reduction;
        recipe.combine(&mut b, *variable, inner.variable);
        recipe.destroy(&mut b, *variable, inner.variable);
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
        let new = NewOp::new(scf::REDUCE).operands(&contributions);
        let exit = b.insert(new.regions(types.len()));
        b.erase(old_exit);
        for (at, copy) in inner.iter().enumerate() {
            let (block, pair) = b.open_region(exit, at, &[types[at]; 2]);
            let b = &mut b.at_end(block);
            let both = copy.recipe.combine_values(b, pair[0], pair[1]);
            b.statement(scf::REDUCE_RETURN, &[both]);
        }
        mem2reg::run_on(&mut b, exit);
        for (copy, combiner) in inner.iter().zip(scf::Parallel(op).combiners(&b)) {
            if Combiner::of_block(&b, combiner) == Some(Combiner::AddF) {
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
    let made = ir.defining_op(copy);
    let first = made.and_then(|op| ir.ops_after(op).find(|&op| ir.operands(op).contains(&copy)));
    if let Some(store) = first
        && let (memref::STORE, &[value, _]) = (ir.kind(store), ir.operands(store))
        && ir.constant(value).and_then(|it| it.as_float()) == Some(0.0)
    {
        let ty = ir.ty(value);
        let zero = Combiner::AddF.identity(&mut Builder::before(ir, store), ty);
        ir.set_operands(store, &[zero, copy]);
    }
}

/// Has the first of several threads run `work` while the others wait.
fn once(b: &mut Builder, thread: Option<Value>, work: impl FnOnce(&mut Builder)) {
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
        let mut variable = reduction.variable;
        // The copy of a section may be smaller than its variable.
        if !reduction.recipe.bounds.is_empty() {
            variable = reduction.recipe.create(b, variable);
        }
        let (ty, dynamic_sizes) = dense_like(b, variable);
        let element = b.index(ty.as_memref().map_or(1, element_bytes));
        let sizes = b.sizes(variable);
        let row_bytes = b.product([element].into_iter().chain(sizes));
        let all = b.mul(count, row_bytes);

        Self {
            bytes: dynamic_alloca(b, Type::memref(&[None], Type::I8, None), &[all]),
            row_bytes,
            ty,
            dynamic_sizes,
        }
    }

    fn row(&self, b: &mut Builder, number: Value) -> Value {
        let shift = b.mul(number, self.row_bytes);
        let view = NewOp::new(memref::VIEW).operands(&[self.bytes, shift]);
        b.value(view.operands(&self.dynamic_sizes).result(self.ty))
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
            let neutral = reduction.with_new_copy(b);
            self.put(b, number, reduction.variable, &neutral);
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
        b.do_while(&[one], |b, carried| {
            let distance = carried[0];
            let twice = b.add(distance, distance);
            let bounds = [zero, b.sub(count, distance), twice];
            on_threads(b, bounds, |b, number| {
                self.combine_pair(b, &reduction.recipe, number, distance)
            });
            let goes_on = b.cmpi(IntPredicate::Slt, twice, count);
            (goes_on, Values::from_elem(twice, 1))
        });
        once(b, thread, |b| {
            let first = self.row(b, zero);
            reduction.recipe.combine(b, reduction.variable, first);
        });
    }

    fn combine_pair(&self, b: &mut Builder, recipe: &Recipe, number: Value, distance: Value) {
        let partner = b.add(number, distance);
        let into = self.row(b, number);
        let from = self.row(b, partner);
        recipe.combine(b, into, from);
    }
}

fn on_threads(b: &mut Builder, bounds: [Value; 3], body: impl FnOnce(&mut Builder, Value)) {
    let scf::Parallel(op) = empty_loop(b, &[bounds]);
    b.set_attr(op, acc::PAR_DIMS, Dims::THREAD_X.attr());
    let variable = scf::Parallel(op).induction_variables(b)[0];
    let [_, end] = within(b, op);
    body(&mut b.at(end), variable);
}
