//! What one block owns, and until when. A tensor and its reshapes share a buffer, so all are known
//! here by their [`root`].

use std::collections::BTreeSet;

use gangplank_frontend::{Ir, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tensors::generate::{Generate, root};

pub(super) struct Scope {
    ops: Vec<Op>,
    /// The number of the last op of the block that uses a value, itself or by an op inside it.
    last_use: FxHashMap<Value, usize>,
    /// Each with the number of the first op that no longer needs it.
    owned: BTreeSet<(usize, Value)>,
}

impl Scope {
    /// What a `deferred` op reads is read only when its result is.
    pub(super) fn new(ir: &Ir, ops: &[Op], deferred: &FxHashSet<Generate>) -> Self {
        let mut last_use = FxHashMap::default();
        for (number, &op) in ops.iter().enumerate() {
            let mut used = [ir.operands(op), &ir.captures(op)].concat();
            while let Some(value) = used.pop() {
                last_use.insert(root(ir, value), number);
                if let Some(source) = Generate::defining(ir, value)
                    && deferred.contains(&source)
                {
                    used.extend(ir.captures(source.0));
                }
            }
        }
        Self {
            ops: ops.to_vec(),
            last_use,
            owned: BTreeSet::new(),
        }
    }

    fn end_of(&self, tensor: Value) -> usize {
        self.last_use.get(&tensor).map_or(0, |last| last + 1)
    }

    pub(super) fn last_user(&self, tensor: Value) -> Option<Op> {
        self.last_use.get(&tensor).map(|&number| self.ops[number])
    }

    pub(super) fn own(&mut self, tensor: Value) {
        self.owned.insert((self.end_of(tensor), tensor));
    }

    /// Has a buffer freed only when the block ends.
    pub(super) fn own_to_the_end(&mut self, buffer: Value) {
        self.owned.insert((usize::MAX, buffer));
    }

    /// Whether the block owns `tensor`, and has no use for it after `op`.
    pub(super) fn can_give_up(&self, tensor: Value, op: Op) -> bool {
        self.last_user(tensor) == Some(op) && self.owned.contains(&(self.end_of(tensor), tensor))
    }

    /// Leaves `tensor` to `op` if the block [can](Self::can_give_up), and says whether it did.
    pub(super) fn give_up(&mut self, tensor: Value, op: Op) -> bool {
        self.can_give_up(tensor, op) && self.owned.remove(&(self.end_of(tensor), tensor))
    }

    /// What is to be freed before the op of this number.
    pub(super) fn release_dead(&mut self, number: usize) -> Vec<Value> {
        let mut dead = Vec::new();
        while let Some(&(end, tensor)) = self.owned.first()
            && end <= number
        {
            self.owned.pop_first();
            dead.push(tensor);
        }
        dead
    }

    pub(super) fn release_all(&mut self) -> Vec<Value> {
        self.release_dead(usize::MAX)
    }
}
