//! `gangplank inspect`.

mod machine_code;

use std::collections::BTreeSet;
use std::path::PathBuf;

use gangplank_abi::bundle::{Build, Bundle};
use gangplank_abi::host::Export;
use gangplank_abi::module::{Requirement, requirements};
use gangplank_abi::{Expr, Kernel, Offload, Program};
use gangplank_frontend::print::List;

use crate::files::{self, InputFile};
use crate::remarks::RemarkOptions;
use crate::target::TargetOptions;
use crate::{Failure, compile};

#[derive(clap::Args)]
pub struct Options {
    /// A bundle; or an MLIR file, for the bundle that it would give; or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    pub driver: machine_code::Options,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let file = InputFile::read(&options.file)?;
    if options.driver.machine_code {
        return machine_code::run(&file, &options.target, &options.driver);
    }
    let (bytes, only) = if file.is_bundle() {
        (&file.bytes, options.target.build_name()?)
    } else {
        let remarks = &RemarkOptions::default();
        let (source, module) = compile::ShaderOptions::default().read(&file)?;
        (
            &compile::bundle(&source, module, &options.target, remarks, false)?,
            None,
        )
    };
    let bundle = Bundle::read(bytes).map_err(|error| file.failure(error))?;
    let holds = if bundle.source.is_some() {
        "with its program"
    } else {
        "stripped"
    };
    let mut lines = vec![format!(
        "bundle of format version {}, from {}, {holds}",
        bundle.version, bundle.generator
    )];
    if let Some(code) = bundle.host_code().map_err(|error| file.failure(error))? {
        let describe = |it: &Export| format!("function {}{}", it.name, code.signature(it));
        let functions: Vec<_> = code.public().map(describe).collect();
        if !functions.is_empty() {
            lines.push(String::new());
            lines.extend(functions);
        }
    }
    let builds: Vec<_> = bundle
        .builds
        .iter()
        .filter(|build| only.is_none_or(|name| name == build.name))
        .collect();
    if let (Some(name), []) = (only, builds.as_slice()) {
        return Err(file.failure(format!("the bundle has no target `{name}`")));
    }
    for (number, build) in builds.into_iter().enumerate() {
        let program = bundle.program(build).map_err(|error| file.failure(error))?;
        // Every build has the same offloads.
        if number == 0 {
            lines.push(String::new());
            lines.extend(program.offloads.iter().map(signature));
        }
        lines.push(String::new());
        lines.extend(describe(build, &program));
    }
    for name in &bundle.newer_builds {
        lines.push(format!("target {name}: needs a newer release of Gangplank"));
    }
    let text: String = lines
        .iter()
        .map(|line| line.replace(char::is_control, "\u{fffd}") + "\n")
        .collect();
    files::print(&text)
}

fn signature(offload: &Offload) -> String {
    let results = match offload.result_types().collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        [only] => format!(" -> {only}"),
        several => format!(" -> ({})", List(several)),
    };
    let argument = |(number, ty)| match offload.names.get::<usize>(number) {
        Some(name) if !name.is_empty() => format!("{name}: {ty}"),
        _ => format!("{ty}"),
    };
    let arguments: Vec<_> = offload.arguments.iter().enumerate().map(argument).collect();
    format!("offload {}({}){results}", offload.name, List(&arguments))
}

fn describe(build: &Build, program: &Program) -> Vec<String> {
    let route = if build.target.device.through_naga {
        "through naga"
    } else {
        "for Vulkan"
    };
    let mut lines = vec![format!("target {}, {route}", build.label())];
    if !program.kernels.is_empty() {
        lines.push(format!("  needs {}", List(&needs(program))));
    }
    for (kernel, block) in program.kernels.iter().zip(planned_blocks(program)) {
        lines.push(describe_kernel(kernel, block));
    }
    lines
}

/// For each kernel, the block that a plan launches it with, if that is constant.
fn planned_blocks(program: &Program) -> Vec<Option<[u32; 3]>> {
    let mut blocks = vec![None; program.kernels.len()];
    let plans = program.offloads.iter().flat_map(Offload::with_fallback);
    for dispatch in plans.flat_map(|plan| &plan.dispatches) {
        if let (Some(block), [Expr::Const(x), Expr::Const(y), Expr::Const(z)]) =
            (blocks.get_mut(dispatch.kernel as usize), &dispatch.block)
        {
            *block = Some([x, y, z].map(|&size| size as u32));
        }
    }
    blocks
}

/// What a device must have for all of the kernels.
fn needs(program: &Program) -> Vec<String> {
    let variants = || program.kernels.iter().flat_map(|kernel| &kernel.variants);
    let declared: BTreeSet<Requirement> = variants()
        .flat_map(|variant| requirements(&variant.spirv))
        .collect();
    let (versions, others): (Vec<_>, Vec<_>) = declared
        .iter()
        .partition(|it| matches!(it, Requirement::Version(_)));
    let name = |requirement: &Requirement| match requirement {
        Requirement::Capability(capability) => format!("{capability:?}"),
        Requirement::Extension(name) => name.clone(),
        other => other.to_string(),
    };
    let buffers = variants()
        .map(|it| it.bindings.len() + usize::from(it.has_auxiliary_binding()))
        .max()
        .unwrap_or(0);
    let immediates = 4 * variants()
        .map(|variant| variant.immediates.len())
        .max()
        .unwrap_or(0);
    let limits = &program.target.env.limits;
    let shared = limits.max_compute_shared_memory_size.div_ceil(1024);
    let mut needs: Vec<String> = versions
        .last()
        .copied()
        .into_iter()
        .chain(others)
        .map(name)
        .collect();
    needs.push(counted(buffers, "buffer"));
    needs.push(format!("{immediates} bytes of immediates"));
    needs.push(format!("{shared} KiB of workgroup memory"));
    if let Some(least) = limits.min_subgroup_size
        && declared.iter().any(Requirement::is_of_subgroups)
    {
        needs.push(format!("subgroups of {least} or more"));
    }
    needs
}

fn describe_kernel(kernel: &Kernel, planned: Option<[u32; 3]>) -> String {
    let fixed = kernel.variants.last().and_then(|variant| variant.block);
    let block = match fixed.or(planned) {
        Some([x, y, z]) => format!("{x}x{y}x{z}"),
        None => "chosen at launch".to_owned(),
    };
    let arguments = List(&kernel.arguments);
    let variants = counted(kernel.variants.len(), "variant");
    let Kernel { name, location, .. } = kernel;
    let from = if location.is_empty() { "" } else { ", from " };
    format!("  kernel {name}({arguments}): block {block}, {variants}{from}{location}")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
