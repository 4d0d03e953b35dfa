//! Sums what the lanes of a subgroup add to one `f64`, so that only one of them contends for it.
//!
//! No target has that atomic. Of the threads that try to update one element, under a lock or by
//! compare-exchange, one succeeds and the rest start again. So the work grows with the square of
//! their number.

use gangplank_abi::Capability;
use gangplank_frontend::dialects::{arith, gpu};
use gangplank_frontend::enums::{AllReduceOperation, AtomicRmwKind, Axis, IntPredicate};
use gangplank_frontend::{Builder, Ir, NewOp, Type, Value, Values};
use smallvec::smallvec;

use super::super::bits::Bits;
use super::super::memory::words_of;
use super::super::rewrite::array;
use super::Update;
use crate::analysis::target::{Profile, TargetInfo};

/// With fewer lanes at one element, trying again is quicker than a walk through the subgroup.
const CROWD: i64 = 4;
/// No block has more than 2^10 threads along an axis.
const AXIS_BITS: u32 = 10;
/// Above the number of any thread.
const NOBODY: i64 = -1;

pub(super) fn applies(ir: &Ir, update: &Update, target: &TargetInfo) -> bool {
    let fits = |size: &u32| *size <= 1 << AXIS_BITS;
    update.kind == Some(AtomicRmwKind::AddF)
        && update.element == Type::F64
        && !ir.is_used(ir.result(update.op))
        && Profile::of(target).combines_atomics
        && target.has(Capability::GroupNonUniformArithmetic)
        && target.ask(|it| it.env.limits.max_compute_workgroup_size.iter().all(fits))
}

/// Leaves the update to the first lane at each element, with the sum of all their terms.
pub(super) fn combine(ir: &mut Ir, update: &Update) {
    let b = &mut Builder::before(ir, update.op);
    let term = b.operand(update.op, 0);
    let element = b.bits_of(update.index);
    // The lowest element stands for them all.
    let lowest = reduce(b, AllReduceOperation::MinUi, element);
    let is_there = b.cmpi(IntPredicate::Eq, element, lowest);
    let is_there = b.resize(is_there, Type::I32, false);
    let lanes_there = reduce(b, AllReduceOperation::Add, is_there);
    let crowded = b.cmpi_int(IntPredicate::Uge, lanes_there, CROWD);
    let outcome = b.if_else(
        crowded,
        &[Type::F64, Type::I1],
        |b| sum_by_element(b, term, element),
        |b| smallvec![term, b.bool(true)],
    );
    b.set_operand(update.op, 0, outcome[0]);
    b.when(outcome[1], |b| {
        let position = b.position;
        b.place(update.op, position);
    });
}

/// The sum of the terms for this lane's element, and whether this is its first lane.
///
/// Each lane in turn shows its element and term to the others. Reductions do that, since they pass
/// over idle lanes, and naga has no lane numbers in a block of several rows.
fn sum_by_element(b: &mut Builder, term: Value, element: Value) -> Values {
    let own = thread_number(b);
    let [low, high] = words_of(b, term);
    let [zero, nobody] = [0, NOBODY].map(|value| b.int(value, Type::I32));
    let start = [
        b.float(-0.0, Type::F64),
        nobody,
        reduce(b, AllReduceOperation::MinUi, own),
    ];
    let end = b.do_while(&start, |b, carried| {
        let [sum, first, speaker] = array(carried);
        let speaks = b.cmpi(IntPredicate::Eq, own, speaker);
        let [its_element, its_low, its_high] = [element, low, high].map(|word| {
            let shown = b.select(speaks, word, zero);
            reduce(b, AllReduceOperation::Or, shown)
        });
        let its_term = b.join([its_low, its_high]);
        let its_term = b.reinterpret(its_term, Type::F64);
        let more = b.binary(arith::ADDF, sum, its_term);
        let earliest = b.binary(arith::MINUI, first, speaker);
        let shares = b.cmpi(IntPredicate::Eq, its_element, element);
        let waits = b.cmpi(IntPredicate::Ugt, own, speaker);
        let candidate = b.select(waits, own, nobody);
        let next = reduce(b, AllReduceOperation::MinUi, candidate);
        let carried = smallvec![
            b.select(shares, more, sum),
            b.select(shares, earliest, first),
            next
        ];
        (b.cmpi(IntPredicate::Ne, next, nobody), carried)
    });
    smallvec![end[0], b.cmpi(IntPredicate::Eq, end[1], own)]
}

/// A number that no other thread of the block has.
fn thread_number(b: &mut Builder) -> Value {
    let zero = b.int(0, Type::I32);
    Axis::ALL.iter().rev().fold(zero, |outer, &axis| {
        let id = b.thread_id(axis);
        let outer = b.shl(outer, AXIS_BITS);
        let id = b.bits_of(id);
        b.or(outer, id)
    })
}

fn reduce(b: &mut Builder, operation: AllReduceOperation, word: Value) -> Value {
    let reduction = NewOp::new(gpu::SUBGROUP_REDUCE).operands(&[word]);
    b.value(reduction.attr("op", operation).result(Type::I32))
}
