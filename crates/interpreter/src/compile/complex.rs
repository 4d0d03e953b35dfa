//! The `complex` dialect. A value is its real part, then its imaginary part.

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::{arith, complex};
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Op, OpKind, Type, TypeKind};
use num_complex::Complex64;

use super::Compiler;
use crate::context::Context;
use crate::failure::Outcome;
use crate::register::Slot;

fn part_kind(ty: Type) -> Option<FloatKind> {
    if let TypeKind::Complex(part) = ty.kind() {
        part.as_float()
    } else {
        None
    }
}

/// The ops that MLIR leaves inexact. They are worked out in `f64`, and rounded once.
fn function(kind: OpKind) -> Option<fn(Complex64, Complex64) -> Complex64> {
    Some(match kind {
        complex::ABS => |z, _| z.norm().into(),
        complex::ANGLE => |z, _| z.arg().into(),
        complex::SIGN => |z, _| {
            if z == Complex64::ZERO {
                z
            } else {
                z.unscale(z.norm())
            }
        },
        complex::SQRT => |z, _| z.sqrt(),
        complex::RSQRT => |z, _| z.sqrt().finv(),
        complex::EXP => |z, _| z.exp(),
        complex::EXPM1 => |z, _| {
            let cos_minus_one = -2.0 * (z.im / 2.0).sin().powi(2);
            Complex64::new(
                z.re.exp_m1() * z.im.cos() + cos_minus_one,
                z.re.exp() * z.im.sin(),
            )
        },
        complex::LOG => |z, _| z.ln(),
        complex::LOG1P => |z, _| {
            if z.norm() < 0.5 {
                Complex64::new((2.0 * z.re + z.norm_sqr()).ln_1p() / 2.0, (z + 1.0).arg())
            } else {
                (z + 1.0).ln()
            }
        },
        complex::SIN => |z, _| z.sin(),
        complex::COS => |z, _| z.cos(),
        complex::TAN => |z, _| -Complex64::I * tanh(Complex64::I * z),
        complex::TANH => |z, _| tanh(z),
        complex::DIV => divide,
        complex::POW | complex::POWI => |z, w| {
            if z == Complex64::ZERO && w.re > 0.0 {
                z
            } else {
                z.powc(w)
            }
        },
        complex::ATAN2 => {
            |y, x| -Complex64::I * divide(x + Complex64::I * y, (x * x + y * y).sqrt()).ln()
        }
        _ => return None,
    })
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

fn read(cx: &Context, slot: Slot, part: FloatKind) -> Complex64 {
    match *cx.words(slot) {
        [re, im] => Complex64::new(part.decode(re), part.decode(im)),
        _ => (sign_extend(cx[slot.reg], slot.ty.bits().unwrap_or(64)) as f64).into(),
    }
}

impl Compiler<'_, '_> {
    pub fn complex(&mut self, op: Op) -> Outcome {
        let kind = self.ir.kind(op);
        let operands = self.operands(op);
        let result = self.result(op);
        if kind == complex::CONSTANT {
            return self.preset(result, self.attr(op, "value"));
        }
        let a = operands[0];
        let b = operands[operands.len() - 1];
        match kind {
            complex::CREATE => self.assign(&[result], &operands),
            complex::RE => self.copy(result.reg, a.reg),
            complex::IM => self.copy(result.reg, a.reg.at(1)),
            complex::BITCAST => self.repack(result, a),
            _ => {
                let part = part_kind(a.ty).ok_or_else(|| self.unsupported(op))?;
                return self.complex_arithmetic(op, result, [a, b], part);
            }
        }
        Ok(())
    }

    fn complex_arithmetic(
        &mut self,
        op: Op,
        result: Slot,
        [a, b]: [Slot; 2],
        part: FloatKind,
    ) -> Outcome {
        let kind = self.ir.kind(op);
        let ty = Type::new(TypeKind::Float(part));
        match kind {
            complex::ADD => self.lanewise(self.evaluator(arith::ADDF, ty)?, result, &[a, b]),
            complex::SUB => self.lanewise(self.evaluator(arith::SUBF, ty)?, result, &[a, b]),
            complex::NEG => self.lanewise(self.evaluator(arith::NEGF, ty)?, result, &[a]),
            complex::CONJ => {
                self.copy(result.reg, a.reg);
                let negate = self.evaluator(arith::NEGF, ty)?;
                self.eval(negate, result.reg.at(1), a.reg.at(1), a.reg);
            }
            complex::MUL => {
                let multiply = self.evaluator(arith::MULF, ty)?;
                let product = self.register();
                for (part, join) in [arith::SUBF, arith::ADDF].into_iter().enumerate() {
                    let sum = result.reg.at(part);
                    self.eval(multiply, sum, a.reg, b.reg.at(part));
                    self.eval(multiply, product, a.reg.at(1), b.reg.at(1 - part));
                    self.eval(self.evaluator(join, ty)?, sum, sum, product);
                }
            }
            complex::EQ | complex::NEQ => self.compute(move |cx| {
                cx[result.reg] =
                    u64::from((read(cx, a, part) == read(cx, b, part)) == (kind == complex::EQ));
            }),
            _ => {
                let function = function(kind).ok_or_else(|| self.unsupported(op))?;
                self.compute(move |cx| {
                    let z = function(read(cx, a, part), read(cx, b, part));
                    for (word, value) in cx.words_mut(result).iter_mut().zip([z.re, z.im]) {
                        *word = part.encode(value);
                    }
                });
            }
        }
        Ok(())
    }
}
