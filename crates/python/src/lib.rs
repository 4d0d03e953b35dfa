//! The native part of the Python package, `gangplank._native`.
//!
//! It deals in flat bytes and plain tuples. All that is about numpy is in the Python part.

mod compile;
mod device;
mod errors;
mod inspect;
mod program;
mod worker;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::compile::{Source, compile_shader};
    #[pymodule_export]
    use crate::device::{Buffer, Device};
    #[pymodule_export]
    use crate::inspect::{check, profile};
    #[pymodule_export]
    use crate::program::Program;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
