//! The extra code of a program that is watched. Each of these emits nothing for one that isn't.

pub mod overflow;
pub mod rounding;

use gangplank_abi::host::{Directive, Reg, get_all};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{acc, gangplank, gpu, memref};
use gangplank_frontend::enums::{AtomicRmwKind, ParDim};
use gangplank_frontend::{Attr, Diagnostic, Ir, Loc, Op, Value, ValueDef};
use gangplank_host_compiler as host;
use gangplank_host_compiler::slot::Slot;
use gangplank_runtime::raw::host::{Descriptor, apply_directive, evaluate_clauses, locate_element};

use crate::check::mistakes::{Topic, Transfers, Units};
use crate::check::probe::{Probe, Transfer};
use crate::check::traffic::{Site, SiteId};
use crate::check::variable::Variable;
use crate::check::{Instrumentation, Kind, Severity};
use crate::context::World;
use crate::extension::Compiler;
use crate::position::Dims;
use crate::trap::{Action, Rendezvous, Scope, Traps};

pub fn is_checked(c: &Compiler) -> bool {
    c.program.extension.instrumentation == Instrumentation::Checks
}

/// The probe for an access by the op that is being compiled.
fn probe(c: &mut Compiler, access: &host::Access) -> Option<Probe> {
    let kind = access.kind;
    let ir = c.ir;
    let op = c.current;
    let loc = c.loc;
    match c.program.extension.instrumentation {
        Instrumentation::Checks if kind == Kind::AtomicRead && ignores_old_value(ir, op) => None,
        Instrumentation::Checks => Some(Probe::Check {
            loc,
            kind,
            copy: copying_load(ir, op),
            variable: Variable::of(ir, op),
            lacks_clause: ir.attr(op, gangplank::MISSING_CLAUSE).is_some(),
        }),
        Instrumentation::Traffic if kind != Kind::AtomicRead => {
            let sites = &mut c.program.extension.sites;
            // The elements of a vector are parts of one site.
            if access.part == 0 {
                let kernel = ir.ancestors(op).find_map(|outer| ir.symbol_name(outer));
                let kernel = kernel.expect("it is in a function").to_owned();
                sites.push(Site { kernel, loc, kind });
            }
            let site = SiteId {
                number: sites.len() - 1,
                is_contiguous: access.is_contiguous,
            };
            Some(Probe::Count {
                site,
                iterations: c.iterations[..].into(),
            })
        }
        _ => None,
    }
}

pub fn watch_access(c: &mut Compiler, access: &host::Access) {
    let Some(probe) = probe(c, access) else {
        return;
    };
    let &host::Access {
        memref,
        value,
        part,
        crosses_rows,
        ..
    } = access;
    let indices = access.indices.clone();
    let element = c.element(memref);
    c.trap(move |cx| {
        let memref = cx.memref(memref);
        let indices = &get_all(&indices, cx);
        probe.check_bounds(cx, &memref, indices, element.bytes())?;
        let transfer = Transfer {
            buffer: memref.buffer,
            at: locate_element(&memref, indices, element, crosses_rows)?,
            element,
            indices,
            value,
            part,
        };
        probe.observe(cx, &transfer)
    });
}

pub fn watch_copy(c: &mut Compiler, from: Slot, to: Slot) {
    if is_checked(c) {
        let bytes = c.element(from).bytes();
        let loc = c.loc;
        c.trap(move |cx| cx.observe_copy(loc, &cx.memref(from), &cx.memref(to), bytes));
    }
}

pub fn watch_fill(c: &mut Compiler, memref: Slot, value: Slot) {
    if is_checked(c) {
        let element = c.element(memref);
        let loc = c.loc;
        c.trap(move |cx| {
            let bytes = element.to_bytes(cx.words(value));
            cx.observe_fill(loc, &cx.memref(memref), &bytes)
        });
    }
}

pub fn watch_printing(c: &mut Compiler, memref: Slot) {
    if is_checked(c) {
        let bytes = c.element(memref).bytes();
        let loc = c.loc;
        c.trap(move |cx| {
            let memref = cx.memref(memref);
            memref.check_span(bytes, &cx.world.machine.memory)?;
            if let Some(checker) = &mut cx.world.checker {
                checker.read_all(&cx.local.strand, loc, &memref, bytes);
            }
            Ok(())
        });
    }
}

