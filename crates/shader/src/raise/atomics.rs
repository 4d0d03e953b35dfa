//! Atomics and barriers.
//!
//! The IR's atomics are relaxed. What a shader orders beyond that becomes a *fence*, which is a
//! `spirv.MemoryBarrier` that passes through the compiler as it is.

use gangplank_frontend::dialects::{arith, gpu, memref, spirv as dialect};
use gangplank_frontend::enums::{AllReduceOperation, AtomicRmwKind, IntPredicate};
use gangplank_frontend::{Builder, NewOp, Value};
use spirv::{MemorySemantics, Op, Scope};

use super::memory::{Cell, Place, Pointer};
use super::{Operation, Raiser, subgroups};
use crate::binary::{Id, Result};
use crate::types::Kind;

/// Images are buffers here.
const BUFFERS: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::IMAGE_MEMORY);
const ORDERED_BOTH_WAYS: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

/// What an atomic does to the number that it finds.
#[derive(Clone, Copy)]
enum Update {
    Combine(AtomicRmwKind, Value),
    CompareExchange { expected: Value, desired: Value },
    Nothing,
}

impl Raiser<'_> {
    pub(super) fn atomic(&mut self, op: &Operation) -> Result<Vec<Value>> {
        use AtomicRmwKind::*;
        let ty = op.scalar_type()?;
        let update = match (op.opcode, &op.operands[3..]) {
            (Op::AtomicLoad, _) => Update::Nothing,
            (Op::AtomicIIncrement, _) => Update::Combine(AddI, self.b.int(1, ty)),
            (Op::AtomicIDecrement, _) => Update::Combine(AddI, self.b.int(-1, ty)),
            (Op::AtomicISub, &[value]) => {
                let value = self.scalar(value)?;
                Update::Combine(AddI, super::numbers::negate(&mut self.b, value))
            }
            (Op::AtomicCompareExchange, &[_, desired, expected]) => Update::CompareExchange {
                expected: self.scalar(expected)?,
                desired: self.scalar(desired)?,
            },
            (opcode, &[value]) => {
                let kind = match opcode {
                    Op::AtomicExchange => Assign,
                    Op::AtomicIAdd => AddI,
                    Op::AtomicSMin => MinS,
                    Op::AtomicUMin => MinU,
                    Op::AtomicSMax => MaxS,
                    Op::AtomicUMax => MaxU,
                    Op::AtomicAnd => AndI,
                    Op::AtomicOr => OrI,
                    Op::AtomicXor => XorI,
                    Op::AtomicFAddEXT => AddF,
                    Op::AtomicFMinEXT => MinNumF,
                    Op::AtomicFMaxEXT => MaxNumF,
                    _ => return Err(super::unsupported()),
                };
                Update::Combine(kind, self.scalar(value)?)
            }
            _ => return Err(super::unsupported()),
        };
        Ok(vec![self.update(op.first()?, update)?])
    }

    pub(super) fn atomic_store(&mut self, access: [Id; 3], value: Id) -> Result<()> {
        let update = Update::Combine(AtomicRmwKind::Assign, self.scalar(value)?);
        self.update(access, update).map(drop)
    }

    /// Gives the number that it found.
    fn update(&mut self, [pointer, scope, semantics]: [Id; 3], update: Update) -> Result<Value> {
        let Pointer { pointee, place } = self.pointer(pointer)?;
        let Kind::Scalar(number) = *pointee else {
            return Err("an atomic must be on a single number".into());
        };
        let cell = match place {
            Place::Local(local) if local.is_table => return Err("its memory is constant".into()),
            Place::Local(local) => local.cells(&mut self.b, &pointee).swap_remove(0),
            Place::Buffer(buffer) => buffer.cell(&mut self.b, &pointee)?,
            Place::Texel(cell) => cell,
        };
        let semantics = self.semantics(scope, semantics)?;
        if semantics.intersects(MemorySemantics::RELEASE | ORDERED_BOTH_WAYS) {
            self.fence(semantics);
        }
        let ty = number.ty();
        let apply = |b: &mut Builder| {
            let found = apply(b, &cell, update);
            b.cast(arith::BITCAST, found, ty)
        };
        let found = match self.b.constant_int(cell.exists) {
            Some(1 | -1) => apply(&mut self.b),
            _ => self.b.if_value(cell.exists, ty, apply, |b| b.bits(0, ty)),
        };
        if semantics.intersects(MemorySemantics::ACQUIRE | ORDERED_BOTH_WAYS) {
            self.fence(semantics);
        }
        Ok(found)
    }

    /// Reads what an instruction orders, and notes whether other blocks are to see that.
    fn semantics(&mut self, scope: Id, id: Id) -> Result<MemorySemantics> {
        let semantics = MemorySemantics::from_bits_retain(self.constant(id)?);
        let orders = MemorySemantics::ACQUIRE | MemorySemantics::RELEASE | ORDERED_BOTH_WAYS;
        self.fences_device |= semantics.intersects(orders)
            && semantics.intersects(BUFFERS)
            && !self.is_within_block(scope)?;
        Ok(semantics)
    }

    fn is_within_block(&self, scope: Id) -> Result<bool> {
        Ok(matches!(
            Scope::from_u32(self.constant(scope)?),
            Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)
        ))
    }

    pub(super) fn control_barrier(
        &mut self,
        execution: Id,
        memory: Id,
        semantics: Id,
    ) -> Result<()> {
        let semantics = self.semantics(memory, semantics)?;
        let is_within_block = self.is_within_block(memory)?;
        match Scope::from_u32(self.constant(execution)?) {
            Some(Scope::Workgroup) if is_within_block || !semantics.intersects(BUFFERS) => {
                self.b.statement(gpu::BARRIER, &[]);
            }
            Some(Scope::Workgroup) => {
                self.fence(semantics);
                self.b.statement(gpu::BARRIER, &[]);
                self.fence(semantics);
            }
            Some(Scope::Subgroup) => self.subgroup_barrier(semantics),
            _ => return Err("only a block or a subgroup can meet at a barrier".into()),
        }
        Ok(())
    }

    /// The lanes meet in a reduction, which works on emulated subgroups too. The second fence
    /// depends on it, so that no compiler drops it.
    fn subgroup_barrier(&mut self, semantics: MemorySemantics) {
        self.fence(semantics);
        let b = &mut self.b;
        let lane = subgroups::id(b, gpu::LANE_ID);
        let first = subgroups::reduce(b, AllReduceOperation::MinUi, lane);
        let always = b.cmpi(IntPredicate::Ule, first, lane);
        b.when(always, |b| fence(b, semantics));
    }

    pub(super) fn memory_barrier(&mut self, scope: Id, semantics: Id) -> Result<()> {
        let semantics = self.semantics(scope, semantics)?;
        self.fence(semantics);
        Ok(())
    }

    pub(super) fn fence_all(&mut self) {
        self.fences_device = true;
        self.fence(BUFFERS | MemorySemantics::WORKGROUP_MEMORY);
    }

    fn fence(&mut self, semantics: MemorySemantics) {
        fence(&mut self.b, semantics);
    }
}

