//! What a host may meet of the `gpu`, `acc` and `gangplank` dialects, once launches are outlined.

use gangplank_abi::host::{Lifetime, Step};
use gangplank_frontend::Op;
use gangplank_frontend::dialects::{acc, gangplank, gpu};
use gangplank_frontend::enums::ParDim;

use super::Exit;
use crate::{Compiled, Compiler, Extension};

impl<E: Extension> Compiler<'_, '_, E> {
    pub(crate) fn offloading(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        let results = self.results(op);
        match ir.kind(op) {
            // Everything is ordered already, and every buffer can reach the device.
            gpu::WAIT | gpu::HOST_REGISTER | gpu::HOST_UNREGISTER | gpu::SET_DEFAULT_DEVICE => {}
            gpu::ALLOC if ir.attr(op, "hostShared").is_none() => {
                self.allocation(op, Lifetime::Device)
            }
            gpu::ALLOC => self.allocation(op, Lifetime::Heap),
            gpu::DEALLOC => self.deallocate(ir.named_operand(op, "memref")),
            gpu::MEMCPY => {
                let [from, to] = ["src", "dst"].map(|name| self.operand(op, name));
                self.copy_memref(from, to);
            }
            gpu::MEMSET => {
                let [memref, value] = ["dst", "value"].map(|name| self.operand(op, name));
                return self.fill(memref, value);
            }
            gpu::PRINTF => self.printf(op),

            gangplank::DATA_CLAUSE | gangplank::DISCARD => {}
            gangplank::DATA_ENTER | gangplank::DATA_EXIT | gangplank::DATA_UPDATE => {
                let (directive, clauses) = self.data_directive(op);
                self.step(Step::Data(directive, clauses));
            }
            gangplank::DEVICE_VIEW => {
                let clause = self.data_clause(ir.named_operand(op, "clause"));
                self.step(Step::DeviceView(clause, results[0].registers()));
            }
            gangplank::HAS_LOOP_CAP => self.step(Step::HasLoopCap(results[0].reg)),
            gangplank::OVERLAP => {
                let sides = self.leading_operands(op);
                let sides = sides.map(|it| (it.registers(), self.element(it).bytes()));
                self.step(Step::Overlap(sides, results[0].reg));
            }

            // The host is one thread, in a grid of one block.
            gpu::BARRIER => {}
            gpu::THREAD_ID | gpu::BLOCK_ID | gpu::GLOBAL_ID => self.set(results[0].reg, 0),
            gpu::BLOCK_DIM | gpu::GRID_DIM => self.set(results[0].reg, 1),
            gpu::ALL_REDUCE | gangplank::ALL_REDUCE => {
                let values = self.operands(op);
                self.assign(&results, &values);
            }
            acc::PAR_WIDTH => match self.optional_operand(op, "launchArg") {
                Some(width) => self.copy(results[0].reg, width.reg),
                None => self.set(results[0].reg, 1),
            },
            gangplank::REPLICATE if self.is_sequential(op) => {
                // Its arguments are the unit's ids, and then the widths.
                let entry = ir.entry(ir.region(op, 0));
                let arguments = self.slots(entry.map_or(&[], |entry| ir.arguments(entry)));
                for (number, argument) in arguments.iter().enumerate() {
                    self.set(argument.reg, (2 * number >= arguments.len()).into());
                }
                self.region(ir.region(op, 0), Exit::Yield(&[]));
            }
            acc::COMPUTE_REGION | gpu::LAUNCH | gpu::LAUNCH_FUNC | gangplank::REPLICATE => {
                return Err("device code is left in the host program, outside any offload".into());
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    pub fn is_sequential(&self, replicate: Op) -> bool {
        let dims = self.par_dims(replicate, "dims");
        dims.iter().all(|&dim| dim == ParDim::Sequential)
    }
}
