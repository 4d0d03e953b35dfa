//! `do concurrent`, with its locality clauses.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::enums::{DeviceType, ReductionOperator as Operator};
use gangplank_frontend::{Attr, NewOp, Op, Result, Type, Value, Values};

use super::Translator;
use super::clauses::{Clauses, Purpose};
use super::loops::Body;
use super::value::{Descriptor, Meaning, Pointer};
use crate::concurrent::UNSURE;
use crate::fir::FirType;

impl<'a> Translator<'a> {
    pub(super) fn do_concurrent(&mut self, op: Op) -> Result<()> {
        let ir = self.fir();
        let [firsts, lasts, steps, locals, reduced] = [
            "lowerBound",
            "upperBound",
            "step",
            "local_vars",
            "reduce_vars",
        ]
        .map(|field| ir.operand_group(op, field));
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
            self.meaning(variable)
                .map(|meaning| self.frame.meanings.insert(stand_in, meaning))?;
        }
        let recipes = ir
            .attr(op, "local_syms")
            .and_then(Attr::as_array)
            .unwrap_or_default();
        let iteration = &mut |this: &mut Self, counters: &[Value]| {
            let value = |(&[first, _, step], &counter): (&[Value; 3], _)| {
                this.e.advance(first, counter, step)
            };
            let values: Values = ranges.iter().zip(counters).map(value).collect();
            this.bind_data(variables, &values)?;
            for ((&variable, &stand_in), recipe) in locals.iter().zip(stand_ins).zip(recipes) {
                let copy = this.local_copy(variable, this.recipe(recipe)?)?;
                this.frame.meanings.insert(stand_in, copy);
            }
            ir.children(op).try_for_each(|inner| this.op(inner))
        };
        // Under a directive or in a procedure it is a loop like any other, which updates its
        // `reduce` variables in place.
        match self.is_concurrent && self.frame.callers == 0 {
            true => self.independent_loop(op, &trips, reduced, iteration),
            false => self.for_each_index(&trips, iteration),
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
        let operators = ir
            .attr(op, "reduce_attrs")
            .and_then(Attr::as_array)
            .unwrap_or_default();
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
        groups.extend(
            clauses
                .groups
                .iter()
                .map(|(field, items)| (*field, &items[..])),
        );
        let any_device = || Attr::Array([DeviceType::None.into()].into());
        let new = NewOp::new(acc::LOOP)
            .groups(&groups)
            .attr(
                if ir.attr(op, UNSURE).is_some() {
                    "auto_"
                } else {
                    "independent"
                },
                any_device(),
            )
            .attr(
                "collapse",
                Attr::Array([Attr::int(trips.len() as i64, Type::I64)].into()),
            )
            .attr("collapseDeviceType", any_device());
        let new = self.e.b().insert(new.regions(1));
        let (block, counters) = self
            .e
            .b()
            .open_region(new, 0, &vec![Type::INDEX; trips.len()]);
        self.enter_scope(clauses, &[]);
        let outside = std::mem::replace(&mut self.may_share_loops, false);
        self.inside(block, |this| body(this, &counters))?;
        self.may_share_loops = outside;
        self.storage.shadows.truncate(scope);
        self.e.b().at_end(block).statement(acc::YIELD, &[]);
        Ok(())
    }

    /// For `local` and `local_init`.
    fn local_copy(&mut self, variable: Value, recipe: Op) -> Result<Meaning> {
        let ir = self.fir();
        let ty = self.type_of(variable);
        let is_copied = ir.entry(ir.region(recipe, 1)).is_some();
        if let Some(described @ FirType::Box { content, .. }) = ty.target()
            && matches!(**content, FirType::Ptr(_))
        {
            return self.private_pointer(
                variable,
                described,
                if is_copied {
                    Purpose::Firstprivate
                } else {
                    Purpose::Private
                },
            );
        }
        let (original, data) = self.data_of(variable)?;
        let extents: Values = original.axes().iter().map(|axis| axis.extent).collect();
        let copy = Pointer::View(self.local_root(data.element(), &extents)?);
        if is_copied {
            self.copy(original, copy.clone(), data.element())?;
        } else if self.has_default_values(recipe) {
            self.initialize(copy.clone(), data.element())?;
        }
        let Some(described) = ty.target().filter(|target| target.is_box()) else {
            return Ok(Meaning::Pointer(copy));
        };
        let lower = self
            .pointer(variable)
            .and_then(|holder| self.load_descriptor(holder, described))?
            .lower;
        let holder = Pointer::View(self.local_root(described, &[])?);
        self.store(
            Meaning::Descriptor(Descriptor {
                pointer: copy,
                lower,
            }),
            holder.clone(),
            described,
        )?;
        Ok(Meaning::Pointer(holder))
    }
}

fn operator(stated: &Attr) -> Option<Operator> {
    let Attr::Opaque(text) = stated else {
        return None;
    };
    Some(
        match text.strip_prefix("#fir.reduce_attr<")?.strip_suffix('>')? {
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
        },
    )
}
