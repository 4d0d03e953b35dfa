//! Attributes as text.

use std::fmt::{self, Display, Formatter, Write, from_fn};

use super::types::MaybeDynamic;
use super::{List, floats};
use crate::attr::{NamedAttr, RecordDef, truncate};
use crate::enums::{EnumDef, OVERFLOW, Storage};
use crate::parse::continues_identifier;
use crate::signature::AttrKind;
use crate::types::Signedness;
use crate::{Attr, Type, TypeKind};

/// A string literal.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
        if self.0.bytes().all(is_plain) {
            f.write_str(self.0)?;
        } else {
            self.0.bytes().try_for_each(|byte| match byte {
                b'\\' => f.write_str("\\\\"),
                _ if is_plain(byte) => f.write_char(byte.into()),
                _ => write!(f, "\\{byte:02X}"),
            })?;
        }
        f.write_char('"')
    }
}

pub(super) fn keyword_or_string(name: &str) -> impl Display {
    let is_keyword = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(continues_identifier);
    from_fn(move |f| {
        if is_keyword {
            f.write_str(name)
        } else {
            Quoted(name).fmt(f)
        }
    })
}

/// `@name`, in quotes if it needs them.
pub struct SymbolName<'a>(pub &'a str);

impl Display for SymbolName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", keyword_or_string(self.0))
    }
}

pub(crate) struct Dictionary<'a>(pub(crate) &'a [NamedAttr]);

impl Display for Dictionary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let entries = self.0.iter().map(|(name, value)| {
            from_fn(move |f| match value {
                Attr::Unit => keyword_or_string(name).fmt(f),
                _ => write!(f, "{} = {value}", keyword_or_string(name)),
            })
        });
        write!(f, "{{{}}}", List(entries))
    }
}

/// A number without its type.
fn literal(bits: u64, ty: Type) -> impl Display {
    from_fn(move |f| match *ty.kind() {
        TypeKind::Float(kind) => f.write_str(&floats::text(bits, kind)),
        TypeKind::Int(1, Signedness::Signless) => (bits != 0).fmt(f),
        TypeKind::Int(_, Signedness::Unsigned) => bits.fmt(f),
        _ => Attr::Scalar(bits, ty)
            .as_int()
            .unwrap_or(bits as i64)
            .fmt(f),
    })
}

fn array_values(ty: Type, values: &[i64]) -> impl Display {
    List(
        values
            .iter()
            .map(move |&value| literal(truncate(value as u64, ty.bits().unwrap_or(64)), ty)),
    )
}

/// An attribute where a number of the default type, `i64` or `f64`, needs none.
pub(super) struct Elided<'a>(pub(super) &'a Attr);

impl Display for Elided<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self.0 {
            Attr::Scalar(bits, ty)
                if ty == Type::I64
                    || ty == Type::F64 && literal(bits, ty).to_string().contains('.') =>
            {
                literal(bits, ty).fmt(f)
            }
            _ => self.0.fmt(f),
        }
    }
}

/// The case of an enum, or the flags of a set, with nothing around them.
pub(crate) struct BareCases(pub(crate) &'static EnumDef, pub(crate) u32);

impl Display for BareCases {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let &Self(def, value) = self;
        if let Some(name) = def.case_name(value) {
            return f.write_str(name);
        }
        let separator = match def.storage.name().and_then(|name| name.split_once('.')) {
            _ if *def == OVERFLOW => ", ",
            Some(("arith" | "acc", _)) => ",",
            _ => "|",
        };
        let mut left = value;
        for &(name, bits) in def.cases {
            if bits != 0 && left & bits == bits {
                write!(f, "{}{name}", if left == value { "" } else { separator })?;
                left &= !bits;
            }
        }
        Ok(())
    }
}

/// What follows the name of an enum.
fn enum_body(def: &'static EnumDef, value: u32) -> impl Display {
    from_fn(move |f| match def.storage {
        Storage::Angled(_) => write!(f, "<{}>", BareCases(def, value)),
        Storage::Wrapped(_, open, close) => write!(f, "{open}{}{close}", BareCases(def, value)),
        Storage::Int(_) | Storage::Spaced(_) => BareCases(def, value).fmt(f),
    })
}

fn record_body(def: &'static RecordDef, fields: &[NamedAttr]) -> impl Display {
    let entries = def.fields().iter().filter_map(|key| {
        let (name, value) = fields.iter().find(|field| field.0 == key.name)?;
        Some(from_fn(move |f| match value {
            Attr::AffineMap(map) => write!(f, "{name} = {map}"),
            _ => write!(f, "{name} = {}", Bare(&key.kind, value)),
        }))
    });
    from_fn(move |f| write!(f, "<{}>", List(entries.clone())))
}

/// An attribute in custom syntax, which leaves out what its kind implies.
pub struct Bare<'a>(pub &'a AttrKind, pub &'a Attr);