/// Stands in for a data directive, and tells the checker what that moves.
pub fn watch_directive(c: &mut Compiler, op: Op) {
    let (directive, clauses) = c.data_directive(op);
    c.trap(move |cx| {
        let World {
            machine, checker, ..
        } = cx.world;
        let evaluated = evaluate_clauses(&clauses, cx.frame, machine)?;
        let memory = &mut Transfers::new(&mut machine.memory, checker.as_deref_mut());
        let data = &mut machine.data;
        apply_directive(directive, &clauses, &evaluated, cx.frame, data, memory)?;
        let (Directive::Enter, Some(checker)) = (directive, checker) else {
            return Ok(());
        };
        for (clause, evaluated) in clauses.iter().zip(&evaluated) {
            if let Ok(Some(mapping)) = data.find(evaluated) {
                let host = Descriptor::of(&cx.frame[clause.variable]).buffer;
                checker.mapped(host, mapping, Loc(clause.origin));
            }
        }
        Ok(())
    });
}

pub fn counts_iterations(c: &Compiler, op: Op) -> bool {
    let mut is_rendezvous = |inner| needs_all_threads(c.ir, inner);
    match c.program.extension.instrumentation {
        Instrumentation::Checks => c.ir.find(op, &mut is_rendezvous).is_some(),
        other => other == Instrumentation::Traffic,
    }
}

/// At either end of a compute region.
pub fn mark_region(c: &mut Compiler, is_inside: bool) {
    if is_checked(c) {
        c.compute(move |cx| {
            if let Some(checker) = &mut cx.world.checker {
                checker.is_in_region = is_inside;
            }
        });
    }
}

/// Before `op`: makes sure that all threads of the block are at it, if they must be.
pub fn check_convergence(c: &mut Compiler, op: Op) {
    if is_checked(c) && needs_all_threads(c.ir, op) {
        let rendezvous = Rendezvous {
            loc: c.loc,
            iterations: c.iterations[..].into(),
        };
        c.collective(Scope::Dims(Dims::THREADS), Action::Converge(rendezvous));
    }
}

/// Before `op`: warns if it is a store that only Gangplank keeps from racing.
pub fn check_clauses(c: &mut Compiler, op: Op) {
    let mark =
        c.ir.attr(op, gangplank::MISSING_CLAUSE)
            .and_then(Attr::as_array);
    let (true, Some([Attr::String(variable), Attr::String(clause)])) = (is_checked(c), mark) else {
        return;
    };
    let variable = variable.clone();
    let clause = clause.clone();
    let loc = c.loc;
    c.compute(move |cx| {
        let Some(checker) = &mut cx.world.checker else {
            return;
        };
        checker.report(Topic::MissingClause, loc, Severity::Warning, |checker| {
            let who = checker.name(cx.local.strand.task);
            let message = format!("data race: {who} writes {variable}, which all iterations share");
            Diagnostic::new(loc, message).with_help(format!(
                "add a `{clause}` clause; Gangplank acts as if there were one, but other \
                 compilers may not"
            ))
        });
    });
}

/// At the start of an iteration of the parallel loop `op`: makes it a task of its own, unless
/// the iterations of one thread are promised to run in order. Gives what
/// [`end_tasks`] takes.
pub fn start_task(c: &mut Compiler, op: Op, counts: Vec<Reg>, iteration: Reg) -> Option<Reg> {
    let dims = c.par_dims(op, acc::PAR_DIMS);
    if !is_checked(c) || dims == [ParDim::Sequential] || is_mapped_sequential(c.ir, op) {
        return None;
    }
    let loc = c.loc;
    let dims = Dims::of(dims);
    let is_open = c.register();
    c.compute(move |cx| {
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
pub fn end_tasks(c: &mut Compiler, is_open: Option<Reg>) {
    let Some(is_open) = is_open else { return };
    c.compute(move |cx| {
        if let (1, Some(checker)) = (std::mem::take(&mut cx[is_open]), &mut cx.world.checker) {
            checker.close_loop(&mut cx.local.strand);
        }
    });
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
