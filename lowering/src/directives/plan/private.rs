//! Gives each iteration of a loop its own copy of a variable that no clause of the loop names.

use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Position, Value, Values};

use super::Planner;
use crate::analysis::variables::is_local;
use crate::directives::collisions::known_elements;
use crate::directives::nest::{uses_of_variable, within};
use crate::directives::recipe::{alloca_like, assign, cell, dense_like, dynamic_alloca};
use crate::directives::variables::{Flow, LiveOut};

/// A loop whose iterations each have a part of so small an array is short, so copies that it didn't
/// need cost little.
const SMALL_ELEMENTS: i64 = 4096;

pub(super) enum Private {
    Scalar(Flow),
    /// An array that nothing else uses, so that its allocation can move into the loop.
    Moved,
    /// Any other array. Only the last iteration need pass on the stores that all of them make.
    Scratch {
        universal_stores: Vec<Op>,
    },
    /// An array that may be scratch, or may as well have a part for each iteration. It is copied if
    /// it is small.
    PossibleScratch,
}

impl Planner<'_> {
    pub(super) fn privatize(
        &mut self,
        op: Op,
        variable: Value,
        private: Private,
        among_gangs: Option<Op>,
    ) {
        match private {
            Private::Scalar(mut flow) => {
                // Each gang has a last iteration of its own.
                if flow.live_out == LiveOut::Last
                    && among_gangs.is_some_and(|it| is_local(self.ir, variable, it))
                {
                    flow.live_out = LiveOut::Assigned;
                }
                self.privatize_scalar(op, variable, flow);
            }
            Private::Moved => {
                let alloca = self.ir.defining_op(variable).expect("it is allocated");
                self.ir.place(alloca, within(self.ir, op)[0]);
            }
            Private::Scratch { universal_stores } => {
                self.privatize_array(op, variable, &universal_stores)
            }
            Private::PossibleScratch if is_small(self.ir, variable) == Some(true) => {
                self.privatize_array(op, variable, &[]);
            }
            Private::PossibleScratch => self.privatize_if_small(op, variable),
        }
    }

    pub(super) fn leave_to_last_iteration(&mut self, op: Op, store: Op) {
        let b = &mut Builder::before(self.ir, store);
        let is_last = b.is_last_iteration(scf::Parallel(op));
        b.when(is_last, |b| b.move_here(store));
    }

    /// Has the loop use a new variable. Gives that, and the place just after it.
    fn substitute(&mut self, op: Op, variable: Value) -> (Value, Position) {
        let uses = uses_of_variable(self.ir, variable, op);
        let [start, _] = within(self.ir, op);
        let b = &mut Builder::before(self.ir, op);
        b.position = start;
        let copy = alloca_like(b, variable);
        self.nest.redirect(b, op, &uses, variable, copy);
        (copy, start)
    }

    fn privatize_scalar(&mut self, op: Op, variable: Value, Flow { live_in, live_out }: Flow) {
        let uses = self.ir.uses_inside(variable, op);
        let is_read = uses.iter().any(|it| self.ir.kind(it.op) == memref::LOAD);
        if live_out == LiveOut::Assigned && !is_read {
            return;
        }
        let (copy, start) = self.substitute(op, variable);
        let assignments = stores_to(self.ir, copy);
        let [_, end] = within(self.ir, op);
        let b = &mut Builder::before(self.ir, op);
        if live_in {
            // The CPU reference's checks let a copy take a value that is not set, but not a load.
            let transfer = |b: &mut Builder, from, to| {
                if self.simplifies {
                    assign(b, from, to);
                } else {
                    b.statement(memref::COPY, &[from, to]);
                }
            };
            // Iterations that have ended may have changed the variable itself.
            let first_value = alloca_like(b, variable);
            transfer(b, variable, first_value);
            transfer(&mut b.at(start), first_value, copy);
        }
        let hands_back = match live_out {
            LiveOut::Dead => return,
            LiveOut::Last => b.at(end).is_last_iteration(scf::Parallel(op)),
            LiveOut::Assigned => {
                b.position = start;
                let no = b.bool(false);
                let yes = b.bool(true);
                let is_assigned = cell(b, no);
                for store in assignments {
                    b.at(Position::Before(store)).store(yes, is_assigned, &[]);
                }
                b.at(end).load(is_assigned, &[])
            }
        };
        b.at(end).when(hands_back, |b| assign(b, copy, variable));
    }

    /// The copy starts as the array is, and its stores go to the array as well. So a loop whose
    /// iterations don't race after all means what it did.
    fn privatize_array(&mut self, op: Op, array: Value, universal_stores: &[Op]) {
        let first_use = first_use(self.ir, op, array);
        let (copy, start) = self.substitute(op, array);
        let b = &mut Builder::before(self.ir, op);
        let is_last = b.at(start).is_last_iteration(scf::Parallel(op));
        for store in stores_to(b, copy) {
            let mut pass_on =
                |b: &mut Builder| _ = self.passed_on.insert(repeat_on(b, store, array));
            let b = &mut Builder::before(b, store);
            if universal_stores.contains(&store) {
                b.when(is_last, pass_on)
            } else {
                pass_on(b)
            }
        }
        assign(&mut Builder::before(b, first_use), array, copy);
    }

    /// Privatizes an array whose size is known only at the launch. If it is large, the copy is
    /// empty and unused.
    fn privatize_if_small(&mut self, op: Op, array: Value) {
        let first_use = first_use(self.ir, op, array);
        let accesses = self.ir.uses_inside(array, op);
        let start = within(self.ir, op)[0];
        let b = &mut Builder::before(self.ir, op);
        let all_sizes = b.sizes(array);
        let elements = b.product(all_sizes);
        let is_small = b.cmpi_int(IntPredicate::Sle, elements, SMALL_ELEMENTS);
        let (ty, dynamic) = dense_like(b, array);
        let zero = b.index(0);
        let dynamic: Values = dynamic
            .into_iter()
            .map(|size| b.select(is_small, size, zero))
            .collect();
        let copy = dynamic_alloca(&mut b.at(start), ty, &dynamic);
        if let Some(name) = self.nest.name_of(b, array) {
            self.nest.names.insert(copy, name);
        }
        Builder::before(b, first_use).when(is_small, |b| assign(b, array, copy));
        for access in accesses.iter().map(|found| found.op) {
            let b = &mut Builder::before(b, access);
            if b.kind(access) == memref::STORE {
                b.when(is_small, |b| _ = repeat_on(b, access, copy));
                continue;
            }
            let load_from = |memory| {
                move |b: &mut Builder| {
                    let load = repeat_on(b, access, memory);
                    b.result(load)
                }
            };
            let loaded = b.if_value(is_small, ty.element(), load_from(copy), load_from(array));
            b.replace(access, &[loaded]);
        }
    }
}

/// Whether a copy of `array` costs little, unless only the launch can tell.
pub(super) fn is_small(ir: &Ir, array: Value) -> Option<bool> {
    if known_elements(ir, array) > SMALL_ELEMENTS {
        return Some(false);
    }
    let mut sizes = ir.ty(array).shape().into_iter().flatten();
    sizes.all(|size| size.is_some()).then_some(true)
}

/// Makes a load or store like `access`, but of `memory`.
fn repeat_on(b: &mut Builder, access: Op, memory: Value) -> Op {
    let copy = b.copy(access, &mut Mapping::default());
    let indices = Values::from(memref::Access(copy).indices(b));
    memref::Access(copy).set_place(b, memory, &indices);
    copy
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
    let is_in_one_block = |branch| {
        ir.children(branch)
            .filter(uses)
            .all(|op| ir.parent_block(op) == Some(ir.body(branch)))
    };
    match users[..] {
        [only] if ir.kind(only) == scf::IF && is_in_one_block(only) => first_use(ir, only, array),
        _ => users[0],
    }
}
