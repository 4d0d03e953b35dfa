//! Divides a parallelized nest between the host and the device.
//!
//! The host keeps the loops and branches that are around parallel loops. All else that touches
//! memory goes into compute regions, even a single statement between two loops: one thread runs
//! it, where the host would have to wait and fetch the data.

use gangplank_frontend::dialects::{acc, memref, scf};
use gangplank_frontend::{Block, Ir, Op, Position, Traits, Type, Value};

use super::report::Reason;
use crate::analysis::variables::is_pure;
use crate::offload::plan::argument_type;
use crate::offload::region;

/// On a loop that the host runs, although it holds no parallel loop.
pub(super) const OVER_STRIPS: &str = "gangplank.over_strips";

/// Bounds the arguments of an offload, and the work of comparing its loops.
const MAX_LOOPS: usize = 8;

fn is_for_host(ir: &Ir, op: Op) -> bool {
    let needs_host = |op| ir.kind(op) == scf::PARALLEL || ir.attr(op, OVER_STRIPS).is_some();
    ir.kind(op) != scf::PARALLEL && (needs_host(op) || ir.any_inside(op, needs_host))
}

pub(super) fn has_host_loops(ir: &Ir, body: Op) -> bool {
    ir.children(body).any(|op| is_for_host(ir, op))
}

/// Makes the regions, and leaves them open.
pub(super) fn form(ir: &mut Ir, body: Op) -> Result<(), Reason> {
    let is_shared = |op| {
        let mut around = ir.ancestors(op).take_while(|&op| op != body);
        ir.kind(op) == memref::ALLOCA && !around.any(|op| ir.kind(op) == scf::PARALLEL)
    };
    if let Some(&alloca) = ir.collect(body, is_shared).first() {
        return Err(Reason::at(
            "its launches would share the memory",
            ir.loc(alloca),
        ));
    }
    divide(ir, ir.body(body));
    for region in ir.collect(body, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        let is_number = |ty: Type| ty.parts().0.to_scalar(64).is_some();
        let is_argument = |ty: Type| is_number(ty) || argument_type(ty, 64).is_some();
        let mut inputs = ir.captures(region);
        inputs.retain(|&value| ir.constant(value).is_none());
        let unfit = (ir.types(&inputs).into_iter().find(|&ty| !is_argument(ty))).or(ir
            .result_types(region)
            .into_iter()
            .find(|&ty| !is_number(ty)));
        if let Some(ty) = unfit {
            return Err(Reason::new(format!(
                "a `{ty}` can't pass between host and device"
            )));
        }
    }
    Ok(())
}

fn divide(ir: &mut Ir, block: Block) {
    // The region that is being filled.
    let mut open: Option<Op> = None;
    for op in ir.ops(block).collect::<Vec<_>>() {
        let is_from_device =
            |&value: &Value| open.is_some_and(|it| ir.is_defined_inside(value, it));
        if ir.has(op, Traits::TERMINATOR) || is_for_host(ir, op) {
            if let Some(region) = open.take() {
                region::finish(ir, region);
            }
            ir.remove_attr(op, OVER_STRIPS);
            for inner in ir.regions(op) {
                if let Some(inner) = ir.entry(inner) {
                    divide(ir, inner);
                }
            }
        } else if is_pure(ir, op) && !ir.operands(op).iter().any(is_from_device) {
            if let Some(region) = open {
                ir.place(op, Position::Before(region));
            }
        } else {
            let region = *open.get_or_insert_with(|| region::create(ir, op));
            ir.place(op, Position::End(ir.body(region)));
            let loops = ir.children(region).filter(|&op| ir.has(op, Traits::LOOP));
            if loops.count() == MAX_LOOPS {
                region::finish(ir, region);
                open = None;
            }
        }
    }
}
