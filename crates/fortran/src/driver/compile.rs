//! The jobs that compile one file.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::flang::{Job, without_noise};
use super::modules::explain_foreign_module;
use super::{Result, Session, flang_failure, masks, read, report, reported, write};
use crate::host::Threads;
use crate::trim::type_info;
use crate::{Fir, Settings};

/// The actions of `flang -fc1` that make code.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
/// The form that the frontend reads.
const MLIR_FLAGS: [&str; 3] = [
    "--mlir-print-op-generic",
    "--mlir-print-debuginfo",
    "--mlir-print-local-scope",
];
/// Without this flag, `firstprivate` on `target` is not implemented. With it, a `block` in a
/// `distribute` loop crashes flang.
const DELAYED_PRIVATIZATION: &str = "--enable-delayed-privatization-staging";

impl Session<'_> {
    pub(super) fn compile_fortran(&self, mut job: Job) -> Result {
        let is_source = job
            .value("-x")
            .is_some_and(|language| language.as_bytes().starts_with(b"f95"));
        if is_source && job.input() == "-" {
            self.keep_standard_input(&mut job)?;
        }
        let action = CODE_ACTIONS
            .into_iter()
            .find_map(|action| job.position(action));
        let has_directives = is_source && (job.has("-fopenacc") || job.has("-fopenmp"));
        let (Some(action), true) = (action, has_directives) else {
            return self.run_frontend(&mut job);
        };
        let mut front = job.clone();
        front.arguments[action] = "-emit-fir".into();
        front.set_value("-o", self.scratch.join("flang.mlir"));
        let flags = MLIR_FLAGS
            .into_iter()
            .chain([DELAYED_PRIVATIZATION, type_info::ONLY_OWN]);
        front.insert(1, flags.flat_map(|flag| ["-mmlir", flag]));
        // Below `-O1`, array syntax and intrinsics stay calls of flang's runtime.
        front.arguments.retain(|argument| argument != "-O0");
        front.insert(1, ["-O1"]);
        // flang's own conversion of these loops drops masks and assignments.
        let offloads_loops = job.has("-fdo-concurrent-to-openmp=device");
        front.remove_starting_with(&["-fdo-concurrent-to-openmp"]);
        job.arguments
            .truncate(job.position("-x").unwrap_or(job.arguments.len()));
        job.remove_starting_with(&["-fopenacc", "-fopenmp", "-fdo-concurrent-to-openmp"]);
        let subject = format!("the host's code for {}", front.input());
        let fir = self.make_fir(front)?;
        let threads = match self.openmp_library() {
            Some(_) => Threads::Many,
            None if self.driver.is_single_threaded => Threads::One,
            None => Threads::Missing,
        };
        let settings = Settings {
            options: self.driver.options,
            offloads_loops,
            threads,
            has_debug_info: job.has_starting_with(&["-debug-info-kind"]),
        };
        let translated = crate::compile(fir, settings).map_err(reported)?;
        self.make_object(job, &subject, translated)
    }

    /// Runs a job that makes FIR, as often as it takes.
    fn make_fir(&self, mut job: Job) -> Result<Fir> {
        let output = PathBuf::from(job.value("-o").expect("the job has been given one"));
        self.run_frontend(&mut job)?;
        let mut text = read(&output)?;
        if text.contains("\"acc.loop\"") && self.redo_with_masks(&mut job)? {
            text = read(&output)?;
        }
        let fir = Fir::read(text).map_err(reported)?;
        if !fir.lacks_type_info() {
            return Ok(fir);
        }
        job.remove_mlir_flag(type_info::ONLY_OWN);
        self.rerun(&job)?;
        Fir::read(read(&output)?).map_err(reported)
    }

    /// The source may be needed more than once, and a pipe gives it only once.
    fn keep_standard_input(&self, job: &mut Job) -> Result {
        let text = std::io::read_to_string(std::io::stdin());
        let text = text.map_err(|error| format!("can't read standard input: {error}"))?;
        let copy = self.scratch.join("standard input");
        write(&copy, text)?;
        job.arguments.pop();
        job.arguments.push(copy.into());
        // `include` looks beside the source first.
        job.insert(1, ["-I", "."]);
        Ok(())
    }

    /// Runs a job that has made FIR again if its source has [`masks`], and says whether it did.
    fn redo_with_masks(&self, job: &mut Job) -> Result<bool> {
        let source = PathBuf::from(job.arguments.last().expect("a job has an input"));
        if !read(&source).is_ok_and(|text| masks::may_have_masks(&text)) {
            return Ok(false);
        }
        // The suffix decides the source form.
        let copy = self
            .scratch
            .join("masked")
            .with_extension(source.extension().unwrap_or_default());
        let mut preprocessor = job.clone();
        preprocessor.arguments[job.position("-emit-fir").expect("it makes FIR")] = "-E".into();
        preprocessor.set_value("-o", &copy);
        self.rerun(&preprocessor)?;
        let Some(text) = masks::repeat_masks(&read(&copy)?) else {
            return Ok(false);
        };
        write(&copy, &text)?;
        job.arguments.pop();
        job.arguments.push(copy.into());
        self.rerun(job).map(|()| true)
    }

    /// Runs a job without showing flang's warnings, which the first run has shown.
    fn rerun(&self, job: &Job) -> Result {
        let output = self.flang.run(job)?;
        if output.status.success() {
            return Ok(());
        }
        report(&without_noise(&String::from_utf8_lossy(&output.stderr)));
        Err(flang_failure(&job.input(), output.status))
    }

    /// flang's driver takes C files, but has no compiler for them.
    pub(super) fn compile_c(&self, job: &Job) -> Result {
        let mut arguments: Vec<OsString> = vec!["-fPIC".into()];
        let mut given = job.arguments.iter();
        while let Some(argument) = given.next() {
            match argument.to_str().unwrap_or_default() {
                "-emit-obj" => arguments.push("-c".into()),
                "-I" | "-D" | "-U" | "-o" | "-x" => {
                    arguments.extend([argument].into_iter().chain(given.next()).cloned())
                }
                "-S" | "-E" | "-fsyntax-only" => arguments.push(argument.clone()),
                flag if flag.starts_with("-O") => arguments.push(argument.clone()),
                flag if flag.starts_with("-debug-info-kind") => arguments.push("-g".into()),
                _ => {}
            }
        }
        arguments.extend(job.arguments.last().cloned());
        self.execute(&Job {
            program: "cc".into(),
            arguments,
        })
    }

    /// Runs flang on Fortran text. If that needs a module that we can provide, it is run again with
    /// it.
    fn run_frontend(&self, job: &mut Job) -> Result {
        let mut provisions = self.provisions(job)?;
        loop {
            let output = self.flang.run(job)?;
            let has_crashed = output.status.code().is_none();
            if has_crashed && job.has(DELAYED_PRIVATIZATION) {
                job.remove_mlir_flag(DELAYED_PRIVATIZATION);
                continue;
            }
            let messages = String::from_utf8_lossy(&output.stderr);
            if !output.status.success() && self.provide(&mut provisions, &messages, job)? {
                continue;
            }
            report(&explain_foreign_module(&messages).unwrap_or_else(|| without_noise(&messages)));
            // flang goes on after some errors, such as a stride in a clause, and leaves out what it
            // couldn't do.
            let has_error = messages.lines().any(|line| line.starts_with("error: "));
            if has_error || !output.status.success() {
                return Err(flang_failure(&job.input(), output.status));
            }
            return Ok(());
        }
    }
}
