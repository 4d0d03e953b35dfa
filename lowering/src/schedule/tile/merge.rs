//! Redundant load elimination and SLP (superword-level parallelism) vectorization, within each
//! block: loads an element only once, and makes one 128-bit access of those that fill 16 aligned
//! bytes.
//!
//! Loads move up to the first of their group and stores down to the last, past nothing that may
//! touch their elements.

use gangplank_abi::Target;
use gangplank_frontend::dialects::{arith, memref, vector};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{
    Attr, Block, Builder, Ir, NewOp, Op, OpKind, Type, TypeKind, Value, Values,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::summary::wide_lanes;
use crate::analysis::alias::{self, AliasResult};
use crate::analysis::ranges::prove_multiple;
use crate::analysis::subscripts::{Address, Addresses};
use crate::analysis::target::ACCESS_BITS;
use crate::schedule::host::Terms;
use crate::schedule::nest::Nest;

/// What the host must check.
#[derive(Default)]
pub(super) struct Assumptions {
    pub(super) aligned: IndexSet<Value>,
    /// Sums, and what each is a multiple of.
    pub(super) multiples: IndexSet<(Terms, i64)>,
    pub(super) apart: IndexSet<[Value; 2]>,
}

/// Merges the accesses of `nest`. Without a `target`, no access is widened.
pub(super) fn merge(ir: &mut Ir, nest: Nest, target: Option<&Target>) -> Assumptions {
    let mut merger = Merger {
        nest,
        addresses: Addresses::inside(nest.parallel.0),
        assumed: Assumptions::default(),
    };
    let mut blocks = vec![ir.body(nest.parallel.0)];
    ir.walk(nest.parallel.0, &mut |op| {
        blocks.extend(ir.regions(op).filter_map(|region| ir.entry(region)));
    });
    for block in blocks {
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
    /// Replaces each load of an element that the block has already loaded or stored, and gives the
    /// events that are left.
    fn share_loads(&mut self, ir: &mut Ir, block: Block) -> Vec<Event> {
        let mut events: Vec<Event> = Vec::new();
        let mut latest: FxHashMap<Address, usize> = FxHashMap::default();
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
            if !event.writes
                && let Some(&at) = event.address.as_ref().and_then(|it| latest.get(it))
                && let Some(apart) = self.may_pass(ir, &event, &events[at + 1..])
                && let Some(earlier) = events[at].op
            {
                self.assumed.apart.extend(apart);
                let stored = memref::Access(earlier).stored(ir);
                ir.replace(op, &[stored.unwrap_or_else(|| ir.result(earlier))]);
                continue;
            }
            latest.extend(event.address.clone().map(|address| (address, events.len())));
            events.push(event);
        }
        events
    }

    /// The memrefs that must not overlap for `moving` to change places with `others`.
    fn may_pass<'e>(
        &self,
        ir: &Ir,
        moving: &Event,
        others: impl IntoIterator<Item = &'e Event>,
    ) -> Option<Vec<[Value; 2]>> {
        let conflicts = others.into_iter().filter(|it| moving.writes || it.writes);
        let alias = |other: &Event| match (&moving.address, &other.address) {
            (Some(one), Some(other)) => alias::of_addresses(ir, one, other),
            _ => AliasResult::May,
        };
        self.nest.rule_out(ir, conflicts.map(alias))
    }

    /// Widens each group of accesses of one `kind` that has a member for every lane.
    fn widen(&mut self, ir: &mut Ir, events: &mut [Event], kind: OpKind, target: &Target) {
        // A group is found by the address of its first lane.
        let mut groups: FxHashMap<Address, Vec<Option<Op>>> = FxHashMap::default();
        let accesses = events.iter().filter_map(|it| it.op.zip(it.address.clone()));
        let accesses: Vec<_> = accesses.filter(|&(op, _)| ir.kind(op) == kind).collect();
        for (op, mut first) in accesses {
            let Some(lanes) = wide_lanes(ir, self.nest, first.memref, target) else {
                continue;
            };
            let offset = first.offsets.last_mut().expect("it has a dimension");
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

    /// Gives `None`, and changes nothing, if the members can't come together or may be misaligned.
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
        for (at, event) in stretch.iter().enumerate().filter(|(_, it)| is_member(it)) {
            let passed = if writes {
                &stretch[at + 1..]
            } else {
                &stretch[..at]
            };
            let others = passed.iter().filter(|other| !is_member(other));
            apart.extend(self.may_pass(ir, event, others)?);
        }
        let multiples = self.alignment_checks(ir, first, members.len() as i64)?;
        self.assumed.apart.extend(apart);
        self.assumed.multiples.extend(multiples);
        self.assumed.aligned.insert(first.memref);

        let anchor = stretch[if writes { stretch.len() - 1 } else { 0 }].op?;
        stretch.sort_by_key(|event| is_member(event) == writes);
        for event in stretch.iter_mut().filter(|event| is_member(event)) {
            event.op = None;
        }
        fuse(ir, members, anchor);
        Some(())
    }

    /// What the host must find to be multiples, for the last subscript of `first` to be a multiple
    /// of `lanes`. `None` if no such check is enough.
    fn alignment_checks(&self, ir: &Ir, first: &Address, lanes: i64) -> Option<Vec<(Terms, i64)>> {
        let is_invariant = |value| self.nest.is_invariant(ir, value);
        let mut checks = Vec::new();
        // Loop-invariant terms are checked as one sum, which may be aligned although none is.
        let mut invariant = Terms::new();
        for (factors, coefficient) in self.addresses.base(first).last()?.terms() {
            if coefficient % lanes == 0 {
                continue;
            }
            let prove = |&factor| prove_multiple(ir, factor, lanes, &is_invariant);
            let proof = factors.iter().filter_map(prove).min_by_key(Vec::len)?;
            if !proof.is_empty() && factors.iter().copied().all(is_invariant) {
                invariant.push((factors.into(), coefficient));
                continue;
            }
            for (value, multiple) in proof {
                checks.push((vec![(vec![value], 1)], multiple));
            }
        }
        if !invariant.is_empty() {
            checks.push((invariant, lanes));
        }
        Some(checks)
    }
}

/// Replaces `members`, which are in the order of their lanes, by one access where `anchor`, one of
/// them, is.
fn fuse(ir: &mut Ir, members: &[Op], anchor: Op) {
    let mut b = Builder::before(ir, anchor);
    let access = memref::Access(anchor);
    let mut indices = Values::from(access.indices(&b));
    let lane = members.iter().position(|&member| member == anchor);
    let lane = lane.expect("the anchor is a member") as i64;
    let last = indices.last_mut().expect("it has a dimension");
    *last = b.binary_int(arith::SUBI, *last, lane);
    let memref = access.memref(&b);
    let place = [&[with_unit_stride(&mut b, memref)], &indices[..]].concat();
    let ty = Type::vector(members.len(), b.ty(memref).element());
    let alignment = Attr::int((ACCESS_BITS / 8).into(), Type::I64);
    if b.kind(anchor) == memref::LOAD {
        let load = NewOp::new(vector::LOAD).operands(&place);
        let whole = b.value(load.attr("alignment", alignment).result(ty));
        for (&member, part) in members.iter().zip(b.take_apart(whole)) {
            b.replace(member, &[part]);
        }
    } else {
        let stored = |&member| memref::Access(member).stored(&b);
        let parts: Values = members.iter().filter_map(stored).collect();
        let whole = b.put_together(&parts, ty);
        let store = NewOp::new(vector::STORE).operands(&[whole]);
        b.insert(store.operands(&place).attr("alignment", alignment));
        for &member in members {
            b.erase(member);
        }
    }
}

/// A vector access needs the type to say what the host has checked.
fn with_unit_stride(b: &mut Builder, memref: Value) -> Value {
    let ty = b.ty(memref).as_memref().expect("it has lanes");
    let mut layout = ty.strided().expect("it has lanes");
    match layout.strides.last_mut() {
        Some(stride @ None) => *stride = Some(1),
        _ => return memref,
    }
    let ty = MemRefType {
        layout: Some(Attr::Strided(layout.into())),
        ..ty.clone()
    };
    b.cast(memref::CAST, memref, Type::new(TypeKind::MemRef(ty)))
}
