//! Memory accesses.

use smallvec::smallvec;

use crate::attr::DYNAMIC;
use crate::dialects::{arith, memref};
use crate::enums::{AddressSpace, AtomicRmwKind};
use crate::types::{MemRefType, StridedLayout};
use crate::{Attr, Builder, NewOp, Op, Type, TypeKind, Value, Values};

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

    /// A view of one dimension of all of `source`, its length, and the strides of `source`.
    pub fn as_line(&mut self, source: Value) -> (Value, Value, Values) {
        let ty = self.ty(source).as_memref().expect("the row requires it");
        let sizes = self.sizes(source);
        let one = self.index(1);
        if let [len] = sizes[..] {
            return (source, len, smallvec![one]);
        }
        let mut strides = Values::from_elem(one, sizes.len());
        let mut base = source;
        let mut offset = None;
        let len = if ty.layout.is_none() {
            for at in (1..sizes.len()).rev() {
                strides[at - 1] = self.mul(strides[at], sizes[at]);
            }
            self.product(sizes)
        } else {
            let mut types = vec![Type::INDEX; 2 + 2 * sizes.len()];
            types[0] = Type::memref(&[], ty.element, ty.space.clone());
            let metadata = NewOp::new(memref::EXTRACT_STRIDED_METADATA).operands(&[source]);
            let metadata = self.insert(metadata.results(&types));
            let facts: Values = self.results(metadata).collect();
            base = facts[0];
            offset = Some(facts[1]);
            strides = facts[2 + sizes.len()..].into();
            let mut len = one;
            for (&size, &stride) in sizes.iter().zip(&strides) {
                let last = self.binary_int(arith::SUBI, size, 1);
                let distance = self.mul(last, stride);
                len = self.add(len, distance);
            }
            len
        };
        let known_len = self.constant_int(len).filter(|&len| len >= 0);
        let layout = StridedLayout {
            strides: smallvec![Some(1)],
            offset: None,
        };
        let line = Type::new(TypeKind::MemRef(MemRefType {
            shape: smallvec![known_len],
            layout: offset.map(|_| Attr::Strided(layout.into())),
            ..ty.clone()
        }));
        let dynamic_len = if known_len.is_some() { None } else { Some(len) };
        let view = NewOp::new(memref::REINTERPRET_CAST)
            .groups(&[
                ("source", &[base]),
                ("offsets", offset.as_slice()),
                ("sizes", dynamic_len.as_slice()),
            ])
            .attr(
                "static_offsets",
                Attr::i64_array([offset.map_or(0, |_| DYNAMIC)]),
            )
            .attr(
                "static_sizes",
                Attr::i64_array([known_len.unwrap_or(DYNAMIC)]),
            )
            .attr("static_strides", Attr::i64_array([1]));
        (self.value(view.result(line)), len, strides)
    }
}
