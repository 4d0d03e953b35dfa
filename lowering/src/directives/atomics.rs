//! The atomic constructs, which the two dialects spell alike, as `memref` atomics.

use gangplank_frontend::dialects::{acc, arith, memref, omp};
use gangplank_frontend::enums::AtomicRmwKind;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{
    Block, Builder, Ir, Mapping, NewOp, Op, OpKind, Position, Result, Traits, Value, Values,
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
    parts.iter().try_for_each(|&part| check(ir, part))?;
    let is_read = |part| classify(ir.kind(part)) == Some(Atomic::Read);
    let read = parts.iter().copied().find(|&part| is_read(part));
    let change = parts.iter().copied().find(|&part| !is_read(part));
    let Some(&first) = parts.first() else {
        return Err(ir.op_error(op, "holds no atomic operation"));
    };

    let b = &mut Builder::before(ir, op);
    let place = element(b, b.named_operand(first, "x"));
    let (old, update) = match change {
        Some(update) if classify(b.kind(update)) == Some(Atomic::Update) => {
            let body = b.body(update);
            (atomic_update(b, update, &place)?, Some(body))
        }
        Some(write) => (
            rmw(
                b,
                AtomicRmwKind::Assign,
                b.named_operand(write, "expr"),
                &place,
            ),
            None,
        ),
        None => (atomic_load(b, &place), None),
    };
    if let Some(read) = read {
        let captured = match (update, change) {
            _ if read == first => old,
            (Some(body), _) => b.copy_block(body, &[old], &mut Mapping::default())[0],
            (None, write) => write.map_or(old, |write| b.named_operand(write, "expr")),
        };
        let target = element(b, b.named_operand(read, "v"));
        b.store(captured, target[0], &target[1..]);
    }
    ir.erase(op);
    Ok(())
}

fn check(ir: &Ir, op: Op) -> Result<()> {
    let element = ir.ty(ir.named_operand(op, "x")).element();
    let other = match classify(ir.kind(op)) {
        Some(Atomic::Read) => ir
            .ty(ir.named_operand(op, "v"))
            .as_memref()
            .map(|ty| ty.element),
        Some(Atomic::Write) => Some(ir.field_type(op, "expr")),
        _ => {
            let body = ir.body(op);
            let types = [ir.arguments(body), ir.operands(ir.terminator(body))]
                .map(|values| ir.types(values));
            types
                .iter()
                .all(|types| *types == [element])
                .then_some(element)
        }
    };
    if ir.field_type(op, "x").as_memref().is_none()
        || !element.is_float() && element.bits().is_none()
    {
        return Err(ir.op_error(op, "needs a ranked memref of integers or floats"));
    }
    if other != Some(element) {
        return Err(ir
            .op_error(op, format_args!("mixes `{element}` with another type"))
            .with_help("convert the value outside it"));
    }
    Ok(())
}

/// A memref and the indices of the element that it points to.
fn element(b: &mut Builder, memref: Value) -> Values {
    let rank = b.ty(memref).as_memref().map_or(0, |ty| ty.rank());
    [memref]
        .into_iter()
        .chain((0..rank).map(|_| b.index(0)))
        .collect()
}

pub(super) fn rmw(b: &mut Builder, kind: AtomicRmwKind, value: Value, place: &[Value]) -> Value {
    let ty = b.ty(value);
    b.value(
        NewOp::new(memref::ATOMIC_RMW)
            .operands(&[value])
            .operands(place)
            .attr("kind", kind)
            .result(ty),
    )
}

pub(super) fn generic_rmw(
    b: &mut Builder,
    place: &[Value],
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let ty = b.ty(place[0]).element();
    let op = b.insert(
        NewOp::new(memref::GENERIC_ATOMIC_RMW)
            .operands(place)
            .result(ty)
            .regions(1),
    );
    let (body, old) = b.open_region(op, 0, &[ty]);
    let new = update(&mut b.at_end(body), old[0]);
    b.at_end(body).statement(memref::ATOMIC_YIELD, &[new]);
    b.result(op)
}

/// An update that changes nothing, since a plain load might be torn or moved.
fn atomic_load(b: &mut Builder, place: &[Value]) -> Value {
    let ty = b.ty(place[0]).element();
    if ty.is_float() {
        return generic_rmw(b, place, |_, old| old);
    }
    let zero = b.int(0, ty);
    rmw(b, AtomicRmwKind::OrI, zero, place)
}

/// Gives the value from before the update.
fn atomic_update(b: &mut Builder, update: Op, place: &[Value]) -> Result<Value> {
    let body = b.body(update);
    hoist_operands(b, body);
    let is_impure =
        |op| !b.has(op, Traits::TERMINATOR) && !Effects::UNSPECULATABLE.contains(b.own_effects(op));
    if let Some(impure) = b.find(update, &mut { is_impure }) {
        return Err(b.op_error(
            impure,
            "has side effects, but an atomic update may have to be tried again",
        ));
    }
    Ok(match single_operation(b, body) {
        Some((kind, operand)) => rmw(b, kind, operand, place),
        None => generic_rmw(b, place, |b, old| {
            b.copy_block(body, &[old], &mut Mapping::default())[0]
        }),
    })
}

/// Moves what doesn't depend on the old value out of the update.
fn hoist_operands(b: &mut Builder, body: Block) {
    let (position, exit): (Position, Op) = (b.position, b.terminator(body));
    for op in b.ops(body).filter(|&op| op != exit).collect::<Vec<_>>() {
        if b.operands(op)
            .iter()
            .chain(&b.captures(op))
            .all(|&value| b.defining_block(value) != Some(body))
        {
            b.place(op, position);
        }
    }
}

/// The hardware's operation and its operand, if the update is one.
pub(super) fn single_operation(b: &mut Builder, body: Block) -> Option<(AtomicRmwKind, Value)> {
    use {AtomicRmwKind as Kind, Combiner::*};
    let old = b.arguments(body)[0];
    let new = b.operand(b.terminator(body), 0);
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
    let kind = match b.kind(op) {
        arith::SUBF if lhs == old => return Some((Kind::AddF, b.unary(arith::NEGF, operand))),
        arith::SUBI if lhs == old => {
            let zero = b.int_like(0, operand);
            return Some((Kind::AddI, b.sub(zero, operand)));
        }
        _ => match Combiner::of_value(b, new, old, operand)? {
            AddI => Kind::AddI,
            MulI => Kind::MulI,
            AddF => Kind::AddF,
            MulF => Kind::MulF,
            And => Kind::AndI,
            Or => Kind::OrI,
            Xor => Kind::XorI,
            MinSi => Kind::MinS,
            MaxSi => Kind::MaxS,
            MinUi => Kind::MinU,
            MaxUi => Kind::MaxU,
            MinNumF => Kind::MinNumF,
            MaxNumF => Kind::MaxNumF,
            MinimumF => Kind::MinimumF,
            MaximumF => Kind::MaximumF,
        },
    };
    Some((kind, operand))
}
