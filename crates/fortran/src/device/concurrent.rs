//! `do concurrent`, with its locality clauses.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::enums::{DeviceType, ReductionOperator as Operator};
use gangplank_frontend::{Attr, NewOp, Op, Result, Type, Value, Values};

use super::Translator;
use super::clauses::Clauses;
use super::loops::Body;
use super::value::{Meaning, Pointer};
use crate::concurrent::UNSURE;
use crate::fir;

impl<'a> Translator<'a> {
    pub(super) fn do_concurrent(&mut self, op: Op) -> Result<()> {
        let ir = self.fir();
        let group = |field| ir.operand_group(op, field);
        let [firsts, lasts, steps] = ["lowerBound", "upperBound", "step"].map(group);
        let [locals, reduced] = ["local_vars", "reduce_vars"].map(group);
        let mut ranges = Vec::new();
        for ((&first, &last), &step) in firsts.iter().zip(lasts).zip(steps) {
            ranges.push([self.index(first)?, self.index(last)?, self.index(step)?]);
        }
        let trips: Values = ranges
            .iter()
            .map(|&range| self.e.trip_count(range))
            .collect();
        let (variables, stand_ins) = ir.arguments(ir.body(op)).split_at(ranges.len());
        for (&variable, &stand_in) in reduced.iter().zip(&stand_ins[locals.len()..]) {
            self.alias(stand_in, variable)?;
        }
        let recipes = fir::list(ir, op, "local_syms");
        let iteration = &mut |this: &mut Self, indices: &[Value]| {
            let value =
                |(&[first, _, step], &index): (&[Value; 3], _)| this.e.advance(first, index, step);
            let values: Values = ranges.iter().zip(indices).map(value).collect();
            this.bind_data(variables, &values)?;
            for ((&variable, &stand_in), recipe) in locals.iter().zip(stand_ins).zip(recipes) {
                let copy = this.local_copy(variable, this.recipe(recipe)?)?;
                this.frame.meanings.insert(stand_in, copy);
            }
            ir.children(op).try_for_each(|inner| this.op(inner))
        };
        // Under a directive or in a procedure it is a loop like any other, which updates its
        // `reduce` variables in place.
        if self.is_concurrent && self.frame.callers == 0 {
            self.independent_loop(op, &trips, reduced, iteration)
        } else {
            self.for_each_index(&trips, iteration)
        }
    }

    fn independent_loop(
        &mut self,
        op: Op,
        trips: &[Value],
        reduced: &[Value],
        body: &mut Body<'a, '_>,
    ) -> Result<()> {
        let ir = self.fir();
        let scope = self.storage.shadows.len();
        let mut clauses = Clauses::default();
        let operators = fir::list(ir, op, "reduce_attrs");
        for (&variable, stated) in reduced.iter().zip(operators) {
            let operator = operator(stated).ok_or_else(|| self.unsupported_op(op))?;
            self.reduction(variable, operator, &mut clauses)?;
        }
        let [zeros, ones] = [0, 1].map(|bound| vec![self.e.index(bound); trips.len()]);
        let mut groups = vec![
            ("lowerbound", &zeros[..]),
            ("upperbound", trips),
            ("step", &ones),
        ];
        for (field, items) in &clauses.groups {
            groups.push((field, items));
        }
        let any_device = || Attr::Array([DeviceType::None.into()].into());
        let is_unsure = ir.attr(op, UNSURE).is_some();
        let collapse = Attr::int(trips.len() as i64, Type::I64);
        let new = NewOp::new(acc::LOOP)
            .groups(&groups)
            .attr(
                if is_unsure { "auto_" } else { "independent" },
                any_device(),
            )
            .attr("collapse", Attr::Array([collapse].into()))
            .attr("collapseDeviceType", any_device());
        let new = self.e.b().insert(new.regions(1));
        let types = vec![Type::INDEX; trips.len()];
        let (block, indices) = self.e.b().open_region(new, 0, &types);
        self.enter_scope(clauses, &[]);
        let outside = std::mem::replace(&mut self.may_share_loops, false);
        self.inside(block, |this| body(this, &indices))?;
        self.may_share_loops = outside;
        self.storage.shadows.truncate(scope);
        self.e.b().at_end(block).statement(acc::YIELD, &[]);
        Ok(())
    }

    /// The copy of a `local` or `local_init` variable.
    fn local_copy(&mut self, variable: Value, recipe: Op) -> Result<Meaning> {
        let ir = self.fir();
        let ty = self.type_of(variable);
        let is_copied = ir.entry(ir.region(recipe, 1)).is_some();
        if let Some(described) = ty.target().filter(|it| it.is_pointer()) {
            let cell = self.private_pointer(variable, described, is_copied)?;
            return Ok(Meaning::Pointer(Pointer::View(cell)));
        }
        let (original, data) = self.data_of(variable)?;
        let extents = original.extents();
        let copy = Pointer::View(self.local_root(data.element(), &extents)?);
        if is_copied {
            self.copy(original, copy.clone(), data.element())?;
        } else if self.has_default_values(recipe) {
            self.initialize(copy.clone(), data.element())?;
        }
        let Some(described) = ty.target().filter(|target| target.is_box()) else {
            return Ok(Meaning::Pointer(copy));
        };
        let original = self.pointer(variable)?;
        let mut descriptor = self.load_descriptor(original, described)?;
        descriptor.pointer = copy;
        let holder = Pointer::View(self.local_root(described, &[])?);
        self.store_descriptor(descriptor, holder.clone())?;
        Ok(Meaning::Pointer(holder))
    }
}

fn operator(stated: &Attr) -> Option<Operator> {
    let Attr::Opaque(text) = stated else {
        return None;
    };
    let name = text.strip_prefix("#fir.reduce_attr<")?.strip_suffix('>')?;
    Some(match name {
        "add" => Operator::Add,
        "multiply" => Operator::Mul,
        "and" => Operator::Land,
        "or" => Operator::Lor,
        "eqv" => Operator::Eqv,
        "neqv" => Operator::Neqv,
        "max" => Operator::Max,
        "min" => Operator::Min,
        "iand" => Operator::Iand,
        "ior" => Operator::Ior,
        "ieor" => Operator::Xor,
        _ => return None,
    })
}
