//! Subgroup operations, from the two that the `gpu` dialect has: reductions and shuffles.
//!
//! A *ballot* is a set of lanes, as the bits of four words. The *active* lanes are those that reach
//! an operation together.

use gangplank_frontend::dialects::{arith, gpu, math};
use gangplank_frontend::enums::{AllReduceOperation, FloatPredicate, IntPredicate, ShuffleMode};
use gangplank_frontend::{Builder, NewOp, OpKind, Type, Value, Values};
use spirv::{GroupOperation, Op, Scope};

use super::composites::pick;
use super::glsl::{highest_bit, lowest_bit};
use super::lanewise::shift;
use super::memory::or_zero;
use super::numbers::{float_like, resize, width, word};
use super::{Operation, Raiser, unsupported};
use crate::binary::{Id, Result};

type Ballot = [Value; 4];

/// How a reduction combines two numbers.
#[derive(Clone, Copy)]
struct Combiner(AllReduceOperation, OpKind);

fn combiner(opcode: Op) -> Option<Combiner> {
    use AllReduceOperation::*;
    Some(match opcode {
        Op::GroupNonUniformIAdd => Combiner(Add, arith::ADDI),
        Op::GroupNonUniformFAdd => Combiner(Add, arith::ADDF),
        Op::GroupNonUniformIMul => Combiner(Mul, arith::MULI),
        Op::GroupNonUniformFMul => Combiner(Mul, arith::MULF),
        Op::GroupNonUniformSMin => Combiner(MinSi, arith::MINSI),
        Op::GroupNonUniformUMin => Combiner(MinUi, arith::MINUI),
        Op::GroupNonUniformFMin => Combiner(MinNumF, arith::MINNUMF),
        Op::GroupNonUniformSMax => Combiner(MaxSi, arith::MAXSI),
        Op::GroupNonUniformUMax => Combiner(MaxUi, arith::MAXUI),
        Op::GroupNonUniformFMax => Combiner(MaxNumF, arith::MAXNUMF),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Combiner(And, arith::ANDI),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Combiner(Or, arith::ORI),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Combiner(Xor, arith::XORI),
        _ => return None,
    })
}

impl Combiner {
    /// The number of the type of `like` that changes no other.
    fn identity(self, b: &mut Builder, like: Value) -> Value {
        let sign_bit = (1u64 << (width(b.ty(like)) - 1)) as i64;
        match self.1 {
            arith::MULF => float_like(b, 1.0, like),
            arith::MINNUMF => float_like(b, f64::INFINITY, like),
            arith::MAXNUMF => float_like(b, f64::NEG_INFINITY, like),
            arith::MULI => b.int_like(1, like),
            arith::ANDI | arith::MINUI => b.int_like(-1, like),
            arith::MINSI => b.int_like(!sign_bit, like),
            arith::MAXSI => b.int_like(sign_bit, like),
            _ => b.int_like(0, like),
        }
    }
}

