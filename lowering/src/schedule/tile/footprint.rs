//! Makes versions of a nest for the usual sizes of a stencil.
//!
//! A stencil's *footprint* is the elements that one iteration reads. Neighbouring iterations can
//! share what their footprints have in common only once the loops over it are unrolled, and so
//! only if its size is a constant.

use gangplank_frontend::dialects::{arith, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, Op, Traits, Value, Values};

use crate::analysis::dims::Dims;
use crate::analysis::subscripts::Addresses;
use crate::schedule::nest::Nest;

const SIZES: [i64; 3] = [3, 5, 7];
/// With more loops or a longer body, the unrolled footprint would be too large to tile.
const MOST_LOOPS: usize = 2;
const MOST_OPS: usize = 24;

/// Takes the launches whose footprints are square and of such a size off `nest`, and gives the
/// versions for them.
pub(super) fn specialize(ir: &mut Ir, nest: &mut Nest) -> Vec<Nest> {
    let loops = footprint_loops(ir, *nest);
    let count = |&op| nest.trips(ir, scf::For(op).bounds(ir));
    let trips: Values = loops.iter().filter_map(count).collect();
    if trips.len() != loops.len() || trips.iter().all(|&trips| ir.constant(trips).is_some()) {
        return Vec::new();
    }
    let version = |size| {
        let mut b = nest.host(ir);
        let has_size = |&trips| b.cmpi_int(IntPredicate::Eq, trips, size);
        let conditions: Values = trips.iter().map(has_size).collect();
        let condition = b.all(conditions);
        let version = nest.split_off(ir, condition)?;
        for op in footprint_loops(ir, version) {
            let [lower, _, step] = scf::For(op).bounds(ir);
            let upper = Builder::before(ir, op).binary_int(arith::ADDI, lower, size);
            scf::For(op).set_bounds(ir, [lower, upper, step]);
        }
        Some(version)
    };
    SIZES.into_iter().filter_map(version).collect()
}

/// All loops inside the nest, if each one's induction variable is added to a parallel induction
/// variable in some subscript.
fn footprint_loops(ir: &Ir, nest: Nest) -> Vec<Op> {
    let op = nest.parallel.0;
    let variables = nest.parallel.induction_variables(ir);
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
    let slides = |&op: &Op| {
        if ir.kind(op) != scf::FOR || scf::For(op).is_unsigned(ir) {
            return false;
        }
        let [lower, _, step] = scf::For(op).bounds(ir);
        let mut subscripts = accesses.iter().flat_map(|address| addresses.base(address));
        ir.constant(lower).is_some()
            && ir.constant_int(step) == Some(1)
            && subscripts.any(|subscript| {
                let slope = |variable| subscript.split(variable)?.0.as_constant();
                let has = |&variable: &Value| matches!(slope(variable), Some(1 | -1));
                has(&scf::For(op).induction_variable(ir)) && variables.iter().any(has)
            })
    };
    if loops.iter().all(slides) {
        loops
    } else {
        Vec::new()
    }
}
