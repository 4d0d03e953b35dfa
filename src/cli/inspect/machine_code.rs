//! `inspect --machine-code`.

use std::process::Command;

use gangplank::Locate;
use gangplank::driver::{self, Compiler};
use gangplank::session::tuning::device_name;
use gangplank_abi::Program;
use gangplank_abi::bundle::Bundle;
use gangplank_runtime::raw::{
    Adapter, DEVICE_VARIABLE, MachineCode, MachineCompiler, by_preference,
};

use super::planned_blocks;
use crate::compile::ShaderOptions;
use crate::files::{self, InputFile};
use crate::target::TargetOptions;
use crate::{Failure, table};

/// RADV then offers a device of this family, with no card behind it.
const CHIP_VARIABLE: &str = "RADV_FORCE_FAMILY";
/// What that device's name starts with.
const NO_CARD: &str = "Null hardware";
/// For a kernel whose launch chooses its block.
const USUAL_BLOCK: [u32; 3] = [256, 1, 1];
/// Each driver has its own names for its statistics. Those with one of these words go in the table.
const CHIEF_WORDS: [&str; 9] = [
    "gpr",
    "register",
    "spill",
    "fill",
    "scratch",
    "per simd",
    "occupancy",
    "waves",
    "instruction",
];

#[derive(clap::Args)]
#[command(next_help_heading = "The driver's code")]
#[group(id = "driver")]
pub struct Options {
    /// Show each kernel's registers, spills, occupancy and assembly, as a Vulkan driver compiles it
    #[arg(long)]
    pub machine_code: bool,
    /// The device whose driver is asked
    #[arg(long, env = DEVICE_VARIABLE, default_value = "auto")]
    device: String,
    /// Ask Mesa's driver for this chip of AMD's, such as navi21, which needs no card
    #[arg(long, value_name = "NAME", requires = "machine_code")]
    chip: Option<String>,
}

impl Options {
    /// What must be in the environment before the drivers are loaded.
    pub fn variable(&self) -> Option<(&str, &str)> {
        Some((CHIP_VARIABLE, self.chip.as_deref()?))
    }

    fn adapter(&self) -> Result<Adapter, Failure> {
        let Some(chip) = &self.chip else {
            let adapter = Adapter::select(&self.device)?;
            return adapter.ok_or_else(|| untold("no GPU driver was found"));
        };
        // RADV aborts on a name that it doesn't know, so another process finds that out.
        let trial =
            std::env::current_exe().and_then(|own| Command::new(own).arg("devices").output());
        if trial.is_ok_and(|trial| trial.status.code().is_none()) {
            return Err(Failure::error(format!(
                "this release of Mesa knows no chip `{chip}`\nhelp: its names include polaris10, \
                 vega10, navi10 and navi21, and then gfx1100, which later releases call navi31"
            )));
        }
        let adapter = Adapter::select(NO_CARD).ok().flatten();
        adapter.ok_or_else(|| {
            Failure::error(
                "--chip needs RADV, Mesa's Vulkan driver for AMD, in a release that runs without \
                 a card\nhelp: Debian has it in the package mesa-vulkan-drivers",
            )
        })
    }
}

fn untold(cause: &str) -> Failure {
    Failure::error(format!(
        "{cause}\nhelp: choose the Vulkan driver of a card with --device, or compile for one of \
         AMD's with no card, as in `--chip navi21`"
    ))
}

