//! Memory that a region allocates. It belongs to the unit that allocates it, and all threads of
//! that unit see it.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{arith, gangplank, memref};
use gangplank_frontend::layout::element_bytes;
use gangplank_frontend::types::{MemRefType, StridedLayout};
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, NewOp, Op, Result, Type, TypeKind, Value, Values,
};

use super::slots::scratch;
use crate::schedule::host;

/// An array over this size is too much for a thread's registers and private memory.
const MAX_THREAD_BYTES: i64 = 4096;

/// Whether `op` allocates memory that even a single thread must keep in a scratch buffer.
pub(super) fn may_need_scratch(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == memref::ALLOCA
        && !is_tile(ir, op)
        && static_bytes(ir, op).is_none_or(|bytes| bytes > MAX_THREAD_BYTES)
}

/// Whether the schedule has added the array, and so has already chosen its memory.
pub(super) fn is_tile(ir: &Ir, alloca: Op) -> bool {
    ir.attr(alloca, gangplank::COMPILER_MADE).is_some()
}

fn allocated(ir: &Ir, alloca: Op) -> &'static MemRefType {
    ir.ty(ir.result(alloca))
        .as_memref()
        .expect("an allocation is ranked")
}

fn static_bytes(ir: &Ir, alloca: Op) -> Option<i64> {
    let ty = allocated(ir, alloca);
    ty.static_len()?.checked_mul(element_bytes(ty))
}

/// Makes `op` an allocation that ends with its scope, with sizes that the host has.
pub(super) fn prepare(ir: &mut Ir, region: Op, op: Op) -> Result<()> {
    ir.set_kind(op, memref::ALLOCA);
    let sizes = Values::from(ir.operand_group(op, "dynamicSizes"));
    if allocated(ir, op).layout.is_some() {
        let message = "memory that device code allocates needs the default layout";
        return Err(Diagnostic::new(ir.loc(op), message));
    }
    if !host::hoist(ir, region, &sizes) {
        let message = "an array that device code allocates needs sizes that are known at launch";
        return Err(Diagnostic::new(ir.loc(op), message)
            .with_help("give it the largest size that it needs"));
    }
    if may_need_scratch(ir, op) {
        bypass_casts(ir, ir.result(op));
    }
    Ok(())
}

/// Whether `op` does the same to a memref whatever its layout.
fn suits_any_layout(ir: &Ir, op: Op) -> bool {
    matches!(
        ir.kind(op),
        memref::LOAD | memref::STORE | memref::DIM | memref::DEALLOC
    )
}

/// Has accesses through a cast of `array` name the array itself.
fn bypass_casts(ir: &mut Ir, array: Value) {
    for user in ir.users(array).collect::<Vec<_>>() {
        if ir.kind(user) == memref::CAST
            && ir.ty(ir.result(user)).as_memref().is_some()
            && ir.users(ir.result(user)).all(|op| suits_any_layout(ir, op))
        {
            ir.replace(user, &[array]);
        }
    }
}

/// Whether the copies of an array can be [interleaved](interleaved).
pub(super) fn can_interleave(ir: &Ir, alloca: Op) -> bool {
    let ty = allocated(ir, alloca);
    ty.element.to_scalar(64).is_some()
        && ty.space.is_none()
        && ir
            .users(ir.result(alloca))
            .all(|op| suits_any_layout(ir, op))
}

/// One thread's copy of what `alloca` gives, where `elements` holds the first element of each of a
/// block's `threads`, then the second of each, and so on. Neighbouring threads that access the same
/// element of their copies then coalesce.
pub(super) fn interleaved(
    b: &mut Builder,
    alloca: Op,
    elements: Value,
    [block, thread]: [Value; 2],
    threads: Value,
) -> Value {
    let wanted = allocated(b, alloca);
    let dynamic = Values::from(b.operand_group(alloca, "dynamicSizes"));
    let mut given = dynamic.iter().copied();
    let size = |size: &Option<i64>| match size {
        Some(size) => b.index(*size),
        None => given.next().expect("each `?` has an operand"),
    };
    let sizes: Values = wanted.shape.iter().map(size).collect();
    let mut strides = Values::new();
    let mut stride = threads;
    for &size in sizes.iter().rev() {
        strides.insert(0, stride);
        stride = b.mul(stride, size);
    }
    let start = b.mul(block, stride);
    let offset = b.add(start, thread);

    let layout = StridedLayout {
        strides: sizes.iter().map(|_| None).collect(),
        offset: None,
    };
    let ty = Type::new(TypeKind::MemRef(MemRefType {
        layout: Some(Attr::Strided(layout.into())),
        ..wanted.clone()
    }));
    let static_sizes = wanted.shape.iter().map(|size| size.unwrap_or(DYNAMIC));
    let view = NewOp::new(memref::REINTERPRET_CAST)
        .groups(&[
            ("source", &[elements]),
            ("offsets", &[offset]),
            ("sizes", &dynamic),
            ("strides", &strides),
        ])
        .attr("static_offsets", Attr::i64_array([DYNAMIC]))
        .attr("static_sizes", Attr::i64_array(static_sizes))
        .attr(
            "static_strides",
            Attr::i64_array(vec![DYNAMIC; sizes.len()]),
        );
    b.value(view.result(ty))
}

pub(super) fn size_in_bytes(host: &mut Builder, alloca: Op) -> Value {
    let ty = allocated(host, alloca);
    let dynamic = Values::from(host.operand_group(alloca, "dynamicSizes"));
    let fixed = ty.shape.iter().flatten().copied();
    let fixed = host.index(fixed.fold(element_bytes(ty), i64::saturating_mul));
    let bytes = host.product([fixed].into_iter().chain(dynamic));
    host.binary_int(arith::MAXSI, bytes, 0)
}

/// What `alloca` gives, as a view of `bytes` from `shift` on.
pub(super) fn view_in(b: &mut Builder, alloca: Op, bytes: Value, shift: Value) -> Value {
    let wanted = allocated(b, alloca);
    let space = b.ty(bytes).as_memref().and_then(|ty| ty.space.clone());
    let ty = Type::new(TypeKind::MemRef(MemRefType {
        space,
        ..wanted.clone()
    }));
    let sizes = Values::from(b.operand_group(alloca, "dynamicSizes"));
    let view = b.op(memref::VIEW, &[&[bytes, shift], &sizes[..]].concat(), ty);
    let wanted = b.ty(b.result(alloca));
    b.cast(memref::MEMORY_SPACE_CAST, view, wanted)
}

/// Gives an allocation at the top of a region memory that outlives a launch.
pub(super) fn move_to_scratch(ir: &mut Ir, region: Op, alloca: Op) {
    let mut host = Builder::before(ir, region);
    let size = size_in_bytes(&mut host, alloca);
    let bytes = scratch(&mut host, Type::I8, size);
    let mut b = Builder::before(ir, alloca);
    let zero = b.index(0);
    let view = view_in(&mut b, alloca, bytes, zero);
    ir.replace(alloca, &[view]);
}
