//! Constructs as plain FIR, for the host's one thread.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{acc, arith, omp};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Diagnostic, Ir, Op, Result, Traits, Value};

use super::{Host, build, clause, clauses};

impl Host<'_> {
    /// Replaces `op` with what it does, unless it only describes a clause. Those inside it are left
    /// for later.
    pub(super) fn run_in_order(&mut self, ir: &mut Ir, op: Op) -> Result<()> {
        if ir.is_erased(op) {
            return Ok(());
        }
        let b = &mut Builder::before(ir, op);
        match b.kind(op) {
            acc::PARALLEL | acc::SERIAL | acc::KERNELS => {
                self.privatize_openacc(b, op)?;
                splice_body(b, op, &[]);
            }
            acc::LOOP => {
                if b.results(op).len() != 0 {
                    return Err(Diagnostic::new(
                        b.loc,
                        "a `return` can't leave an OpenACC loop",
                    ));
                }
                self.privatize_openacc(b, op)?;
                let flags = b
                    .attr(op, "inclusiveUpperbound")
                    .and_then(Attr::as_dense_array);
                let is_inclusive = flags.is_some_and(|flags| !flags.contains(&0));
                loop_nest(b, op, ["lowerbound", "upperbound", "step"], is_inclusive)?;
            }
            omp::LOOP_NEST => {
                let is_inclusive = b.attr(op, "loop_inclusive").is_some();
                loop_nest(
                    b,
                    op,
                    ["loop_lower_bounds", "loop_upper_bounds", "loop_steps"],
                    is_inclusive,
                )?;
            }
            omp::CANONICAL_LOOP => {
                let count = b.named_operand(op, "tripCount");
                let control = [
                    b.int_like(0, count),
                    b.binary_int(arith::SUBI, count, 1),
                    b.int_like(1, count),
                ];
                let ty = b.ty(count);
                let index = build::enter_loop(b, control, ty);
                splice_body(b, op, &[index]);
            }
            omp::TASK if clause(b, op, "event_handle").is_some() => {
                return Err(Diagnostic::new(
                    b.loc,
                    "a task can't be detached: the host runs each at once, on one thread",
                ));
            }
            omp::TARGET
            | omp::TARGET_DATA
            | omp::TEAMS
            | omp::PARALLEL
            | omp::SINGLE
            | omp::SECTIONS
            | omp::TASK
            | omp::TASKGROUP => {
                self.privatize_openmp(b, op)?;
                self.count_level(b, op);
                splice_body(b, op, &[]);
            }
            _ if b.has(op, Traits::LOOP_WRAPPER) => {
                self.privatize_openmp(b, op)?;
                let position = b.position;
                b.children(op)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|inner| b.place(inner, position));
            }
            omp::MASKED => {
                if let Some(thread) = clause(b, op, "filtered_thread_id") {
                    let is_ours = b.cmpi_int(IntPredicate::Eq, thread, 0);
                    b.position = build::branches(b, is_ours)[0];
                }
                splice_body(b, op, &[]);
            }
            acc::DATA
            | acc::HOST_DATA
            | acc::DECLARE
            | acc::ATOMIC_CAPTURE
            | omp::ATOMIC_CAPTURE
            | omp::MASTER
            | omp::SECTION
            | omp::CRITICAL
            | omp::ORDERED_REGION
            | omp::WORKSHARE
            | omp::WORKDISTRIBUTE => {
                splice_body(b, op, &[]);
            }
            acc::ATOMIC_READ | omp::ATOMIC_READ => {
                let [from, to] = ["x", "v"].map(|field| b.named_operand(op, field));
                let value = build::load(b, from);
                build::store(b, value, to);
            }
            acc::ATOMIC_WRITE | omp::ATOMIC_WRITE => {
                let [value, to] = ["expr", "x"].map(|field| b.named_operand(op, field));
                build::store(b, value, to);
            }
            acc::ATOMIC_UPDATE | omp::ATOMIC_UPDATE => {
                let place = b.named_operand(op, "x");
                let region = b.region(op, 0);
                let old = build::load(b, place);
                build::splice(b, region, &[old])
                    .into_iter()
                    .for_each(|new| build::store(b, new, place));
            }
            omp::THREADPRIVATE => {
                let copy = b.result(op);
                let variable = b.operand(op, 0);
                b.replace_uses(copy, variable);
            }
            omp::BARRIER
            | omp::FLUSH
            | omp::TASKWAIT
            | omp::TASKYIELD
            | omp::ORDERED
            | omp::SCAN
            | omp::CANCEL
            | omp::CANCELLATION_POINT
            | omp::ALLOCATE_DIR
            | omp::NEW_CLI
            | omp::TILE
            | omp::UNROLL_HEURISTIC => {}
            _ => return Ok(()),
        }
        ir.erase(op);
        Ok(())
    }

    /// Keeps `omp_get_level` right.
    fn count_level(&mut self, b: &mut Builder, op: Op) {
        if b.kind(op) == omp::PARALLEL {
            for (change, position) in [(1, b.position), (-1, b.after(op))] {
                let b = &mut b.at(position);
                let change = build::int(b, change);
                self.calls.call(b, entry::NEST, [change]);
            }
        }
    }
}

fn splice_body(b: &mut Builder, op: Op, arguments: &[Value]) {
    let region = b.region(op, 0);
    build::splice(b, region, arguments);
}

/// `fields` are those of the lower bounds, the upper bounds and the steps. Without any, the body
/// has its own branches.
fn loop_nest(b: &mut Builder, op: Op, fields: [&str; 3], is_inclusive: bool) -> Result<()> {
    let [lowers, uppers, steps] = fields.map(|field| clauses(b, op, field));
    if !is_inclusive && !lowers.is_empty() {
        return Err(b.op_error(op, "must include its upper bound"));
    }
    let types = b.types(b.arguments(b.body(op)));
    let enter =
        |(level, ty)| build::enter_loop(b, [lowers[level], uppers[level], steps[level]], ty);
    let indices: Vec<Value> = types
        .into_iter()
        .take(lowers.len())
        .enumerate()
        .map(enter)
        .collect();
    splice_body(b, op, &indices);
    Ok(())
}
