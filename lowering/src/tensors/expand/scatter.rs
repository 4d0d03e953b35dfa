//! The scatters of `iree_linalg_ext` and `tm_tensor`, which combine slices of a tensor with
//! updates. Several updates may be for one slice, and the result is as if they were made in order.

use gangplank_frontend::dialects::{arith, bufferization, iree_linalg_ext, memref};
use gangplank_frontend::enums::{AtomicRmwKind, IntPredicate};
use gangplank_frontend::{Attr, Builder, Mapping, Op, Type, Value, Values};

use super::{buffers, require_equal};
use crate::tensors::generate::{for_all, for_each, read, size, sizes, static_product};
use crate::tensors::memory;
use crate::transforms::combiner::Combiner;

/// One thread can make so many updates in the time that it takes to share them out.
const FEW_UPDATES: i64 = 64;

/// A position in the updates is the number of an update, and then a position in its slice.
struct Scatter {
    op: Op,
    updates: Value,
    indices: Value,
    mask: Option<Value>,
    /// The dimension of the output that each index of an update is for. They are its first ones.
    indexed: Vec<usize>,
    /// The sizes of the dimensions that number the updates.
    batch: Values,
    /// How many of those dimensions the indices have. The rest have one element.
    numbered: usize,
    buffer: Value,
}

pub(super) fn expand(b: &mut Builder, op: Op, ty: Type) -> Value {
    let inputs = Values::from(b.operand_group(op, "inputs"));
    let indexed = b.attr(op, "dimension_map").and_then(Attr::as_dense_array);
    let indexed = indexed.expect("the row requires it").iter();
    let indexed: Vec<usize> = indexed.map(|&it| it as usize).collect();
    let all = sizes(b, inputs[0]);
    let rank = ty.shape().expect("it is ranked").len();
    let (batch, slice) = all.split_at(all.len() - (rank - indexed.len()));
    let numbered = match b.kind(op) {
        iree_linalg_ext::SCATTER => batch.len(),
        _ => 1,
    };
    for (dimension, &count) in batch[..numbered].iter().enumerate() {
        let listed = size(b, inputs[1], dimension);
        require_equal(b, op, count, listed);
    }
    let scatter = Scatter {
        op,
        updates: inputs[0],
        indices: inputs[1],
        mask: inputs.get(2).copied(),
        indexed,
        batch: batch.into(),
        numbered,
        buffer: buffers::to_buffer(b, b.operand_group(op, "outputs")[0]),
    };

    let body = b.body(op);
    let count = static_product(b, batch.iter().copied());
    let are_many = count.is_none_or(|count| count > FEW_UPDATES);
    let combiner = Combiner::of_block(b, body).filter(|_| ty.element() != Type::I1);
    if b.get(op, "unique_indices") == Some(true) {
        scatter.for_all(b, &all, |b, _, update, at| scatter.combine(b, update, at));
    } else if are_many && let Some(combiner) = combiner {
        scatter.for_all(b, &all, |b, _, update, at| {
            b.atomic_rmw(combiner.atomic(), update, scatter.buffer, at);
        });
    } else if are_many && b.yielded(body) == &b.arguments(body)[..1] {
        scatter.keep_last(b, &all);
    } else {
        scatter.in_order(b, slice);
    }
    b.op(bufferization::TO_TENSOR, &[scatter.buffer], ty)
}

impl Scatter {
    /// Gives `act` the indices of an update, unless it is masked. StableHLO also skips one that is
    /// out of bounds, where for PyTorch that is an error.
    fn with_indices(
        &self,
        b: &mut Builder,
        update: &[Value],
        act: impl FnOnce(&mut Builder, &[Value]),
    ) {
        let update = &update[..self.numbered];
        let has_columns = b.ty(self.indices).shape().expect("it is ranked").len() > update.len();
        let mut conditions = Values::new();
        conditions.extend(self.mask.map(|mask| read(b, mask, update)));
        let mut subscripts = Values::from_elem(b.index(0), self.indexed.len());
        for (column, &dimension) in (0..).zip(&self.indexed) {
            let mut position = Values::from(update);
            if has_columns {
                position.push(b.index(column));
            }
            let index = read(b, self.indices, &position);
            let index = b.with_signedness(index, b.ty(index).signless());
            subscripts[dimension] = b.as_index(index);
            if b.kind(self.op) == iree_linalg_ext::SCATTER {
                let limit = size(b, self.buffer, dimension);
                conditions.push(b.cmpi(IntPredicate::Ult, subscripts[dimension], limit));
            }
        }
        let is_made = b.all(conditions);
        b.when(is_made, |b| act(b, &subscripts));
    }

    /// Gives `act` an element of the updates, and its place in the output.
    fn with_element(
        &self,
        b: &mut Builder,
        position: &[Value],
        act: impl FnOnce(&mut Builder, Value, &[Value]),
    ) {
        let element = read(b, self.updates, position);
        let (update, in_slice) = position.split_at(self.batch.len());
        self.with_indices(b, update, |b, indices| {
            act(b, element, &[indices, in_slice].concat());
        });
    }

    /// The same for all elements at once. `act` first gets the position in the updates.
    fn for_all(
        &self,
        b: &mut Builder,
        sizes: &[Value],
        act: impl FnOnce(&mut Builder, &[Value], Value, &[Value]),
    ) {
        for_all(b, self.op, sizes, |b, position| {
            self.with_element(b, position, |b, element, at| act(b, position, element, at));
        });
    }

    fn combine(&self, b: &mut Builder, update: Value, at: &[Value]) {
        let old = b.load(self.buffer, at);
        let body = b.body(self.op);
        let new = b.copy_block(body, &[update, old], &mut Mapping::default());
        b.store(new[0], self.buffer, at);
    }

    /// A thread takes one position in the slices, through all updates.
    fn in_order(&self, b: &mut Builder, slice: &[Value]) {
        for_all(b, self.op, slice, |b, in_slice| {
            for_each(b, &self.batch, &[], &mut |b, update, _| {
                let position = [update, in_slice].concat();
                self.with_element(b, &position, |b, update, at| self.combine(b, update, at));
                Values::new()
            });
        });
    }

    /// For updates that replace their slices: finds the last update of each slice, and makes only
    /// that one.
    fn keep_last(&self, b: &mut Builder, all: &[Value]) {
        let number = |b: &mut Builder, position: &[Value]| {
            let mut number = b.index(0);
            for (&index, &size) in position.iter().zip(&self.batch) {
                let whole = b.mul(number, size);
                number = b.add(whole, index);
            }
            b.cast(arith::INDEX_CAST, number, Type::I32)
        };
        let slices = sizes(b, self.buffer);
        let last = memory::allocate(b, &slices[..self.indexed.len()], Type::I32);
        for_all(b, self.op, &self.batch, |b, update| {
            self.with_indices(b, update, |b, indices| {
                let none = b.int(0, Type::I32);
                b.atomic_rmw(AtomicRmwKind::Assign, none, last, indices);
            });
        });
        for_all(b, self.op, &self.batch, |b, update| {
            self.with_indices(b, update, |b, indices| {
                let own = number(b, update);
                b.atomic_rmw(AtomicRmwKind::MaxU, own, last, indices);
            });
        });
        self.for_all(b, all, |b, position, update, at| {
            let own = number(b, position);
            let winner = b.load(last, &at[..self.indexed.len()]);
            let is_last = b.cmpi(IntPredicate::Eq, own, winner);
            b.when(is_last, |b| {
                b.store(update, self.buffer, at);
            });
        });
        b.statement(memref::DEALLOC, &[last]);
    }
}
