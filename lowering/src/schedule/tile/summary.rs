//! How the accesses of a nest move with each of its counters, and along which counters it can be
//! tiled.

use gangplank_abi::{Capability, Target};
use gangplank_frontend::dialects::{Dialect, gangplank, memref, scf};
use gangplank_frontend::ir::{Effects, Use};
use gangplank_frontend::{Ir, Op, Traits, Type, Value};
use rustc_hash::FxHashSet;

use super::jam::control_of;
use super::rebase::Terms;
use crate::analysis::dependents::{dependents, varying_with};
use crate::analysis::dims::Dims;
use crate::analysis::subscripts::{Address, Addresses};
use crate::analysis::target::native_lanes;
use crate::schedule::contiguity::{fastest_first, hides_loops};
use crate::schedule::nest::Nest;

/// The size of a nest that is too large to be copied even once.
const MAX_SIZE: i64 = 1000;
/// Roughly how many ops a library routine stands for.
const ROUTINE_SIZE: i64 = 20;
/// How many iterations apart two may be that share a window.
const WIDEST_GAP: usize = 2;

pub(super) struct Survey {
    /// The fastest first. Empty if a thread is not to take several iterations.
    pub(super) counters: Vec<Counter>,
    /// The most elements in one 128-bit access.
    pub(super) lanes: i64,
    /// About how many ops the nest comes to.
    pub(super) size: i64,
    pub(super) has_loops: bool,
    pub(super) reduces: bool,
}

pub(super) struct Counter {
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
    /// What to add to the counter for the subscript that matters most, modulo the lanes.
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
    /// Parts of a window, as in a stencil.
    Window,
    /// An element in each iteration of an inner loop, as in a matrix product.
    Repeated,
}

struct Access {
    op: Op,
    address: Address,
    /// The loops around it in the nest.
    depth: usize,
}

/// The loads and stores inside one loop.
pub(super) struct Accesses<'a> {
    ir: &'a Ir,
    nest: Nest,
    target: &'a Target,
    addresses: Addresses,
    all: Vec<Access>,
}

impl Survey {
    pub(super) fn of(ir: &Ir, nest: Nest, target: &Target) -> Option<Self> {
        let op = nest.parallel.0;
        let ops = ir.collect(op, |_| true);
        let size = ops.iter().map(|&op| size_of(ir, op, target)).sum();
        let is_opaque = ir
            .effects(op)
            .intersects(Effects::UNKNOWN | Effects::CONVERGES);
        (size <= MAX_SIZE
            && !is_opaque
            && ops.iter().all(|&op| ir.kind(op) != gangplank::REPLICATE))
        .then_some(())?;

        let mut accesses = Accesses::inside(ir, nest, op, target);
        let risks_cap = target.device.loop_cap.is_some() && hides_loops(ir, op);
        let by_thread = Dims::of(ir, op).contains(Dims::THREAD_X)
            && Dims::inside(ir, op).is_empty()
            && !risks_cap;
        let lanes = accesses
            .all
            .iter()
            .filter_map(|access| wide_lanes(ir, nest, access.address.memref, target));
        let lanes = lanes.max().unwrap_or(1);
        let positions = fastest_first(ir, nest.parallel)
            .into_iter()
            .filter(|_| by_thread);
        let counters = positions
            .map(|position| accesses.counter(position, lanes))
            .collect();
        let has_loops = ops.iter().any(|&op| ir.has(op, Traits::LOOP));
        Some(Self {
            counters,
            lanes,
            size,
            has_loops,
            reduces: nest.parallel.reduces(ir),
        })
    }
}

fn size_of(ir: &Ir, op: Op, target: &Target) -> i64 {
    let is_emulated = |result| ir.ty(result) == Type::F64 && !target.has(Capability::Float64);
    let is_routine = matches!(ir.kind(op).dialect(), Dialect::Math | Dialect::Complex)
        || ir.kind(op).dialect() == Dialect::Arith && ir.results(op).any(is_emulated);
    if is_routine { ROUTINE_SIZE } else { 1 }
}

/// How many elements of `memref` one access can move, if the host can check that it is aligned for
/// that.
pub(super) fn wide_lanes(ir: &Ir, nest: Nest, memref: Value, target: &Target) -> Option<i64> {
    let ty = ir.ty(memref).as_memref()?;
    let lanes = native_lanes(ty.element, target)?;
    let strides = ty.strided()?.strides;
    let (last, others) = strides.split_last()?;
    let may_align = last.is_none_or(|stride| stride == 1)
        && others.iter().flatten().all(|stride| stride % lanes == 0);
    (may_align && is_steady(ir, nest, memref) && ty.element.shape().is_none()).then_some(lanes)
}

