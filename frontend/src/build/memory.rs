//! Memory accesses.

use crate::attr::DYNAMIC;
use crate::dialects::memref;
use crate::enums::{AddressSpace, AtomicRmwKind};
use crate::{Attr, Builder, NewOp, Op, Type, Value, Values};

impl Builder<'_> {
    pub fn load(&mut self, memref: Value, indices: &[Value]) -> Value {
        let element = self.ty(memref).element();
        self.value(
            NewOp::new(memref::LOAD)
                .operands(&[memref])
                .operands(indices)
                .result(element),
        )
    }

    pub fn store(&mut self, value: Value, memref: Value, indices: &[Value]) -> Op {
        self.insert(
            NewOp::new(memref::STORE)
                .operands(&[value, memref])
                .operands(indices),
        )
    }

    /// A `memref.atomic_rmw`, which gives the element that it found.
    pub fn atomic_rmw(
        &mut self,
        kind: AtomicRmwKind,
        value: Value,
        memref: Value,
        indices: &[Value],
    ) -> Value {
        let update = NewOp::new(memref::ATOMIC_RMW)
            .operands(&[value, memref])
            .operands(indices);
        self.value(update.attr("kind", kind).result(self.ty(value)))
    }

    /// A `memref.alloca` of a static type.
    pub fn alloca(&mut self, ty: Type) -> Value {
        self.value(NewOp::new(memref::ALLOCA).groups(&[]).result(ty))
    }

    /// The size of each dimension of a ranked memref.
    pub fn sizes(&mut self, memref: Value) -> Values {
        let shape = &self.ty(memref).as_memref().expect("it is ranked").shape;
        let size = |(dimension, size): (i64, &Option<i64>)| match size {
            Some(size) => self.index(*size),
            None => {
                let dimension = self.index(dimension);
                self.op(memref::DIM, &[memref, dimension], Type::INDEX)
            }
        };
        (0..).zip(shape).map(size).collect()
    }

    /// The entries of a list that `op` keeps in two places, as a view does its sizes: the constants
    /// in the attribute `statics`, and the others in the operand group `dynamics`.
    pub fn mixed_list(&mut self, op: Op, statics: &str, dynamics: &str) -> Values {
        let statics = self.attr(op, statics).and_then(Attr::as_dense_array);
        let statics = statics.expect("the verifier checks the list").to_vec();
        let mut dynamics = Values::from(self.operand_group(op, dynamics)).into_iter();
        let entry = |entry| match entry {
            DYNAMIC => dynamics.next().expect("each `?` has an operand"),
            constant => self.index(constant),
        };
        statics.into_iter().map(entry).collect()
    }

    /// An array that the threads of a block share.
    pub fn workgroup_array(&mut self, len: i64, element: Type) -> Value {
        self.alloca(Type::memref(
            &[Some(len)],
            element,
            Some(AddressSpace::Workgroup.into()),
        ))
    }
}
