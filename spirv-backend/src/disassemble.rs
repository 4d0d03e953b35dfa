//! Binaries as text that `spirv-as` takes back.

use gangplank_frontend::types::FloatKind;
use rspirv::binary::Disassemble;
use rspirv::dr::{self, Operand};
use rustc_hash::FxHashMap;

/// For a malformed binary, the text is a comment that says what is wrong.
pub fn disassemble(words: &[u32]) -> String {
    let module = match dr::load_words(words) {
        Ok(module) => module,
        Err(error) => return format!("; malformed SPIR-V: {error}\n"),
    };
    let floats = float_constants(&module);
    let mut text = String::new();
    for line in module.disassemble().lines() {
        let id = line
            .strip_prefix('%')
            .and_then(|line| line.split(' ').next()?.parse().ok());
        match id.and_then(|id| floats.get(&id)).zip(line.rsplit_once(' ')) {
            Some((literal, (start, _))) => text.extend([start, " ", literal]),
            None => text.push_str(line),
        }
        text.push('\n');
    }
    text
}

/// The literal of each float constant. rspirv misprints those of 16 bits, and spells NaN and
/// infinity its own way.
fn float_constants(module: &dr::Module) -> FxHashMap<u32, String> {
    let mut kinds = FxHashMap::default();
    let mut literals = FxHashMap::default();
    for instruction in &module.types_global_values {
        let (Some(id), Some(first)) = (instruction.result_id, instruction.operands.first()) else {
            continue;
        };
        let bits = match *first {
            Operand::LiteralBit32(bits) => bits.into(),
            Operand::LiteralBit64(bits) => bits,
            _ => continue,
        };
        if instruction.class.opcode == spirv::Op::TypeFloat {
            let of_width = |kind: &FloatKind| u64::from(kind.bits()) == bits;
            let all = [FloatKind::F16, FloatKind::F32, FloatKind::F64];
            kinds.extend(all.into_iter().find(of_width).map(|kind| (id, kind)));
        } else if let Some(&kind) = instruction.result_type.and_then(|ty| kinds.get(&ty)) {
            literals.insert(id, float_literal(bits, kind));
        }
    }
    literals
}

fn float_literal(bits: u64, kind: FloatKind) -> String {
    let value = kind.decode(bits);
    if value.is_finite() {
        return if kind == FloatKind::F32 {
            format!("{:?}", value as f32)
        } else {
            format!("{value:?}")
        };
    }
    // A hexadecimal float whose exponent is one past the greatest.
    let (fraction_bits, exponent) = match kind {
        FloatKind::F64 => (52, 1024),
        FloatKind::F32 => (23, 128),
        _ => (10, 16),
    };
    let fraction = format!("{:016x}", bits << (64 - fraction_bits));
    let sign = if bits >> (kind.bits() - 1) == 0 {
        ""
    } else {
        "-"
    };
    let fraction = fraction.trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{sign}0x1{point}{fraction}p+{exponent}")
}