/// The position of the counter with which an innermost loop steps through memory, if it can take
/// several steps at once.
pub(super) fn contiguous_counter(ir: &Ir, nest: Nest, op: Op, target: &Target) -> Option<usize> {
    let (position, [lower, upper, step]) = match ir.kind(op) {
        scf::FOR if ir.attr(op, "unsignedCmp").is_none() => {
            (0, [0, 1, 2].map(|at| ir.operand(op, at)))
        }
        scf::PARALLEL if scf::Parallel(op).mapping(ir).is_none() => {
            let fastest = *fastest_first(ir, scf::Parallel(op)).first()?;
            (fastest, scf::Parallel(op).bounds(ir)[fastest])
        }
        _ => return None,
    };
    let counter = ir.arguments(ir.body(op))[position];
    let accesses = Accesses::inside(ir, nest, op, target);
    let varying = varying_with(ir, op, counter);
    let suits = ir.constant_int(step) == Some(1)
        && nest.knows(ir, &[lower, upper])
        && (ir.kind(op) == scf::FOR || can_jam(ir, op, &varying))
        && accesses
            .all
            .iter()
            .any(|access| accesses.is_stream(access, counter, &varying));
    suits.then_some(position)
}

/// What the main access that steps through memory with `counter` adds to it, if the host knows that
/// and it is more than a constant. The constant comes second.
pub(super) fn drift(
    ir: &Ir,
    nest: Nest,
    op: Op,
    counter: Value,
    target: &Target,
) -> Option<(Terms, i64)> {
    let accesses = Accesses::inside(ir, nest, op, target);
    let varying = varying_with(ir, op, counter);
    let streams = accesses
        .all
        .iter()
        .filter(|access| accesses.is_stream(access, counter, &varying));
    let main = &streams
        .min_by_key(|access| ir.kind(access.op) != memref::STORE)?
        .address;
    let (_, rest) = accesses.addresses.base(main).last()?.split(counter)?;
    let terms: Terms = rest
        .terms()
        .map(|(factors, coefficient)| (factors.into(), coefficient))
        .collect();
    let is_known = !terms.is_empty() && rest.symbols().all(|symbol| is_steady(ir, nest, symbol));
    is_known.then_some((terms, (*main.offsets.last()?).into()))
}

/// Whether `value` is the same in all iterations of the nest, and the host knows it.
pub(super) fn is_steady(ir: &Ir, nest: Nest, value: Value) -> bool {
    !ir.is_defined_inside(value, nest.parallel.0) && nest.knows(ir, &[value])
}

impl<'a> Accesses<'a> {
    fn inside(ir: &'a Ir, nest: Nest, scope: Op, target: &'a Target) -> Self {
        let mut addresses = Addresses::inside(nest.parallel.0);
        let access = |op| {
            let loops = ir
                .ancestors(op)
                .take_while(|&outer| outer != scope)
                .filter(|&it| ir.has(it, Traits::LOOP));
            Some(Access {
                op,
                address: addresses.of(ir, op)?,
                depth: loops.count(),
            })
        };
        let all = ir
            .collect(scope, |_| true)
            .into_iter()
            .filter_map(access)
            .collect();
        Self {
            ir,
            nest,
            target,
            addresses,
            all,
        }
    }

    fn counter(&mut self, position: usize, lanes: i64) -> Counter {
        let ir = self.ir;
        let parallel = self.nest.parallel;
        let counter = parallel.induction_variables(ir)[position];
        let [lower, upper, step] = parallel.bounds(ir)[position];
        let varying = varying_with(ir, parallel.0, counter);
        let is_countable = ir.constant_int(step) == Some(1) && self.nest.knows(ir, &[lower, upper]);
        Counter {
            position,
            can_jam: is_countable && can_jam(ir, parallel.0, &varying),
            can_repeat: !parallel.reduces(ir) && self.can_repeat(&varying),
            stream: self.stream(counter, &varying, lanes),
            reuse: self.reuse(counter, &varying),
        }
    }

