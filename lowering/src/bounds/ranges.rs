//! Symbolic range analysis: the least and the greatest value of an integer, as expressions over the
//! launch.
//!
//! In `for i in 0..n { a[2 * i + 1] }`, the subscript lies from 1 to `2 * n - 1`. That range is
//! *tight*: some iteration reaches each end. The range of `i % 4` is only an outer bound, and that
//! of a loaded value is unknown.

use gangplank_abi::{BinaryOp, Expr, Input};
use gangplank_frontend::dialects::gpu::{KNOWN_BLOCK_SIZE, KNOWN_GRID_SIZE};
use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::{Axis, IntPredicate, Overflow};
use gangplank_frontend::{Attr, Ir, Op, OpKind, Type, Value, ValueDef, layout};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::linear::{add, is_at_most, is_natural, max, min, mul, offset, size, sub, wrapped};
use crate::analysis::device_code::known_size;
use crate::analysis::flow::incoming;
use crate::analysis::launch_expr::signed_operation;

/// How far definitions are followed.
const MAX_DEPTH: u32 = 48;
/// The nodes in one end of a range, and in all that it assumes.
const MAX_NODES: usize = 200;

#[derive(Clone, Default)]
pub(super) struct Range {
    pub low: Option<Expr>,
    pub high: Option<Expr>,
    /// If the range is tight: the induction variables that the value depends on.
    pub tight_in: Option<SmallVec<[Value; 2]>>,
    /// Whether 32-bit arithmetic may have wrapped around, so that only the low 32 bits follow the
    /// range.
    pub may_wrap: bool,
    /// The range holds only at launches where none of these is negative.
    pub assumes: Vec<Expr>,
}

impl Range {
    fn point(value: Expr) -> Self {
        Self {
            low: Some(value.clone()),
            high: Some(value),
            tight_in: Some(SmallVec::new()),
            ..Self::default()
        }
    }

    fn from_zero_below(end: &Expr) -> Self {
        Self {
            low: Some(Expr::Const(0)),
            high: Some(offset(end, -1)),
            ..Self::default()
        }
    }

    /// The value, if the launch decides it.
    pub fn as_point(&self) -> Option<&Expr> {
        self.low.as_ref().filter(|_| {
            self.tight_in
                .as_ref()
                .is_some_and(|counters| counters.is_empty())
        })
    }

    fn assuming_natural(mut self, value: &Expr) -> Self {
        if !is_natural(value) {
            self.tight_in = None;
            if !self.assumes.contains(value) {
                self.assumes.push(value.clone());
            }
        }
        self
    }

    /// The range of the whole value and not just its low bits, as comparisons and divisions need
    /// it.
    fn unwrapped(self) -> Self {
        match (self.may_wrap, self.low.clone(), self.high.clone()) {
            (false, ..) => self,
            (true, Some(low), Some(high)) => Self {
                may_wrap: false,
                ..self
            }
            .assuming_natural(&sub(&low, &Expr::Const(i32::MIN.into())))
            .assuming_natural(&sub(&Expr::Const(i32::MAX.into()), &high)),
            _ => Self::default(),
        }
    }

    /// A range with these ends that is worked out from this one and `other`.
    fn with(&self, other: &Self, low: Option<Expr>, high: Option<Expr>) -> Self {
        // Two ends can be reached in one iteration if they depend on different counters.
        let tight_in = self
            .tight_in
            .as_ref()
            .zip(other.tight_in.as_ref())
            .and_then(|(ours, theirs)| {
                ours.iter()
                    .all(|counter| !theirs.contains(counter))
                    .then(|| ours.iter().chain(theirs).copied().collect())
            });
        let mut assumes = self.assumes.clone();
        assumes.extend(
            other
                .assumes
                .iter()
                .filter(|it| !self.assumes.contains(it))
                .cloned(),
        );
        Self {
            low,
            high,
            tight_in,
            may_wrap: self.may_wrap || other.may_wrap,
            assumes,
        }
    }

    fn loose(self) -> Self {
        Self {
            tight_in: None,
            ..self
        }
    }

    fn hull(&self, other: &Self) -> Self {
        self.with(
            other,
            both(&self.low, &other.low, min),
            both(&self.high, &other.high, max),
        )
        .loose()
    }

