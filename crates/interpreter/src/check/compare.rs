//! Holds each launch on a device against the CPU reference.
//!
//! Both start from the device's data, so errors don't build up from launch to launch. Where floats
//! differ, the reference runs again with each result moved by the error that its op is allowed,
//! which shows what rounding explains.

mod outcome;

use std::sync::Arc;

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Diagnostic, Ir, Loc, Module, Op, Type};
use gangplank_host_compiler::slot;
use gangplank_runtime::raw::host::{Failure, Outcome};
use gangplank_runtime::raw::{BufferId, Memory, Place};
use rustc_hash::{FxHashMap, FxHashSet};

use self::outcome::{Output, differences};
use super::launch::{Contents, Inputs, Judge};
use super::rounding::{self, Jitter, Leeway};
use crate::check::{Finding, Instrumentation, Severity};
use crate::context::World;
use crate::extension::{Program, Reference};
use crate::{MemRef, Value, scheduler};

/// An offload as it was before scheduling.
struct Offload {
    function: usize,
    inputs: &'static [Type],
    results: &'static [Type],
    index_bits: u32,
    is_inexact: bool,
    /// An op that lets its results be anything, and what they then depend on.
    open_choice: Option<(Loc, &'static str)>,
}

pub(crate) struct Comparer {
    program: Program,
    offloads: FxHashMap<String, Offload>,
    launches: u64,
    findings: Vec<Finding>,
}

impl Comparer {
    pub fn new(module: Arc<Module>, leeway: Leeway) -> Self {
        let Module { ir, root } = &*module;
        let mut symbols = SymbolTable::default();
        let reference = Reference::new(&module, Instrumentation::Rounding(leeway), false);
        let mut program = Program::new(Arc::clone(&module), reference);
        let mut offloads = FxHashMap::default();
        for op in ir.collect(*root, |op| ir.attr(op, gangplank::OFFLOAD).is_some()) {
            let entry = program.compile(op);
            let ops = reachable_ops(ir, op, &mut symbols);
            let offload = Offload {
                function: entry.function,
                inputs: &entry.signature.inputs,
                results: &entry.signature.results,
                index_bits: entry.index_bits,
                is_inexact: ops.iter().any(|&op| rounding::is_inexact(ir, op, leeway)),
                open_choice: ops
                    .iter()
                    .find_map(|&op| Some((ir.loc(op), rounding::open_choice(ir, op)?))),
            };
            let name = ir.attr(op, gangplank::OFFLOAD).and_then(Attr::as_str);
            let name = name.or(ir.symbol_name(op)).expect("a function has a name");
            offloads.insert(name.to_owned(), offload);
        }
        Self {
            program,
            offloads,
            launches: 0,
            findings: Vec::new(),
        }
    }
}

impl Judge for Comparer {
    fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }

    fn judge(
        &mut self,
        name: &str,
        loc: Loc,
        inputs: &Inputs,
        results: &[u64],
        memory: &mut Memory,
    ) -> Outcome {
        self.launches += 1;
        let offload = self
            .offloads
            .get(name)
            .ok_or_else(|| format!("the reference has no offload `{name}`"))?;
        let device = offload.contents(&inputs.buffers, results, memory)?;
        let outputs = offload.outputs(inputs);
        let reference = offload.run(&self.program, inputs, Jitter::default())?;
        let mut found = differences(&outputs, &device, &reference);
        for run in 1..=if offload.is_inexact { Jitter::RUNS } else { 1 } {
            if found.is_empty() {
                break;
            }
            let jitter = Jitter::new(run, offload.is_inexact);
            // A moved float may become a subscript that is out of bounds, and then the run shows
            // nothing.
            if let Ok(moved) = offload.run(&self.program, inputs, jitter) {
                for difference in &mut found {
                    difference.widen(&moved);
                }
                found.retain(|difference| !difference.is_allowed());
            }
        }
        let Some(first) = found.first() else {
            return Ok(());
        };

        let launch = format!("launch {} (`{name}`)", self.launches);
        let Some((choice, cause)) = offload.open_choice else {
            let mut message = format!("{launch} is the first that differs: {first}");
            if found.len() > 1 {
                message += &format!("; {} values differ in all", found.len());
            }
            return Err(Failure::At(loc.0, message.into()));
        };
        if self.findings.iter().all(|it| it.diagnostic.loc != loc) {
            let diagnostic = Diagnostic::new(loc, format!("{launch} can't be judged: {first}"))
                .with_note(choice, format!("its results may depend on {cause}"));
            self.findings.push(Finding {
                severity: Severity::Note,
                diagnostic,
            });
        }
        Ok(())
    }
}

