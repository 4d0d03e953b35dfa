//! Polynomials over values, with integer coefficients. An operation that would overflow or grow
//! large gives `None`.

use std::collections::BTreeMap;

use gangplank_frontend::Value;
use smallvec::SmallVec;

const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 6;

/// A sorted product of values.
type Monomial = SmallVec<[Value; 3]>;

/// No coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(BTreeMap<Monomial, i64>);

impl Polynomial {
    pub(crate) fn constant(value: i64) -> Self {
        Self(
            (value != 0)
                .then(|| (Monomial::new(), value))
                .into_iter()
                .collect(),
        )
    }

    pub(crate) fn symbol(value: Value) -> Self {
        Self([(Monomial::from_elem(value, 1), 1)].into())
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.symbols()
            .next()
            .is_none()
            .then(|| self.0.values().sum())
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = Value> {
        self.0.keys().flatten().copied()
    }

    /// Each product of symbols, and its coefficient.
    pub(crate) fn terms(&self) -> impl Iterator<Item = (&[Value], i64)> {
        self.0
            .iter()
            .map(|(monomial, &coefficient)| (&monomial[..], coefficient))
    }

    /// The other terms, and the low bits of the constant one.
    pub(crate) fn take_constant(mut self) -> (Self, i32) {
        let constant = self.0.remove(&Monomial::new()).unwrap_or(0);
        (self, constant as i32)
    }

    /// The greatest number that divides every term but the constant one, and that constant.
    pub(crate) fn stride_and_offset(&self) -> (u64, i64) {
        let varying = self.0.iter().filter(|term| !term.0.is_empty());
        let stride = varying.fold(0, |stride, term| gcd(stride, term.1.unsigned_abs()));
        (stride, self.0.get(&Monomial::new()).copied().unwrap_or(0))
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: i64) -> Option<()> {
        let sum = self
            .0
            .remove(&monomial)
            .unwrap_or(0)
            .checked_add(coefficient)?;
        (monomial.len() <= MAX_DEGREE && self.0.len() < MAX_TERMS).then_some(())?;
        self.0.extend((sum != 0).then_some((monomial, sum)));
        Some(())
    }

    pub(crate) fn plus(&self, other: &Self, factor: i64) -> Option<Self> {
        let mut sum = self.clone();
        for (monomial, coefficient) in &other.0 {
            sum.add_term(monomial.clone(), coefficient.checked_mul(factor)?)?;
        }
        Some(sum)
    }

    pub(crate) fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(other, -1)
    }

    pub(crate) fn times(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default();
        for ((left, a), (right, b)) in self
            .0
            .iter()
            .flat_map(|left| other.0.iter().map(move |right| (left, right)))
        {
            let mut monomial: Monomial = left.iter().chain(right).copied().collect();
            monomial.sort();
            product.add_term(monomial, a.checked_mul(*b)?)?;
        }
        Some(product)
    }

    /// The coefficient of `symbol` and the rest, if it is linear in that.
    pub(crate) fn split(&self, symbol: Value) -> Option<(Self, Self)> {
        let mut slope = Self::default();
        let mut rest = Self::default();
        for (monomial, &coefficient) in &self.0 {
            let others: Monomial = monomial
                .iter()
                .copied()
                .filter(|&factor| factor != symbol)
                .collect();
            match monomial.len() - others.len() {
                0 => rest.add_term(others, coefficient)?,
                1 => slope.add_term(others, coefficient)?,
                _ => return None,
            }
        }
        Some((slope, rest))
    }

    /// The same with `value` in place of `symbol`, if it is linear in that.
    pub(crate) fn with(&self, symbol: Value, value: &Self) -> Option<Self> {
        let (slope, rest) = self.split(symbol)?;
        rest.plus(&slope.times(value)?, 1)
    }
}

pub(crate) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
