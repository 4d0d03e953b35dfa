//! The types that programs use, and their edge values.

use std::fmt;

use fastrand::Rng;
use half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    I1,
    I8,
    I16,
    I32,
    I64,
    Index,
    F16,
    Bf16,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Self; 10] = [I1, I8, I16, I32, I64, Index, F16, Bf16, F32, F64];

    pub fn bits(self) -> u32 {
        [1, 8, 16, 32, 64, 64, 16, 16, 32, 64][self as usize]
    }

    pub fn is_float(self) -> bool {
        self >= F16
    }

    /// Whether a device may take its subnormals for zero.
    pub fn flushes(self) -> bool {
        matches!(self, Bf16 | F32)
    }

    /// The integer type of the same width.
    pub fn as_integer(self) -> Self {
        Self::ALL
            .into_iter()
            .find(|other| other.bits() == self.bits())
            .unwrap()
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    fn fraction_bits(self) -> u32 {
        [10, 7, 23, 52][self as usize - F16 as usize]
    }

    pub fn least_normal(self) -> f64 {
        self.decode(1 << self.fraction_bits())
    }

    pub fn greatest(self) -> f64 {
        self.decode(self.encode(f64::INFINITY) - 1)
    }

    /// The distance between neighbouring floats around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let exponent = libm::ilogb(value.abs().clamp(self.least_normal(), self.greatest()));
        libm::ldexp(1.0, exponent - self.fraction_bits() as i32)
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            F16 => f16::from_bits(bits as u16).into(),
            Bf16 => bf16::from_bits(bits as u16).into(),
            F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    pub fn encode(self, value: f64) -> u64 {
        match self {
            F16 => f16::from_f64(value).to_bits().into(),
            Bf16 => bf16::from_f64(value).to_bits().into(),
            F32 => (value as f32).to_bits().into(),
            F64 => value.to_bits(),
            _ => value as i64 as u64 & self.mask(),
        }
    }

    pub fn literal(self, bits: u64) -> String {
        let spare = 64 - self.bits();
        match self {
            I1 => (bits & 1 == 1).to_string(),
            _ if self.is_float() => format!("0x{bits:X}"),
            _ => ((bits << spare) as i64 >> spare).to_string(),
        }
    }

    /// The bits of a value that is likely to be at some op's edge.
    pub fn edge(self, rng: &mut Rng) -> u64 {
        if self.is_float() {
            self.float_edge(rng)
        } else {
            self.integer_edge(rng) & self.mask()
        }
    }

    fn integer_edge(self, rng: &mut Rng) -> u64 {
        let nudge = rng.i64(-1..=1) as u64;
        match rng.u8(..8) {
            0 => nudge,
            1 => self.sign_bit().wrapping_add(nudge),
            2 => (1u64 << rng.choice([7, 8, 15, 16, 24, 31, 32, 53]).unwrap()).wrapping_add(nudge),
            3 => (1u64 << rng.u32(..self.bits())).wrapping_add(nudge),
            4 => (1u64 << rng.u32(..self.bits()))
                .wrapping_neg()
                .wrapping_add(nudge),
            5 => rng.i64(-9..=70) as u64,
            6 => rng.u64(..) >> rng.u32(..64),
            _ => rng.u64(..),
        }
    }

    fn float_edge(self, rng: &mut Rng) -> u64 {
        let special = [
            0.0,
            0.0,
            1.0,
            2.0,
            0.5,
            f64::INFINITY,
            f64::NAN,
            self.least_normal(),
            self.greatest(),
        ];
        let powers = [
            -1,
            0,
            7,
            8,
            15,
            16,
            31,
            32,
            63,
            64,
            self.fraction_bits() as i32,
        ];
        let size = match rng.u8(..8) {
            0 | 1 => self.encode(rng.choice(special).unwrap()),
            2 => self.encode(libm::ldexp(1.0, rng.choice(powers).unwrap())) + rng.u64(..3) - 1,
            3 => self.encode(f64::from(rng.u8(..40)) / 2.0),
            4 => self.encode(rng.f64() * 4.0),
            5 => self.encode((rng.f64() * 40.0 - 20.0).exp2()),
            6 => rng.u64(..self.sign_bit()) >> rng.u32(..self.bits()),
            _ => rng.u64(..self.sign_bit()),
        };
        let size = match self.decode(size) {
            value if value.is_nan() => self.encode(f64::NAN),
            value if self.flushes() && value < self.least_normal() => 0,
            _ => size,
        };
        if rng.u8(..3) == 0 {
            size | self.sign_bit()
        } else {
            size
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            [
                "i1", "i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64",
            ][*self as usize],
        )
    }
}

/// A scalar, or a vector of one dimension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub element: Scalar,
    pub lanes: Option<usize>,
}

impl Type {
    pub fn vector(lanes: usize, element: Scalar) -> Self {
        Self {
            element,
            lanes: Some(lanes),
        }
    }

    /// The same shape, of another element.
    pub fn of(self, element: Scalar) -> Self {
        Self { element, ..self }
    }

    pub fn len(self) -> usize {
        self.lanes.unwrap_or(1)
    }
}

impl From<Scalar> for Type {
    fn from(element: Scalar) -> Self {
        Self {
            element,
            lanes: None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            Some(lanes) => write!(f, "vector<{lanes}x{}>", self.element),
            None => self.element.fmt(f),
        }
    }
}
