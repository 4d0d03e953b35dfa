//! Index arithmetic that the host does before a launch, so that it can size the grid.
//!
//! A compute region is *open* while it may use values from outside. The host *knows* a value of an
//! open region if it is computed outside, or could be. To *hoist* it is to move
//! its computation there.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{acc, arith};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Op, Position, Value, Values};

use crate::analysis::launch_expr::is_expressible;
use crate::analysis::polynomial::Polynomial;

/// The most ops in the tree of one value: the runtime works all of them out at every launch.
const MAX_OPS: u32 = 200;

/// Whether the host can compute `value`, which the open compute region `region` uses.
pub(super) fn is_known(ir: &Ir, region: Op, value: Value) -> bool {
    let mut budget = MAX_OPS;
    is_known_within(ir, region, value, &mut budget)
}

fn is_known_within(ir: &Ir, region: Op, value: Value, budget: &mut u32) -> bool {
    let Some(op) = ir.defining_op(value) else {
        return !ir.is_defined_inside(value, region);
    };
    if !ir.is_inside(op, region) {
        return ir.kind(op) != acc::PAR_WIDTH;
    }
    *budget = budget.saturating_sub(1);
    *budget > 0
        && is_expressible(ir, op)
        && (ir.parent_op(op) == Some(region)
            || !ir.own_effects(op).contains(Effects::UNSPECULATABLE))
        && ir
            .operands(op)
            .iter()
            .all(|&operand| is_known_within(ir, region, operand, budget))
}

/// Moves the computation of `values` out of the open compute region `region`, if the host can do
/// all of it.
pub(super) fn hoist(ir: &mut Ir, region: Op, values: &[Value]) -> bool {
    let known = values.iter().all(|&value| is_known(ir, region, value));
    if known {
        for &value in values {
            move_out(ir, region, value);
        }
    }
    known
}

/// The trip count of a loop inside `region`, if the host can have it.
pub(super) fn trip_count(ir: &mut Ir, region: Op, bounds: Bounds) -> Option<Value> {
    hoist(ir, region, &bounds).then(|| {
        let mut b = Builder::before(ir, region);
        let [lower, upper, step] = bounds.map(|bound| b.as_index(bound));
        // The loop may be one that never runs, with a step that means nothing.
        let step = b.binary_int(arith::MAXSI, step, 1);
        b.trip_count([lower, upper, step])
    })
}

/// A sum of products of values that the host knows, each product with its coefficient.
pub(super) type Terms = Vec<(Vec<Value>, i64)>;

pub(super) fn terms_of(polynomial: &Polynomial) -> Terms {
    let terms = polynomial.terms();
    terms.map(|(factors, by)| (factors.into(), by)).collect()
}

/// Has the host add up `terms`.
pub(super) fn sum(ir: &mut Ir, region: Op, terms: &Terms) -> Value {
    let mut b = Builder::before(ir, region);
    let mut sum = b.index(0);
    for (factors, coefficient) in terms {
        hoist(&mut b, region, factors);
        let factors: Values = factors.iter().map(|&factor| b.as_index(factor)).collect();
        let product = b.product(factors);
        let term = b.binary_int(arith::MULI, product, *coefficient);
        sum = b.add(sum, term);
    }
    sum
}

fn move_out(ir: &mut Ir, region: Op, value: Value) {
    if let Some(op) = ir.defining_op(value).filter(|&op| ir.is_inside(op, region)) {
        for operand in Values::from(ir.operands(op)) {
            move_out(ir, region, operand);
        }
        ir.place(op, Position::Before(region));
    }
}
