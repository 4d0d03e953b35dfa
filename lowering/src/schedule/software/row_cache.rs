//! `cache-rows`: has a thread that goes over one row several times keep what it loads or works out
//! for the later times.
//!
//! ```mlir
//! %sum = scf.for %j = %c0 to %c64 step %c1 ... {
//!   %x = memref.load %a[%i, %j] : memref<4096x64xf32>
//!   ...
//! }
//! scf.for %k = %c0 to %c64 step %c1 {
//!   %again = memref.load %a[%i, %k] : memref<4096x64xf32>
//! ```
//!
//! becomes
//!
//! ```mlir
//! %row = memref.alloca() {gangplank.compiler_made} : memref<64xf32>
//! %sum = scf.for %j = %c0 to %c64 step %c1 ... {
//!   %x = memref.load %a[%i, %j] : memref<4096x64xf32>
//!   memref.store %x, %row[%j] : memref<64xf32>
//!   ...
//! }
//! scf.for %k = %c0 to %c64 step %c1 {
//!   %again = memref.load %row[%k] : memref<64xf32>
//! ```
//!
//! On a software driver, private memory is many times as quick as a buffer. A GPU has caches, and
//! no such memory.

use std::iter::zip;

use gangplank_frontend::dialects::{Dialect, acc, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Result, Value};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{favours_private_arrays, iterations_to_repay};
use crate::analysis::alias;
use crate::analysis::device_code::find_in_offloads;
use crate::analysis::dims::Dims;
use crate::schedule::nest::{Nest, rewrite_nests};
use crate::schedule::storage::allocate_tile;
use crate::transforms::dce;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "cache-rows",
    "Keeps in private memory what a later loop over a row needs again",
    Anchor::Module,
    run,
);

const LONGEST_ROW: i64 = 2048;
const MOST_ROWS: usize = 2;
/// Each op is compared with every earlier one.
const MAX_OPS: usize = 400;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let has_nests = !find_in_offloads(ir, module, acc::COMPUTE_REGION).is_empty();
    if has_nests && favours_private_arrays(context.target) {
        rewrite_nests(ir, module, |ir, mut nest| {
            cache(ir, &mut nest).into_iter().chain([nest]).collect()
        });
    }
    Ok(())
}

fn cache(ir: &mut Ir, nest: &mut Nest) -> Option<Nest> {
    let op = nest.parallel.0;
    let suits = Dims::of(ir, op).contains(Dims::THREAD_X | Dims::BLOCK_X)
        && !nest.is_fallback(ir)
        && !nest.is_opaque(ir)
        && ir.collect(op, |_| true).len() <= MAX_OPS;
    if !suits {
        return None;
    }
    let Repeats { later, apart } = Repeats::find(ir, *nest)?;
    let bounds = loop_around(ir, *later.first()?.0).bounds(ir);
    let length = nest.trips(ir, bounds)?;
    let rows = nest.iterations(ir, nest.parallel)?;
    let apart = nest.apart(ir, apart);
    let mut b = nest.host(ir);
    let capacity = b
        .constant_int(length)
        .map_or(LONGEST_ROW, |length| length.max(1));
    let fits = b.cmpi_int(IntPredicate::Sle, length, LONGEST_ROW);
    let work = b.mul(rows, length);
    let pays = b.cmpi_int(IntPredicate::Sge, work, iterations_to_repay(capacity));
    let condition = b.all([fits, pays, apart]);
    let version = nest.split_off(ir, condition)?;

    let ops = ir.collect(version.parallel.0, |_| true);
    let places: FxHashMap<Op, usize> = ops.into_iter().zip(0..).collect();
    let Repeats { mut later, .. } = Repeats::find(ir, version).expect("a copy repeats the same");
    later.sort_by_cached_key(|first, _| places[first]);
    // The latest array, and where it is last read. From there on it can hold another row.
    let mut latest: Option<(Value, usize)> = None;
    for (first, repeats) in later {
        let value = ir.result(first);
        let first_loop = loop_around(ir, first).0;
        let element = ir.ty(value);
        let row = match latest {
            Some((row, end)) if end < places[&first] && ir.ty(row).element() == element => row,
            _ => {
                let b = &mut Builder::before(ir, first_loop);
                allocate_tile(b, capacity, element, false)
            }
        };
        let last_read = repeats.iter().map(|repeat| places[repeat]).max();
        latest = last_read.map(|end| (row, end));
        let mut b = Builder::before(ir, first);
        let at = position_in_row(&mut b, first);
        b.position = b.after(first);
        b.store(value, row, &[at]);
        for repeat in repeats {
            let mut b = Builder::before(ir, repeat);
            let at = position_in_row(&mut b, repeat);
            let kept = b.load(row, &[at]);
            ir.replace(repeat, &[kept]);
        }
    }
    dce::run_on(ir, version.parallel.0);
    Some(version)
}

