//! The compiler's public interface: from MLIR or a shader to the bytes of a bundle.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use gangplank_abi::Target;
use gangplank_driver::{self as driver, Bundled, Bundler, NamedTarget, Numerics, STACK_BYTES};
use gangplank_frontend::{Diagnostic, Module, Source, target};

use crate::error::{Error, Locate};
use crate::weights::Weights;

/// Compiles the text of an MLIR file for every preset. See [`Options::compile`].
pub fn compile(text: &str) -> Result<Vec<u8>, Error> {
    Options::new().compile(text)
}

/// In a `build.rs`, compiles `NAME.mlir` for every preset to `NAME.gpk` in `OUT_DIR`. See
/// [`Options::build`].
///
/// ```no_run
/// fn main() -> Result<(), gangplank::Error> {
///     gangplank::build("src/kernels.mlir")
/// }
/// ```
///
/// The crate then gets the bundle with `include_bytes!(concat!(env!("OUT_DIR"), "/kernels.gpk"))`.
pub fn build(path: impl AsRef<Path>) -> Result<(), Error> {
    Options::new().strip(true).build(path)
}

/// The options of `gangplank compile`.
///
/// ```
/// let text = "gpu.module @m { gpu.func @nothing() kernel { gpu.return } }";
/// let options = gangplank::Options::new().target("vulkan1.1+f64").target("webgpu");
/// let bundle = options.strip(true).compile(text)?;
/// assert!(bundle.len() < gangplank::compile(text)?.len());
///
/// let error = gangplank::Options::new().target("metl").compile(text).unwrap_err();
/// assert_eq!(error.to_string(), "error: unknown target 'metl'; did you mean 'metal'?");
/// # Ok::<(), gangplank::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    /// A mistake in one is kept until something is compiled.
    targets: Vec<Result<NamedTarget, String>>,
    numerics: Numerics,
    strip: bool,
    constants: Vec<(String, String)>,
    weights: Vec<PathBuf>,
}

impl Options {
    /// Exact arithmetic, and the program kept in the bundle.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a target: a preset with any features, as in `vulkan1.1+f64`, or the text of a
    /// `#spirv.target_env`.
    ///
    /// With none, the target is the one that the module declares, or else every preset that takes
    /// the program.
    pub fn target(mut self, text: &str) -> Self {
        self.targets
            .push(target::parse(text, None).map(|target| NamedTarget::new(text, target)));
        self
    }

    /// Adds a target that is described in Rust, under a name of your choice.
    pub fn custom_target(mut self, name: &str, target: &Target) -> Self {
        // Through its text, so that it meets the same checks of its limits.
        let target = target::parse(&target::to_text(target), None);
        self.targets
            .push(target.map(|target| NamedTarget::new(name, target)));
        self
    }

    /// Lets float ops be fused, reordered and approximated.
    pub fn fast_math(mut self, fast_math: bool) -> Self {
        self.numerics.fast_math = fast_math;
        self
    }

    /// Does `f64` arithmetic in `f32`.
    pub fn demote_f64(mut self, demote_f64: bool) -> Self {
        self.numerics.demote_f64 = demote_f64;
        self
    }

    /// Leaves out the checks that keep accesses in bounds.
    pub fn unchecked(mut self, unchecked: bool) -> Self {
        self.numerics.unchecked = unchecked;
        self
    }

    /// Leaves out the program's text, which only the CPU reference and `--check` need.
    pub fn strip(mut self, strip: bool) -> Self {
        self.strip = strip;
        self
    }

    /// Gives a value to the specialization constant or `override` of a shader that has this name or
    /// id.
    pub fn constant(mut self, name: &str, value: impl Display) -> Self {
        self.constants.push((name.to_owned(), value.to_string()));
        self
    }

