//! Bundles, through the command.

use std::path::Path;

use gangplank::driver::{self, Bundler, Compiler};
use gangplank_abi::bundle::Bundle;
use gangplank_frontend::Source;
use tempfile::TempDir;

use crate::strip::{files, strip};
use crate::support::{Outcome, gangplank, outcome, output};
use crate::{SAXPY_OUTPUT, main_with, on_text};

const SAXPY_TEXT: &str = include_str!("../../examples/saxpy.mlir");
const VERSION_1: &str = "runtime/tests/version1.gpk";

/// A folder that holds `app.gpk`.
fn compiled(text: &str, options: &[&str]) -> TempDir {
    let (run, folder) = on_text(text, &[&["compile", "-o", "app.gpk"], options].concat());
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""));
    folder
}

fn on_bundle(folder: &TempDir, command: &str, options: &str) -> Outcome {
    outcome(
        gangplank()
            .current_dir(folder)
            .args([command, "app.gpk"])
            .args(options.split_whitespace()),
    )
}

#[track_caller]
fn assert_prints(run: Outcome, expected: &str) {
    assert_eq!(
        (run.status, run.stdout.as_str(), run.stderr.as_str()),
        (Some(0), expected, "")
    );
}

#[track_caller]
fn assert_fails(run: Outcome, status: i32, cause: &str) {
    assert!(
        run.status == Some(status) && run.stdout.is_empty() && run.stderr.contains(cause),
        "{}",
        run.stderr
    );
}

fn targets(folder: &TempDir) -> Vec<String> {
    let listing = on_bundle(folder, "inspect", "").stdout;
    listing
        .lines()
        .filter_map(|line| Some(line.strip_prefix("target ")?.split(',').next()?.to_owned()))
        .collect()
}

fn bytes(folder: &TempDir) -> Vec<u8> {
    std::fs::read(folder.path().join("app.gpk")).unwrap()
}

/// Targets share the passes' work, and none may get the answer that was another's.
#[test]
fn each_build_is_what_its_target_gets_alone() {
    let text = include_str!("../../benches/suite/dot.mlir").to_owned() + DIFFERS_BY_TARGET;
    let source = Source::new("shared.mlir", text);
    let module = || driver::read(&source).unwrap();
    let bundled = Bundler::default().compile(&source, module()).unwrap();
    let bundle = Bundle::read(&bundled.bytes).unwrap();
    assert_eq!(bundled.notes, [""; 0]);
    for build in &bundle.builds {
        let compiler = Compiler {
            source: &source,
            target: &build.target,
            numerics: Default::default(),
        };
        let [alone, shared] = [
            compiler.compile(&mut module()).unwrap(),
            bundle.program(build).unwrap(),
        ]
        .map(|mut program| {
            program.kernels.sort_by(|a, b| a.name.cmp(&b.name));
            program.kernels
        });
        assert!(alone == shared, "{}", build.label());
    }
}

/// Its square root, its 64-bit subscript and its long loop each tell some targets apart.
const DIFFERS_BY_TARGET: &str = "
gpu.module @m {
  gpu.func @k(%x: memref<?xf32>, %n: index) kernel {
    %c1 = arith.constant 1 : index
    %t = gpu.global_id x
    scf.for %i = %t to %n step %c1 {
      %a = memref.load %x[%i] : memref<?xf32>
      %b = math.sqrt %a : f32
      memref.store %b, %x[%t] : memref<?xf32>
    }
    gpu.return
  }
}";

#[test]
fn version_1_still_runs() {
    for device in ["cpu", "vulkan", "gl"] {
        let printed = output(gangplank().args(["run", VERSION_1, "--device", device]));
        assert_eq!(printed.unwrap(), "1501500\nx[0] = 0.0\nx[1] = 3.0\n");
    }
}

#[test]
fn the_default_is_every_preset_for_hardware_and_software() {
    let folder = compiled(SAXPY_TEXT, &[]);
    let presets = gangplank::Target::PRESETS.map(|name| {
        [
            name.to_owned(),
            format!("{name} (software)"),
            format!("{name} (with workarounds)"),
        ]
    });
    assert_eq!(targets(&folder), presets.concat());
    for options in [
        "--device vulkan",
        "--device gl",
        "--target vulkan1.1",
        "--target metal",
        "--untrusted",
    ] {
        assert_prints(on_bundle(&folder, "run", options), SAXPY_OUTPUT);
    }
    let listing = on_bundle(&folder, "inspect", "--target desktop").stdout;
    for fact in [
        "offload saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>)\n",
        "needs SPIR-V 1.3, Shader",
        "block 256x1x1",
    ] {
        assert!(
            listing.contains(fact) && !listing.contains("metal"),
            "{listing}"
        );
    }
}

#[test]
fn the_bytes_depend_neither_on_the_run_nor_on_the_folder() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime/tests/version1.mlir");
    let compile = |folder: &Path, file: &Path| {
        gangplank()
            .current_dir(folder)
            .arg("compile")
            .arg(file)
            .args(["--target=dx12", "-o", "-"])
            .output()
            .unwrap()
    };
    let first = compile(Path::new("/"), &source).stdout;
    assert!(
        first.starts_with(b"PK")
            && first == compile(source.parent().unwrap(), Path::new("version1.mlir")).stdout
    );
}

