//! Calling a function or kernel of an MLIR program with the inputs of the command line.

mod kernel;
mod values;
mod written;

use std::ffi::OsString;
use std::io::Write;

use gangplank_frontend::dialects::func;
use gangplank_frontend::{Diagnostic, Loc, Module, Op, Result, Source, layout};
use gangplank_interpreter::{Interpreter, Value};

use self::values::Crossing;
use crate::Failure;
use crate::data::{self, Array};

const DEFAULT_ENTRY: &str = "main";

#[derive(clap::Args)]
#[command(next_help_heading = "What to run")]
pub struct CallOptions {
    /// The function, kernel or shader entry point [default: main, or the only kernel or entry
    /// point]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The next argument: a .npy file, a number, a list (1,2,3), or SHAPE:NUMBERS (64x3:0). NAME=X
    /// is the one so named
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_hint = clap::ValueHint::FilePath)]
    pub input: Vec<OsString>,
    /// Launch a kernel or shader with this many blocks
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    pub grid: Option<[u32; 3]>,
    /// The threads in a block, where the kernel doesn't state them
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes, requires = "grid")]
    pub block: Option<[u32; 3]>,
}

fn sizes(text: &str) -> Result<[u32; 3], String> {
    let given: Result<Vec<i32>, _> = text
        .split([',', 'x'])
        .map(|size| size.trim().parse())
        .collect();
    let given = given
        .ok()
        .filter(|sizes| sizes.len() <= 3 && sizes.iter().all(|&size| size > 0));
    let given = given.ok_or_else(|| {
        format!(
            "expected one to three sizes from 1 to {}, as in 64 or 16,16",
            i32::MAX
        )
    })?;
    Ok(std::array::from_fn(|axis| {
        given.get(axis).map_or(1, |&size| size as u32)
    }))
}

/// The host function that a run calls.
pub struct Entry {
    function: String,
    /// What messages call it: for a bare kernel, not the function that was made to launch it.
    title: String,
}

impl CallOptions {
    /// Finds what to run in a module that has not been compiled. A bare kernel is given a function
    /// that launches it.
    pub fn entry(&self, source: &Source, module: &mut Module) -> Result<Entry, Failure> {
        let name = self
            .entry
            .as_deref()
            .map(|name| name.strip_prefix('@').unwrap_or(name));
        let entry = match self.grid {
            Some(grid) => kernel::add_launcher(module, name, grid, self.block),
            None => function_entry(module, name.unwrap_or(DEFAULT_ENTRY)),
        };
        entry.map_err(|error| Failure::located(source, &error))
    }
}

fn functions(Module { ir, root }: &Module) -> impl Iterator<Item = (&str, Op)> {
    ir.children(*root)
        .filter(|&op| ir.kind(op) == func::FUNC)
        .filter_map(|op| Some((ir.symbol_name(op)?, op)))
}

fn function_entry(module: &Module, name: &str) -> Result<Entry> {
    let Module { ir, root } = module;
    if functions(module).any(|function| function.0 == name) {
        return Ok(Entry {
            function: name.to_owned(),
            title: format!("`@{name}`"),
        });
    }
    if let Some(&kernel) = kernel::named(module, Some(name)).first() {
        let error = Diagnostic::new(
            ir.loc(kernel),
            format!("`@{name}` is a kernel, so it needs a grid"),
        );
        return Err(error.with_help("launch it with --grid and --block"));
    }
    let error = Diagnostic::new(
        ir.loc(*root),
        format!("there is no function `@{name}` to run"),
    );
    let defined: Vec<&str> = functions(module)
        .filter(|it| ir.entry(ir.region(it.1, 0)).is_some())
        .map(|it| it.0)
        .collect();
    Err(match defined[..] {
        [] if kernel::named(module, None).is_empty() => error,
        [] => error.with_help("launch a kernel with --grid and --block"),
        _ => error.with_help(format!("choose one with --entry: {}", abridged(&defined))),
    })
}

