//! Estimates whether a nest is faster on the device than on the host.
//!
//! Time is counted in ops of the host's interpreter. The *work* of a nest is all its ops, which is
//! the host's time. Its *span* is the ops of its longest thread, summed over its launches, which is
//! the time of a device with threads to spare. Each figure is an `i64` that the host works out
//! before the nest, and so is a constant if the sizes are.
//!
//! The numbers are rough, and have not been timed on hardware.

use gangplank_frontend::dialects::{acc, arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Traits, Type, Value};

use super::report::Reason;
use super::trial::Trial;
use super::trips::most_trips;
use crate::analysis::flow::induction_bounds;

/// Less work than this doesn't repay a first launch, with its transfers and its wait.
const LEAST_WORK: i64 = 1 << 16;
/// The same for a nest that on the host would cause transfers and a wait itself.
const LEAST_WORK_BETWEEN_LAUNCHES: i64 = 1 << 11;
/// What one more launch costs, and how many launches a wait for a result is worth.
const LAUNCH: i64 = 1 << 9;
const LAUNCHES_PER_WAIT: i64 = 8;
/// The device must promise to be this many times faster, as one thread is slower than the host.
const MARGIN: i64 = 3;
/// The iterations of a loop that only the data ends.
const UNKNOWN_TRIPS: i64 = 16;
/// The threads that share a parallel loop inside another.
const THREADS_PER_ROW: i64 = 32;
/// The rounds of all its loops that a thread can run on any driver: half the cap of those with one.
pub(super) const MAX_ROUNDS: i64 = 1 << 15;
/// Elsewhere the limit is the system's, which kills a kernel after about two seconds.
const MAX_ROUNDS_WITHOUT_CAP: i64 = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Cost {
    work: Value,
    /// This includes the launches themselves.
    span: Value,
    /// The most rounds of loops that one thread runs. The test that ends a loop is one.
    rounds: Value,
}

/// Who runs an op.
#[derive(Clone, Copy, PartialEq)]
enum Runner {
    Host,
    OneThread,
    EachThread,
}

impl Cost {
    /// For a nest that has its compute regions.
    pub(super) fn of(ir: &mut Ir, trial: Trial) -> Result<Self, Reason> {
        inside(ir, trial, trial.body, Runner::Host)
    }

    pub(super) fn is_large(self, ir: &mut Ir, trial: Trial, is_between_launches: bool) -> Value {
        let least = if is_between_launches {
            LEAST_WORK_BETWEEN_LAUNCHES
        } else {
            LEAST_WORK
        };
        trial.host(ir).cmpi_int(IntPredicate::Sge, self.work, least)
    }

    pub(super) fn gains(self, ir: &mut Ir, trial: Trial) -> Value {
        let mut b = trial.host(ir);
        let device = b.binary_int(arith::MULI, self.span, MARGIN);
        b.cmpi(IntPredicate::Sle, device, self.work)
    }

    /// Whether every thread is sure to get to its end.
    pub(super) fn fits(self, ir: &mut Ir, trial: Trial) -> Value {
        let mut b = trial.host(ir);
        let is_short = b.cmpi_int(IntPredicate::Sle, self.rounds, MAX_ROUNDS);
        let ends_in_time = b.cmpi_int(IntPredicate::Sle, self.rounds, MAX_ROUNDS_WITHOUT_CAP);
        let has_cap = b.op(gangplank::HAS_LOOP_CAP, &[], Type::I1);
        let has_no_cap = b.not(has_cap);
        let may_be_long = b.and(has_no_cap, ends_in_time);
        b.or(is_short, may_be_long)
    }

    /// The cost of a sequential loop with this body.
    fn repeated(self, b: &mut Builder, trips: Value, runner: Runner) -> Self {
        let [tests, each] = [trips, self.rounds].map(|it| b.binary_int(arith::ADDI, it, 1));
        Self {
            work: b.mul(self.work, trips),
            span: b.mul(self.span, trips),
            rounds: match runner {
                Runner::Host => self.rounds,
                _ => b.mul(tests, each),
            },
        }
    }
}

