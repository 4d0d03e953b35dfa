//! Types as text. A type may hold attributes and an attribute types, so this file and `attrs.rs`
//! call each other.

use std::fmt::{self, Display, Formatter};

use super::attrs::Elided;
use crate::types::{Extent, FloatKind, Signedness};
use crate::{Attr, Type, TypeKind};

/// Items with commas between them.
pub struct List<I>(pub I);

impl<I: IntoIterator<Item: Display> + Clone> Display for List<I> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut items = self.0.clone().into_iter().enumerate();
        items.try_for_each(|(index, item)| {
            if index > 0 {
                f.write_str(", ")?;
            }
            item.fmt(f)
        })
    }
}

/// What follows `->`.
pub struct ResultTypes<'a>(pub &'a [Type]);

impl Display for ResultTypes<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            [only] if only.as_function().is_none() => only.fmt(f),
            types => write!(f, "({})", List(types)),
        }
    }
}

pub(super) struct MaybeDynamic(pub(super) Extent);

impl Display for MaybeDynamic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(value) => value.fmt(f),
            None => f.write_str("?"),
        }
    }
}

fn shaped(
    f: &mut Formatter<'_>,
    name: &str,
    shape: Option<&[Extent]>,
    element: Type,
    attrs: &[&Option<Attr>],
) -> fmt::Result {
    write!(f, "{name}<{}", if shape.is_none() { "*x" } else { "" })?;
    shape
        .unwrap_or_default()
        .iter()
        .try_for_each(|&size| write!(f, "{}x", MaybeDynamic(size)))?;
    element.fmt(f)?;
    attrs
        .iter()
        .copied()
        .flatten()
        .try_for_each(|attr| match name {
            "tensor" => write!(f, ", {attr}"),
            _ => write!(f, ", {}", Elided(attr)),
        })?;
    f.write_str(">")
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.kind() {
            TypeKind::Int(bits, Signedness::Signless) => write!(f, "i{bits}"),
            TypeKind::Int(bits, Signedness::Signed) => write!(f, "si{bits}"),
            TypeKind::Int(bits, Signedness::Unsigned) => write!(f, "ui{bits}"),
            TypeKind::Index => f.write_str("index"),
            TypeKind::Float(FloatKind::BF16) => f.write_str("bf16"),
            TypeKind::Float(kind) => write!(f, "f{}", kind.bits()),
            TypeKind::RareFloat(name, _) => f.write_str(name),
            TypeKind::Vector(vector) => {
                f.write_str("vector<")?;
                for (dimension, size) in vector.shape.iter().enumerate() {
                    if vector.scalable >> dimension & 1 == 1 {
                        write!(f, "[{size}]x")
                    } else {
                        write!(f, "{size}x")
                    }?;
                }
                write!(f, "{}>", vector.element)
            }
            TypeKind::MemRef(memref) => shaped(
                f,
                "memref",
                Some(&memref.shape),
                memref.element,
                &[&memref.layout, &memref.space],
            ),
            TypeKind::UnrankedMemRef { element, space } => {
                shaped(f, "memref", None, *element, &[space])
            }
            TypeKind::Tensor {
                shape,
                element,
                encoding,
            } => shaped(f, "tensor", shape.as_deref(), *element, &[encoding]),
            TypeKind::Tuple(types) => write!(f, "tuple<{}>", List(types)),
            TypeKind::Complex(part) => write!(f, "complex<{part}>"),
            TypeKind::Function(function) => {
                write!(
                    f,
                    "({}) -> {}",
                    List(&function.inputs),
                    ResultTypes(&function.results)
                )
            }
            TypeKind::Spirv(ty) => ty.fmt(f),
            TypeKind::Matrix(matrix) => matrix.fmt(f),
            TypeKind::AsyncToken => f.write_str("!gpu.async.token"),
            TypeKind::None => f.write_str("none"),
            TypeKind::Opaque(text) => f.write_str(text),
        }
    }
}
