//! Whether the command's CPU time and peak memory grow linearly with its input.

use std::fmt::Write;
use std::process::{Command, ExitCode};

use crate::support::compilation;

/// The most that ten times the input may cost.
const TARGET: f64 = 12.0;
const TURNS: usize = 3;

struct Shape {
    name: &'static str,
    /// The larger of the two sizes.
    size: usize,
    text: fn(usize) -> String,
}

const SHAPES: [Shape; 4] = [
    Shape {
        name: "kernels, each in its own module",
        size: 10_000,
        text: compilation::kernels,
    },
    Shape {
        name: "OpenACC loops in one function",
        size: 10_000,
        text: directive_loops,
    },
    Shape {
        name: "ops in one explicit kernel",
        size: 1_000_000,
        text: long_kernel,
    },
    Shape {
        name: "ops in one parallel loop",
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
               acc.loop gang vector control(%i : index) = (%zero : index) to (%n : index) step (%one : index) {{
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

/// The least CPU seconds and peak MiB that it takes to compile `text` to a bundle.
fn cost(text: &str) -> [f64; 2] {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input.mlir"), text).unwrap();
    let once = |_| {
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
        [figures[0] + figures[1], figures[2] / 1024.0]
    };
    (0..TURNS)
        .map(once)
        .fold([f64::INFINITY; 2], |least, cost| {
            [least[0].min(cost[0]), least[1].min(cost[1])]
        })
}

/// Prints a row of the table, and says whether the target holds.
fn compare(Shape { name, size, text }: &Shape) -> bool {
    let [small_time, small_memory] = cost(&text(size / 10));
    let [time, memory] = cost(&text(*size));
    let time_ratio = time / small_time;
    let memory_ratio = memory / small_memory;
    let holds = time_ratio.max(memory_ratio) <= TARGET;
    let verdict = if holds { "" } else { " MISSED" };
    println!(
        "| {size} {name} | {time:.2} s | {time_ratio:.1}x | {memory:.0} MiB | {memory_ratio:.1}x | {TARGET}x{verdict} |"
    );
    holds
}

pub fn report() -> ExitCode {
    println!("\nEach against a tenth of its size; the least of {TURNS} turns\n");
    println!(
        "| Input | CPU time | Ratio | Peak memory | Ratio | Target |\n|---|---|---|---|---|---|"
    );
    let missed = SHAPES.iter().filter(|shape| !compare(shape)).count();
    if missed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
