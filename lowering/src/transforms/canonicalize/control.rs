//! Control flow whose course is known, and values that it carries without changing them.

use gangplank_frontend::dialects::scf::{For, If, While};
use gangplank_frontend::dialects::{arith, cf, gangplank, scf};
use gangplank_frontend::{Attr, Block, Builder, NewOp, Op, Position, Value, ValueDef, Values};
use rustc_hash::FxHashMap;

use super::{Rewriter, comparisons};
use crate::analysis::flow::is_carrier;
use crate::transforms::carried::{append_operands, append_results};

/// Each merge copies the results so far, which over a long run of `scf.if`s would take quadratic
/// time.
const MAX_MERGED_RESULTS: usize = 16;

pub(super) fn simplify(r: &mut Rewriter, op: Op) -> Option<()> {
    match (r.kind(op), r.operands(op)) {
        (scf::IF, _) => known_branch(r, If(op))
            .or_else(|| reshape_if(r, If(op)))
            .or_else(|| merge_with_previous(r, op))?,
        (scf::FOR, _) => short_for(r, For(op)).or_else(|| invariants_of_for(r, For(op)))?,
        (scf::WHILE, _) => while_that_never_repeats(r, While(op))
            .or_else(|| invariants_of_while(r, While(op)))
            .or_else(|| values_of_condition(r, While(op)))?,
        (scf::INDEX_SWITCH, &[flag]) => {
            let cases = r.attr(op, "cases")?.as_dense_array()?;
            let region = r.region(op, chosen_case(cases, r.signed(flag)?));
            r.replace_by_block(op, r.entry(region)?, &[]);
        }
        (scf::EXECUTE_REGION, _) if r.attr(op, "no_inline").is_none() && is_carrier(r, op) => {
            r.replace_by_block(op, r.body(op), &[]);
        }
        (cf::ASSERT, &[holds]) if r.splat(holds) == Some(1) => r.erase(op),
        (gangplank::REPORT_SUBSCRIPT, &[number, _]) if r.splat(number) == Some(0) => r.erase(op),
        (cf::COND_BR, &[condition, ..]) => jump(r, op, usize::from(r.splat(condition)? == 0)),
        (cf::SWITCH, &[flag, ..]) => {
            let cases = match r.attr(op, "case_values") {
                Some(Attr::Dense(_, cases)) => &cases[..],
                Some(_) => return None,
                None => &[],
            };
            jump(r, op, chosen_case(cases, r.splat(flag)?));
        }
        _ => return None,
    }
    Some(())
}

/// The number of the region or successor that a switch takes. The default comes first.
fn chosen_case<T: PartialEq>(cases: &[T], flag: T) -> usize {
    let found = cases.iter().position(|case| *case == flag);
    found.map_or(0, |number| number + 1)
}

fn jump(r: &mut Rewriter, op: Op, successor: usize) {
    let new = NewOp::new(cf::BR)
        .operands(r.successor_operands(op, successor))
        .successors(&[r.successors(op)[successor]]);
    Builder::before(r, op).insert(new);
    r.erase(op);
}

fn is_empty(r: &Rewriter, block: Block) -> bool {
    r.first_op(block) == r.last_op(block)
}

/// Keeps one branch, if the condition is constant or is that of an `scf.if` around this one.
fn known_branch(r: &mut Rewriter, op: If) -> Option<()> {
    let condition = op.condition(r);
    let decided_by_outer = |inner: Op| {
        let outer = If(r.parent_op(inner).filter(|&it| r.kind(it) == scf::IF)?);
        (outer.condition(r) == condition)
            .then(|| r.parent_block(inner) == Some(outer.then_block(r)))
    };
    let holds = match r.splat(condition) {
        Some(bit) => bit == 1,
        None => r.self_and_ancestors(op.0).find_map(decided_by_outer)?,
    };
    match op.else_block(r) {
        _ if holds => r.replace_by_block(op.0, op.then_block(r), &[]),
        Some(otherwise) => r.replace_by_block(op.0, otherwise, &[]),
        None => r.erase(op.0),
    }
    Some(())
}

/// Drops an empty `else`, or exchanges the branches to be rid of a negation.
fn reshape_if(r: &mut Rewriter, op: If) -> Option<()> {
    let then = op.then_block(r);
    let otherwise = op.else_block(r)?;
    let [then_region, else_region] = [0, 1].map(|number| r.region(op.0, number));
    if r.results(op.0).len() == 0 && is_empty(r, otherwise) {
        r.take_blocks(else_region);
        r.clear_block(otherwise);
    } else if let Some(inner) = comparisons::unnegated(r, op.condition(r)) {
        op.set_condition(r, inner);
        r.take_blocks(then_region);
        r.move_blocks(else_region, then_region);
        r.append_block(else_region, then);
    } else {
        return results_to_selects(r, op, then, otherwise);
    }
    r.revisit(op.0);
    Some(())
}

/// A result that neither branch computes is a select.
fn results_to_selects(r: &mut Rewriter, op: If, then: Block, otherwise: Block) -> Option<()> {
    let mut changed = false;
    for (position, result) in r.results(op.0).enumerate() {
        let a = r.yielded(then)[position];
        let b = r.yielded(otherwise)[position];
        if r.is_used(result)
            && r.defining_block(a) != Some(then)
            && r.defining_block(b) != Some(otherwise)
            && (a == b || !r.ty(a).is_memref())
        {
            let select = NewOp::new(arith::SELECT).operands(&[op.condition(r), a, b]);
            let chosen = r.build(op.0, select.result(r.ty(a)));
            r.forward(result, chosen);
            changed = true;
        }
    }
    changed.then_some(())
}

