//! The range of each integer in a kernel: as an interval that always holds, and as an expression
//! over the launch.
//!
//! Both come from one description of a value, its [`Formula`], and one interval arithmetic. What
//! the first can't prove while compiling, the second can check when launching.

use gangplank_abi::{BinaryOp, Expr, Input, Interval, Target};
use gangplank_frontend::dialects::gpu::{KNOWN_BLOCK_SIZE, KNOWN_GRID_SIZE};
use gangplank_frontend::dialects::{arith, gangplank, gpu, scf};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::ir::SideTable;
use gangplank_frontend::{Attr, Ir, Op, Type, Value};

use crate::analysis::device_code::known_size;
use crate::analysis::flow::incoming;
use crate::analysis::launch_expr::signed_operation;
use crate::transforms::variant::Assumptions;

/// The most values that one condition of a guard is worked out from.
const GUARD_BUDGET: u32 = 48;

/// What a value is, as far as its range goes.
enum Formula {
    Launch(Expr),
    Binary(BinaryOp, Value, Value),
    Either(Value, Value),
    Same(Value),
    Within(Interval),
}

pub(super) struct Ranges<'a> {
    ir: &'a Ir,
    kernel: Op,
    target: &'a Target,
    may_assume: bool,
    known: SideTable<Value, Option<Interval>>,
}

impl<'a> Ranges<'a> {
    pub(super) fn new(ir: &'a Ir, kernel: Op, target: &'a Target, may_assume: bool) -> Self {
        Self {
            ir,
            kernel,
            target,
            may_assume,
            known: SideTable::default(),
        }
    }

    /// Works out the ranges that `op` gives. Ops must come in the order of the text.
    pub(super) fn learn(&mut self, op: Op) {
        let ir = self.ir;
        match ir.kind(op) {
            scf::FOR => {
                let counter = ir.arguments(ir.body(op))[0];
                let lower = self.of(ir.operand(op, 0));
                let upper = self.of(ir.operand(op, 1));
                if ir.attr(op, "unsignedCmp").is_none() || upper.low >= 0 {
                    self.known[counter] = Some(Interval::new(
                        lower.low,
                        upper.high.saturating_sub(1).max(lower.low),
                    ));
                }
            }
            // Only now is it known what the branches give.
            scf::YIELD => {
                let parent = ir
                    .parent_op(op)
                    .filter(|&parent| ir.kind(parent) == scf::IF);
                parent
                    .into_iter()
                    .flat_map(|parent| ir.results(parent))
                    .for_each(|result| self.learn_value(result));
            }
            _ if ir.regions(op).len() == 0 => {
                ir.results(op).for_each(|result| self.learn_value(result))
            }
            _ => {}
        }
    }

    fn learn_value(&mut self, value: Value) {
        let ty = self.ir.ty(value);
        if !ty.is_int_or_index() {
            return;
        }
        let range = match self.formula(value) {
            Formula::Launch(expr) => self.of_expr(&expr),
            Formula::Binary(op, lhs, rhs) => self.of(lhs).apply(op, self.of(rhs)),
            Formula::Either(a, b) => self.of(a).hull(self.of(b)),
            Formula::Same(other) => self.of(other),
            Formula::Within(range) => range,
        };
        self.known[value] = Some(if of_type(ty).contains(range) {
            range
        } else {
            of_type(ty)
        });
    }

    fn of(&self, value: Value) -> Interval {
        self.known[value].unwrap_or_else(|| of_type(self.ir.ty(value)))
    }

