//! The complex ops that MLIR leaves inexact. They are worked out in `f64`, and rounded once.

use gangplank_abi::host::ComplexFunction;
use num_complex::Complex64;

/// Each number is its real and its imaginary part. A function of one operand ignores `w`.
pub(super) fn apply(function: ComplexFunction, z: [f64; 2], w: [f64; 2]) -> [f64; 2] {
    let [z, w] = [z, w].map(|[re, im]| Complex64::new(re, im));
    let Complex64 { re, im } = definition(function)(z, w);
    [re, im]
}

fn definition(function: ComplexFunction) -> fn(Complex64, Complex64) -> Complex64 {
    use ComplexFunction::*;
    match function {
        Abs => |z, _| z.norm().into(),
        Angle => |z, _| z.arg().into(),
        Sign => |z, _| {
            if z == Complex64::ZERO {
                z
            } else {
                z.unscale(z.norm())
            }
        },
        Sqrt => |z, _| z.sqrt(),
        Rsqrt => |z, _| z.sqrt().finv(),
        Exp => |z, _| z.exp(),
        Expm1 => |z, _| {
            let cos_minus_one = -2.0 * (z.im / 2.0).sin().powi(2);
            Complex64::new(
                z.re.exp_m1() * z.im.cos() + cos_minus_one,
                z.re.exp() * z.im.sin(),
            )
        },
        Log => |z, _| z.ln(),
        Log1p => |z, _| {
            if z.norm() < 0.5 {
                Complex64::new((2.0 * z.re + z.norm_sqr()).ln_1p() / 2.0, (z + 1.0).arg())
            } else {
                (z + 1.0).ln()
            }
        },
        Sin => |z, _| z.sin(),
        Cos => |z, _| z.cos(),
        Tan => |z, _| -Complex64::I * tanh(Complex64::I * z),
        Tanh => |z, _| tanh(z),
        Div => divide,
        Pow => |z, w| {
            if z == Complex64::ZERO && w.re > 0.0 {
                z
            } else {
                z.powc(w)
            }
        },
        Atan2 => |y, x| -Complex64::I * divide(x + Complex64::I * y, (x * x + y * y).sqrt()).ln(),
    }
}

/// The textbook formula gives infinity over infinity long after the real part has saturated.
fn tanh(z: Complex64) -> Complex64 {
    if z.re.abs() > 300.0 {
        z.re.signum().into()
    } else {
        z.tanh()
    }
}

/// Scaled by the larger part of the divisor, so that no square overflows.
fn divide(z: Complex64, w: Complex64) -> Complex64 {
    if w.im == 0.0 {
        z.unscale(w.re)
    } else if w.re.abs() >= w.im.abs() {
        let ratio = w.im / w.re;
        Complex64::new(z.re + z.im * ratio, z.im - z.re * ratio).unscale(w.re + w.im * ratio)
    } else {
        let ratio = w.re / w.im;
        Complex64::new(z.re * ratio + z.im, z.im * ratio - z.re).unscale(w.re * ratio + w.im)
    }
}
