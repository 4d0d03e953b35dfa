//! `gpu.all_reduce` and `gangplank.all_reduce`, which combine a value from each thread of a block
//! and give every thread the outcome.
//!
//! Where it can, each subgroup reduces its own values with one instruction, and the subgroups meet
//! in workgroup memory. Otherwise a [tree] in workgroup memory does all of it.

use gangplank_frontend::dialects::{arith, gangplank, gpu};
use gangplank_frontend::enums::{AllReduceOperation, Axis, FastMath, IntPredicate, ParDim};
use gangplank_frontend::{Attr, Block, Builder, Ir, Mapping, Op, Result, Type, Value, Values};

use super::scratch::{Lease, barrier};
use super::tree::{Combine, Group};
use super::{Kernel, native, tree};
use crate::analysis::dims::{Dims, axis_of};
use crate::transforms::combiner::Combiner;
use crate::transforms::predicate::select_each;

/// A scalar and how to combine it.
pub(super) type Part = (Combiner, Value);

/// The combiner that `op` names in its `op` attribute.
pub(super) fn named_combiner(ir: &Ir, op: Op) -> Option<Combiner> {
    let operation: AllReduceOperation = ir.get(op, "op")?;
    Combiner::of_op(operation.scalar_op(ir.ty(ir.result(op))))
}

impl Kernel {
    pub(super) fn all_reduce(&mut self, b: &mut Builder, op: Op) -> Result<Values> {
        let values = Values::from(b.operands(op));
        let predicate = self.predicates.get(&op).copied();
        let axes = reduced_axes(b, op)?;
        let combiners = match *b.blocks(b.region(op, 0)) {
            [body] => match Combiner::of_tuple_block(b, body) {
                Some(combiners) => combiners,
                None => {
                    let group = self.group_along(b, &axes);
                    return Ok(self.reduce_with_block(b, &group, &values, body, predicate));
                }
            },
            _ => vec![
                named_combiner(b, op)
                    .ok_or_else(|| b.op_error(op, "needs an operation, or a body of one block"))?,
            ],
        };
        let is_whole_block = self.shape.capacity_along(&other_axes(&axes)) == 1;
        let by_subgroups = is_whole_block
            && self.hardware.has_ids
            && self.shape.capacity > 1
            && combiners.iter().zip(&values).all(|(&combiner, &value)| {
                self.hardware.can_reduce(self.words, combiner, b.ty(value))
            });
        let parts = parts(b, &combiners, &values, predicate);
        let reduced = if by_subgroups {
            let keeps_sign = !ignores_zero_signs(b, op);
            self.in_batches(b, &parts, self.max_subgroups(), |kernel, b, batch| {
                kernel.reduce_by_subgroups(b, batch, keeps_sign)
            })
        } else {
            let group = self.group_along(b, &axes);
            self.reduce_in_memory(b, &group, &parts)
        };
        Ok(reassemble(b, &values, reduced))
    }

    fn group_along(&self, b: &mut Builder, axes: &[Axis]) -> Group {
        let count = self.shape.count(b, axes);
        let number = self.shape.rank(b, &other_axes(axes));
        let base = b.mul(number, count);
        let member = self.shape.rank(b, axes);
        Group {
            base,
            stride: 1,
            member,
            count,
            max_count: self.shape.capacity_along(axes),
            slots: self.shape.capacity,
        }
    }

    pub(super) fn reduce_in_memory(
        &mut self,
        b: &mut Builder,
        group: &Group,
        parts: &[Part],
    ) -> Values {
        self.in_batches(b, parts, group.slots, |kernel, b, batch| {
            let values: Values = batch.iter().map(|part| part.1).collect();
            tree::reduce(b, &mut kernel.scratch, group, &values, &|b, left, right| {
                combine_each(b, batch, left, right)
            })
        })
    }

    /// Reduces as many parts at a time as workgroup memory holds.
    fn in_batches(
        &mut self,
        b: &mut Builder,
        parts: &[Part],
        slots: i64,
        reduce: impl Fn(&mut Self, &mut Builder, &[Part]) -> Values,
    ) -> Values {
        let words = |&(_, value): &Part| self.words.count(b.ty(value));
        let widest = parts.iter().map(words).max().unwrap_or(1);
        let batch = (self.scratch.words_per_slot(slots) / widest).max(1);
        parts
            .chunks(batch)
            .flat_map(|batch| reduce(self, b, batch))
            .collect()
    }

