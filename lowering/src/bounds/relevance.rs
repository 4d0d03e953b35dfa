//! Loads whose value counts only under a condition.
//!
//! Fortran doesn't short-circuit, so `i > 1 .and. a(i - 1) > 0` and `merge(a(i - 1), 0.0, i > 1)`
//! load `a(0)`. Real programs do that and ignore what they get, so such a load is in error only
//! where its value is used.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::ir::Use;
use gangplank_frontend::{Ir, Op, Position, Traits, Type, Value};
use rustc_hash::FxHashSet;

/// How many ops after a load may belong to its statement.
const MAX_OPS: usize = 128;
/// How many uses are followed.
const MAX_USES: u32 = 32;

/// The values that conditions must have for `load` to matter. Their definitions are moved before
/// it.
pub(super) fn conditions_of(ir: &mut Ir, load: Op) -> Vec<(Value, bool)> {
    let later: FxHashSet<Op> = std::iter::successors(Some(load), |&op| ir.next_op(op))
        .take(MAX_OPS)
        .collect();
    let mut search = Search {
        ir,
        later,
        budget: MAX_USES,
    };
    let mut conditions = search.of_value(search.ir.result(load));
    conditions.retain(|&(condition, _)| search.hoist(condition, load));
    conditions
}

struct Search<'a> {
    ir: &'a mut Ir,
    /// The load, and the ops that follow it.
    later: FxHashSet<Op>,
    budget: u32,
}

impl Search<'_> {
    /// Those that all its uses have in common.
    fn of_value(&mut self, value: Value) -> Vec<(Value, bool)> {
        let uses: Vec<Use> = self.ir.uses(value).collect();
        let common = uses
            .into_iter()
            .map(|found| self.of_use(found))
            .reduce(|mut common, next| {
                common.retain(|condition| next.contains(condition));
                common
            });
        common.unwrap_or_default()
    }

    fn of_use(&mut self, Use { op, index }: Use) -> Vec<(Value, bool)> {
        if self.budget == 0 || !self.is_movable(op) {
            return Vec::new();
        }
        self.budget -= 1;
        let ir = &*self.ir;
        let result = self.ir.result(op);
        let own = match ir.kind(op) {
            arith::SELECT if index > 0 => Some((ir.operand(op, 0), index == 1)),
            kind @ (arith::ANDI | arith::ORI) if ir.ty(result) == Type::I1 => {
                Some((ir.operand(op, 1 - index), kind == arith::ANDI))
            }
            _ => None,
        };
        self.of_value(result).into_iter().chain(own).collect()
    }

    fn is_movable(&self, op: Op) -> bool {
        self.later.contains(&op) && self.ir.has(op, Traits::PURE) && self.ir.results(op).len() == 1
    }

    /// Whether `value` can be had before `load`. One that needs a later load can't, so no two loads
    /// excuse each other.
    fn hoist(&mut self, value: Value, load: Op) -> bool {
        let Some(op) = self
            .ir
            .defining_op(value)
            .filter(|op| self.later.contains(op))
        else {
            return true;
        };
        let operands = self.ir.operands(op).to_vec();
        let is_ready = self.is_movable(op)
            && operands
                .into_iter()
                .all(|operand| self.hoist(operand, load));
        if is_ready {
            self.ir.place(op, Position::Before(load));
            self.later.remove(&op);
        }
        is_ready
    }
}
