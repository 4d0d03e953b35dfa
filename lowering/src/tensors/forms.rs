//! Integers as polynomials, so that two ways to compute one size or subscript can be compared.
//!
//! Sums and products are exact, since they wrap around as the polynomials would. What is said about
//! signs and quotients holds only without overflow, and so is said only of polynomials in the sizes
//! of tensors, with small coefficients.

use gangplank_frontend::dialects::{arith, memref, tensor};
use gangplank_frontend::{Ir, Op, Type, Value, layout};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::polynomial::Polynomial;

const LARGEST_COEFFICIENT: u64 = 1 << 31;

pub(super) struct Forms {
    /// Whether a cast between `index` and `i64` loses nothing.
    is_index_wide: bool,
    known: FxHashMap<Value, Polynomial>,
    /// The symbol for each dimension of a tensor or memref. It is the first `dim` that was met.
    dimensions: FxHashMap<(Value, i64), Value>,
    sizes: FxHashSet<Value>,
}

impl Forms {
    pub(super) fn inside(ir: &Ir, function: Op) -> Self {
        Self {
            is_index_wide: layout::index_bits(ir, function) == 64,
            known: FxHashMap::default(),
            dimensions: FxHashMap::default(),
            sizes: FxHashSet::default(),
        }
    }

    /// Whether values of this type have a form other than themselves.
    pub(super) fn covers(&self, ty: Type) -> bool {
        ty == Type::INDEX || ty == Type::I64 && self.is_index_wide
    }

    pub(super) fn of(&mut self, ir: &Ir, value: Value) -> Polynomial {
        if let Some(form) = self.known.get(&value) {
            return form.clone();
        }
        let form = self.compute(ir, value);
        let form = form.unwrap_or_else(|| Polynomial::symbol(value));
        self.known.insert(value, form.clone());
        form
    }

    fn compute(&mut self, ir: &Ir, value: Value) -> Option<Polynomial> {
        if !self.covers(ir.ty(value)) {
            return None;
        }
        if let Some(constant) = ir.constant_int(value) {
            return Some(Polynomial::constant(constant));
        }
        let op = ir.defining_op(value)?;
        match (ir.kind(op), ir.operands(op)) {
            (tensor::DIM | memref::DIM, &[shaped, dimension]) => {
                let key = (shaped, ir.constant_int(dimension)?);
                let symbol = *self.dimensions.entry(key).or_insert(value);
                self.sizes.insert(symbol);
                Some(Polynomial::symbol(symbol))
            }
            (arith::INDEX_CAST | arith::INDEX_CASTUI, &[source]) if self.covers(ir.ty(source)) => {
                Some(self.of(ir, source))
            }
            (kind, &[lhs, rhs]) if self.covers(ir.ty(lhs)) && self.covers(ir.ty(rhs)) => {
                let lhs = self.of(ir, lhs);
                let rhs = self.of(ir, rhs);
                match kind {
                    arith::ADDI => lhs.plus(&rhs, 1),
                    arith::SUBI => lhs.minus(&rhs),
                    arith::MULI => lhs.times(&rhs),
                    _ if !self.is_natural(&lhs) || !self.is_natural(&rhs) => None,
                    arith::DIVSI | arith::DIVUI | arith::FLOORDIVSI | arith::CEILDIVSI => {
                        quotient(&lhs, &rhs)
                    }
                    arith::REMSI | arith::REMUI => {
                        quotient(&lhs, &rhs).map(|_| Polynomial::constant(0))
                    }
                    arith::MAXSI | arith::MAXUI => self.sorted(lhs, rhs).map(|[_, most]| most),
                    arith::MINSI | arith::MINUI => self.sorted(lhs, rhs).map(|[least, _]| least),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether `form` is sure to be zero or more.
    pub(super) fn is_natural(&self, form: &Polynomial) -> bool {
        form.terms().all(|(symbols, coefficient)| {
            u64::try_from(coefficient).is_ok_and(|it| it <= LARGEST_COEFFICIENT)
                && symbols.iter().all(|symbol| self.sizes.contains(symbol))
        })
    }

    /// Whether `high` is sure to exceed `low` by `gap` or more.
    pub(super) fn exceeds(&self, high: &Polynomial, low: &Polynomial, gap: i64) -> bool {
        let rest = high.minus(low);
        let rest = rest.and_then(|rest| rest.minus(&Polynomial::constant(gap)));
        rest.is_some_and(|rest| self.is_natural(&rest))
    }

    fn sorted(&self, a: Polynomial, b: Polynomial) -> Option<[Polynomial; 2]> {
        if self.exceeds(&b, &a, 0) {
            Some([a, b])
        } else {
            self.exceeds(&a, &b, 0).then_some([b, a])
        }
    }
}

/// `dividend / divisor`, if the divisor is a single term that divides every term of the dividend.
pub(super) fn quotient(dividend: &Polynomial, divisor: &Polynomial) -> Option<Polynomial> {
    let [(factors, scale)] = divisor.terms().collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut quotient = Polynomial::constant(0);
    for (symbols, coefficient) in dividend.terms() {
        if coefficient.checked_rem(scale)? != 0 {
            return None;
        }
        let mut rest = symbols.to_vec();
        for factor in factors {
            rest.remove(rest.iter().position(|symbol| symbol == factor)?);
        }
        let mut term = Polynomial::constant(coefficient / scale);
        for symbol in rest {
            term = term.times(&Polynomial::symbol(symbol))?;
        }
        quotient = quotient.plus(&term, 1)?;
    }
    Some(quotient)
}
