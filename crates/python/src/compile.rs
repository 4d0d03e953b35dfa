//! Compiling a source text to the bytes of a bundle.

use std::path::PathBuf;
use std::sync::Arc;

use gangplank::driver::Bundled;
use gangplank::runtime::raw::device_target;
use gangplank::{Error, Options, Target, Weights};
use gangplank_frontend as frontend;
use pyo3::prelude::*;

use crate::device::Device;
use crate::errors::{from_compiler, from_runtime};
use crate::worker;

/// A program's text, with the options that don't depend on where it will run.
#[pyclass(frozen, module = "gangplank._native")]
pub struct Source {
    pub text: Arc<frontend::Source>,
    pub options: Options,
    pub weights: Weights,
}

#[pymethods]
impl Source {
    #[new]
    fn new(
        py: Python,
        name: String,
        text: String,
        weights: Vec<PathBuf>,
        fast_math: bool,
        demote_f64: bool,
        unchecked: bool,
    ) -> PyResult<Self> {
        let options = Options::new()
            .fast_math(fast_math)
            .demote_f64(demote_f64)
            .unchecked(unchecked);
        let weights = worker::run(py, move |_| Weights::read(&weights))?;
        Ok(Self {
            text: Arc::new(frontend::Source::new(name, text)),
            options,
            weights: weights.map_err(from_compiler)?,
        })
    }

    /// Gives the bundle, and its warnings. With a `device`, it has one build, for that alone.
    fn compile(
        &self,
        py: Python,
        targets: Vec<String>,
        device: Option<&Device>,
        strip: bool,
    ) -> PyResult<(Vec<u8>, Vec<String>)> {
        let text = Arc::clone(&self.text);
        let weights = self.weights.clone();
        let bundle = move |options: Options, device: Option<&Target>| {
            options.bundle(&text, &weights, device)
        };
        run_compiler(
            py,
            self.options.clone().strip(strip),
            &targets,
            device,
            bundle,
        )
    }
}

/// Compiles SPIR-V or WGSL. Gives the bundle, and its warnings.
#[pyfunction]
pub fn compile_shader(
    py: Python,
    name: String,
    code: Vec<u8>,
    constants: Vec<(String, String)>,
    targets: Vec<String>,
) -> PyResult<(Vec<u8>, Vec<String>)> {
    let mut options = Options::new();
    for (name, value) in &constants {
        options = options.constant(name, value);
    }
    let bundle = move |options: Options, device: Option<&Target>| {
        options.bundle_shader(&name, &code, device)
    };
    run_compiler(py, options, &targets, None, bundle)
}

fn run_compiler(
    py: Python,
    options: Options,
    targets: &[String],
    device: Option<&Device>,
    bundle: impl FnOnce(Options, Option<&Target>) -> Result<Bundled, Error> + Send + 'static,
) -> PyResult<(Vec<u8>, Vec<String>)> {
    let options = targets
        .iter()
        .fold(options, |all, target| all.target(target));
    let device = device.map(|device| device.0.get().clone());
    let compile = move |_: &_| {
        let target = device.as_ref().map(device_target).transpose();
        bundle(options, target.map_err(from_runtime)?.as_ref()).map_err(from_compiler)
    };
    let bundled = worker::compile(py, compile)??;
    Ok((bundled.bytes, bundled.notes))
}
