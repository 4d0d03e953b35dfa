//! Output statements. Each becomes `gpu.printf`s of its unit, its format and its items, from which
//! the runtime carries it out on the host. Its module `output` describes those records.

use std::fmt::Write;

use gangplank_abi::entry;
use gangplank_frontend::dialects::gpu;
use gangplank_frontend::enums::AtomicRmwKind;
use gangplank_frontend::{Attr, Builder, NewOp, Op, Position, Result, Type, Value};
use gangplank_lowering::directives::VARIABLE;

use super::Translator;
use super::emit::{Part, bytes_of};
use super::value::{Meaning, Pointer};
use crate::fir::{self, FirType, components, scalar};
use crate::launcher;

/// The most elements of an array that are printed without a loop.
const MAX_UNROLLED: i64 = 64;

/// The statement that is being translated.
#[derive(Default)]
pub struct Line {
    /// `None` for a `flush`.
    start: Option<Position>,
    records: Vec<Op>,
}

impl Translator<'_> {
    /// `op` calls `_FortranAio` and then `name`.
    pub(super) fn output(&mut self, op: Op, name: &str) -> Result<Meaning> {
        let ir = self.fir();
        match (
            name.trim_end_matches(|last: char| last.is_ascii_digit()),
            ir.operands(op),
        ) {
            ("BeginFlush", _) => return Ok(Meaning::Nothing),
            ("BeginExternalListOutput", &[unit, ..]) => {
                return self.begin_statement(unit).map(|()| Meaning::Nothing);
            }
            ("BeginExternalFormattedOutput", &[format, length, _, unit, ..]) => {
                if matches!(self.pointer(format)?, Pointer::Null) {
                    return Err(self.refusal("in device code, a format can't be an array"));
                }
                self.begin_statement(unit)?;
                return self
                    .print_string(" f", format, length)
                    .map(|()| Meaning::Nothing);
            }
            ("SetAdvance", &[_, value, length]) => self.print_string(" a", value, length)?,
            ("EndIoStatement", _) => self.end_statement(),
            ("OutputLogical", &[_, value]) => {
                let holds = self.number(value)?;
                self.print_logical(holds);
            }
            ("OutputInteger" | "OutputReal" | "OutputComplex", [_, parts @ ..]) => {
                let parts = self.all_data(parts)?;
                self.print_number(&parts);
            }
            ("OutputAscii", &[_, string, length]) => self.print_string(" s", string, length)?,
            ("OutputDescriptor", &[_, variable]) => {
                let pointer = self.pointer(variable)?;
                self.print_variable(pointer, &self.element_type(variable))?;
            }
            _ => {
                return Err(self.refusal(
                    "the only input or output that device code can do is a formatted `print` or \
                     `write` to a unit, with no specifier but `advance`",
                ));
            }
        }
        let ty = self.number_type(ir.result(op))?;
        Ok(Meaning::scalar(self.e.int((ty == Type::I1).into(), ty)))
    }

    fn begin_statement(&mut self, unit: Value) -> Result<()> {
        let unit = self.number(unit)?;
        self.line.start = Some(self.e.mark());
        match self.e.constant(unit) {
            Some(unit) => self.print(&format!(" u{unit}"), &[]),
            None => self.print(" u%d", &[unit]),
        }
        Ok(())
    }

    /// The records of other threads may come between those of one statement, so they get a number.
    fn end_statement(&mut self) {
        let Some(start) = self.line.start.take() else {
            return;
        };
        self.print(" e", &[]);
        let records = std::mem::take(&mut self.line.records);
        if records.len() == 1 {
            return;
        }
        let counter = self.statement_counter();
        let one = self.e.int(1, Type::I32);
        let b = &mut Builder::new(&mut self.e.ir, start, self.e.loc);
        let number = b.atomic_rmw(AtomicRmwKind::AddI, one, counter, &[]);
        for record in records {
            let format = format!("#%d{}", fir::text(b, record, "format"));
            let arguments = [&[number], b.operands(record)].concat();
            b.at(Position::Before(record))
                .insert(printf(&format, &arguments));
            b.erase(record);
        }
    }

    fn statement_counter(&mut self) -> Value {
        if let Some(counter) = self.storage.statement_counter {
            return counter;
        }
        let [bytes, zero] = [4, 0].map(|number| self.e.index(number));
        let mut b = self.e.in_part(Part::Memrefs);
        let address = b.value(launcher::call(entry::ALLOCATE, [bytes], []).result(Type::INDEX));
        b.insert(launcher::call(entry::WRITE, [address, bytes, zero], []));
        let mut new = launcher::memref(Type::memref(&[], Type::I32, None), &[], &[], &[]);
        new.operands.insert(0, address);
        let counter = b.value(new.attr(VARIABLE, Attr::string("statements")));
        *self.storage.statement_counter.insert(counter)
    }

    /// Adds to the latest record if it can.
    fn print(&mut self, format: &str, arguments: &[Value]) {
        let mut format = format.to_owned();
        let mut arguments = arguments.to_vec();
        let is_here = |last: &mut Op| self.e.ir.parent_block(*last) == Some(self.e.block());
        if let Some(last) = self.line.records.pop_if(is_here) {
            format.insert_str(0, fir::text(&self.e.ir, last, "format"));
            arguments.splice(..0, self.e.ir.operands(last).iter().copied());
            self.e.ir.erase(last);
        }
        let record = self.e.b().insert(printf(&format, &arguments));
        self.line.records.push(record);
    }

    fn print_logical(&mut self, holds: Value) {
        let number = self.convert_scalar(holds, Type::I32, [true; 2]);
        self.print(" l%d", &[number]);
    }

    /// A real has enough digits to be read back exactly.
    fn print_number(&mut self, parts: &[Value]) {
        let ty = self.e.ir.ty(parts[0]);
        let kind = bytes_of(ty);
        let word = match parts {
            [_, _] => format!(" c{kind}:%.17g:%.17g"),
            _ if ty.is_float() => format!(" r{kind}:%.17g"),
            _ if ty == Type::I64 => " i8:%ld".into(),
            _ => format!(" i{kind}:%d"),
        };
        self.print(&word, parts);
    }

    /// `word` says what the string is for.
    fn print_string(&mut self, word: &str, string: Value, length: Value) -> Result<()> {
        self.print(word, &[]);
        let length = self.index(length)?;
        let text = self.literal_text(string);
        let count = self.e.constant(length);
        if let Some(text) = text.and_then(|text| text.as_bytes().get(..count? as usize)) {
            let mut word = " t".to_owned();
            for byte in text {
                let _ = write!(word, "{byte:02x}");
            }
            self.print(&word, &[]);
            return Ok(());
        }
        let pointer = self.pointer(string)?;
        let letters = self.letters(pointer, 1, length)?;
        self.print_letters(letters)
    }

    fn print_letters(&mut self, letters: Pointer) -> Result<()> {
        self.for_each_item(letters, &mut |this, letter| {
            let letter = this.load_number(letter, &FirType::letter(1))?;
            this.print(" t%02hhx", &[letter]);
            Ok(())
        })
    }

    /// Visits the elements in Fortran's order.
    fn for_each_item(
        &mut self,
        pointer: Pointer,
        visit: &mut dyn FnMut(&mut Self, Pointer) -> Result<()>,
    ) -> Result<()> {
        let extents = pointer.extents();
        let mut visit_element = |this: &mut Self, indices: &[Value]| {
            let element = this.element(pointer.clone(), indices)?;
            visit(this, element)
        };
        if let [only] = extents[..]
            && let Some(count @ ..=MAX_UNROLLED) = self.e.constant(only)
        {
            for index in 0..count {
                let index = self.e.index(index);
                visit_element(self, &[index])?;
            }
            return Ok(());
        }
        self.for_each_index(&extents, &mut visit_element)
    }

    fn print_variable(&mut self, pointer: Pointer, element: &FirType) -> Result<()> {
        self.for_each_item(pointer, &mut |this, item| this.print_item(item, element))
    }

    fn print_item(&mut self, pointer: Pointer, ty: &FirType) -> Result<()> {
        let parts = components(self.types, ty);
        match ty {
            FirType::Character { bytes: 1, .. } => {
                self.print(" s", &[]);
                if scalar(ty).is_some() {
                    return self.print_letters(pointer);
                }
                let parts = parts.ok_or_else(|| self.unsupported_type(ty))?;
                let letters = self.component(pointer, ty, 0)?;
                let letters = self.as_typed(letters, &parts[0])?;
                self.print_letters(letters)?;
            }
            FirType::Record(_) => {
                for (number, part) in parts.iter().flatten().enumerate() {
                    let component = self.component(pointer.clone(), ty, number)?;
                    let component = self.as_typed(component, part)?;
                    self.print_variable(component, part.element())?;
                }
            }
            FirType::Logical(_) => {
                let value = self.load_number(pointer, ty)?;
                let holds = self.e.is_nonzero(value);
                self.print_logical(holds);
            }
            FirType::Number(_) => {
                let Meaning::Data(parts) = self.load(pointer, ty)? else {
                    unreachable!("it is a number")
                };
                self.print_number(&parts);
            }
            _ => return Err(self.unsupported_type(ty)),
        }
        Ok(())
    }
}

pub(super) fn printf(format: &str, arguments: &[Value]) -> NewOp {
    NewOp::new(gpu::PRINTF)
        .operands(arguments)
        .attr("format", Attr::string(format))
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