pub fn run(file: &InputFile, target: &TargetOptions, options: &Options) -> Result<(), Failure> {
    let adapter = options.adapter()?;
    let compiler = MachineCompiler::open(&adapter)?
        .ok_or_else(|| untold(&format!("{adapter} doesn't show its machine code")))?;
    let program = if file.is_bundle() {
        choose_build(file, target, &adapter, &compiler)?
    } else {
        compile(file, target, &adapter)?
    };
    let mut kernels = Vec::new();
    for (kernel, planned) in program.kernels.iter().zip(planned_blocks(&program)) {
        for variant in &kernel.variants {
            let block = variant.block.or(planned).unwrap_or(USUAL_BLOCK);
            let parts = compiler.compile(variant, block)?;
            let is_alone = parts.len() == 1;
            kernels.extend(parts.into_iter().map(|code| Compiled {
                location: &kernel.location,
                name: if is_alone {
                    variant.name.clone()
                } else {
                    format!("{} ({})", variant.name, code.name)
                },
                block,
                code,
            }));
        }
    }
    let mut parts = vec![format!("Machine code for {adapter}.\n"), summary(&kernels)];
    parts.extend(kernels.iter().map(Compiled::listing));
    let is_hidden = |it: char| it.is_control() && !matches!(it, '\n' | '\t');
    files::print(&parts.join("\n").replace(is_hidden, "\u{fffd}"))
}

/// The build of a bundle that suits the adapter best.
fn choose_build(
    file: &InputFile,
    options: &TargetOptions,
    adapter: &Adapter,
    compiler: &MachineCompiler,
) -> Result<Program, Failure> {
    let bundle = Bundle::read(&file.bytes).map_err(|error| file.failure(error))?;
    let wanted = options.build_name()?;
    for build in by_preference(&bundle.builds, &adapter.target()) {
        if wanted.is_none_or(|name| name == build.name) {
            let program = bundle.program(build).map_err(|error| file.failure(error))?;
            let mut variants = program.kernels.iter().flat_map(|kernel| &kernel.variants);
            if variants.all(|variant| compiler.check(variant).is_ok()) {
                return Ok(program);
            }
        }
    }
    Err(file.failure("the bundle has no such target that suits the device"))
}

/// What a run on the adapter would load.
fn compile(
    file: &InputFile,
    options: &TargetOptions,
    adapter: &Adapter,
) -> Result<Program, Failure> {
    let (source, mut module) = ShaderOptions::default().read(file)?;
    let name = device_name(adapter.name(), adapter.backend());
    options.tuning.apply(&mut module, Some(&name))?;
    let native = adapter.target();
    let wanted = driver::choose_target(&module, options.given(Some(&native))?, native.clone());
    let compiler = Compiler {
        source: &source,
        target: &wanted.locate(&source)?.intersect(&native),
        numerics: options.numerics(),
    };
    Ok(compiler.compile(&mut module).locate(&source)?)
}

struct Compiled<'a> {
    location: &'a str,
    name: String,
    block: [u32; 3],
    code: MachineCode,
}

impl Compiled<'_> {
    fn block(&self) -> String {
        self.block.map(|size| size.to_string()).join("x")
    }

    fn listing(&self) -> String {
        let Self { name, location, .. } = self;
        let mut text = format!(
            "kernel {name}, from {location}, for blocks of {}\n",
            self.block()
        );
        for (name, value) in &self.code.statistics {
            text += &format!("  {name}: {value}\n");
        }
        let assembly = self.code.assembly.as_deref();
        let assembly = assembly.unwrap_or("The driver gives no assembly.");
        format!("{text}\n{}\n", assembly.trim_end())
    }
}

fn summary(kernels: &[Compiled]) -> String {
    let is_chief = |name: &&str| {
        let name = name.to_lowercase();
        CHIEF_WORDS.iter().any(|word| name.contains(word)) && !name.starts_with("pre-")
    };
    let statistics = kernels.iter().take(1).flat_map(|it| &it.code.statistics);
    let columns: Vec<&str> = statistics.map(|it| &*it.0).filter(is_chief).collect();
    let row = |kernel: &Compiled| {
        let mut row = vec![kernel.location.into(), kernel.name.clone(), kernel.block()];
        for column in &columns {
            let found = kernel.code.statistics.iter().find(|it| it.0 == *column);
            row.push(found.map_or(String::new(), |it| it.1.clone()));
        }
        row
    };
    let heading = ["Line", "Kernel", "Block"].iter().chain(&columns);
    table::render_with(2, heading, kernels.iter().map(row))
}
