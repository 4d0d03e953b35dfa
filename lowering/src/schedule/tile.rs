//! `tile-nests`: gives each thread a tile of iterations, so that they share loads and access 128
//! bits at a time.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%c1024) step (%c1) {
//!   memref.store %x, %a[%i] : memref<1024xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.if %is_aligned {
//!   scf.parallel (%i) = (%c0) to (%c1024) step (%c4) {
//!     %four = vector.from_elements %x, %x, %x, %x : vector<4xf32>
//!     vector.store %four, %a[%i] {alignment = 16 : i64, ...
//!   }
//! }
//! scf.if %is_not_aligned {
//!   scf.parallel (%i) = (%c0) to (%c1024) step (%c1) {
//!     memref.store %x, %a[%i] : memref<1024xf32>
//!   }
//! }
//! ```
//!
//! A [summary](summary) of a nest's accesses decides the [shape](shape) of the tile. The iterations
//! of a tile are [jammed](jam) into one body, short and contiguous inner loops are
//! [unrolled](unroll), and the accesses that then coincide or adjoin are [merged](merge). A nest
//! has up to three versions: a *wide* one for aligned buffers, one with scalar accesses for any
//! others, and the original for what those leave. On a GPU, some nests have a fourth for
//! *large* launches, whose threads take more. `Tiler::versions` has the steps. The original is
//! also the [substitute] of the others, at launches that need 64-bit indices.
//!
//! On a GPU, two kinds of nest first get versions in which the threads of a block work together. A
//! product is [staged](stage) through workgroup memory, and a row that is read several times stays
//! [resident](resident) in registers.

mod footprint;
mod jam;
mod lanes;
mod merge;
mod rebase;
mod replicated;
mod resident;
mod rotation;
mod shape;
mod space;
mod span;
mod spread;
mod stage;
mod substitute;
mod summary;
mod sweep;
mod tail;
mod unroll;

use gangplank_frontend::dialects::scf;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Ir, Op, Result, Traits, Value, Values};

use self::merge::Widening;
use self::shape::{Preferences, TileAxis};
use self::span::Span;
use self::summary::AccessSummary;
use super::loops::has_loops;
use super::nest::{Nest, rewrite_nests};
use super::parameters::Parameters;
use crate::analysis::dims::Dims;
use crate::analysis::target::{TargetInfo, stores_lanes};
use crate::transforms::serialize::serialize;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "tile-nests",
    "Runs tiles of iterations together, with shared and 128-bit accesses",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut number = 0;
    rewrite_nests(ir, module, |ir, nest| {
        substitute::withdraw(ir, nest);
        let op = nest.parallel.0;
        let is_ours = !Dims::of(ir, op).blocks().is_empty() && nest.parallel.mapping(ir).is_none();
        if !is_ours || nest.is_fallback(ir) {
            return vec![nest];
        }
        let is_sequential =
            |op| ir.kind(op) == scf::PARALLEL && Dims::declared(ir, op) == Some(Dims::empty());
        for inner in ir.collect(op, is_sequential) {
            serialize(ir, scf::Parallel(inner));
        }
        let target = context.target;
        let tuned = Parameters::of(ir, nest.region);
        let preferences = Preferences { target, tuned };
        let tiler = Tiler {
            target,
            preferences,
        };
        number += 1;
        tiler.all_versions(ir, nest, number)
    });
    Ok(())
}

/// A `bool` here is known while compiling. A *condition* is a [`Value`] that the host works out at
/// each launch, and the names of those start with `when`.
struct Tiler<'a> {
    target: &'a TargetInfo,
    preferences: Preferences<'a>,
}

/// A tiled copy of a nest.
struct Version {
    nest: Nest,
    /// The condition that the copy is right, and worth running.
    when: Value,
    /// The iterations that it takes then, unless it takes them all.
    part: Option<Span>,
}

/// Loops that take the place of a nest.
struct Versions {
    loops: Vec<Nest>,
    /// Whether each launch runs all its iterations in just one of them.
    are_whole: bool,
}

