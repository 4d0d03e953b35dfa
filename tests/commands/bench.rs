//! `bench`, and the winners that it stores. No test here depends on how long anything takes.

use serde_json::{Value, json};

use crate::profile::{THRICE, row};
use crate::support::outcome;
use crate::{Folder, SAXPY_TEXT};

fn report(folder: &Folder, line: &str) -> Value {
    let run = outcome(&mut folder.command(&format!("bench --json --no-peaks {line}")));
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stdout))
}

#[test]
fn each_stage_and_kernel_has_a_sample_for_each_run() {
    let folder = Folder::with(&[("thrice.mlir", THRICE)]);
    let report = report(
        &folder,
        "thrice.mlir --device vulkan --entry f --input 256:1 --warmup 1 --runs 3",
    );
    let stages = report["stages"].as_array().unwrap();
    let kernels = report["kernels"].as_array().unwrap();
    let names: Vec<_> = stages
        .iter()
        .map(|stage| stage["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        names,
        [
            "parse",
            "verify",
            "prepare",
            "directives",
            "schedule",
            "kernels",
            "plans"
        ]
    );
    assert_eq!((kernels.len(), &kernels[0]["launches"]), (1, &json!(3)));
    for spread in stages
        .iter()
        .chain(kernels)
        .map(|row| &row["seconds"])
        .chain([&report["run_seconds"]])
    {
        let mut samples: Vec<f64> = serde_json::from_value(spread["samples"].clone()).unwrap();
        samples.sort_by(f64::total_cmp);
        assert_eq!(
            json!([spread["min"], spread["median"], spread["max"]]),
            json!(samples)
        );
        assert!(samples[0] > 0.0, "{report:#}");
    }
}

#[test]
fn shaders_and_the_reference_are_timed_too() {
    let folder = Folder::with(&[
        (
            "scale.wgsl",
            include_bytes!("../../examples/kernels/scale.wgsl"),
        ),
        ("thrice.mlir", THRICE),
    ]);
    let tables = folder.prints(
        "bench scale.wgsl --device vulkan --grid 1 --input 64:1 --input 2 --runs 2 --no-peaks",
    );
    let launches = row(&tables, "scale")
        .into_iter()
        .skip_while(|&cell| cell != "scale")
        .nth(1);
    assert_eq!(launches, Some("1"), "{tables}");
    let report = report(
        &folder,
        "thrice.mlir --device cpu --entry f --input 256:1 --runs 1",
    );
    assert_eq!(
        (&report["backend"], &report["kernels"]),
        (&json!("cpu"), &json!([]))
    );
    folder.refuses(
        "bench thrice.mlir --device cpu --entry f --input 256:2",
        1,
        &["every run starts"],
    );
    folder.refuses("bench thrice.mlir --runs 0", 2, &["--runs"]);
}

const SAXPY: &str = "saxpy.mlir --device vulkan --entry saxpy --input 2 --input 5:1 --input 5:3";
const BRIEFLY: &str = "--tune --warmup 0 --runs 1";

#[test]
fn winners_are_stored_and_used_for_their_code_on_their_device() {
    let folder = Folder::with(&[("saxpy.mlir", SAXPY_TEXT)]);
    let tuned = &report(&folder, &format!("{SAXPY} {BRIEFLY} --tuning tuning.json"))["tuned"][0];
    assert!(
        tuned["tried"].as_u64() > Some(3) && tuned["rejected"] == 0,
        "{tuned:#}"
    );
    let mut file = crate::json(&folder.path("tuning.json"));
    let winner = &file["winners"][0];
    assert_eq!(
        [&file["version"], &winner["offload"], &winner["block"]],
        [&json!(1), &json!("saxpy"), &tuned["block"]]
    );

    // Which schedule wins is chance, so this one is put in its place.
    file["winners"][0]["block"] = json!([8, 2]);
    std::fs::write(folder.path("tuning.json"), file.to_string()).unwrap();
    let is_tuned = |device: &str, line: &str| {
        let mut command = folder.command(&format!("compile saxpy.mlir --emit mlir -o - {line}"));
        command
            .env("GANGPLANK_CACHE", folder.path(""))
            .env("GANGPLANK_DEVICE", device);
        crate::support::output(&mut command)
            .unwrap()
            .contains("\"LocalSize\", 16, 1, 1")
    };
    assert!(is_tuned("vulkan", "--target native") && !is_tuned("gl", "--target native"));
    assert!(
        is_tuned("auto", "--target metal --tuning tuning.json")
            && !is_tuned("auto", "--target metal")
    );

    let text = str::from_utf8(SAXPY_TEXT).unwrap();
    for (old, new, is_same_code) in [
        ("1000000", "2000", true),
        ("arith.addf", "arith.subf", false),
    ] {
        std::fs::write(
            folder.path("saxpy.mlir"),
            format!("// Moved down.\n{}", text.replace(old, new)),
        )
        .unwrap();
        assert_eq!(is_tuned("vulkan", "--target native"), is_same_code, "{new}");
    }
}

#[test]
fn run_uses_a_winner() {
    let folder = Folder::with(&[("sum.mlir", include_bytes!("../../benches/suite/sum.mlir"))]);
    let sum = "sum.mlir --device vulkan --entry sum --input 100003:0.1 --tuning tuning.json";
    report(&folder, &format!("{sum} {BRIEFLY}"));
    let mut file = crate::json(&folder.path("tuning.json"));
    // The order of a sum shows in its last digits.
    let sums = [[8, 2], [32, 16]].map(|block| {
        file["winners"][0]["block"] = json!(block);
        std::fs::write(folder.path("tuning.json"), file.to_string()).unwrap();
        folder
            .prints(&format!("run {sum}"))
            .trim()
            .parse::<f64>()
            .unwrap()
    });
    assert!(
        sums[0] != sums[1] && sums.iter().all(|sum| (sum - 10000.3).abs() < 1.0),
        "{sums:?}"
    );
}

#[test]
fn a_schedule_that_gives_other_results_is_rejected() {
    // The loop is not independent: what an iteration stores depends on when it runs.
    let program = b"
        func.func @f(%ranks: memref<64x64xi32>, %next: memref<i32>) {
          %one = arith.constant 1 : i32
          affine.parallel (%i, %j) = (0, 0) to (64, 64) {
            %rank = memref.atomic_rmw addi %one, %next[] : (i32, memref<i32>) -> i32
            affine.store %rank, %ranks[%j, %i] : memref<64x64xi32>
          }
          return
        }";
    let folder = Folder::with(&[("ranks.mlir", program)]);
    let line = format!(
        "ranks.mlir --device vulkan --entry f --input 64x64:0 --input 0 {BRIEFLY} \
         --tuning tuning.json"
    );
    let tuned = &report(&folder, &line)["tuned"][0];
    assert!(tuned["rejected"].as_u64() > Some(0), "{tuned:#}");
}

#[test]
fn a_tuning_file_that_was_named_must_be_readable() {
    let folder = Folder::with(&[
        ("saxpy.mlir", SAXPY_TEXT),
        ("tuning.json", br#"{"version": 2, "winners": {}}"#),
    ]);
    folder.refuses(
        &format!("run {SAXPY} --tuning tuning.json"),
        1,
        &["version 2"],
    );
    folder.refuses(
        &format!("run {SAXPY} --tuning none.json"),
        1,
        &["none.json"],
    );
    folder.refuses(
        &format!("bench {SAXPY} --tune --tuning saxpy.mlir"),
        1,
        &["can't read the tuning file"],
    );
    assert_eq!(folder.read("saxpy.mlir"), SAXPY_TEXT);
    folder.refuses(&format!("bench {SAXPY} --tune"), 2, &["--tuning FILE"]);
    folder.refuses(
        "bench saxpy.mlir --device cpu --tune",
        1,
        &["CPU reference"],
    );

    let run = outcome(
        folder
            .command(&format!("run {SAXPY} --output -"))
            .env("GANGPLANK_CACHE", folder.path("")),
    );
    assert_eq!(
        (run.status, run.stdout.as_str()),
        (Some(0), "[5.0, 5.0, 5.0, 5.0, 5.0]\n")
    );
    assert!(run.stderr.contains("it is ignored"), "{}", run.stderr);
}
