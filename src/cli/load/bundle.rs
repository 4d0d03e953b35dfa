//! Making a bundle ready to run.

use std::collections::{BTreeSet, HashSet};

use gangplank::driver;
use gangplank_abi::bundle::Bundle;
use gangplank_abi::{Dispatch, Kernel, Offload, Operand, Program};
use gangplank_frontend::dialects::gangplank::OFFLOAD;
use gangplank_frontend::dialects::gpu;
use gangplank_frontend::print::{List, Quoted, SymbolName};
use gangplank_frontend::{Attr, Diagnostic, Module, Op, Source};
use gangplank_runtime::raw::{Choice, Device, load_bundle};

use super::Loaded;
use crate::Failure;
use crate::files::InputFile;

/// On the declaration of an offload: the numbers of the arguments that it may write.
pub const WRITES: &str = "gangplank.writes";

/// For a run that needs the program itself. `consequence` ends the sentence "the bundle is
/// stripped, so".
pub fn refuse_stripped(file: &InputFile, consequence: &str) -> Result<(), Failure> {
    match file.is_bundle() && Bundle::read(&file.bytes).is_ok_and(|bundle| bundle.source.is_none())
    {
        true => Err(stripped(file, consequence)),
        false => Ok(()),
    }
}

fn stripped(file: &InputFile, consequence: &str) -> Failure {
    file.failure(format!(
        "the bundle is stripped, so {consequence}\n\
         help: compile it without --strip, or run one offload on a device with --entry (`gangplank inspect` lists them)"
    ))
}

pub fn load<T>(
    file: &InputFile,
    device: Option<Device>,
    choice: Choice,
    prepare: impl FnOnce(&Source, &mut Module) -> Result<T, Failure>,
) -> Result<(Loaded, T), Failure> {
    let bundle = Bundle::read(&file.bytes).map_err(|error| file.failure(error))?;
    let executable = device
        .as_ref()
        .map(|device| load_bundle(&bundle, device, choice));
    let executable = executable
        .transpose()
        .map_err(|error| file.failure(error))?;
    let text = match (bundle.source, bundle.builds.first()) {
        (Some(bytes), _) => String::from_utf8_lossy(bytes).into_owned(),
        (None, Some(build)) if device.is_some() => {
            declarations(&bundle.program(build).map_err(|error| file.failure(error))?)
        }
        (None, _) => return Err(stripped(file, "the CPU reference has nothing to run")),
    };
    let source = Source::new(format!("{}/program.mlir", file.name), text);
    let located = |error| Failure::located(&source, &error);
    let mut module = driver::read(&source).map_err(located)?;
    let launches_before = launches(&module);
    let prepared = prepare(&source, &mut module)?;
    if device.is_none() {
        driver::refuse_without_device(&module).map_err(located)?;
    } else if let Some(&launch) = launches(&module).difference(&launches_before).next() {
        call_offload_instead(&mut module, launch).map_err(located)?;
    }
    Ok((
        Loaded {
            source,
            module,
            device: device.zip(executable),
        },
        prepared,
    ))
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
        let error = Diagnostic::new(
            ir.loc(launch),
            "in a bundle, --grid needs a kernel whose name nothing else has",
        );
        return Err(error.with_help("run the source file instead"));
    }
    driver::outline(module, &mut |_| {})
}

/// All the host program that a stripped bundle has: a function for each offload.
fn declarations(program: &Program) -> String {
    let declare = |offload: &Offload| {
        let symbol = SymbolName(&offload.name);
        let name = Quoted(&offload.name);
        let results: Vec<_> = offload.result_types().collect();
        let signature = format!(
            "{symbol}({}) -> ({})",
            List(&offload.arguments),
            List(&results)
        );
        let written: BTreeSet<u32> = offload
            .dispatches
            .iter()
            .flat_map(|it| written(it, &program.kernels))
            .collect();
        let written = if written.is_empty() {
            String::new()
        } else {
            format!(": {}", List(&written))
        };
        format!(
            "func.func private {signature} attributes {{{OFFLOAD} = {name}, {WRITES} = array<i64{written}>}}\n"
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
