//! Unrolls sequential loops, so that the accesses of their iterations can be merged.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::{Block, Builder, Ir, Mapping, Op, Traits, Value, Values};

const MOST_TRIPS: i64 = 9;
/// The most ops that one loop may turn into.
const MOST_OPS: i64 = 400;

/// Replaces the loops inside `root` that have few iterations by those iterations.
pub(super) fn short_loops(ir: &mut Ir, root: Op) {
    for op in ir
        .collect(root, |op| ir.kind(op) == scf::FOR)
        .into_iter()
        .rev()
    {
        let bounds = [0, 1, 2].map(|at| {
            ir.constant_int(ir.operand(op, at))
                .filter(|bound| (0..1 << 16).contains(bound))
        });
        let [Some(lower), Some(upper), Some(step @ 1..)] = bounds else {
            continue;
        };
        let counts = (lower..upper).step_by(step as usize);
        let ops = ir.collect(op, |_| true);
        let trips = counts.clone().count() as i64;
        let is_innermost = !ops.iter().any(|&inner| ir.has(inner, Traits::LOOP));
        if trips <= MOST_TRIPS && trips * ops.len() as i64 <= MOST_OPS && is_innermost {
            let body = ir.body(op);
            let initial = Values::from(&ir.operands(op)[3..]);
            let like = ir.operand(op, 0);
            let mut b = Builder::before(ir, op);
            let counters: Values = counts.map(|count| b.int_like(count, like)).collect();
            let results = repeat(&mut b, body, &counters, initial);
            ir.replace(op, &results);
        }
    }
}

/// For a loop with a step of 1, whose trip count is a multiple of `factor`.
pub(super) fn by(ir: &mut Ir, op: Op, factor: i64) {
    let body = ir.body(op);
    let operands = Values::from(ir.operands(op));
    let mut b = Builder::before(ir, op);
    let step = b.int_like(factor, operands[0]);
    let results = b.for_loop(
        [operands[0], operands[1], step],
        &operands[3..],
        |b, first, carried| {
            let counter = |offset| {
                let offset = b.int_like(offset, first);
                b.add(first, offset)
            };
            let counters: Values = (0..factor).map(counter).collect();
            repeat(b, body, &counters, carried.into())
        },
    );
    ir.replace(op, &results);
}

fn repeat(b: &mut Builder, body: Block, counters: &[Value], initial: Values) -> Values {
    let iteration = |carried: Values, &counter: &Value| {
        b.copy_block(
            body,
            &[&[counter], &carried[..]].concat(),
            &mut Mapping::default(),
        )
    };
    counters.iter().fold(initial, iteration)
}