impl Raiser<'_> {
    pub(super) fn subgroup(&mut self, op: &Operation) -> Result<Vec<Value>> {
        let [scope] = op.first()?;
        if self.constant(scope)? != Scope::Subgroup as u32 {
            return Err("its scope must be the subgroup".into());
        }
        let operands = &op.operands[1..];
        if let (Some(combiner), &[extent, value, ref cluster @ ..]) =
            (combiner(op.opcode), operands)
        {
            return self.combine(combiner, extent, value, cluster.first().copied());
        }
        if let Some(source) = self.source_lane(op.opcode, operands)? {
            let scalars = self.scalars(operands[0])?;
            return Ok(scalars
                .iter()
                .map(|&it| shuffle(&mut self.b, it, source))
                .collect());
        }
        if let (Op::GroupNonUniformBallot, &[vote]) = (op.opcode, operands) {
            let vote = self.scalar(vote)?;
            return Ok(ballot(&mut self.b, vote).into());
        }
        let answer = self.inquire(op.opcode, operands)?;
        Ok(vec![resize(
            &mut self.b,
            arith::EXTUI,
            answer,
            op.scalar_type()?,
        )])
    }

    /// For an instruction that moves values between lanes, the lane that this one reads.
    fn source_lane(&mut self, opcode: Op, operands: &[Id]) -> Result<Option<Value>> {
        if let (Op::GroupNonUniformBroadcastFirst, [_]) = (opcode, operands) {
            return Ok(Some(first_lane(&mut self.b)));
        }
        let &[_, operand, ref cluster @ ..] = operands else {
            return Ok(None);
        };
        if opcode == Op::GroupNonUniformBallotBitCount {
            return Ok(None);
        }
        let operand = self.scalar(operand)?;
        let cluster = cluster.first().map(|&id| self.constant(id)).transpose()?;
        let b = &mut self.b;
        let operand = resize(b, arith::EXTUI, operand, Type::I32);
        let lane = id(b, gpu::LANE_ID);
        Ok(Some(match opcode {
            Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast => operand,
            Op::GroupNonUniformShuffleXor => b.xor(lane, operand),
            Op::GroupNonUniformShuffleUp => b.sub(lane, operand),
            Op::GroupNonUniformShuffleDown => b.add(lane, operand),
            Op::GroupNonUniformQuadBroadcast => {
                let first = b.binary_int(arith::ANDI, lane, !3);
                b.add(first, operand)
            }
            Op::GroupNonUniformQuadSwap => {
                let flipped = b.binary_int(arith::ADDI, operand, 1);
                b.xor(lane, flipped)
            }
            Op::GroupNonUniformRotateKHR => {
                let size = match cluster {
                    Some(size) => word(b, size),
                    None => id(b, gpu::SUBGROUP_SIZE),
                };
                let mask = b.binary_int(arith::SUBI, size, 1);
                let moved = b.add(lane, operand);
                let change = b.xor(lane, moved);
                let change = b.and(change, mask);
                b.xor(lane, change)
            }
            _ => return Ok(None),
        }))
    }

    fn ballot(&self, id: Id) -> Result<Ballot> {
        let words = Ballot::try_from(&*self.scalars(id)?);
        words.map_err(|_| format!("%{id} must have four words"))
    }

    /// The votes, and the questions about a ballot.
    fn inquire(&mut self, opcode: Op, operands: &[Id]) -> Result<Value> {
        use AllReduceOperation::{And, Or};
        let lane = id(&mut self.b, gpu::LANE_ID);
        Ok(match (opcode, operands) {
            (Op::GroupNonUniformElect, []) => {
                let first = first_lane(&mut self.b);
                self.b.cmpi(IntPredicate::Eq, lane, first)
            }
            (Op::GroupNonUniformAll | Op::GroupNonUniformAny, &[vote]) => {
                let vote = self.scalar(vote)?;
                let is_all = opcode == Op::GroupNonUniformAll;
                reduce(&mut self.b, if is_all { And } else { Or }, vote)
            }
            (Op::GroupNonUniformAllEqual, &[value]) => {
                let scalars = self.scalars(value)?;
                all_equal(&mut self.b, &scalars)
            }
            (Op::GroupNonUniformInverseBallot, &[ballot]) => {
                let ballot = self.ballot(ballot)?;
                contains(&mut self.b, ballot, lane)
            }
            (Op::GroupNonUniformBallotBitExtract, &[ballot, lane]) => {
                let ballot = self.ballot(ballot)?;
                let lane = self.scalar(lane)?;
                contains(&mut self.b, ballot, lane)
            }
            (Op::GroupNonUniformBallotBitCount, &[extent, ballot]) => {
                let ballot = self.ballot(ballot)?;
                let b = &mut self.b;
                let end = match GroupOperation::from_u32(extent) {
                    Some(GroupOperation::InclusiveScan) => b.binary_int(arith::ADDI, lane, 1),
                    Some(GroupOperation::ExclusiveScan) => lane,
                    _ => id(b, gpu::SUBGROUP_SIZE),
                };
                let counts = below(b, ballot, end).map(|word| b.unary(math::CTPOP, word));
                let sum = counts.into_iter().reduce(|sum, count| b.add(sum, count));
                sum.expect("a ballot has words")
            }
            (Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB, &[ballot]) => {
                let ballot = self.ballot(ballot)?;
                let b = &mut self.b;
                let size = id(b, gpu::SUBGROUP_SIZE);
                let ballot = below(b, ballot, size);
                match opcode {
                    Op::GroupNonUniformBallotFindLSB => find(b, ballot, [3, 2, 1, 0], lowest_bit),
                    _ => last_lane(b, ballot),
                }
            }
            _ => return Err(unsupported()),
        })
    }

    /// A reduction or a scan.
    fn combine(
        &mut self,
        combiner: Combiner,
        extent: u32,
        value: Id,
        cluster: Option<Id>,
    ) -> Result<Vec<Value>> {
        use GroupOperation::*;
        let scalars = self.scalars(value)?;
        let cluster = cluster.map(|id| self.constant(id)).transpose()?;
        let b = &mut self.b;
        let extent = GroupOperation::from_u32(extent);
        if extent == Some(Reduce) {
            return Ok(scalars
                .iter()
                .map(|&it| reduce(b, combiner.0, it))
                .collect());
        }
        let lane = id(b, gpu::LANE_ID);
        let size = match (extent, cluster) {
            (Some(ClusteredReduce), Some(size)) if size.is_power_of_two() => word(b, size),
            (Some(InclusiveScan | ExclusiveScan), _) => id(b, gpu::SUBGROUP_SIZE),
            _ => return Err(unsupported()),
        };
        let within = b.binary(arith::REMUI, lane, size);
        let start = b.sub(lane, within);
        let everyone = b.bool(true);
        let active = ballot(b, everyone);
        let earlier = below(b, active, lane);
        let previous = last_lane(b, earlier);
        let scanned = scan(b, combiner, &scalars, previous, start, size);
        let finish = |&partial: &Value| match extent {
            Some(InclusiveScan) => partial,
            Some(ExclusiveScan) => {
                let is_first = b.cmpi_int(IntPredicate::Slt, previous, 0);
                let identity = combiner.identity(b, partial);
                let source = b.select(is_first, lane, previous);
                let before = shuffle(b, partial, source);
                b.select(is_first, identity, before)
            }
            _ => {
                let end = b.add(start, size);
                let members = below(b, active, end);
                let last = last_lane(b, members);
                shuffle(b, partial, last)
            }
        };
        Ok(scanned.iter().map(finish).collect())
    }
}

