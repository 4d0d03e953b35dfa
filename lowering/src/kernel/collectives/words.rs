//! Values as 32-bit words, the one type that every target can shuffle and keep in workgroup memory.

use gangplank_frontend::dialects::{arith, vector};
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Type, TypeKind, Value, Values};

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
        match ir.results(op).map(|result| ir.ty(result)).find(|&ty| !is_supported(ty)) {
            Some(ty) => Err(ir.op_error(op, format_args!("can't exchange '{ty}' between threads")).with_help(format!(
                "use floats, signless integers of up to 64 bits, or vectors of up to {MAX_LANES} of them"
            ))),
            None => Ok(()),
        }
    }

    /// The width of a scalar or of a vector's lanes.
    pub(super) fn bits(self, ty: Type) -> u32 {
        ty.element().bits().unwrap_or(self.index_bits)
    }

    pub(super) fn count(self, ty: Type) -> usize {
        ty.as_vector().map_or(1, |ty| ty.lanes()) * self.bits(ty).div_ceil(32) as usize
    }

    /// The integer with the bits of a scalar.
    pub(super) fn integer_of(self, b: &mut Builder, scalar: Value) -> Value {
        let ty = b.ty(scalar);
        b.cast(
            if ty.is_float() {
                arith::BITCAST
            } else {
                arith::INDEX_CAST
            },
            scalar,
            Type::int(self.bits(ty)),
        )
    }

    /// The scalar with the low bits of an integer.
    pub(super) fn scalar_of(self, b: &mut Builder, integer: Value, ty: Type) -> Value {
        let exact = b.cast(arith::TRUNCI, integer, Type::int(self.bits(ty)));
        b.cast(
            if ty.is_float() {
                arith::BITCAST
            } else {
                arith::INDEX_CAST
            },
            exact,
            ty,
        )
    }

    pub(super) fn split(self, b: &mut Builder, values: &[Value]) -> Values {
        let mut words = Values::new();
        for scalar in values
            .iter()
            .flat_map(|&value| lanes(b, value))
            .collect::<Values>()
        {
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

    pub(super) fn join(self, b: &mut Builder, mut words: &[Value], types: &[Type]) -> Values {
        let mut scalar = |b: &mut Builder, ty: Type| {
            let integer = match *words
                .split_off(..self.count(ty))
                .expect("there are enough words")
            {
                [low, high] => from_halves(b, low, high),
                ref only => only[0],
            };
            self.scalar_of(b, integer, ty)
        };
        types
            .iter()
            .map(|&ty| from_lanes(b, ty, &mut scalar))
            .collect()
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

/// The scalars of a vector in row-major order, or a scalar by itself.
pub(super) fn lanes(b: &mut Builder, value: Value) -> Values {
    let Some(ty) = b.ty(value).as_vector() else {
        return Values::from_elem(value, 1);
    };
    let extract = |mut lane: i64| {
        let mut position = ty.shape.clone();
        position
            .iter_mut()
            .rev()
            .for_each(|size| (lane, *size) = (lane / *size, lane % *size));
        let new = NewOp::new(vector::EXTRACT)
            .operands(&[value])
            .attr("static_position", Attr::i64_array(position));
        b.value(new.result(ty.element))
    };
    (0..ty.lanes() as i64).map(extract).collect()
}

/// The inverse of [`lanes`]: `lane` gives each scalar in turn.
pub(super) fn from_lanes(
    b: &mut Builder,
    ty: Type,
    lane: &mut impl FnMut(&mut Builder, Type) -> Value,
) -> Value {
    let Some(shaped) = ty.as_vector() else {
        return lane(b, ty);
    };
    let scalars: Values = (0..shaped.lanes())
        .map(|_| lane(b, shaped.element))
        .collect();
    b.op(vector::FROM_ELEMENTS, &scalars, ty)
}
