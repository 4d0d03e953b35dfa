//! The names under which a bundle lists its offloads.
//!
//! The first offload of a function is named after it. An application that launches that name
//! expects all that the function does. So where the function does more, as with a loop around the
//! launch, the offload is `NAME_0` instead, and launching `NAME` is an error that says to call it.

use std::collections::HashSet;

use gangplank_frontend::dialects::{func, gangplank, gpu};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Module, Op, Traits, Value};

/// Each offload that must give up its function's name, with its old name and its new one.
pub fn renamings(Module { ir, root }: &Module) -> Vec<(Op, String, String)> {
    let name_of = |op| ir.attr(op, gangplank::OFFLOAD).and_then(Attr::as_str);
    let offloads: Vec<Op> = ir
        .children(*root)
        .filter(|&op| name_of(op).is_some())
        .collect();
    let mut taken: HashSet<String> = HashSet::new();
    for op in ir.children(*root) {
        taken.extend(name_of(op).or(ir.symbol_name(op)).map(str::to_owned));
    }
    let mut symbols = SymbolTable::default();
    let mut renamed = Vec::new();
    for offload in offloads {
        let name = name_of(offload).expect("it is an offload");
        let function = symbols.lookup(ir, *root, name);
        let Some(function) = function.filter(|&op| ir.kind(op) == func::FUNC) else {
            continue;
        };
        // Such an offload is named after its kernel, whatever else has that name.
        let is_of_kernel = ir
            .children(offload)
            .any(|op| ir.kind(op) == gpu::LAUNCH_FUNC);
        if is_of_kernel || is_all_of(ir, function, offload) {
            continue;
        }
        let mut new = format!("{name}_0");
        while !taken.insert(new.clone()) {
            new += "_0";
        }
        renamed.push((offload, name.to_owned(), new));
    }
    renamed
}

/// Whether `function` only hands its arguments to `offload`, in their order, and returns what that
/// gives. Data clauses don't count, since a launch takes buffers that are on the device.
fn is_all_of(ir: &Ir, function: Op, offload: Op) -> bool {
    let &[body] = ir.blocks(ir.region(function, 0)) else {
        return false;
    };
    let is_idle = |op| {
        matches!(
            ir.kind(op),
            gangplank::DATA_CLAUSE
                | gangplank::DATA_ENTER
                | gangplank::DATA_EXIT
                | gangplank::DEVICE_VIEW
                | gpu::WAIT
                | gpu::HOST_REGISTER
                | gpu::HOST_UNREGISTER
        ) || ir.regions(op).len() == 0 && (ir.has(op, Traits::PURE) || ir.has(op, Traits::PARTIAL))
    };
    let exit = ir.terminator(body);
    let busy: Vec<Op> = ir
        .ops(body)
        .filter(|&op| op != exit && !is_idle(op))
        .collect();
    let &[call] = &busy[..] else {
        return false;
    };
    let callee = ir.attr(call, "callee").and_then(Attr::as_symbol);
    if callee.and_then(|path| path.last()).map(|name| &**name) != ir.symbol_name(offload) {
        return false;
    }
    let mut arguments = ir.arguments(body).iter();
    let is_next_argument = |&operand: &Value| {
        let variable = variable_of(ir, operand);
        arguments.any(|&argument| argument == variable)
    };
    ir.operands(call).iter().all(is_next_argument)
        && ir.results(call).eq(ir.operands(exit).iter().copied())
}

/// The host's variable, if `value` is the device's view of one.
fn variable_of(ir: &Ir, value: Value) -> Value {
    let view = ir.defined_by(value, gangplank::DEVICE_VIEW);
    let clause = view.and_then(|view| ir.defining_op(ir.named_operand(view, "clause")));
    clause.map_or(value, |clause| ir.named_operand(clause, "variable"))
}
