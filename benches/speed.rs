//! The speed targets, each as a ratio to its baseline. `docs/performance.md` has the method.

mod chart;
mod iree;
mod loops;
mod overheads;
mod problem;
mod problems;
mod race;
mod shader;
mod table;
mod wgsl;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use gangplank_runtime::raw::Adapter;

use self::iree::Iree;
use self::problem::{Problem, Rate};
use self::problems::{KERNELS, Sizes};
use self::race::{Track, rounds_for};
use self::table::{Row, Target, Unit};
use self::wgsl::Gpu;
use crate::support::timing::Clock;

/// Holds the speed targets against their baselines.
#[derive(Parser)]
pub struct Options {
    /// Measures only the rows whose names start with one of these.
    names: Vec<String>,
    /// Writes the table into docs/performance.md, and the chart beside it.
    #[arg(long, conflicts_with = "names")]
    write: bool,
    /// Takes the sizes that a hardware GPU gets, on a software driver too.
    #[arg(long)]
    large: bool,
    /// Holds each kernel against itself under `--unchecked`, and measures nothing else.
    #[arg(long, conflicts_with = "write")]
    bounds: bool,
    /// Leaves IREE out.
    #[arg(long)]
    no_iree: bool,
    /// Leaves out the rows that need `mlir-opt-22`, GNU `time` and the command where cargo built
    /// it.
    #[arg(long)]
    no_compile: bool,
    /// What the device's work is timed by.
    #[arg(long, env = "GANGPLANK_BENCH_CLOCK", default_value = "wall")]
    clock: Clock,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn wants(&self, row: &str) -> bool {
        let is_named = self.names.is_empty() || self.names.iter().any(|name| row.starts_with(name));
        is_named && !(self.no_compile && row == "compile")
    }
}

