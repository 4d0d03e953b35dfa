//! Which host code may move to the device, and which data is likely to be there already.
//!
//! A buffer is *resident* if device code writes it somewhere in the program. Host code that touches
//! it between two launches has to wait for the first, and moves the data both ways. Residence
//! follows a buffer through views, copies, calls and branches, in no order. It is a guess that
//! decides only where work runs, and never whether that is right.

use gangplank_frontend::dialects::{Dialect, affine, func, gangplank, gpu, memref};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Ir, Op, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_offloaded;
use crate::analysis::device_code::find_in_host;
use crate::analysis::flow::region_arguments;
use crate::analysis::variables::writes;

#[derive(Default)]
pub(super) struct Residence {
    /// For each memref, those that may be other names of its buffer, or copies of it.
    names: FxHashMap<Value, Vec<Value>>,
    resident: FxHashSet<Value>,
    /// The functions that device code calls, directly or not.
    device_functions: FxHashSet<Op>,
    has_data_clauses: bool,
}

impl Residence {
    pub(super) fn of(ir: &Ir, module: Op) -> Self {
        let mut residence = Self::default();
        let mut symbols = SymbolTable::default();
        let mut globals = FxHashMap::default();
        ir.walk(module, &mut |op| {
            residence.has_data_clauses |= ir.kind(op) == gangplank::DATA_CLAUSE;
            if ir.kind(op) == memref::GET_GLOBAL {
                let first = *globals.entry(ir.attr(op, "name")).or_insert(op);
                residence.join(ir, ir.results(first), ir.results(op));
            } else {
                residence.follow(ir, op, &mut symbols);
            }
        });
        let mut callers = find_in_host(ir, module, &|op| is_offloaded(ir, op));
        for &op in &callers {
            residence.note_offloaded(ir, op);
        }
        while let Some(caller) = callers.pop() {
            for call in ir.collect(caller, |op| ir.kind(op) == func::CALL) {
                let callee = symbols.resolve(ir, call, "callee");
                callers.extend(callee.filter(|&it| residence.device_functions.insert(it)));
            }
        }
        residence
    }

    /// Joins the memrefs that `op` takes with those that it hands on.
    fn follow(&mut self, ir: &Ir, op: Op, symbols: &mut SymbolTable) {
        let operands = ir.operands(op).iter().copied();
        if ir.kind(op) == func::CALL {
            let Some(callee) = symbols.resolve(ir, op, "callee") else {
                return;
            };
            self.join(ir, operands, region_arguments(ir, callee));
            let blocks = ir.blocks(ir.region(callee, 0)).iter();
            for exit in blocks.map(|&block| ir.terminator(block)) {
                if ir.kind(exit) == func::RETURN {
                    self.join(ir, ir.operands(exit).iter().copied(), ir.results(op));
                }
            }
        } else if ir.has(op, Traits::TERMINATOR) {
            let owner = ir.parent_op(op).expect("a terminator is in a region");
            self.join(ir, operands.rev(), ir.results(owner).rev());
            for (number, &block) in ir.successors(op).iter().enumerate() {
                if ir.kind(op).dialect() == Dialect::Cf {
                    let passed = ir.successor_operands(op, number).iter().copied();
                    self.join(ir, passed, ir.arguments(block).iter().copied());
                }
            }
        } else if ir.kind(op) == memref::COPY {
            // A copy is made on the side that has the data.
            self.join(ir, operands.clone(), operands.skip(1));
        } else if ir.has(op, Traits::VIEW) {
            self.join(ir, operands, ir.results(op));
        } else if ir.has(op, Traits::LOOP) {
            // What a loop carries comes last among its operands, arguments and results alike.
            let arguments = ir.arguments(ir.body(op)).iter().copied();
            self.join(ir, operands.clone().rev(), arguments.rev());
            self.join(ir, operands.rev(), ir.results(op).rev());
        }
    }

    fn join(
        &mut self,
        ir: &Ir,
        values: impl Iterator<Item = Value>,
        others: impl Iterator<Item = Value>,
    ) {
        for (one, other) in values.zip(others) {
            if ir.ty(one).is_memref() && ir.ty(other).is_memref() {
                self.names.entry(one).or_default().push(other);
                self.names.entry(other).or_default().push(one);
            }
        }
    }

    /// Makes resident what `op` may write, now that it runs on the device.
    pub(super) fn note_offloaded(&mut self, ir: &Ir, op: Op) {
        let mut pending = ir.captures(op);
        pending.retain(|&value| ir.ty(value).is_memref() && writes(ir, op, value));
        pending.extend(ir.operands(op).iter().filter(|&&it| ir.ty(it).is_memref()));
        while let Some(memref) = pending.pop() {
            if self.resident.insert(memref) {
                pending.extend(self.names.get(&memref).into_iter().flatten());
            }
        }
    }

    pub(super) fn is_resident(&self, ir: &Ir, value: Value) -> bool {
        self.resident.contains(&value) || ir.defined_by(ir.view_root(value), gpu::ALLOC).is_some()
    }

    /// Whether its function may launch something both before and after `op`.
    pub(super) fn is_between_launches(&self, ir: &Ir, op: Op) -> bool {
        let launches = |op| {
            let takes_resident = || ir.operands(op).iter().any(|&it| self.is_resident(ir, it));
            is_offloaded(ir, op) || ir.kind(op) == func::CALL && takes_resident()
        };
        let holds_launch = |op| launches(op) || ir.any_inside(op, launches);
        // The nests that come later have yet to be tried.
        let may_launch = |op| holds_launch(op) || ir.kind(op) == affine::FOR;
        let levels = || {
            let levels = ir.self_and_ancestors(op);
            levels.take_while(|&op| !ir.has(op, Traits::FUNCTION))
        };
        let mut loops = levels().skip(1).filter(|&op| ir.has(op, Traits::LOOP));
        loops.any(holds_launch)
            || levels().any(|op| ir.ops_before(op).any(holds_launch))
                && levels().any(|op| ir.ops_after(op).any(may_launch))
    }

    /// The outermost ops that are `wanted` in the code that only the host runs.
    pub(super) fn host_ops(&self, ir: &Ir, root: Op, wanted: impl Fn(Op) -> bool) -> Vec<Op> {
        let is_closed = |op| is_offloaded(ir, op) || self.device_functions.contains(&op);
        let mut found = find_in_host(ir, root, &|op| is_closed(op) || wanted(op));
        found.retain(|&op| !is_closed(op));
        found
    }

    /// Why the program wants `op` to stay on the host, if it does.
    pub(super) fn kept_on_host(&self, ir: &Ir, op: Op) -> Option<&'static str> {
        let is_marked = |op| ir.attr(op, gangplank::KEEP_ON_HOST).is_some();
        let is_directive = |op| matches!(ir.kind(op).dialect(), Dialect::Acc | Dialect::Omp);
        if ir.self_and_ancestors(op).any(is_marked) {
            Some("`gangplank.keep_on_host` asks for that")
        } else if self.has_data_clauses || ir.ancestors(op).any(is_directive) {
            Some("the program has directives, and none offloads it")
        } else {
            None
        }
    }
}
