//! Reductions, fills and induction variables that flang's output only shows by what its ops do.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::FloatPredicate;
use gangplank_frontend::{Ir, Op, Value};
use gangplank_lowering::transforms::combiner::Combiner;

use crate::fir;

/// For `a = 0`, flang views all of `a` as one row, and loops over that. Gives the array and the
/// value of such a loop.
pub fn fill(ir: &Ir, op: Op) -> Option<[Value; 2]> {
    let mut body = ir
        .children(op)
        .filter(|&op| !matches!(ir.kind(op), arith::CONSTANT | fir::SHAPE | fir::RESULT));
    let (element, store, None) = (body.next()?, body.next()?, body.next()) else {
        return None;
    };
    let is_assignment = ir.kind(element) == fir::ARRAY_COOR && ir.kind(store) == fir::STORE;
    if !is_assignment || ir.attr(op, "unordered").is_none() {
        return None;
    }
    let row = ir.defining_op(ir.named_operand(element, "memref"))?;
    let value = ir.named_operand(store, "value");
    let shape = match ir.kind(row) {
        fir::REBOX if ir.operand_group(row, "slice").is_empty() => ir.operand_group(row, "shape"),
        fir::CONVERT => ir.operand_group(element, "shape"),
        _ => return None,
    };
    let [first, last, _] = fir::loop_bounds(ir, op);
    let extents = ir.operands(ir.defined_by(*shape.first()?, fir::SHAPE)?);
    let covers_row = ir.constant_int(first) == Some(1)
        && matches!(extents, &[length] if is_same(ir, length, last))
        && ir.operand_group(element, "indices") == ir.arguments(ir.body(op));
    let is_fill = covers_row
        && ir.named_operand(store, "memref") == ir.result(element)
        && !ir.is_defined_inside(value, op);
    is_fill.then(|| [ir.operand(row, 0), value])
}

/// Whether all that a `fir.do_loop` carries is its DO variable, which flang counts beside the
/// loop's induction variable.
pub fn carries_only_its_variable(ir: &Ir, op: Op) -> bool {
    let body = ir.body(op);
    let (&[first, _, step, initial], &[_, carried]) = (ir.operands(op), ir.arguments(body)) else {
        return false;
    };
    let is_cast_of = |value, bound| {
        fir::made_from(ir, value, fir::CONVERT) == Some(bound) || is_same(ir, value, bound)
    };
    let increment = ir
        .yielded(body)
        .last()
        .and_then(|&next| ir.defined_by(next, arith::ADDI));
    let (Some(store), Some(&[old, by])) = (ir.first_op(body), increment.map(|op| ir.operands(op)))
    else {
        return false;
    };
    let address = fir::made_from(ir, old, fir::LOAD);
    let is_current =
        old == carried || address.is_some_and(|address| ir.operands(store) == [carried, address]);
    ir.kind(store) == fir::STORE && is_cast_of(initial, first) && is_current && is_cast_of(by, step)
}

fn is_same(ir: &Ir, a: Value, b: Value) -> bool {
    let constant = ir.constant_int(a);
    a == b || constant.is_some() && constant == ir.constant_int(b)
}

/// The `arith.select` of `maxval` or `minval`, which takes the element if it is better or the old
/// value is a NaN.
pub fn min_or_max(ir: &Ir, select: Op) -> Option<Combiner> {
    let &[condition, element, old] = ir.operands(select) else {
        return None;
    };
    let comparison = |value, operands: [Value; 2]| {
        let op = ir
            .defined_by(value, arith::CMPF)
            .filter(|&op| ir.operands(op) == operands)?;
        ir.get::<FloatPredicate>(op, "predicate")
    };
    let either = ir.operands(ir.defined_by(condition, arith::ORI)?);
    let both = ir.operands(ir.defined_by(either[1], arith::ANDI)?);
    let replaces_nan = comparison(both[0], [old; 2])? == FloatPredicate::Une
        && comparison(both[1], [element; 2])? == FloatPredicate::Oeq;
    match comparison(either[0], [element, old])? {
        FloatPredicate::Ogt if replaces_nan => Some(Combiner::MaxNumF),
        FloatPredicate::Olt if replaces_nan => Some(Combiner::MinNumF),
        _ => None,
    }
}

/// How a `fir.do_loop` adds to the one value that it carries, if it does nothing else with it, as
/// in `sum` or `count`.
pub fn accumulation(ir: &Ir, op: Op) -> Option<Combiner> {
    let body = ir.body(op);
    let (&[_, total], &[given]) = (ir.arguments(body), ir.yielded(body)) else {
        return None;
    };
    let mut trace = Trace {
        ir,
        total,
        uses: 0,
        combiners: Vec::new(),
    };
    trace.follow(given)?;
    let first = *trace.combiners.first()?;
    (trace.combiners.iter().all(|&other| other == first) && trace.uses == ir.uses(total).count())
        .then_some(first)
}

struct Trace<'a> {
    ir: &'a Ir,
    total: Value,
    /// How many uses of the total are accounted for.
    uses: usize,
    combiners: Vec<Combiner>,
}

impl Trace<'_> {
    /// Succeeds if `value` is the total, alone or combined with something.
    fn follow(&mut self, value: Value) -> Option<()> {
        let ir = self.ir;
        let total = self.total;
        if value == total {
            self.uses += 1;
            return Some(());
        }
        let op = ir
            .defining_op(value)
            .filter(|&op| ir.results(op).len() == 1 && ir.uses(value).count() == 1)?;
        let (combiner, uses) = match (ir.kind(op), ir.operands(op)) {
            (fir::IF, _) => {
                let mut branches = ir.regions(op);
                return branches.try_for_each(|branch| {
                    self.follow(ir.operand(ir.terminator(ir.entry(branch)?), 0))
                });
            }
            (fir::DO_LOOP, &[_, _, _, initial]) if initial == total => (accumulation(ir, op)?, 1),
            (arith::SELECT, &[_, then, otherwise]) => {
                let other = if then == total { otherwise } else { then };
                match (
                    min_or_max(ir, op),
                    Combiner::of_value(ir, value, total, other),
                ) {
                    (Some(combiner), _) if otherwise == total => (combiner, 4),
                    (_, Some(combiner)) => (combiner, 2),
                    _ => return self.follow(then).and(self.follow(otherwise)),
                }
            }
            (_, &[lhs, rhs]) if (lhs == total) != (rhs == total) => {
                (Combiner::of_op(ir.kind(op))?, 1)
            }
            _ => return None,
        };
        self.uses += uses;
        self.combiners.push(combiner);
        Some(())
    }
}
