//! A mapping ends with its variable. Otherwise the next variable at that address would count as present, and would
//! have the old one's values on the device.

use gangplank_frontend::dialects::{acc, func, omp};
use gangplank_frontend::{Builder, Ir, Op, Result, Value};
use indexmap::IndexSet;

use super::variable::Variable;
use super::{Host, build, clauses};
use crate::fir;
use crate::region::only_describes;

const ENTERING_ROUTINES: [&str; 2] = ["gangplank_acc_copyin", "gangplank_acc_create"];
/// It frees what its first argument had, and gives that the memory of the second.
const MOVE_ALLOC: &str = "_FortranAMoveAlloc";
const ASSIGN: &str = "_FortranAAssign";
const FREEING_ROUTINES: [&str; 3] = [MOVE_ALLOC, "_FortranAAllocatableDeallocate", "_FortranAPointerDeallocate"];

pub(super) fn calls_any(ir: &Ir, op: Op, prefixes: &[&str]) -> bool {
    fir::symbol(ir, op, "callee").is_some_and(|callee| prefixes.iter().any(|prefix| callee.starts_with(prefix)))
}

/// What `op` maps until further notice.
fn entered(ir: &Ir, op: Op) -> Vec<Value> {
    match ir.kind(op) {
        acc::ENTER_DATA => clauses(ir, op, "dataClauseOperands"),
        omp::TARGET_ENTER_DATA => clauses(ir, op, "map_vars"),
        _ if calls_any(ir, op, &ENTERING_ROUTINES) => ir.operands(op).iter().take(1).copied().collect(),
        _ => Vec::new(),
    }
}

/// The `fir.declare`s of what `value` is a part or a target of, from the nearest.
pub(super) fn declarations(ir: &Ir, value: Value) -> impl Iterator<Item = Op> {
    let is_view = |op| only_describes(ir, op) || ir.name(op) == "fir.load";
    let source = move |&op: &Op| ir.defining_op(*ir.operands(op).first().filter(|_| is_view(op))?);
    std::iter::successors(ir.defining_op(value), source).filter(|&op| ir.name(op) == "fir.declare")
}

/// The variable on the stack of `function` that `value` is a part of.
fn local_variable(ir: &Ir, function: Op, value: Value) -> Option<Value> {
    let source = |&op: &Op| ir.defining_op(*ir.operands(op).first().filter(|_| only_describes(ir, op))?);
    let is_local = |&op: &Op| {
        ir.name(op) == "fir.declare"
            && ir.parent_block(op) == Some(ir.body(function))
            && fir::defined_by(ir, ir.operand(op, 0), "fir.alloca").is_some()
    };
    std::iter::successors(ir.defining_op(value), source).find(is_local).map(|declare| ir.result(declare))
}

/// The descriptor of the allocatable that `op` assigns to, and so may reallocate.
fn assigned(ir: &Ir, op: Op) -> Option<Value> {
    let descriptor = *ir.operands(op).first().filter(|_| calls_any(ir, op, &[ASSIGN]))?;
    let typed = ir.operand(fir::defined_by(ir, descriptor, "fir.convert")?, 0);
    let ty = ir.ty(typed).to_string();
    ["!fir.ref<!fir.box<!fir.heap<", "!fir.ref<!fir.class<!fir.heap<"]
        .iter()
        .any(|it| ty.starts_with(it))
        .then_some(typed)
}

/// The descriptor of what `op` deallocates.
fn freed(ir: &Ir, op: Op) -> Option<Value> {
    let operand = *ir.operands(op).first()?;
    match ir.name(op) {
        "fir.freemem" => fir::defined_by(ir, operand, "fir.box_addr").map(|address| ir.operand(address, 0)),
        _ => calls_any(ir, op, &FREEING_ROUTINES).then_some(operand),
    }
}

impl Host<'_> {
    pub(super) fn end_mappings(&mut self, ir: &mut Ir, module: Op) -> Result<()> {
        for function in ir.children(module).filter(|&op| ir.kind(op) == func::FUNC).collect::<Vec<_>>() {
            let ops = ir.collect(function, |_| true);
            let mapped = ops.iter().flat_map(|&op| entered(ir, op));
            let locals: IndexSet<Value> = mapped.filter_map(|value| local_variable(ir, function, value)).collect();
            for op in ops {
                let is_return = ir.kind(op) == func::RETURN;
                let ending = locals.iter().copied().filter(|&local| is_return && !self.has_descriptor(ir, local));
                for variable in ending.chain(freed(ir, op)).collect::<Vec<_>>() {
                    self.forget(&mut Builder::before(ir, op), variable)?;
                }
                self.follow_memory(&mut Builder::before(ir, op), op);
            }
        }
        Ok(())
    }

    /// Tells the runtime if `op` may give an allocatable other memory.
    fn follow_memory(&mut self, b: &mut Builder, op: Op) {
        if calls_any(b, op, &[MOVE_ALLOC]) {
            let from = b.operand(op, 1);
            let from = build::word(b, from);
            self.calls.call(b, "moving", &[from]);
        } else if let Some(descriptor) = assigned(b, op) {
            let descriptor = build::word(b, descriptor);
            let [first, bytes] = ["first", "bytes"].map(|part| self.calls.value(b, part, &[descriptor]));
            b.position = b.after(op);
            self.calls.call(b, "assigned", &[descriptor, first, bytes]);
        }
    }

    pub(super) fn forget(&mut self, b: &mut Builder, variable: Value) -> Result<()> {
        match self.variable(b, variable, &[])? {
            Variable::Described(descriptor) => self.calls.call(b, "described_forget", &[descriptor]),
            Variable::Plain { address, element_bytes, extents } => {
                let bytes = extents.into_iter().fold(element_bytes, |bytes, extent| b.mul(bytes, extent));
                self.calls.call(b, "forget", &[address, bytes]);
            }
        }
        Ok(())
    }
}
