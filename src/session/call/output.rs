//! What a run of a shader gives back.

use gangplank_shader::interface::Field;

use crate::session::array::{Array, Dtype};

/// An image, or a member of a buffer, that a shader writes. It comes back in the type and shape of
/// its input.
pub struct Output {
    pub names: Vec<String>,
    /// The argument that holds it.
    pub argument: usize,
    /// Where it lies in that, unless it is the whole.
    pub field: Option<Field>,
    pub dtype: Dtype,
    pub shape: Vec<u64>,
}

impl Output {
    pub fn take_from(&self, argument: Array) -> Array {
        let length = self.shape.iter().product::<u64>() as usize * self.dtype.bytes;
        Array {
            dtype: self.dtype,
            shape: self.shape.clone(),
            bytes: match &self.field {
                Some(field) => field.load(&argument.bytes, length),
                None => argument.bytes,
            },
        }
    }
}
