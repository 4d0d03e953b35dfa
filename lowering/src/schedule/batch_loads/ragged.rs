//! Batches for a loop whose bounds come from memory, or whose subscripts start where memory says.
//!
//! ```text
//! for k in starts[i]..starts[i + 1]:           done = the iterations that fill whole batches
//!   j = columns[check k]                       unless k passes its checks in all those: done = 0
//!   sum += values[check k] * x[check j]   =>   for k in lower..lower + done step 4:
//!                                                four iterations, which check only j
//!                                              for k in lower + done..upper:
//!                                                the body as it was
//! ```
//!
//! This is *range check elimination*. The original loop takes what the batches leave, and also all
//! of a row that is out of bounds, whose error it then reports.

use gangplank_frontend::dialects::{arith, gangplank, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Type, Value, Values};
use rustc_hash::FxHashSet;

use super::{Body, is_arithmetic};
use crate::analysis::dependents::{Slice, dependents};
use crate::analysis::subscripts::HAS_NEIGHBOURS;
use crate::transforms::subscript_check::SubscriptCheck;

/// Batches take fewer iterations than this, so that 32 bits can count them whatever the bounds are.
const MOST_ITERATIONS: i64 = 1 << 30;

/// A check whose outcome for many iterations follows from that for the first.
struct RangeCheck {
    op: Op,
    /// What computes its operands.
    slice: Slice,
    /// Whether its subscript goes up by one in each iteration. Otherwise it stays.
    rises: bool,
}

/// Puts batches of `factor` iterations before the loop, and says whether it was one for those.
pub(super) fn unroll(ir: &mut Ir, body: &Body, factor: i64) -> bool {
    let for_op = body.for_op;
    let [lower, upper, step] = for_op.bounds(ir);
    // With a longer step, threads share the row, and each has too little of it.
    if factor == 1 || ir.constant_int(step) != Some(1) {
        return false;
    }
    let checks = range_checks(ir, body);
    if checks.is_empty() && body.has_known_bounds {
        return false;
    }

    let initial = Values::from(for_op.initial(ir));
    let mut b = Builder::before(ir, for_op.0);
    let trips = b.sub(upper, lower);
    let trips = b.cast(arith::INDEX_CAST, trips, Type::I32);
    let whole = b.binary_int(arith::ANDI, trips, MOST_ITERATIONS - factor);
    if b.constant_int(whole) == Some(0) {
        return true;
    }
    let mut conditions = Values::from_elem(b.cmpi(IntPredicate::Slt, lower, upper), 1);
    let mut starts = Values::new();
    for check in &checks {
        let operands @ [start, ..] = check.at_start(&mut b, for_op);
        conditions.push(check.passes_in(&mut b, operands, whole));
        starts.push(start);
    }
    let is_safe = b.all(conditions);
    let none = b.int(0, Type::I32);
    let done = b.select(is_safe, whole, none);
    let done = b.as_index(done);

    let passed: Vec<Op> = checks.iter().map(|check| check.op).collect();
    let bounds = [b.index(0), done, b.index(factor)];
    let results = b.for_loop(bounds, &initial, |b, distance, carried| {
        let mut copies = vec![Mapping::default(); factor as usize];
        for (number, copy) in (0..).zip(&mut copies) {
            let steps = b.binary_int(arith::ADDI, distance, number);
            copy.insert(for_op.induction_variable(b), b.add(lower, steps));
            for (check, &start) in checks.iter().zip(&starts) {
                let subscript = if check.rises {
                    b.add(start, steps)
                } else {
                    start
                };
                copy.insert(b.result(check.op), subscript);
            }
        }
        body.emit_copies(b, copies, carried, &passed)
    });
    let batches = b.previous_op(for_op.0).expect("the loop was just built");
    for load in b.collect(batches, |op| b.kind(op) == memref::LOAD) {
        b.set_attr(load, HAS_NEIGHBOURS, Attr::Unit);
    }
    let mut middle = b.add(lower, done);
    if is_narrow(&b, lower) && is_narrow(&b, upper) {
        // The sum lies between the bounds, which `narrow-index` can't tell.
        middle = b.cast(arith::INDEX_CAST, middle, Type::I32);
        middle = b.as_index(middle);
    }
    for_op.set_bounds(ir, [middle, upper, step]);
    ir.set_operand_group(for_op.0, "initArgs", &results);
    true
}

fn is_narrow(ir: &Ir, bound: Value) -> bool {
    let cast = ir.defined_by(bound, arith::INDEX_CAST);
    cast.is_some_and(|cast| ir.ty(ir.operand(cast, 0)) == Type::I32)
}

fn range_checks(ir: &Ir, body: &Body) -> Vec<RangeCheck> {
    let scope = body.for_op.0;
    let variable = body.for_op.induction_variable(ir);
    let varying = dependents(ir, scope, [variable]);
    let range_check = |&op: &Op| {
        if ir.kind(op) != gangplank::IN_BOUNDS {
            return None;
        }
        let operands @ [index, first, end] = SubscriptCheck::operands(ir, op);
        // The slice is run before the loop, which may have no iteration.
        let is_safe = |it| is_arithmetic(ir, it) && ir.effects(it).is_empty();
        let slice = Slice::of(ir, scope, &operands, &[variable], is_safe)?;
        let rises = varying.contains(&index);
        let suits = !varying.contains(&first)
            && !varying.contains(&end)
            && (!rises || follows(ir, index, variable, &varying));
        suits.then_some(RangeCheck { op, slice, rises })
    };
    body.early.iter().filter_map(range_check).collect()
}

/// Whether the low 32 bits of `value` are those of `variable` plus something that isn't `varying`.
fn follows(ir: &Ir, value: Value, variable: Value, varying: &FxHashSet<Value>) -> bool {
    let Some(op) = ir.defining_op(value) else {
        return value == variable;
    };
    let source = match (ir.kind(op), ir.operands(op)) {
        (arith::ADDI | arith::SUBI, &[lhs, rhs]) if !varying.contains(&rhs) => lhs,
        (arith::ADDI, &[lhs, rhs]) if !varying.contains(&lhs) => rhs,
        (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => source,
        _ => return false,
    };
    ir.ty(value).bits().is_none_or(|bits| bits >= 32) && follows(ir, source, variable, varying)
}

impl RangeCheck {
    /// The subscript and its limits in the first iteration of the loop.
    fn at_start(&self, b: &mut Builder, for_op: scf::For) -> [Value; 3] {
        let [lower, ..] = for_op.bounds(b);
        let mut mapping = Mapping::default();
        mapping.insert(for_op.induction_variable(b), lower);
        for &op in &self.slice.ops {
            b.copy(op, &mut mapping);
        }
        SubscriptCheck::operands(b, self.op).map(|it| mapping.get(it))
    }

    /// The condition that the check passes in `trips` iterations, the first of which has
    /// `operands`.
    fn passes_in(&self, b: &mut Builder, operands: [Value; 3], trips: Value) -> Value {
        let check = SubscriptCheck::new(b, operands);
        let starts_inside = check.passes(b);
        if !self.rises {
            return starts_inside;
        }
        let mut room = b.sub(check.count, check.distance);
        if b.ty(room) == Type::INDEX {
            room = b.cast(arith::INDEX_CAST, room, Type::I32);
        }
        let ends_inside = b.cmpi(IntPredicate::Ule, trips, room);
        b.and(starts_inside, ends_inside)
    }
}
