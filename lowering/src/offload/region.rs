//! Making an `acc.compute_region` of ops that were host code.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Value, Values};

/// On a compute region that the program didn't ask for: what its offload's name ends with. The
/// program's own offloads so keep their names, whatever else is found to be worth offloading.
pub(super) const NAME_SUFFIX: &str = "gangplank.name_suffix";

/// An empty region before `op`, for the caller to move ops to.
pub(super) fn create(ir: &mut Ir, op: Op) -> Op {
    let region = NewOp::new(acc::COMPUTE_REGION).groups(&[]).regions(1);
    let region = Builder::before(ir, op).insert(region);
    ir.add_block(ir.region(region, 0), &[]);
    region
}

/// Has `region` yield the values that the host uses, and gives the op that replaces it. That is
/// still [open](crate::transforms::capture).
pub(super) fn finish(ir: &mut Ir, region: Op) -> Op {
    let is_wanted = |&result: &Value| ir.users(result).any(|user| !ir.is_inside(user, region));
    let results = ir.children(region).flat_map(|op| ir.results(op));
    let results: Values = results.filter(is_wanted).collect();
    let region = ir.rebuild(region, &[], &ir.types(&results));
    for (&inner, outer) in results.iter().zip(ir.results(region)) {
        ir.replace_uses_if(inner, outer, |ir, found| !ir.is_inside(found.op, region));
    }
    let body = ir.body(region);
    Builder::before(ir, region)
        .at_end(body)
        .statement(acc::YIELD, &results);
    region
}
