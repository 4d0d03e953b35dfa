//! The extra code of a program that is watched. Each of these emits nothing for one that isn't.

mod overflow;
mod rounding;

use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{acc, gangplank, gpu, memref};
use gangplank_frontend::enums::{AtomicRmwKind, ParDim};
use gangplank_frontend::{Attr, Diagnostic, Ir, Op, Value, ValueDef};

use crate::check::mistakes::{Topic, Units};
use crate::check::probe::Probe;
use crate::check::traffic::{Site, SiteId};
use crate::check::{Instrumentation, Kind, Severity};
use crate::code::{Action, Rendezvous, Scope};
use crate::compile::Compiler;
use crate::position::Dims;
use crate::register::Reg;

impl Compiler<'_, '_> {
    pub fn is_checked(&self) -> bool {
        self.program.instrumentation == Instrumentation::Checks
    }

    /// The probe for an access by the op that is being compiled. `is_contiguous` is about its
    /// vector, if it has one.
    pub fn probe(&mut self, kind: Kind, is_contiguous: bool) -> Option<Probe> {
        let ir = self.ir;
        let op = self.current;
        let loc = self.loc;
        match self.program.instrumentation {
            Instrumentation::Checks if kind == Kind::AtomicRead && ignores_old_value(ir, op) => {
                None
            }
            Instrumentation::Checks => Some(Probe::Check {
                loc,
                kind,
                copy: copying_load(ir, op),
            }),
            Instrumentation::Traffic if kind != Kind::AtomicRead => {
                let kernel = ir.ancestors(op).find_map(|outer| ir.symbol_name(outer));
                let kernel = kernel.expect("it is in a function").to_owned();
                let site = SiteId {
                    number: self.program.sites.len(),
                    is_contiguous,
                };
                self.program.sites.push(Site { kernel, loc, kind });
                Some(Probe::Count {
                    site,
                    iterations: self.iterations[..].into(),
                })
            }
            _ => None,
        }
    }

    /// Compiles the loop `op` with `compile`, which gets what to emit at the start of each
    /// iteration.
    pub fn with_iterations_counted<T>(
        &mut self,
        op: Op,
        compile: impl FnOnce(&mut Self, &dyn Fn(&mut Self)) -> T,
    ) -> T {
        let is_needed = match self.program.instrumentation {
            Instrumentation::Checks => self
                .ir
                .find(op, &mut |inner| needs_all_threads(self.ir, inner))
                .is_some(),
            other => other == Instrumentation::Traffic,
        };
        if !is_needed {
            return compile(self, &|_| {});
        }
        let count = self.register();
        self.set(count, 0);
        self.iterations.push(count);
        let outcome = compile(self, &|this| this.compute(move |cx| cx[count] += 1));
        self.iterations.pop();
        outcome
    }

    /// At either end of a compute region.
    pub fn mark_region(&mut self, is_inside: bool) {
        if self.is_checked() {
            self.compute(move |cx| {
                if let Some(checker) = &mut cx.world.checker {
                    checker.is_in_region = is_inside;
                }
            });
        }
    }

    /// Before `op`: makes sure that all threads of the block are at it, if they must be.
    pub fn check_convergence(&mut self, op: Op) {
        if self.is_checked() && needs_all_threads(self.ir, op) {
            let rendezvous = Rendezvous {
                loc: self.loc,
                iterations: self.iterations[..].into(),
            };
            self.collective(Scope::Dims(Dims::THREADS), Action::Converge(rendezvous));
        }
    }

    /// Before `op`: warns if it is a store that only Gangplank keeps from racing.
    pub fn check_clauses(&mut self, op: Op) {
        let mark = self
            .ir
            .attr(op, gangplank::MISSING_CLAUSE)
            .and_then(Attr::as_array);
        let (true, Some([Attr::String(variable), Attr::String(clause)])) =
            (self.is_checked(), mark)
        else {
            return;
        };
        let variable = variable.clone();
        let clause = clause.clone();
        let loc = self.loc;
        self.compute(move |cx| {
            let Some(checker) = &mut cx.world.checker else {
                return;
            };
            checker.report(Topic::MissingClause, loc, Severity::Warning, |checker| {
                let who = checker.name(cx.local.strand.task);
                let message =
                    format!("data race: {who} writes {variable}, which all iterations share");
                Diagnostic::new(loc, message).with_help(format!(
                    "add a `{clause}` clause; Gangplank acts as if there were one, but other \
                     compilers may not"
                ))
            });
        });
    }

