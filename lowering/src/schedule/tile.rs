//! `tile-nests`: gives each thread a tile of iterations, so that they share loads and access 128
//! bits at a time.
//!
//! A [survey](summary) of a nest's accesses decides the [shape](shape) of the tile. The iterations
//! of a tile are [jammed](jam) into one body, short and contiguous inner loops are
//! [unrolled](unroll), and the accesses that then coincide or adjoin are [merged](merge). A nest
//! has up to three versions: a wide one for aligned buffers, one with scalar accesses for any
//! others, and the original for what those leave. On a GPU, a nest that reads the same rows many
//! times is [staged](stage) through workgroup memory instead.

mod footprint;
mod jam;
mod merge;
mod rebase;
mod shape;
mod stage;
mod summary;
mod unroll;

use gangplank_abi::Target;
use gangplank_frontend::dialects::{arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Result, Traits, Type, Value, Values};

use self::jam::Span;
use self::merge::Assumptions;
use self::shape::{Axis, Preferences};
use self::summary::Survey;
use super::host;
use super::nest::{Nest, rewrite_nests};
use super::parameters::Parameters;
use crate::analysis::dims::Dims;
use crate::transforms::serialize::serialize;
use crate::transforms::{cse, dce};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "tile-nests",
    "Runs tiles of iterations together, with shared and 128-bit accesses",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    rewrite_nests(ir, module, |ir, mut nest| {
        let is_ours = !Dims::of(ir, nest.parallel.0).blocks().is_empty()
            && nest.parallel.mapping(ir).is_none();
        if !is_ours || nest.is_fallback(ir) {
            return vec![nest];
        }
        let is_sequential =
            |op| ir.kind(op) == scf::PARALLEL && Dims::declared(ir, op) == Some(Dims::empty());
        ir.collect(nest.parallel.0, is_sequential)
            .into_iter()
            .for_each(|op| serialize(ir, scf::Parallel(op)));
        let tiler = Tiler {
            preferences: Preferences {
                target: context.target,
                tuned: Parameters::of(ir, nest.region),
            },
        };
        let nests: Vec<Nest> = footprint::specialize(ir, &mut nest)
            .into_iter()
            .chain([nest])
            .collect();
        nests
            .into_iter()
            .flat_map(|nest| tiler.versions(ir, nest))
            .collect()
    });
    Ok(())
}

struct Tiler<'a> {
    preferences: Preferences<'a>,
}

/// The version with 128-bit accesses.
struct Wide {
    nest: Nest,
    condition: Value,
    /// `None` if it takes all iterations.
    taken: Option<Taken>,
}

/// Some iterations of the counter at `position`.
struct Taken {
    position: usize,
    first: Value,
    count: Value,
}

