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
    let has_identity = |body| Combiner::of_block(ir, body).is_some();
    let is_scalar = |result| ir.ty(result).to_scalar(64).is_some();
    inner.reduces(ir)
        && only_reads(inner.0)
        && ops_before(ir, inner.0).into_iter().all(only_reads)
        && inner.combiners(ir).into_iter().all(has_identity)
        && ir.results(inner.0).all(is_scalar)
}

fn ops_before(ir: &Ir, op: Op) -> Vec<Op> {
    let block = ir.parent_block(op).expect("it is in a loop");
    ir.ops(block).take_while(|&other| other != op).collect()
}

/// The partial results of every outer iteration.
struct Partials {
    arrays: Values,
    /// The bounds and trip counts of the outer loop.
    bounds: Vec<Bounds>,
    trips: Values,
    parts: Value,
    /// Whether neighbouring threads have neighbouring outer iterations, as opposed to neighbouring
    /// parts.
    by_thread: bool,
}

impl Partials {
    fn index(&self, b: &mut Builder, variables: &[Value], part: Value) -> Value {
        let mut index = if self.by_thread { part } else { b.index(0) };
        for ((&variable, &[lower, _, step]), &trips) in
            variables.iter().zip(&self.bounds).zip(&self.trips)
        {
            let distance = b.sub(variable, lower);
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
    let inner_bounds = inner.bounds(ir)[0];
    let bounds = outer.bounds(ir).to_vec();
    let mut count = |bounds| nest.trips(ir, bounds).expect("the host knows the bounds");
    let trips: Values = bounds.iter().copied().map(&mut count).collect();
    let inner_trips = count(inner_bounds);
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
        let alloca = NewOp::new(memref::ALLOCA).groups(&[("dynamicSizes", &[len])]);
        b.value(alloca.result(ty))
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
    let nests = [nest.with_loop(first), nest];
    if by_thread {
        for nest in nests {
            serialize(ir, inner_loops(ir, nest)[0]);
        }
    }
    nests
}

/// Builds the first nest, which has one more induction variable, for the part.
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
    let variables = first.induction_variables(&b);
    let body = b.body(first.0);
    let mut b = b.at_end(body);
    let mut mapping = Mapping::default();
    let originals = nest.parallel.induction_variables(&b);
    mapping.extend(originals, variables[1..].iter().copied());
    for op in ops_before(&b, inner.0) {
        b.copy(op, &mut mapping);
    }

    let [lower, upper, step] = inner.bounds(&b)[0];
    let span = b.mul(part_trips, step);
    let skipped = b.mul(variables[0], span);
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

    let index = partials.index(&mut b, &variables[1..], variables[0]);
    for (result, &array) in b.results(part.0).zip(&partials.arrays) {
        b.store(result, array, &[index]);
    }
    b.statement(scf::REDUCE, &[]);
    first
}

/// Makes the original the second nest, whose inner loop goes over the parts.
fn combine_parts(ir: &mut Ir, outer: scf::Parallel, inner: scf::Parallel, partials: &Partials) {
    let variables = outer.induction_variables(ir);
    let initial = inner.initial(ir);
    let exit = ir.terminator(ir.body(inner.0));
    let mut b = Builder::before(ir, inner.0);
    let over_parts = [b.index(0), partials.parts, b.index(1)];
    let combining = scf::Parallel::create(&mut b, &[over_parts], &initial);
    let part = combining.induction_variables(&b)[0];
    let body = b.body(combining.0);
    let mut b = b.at_end(body);
    let index = partials.index(&mut b, &variables, part);
    let load = |&array| b.load(array, &[index]);
    let terms: Values = partials.arrays.iter().map(load).collect();
    let reduce = b.copy(exit, &mut Mapping::default());
    b.set_operands(reduce, &terms);
    ir.replace(inner.0, &ir.results(combining.0).collect::<Values>());
}
