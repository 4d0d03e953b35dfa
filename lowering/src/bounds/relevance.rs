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
    let following = std::iter::once(load).chain(ir.ops_after(load));
    let later = following.take(MAX_OPS).collect();
    let budget = MAX_USES;
    let mut search = Search { ir, later, budget };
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
    /// The conditions that all uses of `value` have in common.
    fn of_value(&mut self, value: Value) -> Vec<(Value, bool)> {
        let mut uses = self.ir.uses(value).collect::<Vec<_>>().into_iter();
        let mut common = uses.next().map_or(Vec::new(), |first| self.of_use(first));
        for found in uses {
            let own = self.of_use(found);
            common.retain(|condition| own.contains(condition));
        }
        common
    }

    fn of_use(&mut self, Use { op, index }: Use) -> Vec<(Value, bool)> {
        if self.budget == 0 || !self.is_movable(op) {
            return Vec::new();
        }
        self.budget -= 1;
        let result = self.ir.result(op);
        let own = match (self.ir.kind(op), self.ir.operands(op)) {
            (arith::SELECT, &[condition, ..]) if index > 0 => Some((condition, index == 1)),
            (kind @ (arith::ANDI | arith::ORI), operands) if self.ir.ty(result) == Type::I1 => {
                Some((operands[1 - index], kind == arith::ANDI))
            }
            _ => None,
        };
        self.of_value(result).into_iter().chain(own).collect()
    }

    fn is_movable(&self, op: Op) -> bool {
        self.later.contains(&op) && self.ir.has(op, Traits::PURE) && self.ir.results(op).len() == 1
    }

    /// Moves the definition of `value` before `load`, and says whether it could. A value that needs
    /// a later load stays, so no two loads excuse each other.
    fn hoist(&mut self, value: Value, load: Op) -> bool {
        let definition = self.ir.defining_op(value);
        let Some(op) = definition.filter(|op| self.later.contains(op)) else {
            return true;
        };
        let mut operands = self.ir.operands(op).to_vec().into_iter();
        let is_ready = self.is_movable(op) && operands.all(|operand| self.hoist(operand, load));
        if is_ready {
            self.ir.place(op, Position::Before(load));
            self.later.remove(&op);
        }
        is_ready
    }
}
