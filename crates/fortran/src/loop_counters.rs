//! Counters that flang's loops treat in a way that a device can't.

use gangplank_frontend::dialects::{acc, arith, func, omp};
use gangplank_frontend::{Builder, Ir, NewOp, Op, Traits, Value};

use crate::fir;

pub fn mend(ir: &mut Ir, module: Op) {
    let is_ordinary =
        |op| ir.kind(op) == acc::LOOP && ir.attr(op, "auto_").or(ir.attr(op, "seq")).is_some();
    for op in ir.collect(module, is_ordinary) {
        keep_last_values(ir, op);
    }
    for op in ir.collect(module, |op| ir.kind(op) == omp::SIMD) {
        keep_last_value_of_loop(ir, op);
    }
    let in_region = |op| ir.ancestors(op).any(|outer| ir.has(outer, Traits::LAUNCH));
    for op in ir.collect(module, |op| ir.kind(op) == fir::ALLOCA && in_region(op)) {
        count_from_loops(ir, ir.result(op));
    }
}

/// flang gives each DO loop of a region a copy of its variable, so the statements after it would
/// miss the last value.
fn keep_last_values(ir: &mut Ir, op: Op) {
    let Some(scope) = ir
        .ancestors(op)
        .find(|&outer| ir.has(outer, Traits::LAUNCH) || ir.kind(outer) == func::FUNC)
    else {
        return;
    };
    // One that is left as branches, as for an `exit`, counts in the variable itself.
    if ir.attr(op, "unstructured").is_some() {
        let is_implicit = |item| {
            ir.defined_by(item, acc::PRIVATE)
                .is_some_and(|op| ir.get(op, "implicit") == Some(true))
        };
        let (counters, others): (Vec<Value>, Vec<Value>) = ir
            .operand_group(op, "privateOperands")
            .iter()
            .partition(|&&item| is_implicit(item));
        ir.set_operand_group(op, "privateOperands", &others);
        for item in counters
            .into_iter()
            .filter_map(|item| ir.defining_op(item))
            .collect::<Vec<_>>()
        {
            ir.replace(item, &[ir.operand(item, 0)]);
        }
    }
    for (level, counter) in ir.arguments(ir.body(op)).to_vec().into_iter().enumerate() {
        let original = |store| {
            let copy = ir.operand(ir.defined_by(ir.operand(store, 1), fir::DECLARE)?, 0);
            Some(ir.operand(ir.defined_by(copy, acc::PRIVATE)?, 0))
        };
        let may_read = |user| ir.kind(user) != acc::PRIVATE && ir.kind(user) != fir::STORE;
        let is_read = |&variable: &Value| {
            ir.users(variable)
                .any(|user| may_read(user) && ir.is_inside(user, scope))
        };
        let variable = ir
            .users(counter)
            .filter(|&user| ir.kind(user) == fir::STORE)
            .find_map(original);
        let Some(variable) = variable.filter(is_read) else {
            continue;
        };
        let bounds =
            ["lowerbound", "upperbound", "step"].map(|field| ir.operand_group(op, field)[level]);
        store_last_value(ir, op, bounds, counter, variable);
    }
}

/// flang makes a `simd` of a `loop` that one thread runs, and forgets that its variable is
/// `lastprivate`.
fn keep_last_value_of_loop(ir: &mut Ir, simd: Op) -> Option<()> {
    let is_alone = !ir.has(ir.parent_op(simd)?, Traits::LOOP_WRAPPER);
    let nest = ir
        .first_op(ir.body(simd))
        .filter(|&op| is_alone && ir.kind(op) == omp::LOOP_NEST)?;
    let counters = ir.arguments(ir.body(nest)).to_vec();
    for (level, &counter) in counters.iter().enumerate() {
        let store = ir
            .users(counter)
            .find(|&user| ir.kind(user) == fir::STORE)?;
        let copy = ir.operand(ir.defined_by(ir.operand(store, 1), fir::DECLARE)?, 0);
        let private = omp::BlockArguments(simd)
            .pairs(ir, omp::BlockArgumentClause::Private)
            .find(|it| it.1 == copy);
        let (variable, _) =
            private.filter(|&(variable, _)| ir.uses_inside(variable, simd).is_empty())?;
        store_last_value(
            ir,
            simd,
            [0, 1, 2].map(|part| ir.operand(nest, part * counters.len() + level)),
            counter,
            variable,
        );
    }
    Some(())
}

fn store_last_value(ir: &mut Ir, op: Op, bounds: [Value; 3], counter: Value, variable: Value) {
    let after = ir.after(op);
    let ty = ir.ty(counter);
    let loc = ir.loc(op);
    let b = &mut Builder::new(ir, after, loc);
    let [first, last, step] = bounds.map(|bound| fir::convert(b, bound, ty));
    let trips = trip_count(b, [first, last, step]);
    let distance = b.mul(trips, step);
    let value = b.add(first, distance);
    b.insert(NewOp::new(fir::STORE).operands(&[value, variable]));
}

fn trip_count(b: &mut Builder, [first, last, step]: [Value; 3]) -> Value {
    // In the same order as for a device loop's own count, so that the dependence analysis sees one
    // value.
    let head_start = b.sub(step, first);
    let reach = b.add(last, head_start);
    let trips = if b.constant_int(step) == Some(1) {
        reach
    } else {
        b.binary(arith::DIVSI, reach, step)
    };
    b.binary_int(arith::MAXSI, trips, 0)
}

/// A `forall` fills and empties its temporary with a running counter, which would keep its loops in
/// order.
fn count_from_loops(ir: &mut Ir, counter: Value) {
    let loads = ir
        .users(counter)
        .filter(|&user| ir.kind(user) != fir::STORE);
    let Some(walks) = loads
        .map(|load| Walk::find(ir, counter, load))
        .collect::<Option<Vec<_>>>()
    else {
        return;
    };
    for Walk {
        load,
        store,
        start,
        loops,
    } in walks
    {
        let mut number = Builder::before(ir, load).index(0);
        for &op in loops.iter().rev() {
            let bounds = [0, 1, 2].map(|at| ir.operand(op, at));
            let variable = ir.arguments(ir.body(op))[0];
            let trips = trip_count(&mut Builder::before(ir, loops[loops.len() - 1]), bounds);
            let mut b = Builder::before(ir, load);
            let earlier = b.mul(number, trips);
            let distance = b.sub(variable, bounds[0]);
            let done = b.binary(arith::DIVSI, distance, bounds[2]);
            number = b.add(earlier, done);
        }
        let value = Builder::before(ir, load).add(start, number);
        ir.erase(store);
        ir.replace(load, &[value]);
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
        (ir.kind(load) == fir::LOAD && ir.ty(ir.result(load)) == gangplank_frontend::Type::INDEX)
            .then_some(())?;
        let sum = ir
            .next_op(load)
            .filter(|&op| ir.kind(op) == arith::ADDI && ir.operand(op, 0) == ir.result(load))?;
        let store = ir
            .next_op(sum)
            .filter(|&op| ir.operands(op) == [ir.result(sum), counter])?;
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
        let is_plain = ir.constant_int(ir.operand(sum, 1)) == Some(1)
            && ir.uses_inside(counter, outermost).len() == 2;
        (is_plain && ir.kind(reset) == fir::STORE && loops.iter().all(is_fixed)).then(|| Self {
            load,
            store,
            start: ir.operand(reset, 0),
            loops,
        })
    }
}