    /// For an op that reads its operands as unsigned, it holds only if they are not negative.
    fn formula(&self, value: Value) -> Formula {
        let ir = self.ir;
        let unknown = Formula::Within(self.of(value));
        if let Some(counted) =
            scf::For::of_induction_variable(ir, value).filter(|counted| !counted.is_unsigned(ir))
        {
            let [lower, upper, _] = counted.bounds(ir);
            return Formula::Either(lower, upper);
        }
        let Some(op) = ir.defining_op(value).filter(|_| ir.ty(value) != Type::I1) else {
            return unknown;
        };
        let is_natural = |value| self.of(value).low >= 0;
        match (ir.kind(op), ir.operands(op)) {
            (arith::CONSTANT, _) => ir
                .constant_int(value)
                .map_or(unknown, |value| Formula::Within(Interval::point(value))),
            (gangplank::PARAMETER, _) => ir
                .attr(op, "value")
                .and_then(Attr::as_expr)
                .cloned()
                .map_or(unknown, Formula::Launch),
            (
                gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM,
                _,
            ) => Formula::Within(self.of_id(op)),
            (gpu::LANE_ID | gpu::SUBGROUP_ID | gpu::NUM_SUBGROUPS | gpu::SUBGROUP_SIZE, _) => {
                Formula::Within(Interval::new(0, self.max_threads().max(128)))
            }
            (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source]) => Formula::Same(source),
            (arith::INDEX_CASTUI | arith::EXTUI, &[source]) if is_natural(source) => {
                Formula::Same(source)
            }
            (arith::INDEX_CASTUI | arith::EXTUI, &[source]) => match ir.ty(source).bits() {
                Some(bits @ ..63) => Formula::Within(Interval::new(0, (1 << bits) - 1)),
                _ => unknown,
            },
            (arith::SELECT | scf::IF, _) => incoming(ir, value)
                .map_or(unknown, |sources| Formula::Either(sources[0], sources[1])),
            (arith::REMUI, &[lhs, rhs]) if !is_natural(lhs) && is_natural(rhs) => {
                Formula::Within(Interval::new(0, (self.of(rhs).high - 1).max(0)))
            }
            (arith::MINUI | arith::MAXUI, &[lhs, rhs]) if !(is_natural(lhs) && is_natural(rhs)) => {
                Formula::Either(lhs, rhs)
            }
            (kind, &[lhs, rhs]) => match signed_operation(kind) {
                Some((operation, unsigned)) if !unsigned || is_natural(lhs) && is_natural(rhs) => {
                    Formula::Binary(operation, lhs, rhs)
                }
                _ => unknown,
            },
            _ => unknown,
        }
    }

    fn max_threads(&self) -> i64 {
        self.target
            .env
            .limits
            .max_compute_workgroup_invocations
            .into()
    }

    /// Ids count within one dispatch, which the runtime keeps to the target's grid limit.
    fn of_id(&self, op: Op) -> Interval {
        let axis = self
            .ir
            .get::<Axis>(op, "dimension")
            .map_or(0, |axis| axis as u32);
        let threads =
            known_size(self.ir, self.kernel, KNOWN_BLOCK_SIZE, axis).unwrap_or(self.max_threads());
        let blocks = known_size(self.ir, self.kernel, KNOWN_GRID_SIZE, axis)
            .unwrap_or(self.target.device.max_grid_size.into());
        let count = match self.ir.kind(op) {
            gpu::THREAD_ID => threads,
            gpu::BLOCK_ID => blocks,
            gpu::GLOBAL_ID => blocks.saturating_mul(threads),
            _ => return Interval::U31,
        };
        Interval::new(0, (count - 1).clamp(0, Interval::U31.high))
    }

    fn of_expr(&self, expr: &Expr) -> Interval {
        match expr {
            Expr::Const(value) => Interval::point(*value),
            Expr::Input(Input::Size(..) | Input::FirstBlock(_) | Input::Grid(_)) => Interval::U31,
            Expr::Input(Input::FirstValid(..) | Input::EndValid(..)) => Interval::U31,
            Expr::Input(Input::Offset(_) | Input::Stride(..)) => Interval::I32,
            Expr::Input(Input::Block(_)) => Interval::new(1, self.max_threads()),
            Expr::Binary(op, operands) => self
                .of_expr(&operands[0])
                .apply(*op, self.of_expr(&operands[1])),
            _ => Interval::ANY,
        }
    }

    /// An expression whose range at launch holds every value that `value` takes, provided that
    /// `assumptions` hold.
    fn at_launch(
        &self,
        value: Value,
        assumptions: &mut Assumptions,
        budget: &mut u32,
    ) -> Option<Expr> {
        *budget = budget.checked_sub(1)?;
        let ir = self.ir;
        let range = self.of(value);
        let always = Expr::between(Expr::Const(range.low), Expr::Const(range.high));
        if range.low == range.high {
            return Some(Expr::Const(range.low));
        }
        let op = ir.defining_op(value);
        if let Some(op) = op.filter(|&op| matches!(ir.kind(op), gpu::BLOCK_ID | gpu::GLOBAL_ID)) {
            return Some(self.id_at_launch(op));
        }
        // Narrower integers wrap, which an expression doesn't.
        if ir.ty(value).bits().is_some_and(|bits| bits < 64)
            && op.is_none_or(|op| ir.kind(op) != gangplank::PARAMETER)
        {
            return Some(always);
        }
        if let Some((op, (operation, true))) =
            op.and_then(|op| Some((op, signed_operation(ir.kind(op))?)))
            && ir
                .operands(op)
                .iter()
                .any(|&operand| self.of(operand).low < 0)
            && !Interval::U31.contains(range)
        {
            let mut natural = |operand| {
                let expr = self.at_launch(operand, assumptions, budget)?;
                assumptions.add(expr.clone().within(Interval::new(0, i64::MAX)));
                Some(expr)
            };
            return Some(Expr::binary(
                operation,
                natural(ir.operand(op, 0))?,
                natural(ir.operand(op, 1))?,
            ));
        }
        let mut of = |value| self.at_launch(value, assumptions, budget);
        Some(match self.formula(value) {
            Formula::Launch(expr) => expr,
            Formula::Binary(op, lhs, rhs) => Expr::binary(op, of(lhs)?, of(rhs)?),
            Formula::Either(a, b) => Expr::between(of(a)?, of(b)?),
            Formula::Same(other) => of(other)?,
            Formula::Within(_) => always,
        })
    }

    fn id_at_launch(&self, op: Op) -> Expr {
        let axis = self
            .ir
            .get::<Axis>(op, "dimension")
            .map_or(0, |axis| axis as u32);
        let count = match self.ir.kind(op) {
            gpu::BLOCK_ID => Input::Grid(axis).into(),
            _ => Expr::binary(
                BinaryOp::Mul,
                Input::Grid(axis).into(),
                Input::Block(axis).into(),
            ),
        };
        Expr::between(Expr::Const(0), count)
    }

    /// What must hold at launch for `value` to lie in `interval`; `None` if that can't be said, or
    /// is unlikely.
    pub(super) fn prove_within(&self, value: Value, interval: Interval) -> Option<Assumptions> {
        if interval.contains(self.of(value)) {
            return Some(Assumptions::default());
        }
        self.assume(|assumptions, budget| {
            Some(self.at_launch(value, assumptions, budget)?.within(interval))
        })
    }

    /// The same for the value that the counter of an `scf.for` has when the loop ends.
    pub(super) fn prove_last_step_fits(&self, op: Op) -> Option<Assumptions> {
        let upper = self.ir.operand(op, 1);
        let step = self.ir.operand(op, 2);
        if self.of(upper).apply(BinaryOp::Add, self.of(step)).high <= Interval::I32.high + 1 {
            return Some(Assumptions::default());
        }
        self.assume(|assumptions, budget| {
            let upper = self.at_launch(upper, assumptions, budget)?;
            let step = self.at_launch(step, assumptions, budget)?;
            Some(Expr::binary(BinaryOp::Add, upper, step).within(Interval::I32))
        })
    }

    fn assume(
        &self,
        condition: impl FnOnce(&mut Assumptions, &mut u32) -> Option<Expr>,
    ) -> Option<Assumptions> {
        let mut assumptions = self.may_assume.then(Assumptions::default)?;
        let condition = condition(&mut assumptions, &mut { GUARD_BUDGET })?;
        assumptions.add(condition);
        // A guard that fails even for a modest launch would only cost the kernel the guards that
        // hold.
        assumptions.hold_for(&modest_launch).then_some(assumptions)
    }
}

fn modest_launch(input: Input) -> Option<i64> {
    Some(match input {
        Input::Offset(_)
        | Input::Overlap(..)
        | Input::FirstBlock(_)
        | Input::FirstValid(..)
        | Input::Origin(..) => 0,
        Input::Grid(_) => 2,
        Input::Argument(_)
        | Input::Size(..)
        | Input::Stride(..)
        | Input::EndValid(..)
        | Input::Block(_) => 16,
    })
}

fn of_type(ty: Type) -> Interval {
    match ty.bits() {
        Some(bits @ 1..64) => Interval::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        _ => Interval::ANY,
    }
}
