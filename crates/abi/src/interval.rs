//! Interval arithmetic, shared by the compiler's range analysis and the guards checked at launch.

use crate::BinaryOp;

/// The signed 64-bit values from `low` to `high`, inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const ANY: Self = Self::new(i64::MIN, i64::MAX);
    pub const I32: Self = Self::new(i32::MIN as i64, i32::MAX as i64);
    /// The values that mean the same as signed and as unsigned 32-bit integers.
    pub const U31: Self = Self::new(0, i32::MAX as i64);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i64) -> Self {
        Self::new(value, value)
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// An interval that holds `op(a, b)` for all `a` in `self` and `b` in `rhs` where it is
    /// defined.
    pub fn apply(self, op: BinaryOp, rhs: Self) -> Self {
        match op {
            BinaryOp::Add => self.corners(rhs, i64::checked_add),
            BinaryOp::Sub => self.corners(rhs, i64::checked_sub),
            BinaryOp::Mul => self.corners(rhs, i64::checked_mul),
            BinaryOp::Min => Self::new(self.low.min(rhs.low), self.high.min(rhs.high)),
            BinaryOp::Max => Self::new(self.low.max(rhs.low), self.high.max(rhs.high)),
            BinaryOp::Div | BinaryOp::CeilDiv | BinaryOp::FloorDiv if rhs.low >= 0 => self
                .corners(Self::new(rhs.low.max(1), rhs.high.max(1)), |a, b| {
                    op.apply(a, b)
                }),
            BinaryOp::Div | BinaryOp::CeilDiv | BinaryOp::FloorDiv => {
                self.hull(Self::point(0).apply(BinaryOp::Sub, self))
            }
            BinaryOp::Rem => {
                let largest =
                    (rhs.low.unsigned_abs().max(rhs.high.unsigned_abs()).max(1) - 1) as i64;
                Self::new(self.low.clamp(-largest, 0), self.high.clamp(0, largest))
            }
            BinaryOp::And => match (self.low >= 0, rhs.low >= 0) {
                (true, true) => Self::new(0, self.high.min(rhs.high)),
                (true, false) => Self::new(0, self.high),
                (false, true) => Self::new(0, rhs.high),
                (false, false) => self.same_width(rhs),
            },
            BinaryOp::Or | BinaryOp::Xor => self.same_width(rhs),
            BinaryOp::Shl | BinaryOp::Shr if !Self::new(0, 62).contains(rhs) => {
                if op == BinaryOp::Shr {
                    self.hull(Self::point(0))
                } else {
                    Self::ANY
                }
            }
            BinaryOp::Shl => self.corners(rhs, |a, b| a.checked_mul(1 << b)),
            BinaryOp::Shr => self.corners(rhs, |a, b| Some(a >> b)),
            BinaryOp::Eq | BinaryOp::Lt | BinaryOp::Le => Self::new(0, 1),
        }
    }

    /// The range of a function that is monotonic in each operand; `None` is an overflow.
    fn corners(self, rhs: Self, f: impl Fn(i64, i64) -> Option<i64>) -> Self {
        let corner = |a, b| f(a, b).map_or(Self::ANY, Self::point);
        let low = corner(self.low, rhs.low).hull(corner(self.low, rhs.high));
        low.hull(corner(self.high, rhs.low))
            .hull(corner(self.high, rhs.high))
    }

    /// All values with no more significant bits than some value of either interval.
    fn same_width(self, rhs: Self) -> Self {
        let both = self.hull(rhs);
        let magnitude = both.high.max(!both.low).max(0);
        let high = i64::MAX >> (magnitude.leading_zeros() - 1);
        Self::new(if both.low < 0 { !high } else { 0 }, high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_the_computed_interval() {
        let edges = [
            i64::MIN,
            -(1 << 32),
            -9,
            -2,
            -1,
            0,
            1,
            2,
            5,
            62,
            63,
            1 << 31,
            i64::MAX,
        ];
        let spans =
            || (0..edges.len()).flat_map(|low| (low..edges.len()).map(move |high| (low, high)));
        for op in BinaryOp::ALL {
            for ((a0, a1), (b0, b1)) in spans().flat_map(|a| spans().map(move |b| (a, b))) {
                let range = Interval::new(edges[a0], edges[a1])
                    .apply(op, Interval::new(edges[b0], edges[b1]));
                for (&a, &b) in edges[a0..=a1]
                    .iter()
                    .flat_map(|a| edges[b0..=b1].iter().map(move |b| (a, b)))
                {
                    if let Some(value) = op.apply(a, b) {
                        assert!(
                            range.contains(Interval::point(value)),
                            "{op:?}({a}, {b}) is outside {range:?}"
                        );
                    }
                }
            }
        }
    }
}
