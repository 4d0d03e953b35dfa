//! The suite: plain loop nests against tuned WGSL, and the overheads around them.

mod calls;
mod iree;
mod linalg;
mod loops;
mod overheads;
mod problem;
mod problems;
mod race;
pub mod shader;
mod wgsl;

use gangplank::session::Settings;
use gangplank_abi::Capability;
use gangplank_runtime::raw::Adapter;

use self::iree::Iree;
use self::problem::{Problem, Rate};
pub use self::problems::card_shaders;
use self::problems::{KERNELS, Sizes};
use self::race::{Track, rounds_for};
use self::wgsl::Gpu;
use crate::Report;
use crate::figures::{Goal, Row, Unit, geometric_mean};
use crate::support::timing::Clock;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Measures only the rows of `suite` or `bounds` whose names start with one of these.
    names: Vec<String>,
    /// Takes the sizes that a hardware GPU gets, on a software driver too.
    #[arg(long)]
    large: bool,
    /// Leaves IREE out.
    #[arg(long)]
    no_iree: bool,
    /// Leaves out the rows that need `mlir-opt-22`, GNU `time` and the command where cargo built
    /// it.
    #[arg(long)]
    no_compile: bool,
    /// What the device's work is timed by.
    #[arg(long, env = "GANGPLANK_BENCH_CLOCK", default_value = "wall")]
    pub clock: Clock,
}

impl Options {
    /// `others` are the rows of other parts that can be picked too.
    pub fn check_names(&self, others: &[&str]) -> Result<(), String> {
        let mut known: Vec<&str> = KERNELS.iter().map(|kernel| kernel.0).collect();
        known.extend(overheads::ALL.map(|rows| rows.0));
        known.extend(others);
        for name in &self.names {
            if !known.iter().any(|row| row.starts_with(name)) {
                let known = known.join(", ");
                return Err(format!("no row starts with `{name}`; the rows are {known}"));
            }
        }
        Ok(())
    }

    pub fn wants(&self, row: &str) -> bool {
        let is_named = self.names.is_empty() || self.names.iter().any(|name| row.starts_with(name));
        is_named && !(self.no_compile && row == "compile")
    }

    fn track<'a>(&self, adapter: &'a Adapter) -> Track<'a> {
        Track {
            adapter,
            gpu: Gpu::open(adapter),
            clock: self.clock,
            has_wrong_baseline: false.into(),
        }
    }

    fn problems(&self, track: &Track) -> impl Iterator<Item = Problem> {
        let sizes = if self.large || track.is_hardware() {
            Sizes::LARGE
        } else {
            Sizes::SMALL
        };
        let wanted = KERNELS.iter().filter(|kernel| self.wants(kernel.0));
        wanted.filter_map(move |(_, problem)| problem(sizes))
    }
}

fn title(problem: &Problem) -> String {
    format!("`{}`, {}", problem.program.name, problem.size)
}

pub fn suite(adapter: &Adapter, options: &Options, report: &mut Report) {
    let track = options.track(adapter);
    let iree = if options.no_iree {
        Err("`--no-iree` was given".into())
    } else {
        Iree::find(adapter)
    };
    let mut kernels = Vec::new();
    let mut rates = Vec::new();
    let mut against_iree = Vec::new();
    let mut iree_failures = String::new();
    for problem in options.problems(&track) {
        eprintln!("{}", problem.program.name);
        let (row, others) = measure(&track, &problem);
        for row in [&row].into_iter().chain(&others) {
            row.announce();
        }
        match iree
            .as_ref()
            .ok()
            .and_then(|it| it.time(&problem, track.clock))
        {
            Some(Ok(time)) => {
                let row = Row::new(&row.work, Unit::Seconds, [row.ours, time]);
                against_iree.push(row.with_margin(None));
            }
            Some(Err(cause)) => iree_failures += &format!(" {}: {cause}.", row.work),
            None => {}
        }
        kernels.push(row);
        rates.extend(others);
    }
    kernels.extend(geometric_mean(&kernels, "").map(|mean| mean.with_goal(Goal::AtMost(1.0))));
    report.add("kernels", kernels);
    report.add("rates", rates);
    match iree {
        Ok(iree) => report.add_with_note("iree", against_iree, &format!(" {iree}.{iree_failures}")),
        Err(cause) => println!("\nIREE is left out: {cause}."),
    }
    for (name, measure) in overheads::ALL.iter().filter(|rows| options.wants(rows.0)) {
        eprintln!("{name}");
        report.add(
            name,
            measure(&track).into_iter().inspect(Row::announce).collect(),
        );
    }
    if track.has_wrong_baseline.get() {
        report.wrong.push("a baseline's shader".into());
    }
}

