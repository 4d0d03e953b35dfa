//! How the accesses of a nest move with each of its induction variables, and along which of those
//! it can be tiled.
//!
//! This is reuse analysis. A *stream* is an access that goes to the next element when a variable
//! goes up by one: it has spatial reuse, which a wide access exploits. An element that neighbouring
//! iterations both load has temporal [`Reuse`], and a tile loads it once.

use gangplank_abi::Capability;
use gangplank_frontend::dialects::{Dialect, gangplank, memref, scf};
use gangplank_frontend::ir::{Effects, Use};
use gangplank_frontend::{Ir, Op, Traits, Type, Value};
use rustc_hash::FxHashSet;

use super::sweep::Sweep;
use crate::analysis::dependents::{dependents, varying_with};
use crate::analysis::dims::Dims;
use crate::analysis::subscripts::{Address, Addresses};
use crate::analysis::target::{TargetInfo, native_lanes};
use crate::schedule::contiguity::fastest_first;
use crate::schedule::host::{self, Terms};
use crate::schedule::loops::{has_loops, risks_loop_cap};
use crate::schedule::nest::Nest;

/// The size of a nest that is too large to be copied even once.
const MAX_SIZE: i64 = 1000;
/// Roughly how many ops a library routine stands for.
const ROUTINE_SIZE: i64 = 20;
/// How many iterations apart two may be whose footprints overlap.
const WIDEST_GAP: usize = 2;

pub(super) struct AccessSummary {
    /// The induction variables, the fastest first. It is empty if a thread is not to take several
    /// iterations.
    pub(super) variables: Vec<Variable>,
    /// The most elements in one 128-bit access.
    pub(super) lanes: i64,
    /// About how many ops the nest comes to.
    pub(super) size: i64,
    pub(super) loads: usize,
    pub(super) has_loops: bool,
    pub(super) has_atomics: bool,
    pub(super) reduces: bool,
    /// Set for a stencil whose tile is best run row by row.
    pub(super) sweep: Option<Sweep>,
}

pub(super) struct Variable {
    pub(super) position: usize,
    /// Whether neighbouring iterations can run in lockstep.
    pub(super) can_jam: bool,
    /// Whether a thread may also work through an iteration of another's, if it stores nothing of
    /// it.
    pub(super) can_repeat: bool,
    /// Set if accesses step through memory with it.
    pub(super) stream: Option<Stream>,
    pub(super) reuse: Reuse,
}

#[derive(Clone, Copy)]
pub(super) struct Stream {
    /// What to add to the induction variable for the subscript that matters most, modulo the lanes.
    pub(super) phase: i64,
    /// Whether one of them is among the accesses that run most often.
    pub(super) is_hot: bool,
}

/// What neighbouring iterations both load.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reuse {
    None,
    /// An element, once.
    Single,
    /// Part of their footprints, as in a stencil.
    Footprint,
    /// An element in each iteration of an inner loop, as in a matrix product.
    Repeated,
}

/// A load or a store.
struct Reference {
    op: Op,
    address: Address,
    /// The loops around it in the nest.
    depth: usize,
}

/// The loads and stores inside one loop.
struct References<'a> {
    ir: &'a Ir,
    nest: Nest,
    target: &'a TargetInfo,
    addresses: Addresses,
    all: Vec<Reference>,
}

impl AccessSummary {
    pub(super) fn of(ir: &Ir, nest: Nest, target: &TargetInfo) -> Option<Self> {
        let op = nest.parallel.0;
        let ops = ir.collect(op, |_| true);
        let size = ops.iter().map(|&op| size_of(ir, op, target)).sum();
        let is_replicated = |&op: &Op| ir.kind(op) == gangplank::REPLICATE;
        if size > MAX_SIZE || nest.is_opaque(ir) || ops.iter().any(is_replicated) {
            return None;
        }

        let mut accesses = References::inside(ir, nest, op, target);
        let lanes_of = |it: &Reference| wide_lanes(ir, nest, it.address.memref, target);
        let lanes = accesses.all.iter().filter_map(lanes_of).max().unwrap_or(1);
        let mut variables = Vec::new();
        let by_thread =
            Dims::of(ir, op).contains(Dims::THREAD_X) && Dims::inside(ir, op).is_empty();
        if by_thread && !risks_loop_cap(ir, op, target) {
            for position in fastest_first(ir, nest.parallel) {
                variables.push(accesses.variable(position, lanes));
            }
        }
        let is_footprint = |variable: &Variable| variable.reuse == Reuse::Footprint;
        let mut sweep = None;
        if matches!(&variables[..], [x, y, ..] if is_footprint(x) && is_footprint(y)) {
            sweep = Sweep::of(ir, nest.parallel);
        }
        Some(Self {
            variables,
            sweep,
            lanes,
            size,
            has_loops: has_loops(ir, op),
            has_atomics: ops.iter().any(|&op| ir.kind(op) == memref::ATOMIC_RMW),
            loads: ops
                .iter()
                .filter(|&&op| ir.kind(op) == memref::LOAD)
                .count(),
            reduces: nest.parallel.reduces(ir),
        })
    }

