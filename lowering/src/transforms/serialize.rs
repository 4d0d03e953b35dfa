//! `serialize-parallel-loops`: a parallel loop inside a kernel is run in order by each thread that
//! reaches it.
//!
//! ```mlir
//! %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
//!   %x = memref.load %a[%i] : memref<?xf32>
//!   scf.reduce(%x : f32) {
//!   ^bb0(%lhs: f32, %rhs: f32):
//!     %both = arith.addf %lhs, %rhs : f32
//!     scf.reduce.return %both : f32
//!   }
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %zero) -> (f32) {
//!   %x = memref.load %a[%i] : memref<?xf32>
//!   %both = arith.addf %so_far, %x : f32  // the reduction's combiner, inlined
//!   scf.yield %both : f32
//! }
//! ```
//!
//! Each reduction becomes a loop-carried value.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{acc, scf};
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Result, Value, Values};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "serialize-parallel-loops",
    "Turns scf.parallel and scf.forall into scf.for",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, root: Op, context: &mut PassContext) -> Result<()> {
    if !context.has_work(ir, root, |it| it.has_any(&[scf::PARALLEL, scf::FORALL])) {
        return Ok(());
    }
    let is_parallel = |op| matches!(ir.kind(op), scf::PARALLEL | scf::FORALL);
    for op in ir.collect(root, is_parallel) {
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
    let initial = parallel.initial(ir);
    let b = &mut Builder::before(ir, parallel.0);
    let results = nest(b, parallel, &[], &initial);
    ir.replace(parallel.0, &results);
}

/// Builds a loop for each induction variable that is not yet among `variables`, around the body.
fn nest(
    b: &mut Builder,
    parallel: scf::Parallel,
    variables: &[Value],
    carried: &[Value],
) -> Values {
    if let Some(&bounds) = parallel.bounds(b).get(variables.len()) {
        return b.for_loop(bounds, carried, |b, variable, carried| {
            nest(b, parallel, &[variables, &[variable]].concat(), carried)
        });
    }
    let body = b.body(parallel.0);
    let combiners = parallel.combiners(b);
    let position = b.position;
    // The combiners must leave the terminator, which inlining the body erases.
    for region in b.regions(b.terminator(body)) {
        b.take_blocks(region);
    }
    let contributions = b.inline_block(body, variables, position);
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
    let [lower, upper, step] = fields.map(|(fixed, dynamic)| b.mixed_list(forall, fixed, dynamic));
    let mut bounds: Vec<Bounds> = (0..lower.len())
        .map(|at| [lower[at], upper[at], step[at]])
        .collect();
    if bounds.is_empty() {
        bounds.push([0, 1, 1].map(|bound| b.index(bound)));
    }
    let parallel = scf::Parallel::create(&mut b, &bounds, &[]);
    let new_body = b.body(parallel.0);
    let variables = parallel.induction_variables(&b);
    b.inline_block(body, &variables[..lower.len()], Position::End(new_body));
    b.at_end(new_body).insert(NewOp::new(scf::REDUCE));
    for name in ["mapping", acc::PAR_DIMS] {
        if let Some(attr) = b.remove_attr(forall, name) {
            b.set_attr(parallel.0, name, attr);
        }
    }
    b.erase(forall);
    Ok(parallel)
}
