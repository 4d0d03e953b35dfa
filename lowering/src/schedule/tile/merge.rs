//! Redundant load elimination and SLP (superword-level parallelism) vectorization, within each
//! block: loads an element only once, and makes one 128-bit access of those that fill 16 aligned
//! bytes.
//!
//! Loads move up to the first of their group and stores down to the last, past nothing that may
//! touch their elements.

use gangplank_frontend::dialects::{arith, gangplank, memref};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Attr, Block, Builder, Ir, Op, OpKind, Type, TypeKind, Value, Values};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::summary::{AccessSummary, wide_lanes};
use crate::analysis::alias::{self, AliasResult};
use crate::analysis::ranges::prove_multiple;
use crate::analysis::subscripts::{Address, Addresses};
use crate::analysis::target::{Profile, TargetInfo};
use crate::schedule::host::{self, Terms};
use crate::schedule::nest::Nest;
use crate::schedule::storage::{load_wide, store_wide};
use crate::transforms::{cse, dce};

/// What the host must check.
#[derive(Default)]
pub(super) struct Assumptions {
    pub(super) aligned: IndexSet<Value>,
    /// Sums, and what each is a multiple of.
    multiples: IndexSet<(Terms, i64)>,
    /// Memrefs, and what the length of their rows is a multiple of.
    whole_rows: IndexSet<(Value, i64)>,
    apart: IndexSet<[Value; 2]>,
}

impl Assumptions {
    /// Tidies the merged nest, and gives the condition that what was assumed is true.
    pub(super) fn finish(self, ir: &mut Ir, nest: Nest) -> Value {
        let mut conditions = Values::new();
        for memref in self.aligned {
            host::hoist(ir, nest.region, &[memref]);
            conditions.push(nest.host(ir).op(gangplank::IS_ALIGNED, &[memref], Type::I1));
        }
        for (terms, factor) in self.multiples {
            let sum = host::sum(ir, nest.region, &terms);
            conditions.push(nest.is_multiple(ir, sum, factor));
        }
        for (memref, lanes) in self.whole_rows {
            let length = nest.host(ir).sizes(memref).pop().expect("it has rows");
            conditions.push(nest.is_multiple(ir, length, lanes));
        }
        conditions.push(nest.apart(ir, self.apart));
        cse::run_on(ir, nest.parallel.0);
        dce::run_on(ir, nest.parallel.0);
        nest.host(ir).all(conditions)
    }
}

/// Which accesses make a group.
#[derive(Clone, Copy)]
pub(super) struct Widening<'a> {
    target: &'a TargetInfo,
    /// Whether a group starts with the least of neighbouring subscripts, whatever its constant
    /// term. Otherwise that term is a multiple of the lanes.
    starts_at_least: bool,
    /// Whether a footprint is loaded in whole granules, and its weights as they are.
    is_for_stencil: bool,
}

impl<'a> Widening<'a> {
    /// For a loop whose tiles were placed to start at aligned elements.
    pub(super) fn by_subscripts(target: &'a TargetInfo, summary: &AccessSummary) -> Self {
        Self {
            target,
            starts_at_least: false,
            is_for_stencil: summary.is_stencil() && Profile::of(target).loads_gaps,
        }
    }

    /// For code that goes through whole granules from the first iteration on.
    pub(super) fn by_runs(target: &'a TargetInfo) -> Self {
        Self {
            target,
            starts_at_least: true,
            is_for_stencil: false,
        }
    }
}

