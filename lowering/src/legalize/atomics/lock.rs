//! Updates of a 64-bit element, under a lock, where the target has no atomic that wide.

use gangplank_abi::LOCK_WORDS;
use gangplank_frontend::dialects::gangplank::{ACQUIRES, RELEASES};
use gangplank_frontend::dialects::{arith, gangplank};
use gangplank_frontend::enums::{AtomicRmwKind, IntPredicate};
use gangplank_frontend::{Attr, Builder, Type, Value, Values};
use smallvec::smallvec;

use super::super::bits::Bits;
use super::super::memory::{word_indices, words_of};
use super::super::rewrite::array;
use super::Update;
use crate::analysis::target::{Profile, TargetInfo};

/// A thread gives up after this many tries: no GPU promises that the holder of a lock runs while
/// others wait.
const TRIES: u32 = 1 << 20;
/// Tries after which the holder is taken to be off the processor, and not merely another lane of
/// the subgroup.
const PATIENCE: i64 = 64;
/// Atomic reads that pass the time in each later try.
const PAUSE: usize = 24;

const FAILURE: &str = "gave up waiting for the lock that stands in for a 64-bit atomic on this \
                       target; use a reduction, or a target with Int64Atomics";

/// Gives the old element.
///
/// The lock is taken and released within one iteration, since the lanes of a subgroup leave a loop
/// together: one that left with the lock would wait for others that wait for it.
pub(super) fn update(b: &mut Builder, update: &Update, target: &TargetInfo) -> Value {
    let ty = Type::memref(&[Some(LOCK_WORDS.into())], Type::I32, None);
    let locks = b.op(gangplank::LOCKS, &[], ty);
    let stripe = b.mask(update.index, (LOCK_WORDS - 1).into());
    let limit = target.loop_cap().map_or(TRIES, |cap| TRIES.min(cap / 2));
    let [zero, one] = [0, 1].map(|value| b.int(value, Type::I32));
    let outcome = b.do_while(&[zero; 4], |b, carried| {
        let tries = b.add(carried[0], one);
        let held = b.atomic_rmw(AtomicRmwKind::OrI, one, locks, &[stripe]);
        mark(b, held, ACQUIRES);
        let free = b.cmpi(IntPredicate::Eq, held, zero);
        let wait = |b: &mut Builder| {
            if Profile::of(target).software.yields_locks || target.loop_cap().is_some() {
                pause(b, tries, locks, stripe);
            }
            smallvec![zero; 3]
        };
        let enter = |b: &mut Builder| critical_section(b, update, locks, stripe);
        let mut outcome = b.if_else(free, &[Type::I32; 3], enter, wait);
        let waiting = b.cmpi(IntPredicate::Eq, outcome[0], zero);
        let patient = b.cmpi_int(IntPredicate::Ult, tries, limit.into());
        outcome.insert(0, tries);
        (b.and(waiting, patient), outcome)
    });
    let [_, entered, low, high] = array(&outcome);
    let done = b.cmpi(IntPredicate::Ne, entered, zero);
    b.assert_that(done, FAILURE);
    let old = b.join([low, high]);
    b.reinterpret(old, update.element)
}

/// Gives 1 more than the release found in the lock, and the old words. Ending the loop on the
/// first, which a driver cannot know, keeps it from moving this code out of the loop.
fn critical_section(b: &mut Builder, update: &Update, locks: Value, stripe: Value) -> Values {
    let zero = b.int(0, Type::I32);
    let indices = word_indices(b, update.index);
    let words = indices.map(|index| b.atomic_rmw(AtomicRmwKind::OrI, zero, update.array, &[index]));
    let old = b.join(words);
    let old = b.reinterpret(old, update.element);
    let new = update.apply(b, old);
    // naga writes only relaxed atomics. So the release stores a 0 that is computed from what the
    // writes found, and cannot come before them.
    let mut released = zero;
    for ((new, old), index) in words_of(b, new).into_iter().zip(words).zip(indices) {
        let found = b.atomic_rmw(AtomicRmwKind::Assign, new, update.array, &[index]);
        let difference = b.xor(found, old);
        released = b.or(released, difference);
    }
    // Bit 0 is the lock, and must be cleared even if a plain store raced with the update.
    let released = b.mask(released, -2);
    let found = b.atomic_rmw(AtomicRmwKind::AndI, released, locks, &[stripe]);
    mark(b, found, RELEASES);
    // On lavapipe the lanes that pad a block run loops too, and their atomics give 0. They must not
    // spin.
    smallvec![b.binary_int(arith::ADDI, found, 1), words[0], words[1]]
}

fn mark(b: &mut Builder, found: Value, ordering: &'static str) {
    let atomic = b.defining_op(found).expect("an atomic found it");
    b.set_attr(atomic, ordering, Attr::Unit);
}

/// A software driver's thread can lose the processor while it holds the lock. Waiting that out in
/// quick tries would use up the driver's budget of loop iterations.
fn pause(b: &mut Builder, tries: Value, locks: Value, stripe: Value) {
    let stalled = b.cmpi_int(IntPredicate::Ugt, tries, PATIENCE);
    b.when(stalled, |b| {
        let zero = b.int(0, Type::I32);
        for _ in 0..PAUSE {
            b.atomic_rmw(AtomicRmwKind::AddI, zero, locks, &[stripe]);
        }
    });
}
