//! Use lists: the operands that hold a value are linked together, so adding or dropping a use takes
//! constant time.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, entity_impl};

use super::{Ir, Op, Run, Value};

/// A position in the operand pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot(u32);
entity_impl!(Slot);

#[derive(Clone, Copy)]
pub(super) struct UseLink {
    owner: Op,
    previous: PackedOption<Slot>,
    next: PackedOption<Slot>,
}

/// Operand number `index` of `op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub op: Op,
    pub index: usize,
}

impl Ir {
    /// In no particular order.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        let first = self.values[value].first_use.expand();
        std::iter::successors(first, |slot| self.links[slot.index()].next.expand())
            .map(|slot| self.use_at(slot))
    }

    /// An op appears once for each operand that holds `value`.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Op> {
        self.uses(value).map(|found| found.op)
    }

    /// The uses by ops inside `owner`, in time that doesn't depend on how many there are elsewhere.
    pub fn uses_inside(&self, value: Value, owner: Op) -> Vec<Use> {
        const FEW: usize = 64;
        if self.uses(value).nth(FEW).is_none() {
            return self
                .uses(value)
                .filter(|found| self.is_inside(found.op, owner))
                .collect();
        }
        let mut uses = Vec::new();
        self.walk(owner, &mut |op| {
            let indices = (0..)
                .zip(self.operands(op))
                .filter(|&(_, &operand)| operand == value);
            uses.extend(indices.map(|(index, _)| Use { op, index }));
        });
        uses
    }

    pub fn replace_uses_inside(&mut self, old: Value, new: Value, owner: Op) {
        for found in self.uses_inside(old, owner) {
            self.set_operand(found.op, found.index, new);
        }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use.is_some()
    }

    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        let slot = self.ops[op]
            .operands
            .ids()
            .nth(index)
            .expect("the op has this operand");
        self.retarget(Slot(slot), value);
    }

    /// Leaves `operandSegmentSizes` to the caller; [`Ir::set_operand_group`] keeps it right.
    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        self.drop_operands(op);
        self.ops[op].operands = Run::new(self.operands.len(), values.len());
        for &value in values {
            self.push_operand(op, value);
        }
    }

    /// Fills the next slot of the pool, which the run of `owner` must cover.
    pub(super) fn push_operand(&mut self, owner: Op, value: Value) {
        let slot = Slot::new(self.links.len());
        let next = std::mem::replace(&mut self.values[value].first_use, slot.into());
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = slot.into();
        }
        self.operands.push(value);
        self.links.push(UseLink {
            owner,
            previous: None.into(),
            next,
        });
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        self.replace_uses_if(old, new, |_, _| true);
    }

    pub fn replace_uses_if(
        &mut self,
        old: Value,
        new: Value,
        mut chosen: impl FnMut(&Self, Use) -> bool,
    ) {
        let mut next = self.values[old].first_use.expand();
        while let Some(slot) = next {
            next = self.links[slot.index()].next.expand();
            if chosen(self, self.use_at(slot)) {
                self.retarget(slot, new);
            }
        }
    }

    pub(super) fn drop_operands(&mut self, op: Op) {
        for slot in std::mem::take(&mut self.ops[op].operands).ids() {
            self.unlink(Slot(slot));
        }
    }

    fn use_at(&self, slot: Slot) -> Use {
        let op = self.links[slot.index()].owner;
        Use {
            op,
            index: (slot.0 - self.ops[op].operands.start) as usize,
        }
    }

    fn retarget(&mut self, slot: Slot, value: Value) {
        self.unlink(slot);
        self.operands[slot.index()] = value;
        self.link(slot);
    }

    fn link(&mut self, slot: Slot) {
        let next = std::mem::replace(
            &mut self.values[self.operands[slot.index()]].first_use,
            slot.into(),
        );
        let link = &mut self.links[slot.index()];
        (link.previous, link.next) = (None.into(), next);
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = slot.into();
        }
    }

    fn unlink(&mut self, slot: Slot) {
        let UseLink { previous, next, .. } = self.links[slot.index()];
        match previous.expand() {
            Some(previous) => self.links[previous.index()].next = next,
            None => self.values[self.operands[slot.index()]].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = previous;
        }
    }
}
