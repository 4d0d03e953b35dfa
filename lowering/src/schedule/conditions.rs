//! Finding the versions of a nest that no launch can take.
//!
//! Each version takes its launches away from the original nest. Once there is one for aligned arrays
//! and one for the others, the original is left with `!aligned && aligned`, which never holds.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::ir::ValueDef;
use gangplank_frontend::{Attr, Ir, Value};

/// How many pairs of ops are compared before two values are taken to differ.
const MOST_COMPARISONS: u32 = 64;

/// A condition, and whether it is said to hold.
type Claim = (Value, bool);

/// Whether the two conditions are sure not to hold together.
pub(super) fn exclude_each_other(ir: &Ir, conditions: [Value; 2]) -> bool {
    let mut facts = Vec::new();
    for condition in conditions {
        add_facts(ir, (condition, true), &mut facts);
    }
    facts.iter().any(|&fact| is_refuted(ir, fact, &facts))
}

/// A claim in terms of the operands of its condition.
enum Form {
    Both([Claim; 2]),
    Either([Claim; 2]),
    Same(Claim),
    Atom,
}

fn form(ir: &Ir, (value, holds): Claim) -> Form {
    let Some(op) = ir.defining_op(value) else {
        return Form::Atom;
    };
    match (ir.kind(op), ir.operands(op)) {
        (kind @ (arith::ANDI | arith::ORI), &[lhs, rhs]) => {
            let parts = [(lhs, holds), (rhs, holds)];
            if (kind == arith::ANDI) == holds {
                Form::Both(parts)
            } else {
                Form::Either(parts)
            }
        }
        (arith::XORI, &[opposite, mask]) if ir.constant(mask) == Some(&Attr::bool(true)) => {
            Form::Same((opposite, !holds))
        }
        _ => Form::Atom,
    }
}

/// Adds the smallest claims that follow from `claim`.
fn add_facts(ir: &Ir, claim: Claim, facts: &mut Vec<Claim>) {
    match form(ir, claim) {
        Form::Both(parts) => {
            for part in parts {
                add_facts(ir, part, facts);
            }
        }
        Form::Same(part) => add_facts(ir, part, facts),
        Form::Either(_) | Form::Atom => facts.push(claim),
    }
}

fn is_refuted(ir: &Ir, claim @ (value, holds): Claim, facts: &[Claim]) -> bool {
    match form(ir, claim) {
        Form::Both(parts) => parts.iter().any(|&part| is_refuted(ir, part, facts)),
        Form::Either(parts) => parts.iter().all(|&part| is_refuted(ir, part, facts)),
        Form::Same(part) => is_refuted(ir, part, facts),
        Form::Atom => facts.iter().any(|&(other, other_holds)| {
            let mut budget = MOST_COMPARISONS;
            other_holds != holds && are_equal(ir, value, other, &mut budget)
        }),
    }
}

/// Whether two values are computed alike, from the same values.
fn are_equal(ir: &Ir, one: Value, other: Value, budget: &mut u32) -> bool {
    if one == other {
        return true;
    }
    let (ValueDef::Result(a, a_number), ValueDef::Result(b, b_number)) =
        (ir.def(one), ir.def(other))
    else {
        return false;
    };
    *budget = budget.saturating_sub(1);
    let mut operands = ir.operands(a).iter().zip(ir.operands(b));
    *budget > 0
        && (ir.kind(a), a_number, ir.ty(one)) == (ir.kind(b), b_number, ir.ty(other))
        && ir.attrs(a) == ir.attrs(b)
        && ir.operands(a).len() == ir.operands(b).len()
        && ir.regions(a).len() == 0
        && ir.own_effects(a).is_pure()
        && operands.all(|(&x, &y)| are_equal(ir, x, y, budget))
}
