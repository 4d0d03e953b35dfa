//! The Rust types that stand for MLIR's.

use gangplank_abi::ScalarType;

/// A number that an offload takes or gives, alone or as the element of a [`Buffer`](crate::Buffer).
///
/// | MLIR | Rust |
/// |---|---|
/// | `i8` to `i64` | The signed or the unsigned integer of that width |
/// | `index` | `usize`, `i64` or `u64`; `i32` or `u32` where the module makes it 32 bits wide |
/// | `f32`, `f64` | The same |
/// | `f16`, `bf16` | `u16`, which holds the bits |
/// | `i1` | `bool`, and in a buffer `u8`, which holds 0 or 1 |
pub trait Scalar: Bits {}

/// It is not exported, so no other crate can implement [`Scalar`].
pub trait Bits: Copy + Send + Sync + 'static {
    const TYPE: ScalarType;

    /// Those beyond the width of the type mean nothing.
    fn into_word(self) -> u64;

    fn from_word(bits: u64) -> Self;
}

macro_rules! scalars {
    ($($rust:ty: $mlir:expr, $into:expr, $from:expr;)*) => {$(
        impl Scalar for $rust {}

        impl Bits for $rust {
            const TYPE: ScalarType = $mlir;

            fn into_word(self) -> u64 {
                $into(self)
            }

            fn from_word(bits: u64) -> Self {
                $from(bits)
            }
        }
    )*};
    ($($rust:ty: $mlir:expr),*) => {
        scalars! { $($rust: $mlir, |value| value as u64, |bits| bits as $rust;)* }
    };
}

scalars!(i8: ScalarType::I8, i16: ScalarType::I16, i32: ScalarType::I32, i64: ScalarType::I64);
scalars!(u8: ScalarType::I8, u16: ScalarType::I16, u32: ScalarType::I32, u64: ScalarType::I64);
scalars!(usize: if usize::BITS == 64 { ScalarType::I64 } else { ScalarType::I32 });
scalars! {
    bool: ScalarType::I1, u64::from, |bits| bits & 1 == 1;
    f32: ScalarType::F32, |value| u64::from(f32::to_bits(value)),
        |bits| f32::from_bits(bits as u32);
    f64: ScalarType::F64, f64::to_bits, f64::from_bits;
}

/// Whether a value of type `given` may stand for one of type `declared`.
pub(super) fn stands_for(given: ScalarType, declared: ScalarType) -> bool {
    given == declared
        || (given == ScalarType::I16 && matches!(declared, ScalarType::F16 | ScalarType::BF16))
}

/// The same for the elements of an array, where a byte also stands for an `i1`.
pub(super) fn holds(given: ScalarType, declared: ScalarType) -> bool {
    stands_for(given, declared) || (given, declared) == (ScalarType::I8, ScalarType::I1)
}