/// An inclusive scan over the active ones of the `size` lanes from `start`, by *pointer jumping*.
/// Each lane starts by pointing to the `previous` active one. In each round it adds what that has,
/// and takes over its pointer, which doubles its reach.
fn scan(
    b: &mut Builder,
    combiner: Combiner,
    scalars: &[Value],
    previous: Value,
    start: Value,
    size: Value,
) -> Values {
    let lane = id(b, gpu::LANE_ID);
    let bounds = [word(b, 0), b.unary(math::CTTZ, size), word(b, 1)];
    let mut results = b.for_loop(bounds, &[&[previous], scalars].concat(), |b, _, carried| {
        let pointer = carried[0];
        let goes_on = b.cmpi(IntPredicate::Sge, pointer, start);
        let source = b.select(goes_on, pointer, lane);
        let mut next = Values::from_elem(shuffle(b, pointer, source), 1);
        for &partial in &carried[1..] {
            let before = shuffle(b, partial, source);
            let longer = b.binary(combiner.1, before, partial);
            next.push(b.select(goes_on, longer, partial));
        }
        next
    });
    results.remove(0);
    results
}

/// One of the ids and sizes of subgroups, as an `i32`.
pub fn id(b: &mut Builder, kind: OpKind) -> Value {
    let id = b.op(kind, &[], Type::INDEX);
    b.cast(arith::INDEX_CASTUI, id, Type::I32)
}

pub fn reduce(b: &mut Builder, operation: AllReduceOperation, value: Value) -> Value {
    let reduction = NewOp::new(gpu::SUBGROUP_REDUCE).operands(&[value]);
    b.value(reduction.attr("op", operation).result(b.ty(value)))
}

