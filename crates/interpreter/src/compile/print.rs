//! `vector.print`, `gpu.printf` and the runner utilities, which write what they do under
//! `mlir-runner`.

use std::io::Write;
use std::time::{Duration, SystemTime};

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::enums::Punctuation;
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Op, Type, TypeKind};

use super::Compiler;
use crate::MemRef;
use crate::context::Context;
use crate::failure::Outcome;
use crate::format::{self, Number};
use crate::memref::{Element, Extents};
use crate::register::Slot;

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
fn number_text(words: &[u64], ty: Type) -> String {
    match *ty.kind() {
        TypeKind::Float(kind) => format::general(kind.decode(words[0])),
        TypeKind::Int(bits @ 2.., Signedness::Signless | Signedness::Signed) => {
            sign_extend(words[0], bits).to_string()
        }
        TypeKind::Complex(part) => format!(
            "({},{})",
            number_text(words, part),
            number_text(&words[1..], part)
        ),
        _ => words[0].to_string(),
    }
}

fn vector_text(words: &[u64], shape: &[i64], ty: Type) -> String {
    let Some((&size, inner)) = shape.split_first() else {
        return number_text(words, ty);
    };
    let rows = words.chunks((words.len() / size.max(1) as usize).max(1));
    let rows: Vec<_> = rows.map(|row| vector_text(row, inner, ty)).collect();
    format!("( {} )", rows.join(", "))
}

fn is_printable(ty: Type) -> bool {
    ty.is_int_or_index()
        || ty.is_float()
        || matches!(ty.kind(), TypeKind::Complex(_) | TypeKind::Vector(_))
}

/// Waits for the device first, so that a clock around launches measures them.
fn clock(cx: &mut Context) -> Outcome<Duration> {
    cx.world.memory.wait()?;
    Ok(SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default())
}

impl Compiler<'_, '_> {
    pub fn vector_print(&mut self, op: Op) -> Outcome {
        if self.ir.attr(op, "stringLiteral").is_some() {
            self.print_text(self.text(op, "stringLiteral"));
            return Ok(());
        }
        if let Some(value) = self.optional_operand(op, "source") {
            if !is_printable(value.ty) {
                return Err(format!("a value of type `{}` cannot be printed", value.ty).into());
            }
            self.print_value(value, value.ty);
        }
        let mark = self.ir.get(op, "punctuation");
        self.print_text(punctuation(mark.unwrap_or(Punctuation::Newline)).into());
        Ok(())
    }

    fn print_text(&mut self, text: String) {
        self.step(move |cx| cx.print(&text));
    }

    fn print_value(&mut self, value: Slot, ty: Type) {
        let shape: &[i64] = match ty.as_vector() {
            Some(vector) if vector.shape.is_empty() => &[1],
            Some(vector) => &vector.shape,
            None => &[],
        };
        self.step(move |cx| cx.print(vector_text(cx.words(value), shape, ty.element())));
    }

    pub fn printf(&mut self, op: Op) {
        let text = self.text(op, "format");
        let operands = self.operands(op);
        // As in C, a narrow unsigned integer becomes an `int` of the same value.
        let width = |ty: Type| match *ty.kind() {
            TypeKind::Int(bits, Signedness::Unsigned) => bits.max(32),
            _ => self.bits(ty),
        };
        let arguments: Vec<_> = operands
            .into_iter()
            .map(|slot| (slot, width(slot.ty)))
            .collect();
        self.step(move |cx| {
            if cx.local.has_failed {
                return Ok(());
            }
            let number = |&(slot, bits): &(Slot, u32)| match slot.ty.as_float() {
                Some(kind) => Number::Float(kind.decode(cx[slot.reg])),
                None => Number::Int(cx[slot.reg], bits),
            };
            cx.print(format::printf(&text, arguments.iter().map(number))?)
        });
    }

    /// A call of a function that has no body.
    pub fn utility(&mut self, name: &str, arguments: &[Slot], results: &[Slot]) -> Outcome {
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
            ("printFlops", &[flops], []) if flops.ty == Type::F64 => self.step(move |cx| {
                cx.world.memory.wait()?;
                let billions = f64::from_bits(cx[flops.reg]) / 1e9;
                let line = writeln!(std::io::stderr(), "{billions:.6} GFLOPS");
                line.map_err(|error| error.to_string().into())
            }),
            ("rtclock", [], &[seconds]) if seconds.ty == Type::F64 => {
                self.step(move |cx| {
                    clock(cx).map(|now| cx[seconds.reg] = now.as_secs_f64().to_bits())
                });
            }
            ("nanoTime", [], &[time]) if time.ty == Type::I64 => {
                self.step(move |cx| clock(cx).map(|now| cx[time.reg] = now.as_nanos() as u64));
            }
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
                )
                .into());
            }
        }
        Ok(())
    }

    fn print_memref(&mut self, slot: Slot, with_data: bool) {
        let element = self.element(slot);
        let ty = slot.ty.element();
        let kind = if slot.ty.as_memref().is_some() {
            "Memref"
        } else {
            "Unranked Memref"
        };
        let loc = self.loc;
        self.step(move |cx| {
            let memref = cx.memref(slot);
            memref.check_span(element.bytes(), &cx.world.memory)?;
            let MemRef {
                offset,
                sizes,
                strides,
                ..
            } = &memref;
            let base = memref.buffer.address().wrapping_add_signed(memref.base);
            let rank = sizes.len();
            cx.print(format!(
                "{kind} base@ = {base:#x} rank = {rank} offset = {offset} sizes = {sizes:?} \
                 strides = {strides:?}"
            ))?;
            if with_data {
                if let Some(checker) = &mut cx.world.checker {
                    checker.read_all(&cx.local.strand, loc, &memref, element.bytes());
                }
                let (open, close) = if rank == 0 { ("[", "]") } else { ("", "") };
                cx.print(format!(" data = \n{open}"))?;
                print_elements(cx, &memref, &mut Extents::new(), element, ty)?;
                cx.print(close)?;
            }
            cx.print("\n")
        });
    }
}

/// The part of `memref` whose indices start with `position`.
fn print_elements(
    cx: &mut Context,
    memref: &MemRef,
    position: &mut Extents,
    element: Element,
    ty: Type,
) -> Outcome {
    let depth = position.len();
    let Some(&size) = memref.sizes.get(depth) else {
        let mut words = vec![0; element.lanes];
        let at = memref.byte_at(position, element.bytes());
        element.read(&mut cx.world.memory, memref.buffer, at, &mut words)?;
        let shape = ty.as_vector().map_or(&[][..], |vector| &vector.shape);
        // C++ streams take an `int8_t` for a character.
        return if ty == Type::I8 {
            cx.print([words[0] as u8])
        } else {
            cx.print(vector_text(&words, shape, ty.element()))
        };
    };
    let is_innermost = depth + 1 == memref.sizes.len();
    let line_break = if is_innermost { "" } else { "\n" };
    let separator = format!(", {line_break}{}", " ".repeat(depth + 1));
    cx.print("[")?;
    for index in 0..size {
        cx.print(if index == 0 { "" } else { &separator })?;
        position.push(index);
        print_elements(cx, memref, position, element, ty)?;
        position.pop();
    }
    cx.print("]")
}
