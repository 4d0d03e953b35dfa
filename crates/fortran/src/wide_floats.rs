//! MLIR prints a float wider than `f64` in decimal, but reads a decimal by way of `f64`. Only bits
//! are read exactly.

use gangplank_frontend::{Attr, Ir, Op};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

/// Writes each such constant as its bits.
pub fn keep_exact(ir: &mut Ir, module: Op) {
    for op in ir.collect(module, |_| true) {
        let attrs = ir.attrs(op).iter();
        let changed = attrs.filter_map(|(name, attr)| Some((*name, exact(attr)?)));
        for (name, attr) in changed.collect::<Vec<_>>() {
            ir.set_attr(op, name, attr);
        }
    }
}

/// `None` if it needs no change.
fn exact(attr: &Attr) -> Option<Attr> {
    match attr {
        Attr::Verbatim(text, ty) => {
            let text = match ty.to_string().trim_end_matches('>') {
                name if name.ends_with("f80") => as_bits::<X87DoubleExtended>(text),
                name if name.ends_with("f128") => as_bits::<Quad>(text),
                _ => return None,
            };
            Some(Attr::Verbatim(text.into(), *ty))
        }
        Attr::Dictionary(fields) if fields.iter().any(|(_, field)| exact(field).is_some()) => {
            let mut fields = fields.to_vec();
            for (_, field) in &mut fields {
                *field = exact(field).unwrap_or_else(|| field.clone());
            }
            Some(Attr::Dictionary(fields.into()))
        }
        _ => None,
    }
}

/// `text` is one number, or a `dense` list.
fn as_bits<F: Float>(text: &str) -> String {
    let is_separator = |next| "<>[](), ".contains(next);
    let convert = |piece: &str| {
        let (number, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        match number.parse::<F>() {
            Ok(value) if number.contains('.') => format!("0x{:X}{separator}", value.to_bits()),
            _ => piece.to_owned(),
        }
    };
    text.split_inclusive(is_separator).map(convert).collect()
}
