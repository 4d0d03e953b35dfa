//! Calling a function of an MLIR program on arrays.

mod output;
mod values;

use std::io::Write;

use gangplank_frontend::{Diagnostic, Loc, Module, Result, layout};
use gangplank_host_compiler::written;
use gangplank_interpreter::{Interpreter, Value};

pub(super) use self::output::Output;
use self::values::Crossing;
use super::array::Array;
use super::entry::{DEFAULT_ENTRY, Entry, functions};
use super::parameter::Inputs;

/// An entry with its arguments, which can be run any number of times.
pub struct Call {
    pub(super) entry: Entry,
    loc: Loc,
    arguments: Vec<(Crossing, Array)>,
    /// The type of each result, or why it can't be an output.
    results: Vec<Result<Crossing, String>>,
    /// The numbers of the memref arguments that the code may store to.
    written: Vec<usize>,
    /// For a shader, what it offers in place of those.
    pub(super) shader_outputs: Option<Vec<Output>>,
}

impl Call {
    /// `module` is what the interpreter will run.
    pub(super) fn new(entry: Entry, module: &Module, inputs: &dyn Inputs) -> Result<Self> {
        let title = &entry.title;
        let ir = &module.ir;
        let found = functions(module).find(|it| it.0 == entry.function);
        let (_, op) = found.ok_or_else(|| {
            Diagnostic::new(Loc::UNKNOWN, format!("{title} is not in the host program"))
        })?;
        let signature = ir.function_type(op);
        let loc = ir.loc(op);
        let refuse = |message| Diagnostic::new(loc, message);
        let crossing = |what: &str, (number, &ty)| {
            let place = format!("{what} {number} of {title} (`{ty}`)");
            Crossing::of(ty, layout::index_bits(ir, op), &place)
                .ok_or(format!("{place} has a type that numpy lacks"))
        };

        let arguments = signature.inputs.iter().enumerate();
        let crossings = arguments.map(|argument| crossing("argument", argument));
        let crossings = crossings.collect::<Result<Vec<_>, _>>().map_err(refuse)?;
        let parameter = |number: usize| crossings[number].parameter(argument_name(number));
        let parameters: Vec<_> = (0..crossings.len()).map(parameter).collect();
        let arrays = inputs.read(title, &parameters, 0..parameters.len());
        let arrays = arrays.map_err(refuse)?.into_iter().flatten();
        let results = signature.results.iter().enumerate();
        Ok(Self {
            arguments: crossings.into_iter().zip(arrays).collect(),
            results: results.map(|result| crossing("result", result)).collect(),
            entry,
            loc,
            shader_outputs: None,
            written: written::arguments(ir, op),
        })
    }

    /// The names of what a run can give: its results, and then the arguments that it writes.
    pub fn offered(&self) -> Vec<Vec<String>> {
        if let Some(outputs) = &self.shader_outputs {
            return outputs.iter().map(|it| it.names.clone()).collect();
        }
        let results = (0..self.results.len()).map(|number| format!("result{number}"));
        results
            .chain(self.written.iter().copied().map(argument_name))
            .map(|name| vec![name])
            .collect()
    }

    /// How many results are printed where no output is asked for. What `@main` returns is not the
    /// program's output.
    pub fn printed_results(&self) -> usize {
        if self.entry.function == DEFAULT_ENTRY {
            0
        } else {
            self.results.iter().take_while(|it| it.is_ok()).count()
        }
    }

    /// Runs the whole program on fresh copies of the inputs, and gives the `wanted` ones of
    /// [`Call::offered`].
    pub(super) fn run(
        &self,
        interpreter: &mut Interpreter,
        wanted: &[usize],
        output: &mut dyn Write,
    ) -> Result<Vec<Array>> {
        let refuse = |message| Diagnostic::new(self.loc, message);
        for &number in wanted {
            if let Some(Err(cause)) = self.results.get(number) {
                return Err(refuse(cause.clone()));
            }
        }
        let arguments = self
            .arguments
            .iter()
            .map(|(crossing, array)| crossing.to_value(array, interpreter));
        let arguments = arguments
            .collect::<Result<Vec<Value>, _>>()
            .map_err(refuse)?;
        let results = interpreter.call(&self.entry.function, &arguments, output)?;

        let fetch = |&number: &usize| {
            if let Some(result) = results.get(number) {
                return self.results[number].clone()?.to_array(result, interpreter);
            }
            let output = self.shader_outputs.as_ref().map(|all| &all[number]);
            let argument =
                output.map_or_else(|| self.written[number - results.len()], |it| it.argument);
            let (crossing, input) = &self.arguments[argument];
            let mut array = crossing.to_array(&arguments[argument], interpreter)?;
            // A signless argument comes back with the signedness that it was given in.
            array.dtype = input.dtype;
            Ok(match output {
                Some(output) => output.take_from(array),
                None => array,
            })
        };
        let arrays: Result<_, String> = wanted.iter().map(fetch).collect();
        let arrays = arrays.map_err(refuse)?;
        interpreter.destruct(output).map(|()| arrays)
    }
}

fn argument_name(number: usize) -> String {
    format!("arg{number}")
}
