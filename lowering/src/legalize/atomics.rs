//! `emulate-atomics`: builds the atomic updates that the target lacks from those that it has.
//!
//! ```mlir
//! %sums = gangplank.binding 0 : memref<?xf32>
//! %old = memref.atomic_rmw addf %term, %sums[%i] : (f32, memref<?xf32>) -> f32
//! ```
//!
//! becomes a *compare-exchange loop* on the bits of the float:
//!
//! ```mlir
//! %sums = gangplank.binding 0 : memref<?xi32>
//! %guess = memref.load %sums[%i]
//! scf.while (%expected = %guess) ... {
//!   %old = arith.bitcast %expected : i32 to f32
//!   %new = arith.addf %old, %term : f32
//!   %desired = arith.bitcast %new : f32 to i32
//!   %found = gangplank.compare_exchange %expected, %desired, %sums[%i]
//!   %again = arith.cmpi ne, %found, %expected    // another thread came between
//!   scf.condition(%again) %found : i32
//! ```
//!
//! A compare-exchange stores only if the element still holds what was expected. Where the target
//! has none of 64 bits, an element that wide is updated a word at a time, or under a lock.

mod combine;
mod lock;

use gangplank_frontend::dialects::{gangplank, memref};
use gangplank_frontend::enums::{AtomicRmwKind, IntPredicate};
use gangplank_frontend::{Builder, Ir, Mapping, Op, Result, Type, Value};
use smallvec::smallvec;

use super::Native;
use super::bits::Bits;
use super::memory::{Field, Layout, Memory, Space, word_indices, words_of};
use super::needs::Needs;
use crate::analysis::target::TargetInfo;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "emulate-atomics",
    "Builds the atomics that the target lacks from compare-exchange, or under a lock",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if Needs::ATOMICS.found_in(ir, module, context) {
        for memory in Memory::all(ir, module) {
            legalize(ir, &memory, context.target)?;
        }
    }
    Ok(())
}

fn legalize(ir: &mut Ir, memory: &Memory, target: &TargetInfo) -> Result<()> {
    let native = Native::of(target);
    let users = memory.users(ir);
    let updates: Vec<Update> = users.iter().filter_map(|&op| Update::of(ir, op)).collect();
    if memory.space == Space::Private {
        for update in &updates {
            update.without_atomics(ir);
        }
        return Ok(());
    }
    if updates
        .iter()
        .all(|update| update.is_native(ir, memory, native))
    {
        return Ok(());
    }
    for update in &updates {
        if combine::applies(ir, update, target) {
            combine::combine(ir, update);
        }
    }
    let layout = match memory.width() {
        ..=16 => memory.packed(),
        17..=32 => Layout::Whole(Type::I32),
        _ if native.i64_atomics() => Layout::Whole(Type::I64),
        _ => Layout::Split,
    };
    // The words are consistent only once every update is complete, so no update may see them or be
    // of another kind.
    let by_words = memory.element == Type::I64
        && updates
            .iter()
            .all(|update| update.kind == updates[0].kind && !ir.is_used(ir.result(update.op)));
    memory.lay_out(ir, layout, |b, op| {
        let update = Update::of(b, op)?;
        Some(match (layout, update.kind) {
            (Layout::Split, Some(kind)) if by_words && splits_into_words(kind) => {
                update.by_words(b, kind)
            }
            (Layout::Split, _) => lock::update(b, &update, target),
            (Layout::Whole(word), Some(kind))
                if is_integer_atomic(kind) && word.bits() == Some(memory.width()) =>
            {
                update.on_bits(b, kind)
            }
            _ => update.by_compare_exchange(b, layout),
        })
    })
}

fn splits_into_words(kind: AtomicRmwKind) -> bool {
    use AtomicRmwKind::*;
    matches!(kind, AddI | AndI | OrI | XorI)
}

fn is_integer_atomic(kind: AtomicRmwKind) -> bool {
    use AtomicRmwKind::*;
    splits_into_words(kind) || matches!(kind, Assign | MaxS | MaxU | MinS | MinU)
}

/// An atomic op on one element of a flat array.
struct Update {
    op: Op,
    /// The kind of a `memref.atomic_rmw`.
    kind: Option<AtomicRmwKind>,
    element: Type,
    array: Value,
    index: Value,
}

