//! A pointer that a branch has chosen. Each op that uses one is translated for every variable that
//! it may stand for:
//!
//! ```text
//! if (c) then; p => a              selector = c ? 0 : 1
//! else; p => b; end if       =>
//! x = p(i)                         x = if selector == 0 { a[i] } else { b[i] }
//! ```

use gangplank_frontend::dialects::{acc, omp, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{NewOp, Op, Result, Type, Value, Values};

use super::Translator;
use super::value::{Meaning, Pointer, View};
use crate::fir::{self, FirType};
use crate::region::only_describes;

/// The variable that takes a value out of the branch that gives it.
pub enum Join {
    Data(Values),
    /// The cell, and whether its value is a descriptor rather than an address.
    Place(View, bool),
    Nothing,
}

impl Translator<'_> {
    /// The first operand of `op` that is a choice, unless the op can take it as it is.
    pub(super) fn chosen_operand(&self, op: Op) -> Option<Value> {
        let ir = self.fir();
        let is_choice =
            |value: &Value| matches!(self.frame.meanings.get(value), Some(Meaning::Choice(..)));
        let operand = ir.operands(op).iter().copied().find(is_choice)?;
        let is_inlined = fir::callee(ir, op).is_some_and(|name| name.starts_with("_Q"));
        let is_update = matches!(ir.kind(op), acc::ATOMIC_UPDATE | omp::ATOMIC_UPDATE);
        (is_update || ir.regions(op).len() == 0 && !is_inlined).then_some(operand)
    }

    /// Translates `op` for each meaning that `operand` may have, and gives its results.
    pub(super) fn for_each_option(&mut self, op: Op, operand: Value) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let choice = self.meaning(operand)?;
        let Meaning::Choice(selector, options) = &choice else {
            unreachable!("it has been chosen")
        };
        let has_no_effect = only_describes(ir, op)
            || matches!(
                ir.kind(op),
                fir::CONVERT | fir::IS_PRESENT | fir::BOX_ELESIZE
            )
            || fir::callee(ir, op) == Some("_FortranAIsContiguous");
        let results = if has_no_effect {
            self.side_by_side(op, operand, *selector, options)?
        } else {
            let joins = self.joins(op)?;
            self.in_branches(op, operand, *selector, options, &joins)?;
            self.joined(&joins)?
        };
        self.frame.meanings.insert(operand, choice);
        Ok(results)
    }

    fn with_option(&mut self, op: Op, operand: Value, option: &Meaning) -> Result<Vec<Meaning>> {
        self.frame.meanings.insert(operand, option.clone());
        self.op(op)?;
        let results = self.fir().results(op);
        results.map(|result| self.meaning(result)).collect()
    }

    fn is_selected(&mut self, selector: Value, number: i64) -> Value {
        self.e
            .compute(|b| b.cmpi_int(IntPredicate::Eq, selector, number))
    }

    fn side_by_side(
        &mut self,
        op: Op,
        operand: Value,
        selector: Value,
        options: &[(i64, Meaning)],
    ) -> Result<Vec<Meaning>> {
        let mut all = vec![Vec::new(); self.fir().results(op).len()];
        for (number, option) in options {
            let is_selected = self.is_selected(selector, *number);
            self.conditions.push(is_selected);
            let results = self.with_option(op, operand, option)?;
            self.conditions.pop();
            for (list, result) in all.iter_mut().zip(results) {
                list.push((*number, result));
            }
        }
        Ok(all
            .into_iter()
            .map(|options| self.one_of(selector, options))
            .collect())
    }

    /// Numbers can be selected at once.
    pub(super) fn one_of(&mut self, selector: Value, options: Vec<(i64, Meaning)>) -> Meaning {
        let mut chosen = options[0].1.clone();
        for (number, option) in &options[1..] {
            chosen = match (option, chosen) {
                (Meaning::Nothing, Meaning::Nothing) => Meaning::Nothing,
                (Meaning::Data(then), Meaning::Data(otherwise)) => {
                    let is_selected = self.is_selected(selector, *number);
                    self.select_data(is_selected, then.clone(), otherwise)
                }
                _ => return Meaning::Choice(selector, options),
            };
        }
        chosen
    }

    fn in_branches(
        &mut self,
        op: Op,
        operand: Value,
        selector: Value,
        options: &[(i64, Meaning)],
        joins: &[Join],
    ) -> Result<()> {
        let ((number, option), others) = options.split_first().expect("a choice has options");
        if others.is_empty() {
            let results = self.with_option(op, operand, option)?;
            return self.give(joins, results);
        }
        let is_selected = self.is_selected(selector, *number);
        self.either(is_selected, &mut |this, branch| {
            let options = [&options[..1], others][branch];
            this.in_branches(op, operand, selector, options, joins)
        })
    }

    /// An `scf.if` without results. `fill` is told the number of the branch.
    pub(super) fn either(
        &mut self,
        condition: Value,
        fill: &mut dyn FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let new = self
            .e
            .b()
            .insert(NewOp::new(scf::IF).operands(&[condition]).regions(2));
        for branch in [0, 1] {
            let (block, _) = self.e.b().open_region(new, branch, &[]);
            self.inside(block, |this| fill(this, branch))?;
            self.e.b().at_end(block).statement(scf::YIELD, &[]);
        }
        Ok(())
    }

    /// A variable for each result of `op`.
    pub(super) fn joins(&mut self, op: Op) -> Result<Vec<Join>> {
        let mut joins = Vec::new();
        for result in self.fir().results(op) {
            let ty = self.type_of(result);
            let is_handle = fir::callee(self.fir(), op).is_some() && ty.target().is_some();
            joins.push(if is_handle {
                Join::Nothing
            } else if ty.target().is_some() {
                let any = FirType::Number(Type::I8);
                Join::Place(self.local_root(&any, &[])?, ty.is_box())
            } else {
                let types = self.scalars_of(&ty)?;
                let zeros: Values = types.into_iter().map(|ty| self.e.zero(ty)).collect();
                Join::Data(
                    zeros
                        .into_iter()
                        .map(|it| self.e.cell(self.e.position, it))
                        .collect(),
                )
            });
        }
        Ok(joins)
    }

    /// Ends a branch with these results.
    pub(super) fn give(&mut self, joins: &[Join], results: Vec<Meaning>) -> Result<()> {
        for (join, result) in joins.iter().zip(results) {
            match (join, result) {
                (Join::Data(variables), Meaning::Data(values)) => {
                    for (&variable, value) in variables.iter().zip(values) {
                        self.e.b().store(value, variable, &[]);
                    }
                }
                (Join::Place(cell, _), place) => self.store_place(place, cell)?,
                (Join::Nothing, _) => {}
                _ => return Err(self.varying_pointer()),
            }
        }
        Ok(())
    }

    fn store_place(&mut self, place: Meaning, cell: &View) -> Result<()> {
        let content = match place {
            Meaning::Descriptor(descriptor) => descriptor,
            Meaning::Pointer(pointer) => pointer.into(),
            Meaning::Choice(selector, mut others) => {
                let (number, first) = others.remove(0);
                if others.is_empty() {
                    return self.store_place(first, cell);
                }
                let is_selected = self.is_selected(selector, number);
                let places = [first, Meaning::Choice(selector, others)];
                return self.either(is_selected, &mut |this, branch| {
                    this.store_place(places[branch].clone(), cell)
                });
            }
            _ => return Err(self.varying_pointer()),
        };
        self.store_descriptor(content, Pointer::View(cell.clone()))
    }

    /// The results, after the branches.
    pub(super) fn joined(&mut self, joins: &[Join]) -> Result<Vec<Meaning>> {
        let read = |join: &Join| match join {
            Join::Data(variables) => {
                let values = variables.iter().map(|&it| self.e.b().load(it, &[]));
                Ok(Meaning::Data(values.collect()))
            }
            Join::Place(cell, true) => self.read_cell(cell),
            Join::Place(cell, false) => Ok(self
                .read_cell(cell)?
                .map_descriptors(&|it| Meaning::Pointer(it.pointer))),
            Join::Nothing => Ok(Meaning::Nothing),
        };
        joins.iter().map(read).collect()
    }
}