fn loop_around(ir: &Ir, op: Op) -> scf::For {
    scf::For(ir.parent_op(op).expect("it is in a loop"))
}

fn position_in_row(b: &mut Builder, op: Op) -> Value {
    let for_op = loop_around(b, op);
    let [lower, ..] = for_op.bounds(b);
    let [variable, lower] = [for_op.induction_variable(b), lower].map(|value| b.as_index(value));
    b.sub(variable, lower)
}

/// What loops with equal bounds compute alike.
struct Repeats {
    /// For each op that is worth keeping, the ops of later loops that give the same.
    later: IndexMap<Op, Vec<Op>>,
    /// The memrefs that must not overlap for loads to give the same.
    apart: IndexSet<[Value; 2]>,
}

impl Repeats {
    fn find(ir: &Ir, nest: Nest) -> Option<Self> {
        let loops = ir.children(nest.parallel.0);
        let mut loops = loops
            .filter(|&op| nest.is_simple_for(ir, op))
            .map(scf::For)
            .peekable();
        let first = *loops.peek()?;
        let is_alike = |(a, b): (Value, Value)| {
            a == b || ir.constant(a).is_some_and(|a| ir.constant(b) == Some(a))
        };
        let has_its_bounds = |it: &scf::For| zip(it.bounds(ir), first.bounds(ir)).all(is_alike);

        // Value numbering across the loops: each value maps to the first that computes the same.
        let mut earliest = Mapping::default();
        let mut seen = Vec::new();
        let mut pairs = Vec::new();
        let mut apart = IndexSet::new();
        for for_op in loops.filter(has_its_bounds) {
            earliest.insert(for_op.induction_variable(ir), first.induction_variable(ir));
            let earlier = seen.len();
            let is_simple = |&op: &Op| ir.results(op).len() == 1 && ir.regions(op).len() == 0;
            for op in ir.children(for_op.0).filter(is_simple) {
                let is_same = |&&other: &&Op| {
                    (ir.kind(other), ir.attrs(other)) == (ir.kind(op), ir.attrs(op))
                        && ir.ty(ir.result(other)) == ir.ty(ir.result(op))
                        && earliest.get_all(ir.operands(other)) == earliest.get_all(ir.operands(op))
                };
                if let Some(&other) = seen[..earlier].iter().find(is_same)
                    && let Some(pairs_apart) = stays_so(ir, nest, op)
                {
                    earliest.insert(ir.result(op), ir.result(other));
                    apart.extend(pairs_apart);
                    pairs.push((other, op));
                } else {
                    seen.push(op);
                }
            }
        }

        // The last op goes first, as what is kept makes its inputs needless.
        let mut later: IndexMap<Op, Vec<Op>> = IndexMap::new();
        let mut gone = FxHashSet::default();
        for (first, op) in pairs.into_iter().rev() {
            let is_costly = ir.kind(op) == memref::LOAD || ir.kind(op).dialect() == Dialect::Math;
            let has_room = later.len() < MOST_ROWS && ir.ty(ir.result(op)).to_scalar(64).is_some();
            if ir.users(ir.result(op)).all(|user| gone.contains(&user)) {
                gone.insert(op);
            } else if is_costly && has_room {
                later.entry(first).or_default().push(op);
                gone.insert(op);
            }
        }
        Some(Self { later, apart })
    }
}

/// The memrefs that must not overlap for `op` to give the same whenever the nest runs it on the
/// same operands.
fn stays_so(ir: &Ir, nest: Nest, op: Op) -> Option<Vec<[Value; 2]>> {
    if ir.kind(op) != memref::LOAD {
        let is_pure = ir.effects(op).is_pure();
        return is_pure.then(Vec::new);
    }
    let read = memref::Access(op).memref(ir);
    let ops = ir.collect(nest.parallel.0, |_| true).into_iter();
    let accesses = ops.flat_map(|op| ir.accesses(op));
    let writes = accesses.filter(|&(kind, _)| kind != AccessKind::Read);
    nest.rule_out(ir, writes.map(|(_, it)| alias::of_memrefs(ir, read, it)))
}
