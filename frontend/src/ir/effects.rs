//! What running an op can do, from the traits in its row.

use super::{Ir, Op, Value};
use crate::Traits;
use crate::op_def::AccessKind;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u8 {
        const READS = 1 << 0;
        const WRITES = 1 << 1;
        const ALLOCATES = 1 << 2;
        /// It must not run where the program would not have run it.
        const UNSPECULATABLE = 1 << 3;
        /// It synchronizes threads.
        const CONVERGES = 1 << 4;
        /// It may touch memory that none of its operands names, print, or end the program.
        const UNKNOWN = 1 << 5;
    }
}

impl Effects {
    /// Whether the op only computes its results, so that it may be repeated or dropped. It may still
    /// be unsafe to run where the program would not have run it, as a division is.
    pub fn is_pure(self) -> bool {
        self.difference(Self::UNSPECULATABLE).is_empty()
    }
}

impl Ir {
    /// The memrefs that `op` itself touches.
    pub fn accesses(&self, op: Op) -> impl Iterator<Item = (AccessKind, Value)> {
        let accesses = self.kind(op).def().accesses.iter();
        accesses.flat_map(move |&(access, field)| {
            self.operand_group(op, field)
                .iter()
                .map(move |&value| (access, value))
        })
    }

    /// The effects of `op` without those of the ops inside it.
    #[inline]
    pub fn own_effects(&self, op: Op) -> Effects {
        if self.has(op, Traits::PURE) {
            Effects::empty()
        } else {
            self.impure_effects(op)
        }
    }

    fn impure_effects(&self, op: Op) -> Effects {
        let def = self.kind(op).def();
        let mut effects = Effects::UNSPECULATABLE;
        effects.set(Effects::ALLOCATES, def.traits.contains(Traits::ALLOCATES));
        if def.traits.contains(Traits::CONVERGENT) {
            effects |= Effects::CONVERGES | Effects::READS | Effects::WRITES;
        } else if !def.traits.contains(Traits::KNOWN_EFFECTS) {
            effects |= Effects::UNKNOWN | Effects::READS | Effects::WRITES;
        }
        def.accesses
            .iter()
            .fold(effects, |effects, (access, _)| match access {
                AccessKind::Read => effects | Effects::READS,
                AccessKind::Write | AccessKind::Free => effects | Effects::WRITES,
                AccessKind::Update => effects | Effects::READS | Effects::WRITES,
            })
    }

    pub fn effects(&self, op: Op) -> Effects {
        let mut effects = self.own_effects(op);
        self.walk(op, &mut |inner| effects |= self.own_effects(inner));
        effects
    }

    /// The memref behind any chain of views.
    pub fn view_root(&self, mut memref: Value) -> Value {
        while let Some(view) = self
            .defining_op(memref)
            .filter(|&op| self.has(op, Traits::VIEW))
        {
            memref = self.operand(view, 0);
        }
        memref
    }
}
