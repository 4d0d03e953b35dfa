//! Arrays as values of MLIR's types, and back.

use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Type, TypeKind};
use gangplank_interpreter::{Interpreter, Value};

use crate::session::array::{Array, Dtype};
use crate::session::parameter::{Parameter, Shape};

/// An argument or result whose type numpy can hold.
#[derive(Clone)]
pub struct Crossing {
    /// What messages call it.
    title: String,
    ty: Type,
    dtype: Dtype,
    is_signless: bool,
    /// The shape of a vector, alone or as a memref's element. These are the array's last sizes.
    lanes: Vec<u64>,
}

impl Crossing {
    pub fn of(ty: Type, index_bits: u32, title: &str) -> Option<Self> {
        let element = if ty.is_memref() { ty.element() } else { ty };
        let (number, lanes) = match element.as_vector() {
            Some(vector) => (
                vector.element,
                vector.shape.iter().map(|&size| size as u64).collect(),
            ),
            None => (element, Vec::new()),
        };
        let is_signless = matches!(
            number.kind(),
            TypeKind::Index | TypeKind::Int(_, Signedness::Signless)
        );
        Some(Self {
            title: title.to_owned(),
            ty,
            dtype: Dtype::of(number, index_bits)?,
            is_signless,
            lanes,
        })
    }

    pub fn parameter(&self, name: String) -> Parameter {
        let shape = match self.ty.kind() {
            TypeKind::UnrankedMemRef { .. } => Shape::EndsWith(self.lanes.clone()),
            _ => {
                let sizes = self.ty.as_memref().into_iter().flat_map(|it| &it.shape);
                let sizes = sizes.map(|size| size.map(|size| size as u64));
                Shape::Ranked(sizes.chain(self.lanes.iter().copied().map(Some)).collect())
            }
        };
        Parameter {
            names: vec![name],
            title: self.title.clone(),
            dtype: self.dtype,
            is_signless: self.is_signless,
            shape,
            is_optional: false,
        }
    }

    fn element_bytes(&self) -> u64 {
        self.lanes.iter().product::<u64>() * self.dtype.bytes as u64
    }

    /// `array` suits [`Crossing::parameter`].
    pub fn to_value(&self, array: &Array, interpreter: &mut Interpreter) -> Result<Value, String> {
        if !self.ty.is_memref() {
            return Ok(Value::Lanes(array.parts().collect()));
        }
        let sizes: Vec<i64> = array.shape[..array.shape.len() - self.lanes.len()]
            .iter()
            .map(|&size| size as i64)
            .collect();
        let memref = interpreter.new_memref(self.ty, &sizes, self.element_bytes(), &array.bytes);
        memref
            .map(Value::MemRef)
            .map_err(|error| format!("can't fill {}: {}", self.title, error.message))
    }

    pub fn to_array(&self, value: &Value, interpreter: &mut Interpreter) -> Result<Array, String> {
        Ok(match value {
            &Value::Scalar(bits) => Array::from_parts(self.dtype, Vec::new(), &[bits]),
            Value::Lanes(lanes) => Array::from_parts(self.dtype, self.lanes.clone(), lanes),
            Value::MemRef(memref) => {
                let bytes = interpreter.elements(memref, self.element_bytes());
                let bytes = bytes
                    .map_err(|error| format!("can't read {}: {}", self.title, error.message))?;
                let sizes = memref.sizes.iter().map(|&size| size as u64);
                let shape = sizes.chain(self.lanes.iter().copied()).collect();
                Array {
                    dtype: self.dtype,
                    shape,
                    bytes,
                }
            }
        })
    }
}
