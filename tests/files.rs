//! Runs the `// RUN:` lines of each `.mlir` file under `tests/files`, as LLVM's `lit` does.
//!
//! A line is a bash pipeline, and may go on after a `\`. `%s` is the file, and `%t` an empty
//! folder. `gangplank`, `FileCheck` and `mlir-opt` are those programs, and `exits N COMMAND..`
//! succeeds if the command's status is `N`.

#[path = "support/examples.rs"]
mod examples;

use std::path::{Path, PathBuf};
use std::process::Command;

use gangplank_lowering::pipeline::all_passes;
use libtest_mimic::{Arguments, Failed, Trial};

const PRELUDE: &str = r#"
set -o pipefail
gangplank() { "$GANGPLANK" "$@"; }
FileCheck() { FileCheck-22 --enable-var-scope "$@"; }
mlir-opt() { mlir-opt-22 "$@"; }
exits() { "${@:2}"; [ $? -eq "$1" ]; }
"#;

fn main() {
    let folder = root().join("tests/files");
    let mut trials = Vec::new();
    for path in files_under(&folder, "mlir") {
        let name = path.strip_prefix(&folder).expect("it was found there");
        trials.push(Trial::test(name.display().to_string(), move || run(&path)));
    }
    for pass in all_passes() {
        trials.push(Trial::test(format!("example::{}", pass.name), || {
            examples::check(pass.name)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).expect("the folder is readable") {
        let path = entry.expect("the entry is readable").path();
        if path.is_dir() {
            found.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn run(path: &Path) -> Result<(), Failed> {
    let lines = run_lines(&std::fs::read_to_string(path)?);
    if lines.is_empty() {
        return Err("the file has no RUN line".into());
    }
    let scratch = tempfile::tempdir()?;
    lines
        .iter()
        .try_for_each(|line| run_line(line, path, scratch.path()))
}

fn run_lines(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text
        .lines()
        .filter_map(|line| line.strip_prefix("// RUN:"))
        .collect();
    lines
        .join("\n")
        .replace("\\\n", " ")
        .lines()
        .map(String::from)
        .collect()
}

fn run_line(line: &str, file: &Path, scratch: &Path) -> Result<(), Failed> {
    let script = PRELUDE.to_owned()
        + &line
            .replace("%s", "\"$FILE\"")
            .replace("%t", "\"$SCRATCH\"");
    let output = Command::new("bash")
        .args(["-c", &script])
        .env("GANGPLANK_CACHE", "")
        .env("GANGPLANK", env!("CARGO_BIN_EXE_gangplank"))
        .env("FILE", file)
        .env("SCRATCH", scratch)
        .output()?;
    if !output.status.success() {
        return Err(format!(
            "RUN:{line}\n{}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(())
}