    /// Whether `access` goes to the next element when `counter` goes up, and could be wide.
    fn is_stream(&self, access: &Access, counter: Value, varying: &FxHashSet<Value>) -> bool {
        let Some((last, others)) = self.addresses.base(&access.address).split_last() else {
            return false;
        };
        let Some((slope, rest)) = last.split(counter) else {
            return false;
        };
        slope.as_constant() == Some(1)
            && others
                .iter()
                .chain([&rest])
                .flat_map(|subscript| subscript.symbols())
                .all(|it| !varying.contains(&it))
            && wide_lanes(self.ir, self.nest, access.address.memref, self.target).is_some()
    }

    fn stream(&self, counter: Value, varying: &FxHashSet<Value>, lanes: i64) -> Option<Stream> {
        let streams: Vec<&Access> = self
            .all
            .iter()
            .filter(|it| self.is_stream(it, counter, varying))
            .collect();
        let phase_of = |access: &Access| {
            access
                .address
                .offsets
                .last()
                .map_or(0, |&it| i64::from(it).rem_euclid(lanes))
        };
        // A binding with one scalar store can have no wide access at all.
        let weight = |access: &Access| {
            if self.ir.kind(access.op) == memref::STORE {
                self.all.len()
            } else {
                1
            }
        };
        let support = |phase| {
            streams
                .iter()
                .filter(|it| phase_of(it) == phase)
                .map(|it| weight(it))
                .sum::<usize>()
        };
        let phase = streams
            .iter()
            .rev()
            .map(|access| phase_of(access))
            .max_by_key(|&phase| support(phase))?;
        let deepest = self.all.iter().map(|access| access.depth).max();
        Some(Stream {
            phase,
            is_hot: streams.iter().any(|access| Some(access.depth) == deepest),
        })
    }

    fn reuse(&mut self, counter: Value, varying: &FxHashSet<Value>) -> Reuse {
        let loads = self
            .all
            .iter()
            .filter(|access| self.ir.kind(access.op) == memref::LOAD);
        let loaded: FxHashSet<&Address> = loads.clone().map(|load| &load.address).collect();
        let reuse = |load: &Access| {
            if !varying.contains(&self.ir.result(load.op)) {
                return if load.depth > 0 {
                    Reuse::Repeated
                } else {
                    Reuse::Single
                };
            }
            let next = |address: &Address| {
                self.addresses
                    .advance(address, counter)
                    .filter(|next| next != address)
            };
            let mut later = std::iter::successors(Some(load.address.clone()), next)
                .skip(1)
                .take(WIDEST_GAP);
            if later.any(|address| loaded.contains(&address)) {
                Reuse::Window
            } else {
                Reuse::None
            }
        };
        loads.map(reuse).max().unwrap_or(Reuse::None)
    }

    /// The iteration's owner may have overwritten what a repetition loads, so that must steer
    /// nothing.
    fn can_repeat(&self, varying: &FxHashSet<Value>) -> bool {
        let ir = self.ir;
        let op = self.nest.parallel.0;
        let reads = |op| ir.own_effects(op).contains(Effects::READS);
        let loaded = ir
            .collect(op, reads)
            .into_iter()
            .flat_map(|op| ir.results(op))
            .filter(|it| varying.contains(it));
        let is_harmless = |Use { op, index }| match ir.kind(op) {
            memref::STORE => index == 0,
            scf::FOR => index >= 3,
            scf::IF => ir
                .find(op, &mut |inner| {
                    ir.kind(inner) != scf::IF && !ir.own_effects(inner).is_empty()
                })
                .is_none(),
            _ => ir.has(op, Traits::TERMINATOR) || ir.own_effects(op).is_empty(),
        };
        ir.find(op, &mut |op| {
            ir.own_effects(op).contains(Effects::WRITES) && ir.results(op).len() != 0
        })
        .is_none()
            && dependents(ir, op, loaded)
                .into_iter()
                .flat_map(|value| ir.uses(value))
                .all(is_harmless)
    }
}

/// Iterations must take the same way through whatever loops or writes, and have no memory of their
/// own.
fn can_jam(ir: &Ir, parallel: Op, varying: &FxHashSet<Value>) -> bool {
    let parts_ways = |op| {
        let is_plain = !ir.effects(op).contains(Effects::WRITES)
            && !ir.has(op, Traits::LOOP)
            && ir
                .find(op, &mut |inner| ir.has(inner, Traits::LOOP))
                .is_none();
        !is_plain
            && control_of(ir, op)
                .is_none_or(|control| control.iter().any(|value| varying.contains(value)))
    };
    ir.find(parallel, &mut |op| {
        ir.has(op, Traits::ALLOCATES) || ir.regions(op).len() != 0 && parts_ways(op)
    })
    .is_none()
}