impl Update {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let (memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW | gangplank::COMPARE_EXCHANGE) =
            ir.kind(op)
        else {
            return None;
        };
        let &[array, index] = ir.operands(op).last_chunk()?;
        Some(Self {
            op,
            kind: ir.get(op, "kind"),
            element: ir.ty(ir.result(op)),
            array,
            index,
        })
    }

    fn is_native(&self, ir: &Ir, memory: &Memory, native: Native) -> bool {
        let integer = self.element.is_int_or_index()
            && (memory.width() == 32 || memory.width() == 64 && native.i64_atomics());
        match self.kind {
            Some(AtomicRmwKind::AddF) => {
                self.element == Type::F32
                    && memory.space == Space::Binding
                    && native.f32_atomic_add()
            }
            Some(kind) => integer && is_integer_atomic(kind),
            None => integer && ir.kind(self.op) == gangplank::COMPARE_EXCHANGE,
        }
    }

    /// What the element becomes if it is `old`.
    fn apply(&self, b: &mut Builder, old: Value) -> Value {
        let operand = b.operand(self.op, 0);
        match (self.kind, b.kind(self.op)) {
            (Some(kind), _) => kind
                .scalar_op()
                .map_or(operand, |combiner| b.binary(combiner, old, operand)),
            (None, gangplank::COMPARE_EXCHANGE) => {
                let expected = b.cmpi(IntPredicate::Eq, old, operand);
                let desired = b.operand(self.op, 1);
                b.select(expected, desired, old)
            }
            (None, _) => {
                let body = b.body(self.op);
                b.copy_block(body, &[old], &mut Mapping::default())[0]
            }
        }
    }

    /// For memory that no other thread can reach.
    fn without_atomics(&self, ir: &mut Ir) {
        let b = &mut Builder::before(ir, self.op);
        let old = b.load(self.array, &[self.index]);
        let new = self.apply(b, old);
        b.store(new, self.array, &[self.index]);
        b.replace(self.op, &[old]);
    }

    fn on_bits(&self, b: &mut Builder, kind: AtomicRmwKind) -> Value {
        let operand = b.operand(self.op, 0);
        let operand = b.bits_of(operand);
        let old = b.atomic_rmw(kind, operand, self.array, &[self.index]);
        b.reinterpret(old, self.element)
    }

    /// One atomic on each word. Whoever makes the low word wrap round adds the carry. The result is
    /// not the old value.
    fn by_words(&self, b: &mut Builder, kind: AtomicRmwKind) -> Value {
        let operand = b.operand(self.op, 0);
        let [low, mut high] = words_of(b, operand);
        let indices = word_indices(b, self.index);
        let before = b.atomic_rmw(kind, low, self.array, &[indices[0]]);
        if kind == AtomicRmwKind::AddI {
            let after = b.add(before, low);
            let carry = b.cmpi(IntPredicate::Ult, after, before);
            let carry = b.resize(carry, Type::I32, false);
            high = b.add(high, carry);
        }
        b.atomic_rmw(kind, high, self.array, &[indices[1]]);
        operand
    }

    fn by_compare_exchange(&self, b: &mut Builder, layout: Layout) -> Value {
        use AtomicRmwKind::*;
        let word = b.ty(self.array).element();
        let field = Field::of(b, layout, self.index);
        let others = field.others(b);
        // Most candidates for a minimum or maximum change nothing, and then need not contend for
        // the word.
        let is_min_or_max = matches!(
            self.kind,
            Some(MaximumF | MinimumF | MaxNumF | MinNumF | MaxS | MinS | MaxU | MinU)
        );
        let guess = b.load(self.array, &[field.word]);
        let last = b.do_while(&[guess], |b, carried| {
            let expected = carried[0];
            let old = field.read(b, expected, self.element);
            let new = self.apply(b, old);
            let mut desired = field.place(b, new, word);
            if let Some(others) = others {
                let neighbours = b.and(expected, others);
                desired = b.or(neighbours, desired);
            }
            let exchange = |b: &mut Builder| {
                let operands = [expected, desired, self.array, field.word];
                let found = b.op(gangplank::COMPARE_EXCHANGE, &operands, word);
                smallvec![found, b.cmpi(IntPredicate::Ne, found, expected)]
            };
            let outcome = if is_min_or_max {
                let changes = b.cmpi(IntPredicate::Ne, desired, expected);
                b.if_else(changes, &[word, Type::I1], exchange, |b| {
                    smallvec![expected, b.bool(false)]
                })
            } else {
                exchange(b)
            };
            (outcome[1], outcome[..1].into())
        });
        field.read(b, last[0], self.element)
    }
}
