//! The same work in `linalg`, through IREE's command-line tools on the same Vulkan device.

use std::fmt::{self, Write};
use std::path::Path;
use std::process::Command;

use gangplank_runtime::raw::Adapter;

use super::problem::{Argument, Output, Problem};
use crate::support::timing::Clock;

/// A line of a program that starts with this gives the flags that serve it best.
const OWN_FLAGS: &str = "// iree-compile: ";

/// Seconds for one run with its start-up. Some kernels take minutes on lavapipe.
const PATIENCE: &str = "20";
/// The status that `timeout` gives then.
const TIMED_OUT: i32 = 124;

pub struct Iree {
    version: String,
    /// Its URI.
    device: String,

    /// More flags for the compiler, such as a card's `--iree-vulkan-target`.
    flags: String,
}

/// Seconds for a round, or what the table says instead.
pub type Outcome = Result<f64, &'static str>;

impl Iree {
    /// Or why it can't take part.
    pub fn find(adapter: &Adapter) -> Result<Self, String> {
        let missing = |_| "its tools are not on `PATH`".to_owned();
        let version = output(Command::new("iree-compile").arg("--version")).map_err(missing)?;
        let version = version
            .split_whitespace()
            .skip_while(|word| *word != "version")
            .nth(1)
            .unwrap_or_default()
            .into();
        let devices = output(Command::new("iree-run-module").arg("--dump_devices=vulkan"))
            .map_err(missing)?;
        let device = devices
            .split("--device=")
            .skip(1)
            .find(|device| device.contains(adapter.name()));
        let device = device
            .and_then(|device| device.split_whitespace().next())
            .filter(|_| adapter.backend() == "vulkan");
        let device = device.ok_or("it can't run on this adapter")?.into();
        let flags = std::env::var("GANGPLANK_IREE_FLAGS").unwrap_or_default();
        Ok(Self {
            version,
            device,
            flags,
        })
    }

    /// Nothing, if `linalg` can't say it.
    pub fn time(&self, problem: &Problem, clock: Clock) -> Option<Outcome> {
        let linalg = problem.program.linalg?;
        let folder = tempfile::tempdir().unwrap();
        let report = |verdict| {
            move |cause: String| {
                eprintln!(
                    "  IREE, {verdict}: {}",
                    cause.lines().next().unwrap_or_default()
                );
                verdict
            }
        };
        let attempt = || {
            self.compile(problem, linalg, folder.path())
                .map_err(report("failed"))?;
            let outputs = self
                .run(problem, folder.path())
                .map_err(report("failed"))?
                .ok_or("timed out")?;
            let mut compared = problem.expected.iter().zip(outputs);
            compared
                .try_for_each(|(expected, bytes)| problem.compare(expected, &bytes))
                .map_err(report("wrong"))?;
            self.benchmark(problem, folder.path(), clock)
                .map_err(report("failed"))
        };
        Some(attempt())
    }

    fn compile(&self, problem: &Problem, linalg: &str, folder: &Path) -> Result<(), String> {
        std::fs::write(folder.join("in.mlir"), linalg.to_owned() + &entry(problem)).unwrap();
        let flags = linalg
            .lines()
            .filter_map(|line| line.strip_prefix(OWN_FLAGS))
            .chain([self.flags.as_str()]);
        let mut command = Command::new("iree-compile");
        command.args([
            "in.mlir",
            "-o",
            "out.vmfb",
            "--iree-hal-target-device=vulkan",
            "--iree-opt-level=O3",
        ]);
        output(
            command
                .args(flags.flat_map(str::split_whitespace))
                .current_dir(folder),
        )
        .map(drop)
    }

    /// The outputs, unless it takes too long.
    fn run(&self, problem: &Problem, folder: &Path) -> Result<Option<Vec<Vec<u8>>>, String> {
        for (number, array) in problem.arrays().enumerate() {
            std::fs::write(folder.join(format!("in{number}.bin")), &array.bytes).unwrap();
        }
        let files: Vec<String> = (0..problem.expected.len())
            .map(|number| format!("out{number}.bin"))
            .collect();
        let mut command = Command::new("timeout");
        command
            .args([PATIENCE, "iree-run-module"])
            .args(self.invocation(problem))
            .current_dir(folder);
        let run = command
            .args(files.iter().map(|file| format!("--output=@{file}")))
            .output();
        let run = run.map_err(|error| error.to_string())?;
        let read = |file| std::fs::read(folder.join(file)).map_err(|error| error.to_string());
        match run.status.code() {
            Some(0) => files.iter().map(read).collect::<Result<_, _>>().map(Some),
            Some(TIMED_OUT) => Ok(None),
            _ => Err(String::from_utf8_lossy(&run.stderr).into()),
        }
    }

