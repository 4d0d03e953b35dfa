//! Loops: from any bounds to an `scf.parallel` that counts upwards in `index`, and the rewrites of
//! that.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Block, Builder, Ir, NewOp, Op, Result, Type, Value, Values};
use rustc_hash::FxHashSet;

use super::nest::{DirectiveNest, Loop, Mode, within};

/// An induction variable as the source gives it: of any integer type, with a step of either sign.
#[derive(Clone, Copy)]
pub(super) struct Control {
    pub(super) bounds: Bounds,
    pub(super) inclusive: bool,
}

impl Control {
    pub(super) fn exclusive(bounds: Bounds) -> Self {
        Self {
            bounds,
            inclusive: false,
        }
    }

    fn step(self) -> Value {
        let [_, _, step] = self.bounds;
        step
    }
}

impl DirectiveNest {
    /// Replaces `op` by a loop around `body`. `about` applies to the first `collapsed` of the
    /// body's induction variables, and the others are left to the dependence analysis.
    pub(super) fn add_loop(
        &mut self,
        ir: &mut Ir,
        op: Op,
        body: Block,
        controls: &[Control],
        collapsed: usize,
        about: Loop,
    ) -> Result<Op> {
        let stands_still = |control: &Control| ir.constant_int(control.step()) == Some(0);
        if controls.iter().any(stands_still) {
            return Err(ir.op_error(op, "has a step of zero"));
        }
        let mut b = Builder::before(ir, op);
        let ranges: Vec<_> = controls.iter().map(|&it| normalize(&mut b, it)).collect();
        let (shared, rest) = ranges.split_at(collapsed.clamp(1, ranges.len()));
        let outer = empty_loop(&mut b, shared);
        let mut normalized = outer.induction_variables(&b);
        b.position = within(&b, outer.0)[1];
        if !rest.is_empty() {
            let inner = empty_loop(&mut b, rest);
            normalized.extend(inner.induction_variables(&b));
            b.position = within(&b, inner.0)[1];
            let mode = match about.mode {
                Mode::Sequential => Mode::Sequential,
                _ => Mode::Auto,
            };
            self.loops.insert(inner.0, Loop::generated(mode));
        }
        let variables = Values::from(b.arguments(body)).into_iter();
        for ((variable, &control), normalized) in variables.zip(controls).zip(normalized) {
            bind(&mut b, variable, control, normalized);
        }
        let position = b.position;
        b.inline_block(body, &[], position);
        b.erase(op);
        self.loops.insert(outer.0, about);
        Ok(outer.0)
    }
}

pub(super) fn empty_loop(b: &mut Builder, bounds: &[Bounds]) -> scf::Parallel {
    let parallel = scf::Parallel::create(b, bounds, &[]);
    let body = b.body(parallel.0);
    b.at_end(body).insert(NewOp::new(scf::REDUCE));
    parallel
}

fn is_normal(ir: &Ir, control: Control) -> bool {
    !control.inclusive
        && control.bounds.iter().all(|&it| ir.ty(it) == Type::INDEX)
        && ir.constant_int(control.step()) > Some(0)
}

/// *Loop normalization*: anything but a plain `index` loop counts its iterations from zero.
fn normalize(b: &mut Builder, control: Control) -> Bounds {
    if is_normal(b, control) {
        return control.bounds;
    }
    let [lower, upper, step] = control.bounds.map(|bound| b.as_index(bound));
    let zero = b.index(0);
    let [low, high, stride] = match b.constant_int(step) {
        Some(1..) => [lower, upper, step],
        Some(_) => [upper, lower, b.sub(zero, step)],
        None => {
            let rises = b.cmpi(IntPredicate::Sgt, step, zero);
            let back = b.sub(zero, step);
            let stride = b.select(rises, step, back);
            [
                b.select(rises, lower, upper),
                b.select(rises, upper, lower),
                b.binary_int(arith::MAXSI, stride, 1),
            ]
        }
    };
    let is_narrow = |&bound: &Value| b.ty(bound).bits().is_some_and(|bits| bits < 64);
    // With a step of 1, bounds that are too far apart make a loop that would never end.
    let fits = control.bounds.iter().all(is_narrow)
        || b.constant_int(stride) == Some(1) && b.constant(low).is_some();
    let trips = if fits {
        let span = b.sub(high, low);
        let extra = b.index(control.inclusive.into());
        let span = b.add(span, extra);
        b.ceil_div(span, stride)
    } else {
        b.steps_between([low, high, stride], control.inclusive)
    };
    [zero, trips, b.index(1)]
}

/// Works out the source's induction variable from that of the normalized loop.
fn bind(b: &mut Builder, variable: Value, control: Control, normalized: Value) {
    forward_stores(b, variable);
    if is_normal(b, control) {
        return b.replace_uses(variable, normalized);
    }
    let [lower, _, step] = control.bounds.map(|bound| b.as_index(bound));
    let distance = b.mul(normalized, step);
    let rises = b.constant_int(step) > Some(0);
    let exact = Shifted {
        distance,
        start: lower,
        least: if rises { b.constant_int(lower) } else { None },
    };
    widen_casts(b, variable, exact);
    let wide = b.add(distance, lower);
    let ty = b.ty(variable);
    let narrow = b.cast(arith::INDEX_CAST, wide, ty);
    b.replace_uses(variable, narrow);
}

