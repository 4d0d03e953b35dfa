//! Storage and uniform buffers, whose layout the shader states in bytes.
//!
//! A buffer is a flat memref. If all its numbers have one type, that is its element. Otherwise it
//! holds 32-bit words, and a narrower number is a part of one.

use gangplank_frontend::dialects::{arith, vector};
use gangplank_frontend::enums::{AtomicRmwKind, IntPredicate};
use gangplank_frontend::{Builder, NewOp, Type, Value};
use spirv::Decoration;

use super::memory::{Cell, Place, Pointer, as_index, or_zero, when};
use super::numbers::{as_integer, from_integer, regroup, resize, width, word};
use super::{Item, Raiser};
use crate::binary::{Id, Result};
use crate::types::{Kind, Member, Ty};

const WORD_BYTES: u64 = 4;
/// The words that a device moves in one access.
const VECTOR_LANES: usize = 4;

/// A part of a buffer. It starts at `offset` plus the sum of `steps`.
#[derive(Clone)]
pub struct InBuffer {
    memref: Value,
    offset: u64,
    /// Subscripts, as `i32`s that are in bounds, and their strides in bytes.
    steps: Vec<(Value, u64)>,
    /// The elements of the variable's array of any length.
    length: Option<Value>,
    /// Whether the part is inside the buffer. If not, the steps lead to one that is.
    exists: Value,
    pub is_volatile: bool,
    /// Whether the shader never writes the buffer.
    is_read_only: bool,
}

impl Raiser<'_> {
    pub(super) fn buffer_variable(
        &mut self,
        id: Id,
        ty: Ty,
        memref: Value,
        is_read_only: bool,
    ) -> Result<Item> {
        let b = &mut self.b;
        let length = open_array(&ty, 0)?.map(|[offset, stride]| {
            // Lengths are worked out in the largest unit that divides all, so that none overflows.
            let element = bytes(b.ty(memref).element());
            let unit = 1 << (element | offset | stride).trailing_zeros();
            let size = b.sizes(memref)[0];
            let size = b.cast(arith::INDEX_CASTUI, size, Type::I32);
            let size = b.binary_int(arith::MULI, size, (element / unit) as i64);
            let room = b.binary_int(arith::SUBI, size, (offset / unit) as i64);
            b.binary_int(arith::DIVUI, room, (stride / unit) as i64)
        });
        let place = Place::Buffer(InBuffer {
            memref,
            offset: 0,
            steps: Vec::new(),
            length,
            is_read_only,
            exists: b.bool(true),
            is_volatile: self.binary.decoration(id, Decoration::Volatile).is_some(),
        });
        Ok(Item::Pointer(Pointer { pointee: ty, place }))
    }
}

/// The offset and the stride of the array of any length in a variable, if it has one.
fn open_array(ty: &Kind, offset: u64) -> Result<Option<[u64; 2]>> {
    let is_open = |ty: &Kind| ty.scalar_count() == u64::MAX;
    match ty {
        _ if !is_open(ty) => Ok(None),
        Kind::Struct(members) if !members.iter().rev().skip(1).any(|it| is_open(&it.ty)) => {
            let last = members.last().expect("a struct has a member");
            open_array(&last.ty, offset + u64::from(last.offset))
        }
        Kind::Sequence {
            element,
            count: None,
            stride: stride @ 1..,
            ..
        } if !is_open(element) => Ok(Some([offset, (*stride).into()])),
        _ => Err("only its last member can be an array of any length".into()),
    }
}

impl InBuffer {
    pub fn length(&self) -> Result<Value> {
        self.length
            .ok_or_else(|| "the buffer has no array of any length".into())
    }

    /// Whether every load of the part gives the same, as one of a uniform does.
    pub fn is_invariant(&self, b: &Builder) -> bool {
        self.is_read_only
            && !self.is_volatile
            && self.steps.is_empty()
            && b.constant(self.exists).is_some()
    }

    pub fn enter_member(&mut self, member: &Member) {
        self.offset += u64::from(member.offset);
        self.is_volatile |= member.is_volatile;
    }

