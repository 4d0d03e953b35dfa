//! Finds the sequential loops that only fold values in a way whose order is free.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Type, Value, Values};

use crate::transforms::combiner::Combiner;

/// Makes an `scf.parallel` of `op`, if it is such a loop.
pub(super) fn make_parallel(ir: &mut Ir, op: Op) {
    let Some(steps) = folding_steps(ir, op) else {
        return;
    };
    let body = ir.body(op);
    let operands = Values::from(ir.operands(op));
    let carried = Values::from(&ir.arguments(body)[1..]);
    let mut b = Builder::before(ir, op);
    let parallel = scf::Parallel::create(
        &mut b,
        &[[operands[0], operands[1], operands[2]]],
        &operands[3..],
    );
    let other_operand =
        |(&step, &own): (&Op, &Value)| b.operand(step, usize::from(b.operand(step, 0) == own));
    let terms: Values = steps.iter().zip(&carried).map(other_operand).collect();
    let new_body = b.body(parallel.0);
    let reduce = b.at_end(new_body).insert(
        NewOp::new(scf::REDUCE)
            .operands(&terms)
            .regions(terms.len()),
    );
    let arguments = [&parallel.induction_variables(&b)[..], &operands[3..]].concat();
    b.inline_block(body, &arguments, Position::Before(reduce));
    for (at, step) in steps.into_iter().enumerate() {
        let result = b.result(step);
        let ty = b.ty(terms[at]);
        let (combiner, pair) = b.open_region(reduce, at, &[ty, ty]);
        b.place(step, Position::End(combiner));
        b.set_operands(step, &pair);
        b.at_end(combiner).statement(scf::REDUCE_RETURN, &[result]);
    }
    let results: Values = b.results(parallel.0).collect();
    b.replace(op, &results);
}

/// For each value that `op` carries, the one op that folds a term into it.
fn folding_steps(ir: &Ir, op: Op) -> Option<Vec<Op>> {
    let suits = ir.kind(op) == scf::FOR
        && ir.results(op).len() != 0
        && ir.ty(ir.operand(op, 0)) == Type::INDEX
        && ir.attr(op, "unsignedCmp").is_none()
        && (Effects::READS | Effects::UNSPECULATABLE).contains(ir.effects(op));
    let body = suits.then(|| ir.body(op))?;
    let step = |(&before, &after): (&Value, &Value)| {
        let step = ir
            .defining_op(after)
            .filter(|&step| ir.users(before).eq([step]) && ir.uses(after).count() == 1)?;
        let may_reorder = match Combiner::of_op(ir.kind(step))? {
            Combiner::AddF | Combiner::MulF => ir
                .get::<FastMath>(step, "fastmath")?
                .contains(FastMath::REASSOC),
            _ => ir.attr(step, "overflowFlags").is_none(),
        };
        (may_reorder && ir.ty(after).as_vector().is_none()).then_some(step)
    };
    ir.arguments(body)[1..]
        .iter()
        .zip(ir.operands(ir.terminator(body)))
        .map(step)
        .collect()
}