/// The rounds that one thread spends on an iteration of `op`.
pub(super) fn rounds_inside(ir: &mut Ir, trial: Trial, op: Op) -> Value {
    match inside(ir, trial, op, Runner::EachThread) {
        Ok(cost) => cost.rounds,
        Err(_) => unreachable!("only a single thread's loops must be counted"),
    }
}

/// The cost of running what is inside `parent` once. Both sides of a branch count.
fn inside(ir: &mut Ir, trial: Trial, parent: Op, runner: Runner) -> Result<Cost, Reason> {
    let (nested, plain): (Vec<Op>, Vec<Op>) = ir
        .children(parent)
        .partition(|&op| ir.regions(op).len() != 0);
    let mut b = trial.host(ir);
    let ops = b.int(plain.len() as i64, Type::I64);
    let mut total = Cost {
        work: ops,
        span: ops,
        rounds: b.int(0, Type::I64),
    };
    for op in nested {
        let cost = of_op(ir, trial, op, runner)?;
        let has_own_threads = match runner {
            Runner::Host => true,
            Runner::OneThread => ir.kind(op) == scf::PARALLEL,
            Runner::EachThread => false,
        };
        let mut b = trial.host(ir);
        let join = if has_own_threads {
            arith::MAXSI
        } else {
            arith::ADDI
        };
        total = Cost {
            work: b.add(total.work, cost.work),
            span: b.add(total.span, cost.span),
            rounds: b.binary(join, total.rounds, cost.rounds),
        };
    }
    Ok(total)
}

fn of_op(ir: &mut Ir, trial: Trial, op: Op, runner: Runner) -> Result<Cost, Reason> {
    if ir.kind(op) == acc::COMPUTE_REGION {
        let mut cost = inside(ir, trial, op, Runner::OneThread)?;
        let loops = ir.children(op).filter(|&op| ir.has(op, Traits::LOOP));
        let waits = i64::from(ir.results(op).len() != 0);
        // The first wait is one that the host would have had in any case.
        let waits = if ir.parent_op(op) == Some(trial.body) {
            0
        } else {
            waits
        };
        let launches = loops.count().max(1) as i64 + waits * LAUNCHES_PER_WAIT;
        cost.span = trial
            .host(ir)
            .binary_int(arith::ADDI, cost.span, launches * LAUNCH);
        return Ok(cost);
    }
    if !ir.has(op, Traits::LOOP) {
        return inside(ir, trial, op, runner);
    }
    let is_parallel = ir.kind(op) == scf::PARALLEL;
    let trips = match iterations(ir, trial, op) {
        Some(trips) => trips,
        None if runner == Runner::OneThread && !is_parallel => {
            return Err(Reason::at(
                "only the data could tell the length of the loop",
                ir.loc(op),
            ));
        }
        None => trial.host(ir).int(UNKNOWN_TRIPS, Type::I64),
    };
    let body = inside(
        ir,
        trial,
        op,
        if is_parallel {
            Runner::EachThread
        } else {
            runner
        },
    )?;
    let mut b = trial.host(ir);
    let mut cost = body.repeated(&mut b, trips, runner);
    if is_parallel && runner == Runner::EachThread {
        let turns = b.binary_int(arith::CEILDIVSI, trips, THREADS_PER_ROW);
        cost.span = b.mul(body.span, turns);
    } else if is_parallel {
        cost.span = body.span;
        cost.rounds = body.rounds;
    }
    Ok(cost)
}

fn iterations(ir: &mut Ir, trial: Trial, op: Op) -> Option<Value> {
    let mut product = None;
    for bounds in induction_bounds(ir, op) {
        let trips = most_trips(ir, trial, bounds)?;
        product = Some(product.map_or(trips, |so_far| trial.host(ir).mul(so_far, trips)));
    }
    product
}
