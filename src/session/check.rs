//! Looking for a program's mistakes on the CPU reference, and for a device's against that.

use std::io::{self, Write};

use gangplank_abi::Target;
use gangplank_driver as driver;
use gangplank_interpreter::{AccessCount, Finding, Interpreter, Leeway, Severity};

use super::array::Array;
use super::call::Call;
use super::{Parsed, Result, Session};
use crate::error::{Error, Locate};

/// What [`Session::check`] gives.
pub struct Checked {
    /// What didn't stop the run, in the order in which it happened.
    pub findings: Vec<Finding>,
    /// The CPU reference's values, or what stopped a run, which a finding may well have caused.
    pub outcome: Result<Vec<Array>>,
}

impl Checked {
    /// Whether some finding makes the program's result undefined.
    pub fn found_errors(&self) -> bool {
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        self.findings.iter().any(is_error)
    }
}

impl Session {
    /// Makes the call on the CPU reference, which looks for races and bad accesses. If it finds
    /// none and there is a device, makes it there too, and compares each launch with the
    /// reference's.
    pub fn check(
        &mut self,
        call: &Call,
        wanted: &[usize],
        output: &mut dyn Write,
    ) -> Result<Checked> {
        let Parsed {
            source, mut module, ..
        } = self.read_again(call)?;
        driver::lower_for_checker(&mut module).locate(&source)?;
        let mut checker = Interpreter::checking(module.into());
        let mut checked = Checked {
            outcome: call.run(&mut checker, wanted, output).locate(&source),
            findings: checker.take_findings(),
        };
        self.stats = checker.stats();
        drop(checker);
        output.flush().map_err(Error::new)?;
        if self.device.is_some() && checked.outcome.is_ok() && !checked.found_errors() {
            checked.outcome = self
                .compare(call, &mut checked.findings)
                .and(checked.outcome);
        }
        Ok(checked)
    }

    fn compare(&mut self, call: &Call, findings: &mut Vec<Finding>) -> Result<Vec<Array>> {
        let Parsed {
            source, mut module, ..
        } = self.read_again(call)?;
        driver::outline_for_comparison(&mut module).locate(&source)?;
        let leeway = Leeway {
            fast_math: self.settings.numerics.fast_math,
            demote_f64: self.settings.numerics.demote_f64,
        };
        self.interpret(|interpreter| {
            interpreter.compare_with(module.into(), leeway);
            let outcome = call.run(interpreter, &[], &mut io::sink());
            findings.extend(interpreter.take_findings());
            outcome.locate(&source)
        })
    }

    /// The device's target if it is hardware, and otherwise that of a usual card. A software
    /// driver's limits and subgroups say nothing about hardware.
    pub fn gpu_target(&self) -> Target {
        match self.device() {
            Some(device) if !device.is_software() => device.target().clone(),
            _ => Target::preset("desktop").expect("it is a preset"),
        }
    }

    /// What the accesses of the call's kernels would cost on a GPU. With no `target`, that has the
    /// one that the module declares, or else [`Session::gpu_target`].
    pub fn count_accesses(&self, call: &Call, target: Option<Target>) -> Result<Vec<AccessCount>> {
        let Parsed {
            source, mut module, ..
        } = self.read_again(call)?;
        let target = driver::choose_target(&module, target, self.gpu_target()).locate(&source)?;
        driver::schedule_for_counting(&mut module, target).locate(&source)?;
        let mut counter = Interpreter::counting(module.into());
        call.run(&mut counter, &[], &mut io::sink())
            .locate(&source)?;
        Ok(counter.access_counts())
    }
}
