//! The command line's promises: devices, targets, statistics, output files, and refusals.

mod support;

use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use support::{Outcome, files, gangplank, outcome, output};

const SAXPY: &str = "examples/saxpy.mlir";
const SAXPY_OUTPUT: &str = include_str!("../examples/saxpy.expected");

/// Runs a command on `text`, in a folder of its own.
fn on_text(text: &str, arguments: &[&str]) -> (Outcome, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.mlir"), text).unwrap();
    (outcome(gangplank().current_dir(&folder).args(arguments).arg("input.mlir")), folder)
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn stats(text: &str) -> Value {
    let (run, folder) = on_text(text, &["run", "--device", "vulkan", "--stats", "stats.json"]);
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

#[test]
fn without_a_driver_it_runs_on_the_cpu_and_says_so() {
    let without_drivers = |device: &str| {
        let hidden =
            ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"].map(|name| (name, "none.json"));
        outcome(gangplank().args(["run", SAXPY, "--device", device]).envs(hidden))
    };
    let run = without_drivers("auto");
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.lines().count()), (Some(0), SAXPY_OUTPUT, 1));
    assert!(run.stderr.contains("CPU reference"), "{}", run.stderr);

    let run = without_drivers("vulkan");
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
}

#[test]
fn each_listed_device_runs_under_its_printed_target() {
    let listing = output(gangplank().arg("devices")).unwrap();
    let targets: Vec<&str> = listing.lines().filter_map(|line| line.trim().strip_prefix("target: ")).collect();
    assert!(targets.len() >= 2, "Vulkan and GL should both be listed:\n{listing}");
    for (index, target) in targets.into_iter().enumerate() {
        let printed = output(gangplank().args(["run", SAXPY, "--device", &index.to_string(), "--target", target]));
        assert_eq!(printed.unwrap(), SAXPY_OUTPUT);
    }
}

#[test]
fn bad_usage_is_status_2() {
    for arguments in
        [&["run"][..], &["run", SAXPY, "--target", "vulkan9"], &["compile", SAXPY, "--emit", "spv", "-o", "-"]]
    {
        assert_eq!(outcome(gangplank().args(arguments)).status, Some(2), "{arguments:?}");
    }
}

#[test]
fn inputs_go_up_once_and_launches_share_a_submit() {
    let stats = stats(&main_with(
        "%one = arith.constant 1.0 : f32
         %c100 = arith.constant 100 : index
         %b = memref.alloc() : memref<8xf32>
         scf.for %i = %c0 to %c8 step %c1 {
           memref.store %one, %a[%i] : memref<8xf32>
           memref.store %one, %b[%i] : memref<8xf32>
         }
         scf.for %round = %c0 to %c100 step %c1 {
           scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
             %x = memref.load %a[%i] : memref<8xf32>
             %y = memref.load %b[%i] : memref<8xf32>
             %sum = arith.addf %x, %y : f32
             memref.store %sum, %b[%i] : memref<8xf32>
           }
         }
         %x = memref.load %a[%c1] : memref<8xf32>
         %y = memref.load %b[%c1] : memref<8xf32>
         vector.print %x : f32
         vector.print %y : f32",
    ));
    let counts = ["launches", "submits", "bytes_uploaded", "bytes_downloaded"].map(|key| stats[key].as_u64());
    assert_eq!(counts, [100, 1, 64, 32].map(Some), "{stats:#}");
    assert_eq!(stats["backend"], "vulkan");
    assert!(stats["kernels"][0]["seconds"].as_f64().is_some_and(|seconds| seconds > 0.0), "{stats:#}");
}

#[test]
fn explicit_copies_cross_once_and_outputs_are_not_uploaded() {
    let stats = stats(&main_with(
        "%one = arith.constant 1.0 : f32
         memref.store %one, %a[%c1] : memref<8xf32>
         %in = acc.copyin varPtr(%a : memref<8xf32>) -> memref<8xf32>
         %ones = gpu.alloc () : memref<8xf32>
         %out = memref.alloc() : memref<8xf32>
         gpu.memset %ones, %one : memref<8xf32>, f32
         scf.for %round = %c0 to %c8 step %c1 {
           scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
             %x = memref.load %in[%i] : memref<8xf32>
             %y = memref.load %ones[%i] : memref<8xf32>
             %sum = arith.addf %x, %y : f32
             memref.store %sum, %out[%i] : memref<8xf32>
           }
           memref.copy %out, %in : memref<8xf32> to memref<8xf32>
         }
         acc.copyout accPtr(%in : memref<8xf32>) to varPtr(%a : memref<8xf32>)
         %x = memref.load %a[%c1] : memref<8xf32>
         %nine = arith.constant 9.0 : f32
         %is_right = arith.cmpf oeq, %x, %nine : f32
         cf.assert %is_right, \"eight rounds each add one\"",
    ));
    let counts = ["launches", "submits", "bytes_uploaded", "bytes_downloaded"].map(|key| stats[key].as_u64());
    assert_eq!(counts, [8, 1, 32, 32].map(Some), "{stats:#}");
}