/// Only the mean is judged, since the checks cost less than one kernel's noise.
pub fn bounds(adapter: &Adapter, options: &Options, report: &mut Report) {
    const AGAINST: &str = ", against `--unchecked`";
    let track = options.track(adapter);
    let row = |problem: Problem| {
        let times = track.with_and_without_checks(&problem);
        Row::new(title(&problem) + AGAINST, Unit::Seconds, times).with_margin(None)
    };
    let rows: Vec<Row> = options
        .problems(&track)
        .map(row)
        .inspect(Row::announce)
        .collect();
    match geometric_mean(&rows, AGAINST) {
        Some(mean) => report.add("bounds", vec![mean.with_goal(Goal::AtMost(1.03))]),
        None => report.add("bounds", rows),
    }
}

/// Compiling for a target without 64-bit integers, as core WGSL is, keeps floats from being moved
/// in pairs.
fn without_pairs(adapter: &Adapter) -> Settings {
    let mut target = adapter.target();
    let is_wide = |it: &Capability| matches!(it, Capability::Int64 | Capability::Int64Atomics);
    target.env.capabilities.retain(|it| !is_wide(it));
    assert!(!target.has(Capability::Int64));
    Settings {
        target: Some(target),
        ..Settings::default()
    }
}

/// Gives the kernel's row against its shaders, and its rows against anything else.
fn measure(track: &Track, problem: &Problem) -> (Row, Vec<Row>) {
    let work = title(problem);
    let mut ours = vec![track.load(problem, 1, Settings::default())];
    if !track.is_hardware() {
        ours.push(track.load(problem, 1, without_pairs(track.adapter)));
    }
    let (times, tuned) = track.race(&mut ours, problem, &problem.shaders);
    let time = times[0];

    let mut others = Vec::new();
    if let Some(untuned) = &problem.untuned {
        let mut untuned = track.load_shaders(problem, std::slice::from_ref(untuned), 1);
        let (times, naive) = track.finals(&mut ours[..1], &mut untuned, rounds_for(tuned));
        let work = format!("{work}, against one thread per element");
        let row = Row::new(work, Unit::Seconds, [times[0], naive]);
        others.push(row.with_goal(Goal::AtMost(1.0 / 6.0)));
    }
    if let Some(text) = linalg::on_memrefs(problem) {
        let mut forms = [
            track.load_text(&text, problem, 1, Settings::default()),
            ours.swap_remove(0),
        ];
        let (times, _) = track.finals(&mut forms, &mut [], rounds_for(time));
        let work = format!("{work}, in `linalg`, against the plain nest");
        let row = Row::new(work, Unit::Seconds, [times[0], times[1]]);
        others.push(row.with_goal(Goal::AtMost(1.05)));
    }
    // These rows show the kernel's time in other units, and its own row judges that.
    match problem.rate {
        Some(Rate::Bytes(bytes)) => {
            let copy = track.copy_bandwidth(problem.largest_array());
            let work = format!("{work}, against the bandwidth of a copy");
            others.push(Row {
                goal: track.is_hardware().then_some(Goal::AtLeast(0.85)),
                margin: None,
                ..Row::new(work, Unit::Bandwidth, [bytes as f64 / time, copy])
            });
        }
        Some(Rate::Operations(operations)) => {
            let rates = [time, tuned].map(|time| operations as f64 / time);
            let row = Row::new(format!("{work}, as a rate"), Unit::Flops, rates);
            others.push(row.with_margin(None));
        }
        None => {}
    }
    let mut row = Row::new(work, Unit::Seconds, [time, tuned]).with_goal(Goal::AtMost(1.25));
    row.unpaired = times.get(1).copied();
    (row, others)
}
