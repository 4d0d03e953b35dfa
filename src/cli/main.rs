//! The `gangplank` command. It parses arguments, reads and writes files, and prints. The work is
//! done by [`gangplank::driver`], which compiles, and [`gangplank::session`], which runs.

mod bench;
mod check;
mod compile;
mod data;
mod devices;
#[cfg(unix)]
mod fc;
mod files;
mod help;
mod inspect;
mod job;
mod opt;
mod remarks;
mod run;
mod stdout;
mod target;
mod tuning;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use gangplank::driver::STACK_BYTES;
use gangplank_runtime::raw::table;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compiles MLIR offload code to SPIR-V and runs it on any GPU.
#[derive(Parser)]
#[command(version, after_help = help::ALL)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program, a kernel or a compute shader
    #[command(after_help = help::RUN)]
    Run(run::Options),
    /// Compile a program's kernels ahead of time
    #[command(after_help = help::COMPILE)]
    Compile(compile::Options),
    /// Compile and link Fortran with OpenACC or OpenMP, as flang would
    #[cfg(unix)]
    #[command(after_help = help::FC)]
    Fc(fc::Options),
    /// Show the offloads, kernels and requirements of a bundle, or a driver's code for them
    #[command(after_help = help::INSPECT)]
    Inspect(inspect::Options),
    /// Time each compile stage and each kernel, and compare programs, targets and sizes
    #[command(after_help = help::BENCH)]
    Bench(bench::Options),
    /// List the devices, each with its target
    Devices,
    /// Run passes on MLIR and print the result, as mlir-opt does
    #[command(after_help = help::OPT)]
    Opt(opt::Options),
    /// Print the script that completes this command in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

/// Why a command stopped early.
enum Failure {
    /// The command line makes no sense: exit status 2.
    Usage(String),
    /// Bad input or a failed run: exit status 1.
    Error(gangplank::Error),
    /// Exit status 1, where the reason is on standard error already.
    Reported,
    /// Whoever reads the output has seen enough.
    ClosedPipe,
}

impl Failure {
    fn error(cause: impl std::fmt::Display) -> Self {
        Self::Error(gangplank::Error::new(cause))
    }
}

impl<E: Into<gangplank::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// Writes to standard error. Unlike `eprintln!`, it doesn't panic if that is closed.
fn report(text: &str) {
    let _ = writeln!(std::io::stderr().lock(), "{}", text.trim_end());
}

fn run(command: Command) -> Result<(), Failure> {
    let threads = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .use_current_thread()
        .build_global();
    threads.map_err(|error| Failure::error(format!("can't start threads: {error}")))?;
    match command {
        Command::Run(options) => run::run(&options),
        Command::Compile(options) => compile::run(&options),
        #[cfg(unix)]
        Command::Fc(options) => fc::run(&options),
        Command::Inspect(options) => inspect::run(&options),
        Command::Bench(options) => bench::run(&options),
        Command::Completions { shell } => help::completions(shell),
        Command::Devices => devices::run(),
        Command::Opt(options) => opt::run(&options),
    }
}

#[expect(
    unsafe_code,
    reason = "the environment can only be changed before any thread starts"
)]
fn main() -> ExitCode {
    // SAFETY: there is no other thread yet.
    unsafe { gangplank_runtime::raw::silence_device_selection_layer() };
    let arguments = opt::with_two_dashes(std::env::args_os().collect());
    #[cfg(unix)]
    let arguments = fc::with_own_flags_first(arguments);
    let cli = Cli::parse_from(arguments);
    if let Command::Inspect(options) = &cli.command
        && let Some((name, value)) = options.driver.variable()
    {
        // SAFETY: there is still no other thread.
        unsafe { std::env::set_var(name, value) };
    }
    let outcome = match std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(|| run(cli.command))
    {
        Ok(thread) => thread.join().unwrap_or(Err(Failure::Reported)),
        Err(error) => Err(Failure::error(format!("can't start a thread: {error}"))),
    };
    let (status, error) = match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => (0, None),
        Err(Failure::Reported) => (1, None),
        Err(Failure::Error(error)) => (1, Some(error)),
        Err(Failure::Usage(message)) => (2, Some(gangplank::Error::new(message))),
    };
    if let Some(error) = error {
        report(&error.to_string());
    }
    ExitCode::from(status)
}
