//! Makes each outermost `do concurrent` a compute construct.
//!
//! ```text
//! fir.do_concurrent {              acc.kernels {
//!   fir.do_concurrent.loop ...  =>   fir.do_concurrent { fir.do_concurrent.loop ... }
//! }                                } attributes {gangplank.concurrent}
//! ```
//!
//! The loop itself stays as flang wrote it, which is the host's version. No directive demands a
//! device for it, so a loop that the device can't run is no error.

mod branching;

use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Traits, Value};

use crate::fir;

/// On an `acc.kernels`: it stands for a `do concurrent`.
pub const MARK: &str = "gangplank.concurrent";
/// On a loop: its `reduce` clauses could not be read, so only the dependence analysis can tell that
/// it is parallel.
pub const UNSURE: &str = "gangplank.unsure";

pub fn is_construct(ir: &Ir, op: Op) -> bool {
    ir.attr(op, MARK).is_some()
}

pub fn make_constructs(ir: &mut Ir, module: Op) {
    branching::restore_loops(ir, module);
    for op in ir.collect(module, |op| ir.kind(op) == fir::DO_CONCURRENT) {
        if is_in_region(ir, op) {
            continue;
        }
        let mut b = Builder::before(ir, op);
        let construct = b.insert(
            NewOp::new(acc::KERNELS)
                .groups(&[])
                .attr(MARK, Attr::Unit)
                .regions(1),
        );
        let (body, _) = b.open_region(construct, 0, &[]);
        b.place(op, Position::End(body));
        b.at_end(body).statement(acc::TERMINATOR, &[]);
        localize_temporaries(ir, construct);
    }
}

fn is_in_region(ir: &Ir, op: Op) -> bool {
    ir.ancestors(op).any(|outer| ir.has(outer, Traits::LAUNCH))
}

/// flang puts its temporaries at the start of the procedure, where all iterations would share them.
fn localize_temporaries(ir: &mut Ir, construct: Op) {
    for variable in ir.captures(construct) {
        let Some(definition) = temporary(ir, variable) else {
            continue;
        };
        let users: Vec<Op> = ir.users(variable).collect();
        let holds_all = |&outer: &Op| {
            ir.kind(outer) == fir::DO_CONCURRENT_LOOP
                && users.iter().all(|&user| ir.is_inside(user, outer))
        };
        let Some(innermost) = ir.ancestors(users[0]).find(holds_all) else {
            continue;
        };
        for op in definition {
            ir.place(op, ir.start(ir.body(innermost)));
        }
    }
}

/// The ops that give a variable which the source doesn't declare, from the last to the first.
fn temporary(ir: &Ir, variable: Value) -> Option<Vec<Op>> {
    let declare = ir.defined_by(variable, fir::DECLARE);
    let memory = declare.map_or(variable, |declare| ir.operand(declare, 0));
    let alloca = ir.defined_by(memory, fir::ALLOCA)?;
    let is_nameless = ir
        .attr(alloca, "uniq_name")
        .and_then(Attr::as_str)
        .is_none_or(str::is_empty);
    let has_one_name = declare.is_none_or(|declare| ir.users(memory).eq([declare]));
    (is_nameless && has_one_name).then(|| declare.into_iter().chain([alloca]).collect())
}
