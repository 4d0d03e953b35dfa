//! A session for a bundle, whose kernels are compiled already. Its host code is the outlined
//! program that it keeps as text, unless it is *stripped* of that.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use gangplank_abi::bundle::Bundle;
use gangplank_abi::{Dispatch, Kernel, Offload, Operand, Program};
use gangplank_driver as driver;
use gangplank_frontend::dialects::gangplank::OFFLOAD;
use gangplank_frontend::dialects::gpu;
use gangplank_frontend::print::{List, Quoted, SymbolName};
use gangplank_frontend::{Attr, Diagnostic, Module, Op, Source};
use gangplank_runtime::raw::{Choice, Device, load_bundle};

use super::call::WRITES;
use super::entry::{Entry, Selection};
use super::{Parsed, Result, Session, Settings};
use crate::error::{Error, Locate};

/// For a run that needs the program itself. `consequence` ends the sentence "the bundle is
/// stripped, so".
pub fn refuse_stripped(name: &str, bytes: &[u8], consequence: &str) -> Result<()> {
    match Bundle::read(bytes) {
        Ok(Bundle { source: None, .. }) => Err(stripped(name, consequence)),
        _ => Ok(()),
    }
}

fn stripped(name: &str, consequence: &str) -> Error {
    Error::new(format!(
        "{name}: the bundle is stripped, so {consequence}\n\
         help: compile it without --strip, or run one offload on a device with --entry \
         (`gangplank inspect` lists them)"
    ))
}

impl Session {
    /// Loads the bundle that messages call `name`, and finds what to run in it.
    pub fn from_bundle(
        name: &str,
        bytes: &[u8],
        device: Option<Device>,
        choice: Choice,
        selection: Selection,
    ) -> Result<(Self, Entry)> {
        let refuse = |cause: &dyn Display| Error::new(format!("{name}: {cause}"));
        let bundle = Bundle::read(bytes).map_err(|error| refuse(&error))?;
        let executable = device.as_ref().map(|it| load_bundle(&bundle, it, choice));
        let executable = executable.transpose().map_err(|error| refuse(&error))?;
        let text = match (bundle.source, bundle.builds.first()) {
            (Some(bytes), _) => String::from_utf8_lossy(bytes).into_owned(),
            (None, Some(build)) if device.is_some() => {
                declarations(&bundle.program(build).map_err(|error| refuse(&error))?)
            }
            (None, _) => return Err(stripped(name, "the CPU reference has nothing to run")),
        };
        let mut parsed = Parsed::read(Source::new(format!("{name}/program.mlir"), text))?;
        let launches_before = launches(&parsed.module);
        let entry = parsed.select(selection)?;
        let Parsed { source, module } = &mut parsed;
        if device.is_none() {
            driver::refuse_without_device(module).locate(source)?;
        } else if let Some(&launch) = launches(module).difference(&launches_before).next() {
            call_offload_instead(module, launch).locate(source)?;
        }
        let session = Self::loaded(parsed, device.zip(executable), Settings::default());
        Ok((session, entry))
    }
}

fn launches(Module { ir, root }: &Module) -> HashSet<Op> {
    ir.collect(*root, |op| ir.kind(op) == gpu::LAUNCH_FUNC)
        .into_iter()
        .collect()
}

/// For a launch that `--grid` has added. The kernel's offload has the kernel's name, unless
/// something else took that.
fn call_offload_instead(module: &mut Module, launch: Op) -> Result<(), Diagnostic> {
    let ir = &module.ir;
    let kernel = ir.attr(launch, "kernel");
    let name = kernel
        .and_then(Attr::as_symbol)
        .and_then(|path| path.last())
        .map(|name| &**name);
    let launches_it = |op| {
        ir.children(op)
            .any(|inner| ir.attr(inner, "kernel") == kernel)
    };
    let has_name = |op| match ir.kind(op) {
        gpu::FUNC => ir.symbol_name(op) == name,
        _ => ir.attr(op, OFFLOAD).and_then(Attr::as_str) == name && !launches_it(op),
    };
    if ir.collect(module.root, has_name).len() > 1 {
        let problem = "in a bundle, --grid needs a kernel whose name nothing else has";
        let error = Diagnostic::new(ir.loc(launch), problem);
        return Err(error.with_help("run the source file instead"));
    }
    driver::outline(module).map(drop)
}

/// All the host program that a stripped bundle has: a function for each offload.
fn declarations(program: &Program) -> String {
    let declare = |offload: &Offload| {
        let symbol = SymbolName(&offload.name);
        let name = Quoted(&offload.name);
        let results: Vec<_> = offload.result_types().collect();
        let inputs = List(&offload.arguments);
        let results = List(&results);
        let dispatches = offload.dispatches.iter();
        let written = dispatches.flat_map(|dispatch| written(dispatch, &program.kernels));
        let written: BTreeSet<u32> = written.collect();
        let colon = if written.is_empty() { "" } else { ": " };
        format!(
            "func.func private {symbol}({inputs}) -> ({results}) \
             attributes {{{OFFLOAD} = {name}, {WRITES} = array<i64{colon}{}>}}\n",
            List(&written)
        )
    };
    program.offloads.iter().map(declare).collect()
}

/// The arguments of its offload that a dispatch binds for writing.
fn written<'a>(dispatch: &'a Dispatch, kernels: &'a [Kernel]) -> impl Iterator<Item = u32> + 'a {
    let variants = kernels
        .get(dispatch.kernel as usize)
        .into_iter()
        .flat_map(|kernel| &kernel.variants);
    let bindings = variants
        .flat_map(|variant| &variant.bindings)
        .filter(|binding| binding.writable);
    bindings
        .flat_map(|binding| &binding.arguments)
        .filter_map(|&number| match dispatch.operands.get(number as usize)? {
            Operand::Buffer(argument) => Some(*argument),
            Operand::Scalar(_) | Operand::Scratch(_) => None,
        })
}
