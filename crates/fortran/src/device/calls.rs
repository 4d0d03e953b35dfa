//! Calls of procedures, which are all inlined.

use gangplank_frontend::dialects::{func, scf};
use gangplank_frontend::{Attr, Ir, NewOp, Op, Result, Value, Values};

use super::value::Meaning;
use super::{Frame, Translator};
use crate::fir::{self, build, source_name};

/// Only recursion nests calls this deep.
const MAX_DEPTH: usize = 64;

impl Translator<'_> {
    pub(super) fn call(&mut self, op: Op) -> Result<Vec<Meaning>> {
        let ir = self.fir();
        let name = fir::callee(ir, op).ok_or_else(|| {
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
        let name = source_name(name);
        let error = self.refusal(format!("`{name}` is called on the device, but {lack}"));
        Err(error.with_help(
            "give it `!$acc routine` or `!$omp declare target`, and compile its file with \
             `gangplank fc` and the same flags",
        ))
    }

    /// The procedure that `!$acc routine bind` has device code call instead.
    fn bound_name(&self, name: &str) -> Option<String> {
        let ir = self.fir();
        let routine = self.units.get(self.frame.unit).routine(name)?;
        let first = |list| fir::list(ir, routine, list).first();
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
        let mut inner = Frame::new(unit, self.frame.callers + 1);
        let parameters = callee.arguments(entry).iter().copied();
        inner.meanings.extend(parameters.zip(arguments));
        let is_in_place = self
            .lend_result(call, callee, function, &mut inner)
            .is_some();
        let results = if is_in_place { &[] } else { &results[..] };
        let has_branches = callee.blocks(body).len() > 1;
        let types = self.data_types(if has_branches { results } else { &[] })?;
        let caller = std::mem::replace(&mut self.frame, inner);
        let loc = self.e.loc;
        let returned = if has_branches {
            let holder = NewOp::new(scf::EXECUTE_REGION).results(&types).regions(1);
            let holder = self.e.b().insert(holder);
            self.fill_region(holder, 0, body, scf::YIELD, &types)?;
            self.frame = caller;
            self.group(results, &self.e.ir.results(holder).collect::<Values>())?
        } else {
            let returned = self.straight_line(entry);
            (self.frame, self.e.loc) = (caller, loc);
            returned?
        };
        Ok(if is_in_place {
            vec![Meaning::Nothing]
        } else {
            returned
        })
    }

    /// Makes the array in which the caller would save a function's result the function's own
    /// variable.
    fn lend_result(&self, call: Op, callee: &Ir, function: Op, inner: &mut Frame) -> Option<()> {
        let ir = self.fir();
        let is_array = |&result: &Value| !self.type_of(result).extents().is_empty();
        let result = ir.results(call).next().filter(is_array)?;
        let save = fir::users(ir, result, fir::SAVE_RESULT).next()?;
        let array = self.frame.meanings.get(&ir.named_operand(save, "memref"))?;
        let exits = callee.collect(function, |op| callee.kind(op) == func::RETURN);
        let load = |exit| callee.defined_by(*callee.operands(exit).first()?, fir::LOAD);
        let loads: Vec<Op> = exits.into_iter().map(load).collect::<Option<_>>()?;
        let variable = callee.named_operand(*loads.first()?, "memref");
        let memory = fir::made_from(callee, variable, fir::DECLARE)?;
        let alloca = callee.defined_by(memory, fir::ALLOCA)?;
        inner.meanings.insert(memory, array.clone());
        for &load in &loads {
            let nothing = Meaning::Data(Values::new());
            inner.meanings.insert(callee.result(load), nothing);
        }
        inner.skipped.extend(loads.into_iter().chain([alloca]));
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
        let core = &self.e.ir;
        let is_named = |op| core.symbol_name(op) == Some(name);
        if !core.children(self.e.module).any(is_named) {
            let function = build::function(name, core.types(&arguments), types.clone());
            let declaration = function.attr("sym_visibility", Attr::string("private"));
            self.e.in_module().insert(declaration);
        }
        let new = NewOp::new(func::CALL).attr("callee", Attr::symbol(&[name]));
        let new = self.e.b().insert(new.operands(&arguments).results(&types));
        self.results_of(call, new)
    }
}
