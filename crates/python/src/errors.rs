//! Errors as the exceptions of `gangplank._errors`.

use gangplank::runtime::Error;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::{PyErr, import_exception};

import_exception!(gangplank._errors, BundleError);
import_exception!(gangplank._errors, CompileError);
import_exception!(gangplank._errors, DeviceError);
import_exception!(gangplank._errors, ProgramError);

pub fn from_runtime(error: Error) -> PyErr {
    let text = error.to_string();
    match error {
        Error::Argument(_) => PyValueError::new_err(text),
        Error::Bundle(_) | Error::Malformed(_) => BundleError::new_err(text),
        Error::Host(_) | Error::Fault(_) => ProgramError::new_err(text),
        Error::HostOutOfMemory(_) | Error::DeviceOutOfMemory => PyMemoryError::new_err(text),
        _ => DeviceError::new_err(text),
    }
}

/// The text shows the source line.
pub fn from_compiler(error: gangplank::Error) -> PyErr {
    let place = error.location.as_ref().map(|it| (it.line, it.column));
    CompileError::new_err((without_label(&error), place.unzip().0, place.unzip().1))
}

/// For a run of the checker or the profiler that has failed.
pub fn from_session(error: gangplank::Error) -> PyErr {
    ProgramError::new_err(without_label(&error))
}

/// Python puts the exception's name where the command puts `error:`.
fn without_label(error: &gangplank::Error) -> String {
    let text = error.to_string();
    text.strip_prefix("error: ").unwrap_or(&text).to_owned()
}
