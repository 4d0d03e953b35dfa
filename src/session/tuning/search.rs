//! Searches each offload's schedule parameters on the device.
//!
//! The program runs once, and the largest launch of each offload is kept with its data. Every
//! candidate replays that launch, and is timed only if it leaves what the compiler's own schedule
//! leaves.

use std::time::Instant;

use gangplank_abi::{Program, Target};
use gangplank_driver::{Compiler, Numerics};
use gangplank_lowering::schedule::parameters::Parameters;
use gangplank_runtime::raw::{self, Device, Executable, Memory, Numbers, Recording};
use serde::Serialize;

use super::{Winner, agreement, fingerprints, name_of};
use crate::error::{Error, Locate};
use crate::session::{Call, Parsed, Result, Session};

/// A winner takes at most this share of the time of the compiler's choice. Less of a gain may be
/// noise.
const WORTHWHILE: f64 = 0.97;
/// A candidate whose first timed round is this many times the best gets no more.
const HOPELESS: f64 = 3.0;

/// What the search found for one offload.
#[derive(Serialize)]
pub struct Tuned {
    pub offload: String,
    /// `None` is the compiler's choice.
    pub tile: Option<[u32; 2]>,
    pub block: Option<[u32; 2]>,
    pub strip: Option<u32>,
    /// The distinct schedules that ran, and how many of them failed or gave other results.
    pub tried: u32,
    pub rejected: u32,
    pub untuned_seconds: f64,
    pub tuned_seconds: f64,
}

pub struct Search {
    /// The program as it was read.
    parsed: Parsed,
    fingerprints: Vec<(String, String)>,
    target: Target,
    numerics: Numerics,
    memory: Memory,
    /// How many launches of each candidate come first and are not timed, and how many are timed.
    warmup: u32,
    runs: u32,
}

struct Candidate {
    parameters: Parameters,
    executable: Executable,
}

impl Search {
    /// How many schedules [`Search::tune`] considers.
    pub const STEPS: usize =
        Parameters::TILES.len() + Parameters::BLOCKS.len() + Parameters::STRIPS.len();

    /// Makes the call on the session's device, and gives the largest launch of each offload that
    /// has a schedule to tune.
    pub fn start(
        mut session: Session,
        call: &Call,
        warmup: u32,
        runs: u32,
    ) -> Result<(Self, Vec<Recording>)> {
        let Some((_, executable)) = &mut session.device else {
            return Err(Self::no_device());
        };
        executable.record_launches();
        session.call(call, &[], &mut std::io::sink())?;
        let parsed = session.read_again(call)?;
        let (device, mut executable) = session.device.ok_or_else(Self::no_device)?;
        let fingerprints = fingerprints(&parsed.module);
        let mut recordings = executable.take_recordings();
        recordings.retain(|it| fingerprints.iter().any(|(name, _)| name == it.offload()));
        if recordings.is_empty() {
            let problem = "the run launches no parallel loop, so there is no schedule to tune";
            return Err(Error::new(problem));
        }
        let search = Self {
            target: session.settings.target_on(&device, &parsed)?,
            numerics: session.settings.numerics,
            memory: Memory::new(Some(device)),
            parsed,
            fingerprints,
            warmup,
            runs,
        };
        Ok((search, recordings))
    }

    pub fn no_device() -> Error {
        Error::new("the CPU reference has no schedule to tune; choose another --device")
    }

    /// What to keep of the outcome of [`Search::tune`].
    pub fn winner(&self, tuned: &Tuned) -> Winner {
        let found = self.fingerprints.iter().find(|it| it.0 == tuned.offload);
        let (offload, fingerprint) = found.expect("only such offloads are tuned").clone();
        Winner {
            device: name_of(self.device()),
            offload,
            fingerprint,
            tile: tuned.tile,
            block: tuned.block,
            strip: tuned.strip,
        }
    }

