//! Makes versions of a nest for the usual sizes of a sliding window.
//!
//! Neighbouring iterations can share what their windows have in common only once the loops over the
//! window are unrolled, and so only if its size is a constant.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Traits, Values};

use crate::analysis::dims::Dims;
use crate::analysis::subscripts::Addresses;
use crate::schedule::nest::Nest;

const SIZES: [i64; 3] = [3, 5, 7];
/// With more loops or a longer body, the unrolled window would be too large to tile.
const MOST_LOOPS: usize = 2;
const MOST_OPS: usize = 24;

/// Takes the launches whose windows are square and of such a size off `nest`, and gives the
/// versions for them.
pub(super) fn specialize(ir: &mut Ir, nest: &mut Nest) -> Vec<Nest> {
    let loops = window_loops(ir, *nest);
    let trips: Values = loops
        .iter()
        .filter_map(|&op| nest.trips(ir, [0, 1, 2].map(|at| ir.operand(op, at))))
        .collect();
    if trips.len() != loops.len() || trips.iter().all(|&trips| ir.constant(trips).is_some()) {
        return Vec::new();
    }
    let version = |size| {
        let mut b = nest.host(ir);
        let conditions: Values = trips
            .iter()
            .map(|&trips| b.cmpi_int(IntPredicate::Eq, trips, size))
            .collect();
        let condition = b.all(conditions);
        let version = nest.split_off(ir, condition)?;
        for op in window_loops(ir, version) {
            let lower = ir.operand(op, 0);
            let mut b = Builder::before(ir, op);
            let size = b.int_like(size, lower);
            let upper = b.add(lower, size);
            ir.set_operand(op, 1, upper);
        }
        Some(version)
    };
    SIZES.into_iter().filter_map(version).collect()
}

/// All loops inside the nest, if each one's counter is added to a parallel counter in some
/// subscript.
fn window_loops(ir: &Ir, nest: Nest) -> Vec<Op> {
    let op = nest.parallel.0;
    let counters = nest.parallel.induction_variables(ir);
    let ops = ir.collect(op, |_| true);
    let loops = ir.collect(op, |inner| ir.has(inner, Traits::LOOP));
    if loops.is_empty()
        || loops.len() > MOST_LOOPS
        || ops.len() > MOST_OPS
        || !Dims::inside(ir, op).is_empty()
    {
        return Vec::new();
    }
    let mut addresses = Addresses::inside(op);
    let accesses: Vec<_> = ops.iter().filter_map(|&op| addresses.of(ir, op)).collect();
    let slides = |&for_op: &Op| {
        let counts = ir.kind(for_op) == scf::FOR
            && ir.constant(ir.operand(for_op, 0)).is_some()
            && ir.constant_int(ir.operand(for_op, 2)) == Some(1)
            && ir.attr(for_op, "unsignedCmp").is_none();
        let mut subscripts = accesses.iter().flat_map(|address| addresses.base(address));
        counts
            && subscripts.any(|subscript| {
                let slope = |counter| {
                    subscript
                        .split(counter)
                        .and_then(|(slope, _)| slope.as_constant())
                };
                let has = |counter| matches!(slope(counter), Some(1 | -1));
                has(ir.arguments(ir.body(for_op))[0])
                    && counters.iter().any(|&counter| has(counter))
            })
    };
    if loops.iter().all(slides) {
        loops
    } else {
        Vec::new()
    }
}
