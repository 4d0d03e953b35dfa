//! The `acc` dialect's compute regions. Its directives are lowered before a program is run.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::{Op, Value};

use super::Compiler;
use super::gpu::checked_width;
use crate::failure::Outcome;
use crate::position::{Dims, PerDim};

/// The width of a dimension that the program leaves open: several units, but few.
const OPEN_WIDTHS: PerDim = [4, 2, 2, 3, 2, 2];

impl Compiler<'_, '_> {
    pub fn acc(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        match ir.kind(op) {
            acc::PAR_WIDTH => {
                let result = self.result(op).reg;
                match self.optional_operand(op, "launchArg") {
                    Some(width) => self.copy(result, width.reg),
                    None => {
                        let dim = Dims::number(self.get(op, "par_dim"));
                        self.set(result, dim.map_or(1, |dim| OPEN_WIDTHS[dim].into()));
                    }
                }
                Ok(())
            }
            acc::COMPUTE_REGION => self.compute_region(op),
            _ => Err(self.unsupported(op)),
        }
    }

    fn compute_region(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        if self.executable.is_some() {
            return Err("a compute region is left in the host program, outside any offload".into());
        }
        let dim_of = |width: Value| {
            Dims::number(ir.get::<ParDim>(ir.defined_by(width, acc::PAR_WIDTH)?, "par_dim")?)
        };
        let widths: Vec<_> = ir
            .operand_group(op, "launchArgs")
            .iter()
            .filter_map(|&width| Some((dim_of(width)?, self.int(width))))
            .collect();
        self.step(move |cx| {
            cx.world.widths = OPEN_WIDTHS;
            cx.world.launches += 1;
            for &(dim, width) in &widths {
                cx.world.widths[dim] = checked_width(width, cx)?;
            }
            Ok(())
        });
        let operands = self.operands(op);
        let results = self.results(op);
        self.mark_region(true);
        self.alloca_scope(op, |this| {
            this.inline(ir.region(op, 0), &operands, &results)
        });
        self.mark_region(false);
        Ok(())
    }
}
