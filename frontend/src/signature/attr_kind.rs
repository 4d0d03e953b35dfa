//! What a row asks of an attribute.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Arity, entries};
use crate::attr::RecordDef;
use crate::enums::{ENUMS, EnumDef, FLAG_SETS};
use crate::parse::Parser;
use crate::{Attr, Type, syntax};

#[derive(Debug)]
pub struct AttrField {
    pub name: &'static str,
    pub kind: AttrKind,
    /// The kind as the row spells it.
    pub kind_name: &'static str,
    pub required: bool,
    /// The parser drops an attribute with this value, and [`Ir::get`](crate::Ir::get) gives it for
    /// one that is absent.
    pub default: Option<Attr>,
}

/// Custom syntax knows the kind, so it leaves out what the kind implies, such as the type of an
/// integer.
#[derive(Debug)]
pub enum AttrKind {
    /// `unit`.
    Unit,
    /// `bool`, `i32`, `i64`, `index`.
    Int(Type),
    /// `string`.
    String,
    /// `name`: a string that custom syntax writes as `@name`.
    Name,
    /// `symbol`, or `flat-symbol` for one without `::`.
    Symbol { flat: bool },
    /// `type`, or `function-type`.
    Type { function: bool },
    /// `bools`, `i32s`, `i64s`: an `array<..>`.
    DenseArray(Type),
    /// The name of the Rust enum or flag set.
    Enum(&'static EnumDef),
    /// `#dialect.name`.
    Record(&'static RecordDef),
    /// `[kind]`.
    Array(Box<AttrKind>),
    /// `any`, `typed`, `elements`, `map`, `set`, `dictionary`, `par_dims`, `expr`, or a dialect's
    /// own.
    Where(fn(&Attr) -> bool),
}

impl AttrField {
    pub(super) fn compile_all(list: &'static str) -> impl Iterator<Item = Self> {
        entries(list).map(|(name, text, arity)| {
            let (kind_name, default) = text
                .split_once(" = ")
                .map_or((text, None), |(kind, value)| (kind, Some(value)));
            let kind = AttrKind::named(kind_name);
            let default = default.map(|text| {
                Parser::new(text)
                    .bare_attr(&kind)
                    .expect("a row's default is well formed")
            });
            Self {
                name,
                kind,
                kind_name,
                required: arity == Arity::One && default.is_none(),
                default,
            }
        })
    }
}

impl RecordDef {
    pub(crate) fn fields(&self) -> &'static [AttrField] {
        static COMPILED: LazyLock<FxHashMap<&str, Vec<AttrField>>> = LazyLock::new(|| {
            let records = syntax::dialects().flat_map(|dialect| dialect.records);
            records
                .map(|record| (record.name, AttrField::compile_all(record.keys).collect()))
                .collect()
        });
        &COMPILED[self.name]
    }
}

impl AttrKind {
    fn named(name: &str) -> Self {
        if let Some(element) = name
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            return Self::Array(Box::new(Self::named(element)));
        }
        match name {
            "unit" => Self::Unit,
            "bool" => Self::Int(Type::I1),
            "i32" => Self::Int(Type::I32),
            "i64" => Self::Int(Type::I64),
            "index" => Self::Int(Type::INDEX),
            "string" => Self::String,
            "name" => Self::Name,
            "symbol" | "flat-symbol" => Self::Symbol {
                flat: name != "symbol",
            },
            "type" | "function-type" => Self::Type {
                function: name != "type",
            },
            "bools" => Self::DenseArray(Type::I1),
            "i32s" => Self::DenseArray(Type::I32),
            "i64s" => Self::DenseArray(Type::I64),
            "any" => Self::Where(|_| true),
            "typed" => Self::Where(|attr| attr.ty().is_some()),
            "elements" => Self::Where(|attr| matches!(attr, Attr::Dense(..))),
            "map" => Self::Where(|attr| matches!(attr, Attr::AffineMap(_))),
            "set" => Self::Where(|attr| matches!(attr, Attr::IntegerSet(_))),
            "dictionary" => Self::Where(|attr| matches!(attr, Attr::Dictionary(_))),
            "par_dims" => Self::Where(|attr| matches!(attr, Attr::ParDims(_))),
            "expr" => Self::Where(|attr| matches!(attr, Attr::Expr(_))),
            _ => Self::of_dialect(name)
                .unwrap_or_else(|| panic!("unknown kind of attribute `{name}`")),
        }
    }

    fn of_dialect(name: &str) -> Option<Self> {
        if let Some(name) = name.strip_prefix('#') {
            return syntax::record_named(name).map(Self::Record);
        }
        let mut enums = ENUMS
            .iter()
            .chain(FLAG_SETS)
            .chain(syntax::dialects().flat_map(|dialect| dialect.enums()));
        let mut classes = syntax::dialects().flat_map(|dialect| dialect.attr_classes);
        (enums
            .find(|entry| entry.0 == name)
            .map(|entry| Self::Enum(entry.1)))
        .or_else(|| {
            classes
                .find(|class| class.0 == name)
                .map(|class| Self::Where(class.1))
        })
    }

    pub fn admits(&self, attr: &Attr) -> bool {
        match (self, attr) {
            (Self::Unit, Attr::Unit) | (Self::String | Self::Name, Attr::String(_)) => true,
            (Self::Int(wanted), Attr::Scalar(_, ty))
            | (Self::DenseArray(wanted), Attr::DenseArray(ty, _)) => wanted == ty,
            (Self::Symbol { flat }, Attr::Symbol(path)) => !flat || path.len() == 1,
            (Self::Type { function }, Attr::Type(ty)) => !function || ty.as_function().is_some(),
            (Self::Enum(def), _) => def
                .value(attr)
                .is_some_and(|value| def.flags || def.case_name(value).is_some()),
            (Self::Record(wanted), Attr::Record(def, _)) => wanted == def,
            (Self::Array(element), Attr::Array(items)) => {
                items.iter().all(|item| element.admits(item))
            }
            (Self::Where(test), _) => test(attr),
            _ => false,
        }
    }
}