    pub fn enter_element(
        &mut self,
        b: &mut Builder,
        mut index: Value,
        count: Option<u32>,
        stride: u32,
    ) -> Result<()> {
        // The launch has checked that there is a first element.
        if count.is_none() && b.constant_int(index) != Some(0) {
            self.exists = b.cmpi(IntPredicate::Ult, index, self.length()?);
            index = or_zero(b, self.exists, index);
        }
        match b.constant_int(index) {
            Some(index) => self.offset += u64::from(index as u32) * u64::from(stride),
            None => self.steps.push((index, stride.into())),
        }
        Ok(())
    }

    /// Whether the address `offset` bytes into the part is always a multiple of `unit`.
    fn is_aligned(&self, offset: u64, unit: u64) -> bool {
        (self.offset + offset).is_multiple_of(unit)
            && self.steps.iter().all(|step| step.1.is_multiple_of(unit))
    }

    /// That address in `unit`s, which divide the strides, as an `i32` or an `index`.
    fn address(&self, b: &mut Builder, offset: u64, unit: u64, ty: Type) -> Value {
        let mut sum = b.int(0, ty);
        for &(index, stride) in &self.steps {
            let index = b.cast(arith::INDEX_CASTUI, index, ty);
            let step = b.binary_int(arith::MULI, index, (stride / unit) as i64);
            sum = b.add(sum, step);
        }
        b.binary_int(arith::ADDI, sum, ((self.offset + offset) / unit) as i64)
    }

    /// The index of the word that holds the byte at `offset`, and that byte's first bit in it.
    fn word_and_shift(&self, b: &mut Builder, offset: u64) -> (Value, Value) {
        if self.steps.iter().all(|it| it.1.is_multiple_of(WORD_BYTES)) {
            let shift = word(b, 8 * ((self.offset + offset) % WORD_BYTES) as u32);
            return (self.address(b, offset, WORD_BYTES, Type::INDEX), shift);
        }
        let byte = self.address(b, offset, 1, Type::I32);
        let index = b.binary_int(arith::SHRUI, byte, 2);
        let within = b.binary_int(arith::ANDI, byte, 3);
        (as_index(b, index), b.binary_int(arith::SHLI, within, 3))
    }

    fn element(&self, b: &Builder) -> Type {
        b.ty(self.memref).element()
    }

    /// The type and offset of each scalar of a `ty` here.
    fn scalars(&self, b: &Builder, ty: &Kind) -> Result<Vec<(Type, u64)>> {
        let element = bytes(self.element(b));
        let scalars = ty.scalars()?.into_iter();
        let scalars: Vec<_> = scalars.map(|(number, at)| (number.ty(), at)).collect();
        let is_aligned = |&(ty, at): &(Type, u64)| self.is_aligned(at, bytes(ty).min(element));
        if !scalars.iter().all(is_aligned) {
            return Err("a number in a buffer is not aligned to its size".into());
        }
        // Only a stand-in, whose kernel has chosen the element, can meet this.
        if self.element(b) != Type::I32 && scalars.iter().any(|it| bytes(it.0) < element) {
            return Err("numbers that are narrower than their memref's need one of `i32`".into());
        }
        Ok(scalars)
    }

    /// The vector type that moves these scalars in one access, if there is one.
    fn as_vector(&self, b: &Builder, scalars: &[(Type, u64)]) -> Option<Type> {
        let first = scalars.first()?.1;
        let mut lanes = (0..).zip(scalars);
        let is_vector = scalars.len() == VECTOR_LANES
            && width(self.element(b)) == 32
            && lanes.all(|(lane, &(ty, at))| width(ty) == 32 && at == first + lane * WORD_BYTES)
            && self.is_aligned(first, VECTOR_LANES as u64 * WORD_BYTES);
        is_vector.then(|| Type::vector(VECTOR_LANES, self.element(b)))
    }

