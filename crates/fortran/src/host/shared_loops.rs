//! Shares the loops of a region among the host's threads.
//!
//! The passes have decided for the device which loops are parallel, and which variables need copies
//! for that. Each such loop gets a team, and each thread runs one stretch of it:
//!
//! ```text
//!                            omp.parallel {
//!                              s' = 0; t' = t
//! loop i = 1, n {              loop i = (this thread's first), (its last) {
//!   t = a(i); s = s + t   =>     t' = a(i); s' = s' + t'
//! }                            }
//!                              omp.critical { s = s + s' }
//!                            }
//! ```
//!
//! The loop itself then becomes plain FIR, as it does for one thread.

use gangplank_abi::entry;
use gangplank_frontend::dialects::omp::{self, LoopWrapper};
use gangplank_frontend::dialects::{Dialect, acc, arith};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Traits, Type, Value};
use gangplank_lowering::directives::verdicts::{Role, Verdict};
use gangplank_lowering::transforms::combiner::Combiner;

use super::lifetimes::declarations;
use super::private::is_optional;
use super::threads::{asks_about_threads, enclose, team_of};
use super::variable::declaration;
use super::{Host, Offload};
use crate::fir::{self, Sources, build, clause, clauses};

/// A shorter loop with no other inside is done before a team has started.
const MIN_TRIPS: i64 = 2048;

pub struct ParallelLoop {
    /// Its file, and its offset there.
    pub place: Option<(String, usize)>,
    pub verdict: Verdict,
}

/// A loop of any dialect.
struct Candidate {
    /// The op that has its clauses, and the one that has its bounds.
    outer: Op,
    inner: Op,
    /// The fields of the first values, the last values and the steps.
    fields: [&'static str; 3],
}

impl Candidate {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let (inner, fields) = match ir.kind(op) {
            acc::LOOP => (op, ["lowerbound", "upperbound", "step"]),
            fir::DO_LOOP if ir.attr(op, "unordered").is_some() => {
                (op, ["lowerBound", "upperBound", "step"])
            }
            fir::DO_CONCURRENT => (
                ir.last_op(ir.body(op))?,
                ["lowerBound", "upperBound", "step"],
            ),
            _ if ir.has(op, Traits::LOOP_WRAPPER) => {
                let fields = ["loop_lower_bounds", "loop_upper_bounds", "loop_steps"];
                (LoopWrapper(op).wrapped_loop(ir), fields)
            }
            _ => return None,
        };
        let is_plain = ir.results(op).len() == 0
            && clause(ir, inner, fields[0]).is_some()
            && !ir.has(ir.parent_op(op)?, Traits::LOOP_WRAPPER);
        is_plain.then_some(Self {
            outer: op,
            inner,
            fields,
        })
    }

    /// The ops that give the items of its OpenACC clauses, and then itself.
    fn with_clauses(&self, ir: &Ir) -> Vec<Op> {
        let fields = [
            "privateOperands",
            "firstprivateOperands",
            "reductionOperands",
        ];
        let items = fields
            .into_iter()
            .flat_map(|it| clauses(ir, self.outer, it));
        let ops = items.filter_map(|item| ir.defining_op(item));
        ops.chain([self.outer]).collect()
    }
}

/// A variable of which each thread needs a copy.
struct Copied {
    /// The values that stand for it in the loop.
    names: Vec<Value>,
    role: Role,
}

/// Whether `op` would tell that threads run it, or must keep its order.
fn needs_one_thread(ir: &Ir, op: Op, candidate: Op) -> bool {
    let is_called = !ir.is_inside(op, candidate);
    ir.name(op).contains(".atomic.")
        || ir.kind(op) == omp::CRITICAL
        || ir.has(op, Traits::LAUNCH)
        || is_called && ir.kind(op).dialect() == Dialect::Omp
        || clause(ir, op, "linear_vars").is_some()
        || asks_about_threads(ir, op)
        || fir::callee(ir, op).is_some_and(|name| name.starts_with("_FortranAio"))
}

