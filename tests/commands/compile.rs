//! What `compile` writes.

use crate::support::{files, gangplank, output};
use crate::{json, on_text, stats};

#[test]
fn saxpy_takes_the_fast_path() {
    let (run, folder) = on_text(
        include_str!("../../examples/saxpy.mlir"),
        &[
            "compile", "--emit", "spvasm", "--target", "desktop", "-o", "out",
        ],
    );
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let manifest = json(&folder.path().join("out/manifest.json"));
    assert_eq!(manifest["program"]["offloads"][0]["name"], "saxpy");
    let first = manifest["program"]["kernels"][0]["variants"][0]["name"]
        .as_str()
        .unwrap();
    let code = std::fs::read_to_string(folder.path().join(format!("out/{first}.spvasm"))).unwrap();
    assert!(
        code.contains("ArrayStride 16")
            && !code.contains("OpTypeInt 64")
            && !code.contains("OpLoopMerge"),
        "{code}"
    );
    assert_eq!(code.matches("NonWritable").count(), 1, "{code}");
    assert_eq!(
        stats(include_str!("../../examples/saxpy.mlir"))["launches"],
        1
    );
}

#[test]
fn symbol_names_stay_inside_the_output_folder() {
    let kernel = |(number, name)| {
        format!("gpu.module @m{number} {{ gpu.func @\"{name}\"() kernel {{ gpu.return }} }}\n")
    };
    let long = "k".repeat(400);
    let text: String = ["../up", "/root", "same", "same", "SAME", "größe", &long]
        .into_iter()
        .enumerate()
        .map(kernel)
        .collect();
    let (run, folder) = on_text(&text, &["compile", "--emit", "spv", "-o", "out"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_eq!(files(&folder.path().join("out"), "spv").len(), 7);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn metal_source_nests_within_the_compilers_limit() {
    let text = include_str!("../programs/naga_long_chain.mlir");
    let (_, folder) = on_text(
        text,
        &["compile", "--target", "metal", "--emit", "msl", "-o", "out"],
    );
    let source = std::fs::read_to_string(folder.path().join("out/main_kernel.metal")).unwrap();
    assert!(source.lines().all(|line| line.matches('(').count() < 256));
}

#[test]
fn output_is_the_same_on_every_run() {
    let compile = || {
        output(gangplank().args([
            "compile",
            "tests/programs/par_stages.mlir",
            "--emit",
            "mlir",
            "-o",
            "-",
        ]))
        .unwrap()
    };
    let first = compile();
    assert!(first.matches("spirv.module").count() > 3);
    assert_eq!(first, compile());
}
