//! Holds each launch on a device against the CPU reference.
//!
//! Both start from the device's data, so errors don't build up from launch to launch. Where floats
//! differ, the reference runs again with each result moved by the error that its op is allowed,
//! which shows what rounding explains.

mod outcome;
mod rounding;

use std::sync::Arc;

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Diagnostic, Ir, Loc, Module, Op, Type};
use gangplank_runtime::raw::{BufferId, Memory, Place};
use rustc_hash::{FxHashMap, FxHashSet};

use self::outcome::{Contents, Output, differences};
pub use self::rounding::Leeway;
pub(crate) use self::rounding::{Jitter, Slack, float_of, limits};
use crate::check::{Finding, Severity};
use crate::code::{Function, FunctionId};
use crate::compile::Program;
use crate::context::{Failure, Outcome, World};
use crate::memref::Element;
use crate::probe::Instrumentation;
use crate::{MemRef, Value, scheduler};

/// An offload as it was before scheduling.
struct Offload {
    function: FunctionId,
    inputs: &'static [Type],
    results: &'static [Type],
    index_bits: u32,
    is_inexact: bool,
    /// An op that lets its results be anything, and what they then depend on.
    open_choice: Option<(Loc, &'static str)>,
}

/// What a launch was given.
pub(crate) struct Inputs {
    arguments: Vec<Value>,
    buffers: Vec<BufferId>,
    /// In step with `buffers`.
    contents: Contents,
}

pub(crate) struct Comparer {
    functions: Vec<Function>,
    offloads: FxHashMap<String, Offload>,
    launches: u64,
    pub findings: Vec<Finding>,
}

impl Comparer {
    pub fn new(module: Arc<Module>, leeway: Leeway) -> Self {
        let Module { ir, root } = &*module;
        let mut symbols = SymbolTable::default();
        let mut program = Program::new(Arc::clone(&module), Instrumentation::Rounding(leeway));
        let mut offloads = FxHashMap::default();
        for op in ir.collect(*root, |op| ir.attr(op, gangplank::OFFLOAD).is_some()) {
            let entry = program.compile(op, None);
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
            let name = ir
                .attr(op, gangplank::OFFLOAD)
                .and_then(|name| name.as_str())
                .or(ir.symbol_name(op));
            offloads.insert(name.unwrap_or_default().to_owned(), offload);
        }
        Self {
            functions: program.functions,
            offloads,
            launches: 0,
            findings: Vec::new(),
        }
    }

    /// Compares the launch that was just made with `inputs`, and that gave `results`.
    pub fn compare(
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
        let mut found = differences(
            &outputs,
            &device,
            &offload.run(&self.functions, inputs, Jitter::default())?,
        );
        for run in 1..=if offload.is_inexact { Jitter::RUNS } else { 1 } {
            if found.is_empty() {
                break;
            }
            // A moved float may become a subscript that is out of bounds, and then the run shows
            // nothing.
            if let Ok(moved) = offload.run(
                &self.functions,
                inputs,
                Jitter::new(run, offload.is_inexact),
            ) {
                found
                    .iter_mut()
                    .for_each(|difference| difference.widen(&moved));
                found.retain(|difference| !difference.is_allowed());
            }
        }
        let Some(first) = found.first() else {
            return Ok(());
        };

        let launch = format!("launch {} (`{name}`)", self.launches);
        let Some((choice, cause)) = offload.open_choice else {
            let count = if found.len() > 1 {
                format!("; {} values differ in all", found.len())
            } else {
                String::new()
            };
            return Err(Failure::At(
                loc,
                format!("{launch} is the first that differs: {first}{count}").into(),
            ));
        };
        if self
            .findings
            .iter()
            .all(|finding| finding.diagnostic.loc != loc)
        {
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

impl Inputs {
    /// Also has each buffer uploaded whole, so that bytes which nothing has written are the same on
    /// both sides.
    pub fn take(arguments: Vec<Value>, memory: &mut Memory) -> Outcome<Self> {
        let mut buffers = Vec::new();
        let mut contents = Vec::new();
        for argument in &arguments {
            if let Value::MemRef(MemRef { buffer, .. }) = *argument
                && !buffers.contains(&buffer)
            {
                contents.push(memory.modify(buffer, 0, memory.size(buffer)?)?.to_vec());
                buffers.push(buffer);
            }
        }
        Ok(Self {
            arguments,
            buffers,
            contents,
        })
    }

    fn part_of(&self, memref: &MemRef) -> usize {
        self.buffers
            .iter()
            .position(|&buffer| buffer == memref.buffer)
            .expect("every argument's buffer was taken")
    }
}

impl Offload {
    fn run(&self, functions: &[Function], inputs: &Inputs, jitter: Jitter) -> Outcome<Contents> {
        let mut world = World {
            jitter,
            ..World::new(None)
        };
        let mut copies = Vec::new();
        for bytes in &inputs.contents {
            let copy = world.memory.allocate(bytes.len() as u64, Place::Host)?;
            world.memory.write(copy, 0, bytes)?;
            copies.push(copy);
        }
        let mut words = Vec::new();
        for (mut argument, &ty) in inputs.arguments.iter().cloned().zip(self.inputs) {
            if let Value::MemRef(memref) = &mut argument {
                memref.buffer = copies[inputs.part_of(memref)];
            }
            words.extend(
                argument
                    .encode_unchecked(ty)
                    .ok_or("the reference's offload takes other arguments")?,
            );
        }
        let results = scheduler::run(
            functions,
            self.function,
            &words,
            &mut world,
            &mut std::io::sink(),
        );
        let results = results.map_err(|(loc, failure)| match failure {
            Failure::Message(message) => Failure::At(loc, message.into()),
            other => other,
        })?;
        self.contents(&copies, &results, &mut world.memory)
    }

    fn contents(
        &self,
        buffers: &[BufferId],
        results: &[u64],
        memory: &mut Memory,
    ) -> Outcome<Contents> {
        let read = |&buffer: &BufferId| Ok(memory.read(buffer, 0, memory.size(buffer)?)?.to_vec());
        let result = |(&bits, &ty)| Ok(Element::of(ty, self.index_bits).to_bytes(&[bits]));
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
            element: Element::of(ty, self.index_bits),
        };
        let memrefs = inputs
            .arguments
            .iter()
            .zip(self.inputs)
            .filter_map(|(argument, ty)| match argument {
                Value::MemRef(view) => Some((view, ty)),
                _ => None,
            });
        let arguments = memrefs.enumerate().map(|(number, (view, ty))| {
            let element = ty.as_memref().map_or(*ty, |memref| memref.element);
            output(
                format!("its memref {number}, a `{ty}`,"),
                inputs.part_of(view),
                view.clone(),
                element,
            )
        });
        let results = self.results.iter().enumerate().map(|(number, &ty)| {
            output(
                format!("its result {number}"),
                inputs.buffers.len() + number,
                MemRef::unallocated(&[]),
                ty,
            )
        });
        arguments.chain(results).collect()
    }
}

/// The ops of `function`, and of all that it calls or launches.
fn reachable_ops(ir: &Ir, function: Op, symbols: &mut SymbolTable) -> Vec<Op> {
    let mut ops = ir.collect(function, |_| true);
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while let Some(&op) = ops.get(next) {
        next += 1;
        let callee = ["callee", "kernel"]
            .into_iter()
            .find_map(|attr| symbols.resolve(ir, op, attr));
        ops.extend(
            callee
                .filter(|&callee| seen.insert(callee))
                .into_iter()
                .flat_map(|it| ir.collect(it, |_| true)),
        );
    }
    ops
}