impl Display for Bare<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.0, self.1) {
            (AttrKind::Int(_), &Attr::Scalar(bits, ty)) => literal(bits, ty).fmt(f),
            (AttrKind::Name, Attr::String(name)) => SymbolName(name).fmt(f),
            (AttrKind::DenseArray(_), Attr::DenseArray(ty, values)) => {
                write!(f, "[{}]", array_values(*ty, values))
            }
            (AttrKind::Enum(def), attr) if let Some(value) = def.value(attr) => {
                enum_body(def, value).fmt(f)
            }
            (AttrKind::Record(_), Attr::Record(def, fields)) => record_body(def, fields).fmt(f),
            (_, attr) => attr.fmt(f),
        }
    }
}

/// One element of a `dense<..>`, from its parts.
fn dense_element(f: &mut Formatter<'_>, element: Type, parts: &[u64]) -> fmt::Result {
    let part = |at: usize| literal(parts[at], element.parts().0);
    match parts.len() {
        1 => part(0).fmt(f),
        _ => write!(f, "({},{})", part(0), part(1)),
    }
}

fn rows(
    f: &mut Formatter<'_>,
    shape: &[Option<i64>],
    element: Type,
    values: &[u64],
) -> fmt::Result {
    let Some((size, inner)) = shape.split_first() else {
        return dense_element(f, element, values);
    };
    let chunks = values.chunks((values.len() / size.unwrap_or(1).max(1) as usize).max(1));
    write!(
        f,
        "[{}]",
        List(chunks.map(|row| from_fn(move |f| rows(f, inner, element, row))))
    )
}

impl Attr {
    /// A `dense<..>` or the like, without the type that follows it.
    pub(crate) fn without_type(&self) -> impl Display {
        from_fn(move |f| match self {
            Self::Dense(ty, values) => {
                f.write_str("dense<")?;
                match values.len() / ty.element().parts().1 {
                    0 => Ok(()),
                    1 => dense_element(f, ty.element(), values),
                    _ => rows(f, &ty.shape().unwrap_or_default(), ty.element(), values),
                }?;
                f.write_str(">")
            }
            Self::Resource(_, resource) => {
                write!(f, "dense_resource<{}>", keyword_or_string(&resource.name))
            }
            Self::Verbatim(text, _) => f.write_str(text),
            &Self::Scalar(bits, ty) => literal(bits, ty).fmt(f),
            _ => self.fmt(f),
        })
    }
}

impl Display for Attr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("unit"),
            Self::Scalar(_, ty) if *ty == Type::I1 => self.without_type().fmt(f),
            Self::Scalar(_, ty)
            | Self::Dense(ty, _)
            | Self::Resource(ty, _)
            | Self::Verbatim(_, ty) => {
                write!(f, "{} : {ty}", self.without_type())
            }
            Self::String(text) => Quoted(text).fmt(f),
            Self::Type(ty) => ty.fmt(f),
            Self::Symbol(path) => {
                let mut names = path.iter().enumerate();
                names.try_for_each(|(index, name)| {
                    write!(
                        f,
                        "{}{}",
                        if index > 0 { "::" } else { "" },
                        SymbolName(name)
                    )
                })
            }
            Self::Array(items) => write!(f, "[{}]", List(items.iter().map(Elided))),
            Self::Dictionary(entries) => Dictionary(entries).fmt(f),
            Self::DenseArray(ty, values) if values.is_empty() => write!(f, "array<{ty}>"),
            Self::DenseArray(ty, values) => write!(f, "array<{ty}: {}>", array_values(*ty, values)),
            Self::AffineMap(map) => write!(f, "affine_map<{map}>"),
            Self::IntegerSet(set) => write!(f, "affine_set<{set}>"),
            Self::Strided(layout) => {
                write!(
                    f,
                    "strided<[{}]",
                    List(layout.strides.iter().copied().map(MaybeDynamic))
                )?;
                if layout.offset == Some(0) {
                    f.write_str(">")
                } else {
                    write!(f, ", offset: {}>", MaybeDynamic(layout.offset))
                }
            }
            &Self::Enum(def, value) => {
                let name = def.storage.name().unwrap_or_default();
                let body = enum_body(def, value);
                match def.storage {
                    Storage::Spaced(_) => write!(f, "#{} {body}>", name.replacen('.', "<", 1)),
                    Storage::Wrapped(..) => write!(f, "#{}{body}>", name.replacen('.', "<", 1)),
                    Storage::Angled(_) | Storage::Int(_) => write!(f, "#{name}{body}"),
                }
            }
            Self::ParDims(dims) => write!(
                f,
                "#acc<par_dims[{}]>",
                List(dims.iter().map(|dim| dim.name()))
            ),
            Self::Expr(expr) => write!(f, "#gangplank.expr<{}>", Quoted(&expr.to_string())),
            Self::Record(def, fields) => write!(f, "#{}{}", def.name, record_body(def, fields)),
            Self::Dlti(table) => table.fmt(f),
            Self::Vce(vce) => vce.fmt(f),
            Self::TargetEnv(env) => env.fmt(f),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}
