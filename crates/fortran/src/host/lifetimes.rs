//! A mapping ends with its variable. Otherwise the next variable at that address would count as
//! present, and would have the old one's values on the device.

use gangplank_abi::entry;
use gangplank_frontend::dialects::func;
use gangplank_frontend::{Builder, Ir, Op, Result, Value};

use super::variable::Variable;
use super::{Host, build, components, scopes};
use crate::fir::{self, FirType, Types};
use crate::region::only_describes;

/// This routine frees what its first argument had, and gives that the memory of the second.
const MOVE_ALLOC: &str = "_FortranAMoveAlloc";
const ASSIGN: &str = "_FortranAAssign";
const FREEING_ROUTINES: [&str; 3] = [
    MOVE_ALLOC,
    "_FortranAAllocatableDeallocate",
    "_FortranAPointerDeallocate",
];
/// These routines free the allocatable components of their first argument.
const DESTROYING_ROUTINES: [&str; 9] = [
    MOVE_ALLOC,
    ASSIGN,
    "_FortranAAssignPolymorphic",
    "_FortranADestroy",
    "_FortranADestroyWithoutFinalization",
    "_FortranAAllocatableDeallocate",
    "_FortranAAllocatableDeallocatePolymorphic",
    "_FortranAPointerDeallocate",
    "_FortranAPointerDeallocatePolymorphic",
];

pub(super) fn calls_any(ir: &Ir, op: Op, prefixes: &[&str]) -> bool {
    fir::callee(ir, op)
        .is_some_and(|callee| prefixes.iter().any(|prefix| callee.starts_with(prefix)))
}

/// The `fir.declare`s of what `value` is a part or a target of, from the nearest.
pub(super) fn declarations(ir: &Ir, value: Value) -> impl Iterator<Item = Op> {
    let is_view = |op| only_describes(ir, op) || ir.kind(op) == fir::LOAD;
    let source = move |&op: &Op| match ir.operands(op) {
        &[first, ..] if is_view(op) => ir.defining_op(first),
        _ => None,
    };
    std::iter::successors(ir.defining_op(value), source).filter(|&op| ir.kind(op) == fir::DECLARE)
}

/// The descriptor of the allocatable that `op` assigns to, and so may reallocate.
fn assigned(ir: &Ir, op: Op, types: &Types) -> Option<Value> {
    if !calls_any(ir, op, &[ASSIGN]) {
        return None;
    }
    let typed = fir::made_from(ir, *ir.operands(op).first()?, fir::CONVERT)?;
    let ty = types.of(ir.ty(typed));
    matches!(ty, FirType::Ref(descriptor) if descriptor.is_allocatable()).then_some(typed)
}

/// The descriptor of what `op` deallocates.
pub(super) fn freed(ir: &Ir, op: Op) -> Option<Value> {
    let operand = *ir.operands(op).first()?;
    match ir.kind(op) {
        fir::FREEMEM => fir::made_from(ir, operand, fir::BOX_ADDR),
        _ => calls_any(ir, op, &FREEING_ROUTINES).then_some(operand),
    }
}

impl Host<'_> {
    pub(super) fn end_mappings(&mut self, ir: &mut Ir, module: Op) -> Result<()> {
        for (variable, exit) in scopes::ends(ir, module) {
            if !self.has_descriptor(ir, variable) {
                // No directive can map a variable whose size we can't tell.
                let _ = self.forget(&mut Builder::before(ir, exit), variable);
            }
        }
        let functions = ir.children(module).filter(|&op| ir.kind(op) == func::FUNC);
        let ops = functions.flat_map(|function| ir.collect(function, |_| true));
        for op in ops.collect::<Vec<_>>() {
            self.follow_components(&mut Builder::before(ir, op), op);
            if let Some(variable) = freed(ir, op) {
                self.forget(&mut Builder::before(ir, op), variable)?;
            }
            self.follow_memory(&mut Builder::before(ir, op), op);
        }
        Ok(())
    }

    /// Tells the runtime if `op` frees the components of a derived type.
    fn follow_components(&mut self, b: &mut Builder, op: Op) -> Option<()> {
        if !DESTROYING_ROUTINES.contains(&fir::callee(b, op)?) {
            return None;
        }
        let untyped = *b.operands(op).first()?;
        let typed = fir::made_from(b, untyped, fir::CONVERT)?;
        let layout = components::layout(self.types, b.ty(typed))?;
        let Ok(Variable::Described(descriptor)) = self.variable(b, untyped, &[]) else {
            return None;
        };
        let layout = self.calls.text(b, &layout);
        self.calls.call(b, entry::DESTROYING, [descriptor, layout]);
        b.position = b.after(op);
        self.calls.call(b, entry::DESTROYED, []);
        Some(())
    }

    /// Tells the runtime if `op` may give an allocatable other memory.
    fn follow_memory(&mut self, b: &mut Builder, op: Op) {
        if calls_any(b, op, &[MOVE_ALLOC])
            && let &[_, from, ..] = b.operands(op)
        {
            let from = build::word(b, from);
            self.calls.call(b, entry::MOVING, [from]);
        } else if let Some(descriptor) = assigned(b, op, self.types) {
            let descriptor = build::word(b, descriptor);
            let [first, bytes] =
                [entry::FIRST, entry::BYTES].map(|part| self.calls.value(b, part, [descriptor]));
            b.position = b.after(op);
            self.calls
                .call(b, entry::ASSIGNED, [descriptor, first, bytes]);
        }
    }

    pub(super) fn forget(&mut self, b: &mut Builder, variable: Value) -> Result<()> {
        match self.variable(b, variable, &[])? {
            Variable::Described(descriptor) => {
                self.calls.call(b, entry::DESCRIBED_FORGET, [descriptor])
            }
            Variable::Plain(array) => {
                let arguments = [array.address, array.bytes(b)];
                self.calls.call(b, entry::FORGET, arguments);
            }
        }
        Ok(())
    }
}
