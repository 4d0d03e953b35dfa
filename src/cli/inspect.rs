//! `gangplank inspect`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use gangplank_abi::bundle::{Build, Bundle};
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
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let file = InputFile::read(&options.file)?;
    let (bytes, only) = if file.is_bundle() {
        (&file.bytes, options.target.build_name()?)
    } else {
        let remarks = &RemarkOptions::default();
        (
            &compile::bundle(&file.source()?, &options.target, remarks, false)?,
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
    format!(
        "offload {}({}){results}",
        offload.name,
        List(&offload.arguments)
    )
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
    let mut blocks = vec![None; program.kernels.len()];
    for dispatch in program.offloads.iter().flat_map(|it| &it.dispatches) {
        if let (Some(block), [Expr::Const(x), Expr::Const(y), Expr::Const(z)]) =
            (blocks.get_mut(dispatch.kernel as usize), &dispatch.block)
        {
            *block = Some([*x, *y, *z]);
        }
    }
    for (kernel, block) in program.kernels.iter().zip(blocks) {
        lines.push(describe_kernel(kernel, block));
    }
    lines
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

/// `planned` is the block that a plan launches it with, if that is constant.
fn describe_kernel(kernel: &Kernel, planned: Option<[i64; 3]>) -> String {
    let fixed = kernel.variants.last().and_then(|variant| variant.block);
    let block = match fixed.map(|block| block.map(i64::from)).or(planned) {
        Some([x, y, z]) => format!("{x}x{y}x{z}"),
        None => "chosen at launch".to_owned(),
    };
    let arguments = List(&kernel.arguments);
    let variants = counted(kernel.variants.len(), "variant");
    format!(
        "  kernel {}({arguments}): block {block}, {variants}",
        kernel.name
    )
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
