//! Running a pipeline.

use std::time::{Duration, Instant};

use gangplank_abi::Target;
use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{builtin, gpu};
use gangplank_frontend::{
    Ir, Loc, Module, Op, OpKind, Position, PrintOptions, Result, Traits, print, target, verify,
};
use rayon::prelude::*;

use super::{Pipeline, Step, extract};
use crate::analysis::target::TargetInfo;
use crate::{Anchor, Pass, PassContext};

#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    pub target: &'a Target,
    /// Whether a target that the IR declares on or around an op wins over `target`.
    pub prefer_declared_target: bool,
    /// Verify the IR after each pass that may have changed it.
    pub verify: bool,
    /// Put the IR after each pass in the [`Trace`], printed this way.
    pub dump: Option<&'a PrintOptions>,
    /// Put the time of each pass in the [`Trace`].
    pub time: bool,
}

impl<'a> RunOptions<'a> {
    /// Only runs the passes.
    pub fn new(target: &'a Target) -> Self {
        Self {
            target,
            prefer_declared_target: false,
            verify: false,
            dump: None,
            time: false,
        }
    }
}

/// What [`RunOptions`] asked to be recorded, in the order of a run on one thread.
#[derive(Default)]
pub struct Trace {
    pub dumps: Vec<Dump>,
    /// Summed over every run of each pass.
    pub timings: Vec<Timing>,
    /// These are recorded whatever the options.
    pub remarks: Vec<Remark>,
}

pub struct Dump {
    pub pass: &'static str,
    pub text: String,
}

pub struct Timing {
    pub pass: &'static str,
    pub time: Duration,
}

impl Trace {
    pub fn append(&mut self, later: Self) {
        self.dumps.extend(later.dumps);
        self.remarks.extend(later.remarks);
        for timing in later.timings {
            self.add_time(timing);
        }
    }

    pub fn add_time(&mut self, timing: Timing) {
        match self.timings.iter_mut().find(|it| it.pass == timing.pass) {
            Some(known) => known.time += timing.time,
            None => self.timings.push(timing),
        }
    }
}

impl Pipeline {
    pub fn run(&self, module: &mut Module, options: &RunOptions) -> Result<()> {
        self.run_on(&mut module.ir, module.root, options, &mut Trace::default())
    }

    /// Of several errors, gives the first in the text. `trace` holds what came before it.
    pub fn run_on(
        &self,
        ir: &mut Ir,
        op: Op,
        options: &RunOptions,
        trace: &mut Trace,
    ) -> Result<()> {
        let target = TargetInfo::of_one(options.target);
        run_steps(&self.steps, ir, op, &target, options, trace)
    }
}

/// The passes ask `target`, and never that of the `options`.
pub(super) fn run_steps(
    steps: &[Step],
    ir: &mut Ir,
    op: Op,
    target: &TargetInfo,
    options: &RunOptions,
    trace: &mut Trace,
) -> Result<()> {
    let wants_declared = options.prefer_declared_target && !steps.is_empty();
    let declared = if wants_declared {
        target::declared(ir, op, options.target)?.map(|it| TargetInfo::of_one(&it))
    } else {
        None
    };
    let mut context = PassContext::new(declared.as_ref().unwrap_or(target));
    let mut rest = steps;
    while let Some(step) = rest.first() {
        let mut taken = 1;
        match step {
            Step::Pass(pass, values) if runs_on(pass.anchor, ir.kind(op)) => {
                let start = options.time.then(Instant::now);
                let may_have_changed = context.run(pass, values, ir, op)?;
                trace.remarks.append(&mut context.remarks);
                if let Some(start) = start {
                    trace.add_time(Timing {
                        pass: pass.name,
                        time: start.elapsed(),
                    });
                }
                let verify = options.verify && may_have_changed;
                inspect(pass, ir, op, &RunOptions { verify, ..*options }, trace)?;
            }
            Step::Pass(pass, _) if pass.anchor == Anchor::Module => {
                let error = ir.op_error(
                    op,
                    format_args!("can't run '{}', which needs the whole module", pass.name),
                );
                return Err(error.with_help("list the pass directly inside 'builtin.module(...)'"));
            }
            Step::Pass(pass, _) => {
                // Neighbouring passes with one anchor go together, to extract each op only once.
                taken = rest
                    .iter()
                    .take_while(|step| matches!(step, Step::Pass(p, _) if p.anchor == pass.anchor))
                    .count();
                let mut anchors = Vec::new();
                find_anchors(ir, op, pass.anchor, &mut anchors);
                run_on_each(&rest[..taken], ir, &anchors, target, options, trace)?;
                context.invalidate_analyses();
            }
            Step::Nested(kind, inner) => {
                let chosen = |&child: &Op| match kind {
                    Some(kind) => ir.kind(child) == *kind,
                    None => ir.has(child, Traits::ISOLATED),
                };
                let children: Vec<Op> = ir.children(op).filter(chosen).collect();
                run_on_each(&inner.steps, ir, &children, target, options, trace)?;
                context.invalidate_analyses();
            }
        }
        rest = &rest[taken..];
    }
    Ok(())
}

