//! Reducing through workgroup memory alone. The tree is wide, so that 256 threads need two
//! barriers.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Value, Values};

use super::scratch::{Lease, Scratch, barrier};

const RADIX: i64 = 16;

/// Combines two tuples.
pub(super) type Combine<'a> = &'a dyn Fn(&mut Builder, &[Value], &[Value]) -> Values;

/// The threads that this one reduces with. Member `n` has slot `base + n * stride`.
pub(super) struct Group {
    pub base: Value,
    pub stride: i64,
    /// This thread's number in it.
    pub member: Value,
    pub count: Value,
    pub max_count: i64,
    /// How many slots all groups have together.
    pub slots: i64,
}

impl Group {
    /// The one group that has all the `slots`.
    pub(super) fn whole(b: &mut Builder, member: Value, count: Value, slots: i64) -> Self {
        Self {
            base: b.index(0),
            stride: 1,
            member,
            count,
            max_count: slots,
            slots,
        }
    }

    fn slot(&self, b: &mut Builder, member: Value) -> Value {
        let offset = b.binary_int(arith::MULI, member, self.stride);
        b.add(self.base, offset)
    }

    /// Combines the members `first`, `first + step`, and so on below `count`, where `first` is
    /// below both.
    pub(super) fn fold(
        &self,
        b: &mut Builder,
        lease: &Lease,
        [first, count]: [Value; 2],
        step: i64,
        combine: Combine,
    ) -> Values {
        let load = |b: &mut Builder, member| {
            let slot = self.slot(b, member);
            lease.load(b, slot)
        };
        let include = |b: &mut Builder, member, so_far: &[Value]| {
            let values = load(b, member);
            combine(b, so_far, &values)
        };
        let mut so_far = load(b, first);
        let Some(known) = b.constant_int(count) else {
            let step = b.index(step);
            let second = b.add(first, step);
            return b.for_loop([second, count, step], &so_far, include);
        };
        for offset in (step..known).step_by(step as usize) {
            let member = b.index(offset);
            let member = b.add(first, member);
            so_far = if offset + step <= known {
                include(b, member, &so_far)
            } else {
                let exists = b.cmpi(IntPredicate::Ult, member, count);
                let types = b.types(&so_far);
                let included = |b: &mut Builder| include(b, member, &so_far);
                b.if_else(exists, &types, included, |_| so_far.clone())
            };
        }
        so_far
    }
}

/// Every thread of the block must get here. All of a group do the last round alike, so they get the
/// same bits.
pub(super) fn reduce(
    b: &mut Builder,
    scratch: &mut Scratch,
    group: &Group,
    values: &[Value],
    combine: Combine,
) -> Values {
    if group.max_count == 1 {
        return values.into();
    }
    let types = b.types(values);
    let lease = scratch.lease(b, types, group.slots);
    let own = group.slot(b, group.member);
    lease.store(b, values, own);
    barrier(b);
    let mut width = group.max_count;
    let mut count = group.count;
    while width > RADIX {
        width = (width + RADIX - 1) / RADIX;
        let gathers = b.cmpi_int(IntPredicate::Ult, group.member, width);
        b.when(gathers, |b| {
            let partial = group.fold(b, &lease, [group.member, count], width, combine);
            lease.store(b, &partial, own);
        });
        barrier(b);
        count = b.binary_int(arith::MINUI, count, width);
    }
    let first = b.index(0);
    group.fold(b, &lease, [first, count], 1, combine)
}
