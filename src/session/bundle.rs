//! A session for a bundle, whose kernels are compiled already.
//!
//! A whole bundle keeps the outlined program as text, and runs as a source file does from there on.
//! For one that is *stripped* of that, a module is made up that only declares what can be called.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::iter::repeat;

use gangplank_abi::Program;
use gangplank_abi::bundle::Bundle;
use gangplank_abi::host::{HostCode, Role};
use gangplank_driver as driver;
use gangplank_frontend::dialects::gangplank::{CONSTRUCTOR, DESTRUCTOR, OFFLOAD};
use gangplank_frontend::dialects::gpu;
use gangplank_frontend::print::{List, Quoted, SymbolName};
use gangplank_frontend::{Attr, Diagnostic, Module, Op, Source};
use gangplank_host_compiler::written::WRITES;
use gangplank_runtime::raw::{Choice, Device, load_bundle};

use super::entry::{Entry, Selection};
use super::{Parsed, Result, Session, Settings};
use crate::error::{Error, Locate};
use crate::weights::Weights;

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
         help: compile it again without --strip"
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
        let code = bundle.host_code().map_err(|error| refuse(&error))?;
        let text = match (bundle.source, bundle.builds.first()) {
            (Some(bytes), _) => String::from_utf8_lossy(bytes).into_owned(),
            (None, Some(build)) if device.is_some() => {
                // An offload may be named `main` too.
                if code.is_none() && selection.name.is_none() {
                    return Err(stripped(name, "it has no `@main` to run"));
                }
                let program = bundle.program(build).map_err(|error| refuse(&error))?;
                declarations(&program, code.as_ref())
            }
            (None, _) => return Err(stripped(name, "the CPU reference has nothing to run")),
        };
        let weights = Weights::of_bundle(code.as_ref().map_or(&[], |code| &code.globals));
        let mut parsed = Parsed::read(Source::new(format!("{name}/program.mlir"), text))?;
        parsed.use_weights(weights)?;
        let launches_before = launches(&parsed.module);
        let entry = parsed.select(selection)?;
        let Parsed { source, module, .. } = &mut parsed;
        if device.is_none() {
            driver::lower_for_reference(module).locate(source)?;
        } else if let Some(&launch) = launches(module).difference(&launches_before).next() {
            call_offload_instead(module, launch).locate(source)?;
        }
        let mut session = Self::loaded(parsed, device.zip(executable), Settings::default());
        if bundle.source.is_none() {
            session.code = code;
        }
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

/// Declares each function of the host code, and then each offload whose name is still free.
fn declarations(program: &Program, code: Option<&HostCode>) -> String {
    let writes = |written: BTreeSet<u32>| {
        let colon = if written.is_empty() { "" } else { ": " };
        format!("{WRITES} = array<i64{colon}{}>", List(&written))
    };
    let mut text = String::new();
    let mut names = HashSet::new();
    for (code, export) in code.iter().flat_map(|&it| repeat(it).zip(&it.exports)) {
        let symbol = SymbolName(&export.name);
        let signature = code.signature(export);
        let parameters = (0..).zip(&export.parameters);
        let writes = writes(
            parameters
                .filter(|it| it.1.is_written)
                .map(|it| it.0)
                .collect(),
        );
        let role = match export.role {
            Role::Public => String::new(),
            Role::Constructor => format!(", {CONSTRUCTOR}"),
            Role::Destructor => format!(", {DESTRUCTOR}"),
        };
        text += &format!("func.func private {symbol}{signature} attributes {{{writes}{role}}}\n");
        names.insert(&export.name);
    }
    for offload in program
        .offloads
        .iter()
        .filter(|it| !names.contains(&it.name))
    {
        let symbol = SymbolName(&offload.name);
        let name = Quoted(&offload.name);
        let results: Vec<_> = offload.result_types().collect();
        let inputs = List(&offload.arguments);
        let results = List(&results);
        let variants = |number: usize| {
            let kernel = program.kernels.get(number).into_iter();
            kernel.flat_map(|kernel| &kernel.variants).collect()
        };
        let writes = writes(offload.written(variants));
        text += &format!(
            "func.func private {symbol}({inputs}) -> ({results}) \
             attributes {{{OFFLOAD} = {name}, {writes}}}\n"
        );
    }
    match code.map(|code| code.index_bits) {
        None | Some(64) => text,
        Some(bits) => format!(
            "module attributes {{dlti.dl_spec = #dlti.dl_spec<index = {bits} : i64>}} {{\n{text}}}"
        ),
    }
}