    /// Searches the schedules of one recorded launch, and calls `stepped` after each.
    pub fn tune(&mut self, recording: &Recording, stepped: impl Fn()) -> Result<Tuned> {
        let offload = recording.offload();
        let untuned = self.compile(offload, Parameters::default())?;
        let mut baseline = Executable::load(untuned.clone(), self.device())?;
        let expected = recording.replay(&mut baseline, &mut self.memory, true)?;
        let mut best_seconds = self.time(recording, &mut baseline, f64::INFINITY)?;
        let mut best: Option<Candidate> = None;
        let mut seen = vec![untuned];
        let mut rejected = 0;

        // Each parameter is tried with the best of those before it.
        let tiles = Parameters::TILES
            .iter()
            .map(|&tile| (Some(tile), None, None));
        let blocks = Parameters::BLOCKS
            .iter()
            .map(|&block| (None, Some(block), None));
        let strips = Parameters::STRIPS
            .iter()
            .map(|&strip| (None, None, Some(strip)));
        for (tile, block, strip) in tiles.chain(blocks).chain(strips) {
            let so_far = best
                .as_ref()
                .map(|best| best.parameters)
                .unwrap_or_default();
            let parameters = Parameters {
                tile: tile.or(so_far.tile),
                block: block.or(so_far.block),
                strip,
            };
            // One that doesn't compile is over a limit of the target. Many come to the same code.
            if let Ok(program) = self.compile(offload, parameters)
                && !seen.contains(&program)
            {
                use raw::Error::{Fault, OverLimit, Unsupported};
                seen.push(program.clone());
                match self.try_out(program, recording, &expected, best_seconds) {
                    Ok(Some((executable, seconds))) if seconds < best_seconds => {
                        best_seconds = seconds;
                        best = Some(Candidate {
                            parameters,
                            executable,
                        });
                    }
                    Ok(Some(_)) => {}
                    Ok(None) | Err(Fault(_) | OverLimit { .. } | Unsupported(_)) => rejected += 1,
                    Err(error) => return Err(error.into()),
                }
            }
            stepped();
        }

        let mut tuned = Tuned {
            offload: offload.to_owned(),
            tile: None,
            block: None,
            strip: None,
            tried: seen.len() as u32,
            rejected,
            untuned_seconds: best_seconds,
            tuned_seconds: best_seconds,
        };
        if let Some(mut best) = best {
            // The least of many noisy times flatters its schedule, so the decision is made on fresh
            // ones, taken in turn.
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..self.runs {
                times[0].push(self.launch(recording, &mut baseline)?);
                times[1].push(self.launch(recording, &mut best.executable)?);
            }
            let [before, after] = times.map(median);
            tuned.untuned_seconds = before;
            tuned.tuned_seconds = before;
            if after <= WORTHWHILE * before {
                tuned.tile = best.parameters.tile;
                tuned.block = best.parameters.block;
                tuned.strip = best.parameters.strip;
                tuned.tuned_seconds = after;
            }
        }
        Ok(tuned)
    }

    fn compile(&self, offload: &str, parameters: Parameters) -> Result<Program> {
        let source = &self.parsed.source;
        let mut module = self.parsed.module.clone();
        Parameters::attach(&mut module, [(offload, parameters)]);
        let compiler = Compiler {
            source,
            target: &self.target,
            numerics: self.numerics,
        };
        compiler.compile(&mut module).locate(source)
    }

    fn device(&self) -> &Device {
        self.memory.device().expect("a search has a device")
    }

    /// Loads and times `program`, unless it doesn't leave what is `expected`.
    fn try_out(
        &mut self,
        program: Program,
        recording: &Recording,
        expected: &[Numbers],
        best_seconds: f64,
    ) -> raw::Result<Option<(Executable, f64)>> {
        let mut executable = Executable::load(program, self.device())?;
        let found = recording.replay(&mut executable, &mut self.memory, true)?;
        let mut pairs = expected.iter().zip(&found);
        if !pairs.all(|(expected, found)| agreement::holds(expected, found)) {
            return Ok(None);
        }
        let seconds = self.time(recording, &mut executable, HOPELESS * best_seconds)?;
        Ok(Some((executable, seconds)))
    }

    /// The median time of a launch. If the first is over `cutoff`, it is the only one.
    fn time(
        &mut self,
        recording: &Recording,
        executable: &mut Executable,
        cutoff: f64,
    ) -> raw::Result<f64> {
        // The launch whose outcome was checked has warmed it up once.
        for _ in 1..self.warmup {
            self.launch(recording, executable)?;
        }
        let mut times = vec![self.launch(recording, executable)?];
        while times[0] <= cutoff && times.len() < self.runs as usize {
            times.push(self.launch(recording, executable)?);
        }
        Ok(median(times))
    }

    /// The time of one launch: the device's, or else the host's with the uploads.
    fn launch(&mut self, recording: &Recording, executable: &mut Executable) -> raw::Result<f64> {
        let before = self.device_seconds();
        let start = Instant::now();
        recording.replay(executable, &mut self.memory, false)?;
        Ok(match (before, self.device_seconds()) {
            (Some(before), Some(after)) => after - before,
            _ => start.elapsed().as_secs_f64(),
        })
    }

    /// `None` where the adapter has no timestamps.
    fn device_seconds(&self) -> Option<f64> {
        let kernels = &self.device().stats().kernels;
        kernels.iter().map(|kernel| kernel.seconds).sum()
    }
}

/// There is at least one value.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
