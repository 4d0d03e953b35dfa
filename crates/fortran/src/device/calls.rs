//! Calls of procedures, which are all inlined.

use gangplank_frontend::dialects::{func, scf};
use gangplank_frontend::{Attr, Ir, NewOp, Op, Result, Type, Values};

use super::control::Exit;
use super::designators::source_name;
use super::value::Meaning;
use super::{Frame, Translator};
use crate::fir;

/// Only recursion nests calls this deep.
const MAX_DEPTH: usize = 64;

impl Translator<'_> {
    pub(super) fn call(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let name = fir::symbol(ir, op, "callee").ok_or_else(|| {
            self.refusal("device code can't call through a procedure pointer or a dummy procedure")
        })?;
        let bound = self.bound_name(name);
        let name = bound.as_deref().unwrap_or(name);
        if let Some((unit, function)) = self.units.definition(self.frame.unit, name) {
            return self.inline(op, unit, function);
        }
        if name.starts_with("omp_") || name == "acc_on_device" {
            return self.ask_where_it_runs(op, name);
        }
        let declaration = self.units.get(self.frame.unit).symbol(name);
        if !name.starts_with("_Q")
            && declaration.is_some_and(|declaration| ir.attr(declaration, "fir.runtime").is_some())
        {
            return self.intrinsic(op, name).map(Vec::from_iter);
        }
        self.lacks_routine = true;
        let lack = match self.units.overrider(name) {
            Some(file) => format!(
                "the linker takes it from {file}, which has no version of it for the device"
            ),
            None => "no file has a version of it for the device".into(),
        };
        Err(self
            .refusal(format!("`{}` is called on the device, but {lack}", source_name(name)))
            .with_help("give it `!$acc routine` or `!$omp declare target`, and compile its file with `gangplank fc` and the same flags"))
    }

    /// The procedure that `!$acc routine bind` has device code call instead.
    fn bound_name(&self, name: &str) -> Option<String> {
        let ir = self.fir();
        let routine = self.units.get(self.frame.unit).routine(name)?;
        let first = |list| ir.attr(routine, list)?.as_array()?.first();
        if let Some(symbol) = first("bindIdName").and_then(Attr::as_symbol) {
            return symbol.last().map(ToString::to_string);
        }
        // A string is the name as the linker would see it, or else as Fortran spells it.
        let text = first("bindStrName")?.as_str()?;
        Some(if self.units.definition(self.frame.unit, text).is_some() {
            text.into()
        } else {
            format!("_QP{}", text.trim_end_matches('_'))
        })
    }

    fn inline(&mut self, call: Op, unit: usize, function: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let results: Values = ir.results(call).collect();
        let arguments = ir
            .operands(call)
            .iter()
            .map(|&operand| self.meaning(operand))
            .collect::<Result<Vec<_>>>()?;
        let callee = &self.units.get(unit).ir;
        let body = callee.region(function, 0);
        let entry = callee.body(function);
        if self.frame.callers >= MAX_DEPTH {
            return Err(self.refusal("device code can't be recursive"));
        }
        if arguments.len() != callee.arguments(entry).len() {
            return Err(
                self.refusal("this call has another number of arguments than the procedure")
            );
        }
        let meanings = callee
            .arguments(entry)
            .iter()
            .copied()
            .zip(arguments)
            .collect();
        let mut inner = Frame {
            unit,
            meanings,
            callers: self.frame.callers + 1,
            skipped: Vec::new(),
        };
        let is_in_place = self
            .lend_result(call, callee, function, &mut inner)
            .is_some();
        let results = if is_in_place { &[] } else { &results[..] };
        let types = if callee.blocks(body).len() > 1 {
            Some(self.data_types(results)?)
        } else {
            None
        };
        let caller = std::mem::replace(&mut self.frame, inner);
        let loc = self.e.loc;
        let Some(types) = types else {
            let returned = self.straight_line(entry);
            (self.frame, self.e.loc) = (caller, loc);
            return returned.map(|returned| {
                if is_in_place {
                    vec![Meaning::Nothing]
                } else {
                    returned
                }
            });
        };
        let holder = self
            .e
            .b()
            .insert(NewOp::new(scf::EXECUTE_REGION).results(&types).regions(1));
        let (block, _) = self.e.b().open_region(holder, 0, &[]);
        self.blocks(
            body,
            block,
            Exit {
                kind: scf::YIELD,
                types: &types,
            },
        )?;
        self.frame = caller;
        if is_in_place {
            return Ok(vec![Meaning::Nothing]);
        }
        self.group(results, &self.e.ir.results(holder).collect::<Values>())
    }

    /// Makes the array in which the caller would save a function's result the function's own
    /// variable.
    fn lend_result(&self, call: Op, callee: &Ir, function: Op, inner: &mut Frame) -> Option<()> {
        let ir = self.fir();
        let result = ir
            .results(call)
            .next()
            .filter(|&result| !self.type_of(result).extents().is_empty())?;
        let save = ir
            .users(result)
            .find(|&user| ir.kind(user) == fir::SAVE_RESULT)?;
        let array = self.frame.meanings.get(&ir.operand(save, 1))?;
        let exits = callee.collect(function, |op| callee.kind(op) == func::RETURN);
        let loads = exits
            .into_iter()
            .map(|exit| callee.defined_by(callee.operand(exit, 0), fir::LOAD));
        let loads = loads.collect::<Option<Vec<Op>>>()?;
        let declare = callee.defined_by(callee.operand(*loads.first()?, 0), fir::DECLARE)?;
        let variable = callee.defined_by(callee.operand(declare, 0), fir::ALLOCA)?;
        inner
            .meanings
            .insert(callee.result(variable), array.clone());
        inner.meanings.extend(
            loads
                .iter()
                .map(|&load| (callee.result(load), Meaning::Data(Values::new()))),
        );
        inner.skipped.extend(loads.into_iter().chain([variable]));
        Some(())
    }

    /// The passes answer `omp_get_thread_num` and its kin.
    fn ask_where_it_runs(&mut self, call: Op, name: &str) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        self.note_threads();
        let results: Values = ir.results(call).collect();
        let refused = self.refusal(format!("device code can't call `{name}`"));
        let arguments = self.all_data(ir.operands(call)).map_err(|_| refused)?;
        let types = self.data_types(&results)?;
        if !self
            .e
            .ir
            .children(self.e.module)
            .any(|op| self.e.ir.symbol_name(op) == Some(name))
        {
            let signature = Attr::Type(Type::function(self.e.ir.types(&arguments), types.clone()));
            let function = NewOp::new(func::FUNC)
                .attr("sym_name", Attr::string(name))
                .attr("function_type", signature);
            self.e.in_module().insert(
                function
                    .attr("sym_visibility", Attr::string("private"))
                    .regions(1),
            );
        }
        let new = self.e.b().insert(
            NewOp::new(func::CALL)
                .attr("callee", Attr::symbol(&[name]))
                .operands(&arguments)
                .results(&types),
        );
        self.group(&results, &self.e.ir.results(new).collect::<Values>())
    }
}
