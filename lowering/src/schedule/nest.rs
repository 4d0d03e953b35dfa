//! The loops at the top of a compute region, and their versions.
//!
//! This is *loop versioning*. A faster form of a loop often holds only for some launches: when
//! buffers are aligned, or long enough, or *apart*, which is to say that they don't overlap. It is
//! then put before the original, each in an `scf.if` whose condition the host can work out, and the
//! runtime skips the launches that don't apply. A loop that is skipped gives its initial values, so
//! reductions pass through.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{acc, arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Position, Type, Value, Values};

use super::{conditions, host};
use crate::analysis::alias::AliasResult;
use crate::analysis::dims::Dims;
use crate::transforms::{capture, predicate};

/// Each pair of memrefs that must be apart is checked at every launch.
const MOST_PAIRS: usize = 256;

/// On a nest's loop: it is the version for launches whose inner loops are short.
pub(super) const SHORT_ROWS: &str = "gangplank.short_rows";

/// A loop at the top of an open compute region, with its `scf.if` taken off.
#[derive(Clone, Copy)]
pub(super) struct Nest {
    pub(super) region: Op,
    pub(super) parallel: scf::Parallel,
    /// When the loop runs. The host knows it.
    pub(super) condition: Value,
}

/// Has `rewrite` replace each nest of `module` by its versions. It may drop one that it has erased.
pub(super) fn rewrite_nests(
    ir: &mut Ir,
    module: Op,
    mut rewrite: impl FnMut(&mut Ir, Nest) -> Vec<Nest>,
) {
    rewrite_regions(ir, module, |ir, nests| {
        let versions = |nest| rewrite(ir, nest);
        nests.into_iter().flat_map(versions).collect()
    });
}

/// Has `rewrite` replace all the nests of a compute region at once, for each region of `module`.
pub(super) fn rewrite_regions(
    ir: &mut Ir,
    module: Op,
    mut rewrite: impl FnMut(&mut Ir, Vec<Nest>) -> Vec<Nest>,
) {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        if ir.blocks(ir.region(region, 0)).len() == 1 {
            capture::open_region(ir, region);
            let nests = Nest::all(ir, region, |_, _| true);
            for nest in rewrite(ir, nests) {
                nest.put_back(ir);
            }
            capture::close_region(ir, region);
        }
    }
}

impl Nest {
    /// Those nests of an open region whose loops are `wanted`.
    pub(super) fn all(ir: &mut Ir, region: Op, wanted: impl Fn(&Ir, Op) -> bool) -> Vec<Self> {
        let mut nests = Vec::new();
        for op in ir.children(region).collect::<Vec<_>>() {
            let (parallel, condition) = if ir.kind(op) == scf::PARALLEL && wanted(ir, op) {
                (scf::Parallel(op), Builder::before(ir, region).bool(true))
            } else if let Some(parallel) = conditional_loop(ir, op)
                && wanted(ir, parallel.0)
                && let condition = scf::If(op).condition(ir)
                && host::hoist(ir, region, &[condition])
            {
                let results = ir.inline_block(ir.body(op), &[], Position::Before(op));
                ir.replace(op, &results);
                (parallel, condition)
            } else {
                continue;
            };
            nests.push(Self {
                region,
                parallel,
                condition,
            });
        }
        nests
    }

    /// Puts the loop back inside its `scf.if`.
    fn put_back(self, ir: &mut Ir) {
        match ir.constant_int(self.condition) {
            Some(0) => self.erase(ir),
            Some(_) => {}
            None => {
                let op = self.parallel.0;
                let results: Values = ir.results(op).collect();
                let initial = self.parallel.initial(ir);
                predicate::enclose(ir, &[op], self.condition, &results, |_| initial);
            }
        }
    }

    /// Another loop of the same region, that runs under the same condition.
    pub(super) fn with_loop(self, parallel: scf::Parallel) -> Self {
        Self { parallel, ..self }
    }

