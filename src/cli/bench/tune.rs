//! `bench --tune`: searches each offload's schedule parameters on the device.
//!
//! The program runs once, and the largest launch of each offload is kept with its data. Every
//! candidate replays that launch, and is timed only if it leaves what the compiler's own schedule
//! leaves.

mod agreement;

use std::time::Instant;

use gangplank::driver::{self, Compiler};
use gangplank_abi::Program;
use gangplank_frontend::{Module, Result};
use gangplank_lowering::schedule::parameters::Parameters;
use gangplank_runtime::raw::{Device, Error, Executable, Memory, Numbers, Recording};
use serde::Serialize;

use super::measure::{Rounds, Spread, progress};
use crate::files::InputFile;
use crate::job::JobOptions;
use crate::tuning::{self, Winner};
use crate::{Failure, report, shader};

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
    /// The distinct schedules that ran, and how many of them failed or gave other results.
    pub tried: u32,
    pub rejected: u32,
    pub untuned_seconds: f64,
    pub tuned_seconds: f64,
}

pub fn run(file: &InputFile, options: &JobOptions, rounds: Rounds) -> Result<Vec<Tuned>, Failure> {
    if shader::is_shader(file) || file.is_bundle() {
        return Err(Failure::Usage(format!(
            "{} is scheduled already, so --tune needs the MLIR program",
            file.name
        )));
    }
    let flags = &options.load.target;
    let no_device = || {
        Failure::Error("the CPU reference has no schedule to tune; choose another --device".into())
    };
    let device = options.open_device(true)?.ok_or_else(no_device)?;
    let path = flags.tuning.create()?;
    let device_name = tuning::name_of(&device);
    let (device, recordings) = options
        .load(file, Some(device))?
        .record()?
        .ok_or_else(no_device)?;

    let source = file.source()?;
    let located = |error| Failure::located(&source, &error);
    let mut module = driver::read(&source).map_err(located)?;
    options.call.entry(&source, &mut module)?;
    let fingerprints = tuning::fingerprints(&module);
    let fingerprint = |name: &str| {
        fingerprints
            .iter()
            .find(|it| it.0 == name)
            .map(|it| it.1.clone())
    };
    let recordings: Vec<_> = recordings
        .into_iter()
        .filter(|it| fingerprint(it.offload()).is_some())
        .collect();
    if recordings.is_empty() {
        return Err(Failure::Error(
            "the run launches no parallel loop, so there is no schedule to tune".into(),
        ));
    }

    let target = flags
        .resolve(&source, &module, Some(device.target()))?
        .intersect(device.target());
    let compiler = Compiler {
        source: &source,
        target: &target,
        numerics: flags.numerics(),
    };
    let mut search = Search {
        compiler,
        module,
        memory: Memory::new(Some(device)),
        rounds,
    };
    let untuned = search.compile(&[]).map_err(located)?;
    let tuned = recordings
        .iter()
        .map(|recording| search.tune(recording, &untuned))
        .collect::<Result<Vec<_>, _>>()?;

    let winner = |&Tuned {
                      ref offload,
                      tile,
                      block,
                      ..
                  }: &Tuned| {
        Some(Winner {
            device: device_name.clone(),
            offload: offload.clone(),
            fingerprint: fingerprint(offload)?,
            tile,
            block,
        })
    };
    tuning::store(&path, tuned.iter().filter_map(winner).collect())?;
    report(&format!("note: the winners are in {}", path.display()));
    Ok(tuned)
}

struct Search<'a> {
    compiler: Compiler<'a>,
    /// As it was read.
    module: Module,
    memory: Memory,
    rounds: Rounds,
}

struct Candidate {
    parameters: Parameters,
    executable: Executable,
    seconds: f64,
}

