//! The `acc` dialect's compute regions. Its directives are lowered before a program is run.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::{Op, Value};
use gangplank_host_compiler::Compiled;

use super::Compiler;
use super::gpu::checked_width;
use crate::check::instrument::mark_region;
use crate::position::{Dims, PerDim};
use crate::trap::Traps;

/// The width of a dimension that the program leaves open: several units, but few.
const OPEN_WIDTHS: PerDim = [4, 2, 2, 3, 2, 2];

pub fn acc(c: &mut Compiler, op: Op) -> Compiled {
    let ir = c.ir;
    match ir.kind(op) {
        acc::PAR_WIDTH => {
            let result = c.result(op).reg;
            match c.optional_operand(op, "launchArg") {
                Some(width) => c.copy(result, width.reg),
                None => {
                    let dim = Dims::number(c.get(op, "par_dim"));
                    c.set(result, dim.map_or(1, |dim| OPEN_WIDTHS[dim].into()));
                }
            }
            Ok(())
        }
        acc::COMPUTE_REGION => compute_region(c, op),
        _ => Err(c.unsupported(op)),
    }
}

fn compute_region(c: &mut Compiler, op: Op) -> Compiled {
    let ir = c.ir;
    let dim_of = |width: Value| {
        Dims::number(ir.get::<ParDim>(ir.defined_by(width, acc::PAR_WIDTH)?, "par_dim")?)
    };
    let widths: Vec<_> = ir
        .operand_group(op, "launchArgs")
        .iter()
        .filter_map(|&width| Some((dim_of(width)?, c.int(width))))
        .collect();
    c.trap(move |cx| {
        cx.world.widths = OPEN_WIDTHS;
        cx.world.launches += 1;
        for &(dim, width) in &widths {
            cx.world.widths[dim] = checked_width(width, cx)?;
        }
        Ok(())
    });
    let operands = c.operands(op);
    let results = c.results(op);
    mark_region(c, true);
    c.alloca_scope(op, |c| c.inline(ir.region(op, 0), &operands, &results));
    mark_region(c, false);
    Ok(())
}
