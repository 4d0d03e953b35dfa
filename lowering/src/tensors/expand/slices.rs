//! The ops that take or replace part of a tensor: slices, gathers and scatters.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{bufferization, tensor};
use gangplank_frontend::{Attr, Builder, Ir, Op, Type, Value, Values};

use super::{before, buffers, require_equal, stated_or};
use crate::tensors::generate::{Generate, Slice, for_all, read, sizes};

fn static_sizes(ir: &Ir, op: Op) -> &[i64] {
    let sizes = ir.attr(op, "static_sizes").and_then(Attr::as_dense_array);
    sizes.expect("the row requires it")
}

/// The dimensions of the slice that a tensor of type `ty` has.
fn kept(ir: &Ir, op: Op, ty: Type) -> Vec<usize> {
    tensor::kept_dimensions(static_sizes(ir, op), &ty.shape().expect("it is ranked"))
}

pub(super) fn extract(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = b.named_operand(op, "source");
    let slice = Slice::of(b, op);
    let kept = kept(b, op, ty);
    let own_sizes: Values = kept.iter().map(|&at| slice.sizes[at]).collect();
    Generate::tensor(b, op, &own_sizes, ty, |b, position| {
        let mut full = Values::from_elem(b.index(0), slice.sizes.len());
        for (&dimension, &index) in kept.iter().zip(position) {
            full[dimension] = index;
        }
        let subscripts = slice.subscripts(b, &full);
        read(b, source, &subscripts)
    })
}

/// Has an insertion take a generated copy of its source, of the rank of the whole. Fusion then
/// computes the source there, and bufferization stores that straight into the destination.
pub(super) fn generate_source(b: &mut Builder, op: Op) {
    let position = before(b, op);
    let b = &mut b.at(position);
    let source = b.named_operand(op, "source");
    let slice = Slice::of(b, op);
    let kept = kept(b, op, b.ty(source));
    for (&dimension, size) in kept.iter().zip(sizes(b, source)) {
        require_equal(b, op, slice.sizes[dimension], size);
    }
    let shape = static_sizes(b, op).iter();
    let shape: Vec<_> = shape.map(|&it| (it != DYNAMIC).then_some(it)).collect();
    let ty = Type::tensor(&shape, b.ty(source).element());
    let copy = Generate::tensor(b, op, &slice.sizes, ty, |b, position| {
        let subscripts: Values = kept.iter().map(|&at| position[at]).collect();
        read(b, source, &subscripts)
    });
    b.set_operand_group(op, "source", &[copy]);
}

/// What a gather and a scatter share. A position among the picked elements starts with a row of
/// `indices`, which holds the subscripts of the `listed` dimensions. The other subscripts follow.
struct Picking {
    indices: Value,
    listed: Vec<usize>,
    /// The rank of the tensor that is picked from.
    rank: usize,
    /// Whether the picked elements have a dimension of size 1 for each listed one.
    keeps_listed: bool,
}

impl Picking {
    fn of(ir: &Ir, op: Op, name: &str, whole: Type, picked: Type) -> Self {
        let rank_of = |ty: Type| ty.shape().expect("it is ranked").len();
        let indices = ir.named_operand(op, "indices");
        let listed = ir.attr(op, name).and_then(Attr::as_dense_array);
        let listed = listed.expect("the row requires it").iter();
        Self {
            indices,
            listed: listed.map(|&it| it as usize).collect(),
            rank: rank_of(whole),
            keeps_listed: rank_of(picked) == rank_of(ir.ty(indices)) - 1 + rank_of(whole),
        }
    }

    fn subscripts(&self, b: &mut Builder, position: &[Value]) -> Values {
        let own = self.rank
            - if self.keeps_listed {
                0
            } else {
                self.listed.len()
            };
        let (row, rest) = position.split_at(position.len() - own);
        let mut rest = rest.iter().copied();
        let subscript = |dimension| {
            let Some(column) = self.listed.iter().position(|&it| it == dimension) else {
                return rest.next().expect("the verifier checks the rank");
            };
            if self.keeps_listed {
                rest.next();
            }
            let column = b.index(column as i64);
            let index = read(b, self.indices, &[row, &[column]].concat());
            let index = b.with_signedness(index, b.ty(index).signless());
            b.as_index(index)
        };
        (0..self.rank).map(subscript).collect()
    }
}

pub(super) fn gather(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = b.named_operand(op, "source");
    let picking = Picking::of(b, op, "gather_dims", b.ty(source), ty);
    let mut own_sizes = sizes(b, picking.indices);
    own_sizes.pop();
    for (dimension, size) in sizes(b, source).into_iter().enumerate() {
        if !picking.listed.contains(&dimension) {
            own_sizes.push(size);
        } else if picking.keeps_listed {
            own_sizes.push(b.index(1));
        }
    }
    let own_sizes = stated_or(b, op, ty, &own_sizes);
    Generate::tensor(b, op, &own_sizes, ty, |b, position| {
        let subscripts = picking.subscripts(b, position);
        read(b, source, &subscripts)
    })
}

/// The op promises that no two elements go to one place, so they can be stored in parallel.
pub(super) fn scatter(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = b.named_operand(op, "source");
    let picking = Picking::of(b, op, "scatter_dims", ty, b.ty(source));
    let buffer = buffers::to_buffer(b, b.named_operand(op, "dest"));
    let source_sizes = sizes(b, source);
    for_all(b, op, &source_sizes, |b, position| {
        let element = read(b, source, position);
        let subscripts = picking.subscripts(b, position);
        b.store(element, buffer, &subscripts);
    });
    b.op(bufferization::TO_TENSOR, &[buffer], ty)
}
