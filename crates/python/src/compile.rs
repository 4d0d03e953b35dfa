//! Compiling a source text to the bytes of a bundle.

use std::path::PathBuf;
use std::sync::Arc;

use gangplank::runtime::raw::device_target;
use gangplank::{Options, Weights};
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
        let add = |options: Options, target: &String| options.target(target);
        let options = targets.iter().fold(self.options.clone(), add).strip(strip);
        let device = device.map(|device| device.0.clone());
        let compile = move |_: &_| {
            let target = device.as_ref().map(device_target).transpose();
            let bundled = options.bundle(&text, &weights, target.map_err(from_runtime)?.as_ref());
            bundled.map_err(from_compiler)
        };
        let bundled = worker::compile(py, compile)??;
        Ok((bundled.bytes, bundled.notes))
    }
}
