//! Values as 32-bit words, the one type that every target can shuffle and keep in workgroup memory.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Builder, Ir, Op, OpKind, Result, Type, TypeKind, Value, Values};

const MAX_LANES: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Words {
    pub index_bits: u32,
}

impl Words {
    /// Refuses a collective on values that we can't take apart.
    pub(super) fn check(self, ir: &Ir, op: Op) -> Result<()> {
        let is_supported = |ty: Type| {
            let scalar = ty
                .as_vector()
                .filter(|ty| ty.scalable == 0 && ty.lanes() <= MAX_LANES)
                .map_or(ty, |ty| ty.element);
            matches!(
                scalar.kind(),
                TypeKind::Int(1..=64, Signedness::Signless) | TypeKind::Index | TypeKind::Float(_)
            )
        };
        let mut types = ir.results(op).map(|result| ir.ty(result));
        let Some(ty) = types.find(|&ty| !is_supported(ty)) else {
            return Ok(());
        };
        let error = ir.op_error(op, format_args!("can't exchange '{ty}' between threads"));
        Err(error.with_help(format!(
            "use floats, signless integers of up to 64 bits, or vectors of up to {MAX_LANES} of \
             them"
        )))
    }

    /// The width of a scalar or of a vector's lanes.
    pub(super) fn bits(self, ty: Type) -> u32 {
        ty.element().bits().unwrap_or(self.index_bits)
    }

    pub(super) fn count(self, ty: Type) -> usize {
        ty.parts().1 * self.bits(ty).div_ceil(32) as usize
    }

    /// The integer with the bits of a scalar.
    pub(super) fn integer_of(self, b: &mut Builder, scalar: Value) -> Value {
        let ty = b.ty(scalar);
        b.cast(reinterpretation(ty), scalar, Type::int(self.bits(ty)))
    }

    /// The scalar with the low bits of an integer.
    pub(super) fn scalar_of(self, b: &mut Builder, integer: Value, ty: Type) -> Value {
        let exact = b.cast(arith::TRUNCI, integer, Type::int(self.bits(ty)));
        b.cast(reinterpretation(ty), exact, ty)
    }

    pub(super) fn split(self, b: &mut Builder, values: &[Value]) -> Values {
        let mut words = Values::new();
        let scalars: Values = values.iter().flat_map(|&it| b.take_apart(it)).collect();
        for scalar in scalars {
            let integer = self.integer_of(b, scalar);
            if self.bits(b.ty(scalar)) <= 32 {
                words.push(b.cast(arith::EXTUI, integer, Type::I32));
            } else {
                let wide = b.cast(arith::EXTUI, integer, Type::I64);
                words.extend(halves(b, wide));
            }
        }
        words
    }

    /// The inverse of [`Self::split`].
    pub(super) fn join(self, b: &mut Builder, words: &[Value], types: &[Type]) -> Values {
        let mut words = words.iter().copied();
        let mut next = || words.next().expect("there are enough words");
        let mut values = Values::new();
        for &ty in types {
            let (scalar, lanes) = ty.parts();
            let mut scalars = Values::new();
            for _ in 0..lanes {
                let mut integer = next();
                if self.bits(scalar) > 32 {
                    integer = from_halves(b, integer, next());
                }
                scalars.push(self.scalar_of(b, integer, scalar));
            }
            values.push(b.put_together(&scalars, ty));
        }
        values
    }
}

/// The cast between a scalar type and the integer of its width.
fn reinterpretation(ty: Type) -> OpKind {
    if ty.is_float() {
        arith::BITCAST
    } else {
        arith::INDEX_CAST
    }
}

/// The low and the high word of an `i64`.
pub(super) fn halves(b: &mut Builder, wide: Value) -> [Value; 2] {
    let high = b.binary_int(arith::SHRUI, wide, 32);
    [wide, high].map(|half| b.cast(arith::TRUNCI, half, Type::I32))
}

pub(super) fn from_halves(b: &mut Builder, low: Value, high: Value) -> Value {
    let [low, high] = [low, high].map(|half| b.cast(arith::EXTUI, half, Type::I64));
    let high = b.binary_int(arith::SHLI, high, 32);
    b.binary(arith::ORI, high, low)
}
