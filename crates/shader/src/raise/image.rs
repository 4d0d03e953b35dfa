//! Images. Each is a [memref](crate::interface::Image) with one level of detail, so that any host
//! and any target can supply it as a buffer.
//!
//! Outside an image, a read gives zeros and a write does nothing.

use std::rc::Rc;

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Type, Value};
use spirv::{ImageOperands, Op};

use super::memory::{Cell, Place, Pointer, as_index, or_zero, when};
use super::numbers::{float_like, from_normalized, regroup, resize, to_normalized, word};
use super::{Item, Operation, Raiser};
use crate::binary::{Id, Result};
use crate::interface::{self, NumberKind};
use crate::types::{ImageType, Kind};

/// Red, green, blue and alpha.
pub type Texel = [Value; 4];

#[derive(Clone)]
pub struct Image {
    pub ty: ImageType,
    stored: interface::Image,
    memref: Value,
    /// As `i32`s: the width first, and the layers last.
    pub sizes: Vec<Value>,
    /// As an `i32`.
    channels: Value,
}

/// What the optional operands of an instruction say.
#[derive(Default)]
pub struct Options {
    pub level: Option<Value>,
    /// What is added to each coordinate, in texels.
    pub offsets: Vec<Value>,
}

impl Image {
    pub fn new(b: &mut Builder, ty: ImageType, stored: interface::Image, memref: Value) -> Self {
        let sizes = b.sizes(memref).into_iter();
        let mut sizes: Vec<Value> = sizes
            .map(|size| b.cast(arith::INDEX_CASTUI, size, Type::I32))
            .collect();
        let channels = match stored.channels {
            Some(channels) => word(b, channels.into()),
            None => sizes[stored.axes],
        };
        sizes.truncate(stored.axes);
        sizes.reverse();
        Self {
            ty,
            stored,
            memref,
            sizes,
            channels,
        }
    }

    /// The texel at `coordinates`, of which there is one for each size.
    fn cell(&self, b: &mut Builder, coordinates: &[Value], mut exists: Value) -> Cell {
        for (&coordinate, &size) in coordinates.iter().zip(&self.sizes) {
            let is_inside = b.cmpi(IntPredicate::Ult, coordinate, size);
            exists = b.and(exists, is_inside);
        }
        let index = |&coordinate: &Value| {
            let safe = or_zero(b, exists, coordinate);
            as_index(b, safe)
        };
        Cell {
            memref: self.memref,
            indices: coordinates.iter().rev().map(index).collect(),
            exists,
        }
    }

    /// The indices of a channel. Where the image lacks it, they are those of its last one.
    fn indices(&self, b: &mut Builder, cell: &Cell, channel: u32) -> Vec<Value> {
        let mut indices = cell.indices.clone();
        if self.stored.has_channel_dimension() {
            let last = b.binary_int(arith::SUBI, self.channels, 1);
            let channel = b.binary_int(arith::MINUI, last, channel.into());
            indices.push(as_index(b, channel));
        }
        indices
    }

    /// A channel that the image lacks is 0, or 1 if it is alpha.
    pub fn read(&self, b: &mut Builder, coordinates: &[Value], exists: Value) -> Texel {
        let cell = self.cell(b, coordinates, exists);
        let mut stored = Vec::new();
        if self.stored.is_packed() {
            let word = b.load(self.memref, &cell.indices);
            stored = regroup(b, &[word], self.stored.number.ty());
        }
        [0, 1, 2, 3].map(|channel| {
            let raw = stored.get(channel as usize).copied().unwrap_or_else(|| {
                let indices = self.indices(b, &cell, channel);
                b.load(self.memref, &indices)
            });
            let value = self.decode(b, raw);
            let missing = match (channel, b.ty(value).is_float()) {
                (3, true) => float_like(b, 1.0, value),
                (3, false) => b.int_like(1, value),
                _ => b.int_like(0, value),
            };
            let is_there = b.cmpi_int(IntPredicate::Ugt, self.channels, channel.into());
            let value = b.select(is_there, value, missing);
            or_zero(b, cell.exists, value)
        })
    }

    fn write(&self, b: &mut Builder, cell: &Cell, texel: &[Value]) {
        let count = self.stored.channels.map_or(4, usize::from);
        let texel = texel.iter().take(count);
        let stored: Vec<Value> = texel.map(|&value| self.encode(b, value)).collect();
        when(b, cell.exists, |b| {
            if self.stored.is_packed() {
                let word = regroup(b, &stored, Type::I32)[0];
                b.store(word, self.memref, &cell.indices);
                return;
            }
            for (channel, value) in (0..).zip(stored) {
                let is_there = b.cmpi_int(IntPredicate::Ugt, self.channels, channel.into());
                let indices = self.indices(b, cell, channel);
                when(b, is_there, |b| _ = b.store(value, self.memref, &indices));
            }
        });
    }

    fn decode(&self, b: &mut Builder, stored: Value) -> Value {
        let ty = self.ty.component.ty();
        match self.stored.number.kind {
            NumberKind::Float => resize(b, arith::EXTF, stored, ty),
            kind if ty.is_float() => from_normalized(b, stored, kind == NumberKind::Signed, ty),
            NumberKind::Signed => resize(b, arith::EXTSI, stored, ty),
            _ => resize(b, arith::EXTUI, stored, ty),
        }
    }

