//! Measures the error of each float op on the Vulkan device, and holds it to the bound that
//! `docs/reference/numerics.md` states.
//!
//! `GANGPLANK_SAMPLES` sets the number of random operands, `GANGPLANK_TARGET` replaces each test's
//! target, and `GANGPLANK_DEVICE` the device. The binary needs no other file, so it can be taken to
//! a machine with a GPU.

mod division;
mod engine;
mod format;
mod integers;
mod ops;
mod poor_driver;

use std::cmp::Ordering::{self, Greater, Less};
use std::fmt::Write as _;
use std::sync::LazyLock;

use engine::Engine;
use format::{BF16, F16, F32, F64, Format, Random};
use ops::{Bound, Case};

#[test]
fn f32_ops() {
    check(
        "native",
        F32,
        [ops::arithmetic(F32), ops::functions(F32)].concat(),
    );
}

#[test]
fn f32_ops_through_naga() {
    let some = ops::functions(F32)
        .into_iter()
        .filter(|case| ["exp", "log", "sin", "powf", "tanh"].contains(&case.name));
    check(
        "webgpu",
        F32,
        ops::arithmetic(F32).into_iter().chain(some).collect(),
    );
}

/// The GPU's schedule finds these by way of integers.
#[test]
fn extremes_of_many_operands() {
    let of_many = |name, nan_wins: bool, order: Ordering| {
        let body = format!(
            "%0 = arith.{name} %a, %b : f32
             %1 = arith.{name} %c, %a : f32
             %r = arith.{name} %0, %1 : f32"
        );
        Case::new(name, body, F32, move |operands| {
            let numbers = operands.into_iter().filter(|it| !it.is_nan());
            let best = numbers.reduce(|x, y| if x.total_cmp(&y) == order { x } else { y });
            match best {
                Some(best) if !(nan_wins && operands.iter().any(|it| it.is_nan())) => best,
                _ => f64::NAN,
            }
        })
    };
    let cases = [
        of_many("maximumf", true, Greater),
        of_many("minimumf", true, Less),
        of_many("maxnumf", false, Greater),
        of_many("minnumf", false, Less),
    ];
    let sizes = [0.0, 1.0, 2.5, f64::INFINITY, f64::NAN];
    let values = sizes.map(|size| [size, -size]).concat();
    let mut operands = Vec::new();
    for &a in &values {
        for &b in &values {
            operands.extend(values.iter().map(|&c| [a, b, c]));
        }
    }
    check_on(
        &Engine::new("native").with_gpu_schedule(),
        F32,
        &cases,
        &operands,
    );
}

#[test]
fn f64_ops() {
    let format = native_f64();
    check(
        "native",
        format,
        [ops::arithmetic(format), ops::functions(format)].concat(),
    );
}

#[test]
fn emulated_f64_ops() {
    // The functions are the same routines as on native f64, and each takes lavapipe seconds to
    // compile.
    let some = ops::functions(F64)
        .into_iter()
        .filter(|case| is_thorough() || case.name == "exp");
    check(
        "vulkan1.1",
        F64,
        ops::arithmetic(F64).into_iter().chain(some).collect(),
    );
}

#[test]
fn narrow_float_ops() {
    for (target, format) in [("native", F16), ("vulkan1.1", F16), ("vulkan1.1", BF16)] {
        let some = ops::functions(format)
            .into_iter()
            .filter(|case| is_thorough() || case.name == "exp");
        check(
            target,
            format,
            ops::arithmetic(format).into_iter().chain(some).collect(),
        );
    }
}

/// Vulkan lets a driver flush `f64` subnormals too. If this one keeps them in a product, it must
/// everywhere.
fn native_f64() -> Format {
    static FORMAT: LazyLock<Format> = LazyLock::new(|| {
        let product: Vec<_> = ops::arithmetic(F64)
            .into_iter()
            .filter(|case| case.name == "mulf")
            .collect();
        let flushes = compute(
            &Engine::new("native"),
            F64,
            &product,
            &[[F64.least_normal(), 0.5, 0.0]],
        )[0][0]
            == 0.0;
        println!(
            "f64 subnormals are {}",
            if flushes { "flushed" } else { "kept" }
        );
        Format { flushes, ..F64 }
    });
    *FORMAT
}

fn check(target: &str, format: Format, cases: Vec<Case>) {
    check_on(&Engine::new(target), format, &cases, &operands(format));
}

fn check_on(engine: &Engine, format: Format, cases: &[Case], operands: &[[f64; 3]]) {
    let mut table = String::new();
    let mut failures = String::new();
    for (case, results) in cases.iter().zip(compute(engine, format, cases, operands)) {
        let measure =
            |(&operands, got): (&[f64; 3], f64)| (case.error(got, operands), operands, got);
        let (error, at, got) = operands
            .iter()
            .zip(results)
            .map(measure)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap();
        writeln!(
            table,
            "{} on {engine}: {} {error:.2}",
            format.name, case.name
        )
        .unwrap();
        let bound = if let Bound::Ulps(bound) = case.bound {
            bound
        } else {
            0.0
        };
        if error > bound {
            let expected = (case.reference)(at);
            writeln!(
                failures,
                "{}{at:?} is {got:?}, {error:.2} ulp from {expected:?}",
                case.name
            )
            .unwrap();
        }
    }
    print!("{table}");
    assert!(
        failures.is_empty(),
        "{} on {engine}:\n{failures}",
        format.name
    );
}

/// For each case, its result for each operand.
fn compute(
    engine: &Engine,
    format: Format,
    cases: &[Case],
    operands: &[[f64; 3]],
) -> Vec<Vec<f64>> {
    let printed = engine.run(&program(format, cases, operands));
    assert_eq!(printed.len(), cases.len() * operands.len());
    let decode =
        |(case, bits): (&Case, &[u64])| bits.iter().map(|&bits| case.result.decode(bits)).collect();
    cases
        .iter()
        .zip(printed.chunks(operands.len()))
        .map(decode)
        .collect()
}

/// Whether the long run was asked for.
fn is_thorough() -> bool {
    std::env::var_os("GANGPLANK_SAMPLES").is_some()
}

fn samples() -> usize {
    std::env::var("GANGPLANK_SAMPLES")
        .map_or(1500, |count| count.parse().expect("a number of samples"))
}

/// Every pair of edge values, and then random ones, some of them related so that they cancel or
/// stay in range.
fn operands(format: Format) -> Vec<[f64; 3]> {
    let edges = format.edges();
    let mut random = Random::default();
    let mut operands = Vec::new();
    for &a in &edges {
        operands.extend(edges.iter().map(|&b| [a, b, random.pick(&edges)]));
    }
    for _ in 0..samples() {
        let [a, b, c] = [(); 3].map(|()| format.random(&mut random));
        let near = 1.0 + random.signed() * (-60.0 * random.unit()).exp2();
        let in_range = random.signed() * format.greatest().ln() / a.abs().ln();
        let b = format.normal(random.pick(&[b, b, -a * near, in_range]));
        operands.push([
            a,
            b,
            format.normal(random.pick(&[c, -a * b, -a * b * near])),
        ]);
    }
    operands
}

/// Each case is a kernel of its own. Operands and results cross as bits.
fn program(format: Format, cases: &[Case], operands: &[[f64; 3]]) -> String {
    let float = format.name;
    let bits = format.bits;
    let len = operands.len();
    let values: Vec<_> = operands
        .iter()
        .flatten()
        .map(|&value| format!("{:#x}", format.encode(value)))
        .collect();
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
        let widen = if result.bits == 64 {
            "bitcast"
        } else {
            "extui"
        };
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
