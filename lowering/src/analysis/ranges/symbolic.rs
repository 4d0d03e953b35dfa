//! The symbolic domain: the least and the greatest value of an integer, as launch expressions.
//!
//! In `for i in 0..n { a[2 * i + 1] }`, the subscript lies from 1 to `2 * n - 1`. That range is
//! *tight*: some iteration reaches each end. The range of `i % 4` is only an outer bound, and that
//! of a loaded value is unknown. A *point* is a value that the launch decides, such as `n`.
//!
//! Bounds checks are removed on the word of this analysis. So a range that is too wide costs only
//! speed, but one that is too narrow lets an access leave its array.

mod conditions;
mod range;

use gangplank_abi::{BinaryOp, Expr, Input};
use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::Overflow;
use gangplank_frontend::{Ir, Op, OpKind, Type, Value, ValueDef, layout};
use rustc_hash::FxHashMap;

pub(crate) use self::range::Range;
use self::range::{Counter, shifted};
use super::formula::Formula;
use super::linear::{add, mul, offset, sub};
use crate::analysis::device_code::{block_size, grid_size};
use crate::analysis::launch_expr::comparison;

/// How far definitions are followed.
const MAX_DEPTH: u32 = 48;
/// How far conditions are taken apart, and how near a choice must be for its condition to count.
const MAX_CONDITION_DEPTH: u32 = 6;

/// The ranges at one place in an offload or a kernel.
pub(crate) struct SymbolicRanges {
    function: Op,
    index_bits: u32,
    /// What the conditions around that place say.
    facts: FxHashMap<Value, Range>,
    known: FxHashMap<Value, Range>,
    depth: u32,
}

impl SymbolicRanges {
    pub fn new(ir: &Ir, function: Op) -> Self {
        Self {
            function,
            index_bits: layout::index_bits(ir, function),
            facts: FxHashMap::default(),
            known: FxHashMap::default(),
            depth: 0,
        }
    }

    pub fn of(&mut self, ir: &Ir, value: Value) -> Range {
        if let Some(known) = self.facts.get(&value).or_else(|| self.known.get(&value)) {
            return known.clone();
        }
        let ty = ir.ty(value);
        if self.depth >= MAX_DEPTH || !ty.is_int_or_index() || ty.bits() > Some(64) {
            return Range::default();
        }
        self.depth += 1;
        let range = self.evaluate(ir, value).filter(Range::is_affordable);
        let range = range.unwrap_or_default();
        self.depth -= 1;
        self.known.insert(value, range.clone());
        range
    }

    /// The expression for `value`, if the launch decides it.
    pub fn point(&mut self, ir: &Ir, value: Value) -> Option<Expr> {
        self.of(ir, value).as_point().cloned()
    }

    /// The expression for whether `condition` has the value `holds`, if the launch decides that.
    pub fn test(&mut self, ir: &Ir, condition: Value, holds: bool) -> Option<Expr> {
        let known = self.point(ir, condition)?;
        Some(if holds { known } else { negation(known) })
    }

    /// Which argument of the launch `value` is.
    pub fn argument_number(&self, ir: &Ir, value: Value) -> Option<u32> {
        let ValueDef::Argument(block, at) = ir.def(value) else {
            return None;
        };
        let inputs = ir.function_type(self.function).inputs.len();
        (block == ir.body(self.function) && (at as usize) < inputs).then_some(at)
    }

    fn bits(&self, ir: &Ir, value: Value) -> u32 {
        ir.ty(value).bits().unwrap_or(self.index_bits)
    }

    fn evaluate(&mut self, ir: &Ir, value: Value) -> Option<Range> {
        let bits = self.bits(ir, value);
        match Formula::of(ir, value) {
            Formula::Constant(constant) => Some(Range::point(Expr::Const(constant))),
            Formula::Parameter(expr) => Some(Range::point(expr.clone())),
            Formula::Position(kind, axis) => self.of_position(ir, kind, axis),
            Formula::Induction(bounds) => self.of_induction_variable(ir, value, bounds),
            Formula::Choice(condition, sides) => Some(self.of_choice(ir, condition, sides)),
            Formula::Cast(source) if ir.ty(source) == Type::I1 || bits <= 1 => None,
            Formula::Cast(source) if bits < self.bits(ir, source) => {
                self.of(ir, source).truncated(bits)
            }
            Formula::Cast(source) => Some(self.of(ir, source)),
            Formula::UnsignedCast(source) if ir.ty(source) == Type::I1 => {
                let either = Range::from_zero_below(&Expr::Const(2));
                Some(self.point(ir, source).map_or(either, Range::point))
            }
            Formula::UnsignedCast(source) if bits >= self.bits(ir, source) => {
                let range = self.of(ir, source).unwrapped();
                let low = range.low.clone()?;
                Some(range.assuming_natural(&low))
            }
            Formula::Signed(operation, [lhs, rhs]) => {
                let range = self.of(ir, lhs).signed(operation, self.of(ir, rhs))?;
                if bits != 64 && may_overflow(ir, ir.defining_op(value)?) {
                    return range.truncated(bits);
                }
                Some(range)
            }
            Formula::Unsigned(operation, [lhs, rhs]) => {
                self.of(ir, lhs).unsigned(operation, self.of(ir, rhs))
            }
            Formula::UnsignedCast(_) | Formula::UnsignedInduction(_) => None,
            Formula::Opaque => self.of_opaque(ir, value),
        }
    }

