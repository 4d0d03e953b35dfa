//! A profile in the Trace Event Format, which Perfetto and `chrome://tracing` read.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Profile;
use crate::stats::{Activity, Event, Stats};

/// The host's track. Each device has one of the next.
const HOST: usize = 1;

/// What a slice says, apart from its time.
struct Slice {
    category: &'static str,
    name: String,
    arguments: Value,
}

impl Profile {
    /// Writes event by event, since a long run has millions.
    pub fn trace(&self, out: &mut impl Write) -> io::Result<()> {
        let starts = self.phases.iter().map(|phase| phase.start);
        let origin = starts.min().unwrap_or_else(Instant::now);
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        let timed = |track: usize, slice: Slice, start: Instant, duration| {
            json!({"ph": "X", "pid": 1, "tid": track, "cat": slice.category, "name": slice.name,
                   "ts": microseconds(start.saturating_duration_since(origin)),
                   "dur": microseconds(duration), "args": slice.arguments})
        };
        let label = |what: &str, track: usize, name: &str| {
            let arguments = json!({"name": name});
            json!({"ph": "M", "pid": 1, "tid": track, "name": what, "args": arguments})
        };

        writeln!(out, "{{\"traceEvents\": [")?;
        for phase in self.phases.iter().chain(&self.interludes) {
            let slice = Slice {
                category: "phase",
                name: phase.name.into(),
                arguments: json!({}),
            };
            writeln!(out, "{},", timed(HOST, slice, phase.start, phase.duration))?;
        }
        for ((stats, events), device) in self.devices.iter().zip(HOST + 1..) {
            writeln!(out, "{},", label("thread_name", device, &stats.device))?;
            for event in events {
                let is_kernel = matches!(event.activity, Activity::Kernel(_));
                let track = if is_kernel { device } else { HOST };
                let slice = describe(event, stats);
                writeln!(out, "{},", timed(track, slice, event.start, event.duration))?;
            }
        }
        writeln!(out, "{},", label("thread_name", HOST, "Host"))?;
        writeln!(out, "{}\n]}}", label("process_name", HOST, "gangplank"))
    }
}

fn describe(event: &Event, stats: &Stats) -> Slice {
    let transfer = |verb: &str, bytes: u64| match event.cause {
        Some(cause) => {
            let cause = &stats.transfers[cause];
            let words = [verb, &cause.variable, &cause.location];
            let words: Vec<&str> = words.into_iter().filter(|it| !it.is_empty()).collect();
            let arguments =
                json!({"bytes": bytes, "location": cause.location, "variable": cause.variable});
            ("transfer", words.join(" "), arguments)
        }
        None => ("transfer", verb.to_owned(), json!({"bytes": bytes})),
    };
    let (category, name, arguments) = match &event.activity {
        &Activity::Kernel(number) => {
            let kernel = &stats.kernels[number];
            let name = if kernel.location.is_empty() {
                &kernel.name
            } else {
                &kernel.location
            };
            ("kernel", name.clone(), json!({"kernel": kernel.name}))
        }
        &Activity::Upload(bytes) => transfer("upload", bytes),
        &Activity::Download(bytes) => transfer("download", bytes),
        Activity::Launch(offload) => ("runtime", format!("launch {offload}"), json!({})),
        Activity::Pipeline(name) => ("runtime", "create pipeline".into(), json!({"kernel": name})),
        Activity::Submit => ("runtime", "submit".into(), json!({})),
        Activity::Wait => ("runtime", "wait for the device".into(), json!({})),
        Activity::Synchronize => ("runtime", "synchronize".into(), json!({})),
    };
    Slice {
        category,
        name,
        arguments,
    }
}