/// Orders the accesses to the kinds of memory that `semantics` names.
fn fence(b: &mut Builder, semantics: MemorySemantics) {
    let mut ordered = semantics & MemorySemantics::WORKGROUP_MEMORY;
    let mut scope = Scope::Workgroup;
    if semantics.intersects(BUFFERS) {
        ordered |= MemorySemantics::UNIFORM_MEMORY;
        scope = Scope::Device;
    }
    if !ordered.is_empty() {
        let fence = NewOp::new(dialect::MEMORYBARRIER).attr("memory_scope", scope);
        b.insert(fence.attr(
            "memory_semantics",
            ordered | MemorySemantics::ACQUIRE_RELEASE,
        ));
    }
}

/// Gives the element that it found, which may be the word that holds a float.
fn apply(b: &mut Builder, cell: &Cell, update: Update) -> Value {
    use AtomicRmwKind::*;
    let element = b.ty(cell.memref).element();
    match update {
        Update::Combine(kind, value) if kind == Assign || b.ty(value) == element => {
            let value = b.cast(arith::BITCAST, value, element);
            b.atomic_rmw(kind, value, cell.memref, &cell.indices)
        }
        Update::Combine(kind, value) => replace(b, cell, |b, found| {
            let kind = match kind {
                MinNumF => arith::MINNUMF,
                MaxNumF => arith::MAXNUMF,
                _ => arith::ADDF,
            };
            let ty = b.ty(value);
            let found = b.cast(arith::BITCAST, found, ty);
            let combined = b.binary(kind, found, value);
            b.cast(arith::BITCAST, combined, element)
        }),
        Update::CompareExchange { expected, desired } => replace(b, cell, |b, found| {
            let is_expected = b.cmpi(IntPredicate::Eq, found, expected);
            b.select(is_expected, desired, found)
        }),
        Update::Nothing if element.is_float() => replace(b, cell, |_, found| found),
        Update::Nothing => {
            let zero = b.int(0, element);
            b.atomic_rmw(OrI, zero, cell.memref, &cell.indices)
        }
    }
}

/// Atomically replaces an element by what `change` makes of it.
fn replace(
    b: &mut Builder,
    cell: &Cell,
    change: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let element = b.ty(cell.memref).element();
    let op = NewOp::new(memref::GENERIC_ATOMIC_RMW).operands(&[cell.memref]);
    let op = b.insert(op.operands(&cell.indices).result(element).regions(1));
    let (body, found) = b.open_region(op, 0, &[element]);
    let inside = &mut b.at_end(body);
    let changed = change(inside, found[0]);
    inside.statement(memref::ATOMIC_YIELD, &[changed]);
    b.result(op)
}