impl Tiler<'_> {
    fn target(&self) -> &Target {
        self.preferences.target
    }

    fn versions(&self, ir: &mut Ir, mut nest: Nest) -> Vec<Nest> {
        unroll::short_loops(ir, nest.parallel.0);
        let survey = Survey::of(ir, nest, self.target());
        if let Some(block) = self.preferences.block(survey.as_ref()) {
            nest.set_block(ir, block);
        }
        let Some(survey) = survey.filter(|_| nest.can_run(ir)) else {
            return vec![nest];
        };
        if self.preferences.profile().stages_tiles
            && let Some(staged) = stage::stage(ir, nest, &survey, &self.preferences)
        {
            return vec![staged];
        }
        let survey = self.rebased(ir, nest, &survey).unwrap_or(survey);
        let axes = self.preferences.shape(&survey, false);
        let wide = self.wide_version(ir, nest, &survey, !axes.is_empty());
        let is_wide = wide
            .as_ref()
            .map_or_else(|| nest.host(ir).bool(false), |wide| wide.condition);
        let mut versions: Vec<Nest> = wide
            .iter()
            .map(|wide| wide.nest.only_if(ir, is_wide))
            .collect();
        let is_narrow = nest.host(ir).not(is_wide);
        let is_worthwhile = self.is_worthwhile(ir, nest, &axes);
        let is_wanted = nest.host(ir).all([is_narrow, is_worthwhile]);
        if !axes.is_empty() && ir.constant_int(is_wanted) != Some(0) {
            let (version, fits) = self.scalar_version(ir, nest, &axes);
            let applies = nest.host(ir).all([is_wanted, fits]);
            versions.push(version.only_if(ir, applies));
            nest = nest.unless(ir, applies);
        }
        match wide.and_then(|wide| wide.taken) {
            Some(taken) => skip(ir, nest, &taken, is_wide),
            None => nest = nest.unless(ir, is_wide),
        }
        // A march suits any number of iterations.
        let marches = axes.iter().filter(|axis| axis.marches);
        let spans: Vec<Span> = marches
            .map(|&axis| span(ir, nest, nest.parallel, axis))
            .collect();
        nest.parallel = jam::tile(ir, nest.parallel, &spans);
        versions.push(nest);
        versions
    }

    /// The new survey, if the counter that steps through memory has moved.
    fn rebased(&self, ir: &mut Ir, nest: Nest, survey: &Survey) -> Option<Survey> {
        let counter = survey
            .counters
            .iter()
            .find(|counter| counter.stream.is_some())
            .filter(|it| it.can_jam)?;
        rebase::rebase(ir, nest, nest.parallel.0, counter.position, self.target())?;
        Survey::of(ir, nest, self.target())
    }

    fn wide_version(
        &self,
        ir: &mut Ir,
        nest: Nest,
        survey: &Survey,
        has_alternative: bool,
    ) -> Option<Wide> {
        let axes = self.preferences.shape(survey, true);
        let starts_off_grid = |axis: &Axis| {
            let lower = ir.constant_int(nest.parallel.bounds(ir)[axis.position][0]);
            axis.granule > 1
                && lower.is_none_or(|lower| lower.wrapping_add(axis.phase) % axis.granule != 0)
        };
        let is_outdone = has_alternative && !self.preferences.profile().peels_edges;
        (survey.lanes > 1 && !(is_outdone && axes.iter().any(starts_off_grid))).then_some(())?;

        let is_worthwhile = self.is_worthwhile(ir, nest, &axes);
        (ir.constant_int(is_worthwhile) != Some(0)).then_some(())?;
        let mut version = nest.copy(ir);
        let mut conditions = self.widen_inner_loops(ir, version, survey.lanes);
        conditions.push(is_worthwhile);
        let mut spans = Vec::new();
        let mut taken = None;
        let mut may_leave = true;
        for axis in axes {
            let span = span(ir, version, version.parallel, axis);
            conditions.push(span.is_long_enough(&mut nest.host(ir)));
            if axis.granule > 1 && std::mem::take(&mut may_leave) {
                taken = Taken::by(&mut nest.host(ir), version.parallel, &span);
            } else if axis.granule > 1 {
                conditions.push(span.is_all_of(&mut nest.host(ir), version.parallel));
            }
            spans.push(span);
        }
        version.parallel = jam::tile(ir, version.parallel, &spans);
        let assumed = merge::merge(ir, version, Some(self.target()));
        let gains = !assumed.aligned.is_empty();
        conditions.push(self.finish(ir, version, assumed));
        let condition = nest.host(ir).all(conditions);
        if !gains || ir.constant_int(condition) == Some(0) {
            version.erase(ir);
            return None;
        }
        Some(Wide {
            nest: version,
            condition,
            taken,
        })
    }

    fn is_worthwhile(&self, ir: &mut Ir, nest: Nest, axes: &[Axis]) -> Value {
        let fewest = self.preferences.fewest_iterations(axes);
        match nest.iterations(ir, nest.parallel).filter(|_| fewest > 0) {
            Some(iterations) => nest
                .host(ir)
                .cmpi_int(IntPredicate::Sge, iterations, fewest),
            None => nest.host(ir).bool(true),
        }
    }

    /// Also gives the condition that the version is right.
    fn scalar_version(&self, ir: &mut Ir, nest: Nest, axes: &[Axis]) -> (Nest, Value) {
        let mut version = nest.copy(ir);
        let spans: Vec<Span> = axes
            .iter()
            .map(|&axis| span(ir, version, version.parallel, axis))
            .collect();
        let mut conditions: Values = spans
            .iter()
            .map(|span| span.is_long_enough(&mut nest.host(ir)))
            .collect();
        version.parallel = jam::tile(ir, version.parallel, &spans);
        let assumed = merge::merge(ir, version, None);
        conditions.push(self.finish(ir, version, assumed));
        (version, nest.host(ir).all(conditions))
    }

    /// Has each innermost loop that steps through memory take `lanes` iterations at a time, and
    /// gives the conditions that none are left over.
    fn widen_inner_loops(&self, ir: &mut Ir, nest: Nest, lanes: i64) -> Values {
        let is_innermost = |op| {
            ir.has(op, Traits::LOOP) && ir.find(op, &mut |it| ir.has(it, Traits::LOOP)).is_none()
        };
        let mut conditions = Values::new();
        for op in ir.collect(nest.parallel.0, is_innermost) {
            let Some(position) = summary::contiguous_counter(ir, nest, op, self.target()) else {
                continue;
            };
            rebase::rebase(ir, nest, op, position, self.target());
            if ir.kind(op) == scf::FOR {
                let [lower, upper] = [0, 1].map(|at| ir.operand(op, at));
                conditions.extend([lower, upper].map(|bound| nest.is_multiple(ir, bound, lanes)));
                unroll::by(ir, op, lanes);
            } else {
                let axis = Axis {
                    position,
                    factor: lanes,
                    granule: lanes,
                    phase: 0,
                    marches: false,
                };
                let span = span(ir, nest, scf::Parallel(op), axis);
                conditions.push(span.is_all_of(&mut nest.host(ir), scf::Parallel(op)));
                jam::tile(ir, scf::Parallel(op), &[span]);
            }
        }
        conditions
    }

    /// Tidies a version, and gives the condition that what merging assumed is true.
    fn finish(&self, ir: &mut Ir, version: Nest, assumed: Assumptions) -> Value {
        let mut conditions = Values::new();
        for memref in assumed.aligned {
            host::hoist(ir, version.region, &[memref]);
            conditions.push(
                version
                    .host(ir)
                    .op(gangplank::IS_ALIGNED, &[memref], Type::I1),
            );
        }
        for (terms, factor) in assumed.multiples {
            let sum = rebase::sum(ir, version, &terms);
            conditions.push(version.is_multiple(ir, sum, factor));
        }
        conditions.push(version.apart(ir, assumed.apart));
        cse::run_on(ir, version.parallel.0);
        dce::run_on(ir, version.parallel.0);
        version.host(ir).all(conditions)
    }
}

