//! Keeps a row in the registers of the block that goes over it several times, as in a softmax.
//!
//! ```text
//! parallel i {                                  parallel i { in each thread {
//!   m = parallel j { max x[i, j] }                x0, x1 = its elements of row i
//!   s = parallel j { sum exp(x[i, j] - m) }  =>   m = all_reduce max(x0, x1)
//!   parallel j { y[i, j] = exp(x[i, j] - m) / s }   e0, e1 = exp(x0 - m), exp(x1 - m)
//! }                                               ...
//! ```
//!
//! Each inner loop is a *pass* over the row. The block gets so many threads that each has only a
//! few elements, the same ones in every pass. Its passes then need no loop, so an element is loaded
//! once, and `cse` finds what they compute twice.

mod share;

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{acc, arith, gangplank, memref, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Traits, Value, Values};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use self::share::{EVEN_ROUNDS, Layout, SUBGROUP, Share};
use super::jam::{Jam, Step};
use super::merge::{self, Widening};
use super::replicated::replicate;
use super::shape::Preferences;
use super::space::Space;
use super::summary::{AccessSummary, can_jam, can_repeat};
use crate::analysis::alias::{self, AliasResult};
use crate::analysis::dependents::dependents;
use crate::analysis::dims::Dims;
use crate::analysis::subscripts::{Address, Addresses};
use crate::schedule::contiguity::fastest_first;
use crate::schedule::loops::has_loops;
use crate::schedule::nest::Nest;
use crate::schedule::reducer::Reducer;
use crate::transforms::cse;
use crate::transforms::predicate::select_each;

/// The elements of a thread, in a short row and in a long one. More of them spread the cost of
/// combining across the block.
const FEW_ELEMENTS: i64 = 4;
const MANY_ELEMENTS: i64 = 16;
const SHORT_ROW: i64 = 512;
/// The most ops in the code of a thread.
const MAX_SIZE: i64 = 4096;
/// Each access is compared with every other.
const MOST_ACCESSES: usize = 64;

/// Takes the launches whose rows fit a block off `nest`, and gives the versions for them.
pub(super) fn keep_rows(ir: &mut Ir, nest: &mut Nest, preferences: &Preferences) -> Vec<Nest> {
    let Some(row) = Row::of(ir, *nest) else {
        return Vec::new();
    };
    let Some(summary) = AccessSummary::of(ir, *nest, preferences.target) else {
        return Vec::new();
    };
    let most_threads = preferences.target.block_row_up_to(0, i64::MAX);
    let length = row.space(ir, 1).count;
    let is_static = ir.constant(length).is_some();
    let when_apart = nest.apart(ir, row.apart.iter().copied());

    let tiers = match preferences.tuned.tile {
        Some([elements, _]) => vec![(elements.into(), i64::MAX)],
        None => vec![(FEW_ELEMENTS, SHORT_ROW), (MANY_ELEMENTS, i64::MAX)],
    };
    let mut versions = Vec::new();
    let mut add_version = |ir: &mut Ir, space: &Space, share: Share, when_suited: Value| {
        let mut b = nest.host(ir);
        let is_filled = b.cmpi_int(IntPredicate::Sgt, length, 0);
        let fits = b.cmpi_int(IntPredicate::Sle, space.count, share.capacity(most_threads));
        let when_wanted = b.all([is_filled, fits, when_suited, when_apart, space.when_whole]);
        if !nest.only_if(ir, when_wanted).can_run(ir) {
            return false;
        }
        let version = nest.with_loop(row.emit(ir, space, share, most_threads));
        // Merging compares subscripts by the values that they are made of.
        cse::run_on(ir, version.parallel.0);
        let widening = (space.granule > 1).then(|| Widening::by_runs(preferences.target));
        let when_right = merge::merge(ir, version, widening).finish(ir, version);
        let when = nest.host(ir).and(when_wanted, when_right);
        versions.push(version.only_if(ir, when));
        *nest = nest.unless(ir, when);
        true
    };

    let affordable = MAX_SIZE / summary.size.max(1);
    let most = preferences
        .tuned
        .tile
        .map_or(affordable, |[elements, _]| affordable.min(elements.into()));
    if summary.lanes > 1 && most >= EVEN_ROUNDS * summary.lanes {
        let space = row.space(ir, summary.lanes);
        for layout in [Layout::Even, Layout::NearlyEven] {
            let when_suited = layout.when_suited(ir, row.nest, &space);
            let share = Share {
                rounds: EVEN_ROUNDS,
                layout,
            };
            // A row of known length is seldom misaligned, and can then do without other versions.
            if add_version(ir, &space, share, when_suited) && is_static {
                return versions;
            }
        }
    }
    // Where only the launch knows the length, ragged rows make do with the last tier.
    let mut wanted = &tiers[..];
    for granule in IndexSet::<i64>::from([summary.lanes, 1]) {
        let space = row.space(ir, granule);
        for &(elements, longest) in wanted {
            let share = Share {
                rounds: (affordable.min(elements) / granule).max(1),
                layout: Layout::Strided,
            };
            let when_suited = row
                .nest
                .host(ir)
                .cmpi_int(IntPredicate::Sle, length, longest);
            if add_version(ir, &space, share, when_suited) {
                if is_static {
                    return versions;
                }
                wanted = &tiers[tiers.len() - 1..];
            }
        }
    }
    versions
}

