//! MLIR prints a float wider than `f64` in decimal, but reads a decimal by way of `f64`. Only bits
//! are read exactly.

use gangplank_frontend::{Attr, Ir, Op};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

/// Writes each such constant as its bits.
pub fn keep_exact(ir: &mut Ir, module: Op) {
    for op in ir.collect(module, |_| true) {
        let exact: Vec<_> = ir
            .attrs(op)
            .iter()
            .filter_map(|(name, attr)| Some((*name, exact(attr)?)))
            .collect();
        exact
            .into_iter()
            .for_each(|(name, attr)| ir.set_attr(op, name, attr));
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
            Some(Attr::Dictionary(
                fields
                    .iter()
                    .map(|(name, field)| (*name, exact(field).unwrap_or_else(|| field.clone())))
                    .collect(),
            ))
        }
        _ => None,
    }
}

/// `text` is one number, or a `dense` list.
fn as_bits<F: Float>(text: &str) -> String {
    let is_separator = |next| "<>[](), ".contains(next);
    let convert = |piece: &str| {
        let (number, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        let value = number
            .contains('.')
            .then(|| number.parse::<F>().ok())
            .flatten();
        value.map_or_else(
            || piece.to_owned(),
            |value| format!("0x{:X}{separator}", value.to_bits()),
        )
    };
    text.split_inclusive(is_separator).map(convert).collect()
}
