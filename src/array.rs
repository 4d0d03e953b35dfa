//! Arrays of numbers, in numpy's terms.

use std::fmt;

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::types::{FloatKind, Signedness};
use gangplank_frontend::{Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// `bf16`, which numpy saves as two raw bytes.
    BrainFloat,
    Complex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dtype {
    pub kind: Kind,
    pub bytes: usize,
}

impl Dtype {
    /// That of a scalar or complex type, if numpy has one.
    pub fn of(number: Type, index_bits: u32) -> Option<Self> {
        let (kind, bits) = match *number.kind() {
            TypeKind::Index => return Self::of(Type::int(index_bits), index_bits),
            TypeKind::Int(1, _) => (Kind::Bool, 8),
            TypeKind::Int(bits @ (8 | 16 | 32 | 64), Signedness::Unsigned) => {
                (Kind::Unsigned, bits)
            }
            TypeKind::Int(bits @ (8 | 16 | 32 | 64), _) => (Kind::Signed, bits),
            TypeKind::Float(FloatKind::BF16) => (Kind::BrainFloat, 16),
            TypeKind::Float(kind) => (Kind::Float, kind.bits()),
            TypeKind::Complex(part) if part.as_float()?.bits() >= 32 => {
                (Kind::Complex, 2 * part.bits()?)
            }
            _ => return None,
        };
        Some(Self {
            kind,
            bytes: bits as usize / 8,
        })
    }

    /// A complex number is two floats, and any other is its own one part.
    pub fn part(self) -> Self {
        let (kind, bytes) = match self.kind {
            Kind::Complex => (Kind::Float, self.bytes / 2),
            _ => return self,
        };
        Self { kind, bytes }
    }

    pub fn as_float(self) -> Option<FloatKind> {
        match (self.kind, self.bytes) {
            (Kind::BrainFloat, _) => Some(FloatKind::BF16),
            (Kind::Float, 2) => Some(FloatKind::F16),
            (Kind::Float, 4) => Some(FloatKind::F32),
            (Kind::Float, 8) => Some(FloatKind::F64),
            _ => None,
        }
    }

    /// The number with these bits, of a type that is its own part.
    pub fn decode(self, bits: u64) -> f64 {
        match self.as_float() {
            Some(kind) => kind.decode(bits),
            None if self.kind == Kind::Signed => sign_extend(bits, 8 * self.bytes as u32) as f64,
            None => bits as f64,
        }
    }

    fn write_number(self, f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
        let bits = || little_endian(bytes);
        match self.kind {
            Kind::Bool => write!(f, "{}", bits() != 0),
            Kind::Signed => write!(f, "{}", sign_extend(bits(), 8 * self.bytes as u32)),
            Kind::Unsigned => write!(f, "{}", bits()),
            Kind::Float if self.bytes == 8 => write!(f, "{:?}", self.decode(bits())),
            Kind::Float | Kind::BrainFloat => write!(f, "{:?}", self.decode(bits()) as f32),
            Kind::Complex => {
                let part = self.part();
                let (real, imaginary) = bytes.split_at(self.bytes / 2);
                let second = part.decode(little_endian(imaginary));
                part.write_number(f, real)?;
                if second.is_sign_positive() || second.is_nan() {
                    f.write_str("+")?;
                }
                part.write_number(f, imaginary)?;
                f.write_str("j")
            }
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = match self.kind {
            Kind::Bool => return f.write_str("bool"),
            Kind::Signed => "int",
            Kind::Unsigned => "uint",
            Kind::Float => "float",
            Kind::BrainFloat => "bfloat",
            Kind::Complex => "complex",
        };
        write!(f, "{family}{}", 8 * self.bytes)
    }
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    /// Little-endian, in row-major order. A `bool` is 0 or 1.
    pub bytes: Vec<u8>,
}

impl Array {
    /// From the bits of each [part](Dtype::part).
    pub fn from_parts(dtype: Dtype, shape: Vec<u64>, parts: &[u64]) -> Self {
        let bytes = parts
            .iter()
            .flat_map(|bits| bits.to_le_bytes().into_iter().take(dtype.part().bytes))
            .collect();
        Self {
            dtype,
            shape,
            bytes,
        }
    }

    /// The bits of each [part](Dtype::part).
    pub fn parts(&self) -> impl Iterator<Item = u64> {
        self.bytes
            .chunks_exact(self.dtype.part().bytes)
            .map(little_endian)
    }

    fn write_rows(&self, f: &mut fmt::Formatter<'_>, shape: &[u64], bytes: &[u8]) -> fmt::Result {
        let Some((&rows, inner)) = shape.split_first() else {
            return self.dtype.write_number(f, bytes);
        };
        f.write_str("[")?;
        for (number, row) in bytes.chunks(bytes.len() / rows as usize).enumerate() {
            f.write_str(if number == 0 { "" } else { ", " })?;
            self.write_rows(f, inner, row)?;
        }
        f.write_str("]")
    }
}

/// Nested lists, with every number in full.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bytes.is_empty() {
            f.write_str("[]")
        } else {
            self.write_rows(f, &self.shape, &self.bytes)
        }
    }
}

/// The size of an array, unless that is more than memory could hold.
pub fn size_in_bytes(dtype: Dtype, shape: &[u64]) -> Option<usize> {
    let mut sizes = shape.iter().map(|&size| usize::try_from(size.max(1)).ok());
    let bytes = sizes.try_fold(dtype.bytes, |bytes, size| bytes.checked_mul(size?))?;
    isize::try_from(bytes)
        .is_ok()
        .then_some(if shape.contains(&0) { 0 } else { bytes })
}

/// A shape as Python writes it.
pub fn tuple(sizes: impl IntoIterator<Item = impl ToString>) -> String {
    let sizes: Vec<String> = sizes.into_iter().map(|size| size.to_string()).collect();
    let comma = if sizes.len() == 1 { "," } else { "" };
    format!("({}{comma})", sizes.join(", "))
}
