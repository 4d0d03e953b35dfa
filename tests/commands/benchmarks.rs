//! `bench`'s rates, sweeps, charts and comparisons. A test that depends on a time has a margin of
//! a hundred times or more.

use serde_json::{Value, json};

use crate::support::outcome;
use crate::{Folder, json};

/// Each element goes through so many multiplications.
fn chain(length: u32) -> String {
    format!(
        "func.func @f(%x: memref<?xf32>) {{
           %c0 = arith.constant 0 : index
           %n = memref.dim %x, %c0 : memref<?xf32>
           affine.parallel (%i) = (0) to (symbol(%n)) {{
             %first = affine.load %x[%i] : memref<?xf32>
             %last = affine.for %j = 0 to {length} iter_args(%value = %first) -> f32 {{
               %next = arith.mulf %value, %first : f32
               affine.yield %next : f32
             }}
             affine.store %last, %x[%i] : memref<?xf32>
           }}
           return
         }}"
    )
}

fn figure(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value}"))
}

#[test]
fn a_sweep_gives_rates_and_a_chart_for_each_file() {
    let folder = Folder::with(&[
        ("a<&.mlir", chain(3).as_bytes()),
        ("b.mlir", chain(5).as_bytes()),
    ]);
    let printed = folder.prints(
        "bench a<&.mlir b.mlir --entry f --input {n*2}:1 --sweep n=256..1000 --warmup 0 --runs 2 \
         --json --chart chart.svg",
    );
    let all: Value = serde_json::from_str(&printed).unwrap();
    let reports = all["benchmarks"].as_array().unwrap();
    let cases = [256, 512, 1000].map(|size| [(size, 3), (size, 5)]).concat();
    assert_eq!(reports.len(), cases.len());
    for (report, (size, length)) in reports.iter().zip(cases) {
        let line = &report["lines"][0];
        assert_eq!(report["size"], json!({"name": "n", "value": size}));
        assert_eq!(line["bytes"], 2 * size * 8);
        assert_eq!(line["operations"], json!([2 * size * length, 0]));
        let peaks = &report["peaks"];
        for (rate, amount, peak) in [
            (&line["memory"], &line["bytes"], &peaks["bytes_per_second"]),
            (
                &line["arithmetic"],
                &line["operations"][0],
                &peaks["operations_per_second"][0],
            ),
        ] {
            let wanted = figure(amount) / figure(&line["seconds"]["median"]);
            let found = [
                figure(&rate["per_second"]),
                figure(&rate["share"]) * figure(peak),
            ];
            assert!(
                found.iter().all(|it| (it / wanted - 1.0).abs() < 1e-9),
                "{report:#}"
            );
        }
        assert_eq!(
            report["against_first"].as_array().unwrap().is_empty(),
            length == 3
        );
    }
    let chart = String::from_utf8(folder.read("chart.svg")).unwrap();
    assert!(chart.contains(">a&lt;&amp;.mlir<"), "{chart}");
    assert_eq!(chart.matches("<circle").count(), 3 * reports.len());

    for (line, cause) in [
        ("--input 4:1 --sweep n=1,2", "no --input or --grid has {n}"),
        ("--input {n%2}:1 --sweep n=1,2", "can't work out"),
        ("--input {n}:1 --sweep n=8..2", "is empty"),
        ("--input 4:1 --grid {n}", "--grid {n}"),
    ] {
        folder.refuses(&format!("bench b.mlir --entry f {line}"), 2, &[cause]);
    }
}

#[test]
fn a_baseline_keeps_the_program_as_it_was() {
    let folder = Folder::with(&[("f.mlir", chain(1).as_bytes())]);
    let bench = |line: &str| {
        let line = format!("bench f.mlir --entry f --input 256:1 --no-peaks --warmup 1 {line}");
        outcome(&mut folder.command(&line))
    };
    assert!(bench("--baseline old").stderr.contains("--save old"));
    assert_eq!(bench("--runs 6 --save old").status, Some(0));

    std::fs::write(folder.path("f.mlir"), chain(60000)).unwrap();
    let index = folder.path(".gangplank/baselines/old/index.json");
    let saved = json(&index);
    let run = bench("--runs 1 --patience 10 --baseline old --save old --json");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let change = &report["against_baseline"][0];
    assert_eq!(change["verdict"], "slower", "{change:#}");
    assert_eq!(run.status, Some(1), "{}", run.stderr);
    assert_eq!(json(&index), saved, "a slower run is not saved");
}

/// The saved times are made up, so the verdicts are sure.
#[test]
fn recorded_times_decide_the_exit_status() {
    let folder = Folder::with(&[("f.mlir", chain(1).as_bytes())]);
    let line = "bench f.mlir --device cpu --entry f --input 8:1 --runs 6";
    assert_eq!(
        outcome(&mut folder.command(&format!("{line} --save ./old"))).status,
        Some(0)
    );
    let index = folder.path("old/index.json");
    for (seconds, status, verdict) in [(1e3, 0, "faster"), (1e-9, 1, "slower")] {
        let mut saved = json(&index);
        let times = &mut saved["entries"][0]["times"];
        times["compiling"] = Value::Null;
        times["run"]["median"] = json!(seconds);
        times["run"]["min"] = json!(seconds);
        times["run"]["samples"] = json!(vec![seconds; 6]);
        std::fs::write(&index, saved.to_string()).unwrap();
        let run = outcome(&mut folder.command(&format!("{line} --baseline ./old --as-recorded")));
        assert_eq!(run.status, Some(status), "{}", run.stderr);
        assert!(run.stdout.trim_end().ends_with(verdict), "{}", run.stdout);
        assert_eq!(run.stderr.contains("slower than the baseline"), status == 1);
    }
    std::fs::write(&index, r#"{"version": 2, "entries": 0}"#).unwrap();
    folder.refuses(&format!("{line} --baseline ./old"), 1, &["version 2"]);
}
