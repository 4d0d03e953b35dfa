//! The command line's promises, by topic.

mod accesses;
mod bundles;
mod compile;
mod devices;
mod failures;
mod library;
mod stats;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use support::{Outcome, gangplank, outcome};

const SAXPY: &str = "examples/saxpy.mlir";
const SAXPY_OUTPUT: &str = include_str!("../../examples/saxpy.expected");

/// Runs a command on `text`, in a folder of its own.
fn on_text(text: &str, arguments: &[&str]) -> (Outcome, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.mlir"), text).unwrap();
    (outcome(gangplank().current_dir(&folder).args(arguments).arg("input.mlir")), folder)
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn stats(text: &str) -> Value {
    let (run, folder) = on_text(text, &["run", "--device", "vulkan", "--stats", "stats.json"]);
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""));
    json(&folder.path().join("stats.json"))
}

/// A `main` with `%c0`, `%c1`, `%c8` and `%a`, eight floats, before `body`, which starts on line 6.
fn main_with(body: &str) -> String {
    format!(
        "func.func @main() {{
         %c0 = arith.constant 0 : index
         %c1 = arith.constant 1 : index
         %c8 = arith.constant 8 : index
         %a = memref.alloc() : memref<8xf32>
         {body}
         return
         }}"
    )
}
