//! Loading, calling, checking and tuning whole programs. Nothing here reads a command line or
//! prints, and none of it is a stable interface yet.
//!
//! A program's host code is interpreted, and its offloads run on a device. With no device, the
//! interpreter runs all of it, as the *CPU reference*.
//!
//! ```
//! use gangplank::session::{Array, Dtype, Kind, Parsed, Selection, Session, Settings};
//! use gangplank_frontend::Source;
//!
//! let text = "func.func @double(%x: i32) -> i32 {
//!   %sum = arith.addi %x, %x : i32
//!   return %sum : i32
//! }";
//! let mut parsed = Parsed::read(Source::new("double.mlir", text))?;
//! let entry = parsed.select(Selection { name: Some("double".into()), ..Selection::default() })?;
//! let mut session = Session::new(parsed, None, Settings::default(), &mut |_| {})?;
//!
//! let x = Array::from_parts(Dtype { kind: Kind::Signed, bytes: 4 }, Vec::new(), &[21]);
//! let call = session.bind(entry, &vec![x])?;
//! let results = session.call(&call, &[0], &mut std::io::sink())?;
//! assert_eq!(results[0].to_string(), "42");
//! # Ok::<(), gangplank::Error>(())
//! ```

mod bundle;
mod call;
mod check;
mod entry;
mod parameter;
mod shader;
pub mod tuning;

use std::io::Write;
use std::sync::Arc;

use gangplank_abi::host::HostCode;
use gangplank_abi::{DeviceClass, Program, Target};
use gangplank_driver::{self as driver, Compiler, Numerics};
use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::{Module, Source};
use gangplank_interpreter::Interpreter;
use gangplank_runtime::raw::{self, Device, Executable, Stats};

pub use self::bundle::refuse_stripped;
pub use self::call::Call;
pub use self::check::Checked;
pub use self::entry::{Entry, Selection};
pub use self::parameter::{Inputs, Parameter, Shape};
pub use crate::array::{self, Array, Dtype, Kind};
use crate::error::{Error, Locate};
use crate::weights::Weights;

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<raw::Error> for Error {
    fn from(error: raw::Error) -> Self {
        Self::new(error)
    }
}

/// How a program is compiled for a device.
#[derive(Clone, Default)]
pub struct Settings {
    /// With none, the target is the one that the module declares, or else the device's own.
    pub target: Option<Target>,
    /// The class of device to schedule for, if not the device's own.
    pub class: Option<DeviceClass>,
    pub numerics: Numerics,
}

impl Settings {
    /// The part of the wanted target that `device` grants.
    pub fn target_on(
        &self,
        device: &Device,
        Parsed { source, module, .. }: &Parsed,
    ) -> Result<Target> {
        let wanted = driver::choose_target(module, self.target.clone(), device.target().clone());
        let mut target = wanted.locate(source)?.intersect(device.target());
        target.device.class = self.class.unwrap_or(target.device.class);
        Ok(target)
    }
}

