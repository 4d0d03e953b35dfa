//! The benchmarks. `docs/reference/performance.md` has their method.
//!
//! `cargo bench` times every stage, and then measures the quicker [parts](Part). It fails if a
//! result is wrong or a figure has regressed, and only lists the goals that are not met.
//! `cargo bench -- PART` measures one part, and `cargo bench -- all --write` records them all.
//! `cargo bench -- emulation` measures the costs in `docs/reference/targets.md`, and any other word
//! picks stages by name.

mod card;
mod emulation;
mod figures;
mod fortran;
mod loading;
mod scaling;
mod speed;
mod stages;
mod support;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use criterion::Criterion;
use gangplank_abi::DeviceClass;
use gangplank_runtime::raw::Adapter;

use self::figures::{Figures, Row, Table, markdown};
use self::support::timing::Clock;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Kernels against tuned WGSL, and the costs of launches, directives and compiling
    Suite,
    /// The start-up from a bundle
    Loading,
    /// The speed of host code
    Interpreter,
    /// The suite's kernels against themselves under `--unchecked`
    Bounds,
    /// How compiling grows with huge inputs
    Scaling,
    /// `gangplank fc` and its programs. It needs `cargo build --release` first
    Fortran,
    /// What the kernels come to in the machine code of an AMD card. It needs Mesa, but no card
    Card,
    /// Every part
    All,
}

/// Measures figures, and holds them against their records and their goals.
#[derive(Parser)]
struct Options {
    part: Part,
    #[command(flatten)]
    suite: speed::Options,
    /// Records the figures in benches/figures.json, and regenerates the pages that show them.
    #[arg(long, conflicts_with = "names")]
    write: bool,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

/// The tables of one run.
pub struct Report {
    conditions: String,
    figures: Figures,
    /// What gave wrong results, other than our own rows.
    wrong: Vec<String>,
}

impl Report {
    pub fn add(&mut self, name: &str, rows: Vec<Row>) {
        self.add_with_note(name, rows, "");
    }

    /// `note` is added to the table's conditions.
    pub fn add_with_note(&mut self, name: &str, rows: Vec<Row>, note: &str) {
        self.add_under(name, rows, &format!("{}{note}", self.conditions));
    }

    /// For figures that don't depend on the device or the clock.
    pub fn add_under(&mut self, name: &str, rows: Vec<Row>, conditions: &str) {
        if !rows.is_empty() {
            let note = conditions
                .strip_prefix(&self.conditions)
                .unwrap_or_default();
            print!("\n{name}{note}\n\n{}", markdown(&rows));
            let conditions = conditions.to_owned();
            let table = Table { conditions, rows };
            self.figures.0.insert(name.into(), table);
        }
    }
}

fn main() -> ExitCode {
    let device = std::env::var("GANGPLANK_DEVICE").unwrap_or_else(|_| "auto".into());
    let adapter = Adapter::select(&device)
        .unwrap()
        .expect("the benchmarks need a GPU adapter, if only a software one");
    let filter = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    match filter.as_deref() {
        Some("emulation") => emulation::measure(&adapter),
        Some(word) if Part::from_str(word, false).is_ok() => {
            let options = Options::parse();
            return match options.part {
                Part::All => measure(&adapter, Part::value_variants(), &options),
                part => measure(&adapter, &[part], &options),
            };
        }
        Some(_) => time_stages(&adapter),
        None => {
            time_stages(&adapter);
            let parts = [Part::Suite, Part::Loading, Part::Interpreter];
            return measure(&adapter, &parts, &Options::parse_from(["main", "suite"]));
        }
    }
    ExitCode::SUCCESS
}

fn time_stages(adapter: &Adapter) {
    let criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    let mut criterion = criterion.sample_size(20).configure_from_args();
    stages::text(&mut criterion);
    stages::lowering(&mut criterion);
    stages::running(&mut criterion, adapter);
}

fn measure(adapter: &Adapter, parts: &[Part], options: &Options) -> ExitCode {
    let others = if parts == [Part::Card] {
        card::names()
    } else {
        Vec::new()
    };
    if let Err(problem) = options.suite.check_names(&others) {
        eprintln!("error: {problem}");
        return ExitCode::from(2);
    }
    let mut report = Report {
        conditions: conditions(adapter, options.suite.clock),
        figures: Figures::default(),
        wrong: Vec::new(),
    };
    println!("{}", report.conditions);
    // Fortran comes first, since it is the part that fails if a step was forgotten.
    if parts.contains(&Part::Fortran) {
        fortran::measure(&mut report);
    }
    for part in parts {
        match part {
            Part::Suite => speed::suite(adapter, &options.suite, &mut report),
            Part::Loading => report.add("loading", loading::measure()),
            Part::Interpreter => report.add("interpreter", vec![stages::host_code()]),
            Part::Bounds => speed::bounds(adapter, &options.suite, &mut report),
            Part::Scaling => report.add("scaling", scaling::measure()),
            Part::Card => card::measure(&options.suite, &mut report),
            Part::Fortran | Part::All => {}
        }
    }
    conclude(report, options.write)
}

fn conclude(report: Report, write: bool) -> ExitCode {
    let mut verdict = report.figures.judge(&Figures::recorded());
    verdict.wrong.extend(report.wrong);
    for (heading, lines) in [
        ("Goals not yet met", &verdict.unmet_goals),
        ("Regressions", &verdict.regressions),
        ("Wrong results", &verdict.wrong),
    ] {
        println!("\n{heading}: {}", lines.len());
        for line in lines {
            println!("  {line}");
        }
    }
    if verdict.unrecorded > 0 {
        println!(
            "\nFigures with no record under these conditions: {}",
            verdict.unrecorded
        );
    }
    if !verdict.wrong.is_empty() {
        return ExitCode::FAILURE;
    }
    if write {
        report.figures.record();
        println!("\nThe figures are recorded, and the pages are regenerated.");
    } else if !verdict.regressions.is_empty() {
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn conditions(adapter: &Adapter, clock: Clock) -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let clock = if clock == Clock::Cpu { "CPU" } else { "wall" };
    let mut text = format!("On {adapter}, with {cores} CPU cores. Medians of {clock} time");
    if cfg!(debug_assertions) {
        text += ", from a debug build";
    }
    if adapter.is_software() && adapter.target().device.class == DeviceClass::Gpu {
        text += ", under the schedule for GPUs";
    }
    text + "."
}
