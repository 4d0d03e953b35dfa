//! Custom syntax: the format language that rows are written in, and what each dialect adds to the
//! parser and printer.
//!
//! A directive is handed the parser or printer that called it, since the syntax of an op may hold
//! types, attributes and regions of other ops. So this module and those two import each other.

mod acc;
mod affine;
mod control;
pub(crate) mod dlti;
pub(crate) mod format;
pub mod functions;
mod gpu;
mod linalg;
mod omp;
mod shared;
mod spirv;
pub(crate) mod target_env;
mod values;

use crate::attr::RecordDef;
use crate::enums::{ENUMS, EnumDef, FLAG_SETS};
use crate::parse::Parser;
use crate::print::Printer;
use crate::{Attr, Result, Type};

pub type Named<T> = &'static [(&'static str, T)];

/// What a dialect has besides its table of ops. Start from [`DialectSyntax::NONE`].
pub struct DialectSyntax {
    /// What comes before the dot in its types and attributes. One that nothing here reads is
    /// refused.
    pub prefixes: &'static [&'static str],
    /// What `custom<Name>` in a format can name.
    pub directives: &'static [Directive],
    /// Its enums and flag sets beyond those of [`crate::enums`], by the names that rows use.
    pub enum_lists: &'static [Named<&'static EnumDef>],
    pub records: &'static [&'static RecordDef],
    /// Types and attributes that are kept as written.
    pub carried: &'static [&'static str],
    /// Reads the rest of a type, given its name without the `!`. `None` if there is no such type.
    pub parse_type: fn(&mut Parser, &str) -> Result<Option<Type>>,
    /// Reads the rest of an attribute, given its name without the `#`. In `#dialect<name ..>`, the
    /// name is `dialect.name` and the caller reads the `>`.
    pub parse_attr: fn(&mut Parser, &str) -> Result<Option<Attr>>,
    /// Today's name for an op's older one.
    pub rename_op: fn(&str) -> Option<String>,
    /// Further classes for a row's constraints.
    pub type_classes: Named<fn(Type) -> bool>,
    pub attr_classes: Named<fn(&Attr) -> bool>,
    /// What a pointer type of this dialect points to.
    pub pointee: fn(Type) -> Option<Type>,
}

impl DialectSyntax {
    pub const NONE: Self = Self {
        prefixes: &[],
        directives: &[],
        enum_lists: &[],
        records: &[],
        carried: &[],
        parse_type: |_, _| Ok(None),
        parse_attr: |_, _| Ok(None),
        rename_op: |_| None,
        type_classes: &[],
        attr_classes: &[],
        pointee: |_| None,
    };

    pub(crate) fn enums(
        &self,
    ) -> impl Iterator<Item = &'static (&'static str, &'static EnumDef)> + use<> {
        self.enum_lists.iter().copied().flatten()
    }
}

static DIALECTS: &[&DialectSyntax] = &[
    &acc::SYNTAX,
    &affine::SYNTAX,
    &control::SYNTAX,
    &dlti::SYNTAX,
    &functions::SYNTAX,
    &gpu::SYNTAX,
    &linalg::SYNTAX,
    &spirv::SYNTAX,
    &omp::SYNTAX,
    &target_env::SYNTAX,
    &values::SYNTAX,
];

/// The names of the fields that a directive is given, with `type($x)` as `x`.
pub type Args<'a> = &'a [&'static str];

/// A piece of hand-written syntax. It fills or prints the fields that it is given, or without any,
/// whichever it likes.
pub struct Directive {
    pub name: &'static str,
    pub parse: fn(&mut Parser, Args) -> Result<()>,
    pub print: fn(&mut Printer, Args),
}

pub const fn directive(
    name: &'static str,
    parse: fn(&mut Parser, Args) -> Result<()>,
    print: fn(&mut Printer, Args),
) -> Directive {
    Directive { name, parse, print }
}

pub(crate) fn dialects() -> impl Iterator<Item = &'static DialectSyntax> {
    DIALECTS.iter().copied()
}

pub(crate) fn record_named(name: &str) -> Option<&'static RecordDef> {
    dialects()
        .flat_map(|dialect| dialect.records)
        .copied()
        .find(|record| record.name == name)
}

/// The enum that is written `#name<..>`, or in one of the other ways that
/// [`Storage`](crate::enums::Storage) lists.
pub(crate) fn enum_named(name: &str) -> Option<&'static EnumDef> {
    let mut all = ENUMS
        .iter()
        .chain(FLAG_SETS)
        .chain(dialects().flat_map(DialectSyntax::enums));
    all.find(|entry| entry.1.storage.name() == Some(name))
        .map(|entry| entry.1)
}
