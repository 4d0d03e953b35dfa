//! Division and square root are correctly rounded, and the library keeps its bounds, however poor
//! the driver's own are.

use crate::engine::Engine;
use crate::format::{F16, F32, F64, Format, Random};
use crate::ops::{self, Case};
use crate::poor_driver::{PoorDriver, Sabotage};
use crate::{check_on, compute, is_thorough, native_f64, operands, samples};

#[test]
fn hard_cases_on_the_device_itself() {
    for (target, format) in [("native", F32), ("native", native_f64()), ("webgpu", F32)] {
        check_on(
            &Engine::new(target),
            format,
            &all_spellings(format),
            &hard_operands(format),
        );
    }
}

#[test]
fn hard_cases_with_a_fused_multiply_add() {
    let Some(engine) = poor("native", true, None) else {
        return;
    };
    for format in [F32, native_f64()] {
        check_on(
            &engine,
            format,
            &all_spellings(format),
            &hard_operands(format),
        );
    }
    check_on(&engine, F16, &plain(F16), &hard_operands(F16));
}

#[test]
fn hard_cases_with_an_unfused_multiply_add() {
    for (target, format) in [
        ("native", F32),
        ("native", native_f64()),
        ("webgpu", F32),
        ("vulkan1.1", F64),
    ] {
        let Some(engine) = poor(target, false, None) else {
            return;
        };
        check_on(&engine, format, &plain(format), &hard_operands(format));
    }
}

/// The GPU's schedule shares one reciprocal among the quotients of such a kernel.
#[test]
fn many_quotients_by_one_divisor() {
    const OTHERS: [f64; 7] = [3.0, -5.0, 7.0, 0.5, 11.0, 13.0, 17.0];
    let mut body =
        "%q0 = arith.divf %a, %b : f32\n%r0 = arith.bitcast %q0 : f32 to f32\n".to_owned();
    for (before, other) in OTHERS.into_iter().enumerate() {
        let at = before + 1;
        body += &format!(
            "%k{at} = arith.constant {other:?} : f32
             %q{at} = arith.divf %k{at}, %b : f32
             %is{at} = arith.cmpf oeq, %c, %k{at} : f32
             %r{at} = arith.select %is{at}, %q{at}, %r{before} : f32\n"
        );
    }
    body += "%r = arith.bitcast %r7 : f32 to f32";
    let reference = |[a, b, c]: [f64; 3]| if OTHERS.contains(&c) { c / b } else { a / b };
    let cases = [Case::new("shared divf", body, F32, reference)];
    let mut operands = hard_operands(F32);
    operands.extend(OTHERS.map(|c| [1.0, 49.0, c]));
    for fuses in [true, false] {
        if let Some(engine) = poor("native", fuses, None) {
            check_on(&engine.with_gpu_schedule(), F32, &cases, &operands);
        }
    }
    // Alone, many of these quotients would need the integer routine. Together only the last does,
    // which shows that the sabotage works.
    if let Some(engine) = poor("native", true, Some(Sabotage::NoFallback)) {
        let hard = hard_quotients(24, &mut Random::default()).into_iter();
        let mut ordinary: Vec<_> = hard.skip(64).map(|[a, b]| [a, b, 0.0]).collect();
        ordinary.extend([[-0.0, 3.0, 0.0], [F32.greatest(), 3.0, 0.0]]);
        let wrong = count_wrong(&engine.with_gpu_schedule(), F32, &cases, &ordinary);
        assert_eq!(wrong, [1]);
    }
}

#[test]
fn flags_that_allow_it_get_the_drivers_own() {
    let Some(engine) = poor("native", true, None) else {
        return;
    };
    let operands: Vec<_> = (1..=100).map(|n| [n.into(), n.into(), 0.0]).collect();
    for format in [F32, F64] {
        let spellings = [
            "arith.divf %a, %b fastmath<arcp>",
            "arith.divf %a, %b fastmath<afn>",
            "math.sqrt %a fastmath<afn>",
        ];
        let [divide, root] = <[Case; 2]>::try_from(plain(format)).ok().unwrap();
        let with_flag = |(op, case): (&str, &Case)| Case {
            body: format!("%r = {op} : {}", format.name),
            ..case.clone()
        };
        let cases: Vec<_> = spellings
            .into_iter()
            .zip([&divide, &divide, &root])
            .map(with_flag)
            .collect();
        assert!(
            count_wrong(&engine, format, &cases, &operands)
                .iter()
                .all(|&wrong| wrong > 50)
        );
    }
}

