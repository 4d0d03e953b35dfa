//! Sampling, which reads an image at fractions of its sizes. The kernel does the arithmetic that a
//! GPU's texture unit would.
//!
//! A sampler is a position in [`SAMPLERS`](crate::interface::SAMPLERS). Its lowest bit chooses the
//! nearest texel over a blend of those around, and the others say what lies past the edges.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::{FloatPredicate, IntPredicate};
use gangplank_frontend::{Builder, Type, Value};
use spirv::Op;

use super::composites::pick;
use super::glsl::mix;
use super::image::{Image, Texel};
use super::lanewise::modulo;
use super::memory::or_zero;
use super::numbers::{float_like, resize, word};
use super::{Item, Operation, Raiser};
use crate::binary::Result;

const CLAMP: i64 = 0;
const REPEAT: i64 = 1;
const MIRROR: i64 = 2;

/// Along one axis, the two texels around a position.
struct Span {
    texels: [Value; 2],
    /// How much the second counts.
    share: Value,
}

impl Raiser<'_> {
    pub(super) fn sample(&mut self, op: &Operation) -> Result<Vec<Value>> {
        let [sampled, coordinates] = op.first()?;
        let Item::SampledImage(image, sampler) = self.item(sampled)? else {
            return Err(format!("%{sampled} is not an image with a sampler"));
        };
        let coordinates = self.scalars(coordinates)?;
        let coordinates = coordinates.get(..image.sizes.len());
        let coordinates = coordinates.ok_or("it lacks a coordinate")?;
        let (channel, options) = match op.operands[2..] {
            [channel, ref options @ ..] if op.opcode == Op::ImageGather && image.ty.axes == 2 => {
                (Some(self.scalar(channel)?), options)
            }
            ref options => (None, options),
        };
        let offsets = self.image_options(options)?.offsets;

        let b = &mut self.b;
        let filter = b.binary_int(arith::ANDI, sampler, 1);
        let blends = match channel {
            Some(_) => b.bool(true),
            None if image.ty.component.ty().is_float() => b.cmpi_int(IntPredicate::Eq, filter, 0),
            None => b.bool(false),
        };
        let mut spans = Vec::new();
        for (axis, &size) in image.sizes[..image.ty.axes].iter().enumerate() {
            let Span { texels, share } = span(b, coordinates[axis], size, blends);
            let offset = offsets.get(axis).copied().unwrap_or_else(|| word(b, 0));
            let texels = texels.map(|texel| {
                let texel = b.add(texel, offset);
                wrap(b, texel, size, sampler)
            });
            spans.push(Span { texels, share });
        }
        let layers = coordinates.iter().zip(&image.sizes).skip(image.ty.axes);
        let layer: Vec<Value> = layers.map(|(&at, &count)| layer(b, at, count)).collect();
        let Some(channel) = channel else {
            return Ok(blend(b, &image, &spans, &layer).into());
        };
        let exists = b.bool(true);
        let corner = |(x, y): (usize, usize)| {
            let coordinates = [&[spans[0].texels[x], spans[1].texels[y]], &layer[..]].concat();
            let texel = image.read(b, &coordinates, exists);
            pick(b, &texel, channel)
        };
        Ok([(0, 1), (1, 1), (1, 0), (0, 0)].map(corner).into())
    }
}

/// The middle of texel `n` is at `(n + 0.5) / size`.
fn span(b: &mut Builder, fraction: Value, size: Value, blends: Value) -> Span {
    let fraction = resize(b, arith::EXTF, fraction, Type::F32);
    let size = b.op(arith::UITOFP, &[size], Type::F32);
    let position = b.binary(arith::MULF, fraction, size);
    let half = float_like(b, 0.5, position);
    let half = or_zero(b, blends, half);
    let position = b.binary(arith::SUBF, position, half);
    let floor = b.unary(math::FLOOR, position);
    let share = b.binary(arith::SUBF, position, floor);
    let first = b.op(arith::FPTOSI, &[floor], Type::I32);
    Span {
        texels: [first, b.binary_int(arith::ADDI, first, 1)],
        share: or_zero(b, blends, share),
    }
}

/// The texel that stands for one which may be past an edge. For a border it stays there, where it
/// reads as zeros.
fn wrap(b: &mut Builder, texel: Value, size: Value, sampler: Value) -> Value {
    let mode = b.binary_int(arith::SHRUI, sampler, 1);
    let [clamps, repeats, mirrors] =
        [CLAMP, REPEAT, MIRROR].map(|it| b.cmpi_int(IntPredicate::Eq, mode, it));
    let is_periodic = b.or(repeats, mirrors);
    let periodic = |b: &mut Builder| {
        let twice = b.add(size, size);
        let period = b.select(mirrors, twice, size);
        let forward = modulo(b, texel, period);
        let last = b.binary_int(arith::SUBI, twice, 1);
        let backward = b.sub(last, forward);
        b.binary(arith::MINSI, forward, backward)
    };
    b.if_value(is_periodic, Type::I32, periodic, |b| {
        let clamped = clamp(b, texel, size);
        b.select(clamps, clamped, texel)
    })
}

fn clamp(b: &mut Builder, texel: Value, size: Value) -> Value {
    let last = b.binary_int(arith::SUBI, size, 1);
    let raised = b.binary_int(arith::MAXSI, texel, 0);
    b.binary(arith::MINSI, raised, last)
}

fn layer(b: &mut Builder, coordinate: Value, count: Value) -> Value {
    let rounded = b.unary(math::ROUNDEVEN, coordinate);
    let layer = b.op(arith::FPTOSI, &[rounded], Type::I32);
    clamp(b, layer, count)
}

/// Blends along each of `spans`. `fixed` are the coordinates that come after theirs.
fn blend(b: &mut Builder, image: &Image, spans: &[Span], fixed: &[Value]) -> Texel {
    let Some((&Span { texels, share }, inner)) = spans.split_last() else {
        let exists = b.bool(true);
        return image.read(b, fixed, exists);
    };
    let first = blend(b, image, inner, &[&[texels[0]], fixed].concat());
    let ty = b.ty(first[0]);
    if !ty.is_float() {
        return first;
    }
    let second = blend(b, image, inner, &[&[texels[1]], fixed].concat());
    // A neighbour that doesn't count may be infinite.
    let zero = float_like(b, 0.0, share);
    let is_exact = b.cmpf(FloatPredicate::Oeq, share, zero);
    let share = resize(b, arith::EXTF, share, ty);
    [0, 1, 2, 3].map(|channel| {
        let mixed = mix(b, first[channel], second[channel], share);
        b.select(is_exact, first[channel], mixed)
    })
}
