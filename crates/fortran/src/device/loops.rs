//! FIR's loops, and those that stand for whole-array work.

use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::enums::{DeviceType, IntPredicate};
use gangplank_frontend::{Attr, NewOp, Op, Result, Type, Value, Values};
use gangplank_lowering::transforms::combiner::Combiner;

use super::value::Meaning;
use super::{Translator, idioms};
use crate::fir::{self, FirType};

pub(super) type Body<'a, 'b> = dyn FnMut(&mut Translator<'a>, &[Value]) -> Result<()> + 'b;

impl<'a> Translator<'a> {
    pub(super) fn do_loop(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        if let Some([array, value]) = idioms::fill(ir, op)
            && let Some(ty) = self.type_of(array).target()
            && ty.extents().len() > 1
            && !matches!(self.meaning(array)?, Meaning::Choice(..))
        {
            return self.fill(array, ty, value).map(|()| Vec::new());
        }
        let [first, last, step] = fir::loop_bounds(ir, op);
        let body = ir.body(op);
        let [first, last, step] = [self.index(first)?, self.index(last)?, self.index(step)?];
        let trips = self.e.trip_count([first, last, step]);
        let carried = &ir.arguments(body)[1..];
        if idioms::carries_only_its_variable(ir, op) {
            return self.counted_loop(op, [first, trips, step]);
        }
        // As variables, the carried values are what the dependence analysis can take for
        // reductions.
        let initial = self.all_data(ir.operand_group(op, "initArgs"))?;
        let cells: Values = initial
            .into_iter()
            .map(|value| self.e.cell(self.e.position, value))
            .collect();
        if self.may_share_loops
            && ir.results(op).len() == 1
            && let &[total] = &cells[..]
            && let Some(combiner) = idioms::accumulation(ir, op)
        {
            let result = self.accumulate(op, [first, trips, step], total, combiner)?;
            return Ok(vec![result]);
        }
        let contents = |this: &mut Self| {
            cells
                .iter()
                .map(|&cell| this.e.b().load(cell, &[]))
                .collect::<Values>()
        };
        self.repeat(trips, &mut |this, done| {
            let variable = this.e.advance(first, done[0], step);
            let values = [&[variable], &contents(this)[..]].concat();
            this.bind_data(ir.arguments(body), &values)?;
            this.straight_line(body)?;
            let given = ir.yielded(body);
            let next = this.all_data(&given[given.len() - carried.len()..])?;
            for (value, &cell) in next.into_iter().zip(&cells) {
                this.e.b().store(value, cell, &[]);
            }
            Ok(())
        })?;
        let mut results = contents(self);
        if ir.results(op).len() > carried.len() {
            results.insert(0, self.e.advance(first, trips, step));
        }
        self.group(&ir.results(op).collect::<Values>(), &results)
    }

    /// Works out the DO variable from the induction variable, so that the analyses can read the
    /// subscripts that use it.
    fn counted_loop(&mut self, op: Op, [first, trips, step]: [Value; 3]) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let body = ir.body(op);
        let ty = self.number_type(ir.arguments(body)[1])?;
        let after = |this: &mut Self, iterations| {
            let variable = this.e.advance(first, iterations, step);
            [variable, this.convert_scalar(variable, ty, [false; 2])]
        };
        self.repeat(trips, &mut |this, done| {
            let values = after(this, done[0]);
            this.bind_data(ir.arguments(body), &values)?;
            this.straight_line(body).map(drop)
        })?;
        let values = after(self, trips);
        let results: Values = ir.results(op).collect();
        self.group(&results, &values[values.len() - results.len()..])
    }

    /// A loop for each dimension, which the dependence analysis and the schedule can follow.
    fn fill(&mut self, array: Value, ty: &FirType, value: Value) -> Result<()> {
        let array = self.pointer(array)?;
        let array = self.as_typed(array, ty)?;
        self.for_each_index(&array.extents(), &mut |this, indices| {
            let value = this.meaning(value)?;
            let element = this.element(array.clone(), indices)?;
            this.store(value, element, ty.element())
        })
    }

    /// Each iteration starts from nothing, so that its one update of `total` is plainly a
    /// reduction.
    fn accumulate(
        &mut self,
        op: Op,
        [first, trips, step]: [Value; 3],
        total: Value,
        combiner: Combiner,
    ) -> Result<Meaning> {
        let ir = self.fir();
        let body = ir.body(op);
        let ty = self.e.ir.ty(total).element();
        self.e.name(total, Attr::string("result"));
        self.repeat(trips, &mut |this, done| {
            let values = [
                this.e.advance(first, done[0], step),
                combiner.identity(&mut this.e.b(), ty),
            ];
            this.bind_data(ir.arguments(body), &values)?;
            this.straight_line(body)?;
            let part = this.number(ir.yielded(body)[0])?;
            let b = &mut this.e.b();
            let old = b.load(total, &[]);
            let new = combiner.apply(b, old, part);
            b.store(new, total, &[]);
            Ok(())
        })?;
        Ok(Meaning::scalar(self.e.b().load(total, &[])))
    }

    /// `fir.iterate_while`, which also ends when the first value that it carries is false.
    pub(super) fn iterate_while(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let body = ir.body(op);
        let given = self.all_data(ir.operands(op))?;
        let (&[first, last, step], initial) = given.split_first_chunk().expect("a loop has bounds");
        let trips = self.e.trip_count([first, last, step]);
        let end = self.e.advance(first, trips, step);
        let initial = [&[first], initial].concat();
        let types = self.e.ir.types(&initial);
        let mut b = self.e.b();
        let new = NewOp::new(scf::WHILE).operands(&initial).results(&types);
        let new = b.insert(new.regions(2));
        let [(test, state), (after, arguments)] =
            [0, 1].map(|region| b.open_region(new, region, &types));
        let mut b = b.at_end(test);
        let has_more = b.cmpi(IntPredicate::Ne, state[0], end);
        let goes_on = b.and(has_more, state[1]);
        b.statement(scf::CONDITION, &[&[goes_on], &state[..]].concat());
        self.bind_data(ir.arguments(body), &arguments)?;
        self.inside(after, |this| {
            this.straight_line(body)?;
            let given = ir.yielded(body);
            let mut next = this.all_data(&given[given.len() + 1 - ir.arguments(body).len()..])?;
            next.insert(0, this.e.compute(|b| b.add(arguments[0], step)));
            Ok(this.e.b().statement(scf::YIELD, &next))
        })?;
        let skipped = ir.arguments(body).len() - ir.results(op).len();
        let scalars: Values = self.e.ir.results(new).skip(skipped).collect();
        self.group(&ir.results(op).collect::<Values>(), &scalars)
    }

    /// A loop that counts from 0. In a `kernels` construct, it is parallel if the dependence
    /// analysis allows that.
    fn repeat(&mut self, trips: Value, body: &mut Body<'a, '_>) -> Result<()> {
        let [zero, one] = [0, 1].map(|bound| self.e.index(bound));
        let (new, end) = if self.may_share_loops {
            let groups = [
                ("lowerbound", &[zero][..]),
                ("upperbound", &[trips]),
                ("step", &[one]),
            ];
            let any_device = Attr::Array([DeviceType::None.into()].into());
            let new = NewOp::new(acc::LOOP).groups(&groups);
            (new.attr("auto_", any_device), acc::YIELD)
        } else {
            let new = NewOp::new(scf::FOR).operands(&[zero, trips, one]);
            (new, scf::YIELD)
        };
        let op = self.e.b().insert(new.regions(1));
        let (block, done) = self.e.b().open_region(op, 0, &[Type::INDEX]);
        self.inside(block, |this| body(this, &done))?;
        self.e.b().at_end(block).statement(end, &[]);
        Ok(())
    }

    /// `extents`, and the indices that `body` gets, go from the innermost dimension outwards.
    pub(super) fn for_each_index(
        &mut self,
        extents: &[Value],
        body: &mut Body<'a, '_>,
    ) -> Result<()> {
        let Some((&outermost, inner)) = extents.split_last() else {
            return body(self, &[]);
        };
        self.repeat(outermost, &mut |this, last| {
            this.for_each_index(inner, &mut |this, first| {
                body(this, &[first, last].concat())
            })
        })
    }
}
