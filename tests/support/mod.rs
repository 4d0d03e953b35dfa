//! Running the command, and comparing what it prints.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The command, unaffected by the environment's choices and the user's cache, and with Vulkan's
/// validation layer on. The layer writes to standard output, so anything that it finds spoils a
/// program's output.
pub fn gangplank() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gangplank"));
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env_remove("GANGPLANK_STATS")
        .env_remove("GANGPLANK_SCHEDULE");
    // Named, a software driver is not announced.
    command.env("GANGPLANK_DEVICE", "vulkan");
    command
        .env("GANGPLANK_CACHE", "")
        .env_remove("GANGPLANK_TUNING")
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    command
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn outcome(command: &mut Command) -> Outcome {
    let Output {
        status,
        stdout,
        stderr,
    } = command
        .output()
        .unwrap_or_else(|error| panic!("can't run {command:?}: {error}"));
    Outcome {
        status: status.code(),
        stdout: String::from_utf8_lossy(&stdout).into(),
        stderr: String::from_utf8_lossy(&stderr).into(),
    }
}

/// What the command prints, if it succeeds and says nothing else.
pub fn output(command: &mut Command) -> Result<String, String> {
    match outcome(command) {
        Outcome {
            status: Some(0),
            stdout,
            stderr,
        } if stderr.is_empty() => Ok(stdout),
        Outcome {
            status,
            stdout,
            stderr,
        } => Err(format!(
            "{command:?} ended with {status:?}:\n{stdout}{stderr}"
        )),
    }
}

/// The files in `folder` with this extension, by name.
pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap_or_else(|error| panic!("can't list {}: {error}", folder.display()));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}
