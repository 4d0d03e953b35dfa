//! Whether the command's CPU time and peak memory grow linearly with its input.

use std::fmt::Write;
use std::process::Command;

use crate::figures::{Goal, Row, Unit};
use crate::support::compilation;

/// The most that ten times the input may cost.
const GOAL: Goal = Goal::AtMost(12.0);
const MOST_TURNS: usize = 3;
/// No turn starts once one input has taken this many CPU seconds.
const BUDGET: f64 = 15.0;

struct Shape {
    name: &'static str,
    /// The larger of the two sizes.
    size: usize,
    text: fn(usize) -> String,
}

const SHAPES: [Shape; 4] = [
    Shape {
        name: "10,000 kernels",
        size: 10_000,
        text: compilation::kernels,
    },
    Shape {
        name: "10,000 OpenACC loops",
        size: 10_000,
        text: directive_loops,
    },
    Shape {
        name: "A million ops in one kernel",
        size: 1_000_000,
        text: long_kernel,
    },
    Shape {
        name: "A million ops in one parallel loop",
        size: 1_000_000,
        text: long_loop,
    },
];

/// About `ops` of arithmetic, accesses and branches, none of which can be left out. It needs
/// `%data` and `%i`.
fn long_body(ops: usize) -> String {
    const OPS_PER_STEP: usize = 10;
    let mut text = "%v0 = memref.load %data[%i] : memref<?xi32>\n".to_owned();
    for step in 0..ops / OPS_PER_STEP {
        let next = step + 1;
        writeln!(
            text,
            "%k{step} = arith.constant {next} : index
             %at{step} = arith.addi %i, %k{step} : index
             %x{step} = memref.load %data[%at{step}] : memref<?xi32>
             %less{step} = arith.cmpi slt, %x{step}, %v{step} : i32
             %v{next} = scf.if %less{step} -> i32 {{
               %sum = arith.addi %x{step}, %v{step} : i32
               memref.store %sum, %data[%at{step}] : memref<?xi32>
               scf.yield %sum : i32
             }} else {{
               scf.yield %x{step} : i32
             }}"
        )
        .unwrap();
    }
    text
}

fn long_kernel(ops: usize) -> String {
    let body = long_body(ops);
    format!(
        "gpu.module @kernels {{
           gpu.func @long(%data: memref<?xi32>) kernel {{
             %i = gpu.thread_id x
             {body}
             gpu.return
           }}
         }}"
    )
}

fn host_function(body: &str) -> String {
    format!(
        "func.func @host(%data: memref<?xi32>, %n: index) {{
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           {body}
           return
         }}"
    )
}

fn long_loop(ops: usize) -> String {
    host_function(&format!(
        "scf.parallel (%i) = (%zero) to (%n) step (%one) {{\n{}}}",
        long_body(ops)
    ))
}

fn directive_loops(count: usize) -> String {
    let one_loop = |number| {
        format!(
            "acc.parallel {{
               acc.loop gang vector control(%i : index) = (%zero : index) to (%n : index)
                   step (%one : index) {{
                 %number = arith.constant {number} : i32
                 memref.store %number, %data[%i] : memref<?xi32>
                 acc.yield
               }} attributes {{independent = [#acc.device_type<none>]}}
               acc.yield
             }}\n"
        )
    };
    host_function(&(0..count).map(one_loop).collect::<String>())
}

/// The least CPU seconds and peak bytes that it takes to compile `text` to a bundle.
fn cost(text: &str) -> [f64; 2] {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.mlir"), text).unwrap();
    let once = || {
        // A child of our own would start with our peak memory as its own.
        let mut command = Command::new("time");
        command
            .args(["--format", "%U %S %M", env!("CARGO_BIN_EXE_gangplank")])
            .current_dir(folder.path());
        command.args([
            "compile",
            "input.mlir",
            "--target",
            "vulkan1.1",
            "-o",
            "output.gpk",
        ]);
        let output = command.output().expect("GNU time must be installed");
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{report}");
        let figures: Vec<f64> = report
            .split_whitespace()
            .map(|figure| figure.parse().unwrap())
            .collect();
        [figures[0] + figures[1], figures[2] * 1024.0]
    };
    let mut least = [f64::INFINITY; 2];
    let mut spent = 0.0;
    for _ in 0..MOST_TURNS {
        let [time, memory] = once();
        least = [least[0].min(time), least[1].min(memory)];
        spent += time;
        if spent > BUDGET {
            break;
        }
    }
    least
}

/// Each shape against a tenth of its size.
pub fn measure() -> Vec<Row> {
    let mut rows = Vec::new();
    for Shape { name, size, text } in SHAPES {
        let [small_time, small_memory] = cost(&text(size / 10));
        let [time, memory] = cost(&text(size));
        for (what, unit, costs) in [
            ("CPU time", Unit::Seconds, [time, small_time]),
            ("peak memory", Unit::Bytes, [memory, small_memory]),
        ] {
            let row = Row::new(format!("{name}: {what}"), unit, costs).with_goal(GOAL);
            row.announce();
            rows.push(row);
        }
    }
    rows
}
