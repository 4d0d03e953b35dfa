//! The `complex` dialect. A value is its real part, then its imaginary part.

use gangplank_abi::host::{ComplexFunction, Reg, Step};
use gangplank_abi::scalar::{Operation, Rounding};
use gangplank_frontend::dialects::{arith, complex};
use gangplank_frontend::enums::FloatPredicate;
use gangplank_frontend::eval::{at_types, float_comparison};
use gangplank_frontend::types::FloatKind;
use gangplank_frontend::{Op, OpKind, Type, TypeKind};

use crate::slot::Slot;
use crate::{Compiled, Compiler, Extension};

const NEAREST: Operation = Operation::Convert(Rounding::ToNearestEven);

fn part_kind(ty: Type) -> Option<FloatKind> {
    if let TypeKind::Complex(part) = ty.kind() {
        part.as_float()
    } else {
        None
    }
}

fn function(kind: OpKind) -> Option<ComplexFunction> {
    Some(match kind {
        complex::ABS => ComplexFunction::Abs,
        complex::ANGLE => ComplexFunction::Angle,
        complex::SIGN => ComplexFunction::Sign,
        complex::SQRT => ComplexFunction::Sqrt,
        complex::RSQRT => ComplexFunction::Rsqrt,
        complex::EXP => ComplexFunction::Exp,
        complex::EXPM1 => ComplexFunction::Expm1,
        complex::LOG => ComplexFunction::Log,
        complex::LOG1P => ComplexFunction::Log1p,
        complex::SIN => ComplexFunction::Sin,
        complex::COS => ComplexFunction::Cos,
        complex::TAN => ComplexFunction::Tan,
        complex::TANH => ComplexFunction::Tanh,
        complex::DIV => ComplexFunction::Div,
        complex::POW => ComplexFunction::Pow,
        complex::POWI => ComplexFunction::Pow,
        complex::ATAN2 => ComplexFunction::Atan2,
        _ => return None,
    })
}

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn complex(&mut self, op: Op) -> Compiled {
        let kind = self.ir.kind(op);
        let operands = self.operands(op);
        let result = self.result(op);
        if kind == complex::CONSTANT {
            return self.preset(result, self.attr(op, "value"));
        }
        let a = operands[0];
        let b = operands[operands.len() - 1];
        match kind {
            complex::CREATE => self.assign(&[result], &operands),
            complex::RE => self.copy(result.reg, a.reg),
            complex::IM => self.copy(result.reg, a.reg.at(1)),
            complex::BITCAST => self.repack(result, a),
            _ => {
                let part = part_kind(a.ty).ok_or_else(|| self.unsupported(op))?;
                return self.complex_arithmetic(op, result, [a, b], part);
            }
        }
        Ok(())
    }

    fn complex_arithmetic(
        &mut self,
        op: Op,
        result: Slot,
        [a, b]: [Slot; 2],
        part: FloatKind,
    ) -> Compiled {
        let kind = self.ir.kind(op);
        let ty = Type::new(TypeKind::Float(part));
        match kind {
            complex::ADD => self.lanewise(self.evaluator(arith::ADDF, ty)?, result, &[a, b]),
            complex::SUB => self.lanewise(self.evaluator(arith::SUBF, ty)?, result, &[a, b]),
            complex::NEG => self.lanewise(self.evaluator(arith::NEGF, ty)?, result, &[a]),
            complex::CONJ => {
                self.copy(result.reg, a.reg);
                let negate = self.evaluator(arith::NEGF, ty)?;
                self.eval(negate, result.reg.at(1), a.reg.at(1), a.reg);
            }
            complex::MUL => {
                let multiply = self.evaluator(arith::MULF, ty)?;
                let product = self.register();
                for (part, join) in [arith::SUBF, arith::ADDF].into_iter().enumerate() {
                    let sum = result.reg.at(part);
                    self.eval(multiply, sum, a.reg, b.reg.at(part));
                    self.eval(multiply, product, a.reg.at(1), b.reg.at(1 - part));
                    self.eval(self.evaluator(join, ty)?, sum, sum, product);
                }
            }
            complex::EQ | complex::NEQ => {
                let (predicate, join) = match kind {
                    complex::EQ => (FloatPredicate::Oeq, Operation::AndI),
                    _ => (FloatPredicate::Une, Operation::OrI),
                };
                let [re, im] = [0, 1].map(|part| {
                    let operands = [a.reg.at(part), b.reg.at(part)];
                    self.convert(float_comparison(predicate), [ty, Type::I1], operands)
                });
                self.apply_into(result.reg, join, re, im);
            }
            _ => {
                let function = function(kind).ok_or_else(|| self.unsupported(op))?;
                let operands = [a, b].map(|operand| self.parts_in_f64(operand, ty));
                let parts = [self.register(), self.register()];
                self.step(Step::Complex {
                    function,
                    operands,
                    result: parts,
                });
                for (reg, part) in result.regs().zip(parts) {
                    let rounded = self.convert(NEAREST, [Type::F64, ty], [part; 2]);
                    self.copy(reg, rounded);
                }
            }
        }
        Ok(())
    }

    /// `operand` is a complex number of `part`s, or the integer exponent of a power.
    fn parts_in_f64(&mut self, operand: Slot, part: Type) -> [Reg; 2] {
        if operand.width == 2 {
            let parts = [operand.reg, operand.reg.at(1)];
            return parts.map(|reg| self.convert(NEAREST, [part, Type::F64], [reg; 2]));
        }
        let types = [operand.ty, Type::F64];
        let real = self.convert(Operation::SIToFP, types, [operand.reg; 2]);
        [real, self.constant(0)]
    }

    /// Applies an operation from one scalar type to another, and gives a new register.
    fn convert(&mut self, operation: Operation, [from, to]: [Type; 2], [a, b]: [Reg; 2]) -> Reg {
        let evaluator = at_types(operation, [from, from, to], self.index_bits);
        let result = self.register();
        self.eval(
            evaluator.expect("the verifier has seen the types"),
            result,
            a,
            b,
        );
        result
    }
}
