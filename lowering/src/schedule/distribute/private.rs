//! Memory that a region allocates. It belongs to the unit that allocates it, and all threads of
//! that unit see it.

use gangplank_frontend::dialects::{arith, gangplank, memref};
use gangplank_frontend::enums::AddressSpace;
use gangplank_frontend::layout::element_bytes;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{
    Builder, Diagnostic, Ir, NewOp, Op, Result, Type, TypeKind, Value, Values,
};

use super::emit::{Emitter, Level};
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

fn is_tile(ir: &Ir, alloca: Op) -> bool {
    ir.attr(alloca, gangplank::TILE).is_some()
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
        return Err(Diagnostic::new(
            ir.loc(op),
            "memory that device code allocates needs the default layout",
        ));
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
    let fixed = host.index(
        ty.shape
            .iter()
            .flatten()
            .fold(element_bytes(ty), |bytes, &size| bytes.saturating_mul(size)),
    );
    let bytes = host.product([fixed].into_iter().chain(dynamic));
    host.binary_int(arith::MAXSI, bytes, 0)
}

/// What `alloca` gives, as a view of `bytes` from `shift` on.
fn view_in(b: &mut Builder, alloca: Op, bytes: Value, shift: Value) -> Value {
    let wanted = allocated(b, alloca);
    let space = b.ty(bytes).as_memref().and_then(|ty| ty.space.clone());
    let ty = Type::new(TypeKind::MemRef(MemRefType {
        space,
        ..wanted.clone()
    }));
    let sizes = Values::from(b.operand_group(alloca, "dynamicSizes"));
    let view = b.value(
        NewOp::new(memref::VIEW)
            .operands(&[bytes, shift])
            .operands(&sizes)
            .result(ty),
    );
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

impl Emitter<'_> {
    pub(super) fn allocate(&mut self, b: &mut Builder, alloca: Op, level: Level) {
        if is_tile(b, alloca) || self.idle_threads(level).is_empty() && !may_need_scratch(b, alloca)
        {
            b.copy(alloca, &mut self.mapping);
            return;
        }
        let mut host = b.at(self.host);
        let size = size_in_bytes(&mut host, alloca);
        let units = self.geometry.units(&mut host, level.active.threads());
        let in_block = host.mul(size, units);
        let (bytes, owners) = match host
            .constant_int(in_block)
            .filter(|&bytes| bytes <= self.workgroup_bytes_left)
        {
            Some(bytes) => {
                self.workgroup_bytes_left -= bytes;
                (
                    b.alloca(Type::memref(
                        &[Some(bytes)],
                        Type::I8,
                        Some(AddressSpace::Workgroup.into()),
                    )),
                    level.active.threads(),
                )
            }
            None => {
                let blocks = self.geometry.units(&mut host, self.geometry.used.blocks());
                let all = host.mul(in_block, blocks);
                (
                    scratch(&mut host, Type::I8, all),
                    level.active.threads() | self.geometry.used.blocks(),
                )
            }
        };
        let owner = self.linear_id(b, owners);
        let shift = b.mul(owner, size);
        let view = view_in(b, alloca, bytes, shift);
        self.mapping.insert(b.result(alloca), view);
    }
}
