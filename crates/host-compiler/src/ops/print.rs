//! `vector.print`, `gpu.printf` and the runner utilities, which write what they do under
//! `mlir-runner`.

use gangplank_abi::host::{Int, Number, Piece, Reg, Step};
use gangplank_abi::scalar::Operation;
use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::Punctuation;
use gangplank_frontend::eval::at_types;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Op, Type, TypeKind};

use crate::slot::Slot;
use crate::{Compiled, Compiler, Extension};

fn punctuation(punctuation: Punctuation) -> &'static str {
    match punctuation {
        Punctuation::NoPunctuation => "",
        Punctuation::Newline => "\n",
        Punctuation::Comma => ", ",
        Punctuation::Open => "( ",
        Punctuation::Close => " )",
    }
}

/// A scalar, or a complex number as C++ streams write one.
fn write_number(text: &mut Vec<Piece>, reg: Reg, ty: Type) {
    match *ty.kind() {
        TypeKind::Float(kind) => text.push(Piece::Number(Number::Float(reg, kind))),
        TypeKind::Int(bits @ 2.., Signedness::Signless | Signedness::Signed) => {
            text.push(Int { reg, bits }.into());
        }
        TypeKind::Complex(part) => {
            text.push("(".into());
            write_number(text, reg, part);
            text.push(",".into());
            write_number(text, reg.at(1), part);
            text.push(")".into());
        }
        _ => text.push(Piece::Unsigned(reg)),
    }
}

/// The numbers of type `ty` from `first` on, as nested lists.
fn write_vector(text: &mut Vec<Piece>, first: Reg, shape: &[i64], ty: Type) {
    let Some((&size, inner)) = shape.split_first() else {
        return write_number(text, first, ty);
    };
    let row = inner.iter().product::<i64>();
    for number in 0..size {
        text.push(if number == 0 { "( " } else { ", " }.into());
        write_vector(text, first.at((number * row) as usize), inner, ty);
    }
    text.push(" )".into());
}

fn is_printable(ty: Type) -> bool {
    ty.is_int_or_index()
        || ty.is_float()
        || matches!(ty.kind(), TypeKind::Complex(_) | TypeKind::Vector(_))
}

impl<E: Extension> Compiler<'_, '_, E> {
    pub fn vector_print(&mut self, op: Op) -> Compiled {
        if self.ir.attr(op, "stringLiteral").is_some() {
            self.print_text(self.text(op, "stringLiteral"));
            return Ok(());
        }
        if let Some(value) = self.optional_operand(op, "source") {
            if !is_printable(value.ty) {
                return Err(format!("a value of type `{}` cannot be printed", value.ty));
            }
            self.print_value(value, value.ty);
        }
        let mark = self.ir.get(op, "punctuation");
        self.print_text(punctuation(mark.unwrap_or(Punctuation::Newline)).into());
        Ok(())
    }

    fn print_text(&mut self, text: String) {
        self.step(Step::Print(vec![Piece::Text(text)]));
    }

    fn print_value(&mut self, value: Slot, ty: Type) {
        let shape: &[i64] = match ty.as_vector() {
            Some(vector) if vector.shape.is_empty() => &[1],
            Some(vector) => &vector.shape,
            None => &[],
        };
        let mut text = Vec::new();
        write_vector(&mut text, value.reg, shape, ty.element());
        self.step(Step::Print(text));
    }

    pub fn printf(&mut self, op: Op) {
        let text = self.text(op, "format");
        let operands = self.operands(op);
        // As in C, a narrow unsigned integer becomes an `int` of the same value.
        let width = |ty: Type| match *ty.kind() {
            TypeKind::Int(bits, Signedness::Unsigned) => bits.max(32),
            _ => self.bits(ty),
        };
        let number = |slot: Slot| match slot.ty.as_float() {
            Some(kind) => Number::Float(slot.reg, kind),
            None => Number::Int(Int {
                reg: slot.reg,
                bits: width(slot.ty),
            }),
        };
        let numbers = operands.into_iter().map(number).collect();
        self.step(Step::Printf(text, numbers));
    }

    /// A call of a function that has no body.
    pub fn utility(&mut self, name: &str, arguments: &[Slot], results: &[Slot]) -> Compiled {
        let is_scalar = |slot: Slot| slot.ty.is_int_or_index() || slot.ty.is_float();
        let plain_name = name.strip_prefix("_mlir_ciface_").unwrap_or(name);
        match (plain_name, arguments, results) {
            ("printNewline", [], []) => self.print_text(punctuation(Punctuation::Newline).into()),
            ("printComma", [], []) => self.print_text(punctuation(Punctuation::Comma).into()),
            ("printOpen", [], []) => self.print_text(punctuation(Punctuation::Open).into()),
            ("printClose", [], []) => self.print_text(punctuation(Punctuation::Close).into()),
            ("printF16" | "printBF16" | "printF32" | "printF64", &[value], [])
                if value.ty.is_float() =>
            {
                self.print_value(value, value.ty);
            }
            ("printI64", &[value], []) if value.ty.is_int_or_index() => {
                self.print_value(value, Type::int(self.bits(value.ty)))
            }
            ("printU64", &[value], []) if value.ty.is_int_or_index() => {
                self.print_value(value, Type::INDEX)
            }
            ("printFlops", &[flops], []) if flops.ty == Type::F64 => {
                self.step(Step::PrintFlops(flops.reg));
            }
            ("rtclock", [], &[seconds]) if seconds.ty == Type::F64 => {
                let time = seconds.reg;
                self.step(Step::Clock(time));
                let to_float = at_types(Operation::UIToFP, [Type::I64, Type::I64, Type::F64], 64);
                self.eval(to_float.expect("it suits the types"), time, time, time);
                let billion = self.constant(1e9f64.to_bits());
                self.eval(self.evaluator(arith::DIVF, Type::F64)?, time, time, billion);
            }
            ("nanoTime", [], &[time]) if time.ty == Type::I64 => self.step(Step::Clock(time.reg)),
            (name, &[memref], [])
                if name.starts_with("printMemref")
                    && memref.ty.is_memref()
                    && is_printable(memref.ty.element()) =>
            {
                self.print_memref(memref, !name.starts_with("printMemrefShape"));
            }
            (name, &[memref, value], [])
                if name.starts_with("fillResource")
                    && memref.ty.is_memref()
                    && is_scalar(value) =>
            {
                self.fill(memref, value)?;
            }
            _ => {
                return Err(format!(
                    "`@{name}` has no body, and the only external functions are the `print*`, \
                     `fillResource*`, `rtclock` and `nanoTime` runner utilities, at their usual \
                     types"
                ));
            }
        }
        Ok(())
    }

    fn print_memref(&mut self, memref: Slot, with_data: bool) {
        let ty = memref.ty.element();
        let value = self.temporary(ty).reg;
        let mut text = Vec::new();
        if ty == Type::I8 {
            // C++ streams take an `int8_t` for a character.
            text.push(Piece::Byte(value));
        } else {
            let shape = ty.as_vector().map_or(&[][..], |vector| &vector.shape);
            write_vector(&mut text, value, shape, ty.element());
        }
        if with_data {
            E::before_printing(self, memref);
        }
        self.step(Step::PrintMemRef {
            memref: memref.registers(),
            is_ranked: memref.ty.as_memref().is_some(),
            element: self.element(memref),
            value,
            text: with_data.then_some(text),
        });
    }
}
