//! Constructs as plain FIR, for one thread of the host.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{acc, arith, omp};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Builder, Diagnostic, Ir, Op, OpKind, Position, Result, Traits, Value, Values,
};

use super::Host;
use crate::fir::{build, clause, clauses};

/// With one thread, these constructs are just their bodies.
const TRANSPARENT: [OpKind; 11] = [
    acc::DATA,
    acc::HOST_DATA,
    acc::DECLARE,
    acc::ATOMIC_CAPTURE,
    omp::ATOMIC_CAPTURE,
    omp::MASTER,
    omp::SECTION,
    omp::CRITICAL,
    omp::ORDERED_REGION,
    omp::WORKSHARE,
    omp::WORKDISTRIBUTE,
];

/// With one thread, these directives do nothing.
const IDLE: [OpKind; 12] = [
    omp::BARRIER,
    omp::FLUSH,
    omp::TASKWAIT,
    omp::TASKYIELD,
    omp::ORDERED,
    omp::SCAN,
    omp::CANCEL,
    omp::CANCELLATION_POINT,
    omp::ALLOCATE_DIR,
    omp::NEW_CLI,
    omp::TILE,
    omp::UNROLL_HEURISTIC,
];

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
            acc::LOOP => self.openacc_loop(b, op)?,
            omp::TARGET | omp::TARGET_DATA | omp::TEAMS | omp::PARALLEL => self.construct(b, op)?,
            omp::SINGLE | omp::SECTIONS | omp::TASK | omp::TASKGROUP => self.construct(b, op)?,
            omp::LOOP_NEST => {
                let fields = ["loop_lower_bounds", "loop_upper_bounds", "loop_steps"];
                loop_nest(b, op, fields, b.attr(op, "loop_inclusive").is_some())?;
            }
            omp::CANONICAL_LOOP => canonical_loop(b, op),
            _ if b.has(op, Traits::LOOP_WRAPPER) => self.loop_wrapper(b, op)?,
            omp::MASKED => masked(b, op),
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
                let old = build::load(b, place);
                for new in splice_body(b, op, &[old]) {
                    build::store(b, new, place);
                }
            }
            omp::THREADPRIVATE => ir.replace_uses(ir.result(op), ir.operand(op, 0)),
            kind if TRANSPARENT.contains(&kind) => drop(splice_body(b, op, &[])),
            kind if IDLE.contains(&kind) => {}
            _ => return Ok(()),
        }
        ir.erase(op);
        Ok(())
    }

    fn openacc_loop(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        if b.results(op).len() != 0 {
            let message = "a `return` can't leave an OpenACC loop";
            return Err(Diagnostic::new(b.loc, message));
        }
        self.privatize_openacc(b, op)?;
        let flags = b.attr(op, "inclusiveUpperbound");
        let flags = flags.and_then(Attr::as_dense_array);
        let is_inclusive = flags.is_some_and(|flags| !flags.contains(&0));
        loop_nest(b, op, ["lowerbound", "upperbound", "step"], is_inclusive)
    }

    fn loop_wrapper(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        self.privatize_openmp(b, op)?;
        for inner in b.children(op).collect::<Vec<_>>() {
            b.place(inner, Position::Before(op));
        }
        Ok(())
    }

    /// An OpenMP construct that may have private variables.
    fn construct(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        if clause(b, op, "event_handle").is_some() {
            let message = "a task can't be detached: the host runs each at once, on one thread";
            return Err(Diagnostic::new(b.loc, message));
        }
        self.privatize_openmp(b, op)?;
        // The runtime counts the levels for `omp_get_level`.
        if b.kind(op) == omp::PARALLEL {
            for (change, position) in [(1, b.position), (-1, b.after(op))] {
                let b = &mut b.at(position);
                let change = build::int(b, change);
                self.calls.call(b, entry::NEST, [change]);
            }
        }
        splice_body(b, op, &[]);
        Ok(())
    }
}

fn splice_body(b: &mut Builder, op: Op, arguments: &[Value]) -> Values {
    build::splice(b, b.region(op, 0), arguments)
}

fn masked(b: &mut Builder, op: Op) {
    if let Some(thread) = clause(b, op, "filtered_thread_id") {
        let is_ours = b.cmpi_int(IntPredicate::Eq, thread, 0);
        b.position = build::branches(b, is_ours)[0];
    }
    splice_body(b, op, &[]);
}

fn canonical_loop(b: &mut Builder, op: Op) {
    let count = b.named_operand(op, "tripCount");
    let first = b.int_like(0, count);
    let last = b.binary_int(arith::SUBI, count, 1);
    let step = b.int_like(1, count);
    let index = build::enter_loop(b, [first, last, step], b.ty(count));
    splice_body(b, op, &[index]);
}

/// `fields` are those of the lower bounds, the upper bounds and the steps. Without any, the body
/// has its own branches.
fn loop_nest(b: &mut Builder, op: Op, fields: [&str; 3], is_inclusive: bool) -> Result<()> {
    let [lowers, uppers, steps] = fields.map(|field| clauses(b, op, field));
    if !is_inclusive && !lowers.is_empty() {
        return Err(b.op_error(op, "must include its upper bound"));
    }
    let types = b.types(b.arguments(b.body(op)));
    let mut indices = Values::new();
    for (level, ty) in (0..lowers.len()).zip(types) {
        let bounds = [lowers[level], uppers[level], steps[level]];
        indices.push(build::enter_loop(b, bounds, ty));
    }
    splice_body(b, op, &indices);
    Ok(())
}
