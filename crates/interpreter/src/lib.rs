//! Runs a module: its host code against a device, or all of it on the CPU as the reference.
//!
//! A function is compiled on its first use, by the compiler of a bundle's host code, and the
//! runtime's executor runs it. This crate adds what a bundle never needs. The threads of kernels are
//! coroutines of one scheduler, so neither a program's calls nor its launches nest on the native
//! stack. Watchers [check] what they do.
//!
//! The crate is internal to Gangplank: only what the `gangplank` crate re-exports is a stable
//! interface.

mod check;
mod collective;
mod context;
pub mod embedded;
mod extension;
mod position;
mod scheduler;
mod thread;
mod trap;

use std::io::Write;
use std::sync::Arc;

use gangplank_abi::host::HostCode;
use gangplank_frontend::dialects::{func, gangplank};
use gangplank_frontend::{Diagnostic, Loc, Module, Result, Source, Type};
use gangplank_host_compiler::{Entry, memref_type, slot};
use gangplank_runtime::raw::host::Failure;
pub use gangplank_runtime::raw::host::MemRef;
use gangplank_runtime::raw::{Device, Error, Executable, Memory, Stats};

use self::check::Instrumentation;
use self::check::compare::Comparer;
pub use self::check::rounding::Leeway;
pub use self::check::traffic::{AccessCount, Cost};
pub use self::check::{Finding, Kind as AccessKind, Severity, Space};
use self::context::World;
use self::extension::{Program, Reference};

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
    /// Whether the code is from a bundle.
    is_adopted: bool,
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
        let has_device = world.machine.executable.is_some();
        let reference = Reference::new(&module, instrumentation, has_device);
        Self {
            program: Program::new(module, reference),
            world,
            is_constructed: false,
            is_adopted: false,
        }
    }

    /// Runs a bundle's host code for the functions that the module only declares.
    pub fn adopt(&mut self, code: HostCode) {
        self.program.adopt(code);
        self.is_adopted = true;
    }

    /// Has a profile name the lines of `source`, which the module was read from.
    pub fn locate_in(&mut self, source: Arc<Source>) {
        let locator = move |origin| source.describe_line(Loc(origin));
        self.world.machine.locator = Some(Box::new(locator));
    }

    /// Makes a launch on the device fail if its results are not those of the same offload of
    /// `reference`, which is the program before scheduling.
    pub fn compare_with(&mut self, reference: Arc<Module>, leeway: Leeway) {
        self.program.extension.compares_launches = true;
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
        traffic.map_or_else(Vec::new, |traffic| {
            traffic.counts(&self.program.extension.sites)
        })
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
        let entry = self.entry(name)?;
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
            &self.program,
            entry.function,
            &words,
            &mut self.world,
            output,
        );
        // A kernel's fault comes first, since it happened before whatever stopped the host.
        let waited = self
            .world
            .machine
            .memory
            .wait()
            .map_err(|error| (entry.loc, error.into()));
        let words = waited
            .and(outcome)
            .map_err(|(loc, failure)| self.diagnose(loc, failure))?;

        let mut rest = words.as_slice();
        let decode = |&ty: &Type| {
            let words = rest.split_off(..slot::width(ty).unwrap_or(0));
            // Only code from a forged bundle can fall short.
            let words = words.ok_or_else(|| refuse("it gives too few results".into()))?;
            Ok(Value::decode(ty, words))
        };
        entry.signature.results.iter().map(decode).collect()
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
        &mut self.world.machine.memory
    }

    /// Frees all buffers and pipelines, and gives the device back for another program to use.
    pub fn into_device(self) -> Option<Device> {
        self.world.machine.memory.into_device()
    }

    /// Frees all buffers, and gives back what [`Interpreter::new`] took, to run the same program
    /// afresh.
    pub fn into_parts(self) -> Option<(Device, Executable)> {
        self.world
            .machine
            .memory
            .into_device()
            .zip(self.world.machine.executable)
    }

    /// On the CPU, `launches` counts launches and compute regions, and nothing is transferred.
    pub fn stats(&self) -> Stats {
        self.world
            .machine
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

    /// A new memref of type `ty`, laid out as that says, whose elements in row-major order are
    /// `bytes`.
    pub fn new_memref(
        &mut self,
        ty: Type,
        sizes: &[i64],
        element_bytes: u64,
        bytes: &[u8],
    ) -> Result<MemRef> {
        let layout = MemRef::laid_out(&memref_type(ty), sizes);
        let memref = layout.filled(bytes, element_bytes, self.memory());
        memref.map_err(|failure| self.diagnose(Loc::UNKNOWN, failure))
    }

    /// The elements of `memref` in row-major order.
    pub fn elements(&mut self, memref: &MemRef, element_bytes: u64) -> Result<Vec<u8>> {
        let bytes = memref.gather(element_bytes, self.memory(), <[u8]>::to_vec);
        if let (Ok(_), Some(checker)) = (&bytes, &mut self.world.checker) {
            checker.read_all(&Default::default(), Loc::UNKNOWN, memref, element_bytes);
        }
        bytes.map_err(|failure| self.diagnose(Loc::UNKNOWN, failure))
    }

    /// Compiles the function called `name`, and all that it may call.
    fn entry(&mut self, name: &str) -> Result<Entry> {
        let Module { ir, root } = &*self.program.module;
        let found = self.program.symbols.lookup(ir, *root, name);
        let Some(op) = found.filter(|&op| ir.kind(op) == func::FUNC) else {
            let problem = format!("there is no function `@{name}` to run");
            return Err(Diagnostic::new(ir.loc(*root), problem));
        };
        Ok(self.program.compile(op))
    }

    fn diagnose(&self, loc: Loc, failure: Failure) -> Diagnostic {
        let (loc, message) = match failure {
            Failure::Message(message) => (loc, message),
            Failure::At(origin, message) => (Loc(origin), message.into()),
            Failure::Runtime(error) => {
                // A fault surfaces at some later op, which is not to blame.
                let call = match &*error {
                    Error::Fault(_) if self.is_adopted => Some(Loc::UNKNOWN),
                    Error::Fault(fault) => self.program.call_of(&fault.offload),
                    _ => None,
                };
                (call.unwrap_or(loc), error.to_string())
            }
        };
        if !self.is_adopted {
            return Diagnostic::new(loc, message);
        }
        // The code's origins are in a source that is not at hand.
        match self.program.code.describe(loc.0) {
            Some(place) => Diagnostic::new(Loc::UNKNOWN, format!("{place}: {message}")),
            None => Diagnostic::new(Loc::UNKNOWN, message),
        }
    }
}

impl Value {
    /// What registers of type `ty` hold for it; `None` if it is not of that type.
    fn encode(&self, ty: Type, index_bits: u32) -> Option<Vec<u64>> {
        let width = slot::width(ty)?;
        let lanes = match self {
            Self::MemRef(memref) if ty.is_memref() && memref.conforms_to(&memref_type(ty)) => {
                return self.encode_unchecked(ty);
            }
            Self::MemRef(_) => return None,
            Self::Scalar(bits) => std::slice::from_ref(bits),
            Self::Lanes(lanes) => lanes,
        };
        let mask = slot::mask(slot::lane_bits(ty, index_bits)?);
        (lanes.len() == width).then(|| lanes.iter().map(|bits| bits & mask).collect())
    }

    /// Encodes what [`Value::decode`] gave, so a memref need not have the layout of its type.
    fn encode_unchecked(&self, ty: Type) -> Option<Vec<u64>> {
        let Self::MemRef(memref) = self else {
            return self.encode(ty, 64);
        };
        let mut words = vec![0; slot::width(ty)?];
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
