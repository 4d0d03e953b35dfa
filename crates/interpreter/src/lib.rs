//! Runs host code against the runtime, and whole programs on the CPU as the reference.
//!
//! A function is compiled once, on its first use, into a register code with no names left in it.
//! The threads of kernels are coroutines of one scheduler, so neither a program's calls nor its
//! launches nest on the native stack.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod arrays;
mod check;
mod code;
mod collective;
mod compile;
mod context;
mod failure;
mod memref;
mod position;
mod register;
mod scheduler;
mod thread;

use std::io::Write;
use std::sync::Arc;

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::{Diagnostic, Loc, Module, Result, Type};
use gangplank_runtime::raw::{Device, Error, Executable, Memory, Stats, format};

use self::check::Instrumentation;
use self::check::compare::Comparer;
pub use self::check::rounding::Leeway;
pub use self::check::traffic::{AccessCount, Cost};
pub use self::check::{Finding, Kind as AccessKind, Severity, Space};
use self::compile::Program;
use self::context::World;
use self::failure::Failure;
pub use self::memref::MemRef;

/// An argument or result of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// The bits of an integer, `index` or float, zero-extended.
    Scalar(u64),
    /// The bits of each lane of a vector in row-major order, or of the two parts of a complex
    /// number.
    Lanes(Vec<u64>),
    /// A view of a buffer of [`Interpreter::memory`].
    MemRef(MemRef),
}

/// Globals, buffers and device data live as long as it does, from one call to the next.
pub struct Interpreter {
    program: Program,
    world: World,
    is_constructed: bool,
}

impl Interpreter {
    /// `module` must verify. With a device, it is the host program, and a call of an offload
    /// launches the executable's offload of that name. Without one, everything runs on the CPU as
    /// it is written.
    pub fn new(module: Arc<Module>, device: Option<(Device, Executable)>) -> Self {
        Self::with(module, Instrumentation::None, World::new(device))
    }

    /// Runs on the CPU, and looks for mistakes as it goes; see [`Interpreter::take_findings`].
    pub fn checking(module: Arc<Module>) -> Self {
        Self::with(
            module,
            Instrumentation::Checks,
            World {
                checker: Some(Box::default()),
                ..World::new(None)
            },
        )
    }

    /// Runs a scheduled program on the CPU, and counts its kernels' accesses; see
    /// [`Interpreter::access_counts`].
    pub fn counting(module: Arc<Module>) -> Self {
        Self::with(
            module,
            Instrumentation::Traffic,
            World {
                traffic: Some(Box::default()),
                ..World::new(None)
            },
        )
    }

    fn with(module: Arc<Module>, instrumentation: Instrumentation, world: World) -> Self {
        Self {
            program: Program::new(module, instrumentation),
            world,
            is_constructed: false,
        }
    }

    /// Makes a launch on the device fail if its results are not those of the same offload of
    /// `reference`, which is the program before scheduling.
    pub fn compare_with(&mut self, reference: Arc<Module>, leeway: Leeway) {
        self.world.comparer = Some(Box::new(Comparer::new(reference, leeway)));
    }

