//! Finds where the variables on the stack end that may have been mapped.

use gangplank_frontend::dialects::{acc, func, llvm, omp};
use gangplank_frontend::{Ir, Op, OpKind, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fir;
use crate::unit::is_pure;

/// The ops that may leave something mapped, if they are not calls of this file's functions.
const MAY_MAP: [OpKind; 4] = [
    acc::ENTER_DATA,
    omp::TARGET_ENTER_DATA,
    fir::CALL,
    fir::DISPATCH,
];

/// Each such variable, with an op before which it ends.
pub(super) fn ends(ir: &Ir, module: Op) -> Vec<(Value, Op)> {
    let mut ends = Vec::new();
    for function in mapping_functions(ir, module) {
        // Nothing comes after the main program.
        let is_main = ir.symbol_name(function) == Some("_QQmain");
        let returns = ir.collect(function, |op| ir.kind(op) == func::RETURN && !is_main);
        for declare in ir.collect(function, |op| may_be_mapped(ir, op)) {
            let exits = match block_start(ir, declare) {
                Some(save) => ir.users(ir.result(save)).collect(),
                None if ir.parent_block(declare) == Some(ir.body(function)) => returns.clone(),
                None => Vec::new(),
            };
            ends.extend(exits.into_iter().map(|exit| (ir.result(declare), exit)));
        }
    }
    ends
}

/// The functions that may leave something mapped, themselves or by a call.
fn mapping_functions(ir: &Ir, module: Op) -> Vec<Op> {
    let functions: Vec<Op> = ir
        .children(module)
        .filter(|&op| ir.kind(op) == func::FUNC)
        .collect();
    let by_name: FxHashMap<&str, Op> = functions
        .iter()
        .filter_map(|&op| Some((ir.symbol_name(op)?, op)))
        .collect();
    let mut callers = FxHashMap::<Op, Vec<Op>>::default();
    let mut waiting = Vec::new();
    let may_map = |&&op: &&Op| !is_pure(ir, op) && ir.attr(op, "fir.runtime").is_none();
    for &function in functions.iter().filter(may_map) {
        let mut maps = ir.entry(ir.region(function, 0)).is_none();
        for op in ir.collect(function, |_| true) {
            match fir::callee(ir, op).and_then(|name| by_name.get(name)) {
                Some(&callee) => callers.entry(callee).or_default().push(function),
                None => maps |= MAY_MAP.contains(&ir.kind(op)),
            }
        }
        waiting.extend(maps.then_some(function));
    }
    let mut found = FxHashSet::default();
    while let Some(function) = waiting.pop() {
        if found.insert(function) {
            waiting.extend(callers.remove(&function).unwrap_or_default());
        }
    }
    functions
        .into_iter()
        .filter(|function| found.contains(function))
        .collect()
}

/// Whether `op` declares a variable on the host's stack that is not only loaded and stored.
fn may_be_mapped(ir: &Ir, op: Op) -> bool {
    let is_plain = |user| match ir.kind(user) {
        fir::STORE => fir::stored_value(ir, user) != ir.result(op),
        kind => matches!(kind, fir::LOAD | acc::PRIVATE),
    };
    ir.kind(op) == fir::DECLARE
        && ir
            .defined_by(ir.named_operand(op, "memref"), fir::ALLOCA)
            .is_some()
        && !ir.users(ir.result(op)).all(is_plain)
        && !ir
            .ancestors(op)
            .any(|outer| ir.has(outer, Traits::LAUNCH) || ir.kind(outer) == fir::DO_CONCURRENT)
}

/// flang saves the stack pointer where a `block` starts, and restores it at each way out.
fn block_start(ir: &Ir, declare: Op) -> Option<Op> {
    let mut restored = Vec::new();
    for op in std::iter::successors(Some(declare), |&op| ir.previous_op(op)) {
        match ir.kind(op) {
            llvm::STACKRESTORE => restored.extend_from_slice(ir.operands(op)),
            llvm::STACKSAVE if !restored.contains(&ir.result(op)) => return Some(op),
            _ => {}
        }
    }
    None
}