#[test]
fn a_thread_prints_its_failed_assertion_and_nothing_after() {
    let program = r#"
        #callee = loc("halve"("odd.c":4:2))
        func.func @main() {
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                     threads(%x, %y, %z) in (%sx = %c3, %sy = %c1, %sz = %c1) {
            %even = arith.cmpi ne, %x, %c1 : index
            gpu.printf "%d starts\n", %x : index
            cf.assert %even, "x %d is 0" loc(callsite(#callee at "main.c":9:1))
            cf.assert %even, "said twice"
            gpu.printf "%d ends\n", %x : index
            gpu.terminator
          }
          return
        }"#;
    let (run, _) = on_text(program, &["run", "--device", "vulkan"]);
    let failure = "odd.c:4: halve: block: [0,0,0], thread: [1,0,0] Assertion `x %d is 0` failed.";
    assert_eq!(run.stdout, format!("0 starts\n0 ends\n1 starts\n{failure}\n2 starts\n2 ends\n"), "{}", run.stderr);
    assert!(run.status == Some(1) && run.stderr.contains("x %d is 0"), "{}", run.stderr);
}

#[test]
fn saxpy_takes_the_fast_path() {
    let (run, folder) = on_text(
        include_str!("../examples/saxpy.mlir"),
        &["compile", "--emit", "spvasm", "--target", "desktop", "-o", "out"],
    );
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let manifest = json(&folder.path().join("out/manifest.json"));
    assert_eq!(manifest["program"]["offloads"][0]["name"], "saxpy");
    let first = manifest["program"]["kernels"][0]["variants"][0]["name"].as_str().unwrap();
    let code = std::fs::read_to_string(folder.path().join(format!("out/{first}.spvasm"))).unwrap();
    assert!(
        code.contains("ArrayStride 16") && !code.contains("OpTypeInt 64") && !code.contains("OpLoopMerge"),
        "{code}"
    );
    assert_eq!(code.matches("NonWritable").count(), 1, "{code}");
    assert_eq!(stats(include_str!("../examples/saxpy.mlir"))["launches"], 1);
}

#[test]
fn symbol_names_stay_inside_the_output_folder() {
    let kernel =
        |(number, name)| format!("gpu.module @m{number} {{ gpu.func @\"{name}\"() kernel {{ gpu.return }} }}\n");
    let long = "k".repeat(400);
    let text: String =
        ["../up", "/root", "same", "same", "SAME", "größe", &long].into_iter().enumerate().map(kernel).collect();
    let (run, folder) = on_text(&text, &["compile", "--emit", "spv", "-o", "out"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_eq!(files(&folder.path().join("out"), "spv").len(), 7);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn metal_source_nests_within_the_compilers_limit() {
    let text = include_str!("programs/naga_long_chain.mlir");
    let (_, folder) = on_text(text, &["compile", "--target", "metal", "--emit", "msl", "-o", "out"]);
    let source = std::fs::read_to_string(folder.path().join("out/main_kernel.metal")).unwrap();
    assert!(source.lines().all(|line| line.matches('(').count() < 256));
}

#[test]
fn output_is_the_same_on_every_run() {
    let compile = || {
        output(gangplank().args(["compile", "tests/programs/par_stages.mlir", "--emit", "mlir", "-o", "-"])).unwrap()
    };
    let first = compile();
    assert!(first.matches("spirv.module").count() > 3);
    assert_eq!(first, compile());
}

#[test]
fn what_a_device_cannot_do_is_refused_at_its_line() {
    let in_loop = |op: &str| format!("scf.parallel (%i) = (%c0) to (%c8) step (%c1) {{\n{op}\n}}");
    let launch = |threads: u32, attributions: &str, body: &str| {
        format!(
            "%n = arith.constant {threads} : index
             gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1) \
             threads(%u, %v, %w) in (%bx = %n, %by = %c1, %bz = %c1) {attributions} {{
             {body}
             gpu.terminator
             }}"
        )
    };
    let shared = "memref<100000xindex, #gpu.address_space<workgroup>>";
    let uses_shared = format!(
        "memref.store %u, %s[%u] : {shared}\n%r = memref.load %s[%c0] : {shared}\n%f = memref.load %a[%r] : memref<8xf32>\nmemref.store %f, %a[%u] : memref<8xf32>"
    );
    let cases = [
        (in_loop("vector.print %i : index"), 7, "vector.print"),
        (in_loop("gpu.barrier"), 7, "gpu.launch"),
        (in_loop("func.call @main() : () -> ()"), 7, "recurs"),
        (
            in_loop(
                "%m = memref.alloca(%i) : memref<?xf32>\nmemref.copy %a, %m : memref<8xf32> to memref<?xf32>\nmemref.copy %m, %a : memref<?xf32> to memref<8xf32>",
            ),
            7,
            "known at launch",
        ),
        (launch(5000, "", ""), 7, "5000"),
        (launch(8, &format!("workgroup(%s : {shared})"), &uses_shared), 7, "800000"),
    ];
    for (body, line, cause) in cases {
        let (run, _) = on_text(&main_with(&body), &["run", "--device", "vulkan"]);
        assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""), "{body}\n{}", run.stderr);
        assert!(
            run.stderr.contains(&format!("input.mlir:{line}:")) && run.stderr.contains(cause),
            "{body}\n{}",
            run.stderr
        );
    }
}