    /// What checking or comparing has found that didn't stop the run, in the order in which it
    /// happened.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Some(checker) = &mut self.world.checker {
            findings.append(&mut checker.findings);
        }
        if let Some(comparer) = &mut self.world.comparer {
            findings.extend(comparer.take_findings());
        }
        findings
    }

    pub fn access_counts(&self) -> Vec<AccessCount> {
        let traffic = self.world.traffic.as_ref();
        traffic.map_or_else(Vec::new, |traffic| traffic.counts(&self.program.sites))
    }

    /// Calls a function of the outermost module, and waits for all that it launched. What it prints
    /// goes to `output`. The module's constructors run before the first call.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[Value],
        output: &mut dyn Write,
    ) -> Result<Vec<Value>> {
        if !std::mem::replace(&mut self.is_constructed, true) {
            self.call_marked(gangplank::CONSTRUCTOR, output)?;
        }
        let entry = self.program.entry(name, self.world.executable.as_ref())?;
        let refuse =
            |problem| Diagnostic::new(entry.loc, format!("cannot call `@{name}`: {problem}"));
        let expected = entry.signature.inputs.len();
        let given = arguments.len();
        if expected != given {
            return Err(refuse(format!(
                "it takes {expected} arguments, but was given {given}"
            )));
        }
        let mut words = Vec::new();
        for (number, (argument, &ty)) in arguments.iter().zip(&entry.signature.inputs).enumerate() {
            let encoded = argument.encode(ty, entry.index_bits);
            words.extend(
                encoded.ok_or_else(|| refuse(format!("argument {number} is not a `{ty}`")))?,
            );
        }

        let outcome = scheduler::run(
            &self.program.functions,
            entry.function,
            &words,
            &mut self.world,
            output,
        );
        // A kernel's fault comes first, since it happened before whatever stopped the host.
        let waited = self
            .world
            .memory
            .wait()
            .map_err(|error| (entry.loc, error.into()));
        let words = waited
            .and(outcome)
            .map_err(|(loc, failure)| self.diagnose(loc, failure))?;

        let mut rest = words.as_slice();
        let decode = |&ty: &Type| {
            let words = rest.split_off(..register::width(ty).unwrap_or(0));
            Value::decode(ty, words.expect("the function gave its results"))
        };
        Ok(entry.signature.results.iter().map(decode).collect())
    }

    /// Runs the module's destructors, as the end of a program does.
    pub fn destruct(&mut self, output: &mut dyn Write) -> Result<()> {
        self.call_marked(gangplank::DESTRUCTOR, output)
    }

    fn call_marked(&mut self, mark: &str, output: &mut dyn Write) -> Result<()> {
        let module = Arc::clone(&self.program.module);
        let Module { ir, root } = &*module;
        let marked = ir.children(*root).filter(|&op| ir.attr(op, mark).is_some());
        marked
            .filter_map(|op| ir.symbol_name(op))
            .try_for_each(|name| self.call(name, &[], output).map(drop))
    }

    /// Where the buffers of memref arguments are allocated, filled and read.
    pub fn memory(&mut self) -> &mut Memory {
        &mut self.world.memory
    }

    /// Frees all buffers and pipelines, and gives the device back for another program to use.
    pub fn into_device(self) -> Option<Device> {
        self.world.memory.into_device()
    }

    /// Frees all buffers, and gives back what [`Interpreter::new`] took, to run the same program
    /// afresh.
    pub fn into_parts(self) -> Option<(Device, Executable)> {
        self.world.memory.into_device().zip(self.world.executable)
    }

    /// On the CPU, `launches` counts launches and compute regions, and nothing is transferred.
    pub fn stats(&self) -> Stats {
        self.world
            .memory
            .device()
            .map(|device| device.stats().clone())
            .unwrap_or_else(|| Stats {
                device: "CPU reference".into(),
                backend: "cpu".into(),
                launches: self.world.launches,
                ..Stats::default()
            })
    }

    fn diagnose(&self, loc: Loc, failure: Failure) -> Diagnostic {
        match failure {
            Failure::Message(message) => Diagnostic::new(loc, message),
            Failure::At(loc, message) => Diagnostic::new(loc, message),
            Failure::Runtime(error) => {
                // A fault surfaces at some later op, which is not to blame.
                let call = match &*error {
                    Error::Fault(fault) => self.program.call_of(&fault.offload),
                    _ => None,
                };
                Diagnostic::new(call.unwrap_or(loc), error.to_string())
            }
        }
    }
}

impl Value {
    /// What registers of type `ty` hold for it; `None` if it is not of that type.
    fn encode(&self, ty: Type, index_bits: u32) -> Option<Vec<u64>> {
        let width = register::width(ty)?;
        let lanes = match self {
            Self::MemRef(memref) if memref.conforms_to(ty) => return self.encode_unchecked(ty),
            Self::MemRef(_) => return None,
            Self::Scalar(bits) => std::slice::from_ref(bits),
            Self::Lanes(lanes) => lanes,
        };
        let mask = register::mask(register::lane_bits(ty, index_bits)?);
        (lanes.len() == width).then(|| lanes.iter().map(|bits| bits & mask).collect())
    }

    /// Encodes what [`Value::decode`] gave, so a memref need not have the layout of its type.
    fn encode_unchecked(&self, ty: Type) -> Option<Vec<u64>> {
        let Self::MemRef(memref) = self else {
            return self.encode(ty, 64);
        };
        let mut words = vec![0; register::width(ty)?];
        memref.store(&mut words).ok().map(|()| words)
    }

    fn decode(ty: Type, words: &[u64]) -> Self {
        match words {
            _ if ty.is_memref() => Self::MemRef(MemRef::load(words)),
            [bits] if ty.as_vector().is_none() => Self::Scalar(*bits),
            _ => Self::Lanes(words.to_vec()),
        }
    }
}
