//! The subgroup operations of the input: on the device's subgroups where those can do all of them,
//! else on virtual ones.

use gangplank_frontend::dialects::{arith, gangplank, gpu};
use gangplank_frontend::enums::{Axis, IntPredicate, ShuffleMode};
use gangplank_frontend::{Builder, Ir, NewOp, Op, Result, Traits, Type, Value, Values};

use super::all_reduce::{named_combiner, parts, reassemble};
use super::scratch::barrier;
use super::tree::Group;
use super::{Kernel, SUBGROUP_OPS, native};
use crate::analysis::ranges;
use crate::transforms::combiner::Combiner;

/// The subgroup size of the CPU reference, and what most programs take for granted.
const USUAL_SIZE: i64 = 32;
const MAX_SIZE: i64 = 1024;

/// The lanes that reduce together: `size` of them, `stride` apart. Both are powers of two.
#[derive(Clone, Copy)]
struct Cluster {
    size: i64,
    stride: i64,
}

fn cluster(ir: &Ir, op: Op) -> Option<Cluster> {
    let size = ir.get::<i64>(op, "cluster_size")?.clamp(1, MAX_SIZE);
    Some(Cluster {
        size,
        stride: ir.get(op, "cluster_stride").unwrap_or(1).clamp(1, MAX_SIZE),
    })
}

impl Kernel {
    /// `None` if the device's subgroups will do.
    pub(super) fn choose_virtual_size(
        &self,
        ir: &Ir,
        collectives: &[Op],
        ids: &[Op],
    ) -> Option<i64> {
        let ops = collectives
            .iter()
            .copied()
            .filter(|&op| SUBGROUP_OPS.contains(&ir.kind(op)));
        let counts_on_wide = |&id: &Op| ir.attr(id, gangplank::WIDE_SUBGROUP).is_some();
        let is_native = (ids.is_empty() || self.hardware.has_ids)
            && (self.hardware.least_size >= USUAL_SIZE || !ids.iter().any(counts_on_wide))
            && ops.clone().all(|op| self.is_native(ir, op));
        let widest = ops
            .map(|op| self.lanes_needed(ir, op))
            .fold(USUAL_SIZE, i64::max);
        (!is_native).then(|| (widest.min(MAX_SIZE) as u64).next_power_of_two() as i64)
    }

    /// How many lanes `op` takes a subgroup to have.
    fn lanes_needed(&self, ir: &Ir, op: Op) -> i64 {
        match (ir.kind(op), ir.operands(op)) {
            (gpu::SHUFFLE, &[_, _, width]) => self.upper_bound(ir, width).unwrap_or(USUAL_SIZE),
            (gpu::ROTATE, _) => ir.get(op, "width").unwrap_or(1),
            (gpu::SUBGROUP_REDUCE, _) => cluster(ir, op).map_or(1, |it| it.size * it.stride),
            (_, &[_, lane]) => ir.constant_int(lane).map_or(USUAL_SIZE, |lane| lane + 1),
            _ => 1,
        }
    }

    /// The subgroup's own size always fits, and counts as 1.
    fn upper_bound(&self, ir: &Ir, width: Value) -> Option<i64> {
        ranges::upper_bound(ir, width, &|value| {
            let op = ir.defining_op(value)?;
            match ir.kind(op) {
                gpu::SUBGROUP_SIZE => Some(1),
                gpu::BLOCK_DIM => Some(self.shape.capacity_along(&[ir.get(op, "dimension")?])),
                _ => None,
            }
        })
    }

    fn is_native(&self, ir: &Ir, op: Op) -> bool {
        let hardware = self.hardware;
        let lanes = self.lanes_needed(ir, op);
        let shuffles = hardware.has_shuffles && lanes <= hardware.least_size;
        match ir.kind(op) {
            gpu::SUBGROUP_REDUCE if cluster(ir, op).is_some() => {
                let all_take_part = ir.attr(op, "uniform").is_some()
                    || ir
                        .parent_op(op)
                        .is_some_and(|op| ir.has(op, Traits::FUNCTION));
                shuffles && all_take_part && self.shape.sizes.is_some_and(|[x, ..]| x % lanes == 0)
            }
            gpu::SUBGROUP_REDUCE => named_combiner(ir, op).is_some_and(|combiner| {
                hardware.can_reduce(self.words, combiner, ir.ty(ir.result(op)))
            }),
            gpu::SUBGROUP_BROADCAST if ir.operands(op).len() == 1 => {
                hardware.has_shuffles && hardware.has_arithmetic
            }
            _ => shuffles,
        }
    }

