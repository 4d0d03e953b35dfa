//! Functions and calls, of the program's own code, of offloads and of the runner utilities.

use gangplank_frontend::Op;
use gangplank_frontend::dialects::{func, gangplank};
use gangplank_runtime::raw::{Argument, OffloadId, View};

use super::Compiler;
use super::control::Exit;
use crate::Value;
use crate::check::launch::Inputs;
use crate::code::{Call, Instruction};
use crate::context::{Context, Int};
use crate::failure::Outcome;
use crate::memref::Descriptor;
use crate::register::{Reg, Slot, flatten};

impl Compiler<'_, '_> {
    pub fn call(&mut self, op: Op) -> Outcome {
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

    pub fn resolve(&mut self, op: Op, attr: &str) -> Outcome<Op> {
        self.program
            .symbols
            .resolve(self.ir, op, attr)
            .ok_or_else(|| format!("{} is not defined", self.attr(op, attr)).into())
    }

    fn reference(&mut self, function: Op) -> Reg {
        let number = self.program.number(function);
        self.constant(number.0 as u64 + 1)
    }

    fn emit_call(&mut self, callee: Reg, arguments: &[Slot], results: &[Slot]) {
        self.emit(Instruction::Call(Box::new(Call {
            callee,
            arguments: flatten(arguments),
            results: flatten(results),
        })));
    }

    fn is_launched(&self, function: Op) -> bool {
        self.executable.is_some() && self.ir.attr(function, gangplank::OFFLOAD).is_some()
    }

    fn is_interpreted(&self, function: Op) -> bool {
        !self.is_launched(function) && self.ir.entry(self.ir.region(function, 0)).is_some()
    }

    pub fn func_body(&mut self, op: Op) -> Outcome {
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

    fn call_outside(&mut self, callee: Op, arguments: &[Slot], results: &[Slot]) -> Outcome {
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
            )
            .into())
        } else {
            self.utility(name, arguments, results)
        }
    }

    fn launch_offload(&mut self, name: &str, arguments: &[Slot], results: &[Slot]) -> Outcome {
        let offload = self
            .executable
            .and_then(|executable| executable.offload(name));
        let offload =
            offload.ok_or_else(|| format!("the compiled program has no offload `{name}`"))?;
        self.program
            .offload_calls
            .entry(name.to_owned())
            .or_insert(self.loc);
        // Each memref comes with the size of an element.
        let bytes = |slot: Slot| self.element(slot).bytes().max(1) as i64;
        let with_bytes = |&slot: &Slot| (slot, slot.ty.is_memref().then(|| bytes(slot)));
        let is_unfit = |slot: &Slot| !slot.ty.is_memref() && slot.width != 1;
        if arguments.iter().any(is_unfit) {
            return Err(
                format!("`{name}` is an offload, so it can only take scalars and memrefs").into(),
            );
        }
        let arguments: Vec<_> = arguments.iter().map(with_bytes).collect();
        let results: Vec<_> = results.iter().map(|&slot| self.as_int(slot)).collect();
        let name = name.to_owned();
        let loc = self.loc;
        self.step(move |cx| {
            if cx.world.comparer.is_none() {
                return launch(cx, offload, &arguments, &results);
            }
            let decode = |&(slot, _): &(Slot, _)| Value::decode(slot.ty, cx.words(slot));
            let inputs =
                Inputs::take(arguments.iter().map(decode).collect(), &mut cx.world.memory)?;
            launch(cx, offload, &arguments, &results)?;
            let results: Vec<u64> = results.iter().map(|result| cx[result.reg]).collect();
            let comparer = cx.world.comparer.as_mut().expect("it was there before");
            comparer.judge(&name, loc, &inputs, &results, &mut cx.world.memory)
        });
        Ok(())
    }
}

/// Launches an offload on the device. Each memref argument has the size of its elements.
fn launch(
    cx: &mut Context,
    offload: OffloadId,
    arguments: &[(Slot, Option<i64>)],
    results: &[Int],
) -> Outcome {
    let frame = &*cx.frame;
    let words = |slot: Slot| &frame[slot.reg.number()..][..slot.width];
    let is_misaligned = |&(slot, bytes): &(Slot, Option<i64>)| {
        bytes.is_some_and(|bytes| Descriptor::of(words(slot)).base % bytes != 0)
    };
    if arguments.iter().any(is_misaligned) {
        let message = "a memref that goes to the device must start a whole number of elements \
                       into its allocation";
        return Err(message.into());
    }
    let argument = |&(slot, bytes): &(Slot, Option<i64>)| {
        let Some(bytes) = bytes else {
            return Argument::Scalar(words(slot)[0]);
        };
        let memref = Descriptor::of(words(slot));
        Argument::Buffer(View {
            buffer: memref.buffer,
            offset: memref.offset.wrapping_add(memref.base / bytes),
            sizes: memref.sizes,
            strides: memref.strides,
            origins: &[],
        })
    };
    let world = &mut *cx.world;
    let executable = world.executable.as_mut().expect("it has the offload");
    let values = executable.launch(&mut world.memory, offload, arguments.iter().map(argument));
    // What a kernel printed before it failed may say why.
    for printed in cx.world.memory.take_printed() {
        cx.print_now(printed.text()?)?;
    }
    for (result, bits) in results.iter().zip(values?) {
        result.set(cx, bits as i64);
    }
    Ok(())
}
