//! Splits an inner reduction in two: one nest reduces each part of it to scratch memory, and a
//! second combines those.

use gangplank_frontend::dialects::scf::Bounds;
use gangplank_frontend::dialects::{arith, memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Mapping, NewOp, Op, Type, Value, Values};

use super::inner_loops;
use crate::schedule::nest::Nest;
use crate::transforms::combiner::Combiner;
use crate::transforms::serialize::serialize;

/// Both nests run what comes before the inner loop, so that must not write.
pub(super) fn is_possible(ir: &Ir, nest: Nest) -> bool {
    let [inner] = inner_loops(ir, nest)[..] else {
        return false;
    };
    let only_reads = |op| (Effects::READS | Effects::UNSPECULATABLE).contains(ir.effects(op));
    inner.reduces(ir)
        && ops_before(ir, inner.0)
            .into_iter()
            .chain([inner.0])
            .all(only_reads)
        && inner
            .combiners(ir)
            .into_iter()
            .all(|body| Combiner::of_block(ir, body).is_some())
        && ir
            .results(inner.0)
            .all(|result| ir.ty(result).to_scalar(64).is_some())
}

fn ops_before(ir: &Ir, op: Op) -> Vec<Op> {
    ir.parent_op(op)
        .into_iter()
        .flat_map(|parent| ir.children(parent))
        .take_while(|&other| other != op)
        .collect()
}

/// The partial results of every outer iteration.
struct Partials {
    arrays: Values,
    /// Of the outer loop.
    bounds: Vec<Bounds>,
    trips: Values,
    parts: Value,
    /// Whether neighbouring threads have neighbouring outer iterations, as opposed to neighbouring
    /// parts.
    by_thread: bool,
}

impl Partials {
    fn index(&self, b: &mut Builder, counters: &[Value], part: Value) -> Value {
        let mut index = if self.by_thread { part } else { b.index(0) };
        for ((&counter, &[lower, _, step]), &trips) in
            counters.iter().zip(&self.bounds).zip(&self.trips)
        {
            let distance = b.sub(counter, lower);
            let start = b.mul(index, trips);
            let number = b.ceil_div(distance, step);
            index = b.add(start, number);
        }
        if !self.by_thread {
            let start = b.mul(index, self.parts);
            index = b.add(start, part);
        }
        index
    }
}

/// The host must know all bounds. With `by_thread`, the inner loops of both nests are sequential.
pub(super) fn split(ir: &mut Ir, nest: Nest, parts: Value, by_thread: bool) -> [Nest; 2] {
    let outer = nest.parallel;
    let inner = inner_loops(ir, nest)[0];
    let bounds = outer.bounds(ir).to_vec();
    let trips: Values = bounds
        .iter()
        .filter_map(|&bounds| nest.trips(ir, bounds))
        .collect();
    let inner_trips = nest
        .trips(ir, inner.bounds(ir)[0])
        .expect("the host knows the bounds");
    let mut host = nest.host(ir);
    let zero = host.index(0);
    let parts = host.binary_int(arith::MAXSI, parts, 1);
    let len = host.product(trips.iter().copied().chain([parts]));
    let len = host.select(nest.condition, len, zero);
    let part_trips = host.ceil_div(inner_trips, parts);

    let mut b = Builder::before(ir, outer.0);
    let results = b.results(inner.0);
    let array = |result| {
        let ty = Type::memref(&[None], b.ty(result), None);
        b.value(
            NewOp::new(memref::ALLOCA)
                .groups(&[("dynamicSizes", &[len])])
                .result(ty),
        )
    };
    let arrays = results.map(array).collect();
    let partials = Partials {
        arrays,
        bounds,
        trips,
        parts,
        by_thread,
    };
    let first = reduce_parts(ir, nest, inner, &partials, part_trips);
    combine_parts(ir, outer, inner, &partials);
    let nests = [
        Nest {
            parallel: first,
            ..nest
        },
        nest,
    ];
    for nest in nests.into_iter().filter(|_| by_thread) {
        serialize(ir, inner_loops(ir, nest)[0]);
    }
    nests
}

fn reduce_parts(
    ir: &mut Ir,
    nest: Nest,
    inner: scf::Parallel,
    partials: &Partials,
    part_trips: Value,
) -> scf::Parallel {
    let mut b = Builder::before(ir, nest.parallel.0);
    let over_parts = [b.index(0), partials.parts, b.index(1)];
    let first = scf::Parallel::create(&mut b, &[&[over_parts], &partials.bounds[..]].concat(), &[]);
    let counters = first.induction_variables(&b);
    let body = b.body(first.0);
    let mut b = b.at_end(body);
    let mut mapping = Mapping::default();
    mapping.extend(
        nest.parallel.induction_variables(&b),
        counters[1..].iter().copied(),
    );
    for op in ops_before(&b, inner.0) {
        b.copy(op, &mut mapping);
    }

    let [lower, upper, step] = inner.bounds(&b)[0];
    let span = b.mul(part_trips, step);
    let skipped = b.mul(counters[0], span);
    let start = b.add(lower, skipped);
    let end = b.add(start, span);
    let end = b.binary(arith::MINSI, end, upper);
    let combiners = inner.combiners(&b);
    let identity = |body| {
        let ty = b.ty(b.arguments(body)[0]);
        Combiner::of_block(&b, body)
            .expect("it can be split")
            .identity(&mut b, ty)
    };
    let identities: Values = combiners.into_iter().map(identity).collect();
    let part = scf::Parallel(b.copy(inner.0, &mut mapping));
    part.set_bounds(&mut b, 0, [start, end, step]);
    b.set_operand_group(part.0, "initVals", &identities);

    let index = partials.index(&mut b, &counters[1..], counters[0]);
    for (result, &array) in b.results(part.0).zip(&partials.arrays) {
        b.store(result, array, &[index]);
    }
    b.insert(NewOp::new(scf::REDUCE));
    first
}

fn combine_parts(ir: &mut Ir, outer: scf::Parallel, inner: scf::Parallel, partials: &Partials) {
    let counters = outer.induction_variables(ir);
    let initial = inner.initial(ir);
    let exit = ir.terminator(ir.body(inner.0));
    let mut b = Builder::before(ir, inner.0);
    let over_parts = [b.index(0), partials.parts, b.index(1)];
    let combining = scf::Parallel::create(&mut b, &[over_parts], &initial);
    let part = combining.induction_variables(&b)[0];
    let body = b.body(combining.0);
    let mut b = b.at_end(body);
    let index = partials.index(&mut b, &counters, part);
    let terms: Values = partials
        .arrays
        .iter()
        .map(|&array| b.load(array, &[index]))
        .collect();
    let reduce = b.copy(exit, &mut Mapping::default());
    b.set_operands(reduce, &terms);
    ir.replace(inner.0, &ir.results(combining.0).collect::<Values>());
}
