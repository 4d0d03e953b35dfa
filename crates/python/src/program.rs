//! A loaded program: what its functions and offloads take, and calls of them.

use std::sync::Arc;

use gangplank::runtime::raw::{
    Caller, RawBuffer, RawOutput, host_code, offload_types, raw_call, raw_input, raw_launch,
    raw_scalar,
};
use gangplank::runtime::{self, Argument, Input};
use gangplank_abi::host::ValueType;
use gangplank_abi::{ArgumentType, ScalarType};
use pyo3::IntoPyObjectExt;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::device::{Buffer, scalar_type};
use crate::errors::from_runtime;
use crate::worker::{self, Detached, Link};

/// The fields of `gangplank._values.Type`.
#[derive(IntoPyObject)]
struct Type {
    text: String,
    scalar: Option<String>,
    is_signed: Option<bool>,
    is_complex: bool,
    vector: Vec<u32>,
    is_memref: bool,
    shape: Option<Vec<Option<i64>>>,
    is_written: bool,
}

impl Type {
    fn of_value(ty: &ValueType, is_written: bool) -> Self {
        Self {
            text: ty.text.clone(),
            scalar: ty.scalar.map(|scalar| scalar.to_string()),
            is_signed: ty.is_signed,
            is_complex: ty.is_complex,
            vector: ty.vector.clone(),
            is_memref: ty.memref.is_some(),
            shape: ty.memref.as_ref().and_then(|memref| memref.shape.clone()),
            is_written,
        }
    }

    fn of_argument(ty: &ArgumentType, is_written: bool) -> Self {
        let (scalar, buffer) = match ty {
            ArgumentType::Scalar(scalar) => (scalar, None),
            ArgumentType::Buffer(buffer) => (&buffer.element, Some(buffer)),
        };
        let signed = |size: &Option<u64>| size.map(|size| size as i64);
        Self {
            text: ty.to_string(),
            scalar: Some(scalar.to_string()),
            is_signed: None,
            is_complex: false,
            vector: Vec::from_iter(buffer.map(|it| it.lanes).filter(|&lanes| lanes > 1)),
            is_memref: buffer.is_some(),
            shape: buffer.map(|buffer| buffer.shape.iter().map(signed).collect()),
            is_written,
        }
    }
}

/// An argument, as the tuple that the Python part gives. The first item is a scalar's type, or what
/// has the elements. A list is the sizes of the memref.
#[derive(FromPyObject)]
enum Passed<'py> {
    Scalar(String, u64),
    Device(Bound<'py, Buffer>, Vec<usize>),
    /// The host's array that an earlier argument has.
    Again(usize, Vec<usize>),
    /// With the type of its scalars, and whether it is updated.
    Host(Bound<'py, PyAny>, Vec<usize>, String, bool),
}

/// The same with nothing of Python's in it, for a worker.
enum Owned {
    Scalar(ScalarType, u64),
    Device(RawBuffer, Vec<usize>),
    Again(usize, Vec<usize>),
    Host(Vec<u8>, Vec<usize>, ScalarType, bool),
}

impl Passed<'_> {
    fn to_owned(&self) -> PyResult<Owned> {
        Ok(match self {
            Self::Scalar(ty, bits) => Owned::Scalar(scalar_type(ty)?, *bits),
            Self::Device(buffer, sizes) => {
                Owned::Device(buffer.get().0.get().share(), sizes.clone())
            }
            Self::Again(earlier, sizes) => Owned::Again(*earlier, sizes.clone()),
            Self::Host(array, sizes, ty, is_updated) => {
                let bytes = PyBuffer::get(array)?.to_vec(array.py())?;
                Owned::Host(bytes, sizes.clone(), scalar_type(ty)?, *is_updated)
            }
        })
    }
}

impl Owned {
    fn as_argument(&self) -> Option<Argument<'_>> {
        match self {
            Self::Scalar(ty, bits) => Some(raw_scalar(*ty, *bits)),
            Self::Device(buffer, sizes) => Some(buffer.shaped(sizes)),
            Self::Again(..) | Self::Host(..) => None,
        }
    }

    fn as_input(&mut self) -> Input<'_> {
        match self {
            Self::Scalar(ty, bits) => raw_scalar(*ty, *bits).into(),
            Self::Device(buffer, sizes) => buffer.shaped(sizes).into(),
            Self::Again(earlier, sizes) => raw_input::again(*earlier).shaped(sizes),
            Self::Host(bytes, sizes, ty, true) => raw_input::mutable(*ty, bytes).shaped(sizes),
            Self::Host(bytes, sizes, ty, false) => raw_input::shared(*ty, bytes).shaped(sizes),
        }
    }
}