    /// Reads the values of which only this domain can say anything.
    fn of_opaque(&mut self, ir: &Ir, value: Value) -> Option<Range> {
        let Some(op) = ir.defining_op(value) else {
            let number = self.argument_number(ir, value)?;
            return Some(Range::point(Input::Argument(number).into()));
        };
        Some(match (ir.kind(op), ir.operands(op)) {
            (gangplank::IN_BOUNDS, &[index, ..]) => self.of(ir, index).loose(),
            (memref::DIM, &[memref, dimension]) => {
                let dimension = ir.constant_int(dimension)?.try_into().ok()?;
                Range::point(Input::Size(self.argument_number(ir, memref)?, dimension).into())
            }
            (arith::CMPI, _) => {
                let (operation, [lhs, rhs], inverts) = comparison(ir, op)?;
                let holds = Expr::binary(operation, self.point(ir, lhs)?, self.point(ir, rhs)?);
                Range::point(if inverts { negation(holds) } else { holds })
            }
            _ => return None,
        })
    }

    fn of_induction_variable(&mut self, ir: &Ir, iv: Value, bounds: scf::Bounds) -> Option<Range> {
        let [lower, upper, step] = bounds.map(|bound| self.of(ir, bound).unwrapped());
        let [Some(first), Some(end), Some(step)] = [&lower, &upper, &step].map(Range::as_point)
        else {
            let high = shifted(&upper.high, -1);
            return Some(lower.with(&upper, lower.low.clone(), high).loose());
        };
        let mut last = offset(end, -1);
        if *step != Expr::Const(1) {
            // The distance overflows if the bounds are 2^63 apart.
            let distance = sub(&last, first);
            if matches!(distance, Expr::Const(..0)) {
                return None;
            }
            let steps = Expr::binary(BinaryOp::Div, distance, step.clone());
            last = add(first, &mul(&steps, step));
        }
        Some(Range {
            high: Some(last),
            tight_in: Some([Counter::Induction(iv)][..].into()),
            ..lower
        })
    }

    fn of_position(&self, ir: &Ir, kind: OpKind, axis: u32) -> Option<Range> {
        let block = block_size(ir, self.function, axis);
        let grid = grid_size(ir, self.function, axis);
        let in_block = Counter::Thread(axis);
        let in_grid = Counter::Block(axis);
        Some(match kind {
            // An offload has no grid until it is scheduled.
            _ if ir.kind(self.function) != gpu::FUNC => return None,
            gpu::THREAD_ID => Range::counting(&[in_block], &block),
            gpu::BLOCK_ID => Range::counting(&[in_grid], &grid),
            gpu::GLOBAL_ID => Range::counting(&[in_grid, in_block], &mul(&grid, &block)),
            gpu::BLOCK_DIM => Range::point(block),
            _ => Range::point(grid),
        })
    }

    fn of_choice(&mut self, ir: &Ir, condition: Value, [first, second]: [Value; 2]) -> Range {
        let then = self.of(ir, first);
        let otherwise = self.of(ir, second);
        if let Some(known) = self.point(ir, condition)
            && let (Some(then), Some(otherwise)) = (then.as_point(), otherwise.as_point())
        {
            return Range::point(Expr::select(known, then.clone(), otherwise.clone()));
        }
        // Each side starts afresh under its condition, so only choices near the subscript are worth
        // that.
        if self.depth > MAX_CONDITION_DEPTH || self.compares_unknowns(ir, condition) {
            return then.hull(&otherwise);
        }
        let mut under = |holds, side| self.given(ir, &[(condition, holds)]).of(ir, side);
        under(true, first).hull(&under(false, second))
    }
}

/// Whether the result of `op` may need more bits than its type has, as far as its flags say.
fn may_overflow(ir: &Ir, op: Op) -> bool {
    let promises = |flags: Overflow| flags.contains(Overflow::NSW);
    matches!(
        ir.kind(op),
        arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI
    ) && !ir.get(op, "overflowFlags").is_some_and(promises)
}

fn negation(condition: Expr) -> Expr {
    Expr::binary(BinaryOp::Eq, condition, Expr::Const(0))
}
