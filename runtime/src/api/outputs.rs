//! What a function gives.

use bytemuck::Pod;
use gangplank_abi::ScalarType;

use super::scalar::{holds, stands_for};
use super::{Buffer, RawBuffer, Scalar};
use crate::error::{Error, Result};

/// The results of [`Program::call`](crate::Program::call). An array stays on the device until it is
/// read. A vector or a complex number is an array of its scalars.
#[derive(Debug)]
pub struct Outputs(pub(super) Vec<RawOutput>);

#[derive(Debug)]
pub enum RawOutput {
    Scalar(ScalarType, u64),
    /// Row-major, with the sizes of its memref.
    Array(RawBuffer, Vec<usize>),
}

impl Outputs {
    /// How many results there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The result with this number, if it is a scalar `T`.
    pub fn get<T: Scalar>(&self, number: usize) -> Result<T> {
        match self.output(number)? {
            &RawOutput::Scalar(ty, bits) if stands_for(T::TYPE, ty) => Ok(T::from_word(bits)),
            other => Err(mismatch(number, other, T::TYPE)),
        }
    }

    /// Waits for an array, and gives its elements in row-major order.
    pub fn read<T: Scalar + Pod>(&self, number: usize) -> Result<Vec<T>> {
        self.buffer(number)?.read()
    }

    /// An array as a buffer, which can go to the next call without leaving the device.
    pub fn buffer<T: Scalar + Pod>(&self, number: usize) -> Result<Buffer<T>> {
        match self.output(number)? {
            RawOutput::Array(buffer, _) if holds(T::TYPE, buffer.element) => {
                Ok(Buffer::new(buffer.share()))
            }
            other => Err(mismatch(number, other, format!("an array of {}", T::TYPE))),
        }
    }

    /// The sizes of an array.
    pub fn sizes(&self, number: usize) -> Result<&[usize]> {
        match self.output(number)? {
            RawOutput::Array(_, sizes) => Ok(sizes),
            other => Err(mismatch(number, other, "an array")),
        }
    }

    fn output(&self, number: usize) -> Result<&RawOutput> {
        let count = self.len();
        self.0.get(number).ok_or_else(|| {
            Error::Argument(format!(
                "there is no result {number}: the function gave {count}"
            ))
        })
    }
}

fn mismatch(number: usize, found: &RawOutput, wanted: impl std::fmt::Display) -> Error {
    let found = match found {
        RawOutput::Scalar(ty, _) => ty.to_string(),
        RawOutput::Array(buffer, _) => format!("an array of {}", buffer.element),
    };
    Error::Argument(format!("result {number} is {found}, not {wanted}"))
}