    /// Compiles a compute shader to the bytes of a bundle, with an offload for each entry point.
    /// `code` is a SPIR-V binary, or WGSL, which needs the feature `wgsl`.
    pub fn compile_shader(&self, code: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.bundle_shader("<shader>", code, None)?.bytes)
    }

    /// Adds a `.npy`, `.npz` or safetensors file, whose arrays become the elements of the globals
    /// and `dense_resource`s that have their names. That of a `.npy` file is the file's.
    pub fn weights(mut self, path: impl Into<PathBuf>) -> Self {
        self.weights.push(path.into());
        self
    }

    /// Compiles the text of an MLIR file to the bytes of a bundle. The same text and options give
    /// the same bytes.
    pub fn compile(&self, text: &str) -> Result<Vec<u8>, Error> {
        let weights = Weights::read(&self.weights)?;
        Ok(self
            .bundle(&Source::new("<text>", text), &weights, None)?
            .bytes)
    }

    /// In a `build.rs`, compiles `NAME.mlir`, `NAME.spv` or `NAME.wgsl` to `NAME.gpk` in `OUT_DIR`,
    /// and has Cargo do so again when it changes. A preset that is left out gives a warning.
    pub fn build(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let shown = path.display().to_string();
        let folder = env::var_os("OUT_DIR")
            .ok_or_else(|| Error::new("OUT_DIR is not set; call this in a build.rs"))?;
        println!("cargo::rerun-if-changed={}", one_line(&shown));
        for path in &self.weights {
            println!(
                "cargo::rerun-if-changed={}",
                one_line(&path.display().to_string())
            );
        }
        let unreadable = |error: &dyn Display| Error::new(format!("can't read {shown}: {error}"));
        let contents = fs::read(path).map_err(|error| unreadable(&error))?;
        let Bundled { bytes, notes } = if gangplank_shader::is_shader(&shown, &contents) {
            self.bundle_shader(&shown, &contents, None)?
        } else {
            let text = String::from_utf8(contents).map_err(|error| unreadable(&error))?;
            self.bundle(
                &Source::new(&shown, text),
                &Weights::read(&self.weights)?,
                None,
            )?
        };
        for note in &notes {
            println!("cargo::warning={}", one_line(note));
        }
        let output = PathBuf::from(folder)
            .join(path.file_name().unwrap_or_default())
            .with_extension("gpk");
        fs::write(&output, bytes)
            .map_err(|error| Error::new(format!("can't write {}: {error}", output.display())))
    }

    #[doc(hidden)]
    pub fn numerics(&self) -> Numerics {
        self.numerics
    }

    /// With the target of a `device`, the bundle has one build, which is for that alone.
    #[doc(hidden)]
    pub fn bundle(
        &self,
        source: &Source,
        weights: &Weights,
        device: Option<&Target>,
    ) -> Result<Bundled, Error> {
        self.bundle_module(source, device, |source| {
            let mut module = driver::read(source)?;
            weights.apply(&mut module).map(|()| module)
        })
    }

    /// The same for a shader, which messages call `name`.
    #[doc(hidden)]
    pub fn bundle_shader(
        &self,
        name: &str,
        code: &[u8],
        device: Option<&Target>,
    ) -> Result<Bundled, Error> {
        let source = gangplank_shader::source(name, code);
        let raise = |_: &Source| gangplank_shader::kept::raise(code, None, &self.constants);
        self.bundle_module(&source, device, raise)
    }

    fn bundle_module(
        &self,
        source: &Source,
        device: Option<&Target>,
        read: impl Fn(&Source) -> Result<Module, Diagnostic> + Sync,
    ) -> Result<Bundled, Error> {
        let targets: Result<_, _> = self.targets.iter().cloned().collect();
        let bundler = Bundler {
            targets: targets.map_err(Error::new)?,
            numerics: self.numerics,
            strip: self.strip,
        };
        // Threads of our own, since the caller's stack may be too small.
        let threads = rayon::ThreadPoolBuilder::new()
            .stack_size(STACK_BYTES)
            .build();
        let threads =
            threads.map_err(|error| Error::new(format!("can't start threads: {error}")))?;
        let compile = || {
            let mut module = read(source)?;
            let remarks = driver::outline(&mut module)?;
            let mut bundled = match device {
                Some(device) => bundler.compile_for_device(source, module, device)?,
                None => bundler.compile(source, module)?,
            };
            let warnings = driver::describe_remarks(source, &remarks, false);
            bundled.notes.splice(..0, warnings);
            Ok(bundled)
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| threads.install(compile)));
        let outcome = outcome
            .map_err(|_| Error::new("the compiler panicked, which is a bug in Gangplank"))?;
        outcome.locate(source)
    }
}

/// Cargo takes each line of a build script's output for an instruction.
fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}
