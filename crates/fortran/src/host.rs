//! The host's side of every directive.
//!
//! First the data directives become calls of the runtime, and each compute construct a choice
//! between its launch and itself. That copy becomes plain FIR, in which the host's threads share
//! the parallel loops. OpenMP outside `target` is left for flang, if the host has threads.

mod callers;
mod components;
mod declare;
mod in_order;
mod lifetimes;
mod loans;
mod openacc;
mod openmp;
mod private;
mod queues;
mod recipes;
mod retention;
mod scopes;
mod shared_loops;
mod threads;
mod touches;
mod variable;

use gangplank_abi::entry;
use gangplank_frontend::dialects::{acc, func, omp};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Traits, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::openmp::is_unified;
pub use self::shared_loops::ParallelLoop;
pub use self::threads::Threads;
use crate::calls::Calls;
use crate::concurrent;
use crate::fir::{self, Types, build, clause};

/// A compute construct, and the `scf.execute_region` just before it that runs it on the device.
pub struct Offload {
    pub construct: Op,
    /// `None` for a `do concurrent` that the device can't run.
    pub launch: Option<Op>,
    /// If only linking can tell whether the device can run it: the function that says so.
    pub test: Option<String>,
    /// Those of its loops that the host's threads can share.
    pub loops: Vec<ParallelLoop>,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub threads: Threads,
    pub is_checked: bool,
    /// Whether the program is of a kind that leaves all its transfers to the compiler.
    pub has_implicit_data: bool,
}

struct Host<'a> {
    types: &'a Types,
    calls: &'a mut Calls,
    /// The module's globals, functions and recipes.
    symbols: FxHashMap<String, Op>,
}

/// Leaves only the directives that flang compiles itself, and gives warnings.
pub fn rewrite(
    ir: &mut Ir,
    module: Op,
    offloads: &[Offload],
    options: Options,
    types: &Types,
    calls: &mut Calls,
) -> Result<Vec<String>> {
    let named = |op| Some((ir.attr(op, "sym_name")?.as_str()?.to_owned(), op));
    let mut host = Host {
        types,
        calls,
        symbols: ir.children(module).filter_map(named).collect(),
    };
    host.retain_arrays(ir, module, offloads, options.has_implicit_data);
    let threads = options.threads;
    let (mut kept, warnings) = host.keep_threads(ir, module, threads);
    if threads == Threads::Many {
        kept.extend(host.share_loops(ir, offloads)?);
    }
    host.declare_globals(ir, module, options.is_checked)?;
    host.follow_allocations(ir, module)?;
    host.end_mappings(ir, module)?;
    for op in directives(ir, module) {
        host.follow_queues(ir, op);
        host.openacc_data(ir, op)?;
        host.openmp_data(ir, op)?;
    }
    for offload in offloads {
        host.choose_side(ir, offload)?;
    }
    for op in directives(ir, module) {
        if !kept.contains(&op) {
            host.run_in_order(ir, op)?;
        }
    }
    host.prepare_calls(ir, module);
    remove_the_rest(ir, module, &kept)?;
    Ok(warnings)
}

fn is_of_directives(name: &str) -> bool {
    name.starts_with("acc.") || name.starts_with("omp.")
}

/// The `acc` and `omp` ops in functions, each before those inside it.
fn directives(ir: &Ir, module: Op) -> Vec<Op> {
    let functions = ir.children(module).filter(|&op| ir.kind(op) == func::FUNC);
    functions
        .flat_map(|function| ir.collect(function, |op| is_of_directives(ir.name(op))))
        .collect()
}

