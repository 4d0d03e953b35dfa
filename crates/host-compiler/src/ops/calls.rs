//! Functions and calls, of the program's own code, of offloads and of the runner utilities.

use gangplank_abi::host::{Call, Instruction, LaunchArgument, Reg, Step};
use gangplank_frontend::Op;
use gangplank_frontend::dialects::{func, gangplank};

use super::control::Exit;
use crate::slot::{Slot, flatten};
use crate::{Compiled, Compiler, Extension, Program};

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn call(&mut self, op: Op) -> Compiled {
        let operands = self.operands(op);
        let results = self.results(op);
        match self.ir.kind(op) {
            func::CONSTANT => {
                let function = self.resolve(op, "value")?;
                let reference = self.reference(function);
                self.copy(results[0].reg, reference);
            }
            func::CALL_INDIRECT => self.emit_call(operands[0].reg, &operands[1..], &results),
            func::CALL => {
                let callee = self.resolve(op, "callee")?;
                if !self.is_interpreted(callee) {
                    return self.call_outside(callee, &operands, &results);
                }
                let callee = self.reference(callee);
                self.emit_call(callee, &operands, &results);
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    pub fn resolve(&mut self, op: Op, attr: &str) -> Compiled<Op> {
        self.program
            .symbols
            .resolve(self.ir, op, attr)
            .ok_or_else(|| format!("{} is not defined", self.attr(op, attr)))
    }

    fn reference(&mut self, function: Op) -> Reg {
        let number = self.program.number(function);
        self.constant(number as u64 + 1)
    }

    fn emit_call(&mut self, callee: Reg, arguments: &[Slot], results: &[Slot]) {
        self.emit(Instruction::Call(Box::new(Call {
            callee,
            arguments: flatten(arguments),
            results: flatten(results),
        })));
    }

    fn is_launched(&self, function: Op) -> bool {
        self.program.extension.launches_offloads()
            && self.ir.attr(function, gangplank::OFFLOAD).is_some()
    }

    fn is_interpreted(&self, function: Op) -> bool {
        !self.is_launched(function) && self.ir.entry(self.ir.region(function, 0)).is_some()
    }

    pub fn func_body(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        if self.is_interpreted(op) {
            self.slots(ir.arguments(ir.body(op)));
            self.region(ir.region(op, 0), Exit::Return);
            return Ok(());
        }
        let signature = ir.function_type(op);
        let [parameters, results] = [&signature.inputs, &signature.results].map(|types| {
            types
                .iter()
                .map(|&ty| self.temporary(ty))
                .collect::<Vec<_>>()
        });
        self.call_outside(op, &parameters, &results)?;
        self.emit(Instruction::Return(flatten(&results)));
        Ok(())
    }

    fn call_outside(&mut self, callee: Op, arguments: &[Slot], results: &[Slot]) -> Compiled {
        let name = self.ir.symbol_name(callee).expect("a callee has a name");
        if self.is_launched(callee) {
            let offload = self
                .ir
                .attr(callee, gangplank::OFFLOAD)
                .and_then(|name| name.as_str());
            self.launch_offload(offload.unwrap_or(name), arguments, results)
        } else if self.ir.attr(callee, gangplank::OFFLOAD).is_some() {
            Err(format!(
                "the CPU reference needs the code of `@{name}`, which a stripped bundle leaves out"
            ))
        } else {
            self.utility(name, arguments, results)
        }
    }

    fn launch_offload(&mut self, name: &str, arguments: &[Slot], results: &[Slot]) -> Compiled {
        let pass = |&slot: &Slot| match slot.width {
            _ if slot.ty.is_memref() => Ok(LaunchArgument::MemRef(
                slot.registers(),
                self.element(slot).bytes(),
            )),
            1 => Ok(LaunchArgument::Scalar(slot.reg)),
            _ => Err(format!(
                "`{name}` is an offload, so it can only take scalars and memrefs"
            )),
        };
        let passed = arguments.iter().map(pass).collect::<Compiled<_>>()?;
        let Program { offloads, code, .. } = &mut *self.program;
        let &mut (offload, _) = offloads.entry(name.to_owned()).or_insert_with(|| {
            code.offloads.push(name.to_owned());
            (code.offloads.len() as u32 - 1, self.loc)
        });
        let step = Step::Launch {
            offload,
            arguments: passed,
            results: results.iter().map(|&slot| self.as_int(slot)).collect(),
        };
        E::launch(self, step, name, arguments);
        Ok(())
    }
}
