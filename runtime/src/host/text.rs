//! What host code prints, which is what the same program does under `mlir-runner`.

use gangplank_abi::host::{Element, Number, Piece, Reg, Registers, positions};

use super::Outcome;
use super::memref::MemRef;
use super::step::Context;
use crate::format;

pub(super) fn read(number: Number, frame: &[u64]) -> format::Number {
    match number {
        Number::Int(int) => format::Number::Int(frame[int.reg], int.bits.clamp(1, 64)),
        Number::Float(reg, kind) => format::Number::Float(kind.decode(frame[reg])),
    }
}

/// The outcome need not be UTF-8.
pub(super) fn render(pieces: &[Piece], frame: &[u64]) -> Vec<u8> {
    let mut text = Vec::new();
    for piece in pieces {
        match *piece {
            Piece::Text(ref words) => text.extend(words.bytes()),
            Piece::Number(Number::Int(int)) => text.extend(int.get(frame).to_string().bytes()),
            Piece::Number(Number::Float(reg, kind)) => {
                text.extend(format::general(kind.decode(frame[reg])).bytes());
            }
            Piece::Unsigned(reg) => text.extend(frame[reg].to_string().bytes()),
            Piece::Byte(reg) => text.push(frame[reg] as u8),
        }
    }
    text
}

impl Context<'_> {
    /// Waits for the device first, so that nothing is printed after a kernel that has failed.
    pub fn print(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.machine.memory.wait()?;
        self.print_now(text)
    }

    pub fn print_now(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.output
            .write_all(text.as_ref())
            .map_err(|error| format!("cannot write the output: {error}").into())
    }

    /// `loaded` is how an element lies, and the register that `text` expects it in.
    pub fn print_memref(
        &mut self,
        memref: Registers,
        is_ranked: bool,
        loaded: (Element, Reg),
        text: Option<&[Piece]>,
    ) -> Outcome {
        let memref = self.memref(memref);
        memref.check_span(loaded.0.bytes(), &self.machine.memory)?;
        let MemRef {
            offset,
            sizes,
            strides,
            ..
        } = &memref;
        let kind = if is_ranked { "" } else { "Unranked " };
        let base = memref.buffer.address().wrapping_add_signed(memref.base);
        let rank = sizes.len();
        self.print(format!(
            "{kind}Memref base@ = {base:#x} rank = {rank} offset = {offset} sizes = {sizes:?} \
             strides = {strides:?}"
        ))?;
        if let Some(text) = text {
            self.print_now(" data = \n")?;
            self.print_elements(&memref, loaded, text)?;
        }
        self.print_now("\n")
    }

    /// Nested lists. Where a size is 0, each of the innermost lists that there are is empty.
    fn print_elements(
        &mut self,
        memref: &MemRef,
        (element, value): (Element, Reg),
        text: &[Piece],
    ) -> Outcome {
        let rank = memref.sizes.len();
        let depth = memref.sizes.iter().take_while(|&&size| size > 0).count();
        // A memref of rank 0 has brackets too.
        let brackets = if rank == 0 { 1 } else { depth };
        self.print_now("[".repeat(brackets))?;
        for position in positions(&memref.sizes[..depth]) {
            if let Some(stepped) = position.iter().rposition(|&index| index != 0) {
                let restarted = depth - 1 - stepped;
                let line_break = if stepped + 1 == rank { "" } else { "\n" };
                let indent = " ".repeat(stepped + 1);
                let [close, open] = ["]", "["].map(|bracket| bracket.repeat(restarted));
                self.print_now(format!("{close}, {line_break}{indent}{open}"))?;
            }
            if depth < rank {
                self.print_now("[]")?;
                continue;
            }
            let at = memref.byte_at(&position, element.bytes());
            self.transfer((memref.buffer, at), element, value, false)?;
            self.print_now(render(text, self.frame))?;
        }
        self.print_now("]".repeat(brackets))
    }
}