impl Search<'_> {
    fn compile(&self, tuned: &[(&str, Parameters)]) -> Result<Program> {
        let mut module = self.module.clone();
        Parameters::attach(&mut module, tuned.iter().copied());
        self.compiler.compile(&mut module)
    }

    fn device(&self) -> &Device {
        self.memory.device().expect("a search has a device")
    }

    fn tune(&mut self, recording: &Recording, untuned: &Program) -> Result<Tuned, Failure> {
        let offload = recording.offload();
        let progress = progress(
            &format!("tuning {offload}"),
            (Parameters::TILES.len() + Parameters::BLOCKS.len()) as u64,
        );
        let mut baseline = Executable::load(untuned.clone(), self.device())?;
        let expected = recording.replay(&mut baseline, &mut self.memory, true)?;
        let mut best_seconds = self.time(recording, &mut baseline, f64::INFINITY)?;
        let (mut best, mut seen, mut rejected) = (None::<Candidate>, vec![untuned.clone()], 0);

        // Tiles first, and then blocks with the best tile.
        let tiles = Parameters::TILES.iter().map(|&tile| (Some(tile), None));
        for (tile, block) in
            tiles.chain(Parameters::BLOCKS.iter().map(|&block| (None, Some(block))))
        {
            let best_tile = best.as_ref().and_then(|best| best.parameters.tile);
            let parameters = Parameters {
                tile: tile.or(best_tile),
                block,
            };
            // One that doesn't compile is over a limit of the target. Many come to the same code.
            if let Some(program) = self
                .compile(&[(offload, parameters)])
                .ok()
                .filter(|it| !seen.contains(it))
            {
                seen.push(program.clone());
                match self.try_out(program, parameters, recording, &expected, best_seconds) {
                    Ok(Some(candidate)) if candidate.seconds < best_seconds => {
                        (best_seconds, best) = (candidate.seconds, Some(candidate));
                    }
                    Ok(Some(_)) => {}
                    Ok(None)
                    | Err(Error::Fault(_) | Error::OverLimit { .. } | Error::Unsupported(_)) => {
                        rejected += 1
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            progress.inc(1);
        }

        let mut parameters = Parameters::default();
        let mut untuned_seconds = best_seconds;
        let mut tuned_seconds = best_seconds;
        if let Some(mut best) = best {
            // The least of many noisy times flatters its schedule, so the decision is made on fresh
            // ones, taken in turn.
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..self.rounds.runs {
                times[0].push(self.launch(recording, &mut baseline)?);
                times[1].push(self.launch(recording, &mut best.executable)?);
            }
            [untuned_seconds, tuned_seconds] = times.map(|times| Spread::of(times).median);
            if tuned_seconds <= WORTHWHILE * untuned_seconds {
                parameters = best.parameters;
            } else {
                tuned_seconds = untuned_seconds;
            }
        }
        let Parameters { tile, block } = parameters;
        let tried = seen.len() as u32;
        Ok(Tuned {
            offload: offload.to_owned(),
            tile,
            block,
            tried,
            rejected,
            untuned_seconds,
            tuned_seconds,
        })
    }

    /// `None` if it doesn't leave what is `expected`.
    fn try_out(
        &mut self,
        program: Program,
        parameters: Parameters,
        recording: &Recording,
        expected: &[Numbers],
        best_seconds: f64,
    ) -> Result<Option<Candidate>, Error> {
        let mut executable = Executable::load(program, self.device())?;
        let found = recording.replay(&mut executable, &mut self.memory, true)?;
        if !expected
            .iter()
            .zip(&found)
            .all(|(expected, found)| agreement::holds(expected, found))
        {
            return Ok(None);
        }
        let seconds = self.time(recording, &mut executable, HOPELESS * best_seconds)?;
        Ok(Some(Candidate {
            parameters,
            executable,
            seconds,
        }))
    }

    /// The median time of a launch. If the first is over `cutoff`, it is the only one.
    fn time(
        &mut self,
        recording: &Recording,
        executable: &mut Executable,
        cutoff: f64,
    ) -> Result<f64, Error> {
        let Rounds { warmup, runs } = self.rounds;
        let mut launch = || self.launch(recording, executable);
        // The launch whose outcome was checked has warmed it up once.
        (1..warmup).try_for_each(|_| launch().map(drop))?;
        let first = launch()?;
        let rest = (1..runs).filter(|_| first <= cutoff).map(|_| launch());
        Ok(Spread::of(
            [Ok(first)]
                .into_iter()
                .chain(rest)
                .collect::<Result<_, Error>>()?,
        )
        .median)
    }

    /// The time of one launch: the device's, or else the host's with the uploads.
    fn launch(&mut self, recording: &Recording, executable: &mut Executable) -> Result<f64, Error> {
        let before = self.device_seconds();
        let start = Instant::now();
        recording.replay(executable, &mut self.memory, false)?;
        let on_device = self
            .device_seconds()
            .zip(before)
            .map(|(after, before)| after - before);
        Ok(on_device.unwrap_or_else(|| start.elapsed().as_secs_f64()))
    }

    /// `None` where the adapter has no timestamps.
    fn device_seconds(&self) -> Option<f64> {
        self.device()
            .stats()
            .kernels
            .iter()
            .map(|kernel| kernel.seconds)
            .sum()
    }
}
