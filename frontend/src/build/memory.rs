//! Memory accesses.

use crate::dialects::memref;
use crate::enums::AddressSpace;
use crate::{Builder, NewOp, Op, Type, Value};

impl Builder<'_> {
    pub fn load(&mut self, memref: Value, indices: &[Value]) -> Value {
        let element = self.ty(memref).element();
        self.value(NewOp::new(memref::LOAD).operands(&[memref]).operands(indices).result(element))
    }

    pub fn store(&mut self, value: Value, memref: Value, indices: &[Value]) -> Op {
        self.insert(NewOp::new(memref::STORE).operands(&[value, memref]).operands(indices))
    }

    /// A `memref.alloca` of a static type.
    pub fn alloca(&mut self, ty: Type) -> Value {
        self.value(NewOp::new(memref::ALLOCA).groups(&[]).result(ty))
    }

    /// An array that the threads of a block share.
    pub fn workgroup_array(&mut self, len: i64, element: Type) -> Value {
        self.alloca(Type::memref(&[Some(len)], element, Some(AddressSpace::Workgroup.into())))
    }
}