fn runs_on(anchor: Anchor, kind: OpKind) -> bool {
    match anchor {
        Anchor::Any => true,
        Anchor::Module => kind == builtin::MODULE,
        Anchor::GpuModule => kind == gpu::MODULE,
        Anchor::SpirvModule => kind.name() == "spirv.module",
    }
}

fn find_anchors(ir: &Ir, table: Op, anchor: Anchor, found: &mut Vec<Op>) {
    for child in ir.children(table) {
        if runs_on(anchor, ir.kind(child)) {
            found.push(child);
        } else if ir.has(child, Traits::SYMBOL_TABLE) {
            find_anchors(ir, child, anchor, found);
        }
    }
}

/// Verifies and prints what `pass` has left, as far as `options` asks for that.
fn inspect(pass: &Pass, ir: &Ir, op: Op, options: &RunOptions, trace: &mut Trace) -> Result<()> {
    let pass = pass.name;
    if options.verify
        && let Err(error) = verify(ir, op)
    {
        let note = format!("the pass '{pass}' left this invalid IR, which is a bug in Gangplank");
        return Err(error.with_note(Loc::UNKNOWN, note));
    }
    if let Some(print_options) = options.dump {
        let text = print(ir, op, print_options);
        trace.dumps.push(Dump { pass, text });
    }
    Ok(())
}

fn run_on_each(
    steps: &[Step],
    ir: &mut Ir,
    ops: &[Op],
    target: &TargetInfo,
    options: &RunOptions,
    trace: &mut Trace,
) -> Result<()> {
    // A function may refer to the symbols around it, so only a kernel module can leave its arena.
    let may_leave = ops.iter().all(|&op| ir.kind(op) == gpu::MODULE);
    if ops.len() < 2 || !may_leave || target.served().has_several() {
        return ops
            .iter()
            .try_for_each(|&op| run_steps(steps, ir, op, target, options, trace));
    }
    let only_target = target.ask(|it| it);
    let run_apart = |&op: &Op| {
        let (mut module, copy) = extract(ir, op);
        let mut trace = Trace::default();
        let target = TargetInfo::of_one(only_target);
        let outcome = run_steps(steps, &mut module.ir, copy, &target, options, &mut trace);
        (outcome.map(|()| (module, copy)), trace)
    };
    let outcomes: Vec<_> = ops.par_iter().map(run_apart).collect();
    for (&op, (outcome, own_trace)) in ops.iter().zip(outcomes) {
        trace.append(own_trace);
        let (module, copy) = outcome?;
        let rewritten = ir.import(&module.ir, copy);
        ir.place(rewritten, Position::Before(op));
        ir.erase(op);
    }
    Ok(())
}