#[test]
fn the_library_keeps_its_bounds() {
    // `f64` is slow to compile. These have each place where the library takes an approximate
    // quotient or root.
    let exposed = ["rsqrt", "cbrt", "log", "log1p", "powf", "erfc"];
    for (format, fuses) in [
        (F32, true),
        (F32, false),
        (native_f64(), true),
        (native_f64(), false),
    ] {
        let Some(engine) = poor("native", fuses, None) else {
            return;
        };
        let mut cases = ops::functions(format);
        cases.retain(|case| is_thorough() || format == F32 || exposed.contains(&case.name));
        check_on(&engine, format, &cases, &operands(format));
    }
}

#[test]
fn the_poor_driver_is_wrong_without_the_correction() {
    let Some(engine) = poor("native", true, Some(Sabotage::NoCorrection)) else {
        return;
    };
    for format in [F32, F64] {
        let operands: Vec<_> = (1..=1000).map(|n| [n.into(), n.into(), 0.0]).collect();
        let wrong = count_wrong(&engine, format, &plain(format), &operands);
        assert!(
            wrong.iter().all(|&wrong| wrong > 500),
            "{} of 1,000: only {wrong:?}",
            format.name
        );
    }
}

#[test]
fn ordinary_operands_need_no_integer_routine() {
    let Some(engine) = poor("native", true, Some(Sabotage::NoFallback)) else {
        return;
    };
    let mut random = Random::default();
    for format in [F32, F64] {
        let mut any = || format.round((80.0 * random.unit() - 40.0).exp2());
        let mut ordinary: Vec<_> = (0..2000).map(|_| [any(), any(), 0.0]).collect();
        ordinary.extend([
            [0.0, 3.0, 0.0],
            [-0.0, 3.0, 0.0],
            [0.0, -3.0, 0.0],
            [49.0, 49.0, 0.0],
        ]);
        // The last of these does need one, which shows that the sabotage works.
        ordinary.push([format.greatest(), 3.0, 0.0]);
        assert_eq!(
            count_wrong(&engine, format, &plain(format), &ordinary),
            [1, 1],
            "{}",
            format.name
        );
    }
}

fn poor(target: &str, fuses: bool, sabotage: Option<Sabotage>) -> Option<Engine> {
    Engine::new(target).with_driver(PoorDriver { fuses, sabotage })
}

/// For each case.
fn count_wrong(
    engine: &Engine,
    format: Format,
    cases: &[Case],
    operands: &[[f64; 3]],
) -> Vec<usize> {
    let count = |(case, results): (&Case, Vec<f64>)| {
        operands
            .iter()
            .zip(results)
            .filter(|&(&operands, got)| case.error(got, operands) != 0.0)
            .count()
    };
    cases
        .iter()
        .zip(compute(engine, format, cases, operands))
        .map(count)
        .collect()
}

fn plain(format: Format) -> Vec<Case> {
    ops::arithmetic(format)
        .into_iter()
        .filter(|case| ["divf", "sqrt"].contains(&case.name))
        .collect()
}

/// Also with constants, which a driver treats apart, and with the flag that flang puts on every op.
fn all_spellings(format: Format) -> Vec<Case> {
    let ty = format.name;
    let with_constant = |name, constant: f64, operands: &str, reference: fn([f64; 3]) -> f64| {
        let constant = format!("%k = arith.constant {:#x} : {ty}", format.encode(constant));
        Case::new(
            name,
            format!("{constant}\n%r = arith.divf {operands} fastmath<contract> : {ty}"),
            format,
            reference,
        )
    };
    let mut cases = plain(format);
    cases.extend([
        with_constant("a/49", 49.0, "%a, %k", |[a, ..]| a / 49.0),
        with_constant("1/b", 1.0, "%k, %b", |[_, b, _]| 1.0 / b),
        with_constant("-0/b", -0.0, "%k, %b", |[_, b, _]| -0.0 / b),
    ]);
    cases
}

