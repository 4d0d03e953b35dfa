//! The checker inside a native program, as `gangplank fc --check` builds one.
//!
//! That program runs its own host code, and keeps its own data environment, whose copies are
//! buffers of a [`Memory`] without a device. It has the interpreter run each offload, and tells the
//! checker what else becomes of its data.
//!
//! Its offloads come in several modules, and it has no source at hand. So a [`Loc`] here is the
//! number of a *site*, a `file:line`.

use std::fmt::Write as _;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::layout::scalar_bytes;
use gangplank_frontend::parse::origin;
use gangplank_frontend::{Attr, Diagnostic, Loc, Module, ParseOptions, Source, Type, parse};
use gangplank_runtime::raw::{BufferId, DeviceAddress, Mapping, Memory, Result};
use rustc_hash::FxHashMap;

use crate::check::mistakes::{Checker, Mirrors, ReadHost};
use crate::{Interpreter, MemRef, Severity, Space, Value};

/// An argument of an offload.
pub enum Operand<'a> {
    Scalar(u64),
    Array(Array<'a>),
}

/// The offset and the strides count bytes.
pub struct Array<'a> {
    pub buffer: BufferId,
    pub offset: i64,
    pub sizes: &'a [i64],
    pub strides: &'a [i64],
    /// The subscripts that the source gives to the first element.
    pub origins: &'a [i64],
}

/// A `file:line`, as [`EmbeddedChecker::locate`] gives it.
pub type Site = Loc;

/// What has ended a launch.
pub struct Stop {
    /// It is empty if it is not known.
    pub site: String,
    pub message: String,
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        let site = String::new();
        Self { site, message }
    }
}

/// A mistake, with its notes, as it is to be printed.
pub struct Report {
    pub severity: Severity,
    pub text: String,
}

pub struct EmbeddedChecker {
    /// An interpreter has it while that runs.
    checker: Box<Checker>,
    mirrors: Mirrors,
    sites: Vec<String>,
    numbers: FxHashMap<String, Loc>,
}

/// The offloads of one module.
pub struct Offloads {
    interpreter: Interpreter,
    /// The symbol and the parameters of each, by its name.
    functions: FxHashMap<String, (String, Vec<Type>)>,
}

