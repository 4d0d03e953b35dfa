//! List-directed output, which becomes `gpu.printf`.

use gangplank_frontend::dialects::gpu;
use gangplank_frontend::{Attr, NewOp, Op, Result, Type, Value};

use super::Translator;
use super::value::{Meaning, Pointer};
use crate::fir::{self, FirType, components, scalar};

/// Standard output and standard error.
const UNITS: [i64; 2] = [6, 0];
/// The most elements of an array that are printed without a loop.
const MAX_UNROLLED: i64 = 64;

/// The statement that is being translated.
#[derive(Default)]
pub struct Line {
    /// Items are added to it where they can be, since the output of threads may mix between two.
    last: Option<Op>,
    /// Two strings have no blank between them.
    ends_in_string: bool,
}

impl Translator<'_> {
    /// `op` calls `_FortranAio` and then `name`.
    pub(super) fn output(&mut self, op: Op, name: &str) -> Result<Meaning> {
        let ir = self.fir();
        let operands = ir.operands(op);
        match name.trim_end_matches(|last: char| last.is_ascii_digit()) {
            "BeginExternalListOutput" | "BeginFlush" => {
                let unit = self.number(operands[0]).map(|unit| self.e.constant(unit))?;
                if !unit.is_some_and(|unit| UNITS.contains(&unit)) {
                    let error = self.refusal("device code can only write to standard output");
                    return Err(error.with_help("use `print *`"));
                }
                return Ok(Meaning::Nothing);
            }
            "EndIoStatement" => {
                let begin = ir.defining_op(operands[0]);
                if begin.and_then(|op| fir::callee(ir, op)) != Some("_FortranAioBeginFlush") {
                    self.print("\n", &[]);
                }
                self.line = Line::default();
            }
            "OutputInteger" | "OutputReal" | "OutputLogical" | "OutputComplex" => {
                let parts = self.all_data(&operands[1..])?;
                self.print_number(&parts);
            }
            "OutputAscii" => self.print_string(operands[1], operands[2])?,
            "OutputDescriptor" => {
                let pointer = self.pointer(operands[1])?;
                self.print_variable(pointer, &self.element_type(operands[1]))?;
            }
            "BeginExternalFormattedOutput" => {
                let error = self.refusal("device code can't write with a format");
                return Err(error.with_help("use `print *`"));
            }
            _ => {
                return Err(
                    self.refusal("device code can't do input or output, other than `print *`")
                );
            }
        }
        let ty = self.number_type(ir.result(op))?;
        Ok(Meaning::scalar(self.e.int((ty == Type::I1).into(), ty)))
    }

    fn print(&mut self, format: &str, arguments: &[Value]) {
        let mut format = format.to_owned();
        let mut arguments = arguments.to_vec();
        if let Some(last) = self.line.last
            && self.e.ir.parent_block(last) == Some(self.e.block())
        {
            format.insert_str(0, fir::text(&self.e.ir, last, "format"));
            arguments.splice(..0, self.e.ir.operands(last).iter().copied());
            self.e.ir.erase(last);
        }
        let new = NewOp::new(gpu::PRINTF)
            .operands(&arguments)
            .attr("format", Attr::string(&format));
        self.line = Line {
            last: Some(self.e.b().insert(new)),
            ends_in_string: false,
        };
    }

    fn print_number(&mut self, parts: &[Value]) {
        let ty = self.e.ir.ty(parts[0]);
        let field = match ty {
            _ if ty == Type::I1 => {
                let [yes, no] = [b'T', b'F'].map(|letter| self.e.int(letter.into(), Type::I32));
                let letter = self.e.compute(|b| b.select(parts[0], yes, no));
                return self.print(" %c", &[letter]);
            }
            _ if ty == Type::F64 => "%#.17g",
            _ if ty == Type::I64 => "%ld",
            _ if ty.is_float() => "%#.9g",
            _ => "%d",
        };
        match parts {
            [_, _] => self.print(&format!(" ({field},{field})"), parts),
            _ => self.print(&format!(" {field}"), parts),
        }
    }

    fn print_string(&mut self, string: Value, length: Value) -> Result<()> {
        if !self.line.ends_in_string {
            self.print(" ", &[]);
        }
        let length = self.index(length)?;
        let text = self.literal_text(string);
        match text.and_then(|text| text.get(..self.e.constant(length)? as usize)) {
            Some(text) => self.print(&text.replace('%', "%%"), &[]),
            None => {
                let pointer = self.pointer(string)?;
                let letters = self.letters(pointer, 1, length)?;
                self.print_variable(letters, &FirType::letter(1))?;
            }
        }
        self.line.ends_in_string = true;
        Ok(())
    }

    fn print_variable(&mut self, pointer: Pointer, element: &FirType) -> Result<()> {
        let extents = pointer.extents();
        if let Some((&outermost, _)) = extents.split_last() {
            let mut print_slice = |this: &mut Self, index: &[Value]| {
                let mut slice = pointer.clone();
                if let Pointer::View(view) = &mut slice {
                    view.axes.rotate_right(1);
                }
                this.element(slice, index)
                    .and_then(|slice| this.print_variable(slice, element))
            };
            return match self.e.constant(outermost) {
                Some(count @ ..=MAX_UNROLLED) if extents.len() == 1 => {
                    (0..count).try_for_each(|index| {
                        let index = self.e.index(index);
                        print_slice(self, &[index])
                    })
                }
                _ => self.for_each_index(&[outermost], &mut print_slice),
            };
        }
        if scalar(element).is_none() && !matches!(element, FirType::Number(_)) {
            if let FirType::Character { .. } = element {
                self.print(" ", &[]);
            }
            let parts =
                components(self.types, element).ok_or_else(|| self.unsupported_type(element))?;
            return parts.iter().enumerate().try_for_each(|(number, part)| {
                let component = self.component(pointer.clone(), element, number)?;
                let component = self.as_typed(component, part)?;
                self.print_variable(component, part.element())
            });
        }
        let Meaning::Data(parts) = self.load(pointer, element)? else {
            unreachable!("it is a number or a character")
        };
        match element {
            FirType::Character { .. } => self.print("%c", &parts),
            FirType::Logical(_) => {
                let holds = self.e.is_nonzero(parts[0]);
                self.print_number(&[holds]);
            }
            _ => self.print_number(&parts),
        }
        Ok(())
    }
}

impl<'a> Translator<'a> {
    /// The text at `address`, if that is the start of a constant.
    pub(super) fn literal_text(&self, mut address: Value) -> Option<&'a str> {
        let ir = self.fir();
        let unit = self.units.get(self.frame.unit);
        let source = |value| {
            fir::made_from(ir, value, fir::CONVERT).or(fir::made_from(ir, value, fir::DECLARE))
        };
        while let Some(earlier) = source(address) {
            address = earlier;
        }
        let address_of = ir.defined_by(address, fir::ADDRESS_OF)?;
        let global = unit.symbol(fir::symbol(ir, address_of, "symbol")?)?;
        ir.attr(global, "constant")?;
        let literal = ir
            .children(global)
            .find(|&op| ir.kind(op) == fir::STRING_LIT)?;
        ir.attr(literal, "value")?.as_str()
    }
}
