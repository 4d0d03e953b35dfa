//! Keeps the layers of `lowering` apart: stages on transforms, and transforms on analyses.

use std::path::Path;

const STAGES: [&str; 9] = [
    "tensors",
    "directives",
    "offload",
    "bounds",
    "schedule",
    "kernel",
    "legalize",
    "workarounds",
    "to_spirv",
];

/// The text of the module `path` and of its submodules.
fn source_of(path: &Path) -> String {
    let mut text = std::fs::read_to_string(path.with_extension("rs")).unwrap();
    for entry in std::fs::read_dir(path).into_iter().flatten() {
        let file = entry.unwrap().path();
        if file.is_file() {
            text += &source_of(&file.with_extension(""));
        }
    }
    text
}

fn assert_imports_none(module: &str, forbidden: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("lowering/src");
    let source = source_of(&folder.join(module));
    // A comment may link to any stage.
    let code = source.lines().filter(|line| !line.trim().starts_with("//"));
    let code: String = code.collect();
    let paths = regex_lite::Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();
    for path in paths.find_iter(&code).map(|found| found.as_str()) {
        let mut names = path.split(|c: char| !c.is_alphanumeric() && c != '_');
        assert!(
            !names.any(|name| name != module && forbidden.contains(&name)),
            "`{module}` imports `{path}`"
        );
    }
}

#[test]
fn no_stage_imports_another() {
    for stage in STAGES {
        assert_imports_none(stage, &STAGES);
    }
}

#[test]
fn what_stages_share_imports_no_stage() {
    assert_imports_none("transforms", &STAGES);
    assert_imports_none("analysis", &STAGES);
    assert_imports_none("analysis", &["transforms"]);
}
