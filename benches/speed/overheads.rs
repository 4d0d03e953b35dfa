//! The figures that are not a kernel's: launching, directives and compiling.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use gangplank::session::Settings;
use gangplank_runtime::raw::Adapter;

use super::calls::Calls;
use super::problem::Contender;
use super::problems;
use super::race::Track;
use crate::figures::{Goal, Row, Unit};
use crate::support::directives::{Loops, OPENACC, OPENMP, PARALLEL};
use crate::support::timing::Clock;
use crate::support::{Work, allocations, compilation, data};

type Measure = fn(&Track) -> Vec<Row>;

pub const ALL: [(&str, Measure); 4] = [
    ("launches", launches),
    ("calls", calls),
    ("directives", directives),
    ("compile", compile),
];

fn launches(track: &Track) -> Vec<Row> {
    const LAUNCHES: u32 = 1000;
    let problem = problems::tiny_saxpy(LAUNCHES);
    let mut ours = [track.load(&problem, LAUNCHES, Settings::default())];
    let mut shaders = track.load_shaders(&problem, &problem.shaders, LAUNCHES);
    let (times, baseline) = track.finals(&mut ours, &mut shaders, LAUNCHES);
    let times = [times[0], baseline].map(|each| each * f64::from(LAUNCHES));
    // The difference between two batches leaves out what a batch costs, and the rounding what
    // growing a list costs. Both must be short enough for one submit.
    const FEW: u32 = 40;
    let per_launch = |contender: &mut dyn Contender| {
        contender.run(2 * FEW);
        let [few, many] =
            [FEW, 2 * FEW].map(|rounds| allocations::count(|| contender.run(rounds)) as f64);
        ((many - few) / f64::from(FEW) * 10.0).round() / 10.0
    };
    let counts = [
        ours[0].as_mut().map_or(f64::NAN, |ours| per_launch(ours)),
        shaders
            .first_mut()
            .map_or(f64::NAN, |shader| per_launch(shader)),
    ];
    let time = Row::new(
        "1,000 dependent launches, against wgpu alone",
        Unit::Seconds,
        times,
    );
    let count = Row::new(
        "Allocations for each launch, against wgpu alone",
        Unit::Count,
        counts,
    );
    vec![
        // The driver's threads make this the noisiest ratio.
        time.with_goal(Goal::AtMost(1.1)).with_margin(Some(0.5)),
        count.with_goal(Goal::AtMost(1.0)).with_margin(Some(0.0)),
    ]
}

fn calls(track: &Track) -> Vec<Row> {
    const LAUNCHES: u32 = 100;
    /// One call is too short to time by itself.
    const CALLS: u32 = 10;
    let problem = problems::tiny_saxpy(LAUNCHES);
    // The library has no statistics, so the launches of the same text are counted here.
    track.load(&problem, LAUNCHES, Settings::default()).unwrap();
    let mut ours = Calls::load(track.adapter, &problem);
    ours.run(LAUNCHES);
    problem.check(&mut ours).unwrap();
    let mut shaders = track.load_shaders(&problem, &problem.shaders, LAUNCHES);
    let contenders: [&mut dyn Contender; 2] = [&mut ours, &mut shaders[0]];
    let mut turns =
        contenders.map(|it| Box::new(move || (0..CALLS).for_each(|_| it.run(LAUNCHES))) as Work);
    let times = track.clock.medians(&mut turns);
    let times = [times[0], times[1]].map(|time| (time / CALLS).as_secs_f64());
    let work = "A call of a bundle's function of 100 launches, against wgpu alone";
    let row = Row::new(work, Unit::Seconds, times);
    vec![row.with_goal(Goal::AtMost(1.1)).with_margin(Some(0.5))]
}