/// A nest in which threads pass nothing to each other through memory.
struct Row {
    nest: Nest,
    passes: Vec<scf::Parallel>,
    /// The positions of their induction variables, the fastest first.
    order: Vec<usize>,
    /// The element of each load and store, in terms of the first pass.
    addresses: FxHashMap<Op, Address>,
    /// The memrefs that must not overlap.
    apart: IndexSet<[Value; 2]>,
}

impl Row {
    fn of(ir: &Ir, nest: Nest) -> Option<Self> {
        let op = nest.parallel.0;
        let loops = ir.collect(op, |inner| ir.has(inner, Traits::LOOP));
        let is_shared = |&it: &Op| ir.kind(it) == scf::PARALLEL && !Dims::of(ir, it).is_empty();
        let suits = loops.len() > 1
            && loops.iter().all(is_shared)
            && Dims::of(ir, op).threads().is_empty()
            && nest.is_free(ir)
            && !nest.parallel.reduces(ir)
            && !ir.effects(op).contains(Effects::ALLOCATES);
        if !suits {
            return None;
        }
        let passes: Vec<_> = loops.into_iter().map(scf::Parallel).collect();
        if !passes
            .iter()
            .all(|&pass| is_pass(ir, nest, pass, passes[0]))
        {
            return None;
        }
        // One thread does the writes between the passes, and can't hand on what they give.
        let is_atomic = |it| ir.effects(it).contains(Effects::WRITES) && ir.results(it).len() != 0;
        if ir
            .children(op)
            .any(|it| ir.kind(it) != scf::PARALLEL && is_atomic(it))
        {
            return None;
        }

        let mut reader = Addresses::inside(op);
        for pass in &passes {
            let first = passes[0].induction_variables(ir);
            for (variable, first) in pass.induction_variables(ir).into_iter().zip(first) {
                reader.equate(variable, first);
            }
        }
        let accesses = ir.collect(op, |it| ir.accesses(it).next().is_some());
        let address = |&access: &Op| Some((access, reader.of(ir, access)?));
        let mut row = Self {
            nest,
            order: fastest_first(ir, passes[0]).to_vec(),
            passes,
            addresses: accesses.iter().map(address).collect::<Option<_>>()?,
            apart: IndexSet::new(),
        };
        row.apart = row.rule_out_hazards(ir, &accesses)?;
        Some(row)
    }

    /// The memrefs that must be apart, for no thread to touch what another writes in another pass.
    fn rule_out_hazards(&self, ir: &Ir, accesses: &[Op]) -> Option<IndexSet<[Value; 2]>> {
        if accesses.len() > MOST_ACCESSES {
            return None;
        }
        let pass_of = |op| self.passes.iter().position(|pass| ir.is_inside(op, pass.0));
        let writes = |op| ir.accesses(op).any(|(kind, _)| kind != AccessKind::Read);
        // If every iteration stores an element, then no two have the same one.
        let always_stores =
            |op| writes(op) && ir.parent_op(op).map(|it| ir.kind(it)) == Some(scf::PARALLEL);
        let mut answers = Vec::new();
        for (at, &one) in accesses.iter().enumerate() {
            for &other in accesses[..at]
                .iter()
                .filter(|&&it| writes(it) || writes(one))
            {
                let is_one_thread = match [one, other].map(pass_of) {
                    [None, None] => writes(one) && writes(other),
                    [Some(first), Some(second)] if first == second => true,
                    [Some(_), Some(_)] => {
                        self.addresses[&one] == self.addresses[&other]
                            && (always_stores(one) || always_stores(other))
                    }
                    _ => false,
                };
                if !is_one_thread {
                    let [one, other] = [one, other].map(|it| self.addresses[&it].memref);
                    answers.push(alias::of_memrefs(ir, one, other));
                }
            }
        }
        Some(self.nest.rule_out(ir, answers)?.into_iter().collect())
    }