    fn intersection(&self, other: &Self) -> Self {
        self.with(
            other,
            either(&self.low, &other.low, max),
            either(&self.high, &other.high, min),
        )
        .loose()
    }

    fn plus(&self, other: &Self) -> Self {
        self.with(
            other,
            both(&self.low, &other.low, add),
            both(&self.high, &other.high, add),
        )
    }

    fn minus(&self, other: &Self) -> Self {
        self.with(
            other,
            both(&self.low, &other.high, sub),
            both(&self.high, &other.low, sub),
        )
    }

    fn times(&self, other: &Self) -> Self {
        if self.as_point().is_some() && other.as_point().is_none() {
            return other.times(self);
        }
        let [low, high] = [
            both(&self.low, &other.low, mul),
            both(&self.high, &other.high, mul),
        ];
        match (other.as_point(), &self.low, &other.low) {
            (Some(factor), ..) if is_natural(factor) => self.with(other, low, high),
            (Some(_), ..) => self.with(other, both(&low, &high, min), both(&low, &high, max)),
            (None, Some(ours), Some(theirs)) => self
                .with(other, low, high)
                .assuming_natural(ours)
                .assuming_natural(theirs),
            _ => Self::default(),
        }
    }

    fn is_affordable(&self) -> bool {
        let assumed: usize = self.assumes.iter().map(size).sum();
        assumed <= MAX_NODES
            && self
                .low
                .iter()
                .chain(&self.high)
                .all(|end| size(end) <= MAX_NODES)
    }
}

type End = Option<Expr>;

fn both(a: &End, b: &End, combine: impl Fn(&Expr, &Expr) -> Expr) -> End {
    Some(combine(a.as_ref()?, b.as_ref()?))
}

fn either(a: &End, b: &End, combine: impl Fn(&Expr, &Expr) -> Expr) -> End {
    both(a, b, combine)
        .or_else(|| a.clone())
        .or_else(|| b.clone())
}

/// The ranges at one place in an offload or a kernel.
pub(super) struct Ranges {
    function: Op,
    index_bits: u32,
    /// What the conditions around that place say.
    facts: FxHashMap<Value, Range>,
    known: FxHashMap<Value, Range>,
    depth: u32,
}

impl Ranges {
    pub fn new(ir: &Ir, function: Op) -> Self {
        let index_bits = layout::index_bits(ir, function);
        Self {
            function,
            index_bits,
            facts: FxHashMap::default(),
            known: FxHashMap::default(),
            depth: 0,
        }
    }

    /// The ranges where each condition has the given value.
    pub fn given(&self, ir: &Ir, conditions: &[(Value, bool)]) -> Self {
        let mut inner = Self {
            facts: self.facts.clone(),
            known: FxHashMap::default(),
            ..*self
        };
        conditions
            .iter()
            .for_each(|&(condition, holds)| inner.learn(ir, condition, holds, MAX_DEPTH / 8));
        inner
    }

    pub fn point(&mut self, ir: &Ir, value: Value) -> Option<Expr> {
        self.of(ir, value).as_point().cloned()
    }

    pub fn of(&mut self, ir: &Ir, value: Value) -> Range {
        if let Some(known) = self.facts.get(&value).or_else(|| self.known.get(&value)) {
            return known.clone();
        }
        if self.depth >= MAX_DEPTH
            || !ir.ty(value).is_int_or_index()
            || ir.ty(value).bits() > Some(64)
        {
            return Range::default();
        }
        self.depth += 1;
        let range = self
            .work_out(ir, value)
            .filter(Range::is_affordable)
            .unwrap_or_default();
        self.depth -= 1;
        self.known.insert(value, range.clone());
        range
    }

    fn bits(&self, ty: Type) -> u32 {
        ty.bits().unwrap_or(self.index_bits)
    }

