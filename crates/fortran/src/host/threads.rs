//! OpenMP outside `target`. flang compiles that itself, into calls of LLVM's OpenMP library.

use gangplank_abi::entry;
use gangplank_frontend::dialects::{Dialect, func, omp};
use gangplank_frontend::enums::omp::ReductionModifier;
use gangplank_frontend::{Builder, Ir, NewOp, Op, OpKind, Traits, Type, Value};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::{Host, directives};
use crate::fir::{self, clause, clauses};
use crate::routines;

/// How many threads the host's code has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Many,
    One,
    /// One, since the library is not installed.
    Missing,
}

/// The ops that are about devices.
const OURS: [OpKind; 7] = [
    omp::TARGET,
    omp::TARGET_DATA,
    omp::TARGET_ENTER_DATA,
    omp::TARGET_EXIT_DATA,
    omp::TARGET_UPDATE,
    omp::MAP_INFO,
    omp::MAP_BOUNDS,
];

/// What `op` has that flang 22 can't compile for threads.
fn beyond_flang(ir: &Ir, op: Op) -> Option<&'static str> {
    let has = |field| clause(ir, op, field).is_some();
    let modifier = ir.get(op, "reduction_mod");
    if ir.kind(op).dialect() != Dialect::Omp {
        None
    } else if has("in_reduction_vars") || has("task_reduction_vars") {
        Some("a reduction over tasks")
    } else if ir.kind(op) == omp::TASKLOOP && has("reduction_vars") {
        Some("a reduction on `taskloop`")
    } else if !matches!(modifier, None | Some(ReductionModifier::Default)) {
        Some("this modifier of `reduction`")
    } else {
        None
    }
}

/// Puts `body` into a new construct at the builder's position.
pub(super) fn enclose(b: &mut Builder, new: NewOp, body: &[Op]) -> Op {
    let construct = b.insert(new.regions(1));
    let (block, _) = b.open_region(construct, 0, &[]);
    let b = &mut b.at_end(block);
    for &op in body {
        b.move_here(op);
    }
    b.statement(omp::TERMINATOR, &[]);
    construct
}

pub(super) fn team_of(count: Value) -> NewOp {
    NewOp::new(omp::PARALLEL).groups(&[("num_threads", &[count])])
}

/// The symbols that these ops refer to, such as their recipes.
pub(super) fn named_by(ir: &Ir, ops: &FxHashSet<Op>) -> FxHashSet<String> {
    let attrs = ops.iter().flat_map(|&op| ir.attrs(op));
    let items = attrs.flat_map(|(_, attr)| attr.as_array().unwrap_or(std::slice::from_ref(attr)));
    let names = items.filter_map(|item| item.as_symbol()?.last());
    names.map(ToString::to_string).collect()
}

