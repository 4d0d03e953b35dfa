//! The command line's promises, by topic.

mod accesses;
mod bench;
mod benchmarks;
mod bounds;
mod bundles;
mod cache;
mod calls;
mod cards;
mod compile;
mod data;
mod devices;
mod failures;
mod help;
mod instructions;
mod large;
mod library;
mod npy;
mod profile;
mod session;
mod shaders;
mod stats;
#[path = "../support/strip.rs"]
mod strip;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use support::{Outcome, gangplank, outcome};

const SAXPY: &str = "examples/saxpy.mlir";
const SAXPY_TEXT: &[u8] = include_bytes!("../../examples/saxpy.mlir");
const SAXPY_OUTPUT: &str = include_str!("../../examples/saxpy.expected");

/// Runs a command on `text`, in a folder of its own.
fn on_text(text: &str, arguments: &[&str]) -> (Outcome, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.mlir"), text).unwrap();
    (
        outcome(
            gangplank()
                .current_dir(&folder)
                .args(arguments)
                .arg("input.mlir"),
        ),
        folder,
    )
}

/// A folder to run several commands in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files
            .iter()
            .for_each(|(name, bytes)| std::fs::write(folder.path(name), bytes).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The arguments are the words of `line`.
    fn command(&self, line: &str) -> Command {
        let mut command = gangplank();
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    #[track_caller]
    fn prints(&self, line: &str) -> String {
        support::output(&mut self.command(line)).unwrap_or_else(|failure| panic!("{failure}"))
    }

    /// The command must fail with this status, print nothing, and give all these causes.
    #[track_caller]
    fn refuses(&self, line: &str, status: i32, causes: &[&str]) {
        let run = outcome(&mut self.command(line));
        assert_eq!(
            (run.status, run.stdout.as_str()),
            (Some(status), ""),
            "{line}\n{}",
            run.stderr
        );
        assert!(
            causes.iter().all(|cause| run.stderr.contains(cause)),
            "{line} should say {causes:?}:\n{}",
            run.stderr
        );
    }
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn stats(text: &str) -> Value {
    let (run, folder) = on_text(
        text,
        &["run", "--device", "vulkan", "--stats", "stats.json"],
    );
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
