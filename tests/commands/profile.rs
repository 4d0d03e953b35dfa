//! `run --profile` and `--trace`.

use serde_json::Value;

use crate::support::outcome;
use crate::{Folder, json};

/// Three launches of one kernel on 1 KiB, which the host then reads.
pub const THRICE: &[u8] = br#"
    func.func @"a \"b\""(%x: memref<256xf32>) -> f32 {
      affine.for %round = 0 to 3 {
        affine.parallel (%i) = (0) to (256) {
          %old = affine.load %x[%i] : memref<256xf32>
          %new = arith.addf %old, %old : f32
          affine.store %new, %x[%i] : memref<256xf32>
        }
      }
      %first = affine.load %x[0] : memref<256xf32>
      return %first : f32
    }
    func.func @f(%x: memref<256xf32>) -> f32 {
      %first = func.call @"a \"b\""(%x) : (memref<256xf32>) -> f32
      %eight = arith.constant 8.0 : f32
      %is_fresh = arith.cmpf oeq, %first, %eight : f32
      cf.assert %is_fresh, "every run starts from its inputs"
      return %first : f32
    }"#;

#[test]
fn a_profile_and_a_trace_show_each_launch_and_transfer() {
    let folder = Folder::with(&[("thrice.mlir", THRICE)]);
    let run = outcome(&mut folder.command(
        "run thrice.mlir --device vulkan --entry f --input 256:1 --profile --trace trace.json",
    ));
    assert_eq!(
        (run.status, run.stdout.as_str()),
        (Some(0), "8.0\n"),
        "{}",
        run.stderr
    );
    let row = |start: &str| -> Vec<&str> {
        let line = run
            .stderr
            .lines()
            .find(|line| line.starts_with(start))
            .unwrap_or_else(|| panic!("{}", run.stderr));
        line.split("  ")
            .map(str::trim)
            .filter(|cell| !cell.is_empty())
            .collect()
    };
    let kernel = row("a \"b\"");
    assert_eq!([kernel[1], kernel[4]], ["3", "100.0%"]);
    assert_eq!(
        [&row("upload")[1..3], &row("download")[1..3]],
        [["1", "1.00 KiB"]; 2]
    );
    assert_eq!(
        [
            row("Compute shader")[1],
            row("Command buffer")[1],
            row("Wait idle")[1]
        ],
        ["3", "1", "1"]
    );

    let trace = json(&folder.path("trace.json"));
    let events = trace["traceEvents"].as_array().unwrap();
    let spans = |key: &str, value: &str| -> Vec<[f64; 2]> {
        let span = |event: &Value| {
            [
                event["ts"].as_f64().unwrap(),
                event["ts"].as_f64().unwrap() + event["dur"].as_f64().unwrap(),
            ]
        };
        events
            .iter()
            .filter(|event| event[key] == value && event["ph"] == "X")
            .map(span)
            .collect()
    };
    let kernels = spans("name", kernel[0]);
    let download = spans("name", "download")[0];
    assert!(
        kernels.len() == 3 && kernels.iter().all(|[start, end]| start < end),
        "{trace:#}"
    );
    assert!(kernels.as_flattened().is_sorted(), "{trace:#}");
    // The device's clock is fitted to the host's.
    assert!(
        spans("name", "upload")[0][0] <= kernels[0][0] && kernels[2][1] <= download[0],
        "{trace:#}"
    );
}
