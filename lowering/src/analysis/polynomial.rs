//! Polynomials over values, with integer coefficients. An operation that would overflow or grow
//! large gives `None`.

use gangplank_frontend::Value;
use smallvec::{SmallVec, smallvec};

const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 6;

/// A sorted product of values.
type Monomial = SmallVec<[Value; 3]>;

/// The terms, sorted by their monomials. No coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(SmallVec<[(Monomial, i64); 2]>);

impl Polynomial {
    pub(crate) fn constant(value: i64) -> Self {
        match value {
            0 => Self::default(),
            _ => Self(smallvec![(Monomial::new(), value)]),
        }
    }

    pub(crate) fn symbol(value: Value) -> Self {
        Self(smallvec![(Monomial::from_elem(value, 1), 1)])
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        let is_constant = self.symbols().next().is_none();
        is_constant.then(|| self.constant_term())
    }

    fn constant_term(&self) -> i64 {
        match self.0.first() {
            Some((monomial, coefficient)) if monomial.is_empty() => *coefficient,
            _ => 0,
        }
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = Value> {
        self.0.iter().flat_map(|term| &term.0).copied()
    }

    /// Each product of symbols, and its coefficient.
    pub(crate) fn terms(&self) -> impl Iterator<Item = (&[Value], i64)> {
        self.0
            .iter()
            .map(|(monomial, coefficient)| (&monomial[..], *coefficient))
    }

    /// The other terms, and the low bits of the constant one.
    pub(crate) fn take_constant(mut self) -> (Self, i32) {
        let constant = self.constant_term();
        self.0.retain(|term| !term.0.is_empty());
        (self, constant as i32)
    }

    /// The greatest number that divides every term but the constant one, and that constant.
    pub(crate) fn stride_and_offset(&self) -> (u64, i64) {
        let varying = self.0.iter().filter(|term| !term.0.is_empty());
        let stride = varying.fold(0, |stride, term| gcd(stride, term.1.unsigned_abs()));
        (stride, self.constant_term())
    }

    fn add_term(&mut self, monomial: Monomial, coefficient: i64) -> Option<()> {
        let (place, old) = match self.0.binary_search_by(|term| term.0.cmp(&monomial)) {
            Ok(place) => (place, self.0.remove(place).1),
            Err(place) => (place, 0),
        };
        let sum = old.checked_add(coefficient)?;
        if monomial.len() > MAX_DEGREE || self.0.len() >= MAX_TERMS {
            return None;
        }
        if sum != 0 {
            self.0.insert(place, (monomial, sum));
        }
        Some(())
    }

    /// `self + factor * other`.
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
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                let mut monomial: Monomial = left.iter().chain(right).copied().collect();
                monomial.sort();
                product.add_term(monomial, a.checked_mul(b)?)?;
            }
        }
        Some(product)
    }

    /// The coefficient of `symbol` and the rest, if it is linear in that.
    pub(crate) fn split(&self, symbol: Value) -> Option<(Self, Self)> {
        let mut slope = Self::default();
        let mut rest = Self::default();
        for &(ref monomial, coefficient) in &self.0 {
            let mut others = monomial.clone();
            others.retain(|factor| *factor != symbol);
            match monomial.len() - others.len() {
                0 => rest.add_term(others, coefficient)?,
                1 => slope.add_term(others, coefficient)?,
                _ => return None,
            }
        }
        Some((slope, rest))
    }

    /// The polynomial with `value` in place of `symbol`, if it is linear in that.
    pub(crate) fn with(&self, symbol: Value, value: &Self) -> Option<Self> {
        let (slope, rest) = self.split(symbol)?;
        rest.plus(&slope.times(value)?, 1)
    }

    /// Spells the polynomial out, as in `1 + 2 * %i`.
    pub(crate) fn text(&self, name: impl Fn(Value) -> String) -> String {
        let term = |(symbols, coefficient): (&[Value], i64)| {
            let mut factors: Vec<String> = symbols.iter().map(|&symbol| name(symbol)).collect();
            if coefficient != 1 || factors.is_empty() {
                factors.insert(0, coefficient.to_string());
            }
            factors.join(" * ")
        };
        let sum = self.terms().map(term).reduce(|sum, it| sum + " + " + &it);
        sum.unwrap_or("0".into())
    }
}

pub(crate) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
