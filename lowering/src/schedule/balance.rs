//! `balance-nests`: decides, by the sizes at launch, who runs the inner loops of a nest.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%m) step (%c1) {
//!   ...
//!   scf.parallel (%j) = (%c0) to (%n) step (%c1) {
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.if %rows_are_short {
//!   scf.parallel (%i) = (%c0) to (%m) step (%c1) {
//!     ...
//!     scf.for %j = %c0 to %n step %c1 {               // one thread runs a row
//!       ...
//! scf.if %rows_are_long {
//!   scf.parallel (%i) = (%c0) to (%m) step (%c1) {
//!     ...
//!     scf.parallel (%j) = (%c0) to (%n) step (%c1) {  // a block shares a row
//! ```
//!
//! The threads of a block sharing the inner loops suits long rows on a GPU. One thread running them
//! suits short rows, columns, and CPUs. When the outer loop is too short to fill the device, an
//! inner reduction is [split](split) as well.

mod reassociate;
mod split;

use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Ir, Op, Result, Traits, Value, Values};

use super::contiguity::contiguity;
use super::loops::{risks_loop_cap, rounds_per_iteration};
use super::nest::{Nest, SHORT_ROWS, rewrite_nests};
use crate::analysis::dependents::dependents;
use crate::analysis::dims::is_unmapped;
use crate::analysis::target::{Profile, Split, TargetInfo};
use crate::transforms::serialize::serialize;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "balance-nests",
    "Gives inner loops to one thread, one block or several",
    Anchor::Module,
    run,
);

/// A nest that is known to have fewer iterations in all takes no time however it is run.
const FEWEST_ITERATIONS: i64 = 4096;
/// An inner loop this short leaves most of a block idle.
const SHORT_ROW: i64 = 32;
/// Splitting costs a launch, and a pass over the parts.
const PARTS: std::ops::RangeInclusive<i64> = 4..=256;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    rewrite_nests(ir, module, |ir, nest| {
        match Rows::of(ir, nest, context.target) {
            Some(rows) => rows.balance(ir, nest),
            None => vec![nest],
        }
    });
    Ok(())
}

/// A nest of two levels. A *row* is the work of one iteration of the outer loop.
struct Rows<'a> {
    target: &'a TargetInfo,
    /// The iterations of the outer loop.
    count: Value,
    /// The iterations of the inner loops for one of the outer, if the host can count them.
    length: Option<Value>,
    /// The most of them that we give one thread.
    longest: Option<i64>,
    /// Whether neighbouring outer iterations read neighbouring elements, or the same ones.
    are_columns: bool,
    is_product: bool,
}

fn inner_loops(ir: &Ir, nest: Nest) -> Vec<scf::Parallel> {
    let loops = ir.collect(nest.parallel.0, |op| ir.kind(op) == scf::PARALLEL);
    loops.into_iter().map(scf::Parallel).collect()
}

/// Whether each load of `inner` serves a whole line of outer iterations, as in a matrix product.
fn is_like_product(ir: &Ir, outer: scf::Parallel, inner: scf::Parallel) -> bool {
    let varying: Vec<_> = outer
        .induction_variables(ir)
        .into_iter()
        .map(|variable| dependents(ir, outer.0, [variable]))
        .collect();
    let is_own = |op| {
        ir.kind(op) == memref::LOAD && varying.iter().all(|values| values.contains(&ir.result(op)))
    };
    varying.len() > 1 && !ir.any_inside(inner.0, is_own)
}

/// Whether the outer loop steps through memory at least as much as the inner ones do.
fn are_columns(ir: &Ir, outer: scf::Parallel, inner: &[scf::Parallel]) -> bool {
    let score = |variable| -> i32 { inner.iter().map(|it| contiguity(ir, it.0, variable)).sum() };
    let best = |of: &scf::Parallel| of.induction_variables(ir).into_iter().map(score).max();
    let along_rows: i32 = inner.iter().filter_map(best).sum();
    best(&outer) >= Some(along_rows.max(1))
}

