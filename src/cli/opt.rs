//! `gangplank opt`, which follows the conventions of `mlir-opt`.

mod expectations;
mod pass_flags;

use std::ffi::OsString;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gangplank_abi::Target;
use gangplank_frontend::print::print_with_source;
use gangplank_frontend::{Diagnostic, ParseOptions, PrintOptions, Source, parse, target, verify};
use gangplank_lowering::manager::{RunOptions, Timing, Trace};

use self::pass_flags::PassFlags;
use crate::{Failure, files, report};

const SPLIT_MARKER: &str = "// -----";

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Options {
    /// The MLIR file, or `-` for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write the result here instead of to standard output
    #[arg(short, value_name = "FILE")]
    #[arg(default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// What the passes compile for [default: the module's spirv.target_env, or else vulkan1.1]
    #[arg(long)]
    target: Option<String>,
    /// Read a SPIR-V or WGSL shader as the kernels that it is raised to
    #[arg(long)]
    raise: bool,
    /// Treat each part of the input between marker lines as a file of its own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = SPLIT_MARKER)]
    split_input_file: Option<String>,
    /// Check the errors against the input's `expected-error` and `expected-note` comments
    #[arg(long)]
    verify_diagnostics: bool,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Verify the IR after each pass
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "true", default_missing_value = "true", action = clap::ArgAction::Set)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    verify_each: bool,
    /// Print every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print the location of each op
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print the IR to standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the time of each pass to standard error
    #[arg(long)]
    mlir_timing: bool,
    /// Print the pipeline to standard error
    #[arg(long)]
    dump_pass_pipeline: bool,
    #[command(flatten)]
    passes: PassFlags,
}

/// Respells the long options of `gangplank opt` that have one dash, as LLVM's tools allow.
pub fn with_two_dashes(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_some_and(|command| command == "opt") {
        for argument in arguments
            .iter_mut()
            .take_while(|argument| *argument != "--")
        {
            let name = argument
                .to_str()
                .and_then(|text| text.strip_prefix('-')?.split('=').next());
            if name.is_some_and(|name| name.len() > 1 && !name.starts_with('-')) {
                *argument = format!("-{}", argument.display()).into();
            }
        }
    }
    arguments
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let target = options
        .target
        .as_deref()
        .map_or(Ok(Target::vulkan_1_1()), |text| target::parse(text, None));
    let target = target.map_err(Failure::Usage)?;
    if options.dump_pass_pipeline {
        report(&format!("builtin.module({})", options.passes.pipeline));
    }
    let file = files::InputFile::read(&options.file)?;
    let source = if options.raise {
        file.raised()?
    } else {
        file.source()?
    };
    let mut outputs = Vec::new();
    let mut trace = Trace::default();
    let mut failed = false;
    for part in split(source.text(), options.split_input_file.as_deref()) {
        let outcome = process(&source, part.clone(), options, &target, &mut trace);
        for dump in trace.dumps.drain(..) {
            report(&format!(
                "// -----// IR Dump After {} //----- //\n{}",
                dump.pass, dump.text
            ));
        }
        let error = outcome.as_ref().err();
        let complaints = if options.verify_diagnostics {
            expectations::check(&source, part, error)
        } else {
            error.into_iter().cloned().collect()
        };
        for complaint in &complaints {
            report(&complaint.render(&source));
        }
        failed |= !complaints.is_empty();
        outputs.push(outcome.unwrap_or_default());
    }
    if options.mlir_timing {
        report(&timing_report(&trace.timings));
    }
    // The good parts of a split input still go to a reader, but never replace a file.
    let text = outputs.join(&format!("{SPLIT_MARKER}\n"));
    if !failed {
        return files::write(&options.output, text.as_bytes());
    }
    if files::is_standard_stream(&options.output) {
        let _ = files::print(&text);
    }
    Err(Failure::Reported)
}

/// The parts between the lines that hold only `marker`.
fn split(text: &str, marker: Option<&str>) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        if marker.is_some_and(|marker| !marker.is_empty() && line.trim() == marker) {
            parts.push(start..end);
            start = end + line.len();
        }
        end += line.len();
    }
    parts.push(start..end);
    parts
}

fn process(
    source: &Source,
    part: Range<usize>,
    options: &Options,
    target: &Target,
    trace: &mut Trace,
) -> Result<String, Diagnostic> {
    let parse_options = ParseOptions {
        allow_unregistered: options.allow_unregistered_dialect,
        range: Some(part),
    };
    let print_options = PrintOptions {
        generic: options.mlir_print_op_generic,
        debug_info: options.mlir_print_debuginfo,
    };
    let run_options = RunOptions {
        target,
        prefer_declared_target: options.target.is_none(),
        verify: options.verify_each,
        dump: options.mlir_print_ir_after_all.then_some(&print_options),
        time: options.mlir_timing,
    };
    let mut module = timed(trace, "(parse)", || parse(source, &parse_options))?;
    timed(trace, "(verify)", || verify(&module.ir, module.root))?;
    options
        .passes
        .pipeline
        .run_on(&mut module.ir, module.root, &run_options, trace)?;
    Ok(timed(trace, "(print)", || {
        print_with_source(&module.ir, module.root, &print_options, source)
    }))
}

fn timed<T>(trace: &mut Trace, step: &'static str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let outcome = work();
    trace.add_time(Timing {
        pass: step,
        time: start.elapsed(),
    });
    outcome
}

fn timing_report(timings: &[Timing]) -> String {
    let total: Duration = timings.iter().map(|timing| timing.time).sum();
    let mut text = "Execution time report, summed over threads\n".to_owned();
    let rows = timings.iter().map(|timing| (timing.pass, timing.time));
    for (name, time) in rows.chain([("Total", total)]) {
        let milliseconds = time.as_secs_f64() * 1e3;
        let percent = 100.0 * time.div_duration_f64(total);
        let _ = writeln!(text, "{milliseconds:10.3} ms ({percent:5.1}%)  {name}");
    }
    text
}
