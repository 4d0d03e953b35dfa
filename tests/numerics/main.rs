//! Measures the error of each float op on the Vulkan device, and holds it to the bound that `docs/numerics.md` states.
//!
//! `GANGPLANK_SAMPLES` sets the number of random operands, `GANGPLANK_TARGET` replaces each test's target, and
//! `GANGPLANK_DEVICE` the device.

mod format;
mod integers;
mod ops;

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::Command;

use format::{BF16, F16, F32, F64, Format, Random};
use ops::{Bound, Case};

#[test]
fn f32_ops() {
    check("native", F32, [ops::arithmetic(F32), ops::functions(F32)].concat());
}

#[test]
fn f32_ops_through_naga() {
    let some =
        ops::functions(F32).into_iter().filter(|case| ["exp", "log", "sin", "powf", "tanh"].contains(&case.name));
    check("webgpu", F32, ops::arithmetic(F32).into_iter().chain(some).collect());
}

#[test]
fn f64_ops() {
    check("native", F64, [ops::arithmetic(F64), ops::functions(F64)].concat());
}

#[test]
fn emulated_f64_ops() {
    // The functions are the same routines as on native f64, and each takes lavapipe seconds to compile.
    let all = std::env::var_os("GANGPLANK_SAMPLES").is_some();
    let some = ops::functions(F64).into_iter().filter(|case| all || case.name == "exp");
    check("vulkan1.1", F64, ops::arithmetic(F64).into_iter().chain(some).collect());
}

#[test]
fn narrow_float_ops() {
    for (target, format) in [("native", F16), ("vulkan1.1", F16), ("vulkan1.1", BF16)] {
        let all = std::env::var_os("GANGPLANK_SAMPLES").is_some();
        let some = ops::functions(format).into_iter().filter(|case| all || case.name == "exp");
        check(target, format, ops::arithmetic(format).into_iter().chain(some).collect());
    }
}

fn check(target: &str, format: Format, cases: Vec<Case>) {
    let operands = operands(format);
    let output = run(&program(format, &cases, &operands), target, None);
    let mut results = output.lines().map(|line| line.parse::<i64>().expect("the program prints integers") as u64);
    let (mut table, mut failures) = (String::new(), String::new());
    for case in &cases {
        let measure = |&[a, b, c]: &[f64; 3]| {
            let got = case.result.decode(results.next().expect("there is a result for each operand"));
            (case.error(got, [a, b, c]), [a, b, c], got)
        };
        let (error, at, got) = operands.iter().map(measure).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        writeln!(table, "{} on {target}: {} {error:.2}", format.name, case.name).unwrap();
        let bound = if let Bound::Ulps(bound) = case.bound { bound } else { 0.0 };
        if error > bound {
            let expected = (case.reference)(at);
            writeln!(failures, "{}{at:?} is {got:?}, {error:.2} ulp from {expected:?}", case.name).unwrap();
        }
    }
    print!("{table}");
    assert!(failures.is_empty(), "{} on {target}:\n{failures}", format.name);
}

/// Every pair of edge values, and then random ones, some of them related so that they cancel or stay in range.
fn operands(format: Format) -> Vec<[f64; 3]> {
    let samples = std::env::var("GANGPLANK_SAMPLES").map_or(1500, |count| count.parse().expect("a number of samples"));
    let (edges, mut random) = (format.edges(), Random::default());
    let mut operands = Vec::new();
    for &a in &edges {
        operands.extend(edges.iter().map(|&b| [a, b, random.pick(&edges)]));
    }
    for _ in 0..samples {
        let [a, b, c] = [(); 3].map(|()| format.random(&mut random));
        let near = 1.0 + random.signed() * (-60.0 * random.unit()).exp2();
        let in_range = random.signed() * format.greatest().ln() / a.abs().ln();
        let b = format.normal(random.pick(&[b, b, -a * near, in_range]));
        operands.push([a, b, format.normal(random.pick(&[c, -a * b, -a * b * near]))]);
    }
    operands
}

/// Each case is a kernel of its own. Operands and results cross as bits.
fn program(format: Format, cases: &[Case], operands: &[[f64; 3]]) -> String {
    let (float, bits, len) = (format.name, format.bits, operands.len());
    let values: Vec<_> = operands.iter().flatten().map(|&value| format!("{:#x}", format.encode(value))).collect();
    let table = format!("memref<{}xi{bits}>", values.len());
    let mut text = format!(
        "memref.global @operands : {table} = dense<[{}]>
        func.func @main() {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %len = arith.constant {len} : index
          %operands = memref.get_global @operands : {table}
          %results = memref.alloc() : memref<{len}xi64>\n",
        values.join(", ")
    );
    for Case { body, result, .. } in cases {
        text += "scf.parallel (%i) = (%c0) to (%len) step (%c1) {\n";
        for (number, name) in ["a", "b", "c"].into_iter().enumerate() {
            text += &format!(
                "%{name}_at = affine.apply affine_map<(i) -> (3 * i + {number})>(%i)
                %{name}_bits = memref.load %operands[%{name}_at] : {table}
                %{name} = arith.bitcast %{name}_bits : i{bits} to {float}\n"
            );
        }
        let widen = if result.bits == 64 { "bitcast" } else { "extui" };
        text += &format!(
            "  {body}
              %bits = arith.bitcast %r : {} to i{}
              %wide = arith.{widen} %bits : i{1} to i64
              memref.store %wide, %results[%i] : memref<{len}xi64>
            }}
            scf.for %i = %c0 to %len step %c1 {{
              %result = memref.load %results[%i] : memref<{len}xi64>
              vector.print %result : i64
            }}\n",
            result.name, result.bits
        );
    }
    text + "return\n}\n"
}

fn run(program: &str, target: &str, device: Option<&str>) -> String {
    let setting = |name, default: &str| std::env::var(name).unwrap_or(default.into());
    let target = setting("GANGPLANK_TARGET", target);
    let mut file = tempfile::Builder::new().suffix(".mlir").tempfile().unwrap();
    file.write_all(program.as_bytes()).unwrap();
    let device = device.map_or(setting("GANGPLANK_DEVICE", "vulkan"), String::from);
    let mut command = Command::new(env!("CARGO_BIN_EXE_gangplank"));
    command.env("GANGPLANK_CACHE", "");
    let output = command.arg("run").arg(file.path()).args(["--device", &device, "--target", &target]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
