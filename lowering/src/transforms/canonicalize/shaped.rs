//! Ops on memrefs and vectors.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{gpu, memref, vector};
use gangplank_frontend::{Attr, Op, Value};
use smallvec::SmallVec;

use super::{Rewriter, fold};

type Position = SmallVec<[i64; 2]>;

pub(super) fn simplify(r: &mut Rewriter, op: Op) -> Option<Value> {
    match r.kind(op) {
        memref::DIM => dim(r, op),
        memref::CAST | vector::BROADCAST | vector::SHAPE_CAST | vector::BITCAST
            if r.ty(r.operand(op, 0)) == r.ty(r.result(op)) =>
        {
            Some(r.operand(op, 0))
        }
        memref::CAST => r
            .operands_of(r.operand(op, 0), memref::CAST)
            .map(|[source]| source)
            .filter(|&source| r.ty(source) == r.ty(r.result(op))),
        memref::RANK => r.result_splat(op, r.ty(r.operand(op, 0)).as_memref()?.rank() as u64),
        vector::BROADCAST => r.result_splat(op, r.splat(r.operand(op, 0))?),
        vector::EXTRACT => extract(r, op),
        vector::FROM_ELEMENTS => reassembled(r, op),
        _ => None,
    }
}

/// Makes an access use the memref behind a `memref.cast`, if that one's type says at least as much.
pub(super) fn bypass_cast(r: &mut Rewriter, op: Op) -> Option<()> {
    let operand = match r.kind(op) {
        memref::LOAD | memref::DIM => 0,
        memref::STORE | memref::ATOMIC_RMW => 1,
        _ => return None,
    };
    let cast = r.operand(op, operand);
    let [source] = r.operands_of(cast, memref::CAST)?;
    let from = r.ty(source).as_memref()?;
    let to = r.ty(cast).as_memref()?;
    let forgets_sizes = from
        .shape
        .iter()
        .zip(&to.shape)
        .all(|(from, to)| from.is_some() || to.is_none());
    (forgets_sizes && (from.layout.is_none() || from.layout == to.layout)).then(|| {
        r.set_operand(op, operand, source);
        r.revisit(op);
    })
}

fn dim(r: &mut Rewriter, op: Op) -> Option<Value> {
    let source = r.operand(op, 0);
    let dimension = usize::try_from(r.signed(r.operand(op, 1))?).ok()?;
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
    let (sizes, dynamic) = (
        r.operand_group(definition, field),
        |shape: &[Option<i64>]| shape.iter().filter(|size| size.is_none()).count(),
    );
    (sizes.len() == dynamic(shape)).then(|| sizes[dynamic(&shape[..dimension])])
}

/// The position of an extract or insert, if it is constant.
fn position(r: &Rewriter, op: Op) -> Option<Position> {
    let mut dynamic = r.operand_group(op, "dynamic_position").iter();
    let index = |&index: &i64| {
        if index == DYNAMIC {
            r.signed(*dynamic.next()?)
        } else {
            Some(index)
        }
    };
    r.attr(op, "static_position")?
        .as_dense_array()?
        .iter()
        .map(index)
        .collect()
}

/// The row-major number of the one lane that an extract or insert on `vector` names.
fn lane(r: &Rewriter, op: Op, vector: Value) -> Option<usize> {
    let ty = r.ty(vector).as_vector()?;
    let position = position(r, op)?;
    let step = |lane: usize, (&index, &size): (&i64, &i64)| {
        (0..size).contains(&index).then_some(
            lane.checked_mul(size as usize)?
                .checked_add(index as usize)?,
        )
    };
    position
        .iter()
        .zip(&ty.shape)
        .try_fold(0, step)
        .filter(|_| position.len() == ty.shape.len())
}

fn extract(r: &mut Rewriter, op: Op) -> Option<Value> {
    let source = r.operand(op, 0);
    let ty = r.ty(r.result(op));
    if let Some([scalar]) = r
        .operands_of(source, vector::BROADCAST)
        .filter(|[scalar]| r.ty(*scalar) == ty && ty == ty.element())
    {
        return Some(scalar);
    }
    if let Some(bits) = r.splat(source) {
        return r.result_splat(op, bits);
    }
    let wanted = lane(r, op, source).filter(|_| ty == ty.element())?;
    if let Some(lanes) = r.constant(source).and_then(fold::lanes) {
        return r.result_splat(op, *lanes.get(wanted)?);
    }
    let mut vector = source;
    while let Some(insert) = r
        .defined_by(vector, vector::INSERT)
        .filter(|&insert| r.ty(r.operand(insert, 0)) == ty)
    {
        match lane(r, insert, vector) {
            Some(written) if written == wanted => return Some(r.operand(insert, 0)),
            Some(_) if r.operand(insert, 1) != source => vector = r.operand(insert, 1),
            _ => break,
        }
    }
    if let Some(elements) = r.defined_by(vector, vector::FROM_ELEMENTS) {
        return r.operands(elements).get(wanted).copied();
    }
    (vector != source || r.operands(op).len() > 1).then_some(())?;
    let position = Attr::i64_array(position(r, op)?);
    r.set_attr(op, "static_position", position);
    Some(r.update(op, &[vector]))
}

/// The vector whose lanes a `vector.from_elements` puts back in order.
fn reassembled(r: &Rewriter, op: Op) -> Option<Value> {
    let source = r.operand(r.defined_by(*r.operands(op).first()?, vector::EXTRACT)?, 0);
    let is_lane = |(number, &element): (usize, &Value)| {
        r.defined_by(element, vector::EXTRACT)
            .is_some_and(|extract| {
                r.operand(extract, 0) == source && lane(r, extract, source) == Some(number)
            })
    };
    (r.ty(source) == r.ty(r.result(op)) && r.operands(op).iter().enumerate().all(is_lane))
        .then_some(source)
}
