//! Control flow whose course is known, and values that it carries without changing them.

use gangplank_frontend::dialects::{arith, cf, gangplank, scf};
use gangplank_frontend::{
    Attr, Block, Builder, NewOp, Op, Position, Type, Value, ValueDef, Values,
};
use rustc_hash::FxHashMap;

use super::{Rewriter, comparisons};
use crate::analysis::flow::is_carrier;
use crate::transforms::carried::{append_operands, append_results};

/// Each merge copies the results so far, which over a long run of `scf.if`s would take quadratic
/// time.
const MAX_MERGED_RESULTS: usize = 16;

pub(super) fn simplify(r: &mut Rewriter, op: Op) -> Option<()> {
    match r.kind(op) {
        scf::IF => known_branch(r, op)
            .or_else(|| reshape_if(r, op))
            .or_else(|| merge_with_previous(r, op)),
        scf::FOR => short_for(r, op).or_else(|| invariants_of_for(r, op)),
        scf::WHILE => while_that_never_repeats(r, op)
            .or_else(|| invariants_of_while(r, op))
            .or_else(|| values_of_condition(r, op)),
        scf::INDEX_SWITCH => {
            let flag = r.signed(r.operand(op, 0))?;
            let cases = r.attr(op, "cases")?.as_dense_array()?;
            let region = cases
                .iter()
                .position(|&case| case == flag)
                .map_or(0, |number| number + 1);
            r.replace_by_block(op, branch(r, op, region)?, &[], 0);
            Some(())
        }
        scf::EXECUTE_REGION if r.attr(op, "no_inline").is_none() && is_carrier(r, op) => {
            r.replace_by_block(op, r.body(op), &[], 0);
            Some(())
        }
        cf::ASSERT if r.splat(r.operand(op, 0)) == Some(1) => {
            r.erase(op);
            Some(())
        }
        gangplank::REPORT_SUBSCRIPT if r.splat(r.named_operand(op, "number")) == Some(0) => {
            r.erase(op);
            Some(())
        }
        cf::COND_BR => jump(r, op, usize::from(r.splat(r.operand(op, 0))? == 0)),
        cf::SWITCH => {
            let flag = r.splat(r.operand(op, 0))?;
            let cases = match r.attr(op, "case_values") {
                Some(Attr::Dense(_, cases)) => &cases[..],
                Some(_) => return None,
                None => &[],
            };
            jump(
                r,
                op,
                cases
                    .iter()
                    .position(|&case| case == flag)
                    .map_or(0, |number| number + 1),
            )
        }
        _ => None,
    }
}

fn jump(r: &mut Rewriter, op: Op, successor: usize) -> Option<()> {
    let new = NewOp::new(cf::BR)
        .operands(r.successor_operands(op, successor))
        .successors(&[r.successors(op)[successor]]);
    Builder::before(r, op).insert(new);
    r.erase(op);
    Some(())
}

fn branch(r: &Rewriter, op: Op, region: usize) -> Option<Block> {
    r.entry(r.region(op, region))
}

fn yielded<'a>(r: &'a Rewriter, block: Block) -> &'a [Value] {
    r.operands(r.terminator(block))
}

fn is_empty(r: &Rewriter, block: Block) -> bool {
    r.first_op(block) == r.last_op(block)
}

/// The condition is constant, or is that of an `scf.if` around this one.
fn known_branch(r: &mut Rewriter, op: Op) -> Option<()> {
    let condition = r.operand(op, 0);
    let decided_by_outer = |inner: Op| {
        let outer = r
            .parent_op(inner)
            .filter(|&outer| r.kind(outer) == scf::IF && r.operand(outer, 0) == condition)?;
        Some(r.parent_block(inner) == branch(r, outer, 0))
    };
    let constant = r.splat(condition).map(|bit| bit == 1);
    let holds = constant.or_else(|| {
        std::iter::once(op)
            .chain(r.ancestors(op))
            .find_map(decided_by_outer)
    })?;
    match branch(r, op, usize::from(!holds)) {
        Some(block) => r.replace_by_block(op, block, &[], 0),
        None => r.erase(op),
    }
    Some(())
}

fn reshape_if(r: &mut Rewriter, op: Op) -> Option<()> {
    let condition = r.operand(op, 0);
    let then = branch(r, op, 0)?;
    let otherwise = branch(r, op, 1)?;
    let [then_region, else_region] = [0, 1].map(|number| r.region(op, number));
    if r.results(op).len() == 0 && is_empty(r, otherwise) {
        r.take_blocks(else_region);
        r.clear_block(otherwise);
    } else if let Some(inner) = comparisons::unnegated(r, condition) {
        r.set_operand(op, 0, inner);
        r.take_blocks(then_region);
        r.move_blocks(else_region, then_region);
        r.append_block(else_region, then);
    } else {
        return results_to_selects(r, op, then, otherwise);
    }
    r.revisit(op);
    Some(())
}

/// A result that neither branch computes is a select.
fn results_to_selects(r: &mut Rewriter, op: Op, then: Block, otherwise: Block) -> Option<()> {
    let mut changed = None;
    for (lane, result) in r.results(op).enumerate() {
        let a = yielded(r, then)[lane];
        let b = yielded(r, otherwise)[lane];
        if r.is_used(result)
            && r.defining_block(a) != Some(then)
            && r.defining_block(b) != Some(otherwise)
            && (a == b || !r.ty(a).is_memref())
        {
            let chosen = r.build(
                op,
                NewOp::new(arith::SELECT)
                    .operands(&[r.operand(op, 0), a, b])
                    .result(r.ty(a)),
            );
            r.forward(result, chosen);
            changed = Some(());
        }
    }
    changed
}