    pub(super) fn replace_id(&self, ir: &mut Ir, op: Op) {
        let b = &mut Builder::before(ir, op);
        let value = match (b.kind(op), self.virtual_size) {
            (gpu::NUM_SUBGROUPS, None) => self.subgroup_count(b),
            (_, None) => return,
            (gpu::SUBGROUP_SIZE, Some(size)) => b.index(size),
            (gpu::LANE_ID, _) => self.lane(b),
            (gpu::SUBGROUP_ID, Some(size)) => {
                let thread = self.shape.rank(b, Axis::ALL);
                b.binary_int(arith::DIVUI, thread, size)
            }
            (_, Some(size)) => {
                let threads = self.shape.count(b, Axis::ALL);
                b.binary_int(arith::CEILDIVUI, threads, size)
            }
        };
        ir.replace(op, &[value]);
    }

    fn lane(&self, b: &mut Builder) -> Value {
        let Some(size) = self.virtual_size else {
            return b.op(gpu::LANE_ID, &[], Type::INDEX);
        };
        let thread = self.shape.rank(b, Axis::ALL);
        b.binary_int(arith::REMUI, thread, size)
    }

    fn lane_word(&self, b: &mut Builder) -> Value {
        let lane = self.lane(b);
        b.cast(arith::INDEX_CASTUI, lane, Type::I32)
    }

    pub(super) fn subgroup_op(&mut self, b: &mut Builder, op: Op) -> Result<Values> {
        let operands = Values::from(b.operands(op));
        let (&value, rest) = operands.split_first().expect("it exchanges a value");
        let predicate = self.predicates.get(&op).copied();
        let (source, valid) = match (b.kind(op), rest) {
            (gpu::SUBGROUP_REDUCE, _) => {
                let combiner =
                    named_combiner(b, op).ok_or_else(|| b.op_error(op, "needs an operation"))?;
                let reduced = self.reduce(b, combiner, value, cluster(b, op), predicate);
                return Ok(Values::from_elem(reduced, 1));
            }
            (gpu::SHUFFLE, &[offset, width]) => self.shuffle_source(b, op, offset, width),
            (gpu::ROTATE, _) => self.rotate_source(b, op),
            (_, &[lane]) => (lane, None),
            _ => {
                let lane = self.lane_word(b);
                (self.reduce(b, Combiner::MinUi, lane, None, predicate), None)
            }
        };
        let exchanged = self.exchange(b, value, source);
        Ok([exchanged].into_iter().chain(valid).collect())
    }

    /// A lane whose source lies outside `width` keeps its own value.
    fn shuffle_source(
        &self,
        b: &mut Builder,
        op: Op,
        offset: Value,
        width: Value,
    ) -> (Value, Option<Value>) {
        let lane = self.lane_word(b);
        let source = match b.get(op, "mode") {
            Some(ShuffleMode::Xor) => b.binary(arith::XORI, lane, offset),
            Some(ShuffleMode::Down) => b.add(lane, offset),
            Some(ShuffleMode::Up) => b.sub(lane, offset),
            Some(ShuffleMode::Idx) | None => offset,
        };
        let valid = b.cmpi(IntPredicate::Ult, source, width);
        (b.select(valid, source, lane), Some(valid))
    }

    fn rotate_source(&self, b: &mut Builder, op: Op) -> (Value, Option<Value>) {
        let [offset, width] = ["offset", "width"].map(|name| b.get::<i64>(op, name).unwrap_or(1));
        let lane = self.lane_word(b);
        let moved = b.binary_int(arith::ADDI, lane, offset);
        let within = b.binary_int(arith::ANDI, moved, width - 1);
        let start = b.binary_int(arith::ANDI, lane, -width);
        let source = b.add(start, within);
        (source, Some(b.cmpi_int(IntPredicate::Ult, lane, width)))
    }

