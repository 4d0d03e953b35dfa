//! The parser, printer and verifier, from the outside. `mlir-opt-22` is the judge of what text
//! means.

mod omp;
mod refusals;
mod robustness;
mod round_trip;
mod targets;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use gangplank_frontend::{
    Module, ParseOptions, PrintOptions, Result, Source, parse, print, verify,
};

/// The `.mlir` files of a folder, which is given from the crate's root.
fn sources(folder: &str) -> Vec<Source> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(folder)
        .read_dir()
        .unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "mlir")
    });
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no files");
    paths
        .iter()
        .map(|path| {
            Source::new(
                path.file_name().unwrap().to_string_lossy(),
                std::fs::read_to_string(path).unwrap(),
            )
        })
        .collect()
}

fn try_read(source: &Source, allow_unregistered: bool) -> Result<Module> {
    let module = parse(
        source,
        &ParseOptions {
            allow_unregistered,
            range: None,
        },
    )?;
    verify(&module.ir, module.root).map(|()| module)
}

fn read(text: &str) -> Module {
    let source = Source::new("text.mlir", text);
    try_read(&source, true).unwrap_or_else(|error| panic!("{}", error.render(&source)))
}

fn refusal(text: &str) -> String {
    let source = Source::new("text.mlir", text);
    try_read(&source, true)
        .err()
        .expect("the text should be refused")
        .render(&source)
}

fn custom(module: &Module) -> String {
    print(&module.ir, module.root, &PrintOptions::default())
}

fn generic(module: &Module) -> String {
    print(
        &module.ir,
        module.root,
        &PrintOptions {
            generic: true,
            ..PrintOptions::default()
        },
    )
}

/// What `mlir-opt` prints and what it complains of.
fn mlir_opt(text: &str, flags: &[&str]) -> (String, String) {
    let mut command = Command::new("mlir-opt-22");
    command.arg("--allow-unregistered-dialect").args(flags);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("mlir-opt-22 runs");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

/// Compares line by line, since the texts are long.
#[track_caller]
fn assert_same_text(found: &str, wanted: &str, what: &str) {
    found
        .lines()
        .zip(wanted.lines())
        .for_each(|(found, wanted)| assert_eq!(found, wanted, "{what}"));
    assert_eq!(found.lines().count(), wanted.lines().count(), "{what}");
}

/// A small generator of pseudo-random numbers, the same on every run.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}
