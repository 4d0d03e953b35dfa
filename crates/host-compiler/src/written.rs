//! Which memref arguments a function may store to.
//!
//! It is read from the code and not seen in a run, so that the outputs are the same ones for all
//! data and devices.

use std::collections::HashSet;

use gangplank_frontend::dialects::{builtin, func, gangplank, gpu};
use gangplank_frontend::ir::{Effects, SymbolTable};
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Ir, Op, Traits, Value};

/// On the declaration of something that is compiled already: the numbers of the arguments that it may write.
pub const WRITES: &str = "gangplank.writes";

pub fn arguments(ir: &Ir, function: Op) -> Vec<usize> {
    let Some(body) = ir.entry(ir.region(function, 0)) else {
        let declared = ir
            .attr(function, WRITES)
            .and_then(Attr::as_dense_array)
            .unwrap_or_default();
        let exists = |number: &usize| *number < ir.function_type(function).inputs.len();
        return declared
            .iter()
            .map(|&number| number as usize)
            .filter(exists)
            .collect();
    };
    let mut search = Search {
        ir,
        symbols: SymbolTable::default(),
        seen: HashSet::new(),
        pending: Vec::new(),
    };
    let arguments = ir.arguments(body).iter().enumerate();
    arguments
        .filter(|&(_, &value)| ir.ty(value).is_memref() && search.finds_store(value))
        .map(|it| it.0)
        .collect()
}

/// Follows one memref through every value that may show the same memory.
struct Search<'a> {
    ir: &'a Ir,
    symbols: SymbolTable,
    seen: HashSet<Value>,
    pending: Vec<Value>,
}

impl Search<'_> {
    fn finds_store(&mut self, memref: Value) -> bool {
        self.seen = HashSet::from([memref]);
        self.pending = vec![memref];
        let ir = self.ir;
        while let Some(value) = self.pending.pop() {
            for found in ir.uses(value) {
                if self.may_store(found.op, found.index) {
                    return true;
                }
            }
        }
        false
    }

    fn follow(&mut self, values: impl IntoIterator<Item = Value>) {
        let memrefs = values
            .into_iter()
            .filter(|&value| self.ir.ty(value).is_memref());
        self.pending
            .extend(memrefs.filter(|&value| self.seen.insert(value)));
    }

    /// Whether `op` itself may store through its operand `index`. Where it hands the operand on,
    /// that is followed.
    fn may_store(&mut self, op: Op, index: usize) -> bool {
        let ir = self.ir;
        let value = ir.operand(op, index);
        let from_end = ir.operands(op).len() - 1 - index;
        let mut accesses = ir
            .accesses(op)
            .filter(|access| access.1 == value)
            .peekable();
        if accesses.peek().is_some() {
            return accesses
                .any(|access| matches!(access.0, AccessKind::Write | AccessKind::Update));
        }
        match ir.kind(op) {
            func::CALL => return self.enter(op, "callee", index),
            gpu::LAUNCH_FUNC => {
                let first = ir.operand_range(op, "kernelOperands").start;
                return self.enter(op, "kernel", index - first);
            }
            func::RETURN => self.leave(op, index),
            gangplank::DATA_ENTER | gangplank::DATA_EXIT | gangplank::DATA_UPDATE => {}
            gpu::HOST_REGISTER | gpu::HOST_UNREGISTER => {}
            _ if !ir.successors(op).is_empty() => {
                for (number, &block) in ir.successors(op).iter().enumerate() {
                    let passed = ir
                        .successor_operand_range(op, number)
                        .zip(ir.arguments(block));
                    self.follow(passed.filter(|pair| pair.0 == index).map(|pair| *pair.1));
                }
            }
            _ if ir.has(op, Traits::TERMINATOR) => {
                self.carry(ir.parent_op(op).unwrap_or(op), from_end)
            }
            _ if ir.regions(op).len() > 0 => self.carry(op, from_end),
            _ if ir.has(op, Traits::VIEW) || !ir.own_effects(op).contains(Effects::WRITES) => {
                self.follow(ir.results(op))
            }
            // It escapes, as into memory or a call of an unknown function.
            _ => return true,
        }
        false
    }

    /// What an op with regions carries comes last among its operands, arguments, yields and results
    /// alike.
    fn carry(&mut self, op: Op, from_end: usize) {
        let ir = self.ir;
        let entries = ir.regions(op).filter_map(|region| ir.entry(region));
        self.follow(
            entries.filter_map(|block| ir.arguments(block).iter().copied().nth_back(from_end)),
        );
        self.follow(ir.results(op).nth_back(from_end));
    }

    fn enter(&mut self, call: Op, attr: &str, argument: usize) -> bool {
        let ir = self.ir;
        let Some(callee) = self.symbols.resolve(ir, call, attr) else {
            return true;
        };
        match ir.entry(ir.region(callee, 0)) {
            None => !ir
                .symbol_name(callee)
                .is_some_and(|name| name.contains("printMemref")),
            // A kernel that does nothing stands for a `spirv.module`.
            Some(_) if ir.kind(callee) == gpu::FUNC && ir.children(callee).nth(1).is_none() => true,
            Some(body) => {
                self.follow(ir.arguments(body).get(argument).copied());
                false
            }
        }
    }

    fn leave(&mut self, exit: Op, result: usize) {
        let ir = self.ir;
        let function = self.ir.parent_op(exit);
        let outermost = ir
            .ancestors(exit)
            .filter(|&op| ir.kind(op) == builtin::MODULE)
            .last()
            .unwrap_or(exit);
        let calls_it =
            |op| ir.kind(op) == func::CALL && self.symbols.resolve(ir, op, "callee") == function;
        let calls = ir.collect(outermost, calls_it);
        self.follow(calls.into_iter().map(|call| ir.result_at(call, result)));
    }
}
