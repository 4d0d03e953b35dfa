//! `gangplank run`.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::PathBuf;

use gangplank::driver::{self, Compiler};
use gangplank_abi::Target;
use gangplank_interpreter::Interpreter;
use gangplank_runtime::internal::{Adapter, Device, DeviceOptions, Executable};

use crate::remarks::RemarkOptions;
use crate::target::TargetOptions;
use crate::{Failure, files, report};

pub const DEVICE_VARIABLE: &str = "GANGPLANK_DEVICE";

#[derive(clap::Args)]
pub struct Options {
    /// The MLIR file, or `-` for standard input
    file: PathBuf,
    /// The function to run. It takes no arguments
    #[arg(long, default_value = "main", value_name = "NAME")]
    entry: String,
    /// auto, cpu, vulkan, metal, dx12, gl, an index from `gangplank devices`, or part of a name
    #[arg(long, env = DEVICE_VARIABLE, default_value = "auto")]
    device: String,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    remarks: RemarkOptions,
    /// Write launches, transfers and kernel times to this file, as JSON
    #[arg(long, env = "GANGPLANK_STATS", value_name = "FILE")]
    stats: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let source = files::read_source(&options.file)?;
    let located = |error| Failure::located(&source, &error);
    let mut module = driver::read(&source).map_err(located)?;
    let device = match select_adapter(&options.device)? {
        Some(adapter) => {
            let device = Device::open(&adapter, DeviceOptions { time_kernels: options.stats.is_some() })?;
            let target = options.target.resolve(&source, &module, Some(device.target()))?.intersect(device.target());
            options.remarks.lower_directives(&source, &mut module, Some(&target))?;
            let compiler = Compiler { source: &source, target: &target, numerics: options.target.numerics() };
            let executable = Executable::load(compiler.compile(&mut module).map_err(located)?, &device)?;
            Some((device, executable))
        }
        None => {
            // The reference has no use for a target, but a mistyped one is still a mistake.
            options.target.given(Some(&Target::vulkan_1_1()))?;
            driver::refuse_without_device(&module).map_err(located)?;
            options.remarks.lower_directives(&source, &mut module, None)?;
            None
        }
    };

    let mut interpreter = Interpreter::new(&module, device);
    let mut output = Output::default();
    let outcome = interpreter.call(&options.entry, &[], &mut output).and_then(|_| interpreter.destruct(&mut output));
    output.finish()?;
    outcome.map_err(located)?;
    match &options.stats {
        Some(path) => files::write(path, format!("{:#}\n", serde_json::json!(interpreter.stats())).as_bytes()),
        None => Ok(()),
    }
}

/// `None` is the CPU reference.
pub fn select_adapter(wanted: &str) -> Result<Option<Adapter>, Failure> {
    if wanted.eq_ignore_ascii_case("cpu") {
        return Ok(None);
    }
    let adapter = Adapter::select(wanted)?;
    if adapter.is_none() {
        report("note: no GPU adapter was found, so this runs on the CPU reference");
    }
    Ok(adapter)
}

/// Standard output, which remembers why it failed: a closed pipe is no fault of the program that prints.
struct Output {
    stream: BufWriter<Stdout>,
    failure: Option<Failure>,
}

impl Default for Output {
    fn default() -> Self {
        // Someone who watches gets each line as it comes, from the line buffer underneath.
        let capacity = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
        Self { stream: BufWriter::with_capacity(capacity, io::stdout()), failure: None }
    }
}

impl Output {
    fn note<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|error| self.failure = Some(files::write_failure("the output", error)))
    }

    fn finish(mut self) -> Result<(), Failure> {
        let _ = self.flush();
        self.failure.map_or(Ok(()), Err)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.stream.write(bytes);
        self.note(outcome)
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = self.stream.flush();
        self.note(outcome)
    }
}
