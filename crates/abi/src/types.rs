//! The types of values that cross between host and device.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A scalar travels as its bits, zero-extended to 64. `index` is `I64`, or `I32` where the data
/// layout says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScalarType {
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
}

impl ScalarType {
    /// Size in a buffer. An `i1` takes a byte that holds 0 or 1.
    pub fn bytes(self) -> u32 {
        match self {
            Self::I1 | Self::I8 => 1,
            Self::I16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    /// How an expression sees `bits`: integers wider than `i1` are signed, and the rest keep their
    /// bits.
    pub fn extend(self, bits: u64) -> i64 {
        match self {
            Self::I8 => i64::from(bits as i8),
            Self::I16 => i64::from(bits as i16),
            Self::I32 => i64::from(bits as i32),
            _ => bits as i64,
        }
    }
}

/// A strided view of a buffer. Its offset, sizes and strides count elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BufferType {
    pub element: ScalarType,
    /// Scalars per element, densely packed: more than 1 for a memref of vectors.
    pub lanes: u32,
    /// `None` is a size known only at launch.
    pub shape: Vec<Option<u64>>,
    /// Without them the view is dense and row-major. Code may rely on every stride that is known
    /// here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strides: Option<Vec<Option<i64>>>,
}

impl BufferType {
    pub fn element_bytes(&self) -> u32 {
        self.element.bytes() * self.lanes
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ArgumentType {
    Scalar(ScalarType),
    Buffer(BufferType),
}

// Each prints as the MLIR type that it stands for.

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for BufferType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn extent(known: &Option<impl ToString>) -> String {
            known.as_ref().map_or("?".into(), ToString::to_string)
        }
        f.write_str("memref<")?;
        self.shape
            .iter()
            .try_for_each(|size| write!(f, "{}x", extent(size)))?;
        match self.lanes {
            1 => write!(f, "{}", self.element)?,
            lanes => write!(f, "vector<{lanes}x{}>", self.element)?,
        }
        if let Some(strides) = &self.strides {
            write!(
                f,
                ", strided<[{}], offset: ?>",
                strides.iter().map(extent).collect::<Vec<_>>().join(", ")
            )?;
        }
        f.write_str(">")
    }
}

impl fmt::Display for ArgumentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(ty) => ty.fmt(f),
            Self::Buffer(ty) => ty.fmt(f),
        }
    }
}