/// Joins two neighbouring `scf.if`s that have one condition.
fn merge_with_previous(r: &mut Rewriter, op: Op) -> Option<()> {
    let first = r.previous_op(op).filter(|&first| {
        r.kind(first) == scf::IF
            && r.operands(first) == r.operands(op)
            && r.attrs(first) == r.attrs(op)
            && r.results(first).len() <= MAX_MERGED_RESULTS
    })?;
    for (from_region, to_region) in r.regions(op).zip(r.regions(first)) {
        let Some(from) = r.entry(from_region) else {
            continue;
        };
        let Some(to) = r.entry(to_region) else {
            r.move_blocks(from_region, to_region);
            continue;
        };
        for (result, value) in r.results(first).zip(Values::from(r.yielded(to))) {
            r.replace_uses_if(result, value, |ir, found| {
                let mut around = ir.self_and_ancestors(found.op);
                around.any(|op| ir.parent_block(op) == Some(from))
            });
        }
        let end = r.terminator(to);
        if !is_empty(r, from) {
            r.worklist.extend(r.ir.first_op(from));
        }
        let results = r.inline_block(from, &[], Position::Before(end));
        append_operands(r, end, &results);
    }
    let types = r.result_types(op);
    let kept = r.results(first).len();
    let merged = if types.is_empty() {
        first
    } else {
        append_results(r, first, &types)
    };
    r.replace(op, &r.results(merged).skip(kept).collect::<Values>());
    r.revisit(merged);
    Some(())
}

/// Removes a loop that runs never or once.
fn short_for(r: &mut Rewriter, op: For) -> Option<()> {
    let [lower, upper, step] = op.bounds(r);
    let initial = Values::from(op.initial(r));
    let number = |value| {
        if op.is_unsigned(r) {
            r.splat(value).map(i128::from)
        } else {
            r.signed(value).map(i128::from)
        }
    };
    if lower == upper || number(upper)? <= number(lower)? {
        r.replace(op.0, &initial);
    } else if number(upper)? - number(lower)? <= number(step)? {
        r.replace_by_block(op.0, r.body(op.0), &[&[lower], &*initial].concat());
    } else {
        return None;
    }
    Some(())
}

/// Forwards each of `values` that is still used, and says whether any was.
fn forward_used(r: &mut Rewriter, values: &[Value], to: Value) -> bool {
    let mut changed = false;
    for &value in values {
        if r.is_used(value) {
            r.forward(value, to);
            changed = true;
        }
    }
    changed
}

/// A loop-carried value that no iteration changes is its initial value.
fn invariants_of_for(r: &mut Rewriter, op: For) -> Option<()> {
    let mut changed = false;
    for (position, result) in r.results(op.0).enumerate() {
        let initial = op.initial(r)[position];
        let carried = op.carried(r)[position];
        if [carried, initial].contains(&op.yielded(r)[position]) {
            changed |= forward_used(r, &[carried, result], initial);
        }
    }
    changed.then_some(())
}

fn while_that_never_repeats(r: &mut Rewriter, op: While) -> Option<()> {
    if r.splat(op.condition(r))? != 0 {
        return None;
    }
    r.replace_by_block(op.0, op.before(r), &Values::from(r.operands(op.0)));
    Some(())
}

fn invariants_of_while(r: &mut Rewriter, op: While) -> Option<()> {
    let before = op.before(r);
    let after = op.after(r);
    let mut changed = false;
    for position in 0..r.operands(op.0).len() {
        let initial = r.operand(op.0, position);
        let argument = r.arguments(before)[position];
        let mut next = r.yielded(after)[position];
        if let ValueDef::Argument(block, passed) = r.def(next)
            && block == after
        {
            next = op.forwarded(r)[passed as usize];
        }
        if next == argument || next == initial {
            changed |= forward_used(r, &[argument], initial);
        }
    }
    for (position, result) in r.results(op.0).enumerate() {
        let passed = op.forwarded(r)[position];
        if r.defining_block(passed) != Some(before) {
            changed |= forward_used(r, &[r.arguments(after)[position], result], passed);
        }
    }
    changed.then_some(())
}

/// The loop's body sees what `scf.condition` passes only when that holds, and a value passed twice
/// is needed only once.
fn values_of_condition(r: &mut Rewriter, op: While) -> Option<()> {
    let end = r.terminator(op.before(r));
    let arguments = Values::from(r.arguments(op.after(r)));
    let mut changed = false;
    let mut first_positions = FxHashMap::default();
    for (position, result) in r.results(op.0).enumerate() {
        if let Some([condition, then, _]) = r.operands_of(op.forwarded(r)[position], arith::SELECT)
            && condition == op.condition(r)
            && !r.is_used(result)
        {
            let number = r.operand_range(end, "args").start + position;
            r.set_operand(end, number, then);
            changed = true;
        }
        let first = *first_positions
            .entry(op.forwarded(r)[position])
            .or_insert(position);
        if first != position {
            changed |= forward_used(r, &[result], r.result_at(op.0, first));
            changed |= forward_used(r, &[arguments[position]], arguments[first]);
        }
    }
    changed.then_some(())
}