    /// Whether the footprints of neighbours along the fastest variable overlap.
    pub(super) fn is_stencil(&self) -> bool {
        self.variables
            .first()
            .is_some_and(|it| it.reuse == Reuse::Footprint)
    }
}

pub(super) fn size_of(ir: &Ir, op: Op, target: &TargetInfo) -> i64 {
    let is_emulated = |result| ir.ty(result) == Type::F64 && !target.has(Capability::Float64);
    let is_routine = matches!(ir.kind(op).dialect(), Dialect::Math | Dialect::Complex)
        || ir.kind(op).dialect() == Dialect::Arith && ir.results(op).any(is_emulated);
    if is_routine { ROUTINE_SIZE } else { 1 }
}

/// How many elements of `memref` one access can move, if the host can check that it is aligned for
/// that.
pub(super) fn wide_lanes(ir: &Ir, nest: Nest, memref: Value, target: &TargetInfo) -> Option<i64> {
    let ty = ir.ty(memref).as_memref()?;
    let lanes = native_lanes(ty.element, target)?;
    let strides = ty.strided()?.strides;
    let (last, others) = strides.split_last()?;
    let may_align = last.is_none_or(|stride| stride == 1)
        && others.iter().flatten().all(|stride| stride % lanes == 0);
    (may_align && nest.is_invariant(ir, memref) && ty.element.shape().is_none()).then_some(lanes)
}

/// The position of the induction variable with which an innermost loop steps through memory, if it
/// can take several steps at once.
pub(super) fn contiguous_variable(
    ir: &Ir,
    nest: Nest,
    op: Op,
    target: &TargetInfo,
) -> Option<usize> {
    let (position, bounds) = match ir.kind(op) {
        scf::FOR if !scf::For(op).is_unsigned(ir) => (0, scf::For(op).bounds(ir)),
        scf::PARALLEL if scf::Parallel(op).mapping(ir).is_none() => {
            let fastest = *fastest_first(ir, scf::Parallel(op)).first()?;
            (fastest, scf::Parallel(op).bounds(ir)[fastest])
        }
        _ => return None,
    };
    let variable = ir.arguments(ir.body(op))[position];
    let accesses = References::inside(ir, nest, op, target);
    let varying = varying_with(ir, op, variable);
    let suits = nest.counts_by_one(ir, bounds)
        && (ir.kind(op) == scf::FOR || can_jam(ir, op, &varying))
        && !accesses.streams(variable, &varying).is_empty();
    suits.then_some(position)
}

/// What the main access that steps through memory with `variable` adds to it, if the host knows
/// that and it is more than a constant. The constant comes second.
pub(super) fn drift(
    ir: &Ir,
    nest: Nest,
    op: Op,
    variable: Value,
    target: &TargetInfo,
) -> Option<(Terms, i64)> {
    let accesses = References::inside(ir, nest, op, target);
    let varying = varying_with(ir, op, variable);
    let streams = accesses.streams(variable, &varying).into_iter();
    let main = &streams
        .min_by_key(|it| ir.kind(it.op) != memref::STORE)?
        .address;
    let (_, rest) = accesses.addresses.base(main).last()?.split(variable)?;
    let terms = host::terms_of(&rest);
    let is_known = !terms.is_empty() && rest.symbols().all(|symbol| nest.is_invariant(ir, symbol));
    is_known.then_some((terms, (*main.offsets.last()?).into()))
}

impl<'a> References<'a> {
    fn inside(ir: &'a Ir, nest: Nest, scope: Op, target: &'a TargetInfo) -> Self {
        let mut addresses = Addresses::inside(nest.parallel.0);
        let mut all = Vec::new();
        for op in ir.collect(scope, |_| true) {
            if let Some(address) = addresses.of(ir, op) {
                let around = ir.ancestors(op).take_while(|&outer| outer != scope);
                let depth = around.filter(|&it| ir.has(it, Traits::LOOP)).count();
                all.push(Reference { op, address, depth });
            }
        }
        Self {
            ir,
            nest,
            target,
            addresses,
            all,
        }
    }

    fn variable(&mut self, position: usize, lanes: i64) -> Variable {
        let ir = self.ir;
        let parallel = self.nest.parallel;
        let variable = parallel.induction_variables(ir)[position];
        let varying = varying_with(ir, parallel.0, variable);
        let is_countable = self.nest.counts_by_one(ir, parallel.bounds(ir)[position]);
        Variable {
            position,
            can_jam: is_countable && can_jam(ir, parallel.0, &varying),
            can_repeat: !parallel.reduces(ir) && can_repeat(ir, parallel.0, &varying),
            stream: self.stream(variable, &varying, lanes),
            reuse: self.reuse(variable, &varying),
        }
    }