impl Versions {
    fn whole(loops: impl IntoIterator<Item = Nest>) -> Self {
        Self {
            loops: loops.into_iter().collect(),
            are_whole: true,
        }
    }
}

impl Tiler<'_> {
    /// All the loops that take the place of `nest`, which no other has the `number` of.
    fn all_versions(&self, ir: &mut Ir, mut nest: Nest, number: i64) -> Vec<Nest> {
        let mut groups = vec![Versions::whole(self.cooperative_versions(ir, &mut nest))];
        if nest.is_fallback(ir) {
            groups.push(Versions::whole([nest]));
        } else {
            for special in footprint::specialize(ir, &mut nest) {
                groups.push(self.versions(ir, special));
            }
            groups.push(self.versions(ir, nest));
        }
        if groups.last().is_some_and(|general| general.are_whole) {
            let whole = groups.iter().filter(|group| group.are_whole);
            let whole: Vec<Nest> = whole.flat_map(|group| &group.loops).copied().collect();
            let (&original, versions) = whole.split_last().expect("the original is there");
            substitute::offer(ir, original, versions, number);
        }
        groups.into_iter().flat_map(|group| group.loops).collect()
    }

    /// The versions in which the threads of a block work together. `nest` keeps the launches that
    /// they don't take.
    fn cooperative_versions(&self, ir: &mut Ir, nest: &mut Nest) -> Vec<Nest> {
        let profile = self.preferences.profile();
        let mut versions = Vec::new();
        if profile.stages_tiles {
            versions.extend(stage::stage(ir, nest, &self.preferences));
        }
        if profile.keeps_rows {
            versions.extend(resident::keep_rows(ir, nest, &self.preferences));
        }
        versions
    }

    /// The loops that take the place of `nest`. Together they run each iteration once, and the
    /// original comes last:
    ///
    /// ```text
    /// if aligned and very large         the large version, for some nests on a GPU
    /// else if aligned and large enough  the wide version, over whole granules
    /// else if large enough for a tile   the scalar version
    /// whatever those two leave          the original
    /// ```
    fn versions(&self, ir: &mut Ir, mut nest: Nest) -> Versions {
        // Find out how the accesses move with each induction variable.
        unroll::short_loops(ir, nest.parallel.0);
        let summary = AccessSummary::of(ir, nest, self.target);
        if let Some(block) = self.preferences.block(summary.as_ref()) {
            nest.set_block(ir, block);
        }
        let summary = match summary {
            Some(summary) if nest.can_run(ir) => summary,
            _ => return Versions::whole([nest]),
        };

        // Tile copies of the original.
        let summary = self.rebased(ir, nest, &summary).unwrap_or(summary);
        let axes = self.preferences.shape(&summary, false);
        let wide_axes = self.preferences.shape(&summary, true);
        let large = self.large_version(ir, &mut nest, &summary, &wide_axes);
        if !nest.can_run(ir) {
            return Versions::whole(large.into_iter().chain([nest]));
        }
        let when_worthwhile = self.when_worthwhile(ir, nest, &wide_axes);
        let wide = self.wide_version(ir, nest, &summary, wide_axes, when_worthwhile);
        let scalar = self.scalar_version(ir, nest, &axes, wide.as_ref());

        // Leave the original only what they don't do.
        for version in scalar.iter().chain(&wide) {
            match &version.part {
                Some(part) => part.cut_out_of(ir, nest, version.when),
                None => nest = nest.unless(ir, version.when),
            }
        }
        // Register rotation suits any number of iterations, so the original gets it too.
        let rotating = axes.into_iter().filter(|axis| axis.rotates);
        let spans = spans(ir, nest, rotating);
        nest.parallel = jam::tile(ir, nest.parallel, &spans);

        let are_whole = wide.as_ref().is_none_or(|wide| wide.part.is_none());
        let copies = wide.into_iter().chain(scalar);
        let copies = copies.map(|version| version.nest.only_if(ir, version.when));
        let loops = large.into_iter().chain(copies).chain([nest]).collect();
        Versions { loops, are_whole }
    }

    /// [Rebases](rebase) the induction variable that steps through memory, and gives the new
    /// summary if that has moved it.
    fn rebased(&self, ir: &mut Ir, nest: Nest, summary: &AccessSummary) -> Option<AccessSummary> {
        let op = nest.parallel.0;
        let mut has_moved = false;
        for variable in summary.variables.iter().filter(|it| it.can_jam) {
            has_moved |= rebase::keep_clear_of_overflow(ir, nest, op, variable.position);
        }
        if let Some(streaming) = summary.variables.iter().find(|it| it.stream.is_some())
            && streaming.can_jam
        {
            has_moved |= rebase::rebase(ir, nest, op, streaming.position, self.target);
        }
        if !has_moved {
            return None;
        }
        AccessSummary::of(ir, nest, self.target)
    }

    /// Takes the launches that can spare threads off `original`, and gives the version for them:
    /// one with [spread] tiles for a short body, or one that steps through a stencil's planes.
    fn large_version(
        &self,
        ir: &mut Ir,
        original: &mut Nest,
        summary: &AccessSummary,
        wide_axes: &[TileAxis],
    ) -> Option<Nest> {
        let threads = self.preferences.profile().large_launch?;
        let axes = spread::shape(&self.preferences, summary, wide_axes)
            .or_else(|| self.preferences.through_planes(summary, wide_axes))?;
        // The tail of spread tiles is too long for one thread to take it all.
        if !stores_lanes(self.target) {
            return None;
        }
        let mut conditions = Values::new();
        let is_tuned = self.preferences.tuned.tile.is_some();
        if axes[0].is_spread {
            conditions.push(spread::when_suited(ir, *original, axes[0], is_tuned)?);
        }
        if !is_tuned {
            let fewest = threads * axes.iter().map(|axis| axis.factor).product::<i64>();
            let iterations = original.iterations(ir, original.parallel)?;
            conditions.push(
                original
                    .host(ir)
                    .cmpi_int(IntPredicate::Sge, iterations, fewest),
            );
        }
        let when_worthwhile = original.host(ir).all(conditions);
        let version = self.wide_version(ir, *original, summary, axes, when_worthwhile)?;
        debug_assert!(version.part.is_none(), "its tail takes what it leaves");
        *original = original.unless(ir, version.when);
        Some(version.nest.only_if(ir, version.when))
    }

    /// The version with 128-bit accesses, if it has any.
    fn wide_version(
        &self,
        ir: &mut Ir,
        original: Nest,
        summary: &AccessSummary,
        axes: Vec<TileAxis>,
        when_worthwhile: Value,
    ) -> Option<Version> {
        if summary.lanes == 1 || is_never(ir, when_worthwhile) {
            return None;
        }

        let mut nest = original.copy(ir);
        let mut conditions = self.widen_inner_loops(ir, nest, summary.lanes);
        conditions.push(when_worthwhile);
        // The original can make up for what is peeled along one axis. The others must be whole.
        let spans = spans(ir, nest, axes);
        let peeled = spans.iter().position(|span| span.axis.granule > 1);
        let mut part = None;
        for (at, &span) in spans.iter().enumerate() {
            let b = &mut nest.host(ir);
            conditions.push(span.when_long_enough(b));
            if span.axis.granule > 1 {
                let when_whole = span.when_whole(b, nest.parallel);
                if Some(at) != peeled {
                    conditions.push(when_whole);
                } else if b.constant_int(when_whole) != Some(1) {
                    part = Some(span);
                }
            }
        }
        nest.parallel = jam::tile(ir, nest.parallel, &spans);
        let assumed = merge::merge(
            ir,
            nest,
            Some(Widening::by_subscripts(self.target, summary)),
        );
        let has_wide_accesses = !assumed.aligned.is_empty();
        conditions.push(assumed.finish(ir, nest));
        let mut when = nest.host(ir).all(conditions);
        if !has_wide_accesses || is_never(ir, when) {
            nest.erase(ir);
            return None;
        }
        if let Some(peeled) = part
            && self.preferences.profile().guards_tails
            && let Some(when_right) = tail::add(ir, nest, original, &spans, peeled, self.target)
        {
            when = nest.host(ir).and(when, when_right);
            part = None;
        }
        Some(Version { nest, when, part })
    }

    /// The version whose tiles share loads but need no alignment, for the launches that don't suit
    /// the `wide` one.
    fn scalar_version(
        &self,
        ir: &mut Ir,
        original: Nest,
        axes: &[TileAxis],
        wide: Option<&Version>,
    ) -> Option<Version> {
        let when_narrow = wide.map(|wide| original.host(ir).not(wide.when));
        let when_worthwhile = self.when_worthwhile(ir, original, axes);
        let when_wanted = original
            .host(ir)
            .all(when_narrow.into_iter().chain([when_worthwhile]));
        if axes.is_empty() || is_never(ir, when_wanted) {
            return None;
        }
        let mut nest = original.copy(ir);
        let spans = spans(ir, nest, axes.iter().copied());
        let long_enough = |span: &Span| span.when_long_enough(&mut nest.host(ir));
        let mut conditions: Values = spans.iter().map(long_enough).collect();
        nest.parallel = jam::tile(ir, nest.parallel, &spans);
        let assumed = merge::merge(ir, nest, None);
        conditions.push(assumed.finish(ir, nest));
        let when_right = nest.host(ir).all(conditions);
        let when = nest.host(ir).and(when_wanted, when_right);
        Some(Version {
            nest,
            when,
            part: None,
        })
    }

    /// The condition that the launch has enough iterations for tiles of these `axes`.
    fn when_worthwhile(&self, ir: &mut Ir, nest: Nest, axes: &[TileAxis]) -> Value {
        let fewest = self.preferences.fewest_iterations(axes);
        let iterations = nest.iterations(ir, nest.parallel);
        let mut b = nest.host(ir);
        match iterations {
            Some(iterations) if fewest > 0 => b.cmpi_int(IntPredicate::Sge, iterations, fewest),
            _ => b.bool(true),
        }
    }

    /// Has each innermost loop that steps through memory take `lanes` iterations at a time, and
    /// gives the conditions that none are left over.
    fn widen_inner_loops(&self, ir: &mut Ir, nest: Nest, lanes: i64) -> Values {
        let is_innermost = |op| ir.has(op, Traits::LOOP) && !has_loops(ir, op);
        let mut conditions = Values::new();
        for op in ir.collect(nest.parallel.0, is_innermost) {
            let Some(position) = summary::contiguous_variable(ir, nest, op, self.target) else {
                continue;
            };
            rebase::rebase(ir, nest, op, position, self.target);
            if ir.kind(op) == scf::FOR {
                let [lower, upper, _] = scf::For(op).bounds(ir);
                conditions.extend([lower, upper].map(|bound| nest.is_multiple(ir, bound, lanes)));
                unroll::by(ir, scf::For(op), lanes);
            } else {
                let inner = scf::Parallel(op);
                let span = Span::of(ir, nest, inner, TileAxis::new(position, lanes, lanes));
                conditions.push(span.when_whole(&mut nest.host(ir), inner));
                jam::tile(ir, inner, &[span]);
            }
        }
        conditions
    }
}

fn is_never(ir: &Ir, condition: Value) -> bool {
    ir.constant_int(condition) == Some(0)
}

fn spans(ir: &mut Ir, nest: Nest, axes: impl IntoIterator<Item = TileAxis>) -> Vec<Span> {
    let span = |axis| Span::of(ir, nest, nest.parallel, axis);
    axes.into_iter().map(span).collect()
}
