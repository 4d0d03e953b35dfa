//! Taking out of a compute construct what only the host can look up: globals, and the targets of
//! pointers.

use gangplank_frontend::dialects::{Dialect, affine, memref};
use gangplank_frontend::enums::{AddressSpace, FromAttr};
use gangplank_frontend::{Op, Position, Result, Traits, Type, Value};

use super::Construct;
use super::clause::holds_pointers;

/// Whether it is of memory that a block or a thread has to itself.
pub(super) fn is_on_chip(ty: Type) -> bool {
    let space = ty
        .as_memref()
        .and_then(|ty| AddressSpace::from_attr(ty.space.as_ref()?));
    matches!(space, Some(AddressSpace::Workgroup | AddressSpace::Private))
}

impl Construct<'_> {
    /// Gives one value for each global that may change.
    pub(super) fn hoist_globals(&mut self) -> Vec<Value> {
        let ir = &mut *self.ir;
        let mut hoisted: Vec<Op> = Vec::new();
        for op in ir.collect(self.op, |op| ir.kind(op) == memref::GET_GLOBAL) {
            let global = self.symbols.resolve(ir, op, "name");
            let is_constant = global.is_none_or(|global| ir.attr(global, "constant").is_some());
            if is_constant || is_on_chip(ir.ty(ir.result(op))) {
                continue;
            }
            let is_same = |&&other: &&Op| ir.attr(other, "name") == ir.attr(op, "name");
            match hoisted.iter().find(is_same) {
                Some(&other) => ir.replace(op, &[ir.result(other)]),
                None => {
                    ir.place(op, Position::Before(self.op));
                    hoisted.push(op);
                }
            }
        }
        hoisted.into_iter().map(|op| ir.result(op)).collect()
    }

    /// Device memory holds no pointers, so the host follows them at the launch. Gives their
    /// targets.
    pub(super) fn hoist_pointers(&mut self) -> Result<Vec<Value>> {
        let mut targets = Vec::new();
        let is_pointers = |&operand: &Value| holds_pointers(self.ir.ty(operand));
        let takes_pointers = |op| self.ir.operands(op).iter().any(is_pointers);
        for op in self.ir.collect(self.op, takes_pointers) {
            let ir = &*self.ir;
            let is_outside = |&operand: &Value| {
                holds_pointers(ir.ty(operand)) && !ir.is_defined_inside(operand, self.op)
            };
            if !ir.operands(op).iter().any(is_outside) {
                continue;
            }
            let is_load = matches!(ir.kind(op), memref::LOAD | affine::LOAD);
            if !is_load && ir.kind(op) != memref::DIM && !ir.has(op, Traits::VIEW) {
                let message = "needs a memref of memrefs on the device, whose memory holds no \
                               pointers";
                let error = ir.op_error(op, message);
                return Err(error.with_help("a compute construct may only load from one"));
            }
            if !self.hoist(op) {
                let message = "picks a memref by an index that is only known on the device";
                let help = "launch once for each memref, or put their data in one array";
                return Err(self.ir.op_error(op, message).with_help(help));
            }
            targets.extend(is_load.then(|| self.ir.result(op)));
        }
        Ok(targets)
    }

    /// Moves `op` before the construct, with the pure ops that it needs. False if it needs any
    /// other.
    fn hoist(&mut self, op: Op) -> bool {
        let mut pending = vec![op];
        while let Some(&next) = pending.last() {
            let is_inner = |&&operand: &&Value| self.ir.is_defined_inside(operand, self.op);
            let Some(&inner) = self.ir.operands(next).iter().find(is_inner) else {
                self.ir.place(next, Position::Before(self.op));
                pending.pop();
                continue;
            };
            let is_portable = |&op: &Op| {
                let dialects = [Dialect::Affine, Dialect::Arith, Dialect::Index];
                self.ir.has(op, Traits::PURE) && dialects.contains(&self.ir.kind(op).dialect())
            };
            let Some(source) = self.ir.defining_op(inner).filter(is_portable) else {
                return false;
            };
            pending.push(source);
        }
        true
    }
}
