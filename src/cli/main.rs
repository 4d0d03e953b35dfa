//! The `gangplank` command.

mod files;
mod opt;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Passes recurse as deep as regions nest. Only the pages that they touch are ever backed by memory.
const STACK_BYTES: usize = 128 << 20;

/// Compiles MLIR offload code to SPIR-V and runs it on any GPU.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run passes on MLIR and print the result, as mlir-opt does
    Opt(opt::Options),
}

/// Why a command stopped early.
enum Failure {
    /// The command line makes no sense: exit status 2.
    Usage(String),
    /// Bad input or a failed run: exit status 1.
    Error(String),
    /// The same, where the reason is on standard error already.
    Reported,
    /// Whoever reads the output has seen enough.
    ClosedPipe,
}

/// Writes to standard error. Unlike `eprintln!`, it doesn't panic if that is closed.
fn report(text: &str) {
    let _ = writeln!(std::io::stderr().lock(), "{}", text.trim_end());
}

fn run(command: Command) -> Result<(), Failure> {
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).use_current_thread().build_global();
    threads.map_err(|error| Failure::Error(format!("can't start threads: {error}")))?;
    match command {
        Command::Opt(options) => opt::run(&options),
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(opt::with_two_dashes(std::env::args_os().collect()));
    let outcome = match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run(cli.command)) {
        Ok(thread) => thread.join().unwrap_or(Err(Failure::Reported)),
        Err(error) => Err(Failure::Error(format!("can't start a thread: {error}"))),
    };
    let (status, message) = match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => (0, None),
        Err(Failure::Reported) => (1, None),
        Err(Failure::Error(message)) => (1, Some(message)),
        Err(Failure::Usage(message)) => (2, Some(message)),
    };
    message.inspect(|message| report(&format!("error: {message}")));
    ExitCode::from(status)
}
