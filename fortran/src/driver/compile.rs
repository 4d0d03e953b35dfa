//! The jobs that compile one file.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::back_end::BackEnd;
use super::flang::{Job, without_noise};
use super::modules::explain_foreign_module;
use super::objects::OPTIONS_SECTION;
use super::{Failure, Result, Session, embed, finish, read, report, reported};
use crate::SECTION;

/// The actions of `flang -fc1` that make code.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
/// The form that the frontend reads. Without the last, `firstprivate` on `target` is not implemented.
const MLIR_FLAGS: [&str; 4] = [
    "--mlir-print-op-generic",
    "--mlir-print-debuginfo",
    "--mlir-print-local-scope",
    "--enable-delayed-privatization-staging",
];

impl Session<'_> {
    pub(super) fn compile_fortran(&self, mut job: Job) -> Result {
        let is_source = job.value("-x").is_some_and(|language| language.as_bytes().starts_with(b"f95"));
        let action = CODE_ACTIONS.into_iter().find_map(|action| job.position(action));
        let Some(action) = action.filter(|_| is_source && (job.has("-fopenacc") || job.has("-fopenmp"))) else {
            return self.run_frontend(job);
        };
        let (fir, mut front) = (self.scratch.join("flang.mlir"), job.clone());
        front.arguments[action] = "-emit-fir".into();
        front.set_value("-o", &fir);
        front.insert(1, MLIR_FLAGS.into_iter().flat_map(|flag| ["-mmlir", flag]));
        // Below that, array syntax and intrinsics stay calls of flang's runtime.
        front.arguments.retain(|argument| argument != "-O0");
        front.insert(1, ["-O1"]);
        job.arguments.truncate(job.position("-x").unwrap_or(job.arguments.len()));
        job.remove_starting_with(&["-fopenacc", "-fopenmp", "-fdo-concurrent-to-openmp"]);
        let back_end = BackEnd::start(job, self.scratch)?;
        self.run_frontend(front)?;

        let mut translated = crate::compile(read(&fir)?).map_err(reported)?;
        self.keep_options(&mut translated.host);
        self.make_object(back_end, translated, self.driver.options)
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
        self.execute(&Job { program: "cc".into(), arguments })
    }

    /// Runs flang on Fortran text. If that needs a module that we can provide, it is run again with it.
    fn run_frontend(&self, mut job: Job) -> Result {
        let mut provisions = self.provisions(&mut job);
        loop {
            let output = self.flang.run(&job)?;
            let messages = String::from_utf8_lossy(&output.stderr);
            if output.status.success() || !self.provide(&mut provisions, &messages, &mut job)? {
                report(&explain_foreign_module(&messages).unwrap_or_else(|| without_noise(&messages)));
                finish(&job.program, output.status)?;
                // flang goes on after some errors, such as a stride in a clause, and leaves out what it couldn't do.
                let has_error = messages.lines().any(|line| line.starts_with("error: "));
                return if has_error { Err(Failure::Reported) } else { Ok(()) };
            }
        }
    }

    /// Adds the options to a module that leaves kernels to be compiled when it is linked.
    fn keep_options(&self, host: &mut String) {
        if !self.driver.options.is_empty() && host.contains(SECTION) {
            let bytes = self.driver.options.iter().flat_map(|option| option.bytes().chain([0]));
            embed::define(host, "weak constant @gangplank.options", bytes, &format!("section = \"{OPTIONS_SECTION}\""));
        }
    }
}
