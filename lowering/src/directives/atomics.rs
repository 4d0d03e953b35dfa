//! The atomic constructs, which the two dialects spell alike, as `memref` atomics.

use gangplank_frontend::dialects::{acc, arith, memref, omp};
use gangplank_frontend::enums::AtomicRmwKind;
use gangplank_frontend::{
    Block, Builder, Ir, Mapping, NewOp, Op, OpKind, Result, Traits, Value, Values,
};

use crate::transforms::combiner::Combiner;

#[derive(Clone, Copy, PartialEq)]
enum Atomic {
    Read,
    Write,
    Update,
    Capture,
}

fn classify(kind: OpKind) -> Option<Atomic> {
    match kind {
        acc::ATOMIC_READ | omp::ATOMIC_READ => Some(Atomic::Read),
        acc::ATOMIC_WRITE | omp::ATOMIC_WRITE => Some(Atomic::Write),
        acc::ATOMIC_UPDATE | omp::ATOMIC_UPDATE => Some(Atomic::Update),
        acc::ATOMIC_CAPTURE | omp::ATOMIC_CAPTURE => Some(Atomic::Capture),
        _ => None,
    }
}

pub(super) fn is_atomic(kind: OpKind) -> bool {
    classify(kind).is_some()
}

pub(super) fn lower(ir: &mut Ir, op: Op) -> Result<()> {
    let parts: Vec<Op> = match classify(ir.kind(op)) {
        Some(Atomic::Capture) => ir
            .children(op)
            .filter(|&part| is_atomic(ir.kind(part)))
            .collect(),
        _ => vec![op],
    };
    for &part in &parts {
        check(ir, part)?;
    }
    let is_read = |part| classify(ir.kind(part)) == Some(Atomic::Read);
    let read = parts.iter().copied().find(|&part| is_read(part));
    let change = parts.iter().copied().find(|&part| !is_read(part));
    let Some(&first) = parts.first() else {
        return Err(ir.op_error(op, "holds no atomic operation"));
    };

    let b = &mut Builder::before(ir, op);
    let element = Element::first_of(b, b.named_operand(first, "x"));
    let update = change.filter(|&op| classify(b.kind(op)) == Some(Atomic::Update));
    let write = change.filter(|&op| classify(b.kind(op)) == Some(Atomic::Write));
    let written = write.map(|write| b.named_operand(write, "expr"));
    let old = match (update, written) {
        (Some(update), _) => atomic_update(b, update, &element)?,
        (None, Some(value)) => element.rmw(b, AtomicRmwKind::Assign, value),
        (None, None) => element.load(b),
    };
    if let Some(read) = read {
        let captured = match update.map(|update| b.body(update)) {
            _ if read == first => old,
            Some(body) => b.copy_block(body, &[old], &mut Mapping::default())[0],
            None => written.unwrap_or(old),
        };
        let target = Element::first_of(b, b.named_operand(read, "v"));
        b.store(captured, target.memref, &target.indices);
    }
    ir.erase(op);
    Ok(())
}

fn check(ir: &Ir, op: Op) -> Result<()> {
    let element = ir.ty(ir.named_operand(op, "x")).element();
    let agrees = match classify(ir.kind(op)) {
        Some(Atomic::Read) => {
            let target = ir.field_type(op, "v").as_memref();
            target.is_some_and(|ty| ty.element == element)
        }
        Some(Atomic::Write) => ir.field_type(op, "expr") == element,
        _ => {
            let body = ir.body(op);
            ir.types(ir.arguments(body)) == [element] && ir.types(ir.yielded(body)) == [element]
        }
    };
    if ir.field_type(op, "x").as_memref().is_none()
        || !element.is_float() && element.bits().is_none()
    {
        return Err(ir.op_error(op, "needs a ranked memref of integers or floats"));
    }
    if !agrees {
        return Err(ir
            .op_error(op, format_args!("mixes `{element}` with another type"))
            .with_help("convert the value outside it"));
    }
    Ok(())
}

