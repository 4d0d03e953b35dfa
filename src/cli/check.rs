//! `run --check`.

mod accesses;

use std::io::{self, Write};

use gangplank::{checking, driver};
use gangplank_abi::Target;
use gangplank_frontend::{Diagnostic, Module, Source};
use gangplank_interpreter::{Finding, Interpreter, Leeway, Severity};

use crate::data::Array;
use crate::job::{Job, JobOptions, Program};
use crate::{Failure, report};

/// Stands in for [`Job::run`]. What is printed and given is the CPU reference's.
pub fn run(
    job: &mut Job,
    options: &JobOptions,
    wanted: &[usize],
    output: &mut dyn Write,
) -> Result<Vec<Array>, Failure> {
    let program = program_of(job)?;
    let arrays = on_reference(program, options, wanted, output)?;
    if program.loaded.device.is_some() {
        on_device(program, options)?;
    }
    Ok(arrays)
}

/// What `--profile` adds: a table of what the kernels' accesses would cost on a GPU.
pub fn count_accesses(job: &mut Job, options: &JobOptions) -> Result<String, Failure> {
    let Program { loaded, call, .. } = program_of(job)?;
    let located = |error| Failure::located(&loaded.source, &error);
    let module = read_again(&loaded.source, options)?;
    // A software driver's limits and subgroups say nothing about hardware.
    let own = loaded
        .device
        .as_ref()
        .filter(|(device, _)| !device.is_software())
        .map(|(device, _)| device.target());
    let gpu = own.cloned().or_else(|| Target::preset("desktop"));
    let target = options
        .load
        .target
        .resolve(&loaded.source, &module, gpu.as_ref())?;
    let module = checking::scheduled_for_gpu(module, target).map_err(located)?;
    let mut interpreter = Interpreter::counting(&module);
    call.run(&mut interpreter, &[], &mut io::sink())
        .map_err(located)?;
    Ok(accesses::render(
        &interpreter.access_counts(),
        &loaded.source,
    ))
}

fn program_of(job: &mut Job) -> Result<&mut Program, Failure> {
    match job {
        Job::Program(program) => Ok(program),
        Job::Shader(_) => Err(Failure::Usage(
            "--check runs MLIR on the CPU reference, which can't run a shader".into(),
        )),
    }
}

/// The program as it was before it was compiled.
fn read_again(source: &Source, options: &JobOptions) -> Result<Module, Failure> {
    let mut module = driver::read(source).map_err(|error| Failure::located(source, &error))?;
    options.call.entry(source, &mut module).map(|_| module)
}

fn on_reference(
    Program {
        loaded,
        call,
        stats,
    }: &mut Program,
    options: &JobOptions,
    wanted: &[usize],
    output: &mut dyn Write,
) -> Result<Vec<Array>, Failure> {
    let source = &loaded.source;
    let module = checking::as_written(read_again(source, options)?)
        .map_err(|error| Failure::located(source, &error))?;
    let mut interpreter = Interpreter::checking(&module);
    let outcome = call.run(&mut interpreter, wanted, output);
    *stats = interpreter.stats();
    // What was printed comes before what was found.
    output.flush().map_err(|_| Failure::Reported)?;
    conclude(source, &interpreter.take_findings(), outcome)
}

fn on_device(
    Program {
        loaded,
        call,
        stats,
    }: &mut Program,
    options: &JobOptions,
) -> Result<(), Failure> {
    let source = &loaded.source;
    let reference = checking::outlined(read_again(source, options)?)
        .map_err(|error| Failure::located(source, &error))?;
    let driver::Numerics {
        fast_math,
        demote_f64,
        ..
    } = options.load.target.numerics();
    let mut interpreter = Interpreter::new(&loaded.module, loaded.device.take());
    interpreter.compare_with(
        &reference,
        Leeway {
            fast_math,
            demote_f64,
        },
    );
    let outcome = call.run(&mut interpreter, &[], &mut io::sink());
    let findings = interpreter.take_findings();
    *stats = interpreter.stats();
    loaded.device = interpreter.into_parts();
    conclude(source, &findings, outcome).map(drop)
}

/// Reports the findings, and then what stopped the run, which they may well have caused.
fn conclude<T>(
    source: &Source,
    findings: &[Finding],
    outcome: Result<T, Diagnostic>,
) -> Result<T, Failure> {
    for Finding {
        severity,
        diagnostic,
    } in findings
    {
        report(&match severity {
            Severity::Error => diagnostic.render(source),
            Severity::Warning => diagnostic.render_warning(source),
            Severity::Note => diagnostic.render_note(source),
        });
    }
    let value = outcome.map_err(|error| Failure::located(source, &error))?;
    if findings
        .iter()
        .any(|finding| finding.severity == Severity::Error)
    {
        Err(Failure::Reported)
    } else {
        Ok(value)
    }
}
