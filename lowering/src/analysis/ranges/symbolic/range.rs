//! A symbolic range, and arithmetic on such ranges.

use gangplank_abi::{BinaryOp, Expr};
use gangplank_frontend::Value;
use smallvec::SmallVec;

use crate::analysis::ranges::linear::{
    add, is_at_most, is_natural, max, min, mul, offset, size, sub, wrapped,
};

/// The most nodes in one end of a range, and in all that it assumes.
const MAX_NODES: usize = 200;

/// One end of a range, if it is known.
pub(super) type End = Option<Expr>;

/// What takes every value of an interval during a launch, whatever the others of its kind are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counter {
    Induction(Value),
    /// A thread's id within its block, along an axis.
    Thread(u32),
    Block(u32),
}

/// The default is the range of a value of which nothing is known.
#[derive(Clone, Default)]
pub(crate) struct Range {
    pub low: End,
    pub high: End,
    /// If the range is tight: the counters that the value depends on.
    pub tight_in: Option<SmallVec<[Counter; 3]>>,
    /// Whether 32-bit arithmetic may have wrapped around, so that only the low 32 bits follow the
    /// range.
    pub may_wrap: bool,
    /// The range holds only at launches where none of these is negative.
    pub assumes: Vec<Expr>,
}

impl Range {
    pub(super) fn point(value: Expr) -> Self {
        Self {
            low: Some(value.clone()),
            high: Some(value),
            tight_in: Some(SmallVec::new()),
            ..Self::default()
        }
    }

    pub(super) fn from_zero_below(end: &Expr) -> Self {
        Self::default().with_ends(Some(Expr::Const(0)), Some(offset(end, -1)))
    }

    /// The range of a value that `counters` take through all of 0 to `end - 1`.
    pub(super) fn counting(counters: &[Counter], end: &Expr) -> Self {
        Self {
            tight_in: Some(counters.into()),
            ..Self::from_zero_below(end)
        }
    }

    pub(super) fn with_ends(self, low: End, high: End) -> Self {
        Self { low, high, ..self }
    }

    /// The value, if the launch decides it.
    pub(super) fn as_point(&self) -> Option<&Expr> {
        match self.tight_in.as_deref() {
            Some([]) => self.low.as_ref(),
            _ => None,
        }
    }

    /// The range in words, if both its ends are known.
    pub(in crate::analysis::ranges) fn describe(&self) -> Option<String> {
        let mut parts = vec![format!("[{}, {}]", self.low.as_ref()?, self.high.as_ref()?)];
        parts.extend(self.tight_in.is_some().then(|| "tight".to_owned()));
        parts.extend(self.may_wrap.then(|| "may wrap".to_owned()));
        parts.extend(self.assumes.iter().map(|it| format!("if {it} >= 0")));
        Some(parts.join(", "))
    }

    pub(super) fn assuming_natural(mut self, value: &Expr) -> Self {
        if !is_natural(value) {
            self.tight_in = None;
            if !self.assumes.contains(value) {
                self.assumes.push(value.clone());
            }
        }
        self
    }

    /// This range, for the launches at which no value in `operands` is negative.
    fn assuming_all_natural(self, operands: [&Self; 2]) -> Option<Self> {
        let assume =
            |range: Self, operand: &Self| Some(range.assuming_natural(operand.low.as_ref()?));
        operands.into_iter().try_fold(self, assume)
    }

    /// The range of the whole value and not just its low bits, as comparisons and divisions need
    /// it.
    pub(super) fn unwrapped(mut self) -> Self {
        if !self.may_wrap {
            return self;
        }
        let (Some(low), Some(high)) = (&self.low, &self.high) else {
            return Self::default();
        };
        let room_below = sub(low, &Expr::Const(i32::MIN.into()));
        let room_above = sub(&Expr::Const(i32::MAX.into()), high);
        self.may_wrap = false;
        self.assuming_natural(&room_below)
            .assuming_natural(&room_above)
    }

    /// What is left of this range in an integer of `bits` bits.
    pub(super) fn truncated(mut self, bits: u32) -> Option<Self> {
        let limit = 1 << (bits.min(63) - 1);
        let fits = |end: &Expr| {
            is_at_most(&Expr::Const(-limit), end) && is_at_most(end, &Expr::Const(limit - 1))
        };
        if bits == 1 {
            None
        } else if self.low.as_ref().is_some_and(fits) && self.high.as_ref().is_some_and(fits) {
            Some(self)
        } else if let Some(value) = self.as_point() {
            Some(Self::point(wrapped(value.clone(), bits)))
        } else {
            self.may_wrap = true;
            (bits >= 32).then_some(self)
        }
    }

    /// A range with these ends that is worked out from this one and `other`.
    pub(super) fn with(&self, other: &Self, low: End, high: End) -> Self {
        // One iteration can reach an end of both if they depend on different counters.
        let tight_in = match (&self.tight_in, &other.tight_in) {
            (Some(ours), Some(theirs)) if ours.iter().all(|it| !theirs.contains(it)) => {
                Some(ours.iter().chain(theirs).copied().collect())
            }
            _ => None,
        };
        let more = other.assumes.iter().filter(|it| !self.assumes.contains(it));
        Self {
            low,
            high,
            tight_in,
            may_wrap: self.may_wrap || other.may_wrap,
            assumes: self.assumes.iter().chain(more).cloned().collect(),
        }
    }

    /// This range as an outer bound only.
    pub(super) fn loose(mut self) -> Self {
        self.tight_in = None;
        self
    }