    /// A body that we don't recognize has no known identity, so under a predicate each tuple says
    /// whether it counts.
    fn reduce_with_block(
        &mut self,
        b: &mut Builder,
        group: &Group,
        values: &[Value],
        body: Block,
        predicate: Option<Value>,
    ) -> Values {
        let combine: Combine =
            &|b, left, right| b.copy_block(body, &[left, right].concat(), &mut Mapping::default());
        let Some(predicate) = predicate else {
            return tree::reduce(b, &mut self.scratch, group, values, combine);
        };
        let combine_flagged: Combine = &|b, left, right| {
            let both = Combiner::And.apply(b, left[0], right[0]);
            let types = b.types(left);
            let combined = |b: &mut Builder| {
                let mut tuple = combine(b, &left[1..], &right[1..]);
                tuple.insert(0, both);
                tuple
            };
            let either = |b: &mut Builder| select_each(b, left[0], left, right);
            b.if_else(both, &types, combined, either)
        };
        let flagged = [&[predicate], values].concat();
        tree::reduce(b, &mut self.scratch, group, &flagged, combine_flagged)[1..].into()
    }

    fn max_subgroups(&self) -> i64 {
        let least = self.hardware.least_size;
        (self.shape.capacity + least - 1) / least
    }

    pub(super) fn subgroup_size(&self, b: &mut Builder) -> Value {
        let size = self.hardware.least_size;
        if size == self.hardware.greatest_size {
            b.index(size)
        } else {
            b.op(gpu::SUBGROUP_SIZE, &[], Type::INDEX)
        }
    }

    pub(super) fn subgroup_count(&self, b: &mut Builder) -> Value {
        if self.shape.sizes.is_some() && self.hardware.least_size == self.hardware.greatest_size {
            return b.index(self.max_subgroups());
        }
        if self.hardware.counts_subgroups {
            return b.op(gpu::NUM_SUBGROUPS, &[], Type::INDEX);
        }
        let threads = self.shape.count(b, Axis::ALL);
        let size = self.subgroup_size(b);
        b.binary(arith::CEILDIVUI, threads, size)
    }

    /// Each subgroup reduces its own values, and after one barrier every subgroup reduces those
    /// outcomes.
    fn reduce_by_subgroups(&mut self, b: &mut Builder, parts: &[Part], keeps_sign: bool) -> Values {
        let values: Values = parts.iter().map(|&(_, value)| value).collect();
        let partial = self.reduce_each_natively(b, parts, &values, keeps_sign);
        let slots = self.max_subgroups();
        if slots == 1 {
            return partial;
        }
        let types = b.types(&partial);
        let lease = self.scratch.lease(b, types, slots);
        let [lane, subgroup] =
            [gpu::LANE_ID, gpu::SUBGROUP_ID].map(|kind| b.op(kind, &[], Type::INDEX));
        let is_first = b.cmpi_int(IntPredicate::Eq, lane, 0);
        b.when(is_first, |b| lease.store(b, &partial, subgroup));
        barrier(b);
        if self.fills_subgroups() {
            let shares = self.gather_by_lane(b, &lease, parts, lane);
            return self.reduce_each_natively(b, parts, &shares, keeps_sign);
        }
        // A short subgroup would take the outcomes in another order than the rest, so each thread
        // takes them all.
        let zero = b.index(0);
        let count = self.subgroup_count(b);
        let group = Group::whole(b, subgroup, count, slots);
        group.fold(b, &lease, [zero, count], 1, &|b, left, right| {
            combine_each(b, parts, left, right)
        })
    }

    /// Whether the block is one subgroup, or else has only full ones, at each size that they may
    /// have.
    fn fills_subgroups(&self) -> bool {
        let threads = self.shape.capacity;
        self.shape.sizes.is_some()
            && (threads.count_ones() == 1 || threads % self.hardware.greatest_size == 0)
    }