/// The `value` of lane number `source`.
fn shuffle(b: &mut Builder, value: Value, source: Value) -> Value {
    let size = id(b, gpu::SUBGROUP_SIZE);
    let shuffle = NewOp::new(gpu::SHUFFLE).operands(&[value, source, size]);
    let shuffle = shuffle.attr("mode", ShuffleMode::Idx);
    b.value(shuffle.results(&[b.ty(value), Type::I1]))
}

fn first_lane(b: &mut Builder) -> Value {
    let lane = id(b, gpu::LANE_ID);
    reduce(b, AllReduceOperation::MinUi, lane)
}

fn all_equal(b: &mut Builder, scalars: &[Value]) -> Value {
    let first = first_lane(b);
    let agrees = |&own: &Value| {
        let theirs = shuffle(b, own, first);
        if b.ty(own).is_float() {
            b.cmpf(FloatPredicate::Oeq, own, theirs)
        } else {
            b.cmpi(IntPredicate::Eq, own, theirs)
        }
    };
    let agreements: Vec<Value> = scalars.iter().map(agrees).collect();
    let agrees = b.all(agreements);
    reduce(b, AllReduceOperation::And, agrees)
}

/// The active lanes whose `vote` is true. A word that is past the subgroup costs nothing.
fn ballot(b: &mut Builder, vote: Value) -> Ballot {
    let lane = id(b, gpu::LANE_ID);
    let size = id(b, gpu::SUBGROUP_SIZE);
    let one = word(b, 1);
    let bit = shift(b, arith::SHLI, one, lane);
    let bit = or_zero(b, vote, bit);
    let own_word = b.binary_int(arith::SHRUI, lane, 5);
    [0, 1, 2, 3].map(|number| {
        let collect = |b: &mut Builder| {
            let is_own = b.cmpi_int(IntPredicate::Eq, own_word, number);
            let share = or_zero(b, is_own, bit);
            reduce(b, AllReduceOperation::Or, share)
        };
        if number == 0 {
            return collect(b);
        }
        let has_lanes = b.cmpi_int(IntPredicate::Ugt, size, 32 * number);
        b.if_value(has_lanes, Type::I32, collect, |b| word(b, 0))
    })
}

/// The ballot of all lanes below `end`.
pub fn lanes_below(b: &mut Builder, end: Value) -> Ballot {
    let ones = word(b, u32::MAX);
    let above = shift(b, arith::SHLI, ones, end);
    let partial = b.not(above);
    let last_word = b.binary_int(arith::SHRUI, end, 5);
    [0, 1, 2, 3].map(|number| {
        let is_full = b.cmpi_int(IntPredicate::Ugt, last_word, number);
        let is_last = b.cmpi_int(IntPredicate::Eq, last_word, number);
        let rest = or_zero(b, is_last, partial);
        b.select(is_full, ones, rest)
    })
}

/// The lanes of `ballot` below `end`.
fn below(b: &mut Builder, ballot: Ballot, end: Value) -> Ballot {
    let mask = lanes_below(b, end);
    [0, 1, 2, 3].map(|number| b.and(ballot[number], mask[number]))
}

fn contains(b: &mut Builder, ballot: Ballot, lane: Value) -> Value {
    let number = b.binary_int(arith::SHRUI, lane, 5);
    let word = pick(b, &ballot, number);
    let shifted = shift(b, arith::SHRUI, word, lane);
    b.cast(arith::TRUNCI, shifted, Type::I1)
}

/// The highest lane of a ballot, or -1.
fn last_lane(b: &mut Builder, ballot: Ballot) -> Value {
    find(b, ballot, [0, 1, 2, 3], highest_bit)
}

/// The lane that `bit` finds in the last word of `order` that has any, or -1.
fn find(
    b: &mut Builder,
    ballot: Ballot,
    order: [usize; 4],
    bit: fn(&mut Builder, Value) -> Value,
) -> Value {
    let mut chosen = word(b, 0);
    let mut first_lane = chosen;
    for number in order {
        let has_any = b.cmpi_int(IntPredicate::Ne, ballot[number], 0);
        let start = word(b, 32 * number as u32);
        chosen = b.select(has_any, ballot[number], chosen);
        first_lane = b.select(has_any, start, first_lane);
    }
    let within = bit(b, chosen);
    b.add(first_lane, within)
}
