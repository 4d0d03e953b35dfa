//! `gangplank compile`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gangplank::Locate;
use gangplank::Weights;
use gangplank::driver::{self, Bundled, Compiler};
use gangplank::session::tuning::device_name;
use gangplank_abi::{Program, Target, Variant};
use gangplank_frontend::{Module, Source};
use gangplank_runtime::raw::Adapter;
use gangplank_spirv_backend::{Language, disassemble, translate};

use crate::files::InputFile;
use crate::remarks::RemarkOptions;
use crate::target::TargetOptions;
use crate::{Failure, files, report};

const MANIFEST: &str = "manifest.json";
const MANIFEST_VERSION: u32 = 1;
/// Leaves room for a number and an extension within the 255 bytes that file systems allow.
const MAX_STEM_BYTES: usize = 200;

#[derive(serde::Serialize)]
struct Manifest {
    version: u32,
    program: Program,
}

#[derive(clap::Args)]
pub struct Options {
    /// An MLIR file (`-` is standard input), or a compute shader in SPIR-V or WGSL
    file: PathBuf,
    /// Where to write: a file (or `-`) for `bundle` and `mlir`, and otherwise a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "bundle")]
    emit: Emit,
    /// Leave the program's text out of the bundle. Only the CPU reference and --check need it
    #[arg(long)]
    strip: bool,
    /// A .npy, .npz or safetensors file with the elements of globals and resources, by name
    #[arg(long, value_name = "FILE")]
    weights: Vec<PathBuf>,
    #[command(flatten)]
    shader: ShaderOptions,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    remarks: RemarkOptions,
}

#[derive(clap::Args, Default)]
pub struct ShaderOptions {
    /// Compile only this entry point of a shader
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The value of a shader's specialization constant or override, by name or id
    #[arg(long, value_name = "NAME=X", value_parser = assignment)]
    constant: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=X")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl ShaderOptions {
    /// Parses MLIR, or raises a shader.
    pub fn read(&self, file: &InputFile) -> Result<(Source, Module), Failure> {
        if file.is_shader() {
            let source = gangplank_shader::source(&file.name, &file.bytes);
            let raised =
                gangplank_shader::kept::raise(&file.bytes, self.entry.as_deref(), &self.constant);
            let module = raised.locate(&source)?;
            return Ok((source, module));
        }
        if self.entry.is_some() || !self.constant.is_empty() {
            let problem = format!(
                "--entry and --constant are for shaders, and {} is none",
                file.name
            );
            return Err(Failure::Usage(problem));
        }
        let source = file.source()?;
        let module = driver::read(&source).locate(&source)?;
        Ok((source, module))
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// One file with the code and launch plans for every target, and the program
    Bundle,
    /// A SPIR-V binary for each kernel variant, and manifest.json
    Spv,
    /// The same, disassembled
    Spvasm,
    /// The same, in the Metal Shading Language
    Msl,
    /// The same, in HLSL
    Hlsl,
    /// The same, in WGSL
    Wgsl,
    /// The spirv.modules, as MLIR text
    Mlir,
}

impl Emit {
    /// The most that the language can say, where that is less than SPIR-V can.
    fn platform(self) -> Option<Target> {
        match self {
            Self::Msl => Target::preset("metal"),
            Self::Hlsl => Target::preset("dx12"),
            Self::Wgsl => Target::preset("webgpu"),
            Self::Bundle | Self::Spv | Self::Spvasm | Self::Mlir => None,
        }
    }
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let weights = Weights::read(&options.weights)?;
    if options.emit == Emit::Bundle {
        let (source, mut module) = options.shader.read(&InputFile::read(&options.file)?)?;
        weights.apply(&mut module).locate(&source)?;
        let bytes = bundle(
            &source,
            module,
            &options.target,
            &options.remarks,
            options.strip,
        )?;
        return files::write(&options.output, &bytes);
    }
    if options.strip {
        return Err(Failure::Usage(
            "--strip is for bundles, not for this --emit".into(),
        ));
    }
    if options.emit != Emit::Mlir && options.output == Path::new("-") {
        return Err(Failure::Usage(
            "this --emit writes a folder, so -o can't be `-`".into(),
        ));
    }
    let (source, mut module) = options.shader.read(&InputFile::read(&options.file)?)?;
    weights.apply(&mut module).locate(&source)?;
    let adapter = options.target.native()?;
    let native = adapter.as_ref().map(Adapter::target);
    let asked = options.target.given(native.as_ref())?;
    let default = native.unwrap_or_else(Target::vulkan_1_1);
    let mut target = driver::choose_target(&module, asked, default).locate(&source)?;
    apply_tuning(&options.target, &mut module, adapter.as_ref())?;
    if let Some(platform) = options.emit.platform() {
        target.device.through_naga = true;
        target.env.capabilities = target.intersect(&platform).env.capabilities;
    }
    if options.emit == Emit::Wgsl {
        // Not every browser has immediates.
        target.device.max_immediate_bytes = 0;
    }

