//! A typed view of the ops that read or write one place in a memref.

use super::{ATOMIC_RMW, GENERIC_ATOMIC_RMW, LOAD, STORE};
use crate::dialects::gangplank::COMPARE_EXCHANGE;
use crate::dialects::{gpu, vector};
use crate::{Ir, Op, Value};

/// A load, store or atomic update of one element, or a `vector.load` or `vector.store` that starts
/// at one.
///
/// All have the same operands: the stored value if there is one, the memref, and a subscript for
/// each dimension. So have the loads and stores of matrices, which can be viewed as one too.
#[derive(Clone, Copy, Debug)]
pub struct Access(pub Op);

impl Access {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        matches!(
            ir.kind(op),
            LOAD | STORE | ATOMIC_RMW | GENERIC_ATOMIC_RMW | vector::LOAD | vector::STORE
        )
        .then_some(Self(op))
    }

    /// Like [`of`](Self::of), but also takes a `gangplank.compare_exchange`, which has two values
    /// before its memref.
    pub fn of_any(ir: &Ir, op: Op) -> Option<Self> {
        Self::of(ir, op).or((ir.kind(op) == COMPARE_EXCHANGE).then_some(Self(op)))
    }

    /// The value that is stored, or that an atomic combines with the element.
    pub fn stored(self, ir: &Ir) -> Option<Value> {
        ir.operands(self.0)[..self.memref_number(ir)]
            .last()
            .copied()
    }

    pub fn memref(self, ir: &Ir) -> Value {
        ir.operand(self.0, self.memref_number(ir))
    }

    pub fn indices(self, ir: &Ir) -> &[Value] {
        &ir.operands(self.0)[self.memref_number(ir) + 1..]
    }

    /// Points the access at another element.
    pub fn set_place(self, ir: &mut Ir, memref: Value, indices: &[Value]) {
        let values = &ir.operands(self.0)[..self.memref_number(ir)];
        ir.set_operands(self.0, &[values, &[memref], indices].concat());
    }

    /// The lane count of a one-dimensional `vector.load` or `vector.store`.
    pub fn lanes(ir: &Ir, op: Op) -> Option<i64> {
        let value = match ir.kind(op) {
            vector::LOAD => ir.result(op),
            vector::STORE => ir.operand(op, 0),
            _ => return None,
        };
        if let [lanes] = *ir.ty(value).as_vector()?.shape {
            Some(lanes)
        } else {
            None
        }
    }

    fn memref_number(self, ir: &Ir) -> usize {
        match ir.kind(self.0) {
            COMPARE_EXCHANGE => 2,
            STORE | ATOMIC_RMW | vector::STORE | gpu::SUBGROUP_MMA_STORE_MATRIX => 1,
            _ => 0,
        }
    }
}