/// The whole granules among the iterations of one counter.
fn span(ir: &mut Ir, nest: Nest, parallel: scf::Parallel, axis: Axis) -> Span {
    let [lower, upper, _] = parallel.bounds(ir)[axis.position];
    host::hoist(ir, nest.region, &[lower, upper]);
    if axis.granule == 1 {
        return Span {
            axis,
            start: lower,
            end: upper,
        };
    }
    let mut b = nest.host(ir);
    let mut round_down = |bound, shift| {
        let shift = b.index(shift);
        let shifted = b.add(bound, shift);
        b.binary_int(arith::ANDI, shifted, -axis.granule)
    };
    let start = round_down(lower, axis.phase + axis.granule - 1);
    let end = round_down(upper, axis.phase);
    Span {
        axis,
        start,
        end: b.binary(arith::MAXSI, end, start),
    }
}

impl Span {
    /// A tile that would reach past the end moves back, so there must be room for one.
    fn is_long_enough(&self, b: &mut Builder) -> Value {
        if self.axis.factor == self.axis.granule || self.axis.marches {
            return b.bool(true);
        }
        let count = b.sub(self.end, self.start);
        b.cmpi_int(IntPredicate::Sge, count, self.axis.factor)
    }

    fn is_all_of(&self, b: &mut Builder, parallel: scf::Parallel) -> Value {
        let [lower, upper, _] = parallel.bounds(b)[self.axis.position];
        let phase = b.index(self.axis.phase);
        let on_grid = [lower, upper].map(|bound| {
            let shifted = b.add(bound, phase);
            let rest = b.binary_int(arith::ANDI, shifted, self.axis.granule - 1);
            b.cmpi_int(IntPredicate::Eq, rest, 0)
        });
        b.all(on_grid)
    }
}

impl Taken {
    fn by(b: &mut Builder, parallel: scf::Parallel, span: &Span) -> Option<Self> {
        let is_all = span.is_all_of(b, parallel);
        let phase = b.index(span.axis.phase);
        (b.constant_int(is_all) != Some(1)).then(|| {
            let first = b.sub(span.start, phase);
            let count = b.sub(span.end, span.start);
            Self {
                position: span.axis.position,
                first,
                count,
            }
        })
    }
}

/// Has the nest leave out what is `taken`, if `condition` holds.
fn skip(ir: &mut Ir, nest: Nest, taken: &Taken, condition: Value) {
    let [lower, upper, step] = nest.parallel.bounds(ir)[taken.position];
    let mut b = nest.host(ir);
    let zero = b.index(0);
    let gap = b.select(condition, taken.count, zero);
    if b.constant_int(lower)
        .is_some_and(|lower| b.constant_int(taken.first) == Some(lower))
    {
        let lower = b.add(lower, gap);
        return nest
            .parallel
            .set_bounds(ir, taken.position, [lower, upper, step]);
    }
    let upper = b.sub(upper, gap);
    nest.parallel
        .set_bounds(ir, taken.position, [lower, upper, step]);
    let counter = nest.parallel.induction_variables(ir)[taken.position];
    let (uses, start) = (
        ir.uses(counter).collect::<Vec<_>>(),
        ir.start(ir.body(nest.parallel.0)),
    );
    let loc = ir.loc(nest.parallel.0);
    let mut b = Builder::new(ir, start, loc);
    let is_before = b.cmpi(IntPredicate::Slt, counter, taken.first);
    let shift = b.select(is_before, zero, gap);
    let moved = b.binary(arith::ADDI, counter, shift);
    uses.into_iter()
        .for_each(|found| ir.set_operand(found.op, found.index, moved));
}
