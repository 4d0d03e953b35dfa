//! `exit-loops-at-top`: lets no value that a loop reads from memory outlive its iteration.
//!
//! ```mlir
//! scf.while (%node = %start) ... {
//!   %parent = memref.load %parents[%node]
//!   %again = arith.cmpi ne, %parent, %node
//!   scf.condition(%again) %parent
//! ```
//!
//! becomes a loop that tests first:
//!
//! ```mlir
//! scf.while (%goes_on = %true, %carried = %start, %found = ...) ... {
//!   scf.condition(%goes_on) %carried, %found
//! } do {
//!   %parent = memref.load %parents[%node]
//!   %again = arith.cmpi ne, %parent, %node
//!   %next = scf.if %again ...             // the old loop's second block
//!   scf.yield %again, %next, %parent
//! ```
//!
//! Some software drivers run a loop until its last lane leaves, and give 0 for the loads and
//! atomics of the lanes that left before. Only loop-carried values are kept for each lane. So a
//! loop that reads before it tests carries the outcome into one more iteration, and leaves at the
//! start of that.

use gangplank_abi::Workarounds;
use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Type, Value, Values};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "exit-loops-at-top",
    "Moves the exit of a loop before its reads, where the driver would lose what they gave",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, gpu_module: Op, context: &mut PassContext) -> Result<()> {
    if context
        .target
        .rules_out(|it| it.works_around(Workarounds::LOOP_EXIT))
    {
        context.preserve_analyses();
        return Ok(());
    }
    let is_wanted = |op| {
        ir.kind(op) == scf::WHILE
            && is_at_risk(ir, op)
            && context.target.works_around(Workarounds::LOOP_EXIT)
    };
    for op in ir.collect(gpu_module, is_wanted) {
        exit_at_top(&mut Builder::before(ir, op), op);
    }
    Ok(())
}

/// A plain load counts even if the loop gives nothing, since the driver may merge it with an equal
/// one after the loop.
fn is_at_risk(ir: &Ir, op: Op) -> bool {
    let gives_results = ir.results(op).any(|result| ir.is_used(result));
    let mut reads = |inner| {
        gives_results && ir.own_effects(inner).contains(Effects::READS)
            || ir
                .accesses(inner)
                .any(|(access, _)| access == AccessKind::Read)
    };
    ir.results(op).all(|result| has_zero(ir.ty(result)))
        && ir
            .ops(scf::While(op).before(ir))
            .any(|first| reads(first) || ir.find(first, &mut reads).is_some())
}

pub(super) fn has_zero(ty: Type) -> bool {
    ty.is_int_or_index() || ty.is_float() || ty.as_vector().is_some()
}

pub(super) fn zero(b: &mut Builder, ty: Type) -> Value {
    let value = if ty.as_vector().is_some() {
        Attr::Dense(ty, [0].into())
    } else {
        Attr::Scalar(0, ty)
    };
    b.value(NewOp::new(arith::CONSTANT).attr("value", value).result(ty))
}

fn exit_at_top(b: &mut Builder, op: Op) {
    let before = scf::While(op).before(b);
    let after = scf::While(op).after(b);
    let carried_count = b.operands(op).len();
    let result_types = b.result_types(op);
    // Whether to go on, what was carried before, and the results.
    let mut initial = Values::from([b.bool(true)].as_slice());
    initial.extend_from_slice(b.operands(op));
    initial.extend(result_types.iter().map(|&ty| zero(b, ty)));
    let types = b.types(&initial);
    let new = NewOp::new(scf::WHILE).operands(&initial).regions(2);
    let new = b.insert(new.results(&types[1..]));

    let (test, state) = b.open_region(new, 0, &types);
    b.at_end(test).statement(scf::CONDITION, &state);

    let (body, state) = b.open_region(new, 1, &types[1..]);
    let carried = &state[..carried_count];
    let outcome = b.inline_block(before, carried, Position::End(body));
    let mut end = b.at_end(body);
    let go_on = |b: &mut Builder| {
        let here = b.position;
        b.inline_block(after, &outcome[1..], here)
    };
    let next = end.if_else(outcome[0], &types[1..][..carried_count], go_on, |_| {
        carried.into()
    });
    end.statement(scf::YIELD, &[&outcome[..1], &next, &outcome[1..]].concat());

    let results: Values = b.results(new).skip(carried_count).collect();
    b.replace(op, &results);
}