#[test]
fn a_preset_that_refuses_is_left_out_unless_it_was_asked_for() {
    let launch = |threads: u32| {
        main_with(&format!(
            "%n = arith.constant {threads} : index
             gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                        threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {{ \
                          gpu.terminator }}"
        ))
    };
    let (run, folder) = on_text(&launch(512), &["compile", "-o", "app.gpk"]);
    assert!(
        run.stderr
            .contains("input.mlir:7:14: note: the target `webgpu` is left out"),
        "{}",
        run.stderr
    );
    assert_eq!(
        targets(&folder).into_iter().step_by(3).collect::<Vec<_>>(),
        ["desktop", "metal", "dx12"]
    );

    let asked = [
        "compile",
        "--target=metal",
        "--target=webgpu",
        "-o",
        "app.gpk",
    ];
    assert_fails(
        on_text(&launch(512), &asked).0,
        1,
        "the target was `webgpu`",
    );
    let (run, folder) = on_text(&launch(2048), &["compile", "-o", "app.gpk"]);
    assert_fails(run, 1, "2048 threads");
    assert!(!folder.path().join("app.gpk").exists());
}

#[test]
fn what_the_device_lacks_is_listed() {
    let text = main_with(
        "%x = memref.alloc() : memref<4xi64>
         affine.parallel (%i) = (0) to (4) {
           %old = affine.load %x[%i] : memref<4xi64>
           %square = arith.muli %old, %old : i64
           affine.store %square, %x[%i] : memref<4xi64>
         }",
    );
    let folder = compiled(&text, &["--target=desktop", "--target=dx12"]);
    let run = on_bundle(&folder, "run", "--device gl");
    assert!(
        run.stderr.contains("desktop: the code is for Vulkan"),
        "{}",
        run.stderr
    );
    assert_fails(run, 1, "needs the capability Int64");
    assert_fails(
        on_bundle(&folder, "run", "--target metal"),
        1,
        "no target `metal`; it has desktop, dx12",
    );
    assert_fails(
        on_bundle(&folder, "run", "--target desktop --untrusted"),
        1,
        "naga can't check it",
    );
    assert_fails(
        on_bundle(&folder, "run", "--fast-math"),
        2,
        "can't change a bundle",
    );
    assert_fails(
        on_bundle(&folder, "compile", "-o again.gpk"),
        1,
        "compiled already",
    );
}

#[test]
fn a_damaged_bundle_is_refused() {
    let folder = compiled(SAXPY_TEXT, &["--target=webgpu"]);
    let mut flipped = bytes(&folder);
    let middle = flipped.len() / 2;
    let cut = flipped[..flipped.len() - 1].to_vec();
    flipped[middle..middle + 200]
        .iter_mut()
        .for_each(|byte| *byte ^= 1);
    for damaged in [flipped, cut, Vec::new()] {
        std::fs::write(folder.path().join("app.gpk"), damaged).unwrap();
        assert_fails(
            on_bundle(&folder, "run", ""),
            1,
            "app.gpk: the bundle is damaged",
        );
        assert_fails(
            on_bundle(&folder, "inspect", ""),
            1,
            "app.gpk: the bundle is damaged",
        );
    }
}

#[test]
fn a_stripped_bundle_runs_on_a_device_but_not_on_the_reference() {
    let folder = compiled(SAXPY_TEXT, &["--strip", "--target=desktop"]);
    assert!(!bytes(&folder).windows(9).any(|text| text == b"func.func"));
    let whole = bytes(&compiled(SAXPY_TEXT, &["--target=desktop"]));
    assert!(files(&strip(&whole)) == files(&bytes(&folder)));
    let call = "--entry saxpy --input 2 --input 1,2,3 --input 3:10 --output -";
    let from_source = outcome(
        gangplank()
            .args(["run", crate::SAXPY])
            .args(call.split(' ')),
    )
    .stdout;
    assert!(from_source.contains("16"), "{from_source}");
    assert_prints(on_bundle(&folder, "run", call), &from_source);
    assert_prints(on_bundle(&folder, "run", ""), SAXPY_OUTPUT);
    assert_fails(
        on_bundle(&folder, "run", &format!("{call} --device cpu")),
        1,
        "the CPU reference has nothing",
    );
    assert_fails(
        on_bundle(&folder, "run", &format!("{call} --check")),
        1,
        "stripped, so --check",
    );
}

#[test]
fn a_bare_kernel_is_launched_unless_its_name_is_shared() {
    let kernel = |module: &str, name: &str, value: u32| {
        format!(
            "gpu.module @{module} {{ gpu.func @{name}(%x: memref<i32>) kernel {{
               %value = arith.constant {value} : i32
               memref.store %value, %x[] : memref<i32>
               gpu.return
             }} }}\n"
        )
    };
    let folder = compiled(
        &[
            kernel("a", "twin", 1),
            kernel("b", "twin", 2),
            kernel("c", "k", 3),
        ]
        .concat(),
        &[],
    );
    let run = |entry| {
        on_bundle(
            &folder,
            "run",
            &format!("--entry {entry} --grid 1 --block 1 --input 0 --output -"),
        )
    };
    assert_prints(run("k"), "3\n");
    assert_fails(run("b::twin"), 1, "a kernel whose name nothing else has");
    assert!(
        on_bundle(&folder, "inspect", "")
            .stdout
            .contains("offload twin_1(")
    );
}