impl Offload {
    fn run(&self, program: &Program, inputs: &Inputs, jitter: Jitter) -> Outcome<Contents> {
        let mut world = World {
            jitter,
            ..World::new(None)
        };
        let mut copies = Vec::new();
        for bytes in &inputs.contents {
            let copy = world
                .machine
                .memory
                .allocate(bytes.len() as u64, Place::Host)?;
            world.machine.memory.write(copy, 0, bytes)?;
            copies.push(copy);
        }
        let mut words = Vec::new();
        for (mut argument, &ty) in inputs.arguments.iter().cloned().zip(self.inputs) {
            if let Value::MemRef(memref) = &mut argument {
                memref.buffer = copies[inputs.part_of(memref)];
            }
            let encoded = argument.encode_unchecked(ty);
            words.extend(encoded.ok_or("the reference's offload takes other arguments")?);
        }
        let output = &mut std::io::sink();
        let results = scheduler::run(program, self.function, &words, &mut world, output);
        let results = results.map_err(|(loc, failure)| match failure {
            Failure::Message(message) => Failure::At(loc.0, message.into()),
            other => other,
        })?;
        self.contents(&copies, &results, &mut world.machine.memory)
    }

    fn contents(
        &self,
        buffers: &[BufferId],
        results: &[u64],
        memory: &mut Memory,
    ) -> Outcome<Contents> {
        let read = |&buffer: &BufferId| Ok(memory.read(buffer, 0, memory.size(buffer)?)?.to_vec());
        let result = |(&bits, &ty)| Ok(slot::element(ty, self.index_bits).to_bytes(&[bits]));
        buffers
            .iter()
            .map(read)
            .chain(results.iter().zip(self.results).map(result))
            .collect()
    }

    fn outputs(&self, inputs: &Inputs) -> Vec<Output> {
        let output = |name, part, view, ty| Output {
            name,
            part,
            view,
            ty,
            element: slot::element(ty, self.index_bits),
        };
        let mut outputs = Vec::new();
        for (argument, ty) in inputs.arguments.iter().zip(self.inputs) {
            if let Value::MemRef(view) = argument {
                let name = format!("its memref {}, a `{ty}`,", outputs.len());
                let element = ty.as_memref().map_or(*ty, |memref| memref.element);
                outputs.push(output(name, inputs.part_of(view), view.clone(), element));
            }
        }
        for (number, &ty) in self.results.iter().enumerate() {
            let name = format!("its result {number}");
            let part = inputs.buffers.len() + number;
            outputs.push(output(name, part, MemRef::unallocated(&[]), ty));
        }
        outputs
    }
}

/// The ops of `function`, and of all that it calls or launches.
fn reachable_ops(ir: &Ir, function: Op, symbols: &mut SymbolTable) -> Vec<Op> {
    let mut ops = ir.collect(function, |_| true);
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while let Some(&op) = ops.get(next) {
        next += 1;
        let callee = symbols.resolve(ir, op, "callee");
        if let Some(callee) = callee.or_else(|| symbols.resolve(ir, op, "kernel"))
            && seen.insert(callee)
        {
            ops.extend(ir.collect(callee, |_| true));
        }
    }
    ops
}