#[pyclass(frozen, module = "gangplank._native")]
pub struct Program(pub Detached<Arc<runtime::Program>>);

#[pymethods]
impl Program {
    /// The name and the signature of each.
    fn functions(&self) -> Vec<(&str, String)> {
        let functions = self.0.get().functions();
        functions.map(|it| (it.name(), it.signature())).collect()
    }

    /// The types of a function's parameters, and of its results.
    fn function_types(&self, function: &str) -> PyResult<(Vec<Type>, Vec<Type>)> {
        let (code, export) = host_code(self.0.get(), function).map_err(from_runtime)?;
        let parameters = code.parameter_types(export).zip(&export.parameters);
        let parameters = parameters.map(|(ty, it)| Type::of_value(ty, it.is_written));
        let results = code
            .result_types(export)
            .map(|ty| Type::of_value(ty, false));
        Ok((parameters.collect(), results.collect()))
    }

    fn offload_types(&self, py: Python, offload: String) -> PyResult<(Vec<Type>, Vec<Type>)> {
        let program = Arc::clone(self.0.get());
        let types = worker::run(py, move |_| offload_types(&program, &offload))?;
        let (parameters, results) = types.map_err(from_runtime)?;
        let parameters = parameters.iter();
        let parameters = parameters.map(|(ty, is_written)| Type::of_argument(ty, *is_written));
        let result = |ty| Type::of_argument(&ArgumentType::Scalar(ty), false);
        Ok((
            parameters.collect(),
            results.into_iter().map(result).collect(),
        ))
    }

    /// Gives the bits of each scalar, and a buffer with its sizes for each array.
    fn call(&self, py: Python, function: String, passed: Vec<Passed>) -> PyResult<Vec<Py<PyAny>>> {
        let program = Arc::clone(self.0.get());
        let mut owned = passed
            .iter()
            .map(Passed::to_owned)
            .collect::<PyResult<Vec<_>>>()?;
        let call = move |mut link: &Link| {
            let shared = link;
            let caller = Caller {
                output: &mut link,
                has_given_up: &|| shared.has_given_up(),
            };
            let mut inputs: Vec<_> = owned.iter_mut().map(Owned::as_input).collect();
            let results = raw_call(&program, &function, &mut inputs, Some(caller));
            drop(inputs);
            results.map(|results| (results, owned))
        };
        let (results, owned) = worker::run(py, call)?.map_err(from_runtime)?;
        for (passed, owned) in passed.iter().zip(&owned) {
            if let (Passed::Host(array, .., true), Owned::Host(bytes, ..)) = (passed, owned) {
                PyBuffer::get(array)?.copy_from_slice(py, bytes)?;
            }
        }
        let convert = |result| match result {
            RawOutput::Scalar(_, bits) => bits.into_py_any(py),
            RawOutput::Array(buffer, sizes) => {
                (Buffer(Detached::new(buffer)), sizes).into_py_any(py)
            }
        };
        results.into_iter().map(convert).collect()
    }

    /// Gives the bits of each result.
    fn launch(&self, py: Python, offload: String, passed: Vec<Passed>) -> PyResult<Vec<u64>> {
        let program = Arc::clone(self.0.get());
        let owned = passed
            .iter()
            .map(Passed::to_owned)
            .collect::<PyResult<Vec<_>>>()?;
        if owned.iter().any(|it| it.as_argument().is_none()) {
            return Err(PyValueError::new_err("a launch takes arrays on the device"));
        }
        let launch = move |_: &_| {
            let arguments: Vec<_> = owned.iter().filter_map(Owned::as_argument).collect();
            raw_launch(&program, &offload, &arguments, 0)
        };
        let results = worker::run(py, launch)?.map_err(from_runtime)?;
        Ok(results.into_iter().map(|(_, bits)| bits).collect())
    }
}
