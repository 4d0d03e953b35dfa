//! Reduction recognition: finds the sequential loops that only fold values with an operation that
//! may be reassociated, so that their iterations can run in any order.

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
    let bounds = scf::For(op).bounds(ir);
    let initial = Values::from(scf::For(op).initial(ir));
    let term = |(&step, &carried): (&Op, &Value)| match *ir.operands(step) {
        [lhs, rhs] if lhs == carried => rhs,
        [lhs, _] => lhs,
        _ => unreachable!("a combiner has two operands"),
    };
    let terms: Values = steps
        .iter()
        .zip(scf::For(op).carried(ir))
        .map(term)
        .collect();
    let mut b = Builder::before(ir, op);
    let parallel = scf::Parallel::create(&mut b, &[bounds], &initial);
    let new_body = b.body(parallel.0);
    let reduce = NewOp::new(scf::REDUCE).operands(&terms);
    let reduce = b.at_end(new_body).insert(reduce.regions(terms.len()));
    let arguments = [&parallel.induction_variables(&b)[..], &initial].concat();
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
    let for_op = scf::For(op);
    let suits = ir.kind(op) == scf::FOR
        && ir.results(op).len() != 0
        && ir.ty(for_op.induction_variable(ir)) == Type::INDEX
        && !for_op.is_unsigned(ir)
        && (Effects::READS | Effects::UNSPECULATABLE).contains(ir.effects(op));
    if !suits {
        return None;
    }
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
    let carried = for_op.carried(ir).iter();
    carried.zip(for_op.yielded(ir)).map(step).collect()
}