/// Front ends keep the induction variable in a private scalar, which would hide it from the
/// analyses.
fn forward_stores(ir: &mut Ir, variable: Value) {
    for store in ir.users(variable).collect::<Vec<_>>() {
        let (memref::STORE, &[_, cell]) = (ir.kind(store), ir.operands(store)) else {
            continue;
        };
        let is_private = ir.defined_by(cell, memref::ALLOCA).is_some()
            && ir.defining_block(cell) == ir.defining_block(variable);
        let (loads, others): (Vec<Op>, Vec<Op>) = ir
            .users(cell)
            .filter(|&user| user != store)
            .partition(|&user| ir.kind(user) == memref::LOAD);
        if !is_private || others.iter().any(|&other| ir.kind(other) != memref::STORE) {
            continue;
        }
        // The last iteration may end by giving it the value that it has after the loop.
        let changes_it = |op| others.iter().any(|&it| it == op || ir.is_inside(it, op));
        let reached: FxHashSet<Op> = ir
            .ops_after(store)
            .take_while(|&op| !changes_it(op))
            .collect();
        for load in loads {
            if others.is_empty() || ir.self_and_ancestors(load).any(|op| reached.contains(&op)) {
                ir.replace(load, &[variable]);
            }
        }
    }
}

/// An integer that is exactly `distance + start`, in `index` arithmetic.
#[derive(Clone, Copy)]
struct Shifted {
    distance: Value,
    start: Value,
    /// Its first value, if that is known to be its smallest.
    least: Option<i64>,
}

/// Computes the `index` casts of `value`, and of its neighbours, from `exact`. So `a[i - 1]` in a
/// loop from 1 becomes the plain access that scheduling can widen.
fn widen_casts(b: &mut Builder, value: Value, exact: Shifted) {
    for user in b.users(value).collect::<Vec<_>>() {
        let Some(result) = b.results(user).next() else {
            continue;
        };
        let shift = match (b.kind(user), b.operands(user)) {
            (arith::INDEX_CAST, _) if b.ty(result) == Type::INDEX => {
                let wide = b.add(exact.distance, exact.start);
                b.replace(user, &[wide]);
                continue;
            }
            (arith::EXTSI, _) => Some(0),
            (arith::SUBI, &[_, rhs]) => b.constant_int(rhs).and_then(i64::checked_neg),
            (arith::ADDI, &[lhs, rhs]) => b.constant_int(lhs).or(b.constant_int(rhs)),
            _ => None,
        };
        let Some(shift) = shift else { continue };
        let least = exact.least.and_then(|least| least.checked_add(shift));
        let is_as_wide = b.ty(result).bits().is_none_or(|bits| bits == 64);
        if is_as_wide || shift == 0 || shift < 0 && least >= Some(0) {
            let shift = b.index(shift);
            let shifted = Shifted {
                start: b.add(exact.start, shift),
                least,
                ..exact
            };
            if b.ty(result) == Type::INDEX {
                let wide = b.add(shifted.distance, shifted.start);
                b.replace(user, &[wide]);
            } else {
                widen_casts(b, result, shifted);
            }
        }
    }
}

/// *Loop coalescing*: replaces `op` by a loop with one induction variable that goes from zero by
/// one. Gives that loop and its trip count.
pub(super) fn linearize(ir: &mut Ir, op: Op) -> (Op, Value) {
    let bounds = scf::Parallel(op).bounds(ir);
    let body = ir.body(op);
    let mut b = Builder::before(ir, op);
    let trips: Values = bounds.iter().map(|&bounds| b.trip_count(bounds)).collect();
    let whole = [b.index(0), b.product(trips.iter().copied()), b.index(1)];
    let linear = empty_loop(&mut b, &[whole]);
    b.position = within(&b, linear.0)[1];
    let mut number = linear.induction_variables(&b)[0];
    let mut variables = Values::new();
    for (at, (&[lower, _, step], &trips)) in bounds.iter().zip(&trips).enumerate().rev() {
        let mut own = number;
        if at > 0 {
            let trips = b.binary_int(arith::MAXSI, trips, 1);
            own = b.binary(arith::REMUI, number, trips);
            number = b.binary(arith::DIVUI, number, trips);
        }
        let distance = b.mul(own, step);
        variables.insert(0, b.add(lower, distance));
    }
    let position = b.position;
    b.inline_block(body, &variables, position);
    b.erase(op);
    (linear.0, whole[1])
}

/// *Cyclic distribution*: puts a loop over `units` around the linear loop `op`, which then runs
/// only that unit's iterations: every `units`-th, or every `units`-th chunk of them. Gives the new
/// loop.
pub(super) fn distribute_cyclically(ir: &mut Ir, op: Op, units: Value, chunk: Option<Value>) -> Op {
    let [zero, count, one] = scf::Parallel(op).bounds(ir)[0];
    let mut b = Builder::before(ir, op);
    let outer = empty_loop(&mut b, &[[zero, units, one]]);
    b.position = within(&b, outer.0)[1];
    let unit = outer.induction_variables(&b)[0];
    let place = |b: &mut Builder, bounds: Bounds| {
        b.move_here(op);
        scf::Parallel(op).set_bounds(b, 0, bounds);
    };
    match chunk {
        None => place(&mut b, [unit, count, units]),
        Some(size) => {
            let turns = [b.mul(unit, size), count, b.mul(units, size)];
            b.for_loop(turns, &[], |b, start, _| {
                let end = b.add(start, size);
                let end = b.binary(arith::MINSI, end, count);
                place(b, [start, end, one]);
                Values::new()
            });
        }
    }
    outer.0
}