    /// The `value` of lane number `source`.
    fn exchange(&mut self, b: &mut Builder, value: Value, source: Value) -> Value {
        let ty = b.ty(value);
        if self.virtual_size.is_none() {
            let size = self.subgroup_size(b);
            let size = b.cast(arith::INDEX_CASTUI, size, Type::I32);
            let shuffle = |word| {
                NewOp::new(gpu::SHUFFLE)
                    .operands(&[word, source, size])
                    .attr("mode", ShuffleMode::Idx)
                    .results(&[Type::I32, Type::I1])
            };
            let words = self.words.split(b, &[value]);
            let words: Values = words.into_iter().map(|it| b.value(shuffle(it))).collect();
            return self.words.join(b, &words, &[ty])[0];
        }
        let thread = self.shape.rank(b, Axis::ALL);
        let lane = self.lane(b);
        let source = b.cast(arith::INDEX_CASTUI, source, Type::INDEX);
        let start = b.sub(thread, lane);
        let slot = b.add(start, source);
        // A lane that doesn't exist may give any value, but the read must stay in bounds.
        let slot = b.binary_int(arith::MINUI, slot, self.shape.capacity - 1);
        let lease = self.scratch.lease(b, vec![ty], self.shape.capacity);
        lease.store(b, &[value], thread);
        barrier(b);
        lease.load(b, slot)[0]
    }

    fn reduce(
        &mut self,
        b: &mut Builder,
        combiner: Combiner,
        value: Value,
        cluster: Option<Cluster>,
        predicate: Option<Value>,
    ) -> Value {
        let parts = parts(b, &[combiner], &[value], predicate);
        let reduced = match (self.virtual_size, cluster) {
            (Some(size), _) => {
                let group = self.virtual_group(b, cluster.unwrap_or(Cluster { size, stride: 1 }));
                self.reduce_in_memory(b, &group, &parts)
            }
            (None, Some(cluster)) => parts
                .iter()
                .map(|part| self.butterfly(b, combiner, part.1, cluster))
                .collect(),
            (None, None) => parts
                .iter()
                .map(|part| native::reduce(b, self.words, combiner, part.1, true))
                .collect(),
        };
        reassemble(b, &[value], reduced)[0]
    }

    /// Reduces a cluster in rounds, in each of which a lane meets the one whose number differs in
    /// one bit.
    fn butterfly(
        &mut self,
        b: &mut Builder,
        combiner: Combiner,
        value: Value,
        cluster: Cluster,
    ) -> Value {
        let lane = self.lane_word(b);
        (0..cluster.size.ilog2()).fold(value, |value, round| {
            let partner = b.binary_int(arith::XORI, lane, cluster.stride << round);
            let theirs = self.exchange(b, value, partner);
            combiner.apply(b, value, theirs)
        })
    }

    /// The last cluster of a block may be short.
    fn virtual_group(&self, b: &mut Builder, Cluster { size, stride }: Cluster) -> Group {
        let thread = self.shape.rank(b, Axis::ALL);
        let slots = self.shape.capacity;
        let offset = b.binary_int(arith::ANDI, thread, (size - 1) * stride);
        let base = b.sub(thread, offset);
        let member = b.binary_int(arith::DIVUI, offset, stride);
        let count = if self.shape.sizes.is_some()
            && (slots % (size * stride) == 0 || (stride == 1 && slots < size))
        {
            b.index(size.min(slots))
        } else {
            let threads = self.shape.count(b, Axis::ALL);
            let left = b.sub(threads, base);
            let members = b.binary_int(arith::CEILDIVUI, left, stride);
            b.binary_int(arith::MINUI, members, size)
        };
        Group {
            base,
            stride,
            member,
            count,
            max_count: size.min(slots),
            slots,
        }
    }
}
