//! The checker and the profiler. Each runs the program afresh, as `gangplank run` does.

use std::sync::Arc;

use gangplank::runtime::raw::{Adapter, Choice, DEVICE_VARIABLE, Device, DeviceOptions};
use gangplank::session::{
    Array, Call, Dtype, Kind, Parsed, Selection, Session, Settings, refuse_stripped,
};
use gangplank::{Error, Options, Weights};
use gangplank_frontend as frontend;
use gangplank_interpreter::Severity;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::compile::Source;
use crate::errors::from_session;
use crate::worker::{self, Link};

/// What messages call a bundle.
const BUNDLE: &str = "<bundle>";

#[derive(FromPyObject)]
pub enum Given<'py> {
    Source(Bound<'py, Source>),
    /// With the name of the target to take, and whether it is untrusted.
    Bundle(PyBackedBytes, Option<String>, bool),
}

enum Code {
    Source(Arc<frontend::Source>, Options, Weights),
    Bundle(PyBackedBytes, Option<String>, bool),
}

/// numpy's letter for the kind of number, the bytes of one, the shape, and all the bytes.
type Described = (char, usize, Vec<u64>, PyBackedBytes);

/// A call that is about to be examined.
struct Job {
    code: Code,
    device: Option<String>,
    function: String,
    arguments: Vec<Array>,
}

impl Job {
    fn new(
        program: Given,
        device: Option<String>,
        function: String,
        arguments: Vec<Described>,
    ) -> PyResult<Self> {
        let code = match program {
            Given::Source(source) => {
                let Source {
                    text,
                    options,
                    weights,
                } = source.get();
                Code::Source(Arc::clone(text), options.clone(), weights.clone())
            }
            Given::Bundle(bytes, target, is_untrusted) => Code::Bundle(bytes, target, is_untrusted),
        };
        Ok(Self {
            code,
            device,
            function,
            arguments: arguments
                .into_iter()
                .map(to_array)
                .collect::<PyResult<_>>()?,
        })
    }

    fn load(&self, time_kernels: bool) -> Result<(Session, Call), Error> {
        let wanted = self
            .device
            .clone()
            .or_else(|| std::env::var(DEVICE_VARIABLE).ok());
        let adapter = Adapter::select(
            wanted
                .as_deref()
                .filter(|it| !it.is_empty())
                .unwrap_or("auto"),
        )?;
        let options = DeviceOptions {
            time_kernels,
            ..DeviceOptions::default()
        };
        let device = adapter
            .map(|adapter| Device::open(&adapter, options))
            .transpose()?;
        let selection = Selection {
            name: Some(self.function.clone()),
            ..Selection::default()
        };
        let (session, entry) = match &self.code {
            Code::Source(text, options, weights) => {
                let mut parsed = Parsed::read(Arc::clone(text))?;
                parsed.use_weights(weights.clone())?;
                let entry = parsed.select(selection)?;
                let settings = Settings {
                    numerics: options.numerics(),
                    ..Settings::default()
                };
                (Session::new(parsed, device, settings, &mut |_| {})?, entry)
            }
            Code::Bundle(bytes, target, untrusted) => {
                let choice = Choice {
                    name: target.as_deref(),
                    untrusted: *untrusted,
                };
                Session::from_bundle(BUNDLE, bytes, device, choice, selection)?
            }
        };
        let call = session.bind(entry, &self.arguments)?;
        Ok((session, call))
    }
}

fn to_array((letter, bytes, shape, contents): Described) -> PyResult<Array> {
    let kind = match letter {
        'b' => Kind::Bool,
        'i' => Kind::Signed,
        'u' => Kind::Unsigned,
        'f' => Kind::Float,
        'V' => Kind::BrainFloat,
        'c' => Kind::Complex,
        _ => return Err(PyValueError::new_err("no number is of that kind")),
    };
    Ok(Array {
        dtype: Dtype { kind, bytes },
        shape,
        bytes: contents.to_vec(),
    })
}

/// The fields of `gangplank.Finding`.
#[derive(IntoPyObject)]
pub struct Finding {
    severity: &'static str,
    message: String,
    line: Option<usize>,
    text: String,
}

/// What stops the run is the last finding.
#[pyfunction]
pub fn check(
    py: Python,
    program: Given,
    device: Option<String>,
    function: String,
    arguments: Vec<Described>,
) -> PyResult<Vec<Finding>> {
    let job = Job::new(program, device, function, arguments)?;
    let check = move |mut link: &Link| {
        if let Code::Bundle(bytes, ..) = &job.code {
            refuse_stripped(BUNDLE, bytes, "the checker has nothing to run")?;
        }
        let (mut session, call) = job.load(false)?;
        let checked = session.check(&call, &[], &mut link)?;
        let source = &session.source;
        let mut findings = Vec::new();
        for finding in checked.findings {
            let diagnostic = finding.diagnostic;
            let (severity, text) = match finding.severity {
                Severity::Error => ("error", diagnostic.render(source)),
                Severity::Warning => ("warning", diagnostic.render_warning(source)),
                Severity::Note => ("note", diagnostic.render_note(source)),
            };
            findings.push(Finding {
                severity,
                message: diagnostic.message.clone(),
                line: source.line_column(diagnostic.loc).map(|(line, _)| line),
                text,
            });
        }
        findings.extend(checked.outcome.err().map(|error| Finding {
            severity: "error",
            text: error.to_string(),
            line: error.location.map(|location| location.line),
            message: error.message,
        }));
        Ok(findings)
    };
    worker::compile(py, check)?.map_err(from_session)
}

/// Gives what `gangplank run --stats` writes.
#[pyfunction]
pub fn profile(
    py: Python,
    program: Given,
    device: Option<String>,
    function: String,
    arguments: Vec<Described>,
) -> PyResult<String> {
    let job = Job::new(program, device, function, arguments)?;
    let profile = move |mut link: &Link| {
        let (mut session, call) = job.load(true)?;
        // What a call would bring back counts too.
        let all: Vec<usize> = (0..call.offered().len()).collect();
        session.call(&call, &all, &mut link)?;
        Ok(serde_json::json!(session.stats).to_string())
    };
    worker::compile(py, profile)?.map_err(from_session)
}