impl<'a> Rows<'a> {
    fn of(ir: &mut Ir, nest: Nest, target: &'a TargetInfo) -> Option<Self> {
        let outer = nest.parallel;
        let loops = ir.collect(outer.0, |op| ir.has(op, Traits::LOOP));
        let is_simple = |&op: &Op| {
            ir.parent_op(op) == Some(outer.0) && (ir.kind(op) == scf::FOR || is_unmapped(ir, op))
        };
        // One thread would need the memory of a whole block, or might loop past a driver's cap.
        let is_heavy =
            ir.effects(outer.0).contains(Effects::ALLOCATES) || risks_loop_cap(ir, outer.0, target);
        let suits =
            is_unmapped(ir, outer.0) && !nest.is_fallback(ir) && !loops.is_empty() && !is_heavy;
        if !suits || !loops.iter().all(is_simple) {
            return None;
        }
        let count = nest.iterations(ir, outer)?;
        let length_of = |ir: &mut Ir, op| match ir.kind(op) {
            scf::FOR => nest.trips(ir, scf::For(op).bounds(ir)),
            _ => nest.iterations(ir, scf::Parallel(op)),
        };
        let lengths: Option<Values> = loops.iter().map(|&op| length_of(ir, op)).collect();
        let add = |sum, more| nest.host(ir).add(sum, more);
        let length = lengths.and_then(|lengths| lengths.into_iter().reduce(add));
        if let Some(count) = ir.constant_int(count)
            && let Some(length) = length.and_then(|length| ir.constant_int(length))
            && count.saturating_mul(length) < FEWEST_ITERATIONS
        {
            return None;
        }
        if let (&[only], Some(_)) = (&loops[..], length) {
            reassociate::make_parallel(ir, only);
        }

        let inner = inner_loops(ir, nest);
        let rounds = inner.iter().map(|&it| rounds_per_iteration(ir, it)).max()?;
        let is_product = inner.iter().any(|&inner| is_like_product(ir, outer, inner));
        let cap = target.loop_cap();
        Some(Self {
            target,
            count,
            length,
            longest: cap.map(|cap| (i64::from(cap) / 2 / rounds).max(1)),
            are_columns: is_product || are_columns(ir, outer, &inner),
            is_product,
        })
    }

    /// Up to three versions: with the inner reduction split, with a thread for each row, and with a
    /// block for each row.
    fn balance(&self, ir: &mut Ir, mut nest: Nest) -> Vec<Nest> {
        let mut versions = Vec::new();
        let can_split = self.length.is_some() && split::is_possible(ir, nest);
        if can_split && let Some(length) = self.length {
            let (parts, wanted) = self.parts(ir, nest, length);
            if let Some(version) = nest.split_off(ir, wanted) {
                let [reducing, combining] = split::split(ir, version, parts, self.are_columns);
                if self.are_columns
                    && !self.is_product
                    && let Some(threads) = Profile::of(self.target).column_block
                {
                    reducing.set_block(ir, [threads]);
                }
                versions.extend([reducing, combining]);
            }
        }
        let by_thread = if can_split && self.are_columns {
            nest.host(ir).bool(true)
        } else {
            self.suit_threads(ir, nest)
        };
        if let Some(version) = nest.split_off(ir, by_thread) {
            for inner in inner_loops(ir, version) {
                serialize(ir, inner);
            }
            if !self.are_columns && Profile::of(self.target).rows_for_threads.is_none() {
                ir.set_attr(version.parallel.0, SHORT_ROWS, Attr::Unit);
            }
            versions.push(version);
        }
        let profile = Profile::of(self.target);
        if let Some(block) = profile.row_block {
            let only_reduces = matches!(inner_loops(ir, nest)[..], [only] if only.reduces(ir));
            let threads = if only_reduces && self.length.is_some() {
                profile.reduction_block.on(self.target)
            } else {
                block.pick(self.length.is_some())
            };
            nest.set_block(ir, [threads, 1]);
        }
        versions.push(nest);
        versions
    }

    /// Into how many parts to split the inner loop, and whether to.
    fn parts(&self, ir: &mut Ir, nest: Nest, length: Value) -> (Value, Value) {
        let profile = Profile::of(self.target);
        let Split { units, least_work } = if self.is_product {
            profile.product_split
        } else if self.are_columns {
            profile.column_split
        } else {
            profile.row_split
        };
        let mut b = nest.host(ir);
        let units = b.index(units);
        let count = b.binary_int(arith::MAXSI, self.count, 1);
        let wanted = b.binary(arith::DIVSI, units, count);
        let possible = b.binary_int(arith::DIVSI, length, least_work);
        let parts = b.binary(arith::MINSI, wanted, possible);
        let mut parts = b.binary_int(arith::MINSI, parts, *PARTS.end());
        if self.are_columns
            && let Some(longest) = self.longest
        {
            let needed = b.binary_int(arith::DIVSI, length, (longest / PARTS.start()).max(1));
            parts = b.binary(arith::MAXSI, parts, needed);
        }
        (parts, b.cmpi_int(IntPredicate::Sge, parts, *PARTS.start()))
    }

    /// The condition that one thread should run the inner loops.
    fn suit_threads(&self, ir: &mut Ir, nest: Nest) -> Value {
        let profile = Profile::of(self.target);
        let fewest = if self.are_columns {
            Some(profile.columns_for_threads)
        } else {
            profile.rows_for_threads
        };
        let fewest = fewest.map(|fewest| fewest.pick(self.length.is_some()));
        let mut b = nest.host(ir);
        let many = fewest.map(|fewest| b.cmpi_int(IntPredicate::Sge, self.count, fewest));
        let short = self
            .length
            .map(|length| b.cmpi_int(IntPredicate::Sle, length, SHORT_ROW));
        let fit = self.length.zip(self.longest);
        let fit = fit.map(|(length, longest)| b.cmpi_int(IntPredicate::Sle, length, longest));
        let suits = b.any(many.into_iter().chain(short));
        b.all(fit.into_iter().chain([suits]))
    }
}
