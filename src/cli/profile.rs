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
        let mut parts = vec![format!(
            "Profile on {} ({}). Launches: {}. Submits: {}.\n",
            stats.device, stats.backend, stats.launches, stats.submits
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
            let uploads = self.total(|it| matches!(it, Activity::Upload(_)));
            let downloads = self.total(|it| matches!(it, Activity::Download(_)));
            let transfers = [
                transfer("upload", stats.bytes_uploaded, uploads),
                transfer("download", stats.bytes_downloaded, downloads),
            ];
            let heading = ["Transfer", "Count", "Size", "Host time"];
            parts.push(table::render(heading, transfers));

            let step = |name: &str, [count, time]: [String; 2]| [name.into(), count, time];
            let pipelines = self.total(|it| matches!(it, Activity::Pipeline(_)));
            host.push(step("of these, create pipelines", pipelines));
            let kernels = self.total(|it| matches!(it, Activity::Kernel(_)));
            let submits = self.total(|it| matches!(it, Activity::Submit));
            let waits = self.total(|it| matches!(it, Activity::Wait));
            // These are the words of LLVM's Vulkan runner, so that `CHECK` lines written for its
            // timings match.
            let totals = [
                step("Compute shader execution time", kernels),
                step("Command buffer submit time", submits),
                step("Wait idle time", waits),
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
            json!({"ph": "X", "pid": 1, "tid": track, "cat": category, "name": name,
                   "ts": ts, "dur": dur, "args": args})
        };
        let label = |what, track, name: &str| {
            let args = json!({"name": name});
            json!({"ph": "M", "pid": 1, "tid": track, "name": what, "args": args})
        };
        let labels = [
            label("process_name", HOST, "gangplank"),
            label("thread_name", HOST, "Host"),
            label("thread_name", DEVICE, &stats.device),
        ];
        let phases = self
            .phases
            .iter()
            .map(|&(name, start, time)| slice(HOST, "phase", name, start, time, json!({})));
        let events = self.events.iter().map(|event| {
            let (track, category, name, args) = match &event.activity {
                Activity::Kernel(name) => (DEVICE, "kernel", name.as_str(), json!({})),
                Activity::Upload(bytes) => (HOST, "transfer", "upload", json!({"bytes": bytes})),
                Activity::Download(size) => (HOST, "transfer", "download", json!({"bytes": size})),
                Activity::Pipeline(name) => {
                    (HOST, "runtime", "create pipeline", json!({"kernel": name}))
                }
                Activity::Submit => (HOST, "runtime", "submit", json!({})),
                Activity::Wait => (HOST, "runtime", "wait for the device", json!({})),
            };
            slice(track, category, name, event.start, event.duration, args)
        });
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
    let seconds = |kernel: &KernelStats| kernel.seconds.unwrap_or(0.0);
    kernels.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    let row = |kernel: &KernelStats| {
        let [all, mean, share] = match kernel.seconds {
            Some(seconds) => [
                table::time(seconds),
                table::time(seconds / kernel.launches as f64),
                table::percent(seconds / total),
            ],
            None => ["no timestamps", "-", "-"].map(str::to_owned),
        };
        let launches = kernel.launches.to_string();
        [kernel.name.clone(), launches, all, mean, share]
    };
    let heading = ["Kernel", "Launches", "Device time", "Mean", "Share"];
    table::render(heading, kernels.into_iter().map(row))
}
