//! The loops at the top of a compute region, and their versions.
//!
//! A faster form of a loop often holds only for some launches: when buffers are aligned, or apart,
//! or long enough. It is then put before the original, each in an `scf.if` whose condition the host
//! can work out, and the runtime skips the launches that don't apply. A loop that is skipped gives
//! its initial values, so reductions pass through.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{acc, arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, NewOp, Op, Position, Type, Value, Values};

use super::host;
use crate::analysis::alias::AliasResult;
use crate::analysis::dims::Dims;
use crate::transforms::capture;

/// Each pair of memrefs that must be apart is checked at every launch.
const MOST_PAIRS: usize = 256;

/// A loop at the top of an open compute region, with its `scf.if` taken off.
#[derive(Clone, Copy)]
pub(super) struct Nest {
    pub(super) region: Op,
    pub(super) parallel: scf::Parallel,
    /// A value of the host.
    pub(super) condition: Value,
}

/// Has `rewrite` replace each nest of `module` by its versions. It may drop one that it has erased.
pub(super) fn rewrite_nests(
    ir: &mut Ir,
    module: Op,
    mut rewrite: impl FnMut(&mut Ir, Nest) -> Vec<Nest>,
) {
    rewrite_regions(ir, module, |ir, nests| {
        nests
            .into_iter()
            .flat_map(|nest| rewrite(ir, nest))
            .collect()
    });
}

/// The same for all nests of a region at once.
pub(super) fn rewrite_regions(
    ir: &mut Ir,
    module: Op,
    mut rewrite: impl FnMut(&mut Ir, Vec<Nest>) -> Vec<Nest>,
) {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        if ir.blocks(ir.region(region, 0)).len() == 1 {
            capture::open_region(ir, region);
            let nests = Nest::all(ir, region, |_, _| true);
            rewrite(ir, nests)
                .into_iter()
                .for_each(|nest| nest.put_back(ir));
            capture::close_region(ir, region);
        }
    }
}

impl Nest {
    /// Those nests of an open region whose loops are `wanted`.
    pub(super) fn all(ir: &mut Ir, region: Op, wanted: impl Fn(&Ir, Op) -> bool) -> Vec<Self> {
        let mut nests = Vec::new();
        for op in ir.children(region).collect::<Vec<_>>() {
            if ir.kind(op) == scf::PARALLEL && wanted(ir, op) {
                let condition = Builder::before(ir, region).bool(true);
                nests.push(Self {
                    region,
                    parallel: scf::Parallel(op),
                    condition,
                });
            } else if let Some(parallel) =
                guarded_loop(ir, op).filter(|parallel| wanted(ir, parallel.0))
                && host::hoist(ir, region, &[ir.operand(op, 0)])
            {
                let condition = ir.operand(op, 0);
                let body = ir.body(op);
                let results = ir.inline_block(body, &[], Position::Before(op));
                ir.replace(op, &results);
                nests.push(Self {
                    region,
                    parallel,
                    condition,
                });
            }
        }
        nests
    }

    fn put_back(self, ir: &mut Ir) {
        match ir.constant_int(self.condition) {
            Some(0) => return self.erase(ir),
            Some(_) => return,
            None => {}
        }
        let op = self.parallel.0;
        let initial = self.parallel.initial(ir);
        let mut b = Builder::before(ir, op);
        let (types, results) = (b.types(&initial), b.results(op).collect::<Values>());
        let guard = b.insert(
            NewOp::new(scf::IF)
                .operands(&[self.condition])
                .results(&types)
                .regions(2),
        );
        for (&inner, outer) in results.iter().zip(b.results(guard)) {
            b.replace_uses(inner, outer);
        }
        let (then, _) = b.open_region(guard, 0, &[]);
        b.place(op, Position::End(then));
        b.at_end(then).statement(scf::YIELD, &results);
        if !initial.is_empty() {
            let (otherwise, _) = b.open_region(guard, 1, &[]);
            b.at_end(otherwise).statement(scf::YIELD, &initial);
        }
    }

    pub(super) fn erase(self, ir: &mut Ir) {
        ir.replace(self.parallel.0, &self.parallel.initial(ir));
    }

