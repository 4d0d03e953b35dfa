//! The interval domain: two constants between which an integer always lies.
//!
//! Where the interval is too wide for a proof, the same formula can become a launch expression.
//! The runtime evaluates that by the same interval arithmetic, once it knows the arguments. So what
//! cannot be proved while compiling can still be checked when launching.

use gangplank_abi::{BinaryOp, Expr, Input, Interval, Target};
use gangplank_frontend::dialects::{gpu, scf};
use gangplank_frontend::ir::SideTable;
use gangplank_frontend::{Ir, Op, OpKind, Type, Value};

use super::formula::Formula;
use crate::analysis::device_code::{block_size, grid_size};
use crate::analysis::flow::region_arguments;
use crate::analysis::launch_expr::Assumptions;
use crate::analysis::target::TargetInfo;

/// The most values that one condition of a guard is worked out from.
const GUARD_BUDGET: u32 = 48;

/// The interval of each integer in a kernel.
pub(crate) struct Intervals<'a> {
    ir: &'a Ir,
    kernel: Op,
    target: &'a TargetInfo,
    known: SideTable<Value, Option<Interval>>,
}

impl<'a> Intervals<'a> {
    /// One walk is enough, since the text defines each value before it uses it.
    pub(crate) fn new(ir: &'a Ir, kernel: Op, target: &'a TargetInfo) -> Self {
        let known = SideTable::default();
        let mut intervals = Self {
            ir,
            kernel,
            target,
            known,
        };
        ir.walk(kernel, &mut |op| {
            // The results of an op with regions wait until those have yielded.
            let owner = match ir.kind(op) {
                scf::YIELD => ir.parent_op(op).expect("a terminator is inside an op"),
                _ => op,
            };
            for value in region_arguments(ir, op).chain(ir.results(owner)) {
                intervals.learn(value);
            }
        });
        intervals
    }

    pub(crate) fn of(&self, value: Value) -> Interval {
        self.known[value].unwrap_or_else(|| of_type(self.ir.ty(value)))
    }

    fn is_natural(&self, value: Value) -> bool {
        self.of(value).low >= 0
    }

    fn learn(&mut self, value: Value) {
        let ty = self.ir.ty(value);
        if ty.is_int_or_index() && ty != Type::I1 {
            // A result that its type cannot hold wraps around, and may then be anything.
            let exact = self.evaluate(value);
            self.known[value] = exact.filter(|&exact| of_type(ty).contains(exact));
        }
    }

    /// The interval that `value` would have if its type had all the bits that it needs.
    fn evaluate(&self, value: Value) -> Option<Interval> {
        let below =
            |low: i64, end| Interval::new(low, self.of(end).high.saturating_sub(1).max(low));
        Some(match Formula::of(self.ir, value) {
            Formula::Constant(constant) => Interval::point(constant),
            Formula::Parameter(expr) => self.of_expr(expr),
            Formula::Position(kind, axis) => self.of_position(kind, axis),
            Formula::UnsignedInduction([_, upper, _]) if !self.is_natural(upper) => return None,
            Formula::Induction([lower, upper, _])
            | Formula::UnsignedInduction([lower, upper, _]) => below(self.of(lower).low, upper),
            Formula::UnsignedCast(source) if !self.is_natural(source) => {
                let bits = self.ir.ty(source).bits().filter(|&bits| bits < 63)?;
                Interval::new(0, (1 << bits) - 1)
            }
            Formula::Cast(source) | Formula::UnsignedCast(source) => self.of(source),
            Formula::Choice(_, [a, b]) => self.of(a).hull(self.of(b)),
            Formula::Unsigned(operation, [a, b]) if !(self.is_natural(a) && self.is_natural(b)) => {
                match operation {
                    BinaryOp::Rem if self.is_natural(b) => below(0, b),
                    BinaryOp::Min | BinaryOp::Max => self.of(a).hull(self.of(b)),
                    _ => return None,
                }
            }
            Formula::Signed(operation, [a, b]) | Formula::Unsigned(operation, [a, b]) => {
                self.of(a).apply(operation, self.of(b))
            }
            Formula::Opaque => match self.ir.kind(self.ir.defining_op(value)?) {
                gpu::LANE_ID | gpu::SUBGROUP_ID | gpu::NUM_SUBGROUPS | gpu::SUBGROUP_SIZE => {
                    Interval::new(0, self.threads_in_block().max(128))
                }
                _ => return None,
            },
        })
    }

    /// At most how many threads any block has. The usual limit does for targets with a lower one
    /// too, so that they can share their code.
    fn max_threads(&self) -> i64 {
        let limit = |it: &Target| it.env.limits.max_compute_workgroup_invocations;
        self.target.ask(|it| limit(it).max(1024)).into()
    }

    /// At most how many threads the kernel's blocks have.
    fn threads_in_block(&self) -> i64 {
        let mut threads: i64 = 1;
        for axis in 0..3 {
            let size = self.of_expr(&block_size(self.ir, self.kernel, axis));
            threads = threads.saturating_mul(size.high);
        }
        threads.min(self.max_threads())
    }

