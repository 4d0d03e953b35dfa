//! Where the time of a run went, as tables and as a timeline. `gangplank run` and Fortran programs
//! print the same ones.

pub mod table;
mod trace;

use std::time::{Duration, Instant};

use crate::device::Device;
use crate::stats::{Event, Line, Stats, Total};

/// Asks for [`Profile::summary`].
pub const PROFILE_VARIABLE: &str = "GANGPLANK_PROFILE";
/// Names the file for [`Profile::trace`].
pub const TRACE_VARIABLE: &str = "GANGPLANK_TRACE";

#[derive(Default)]
pub struct Profile {
    /// The last is the run itself.
    phases: Vec<Phase>,
    /// What Gangplank did during the run, beside what the devices know of.
    interludes: Vec<Phase>,
    devices: Vec<(Stats, Vec<Event>)>,
}

struct Phase {
    name: &'static str,
    start: Instant,
    duration: Duration,
}

impl Phase {
    fn since(name: &'static str, start: Instant) -> Self {
        Self {
            name,
            start,
            duration: start.elapsed(),
        }
    }
}

impl Profile {
    /// Notes what the host has been doing since `start`. The run itself must come last.
    pub fn add_phase(&mut self, name: &'static str, start: Instant) {
        self.phases.push(Phase::since(name, start));
    }

    /// The same for a part of the run that is not the program's own, such as opening a device.
    pub fn add_interlude(&mut self, name: &'static str, start: Instant) {
        self.interludes.push(Phase::since(name, start));
    }

    pub fn phase<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.add_phase(name, start);
        outcome
    }

    /// Takes what a device that has finished its work knows.
    pub fn add_device(&mut self, device: &Device) {
        let stats = device.stats().clone();
        self.devices.push((stats, device.timeline()));
    }

    /// In each table, the slowest comes first.
    pub fn summary(&self) -> String {
        let mut parts = Vec::new();
        for (stats, _) in &self.devices {
            parts.push(format!(
                "Profile on {} ({}). Launches: {}. Submits: {}.\n",
                stats.device, stats.backend, stats.launches, stats.submits
            ));
            parts.extend(kernel_table(stats));
            parts.extend(fallback_table(stats));
            parts.extend(transfer_table(stats));
            parts.push(queue_table(stats));
        }
        if self.devices.is_empty() {
            parts.push("Profile on the host. No device was used.\n".into());
        }
        parts.push(self.host_table());
        parts.join("\n")
    }

    fn host_table(&self) -> String {
        let devices = self.devices.iter().map(|(stats, _)| stats.clone());
        let host = devices.fold(Stats::default(), |sum, next| sum + next).host;
        let mut parts = vec![
            ("recording launches", host.launches),
            ("creating pipelines", host.pipelines),
            ("uploading", host.uploads),
            ("downloading", host.downloads),
            ("submitting", host.submits),
            ("waiting for the device", host.waits),
        ];
        let seconds = |phase: &Phase| phase.duration.as_secs_f64();
        for interlude in &self.interludes {
            let total = Total {
                count: 1,
                seconds: seconds(interlude),
            };
            match parts.iter_mut().find(|part| part.0 == interlude.name) {
                Some(part) => part.1 += total,
                None => parts.push((interlude.name, total)),
            }
        }
        parts.retain(|part| part.1.seconds > 0.0);
        let run = self.phases.last().map_or(0.0, seconds);
        let in_runtime: f64 = parts.iter().map(|part| part.1.seconds).sum();
        let own = Total {
            count: 0,
            seconds: (run - in_runtime).max(0.0),
        };
        parts.push(("the program's own code", own));
        parts.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));

        let phases = self.phases.iter().map(|phase| {
            let time = table::time(seconds(phase));
            [phase.name.into(), String::new(), time, String::new()]
        });
        let parts = parts.into_iter().map(|(name, Total { count, seconds })| {
            let count = if count == 0 {
                String::new()
            } else {
                count.to_string()
            };
            let share = table::percent(seconds / run);
            [format!("  {name}"), count, table::time(seconds), share]
        });
        table::render(["Host", "Count", "Time", "Share"], phases.chain(parts))
    }
}

fn kernel_table(stats: &Stats) -> Option<String> {
    let mut lines = stats.lines();
    if lines.is_empty() {
        return None;
    }
    let seconds = |line: &Line| line.seconds.unwrap_or(0.0);
    let total: f64 = lines.iter().map(seconds).sum();
    lines.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    let row = |line: &Line| {
        let [all, mean, share] = match line.seconds {
            Some(seconds) => [
                table::time(seconds),
                table::time(seconds / line.launches as f64),
                table::percent(seconds / total),
            ],
            None => ["no timestamps", "-", "-"].map(str::to_owned),
        };
        let [bytes, operations] = table::rates(line);
        let launches = line.launches.to_string();
        [
            line.location.clone(),
            line.name(),
            launches,
            all,
            mean,
            share,
            bytes,
            operations,
        ]
    };
    let heading = [
        "Line",
        "Kernel",
        "Launches",
        "Device time",
        "Mean",
        "Share",
        "Memory",
        "Arithmetic",
    ];
    Some(table::render_with(2, heading, lines.iter().map(row)))
}

fn fallback_table(stats: &Stats) -> Option<String> {
    let mut rows = Vec::new();
    for kernel in &stats.kernels {
        for (drawback, launches) in &kernel.fallbacks {
            rows.push([
                kernel.location.clone(),
                kernel.name.clone(),
                drawback.to_string(),
                format!("{launches} of {}", kernel.launches),
            ]);
        }
    }
    let heading = ["Line", "Kernel", "Ran a slower variant that", "Launches"];
    (!rows.is_empty()).then(|| table::render_with(3, heading, rows))
}

fn transfer_table(stats: &Stats) -> Option<String> {
    let mut rows = stats.transfers.clone();
    if rows.is_empty() {
        return None;
    }
    rows.sort_by(|a, b| b.total.seconds.total_cmp(&a.total.seconds));
    let rows = rows.into_iter().map(|row| {
        let direction = format!("{:?}", row.direction).to_lowercase();
        let Total { count, seconds } = row.total;
        let size = table::size(row.bytes);
        [
            row.location,
            row.variable,
            direction,
            count.to_string(),
            size,
            table::time(seconds),
        ]
    });
    let heading = ["Line", "Variable", "Transfer", "Count", "Size", "Host time"];
    Some(table::render_with(3, heading, rows))
}

/// These are the words of LLVM's Vulkan runner, so that `CHECK` lines written for its timings match.
fn queue_table(stats: &Stats) -> String {
    let kernels = Total {
        count: stats.launches,
        seconds: stats
            .kernels
            .iter()
            .filter_map(|it| it.seconds)
            .fold(0.0, |a, b| a + b),
    };
    let rows = [
        ("Compute shader execution time", kernels),
        ("Command buffer submit time", stats.host.submits),
        ("Wait idle time", stats.host.waits),
    ];
    let row = |(name, total): (&str, Total)| {
        [
            name.into(),
            total.count.to_string(),
            table::time(total.seconds),
        ]
    };
    table::render(["Queue", "Count", "Time"], rows.map(row))
}
