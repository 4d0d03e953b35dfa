//! The ops that are measured, each with its reference and its bound.

use std::rc::Rc;

use crate::format::{BF16, F16, F32, F64, Format};

#[derive(Clone, Copy)]
pub enum Bound {
    /// The result is the reference, correctly rounded.
    Exact,
    Ulps(f64),
}

#[derive(Clone)]
pub struct Case {
    pub name: &'static str,
    /// Computes `%r` from `%a`, `%b` and `%c`.
    pub body: String,
    pub result: Format,
    pub reference: Rc<dyn Fn([f64; 3]) -> f64>,
    pub bound: Bound,
}

impl Case {
    pub fn new(
        name: &'static str,
        body: String,
        result: Format,
        reference: impl Fn([f64; 3]) -> f64 + 'static,
    ) -> Self {
        Self {
            name,
            body,
            result,
            reference: Rc::new(reference),
            bound: Bound::Exact,
        }
    }

    fn op(
        name: &'static str,
        arity: usize,
        format: Format,
        reference: impl Fn([f64; 3]) -> f64 + 'static,
    ) -> Self {
        let dialect = if ARITH.contains(&name) {
            "arith"
        } else {
            "math"
        };
        let operands = ["%a", "%b", "%c"][..arity].join(", ");
        Self::new(
            name,
            format!("%r = {dialect}.{name} {operands} : {}", format.name),
            format,
            reference,
        )
    }

    /// The bound is for `f32` and `f64`. The 16-bit formats round an `f32` result.
    fn within(self, ulps: f64) -> Self {
        Self {
            bound: Bound::Ulps(if self.result.bits == 16 { 0.51 } else { ulps }),
            ..self
        }
    }

    /// In units of the last place of the reference. A wrong NaN or sign of zero is infinitely far
    /// off.
    pub fn error(&self, got: f64, operands: [f64; 3]) -> f64 {
        let format = self.result;
        let exact = (self.reference)(operands);
        let rounded = format.round(exact);
        if exact.is_nan() || got.is_nan() {
            return if exact.is_nan() && got.is_nan() {
                0.0
            } else {
                f64::INFINITY
            };
        }
        if got.is_sign_negative() != exact.is_sign_negative() {
            return f64::INFINITY;
        }
        if format.flushes && got == 0.0 && exact.abs() <= format.least_normal()
            || got == rounded && got.is_infinite()
        {
            return 0.0;
        }
        let expected = if let Bound::Exact = self.bound {
            rounded
        } else {
            exact
        };
        (got - expected).abs() / format.ulp(exact)
    }
}

const ARITH: [&str; 8] = [
    "addf", "subf", "mulf", "divf", "remf", "negf", "maximumf", "minimumf",
];

/// Rounding an `f64` sum, product, quotient or root to a narrower format gives the correctly
/// rounded one.
pub fn arithmetic(format: Format) -> Vec<Case> {
    let extreme = |pick: fn(f64, f64) -> bool| {
        move |[a, b, _]: [f64; 3]| {
            if a.is_nan() || !b.is_nan() && pick(a, b) {
                a
            } else {
                b
            }
        }
    };
    let mut cases = vec![
        Case::op("addf", 2, format, |[a, b, _]| a + b),
        Case::op("subf", 2, format, |[a, b, _]| a - b),
        Case::op("mulf", 2, format, |[a, b, _]| a * b),
        Case::op("divf", 2, format, |[a, b, _]| a / b),
        Case::op("remf", 2, format, |[a, b, _]| a % b),
        Case::op("sqrt", 1, format, |[a, ..]| a.sqrt()),
        Case::op("fma", 3, format, move |[a, b, c]| {
            if format.bits == 64 {
                a.mul_add(b, c)
            } else {
                sum_to_odd(a * b, c)
            }
        }),
        Case::op(
            "maximumf",
            2,
            format,
            extreme(|a, b| a.total_cmp(&b).is_gt()),
        ),
        Case::op(
            "minimumf",
            2,
            format,
            extreme(|a, b| a.total_cmp(&b).is_lt()),
        ),
        Case::op("floor", 1, format, |[a, ..]| a.floor()),
        Case::op("ceil", 1, format, |[a, ..]| a.ceil()),
        Case::op("trunc", 1, format, |[a, ..]| a.trunc()),
        Case::op("round", 1, format, |[a, ..]| a.round()),
        Case::op("roundeven", 1, format, |[a, ..]| a.round_ties_even()),
    ];
    for to in [F16, BF16, F32, F64]
        .into_iter()
        .filter(|to| to.bits != format.bits)
    {
        let cast = if to.bits < format.bits {
            "truncf"
        } else {
            "extf"
        };
        cases.push(Case::new(
            to.name,
            format!("%r = arith.{cast} %a : {} to {}", format.name, to.name),
            to,
            |[a, ..]| a,
        ));
    }
    cases
}

/// The sum, with its last bit set if it is inexact: rounding that again is like rounding once.
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let lost = if a.abs() > b.abs() {
        b - (sum - a)
    } else {
        a - (sum - b)
    };
    match lost {
        _ if !sum.is_finite() || lost == 0.0 || sum.to_bits() & 1 == 1 => sum,
        0.0.. => sum.next_up(),
        _ => sum.next_down(),
    }
}

pub fn functions(format: Format) -> Vec<Case> {
    let unary =
        |name, reference: fn(f64) -> f64| Case::op(name, 1, format, move |[a, ..]| reference(a));
    let cases = [
        unary("rsqrt", |a| 1.0 / a.sqrt()),
        unary("cbrt", libm::cbrt),
        unary("exp", libm::exp),
        unary("exp2", libm::exp2),
        unary("expm1", libm::expm1),
        unary("log", libm::log),
        unary("log2", libm::log2),
        unary("log10", libm::log10),
        unary("log1p", libm::log1p),
        // That of the `libm` crate is hundreds of ulps off for exponents past 2^31.
        Case::op("powf", 2, format, |[a, b, _]| a.powf(b)),
        unary("sin", libm::sin),
        unary("cos", libm::cos),
        unary("tan", libm::tan),
        unary("asin", libm::asin),
        unary("acos", libm::acos),
        unary("atan", libm::atan),
        Case::op("atan2", 2, format, |[a, b, _]| libm::atan2(a, b)),
        unary("sinh", libm::sinh),
        unary("cosh", libm::cosh),
        unary("tanh", libm::tanh),
        unary("asinh", libm::asinh),
        unary("acosh", |a| if a < 1.0 { f64::NAN } else { libm::acosh(a) }),
        unary("atanh", libm::atanh),
        unary("erf", libm::erf),
        unary("erfc", libm::erfc),
    ];
    cases.map(|case| case.within(4.0)).into()
}