fn merge_with_previous(r: &mut Rewriter, op: Op) -> Option<()> {
    let same_test = |&first: &Op| {
        r.kind(first) == scf::IF
            && r.operands(first) == r.operands(op)
            && r.attrs(first) == r.attrs(op)
    };
    let first = r
        .previous_op(op)
        .filter(same_test)
        .filter(|&first| r.results(first).len() <= MAX_MERGED_RESULTS)?;
    for region in 0..2 {
        let Some(from) = branch(r, op, region) else {
            continue;
        };
        let Some(to) = branch(r, first, region) else {
            let from = r.region(op, region);
            let to = r.region(first, region);
            r.move_blocks(from, to);
            continue;
        };
        for (result, value) in r.results(first).zip(Values::from(yielded(r, to))) {
            r.replace_uses_if(result, value, |ir, found| {
                std::iter::once(found.op)
                    .chain(ir.ancestors(found.op))
                    .any(|op| ir.parent_block(op) == Some(from))
            });
        }
        let end = r.terminator(to);
        let first_moved = r.first_op(from).filter(|_| !is_empty(r, from));
        let results = r.inline_block(from, &[], Position::Before(end));
        append_operands(r, end, &results);
        r.worklist.extend(first_moved);
    }
    let types: Vec<Type> = r.results(op).map(|result| r.ty(result)).collect();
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

/// A loop that runs never or once.
fn short_for(r: &mut Rewriter, op: Op) -> Option<()> {
    let operands = Values::from(r.operands(op));
    let (&[lower, upper, step], initial) = operands.split_first_chunk()?;
    let unsigned = r.attr(op, "unsignedCmp").is_some();
    let number = |value| {
        if unsigned {
            r.splat(value).map(i128::from)
        } else {
            r.signed(value).map(i128::from)
        }
    };
    let length = if lower == upper {
        0
    } else {
        number(upper)? - number(lower)?
    };
    if length <= 0 {
        r.replace(op, initial);
    } else if length <= number(step)? {
        r.replace_by_block(op, r.body(op), &[&[lower], initial].concat(), 0);
    } else {
        return None;
    }
    Some(())
}

/// Forwards each of `values` that is still used, and says whether any was.
fn forward_used(r: &mut Rewriter, values: &[Value], to: Value) -> Option<()> {
    let used: Values = values
        .iter()
        .copied()
        .filter(|&value| r.is_used(value))
        .collect();
    used.iter().for_each(|&value| r.forward(value, to));
    used.first().map(|_| ())
}

fn invariants_of_for(r: &mut Rewriter, op: Op) -> Option<()> {
    let body = r.body(op);
    let mut changed = None;
    for (lane, result) in r.results(op).enumerate() {
        let initial = r.operand(op, 3 + lane);
        let argument = r.arguments(body)[1 + lane];
        let next = yielded(r, body)[lane];
        if next == argument || next == initial {
            changed = forward_used(r, &[argument, result], initial).or(changed);
        }
    }
    changed
}

fn while_that_never_repeats(r: &mut Rewriter, op: Op) -> Option<()> {
    let before = r.body(op);
    (r.splat(yielded(r, before)[0])? == 0)
        .then(|| r.replace_by_block(op, before, &Values::from(r.operands(op)), 1))
}

fn invariants_of_while(r: &mut Rewriter, op: Op) -> Option<()> {
    let before = r.body(op);
    let after = branch(r, op, 1)?;
    let mut changed = None;
    for lane in 0..r.operands(op).len() {
        let initial = r.operand(op, lane);
        let argument = r.arguments(before)[lane];
        let mut next = yielded(r, after)[lane];
        if let ValueDef::Argument(block, passed) = r.def(next)
            && block == after
        {
            next = yielded(r, before)[1 + passed as usize];
        }
        if next == argument || next == initial {
            changed = forward_used(r, &[argument], initial).or(changed);
        }
    }
    for (lane, result) in r.results(op).enumerate() {
        let passed = yielded(r, before)[1 + lane];
        if r.defining_block(passed) != Some(before) {
            changed = forward_used(r, &[r.arguments(after)[lane], result], passed).or(changed);
        }
    }
    changed
}

/// The loop's body sees what `scf.condition` passes only when that holds, and a value passed twice
/// needs one lane.
fn values_of_condition(r: &mut Rewriter, op: Op) -> Option<()> {
    let end = r.terminator(r.body(op));
    let after = branch(r, op, 1)?;
    let mut changed = None;
    let mut first_lanes = FxHashMap::default();
    for (lane, result) in r.results(op).enumerate() {
        if let Some([condition, then, _]) = r.operands_of(r.operand(end, 1 + lane), arith::SELECT)
            && condition == r.operand(end, 0)
            && !r.is_used(result)
        {
            r.set_operand(end, 1 + lane, then);
            changed = Some(());
        }
        let first = *first_lanes.entry(r.operand(end, 1 + lane)).or_insert(lane);
        if first != lane {
            changed = forward_used(r, &[result], r.result_at(op, first)).or(changed);
            changed =
                forward_used(r, &[r.arguments(after)[lane]], r.arguments(after)[first]).or(changed);
        }
    }
    changed
}
