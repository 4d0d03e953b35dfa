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

/// `scripts/test-platforms tint` holds all the programs' WGSL to a browser's rules.
#[test]
fn wgsl_proves_its_barriers_uniform_or_is_refused() {
    let emit = |words: u32| {
        let tile = format!("memref<{words}xi32, #gpu.address_space<workgroup>>");
        let text = format!(
            "gpu.module @m {{
               gpu.func @k(%x: memref<?xi32>, %n: index) workgroup(%tile: {tile}) kernel {{
                 %c0 = arith.constant 0 : index
                 %c1 = arith.constant 1 : index
                 %id = gpu.thread_id x
                 scf.for %i = %c0 to %n step %c1 {{
                   %own = memref.load %x[%id] : memref<?xi32>
                   memref.store %own, %tile[%id] : {tile}
                   gpu.barrier
                   %other = memref.load %tile[%i] : {tile}
                   memref.store %other, %x[%id] : memref<?xi32>
                   gpu.barrier
                 }}
                 gpu.return
               }}
             }}"
        );
        on_text(&text, &["compile", "--emit", "wgsl", "-o", "out"])
    };
    let (run, folder) = emit(256);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let code = std::fs::read_to_string(folder.path().join("out/k.wgsl")).unwrap();
    for part in [
        "workgroupUniformLoad(",
        "@workgroup_size(block_x, block_y, block_z)",
    ] {
        assert!(
            code.contains(part) && !code.contains("var<immediate>"),
            "{code}"
        );
    }
    let (run, _) = emit(4096);
    assert_eq!(run.status, Some(1));
    assert!(
        run.stderr.contains("12 bytes of workgroup memory"),
        "{}",
        run.stderr
    );
}
