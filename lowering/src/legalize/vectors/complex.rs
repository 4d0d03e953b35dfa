//! Complex arithmetic on real and imaginary parts.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use gangplank_frontend::dialects::{arith, complex, math};
use gangplank_frontend::enums::FloatPredicate;
use gangplank_frontend::enums::FloatPredicate::{Oeq, Oge, Olt};
use gangplank_frontend::{Attr, Builder, NewOp, Op, OpKind, Type, Value, Values};
use smallvec::smallvec;

/// `parts` are those of the operands of `op`.
pub(super) fn expand(b: &mut Builder, op: Op, parts: &[Value]) -> Option<Values> {
    let kind = b.kind(op);
    Some(match kind {
        complex::CONSTANT => {
            let parts = b.attr(op, "value")?.as_array()?.to_vec();
            let constant = |part| match part {
                Attr::Scalar(bits, ty) => Some(b.bits(bits, ty)),
                _ => None,
            };
            parts.into_iter().map(constant).collect::<Option<_>>()?
        }
        complex::CREATE => parts.into(),
        complex::RE => smallvec![parts[0]],
        complex::IM => smallvec![parts[1]],
        complex::BITCAST => {
            let to = b.ty(b.result(op));
            super::shape::regroup_bits(b, parts, to.as_composite().map_or(to, |(part, _)| part))?
        }
        _ if !b.ty(parts[0]).is_float() => return None,
        complex::EQ | complex::NEQ => {
            let [re, im] = [0, 1].map(|part| b.cmpf(Oeq, parts[part], parts[part + 2]));
            let equal = b.and(re, im);
            match kind {
                complex::EQ => smallvec![equal],
                _ => smallvec![b.not(equal)],
            }
        }
        _ => {
            let ty = b.ty(parts[0]);
            let flags = b.attr(op, "fastmath").cloned();
            let position = b.position;
            let builder = RefCell::new(b.at(position));
            compute(&Emitter { builder, ty, flags }, kind, parts)?
        }
    })
}

fn compute(emitter: &Emitter, kind: OpKind, parts: &[Value]) -> Option<Values> {
    let real = |value| Real { emitter, value };
    let z = Complex::new(real(parts[0]), real(parts[1]));
    let w = || Complex::new(real(parts[2]), real(parts[3]));
    let result = match kind {
        complex::ABS => return Some(smallvec![z.abs().value]),
        complex::ANGLE => return Some(smallvec![z.angle().value]),
        complex::ADD => z + w(),
        complex::SUB => z + -w(),
        complex::MUL => z * w(),
        complex::DIV => z / w(),
        complex::NEG => -z,
        complex::CONJ => Complex { im: -z.im, ..z },
        complex::SIGN => {
            let length = z.abs();
            Complex::choose(length.is(Oeq, 0.0), z, z.map(|part| part / length))
        }
        complex::SQRT => z.sqrt(),
        complex::RSQRT => z.constant(1.0) / z.sqrt(),
        complex::EXP => z.exp(),
        complex::EXPM1 => z.exp_m1(),
        complex::LOG => z.log(),
        complex::LOG1P => z.log_1p(),
        complex::SIN => z.times_i().sinh().over_i(),
        complex::COS => z.times_i().cosh(),
        complex::TAN => z.times_i().tanh().over_i(),
        complex::TANH => z.tanh(),
        complex::POW => z.pow(w()),
        complex::POWI => {
            let exponent = emitter.emit(arith::SITOFP, &[parts[2]]);
            z.pow(Complex::new(exponent, z.re.constant(0.0)))
        }
        complex::ATAN2 => ((w() + z.times_i()) / (z * z + w() * w()).sqrt())
            .log()
            .over_i(),
        _ => return None,
    };
    Some(smallvec![result.re.value, result.im.value])
}

/// Lets formulas be written with operators.
struct Emitter<'b> {
    builder: RefCell<Builder<'b>>,
    ty: Type,
    flags: Option<Attr>,
}