impl Host<'_> {
    /// Gives the ops that are for flang to compile.
    pub(super) fn share_loops(&mut self, ir: &mut Ir, offloads: &[Offload]) -> Result<Vec<Op>> {
        let mut sources = Sources::default();
        let mut added = Vec::new();
        for offload in offloads.iter().filter(|offload| !offload.loops.is_empty()) {
            for op in ir.collect(offload.construct, |op| Candidate::of(ir, op).is_some()) {
                let candidate = Candidate::of(ir, op).expect("it was just found");
                let loc = sources.locate(ir, ir.loc(candidate.inner));
                let place = sources.place(loc);
                let found = offload
                    .loops
                    .iter()
                    .find(|it| place.is_some() && it.place == place);
                let is_shared = ir.ancestors(op).any(|outer| added.contains(&outer));
                let (Some(found), false) = (found, is_shared) else {
                    continue;
                };
                if clause(ir, op, "linear_vars").is_none()
                    && !self.reaches(ir, op, |inner| needs_one_thread(ir, inner, op))
                    && let Some((copies, temporaries)) = self.copies(ir, &candidate, &found.verdict)
                {
                    added.extend(self.share(ir, &candidate, &copies, &temporaries)?);
                }
            }
        }
        Ok(added)
    }

    /// The variables that the verdict names, and flang's temporaries, which it allocates outside
    /// the loop. `None` unless that accounts for all.
    fn copies(
        &self,
        ir: &Ir,
        candidate: &Candidate,
        verdict: &Verdict,
    ) -> Option<(Vec<Copied>, Vec<Op>)> {
        let own = candidate.with_clauses(ir);
        let is_within = |op| own.iter().any(|&it| op == it || ir.is_inside(op, it));
        let mut used: Vec<Value> = Vec::new();
        for &op in &own {
            for value in [ir.operands(op), &ir.captures(op)].concat() {
                let is_address = self.types.of(ir.ty(value)).target().is_some();
                let is_own = ir.defining_op(value).is_some_and(is_within);
                if is_address && !is_own && !used.contains(&value) {
                    used.push(value);
                }
            }
        }
        let has_calls = ir.any_inside(candidate.outer, |op| {
            fir::callee(ir, op).is_some_and(|name| name.starts_with("_Q"))
        });
        let mut copies = Vec::new();
        for (name, role) in verdict {
            let is_named = |op| fir::declared_name(ir, op) == name;
            let is_part = |&mut value: &mut Value| declarations(ir, value).any(is_named);
            let names: Vec<Value> = used.extract_if(.., is_part).collect();
            let is_inner = |op| ir.kind(op) == fir::DECLARE && is_named(op);
            let is_copied = |copy: &(&String, Copied)| copy.0 == name;
            if let Some(&first) = names.first() {
                let is_whole = |&value: &Value| {
                    ir.ty(value) == ir.ty(first) && declaration(ir, value).is_some_and(is_named)
                };
                let is_number = self.is_scalar(ir, first) && !is_optional(ir, first);
                let has_one_number = fir::scalar(self.types.of(ir.ty(first)).data()).is_some();
                if !names.iter().all(is_whole)
                    || *role != Role::Private && !(is_number && has_one_number)
                    || has_calls && is_seen_by_callees(ir, first)
                {
                    return None;
                }
                copies.push((name, Copied { names, role: *role }));
            } else if !name.is_empty()
                && !copies.iter().any(is_copied)
                && !ir.any_inside(candidate.outer, is_inner)
            {
                return None;
            }
        }
        let mut temporaries = Vec::new();
        for value in used {
            let alloca = ir.defined_by(value, fir::ALLOCA);
            let is_stored = |store| fir::stored_to(ir, store) == value && is_within(store);
            match alloca.filter(|&op| ir.operands(op).is_empty()) {
                Some(alloca) if ir.users(value).all(is_within) => temporaries.push(alloca),
                _ if alloca.is_some() || fir::users(ir, value, fir::STORE).any(is_stored) => {
                    return None;
                }
                _ => {}
            }
        }
        Some((copies.into_iter().map(|it| it.1).collect(), temporaries))
    }

    fn share(
        &mut self,
        ir: &mut Ir,
        candidate: &Candidate,
        copies: &[Copied],
        temporaries: &[Op],
    ) -> Result<Vec<Op>> {
        let &Candidate {
            outer,
            inner,
            fields,
        } = candidate;
        let b = &mut Builder::before(ir, outer);
        let given = fields.map(|field| clauses(b, inner, field)[0]);
        let [first, last, step] = given.map(|bound| fir::convert(b, bound, Type::I64));
        let trips = build::trip_count(b, [first, last, step]);
        let count = self.team_size(b, candidate, trips);
        // The last thread may store these before another has started.
        let mut first_values = Vec::new();
        for copy in copies {
            let is_kept = copy.role == Role::LastPrivate;
            first_values.push(is_kept.then(|| build::load(b, copy.names[0])));
        }
        let moved = [temporaries, &candidate.with_clauses(b)].concat();
        let team = enclose(b, team_of(count), &moved);
        let end = Position::Before(b.terminator(b.body(team)));
        let mut added = vec![team];

        b.position = Position::Before(moved[temporaries.len()]);
        let [thread, threads] =
            ["omp_get_thread_num", "omp_get_num_threads"].map(|name| self.ask(b, name));
        let next = b.binary_int(arith::ADDI, thread, 1);
        let [from, to] = [thread, next].map(|number| {
            let scaled = b.mul(trips, number);
            b.binary(arith::DIVSI, scaled, threads)
        });
        let until = b.binary_int(arith::SUBI, to, 1);
        for (field, done) in fields.into_iter().zip([from, until]) {
            let distance = b.mul(done, step);
            let bound = b.add(first, distance);
            let mut bounds = clauses(b, inner, field);
            let ty = b.ty(bounds[0]);
            bounds[0] = fir::convert(b, bound, ty);
            b.set_operand_group(inner, field, &bounds);
        }
        let has_last = [
            b.cmpi(IntPredicate::Eq, to, trips),
            b.cmpi(IntPredicate::Slt, from, to),
        ];
        let has_last = b.all(has_last);
        for (copied, first_value) in copies.iter().zip(first_values) {
            let variable = copied.names[0];
            let uses: Vec<_> = copied
                .names
                .iter()
                .flat_map(|&it| b.uses_inside(it, team))
                .collect();
            let is_read = copied.role == Role::Private && self.is_scalar(b, variable);
            let copy = self.private_copy(b, outer, variable, is_read)?;
            for user in uses {
                b.set_operand(user.op, user.index, copy);
            }
            if let Some(value) = first_value {
                build::store(b, value, copy);
                let then = build::branches(&mut b.at(end), has_last)[0];
                build::store(&mut b.at(then), copy, variable);
            } else if let Role::Reduced(combiner) = copied.role {
                added.push(self.reduce(b, end, combiner, variable, copy));
            }
        }
        Ok(added)
    }

    /// An `i32`, which is 1 if the loop is not worth more.
    fn team_size(&mut self, b: &mut Builder, candidate: &Candidate, trips: Value) -> Value {
        let is_heavy = clauses(b, candidate.inner, candidate.fields[0]).len() > 1
            || b.any_inside(candidate.inner, |op| {
                matches!(b.kind(op), fir::DO_LOOP | fir::CALL | fir::DO_CONCURRENT)
                    || b.has(op, Traits::LOOP)
                    || !b.successors(op).is_empty()
            });
        let least = if is_heavy { 2 } else { MIN_TRIPS };
        let is_worth_it = b.cmpi_int(IntPredicate::Sge, trips, least);
        let offered = self.ask(b, "omp_get_max_threads");
        let count = self.calls.value(b, entry::HOST_THREADS, [offered]);
        let one = build::int(b, 1);
        let count = b.select(is_worth_it, count, one);
        fir::convert(b, count, Type::I32)
    }

    /// What a routine of the OpenMP library gives, as an `i64`.
    fn ask(&mut self, b: &mut Builder, routine: &str) -> Value {
        let call = self.calls.call_symbol(b, routine, &[], &[Type::I32]);
        let answer = b.result(call);
        build::word(b, answer)
    }

    /// Starts `copy` at the builder's position, and adds it to `variable` at `end`. Gives the
    /// `omp.critical` that does so.
    fn reduce(
        &mut self,
        b: &mut Builder,
        end: Position,
        combiner: Combiner,
        variable: Value,
        copy: Value,
    ) -> Op {
        let ty = fir::scalar(self.types.of(b.ty(variable)).data()).expect("it is a number");
        let identity = build::identity(b, combiner, ty);
        build::store(b, identity, copy);
        let lock = Attr::symbol(&[&self.reduction_lock(b)]);
        let critical = NewOp::new(omp::CRITICAL).attr("name", lock);
        let critical = enclose(&mut b.at(end), critical, &[]);
        let inside = b.start(b.body(critical));
        let b = &mut b.at(inside);
        let [total, part] = [variable, copy].map(|address| {
            let value = build::load(b, address);
            fir::convert(b, value, ty)
        });
        let total = combiner.apply(b, total, part);
        build::store(b, total, variable);
        critical
    }

    /// The name of a lock that is not the program's, since the region may be inside one of those.
    fn reduction_lock(&mut self, ir: &mut Ir) -> String {
        let name = "gangplank.reduction".to_owned();
        if !self.symbols.contains_key(&name) {
            let new = NewOp::new(omp::CRITICAL_DECLARE).attr("sym_name", Attr::string(&name));
            self.symbols
                .insert(name.clone(), self.calls.define(ir, new));
        }
        name
    }
}

/// Whether a procedure can reach the variable without being passed it, and so would miss its copy.
fn is_seen_by_callees(ir: &Ir, variable: Value) -> bool {
    let is_local = |declare| {
        let memory = ir.named_operand(declare, "memref");
        let is_in_block = !ir.operand_group(declare, "storage").is_empty();
        ir.defined_by(memory, fir::ADDRESS_OF).is_none()
            && !is_in_block
            && !fir::declares(ir, declare, "internal_assoc")
            && !fir::declares(ir, declare, "host_assoc")
    };
    !declaration(ir, variable).is_some_and(is_local)
}
