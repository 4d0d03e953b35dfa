//! Runs the `// RUN:` lines of each `.mlir` file under `tests/files`, as LLVM's `lit` does.
//!
//! A line is a bash pipeline, and may go on after a `\`. `%s` is the file, and `%t` an empty folder. `gangplank`,
//! `FileCheck` and `mlir-opt` are those programs, and `exits N COMMAND..` succeeds if the command's status is `N`.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};

const PRELUDE: &str = r#"
set -o pipefail
gangplank() { "$GANGPLANK" "$@"; }
FileCheck() { FileCheck-22 --enable-var-scope "$@"; }
mlir-opt() { mlir-opt-22 "$@"; }
exits() { "${@:2}"; [ $? -eq "$1" ]; }
"#;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).expect("it was found there").display().to_string();
        Trial::test(name, move || run(&path))
    };
    libtest_mimic::run(&Arguments::from_args(), mlir_files(&root).into_iter().map(trial).collect()).exit();
}

fn mlir_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).expect("the folder is readable");
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.expect("the entry is readable").path()).collect();
    paths.sort();
    let files = paths.into_iter().flat_map(|path| if path.is_dir() { mlir_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "mlir")).collect()
}

fn run(path: &Path) -> Result<(), Failed> {
    let text = std::fs::read_to_string(path)?;
    let lines: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("// RUN:")).collect();
    if lines.is_empty() {
        return Err("the file has no RUN line".into());
    }
    let scratch = tempfile::tempdir()?;
    for line in lines.join("\n").replace("\\\n", " ").lines() {
        let script = PRELUDE.to_owned() + &line.replace("%s", "\"$FILE\"").replace("%t", "\"$SCRATCH\"");
        let mut bash = Command::new("bash");
        bash.args(["-c", &script])
            .env("GANGPLANK_CACHE", "")
            .env("GANGPLANK", env!("CARGO_BIN_EXE_gangplank"))
            .env("FILE", path)
            .env("SCRATCH", scratch.path());
        let output = bash.output()?;
        if !output.status.success() {
            return Err(format!("RUN:{line}\n{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
        }
    }
    Ok(())
}
