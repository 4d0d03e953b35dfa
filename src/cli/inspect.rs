//! `gangplank inspect`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gangplank_abi::bundle::{Build, Bundle};
use gangplank_abi::module::{Requirement, requirements};
use gangplank_abi::{Expr, Kernel, Offload, Program};
use gangplank_frontend::print::List;

use crate::files::{self, InputFile};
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
    let (compiled, only);
    let bytes = if file.is_bundle() {
        only = options.target.build_name()?;
        &file.bytes
    } else {
        (compiled, only) = (
            compile::bundle(&file.source()?, &options.target, &Default::default(), false)?,
            None,
        );
        &compiled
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
    lines.extend(
        bundle
            .newer_builds
            .iter()
            .map(|name| format!("target {name}: needs a newer release of Gangplank")),
    );
    let text: String = lines
        .iter()
        .map(|line| line.replace(char::is_control, "\u{fffd}") + "\n")
        .collect();
    files::write(Path::new("-"), text.as_bytes())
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
    lines.extend(
        (!program.kernels.is_empty()).then(|| format!("  needs {}", List(&needs(program)))),
    );
    let mut blocks = vec![None; program.kernels.len()];
    for dispatch in program
        .offloads
        .iter()
        .flat_map(|offload| &offload.dispatches)
    {
        if let (Some(block), [Expr::Const(x), Expr::Const(y), Expr::Const(z)]) =
            (blocks.get_mut(dispatch.kernel as usize), &dispatch.block)
        {
            *block = Some([*x, *y, *z]);
        }
    }
    lines.extend(
        program
            .kernels
            .iter()
            .zip(blocks)
            .map(|(kernel, block)| describe_kernel(kernel, block)),
    );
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
    let shared = program.target.env.limits.max_compute_shared_memory_size;
    let limits = [
        counted(buffers, "buffer"),
        format!("{immediates} bytes of immediates"),
        format!("{} KiB of workgroup memory", shared.div_ceil(1024)),
    ];
    let lanes = program
        .target
        .env
        .limits
        .min_subgroup_size
        .filter(|_| declared.iter().any(Requirement::is_of_subgroups));
    let lanes = lanes.map(|least| format!("subgroups of {least} or more"));
    versions
        .last()
        .into_iter()
        .chain(&others)
        .map(|requirement| name(requirement))
        .chain(limits)
        .chain(lanes)
        .collect()
}

/// `planned` is the block that a plan launches it with, if that is constant.
fn describe_kernel(
    Kernel {
        name,
        arguments,
        variants,
    }: &Kernel,
    planned: Option<[i64; 3]>,
) -> String {
    let fixed = variants
        .last()
        .and_then(|variant| variant.block)
        .map(|block| block.map(i64::from));
    let block = fixed
        .or(planned)
        .map_or("chosen at launch".to_owned(), |[x, y, z]| {
            format!("{x}x{y}x{z}")
        });
    format!(
        "  kernel {name}({}): block {block}, {}",
        List(arguments),
        counted(variants.len(), "variant")
    )
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
