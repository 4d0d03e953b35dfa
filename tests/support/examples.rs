//! Keeps true the example that opens the source file of each pass.
//!
//! The file's header starts with the pass's name and holds two `mlir` blocks. The first shows lines
//! of `tests/files/passes/NAME.mlir`. The second shows lines of what that test's first `RUN`
//! command prints. So that an example can be short, it may leave lines out, name values as it
//! likes, and write `...` for any part of a line.

use std::collections::HashSet;
use std::path::Path;

use libtest_mimic::Failed;
use regex_lite::{Captures, Regex};

use crate::{files_under, root, run_line, run_lines};

pub fn check(pass: &str) -> Result<(), Failed> {
    let [before, after] = blocks(&header(pass)?)?;
    let test = root().join(format!("tests/files/passes/{pass}.mlir"));
    let text = std::fs::read_to_string(&test).map_err(|_| "the pass has no file test")?;
    let first_run = run_lines(&text).into_iter().next();
    let (command, _) = first_run
        .as_ref()
        .and_then(|line| line.split_once('|'))
        .filter(|(command, _)| command.contains(pass))
        .ok_or("the first RUN line must run the pass, and pipe what it prints")?;

    let input = "grep -v '^ *//' %s";
    shows(&test, input, &before)?;
    shows(&test, command, &after)?;
    if shows(&test, input, &after).is_ok() {
        return Err(
            "the example's output matches the input too, under other names; \
                    show a neighbouring line that only the output has there"
                .into(),
        );
    }
    Ok(())
}

/// The module comment that starts with the name of `pass`.
fn header(pass: &str) -> Result<String, Failed> {
    let sources = files_under(&root().join("lowering/src"), "rs");
    let source = sources
        .iter()
        .filter_map(|path| std::fs::read_to_string(path).ok())
        .find(|source| source.starts_with(&format!("//! `{pass}`")))
        .ok_or("no source file opens with the name of the pass")?;
    let lines = source.lines().map_while(|line| line.strip_prefix("//!"));
    Ok(lines.collect::<Vec<_>>().join("\n"))
}

fn blocks(header: &str) -> Result<[String; 2], Failed> {
    let blocks = header.split("```mlir").skip(1);
    let blocks = blocks.filter_map(|rest| Some(rest.split_once("```")?.0.to_owned()));
    let blocks: Vec<String> = blocks.collect();
    Ok(blocks
        .try_into()
        .map_err(|_| "the header needs two `mlir` blocks")?)
}

/// Whether `command` prints the lines of `example`, in order.
fn shows(test: &Path, command: &str, example: &str) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let patterns = scratch.path().join("example");
    std::fs::write(patterns, as_check_lines(example))?;
    let line = format!("{command} | FileCheck %t/example");
    run_line(&line, test, scratch.path())
}

/// Translates an example for FileCheck, where each value's name becomes a variable.
fn as_check_lines(example: &str) -> String {
    let special = Regex::new(r"%(\w+)|\s*\.\.\.\s*|\[\[|\{\{").expect("the pattern is valid");
    let mut defined = HashSet::new();
    let mut translate = |found: &Captures| match found.get(1).map(|name| name.as_str()) {
        Some(name) if defined.insert(name.to_owned()) => format!("%[[v{name}:[a-zA-Z0-9_]+]]"),
        Some(name) => format!("%[[v{name}]]"),
        None if &found[0] == "[[" => r"{{\[\[}}".to_owned(),
        None if &found[0] == "{{" => r"{{\{\{}}".to_owned(),
        None => "{{.*}}".to_owned(),
    };
    let mut lines = String::new();
    for line in example.lines() {
        let code = line.split("//").next().unwrap_or_default().trim();
        if !matches!(code, "" | "...") {
            lines += &format!("CHECK: {}\n", special.replace_all(code, &mut translate));
        }
    }
    lines
}