    pub(super) fn hull(&self, other: &Self) -> Self {
        let low = both(&self.low, &other.low, min);
        let high = both(&self.high, &other.high, max);
        self.with(other, low, high).loose()
    }

    pub(super) fn intersection(&self, other: &Self) -> Self {
        let low = either(&self.low, &other.low, max);
        let high = either(&self.high, &other.high, min);
        self.with(other, low, high).loose()
    }

    /// The range of a function that rises with both its operands.
    fn rising(&self, other: &Self, function: impl Fn(&Expr, &Expr) -> Expr) -> Self {
        let low = both(&self.low, &other.low, &function);
        let high = both(&self.high, &other.high, &function);
        self.with(other, low, high)
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        self.rising(other, add)
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        let low = both(&self.low, &other.high, sub);
        let high = both(&self.high, &other.low, sub);
        self.with(other, low, high)
    }

    fn times(&self, other: &Self) -> Self {
        if self.as_point().is_some() && other.as_point().is_none() {
            return other.times(self);
        }
        let product = self.rising(other, mul);
        match other.as_point() {
            Some(factor) if is_natural(factor) => product,
            // A negative factor exchanges the ends.
            Some(_) => {
                let low = both(&product.low, &product.high, min);
                let high = both(&product.low, &product.high, max);
                product.with_ends(low, high)
            }
            None => product
                .assuming_all_natural([self, other])
                .unwrap_or_default(),
        }
    }

    /// The range of a signed operation, as if its result had all the bits that it needs.
    pub(super) fn signed(self, operation: BinaryOp, rhs: Self) -> Option<Self> {
        Some(match (operation, rhs.as_point()) {
            (BinaryOp::Add, _) => self.plus(&rhs),
            (BinaryOp::Sub, _) => self.minus(&rhs),
            (BinaryOp::Mul, _) => self.times(&rhs),
            (BinaryOp::Shl, Some(&Expr::Const(by @ 0..62))) => {
                self.times(&Self::point(Expr::Const(1 << by)))
            }
            _ => self
                .unwrapped()
                .of_whole_values(operation, &rhs.unwrapped())?,
        })
    }

    /// The range of the unsigned counterpart of `operation`.
    pub(super) fn unsigned(self, operation: BinaryOp, rhs: Self) -> Option<Self> {
        let lhs = self.unwrapped();
        let rhs = rhs.unwrapped();
        let are_points = lhs.as_point().is_some() && rhs.as_point().is_some();
        match operation {
            BinaryOp::Rem if !are_points => rhs.as_ceiling(0),
            BinaryOp::Min if !are_points => rhs.as_ceiling(1),
            _ => lhs
                .of_whole_values(operation, &rhs)?
                .assuming_all_natural([&lhs, &rhs]),
        }
    }

    /// The range of an operation that stays from 0 to below `self + slack`, whatever its other
    /// operand is.
    fn as_ceiling(&self, slack: i64) -> Option<Self> {
        let mut result = Self::from_zero_below(&offset(self.high.as_ref()?, slack));
        result.assumes = self.assumes.clone();
        Some(result.assuming_natural(self.low.as_ref()?))
    }

    /// The range of an operation that needs more than the low bits. Neither operand may wrap.
    fn of_whole_values(&self, operation: BinaryOp, rhs: &Self) -> Option<Self> {
        let apply = |a: &Expr, b: &Expr| Expr::binary(operation, a.clone(), b.clone());
        if let (Some(a), Some(b)) = (self.as_point(), rhs.as_point()) {
            return Some(Self::point(apply(a, b)));
        }
        match operation {
            BinaryOp::And => rhs.as_ceiling(1),
            BinaryOp::Min => {
                let high = either(&self.high, &rhs.high, min);
                Some(self.with(rhs, both(&self.low, &rhs.low, min), high))
            }
            BinaryOp::Max => {
                let low = either(&self.low, &rhs.low, max);
                Some(self.with(rhs, low, both(&self.high, &rhs.high, max)))
            }
            BinaryOp::Div | BinaryOp::CeilDiv | BinaryOp::FloorDiv | BinaryOp::Shr => {
                let by = rhs.as_point()?;
                Some(self.rising(rhs, apply).assuming_natural(by))
            }
            BinaryOp::Rem => {
                let high = either(&self.high, &shifted(&rhs.high, -1), min);
                let result = self.with(rhs, Some(Expr::Const(0)), high).loose();
                result.assuming_all_natural([self, rhs])
            }
            _ => None,
        }
    }

    /// Whether the runtime could evaluate the range at every launch without much cost.
    pub(super) fn is_affordable(&self) -> bool {
        let assumed: usize = self.assumes.iter().map(size).sum();
        let mut ends = self.low.iter().chain(&self.high);
        assumed <= MAX_NODES && ends.all(|end| size(end) <= MAX_NODES)
    }
}

pub(super) fn shifted(end: &End, by: i64) -> End {
    end.as_ref().map(|end| offset(end, by))
}

/// Combines two ends, where the result needs both.
fn both(a: &End, b: &End, combine: impl Fn(&Expr, &Expr) -> Expr) -> End {
    Some(combine(a.as_ref()?, b.as_ref()?))
}

/// Combines two ends, where each alone is a bound of the result.
fn either(a: &End, b: &End, combine: impl Fn(&Expr, &Expr) -> Expr) -> End {
    both(a, b, combine).or_else(|| a.as_ref().or(b.as_ref()).cloned())
}