/// Merges the accesses of `nest`, and with `widening` makes wide ones.
pub(super) fn merge(ir: &mut Ir, nest: Nest, widening: Option<Widening>) -> Assumptions {
    let mut merger = Merger {
        nest,
        addresses: Addresses::inside(nest.parallel.0),
        assumed: Assumptions::default(),
        wide: Vec::new(),
        notes_rows: widening.is_some_and(|it| Profile::of(it.target).regroups_addresses),
    };
    let mut blocks = vec![ir.body(nest.parallel.0)];
    ir.walk(nest.parallel.0, &mut |op| {
        blocks.extend(ir.regions(op).filter_map(|region| ir.entry(region)));
    });
    for block in blocks {
        let mut events = merger.share_loads(ir, block);
        if let Some(widening) = widening {
            merger.widen(ir, &mut events, memref::LOAD, widening);
            merger.widen(ir, &mut events, memref::STORE, widening);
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
    /// Where the wide accesses so far start.
    wide: Vec<Address>,
    /// Whether `regroup-addresses` wants to be told what the host checks.
    notes_rows: bool,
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

    /// Widens the groups of accesses of one `kind`.
    fn widen(&mut self, ir: &mut Ir, events: &mut [Event], kind: OpKind, widening: Widening) {
        let accesses = events.iter().filter_map(|it| it.op.zip(it.address.clone()));
        let accesses: Vec<_> = accesses.filter(|&(op, _)| ir.kind(op) == kind).collect();
        // A group is found by the address of its first lane.
        let mut groups: IndexMap<Address, Vec<Option<Op>>> = IndexMap::new();
        for (op, address) in &accesses {
            let Some(lanes) = wide_lanes(ir, self.nest, address.memref, widening.target) else {
                continue;
            };
            if widening.is_for_stencil && self.is_invariant(ir, address) {
                continue;
            }
            let mut origin = 0;
            if widening.starts_at_least {
                let neighbours = accesses.iter().filter(|it| it.1.is_shift_of(address));
                origin = neighbours.map(|it| last_offset(&it.1)).min().unwrap_or(0);
            }
            let lane = last_offset(address)
                .wrapping_sub(origin)
                .rem_euclid(lanes as i32);
            let mut first = address.clone();
            *first.offsets.last_mut().expect("it has a dimension") -= lane;
            let group = groups
                .entry(first.clone())
                .or_insert_with(|| vec![None; lanes as usize]);
            group[lane as usize] = Some(*op);
            if group.iter().all(Option::is_some) {
                let members = groups.swap_remove(&first).expect("it was just filled");
                self.widen_group(ir, events, &members, &first);
            }
        }
        if kind != memref::LOAD || !widening.is_for_stencil {
            return;
        }
        // The edges of a footprint fill only part of a granule. The rest of it is in bounds too, if
        // rows consist of whole granules.
        for (first, members) in groups {
            let lanes = members.len() as i64;
            let is_stream = self.wide.iter().any(|wide| wide.is_shift_of(&first));
            let shape = &ir.ty(first.memref).as_memref().expect("it has lanes").shape;
            let may_be_whole =
                matches!(shape[..], [_, .., last] if last.is_none_or(|it| it % lanes == 0));
            if is_stream && may_be_whole && self.widen_group(ir, events, &members, &first).is_some()
            {
                self.assumed.whole_rows.insert((first.memref, lanes));
            }
        }
    }

    /// Whether all iterations have the same `address`, as they do for a stencil's weights. Those
    /// are in the cache anyway, and their rows are seldom aligned.
    fn is_invariant(&self, ir: &Ir, address: &Address) -> bool {
        let mut symbols = self
            .addresses
            .base(address)
            .iter()
            .flat_map(|it| it.symbols());
        symbols.all(|symbol| self.nest.is_invariant(ir, symbol))
    }

    /// Gives `None`, and changes nothing, if the members can't come together or may be misaligned.
    fn widen_group(
        &mut self,
        ir: &mut Ir,
        events: &mut [Event],
        members: &[Option<Op>],
        first: &Address,
    ) -> Option<()> {
        let is_member = |event: &Event| event.op.is_some() && members.contains(&event.op);
        let start = events.iter().position(is_member)?;
        let end = events.iter().rposition(is_member)? + 1;
        let stretch = &mut events[start..end];
        let writes = stretch[0].writes;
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
        self.wide.push(first.clone());

        let anchor = stretch[if writes { stretch.len() - 1 } else { 0 }].op?;
        stretch.sort_by_key(|event| is_member(event) == writes);
        for event in stretch.iter_mut().filter(|event| is_member(event)) {
            event.op = None;
        }
        let wide = fuse(ir, members, anchor);
        if self.notes_rows {
            let rank = Attr::int(first.offsets.len() as i64, Type::I32);
            ir.set_attr(wide, gangplank::ALIGNED_ROWS, rank);
        }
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
        let constant = i64::from(last_offset(first)).rem_euclid(lanes);
        if constant != 0 {
            if invariant.is_empty() {
                return None;
            }
            invariant.push((Vec::new(), constant));
        }
        if !invariant.is_empty() {
            checks.push((invariant, lanes));
        }
        Some(checks)
    }
}

/// Replaces `members`, which are in the order of their lanes, by one access where `anchor`, one of
/// them, is. Gives that access.
fn fuse(ir: &mut Ir, members: &[Option<Op>], anchor: Op) -> Op {
    let mut b = Builder::before(ir, anchor);
    let access = memref::Access(anchor);
    let mut indices = Values::from(access.indices(&b));
    let lane = members.iter().position(|&member| member == Some(anchor));
    let lane = lane.expect("the anchor is a member") as i64;
    let last = indices.last_mut().expect("it has a dimension");
    *last = b.binary_int(arith::SUBI, *last, lane);
    let memref = access.memref(&b);
    let memref = with_unit_stride(&mut b, memref);
    if b.kind(anchor) == memref::LOAD {
        let (load, parts) = load_wide(&mut b, memref, &indices, members.len());
        for (member, &part) in members.iter().zip(&parts) {
            if let Some(member) = *member {
                b.replace(member, &[part]);
            }
        }
        load
    } else {
        let stored = |&member| memref::Access(member).stored(&b);
        let parts: Values = members.iter().flatten().filter_map(stored).collect();
        let store = store_wide(&mut b, &parts, memref, &indices);
        for &member in members.iter().flatten() {
            b.erase(member);
        }
        store
    }
}

fn last_offset(address: &Address) -> i32 {
    *address.offsets.last().expect("it has a dimension")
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