    fn are_apart(&self, ir: &Ir, one: Value, other: Value) -> bool {
        match alias::of_memrefs(ir, one, other) {
            AliasResult::IfOverlapping(pair) => self.apart.contains(&pair),
            answer => answer == AliasResult::No,
        }
    }

    fn space(&self, ir: &mut Ir, granule: i64) -> Space {
        let variables = self.passes[0].induction_variables(ir);
        let bounds = self.passes[0].bounds(ir);
        let loops: Vec<_> = self
            .order
            .iter()
            .map(|&at| (variables[at], bounds[at]))
            .collect();
        Space::new(ir, self.nest, &loops, granule)
    }

    /// Builds, just before the original, the nest in which a thread has this `share`.
    fn emit(&self, ir: &mut Ir, space: &Space, share: Share, most_threads: i64) -> scf::Parallel {
        let Share { rounds, layout } = share;
        let old = self.nest.parallel;
        let mut host = self.nest.host(ir);
        let subgroups = host.binary_int(arith::CEILDIVSI, space.count, rounds * SUBGROUP);
        let threads = host.binary_int(arith::MULI, subgroups, SUBGROUP);
        let threads = host.binary_int(arith::MINSI, threads, most_threads);
        let threads = host.binary_int(arith::MAXSI, threads, 1);
        let needed = host.ceil_div(space.count, threads);
        let rounds = host.constant_int(needed).unwrap_or(rounds);
        let known = host.constant_int(threads);

        let bounds = old.bounds(ir);
        let mut b = Builder::before(ir, old.0);
        let over_rows = scf::Parallel::create(&mut b, &bounds, &[]);
        let dims = Dims::of(&b, old.0).attr();
        b.set_attr(over_rows.0, acc::PAR_DIMS, dims);
        let block = Attr::i32_array([known.unwrap_or(most_threads), 1]);
        b.set_attr(over_rows.0, gangplank::THREADS, block);
        let mut mapping = Mapping::default();
        mapping.extend(
            old.induction_variables(&b),
            over_rows.induction_variables(&b),
        );
        let chosen = known.is_none().then_some(threads);
        replicate(&mut b, over_rows, &[ParDim::ThreadX], chosen, |b, ids| {
            let steps = Share { rounds, layout }.steps(b, self.nest, space, ids[0], threads);
            let mut thread = Thread {
                row: self,
                mapping,
                steps,
                granule: space.granule as usize,
                held: FxHashMap::default(),
                has_written: false,
            };
            thread.emit(b, ids[0]);
        });
        over_rows
    }
}

/// Whether `pass` goes over the same row as `first`, and a thread can take several elements of it.
fn is_pass(ir: &Ir, nest: Nest, pass: scf::Parallel, first: scf::Parallel) -> bool {
    let is_same = |(&a, &b): (&Value, &Value)| {
        a == b || ir.constant(a).is_some_and(|a| ir.constant(b) == Some(a))
    };
    let bounds = pass.bounds(ir);
    let wanted = first.bounds(ir);
    let varying = dependents(ir, pass.0, pass.induction_variables(ir));
    ir.parent_op(pass.0) == Some(nest.parallel.0)
        && pass.mapping(ir).is_none()
        && Dims::of(ir, pass.0).blocks().is_empty()
        && !has_loops(ir, pass.0)
        && bounds.len() == wanted.len()
        && bounds
            .as_flattened()
            .iter()
            .zip(wanted.as_flattened())
            .all(is_same)
        && bounds.iter().all(|&it: &Bounds| nest.counts_by_one(ir, it))
        && can_jam(ir, pass.0, &varying)
        && can_repeat(ir, pass.0, &varying)
}

