//! The time of each stage of compiling.

use std::sync::Arc;
use std::time::Instant;

use gangplank::Locate;
use gangplank::session::{Event, Parsed};
use gangplank_frontend::{ParseOptions, Source, parse, verify};
use gangplank_runtime::raw::Device;
use serde::Serialize;

use super::measure::{Rounds, Spread};
use crate::Failure;
use crate::files::InputFile;
use crate::job::JobOptions;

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
    if file.is_shader() || file.is_bundle() {
        return Ok(Vec::new());
    }
    let source = Arc::new(file.source()?);
    let samples = rounds.repeat("compiling", || compile(&source, options, device))?;
    let stage = |number: usize| Stage {
        name: samples[0][number].0,
        seconds: Spread::of(samples.iter().map(|laps| laps[number].1).collect()),
    };
    Ok((0..samples[0].len()).map(stage).collect())
}

/// Gives the name and the seconds of each stage.
fn compile(
    source: &Arc<Source>,
    options: &JobOptions,
    device: Option<&Device>,
) -> Result<Vec<(&'static str, f64)>, Failure> {
    let mut laps = Vec::new();
    let mut start = Instant::now();
    let mut end_lap = |stage| {
        laps.push((stage, start.elapsed().as_secs_f64()));
        start = Instant::now();
    };
    let module = parse(source, &ParseOptions::default()).locate(source)?;
    end_lap("parse");
    verify(&module.ir, module.root).locate(source)?;
    end_lap("verify");
    let source = Arc::clone(source);
    let mut parsed = Parsed::new(source, module);
    let (_, settings) = options.prepare(&mut parsed, device)?;
    if device.is_some() {
        end_lap("prepare");
    }
    parsed.compile(device, &settings, &mut |event| {
        if let Event::Finished(stage) = event {
            end_lap(stage);
        }
    })?;
    Ok(laps)
}
