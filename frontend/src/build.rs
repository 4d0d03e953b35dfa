//! The one way that passes create ops.

mod arith;
mod composite;
mod control;
mod kernel;
mod loops;
mod memory;

use std::ops::{Deref, DerefMut};

use crate::{Block, Ir, Loc, Mapping, NewOp, Op, OpKind, Position, Type, Value};

/// Inserts ops at a position, each after the last, with one location. It derefs to the [`Ir`].
pub struct Builder<'a> {
    ir: &'a mut Ir,
    pub position: Position,
    pub loc: Loc,
}

impl<'a> Builder<'a> {
    pub fn new(ir: &'a mut Ir, position: Position, loc: Loc) -> Self {
        Self { ir, position, loc }
    }

    /// For ops that take the place of `op`, and so its location.
    pub fn before(ir: &'a mut Ir, op: Op) -> Self {
        let loc = ir.loc(op);
        Self::new(ir, Position::Before(op), loc)
    }

    /// A builder for another position, with the same location.
    pub fn at(&mut self, position: Position) -> Builder<'_> {
        Builder::new(self.ir, position, self.loc)
    }

    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        self.at(Position::End(block))
    }

    pub fn insert(&mut self, new: NewOp) -> Op {
        let op = self.ir.create(new, self.loc);
        self.ir.place(op, self.position);
        op
    }

    /// Inserts an op and gives its first result.
    pub fn value(&mut self, new: NewOp) -> Value {
        let op = self.insert(new);
        self.result(op)
    }

    /// An op with one result and no attributes.
    pub fn op(&mut self, kind: OpKind, operands: &[Value], result: Type) -> Value {
        let op = self.ir.create_plain(kind, operands, Some(result), self.loc);
        self.ir.place(op, self.position);
        self.result(op)
    }

    /// An op with no result and no attributes, such as a terminator.
    pub fn statement(&mut self, kind: OpKind, operands: &[Value]) -> Op {
        let op = self.ir.create_plain(kind, operands, None, self.loc);
        self.ir.place(op, self.position);
        op
    }

    /// Moves an op that exists to where the next one would be built.
    pub fn move_here(&mut self, op: Op) {
        self.ir.place(op, self.position);
    }

    pub fn copy(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        self.ir.clone_op(op, mapping, self.position)
    }

    /// Copies the ops of `block` but its terminator, with `arguments` for its own, and gives what
    /// it yields.
    pub fn copy_block(
        &mut self,
        block: Block,
        arguments: &[Value],
        mapping: &mut Mapping,
    ) -> crate::Values {
        mapping.extend(
            self.arguments(block).iter().copied(),
            arguments.iter().copied(),
        );
        let terminator = self.terminator(block);
        let mut next = self.first_op(block);
        while let Some(op) = next.filter(|&op| op != terminator) {
            next = self.next_op(op);
            self.copy(op, mapping);
        }
        mapping.get_all(self.operands(terminator))
    }
}

impl Deref for Builder<'_> {
    type Target = Ir;

    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Ir {
        self.ir
    }
}
