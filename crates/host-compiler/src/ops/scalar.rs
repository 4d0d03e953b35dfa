//! Constants, and the ops that the scalar evaluator knows, lane by lane.

use gangplank_abi::host::Instruction;
use gangplank_abi::scalar::Evaluator;
use gangplank_frontend::dialects::{arith, builtin, ub};
use gangplank_frontend::eval::evaluator;
use gangplank_frontend::{Attr, Op, OpKind, Traits, Type};

use crate::slot::{Slot, mask};
use crate::{Compiled, Compiler, Extension};

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn scalar(&mut self, op: Op) -> Compiled {
        let ir = self.ir;
        let operands = self.operands(op);
        let results = self.results(op);
        match ir.kind(op) {
            ub::POISON => {}
            builtin::UNREALIZED_CONVERSION_CAST
                if operands
                    .iter()
                    .map(|slot| slot.ty.signless())
                    .eq(results.iter().map(|slot| slot.ty.signless())) =>
            {
                self.assign(&results, &operands);
            }
            arith::SELECT if !is_numeric(results[0].ty) => {
                self.assign(&results, &operands[2..]);
                self.when(operands[0].reg, |this| {
                    this.assign(&results, &operands[1..2])
                });
            }
            // Registers hold no element type, and nothing is sized by one.
            arith::BITCAST if results[0].ty.is_memref() => self.assign(&results, &operands),
            _ if ir.has(op, Traits::CONSTANT) => self.preset(results[0], self.attr(op, "value"))?,
            _ if results.is_empty() || results[0].ty.is_memref() => {
                return Err(self.unsupported(op));
            }
            _ => {
                for (number, &result) in results.iter().enumerate() {
                    let evaluator = evaluator(ir, op, number, self.index_bits)
                        .ok_or_else(|| self.unsupported(op))?;
                    self.lanewise(evaluator, result, &operands);
                }
            }
        }
        Ok(())
    }

    pub fn lanewise(&mut self, evaluator: Evaluator, result: Slot, operands: &[Slot]) {
        for (lane, reg) in result.regs().enumerate() {
            let operands = [0, 1, 2].map(|number| {
                operands
                    .get(number)
                    .map_or(reg, |operand| operand.lane(lane))
            });
            self.emit(Instruction::Eval {
                evaluator,
                result: reg,
                operands,
            });
        }
    }

    /// Makes `slot` start as a constant in every frame.
    pub fn preset(&mut self, slot: Slot, value: &Attr) -> Compiled {
        let mask = mask(self.bits(slot.ty));
        let words = words_of(value)?;
        for (reg, bits) in slot.regs().zip(words.iter().cycle()) {
            self.function.frame[reg.number()] = bits & mask;
        }
        Ok(())
    }

    /// The value that the binary op `kind` leaves any other unchanged by.
    pub fn identity(&self, kind: OpKind, ty: Type) -> u64 {
        let all = mask(self.bits(ty));
        let float = |value| {
            ty.element()
                .as_float()
                .map_or(0, |float| float.encode(value))
        };
        match kind {
            arith::MULI => 1,
            arith::ANDI | arith::MINUI => all,
            arith::MINSI => all >> 1,
            arith::MAXSI => (all >> 1) + 1,
            arith::MULF => float(1.0),
            arith::MINIMUMF => float(f64::INFINITY),
            arith::MAXIMUMF => float(f64::NEG_INFINITY),
            arith::MINNUMF | arith::MAXNUMF => float(f64::NAN),
            _ => 0,
        }
    }
}

fn is_numeric(ty: Type) -> bool {
    ty.is_int_or_index() || ty.is_float() || ty.as_vector().is_some()
}

/// The lanes of a constant, which repeat if it is a splat.
pub fn words_of(value: &Attr) -> Compiled<Vec<u64>> {
    match value {
        Attr::Scalar(bits, _) => Ok(vec![*bits]),
        Attr::Dense(_, lanes) => Ok(lanes.to_vec()),
        Attr::Array(parts) => {
            let parts: Compiled<Vec<_>> = parts.iter().map(words_of).collect();
            Ok(parts?.concat())
        }
        _ => {
            let message = "a constant of this form cannot be computed with; write it as \
                           `dense<[..]>` of integers or floats";
            Err(message.into())
        }
    }
}