    /// Ids count within one dispatch, which the runtime keeps to the target's grid limit.
    fn of_position(&self, kind: OpKind, axis: u32) -> Interval {
        let threads = self.of_expr(&block_size(self.ir, self.kernel, axis)).high;
        let blocks = match grid_size(self.ir, self.kernel, axis) {
            Expr::Const(blocks) => blocks,
            _ => self.target.ask(|it| it.device.max_grid_size).into(),
        };
        let count = match kind {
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
            Expr::Binary(operation, operands) => {
                let [a, b] = &**operands;
                self.of_expr(a).apply(*operation, self.of_expr(b))
            }
            _ => Interval::ANY,
        }
    }

    /// What must hold at launch for the sum of `terms` to lie in `interval`. There is no answer if
    /// an expression cannot say that, or if it is unlikely to hold.
    pub(crate) fn assume_within(&self, terms: &[Value], interval: Interval) -> Option<Assumptions> {
        let mut guard = Guard {
            assumptions: Assumptions::default(),
            budget: GUARD_BUDGET,
        };
        let mut sum = self.at_launch(terms[0], &mut guard)?;
        for &term in &terms[1..] {
            sum = Expr::binary(BinaryOp::Add, sum, self.at_launch(term, &mut guard)?);
        }
        guard.assumptions.insert(sum.within(interval));
        // A guard that fails even for a modest launch would only cost the kernel the guards that
        // hold.
        let is_likely = |condition: &Expr| condition.evaluate(&modest_launch) == Some(1);
        guard
            .assumptions
            .iter()
            .all(is_likely)
            .then_some(guard.assumptions)
    }

    /// An expression whose interval at launch holds every value that `value` takes, provided that
    /// the assumptions of `guard` hold.
    fn at_launch(&self, value: Value, guard: &mut Guard) -> Option<Expr> {
        guard.budget = guard.budget.checked_sub(1)?;
        let interval = self.of(value);
        let always = Expr::between(Expr::Const(interval.low), Expr::Const(interval.high));
        let from_zero_to = |end| Expr::between(Expr::Const(0), end);
        let mut of = |value| self.at_launch(value, guard);
        Some(match Formula::of(self.ir, value) {
            _ if interval.low == interval.high => Expr::Const(interval.low),
            Formula::Parameter(expr) if self.ir.ty(value) != Type::I1 => expr.clone(),
            // Narrower integers wrap, which an expression doesn't.
            _ if self.ir.ty(value).bits().is_some_and(|bits| bits < 64) => always,
            Formula::Position(gpu::BLOCK_ID, axis) => from_zero_to(Input::Grid(axis).into()),
            Formula::Position(gpu::GLOBAL_ID, axis) => {
                let [blocks, threads] = [Input::Grid(axis), Input::Block(axis)].map(Expr::from);
                from_zero_to(Expr::binary(BinaryOp::Mul, blocks, threads))
            }
            Formula::Induction([a, b, _]) | Formula::Choice(_, [a, b]) => {
                Expr::between(of(a)?, of(b)?)
            }
            Formula::Cast(source) => of(source)?,
            Formula::UnsignedCast(source) if self.is_natural(source) => of(source)?,
            Formula::Unsigned(operation, [a, b]) if !(self.is_natural(a) && self.is_natural(b)) => {
                if Interval::U31.contains(interval) {
                    return Some(always);
                }
                let a = self.assume_natural(a, guard)?;
                Expr::binary(operation, a, self.assume_natural(b, guard)?)
            }
            Formula::Signed(operation, [a, b]) | Formula::Unsigned(operation, [a, b]) => {
                Expr::binary(operation, of(a)?, of(b)?)
            }
            _ => always,
        })
    }

    fn assume_natural(&self, value: Value, guard: &mut Guard) -> Option<Expr> {
        let expr = self.at_launch(value, guard)?;
        let naturals = Interval::new(0, i64::MAX);
        guard.assumptions.insert(expr.clone().within(naturals));
        Some(expr)
    }
}

/// A guard while it is being worked out.
struct Guard {
    assumptions: Assumptions,
    /// How many more values it may look at.
    budget: u32,
}

fn modest_launch(input: Input) -> Option<i64> {
    Some(match input {
        Input::Offset(_) | Input::FirstBlock(_) | Input::Overlap(..) => 0,
        Input::FirstValid(..) | Input::Origin(..) => 0,
        Input::Grid(_) => 2,
        Input::Argument(_) | Input::Block(_) => 16,
        Input::Size(..) | Input::Stride(..) | Input::EndValid(..) => 16,
    })
}

pub(super) fn of_type(ty: Type) -> Interval {
    match ty.bits() {
        Some(bits @ 1..64) => Interval::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        _ => Interval::ANY,
    }
}
