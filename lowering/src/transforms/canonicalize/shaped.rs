//! Ops on memrefs and vectors.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{gpu, memref, vector};
use gangplank_frontend::{Attr, Op, Type, Value};
use smallvec::SmallVec;

use super::{Rewriter, fold};

type Position = SmallVec<[i64; 2]>;

pub(super) fn simplify(r: &mut Rewriter, op: Op) -> Option<Value> {
    let ty = r.ty(r.results(op).next()?);
    match (r.kind(op), r.operands(op)) {
        (memref::DIM, &[source, dimension]) => dim(r, op, source, dimension),
        (memref::CAST | vector::BROADCAST | vector::SHAPE_CAST | vector::BITCAST, &[source])
            if r.ty(source) == ty =>
        {
            Some(source)
        }
        (memref::CAST, &[cast]) => {
            let [source] = r.operands_of(cast, memref::CAST)?;
            (r.ty(source) == ty).then_some(source)
        }
        (memref::RANK, &[source]) => r.result_splat(op, r.ty(source).as_memref()?.rank() as u64),
        (vector::BROADCAST, &[source]) => r.result_splat(op, r.splat(source)?),
        (vector::EXTRACT, &[source, ..]) => extract(r, op, source),
        (vector::FROM_ELEMENTS, elements) => reassembled(r, elements, ty),
        _ => None,
    }
}

/// Makes an access use the memref behind a `memref.cast`, if that one's type says at least as much.
pub(super) fn bypass_cast(r: &mut Rewriter, op: Op) -> Option<()> {
    let cast = match r.kind(op) {
        memref::DIM => r.named_operand(op, "source"),
        memref::LOAD | memref::STORE | memref::ATOMIC_RMW => memref::Access(op).memref(r),
        _ => return None,
    };
    let [source] = r.operands_of(cast, memref::CAST)?;
    let from = r.ty(source).as_memref()?;
    let to = r.ty(cast).as_memref()?;
    let mut sizes = from.shape.iter().zip(&to.shape);
    let adds_a_size = sizes.any(|(from, to)| from.is_none() && to.is_some());
    if adds_a_size || from.layout.is_some() && from.layout != to.layout {
        return None;
    }
    let number = r.operands(op).iter().position(|&operand| operand == cast)?;
    r.set_operand(op, number, source);
    r.revisit(op);
    Some(())
}

fn dim(r: &mut Rewriter, op: Op, source: Value, dimension: Value) -> Option<Value> {
    let dimension = usize::try_from(r.signed(dimension)?).ok()?;
    let shape = &r.ty(source).as_memref()?.shape;
    if let Some(size) = *shape.get(dimension)? {
        return r.result_splat(op, size as u64);
    }
    let definition = r.defining_op(source)?;
    let field = match r.kind(definition) {
        memref::ALLOC | memref::ALLOCA | gpu::ALLOC => "dynamicSizes",
        // A subview drops only dimensions of static size 1, so the dynamic ones keep their order.
        memref::SUBVIEW | memref::VIEW => "sizes",
        _ => return None,
    };
    let sizes = r.operand_group(definition, field);
    let dynamic = |shape: &[Option<i64>]| shape.iter().filter(|size| size.is_none()).count();
    (sizes.len() == dynamic(shape)).then(|| sizes[dynamic(&shape[..dimension])])
}

/// The position of an extract or insert, if it is constant.
fn position(r: &Rewriter, op: Op) -> Option<Position> {
    let mut dynamic = r.operand_group(op, "dynamic_position").iter();
    let index = |&index: &i64| match index {
        DYNAMIC => r.signed(*dynamic.next()?),
        _ => Some(index),
    };
    let statics = r.attr(op, "static_position")?.as_dense_array()?;
    statics.iter().map(index).collect()
}

/// The row-major number of the one lane that an extract or insert on `vector` names.
fn lane(r: &Rewriter, op: Op, vector: Value) -> Option<usize> {
    let shape = &r.ty(vector).as_vector()?.shape;
    let position = position(r, op).filter(|position| position.len() == shape.len())?;
    let mut lane = 0usize;
    for (&index, &size) in position.iter().zip(shape) {
        if !(0..size).contains(&index) {
            return None;
        }
        lane = lane
            .checked_mul(size as usize)?
            .checked_add(index as usize)?;
    }
    Some(lane)
}

fn extract(r: &mut Rewriter, op: Op, source: Value) -> Option<Value> {
    let ty = r.ty(r.result(op));
    if let Some(bits) = r.splat(source) {
        return r.result_splat(op, bits);
    }
    if ty != ty.element() {
        return None;
    }
    if let Some([scalar]) = r.operands_of(source, vector::BROADCAST)
        && r.ty(scalar) == ty
    {
        return Some(scalar);
    }
    let wanted = lane(r, op, source)?;
    if let Some(lanes) = r.constant(source).and_then(fold::lanes) {
        return r.result_splat(op, *lanes.get(wanted)?);
    }
    let mut vector = source;
    while let Some(insert) = r.defined_by(vector, vector::INSERT)
        && let &[inserted, into, ..] = r.operands(insert)
        && r.ty(inserted) == ty
    {
        match lane(r, insert, vector) {
            Some(written) if written == wanted => return Some(inserted),
            Some(_) if into != source => vector = into,
            _ => break,
        }
    }
    if let Some(elements) = r.defined_by(vector, vector::FROM_ELEMENTS) {
        return r.operands(elements).get(wanted).copied();
    }
    if r.operands(op) == [vector] {
        return None;
    }
    let position = Attr::i64_array(position(r, op)?);
    r.set_attr(op, "static_position", position);
    Some(r.update(op, &[vector]))
}

/// The vector of type `ty` whose lanes `elements` are, in order.
fn reassembled(r: &Rewriter, elements: &[Value], ty: Type) -> Option<Value> {
    let origin = |element| {
        let extract = r.defined_by(element, vector::EXTRACT)?;
        let &source = r.operands(extract).first()?;
        Some((source, lane(r, extract, source)?))
    };
    let (source, _) = origin(*elements.first()?)?;
    let is_in_place = |(number, &element)| origin(element) == Some((source, number));
    (r.ty(source) == ty && elements.iter().enumerate().all(is_in_place)).then_some(source)
}
