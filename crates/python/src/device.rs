//! Devices, and buffers of bytes on them.

use std::sync::Arc;

use gangplank::runtime;
use gangplank::runtime::raw::{Choice, RawBuffer, raw_load};
use gangplank_abi::ScalarType;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::from_runtime;
use crate::program::Program;
use crate::worker::{self, Detached};

/// From its name in MLIR.
pub fn scalar_type(name: &str) -> PyResult<ScalarType> {
    serde_json::from_value(name.into()).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyclass(frozen, module = "gangplank._native")]
pub struct Device(pub Detached<runtime::Device>);

#[pymethods]
impl Device {
    #[new]
    fn open(py: Python, name: Option<String>) -> PyResult<Self> {
        let open = move |_: &_| match name {
            Some(name) => runtime::Device::open_named(&name),
            None => runtime::Device::open(),
        };
        let device = worker::run(py, open)?.map_err(from_runtime)?;
        Ok(Self(Detached::new(device)))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.get().name()
    }

    fn wait(&self, py: Python) -> PyResult<()> {
        let device = self.0.get().clone();
        worker::run(py, move |_| device.wait())?.map_err(from_runtime)
    }

    fn load(
        &self,
        py: Python,
        bundle: PyBackedBytes,
        target: Option<String>,
        untrusted: bool,
    ) -> PyResult<Program> {
        let device = self.0.get().clone();
        let load = move |_: &_| {
            let name = target.as_deref();
            raw_load(&device, bundle, Choice { name, untrusted })
        };
        let program = worker::run(py, load)?.map_err(from_runtime)?;
        Ok(Program(Detached::new(Arc::new(program))))
    }

    /// `count` scalars: those whose bytes are `contents`, or else zeros.
    fn buffer(
        &self,
        py: Python,
        scalar: &str,
        count: usize,
        contents: Option<PyBuffer<u8>>,
    ) -> PyResult<Buffer> {
        let device = self.0.get().clone();
        let element = scalar_type(scalar)?;
        let contents = contents.map(|it| it.to_vec(py)).transpose()?;
        let size = count.saturating_mul(element.bytes() as usize);
        if contents.as_ref().is_some_and(|bytes| bytes.len() != size) {
            return Err(PyValueError::new_err("the contents are of another size"));
        }
        let create = move |_: &_| RawBuffer::new(&device, element, count, contents.as_deref());
        let buffer = worker::run(py, create)?.map_err(from_runtime)?;
        Ok(Buffer(Detached::new(buffer)))
    }
}

#[pyclass(frozen, module = "gangplank._native")]
pub struct Buffer(pub Detached<RawBuffer>);

#[pymethods]
impl Buffer {
    fn read_into(&self, py: Python, target: PyBuffer<u8>) -> PyResult<()> {
        let buffer = self.0.get().share();
        let mut bytes = vec![0; target.len_bytes()];
        let read = move |_: &_| buffer.read(0, &mut bytes).map(|()| bytes);
        target.copy_from_slice(py, &worker::run(py, read)?.map_err(from_runtime)?)
    }
}
