//! `run --profile` and `--trace`.

use std::time::{Duration, Instant};

use gangplank_runtime::raw::{Activity, Event, KernelStats, Stats};
use indicatif::BinaryBytes;
use serde_json::{Value, json};

use crate::table;

/// The tracks of a trace.
const HOST: u32 = 1;
const DEVICE: u32 = 2;

#[derive(Default)]
pub struct Profile {
    phases: Vec<(&'static str, Instant, Duration)>,
    pub events: Vec<Event>,
}

impl Profile {
    pub fn phase<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.phases.push((name, start, start.elapsed()));
        outcome
    }

    /// How many events were of this sort, and their time.
    fn total(&self, is_chosen: fn(&Activity) -> bool) -> [String; 2] {
        let durations = self
            .events
            .iter()
            .filter(|event| is_chosen(&event.activity))
            .map(|event| event.duration);
        [
            durations.clone().count().to_string(),
            table::time(durations.sum::<Duration>().as_secs_f64()),
        ]
    }

    pub fn summary(&self, stats: &Stats) -> String {
        let Stats {
            device,
            backend,
            launches,
            submits,
            ..
        } = stats;
        let mut parts = vec![format!(
            "Profile on {device} ({backend}). Launches: {launches}. Submits: {submits}.\n"
        )];
        let phase = |&(name, _, time): &(&str, _, Duration)| {
            [name.into(), String::new(), table::time(time.as_secs_f64())]
        };
        let mut host: Vec<[String; 3]> = self.phases.iter().map(phase).collect();
        if !stats.kernels.is_empty() {
            parts.push(kernel_table(&stats.kernels));
        }
        if !self.events.is_empty() {
            let transfer = |name: &str, bytes, [count, time]: [String; 2]| {
                [name.into(), count, BinaryBytes(bytes).to_string(), time]
            };
            let transfers = [
                transfer(
                    "upload",
                    stats.bytes_uploaded,
                    self.total(|it| matches!(it, Activity::Upload(_))),
                ),
                transfer(
                    "download",
                    stats.bytes_downloaded,
                    self.total(|it| matches!(it, Activity::Download(_))),
                ),
            ];
            parts.push(table::render(
                ["Transfer", "Count", "Size", "Host time"],
                transfers,
            ));
            let step = |name: &str, [count, time]: [String; 2]| [name.into(), count, time];
            host.push(step(
                "of these, create pipelines",
                self.total(|it| matches!(it, Activity::Pipeline(_))),
            ));
            // In the words of LLVM's Vulkan runner, so that `CHECK` lines written for its timings
            // match these.
            let totals = [
                step(
                    "Compute shader execution time",
                    self.total(|it| matches!(it, Activity::Kernel(_))),
                ),
                step(
                    "Command buffer submit time",
                    self.total(|it| matches!(it, Activity::Submit)),
                ),
                step(
                    "Wait idle time",
                    self.total(|it| matches!(it, Activity::Wait)),
                ),
            ];
            parts.push(table::render(["Queue", "Count", "Time"], totals));
        }
        parts.push(table::render(["Host", "Count", "Time"], host));
        parts.join("\n")
    }

    /// In the Trace Event Format, which Perfetto and `chrome://tracing` read.
    pub fn trace(&self, stats: &Stats) -> Vec<u8> {
        let origin = self
            .phases
            .first()
            .map_or_else(Instant::now, |phase| phase.1);
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        let slice = |track, category, name: &str, start: Instant, duration, args| {
            let ts = microseconds(start.saturating_duration_since(origin));
            let dur = microseconds(duration);
            json!({"ph": "X", "pid": 1, "tid": track, "cat": category, "name": name, "ts": ts, "dur": dur, "args": args})
        };
        let label = |what, track, name: &str| json!({"ph": "M", "pid": 1, "tid": track, "name": what, "args": {"name": name}});
        let labels = [
            label("process_name", HOST, "gangplank"),
            label("thread_name", HOST, "Host"),
            label("thread_name", DEVICE, &stats.device),
        ];
        let phases = self
            .phases
            .iter()
            .map(|&(name, start, time)| slice(HOST, "phase", name, start, time, json!({})));
        let events = self.events.iter().map(
            |Event {
                 activity,
                 start,
                 duration,
             }| {
                let (track, category, name, args) = match activity {
                    Activity::Kernel(name) => (DEVICE, "kernel", name.as_str(), json!({})),
                    Activity::Upload(bytes) => {
                        (HOST, "transfer", "upload", json!({"bytes": bytes}))
                    }
                    Activity::Download(bytes) => {
                        (HOST, "transfer", "download", json!({"bytes": bytes}))
                    }
                    Activity::Pipeline(name) => {
                        (HOST, "runtime", "create pipeline", json!({"kernel": name}))
                    }
                    Activity::Submit => (HOST, "runtime", "submit", json!({})),
                    Activity::Wait => (HOST, "runtime", "wait for the device", json!({})),
                };
                slice(track, category, name, *start, *duration, args)
            },
        );
        // Event by event, since a long run has millions.
        let lines: Vec<String> = labels
            .into_iter()
            .chain(phases)
            .chain(events)
            .map(|it: Value| it.to_string())
            .collect();
        format!("{{\"traceEvents\": [\n{}\n]}}\n", lines.join(",\n")).into_bytes()
    }
}

/// The slowest first.
fn kernel_table(kernels: &[KernelStats]) -> String {
    let total: f64 = kernels.iter().filter_map(|kernel| kernel.seconds).sum();
    let mut kernels: Vec<&KernelStats> = kernels.iter().collect();
    kernels.sort_by(|a, b| {
        b.seconds
            .unwrap_or(0.0)
            .total_cmp(&a.seconds.unwrap_or(0.0))
    });
    let row = |KernelStats {
                   name,
                   launches,
                   seconds,
               }: &KernelStats| {
        let figures = |seconds| {
            [
                table::time(seconds),
                table::time(seconds / *launches as f64),
                table::percent(seconds / total),
            ]
        };
        let [all, mean, share] =
            seconds.map_or_else(|| ["no timestamps", "-", "-"].map(str::to_owned), figures);
        [name.clone(), launches.to_string(), all, mean, share]
    };
    table::render(
        ["Kernel", "Launches", "Device time", "Mean", "Share"],
        kernels.into_iter().map(row),
    )
}
