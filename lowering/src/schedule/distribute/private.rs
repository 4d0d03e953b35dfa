//! Memory that a region allocates. It belongs to the unit that allocates it, and all threads of
//! that unit see it.

use gangplank_frontend::dialects::{arith, gangplank, memref};
use gangplank_frontend::layout::element_bytes;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Builder, Diagnostic, Ir, Op, Result, Type, TypeKind, Value, Values};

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
    Ok(())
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