    let remarks = driver::outline(&mut module).locate(&source)?;
    options.remarks.report(&source, &remarks);
    let compiler = Compiler {
        source: &source,
        target: &target,
        numerics: options.target.numerics(),
    };
    if options.emit == Emit::Mlir {
        let text = compiler.compile_to_mlir(&mut module).locate(&source)?;
        return files::write(&options.output, text.as_bytes());
    }
    let program = compiler.compile(&mut module).locate(&source)?;
    write_folder(&options.output, program, options.emit)
}

/// The bytes of a bundle. It reports the presets that are left out.
pub fn bundle(
    source: &Source,
    mut module: Module,
    target: &TargetOptions,
    remarks: &RemarkOptions,
    strip: bool,
) -> Result<Vec<u8>, Failure> {
    let adapter = target.native()?;
    let bundler = target.bundler(adapter.as_ref(), strip)?;
    apply_tuning(target, &mut module, adapter.as_ref())?;
    remarks.report(source, &driver::outline(&mut module).locate(source)?);
    let Bundled { bytes, notes } = bundler.compile(source, module).locate(source)?;
    for note in notes {
        report(&note);
    }
    Ok(bytes)
}

fn apply_tuning(
    target: &TargetOptions,
    module: &mut Module,
    adapter: Option<&Adapter>,
) -> Result<(), Failure> {
    let device = adapter.map(|adapter| device_name(adapter.name(), adapter.backend()));
    target.tuning.apply(module, device.as_deref())
}

/// Nothing is written until all of it can be, and the manifest comes last.
fn write_folder(folder: &Path, mut program: Program, emit: Emit) -> Result<(), Failure> {
    let mut taken = HashSet::new();
    let mut outputs = Vec::new();
    for variant in program.kernels.iter_mut().flat_map(|it| &mut it.variants) {
        let (extension, contents) = render(variant, &program.target, emit)?;
        variant.name = file_stem(&variant.name, &mut taken);
        outputs.push((format!("{}.{extension}", variant.name), contents));
    }
    let mut manifest = serde_json::to_vec_pretty(&Manifest {
        version: MANIFEST_VERSION,
        program,
    })
    .expect("it is plain data");
    manifest.push(b'\n');
    outputs.push((MANIFEST.into(), manifest));
    files::write_all(folder, &outputs)
}

fn render(
    variant: &Variant,
    target: &Target,
    emit: Emit,
) -> Result<(&'static str, Vec<u8>), Failure> {
    let translated = |language| {
        translate(variant, target, language)
            .map(String::into_bytes)
            .map_err(Failure::error)
    };
    Ok(match emit {
        Emit::Spvasm => ("spvasm", disassemble(&variant.spirv).into_bytes()),
        Emit::Msl => ("metal", translated(Language::Msl)?),
        Emit::Hlsl => ("hlsl", translated(Language::Hlsl)?),
        Emit::Wgsl => ("wgsl", translated(Language::Wgsl)?),
        Emit::Spv | Emit::Bundle | Emit::Mlir => {
            let bytes = variant.spirv.iter().flat_map(|word| word.to_le_bytes());
            ("spv", bytes.collect())
        }
    })
}

/// A name that stays inside the folder, and differs from those `taken` even where case is ignored.
fn file_stem(symbol: &str, taken: &mut HashSet<String>) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || character == '_';
    let mut plain: String = symbol
        .chars()
        .map(|character| if is_plain(character) { character } else { '_' })
        .collect();
    plain.truncate(plain.floor_char_boundary(MAX_STEM_BYTES));
    let numbered = (taken.len()..).map(|number| format!("{plain}_{number}"));
    let mut candidates = [plain.clone()].into_iter().chain(numbered);
    candidates
        .find(|stem| !stem.is_empty() && taken.insert(stem.to_lowercase()))
        .expect("numbers don't run out")
}
