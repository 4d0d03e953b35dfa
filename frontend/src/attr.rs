//! Attributes: immutable values, inline when small and shared otherwise, that mirror MLIR's generic
//! form.
//!
//! Attributes and [types](crate::types) are mutually recursive, here as in MLIR: a constant has a
//! type, and a memref type has attributes for its layout and memory space.

use std::sync::Arc;

pub use gangplank_abi::scalar::{sign_extend, truncate};
use gangplank_abi::{Capability, Expr, SpirvVersion};

use crate::affine::{AffineMap, IntegerSet};
use crate::enums::{EnumDef, ParDim};
use crate::layout::Table;
use crate::resource::Resource;
use crate::types::{Signedness, StridedLayout};
use crate::{Type, TypeKind};

pub type NamedAttr = (&'static str, Attr);

/// Stands for `?` among static sizes, offsets and strides.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Unit,
    /// An integer, boolean, index or float: its bits, zero-extended. Those of an `index` are always
    /// 64.
    Scalar(u64, Type),
    String(Arc<str>),
    Type(Type),
    /// `@outer::@inner`.
    Symbol(Arc<[Arc<str>]>),
    Array(Arc<[Attr]>),
    Dictionary(Arc<[NamedAttr]>),
    /// `array<i32: 1, 2>`: the element type, and the values (sign-extended integers, or the bits of
    /// floats).
    DenseArray(Type, Arc<[i64]>),
    /// `dense<..>`: the shaped type, and the elements' bits in row-major order. A splat has one
    /// element, and a complex element is its two parts.
    Dense(Type, Arc<[u64]>),
    /// `dense_resource<name>`: the shaped type, and the named bytes of its elements.
    Resource(Type, Arc<Resource>),
    AffineMap(Arc<AffineMap>),
    IntegerSet(Arc<IntegerSet>),
    Strided(Arc<StridedLayout>),
    /// A dialect's enumeration or flag set, such as `#gpu<dim x>`.
    Enum(&'static EnumDef, u32),
    /// `#acc<par_dims[..]>`.
    ParDims(Arc<[ParDim]>),
    /// `#gangplank.expr<"..">`.
    Expr(Arc<Expr>),
    /// `#dialect.name<key = value, ..>`, such as `#gpu.loop_dim_map`, with the keys that it has.
    Record(&'static RecordDef, Arc<[NamedAttr]>),
    /// `#dlti.dl_spec<..>` and its kin.
    Dlti(Arc<Table>),
    Vce(Arc<Vce>),
    TargetEnv(Arc<TargetEnvAttr>),
    /// A typed value that we carry but never compute with, as it was written: an integer over 64
    /// bits, a rare float, elements of those or of strings, and `sparse<..>`.
    Verbatim(Arc<str>, Type),
    /// An attribute of a dialect that we don't know, as it was written.
    Opaque(Arc<str>),
}

/// The name and keys of an [`Attr::Record`]. The keys are written like the attributes in an op's
/// row.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RecordDef {
    pub name: &'static str,
    pub(crate) keys: &'static str,
}

impl RecordDef {
    pub const fn new(name: &'static str, keys: &'static str) -> Self {
        Self { name, keys }
    }
}

impl Attr {
    /// Truncates `value` to the width of `ty`.
    pub fn int(value: i64, ty: Type) -> Self {
        Self::Scalar(truncate(value as u64, ty.bits().unwrap_or(64)), ty)
    }

    pub fn bool(value: bool) -> Self {
        Self::Scalar(value.into(), Type::I1)
    }

    pub fn string(text: &str) -> Self {
        Self::String(text.into())
    }

    pub fn symbol(path: &[&str]) -> Self {
        Self::Symbol(path.iter().map(|&name| name.into()).collect())
    }

    pub fn i32_array(values: impl IntoIterator<Item = i64>) -> Self {
        Self::DenseArray(Type::I32, values.into_iter().collect())
    }

    pub fn i64_array(values: impl IntoIterator<Item = i64>) -> Self {
        Self::DenseArray(Type::I64, values.into_iter().collect())
    }

    /// Keeps only one of `elements` if they are all the same.
    pub fn dense(ty: Type, elements: Vec<u64>) -> Self {
        let first = &elements[..elements.len().min(ty.element().parts().1)];
        let is_splat = elements
            .iter()
            .zip(first.iter().cycle())
            .all(|(a, b)| a == b);
        Self::Dense(ty, if is_splat { first } else { &elements }.into())
    }

    /// The type of a number or of elements.
    pub fn ty(&self) -> Option<Type> {
        if let Self::Scalar(_, ty)
        | Self::Dense(ty, _)
        | Self::Resource(ty, _)
        | Self::Verbatim(_, ty) = *self
        {
            Some(ty)
        } else {
            None
        }
    }

    /// The bits of each element of a `dense<..>`, with a splat repeated.
    pub fn dense_elements(&self) -> impl Iterator<Item = u64> + Clone {
        let (len, values) = if let Self::Dense(ty, values) = self {
            (
                ty.static_len().map(|len| len * ty.element().parts().1),
                &values[..],
            )
        } else {
            (None, &[][..])
        };
        values.iter().copied().cycle().take(len.unwrap_or(0))
    }

    /// Sign-extended, unless the type is `i1` or unsigned.
    pub fn as_int(&self) -> Option<i64> {
        let &Self::Scalar(bits, ty) = self else {
            return None;
        };
        match *ty.kind() {
            TypeKind::Index
            | TypeKind::Int(1, Signedness::Signless)
            | TypeKind::Int(_, Signedness::Unsigned) => Some(bits as i64),
            TypeKind::Int(width, _) => Some(sign_extend(bits, width)),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let &Self::Scalar(bits, ty) = self {
            Some(ty.as_float()?.decode(bits))
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_type(&self) -> Option<Type> {
        if let Self::Type(ty) = self {
            Some(*ty)
        } else {
            None
        }
    }

    pub fn as_symbol(&self) -> Option<&[Arc<str>]> {
        if let Self::Symbol(path) = self {
            Some(path)
        } else {
            None
        }
    }

    pub fn as_array(&self) -> Option<&[Attr]> {
        if let Self::Array(items) = self {
            Some(items)
        } else {
            None
        }
    }

    pub fn as_dense_array(&self) -> Option<&[i64]> {
        if let Self::DenseArray(_, values) = self {
            Some(values)
        } else {
            None
        }
    }

    pub fn as_affine_map(&self) -> Option<&AffineMap> {
        if let Self::AffineMap(map) = self {
            Some(map)
        } else {
            None
        }
    }

    /// The value under `key` in a record or dictionary.
    pub fn field(&self, key: &str) -> Option<&Attr> {
        let (Self::Record(_, fields) | Self::Dictionary(fields)) = self else {
            return None;
        };
        fields
            .iter()
            .find(|field| field.0 == key)
            .map(|field| &field.1)
    }

    pub fn as_dlti(&self) -> Option<&Table> {
        if let Self::Dlti(table) = self {
            Some(table)
        } else {
            None
        }
    }

    pub fn as_expr(&self) -> Option<&Expr> {
        if let Self::Expr(expr) = self {
            Some(expr)
        } else {
            None
        }
    }
}

/// `#spirv.vce`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vce {
    pub version: SpirvVersion,
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
}

/// `#spirv.target_env`, with the parts that only describe the device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnvAttr {
    pub vce: Arc<Vce>,
    pub client_api: Option<&'static str>,
    pub vendor: Option<&'static str>,
    pub device_type: Option<&'static str>,
    pub device_id: Option<u32>,
    /// A record of [`RESOURCE_LIMITS`](crate::target::RESOURCE_LIMITS).
    pub limits: Attr,
}
