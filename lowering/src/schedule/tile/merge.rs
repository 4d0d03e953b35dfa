//! Within each block: loads an element only once, and makes one 128-bit access of those that fill
//! 16 aligned bytes.
//!
//! Loads move up to the first of their group and stores down to the last, past nothing that may
//! touch their elements.

use gangplank_abi::Target;
use gangplank_frontend::dialects::{memref, vector};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{
    Attr, Block, Builder, Ir, NewOp, Op, OpKind, Type, TypeKind, Value, Values,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::rebase::Terms;
use super::summary::{is_steady, wide_lanes};
use crate::analysis::alias;
use crate::analysis::ranges::prove_multiple;
use crate::analysis::subscripts::{Address, Addresses};
use crate::analysis::target::ACCESS_BITS;
use crate::schedule::nest::Nest;

/// What the host must check.
#[derive(Default)]
pub(super) struct Assumptions {
    pub(super) aligned: IndexSet<Value>,
    /// Sums, and what each is a multiple of.
    pub(super) multiples: IndexSet<(Terms, i64)>,
    pub(super) apart: IndexSet<[Value; 2]>,
}

/// Without a `target`, no access is widened.
pub(super) fn merge(ir: &mut Ir, nest: Nest, target: Option<&Target>) -> Assumptions {
    let mut merger = Merger {
        nest,
        addresses: Addresses::inside(nest.parallel.0),
        assumed: Assumptions::default(),
    };
    let ops = [nest.parallel.0]
        .into_iter()
        .chain(ir.collect(nest.parallel.0, |_| true));
    for block in ops
        .flat_map(|op| ir.regions(op))
        .filter_map(|region| ir.entry(region))
        .collect::<Vec<_>>()
    {
        let mut events = merger.share_loads(ir, block);
        if let Some(target) = target {
            merger.widen(ir, &mut events, memref::LOAD, target);
            merger.widen(ir, &mut events, memref::STORE, target);
        }
    }
    merger.assumed
}

/// An op that touches memory, or one lane of a wide access.
struct Event {
    /// `None` once it is part of a wide access.
    op: Option<Op>,
    /// `None` if it may touch anything.
    address: Option<Address>,
    writes: bool,
}

struct Merger {
    nest: Nest,
    addresses: Addresses,
    assumed: Assumptions,
}

impl Merger {
    /// Gives what is left of the block's events.
    fn share_loads(&mut self, ir: &mut Ir, block: Block) -> Vec<Event> {
        let (mut events, mut latest) =
            (Vec::<Event>::new(), FxHashMap::<Address, usize>::default());
        for op in ir.ops(block).collect::<Vec<_>>() {
            let effects = ir.effects(op);
            if !effects.intersects(Effects::READS | Effects::WRITES) {
                continue;
            }
            let event = Event {
                op: Some(op),
                address: self.addresses.of(ir, op),
                writes: effects.contains(Effects::WRITES),
            };
            if let Some(&at) = event
                .address
                .as_ref()
                .and_then(|address| latest.get(address))
                .filter(|_| !event.writes)
                && let Some(apart) = self.may_pass(ir, &event, &events[at + 1..])
                && let Some(earlier) = events[at].op
            {
                self.assumed.apart.extend(apart);
                ir.replace(
                    op,
                    &[if events[at].writes {
                        ir.operand(earlier, 0)
                    } else {
                        ir.result(earlier)
                    }],
                );
                continue;
            }
            latest.extend(event.address.clone().map(|address| (address, events.len())));
            events.push(event);
        }
        events
    }

    /// The memrefs that must not overlap for `moving` to change places with `others`.
    fn may_pass(&self, ir: &Ir, moving: &Event, others: &[Event]) -> Option<Vec<[Value; 2]>> {
        let mut apart = Vec::new();
        for other in others.iter().filter(|other| moving.writes || other.writes) {
            apart.extend(self.nest.rule_out(
                ir,
                alias::of_addresses(ir, moving.address.as_ref()?, other.address.as_ref()?),
            )?);
        }
        Some(apart)
    }

    fn widen(&mut self, ir: &mut Ir, events: &mut [Event], kind: OpKind, target: &Target) {
        // By the address of the first lane.
        let mut groups: FxHashMap<Address, Vec<Option<Op>>> = FxHashMap::default();
        let accesses = events
            .iter()
            .filter_map(|event| event.op.zip(event.address.clone()));
        for (op, mut first) in accesses
            .filter(|access| ir.kind(access.0) == kind)
            .collect::<Vec<_>>()
        {
            let Some(lanes) = wide_lanes(ir, self.nest, first.memref, target) else {
                continue;
            };
            let offset = first
                .offsets
                .last_mut()
                .expect("a memref with lanes has a dimension");
            let lane = offset.rem_euclid(lanes as i32);
            *offset -= lane;
            let group = groups
                .entry(first.clone())
                .or_insert_with(|| vec![None; lanes as usize]);
            group[lane as usize] = Some(op);
            if let Some(members) = group.iter().copied().collect::<Option<Vec<Op>>>() {
                groups.remove(&first);
                self.widen_group(ir, events, &members, &first);
            }
        }
    }

    fn widen_group(
        &mut self,
        ir: &mut Ir,
        events: &mut [Event],
        members: &[Op],
        first: &Address,
    ) -> Option<()> {
        let is_member = |event: &Event| event.op.is_some_and(|op| members.contains(&op));
        let start = events.iter().position(is_member)?;
        let end = events.iter().rposition(is_member)? + 1;
        let stretch = &mut events[start..end];
        let writes = ir.kind(members[0]) == memref::STORE;
        let mut apart = Vec::new();
        for (at, event) in stretch
            .iter()
            .enumerate()
            .filter(|(_, event)| is_member(event))
        {
            let passed = if writes {
                &stretch[at + 1..]
            } else {
                &stretch[..at]
            };
            for other in passed.chunks(1).filter(|other| !is_member(&other[0])) {
                apart.extend(self.may_pass(ir, event, other)?);
            }
        }
        let lanes = members.len() as i64;
        let subscript = self.addresses.base(first).last()?.clone();
        let is_checkable = |value| is_steady(ir, self.nest, value);
        let mut multiples = Vec::new();
        let mut steady = Terms::new();
        for (factors, coefficient) in subscript
            .terms()
            .filter(|(_, coefficient)| coefficient % lanes != 0)
        {
            let proofs = factors
                .iter()
                .filter_map(|&factor| prove_multiple(ir, factor, lanes, &is_checkable));
            let proof = proofs.min_by_key(Vec::len)?;
            if !proof.is_empty()
                && factors
                    .iter()
                    .all(|&factor| is_steady(ir, self.nest, factor))
            {
                steady.push((factors.into(), coefficient));
            } else {
                multiples.extend(
                    proof
                        .into_iter()
                        .map(|(value, n)| (vec![(vec![value], 1)], n)),
                );
            }
        }
        multiples.extend((!steady.is_empty()).then_some((steady, lanes)));
        self.assumed.apart.extend(apart);
        self.assumed.multiples.extend(multiples);
        self.assumed.aligned.insert(first.memref);

        let anchor = if writes {
            stretch.last()
        } else {
            stretch.first()
        }?
        .op?;
        stretch.sort_by_key(|event| is_member(event) == writes);
        stretch
            .iter_mut()
            .filter(|event| is_member(event))
            .for_each(|event| event.op = None);
        fuse(ir, members, anchor);
        Some(())
    }
}

/// Replaces `members`, which are in the order of their lanes, by one access where `anchor`, one of
/// them, is.
fn fuse(ir: &mut Ir, members: &[Op], anchor: Op) {
    let mut b = Builder::before(ir, anchor);
    let mut place = Values::from(&b.operands(anchor)[b.operand_range(anchor, "memref").start..]);
    let lane = members
        .iter()
        .position(|&member| member == anchor)
        .expect("the anchor is a member");
    let lane = b.index(lane as i64);
    let last = place.len() - 1;
    place[last] = b.sub(place[last], lane);
    place[0] = with_unit_stride(&mut b, place[0]);
    let ty = Type::vector(members.len(), b.ty(place[0]).element());
    let alignment = Attr::int((ACCESS_BITS / 8).into(), Type::I64);
    if b.kind(anchor) == memref::LOAD {
        let whole = b.value(
            NewOp::new(vector::LOAD)
                .operands(&place)
                .attr("alignment", alignment)
                .result(ty),
        );
        let parts = b.take_apart(whole);
        members
            .iter()
            .zip(parts)
            .for_each(|(&member, part)| ir.replace(member, &[part]));
    } else {
        let parts: Values = members.iter().map(|&member| b.operand(member, 0)).collect();
        let whole = b.op(vector::FROM_ELEMENTS, &parts, ty);
        b.insert(
            NewOp::new(vector::STORE)
                .operands(&[whole])
                .operands(&place)
                .attr("alignment", alignment),
        );
        members.iter().for_each(|&member| ir.erase(member));
    }
}

/// A vector access needs the type to say what the host has checked.
fn with_unit_stride(b: &mut Builder, memref: Value) -> Value {
    let ty = b
        .ty(memref)
        .as_memref()
        .expect("an access names a ranked memref");
    let mut layout = ty.strided().expect("it has lanes");
    if layout
        .strides
        .last_mut()
        .and_then(|stride| stride.replace(1))
        .is_some()
    {
        return memref;
    }
    let ty = MemRefType {
        layout: Some(Attr::Strided(layout.into())),
        ..ty.clone()
    };
    b.cast(memref::CAST, memref, Type::new(TypeKind::MemRef(ty)))
}
