//! What the symbols of a subscript are to the loop.
//!
//! The dependence tests understand two kinds: the *induction variables* of the loop and of those
//! inside it, and *loop-invariant* values, which are the same in all iterations. A subscript with
//! any other symbol, such as an element of an index array, could be anything.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Ir, Op, Value, ValueDef};
use rustc_hash::FxHashSet;

use super::Dependences;
use crate::analysis::polynomial::Polynomial;
use crate::analysis::subscripts::is_wide;
use crate::analysis::variables::{is_pure, is_scalar, plain_accesses, writes};

/// How many ops deep a value is followed to show that it is loop-invariant.
const MAX_DEPTH: u32 = 64;

impl Dependences<'_> {
    /// `value` as a polynomial, if the tests understand all its symbols.
    pub(super) fn polynomial(&mut self, value: Value) -> Option<Polynomial> {
        let polynomial = self.read(value);
        let is_understood = polynomial
            .symbols()
            .all(|it| self.is_invariant(it, MAX_DEPTH) || self.loop_bounds(it).is_some());
        is_understood.then_some(polynomial)
    }

    fn read(&mut self, value: Value) -> Polynomial {
        let forward = |load| scalar_value(self.ir, self.scope, self.op, load);
        self.subscripts.read_through_loads(self.ir, value, &forward)
    }

    fn is_invariant(&mut self, symbol: Value, depth: u32) -> bool {
        let ir = self.ir;
        if !ir.is_defined_inside(symbol, self.op) {
            return true;
        }
        if let Some(&known) = self.invariant.get(&symbol) {
            return known;
        }
        let is_invariant = match ir.defining_op(symbol) {
            Some(op) if depth > 0 && is_wide(ir, symbol) && is_pure(ir, op) => {
                ir.operands(op).iter().all(|&operand| {
                    let operand = self.read(operand);
                    operand.symbols().all(|it| self.is_invariant(it, depth - 1))
                })
            }
            _ => false,
        };
        self.invariant.insert(symbol, is_invariant);
        is_invariant
    }

    /// The bounds of `value`, if it is an induction variable of the loop or of one inside it.
    pub(super) fn loop_bounds(&self, value: Value) -> Option<Bounds> {
        let ir = self.ir;
        let ValueDef::Argument(block, at) = ir.def(value) else {
            return None;
        };
        let owner = ir.block_owner(block)?;
        let [lower, mut upper, step] = match ir.kind(owner) {
            _ if !ir.is_defined_inside(value, self.op) => return None,
            scf::PARALLEL => scf::Parallel(owner).bounds(ir)[at as usize],
            scf::FOR if at == 0 && !scf::For(owner).is_unsigned(ir) => scf::For(owner).bounds(ir),
            _ => return None,
        };
        // Front ends keep a trip count from going below zero, which inside the loop it hasn't. A
        // count that is also the pitch of a subscript stays as it is, so that the two cancel.
        let is_pitch = ir.users(upper).any(|user| ir.kind(user) == arith::MULI);
        if ir.constant_int(lower) == Some(0) && !is_pitch {
            while let Some(count) = unclamped(ir, upper) {
                upper = count;
            }
        }
        Some([lower, upper, step])
    }
}

/// What a load of a scalar inside the loop `parallel` gives. Front ends keep even subscripts in
/// such variables.
fn scalar_value(ir: &Ir, scope: Op, parallel: Op, load: Op) -> Option<Value> {
    let scalar = memref::Access(load).memref(ir);
    if !is_scalar(ir, scalar) || !ir.is_inside(load, parallel) {
        return None;
    }
    // Every load of a scalar that the loop leaves alone gives the same, so the scalar itself can be
    // the symbol for its value.
    if !ir.is_defined_inside(scalar, parallel) && !writes(ir, parallel, ir.view_root(scalar)) {
        return Some(scalar);
    }
    // Otherwise it takes one store of this iteration that is the last on every path to the load.
    let writers: FxHashSet<Op> = plain_accesses(ir, scope, parallel, scalar)?
        .into_iter()
        .filter(|&op| ir.kind(op) == memref::STORE)
        .flat_map(|store| ir.self_and_ancestors(store))
        .collect();
    for inner in ir.self_and_ancestors(load).take_while(|&op| op != parallel) {
        if writers.contains(&inner) && ir.kind(inner) != scf::IF {
            return None;
        }
        if let Some(writer) = ir.ops_before(inner).find(|op| writers.contains(op)) {
            return memref::Access::of(ir, writer)?.stored(ir);
        }
    }
    None
}

/// `x`, if `value` is `max(x, 0)` in either of its spellings.
fn unclamped(ir: &Ir, value: Value) -> Option<Value> {
    let op = ir.defining_op(value)?;
    let (x, zero) = match (ir.kind(op), ir.operands(op)) {
        (arith::MAXSI, &[x, zero]) => (x, zero),
        (arith::SELECT, &[condition, x, zero])
            if let Some(test) = ir.defined_by(condition, arith::CMPI)
                && ir.get(test, "predicate") == Some(IntPredicate::Sgt)
                && ir.operands(test) == [x, zero] =>
        {
            (x, zero)
        }
        _ => return None,
    };
    (ir.constant_int(zero) == Some(0)).then_some(x)
}