    fn work_out(&mut self, ir: &Ir, value: Value) -> Option<Range> {
        let op = match ir.def(value) {
            ValueDef::Result(op, _) => op,
            ValueDef::Argument(block, at) => {
                return self.of_argument(ir, value, ir.block_owner(block)?, at);
            }
        };
        let bits = self.bits(ir.ty(value));
        Some(match (ir.kind(op), ir.operands(op)) {
            (arith::CONSTANT, _) => Range::point(Expr::Const(ir.constant_int(value)?)),
            (gangplank::PARAMETER, _) => {
                Range::point(ir.attr(op, "value").and_then(Attr::as_expr)?.clone())
            }
            (gangplank::IN_BOUNDS, &[index, ..]) => self.of(ir, index).loose(),
            (memref::DIM, &[memref, dimension]) => {
                let dimension = ir.constant_int(dimension)?.try_into().ok()?;
                Range::point(
                    Input::Size(argument_number(ir, self.function, memref)?, dimension).into(),
                )
            }
            (
                gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID | gpu::BLOCK_DIM | gpu::GRID_DIM,
                _,
            ) => self.of_id(ir, op)?,
            (arith::CMPI, &[lhs, rhs]) if ir.ty(lhs) != Type::I1 => Range::point(comparison(
                ir.get(op, "predicate")?,
                self.point(ir, lhs)?,
                self.point(ir, rhs)?,
            )?),
            (arith::SELECT | scf::IF, &[condition, ..]) => {
                let sides = incoming(ir, value)?;
                self.of_choice(ir, condition, [sides[0], sides[1]])
            }
            (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source])
                if ir.ty(source) != Type::I1 && bits > 1 =>
            {
                let range = self.of(ir, source);
                if bits < self.bits(ir.ty(source)) {
                    truncated(range, bits)?
                } else {
                    range
                }
            }
            (arith::INDEX_CASTUI | arith::EXTUI, &[source]) if ir.ty(source) == Type::I1 => self
                .point(ir, source)
                .map_or_else(|| Range::from_zero_below(&Expr::Const(2)), Range::point),
            (arith::INDEX_CASTUI | arith::EXTUI, &[source]) if bits >= self.bits(ir.ty(source)) => {
                let range = self.of(ir, source).unwrapped();
                range.clone().assuming_natural(range.low.as_ref()?)
            }
            (kind, &[lhs, rhs]) => {
                let lhs = self.of(ir, lhs);
                let rhs = self.of(ir, rhs);
                let range = binary(kind, lhs, rhs)?;
                let may_overflow =
                    matches!(kind, arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI);
                if may_overflow && !self.never_wraps(ir, op) {
                    truncated(range, bits)?
                } else {
                    range
                }
            }
            _ => return None,
        })
    }

    fn never_wraps(&self, ir: &Ir, op: Op) -> bool {
        let flags = ir
            .attr(op, "overflowFlags")
            .and(ir.get::<Overflow>(op, "overflowFlags"));
        self.bits(ir.ty(ir.result(op))) == 64
            || flags.is_some_and(|flags| flags.contains(Overflow::NSW))
    }

    fn of_argument(&mut self, ir: &Ir, value: Value, owner: Op, at: u32) -> Option<Range> {
        if owner == self.function {
            return Some(Range::point(
                Input::Argument(argument_number(ir, owner, value)?).into(),
            ));
        }
        let [lower, upper, step] = loop_bounds(ir, owner)
            .get(at as usize)?
            .map(|bound| self.of(ir, bound).unwrapped());
        let (Some(first), Some(end), Some(step)) =
            (lower.as_point(), upper.as_point(), step.as_point())
        else {
            return Some(
                lower
                    .with(
                        &upper,
                        lower.low.clone(),
                        upper.high.as_ref().map(|end| offset(end, -1)),
                    )
                    .loose(),
            );
        };
        let mut last = offset(end, -1);
        if *step != Expr::Const(1) {
            // The distance overflows if the bounds are 2^63 apart.
            let distance = sub(&last, first);
            if matches!(distance, Expr::Const(..0)) {
                return None;
            }
            last = add(
                first,
                &mul(&Expr::binary(BinaryOp::Div, distance, step.clone()), step),
            );
        }
        Some(Range {
            high: Some(last),
            tight_in: Some([value].into_iter().collect()),
            ..lower
        })
    }

    fn of_id(&self, ir: &Ir, op: Op) -> Option<Range> {
        (ir.kind(self.function) == gpu::FUNC).then_some(())?;
        let axis = ir.get::<Axis>(op, "dimension")? as u32;
        let size = |attr, input: Input| {
            known_size(ir, self.function, attr, axis).map_or(input.into(), Expr::Const)
        };
        let block = size(KNOWN_BLOCK_SIZE, Input::Block(axis));
        let grid = size(KNOWN_GRID_SIZE, Input::Grid(axis));
        Some(match ir.kind(op) {
            gpu::THREAD_ID => Range::from_zero_below(&block),
            gpu::BLOCK_ID => Range::from_zero_below(&grid),
            gpu::GLOBAL_ID => Range::from_zero_below(&mul(&grid, &block)),
            gpu::BLOCK_DIM => Range::point(block),
            _ => Range::point(grid),
        })
    }

    fn of_choice(&mut self, ir: &Ir, condition: Value, sides: [Value; 2]) -> Range {
        let [then, otherwise] = sides.map(|side| self.of(ir, side));
        if let (Some(known), Some(then), Some(otherwise)) = (
            self.point(ir, condition),
            then.as_point(),
            otherwise.as_point(),
        ) {
            return Range::point(Expr::select(known, then.clone(), otherwise.clone()));
        }
        // Each side starts afresh under its condition, so only choices near the subscript are worth
        // that.
        if self.depth > MAX_DEPTH / 8 {
            return then.hull(&otherwise);
        }
        let under = |holds, side| self.given(ir, &[(condition, holds)]).of(ir, side);
        under(true, sides[0]).hull(&under(false, sides[1]))
    }

    fn learn(&mut self, ir: &Ir, condition: Value, holds: bool, depth: u32) {
        let Some(op) = ir.defining_op(condition).filter(|_| depth > 0) else {
            return;
        };
        match (ir.kind(op), ir.operands(op), holds) {
            (arith::ANDI, &[a, b], true) | (arith::ORI, &[a, b], false) => {
                [a, b]
                    .into_iter()
                    .for_each(|part| self.learn(ir, part, holds, depth - 1));
            }
            (arith::XORI, &[opposite, one], _) if ir.constant_int(one) == Some(1) => {
                self.learn(ir, opposite, !holds, depth - 1);
            }
            (arith::CMPI, &[lhs, rhs], _) if ir.ty(lhs) != Type::I1 => {
                use IntPredicate::*;
                let Some(predicate) = ir.get(op, "predicate") else {
                    return;
                };
                match (predicate, holds) {
                    (Slt, true) | (Sge, false) => self.learn_order(ir, lhs, rhs, 1),
                    (Sle, true) | (Sgt, false) => self.learn_order(ir, lhs, rhs, 0),
                    (Sgt, true) | (Sle, false) => self.learn_order(ir, rhs, lhs, 1),
                    (Sge, true) | (Slt, false) => self.learn_order(ir, rhs, lhs, 0),
                    (Ult, true) | (Uge, false) => self.learn_unsigned_order(ir, lhs, rhs, 1),
                    (Ule, true) | (Ugt, false) => self.learn_unsigned_order(ir, lhs, rhs, 0),
                    (Ugt, true) | (Ule, false) => self.learn_unsigned_order(ir, rhs, lhs, 1),
                    (Uge, true) | (Ult, false) => self.learn_unsigned_order(ir, rhs, lhs, 0),
                    (Eq, true) | (Ne, false) => {
                        self.learn_order(ir, lhs, rhs, 0);
                        self.learn_order(ir, rhs, lhs, 0);
                    }
                    (Ne, true) | (Eq, false) => {
                        self.learn_difference(ir, lhs, rhs);
                        self.learn_difference(ir, rhs, lhs);
                    }
                }
            }
            _ => {}
        }
    }

    /// `less + gap <= greater`.
    fn learn_order(&mut self, ir: &Ir, less: Value, greater: Value, gap: i64) {
        let [below, above] = [less, greater].map(|value| self.of(ir, value).unwrapped());
        self.restrict(
            ir,
            less,
            Range {
                low: None,
                high: above.high.as_ref().map(|it| offset(it, -gap)),
                ..above
            },
        );
        self.restrict(
            ir,
            greater,
            Range {
                low: below.low.as_ref().map(|it| offset(it, gap)),
                high: None,
                ..below
            },
        );
    }

    /// Below a value that is not negative, the unsigned order is the signed one from 0 on.
    fn learn_unsigned_order(&mut self, ir: &Ir, less: Value, greater: Value, gap: i64) {
        let above = self.of(ir, greater).unwrapped();
        if let (Some(least), Some(high)) = (&above.low, &above.high) {
            let limits = Range {
                low: Some(Expr::Const(0)),
                high: Some(offset(high, -gap)),
                ..above.clone()
            };
            let least = least.clone();
            self.restrict(ir, less, limits.assuming_natural(&least));
            let below = self.of(ir, less).unwrapped();
            let low = below.low.as_ref().map(|it| offset(it, gap));
            self.restrict(
                ir,
                greater,
                Range {
                    low,
                    high: None,
                    ..below
                },
            );
        }
    }

    /// A value that differs from one of its ends, as `i` does from 1 in `if (i /= 1)`, stops short
    /// of that.
    fn learn_difference(&mut self, ir: &Ir, value: Value, other: Value) {
        let (range, Some(excluded)) = (self.of(ir, value).unwrapped(), self.point(ir, other))
        else {
            return;
        };
        let step = |end: &End, by| {
            let end = end.as_ref()?;
            Some(match sub(end, &excluded) {
                Expr::Const(0) => offset(end, by),
                Expr::Const(_) => end.clone(),
                _ => add(
                    end,
                    &mul(
                        &Expr::binary(BinaryOp::Eq, end.clone(), excluded.clone()),
                        &Expr::Const(by),
                    ),
                ),
            })
        };
        self.restrict(
            ir,
            value,
            Range {
                low: step(&range.low, 1),
                high: step(&range.high, -1),
                ..range.clone()
            },
        );
    }

    /// Narrows the range of `value`, and of what it is a cast or a shift of.
    fn restrict(&mut self, ir: &Ir, value: Value, limits: Range) {
        let before = self.of(ir, value).unwrapped();
        let after = before.intersection(&limits);
        if before.as_point().is_some()
            || limits.low.is_none() && limits.high.is_none()
            || !after.is_affordable()
        {
            return;
        }
        self.facts.insert(value, after.clone());
        self.known.clear();
        let Some(op) = ir.defining_op(value) else {
            return;
        };
        // With both ends known, `before` assumes that nothing wraps.
        let is_known = before.low.is_some() && before.high.is_some();
        let limits = Range {
            assumes: after.assumes,
            ..limits
        };
        match (ir.kind(op), ir.operands(op)) {
            (arith::INDEX_CAST | arith::EXTSI | arith::TRUNCI, &[source])
                if ir.ty(source) != Type::I1
                    && (is_known || self.bits(ir.ty(source)) <= self.bits(ir.ty(value))) =>
            {
                self.restrict(ir, source, limits);
            }
            (kind @ (arith::ADDI | arith::SUBI), &[lhs, rhs]) if is_known => {
                match (
                    self.point(ir, lhs).map(Range::point),
                    self.point(ir, rhs).map(Range::point),
                    kind,
                ) {
                    (_, Some(term), arith::ADDI) => self.restrict(ir, lhs, limits.minus(&term)),
                    (Some(term), _, arith::ADDI) => self.restrict(ir, rhs, limits.minus(&term)),
                    (_, Some(term), _) => self.restrict(ir, lhs, limits.plus(&term)),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

/// What is left of `range` in an integer of this width.
fn truncated(range: Range, bits: u32) -> Option<Range> {
    let limit = 1 << (bits.min(63) - 1);
    let fits = |end: &End| {
        end.as_ref().is_some_and(|end| {
            is_at_most(&Expr::Const(-limit), end) && is_at_most(end, &Expr::Const(limit - 1))
        })
    };
    match range.as_point() {
        _ if bits == 1 => None,
        _ if fits(&range.low) && fits(&range.high) => Some(range),
        Some(value) => Some(Range::point(wrapped(value.clone(), bits))),
        None => (bits >= 32).then_some(Range {
            may_wrap: true,
            ..range
        }),
    }
}

/// As if the result had all the bits that it needs.
fn binary(kind: OpKind, lhs: Range, rhs: Range) -> Option<Range> {
    let (operation, is_unsigned) = signed_operation(kind)?;
    match (operation, rhs.as_point()) {
        (BinaryOp::Add, _) => return Some(lhs.plus(&rhs)),
        (BinaryOp::Sub, _) => return Some(lhs.minus(&rhs)),
        (BinaryOp::Mul, _) => return Some(lhs.times(&rhs)),
        (BinaryOp::Shl, Some(&Expr::Const(by @ 0..62))) => {
            return Some(lhs.times(&Range::point(Expr::Const(1 << by))));
        }
        _ => {}
    }
    let lhs = lhs.unwrapped();
    let rhs = rhs.unwrapped();
    let apply = |a: &Expr, b: &Expr| Expr::binary(operation, a.clone(), b.clone());
    if let (Some(a), Some(b)) = (lhs.as_point(), rhs.as_point()) {
        let result = Range::point(apply(a, b));
        return Some(if is_unsigned {
            result.assuming_natural(a).assuming_natural(b)
        } else {
            result
        });
    }
    // These stay between 0 and their right operand, whatever the left one is.
    if operation == BinaryOp::And
        || is_unsigned && matches!(operation, BinaryOp::Rem | BinaryOp::Min)
    {
        let past_the_end = offset(rhs.high.as_ref()?, (operation != BinaryOp::Rem).into());
        let result = Range {
            assumes: rhs.assumes.clone(),
            ..Range::from_zero_below(&past_the_end)
        };
        return Some(result.assuming_natural(rhs.low.as_ref()?));
    }
    let result = match operation {
        BinaryOp::Min => lhs.with(
            &rhs,
            both(&lhs.low, &rhs.low, min),
            either(&lhs.high, &rhs.high, min),
        ),
        BinaryOp::Max => lhs.with(
            &rhs,
            either(&lhs.low, &rhs.low, max),
            both(&lhs.high, &rhs.high, max),
        ),
        BinaryOp::Div | BinaryOp::CeilDiv | BinaryOp::FloorDiv | BinaryOp::Shr => {
            let by = rhs.as_point()?;
            lhs.with(
                &rhs,
                both(&lhs.low, &rhs.low, apply),
                both(&lhs.high, &rhs.high, apply),
            )
            .assuming_natural(by)
        }
        BinaryOp::Rem => {
            let high = either(&lhs.high, &rhs.high.as_ref().map(|it| offset(it, -1)), min);
            let result = lhs.with(&rhs, Some(Expr::Const(0)), high).loose();
            result
                .assuming_natural(lhs.low.as_ref()?)
                .assuming_natural(rhs.low.as_ref()?)
        }
        _ => return None,
    };
    Some(if is_unsigned {
        result
            .assuming_natural(lhs.low.as_ref()?)
            .assuming_natural(rhs.low.as_ref()?)
    } else {
        result
    })
}

fn comparison(predicate: IntPredicate, lhs: Expr, rhs: Expr) -> Option<Expr> {
    Some(match predicate {
        IntPredicate::Eq => Expr::binary(BinaryOp::Eq, lhs, rhs),
        IntPredicate::Ne => negation(Expr::binary(BinaryOp::Eq, lhs, rhs)),
        IntPredicate::Slt => Expr::binary(BinaryOp::Lt, lhs, rhs),
        IntPredicate::Sle => Expr::binary(BinaryOp::Le, lhs, rhs),
        IntPredicate::Sgt => Expr::binary(BinaryOp::Lt, rhs, lhs),
        IntPredicate::Sge => Expr::binary(BinaryOp::Le, rhs, lhs),
        _ => return None,
    })
}

pub(super) fn negation(condition: Expr) -> Expr {
    Expr::binary(BinaryOp::Eq, condition, Expr::Const(0))
}

/// The lower bound, upper bound and step of each induction variable of `op`, if it is a loop that
/// counts upwards.
pub(super) fn loop_bounds(ir: &Ir, op: Op) -> SmallVec<[[Value; 3]; 3]> {
    match ir.kind(op) {
        scf::FOR if ir.attr(op, "unsignedCmp").is_none() => {
            [[0, 1, 2].map(|at| ir.operand(op, at))]
                .into_iter()
                .collect()
        }
        scf::PARALLEL => scf::Parallel(op).bounds(ir),
        _ => SmallVec::new(),
    }
}

/// Which argument of the launch `value` is.
pub(super) fn argument_number(ir: &Ir, function: Op, value: Value) -> Option<u32> {
    let ValueDef::Argument(block, at) = ir.def(value) else {
        return None;
    };
    (block == ir.body(function) && (at as usize) < ir.function_type(function).inputs.len())
        .then_some(at)
}