fn directives(track: &Track) -> Vec<Row> {
    const ROUNDS: u32 = 4;
    type Load = fn(Loops, &Adapter, &[f32], u32) -> Work<'static>;
    let values = data(1 << 22);
    let compare = |(name, load): (&str, Load)| {
        let mut contenders =
            [PARALLEL, OPENACC, OPENMP].map(|loops| load(loops, track.adapter, &values, ROUNDS));
        let times = track.clock.medians(&mut contenders);
        [("OpenACC", times[1]), ("OpenMP", times[2])].map(|(dialect, time)| {
            let times = [time, times[0]].map(|time| (time / ROUNDS).as_secs_f64());
            let work = format!("{dialect} {name}, against `scf.parallel`");
            Row::new(work, Unit::Seconds, times).with_goal(Goal::AtMost(1.1))
        })
    };
    let loops: [(&str, Load); 3] = [
        ("saxpy", Loops::saxpy),
        ("sum", Loops::sum),
        ("stencil", Loops::stencil),
    ];
    loops.into_iter().flat_map(compare).collect()
}

fn compile(_: &Track) -> Vec<Row> {
    let folder = tempfile::tempdir().unwrap();
    let [file, bundle, report] =
        ["kernels.mlir", "kernels.bundle", "report"].map(|name| folder.path().join(name));
    // The module declares a target for `mlir-opt`, which would replace our default of every
    // preset.
    let ours = |targets: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gangplank"));
        command.arg("compile").arg(&file).arg("-o").arg(&bundle);
        command.args(targets.iter().flat_map(|target| ["--target", target]));
        command
    };
    let mut rows = Vec::new();
    for (count, kernels) in [(1, "1 kernel"), (1000, "1,000 kernels")] {
        std::fs::write(&file, compilation::kernels(count)).unwrap();
        let mut commands = [
            compilation::upstream(&file),
            ours(&gangplank_abi::Target::PRESETS[..]),
            ours(&["vulkan1.1"]),
        ];
        let peaks = commands
            .each_ref()
            .map(|command| peak_memory(command, &report));
        let times = Clock::Cpu.medians(
            &mut commands
                .each_mut()
                .map(|command| Box::new(|| run(command)) as Work),
        );
        let times: Vec<f64> = times.iter().map(Duration::as_secs_f64).collect();
        for (number, targets, goal) in [(1, "every preset", 0.2), (2, "one target", 0.1)] {
            let work = format!("{kernels}, {targets}: CPU time");
            let row = Row::new(work, Unit::Seconds, [times[number], times[0]]);
            rows.push(row.with_goal(Goal::AtMost(goal)));
            let work = format!("{kernels}, {targets}: peak memory");
            let row = Row::new(work, Unit::Bytes, [peaks[number], peaks[0]]);
            rows.push(row.with_goal(Goal::AtMost(0.35)));
        }
    }
    // `mlir-opt` can't take these to SPIR-V, so they have no baseline.
    let presets = &gangplank_abi::Target::PRESETS[..];
    let product = include_str!("../suite/matmul.mlir").to_owned();
    for (nests, text) in [
        ("100 OpenACC nests", compilation::nests(100)),
        ("A matrix product", product),
    ] {
        std::fs::write(&file, text).unwrap();
        for (name, targets) in [
            ("every preset", presets),
            ("one target", &["vulkan1.1"][..]),
        ] {
            let mut command = ours(targets);
            let times = Clock::Cpu.medians(&mut [Box::new(|| run(&mut command)) as Work]);
            let work = format!("{nests}, {name}: CPU time");
            rows.push(Row::alone(work, Unit::Seconds, times[0].as_secs_f64()));
        }
    }
    rows
}

/// In bytes, by GNU time. A child of this process would start with this process's peak as its own.
fn peak_memory(command: &Command, report: &Path) -> f64 {
    let mut timed = Command::new("time");
    run(timed
        .args(["--format=%M", "--output"])
        .arg(report)
        .arg(command.get_program())
        .args(command.get_args()));
    1024.0
        * std::fs::read_to_string(report)
            .unwrap()
            .trim()
            .parse::<f64>()
            .unwrap()
}

fn run(command: &mut Command) {
    let status = command
        .stdout(Stdio::null())
        .status()
        .unwrap_or_else(|error| panic!("can't run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
