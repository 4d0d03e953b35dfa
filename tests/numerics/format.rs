//! Float formats, modelled in `f64` without the help of the code under test.

use std::f64::consts::{FRAC_PI_2, PI};

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub name: &'static str,
    pub bits: u32,
    pub fraction: u32,
    /// Whether a driver may flush its subnormals.
    pub flushes: bool,
}

pub const F16: Format = Format {
    name: "f16",
    bits: 16,
    fraction: 10,
    flushes: false,
};
pub const BF16: Format = Format {
    name: "bf16",
    bits: 16,
    fraction: 7,
    flushes: true,
};
pub const F32: Format = Format {
    name: "f32",
    bits: 32,
    fraction: 23,
    flushes: true,
};
pub const F64: Format = Format {
    name: "f64",
    bits: 64,
    fraction: 52,
    flushes: false,
};

impl Format {
    fn bias(self) -> i32 {
        (1 << (self.bits - self.fraction - 2)) - 1
    }

    fn infinity(self) -> u64 {
        (2 * self.bias() as u64 + 1) << self.fraction
    }

    pub fn least_normal(self) -> f64 {
        libm::ldexp(1.0, 1 - self.bias())
    }

    pub fn greatest(self) -> f64 {
        self.decode(self.infinity() - 1)
    }

    fn exponent(self, value: f64) -> i32 {
        libm::ilogb(value.abs().clamp(self.least_normal(), self.greatest()))
    }

    /// The distance between neighbouring floats around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        libm::ldexp(1.0, self.exponent(value) - self.fraction as i32)
    }

    pub fn round(self, value: f64) -> f64 {
        if value.is_nan() {
            return value;
        }
        let rounded = (value / self.ulp(value)).round_ties_even() * self.ulp(value);
        if rounded.abs() > self.greatest() {
            f64::INFINITY.copysign(value)
        } else {
            rounded
        }
    }

    /// The nearest float that no driver flushes.
    pub fn normal(self, value: f64) -> f64 {
        if self.flushes && value.abs() < self.least_normal() {
            0f64.copysign(value)
        } else {
            self.round(value)
        }
    }

    pub fn encode(self, value: f64) -> u64 {
        let size = match value {
            _ if value.is_nan() => self.infinity() | 1 << (self.fraction - 1),
            _ if value.is_infinite() => self.infinity(),
            _ => {
                (((self.exponent(value) + self.bias() - 1) as u64) << self.fraction)
                    + (value.abs() / self.ulp(value)) as u64
            }
        };
        u64::from(value.is_sign_negative()) << (self.bits - 1) | size
    }

    pub fn decode(self, bits: u64) -> f64 {
        let size = bits & ((1 << (self.bits - 1)) - 1);
        let field = (size >> self.fraction).max(1);
        let value = match size.cmp(&self.infinity()) {
            std::cmp::Ordering::Greater => f64::NAN,
            std::cmp::Ordering::Equal => f64::INFINITY,
            std::cmp::Ordering::Less => libm::ldexp(
                (size - ((field - 1) << self.fraction)) as f64,
                field as i32 - self.bias() - self.fraction as i32,
            ),
        };
        if bits >> (self.bits - 1) & 1 == 1 {
            -value
        } else {
            value
        }
    }

    pub fn edges(self) -> Vec<f64> {
        let epsilon = self.ulp(1.0);
        let overflow = self.greatest().ln();
        // The floats that come nearest to a multiple of pi / 2.
        let nearest = if self.bits == 64 {
            libm::ldexp(6381956970095103.0, 797)
        } else {
            libm::ldexp(16367173.0, 72)
        };
        let sizes = [
            0.0,
            self.ulp(0.0),
            self.least_normal(),
            0.5 - epsilon / 4.0,
            0.5,
            1.0 - epsilon / 2.0,
            1.0,
            1.0 + epsilon,
            FRAC_PI_2,
            2.0,
            2.5,
            3.0,
            80.5 * PI,
            overflow,
            overflow + 0.5,
            1000.0,
            1.0 / epsilon + 1.0,
            nearest,
            self.greatest(),
            f64::INFINITY,
            f64::NAN,
        ];
        sizes
            .into_iter()
            .flat_map(|size| [size, -size])
            .map(|value| self.normal(value))
            .collect()
    }

    pub fn random(self, random: &mut Random) -> f64 {
        let signed = random.signed();
        let unit = random.unit();
        let choices = [
            self.decode(random.next()),
            self.decode(random.next() >> (63 - (unit * f64::from(self.bits)) as u32)),
            signed,
            signed * 4.0,
            signed * self.greatest().ln(),
            signed * (60.0 * unit - 30.0).exp2(),
            1.0 + signed * (-f64::from(self.fraction) * unit).exp2(),
            (signed * 200.0).round() / 2.0,
        ];
        self.normal(random.pick(&choices))
    }
}

/// SplitMix64.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From 0 to 1.
    pub fn unit(&mut self) -> f64 {
        libm::ldexp((self.next() >> 11) as f64, -53)
    }

    /// From -1 to 1.
    pub fn signed(&mut self) -> f64 {
        libm::ldexp(self.next() as i64 as f64, -63)
    }

    pub fn pick(&mut self, choices: &[f64]) -> f64 {
        choices[self.next() as usize % choices.len()]
    }
}
