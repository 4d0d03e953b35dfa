//! The speed targets, each as a ratio to its baseline, measured in turns so that both meet the same conditions.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use gangplank_runtime::internal::Adapter;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::support::directives::{Loops, OPENACC, OPENMP, PARALLEL};
use crate::support::shaders::Gpu;
use crate::support::{Work, compilation, data, ours};

const TURNS: usize = 21;

struct Comparison<'a> {
    name: &'static str,
    ours: Work<'a>,
    baselines: Vec<Work<'a>>,
    measure: fn(&mut Work) -> Duration,
    /// How many times each piece of work does what the name says.
    rounds: u32,
    target: f64,
}

pub fn wall_time(work: &mut Work) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Of all threads and child processes, in the kernel too.
fn cpu_time(work: &mut Work) -> Duration {
    let used = || {
        let usages = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].map(|who| getrusage(who).unwrap());
        usages.iter().map(|usage| (usage.user_time() + usage.system_time()).num_microseconds()).sum::<i64>()
    };
    let before = used();
    work();
    Duration::from_micros((used() - before) as u64)
}

/// The median time of each, when they take turns.
pub fn medians(contenders: &mut [Work], measure: fn(&mut Work) -> Duration) -> Vec<Duration> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..TURNS {
        contenders.iter_mut().zip(&mut times).for_each(|(work, times)| times.push(measure(work)));
    }
    times.iter_mut().map(|times| *times.select_nth_unstable(TURNS / 2).1).collect()
}

impl Comparison<'_> {
    /// Prints a row of the table, and says whether the target holds.
    fn report(mut self) -> bool {
        self.baselines.push(self.ours);
        let mut times = medians(&mut self.baselines, self.measure).into_iter().map(|time| time / self.rounds);
        let (ours, baseline) = (times.next_back().unwrap(), times.min().unwrap());
        let (ratio, target) = (ours.div_duration_f64(baseline), self.target);
        let verdict = if ratio <= target { "" } else { " MISSED" };
        println!("| {} | {ours:.2?} | {baseline:.2?} | {ratio:.2}x | {target}x{verdict} |", self.name);
        ratio <= target
    }
}

pub fn report(adapter: &Adapter) -> ExitCode {
    let (gpu, large, tiny) = (Gpu::open(adapter), data(1 << 22), data(64));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, compilation::kernels(1000)).unwrap();
    let on_device = |name, rounds, target, ours, baselines| Comparison {
        name,
        ours,
        baselines,
        measure: wall_time,
        rounds,
        target,
    };
    let comparisons = [
        on_device("saxpy, 4M floats", 8, 1.25, ours::saxpy(adapter, &large, 8), gpu.saxpy(&large, 8)),
        on_device("sum, 4M floats", 16, 1.25, ours::sum(adapter, &large, 16), gpu.sum(&large, 16)),
        on_device("1,000 tiny dependent launches", 1, 1.5, ours::saxpy(adapter, &tiny, 1000), gpu.saxpy(&tiny, 1000)),
        Comparison {
            name: "1,000 kernels, text to SPIR-V, CPU time",
            ours: compilation::in_process(file.path(), 1000),
            baselines: vec![compilation::upstream(file.path())],
            measure: cpu_time,
            rounds: 1,
            target: 0.2,
        },
    ];
    type Loop = fn(Loops, &Adapter, &[f32], u32) -> Work<'static>;
    let directives: [(&str, Loop, Loops); 6] = [
        ("OpenACC saxpy, against scf.parallel", Loops::saxpy, OPENACC),
        ("OpenACC sum, against scf.parallel", Loops::sum, OPENACC),
        ("OpenACC stencil, against scf.parallel", Loops::stencil, OPENACC),
        ("OpenMP saxpy, against scf.parallel", Loops::saxpy, OPENMP),
        ("OpenMP sum, against scf.parallel", Loops::sum, OPENMP),
        ("OpenMP stencil, against scf.parallel", Loops::stencil, OPENMP),
    ];
    let directives = directives.into_iter().map(|(name, work, loops)| {
        on_device(name, 8, 1.1, work(loops, adapter, &large, 8), vec![work(PARALLEL, adapter, &large, 8)])
    });
    println!("\nOn {adapter}; medians of {TURNS} turns\n");
    println!("| Work | Gangplank | Baseline | Ratio | Target |\n|---|---|---|---|---|");
    let missed = comparisons.into_iter().chain(directives).map(Comparison::report).filter(|held| !held).count();
    if missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