    /// Whether `access` goes to the next element when `variable` goes up, and could be wide.
    fn is_stream(&self, access: &Reference, variable: Value, varying: &FxHashSet<Value>) -> bool {
        let Some((last, others)) = self.addresses.base(&access.address).split_last() else {
            return false;
        };
        let Some((slope, rest)) = last.split(variable) else {
            return false;
        };
        let mut symbols = others.iter().chain([&rest]).flat_map(|it| it.symbols());
        slope.as_constant() == Some(1)
            && symbols.all(|symbol| !varying.contains(&symbol))
            && wide_lanes(self.ir, self.nest, access.address.memref, self.target).is_some()
    }

    fn streams(&self, variable: Value, varying: &FxHashSet<Value>) -> Vec<&Reference> {
        let is_stream = |access: &&Reference| self.is_stream(access, variable, varying);
        self.all.iter().filter(is_stream).collect()
    }

    /// The streams vote on the phase, since only those that agree on it can be wide.
    fn stream(&self, variable: Value, varying: &FxHashSet<Value>, lanes: i64) -> Option<Stream> {
        let streams = self.streams(variable, varying);
        let phase_of = |access: &&Reference| {
            let offset = access
                .address
                .offsets
                .last()
                .expect("a stream has a subscript");
            i64::from(*offset).rem_euclid(lanes)
        };
        // A binding with one scalar store can have no wide access at all.
        let weight = |access: &&Reference| match self.ir.kind(access.op) {
            memref::STORE => self.all.len(),
            _ => 1,
        };
        let votes = |&phase: &i64| -> usize {
            let agreeing = streams.iter().filter(|it| phase_of(it) == phase);
            agreeing.map(weight).sum()
        };
        let phase = streams.iter().rev().map(phase_of).max_by_key(votes)?;
        let deepest = self.all.iter().map(|access| access.depth).max();
        Some(Stream {
            phase,
            is_hot: streams.iter().any(|access| Some(access.depth) == deepest),
        })
    }

    fn reuse(&mut self, variable: Value, varying: &FxHashSet<Value>) -> Reuse {
        let is_load = |access: &&Reference| self.ir.kind(access.op) == memref::LOAD;
        let loads = self.all.iter().filter(is_load);
        let loaded: FxHashSet<&Address> = loads.clone().map(|load| &load.address).collect();
        let reuse = |load: &Reference| {
            if !varying.contains(&self.ir.result(load.op)) {
                return if load.depth > 0 {
                    Reuse::Repeated
                } else {
                    Reuse::Single
                };
            }
            let next = |from: &Address| {
                self.addresses
                    .advance(from, variable)
                    .filter(|to| to != from)
            };
            let mut later = std::iter::successors(Some(load.address.clone()), next)
                .skip(1)
                .take(WIDEST_GAP);
            if later.any(|address| loaded.contains(&address)) {
                Reuse::Footprint
            } else {
                Reuse::None
            }
        };
        loads.map(reuse).max().unwrap_or(Reuse::None)
    }
}

/// Whether a thread may work through another's iteration of the loop `op`. The owner may have
/// overwritten what the repetition loads, so that must steer nothing.
pub(super) fn can_repeat(ir: &Ir, op: Op, varying: &FxHashSet<Value>) -> bool {
    let reads = ir.collect(op, |op| ir.own_effects(op).contains(Effects::READS));
    let loaded = reads.into_iter().flat_map(|op| ir.results(op));
    let suspect = dependents(ir, op, loaded.filter(|it| varying.contains(it)));
    let has_effects = |op| ir.kind(op) != scf::IF && !ir.own_effects(op).is_empty();
    let is_harmless = |Use { op, index }| match ir.kind(op) {
        memref::STORE => index == 0,
        scf::FOR => index >= scf::For::FIRST_INITIAL,
        scf::IF => !ir.any_inside(op, has_effects),
        _ => ir.has(op, Traits::TERMINATOR) || ir.own_effects(op).is_empty(),
    };
    let is_atomic = |op| ir.own_effects(op).contains(Effects::WRITES) && ir.results(op).len() != 0;
    let mut uses = suspect.into_iter().flat_map(|value| ir.uses(value));
    !ir.any_inside(op, is_atomic) && uses.all(is_harmless)
}

/// The operands that decide the way through `op`, if iterations that agree on them can go through
/// it together.
pub(super) fn control_of(ir: &Ir, op: Op) -> Option<&[Value]> {
    match ir.kind(op) {
        scf::FOR => Some(&ir.operands(op)[..scf::For::FIRST_INITIAL]),
        scf::IF => Some(ir.operands(op)),
        _ => None,
    }
}

/// Iterations must take the same way through whatever loops or writes, and have no memory of their
/// own.
pub(super) fn can_jam(ir: &Ir, parallel: Op, varying: &FxHashSet<Value>) -> bool {
    let varies = |control: &[Value]| control.iter().any(|value| varying.contains(value));
    let parts_ways = |op| {
        let loops = ir.has(op, Traits::LOOP) || has_loops(ir, op);
        (loops || ir.effects(op).contains(Effects::WRITES)) && control_of(ir, op).is_none_or(varies)
    };
    !ir.any_inside(parallel, |op| {
        ir.has(op, Traits::ALLOCATES) || ir.regions(op).len() != 0 && parts_ways(op)
    })
}
