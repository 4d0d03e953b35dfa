//! `link-library`: gives a body to each routine of the device library that a module declares.
//!
//! ```mlir
//! func.func private @gangplank.exp_single.f32(f32) -> f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func private @gangplank.exp_single.f32(%x: f32) -> f32 {
//!   math.fma %x, ...
//! ```
//!
//! The library is *compiled separately*. Its routines often have more ops than the kernel that
//! calls them, so each is legalized only once, and all kernels get a copy of that. The same passes
//! have changed the declaration's types, so the two still agree.

use std::sync::{Arc, Mutex, PoisonError};

use gangplank_abi::Target;
use gangplank_frontend::dialects::func;
use gangplank_frontend::{Diagnostic, Ir, Loc, Module, Op, Position, Result};
use rustc_hash::FxHashSet;

use crate::analysis::target::TargetInfo;
use crate::legalize::library::Routine;
use crate::manager::Outcome;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "link-library",
    "Gives a body to each routine of the device library that is declared",
    Anchor::GpuModule,
    run,
);

/// A routine as it is for some targets.
struct Compiled {
    ir: Ir,
    function: Op,
    callees: Vec<&'static Routine>,
}

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let declarations = declarations(ir, module);
    if declarations.is_empty() {
        context.preserve_analyses();
    }
    let mut linked: FxHashSet<&str> = declarations.iter().map(|it| &*it.1.symbol).collect();
    for (declaration, routine) in declarations {
        let loc = ir.loc(declaration);
        let body = link(ir, module, routine, loc, context.target, &mut linked)?;
        let ty = ir.function_type(body);
        if ir.function_type(declaration) != ty {
            let error = ir.op_error(declaration, "has other types than the library's routine");
            return Err(error.with_help("run the emulation passes first"));
        }
        ir.erase(declaration);
    }
    Ok(())
}

fn declarations(ir: &Ir, module: Op) -> Vec<(Op, &'static Routine)> {
    let is_declaration =
        |&op: &Op| ir.kind(op) == func::FUNC && ir.entry(ir.region(op, 0)).is_none();
    let with_routine = |op| Some((op, Routine::of_symbol(ir.symbol_name(op)?)?));
    let declarations = ir.children(module).filter(is_declaration);
    declarations.filter_map(with_routine).collect()
}

/// Appends `routine` to `module`, and those of its callees that are not yet `linked`.
fn link(
    ir: &mut Ir,
    module: Op,
    routine: &'static Routine,
    loc: Loc,
    target: &TargetInfo,
    linked: &mut FxHashSet<&str>,
) -> Result<Op> {
    let outcomes = compile(routine, target.all());
    let outcome = &outcomes[target.ask_which(outcomes.iter().map(|outcome| outcome.0))];
    let at_call = |error: &Diagnostic| Diagnostic::new(loc, &*error.message);
    let compiled = outcome.1.as_ref().map_err(at_call)?;
    let copy = ir.import_at(&compiled.ir, compiled.function, loc);
    ir.place(copy, Position::End(ir.body(module)));
    for &callee in &compiled.callees {
        if linked.insert(&callee.symbol) {
            link(ir, module, callee, loc, target, linked)?;
        }
    }
    Ok(copy)
}

/// The routine for each of `targets`. It is kept for as long as the process runs.
fn compile(routine: &'static Routine, targets: &Arc<[Target]>) -> Arc<[Outcome<Compiled>]> {
    type Entry = (&'static Routine, Arc<[Target]>, Arc<[Outcome<Compiled>]>);
    static CACHE: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let is_wanted = |entry: &&Entry| {
        std::ptr::eq(entry.0, routine) && (Arc::ptr_eq(&entry.1, targets) || entry.1 == *targets)
    };
    if let Some((.., outcomes)) = cache().iter().find(is_wanted) {
        return outcomes.clone();
    }
    // The lock is not held meanwhile, since a thread that waits for others takes on other kernels.
    let (alone, module) = routine.alone();
    let finish = |Module { ir, .. }, _| {
        let function = ir.children(module).next().expect("the routine is first");
        let callees = declarations(&ir, module)
            .into_iter()
            .map(|it| it.1)
            .collect();
        Ok(Compiled {
            ir,
            function,
            callees,
        })
    };
    let all = (0..targets.len()).collect();
    let verify = cfg!(debug_assertions);
    let outcomes =
        super::legalization().run_for_targets((alone, module), targets, all, verify, &finish);
    let outcomes = Arc::<[_]>::from(outcomes);
    cache().push((routine, targets.clone(), outcomes.clone()));
    outcomes
}