impl<'b> Emitter<'b> {
    fn emit(&self, kind: OpKind, operands: &[Value]) -> Real<'_, 'b> {
        let mut new = NewOp::new(kind).operands(operands).result(self.ty);
        if !matches!(kind, arith::SELECT | arith::SITOFP)
            && let Some(flags) = &self.flags
        {
            new = new.attr("fastmath", flags.clone());
        }
        Real {
            emitter: self,
            value: self.builder.borrow_mut().value(new),
        }
    }
}

#[derive(Clone, Copy)]
struct Real<'a, 'b> {
    emitter: &'a Emitter<'b>,
    value: Value,
}

macro_rules! operators {
    ($($trait:ident $method:ident $kind:ident),*) => {$(
        impl $trait for Real<'_, '_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.with(arith::$kind, other)
            }
        }

        impl $trait<f64> for Real<'_, '_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.with(arith::$kind, self.constant(other))
            }
        }
    )*};
}
operators!(Add add ADDF, Sub sub SUBF, Mul mul MULF, Div div DIVF);

impl Neg for Real<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(arith::NEGF)
    }
}

impl Real<'_, '_> {
    fn constant(self, value: f64) -> Self {
        let Emitter { builder, ty, .. } = self.emitter;
        let value = builder.borrow_mut().float(value, *ty);
        Self { value, ..self }
    }

    fn apply(self, kind: OpKind) -> Self {
        self.emitter.emit(kind, &[self.value])
    }

    fn with(self, kind: OpKind, other: Self) -> Self {
        self.emitter.emit(kind, &[self.value, other.value])
    }

    fn compare(self, predicate: FloatPredicate, other: Self) -> Value {
        let mut b = self.emitter.builder.borrow_mut();
        b.cmpf(predicate, self.value, other.value)
    }

    fn is(self, predicate: FloatPredicate, constant: f64) -> Value {
        self.compare(predicate, self.constant(constant))
    }

    fn choose(condition: Value, then: Self, otherwise: Self) -> Self {
        then.emitter
            .emit(arith::SELECT, &[condition, then.value, otherwise.value])
    }

    /// A product that is zero if `self` is, even where `other` has overflowed.
    fn scaling(self, other: Self) -> Self {
        Self::choose(self.is(Oeq, 0.0), self, self * other)
    }
}

#[derive(Clone, Copy)]
struct Complex<'a, 'b> {
    re: Real<'a, 'b>,
    im: Real<'a, 'b>,
}

impl Add for Complex<'_, '_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl Neg for Complex<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Neg::neg)
    }
}

impl Mul for Complex<'_, '_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(
            self.re * other.re - self.im * other.im,
            self.im * other.re + self.re * other.im,
        )
    }
}

impl Div for Complex<'_, '_> {
    type Output = Self;

    /// Smith's method, which squares nothing and so does not overflow early.
    fn div(self, other: Self) -> Self {
        let upright = other
            .re
            .apply(math::ABSF)
            .compare(Oge, other.im.apply(math::ABSF));
        let [z, w] = [self, other].map(|z| Self::choose(upright, z, z.over_i()));
        let ratio = w.im / w.re;
        let scale = w.re + w.im * ratio;
        let quotient = Self::new((z.re + z.im * ratio) / scale, (z.im - z.re * ratio) / scale);
        Self::choose(
            w.re.is(Oeq, 0.0),
            z.map(|part| part * w.re.constant(f64::INFINITY).with(math::COPYSIGN, w.re)),
            quotient,
        )
    }
}

impl<'a, 'b> Complex<'a, 'b> {
    fn new(re: Real<'a, 'b>, im: Real<'a, 'b>) -> Self {
        Self { re, im }
    }

    fn constant(self, value: f64) -> Self {
        Self::new(self.re.constant(value), self.re.constant(0.0))
    }