impl Host<'_> {
    fn choose_side(&mut self, ir: &mut Ir, offload: &Offload) -> Result<()> {
        let construct = offload.construct;
        let (Some(launch), false) = (offload.launch, concurrent::is_construct(ir, construct))
        else {
            self.choose_side_of_loop(ir, offload);
            return Ok(());
        };
        let is_openmp = ir.kind(construct) == omp::TARGET;
        let mut b = Builder::before(ir, construct);
        let offloads = if is_openmp {
            self.openmp_directive(&mut b, construct)
        } else {
            self.openacc_directive(&mut b, construct)
        };
        let offloads = b.cmpi_int(IntPredicate::Ne, offloads, 0);
        let [on_device, on_host] = build::branches(&mut b, offloads);
        self.calls.call(&mut b.at(on_host), entry::TOUCH_ALL, []);
        b.place(construct, on_host);

        b.position = on_device;
        let has_clauses = if is_openmp {
            self.add_maps(&mut b, construct)
        } else {
            self.add_clauses(&mut b, construct)
        }?;
        let region = has_clauses.then(|| self.calls.value(&mut b, entry::OPEN, []));
        b.place(launch, on_device);
        if let Some(region) = region {
            self.calls.call(&mut b, entry::CLOSE, [region]);
        }
        if !is_openmp {
            self.privatize_implicitly(ir, construct)?;
        }
        Ok(())
    }

    fn choose_side_of_loop(&mut self, ir: &mut Ir, offload: &Offload) {
        let construct = offload.construct;
        let b = &mut Builder::before(ir, construct);
        let site = self.site(b);
        let mut offloads = self.calls.value(b, entry::CONCURRENT_DIRECTIVE, [site]);
        if let Some(launch) = offload.launch {
            if let Some(test) = &offload.test {
                let call = self.calls.call_symbol(b, test, &[], &[Type::I64]);
                let is_compiled = b.result(call);
                offloads = b.mul(offloads, is_compiled);
            }
            let offloads = b.cmpi_int(IntPredicate::Ne, offloads, 0);
            let [on_device, on_host] = build::branches(b, offloads);
            b.place(launch, on_device);
            b.place(construct, on_host);
        }
        self.calls
            .call(&mut Builder::before(b, construct), entry::TOUCH_ALL, []);
        self.borrow_around(&mut Builder::before(b, construct), construct);
    }

    /// Enters the pending clauses before `construct`, and exits them after it.
    fn hold_around(&mut self, b: &mut Builder, construct: Op) {
        let region = self.calls.value(b, entry::OPEN, []);
        let after = b.after(construct);
        self.calls.call(&mut b.at(after), entry::CLOSE, [region]);
    }

    fn wait(&mut self, b: &mut Builder) {
        let site = self.site(b);
        self.calls.call(b, entry::WAIT, [site]);
    }

    fn site(&mut self, b: &mut Builder) -> Value {
        let site = fir::site(b, b.loc);
        self.calls.text(b, &site)
    }

    /// What a symbol reference of `user` names.
    fn symbol(&self, ir: &Ir, user: Op, reference: Option<&Attr>) -> Result<Op> {
        let name = reference.and_then(|reference| reference.as_symbol()?.last());
        name.and_then(|name| self.symbols.get(&**name).copied())
            .ok_or_else(|| ir.op_error(user, "names no recipe"))
    }
}

/// Erases the ops that only describe clauses, the declarations, and the attributes.
fn remove_the_rest(ir: &mut Ir, module: Op, kept: &FxHashSet<Op>) -> Result<()> {
    let is_kept = |ir: &Ir, op| {
        kept.contains(&op)
            || ir.has(op, Traits::TERMINATOR)
                && ir.parent_op(op).is_some_and(|it| kept.contains(&it))
    };
    for op in directives(ir, module) {
        if is_kept(ir, op) {
            continue;
        }
        let only_describes = matches!(
            ir.kind(op),
            acc::BOUNDS | acc::COPYOUT | acc::DELETE | acc::DETACH | acc::UPDATE_HOST
        );
        match clause(ir, op, "var").or(clause(ir, op, "var_ptr")) {
            Some(variable) if ir.results(op).len() == 1 => ir.replace(op, &[variable]),
            _ if only_describes || ir.kind(op) == omp::MAP_BOUNDS => ir.erase(op),
            _ => return Err(ir.op_error(op, "is not supported on the host")),
        }
    }
    let needed = threads::named_by(ir, kept);
    let is_declaration = |&op: &Op| {
        is_of_directives(ir.name(op))
            && ir.has(op, Traits::SYMBOL)
            && !needed.contains(fir::text(ir, op, "sym_name"))
    };
    let declarations: Vec<Op> = ir.children(module).filter(is_declaration).collect();
    for op in declarations {
        ir.erase(op);
    }
    for op in ir
        .collect(module, |op| !kept.contains(&op))
        .into_iter()
        .chain([module])
    {
        while let Some(&(name, _)) = ir.attrs(op).iter().find(|(name, _)| is_of_directives(name)) {
            ir.remove_attr(op, name);
        }
    }
    Ok(())
}
