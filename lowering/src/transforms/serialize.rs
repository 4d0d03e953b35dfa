//! `serialize-parallel-loops`: a parallel loop inside a kernel is run in order by each thread that
//! reaches it.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Value, Values};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "serialize-parallel-loops",
    "Turns scf.parallel and scf.forall into scf.for",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, root: Op, _: &mut PassContext) -> Result<()> {
    for op in ir.collect(root, |op| {
        matches!(ir.kind(op), scf::PARALLEL | scf::FORALL)
    }) {
        let parallel = if ir.kind(op) == scf::FORALL {
            forall_to_parallel(ir, op)?
        } else {
            scf::Parallel(op)
        };
        serialize(ir, parallel);
    }
    Ok(())
}

pub(crate) fn serialize(ir: &mut Ir, parallel: scf::Parallel) {
    let bounds = parallel.bounds(ir);
    let initial = parallel.initial(ir);
    let results = nest(
        &mut Builder::before(ir, parallel.0),
        parallel,
        &bounds,
        &[],
        &initial,
    );
    ir.replace(parallel.0, &results);
}

fn nest(
    b: &mut Builder,
    parallel: scf::Parallel,
    bounds: &[Bounds],
    counters: &[Value],
    carried: &[Value],
) -> Values {
    if let Some(&next) = bounds.get(counters.len()) {
        return b.for_loop(next, carried, |b, counter, carried| {
            nest(
                b,
                parallel,
                bounds,
                &[counters, &[counter]].concat(),
                carried,
            )
        });
    }
    let body = b.body(parallel.0);
    let combiners = parallel.combiners(b);
    let position = b.position;
    // Out of the terminator, which goes with the body.
    for region in b.regions(b.terminator(body)) {
        b.take_blocks(region);
    }
    let contributions = b.inline_block(body, counters, position);
    let combine =
        |(at, combiner)| b.inline_block(combiner, &[carried[at], contributions[at]], position)[0];
    combiners.into_iter().enumerate().map(combine).collect()
}

pub(crate) fn forall_to_parallel(ir: &mut Ir, forall: Op) -> Result<scf::Parallel> {
    let body = ir.body(forall);
    if ir.results(forall).len() != 0 || ir.children(ir.terminator(body)).next().is_some() {
        return Err(ir
            .op_error(forall, "has tensor outputs, which are not supported")
            .with_help("bufferize it first"));
    }
    let mut b = Builder::before(ir, forall);
    let fields = [
        ("staticLowerBound", "dynamicLowerBound"),
        ("staticUpperBound", "dynamicUpperBound"),
        ("staticStep", "dynamicStep"),
    ];
    let [lower, upper, step] = fields.map(|(statics, dynamics)| -> Values {
        let statics = b
            .attr(forall, statics)
            .and_then(Attr::as_dense_array)
            .unwrap_or_default()
            .to_vec();
        let mut dynamics = Values::from(b.operand_group(forall, dynamics)).into_iter();
        statics
            .into_iter()
            .filter_map(|entry| {
                if entry == DYNAMIC {
                    dynamics.next()
                } else {
                    Some(b.index(entry))
                }
            })
            .collect()
    });
    let mut bounds: Vec<Bounds> = (0..lower.len())
        .map(|at| [lower[at], upper[at], step[at]])
        .collect();
    if bounds.is_empty() {
        bounds.push([0, 1, 1].map(|bound| b.index(bound)));
    }
    let parallel = scf::Parallel::create(&mut b, &bounds, &[]);
    let new_body = b.body(parallel.0);
    let counters = parallel.induction_variables(&b);
    b.inline_block(body, &counters[..lower.len()], Position::End(new_body));
    b.at_end(new_body).insert(NewOp::new(scf::REDUCE));
    for name in ["mapping", acc::PAR_DIMS] {
        if let Some(attr) = b.remove_attr(forall, name) {
            b.set_attr(parallel.0, name, attr);
        }
    }
    b.erase(forall);
    Ok(parallel)
}
