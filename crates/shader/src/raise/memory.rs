//! Pointers, and loads and stores through them.
//!
//! No access leaves its memory. A subscript of an array of fixed length is clamped. Past the end of
//! a buffer, a load gives zero and a store does nothing.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::{Builder, Type, Value};
use spirv::MemoryAccess;

use super::buffer::InBuffer;
use super::local::Local;
use super::numbers::resize;
use super::{Item, Operation, Raiser};
use crate::binary::{Id, Result};
use crate::types::{Kind, Ty};

#[derive(Clone)]
pub struct Pointer {
    pub pointee: Ty,
    pub place: Place,
}

#[derive(Clone)]
pub enum Place {
    Local(Local),
    Buffer(InBuffer),
    /// A texel, which only atomics can reach.
    Texel(Cell),
}

/// One element of a memref.
#[derive(Clone)]
pub struct Cell {
    pub memref: Value,
    /// They are in bounds even where the cell doesn't exist.
    pub indices: Vec<Value>,
    pub exists: Value,
}

impl Raiser<'_> {
    pub(super) fn pointer(&self, id: Id) -> Result<Pointer> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(pointer),
            _ => Err(format!("%{id} must be a pointer to numbers")),
        }
    }

    pub(super) fn access_chain(&mut self, op: &Operation) -> Result<Item> {
        let [base] = op.first()?;
        if op.operands.len() == 1 {
            return self.item(base);
        }
        let Pointer {
            mut pointee,
            mut place,
        } = self.pointer(base)?;
        for &index in &op.operands[1..] {
            pointee = match *pointee {
                Kind::Struct(ref members) => {
                    let number = self.constant(index)?;
                    let (ty, _) = pointee.part(number)?;
                    match &mut place {
                        Place::Local(local) => local.enter_member(members, number as usize),
                        Place::Buffer(buffer) => buffer.enter_member(&members[number as usize]),
                        Place::Texel(_) => unreachable!("a texel is a scalar"),
                    }
                    ty
                }
                Kind::Sequence {
                    ref element,
                    count,
                    stride,
                    ..
                } => {
                    let index = self.scalar(index)?;
                    let b = &mut self.b;
                    let index = subscript(b, index, count);
                    match &mut place {
                        Place::Local(local) => local.enter_element(b, index, count.unwrap_or(1)),
                        Place::Buffer(buffer) => buffer.enter_element(b, index, count, stride)?,
                        Place::Texel(_) => unreachable!("a texel is a scalar"),
                    }
                    element.clone()
                }
                _ => return Err("it has more indices than its type has levels".into()),
            };
        }
        Ok(Item::Pointer(Pointer { pointee, place }))
    }

    pub(super) fn load_from(&mut self, op: &Operation) -> Result<Item> {
        let [source] = op.first()?;
        let pointer = match self.item(source)? {
            Item::Pointer(pointer) => pointer,
            Item::Data(_) => return Err(format!("%{source} is not a pointer")),
            handle => return Ok(handle),
        };
        let access = MemoryAccess::from_bits_retain(op.operands.get(1).copied().unwrap_or(0));
        let is_volatile = matches!(&pointer.place, Place::Buffer(it) if it.is_volatile);
        if is_volatile || access.contains(MemoryAccess::VOLATILE) {
            self.fence_all();
        }
        let scalars = self.load(&pointer)?;
        self.checked(op.ty.clone(), scalars)
    }

    pub(super) fn store_to(&mut self, pointer: Id, value: Id) -> Result<()> {
        let pointer = self.pointer(pointer)?;
        let scalars = self.scalars(value)?;
        self.store(&pointer, &scalars)
    }

    pub(super) fn copy_memory(&mut self, target: Id, source: Id) -> Result<()> {
        let target = self.pointer(target)?;
        let source = self.pointer(source)?;
        let scalars = self.load(&source)?;
        self.store(&target, &scalars)
    }

    fn load(&mut self, Pointer { pointee, place }: &Pointer) -> Result<Vec<Value>> {
        match place {
            Place::Local(local) => Ok(local.load(&mut self.b, pointee)),
            // No later pass could move it out of a loop, since buffers may overlap for all it knows.
            Place::Buffer(buffer) if buffer.is_invariant(&self.b) => {
                buffer.load(&mut self.b.at_end(self.prologue), pointee)
            }
            Place::Buffer(buffer) => buffer.load(&mut self.b, pointee),
            Place::Texel(_) => Err("only an atomic can use a pointer to a texel".into()),
        }
    }

    pub(super) fn store(&mut self, pointer: &Pointer, scalars: &[Value]) -> Result<()> {
        let Pointer { pointee, place } = pointer;
        if self.b.types(scalars) != pointee.scalar_types()? {
            return Err("the value doesn't suit the pointer".into());
        }
        match place {
            // The only store to a table is the one that it was made from.
            Place::Local(local) if local.is_table => return Ok(()),
            Place::Local(local) => local.store(&mut self.b, pointee, scalars),
            Place::Buffer(buffer) => buffer.store(&mut self.b, pointee, scalars)?,
            Place::Texel(_) => return Err("only an atomic can use a pointer to a texel".into()),
        }
        self.count(scalars.len())
    }

    pub(super) fn array_length(&mut self, op: &Operation) -> Result<Vec<Value>> {
        let [block, member] = op.first()?;
        let Pointer { pointee, place } = self.pointer(block)?;
        match (place, &*pointee.part(member)?.0) {
            (Place::Buffer(buffer), Kind::Sequence { count: None, .. }) => {
                Ok(vec![buffer.length()?])
            }
            _ => Err("its operand has no array of any length".into()),
        }
    }
}

/// An integer of any width as an `i32`, clamped to an array of `count` elements.
pub fn subscript(b: &mut Builder, mut index: Value, count: Option<u32>) -> Value {
    if b.ty(index) == Type::I64 {
        index = b.binary_int(arith::MINUI, index, u32::MAX.into());
    }
    let index = resize(b, arith::EXTUI, index, Type::I32);
    match count {
        Some(count) => b.binary_int(arith::MINUI, index, (count - 1).into()),
        None => index,
    }
}

pub fn as_index(b: &mut Builder, word: Value) -> Value {
    b.cast(arith::INDEX_CASTUI, word, Type::INDEX)
}

/// Builds `then` under `condition`, with no branch if that is known.
pub fn when(b: &mut Builder, condition: Value, then: impl FnOnce(&mut Builder)) {
    match b.constant_int(condition) {
        Some(0) => {}
        Some(_) => then(b),
        None => b.when(condition, then),
    }
}

/// `value` where `condition` holds, and zero elsewhere.
pub fn or_zero(b: &mut Builder, condition: Value, value: Value) -> Value {
    let ty = b.ty(value);
    let zero = b.bits(0, ty);
    b.select(condition, value, zero)
}
