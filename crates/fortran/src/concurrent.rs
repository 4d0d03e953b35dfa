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
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Value};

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
        if fir::is_in_compute_construct(ir, op) {
            continue;
        }
        let mut b = Builder::before(ir, op);
        let construct = NewOp::new(acc::KERNELS).groups(&[]).regions(1);
        let construct = b.insert(construct.attr(MARK, Attr::Unit));
        let (body, _) = b.open_region(construct, 0, &[]);
        b.place(op, Position::End(body));
        b.at_end(body).statement(acc::TERMINATOR, &[]);
        localize_temporaries(ir, construct);
    }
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
    let memory = fir::made_from(ir, variable, fir::DECLARE).unwrap_or(variable);
    let alloca = ir.defined_by(memory, fir::ALLOCA)?;
    let is_nameless = fir::text(ir, alloca, "uniq_name").is_empty();
    let has_one_name = declare.is_none_or(|declare| ir.users(memory).eq([declare]));
    (is_nameless && has_one_name).then(|| declare.into_iter().chain([alloca]).collect())
}