    pub(super) fn erase(self, ir: &mut Ir) {
        ir.replace(self.parallel.0, &self.parallel.initial(ir));
    }

    /// Builds what the host computes.
    pub(super) fn host(self, ir: &mut Ir) -> Builder<'_> {
        Builder::before(ir, self.region)
    }

    /// Whether the host can compute all of `values`.
    pub(super) fn knows(self, ir: &Ir, values: &[Value]) -> bool {
        values
            .iter()
            .all(|&value| host::is_known(ir, self.region, value))
    }

    /// Whether `value` is loop-invariant in the whole nest, and the host knows it.
    pub(super) fn is_invariant(self, ir: &Ir, value: Value) -> bool {
        !ir.is_defined_inside(value, self.parallel.0) && self.knows(ir, &[value])
    }

    /// Whether these bounds have a step of one, and ends that the host knows.
    pub(super) fn counts_by_one(self, ir: &Ir, [lower, upper, step]: Bounds) -> bool {
        ir.constant_int(step) == Some(1) && self.knows(ir, &[lower, upper])
    }

    /// Whether `op` is a signed `scf.for` that [counts by one](Self::counts_by_one).
    pub(super) fn is_simple_for(self, ir: &Ir, op: Op) -> bool {
        ir.kind(op) == scf::FOR
            && !scf::For(op).is_unsigned(ir)
            && self.counts_by_one(ir, scf::For(op).bounds(ir))
    }

    /// The trip count of these bounds, if the host can have it.
    pub(super) fn trips(self, ir: &mut Ir, bounds: Bounds) -> Option<Value> {
        host::trip_count(ir, self.region, bounds)
    }

    /// The iterations of `parallel`, which is this nest's loop or one inside it, if the host can
    /// count them.
    pub(super) fn iterations(self, ir: &mut Ir, parallel: scf::Parallel) -> Option<Value> {
        let bounds = parallel.bounds(ir).into_iter();
        let trips: Option<Values> = bounds.map(|bounds| self.trips(ir, bounds)).collect();
        Some(self.host(ir).product(trips?))
    }

    /// The memrefs that the host must find apart, if none of these pairs of accesses is to alias.
    /// `None` if no such check can rule that out.
    pub(super) fn rule_out(
        self,
        ir: &Ir,
        answers: impl IntoIterator<Item = AliasResult>,
    ) -> Option<Vec<[Value; 2]>> {
        let mut apart = Vec::new();
        for answer in answers {
            match answer {
                AliasResult::No => {}
                AliasResult::IfOverlapping(pair) if self.knows(ir, &pair) => apart.push(pair),
                _ => return None,
            }
        }
        Some(apart)
    }

    /// The condition that the two memrefs of each pair have no element in common. The host must
    /// know them.
    pub(super) fn apart(self, ir: &mut Ir, pairs: impl IntoIterator<Item = [Value; 2]>) -> Value {
        let pairs: Vec<[Value; 2]> = pairs.into_iter().collect();
        if pairs.len() > MOST_PAIRS {
            return self.host(ir).bool(false);
        }
        let mut overlaps = Values::new();
        for pair in pairs {
            host::hoist(ir, self.region, &pair);
            overlaps.push(self.host(ir).op(gangplank::OVERLAP, &pair, Type::I1));
        }
        let mut b = self.host(ir);
        let any = b.any(overlaps);
        b.not(any)
    }

    /// The condition that `value`, which the host must know, is a multiple of `factor`, a power of
    /// two.
    pub(super) fn is_multiple(self, ir: &mut Ir, value: Value, factor: i64) -> Value {
        host::hoist(ir, self.region, &[value]);
        let mut b = self.host(ir);
        let value = b.as_index(value);
        let rest = b.binary_int(arith::ANDI, value, factor - 1);
        b.cmpi_int(IntPredicate::Eq, rest, 0)
    }

    /// A copy that runs just before this nest, and hands it its results.
    pub(super) fn copy(self, ir: &mut Ir) -> Self {
        let op = self.parallel.0;
        let copy = ir.clone_op(op, &mut Mapping::default(), Position::Before(op));
        ir.set_operand_group(op, "initVals", &ir.results(copy).collect::<Values>());
        self.with_loop(scf::Parallel(copy))
    }

    /// A copy that takes over the launches for which `condition` holds, unless there are none.
    pub(super) fn split_off(&mut self, ir: &mut Ir, condition: Value) -> Option<Self> {
        let taken = self.only_if(ir, condition);
        let version = taken.can_run(ir).then(|| taken.copy(ir))?;
        *self = self.unless(ir, condition);
        Some(version)
    }

    pub(super) fn only_if(self, ir: &mut Ir, condition: Value) -> Self {
        let condition = if conditions::exclude_each_other(ir, [self.condition, condition]) {
            self.host(ir).bool(false)
        } else {
            self.host(ir).and(self.condition, condition)
        };
        Self { condition, ..self }
    }

    pub(super) fn unless(self, ir: &mut Ir, condition: Value) -> Self {
        let opposite = self.host(ir).not(condition);
        self.only_if(ir, opposite)
    }

    pub(super) fn can_run(self, ir: &Ir) -> bool {
        ir.constant_int(self.condition) != Some(0)
    }

    /// Whether the nest has an op of unknown effects, or one at which threads wait for each other.
    pub(super) fn is_opaque(self, ir: &Ir) -> bool {
        (Effects::UNKNOWN | Effects::CONVERGES).intersects(ir.effects(self.parallel.0))
    }

    /// Whether the nest is the version for unusual launches, and so not worth more code.
    pub(super) fn is_fallback(self, ir: &Ir) -> bool {
        ir.attr(self.parallel.0, gangplank::FALLBACK).is_some()
    }

    /// Whether blocks share the loop, or will. Only then can its launch be skipped.
    pub(super) fn is_over_blocks(self, ir: &Ir) -> bool {
        Dims::declared(ir, self.parallel.0).is_none_or(|dims| !dims.blocks().is_empty())
    }

    /// Whether the program leaves the shape of the launch to us.
    pub(super) fn is_free(self, ir: &Ir) -> bool {
        let is_given = |&width: &Value| {
            ir.defining_op(width)
                .is_none_or(|op| !ir.operands(op).is_empty())
        };
        let widths = ir.operand_group(self.region, "launchArgs");
        let observed = ir.arguments(ir.body(self.region));
        !widths.iter().any(is_given)
            && !observed.iter().any(|&width| ir.is_used(width))
            && self.parallel.mapping(ir).is_none()
            && !ir.any_inside(self.parallel.0, |op| ir.kind(op) == gangplank::REPLICATE)
    }

    /// Asks for blocks of so many threads, along x and y or in all, unless the program has chosen.
    pub(super) fn set_block<const N: usize>(self, ir: &mut Ir, threads: [i64; N]) {
        if self.is_free(ir) {
            ir.set_attr(
                self.parallel.0,
                gangplank::THREADS,
                Attr::i32_array(threads),
            );
        }
    }
}

/// The loop that is all that an `scf.if` does.
fn conditional_loop(ir: &Ir, op: Op) -> Option<scf::Parallel> {
    if ir.kind(op) != scf::IF {
        return None;
    }
    let then = scf::If(op).then_block(ir);
    let last = ir.previous_op(ir.terminator(then))?;
    let parallel = scf::Parallel(last);
    let passes_through = |block| {
        ir.first_op(block) == ir.last_op(block) && ir.yielded(block) == &parallel.initial(ir)[..]
    };
    let otherwise = scf::If(op).else_block(ir);
    let is_all = ir.kind(last) == scf::PARALLEL
        && ir
            .ops(then)
            .all(|it| it == last || ir.effects(it).is_empty())
        && ir.results(last).eq(ir.yielded(then).iter().copied())
        && otherwise.map_or(!parallel.reduces(ir), passes_through);
    is_all.then_some(parallel)
}
