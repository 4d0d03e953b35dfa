//! Finds the loops that can share a compute region, where they may be fused and hand each other
//! results on the device.

use gangplank_frontend::dialects::{Dialect, acc, math, memref};
use gangplank_frontend::{Ir, Op, Traits, Value};
use rustc_hash::FxHashSet;

use super::is_device_loop;
use crate::offload::plan::argument_type;

/// Bounds the arguments of an offload, and the work of comparing its loops.
const MAX_LOOPS: usize = 8;
/// Every thread repeats the arithmetic between loops.
const MAX_ARITHMETIC: usize = 16;
/// A result that stays on the device takes a binding, and some targets have only 8.
const MAX_BUFFERS: usize = 5;

/// Neighbouring loops of one block, and the ops between them, none of which touches memory.
#[derive(Default)]
pub(super) struct Run {
    pub(super) loops: Vec<Op>,
    /// The ops that need nothing from the loops.
    pub(super) independent: Vec<Op>,
    /// Float arithmetic that leads from the results of loops to later loops.
    pub(super) arithmetic: FxHashSet<Op>,
    /// The loops, and all ops that use their results, in order.
    pub(super) dependent: Vec<Op>,
}

impl Run {
    pub(super) fn starting_at(ir: &Ir, first: Op) -> Self {
        let mut run = Self {
            loops: vec![first],
            dependent: vec![first],
            ..Self::default()
        };
        let mut derived: FxHashSet<Value> = ir.results(first).collect();
        let mut independent = Vec::new();
        let mut dependent = Vec::new();
        let later = ir.ops_after(first);
        for op in later.take_while(|&op| !ir.has(op, Traits::TERMINATOR)) {
            if is_device_loop(ir, op) {
                let has_room =
                    run.loops.len() < MAX_LOOPS && can_share(ir, first) && can_share(ir, op);
                if !has_room {
                    break;
                }
                let Some(arithmetic) = arithmetic_for(ir, op, &derived) else {
                    break;
                };
                run.arithmetic.extend(arithmetic);
                run.loops.push(op);
                run.independent.append(&mut independent);
                run.dependent.extend(dependent.drain(..).chain([op]));
            } else if !is_movable(ir, op) {
                break;
            } else if ir.operands(op).iter().any(|it| derived.contains(it)) {
                dependent.push(op);
            } else {
                independent.push(op);
                continue;
            }
            derived.extend(ir.results(op));
        }
        run
    }
}

fn is_movable(ir: &Ir, op: Op) -> bool {
    ir.kind(op) == memref::ALLOC || ir.regions(op).len() == 0 && ir.effects(op).is_pure()
}

/// A loop that the program has mapped, or that will be refused for what it takes, is left to
/// itself.
fn can_share(ir: &Ir, op: Op) -> bool {
    let is_mapped = |op| ir.attr(op, acc::PAR_DIMS).is_some() || ir.attr(op, "mapping").is_some();
    let mut values = ir.captures(op).into_iter().chain(ir.results(op));
    !is_mapped(op)
        && !ir.any_inside(op, is_mapped)
        && values.all(|value| argument_type(ir.ty(value), 64).is_some())
}

/// The ops between earlier loops and `op` that it needs, unless the host needs their results first.
/// It does for an integer, which may size a launch.
fn arithmetic_for(ir: &Ir, op: Op, derived: &FxHashSet<Value>) -> Option<Vec<Op>> {
    let mut pending = [ir.operands(op), &ir.captures(op)].concat();
    let buffers = pending.iter().filter(|&&it| ir.ty(it).is_memref()).count();
    let is_float = |value: &Value| ir.ty(*value).is_float();
    let mut arithmetic = Vec::new();
    while let Some(value) = pending.pop() {
        if !derived.contains(&value) {
            continue;
        }
        if !is_float(&value) || buffers > MAX_BUFFERS {
            return None;
        }
        let source = ir.defining_op(value).expect("derived values are results");
        if !is_device_loop(ir, source) && !arithmetic.contains(&source) {
            let is_cheap = ir.kind(source).dialect() == Dialect::Arith
                || matches!(ir.kind(source), math::SQRT | math::ABSF);
            let takes_floats = ir.operands(source).iter().all(is_float);
            if !is_cheap || !takes_floats || arithmetic.len() >= MAX_ARITHMETIC {
                return None;
            }
            arithmetic.push(source);
            pending.extend(ir.operands(source));
        }
    }
    Some(arithmetic)
}
