//! Lets an array that a region maps without a clause stay on the device until the host needs it.
//!
//! A procedure *steers* if it has a region, or calls one that steers. Its other statements tell the
//! runtime what they are about to [touch](super::touches), and so it may leave arrays on the device
//! in between. The runtime goes by addresses, so no other name for an array can mislead it.
//!
//! ```text
//! do step = 1, n                          do step = 1, n
//!   do concurrent ...                       defer; do concurrent ...
//!   if (step == m) print *, a(1)    =>      if (step == m) then; touch(a(1)); print *, a(1)
//! end do                                  end do
//!                                         leave
//! ```
//!
//! A procedure of another file steers if that file defines a *mark* for it, which the linker finds.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{Dialect, acc, func, llvm, omp, scf};
use gangplank_frontend::{Builder, Ir, Op, Traits, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::touches::is_library_call;
use super::{Host, Offload};
use crate::calls;
use crate::fir::{self, FirType, build};
use crate::region::LAUNCH;

/// What the name of a mark has before that of its procedure.
const MARK: &str = "gangplank.steers.";

/// What is known of the procedures of a file.
struct Steering<'a> {
    /// The op that launches each compute construct, if the device can run it.
    launches: FxHashMap<Op, Option<Op>>,
    names: FxHashSet<&'a str>,
    /// Those of other files, which may steer.
    foreign: FxHashSet<&'a str>,
}

impl Steering<'_> {
    fn is_step(&self, ir: &Ir, op: Op) -> bool {
        let steers = |name| self.names.contains(name) || self.foreign.contains(name);
        matches!(self.launches.get(&op), Some(Some(_))) || fir::callee(ir, op).is_some_and(steers)
    }

    /// The steps of a procedure that only its own thread takes.
    fn steps(&self, ir: &Ir, function: Op) -> Vec<Op> {
        let is_plain = |op| ir.ancestors(op).all(|outer| !is_opaque(ir, outer));
        ir.collect(function, |op| self.is_step(ir, op) && is_plain(op))
    }
}

/// Whether nothing may be retained inside `op`.
fn is_opaque(ir: &Ir, op: Op) -> bool {
    ir.has(op, Traits::LAUNCH)
        || ir.kind(op) == fir::DO_CONCURRENT
        || ir.kind(op).dialect() == Dialect::Omp && ir.kind(op) != omp::TARGET_DATA
}

fn has_body(ir: &Ir, function: Op) -> bool {
    ir.entry(ir.region(function, 0)).is_some()
}

