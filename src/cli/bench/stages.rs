//! The time of each stage of compiling.

use std::time::Instant;

use gangplank::driver::{self, Compiler};
use gangplank_frontend::{ParseOptions, Source, parse, verify};
use gangplank_runtime::raw::Device;
use serde::Serialize;

use super::measure::{Rounds, Spread};
use crate::files::InputFile;
use crate::job::JobOptions;
use crate::{Failure, shader, tuning};

#[derive(Serialize)]
pub struct Stage {
    pub name: &'static str,
    pub seconds: Spread,
}

/// There are none for a shader or a bundle, which are compiled already.
pub fn measure(
    file: &InputFile,
    options: &JobOptions,
    device: Option<&Device>,
    rounds: Rounds,
) -> Result<Vec<Stage>, Failure> {
    if shader::is_shader(file) || file.is_bundle() {
        return Ok(Vec::new());
    }
    let source = file.source()?;
    let samples = rounds.repeat("compiling", || compile(&source, options, device))?;
    let stage = |(number, &(name, _))| {
        let seconds = samples
            .iter()
            .map(|laps: &Laps| laps.times[number])
            .map(|lap: (_, f64)| lap.1);
        Stage {
            name,
            seconds: Spread::of(seconds.collect()),
        }
    };
    Ok(samples[0].times.iter().enumerate().map(stage).collect())
}

struct Laps {
    start: Instant,
    times: Vec<(&'static str, f64)>,
}

impl Laps {
    fn end(&mut self, stage: &'static str) {
        self.times.push((
            stage,
            std::mem::replace(&mut self.start, Instant::now())
                .elapsed()
                .as_secs_f64(),
        ));
    }
}

fn compile(
    source: &Source,
    options: &JobOptions,
    device: Option<&Device>,
) -> Result<Laps, Failure> {
    let located = |error| Failure::located(source, &error);
    let mut laps = Laps {
        start: Instant::now(),
        times: Vec::new(),
    };
    let mut module = parse(source, &ParseOptions::default()).map_err(located)?;
    laps.end("parse");
    verify(&module.ir, module.root).map_err(located)?;
    laps.end("verify");
    options.call.entry(source, &mut module)?;
    let Some(device) = device else {
        driver::lower_directives(&mut module, None).map_err(located)?;
        laps.end("directives");
        return Ok(laps);
    };
    let flags = &options.load.target;
    let target = flags
        .resolve(source, &module, Some(device.target()))?
        .intersect(device.target());
    flags
        .tuning
        .apply(&mut module, Some(&tuning::name_of(device)))?;
    laps.end("prepare");
    let compiler = Compiler {
        source,
        target: &target,
        numerics: flags.numerics(),
    };
    compiler
        .compile_in_stages(&mut module, &mut |stage| laps.end(stage))
        .map_err(located)?;
    Ok(laps)
}
