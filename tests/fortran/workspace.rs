//! A folder to build and run programs in.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{gangplank, outcome, output};

const CHOICES: [&str; 8] = [
    "GANGPLANK_PROFILE",
    "GANGPLANK_TRACE",
    "GANGPLANK_SCHEDULE",
    "GANGPLANK_STATS",
    "ACC_DEVICE_NUM",
    "ACC_DEVICE_TYPE",
    "OMP_TARGET_OFFLOAD",
    "OMP_DEFAULT_DEVICE",
];

pub fn sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fortran")
}

type Test = fn(&Workspace);

/// Each test gets a workspace of its own.
pub fn trials_of(group: &str, tests: &[(&str, Test)]) -> Vec<Trial> {
    let trial = |&(name, test): &(&str, Test)| {
        Trial::test(format!("{group}/{name}"), move || {
            test(&Workspace::new());
            Ok(())
        })
    };
    tests.iter().map(trial).collect()
}

#[track_caller]
pub fn prints(command: &mut Command) -> String {
    output(command).unwrap_or_else(|failure| panic!("{failure}"))
}

/// Gives what it printed.
#[track_caller]
pub fn fails(command: &mut Command, message: &str) -> String {
    let run = outcome(command);
    assert!(
        run.status == Some(1) && run.stderr.contains(message),
        "it ended with {:?}:\n{}",
        run.status,
        run.stderr
    );
    run.stdout
}

/// Its name has a space in it.
pub struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("a folder")
                .tempdir()
                .unwrap(),
        )
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// `flags` are split at spaces.
    pub fn fc(&self, flags: &str) -> Command {
        let mut command = gangplank();
        command.arg("fc").args(flags.split_whitespace());
        self.prepare(command)
    }

    /// A program, unaffected by the environment's choices, and with Vulkan's validation layer on.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        self.prepare(Command::new(program))
    }

    pub fn program(&self, name: &str) -> Command {
        self.command(self.path(name))
    }

    /// What a run with `GANGPLANK_STATS=stats.json` has left.
    pub fn stats(&self) -> serde_json::Value {
        serde_json::from_slice(&std::fs::read(self.path("stats.json")).unwrap()).unwrap()
    }

    pub fn launches(&self) -> u64 {
        self.stats()["launches"].as_u64().unwrap()
    }

    /// To the device, and from it.
    pub fn moved_bytes(&self) -> [u64; 2] {
        ["bytes_uploaded", "bytes_downloaded"].map(|count| self.stats()[count].as_u64().unwrap())
    }

    fn prepare(&self, mut command: Command) -> Command {
        // All tests share a cache, without which each link would take seconds.
        command.current_dir(&self.0).env(
            "GANGPLANK_CACHE",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
        );
        CHOICES
            .into_iter()
            .fold(&mut command, Command::env_remove)
            // Unless it is named, a software driver is passed over.
            .env("GANGPLANK_DEVICE", "vulkan")
            // An odd number shows a wrong share of a loop, and idle threads needn't spin.
            .envs([("OMP_NUM_THREADS", "3"), ("KMP_BLOCKTIME", "0")])
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        command
    }
}