impl Host<'_> {
    /// Looking across files slows each call of another file a little, so it takes `crosses_files`.
    pub(super) fn retain_arrays(
        &mut self,
        ir: &mut Ir,
        module: Op,
        offloads: &[Offload],
        crosses_files: bool,
    ) {
        let functions = ir.children(module).filter(|&op| ir.kind(op) == func::FUNC);
        let named = |op| (op, fir::text(ir, op, "sym_name").to_owned());
        let (defined, declared): (Vec<_>, Vec<_>) =
            functions.map(named).partition(|it| has_body(ir, it.0));
        let is_foreign = |(op, name): &&(Op, String)| {
            crosses_files && name.starts_with("_Q") && !is_library_call(ir, *op, name)
        };
        let mut steering = Steering {
            launches: offloads
                .iter()
                .map(|it| (it.construct, it.launch))
                .collect(),
            names: FxHashSet::default(),
            foreign: declared
                .iter()
                .filter(is_foreign)
                .map(|it| &*it.1)
                .collect(),
        };
        let mut others: Vec<_> = defined.iter().collect();
        let mut found = Vec::new();
        loop {
            let steers = |(function, _): &mut &(Op, String)| {
                let steps = steering.steps(ir, *function);
                !steps.is_empty() && self.has_plain_frame(ir, *function, &steps)
            };
            let more: Vec<_> = others.extract_if(.., steers).collect();
            if more.is_empty() {
                break;
            }
            steering.names.extend(more.iter().map(|it| &*it.1));
            found.extend(more);
        }
        let inert = self.inert_procedures(ir, others.iter().map(|it| it.0).collect());
        for (function, name) in found {
            let steps = steering.steps(ir, *function);
            let around = steps.iter().flat_map(|&step| ir.self_and_ancestors(step));
            let mut walk = Walk {
                steering: &steering,
                inert: &inert,
                active: around.collect(),
            };
            walk.inside(self, ir, *function);
            self.frame(ir, *function, name == "_QQmain");
            if crosses_files && ir.attr(*function, "llvm.linkage").is_none() {
                self.calls.define(
                    ir,
                    calls::constant(&format!("{MARK}{name}"), "", "weak_odr"),
                );
            }
        }
    }

    /// Whether each array on the stack that a step may use lasts until the procedure returns.
    fn has_plain_frame(&self, ir: &Ir, function: Op, steps: &[Op]) -> bool {
        let restores = ir.any_inside(function, |op| ir.kind(op) == llvm::STACKRESTORE);
        let ends_early = |alloca: Op| {
            let owner = ir.parent_op(alloca).expect("it is in the function");
            let is_at_start = ir.parent_block(alloca) == Some(ir.body(function));
            steps.iter().any(|&step| ir.is_inside(step, owner))
                && (!is_at_start || restores && !ir.operands(alloca).is_empty())
        };
        !ir.any_inside(function, |op| self.is_aggregate(ir, op) && ends_early(op))
    }

    /// Whether `op` allocates an array, a string or a derived type on the stack.
    fn is_aggregate(&self, ir: &Ir, op: Op) -> bool {
        ir.kind(op) == fir::ALLOCA
            && matches!(
                self.types.of(ir.ty(ir.result(op))).target(),
                Some(FirType::Array(..) | FirType::Record(_) | FirType::Character { .. })
            )
    }

    /// Has a procedure that steers find out whether its caller does too, and end its own arrays.
    fn frame(&mut self, ir: &mut Ir, function: Op, is_main: bool) {
        // Nothing reads what the main program leaves.
        if is_main {
            return;
        }
        let body = ir.body(function);
        let locals: Vec<Op> = ir
            .ops(body)
            .filter(|&op| self.is_aggregate(ir, op))
            .collect();
        let first = ir.first_op(body).expect("a block has a terminator");
        let is_deferred = self
            .calls
            .value(&mut Builder::before(ir, first), entry::ARRIVE, []);
        for exit in ir.collect(function, |op| ir.kind(op) == func::RETURN) {
            let b = &mut Builder::before(ir, exit);
            for &local in &locals {
                let memory = b.result(local);
                let is_here = |&declare: &Op| b.parent_block(declare) == Some(body);
                let declare = fir::users(b, memory, fir::DECLARE).find(is_here);
                let variable = declare.map_or(memory, |declare| b.result(declare));
                if self.forget(b, variable).is_err() {
                    self.calls.call(b, entry::TOUCH_ALL, []);
                }
            }
            self.calls.call(b, entry::LEAVE, [is_deferred]);
        }
    }

    /// An `i64` that is 0 unless the procedure of another file steers.
    fn mark_of(&mut self, b: &mut Builder, procedure: &str) -> Value {
        let name = format!("{MARK}{procedure}");
        if !self.symbols.contains_key(&name) {
            let mark = self
                .calls
                .define(b, calls::global(&name, Type::I8, "extern_weak"));
            self.symbols.insert(name.clone(), mark);
        }
        calls::address_of(b, &name)
    }
}

/// The pass over one procedure that steers.
struct Walk<'a> {
    steering: &'a Steering<'a>,
    inert: &'a FxHashSet<Op>,
    /// Its steps, and the ops around them.
    active: FxHashSet<Op>,
}

impl Walk<'_> {
    fn inside(&mut self, host: &mut Host, ir: &mut Ir, owner: Op) {
        let blocks = ir.regions(owner).flat_map(|region| ir.blocks(region));
        for block in blocks.copied().collect::<Vec<_>>() {
            // Whether everything has been released since the last step.
            let mut is_released = false;
            for op in ir.ops(block).collect::<Vec<_>>() {
                let is_active = self.active.contains(&op);
                let is_step = is_active && self.steering.is_step(ir, op);
                if ir.attr(op, LAUNCH).is_some() || ir.has(op, Traits::LAUNCH) && !is_step {
                    // A construct that runs on the host releases all itself.
                } else if is_step {
                    self.step(host, ir, op);
                } else if is_active || is_branch(ir, op) && !is_released {
                    self.inside(host, ir, op);
                } else if !is_released {
                    for touch in host.touches(ir, op, self.inert) {
                        is_released |= !host.announce(&mut Builder::before(ir, op), touch);
                    }
                }
                is_released &= !is_active;
            }
        }
    }

    fn step(&mut self, host: &mut Host, ir: &mut Ir, op: Op) {
        if let Some(&Some(launch)) = self.steering.launches.get(&op) {
            let call = ir.previous_op(ir.terminator(ir.body(launch)));
            let b = &mut Builder::before(ir, call.expect("it calls the launcher"));
            let is_heeded = build::int(b, 1);
            return host.calls.call(b, entry::DEFER, [is_heeded]);
        }
        let b = &mut Builder::before(ir, op);
        for touch in host.elements_passed(b, op) {
            host.announce(b, touch);
        }
        let name = fir::callee(b, op).expect("it is a call").to_owned();
        let is_heeded = if self.steering.names.contains(&*name) {
            build::int(b, 1)
        } else {
            host.mark_of(b, &name)
        };
        host.calls.call(b, entry::DEFER, [is_heeded]);
    }
}

/// Whether `op` runs its statements at most once, so that each may as well speak for itself.
fn is_branch(ir: &Ir, op: Op) -> bool {
    matches!(
        ir.kind(op),
        fir::IF | scf::EXECUTE_REGION | acc::DATA | acc::HOST_DATA | omp::TARGET_DATA
    )
}