    /// Shares the subgroups' outcomes among the lanes, and combines each lane's share.
    fn gather_by_lane(
        &self,
        b: &mut Builder,
        lease: &Lease,
        parts: &[Part],
        lane: Value,
    ) -> Values {
        let identities: Values = parts
            .iter()
            .map(|&(combiner, value)| identity_like(b, combiner, value))
            .collect();
        let include = |b: &mut Builder, slot: Value, so_far: &[Value]| {
            let values = lease.load(b, slot);
            combine_each(b, parts, so_far, &values)
        };
        let size = self.hardware.least_size;
        if size != self.hardware.greatest_size {
            let count = self.subgroup_count(b);
            let size = self.subgroup_size(b);
            return b.for_loop([lane, count, size], &identities, include);
        }
        let subgroups = self.max_subgroups();
        let count = b.index(subgroups);
        if subgroups >= size {
            let group = Group::whole(b, lane, count, subgroups);
            return group.fold(b, lease, [lane, count], size, &|b, left, right| {
                combine_each(b, parts, left, right)
            });
        }
        let has_share = b.cmpi(IntPredicate::Ult, lane, count);
        let types = b.types(&identities);
        let share = |b: &mut Builder| lease.load(b, lane);
        b.if_else(has_share, &types, share, |_| identities)
    }

    fn reduce_each_natively(
        &self,
        b: &mut Builder,
        parts: &[Part],
        values: &[Value],
        keeps_sign: bool,
    ) -> Values {
        parts
            .iter()
            .zip(values)
            .map(|(part, &value)| native::reduce(b, self.words, part.0, value, keeps_sign))
            .collect()
    }
}

/// Whether the body of `op` sums floats, and only with `fastmath<nsz>`.
fn ignores_zero_signs(ir: &Ir, op: Op) -> bool {
    let sums = ir.collect(op, |inner| ir.kind(inner) == arith::ADDF);
    let flags = |&sum: &Op| ir.get(sum, "fastmath").unwrap_or(FastMath::empty());
    !sums.is_empty() && sums.iter().all(|sum| flags(sum).contains(FastMath::NSZ))
}

fn reduced_axes(b: &Builder, op: Op) -> Result<Vec<Axis>> {
    let dims = match b.attr(op, "dims") {
        Some(Attr::ParDims(dims)) if b.kind(op) == gangplank::ALL_REDUCE => dims,
        _ => return Ok(Axis::ALL.to_vec()),
    };
    if let Some(dim) = dims.iter().find(|&&dim| dim > ParDim::ThreadZ) {
        let dim = dim.name();
        let message = format!("can't reduce along {dim}: nothing orders the blocks of a launch");
        return Err(b.op_error(op, message));
    }
    let dims: Dims = dims.iter().map(|&dim| Dims::from(dim)).collect();
    Ok(dims.members().map(axis_of).collect())
}

fn other_axes(axes: &[Axis]) -> Vec<Axis> {
    let others = Axis::ALL.iter().filter(|axis| !axes.contains(axis));
    others.copied().collect()
}

fn identity_like(b: &mut Builder, combiner: Combiner, value: Value) -> Value {
    let ty = b.ty(value);
    combiner.identity(b, ty)
}

fn combine_each(b: &mut Builder, parts: &[Part], left: &[Value], right: &[Value]) -> Values {
    parts
        .iter()
        .zip(left.iter().zip(right))
        .map(|(part, (&left, &right))| part.0.apply(b, left, right))
        .collect()
}

/// The scalars of `values`, or identities in a thread that is predicated off.
pub(super) fn parts(
    b: &mut Builder,
    combiners: &[Combiner],
    values: &[Value],
    predicate: Option<Value>,
) -> Vec<Part> {
    let mut parts = Vec::new();
    for (&combiner, &value) in combiners.iter().zip(values) {
        for mut lane in b.take_apart(value) {
            if let Some(predicate) = predicate {
                let identity = identity_like(b, combiner, lane);
                lane = b.select(predicate, lane, identity);
            }
            parts.push((combiner, lane));
        }
    }
    parts
}

/// Puts the outcomes for the [`parts`] of `values` back in their shapes.
pub(super) fn reassemble(b: &mut Builder, values: &[Value], scalars: Values) -> Values {
    let types = b.types(values);
    let mut scalars = scalars.into_iter();
    let value = |ty: Type| {
        let lanes: Values = scalars.by_ref().take(ty.parts().1).collect();
        b.put_together(&lanes, ty)
    };
    types.into_iter().map(value).collect()
}
