//! The rules of `complex`.

use crate::verify::Check;
use crate::{Attr, Result, Type, TypeKind};

pub(crate) fn constant(c: &Check) -> Result<()> {
    let &TypeKind::Complex(part) = c.ty("complex").kind() else {
        return Err(c.error("must give a complex number"));
    };
    c.expect_types(
        "a real and an imaginary part",
        c.list("value").iter().filter_map(Attr::ty),
        [part, part],
    )
}

pub(crate) fn bitcast(c: &Check) -> Result<()> {
    let bits = |ty: Type| {
        if let TypeKind::Complex(part) = ty.kind() {
            Some(2 * part.any_bits()?)
        } else {
            ty.any_bits()
        }
    };
    let from = c.ty("operand");
    let to = c.ty("result");
    c.require(
        bits(from).is_some() && bits(from) == bits(to),
        format_args!("cannot cast '{from}' to '{to}': both must have the same width"),
    )
}