pub fn report(adapter: &Adapter, options: &Options) -> ExitCode {
    let known: Vec<&str> = KERNELS
        .iter()
        .map(|kernel| kernel.0)
        .chain(overheads::ALL.map(|rows| rows.0))
        .collect();
    if let Some(name) = options
        .names
        .iter()
        .find(|name| !known.iter().any(|row| row.starts_with(*name)))
    {
        eprintln!(
            "error: no row starts with `{name}`; the rows are {}",
            known.join(", ")
        );
        return ExitCode::from(2);
    }
    let track = Track {
        adapter,
        gpu: Gpu::open(adapter),
        clock: options.clock,
        has_wrong_baseline: false.into(),
    };
    let iree = if options.no_iree {
        Err("`--no-iree` was given".into())
    } else {
        Iree::find(adapter)
    };
    let sizes = if options.large || track.is_hardware() {
        Sizes::LARGE
    } else {
        Sizes::SMALL
    };

    if options.bounds {
        return report_bounds(&track, options, sizes);
    }

    let mut kernels = Vec::new();
    let mut others = Vec::new();
    for (name, problem) in KERNELS.iter().filter(|kernel| options.wants(kernel.0)) {
        let Some(problem) = problem(sizes) else {
            continue;
        };
        eprintln!("{name}");
        let known = others.len();
        let row = measure(&track, iree.as_ref().ok(), &problem, &mut others);
        std::iter::once(&row)
            .chain(&others[known..])
            .for_each(Row::announce);
        kernels.push(row);
    }
    let mut rows = kernels.clone();
    rows.extend(table::geometric_mean(&kernels));
    rows.extend(others);
    for (name, measure) in overheads::ALL.iter().filter(|rows| options.wants(rows.0)) {
        eprintln!("{name}");
        rows.extend(measure(&track).into_iter().inspect(Row::announce));
    }

    let text = format!(
        "{}\n\n{}",
        conditions(&track, iree.as_ref()),
        table::markdown(&rows)
    );
    print!("\n{text}");
    if options.write {
        write_docs(&text, &chart::svg(&kernels, adapter.name()));
    }
    if rows.iter().all(Row::holds) && !track.has_wrong_baseline.get() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn report_bounds(track: &Track, options: &Options, sizes: Sizes) -> ExitCode {
    let problems = KERNELS
        .iter()
        .filter(|kernel| options.wants(kernel.0))
        .filter_map(|kernel| kernel.1(sizes));
    let row = |problem: Problem| {
        let work = format!(
            "`{}`, {}, against `--unchecked`",
            problem.program.name, problem.size
        );
        Row::new(
            work,
            Unit::Seconds,
            track.with_and_without_checks(&problem),
            None,
        )
    };
    let mut rows: Vec<Row> = problems.map(row).inspect(Row::announce).collect();
    rows.extend(table::geometric_mean(&rows).map(|mean| Row {
        target: Some(Target::AtMost(1.03)),
        ..mean
    }));
    print!("\n{}", table::markdown(&rows));
    if rows.iter().all(Row::holds) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Gives the kernel's row against its shaders and IREE, and adds its rows against anything else to
/// `others`.
fn measure(track: &Track, iree: Option<&Iree>, problem: &Problem, others: &mut Vec<Row>) -> Row {
    let work = format!("`{}`, {}", problem.program.name, problem.size);
    let mut ours = track.load(problem, 1);
    let [time, tuned] = track.race(&mut ours, problem, &problem.shaders);
    if let Some(untuned) = &problem.untuned {
        let mut untuned = track.load_shaders(problem, std::slice::from_ref(untuned), 1);
        let times = track.finals(&mut ours, &mut untuned, rounds_for(tuned));
        let work = format!("{work}, against one thread per element");
        others.push(Row::new(
            work,
            Unit::Seconds,
            times,
            Some(Target::AtMost(1.0 / 6.0)),
        ));
    }
    match problem.rate {
        Some(Rate::Bytes(bytes)) => {
            let rates = [
                bytes as f64 / time,
                track.copy_bandwidth(problem.largest_array()),
            ];
            let target = track.is_hardware().then_some(Target::AtLeast(0.85));
            others.push(Row::new(
                format!("{work}, against the bandwidth of a copy"),
                Unit::Bandwidth,
                rates,
                target,
            ));
        }
        Some(Rate::Operations(operations)) => {
            let rates = [time, tuned].map(|time| operations as f64 / time);
            others.push(Row::new(
                format!("{work}, as a rate"),
                Unit::Flops,
                rates,
                None,
            ));
        }
        None => {}
    }
    let iree = iree.and_then(|iree| iree.time(problem, track.clock));
    Row {
        iree,
        ..Row::new(
            work,
            Unit::Seconds,
            [time, tuned],
            Some(Target::AtMost(1.25)),
        )
    }
}

fn conditions(track: &Track, iree: Result<&Iree, &String>) -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let clock = if track.clock == Clock::Cpu {
        "CPU time"
    } else {
        "wall time"
    };
    let build = if cfg!(debug_assertions) {
        ", from a debug build"
    } else {
        ""
    };
    let iree = iree.map_or_else(
        |cause| format!("IREE is left out: {cause}"),
        ToString::to_string,
    );
    format!(
        "On {}, with {cores} CPU cores. Medians of {clock}{build}. {iree}.",
        track.adapter
    )
}

fn write_docs(table: &str, chart: &str) {
    const START: &str = "<!-- measured -->\n";
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let page = std::fs::read_to_string(docs.join("performance.md")).unwrap();
    let (before, rest) = page
        .split_once(START)
        .expect("the page has lost its first marker");
    let after = &rest[rest
        .find("<!-- end -->")
        .expect("the page has lost its second marker")..];
    let image = "![The time of each kernel, relative to its tuned shader](performance.svg)";
    std::fs::write(
        docs.join("performance.md"),
        format!("{before}{START}{image}\n\n{table}{after}"),
    )
    .unwrap();
    std::fs::write(docs.join("performance.svg"), chart).unwrap();
}
