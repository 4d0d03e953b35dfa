//! `gangplank_type` and `gangplank_scalar`.

use gangplank_abi::ScalarType::{self, *};
use gangplank_runtime::raw::raw_scalar;
use gangplank_runtime::{Argument, Error, Result};

/// In the order of the header's numbers, which start at 1.
const TYPES: [ScalarType; 9] = [I1, I8, I16, I32, I64, F16, BF16, F32, F64];

pub fn scalar_type(number: i32) -> Result<ScalarType> {
    let found = (1..).zip(TYPES).find(|&(known, _)| known == number);
    found
        .map(|(_, ty)| ty)
        .ok_or_else(|| Error::Argument(format!("{number} is no gangplank_type")))
}

pub fn type_number(ty: ScalarType) -> i32 {
    let found = (1..).zip(TYPES).find(|&(_, known)| known == ty);
    found.map_or(0, |(number, _)| number)
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scalar {
    pub ty: i32,
    value: Bits,
}

#[repr(C)]
#[derive(Clone, Copy)]
union Bits {
    one: u8,
    two: u16,
    four: u32,
    eight: u64,
}

impl Scalar {
    pub fn new(ty: ScalarType, bits: u64) -> Self {
        let value = match ty.bytes() {
            1 => Bits { one: bits as u8 },
            2 => Bits { two: bits as u16 },
            4 => Bits { four: bits as u32 },
            _ => Bits { eight: bits },
        };
        Self {
            ty: type_number(ty),
            value,
        }
    }

    pub unsafe fn to_argument(self) -> Result<Argument<'static>> {
        let ty = scalar_type(self.ty)?;
        // SAFETY: the caller has set the member that the type names, and only that many bytes are
        // read.
        let bits = unsafe {
            match ty.bytes() {
                1 => self.value.one.into(),
                2 => self.value.two.into(),
                4 => self.value.four.into(),
                _ => self.value.eight,
            }
        };
        Ok(raw_scalar(ty, bits))
    }
}
