//! Allocating, copying and viewing the buffers that hold tensors. All of them are row-major.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::memref;
use gangplank_frontend::types::{Extent, Extents};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Type, TypeKind, Value, Values};

use super::generate::{dynamic_sizes, for_all};
use super::is_on_device;

/// The memref that stands for a tensor where `op` passes one on. Any other type stays.
pub(super) fn buffer_type(ir: &Ir, op: Op, ty: Type) -> Result<Type> {
    let TypeKind::Tensor {
        shape,
        element,
        encoding,
    } = ty.kind()
    else {
        return Ok(ty);
    };
    if encoding.is_some() || element.is_tensor() {
        let message = format!("has a '{ty}', but only dense tensors of numbers are supported");
        return Err(ir.op_error(op, message));
    }
    Ok(match shape {
        Some(shape) => Type::memref(shape, *element, None),
        None => Type::new(TypeKind::UnrankedMemRef {
            element: *element,
            space: None,
        }),
    })
}

/// A type that states each of `sizes` that is a constant.
fn type_for(ir: &Ir, sizes: &[Value], element: Type) -> Type {
    let stated = |&size: &Value| ir.constant_int(size).filter(|&size| size >= 0);
    Type::memref(
        &sizes.iter().map(stated).collect::<Extents>(),
        element,
        None,
    )
}

pub(super) fn allocate(b: &mut Builder, sizes: &[Value], element: Type) -> Value {
    let ty = type_for(b, sizes, element);
    let dynamic = dynamic_sizes(ty, sizes);
    b.value(
        NewOp::new(memref::ALLOC)
            .groups(&[("dynamicSizes", &dynamic)])
            .result(ty),
    )
}

/// `op` is the op that needs the copy, and says whether it is made in a kernel.
pub(super) fn copy(b: &mut Builder, op: Op, source: Value, target: Value) {
    if !is_on_device(b, op) || b.ty(source).shape().is_none() {
        b.statement(memref::COPY, &[source, target]);
        return;
    }
    let sizes = b.sizes(source);
    for_all(b, op, &sizes, |b, position| {
        let element = b.load(source, position);
        b.store(element, target, position);
    });
}

/// A new buffer with the elements of `source`.
pub(super) fn duplicate(b: &mut Builder, op: Op, source: Value) -> Result<Value> {
    let ty = b.ty(source);
    if ty.shape().is_none() {
        return Err(b.op_error(op, "needs a copy of elements whose rank is not known"));
    }
    let sizes = b.sizes(source);
    let target = allocate(b, &sizes, ty.element());
    copy(b, op, source, target);
    Ok(target)
}

/// A row-major `buffer` as a `ty`, which may state more or less about it.
pub(super) fn cast(b: &mut Builder, op: Op, buffer: Value, ty: Type) -> Result<Value> {
    if let Some((found, wanted)) = b.ty(buffer).as_memref().zip(ty.as_memref()) {
        let agree = |found: &[Extent], wanted: &[Extent]| {
            let mut pairs = found.iter().zip(wanted);
            pairs.all(|(found, wanted)| found.zip(*wanted).is_none_or(|(a, b)| a == b))
        };
        let layouts = found.strided().zip(wanted.strided());
        let fits = layouts.is_some_and(|(found, wanted)| {
            agree(&found.strides, &wanted.strides) && agree(&[found.offset], &[wanted.offset])
        });
        if !fits || !agree(&found.shape, &wanted.shape) || wanted.space.is_some() {
            let message = format!("needs a '{ty}', but its buffer is a '{}'", b.ty(buffer));
            return Err(b.op_error(op, message));
        }
    }
    Ok(b.cast(memref::CAST, buffer, ty))
}

/// The elements of a row-major `buffer`, with other `sizes`.
pub(super) fn view(b: &mut Builder, buffer: Value, sizes: &[Value]) -> Value {
    let ty = type_for(b, sizes, b.ty(buffer).element());
    if ty == b.ty(buffer) && ty.static_len().is_some() {
        return buffer;
    }
    let strides: Values = (0..sizes.len())
        .map(|at| b.product(sizes[at + 1..].iter().copied()))
        .collect();
    let split = |values: &[Value]| {
        let constant = |&value: &Value| b.constant_int(value).filter(|&it| it >= 0);
        let statics = values.iter().map(|it| constant(it).unwrap_or(DYNAMIC));
        let dynamic = values.iter().filter(|it| constant(it).is_none());
        (
            Attr::i64_array(statics),
            dynamic.copied().collect::<Values>(),
        )
    };
    let (static_sizes, sizes) = split(sizes);
    let (static_strides, strides) = split(&strides);
    let view = NewOp::new(memref::REINTERPRET_CAST)
        .groups(&[
            ("source", &[buffer]),
            ("sizes", &sizes),
            ("strides", &strides),
        ])
        .attr("static_offsets", Attr::i64_array([0]))
        .attr("static_sizes", static_sizes)
        .attr("static_strides", static_strides);
    b.value(view.result(ty))
}
