//! DO variables, and the running counter of a `forall`, which flang treats in ways that a device
//! can't follow.
//!
//! A *DO variable* is the memory that the source names. A loop in FIR has an induction variable of
//! its own, which each iteration stores there.

use gangplank_frontend::dialects::{acc, arith, func, omp};
use gangplank_frontend::{Builder, Ir, Op, Traits, Type, Value};

use crate::fir::{self, build::trip_count};

pub fn mend(ir: &mut Ir, module: Op) {
    let is_ordinary =
        |op| ir.kind(op) == acc::LOOP && ir.attr(op, "auto_").or(ir.attr(op, "seq")).is_some();
    for op in ir.collect(module, is_ordinary) {
        keep_last_values(ir, op);
    }
    for op in ir.collect(module, |op| ir.kind(op) == omp::SIMD) {
        keep_last_value_of_loop(ir, op);
    }
    let in_region = |op| fir::is_in_compute_construct(ir, op);
    for op in ir.collect(module, |op| ir.kind(op) == fir::ALLOCA && in_region(op)) {
        count_from_loops(ir, ir.result(op));
    }
}

/// flang gives each DO loop of a region a copy of its variable, so the statements after it would
/// miss the last value.
fn keep_last_values(ir: &mut Ir, op: Op) {
    let is_scope = |&outer: &Op| ir.has(outer, Traits::LAUNCH) || ir.kind(outer) == func::FUNC;
    let Some(scope) = ir.ancestors(op).find(is_scope) else {
        return;
    };
    // A loop that is left as branches, as for an `exit`, counts in the variable itself.
    if ir.attr(op, "unstructured").is_some() {
        let is_implicit = |item| {
            ir.defined_by(item, acc::PRIVATE)
                .is_some_and(|op| ir.get(op, "implicit") == Some(true))
        };
        let items = ir.operand_group(op, "privateOperands").iter();
        let (copies, others): (Vec<Value>, Vec<Value>) = items.partition(|&&it| is_implicit(it));
        ir.set_operand_group(op, "privateOperands", &others);
        for copy in copies {
            let item = ir.defining_op(copy).expect("it is an `acc.private`");
            ir.replace(item, &[ir.named_operand(item, "var")]);
        }
    }
    for (level, iv) in ir.arguments(ir.body(op)).to_vec().into_iter().enumerate() {
        let original = |store| {
            let copy = fir::made_from(ir, fir::stored_to(ir, store), fir::DECLARE)?;
            fir::made_from(ir, copy, acc::PRIVATE)
        };
        let may_read = |user| ir.kind(user) != acc::PRIVATE && ir.kind(user) != fir::STORE;
        let is_read = |&variable: &Value| {
            ir.users(variable)
                .any(|user| may_read(user) && ir.is_inside(user, scope))
        };
        let variable = fir::users(ir, iv, fir::STORE).find_map(original);
        let Some(variable) = variable.filter(is_read) else {
            continue;
        };
        let bounds =
            ["lowerbound", "upperbound", "step"].map(|field| ir.operand_group(op, field)[level]);
        store_last_value(ir, op, bounds, ir.ty(iv), variable);
    }
}

/// flang makes a `simd` of a `loop` that one thread runs, and forgets that its variable is
/// `lastprivate`.
fn keep_last_value_of_loop(ir: &mut Ir, simd: Op) -> Option<()> {
    let nest = ir.first_op(ir.body(simd))?;
    if ir.has(ir.parent_op(simd)?, Traits::LOOP_WRAPPER) || ir.kind(nest) != omp::LOOP_NEST {
        return None;
    }
    for (level, iv) in ir.arguments(ir.body(nest)).to_vec().into_iter().enumerate() {
        let store = fir::users(ir, iv, fir::STORE).next()?;
        let copy = fir::made_from(ir, fir::stored_to(ir, store), fir::DECLARE)?;
        let (variable, _) = omp::BlockArguments(simd)
            .pairs(ir, omp::BlockArgumentClause::Private)
            .find(|it| it.1 == copy)?;
        if !ir.uses_inside(variable, simd).is_empty() {
            return None;
        }
        let bounds = ["loop_lower_bounds", "loop_upper_bounds", "loop_steps"]
            .map(|field| ir.operand_group(nest, field)[level]);
        store_last_value(ir, simd, bounds, ir.ty(iv), variable);
    }
    Some(())
}

fn store_last_value(ir: &mut Ir, op: Op, bounds: [Value; 3], ty: Type, variable: Value) {
    let b = &mut Builder::before(ir, op);
    b.position = b.after(op);
    let [first, last, step] = bounds.map(|bound| fir::convert(b, bound, ty));
    let trips = trip_count(b, [first, last, step]);
    let distance = b.mul(trips, step);
    let value = b.add(first, distance);
    b.statement(fir::STORE, &[value, variable]);
}

/// A `forall` fills and empties its temporary with a running counter, which would keep its loops in
/// order.
fn count_from_loops(ir: &mut Ir, counter: Value) {
    let loads = ir.users(counter).filter(|&op| ir.kind(op) != fir::STORE);
    let walks: Option<Vec<Walk>> = loads.map(|load| Walk::find(ir, counter, load)).collect();
    for walk in walks.into_iter().flatten() {
        let outermost = *walk.loops.last().expect("a nest has a loop");
        let b = &mut Builder::before(ir, walk.load);
        let mut number = b.index(0);
        for &op in walk.loops.iter().rev() {
            let bounds @ [first, _, step] = fir::loop_bounds(b, op);
            let variable = b.arguments(b.body(op))[0];
            let trips = trip_count(&mut Builder::before(b, outermost), bounds);
            let earlier = b.mul(number, trips);
            let distance = b.sub(variable, first);
            let done = b.binary(arith::DIVSI, distance, step);
            number = b.add(earlier, done);
        }
        let value = b.add(walk.start, number);
        ir.erase(walk.store);
        ir.replace(walk.load, &[value]);
    }
}

/// A rectangular nest in which each iteration reads the counter and adds 1 to it.
struct Walk {
    load: Op,
    store: Op,
    start: Value,
    /// From the innermost outwards.
    loops: Vec<Op>,
}

impl Walk {
    fn find(ir: &Ir, counter: Value, load: Op) -> Option<Self> {
        if ir.kind(load) != fir::LOAD || ir.ty(ir.result(load)) != Type::INDEX {
            return None;
        }
        let sum = ir.next_op(load)?;
        let store = ir.next_op(sum)?;
        let (arith::ADDI, &[old, increment]) = (ir.kind(sum), ir.operands(sum)) else {
            return None;
        };
        let loops: Vec<Op> = ir
            .ancestors(load)
            .take_while(|&op| ir.kind(op) == fir::DO_LOOP)
            .collect();
        let outermost = *loops.last()?;
        let mut earlier =
            std::iter::successors(ir.previous_op(outermost), |&op| ir.previous_op(op));
        let reset = earlier.find(|&op| {
            ir.users(counter)
                .any(|user| user == op || ir.is_inside(user, op))
        })?;
        let is_fixed = |&op: &Op| {
            ir.operands(op)
                .iter()
                .all(|&bound| !ir.is_defined_inside(bound, outermost))
        };
        let is_plain = old == ir.result(load)
            && ir.constant_int(increment) == Some(1)
            && ir.operands(store) == [ir.result(sum), counter]
            && ir.uses_inside(counter, outermost).len() == 2;
        (is_plain && ir.kind(reset) == fir::STORE && loops.iter().all(is_fixed)).then(|| Self {
            load,
            store,
            start: fir::stored_value(ir, reset),
            loops,
        })
    }
}
