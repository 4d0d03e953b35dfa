//! Gives each iteration of a loop its own copy of a variable that no clause of the loop names.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::{Builder, Ir, Op, Position, Value, Values};

use super::Planner;
use crate::directives::loops::is_last_iteration;
use crate::directives::nest::{uses_of_variable, within};
use crate::directives::recipe::{alloca_like, assign, cell};
use crate::directives::variables::{Flow, LiveOut, is_local};

pub(super) enum Private {
    Scalar(Flow),
    /// An array that nothing else uses, so that its allocation can move into the loop.
    Moved,
    /// Any other array. Only the last iteration need pass on the stores that all of them make.
    Scratch {
        universal_stores: Vec<Op>,
    },
}

impl Planner<'_> {
    pub(super) fn privatize(&mut self, op: Op, variable: Value, private: Private, among_gangs: Option<Op>) {
        match private {
            Private::Scalar(mut flow) => {
                // Each gang has a last iteration of its own.
                if flow.live_out == LiveOut::Last && among_gangs.is_some_and(|it| is_local(self.ir, variable, it)) {
                    flow.live_out = LiveOut::Assigned;
                }
                self.privatize_scalar(op, variable, flow);
            }
            Private::Moved => {
                let alloca = self.ir.defining_op(variable).expect("it is allocated");
                self.ir.place(alloca, within(self.ir, op)[0]);
            }
            Private::Scratch { universal_stores } => self.privatize_array(op, variable, &universal_stores),
        }
    }

    pub(super) fn leave_to_last_iteration(&mut self, op: Op, store: Op) {
        let b = &mut Builder::before(self.ir, store);
        let is_last = is_last_iteration(b, op);
        b.when(is_last, |b| {
            let position = b.position;
            b.place(store, position);
        });
    }

    /// Has the loop use a new variable. Gives that, and the place just after it.
    fn substitute(&mut self, op: Op, variable: Value) -> (Value, Position) {
        let (uses, [start, _]) = (uses_of_variable(self.ir, variable, op), within(self.ir, op));
        let b = &mut Builder::before(self.ir, op);
        b.position = start;
        let copy = alloca_like(b, variable);
        self.nest.redirect(b, op, &uses, variable, copy);
        (copy, start)
    }

    fn privatize_scalar(&mut self, op: Op, variable: Value, Flow { live_in, live_out }: Flow) {
        let is_read = self.ir.uses_inside(variable, op).iter().any(|found| self.ir.kind(found.op) == memref::LOAD);
        if live_out == LiveOut::Assigned && !is_read {
            return;
        }
        let (copy, start) = self.substitute(op, variable);
        let (assignments, [_, end]) = (stores_to(self.ir, copy), within(self.ir, op));
        let b = &mut Builder::before(self.ir, op);
        if live_in {
            // The CPU reference's checks let a copy take a value that is not set, but not a load.
            let transfer = |b: &mut Builder, from, to| match self.simplifies {
                true => assign(b, from, to),
                false => _ = b.statement(memref::COPY, &[from, to]),
            };
            // Iterations that have ended may have changed the variable itself.
            let first_value = alloca_like(b, variable);
            transfer(b, variable, first_value);
            transfer(&mut b.at(start), first_value, copy);
        }
        let hands_back = match live_out {
            LiveOut::Dead => return,
            LiveOut::Last => is_last_iteration(&mut b.at(end), op),
            LiveOut::Assigned => {
                b.position = start;
                let (no, yes) = (b.bool(false), b.bool(true));
                let is_assigned = cell(b, no);
                for store in assignments {
                    b.at(Position::Before(store)).store(yes, is_assigned, &[]);
                }
                b.at(end).load(is_assigned, &[])
            }
        };
        b.at(end).when(hands_back, |b| assign(b, copy, variable));
    }

    /// The copy starts as the array is, and its stores go to the array as well. So a loop whose iterations don't race
    /// after all means what it did.
    fn privatize_array(&mut self, op: Op, array: Value, universal_stores: &[Op]) {
        let first_use = first_use(self.ir, op, array);
        let (copy, start) = self.substitute(op, array);
        let b = &mut Builder::before(self.ir, op);
        let is_last = is_last_iteration(&mut b.at(start), op);
        for store in stores_to(b, copy) {
            let (value, indices) = (b.operand(store, 0), Values::from(b.operand_group(store, "indices")));
            let pass_on = |b: &mut Builder| _ = b.store(value, array, &indices);
            let b = &mut Builder::before(b, store);
            if universal_stores.contains(&store) { b.when(is_last, pass_on) } else { pass_on(b) }
        }
        assign(&mut Builder::before(b, first_use), array, copy);
    }
}

/// The stores to a variable, under any cast.
fn stores_to(ir: &Ir, variable: Value) -> Vec<Op> {
    let stores = |user| match ir.kind(user) {
        memref::STORE => vec![user],
        memref::CAST => stores_to(ir, ir.result(user)),
        _ => Vec::new(),
    };
    ir.users(variable).flat_map(stores).collect()
}

/// The first op in the body of `owner` that uses `array`, or in the one branch there that does.
fn first_use(ir: &Ir, owner: Op, array: Value) -> Op {
    let uses = |&op: &Op| ir.operands(op).contains(&array) || !ir.uses_inside(array, op).is_empty();
    let users: Vec<Op> = ir.children(owner).filter(uses).collect();
    let is_in_one_block =
        |branch| ir.children(branch).filter(uses).all(|op| ir.parent_block(op) == Some(ir.body(branch)));
    match users[..] {
        [only] if ir.kind(only) == scf::IF && is_in_one_block(only) => first_use(ir, only, array),
        _ => users[0],
    }
}
