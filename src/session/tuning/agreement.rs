//! Whether two schedules have computed the same thing.

use gangplank_abi::ScalarType;
use gangplank_frontend::types::FloatKind;
use gangplank_runtime::raw::Numbers;

use crate::session::array::little_endian;

/// Integers must be equal. Floats may differ as sums in another order do: by a small part of their
/// own size or, since a sum can cancel, of their neighbours'.
pub fn holds(expected: &Numbers, found: &Numbers) -> bool {
    let (kind, tolerance) = match expected.ty {
        _ if expected.bytes == found.bytes => return true,
        ScalarType::BF16 => (FloatKind::BF16, 5e-2),
        ScalarType::F16 => (FloatKind::F16, 1e-2),
        ScalarType::F32 => (FloatKind::F32, 1e-4),
        ScalarType::F64 => (FloatKind::F64, 1e-11),
        _ => return false,
    };
    let [expected, found] = [expected, found].map(|numbers| {
        numbers
            .bytes
            .chunks_exact(numbers.ty.bytes() as usize)
            .map(|it| kind.decode(little_endian(it)))
    });
    let finite = expected.clone().filter(|value| value.is_finite());
    let usual = finite.clone().map(f64::abs).sum::<f64>() / finite.count().max(1) as f64;
    expected.zip(found).all(|(expected, found)| {
        let is_near = expected.is_finite()
            && (expected - found).abs() <= tolerance * usual.max(expected.abs());
        is_near || expected == found || (expected.is_nan() && found.is_nan())
    })
}
