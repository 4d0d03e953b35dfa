//! *Index-set splitting* for a reduction with a guarded tail.
//!
//! ```text
//! for i in share { if i < end { whole(i) } else { tail(i) } }
//! ```
//!
//! becomes
//!
//! ```text
//! for i in share below end { whole(i) }
//! for i in share from end  { tail(i) }
//! ```
//!
//! A thread of a reduction takes many iterations, and `batch-loads` can have their loads in flight
//! together only if no branch lies between them. Threads combine their results after both loops,
//! so the barriers of that stay in uniform control flow.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::{Block, Builder, Ir, Op, Value};

use crate::schedule::host;
use crate::schedule::loops::GUARDS_TAIL;

/// The iterations of a loop that take one way through its guard.
#[derive(Clone, Copy)]
pub(super) struct Side {
    /// What they run. It yields their contributions.
    pub(super) block: Block,
    pub(super) is_tail: bool,
    /// The induction variable that the guard tests, and the values of it that are on this side.
    pub(super) position: usize,
    pub(super) lower: Value,
    pub(super) trips: Value,
}

/// The two sides of `parallel`, a loop of the open compute region `region`, if it is all one guard.
pub(super) fn of(ir: &mut Ir, region: Op, parallel: scf::Parallel) -> Option<[Side; 2]> {
    let ops: Vec<Op> = ir.children(parallel.0).take(4).collect();
    let &[test, guard, terminator] = &ops[..] else {
        return None;
    };
    ir.attr(guard, GUARDS_TAIL)?;
    let is_all = ir.kind(guard) == scf::IF
        && ir.defined_by(scf::If(guard).condition(ir), arith::CMPI) == Some(test)
        && ir
            .results(guard)
            .eq(ir.operands(terminator).iter().copied());
    if !is_all {
        return None;
    }
    let [variable, end] = ir.operands(test).try_into().ok()?;
    let variables = parallel.induction_variables(ir);
    let position = variables.iter().position(|&it| it == variable)?;
    let [lower, upper, step] = parallel.bounds(ir)[position];
    let whole = scf::If(guard).then_block(ir);
    let tail = scf::If(guard).else_block(ir)?;
    if !host::hoist(ir, region, &[lower, end, upper, step]) {
        return None;
    }
    let mut b = Builder::before(ir, region);
    let mut side = |block, lower, upper| Side {
        block,
        is_tail: block == tail,
        position,
        lower,
        trips: b.trip_count([lower, upper, step]),
    };
    Some([side(whole, lower, end), side(tail, end, upper)])
}