/// The element that an atomic acts on.
pub(super) struct Element {
    pub(super) memref: Value,
    pub(super) indices: Values,
}

impl Element {
    /// The atomic constructs take a memref for a pointer.
    fn first_of(b: &mut Builder, memref: Value) -> Self {
        let rank = b.ty(memref).as_memref().map_or(0, |ty| ty.rank());
        let indices = (0..rank).map(|_| b.index(0)).collect();
        Self { memref, indices }
    }

    pub(super) fn rmw(&self, b: &mut Builder, kind: AtomicRmwKind, value: Value) -> Value {
        b.atomic_rmw(kind, value, self.memref, &self.indices)
    }

    pub(super) fn generic_rmw(
        &self,
        b: &mut Builder,
        update: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let ty = b.ty(self.memref).element();
        let new = NewOp::new(memref::GENERIC_ATOMIC_RMW).operands(&[self.memref]);
        let op = b.insert(new.operands(&self.indices).result(ty).regions(1));
        let (body, old) = b.open_region(op, 0, &[ty]);
        let new = update(&mut b.at_end(body), old[0]);
        b.at_end(body).statement(memref::ATOMIC_YIELD, &[new]);
        b.result(op)
    }

    /// Loads by an update that changes nothing, since a plain load might be torn or moved.
    fn load(&self, b: &mut Builder) -> Value {
        let ty = b.ty(self.memref).element();
        if ty.is_float() {
            return self.generic_rmw(b, |_, old| old);
        }
        let zero = b.int(0, ty);
        self.rmw(b, AtomicRmwKind::OrI, zero)
    }
}

/// Gives the value from before the update.
fn atomic_update(b: &mut Builder, update: Op, element: &Element) -> Result<Value> {
    let body = b.body(update);
    hoist_operands(b, body);
    let mut is_impure = |op| !b.has(op, Traits::TERMINATOR) && !b.own_effects(op).is_pure();
    if let Some(impure) = b.find(update, &mut is_impure) {
        return Err(b.op_error(
            impure,
            "has side effects, but an atomic update may have to be tried again",
        ));
    }
    Ok(match single_operation(b, body) {
        Some((kind, operand)) => element.rmw(b, kind, operand),
        None => element.generic_rmw(b, |b, old| {
            b.copy_block(body, &[old], &mut Mapping::default())[0]
        }),
    })
}

/// Moves what doesn't depend on the old value out of the update.
fn hoist_operands(b: &mut Builder, body: Block) {
    let exit = b.terminator(body);
    for op in b.ops(body).filter(|&op| op != exit).collect::<Vec<_>>() {
        let used = [b.operands(op), &b.captures(op)].concat();
        if used.iter().all(|&it| b.defining_block(it) != Some(body)) {
            b.move_here(op);
        }
    }
}

/// The hardware's operation and its operand, if the update is one.
pub(super) fn single_operation(b: &mut Builder, body: Block) -> Option<(AtomicRmwKind, Value)> {
    let old = b.arguments(body)[0];
    let new = b.yielded(body)[0];
    let op = b
        .defining_op(new)
        .filter(|&op| b.parent_block(op) == Some(body))?;
    let &[.., lhs, rhs] = b.operands(op) else {
        return None;
    };
    let operand = if lhs == old { rhs } else { lhs };
    if b.defining_block(operand) == Some(body)
        || b.kind(op) == arith::SELECT && b.ty(old).is_float()
    {
        return None;
    }
    match b.kind(op) {
        arith::SUBF if lhs == old => Some((AtomicRmwKind::AddF, b.unary(arith::NEGF, operand))),
        arith::SUBI if lhs == old => {
            let zero = b.int_like(0, operand);
            Some((AtomicRmwKind::AddI, b.sub(zero, operand)))
        }
        _ => Some((Combiner::of_value(b, new, old, operand)?.atomic(), operand)),
    }
}