impl EmbeddedChecker {
    pub fn new(read_host: ReadHost) -> Self {
        Self {
            checker: Box::default(),
            mirrors: Mirrors::new(read_host),
            sites: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }

    pub fn locate(&mut self, site: &str) -> Loc {
        if let Some(&known) = self.numbers.get(site) {
            return known;
        }
        let loc = Loc(self.sites.len() as u32);
        self.sites.push(site.into());
        self.numbers.insert(site.into(), loc);
        loc
    }

    /// `text` is a module that was lowered for the checker, with a `loc(..)` on each op.
    pub fn load(&mut self, text: &str) -> Result<Offloads, String> {
        let source = Source::new("the program's regions", text);
        let Module { mut ir, root } =
            parse(&source, &ParseOptions::default()).map_err(|error| error.render(&source))?;
        for op in ir.collect(root, |_| true) {
            let site = origin(&ir, ir.loc(op)).map(|it| format!("{}:{}", it.file, it.line));
            ir.set_loc(op, site.map_or(Loc::UNKNOWN, |site| self.locate(&site)));
        }
        let describe = |op| {
            let name = ir.attr(op, gangplank::OFFLOAD).and_then(Attr::as_str)?;
            let parameters = ir.function_type(op).inputs.to_vec();
            Some((name.into(), (ir.symbol_name(op)?.into(), parameters)))
        };
        Ok(Offloads {
            functions: ir.children(root).filter_map(describe).collect(),
            interpreter: Interpreter::checking(Arc::new(Module { ir, root })),
        })
    }

    /// Runs an offload, and gives the bits of its results.
    pub fn launch(
        &mut self,
        offloads: &mut Offloads,
        name: &str,
        operands: &[Operand],
        memory: &mut Memory,
        output: &mut dyn Write,
    ) -> Result<Vec<u64>, Stop> {
        let (symbol, parameters) = offloads
            .functions
            .get(name)
            .ok_or_else(|| format!("the program has no offload `{name}`"))?;
        let mut arguments = Vec::new();
        self.checker.arguments.clear();
        for (operand, &ty) in operands.iter().zip(parameters) {
            arguments.push(match operand {
                Operand::Scalar(bits) => Value::Scalar(*bits),
                Operand::Array(array) => Value::MemRef(self.memref(array, ty, memory)?),
            });
        }
        let interpreter = &mut offloads.interpreter;
        self.trade_with(interpreter, memory);
        let results = interpreter.call(symbol, &arguments, output);
        self.trade_with(interpreter, memory);
        let bits = |result| match result {
            Value::Scalar(bits) => bits,
            _ => unreachable!("an offload gives scalars"),
        };
        match results {
            Ok(results) => Ok(results.into_iter().map(bits).collect()),
            Err(error) => Err(Stop {
                site: self.site(error.loc).unwrap_or_default().into(),
                message: error.message.clone(),
            }),
        }
    }

    fn memref(&mut self, array: &Array, ty: Type, memory: &mut Memory) -> Result<MemRef, String> {
        let &Array {
            buffer,
            offset,
            sizes,
            strides,
            origins,
        } = array;
        let bytes = scalar_bytes(ty.element());
        let is_misfit = |(stride, &size): (&i64, &i64)| size > 1 && stride % bytes != 0;
        if !sizes.contains(&0) && strides.iter().zip(sizes).any(is_misfit) {
            return Err(format!(
                "the device can't address an array of `{}`: its strides of {strides:?} bytes are \
                 no multiples of {bytes}",
                ty.element()
            ));
        }
        let memref = MemRef {
            buffer,
            base: offset,
            offset: 0,
            sizes: sizes.into(),
            strides: strides.iter().map(|stride| stride / bytes).collect(),
        };
        let found = self
            .mirrors
            .find_stores_behind(&mut self.checker, memory, buffer);
        found.map_err(|error| error.to_string())?;
        self.checker
            .arguments
            .push((memref.clone(), origins.into()));
        Ok(memref)
    }

    /// Lends the memory and the checker to an interpreter, or takes them back.
    fn trade_with(&mut self, interpreter: &mut Interpreter, memory: &mut Memory) {
        std::mem::swap(interpreter.memory(), memory);
        let own = interpreter.world.checker.as_mut();
        std::mem::swap(own.expect("it was made to check"), &mut self.checker);
    }

    /// What has been found since the last call.
    pub fn take_reports(&mut self) -> Vec<Report> {
        let findings = std::mem::take(&mut self.checker.findings).into_iter();
        findings
            .map(|finding| Report {
                severity: finding.severity,
                text: self.render(finding.severity, &finding.diagnostic),
            })
            .collect()
    }

    fn site(&self, loc: Loc) -> Option<&str> {
        let site = self.sites.get(loc.0 as usize)?;
        if site.is_empty() { None } else { Some(site) }
    }

    fn render(&self, severity: Severity, diagnostic: &Diagnostic) -> String {
        let label = match severity {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        let mut text = self
            .site(diagnostic.loc)
            .map_or(String::new(), |site| format!("{site}: "));
        let _ = write!(text, "{label}: {}", diagnostic.message);
        for (loc, note) in &diagnostic.notes {
            if let Some(site) = self.site(*loc) {
                let _ = write!(text, "\n{site}: note: {note}");
            }
        }
        if let Some(help) = &diagnostic.help {
            let _ = write!(text, "\nhelp: {help}");
        }
        text
    }
}

/// What becomes of data outside offloads. A range is of host addresses.
impl EmbeddedChecker {
    pub fn allocated(&mut self, buffer: BufferId, is_filled: bool) {
        self.checker
            .allocated(buffer, Loc::UNKNOWN, Space::Global, is_filled);
    }

    /// A clause at `loc` holds `mapping`, which may be new.
    pub fn mapped(
        &mut self,
        memory: &mut Memory,
        mapping: Mapping<BufferId>,
        loc: Loc,
        name: &'static str,
    ) -> Result<()> {
        self.mirrors
            .add(&mut self.checker, memory, mapping, (loc, name))
    }

    /// The variable in this memory has ended.
    pub fn forget(&mut self, memory: &mut Memory, host: Range<u64>) -> Result<()> {
        self.mirrors.remove(memory, &host)
    }

    pub fn uploaded(
        &mut self,
        memory: &mut Memory,
        host: Range<u64>,
        to: DeviceAddress<BufferId>,
    ) -> Result<()> {
        self.mirrors.uploaded(&mut self.checker, memory, &host, to)
    }

    /// Comes before the host's bytes are replaced.
    pub fn downloading(
        &mut self,
        memory: &mut Memory,
        from: DeviceAddress<BufferId>,
        host: Range<u64>,
    ) -> Result<()> {
        self.mirrors
            .downloading(&mut self.checker, memory, from, &host)
    }

    pub fn copied(
        &mut self,
        from: DeviceAddress<BufferId>,
        to: DeviceAddress<BufferId>,
        bytes: u64,
    ) {
        self.checker.copied(from, to, bytes);
    }

    /// The host has written device memory on behalf of the region at `loc`.
    pub fn filled(&mut self, to: DeviceAddress<BufferId>, bytes: u64, loc: Loc) {
        self.checker.filled(to, bytes, loc);
    }

    /// The region at `loc` takes the device's copy of a scalar as an argument.
    pub fn passing(&mut self, memory: &mut Memory, host: Range<u64>, loc: Loc) -> Result<()> {
        self.mirrors.passing(&mut self.checker, memory, &host, loc)
    }

    /// Whether the loads and stores of this memory are of interest. Most are not.
    pub fn follows(&self, host: Range<u64>) -> bool {
        self.mirrors.has_any_of(&host)
    }

    /// Host code is about to read a variable, or a part of one.
    pub fn loading(
        &mut self,
        memory: &mut Memory,
        host: Range<u64>,
        loc: Loc,
        name: &str,
    ) -> Result<()> {
        self.mirrors
            .loading(&mut self.checker, memory, &host, (loc, name))
    }

    /// Host code has written this memory.
    pub fn stored(&mut self, memory: &mut Memory, host: Range<u64>, loc: Loc) -> Result<()> {
        self.mirrors.stored(&mut self.checker, memory, &host, loc)
    }
}