/// What one thread's code is built from.
struct Thread<'a> {
    row: &'a Row,
    mapping: Mapping,
    steps: Vec<Step>,
    granule: usize,
    /// What earlier passes have loaded or stored, for each step.
    held: FxHashMap<&'a Address, Values>,
    /// Once an op has, an element that the thread only repeats may differ from its owner's.
    has_written: bool,
}

impl Thread<'_> {
    fn emit(&mut self, b: &mut Builder, id: Value) {
        let ops = b.children(self.row.nest.parallel.0);
        let ops: Vec<Op> = ops.filter(|&op| !b.has(op, Traits::TERMINATOR)).collect();
        for op in ops {
            b.loc = b.loc(op);
            self.has_written |= b.effects(op).contains(Effects::WRITES);
            if b.kind(op) == scf::PARALLEL {
                self.pass(b, scf::Parallel(op));
            } else if b.effects(op).contains(Effects::WRITES) {
                let is_first = b.cmpi_int(IntPredicate::Eq, id, 0);
                b.when(is_first, |b| _ = b.copy(op, &mut self.mapping));
            } else {
                b.copy(op, &mut self.mapping);
            }
        }
    }

    fn pass(&mut self, b: &mut Builder, pass: scf::Parallel) {
        let all = pass.induction_variables(b);
        let variables: Values = self.row.order.iter().map(|&at| all[at]).collect();
        let mut jam = Jam::new(b, pass, &self.mapping, &[(variables, self.steps.clone())]);
        let each = jam.variance(all);
        let ops = b
            .children(pass.0)
            .filter(|&op| !b.has(op, Traits::TERMINATOR));
        let ops: Vec<Op> = ops.collect();
        let is_arithmetic = |op| b.effects(op).is_pure();
        let runs: Vec<_> = ops
            .chunk_by(|&x, &y| is_arithmetic(x) && is_arithmetic(y))
            .collect();
        for run in runs {
            let op = run[0];
            let address = self.row.addresses.get(&op);
            if b.kind(op) == memref::LOAD
                && let Some(values) = address.and_then(|address| self.held.get(address))
            {
                jam.bind(&[b.result(op)], values, each);
                continue;
            }
            jam.ops(b, run);
            if b.effects(op).contains(Effects::WRITES) {
                // The store may be to what is held of any memref that is not known to be apart.
                let written: Vec<Op> = b.collect(op, |_| true).into_iter().chain([op]).collect();
                let written = written.iter().filter_map(|it| self.row.addresses.get(it));
                for written in written {
                    self.held
                        .retain(|held, _| self.row.are_apart(b, held.memref, written.memref));
                }
            }
            if let Some(address) = address {
                let moved = memref::Access(op).stored(b).unwrap_or_else(|| b.result(op));
                self.held.insert(address, jam.spread(&[moved], each));
            }
        }

        b.loc = b.loc(pass.0);
        let terms = Values::from(b.operands(b.terminator(b.body(pass.0))));
        if !terms.is_empty() {
            self.reduce(b, pass, &jam.spread(&terms, each));
        }
    }

    /// Combines the `terms` of all steps in the thread, and then across the block.
    fn reduce(&mut self, b: &mut Builder, pass: scf::Parallel, terms: &[Value]) {
        let reducer = Reducer::of(b, pass);
        let mapping = &mut self.mapping;
        let width = b.results(pass.0).len();
        let neutral = reducer.neutral(b);
        let may_repeat = reducer.is_idempotent() && !self.has_written;
        let mut granules = Vec::new();
        for (terms, steps) in terms
            .chunks(width * self.granule)
            .zip(self.steps.chunks(self.granule))
        {
            let lanes: Vec<Values> = terms.chunks(width).map(|it| reducer.lift(b, it)).collect();
            let whole = reducer.combine_all(b, lanes, mapping);
            granules.push(match steps[0].owned {
                Some(owned) if !may_repeat => select_each(b, owned, &whole, &neutral),
                _ => whole,
            });
        }
        let own = reducer.combine_all(b, granules, mapping);
        let all = reducer.across(b, Dims::THREAD_X, &own, mapping);
        let initial = mapping.get_all(&pass.initial(b));
        let results = reducer.finish(b, &initial, &all, mapping);
        mapping.extend(b.results(pass.0), results);
    }
}