    pub fn load(&self, b: &mut Builder, ty: &Kind) -> Result<Vec<Value>> {
        let mut loaded = Vec::new();
        for scalars in self.scalars(b, ty)?.chunks(VECTOR_LANES) {
            let Some(vector) = self.as_vector(b, scalars) else {
                loaded.extend(scalars.iter().map(|&(ty, at)| self.load_scalar(b, ty, at)));
                continue;
            };
            let index = self.address(b, scalars[0].1, WORD_BYTES, Type::INDEX);
            let whole = b.op(vector::LOAD, &[self.memref, index], vector);
            for (lane, &(ty, _)) in b.take_apart(whole).into_iter().zip(scalars) {
                loaded.push(b.cast(arith::BITCAST, lane, ty));
            }
        }
        let checked = loaded.into_iter().map(|it| or_zero(b, self.exists, it));
        Ok(checked.collect())
    }

    fn load_scalar(&self, b: &mut Builder, ty: Type, offset: u64) -> Value {
        let unit = bytes(self.element(b));
        if bytes(ty) < unit {
            let (index, shift) = self.word_and_shift(b, offset);
            let word = b.load(self.memref, &[index]);
            let shifted = b.binary(arith::SHRUI, word, shift);
            let bits = b.cast(arith::TRUNCI, shifted, Type::int(width(ty)));
            return from_integer(b, bits, ty);
        }
        let load = |part| {
            let index = self.address(b, offset + part * unit, unit, Type::INDEX);
            b.load(self.memref, &[index])
        };
        let parts: Vec<Value> = (0..bytes(ty) / unit).map(load).collect();
        regroup(b, &parts, ty)[0]
    }

    pub fn store(&self, b: &mut Builder, ty: &Kind, values: &[Value]) -> Result<()> {
        let scalars = self.scalars(b, ty)?;
        let element = self.element(b);
        when(b, self.exists, |b| {
            for (scalars, values) in scalars
                .chunks(VECTOR_LANES)
                .zip(values.chunks(VECTOR_LANES))
            {
                let Some(vector) = self.as_vector(b, scalars) else {
                    for (&(_, offset), &value) in scalars.iter().zip(values) {
                        self.store_scalar(b, value, offset);
                    }
                    continue;
                };
                let index = self.address(b, scalars[0].1, WORD_BYTES, Type::INDEX);
                let lanes = values.iter().map(|&it| b.cast(arith::BITCAST, it, element));
                let lanes: Vec<Value> = lanes.collect();
                let whole = b.put_together(&lanes, vector);
                b.insert(NewOp::new(vector::STORE).operands(&[whole, self.memref, index]));
            }
        });
        Ok(())
    }

    fn store_scalar(&self, b: &mut Builder, value: Value, offset: u64) {
        let element = self.element(b);
        let unit = bytes(element);
        let ty = b.ty(value);
        if bytes(ty) >= unit {
            for (part, value) in (0..).zip(regroup(b, &[value], element)) {
                let index = self.address(b, offset + part * unit, unit, Type::INDEX);
                b.store(value, self.memref, &[index]);
            }
            return;
        }
        // Another thread may be storing to the rest of the word.
        let (index, shift) = self.word_and_shift(b, offset);
        let ones = word(b, (1 << width(ty)) - 1);
        let own = b.binary(arith::SHLI, ones, shift);
        let others = b.not(own);
        let bits = as_integer(b, value);
        let bits = resize(b, arith::EXTUI, bits, Type::I32);
        let bits = b.binary(arith::SHLI, bits, shift);
        b.atomic_rmw(AtomicRmwKind::AndI, others, self.memref, &[index]);
        b.atomic_rmw(AtomicRmwKind::OrI, bits, self.memref, &[index]);
    }

    /// The element that is the scalar `ty` here, for an atomic.
    pub fn cell(&self, b: &mut Builder, ty: &Kind) -> Result<Cell> {
        let unit = bytes(self.element(b));
        if !matches!(self.scalars(b, ty)?[..], [(ty, _)] if bytes(ty) == unit) {
            return Err("in a buffer that mixes types, an atomic must be on 32 bits".into());
        }
        if self.element(b).is_float() && ty.scalar_types()? != [self.element(b)] {
            return Err("an atomic on an integer needs a memref of integers".into());
        }
        Ok(Cell {
            memref: self.memref,
            indices: vec![self.address(b, 0, unit, Type::INDEX)],
            exists: self.exists,
        })
    }
}

fn bytes(ty: Type) -> u64 {
    width(ty).div_ceil(8).into()
}