/// What happens while a program is compiled.
pub enum Event<'a> {
    /// The remarks on what runs where, which come even if a later stage fails.
    Remarks(&'a [Remark]),
    /// The stage of this name has ended.
    Finished(&'static str),
    /// The code that is about to be loaded. A test may change it, to play a faulty driver.
    Compiled(&'a mut Program),
}

/// A module that verifies, with the text that it was read from.
pub struct Parsed {
    pub source: Arc<Source>,
    pub module: Module,
    /// What the module has been given beyond the text.
    weights: Weights,
}

impl Parsed {
    pub fn read(source: impl Into<Arc<Source>>) -> Result<Self> {
        let source = source.into();
        let module = driver::read(&source).locate(&source)?;
        Ok(Self::new(source, module))
    }

    /// `module` was read from `source`, and verifies.
    pub fn new(source: Arc<Source>, module: Module) -> Self {
        Self {
            source,
            module,
            weights: Weights::default(),
        }
    }

    pub fn use_weights(&mut self, weights: Weights) -> Result<()> {
        self.weights = weights;
        self.weights.apply(&mut self.module).locate(&self.source)
    }

    /// Finds what to run. A bare kernel is given a function that launches it.
    pub fn select(&mut self, selection: Selection) -> Result<Entry> {
        selection.find(&mut self.module).locate(&self.source)
    }

    /// Leaves the module as the interpreter will run it, and gives the code for `device`.
    pub fn compile(
        &mut self,
        device: Option<&Device>,
        settings: &Settings,
        observe: &mut dyn FnMut(Event),
    ) -> Result<Option<Program>> {
        let target = device
            .map(|device| settings.target_on(device, self))
            .transpose()?;
        let Self { source, module, .. } = self;
        let remarks = match target {
            Some(_) => driver::outline(module),
            None => driver::lower_for_reference(module),
        };
        observe(Event::Remarks(&remarks.locate(source)?));
        observe(Event::Finished("directives"));
        let Some(target) = &target else {
            return Ok(None);
        };
        let compiler = Compiler {
            source,
            target,
            numerics: settings.numerics,
        };
        let mut finished = |stage| observe(Event::Finished(stage));
        let mut program = compiler
            .compile_in_stages(module, &mut finished)
            .locate(source)?;
        observe(Event::Compiled(&mut program));
        Ok(Some(program))
    }
}

/// A program that is ready to be called, any number of times.
pub struct Session {
    pub source: Arc<Source>,
    /// With a device, the host code, which calls the executable's offloads. Without one, the whole
    /// program.
    module: Arc<Module>,
    weights: Weights,
    /// For a stripped bundle, the code of the functions that the module declares.
    code: Option<HostCode>,
    device: Option<(Device, Executable)>,
    settings: Settings,
    /// The program that a shader was raised to, for which `source` has no text.
    raised: Option<Module>,
    /// A device counts all runs so far, and the CPU reference the latest.
    pub stats: Stats,
}

impl Session {
    /// Compiles a program and loads it on `device`, or else prepares it for the CPU reference.
    pub fn new(
        mut parsed: Parsed,
        device: Option<Device>,
        settings: Settings,
        observe: &mut dyn FnMut(Event),
    ) -> Result<Self> {
        let program = parsed.compile(device.as_ref(), &settings, observe)?;
        let load = |(program, device)| Executable::load(program, device);
        let executable = program.zip(device.as_ref()).map(load).transpose()?;
        Ok(Self::loaded(parsed, device.zip(executable), settings))
    }

    fn loaded(parsed: Parsed, device: Option<(Device, Executable)>, settings: Settings) -> Self {
        Self {
            source: parsed.source,
            module: Arc::new(parsed.module),
            weights: parsed.weights,
            code: None,
            device,
            settings,
            raised: None,
            stats: Stats::default(),
        }
    }

    /// `None` is the CPU reference.
    pub fn device(&self) -> Option<&Device> {
        self.device.as_ref().map(|(device, _)| device)
    }

    /// Gives an entry its arguments.
    pub fn bind(&self, entry: Entry, inputs: &dyn Inputs) -> Result<Call> {
        Call::new(entry, &self.module, inputs).locate(&self.source)
    }

    /// Runs the program from its start, keeping only the pipelines of earlier runs, and gives the
    /// `wanted` ones of [`Call::offered`]. What the program prints goes to `output`.
    pub fn call(
        &mut self,
        call: &Call,
        wanted: &[usize],
        output: &mut dyn Write,
    ) -> Result<Vec<Array>> {
        self.interpret(|interpreter| call.run(interpreter, wanted, output))
            .locate(&self.source)
    }

    /// For a caller that keeps buffers and globals from one call to the next.
    pub fn into_interpreter(mut self) -> Interpreter {
        self.start_interpreter()
    }

    /// It takes the device.
    fn start_interpreter(&mut self) -> Interpreter {
        let mut interpreter = Interpreter::new(Arc::clone(&self.module), self.device.take());
        match &self.code {
            Some(code) => interpreter.adopt(code.clone()),
            None => interpreter.locate_in(Arc::clone(&self.source)),
        }
        interpreter
    }

    /// Lends the device to a fresh interpreter.
    fn interpret<T>(&mut self, run: impl FnOnce(&mut Interpreter) -> T) -> T {
        let mut interpreter = self.start_interpreter();
        let outcome = run(&mut interpreter);
        let stats = interpreter.stats();
        self.device = interpreter.into_parts();
        // Only now does a device know that no line caused the transfers of the outputs.
        self.stats = self.device().map_or(stats, |device| device.stats().clone());
        outcome
    }

    /// The program as it was before it was compiled. Few runs need that, so no copy is kept.
    fn read_again(&self, call: &Call) -> Result<Parsed> {
        let source = Arc::clone(&self.source);
        if let Some(module) = self.raised.clone() {
            return Ok(Parsed::new(source, module));
        }
        let mut parsed = Parsed::read(source)?;
        parsed.use_weights(self.weights.clone())?;
        parsed.select(call.entry.selection.clone())?;
        Ok(parsed)
    }
}
