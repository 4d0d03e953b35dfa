//! `run --profile` and `--trace`.

use serde_json::Value;

use crate::support::outcome;
use crate::{Folder, json};

/// Three launches of one kernel on 1 KiB, which the host then reads.
pub const THRICE: &[u8] = br#"
    func.func @"a \"b\""(%x: memref<256xf32>) -> f32 {
      affine.for %round = 0 to 3 {
        affine.parallel (%i) = (0) to (256) {
          %old = affine.load %x[%i] : memref<256xf32>
          %new = arith.addf %old, %old : f32
          affine.store %new, %x[%i] : memref<256xf32>
        }
      }
      %first = affine.load %x[0] : memref<256xf32>
      return %first : f32
    }
    func.func @f(%x: memref<256xf32>) -> f32 {
      %first = func.call @"a \"b\""(%x) : (memref<256xf32>) -> f32
      %eight = arith.constant 8.0 : f32
      %is_fresh = arith.cmpf oeq, %first, %eight : f32
      cf.assert %is_fresh, "every run starts from its inputs"
      return %first : f32
    }"#;

/// The cells of the first row of any table that has this one.
pub fn row<'a>(tables: &'a str, cell: &str) -> Vec<&'a str> {
    let cells = |line: &'a str| {
        let cells = line.split("  ").map(str::trim);
        cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>()
    };
    let found = tables.lines().map(cells).find(|row| row.contains(&cell));
    found.unwrap_or_else(|| panic!("no row has `{cell}`:\n{tables}"))
}

#[test]
fn a_profile_and_a_trace_show_each_launch_and_transfer() {
    let folder = Folder::with(&[("thrice.mlir", THRICE)]);
    let run = outcome(&mut folder.command(
        "run thrice.mlir --device vulkan --entry f --input 256:1 --profile --trace trace.json",
    ));
    assert_eq!(
        (run.status, run.stdout.as_str()),
        (Some(0), "8.0\n"),
        "{}",
        run.stderr
    );
    let kernel = row(&run.stderr, "a \"b\"_kernel");
    assert_eq!(
        [kernel[0], kernel[2], kernel[5]],
        ["thrice.mlir:4", "3", "100.0%"]
    );
    let [upload, download] = ["upload", "download"].map(|it| row(&run.stderr, it));
    assert_eq!(upload[..4], ["thrice.mlir:4", "upload", "1", "1.00 KiB"]);
    assert_eq!(
        download[..4],
        ["thrice.mlir:10", "download", "1", "1.00 KiB"]
    );
    let totals = [
        "Compute shader execution time",
        "Command buffer submit time",
        "Wait idle time",
    ];
    assert_eq!(totals.map(|it| row(&run.stderr, it)[1]), ["3", "1", "1"]);
    assert_eq!(row(&run.stderr, "the program's own code").len(), 3);

    let trace = json(&folder.path("trace.json"));
    let events = trace["traceEvents"].as_array().unwrap();
    let spans = |key: &str, value: &str| -> Vec<[f64; 2]> {
        let span = |event: &Value| {
            [
                event["ts"].as_f64().unwrap(),
                event["ts"].as_f64().unwrap() + event["dur"].as_f64().unwrap(),
            ]
        };
        events
            .iter()
            .filter(|event| event[key] == value && event["ph"] == "X")
            .map(span)
            .collect()
    };
    let kernels = spans("name", kernel[0]);
    let [upload, download] = spans("cat", "transfer")[..] else {
        panic!("{trace:#}")
    };
    assert_eq!(spans("name", "upload thrice.mlir:4"), [upload]);
    assert!(
        kernels.len() == 3 && kernels.iter().all(|[start, end]| start < end),
        "{trace:#}"
    );
    assert!(kernels.as_flattened().is_sorted(), "{trace:#}");
    // The device's clock is fitted to the host's.
    assert!(
        upload[0] <= kernels[0][0] && kernels[2][1] <= download[0],
        "{trace:#}"
    );
}

