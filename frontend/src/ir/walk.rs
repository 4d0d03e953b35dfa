//! Traversals up and down the nesting.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Ir, Op, Value};

impl Ir {
    /// The ops directly inside the regions of `op`.
    pub fn children(&self, op: Op) -> impl Iterator<Item = Op> {
        self.regions(op)
            .flat_map(|region| self.blocks(region))
            .flat_map(|&block| self.ops(block))
    }

    /// Calls `visit` on each op inside `op`, at any depth, in the order of the text.
    pub fn walk(&self, op: Op, visit: &mut impl FnMut(Op)) {
        self.find(op, &mut |inner| {
            visit(inner);
            false
        });
    }

    /// The first op inside `op` that is `wanted`.
    pub fn find(&self, op: Op, wanted: &mut impl FnMut(Op) -> bool) -> Option<Op> {
        for region in self.regions(op) {
            for &block in self.blocks(region) {
                for child in self.ops(block) {
                    if wanted(child) {
                        return Some(child);
                    }
                    if self.regions(child).len() != 0
                        && let Some(found) = self.find(child, wanted)
                    {
                        return Some(found);
                    }
                }
            }
        }
        None
    }

    /// Whether any op inside `op`, at any depth, is `wanted`.
    pub fn any_inside(&self, op: Op, mut wanted: impl FnMut(Op) -> bool) -> bool {
        self.find(op, &mut wanted).is_some()
    }

    /// The ops inside `op` that are `wanted`, in the order of the text: a list to rewrite from.
    pub fn collect(&self, op: Op, mut wanted: impl FnMut(Op) -> bool) -> Vec<Op> {
        let mut found = Vec::new();
        self.walk(op, &mut |inner| {
            if wanted(inner) {
                found.push(inner);
            }
        });
        found
    }

    /// The ops that follow `op` in its block, from the nearest onwards.
    pub fn ops_after(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.next_op(op), |&op| self.next_op(op))
    }

    /// The ops that precede `op` in its block, from the nearest backwards.
    pub fn ops_before(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.previous_op(op), |&op| self.previous_op(op))
    }

    /// The ops around `op`, from the nearest outwards.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(self.parent_op(op), |&op| self.parent_op(op))
    }

    pub fn self_and_ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::once(op).chain(self.ancestors(op))
    }

    pub fn is_inside(&self, op: Op, outer: Op) -> bool {
        self.ancestors(op).any(|ancestor| ancestor == outer)
    }

    pub fn is_defined_inside(&self, value: Value, outer: Op) -> bool {
        let owner = self
            .defining_block(value)
            .and_then(|block| self.block_owner(block));
        owner.is_some_and(|owner| owner == outer || self.is_inside(owner, outer))
    }

    /// The values from outside that the regions of `op` use, in order of first use.
    pub fn captures(&self, op: Op) -> Vec<Value> {
        let mut captured = IndexSet::with_hasher(FxBuildHasher);
        self.walk(op, &mut |inner| {
            // Most operands are made in their user's block, which spares the climb to `op`.
            let is_captured = |&&value: &&Value| {
                self.defining_block(value) != self.parent_block(inner)
                    && !self.is_defined_inside(value, op)
            };
            captured.extend(self.operands(inner).iter().filter(is_captured));
        });
        captured.into_iter().collect()
    }
}