    fn benchmark(&self, problem: &Problem, folder: &Path, clock: Clock) -> Result<f64, String> {
        let mut command = Command::new("iree-benchmark-module");
        command.args(self.invocation(problem)).current_dir(folder);
        command.args([
            "--benchmark_format=json",
            "--time_unit=ms",
            "--benchmark_repetitions=3",
        ]);
        command.args([
            "--benchmark_min_time=0.02s",
            "--benchmark_min_warmup_time=0.01",
        ]);
        let report: serde_json::Value =
            serde_json::from_str(&output(&mut command)?).map_err(|error| error.to_string())?;
        let median = report["benchmarks"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|row| row["aggregate_name"] == "median");
        let milliseconds = median.and_then(|row| {
            row[if clock == Clock::Cpu {
                "cpu_time"
            } else {
                "real_time"
            }]
            .as_f64()
        });
        Ok(milliseconds.ok_or("it reported no median")? / 1e3)
    }

    fn invocation(&self, problem: &Problem) -> Vec<String> {
        let inputs = problem.arrays().enumerate();
        let inputs = inputs
            .map(|(number, array)| format!("--input={}=@in{number}.bin", array.static_shape()));
        inputs
            .chain([
                "--module=out.vmfb".into(),
                "--function=main".into(),
                format!("--device={}", self.device),
            ])
            .collect()
    }
}

impl fmt::Display for Iree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IREE {}", self.version)?;
        if self.flags.is_empty() {
            Ok(())
        } else {
            write!(f, ", with `{}`", self.flags)
        }
    }
}

/// `@main`, which calls the function with static shapes and constant scalars, and has results
/// written in place.
fn entry(problem: &Problem) -> String {
    let mut parameters = Vec::new();
    let mut body = String::new();
    let mut types = Vec::new();
    let mut dynamic_results = Vec::new();
    let mut static_results = Vec::new();
    for (number, argument) in problem.arguments.iter().enumerate() {
        let (value, ty) = match argument {
            Argument::Index(value) => (format!("arith.constant {value} :"), "index".into()),
            Argument::Float(value) => (format!("arith.constant {value:?} :"), "f32".into()),
            Argument::Array(array) => {
                let [fixed, open] = [array.static_shape(), array.dynamic_shape()]
                    .map(|shape| format!("tensor<{shape}>"));
                let mut parameter = format!("%in{number}: {fixed}");
                if problem.writes(Output::Array(parameters.len())) {
                    let _ = write!(
                        parameter,
                        " {{iree.abi.output = {} : index}}",
                        static_results.len()
                    );
                    static_results.push(fixed.clone());
                    dynamic_results.push(open.clone());
                }
                parameters.push(parameter);
                (format!("tensor.cast %in{number} : {fixed} to"), open)
            }
        };
        let _ = writeln!(body, "%{number} = {value} {ty}");
        types.push(ty);
    }
    if problem.writes(Output::Result) {
        [&mut static_results, &mut dynamic_results]
            .into_iter()
            .for_each(|types| types.push("tensor<f32>".into()));
    }
    let list = |prefix: &str, count| {
        (0..count)
            .map(|number| format!("%{prefix}{number}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let name = problem.program.name;
    let count = static_results.len();
    let signature = format!("({}) -> ({})", types.join(", "), dynamic_results.join(", "));
    let _ = writeln!(
        body,
        "{} = func.call @{name}({}) : {signature}",
        list("open", count),
        list("", types.len())
    );
    for (number, (open, fixed)) in dynamic_results.iter().zip(&static_results).enumerate() {
        let _ = writeln!(
            body,
            "%out{number} = tensor.cast %open{number} : {open} to {fixed}"
        );
    }
    let parameters = parameters.join(", ");
    let results = static_results.join(", ");
    format!(
        "func.func @main({parameters}) -> ({results}) {{\n{body}return {} : {results}\n}}\n",
        list("out", count)
    )
}

fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}