#[test]
fn statistics_count_the_work_of_each_line() {
    let folder = Folder::with(&[
        (
            "matmul.mlir",
            include_bytes!("../../benches/suite/matmul.mlir"),
        ),
        (
            "scale.mlir",
            include_bytes!("../../examples/kernels/scale.mlir"),
        ),
    ]);
    let work = |line: &str| {
        folder.prints(&format!("run {line} --device vulkan --stats stats.json"));
        let lines = json(&folder.path("stats.json"))["lines"].take();
        assert_eq!(lines.as_array().unwrap().len(), 1, "{lines:#}");
        ["launches", "bytes", "operations"].map(|key| lines[0][key].to_string())
    };
    // Three matrices are read and one is written, whichever kernels take the ragged edges.
    let bytes = 4 * (33 * 5 + 5 * 70 + 2 * 33 * 70);
    assert_eq!(
        work("matmul.mlir --entry matmul --input 33x5:1 --input 5x70:1 --input 33x70:0"),
        [
            "1".into(),
            format!("{bytes}"),
            format!("[{},0]", 2 * 33 * 5 * 70)
        ]
    );
    // The threads of an explicit kernel reach only part of its array.
    assert_eq!(
        work("scale.mlir --grid 2 --block 64 --input 1000:1 --input 2"),
        ["1", "1024", "[128,0]"]
    );
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_driver_shows_its_machine_code_without_a_card() {
    let folder = Folder::with(&[
        ("saxpy.mlir", crate::SAXPY_TEXT),
        ("spills.mlir", include_bytes!("../platforms/spills.mlir")),
    ]);
    let inspect = |file: &str| {
        let mut command = folder.command(&format!("inspect {file} --machine-code --chip navi21"));
        crate::support::output(command.env_remove("VK_ICD_FILENAMES")).unwrap()
    };
    let mut unknown = folder.command("inspect saxpy.mlir --machine-code --chip rx6800");
    let refusal = unknown.env_remove("VK_ICD_FILENAMES").output().unwrap();
    assert_eq!(refusal.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("knows no chip `rx6800`"));
    let scratch = |listing: &str| {
        let values = listing
            .lines()
            .filter_map(|it| it.strip_prefix("  Scratch size: "));
        values.map(|it| it.parse::<u32>().unwrap()).max().unwrap()
    };
    folder.prints("compile saxpy.mlir --target desktop -o saxpy.gpk");
    for file in ["saxpy.mlir", "saxpy.gpk"] {
        let listing = inspect(file);
        assert!(row(&listing, "VGPRs").contains(&"Subgroups per SIMD"));
        assert_eq!(row(&listing, "saxpy_kernel")[0], "saxpy.mlir:6");
        assert!(
            listing.contains("s_endpgm") && scratch(&listing) == 0,
            "{listing}"
        );
    }
    assert!(scratch(&inspect("spills.mlir")) > 0);
    let line = "inspect saxpy.mlir --machine-code --device gl";
    folder.refuses(line, 1, &["doesn't show its machine code", "--chip"]);
}

#[test]
fn a_profile_says_when_a_slower_variant_ran() {
    let program = b"
        func.func @count(%x: memref<8xi64>, %first: index) {
          %c1 = arith.constant 1 : index
          %c8 = arith.constant 8 : index
          scf.parallel (%i) = (%c1) to (%c8) step (%c1) {
            %far = arith.addi %first, %i : index
            %quotient = arith.divsi %far, %i : index
            %wide = arith.index_cast %quotient : index to i64
            memref.store %wide, %x[%i] : memref<8xi64>
          }
          return
        }
        func.func @fill(%x: memref<?xi64>, %n: index, %v: i64) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          scf.parallel (%i) = (%c0) to (%n) step (%c1) {
            %old = memref.load %x[%c0] : memref<?xi64>
            %is_wanted = arith.cmpi slt, %old, %v : i64
            scf.if %is_wanted {
              %next = arith.addi %i, %c1 : index
              memref.store %v, %x[%next] : memref<?xi64>
            }
          }
          return
        }
        func.func @shifted(%x: memref<?xi32>, %first: index) -> i32 {
          %c1 = arith.constant 1 : index
          %c6 = arith.constant 6 : index
          %c7 = arith.constant 7 : index
          %end = arith.addi %first, %c7 : index
          scf.parallel (%i) = (%first) to (%end) step (%c1) {
            %at = arith.subi %i, %first : index
            %rest = arith.remsi %i, %c7 : index
            %more = arith.index_cast %rest : index to i32
            %old = memref.load %x[%at] : memref<?xi32>
            %new = arith.addi %old, %more : i32
            memref.store %new, %x[%at] : memref<?xi32>
          }
          %last = memref.load %x[%c6] : memref<?xi32>
          return %last : i32
        }";
    let folder = Folder::with(&[("slow.mlir", program)]);
    let profile = |arguments: &str| {
        let command = format!("run slow.mlir --device vulkan --profile --input 8:1 {arguments}");
        let run = outcome(&mut folder.command(&command));
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        run.stderr
    };
    for usual in [
        "--entry count --input 5",
        "--entry fill --input 7 --input 0",
    ] {
        assert!(!profile(usual).contains("slower"));
    }
    let far = profile("--entry count --input 5000000000");
    let cells = row(&far, "has 64-bit indices");
    assert_eq!([cells[0], cells[3]], ["slow.mlir:5", "1 of 1"]);
    let checked = profile("--entry fill --input 9 --input 0");
    assert_eq!(row(&checked, "tests each subscript")[0], "slow.mlir:16");

    // The plain nest stands in for a tiled one, which has no 64-bit variant.
    for (first, last, is_plain) in [(5i64, "5\n", false), (5_000_000_000, "2\n", true)] {
        let mut command = folder.command(&format!(
            "run slow.mlir --device vulkan --profile --entry shifted --input 8:1 --input {first}"
        ));
        let run = outcome(command.env("GANGPLANK_SCHEDULE", "gpu"));
        assert_eq!(run.stdout, last, "{}", run.stderr);
        assert_eq!(
            run.stderr.contains("has no tiles"),
            is_plain,
            "{}",
            run.stderr
        );
    }
}