    /// Builds what the host computes.
    pub(super) fn host(self, ir: &mut Ir) -> Builder<'_> {
        Builder::before(ir, self.region)
    }

    pub(super) fn knows(self, ir: &Ir, values: &[Value]) -> bool {
        values
            .iter()
            .all(|&value| host::is_known(ir, self.region, value))
    }

    /// The trip count of these bounds, if the host can have it.
    pub(super) fn trips(self, ir: &mut Ir, [lower, upper, step]: Bounds) -> Option<Value> {
        host::hoist(ir, self.region, &[lower, upper, step]).then(|| {
            let mut b = self.host(ir);
            let [lower, upper, step] = [lower, upper, step].map(|bound| b.as_index(bound));
            // The loop may be one that never runs, with a step that means nothing.
            let step = b.binary_int(arith::MAXSI, step, 1);
            b.trip_count([lower, upper, step])
        })
    }

    /// The iterations of `parallel`, which is this nest's loop or one inside it, if the host can
    /// count them.
    pub(super) fn iterations(self, ir: &mut Ir, parallel: scf::Parallel) -> Option<Value> {
        let trips: Option<Values> = parallel
            .bounds(ir)
            .into_iter()
            .map(|bounds| self.trips(ir, bounds))
            .collect();
        Some(self.host(ir).product(trips?))
    }

    /// What the host must check to rule out a `meeting`: nothing, or that two memrefs are apart.
    /// `None` if it can't.
    pub(super) fn rule_out(self, ir: &Ir, meeting: AliasResult) -> Option<Option<[Value; 2]>> {
        match meeting {
            AliasResult::No => Some(None),
            AliasResult::IfOverlapping(pair) if self.knows(ir, &pair) => Some(Some(pair)),
            _ => None,
        }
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
        Self {
            parallel: scf::Parallel(copy),
            ..self
        }
    }

    /// A copy that takes over the launches for which `condition` holds, unless there are none.
    pub(super) fn split_off(&mut self, ir: &mut Ir, condition: Value) -> Option<Self> {
        let taken = self.only_if(ir, condition);
        let version = taken.can_run(ir).then(|| taken.copy(ir))?;
        *self = self.unless(ir, condition);
        Some(version)
    }

    pub(super) fn only_if(self, ir: &mut Ir, condition: Value) -> Self {
        Self {
            condition: self.host(ir).all([self.condition, condition]),
            ..self
        }
    }

    pub(super) fn unless(self, ir: &mut Ir, condition: Value) -> Self {
        let opposite = self.host(ir).not(condition);
        self.only_if(ir, opposite)
    }

    pub(super) fn can_run(self, ir: &Ir) -> bool {
        ir.constant_int(self.condition) != Some(0)
    }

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
        !ir.operand_group(self.region, "launchArgs")
            .iter()
            .any(is_given)
            && !ir
                .arguments(ir.body(self.region))
                .iter()
                .any(|&width| ir.is_used(width))
            && self.parallel.mapping(ir).is_none()
            && ir
                .find(self.parallel.0, &mut |op| {
                    ir.kind(op) == gangplank::REPLICATE
                })
                .is_none()
    }

    pub(super) fn set_block(self, ir: &mut Ir, threads: [i64; 2]) {
        if self.is_free(ir) {
            ir.set_attr(self.parallel.0, gangplank::THREADS, Attr::i32_array(threads));
        }
    }
}

/// The loop that is all that an `scf.if` does.
fn guarded_loop(ir: &Ir, op: Op) -> Option<scf::Parallel> {
    (ir.kind(op) == scf::IF).then_some(())?;
    let exit = ir.terminator(ir.body(op));
    let parallel = scf::Parallel(
        ir.previous_op(exit)
            .filter(|&last| ir.kind(last) == scf::PARALLEL)?,
    );
    let passes_through = |block| {
        ir.first_op(block) == ir.last_op(block)
            && ir.operands(ir.terminator(block)) == &parallel.initial(ir)[..]
    };
    let is_guard = ir
        .ops(ir.body(op))
        .all(|inner| inner == parallel.0 || ir.effects(inner).is_empty())
        && ir.results(parallel.0).eq(ir.operands(exit).iter().copied())
        && ir
            .entry(ir.region(op, 1))
            .map_or(!parallel.reduces(ir), passes_through);
    is_guard.then_some(parallel)
}