    fn encode(&self, b: &mut Builder, value: Value) -> Value {
        let ty = self.stored.number.ty();
        match self.stored.number.kind {
            NumberKind::Float => resize(b, arith::EXTF, value, ty),
            kind if b.ty(value).is_float() => {
                to_normalized(b, value, kind == NumberKind::Signed, ty)
            }
            NumberKind::Signed => resize(b, arith::EXTSI, value, ty),
            _ => resize(b, arith::EXTUI, value, ty),
        }
    }
}

impl Raiser<'_> {
    fn image(&self, id: Id) -> Result<Image> {
        match self.item(id)? {
            Item::Image(image) | Item::SampledImage(image, _) => Ok(image),
            _ => Err(format!("%{id} is not an image")),
        }
    }

    /// The instructions that give an image or a pointer into one.
    pub(super) fn image_handle(&mut self, op: &Operation) -> Result<Item> {
        let image = self.image(op.first::<1>()?[0])?;
        match (op.opcode, op.operands) {
            (Op::SampledImage, &[_, sampler]) => match self.item(sampler)? {
                Item::Sampler(sampler) => Ok(Item::SampledImage(image, sampler)),
                _ => Err(format!("%{sampler} is not a sampler")),
            },
            (Op::ImageTexelPointer, &[_, coordinates, ..]) => {
                if image.stored.channels != Some(1) || image.stored.number.bytes != 4 {
                    return Err("an atomic needs an image with one channel of 32 bits".into());
                }
                let (coordinates, exists) = self.texel_at(&image, coordinates, &[])?;
                Ok(Item::Pointer(Pointer {
                    pointee: Rc::new(Kind::Scalar(image.ty.component)),
                    place: Place::Texel(image.cell(&mut self.b, &coordinates, exists)),
                }))
            }
            _ => Ok(Item::Image(image)),
        }
    }

    pub(super) fn image_options(&self, operands: &[u32]) -> Result<Options> {
        let mut options = Options::default();
        let Some((&mask, mut ids)) = operands.split_first() else {
            return Ok(options);
        };
        for option in ImageOperands::from_bits_retain(mask).iter() {
            let mut next = || {
                ids.split_off_first()
                    .copied()
                    .ok_or("an operand is missing")
            };
            match option {
                ImageOperands::LOD => options.level = Some(self.scalar(next()?)?),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    options.offsets = self.scalars(next()?)?.to_vec();
                }
                // These only choose a level.
                ImageOperands::GRAD => _ = [next()?, next()?],
                ImageOperands::MIN_LOD => _ = next()?,
                // Fences order images too.
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    _ = next()?
                }
                ImageOperands::NON_PRIVATE_TEXEL
                | ImageOperands::NONTEMPORAL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND => {}
                _ => return Err(format!("{option:?} is not supported")),
            }
        }
        Ok(options)
    }

    /// A coordinate for each size of `image`, and whether the level that `options` name exists.
    fn texel_at(&mut self, image: &Image, id: Id, options: &[u32]) -> Result<(Vec<Value>, Value)> {
        let given = self.scalars(id)?;
        let given = given
            .get(..image.sizes.len())
            .ok_or("it lacks a coordinate")?;
        let Options { level, offsets } = self.image_options(options)?;
        let b = &mut self.b;
        let given = given
            .iter()
            .map(|&it| resize(b, arith::EXTSI, it, Type::I32));
        let mut coordinates: Vec<Value> = given.collect();
        for (coordinate, offset) in coordinates.iter_mut().zip(offsets) {
            *coordinate = b.add(*coordinate, offset);
        }
        let exists = match level {
            Some(level) => b.cmpi_int(IntPredicate::Eq, level, 0),
            None => b.bool(true),
        };
        Ok((coordinates, exists))
    }

    pub(super) fn read_image(&mut self, op: &Operation) -> Result<Vec<Value>> {
        let [image, coordinates] = op.first()?;
        let image = self.image(image)?;
        let (coordinates, exists) = self.texel_at(&image, coordinates, &op.operands[2..])?;
        let texel = image.read(&mut self.b, &coordinates, exists);
        Ok(texel
            .into_iter()
            .take(op.ty.scalar_count() as usize)
            .collect())
    }

    pub(super) fn write_image(&mut self, operands: [Id; 3], options: &[u32]) -> Result<()> {
        let [image, coordinates, texel] = operands;
        let image = self.image(image)?;
        let texel = self.scalars(texel)?;
        let (coordinates, exists) = self.texel_at(&image, coordinates, options)?;
        let cell = image.cell(&mut self.b, &coordinates, exists);
        image.write(&mut self.b, &cell, &texel);
        Ok(())
    }

    pub(super) fn query_image(&mut self, op: &Operation) -> Result<Vec<Value>> {
        let image = self.image(op.first::<1>()?[0])?;
        match op.opcode {
            Op::ImageQueryLevels => Ok(vec![word(&mut self.b, 1)]),
            _ => Ok(image.sizes),
        }
    }
}