fn abridged(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    format!(
        "{}{}",
        shown.join(", "),
        if names.len() > SHOWN { ", ..." } else { "" }
    )
}

/// An entry with its inputs, which can be run any number of times.
pub struct Call {
    function: String,
    loc: Loc,
    arguments: Vec<(Crossing, Array)>,
    /// The type of each result, or why it can't be an output.
    results: Vec<Result<Crossing, String>>,
    /// The numbers of the memref arguments that the code may store to.
    written: Vec<usize>,
}

impl Call {
    /// `module` is what the interpreter will run.
    pub fn new(entry: Entry, module: &Module, inputs: &[OsString]) -> Result<Self> {
        let Entry { function, title } = entry;
        let ir = &module.ir;
        let found = functions(module).find(|it| it.0 == function).map(|it| it.1);
        let op = found.ok_or_else(|| {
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

        let crossings = signature
            .inputs
            .iter()
            .enumerate()
            .map(|input| crossing("argument", input));
        let crossings = crossings.collect::<Result<Vec<_>, _>>().map_err(refuse)?;
        let parameters: Vec<_> = crossings
            .iter()
            .enumerate()
            .map(|(number, it)| it.parameter(argument_name(number)))
            .collect();
        let assigned = data::assign(inputs, &parameters, &title).map_err(refuse)?;
        let arrays = assigned
            .into_iter()
            .flatten()
            .zip(&parameters)
            .map(|(input, parameter)| input.read(parameter));
        let arrays = arrays.collect::<Result<Vec<_>, _>>().map_err(refuse)?;
        Ok(Self {
            function,
            loc,
            arguments: crossings.into_iter().zip(arrays).collect(),
            results: signature
                .results
                .iter()
                .enumerate()
                .map(|result| crossing("result", result))
                .collect(),
            written: written::arguments(ir, op),
        })
    }

    /// The names of what a run can give: its results, and then the arguments that it writes.
    pub fn offered(&self) -> Vec<Vec<String>> {
        let results = (0..self.results.len()).map(|number| format!("result{number}"));
        results
            .chain(self.written.iter().copied().map(argument_name))
            .map(|name| vec![name])
            .collect()
    }

    /// How many results are printed where no output is asked for. What `@main` returns is not the
    /// program's output.
    pub fn printed_results(&self) -> usize {
        if self.function == DEFAULT_ENTRY {
            0
        } else {
            self.results.iter().take_while(|it| it.is_ok()).count()
        }
    }

    /// Runs the whole program on fresh copies of the inputs, and gives the `wanted` ones of
    /// [`Call::offered`].
    pub fn run(
        &self,
        interpreter: &mut Interpreter,
        wanted: &[usize],
        output: &mut dyn Write,
    ) -> Result<Vec<Array>> {
        let refuse = |message| Diagnostic::new(self.loc, message);
        if let Some(cause) = wanted
            .iter()
            .find_map(|&number| self.results.get(number)?.as_ref().err())
        {
            return Err(refuse(cause.clone()));
        }
        let arguments = self
            .arguments
            .iter()
            .map(|(crossing, array)| crossing.to_value(array, interpreter));
        let arguments = arguments
            .collect::<Result<Vec<Value>, _>>()
            .map_err(refuse)?;
        let results = interpreter.call(&self.function, &arguments, output)?;

        let fetch = |&number: &usize| match number
            .checked_sub(results.len())
            .map(|later| self.written[later])
        {
            None => self.results[number]
                .clone()?
                .to_array(&results[number], interpreter),
            Some(argument) => {
                let (crossing, input) = &self.arguments[argument];
                crossing
                    .to_array(&arguments[argument], interpreter)
                    .map(|array| Array {
                        dtype: input.dtype,
                        ..array
                    })
            }
        };
        let arrays = wanted
            .iter()
            .map(fetch)
            .collect::<Result<_, _>>()
            .map_err(refuse)?;
        interpreter.destruct(output).map(|()| arrays)
    }
}

fn argument_name(number: usize) -> String {
    format!("arg{number}")
}