    /// At the start of an iteration of the parallel loop `op`: makes it a task of its own, unless
    /// the iterations of one thread are promised to run in order. Gives what
    /// [`Compiler::end_tasks`] takes.
    pub fn start_task(&mut self, op: Op, counts: Vec<Reg>, iteration: Reg) -> Option<Reg> {
        let dims = self.par_dims(op, acc::PAR_DIMS);
        if !self.is_checked() || dims == [ParDim::Sequential] || is_mapped_sequential(self.ir, op) {
            return None;
        }
        let loc = self.loc;
        let dims = Dims::of(dims);
        let is_open = self.register();
        self.compute(move |cx| {
            // A unit that shares a loop may count on its own iterations, as one that keeps a
            // partial sum does.
            let is_only_shared = dims != Dims::NONE && dims.and(cx.local.position.sharing) == dims;
            let (Some(checker), false) = (&mut cx.world.checker, is_only_shared) else {
                return;
            };
            let strand = &mut cx.local.strand;
            let frame = &mut *cx.frame;
            let first = match std::mem::replace(&mut frame[is_open.number()], 1) {
                0 => checker.open(
                    strand,
                    loc,
                    Units::Iterations(counts.iter().map(|reg| frame[reg.number()]).collect()),
                ),
                _ => strand.task,
            };
            strand.enter(first, frame[iteration.number()]);
        });
        Some(is_open)
    }

    /// Ends the tasks, after their loop.
    pub fn end_tasks(&mut self, is_open: Option<Reg>) {
        let Some(is_open) = is_open else { return };
        self.compute(move |cx| {
            if let (1, Some(checker)) = (std::mem::take(&mut cx[is_open]), &mut cx.world.checker) {
                checker.close_loop(&mut cx.local.strand);
            }
        });
    }
}

fn is_mapped_sequential(ir: &Ir, op: Op) -> bool {
    let entries = ir
        .attr(op, "mapping")
        .and_then(|mapping| mapping.as_array());
    entries.is_some_and(|entries| {
        entries
            .iter()
            .all(|entry| entry.to_string().contains("sequential"))
    })
}

fn needs_all_threads(ir: &Ir, op: Op) -> bool {
    match ir.kind(op) {
        gpu::ALL_REDUCE => ir.attr(op, "uniform").is_some(),
        kind => matches!(kind, gpu::BARRIER | gangplank::ALL_REDUCE),
    }
}

fn ignores_old_value(ir: &Ir, atomic: Op) -> bool {
    ir.get(atomic, "kind") == Some(AtomicRmwKind::Assign) && !ir.is_used(ir.result(atomic))
}

/// The load, if `op` is one half of a copy of a scalar variable, as privatization makes them. Such
/// a variable need not have a value until the copy is read.
fn copying_load(ir: &Ir, op: Op) -> Option<Op> {
    let load = match ir.kind(op) {
        memref::LOAD => op,
        memref::STORE => ir.defined_by(outside_region(ir, Access(op).stored(ir)?), memref::LOAD)?,
        _ => return None,
    };
    (Access(load).indices(ir).is_empty() && is_only_copied(ir, ir.result(load), load))
        .then_some(load)
}

/// What a compute region was given for `value`, if that is its argument.
fn outside_region(ir: &Ir, value: Value) -> Value {
    if let ValueDef::Argument(block, number) = ir.def(value)
        && let Some(region) = ir.block_owner(block)
        && ir.kind(region) == acc::COMPUTE_REGION
        && block == ir.body(region)
    {
        return ir.operand(region, number as usize);
    }
    value
}

/// Whether `value` is used, and only to be stored: in a local scalar, or by the op of the source
/// that `load` is from.
fn is_only_copied(ir: &Ir, value: Value, load: Op) -> bool {
    ir.is_used(value)
        && ir
            .uses(value)
            .all(|found| match (ir.kind(found.op), ir.operands(found.op)) {
                (acc::COMPUTE_REGION, _) => {
                    is_only_copied(ir, ir.arguments(ir.body(found.op))[found.index], load)
                }
                (memref::STORE, &[_, variable]) if found.index == 0 => {
                    ir.loc(found.op) == ir.loc(load)
                        || ir.defined_by(variable, memref::ALLOCA).is_some()
                }
                _ => false,
            })
}