/// The usual operands, small whole numbers, and those whose quotient or root is all but halfway
/// between two floats.
fn hard_operands(format: Format) -> Vec<[f64; 3]> {
    let mut pairs: Vec<[f64; 2]> = (1..=1000)
        .flat_map(|n| [[n, n], [n * n, n]])
        .map(|it| it.map(f64::from))
        .collect();
    let precision = format.fraction + 1;
    let mut random = Random::default();
    let mut hard = hard_quotients(precision, &mut random);
    hard.extend(hard_radicands(precision).map(|radicand| [radicand, 1.0]));
    // Each near 1, and then anywhere in the range. A power of four changes no digit of a quotient
    // or a root.
    let reach = format.greatest().log2() / 2.0;
    for pair in hard {
        pairs.push(pair);
        pairs.push(pair.map(|value| libm::ldexp(value, 2 * (random.signed() * reach) as i32)));
    }
    let pairs = pairs
        .into_iter()
        .map(|[a, b]| [format.normal(a), format.normal(b), 0.0]);
    pairs.chain(operands(format)).collect()
}

/// A quotient `a / b` of whole numbers is near the midpoint `m / 2^k` if `a * 2^k = m * b + gap`,
/// with `m` odd and the gap small. So `m` is `-gap / b`, modulo `2^k`.
fn hard_quotients(precision: u32, random: &mut Random) -> Vec<[f64; 2]> {
    let top = 1i128 << precision;
    let mut pairs = Vec::new();
    for round in 0..samples() as i128 {
        // Divisors with all their bits set are the hardest for Newton's method.
        let b = if round < 64 {
            top - 1 - 2 * (round / 4)
        } else {
            (i128::from(random.next()) % top) | top >> 1 | 1
        };
        // Gaps of every size lie on both sides of the point where the quick routine gives up.
        let size = if round < 64 {
            1
        } else {
            (random.unit() * f64::from(precision - 8)).exp2() as i128 | 1
        };
        let gap = if round % 2 == 0 { size } else { -size };
        let k = precision + (round / 2 % 2) as u32;
        let m = (-gap * inverse_modulo(b, k)).rem_euclid(1 << k) | top;
        if (m * b + gap) % (1 << k) == 0 && (m * b + gap) >> k < top {
            pairs.push([(m * b + gap) >> k, b].map(|whole| whole as f64 / top as f64));
        }
    }
    assert!(pairs.len() > samples() / 4);
    pairs
}

/// Of an odd number, modulo `2^k`. Each round of Newton's method doubles the bits that are right.
fn inverse_modulo(odd: i128, k: u32) -> i128 {
    let improve =
        |inverse: i128, _| inverse.wrapping_mul(2i128.wrapping_sub(odd.wrapping_mul(inverse)));
    (0..6).fold(odd, improve).rem_euclid(1 << k)
}

/// The root of `x * 2^k` is near the midpoint `m` if `x * 2^k = m^2 - gap`. So `m` is a root of the
/// gap, modulo `2^k`.
fn hard_radicands(precision: u32) -> impl Iterator<Item = f64> {
    let top = 1i128 << precision;
    let count = samples() as i128 / 8;
    let gaps =
        (-count..count).flat_map(move |n| [precision + 1, precision + 2].map(|k| (8 * n + 1, k)));
    gaps.flat_map(move |(gap, k)| {
        // Each bit of the root is settled by the next bit of its square.
        let root = (3..k).fold(1i128, |root, bit| {
            root + ((root * root - gap) >> bit & 1) * (1 << (bit - 1))
        });
        let half = 1 << (k - 1);
        let roots = [root, half - root, half + root, 2 * half - root].into_iter();
        let wholes = roots
            .filter(move |m| (top..2 * top).contains(m))
            .map(move |m| (m * m - gap) >> k);
        wholes
            .filter(move |&x| x < top)
            .map(move |x| libm::ldexp(x as f64, k as i32 - 2 * precision as i32))
    })
}
