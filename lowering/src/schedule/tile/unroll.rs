//! Unrolls sequential loops, so that the accesses of their iterations can be merged.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::{Block, Builder, Ir, Mapping, Op, Traits, Value, Values};

const MOST_TRIPS: i64 = 9;
/// The most ops that one loop may turn into.
const MOST_OPS: i64 = 400;

/// Replaces the loops inside `root` that have few iterations by those iterations.
pub(super) fn short_loops(ir: &mut Ir, root: Op) {
    let loops = ir.collect(root, |op| ir.kind(op) == scf::FOR);
    for op in loops.into_iter().rev() {
        let small = |bound| {
            ir.constant_int(bound)
                .filter(|it| (0..1 << 16).contains(it))
        };
        let bounds = scf::For(op).bounds(ir).map(small);
        let [Some(lower), Some(upper), Some(step @ 1..)] = bounds else {
            continue;
        };
        let counts = (lower..upper).step_by(step as usize);
        let ops = ir.collect(op, |_| true);
        let trips = counts.clone().count() as i64;
        let is_innermost = !ops.iter().any(|&inner| ir.has(inner, Traits::LOOP));
        if trips <= MOST_TRIPS && trips * ops.len() as i64 <= MOST_OPS && is_innermost {
            let body = ir.body(op);
            let initial = Values::from(scf::For(op).initial(ir));
            let like = scf::For(op).induction_variable(ir);
            let mut b = Builder::before(ir, op);
            let variables: Values = counts.map(|count| b.int_like(count, like)).collect();
            let results = repeat(&mut b, body, &variables, initial);
            ir.replace(op, &results);
        }
    }
}

/// Unrolls a loop whose step is 1, and whose trip count is a multiple of `factor`.
pub(super) fn by(ir: &mut Ir, for_op: scf::For, factor: i64) {
    let body = ir.body(for_op.0);
    let [lower, upper, _] = for_op.bounds(ir);
    let initial = Values::from(for_op.initial(ir));
    let mut b = Builder::before(ir, for_op.0);
    let step = b.int_like(factor, lower);
    let results = b.for_loop([lower, upper, step], &initial, |b, first, carried| {
        let variable = |offset| b.binary_int(arith::ADDI, first, offset);
        let variables: Values = (0..factor).map(variable).collect();
        repeat(b, body, &variables, carried.into())
    });
    ir.replace(for_op.0, &results);
}

/// Copies `body` once for each of `variables`, and gives what the last copy yields.
fn repeat(b: &mut Builder, body: Block, variables: &[Value], mut carried: Values) -> Values {
    for &variable in variables {
        carried.insert(0, variable);
        carried = b.copy_block(body, &carried, &mut Mapping::default());
    }
    carried
}