    fn map(self, change: impl Fn(Real<'a, 'b>) -> Real<'a, 'b>) -> Self {
        Self::new(change(self.re), change(self.im))
    }

    fn choose(condition: Value, then: Self, otherwise: Self) -> Self {
        Self::new(
            Real::choose(condition, then.re, otherwise.re),
            Real::choose(condition, then.im, otherwise.im),
        )
    }

    fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    fn over_i(self) -> Self {
        Self::new(self.im, -self.re)
    }

    fn abs(self) -> Real<'a, 'b> {
        let Self { re, im } = self.map(|part| part.apply(math::ABSF));
        let long = re.with(arith::MAXIMUMF, im);
        let short = re.with(arith::MINIMUMF, im);
        // Two zeros or two infinities have no quotient.
        let ratio = Real::choose(long.compare(Oeq, short), long.constant(1.0), short / long);
        long * (ratio * ratio + 1.0).apply(math::SQRT)
    }

    fn angle(self) -> Real<'a, 'b> {
        self.im.with(math::ATAN2, self.re)
    }

    /// The larger part needs no subtraction, and the smaller follows from it.
    fn sqrt(self) -> Self {
        let large = (self.abs() * 0.5 + self.re.apply(math::ABSF) * 0.5).apply(math::SQRT);
        let small = Real::choose(
            large.is(Oeq, 0.0),
            large,
            self.im.apply(math::ABSF) / (large * 2.0),
        );
        let root = Self::choose(
            self.re.is(Olt, 0.0),
            Self::new(small, large),
            Self::new(large, small),
        );
        Self::new(root.re, root.im.with(math::COPYSIGN, self.im))
    }

    fn exp(self) -> Self {
        let length = self.re.apply(math::EXP);
        let re = self.im.apply(math::COS) * length;
        Self::new(re, self.im.apply(math::SIN).scaling(length))
    }

    fn exp_m1(self) -> Self {
        let growth = self.re.apply(math::EXPM1);
        let half_sine = (self.im * 0.5).apply(math::SIN);
        let re = growth * self.im.apply(math::COS) - half_sine * half_sine * 2.0;
        Self::new(re, self.exp().im)
    }

    fn log(self) -> Self {
        Self::new(self.abs().apply(math::LOG), self.angle())
    }

    fn log_1p(self) -> Self {
        let far = Self::new(self.re + 1.0, self.im).log();
        let near = (self.re * (self.re + 2.0) + self.im * self.im).apply(math::LOG1P) * 0.5;
        Self::new(Real::choose(self.abs().is(Olt, 0.5), near, far.re), far.im)
    }

    fn sinh(self) -> Self {
        Self::new(
            self.im.apply(math::COS) * self.re.apply(math::SINH),
            self.im.apply(math::SIN).scaling(self.re.apply(math::COSH)),
        )
    }

    fn cosh(self) -> Self {
        Self::new(
            self.im.apply(math::COS) * self.re.apply(math::COSH),
            self.im.apply(math::SIN).scaling(self.re.apply(math::SINH)),
        )
    }

    /// In terms of `tanh` and `sech` of the real part, which stay finite.
    fn tanh(self) -> Self {
        let t = self.re.apply(math::TANH);
        let s = self.im.apply(math::TAN);
        let cosh = self.re.apply(math::COSH);
        let scale = (t * s) * (t * s) + 1.0;
        Self::new(t * (s * s + 1.0) / scale, s / cosh / cosh / scale)
    }

    fn pow(self, exponent: Self) -> Self {
        let of_zero = Self::choose(
            exponent.abs().is(Oeq, 0.0),
            self.constant(1.0),
            self.constant(0.0),
        );
        let trivial = self.abs().is(Oeq, 0.0);
        let trivial = Real::choose(trivial, exponent.re, exponent.re.constant(-1.0)).is(Oge, 0.0);
        Self::choose(trivial, of_zero, (exponent * self.log()).exp())
    }
}
