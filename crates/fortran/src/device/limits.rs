//! The memory of a kernel is sized at its launch. A temporary as long as a section whose length
//! only the device knows gets the length of the array that the section is of.

use gangplank_frontend::Value;
use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;

use super::Translator;
use super::storage::{ASSUMED_SIZE, Sum};

impl Translator<'_> {
    /// Notes that a section of this `extent` lies along an axis of extent `whole`.
    pub(super) fn note_section(&mut self, extent: Value, whole: Value) {
        let is_assumed_size = matches!(self.e.constant(whole), Some(..0 | ASSUMED_SIZE));
        if !is_assumed_size
            && !self.e.is_known(extent)
            && let Some(limit) = self.limit(whole)
        {
            self.storage.limits.insert(self.sum(extent), limit);
        }
    }

    /// What to allocate for `size` elements. If that is a limit, it is checked at the emitter's
    /// position.
    pub(super) fn capacity(&mut self, size: Value) -> Value {
        let Some(limit) = self.limit(size).filter(|&limit| limit != size) else {
            return size;
        };
        let is_enough = self.e.compute(|b| b.cmpi(IntPredicate::Sle, size, limit));
        self.assert(
            is_enough,
            "a local array is longer than the array from which device code took its largest size",
        );
        limit
    }

    fn limit(&self, size: Value) -> Option<Value> {
        if self.e.is_known(size) {
            Some(size)
        } else {
            self.storage.limits.get(&self.sum(size)).copied()
        }
    }

    fn sum(&self, extent: Value) -> Sum {
        const MAX_STEPS: usize = 32;
        let ir = &self.e.ir;
        let mut sum = Sum::default();
        let mut open = vec![(extent, 1)];
        for _ in 0..MAX_STEPS {
            let Some((term, sign)) = open.pop() else {
                break;
            };
            let term = self.unclamped(term);
            let definition = ir
                .defining_op(term)
                .map(|op| (ir.kind(op), ir.operands(op)));
            match (ir.constant_int(term), definition) {
                (Some(constant), _) => sum.0 = sum.0.wrapping_add(constant.wrapping_mul(sign)),
                (_, Some((arith::ADDI, &[lhs, rhs]))) => open.extend([(lhs, sign), (rhs, sign)]),
                (_, Some((arith::SUBI, &[lhs, rhs]))) => open.extend([(lhs, sign), (rhs, -sign)]),
                _ => sum.1.push((term, sign)),
            }
        }
        sum.1.extend(open);
        sum.1.sort_unstable();
        sum
    }

    /// flang converts extents back and forth, and keeps them from being negative.
    fn unclamped(&self, value: Value) -> Value {
        let ir = &self.e.ir;
        let source = |&value: &Value| {
            let op = ir.defining_op(value)?;
            match (ir.kind(op), ir.operands(op)) {
                (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => Some(source),
                (arith::SELECT, &[_, source, zero]) | (arith::MAXSI, &[source, zero]) => {
                    (ir.constant_int(zero) == Some(0)).then_some(source)
                }
                _ => None,
            }
        };
        std::iter::successors(Some(value), source)
            .last()
            .unwrap_or(value)
    }
}
