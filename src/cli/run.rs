//! `gangplank run`.

use std::path::PathBuf;

use gangplank_interpreter::Interpreter;
use gangplank_runtime::internal::DeviceOptions;

use crate::files::InputFile;
use crate::load::{LoadOptions, Loaded};
use crate::stdout::Output;
use crate::{Failure, files};

#[derive(clap::Args)]
pub struct Options {
    /// The MLIR file, or `-` for standard input
    file: PathBuf,
    /// The function to run. It takes no arguments
    #[arg(long, default_value = "main", value_name = "NAME")]
    entry: String,
    #[command(flatten)]
    load: LoadOptions,
    /// Write launches, transfers and kernel times to this file, as JSON
    #[arg(long, env = "GANGPLANK_STATS", value_name = "FILE")]
    stats: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let file = InputFile::read(&options.file)?;
    let device = options.load.open_device(DeviceOptions { time_kernels: options.stats.is_some() })?;
    let Loaded { source, module, device } = options.load.load(&file, device)?;

    let mut interpreter = Interpreter::new(&module, device);
    let mut output = Output::default();
    let outcome = interpreter.call(&options.entry, &[], &mut output).and_then(|_| interpreter.destruct(&mut output));
    output.finish()?;
    outcome.map_err(|error| Failure::located(&source, &error))?;
    match &options.stats {
        Some(path) => files::write(path, format!("{:#}\n", serde_json::json!(interpreter.stats())).as_bytes()),
        None => Ok(()),
    }
}
