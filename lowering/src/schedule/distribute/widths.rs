//! The widths that a compute region fixes for all of its launches.

use std::iter::once;

use gangplank_frontend::dialects::{acc, arith, gangplank};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::{Builder, Ir, Op, Result, Value, Values};

use super::confine::replicated_around;
use crate::analysis::dims::{Dims, axis_of};
use crate::analysis::target::{Profile, TargetInfo};

#[derive(Default)]
pub(super) struct Widths {
    /// By dimension: `None` where each launch may choose.
    given: [Option<Value>; 7],
    /// The program can tell how wide these are, so they can't be cut down to fit the device.
    pub(super) observed: Dims,
}

impl Widths {
    /// Also gives the region's body the widths for its launch arguments.
    pub(super) fn of_region(ir: &mut Ir, region: Op, target: &TargetInfo) -> Result<Self> {
        let mut widths = Self::default();
        let mut seen = Vec::new();
        let operands = Values::from(ir.operand_group(region, "launchArgs"));
        let arguments = Values::from(ir.arguments(ir.body(region)));
        for (operand, argument) in operands.into_iter().zip(arguments) {
            let Some(width) = ir.defined_by(operand, acc::PAR_WIDTH) else {
                let message = "has a launch argument that is not the result of `acc.par_width`";
                return Err(ir.op_error(region, message));
            };
            let dim = ir.get(width, "par_dim").unwrap_or(ParDim::Sequential);
            widths.given[dim as usize] = ir.operands(width).first().copied();
            if let Some(given) = widths.given[dim as usize].as_mut()
                && ir.attr(width, gangplank::AT_MOST).is_some()
                && Dims::THREADS.intersects(dim.into())
            {
                let asked = ir.constant_int(*given).unwrap_or(i64::MAX);
                let most = target.block_row_up_to(axis_of(dim) as usize, asked);
                *given = Builder::before(ir, region).binary_int(arith::MINSI, *given, most);
            }
            if ir.is_used(argument) {
                seen.push((argument, dim));
                widths.observed |= dim.into();
            }
        }
        for op in ir.collect(region, |op| Dims::declared(ir, op).is_some()) {
            if ir.kind(op) == gangplank::REPLICATE {
                // A loop that has a block of its own says nothing about the other launches.
                let has_own_block = |outer| ir.attr(outer, gangplank::THREADS).is_some();
                if !ir.ancestors(op).any(has_own_block) {
                    widths.observed |= Dims::of(ir, op);
                }
            } else if ir.results(op).len() != 0 && ir.attr(op, gangplank::PER_BLOCK).is_none() {
                widths.confine_reduction(ir, region, op)?;
            }
        }

        let mut b = Builder::before(ir, region);
        for dim in once(ParDim::Sequential).chain(widths.observed.members()) {
            widths.given[dim as usize].get_or_insert_with(|| b.index(default_width(dim, target)));
        }
        for (argument, dim) in seen {
            let width = widths.get(dim).expect("an observed width is fixed");
            ir.replace_uses(argument, width);
        }
        Ok(widths)
    }

    /// Replicated blocks can't hand each other the outcome of a loop that they share, so there must
    /// be only one.
    fn confine_reduction(&mut self, ir: &mut Ir, region: Op, op: Op) -> Result<()> {
        for dim in (Dims::of(ir, op).blocks() & replicated_around(ir, op)).members() {
            let width = *self.given[dim as usize]
                .get_or_insert_with(|| Builder::before(ir, region).index(1));
            if ir.constant_int(width) != Some(1) {
                let dim = dim.name();
                let message =
                    format!("reduces over `{dim}` inside a region that is replicated over it");
                let help = "move the loop out of the replicated region, or leave the width open";
                return Err(ir.op_error(op, message).with_help(help));
            }
        }
        Ok(())
    }

    pub(super) fn get(&self, dim: ParDim) -> Option<Value> {
        self.given[dim as usize]
    }
}

fn default_width(dim: ParDim, target: &TargetInfo) -> i64 {
    match dim {
        ParDim::ThreadX => target.block_row_up_to(0, 64),
        ParDim::BlockX => Profile::of(target).default_grid,
        _ => 1,
    }
}