impl Host<'_> {
    /// Gives the ops that are left for flang, and warnings of teams that have only one thread.
    pub(super) fn keep_threads(
        &mut self,
        ir: &mut Ir,
        module: Op,
        threads: Threads,
    ) -> (FxHashSet<Op>, Vec<String>) {
        let mut kept = FxHashSet::default();
        let mut warnings = Vec::new();
        let is_on_host = |&op: &Op| {
            ir.kind(op).dialect() == Dialect::Omp
                && !ir.has(op, Traits::TERMINATOR)
                && !fir::is_in_compute_construct(ir, op)
        };
        let on_host: Vec<Op> = directives(ir, module)
            .into_iter()
            .filter(is_on_host)
            .collect();
        let mut in_order = FxHashSet::default();
        for op in on_host {
            let is_team = matches!(ir.kind(op), omp::PARALLEL | omp::TEAMS);
            if threads == Threads::One || ir.ancestors(op).any(|it| in_order.contains(&it)) {
                continue;
            }
            let mut inside = ir.collect(op, |_| true).into_iter().chain([op]);
            let obstacle = inside.find_map(|inner| beyond_flang(ir, inner));
            let reason = match obstacle {
                _ if threads == Threads::Missing => Some(
                    "LLVM's OpenMP library was not found; on Debian or Ubuntu, \
                     `apt install libomp-22-dev`"
                        .to_owned(),
                ),
                Some(what) if !OURS.contains(&ir.kind(op)) => {
                    Some(format!("flang can't compile {what} for more"))
                }
                _ => None,
            };
            if let Some(reason) = reason {
                if is_team || threads == Threads::Many {
                    let site = fir::site(ir, ir.loc(op));
                    warnings.push(format!(
                        "{site}: warning: this runs on one thread: {reason}"
                    ));
                    in_order.insert(op);
                }
            } else if OURS.contains(&ir.kind(op)) {
                kept.extend(self.fit_among_threads(ir, op));
            } else if ir.kind(op) != omp::ALLOCATE_DIR {
                self.prepare(ir, op);
                kept.insert(op);
            }
        }
        (kept, warnings)
    }

    fn prepare(&mut self, ir: &mut Ir, op: Op) {
        // Allocators are only hints, which flang refuses.
        if clause(ir, op, "allocate_vars").is_some() {
            ir.set_operand_group(op, "allocate_vars", &[]);
            ir.set_operand_group(op, "allocator_vars", &[]);
        }
        // So is `order`, which only allows what a loop needn't do.
        ir.remove_attr(op, "order");
        ir.remove_attr(op, "order_mod");
        if matches!(ir.kind(op), omp::PARALLEL | omp::TEAMS) {
            let b = &mut Builder::before(ir, op);
            self.calls.call(b, entry::FORK, []);
            b.position = b.after(op);
            self.calls.call(b, entry::JOIN, []);
        }
    }

    /// Makes a directive for a device act rightly beside real threads. Gives the ops that this
    /// takes.
    fn fit_among_threads(&mut self, ir: &mut Ir, op: Op) -> Vec<Op> {
        let mut added = Vec::new();
        let b = &mut Builder::before(ir, op);
        // The directive is carried out at once, so only what it waits for matters.
        if let Some(kinds) = b.attr(op, "depend_kinds").cloned() {
            let variables = clauses(b, op, "depend_vars");
            let never = [b.bool(false)];
            let task = NewOp::new(omp::TASK).attr("depend_kinds", kinds);
            let task = task.groups(&[("depend_vars", &variables), ("if_expr", &never)]);
            added.push(enclose(b, task, &[]));
        }
        if b.kind(op) == omp::TARGET {
            for call in b.collect(op, |inner| b.kind(inner) == fir::CALL) {
                added.extend(self.detach_from_team(b, call));
            }
        }
        added
    }

    /// A `target` that runs on the host is no part of the team around it. Gives the team of one
    /// that its `call` needs to see that, if any.
    fn detach_from_team(&mut self, ir: &mut Ir, call: Op) -> Option<Op> {
        let name = fir::callee(ir, call)?.to_owned();
        let b = &mut Builder::before(ir, call);
        if routines::is_about_threads(&name) && b.operands(call).is_empty() {
            let ours = format!("{}{name}", routines::PREFIX);
            let types = b.result_types(call);
            let new = self.calls.call_symbol(b, &ours, &[], &types);
            let results: Vec<Value> = b.results(new).collect();
            b.replace(call, &results);
            return None;
        }
        // A region has no results, so a function is left as it is.
        let callee = *self.symbols.get(&name)?;
        let is_bound = |op| b.kind(op).dialect() == Dialect::Omp || asks_about_threads(b, op);
        if b.results(call).len() != 0 || !self.reaches(b, callee, is_bound) {
            return None;
        }
        let one = b.int(1, Type::I32);
        Some(enclose(b, team_of(one), &[call]))
    }

    /// Whether an op that is `wanted` is in `owner`, or in a procedure of this file that it calls.
    pub(super) fn reaches(&self, ir: &Ir, owner: Op, wanted: impl Fn(Op) -> bool) -> bool {
        let mut code = IndexSet::from([owner]);
        let mut next = 0;
        while let Some(&owner) = code.get_index(next) {
            for op in ir.collect(owner, |_| true) {
                if wanted(op) {
                    return true;
                }
                let callee = fir::callee(ir, op).and_then(|name| self.symbols.get(name));
                code.extend(callee.filter(|&&callee| ir.kind(callee) == func::FUNC));
            }
            next += 1;
        }
        false
    }
}

pub(super) fn asks_about_threads(ir: &Ir, op: Op) -> bool {
    let callee = fir::callee(ir, op).unwrap_or_default();
    routines::is_about_threads(callee.trim_start_matches(routines::PREFIX))
}
