//! The attributes of `dlti`. An entry is read as `key = value` or as `#dlti.dl_entry<key, value>`.

use std::fmt::{self, Display, Formatter, from_fn};

use rustc_hash::FxHashSet;

use super::DialectSyntax;
use crate::layout::{Table, TableKind};
use crate::parse::Parser;
use crate::print::List;
use crate::{Attr, Diagnostic, Result, Type};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    prefixes: &["dlti"],
    carried: &["dlti.function_pointer_alignment"],
    parse_attr: |p, name| {
        KINDS
            .iter()
            .find(|kind| kind.0 == name)
            .map(|kind| parse_table(p, kind.1))
            .transpose()
    },
    ..DialectSyntax::NONE
};

const KINDS: [(&str, TableKind); 5] = [
    ("dlti.dl_entry", TableKind::Entry),
    ("dlti.map", TableKind::Map),
    ("dlti.dl_spec", TableKind::DataLayout),
    ("dlti.target_system_spec", TableKind::System),
    ("dlti.target_device_spec", TableKind::Device),
];

fn parse_key(p: &mut Parser) -> Result<Attr> {
    match p.peek() {
        b'"' if p.at("\"\"") => Err(p.error("an empty string as a DLTI key is not allowed")),
        b'"' => Ok(Attr::string(&p.string()?)),
        _ if p.at_type() => p.ty().map(Attr::Type),
        _ => Err(p.expected("a type or a quoted string")),
    }
}

fn parse_pair(p: &mut Parser, separator: &str) -> Result<(Attr, Attr)> {
    let key = parse_key(p)?;
    p.expect(separator)?;
    Ok((key, p.attr()?))
}

fn parse_entry(p: &mut Parser) -> Result<(Attr, Attr)> {
    if !p.at("#") {
        return parse_pair(p, "=");
    }
    match (p.loc(), p.attr()?) {
        (_, Attr::Dlti(table)) if table.kind == TableKind::Entry => Ok(table.entries[0].clone()),
        (loc, _) => Err(Diagnostic::new(
            loc,
            "expected `key = value` or a #dlti.dl_entry",
        )),
    }
}

/// Why an entry does not belong in a table of this kind.
fn misfit(kind: TableKind, key: &Attr, value: &Attr) -> Option<&'static str> {
    let is_device = matches!(value, Attr::Dlti(table) if table.kind == TableKind::Device);
    match kind {
        TableKind::System | TableKind::Device if key.as_str().is_none() => {
            Some("this key must be a string")
        }
        TableKind::System if !is_device => Some("this value must be a #dlti.target_device_spec"),
        TableKind::DataLayout
            if *key == Attr::Type(Type::INDEX) && !matches!(value.as_int(), Some(32 | 64)) =>
        {
            Some("the width of 'index' must be 32 or 64")
        }
        _ => None,
    }
}

fn parse_table(p: &mut Parser, kind: TableKind) -> Result<Attr> {
    let mut keys = FxHashSet::default();
    let entries = match kind {
        TableKind::Entry => vec![p.within("<>", |p| parse_pair(p, ","))?],
        _ => p.delimited("<>", |p| {
            let loc = p.loc();
            let (key, value) = parse_entry(p)?;
            if !keys.insert(key.clone()) {
                return Err(Diagnostic::new(loc, format!("repeated DLTI key: {key}")));
            }
            misfit(kind, &key, &value).map_or(Ok((key, value)), |problem| {
                Err(Diagnostic::new(loc, problem))
            })
        })?,
    };
    Ok(Attr::Dlti(Table { kind, entries }.into()))
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = KINDS
            .iter()
            .find(|kind| kind.1 == self.kind)
            .map_or("", |kind| kind.0);
        let separator = if self.kind == TableKind::Entry {
            ","
        } else {
            " ="
        };
        let entries = self
            .entries
            .iter()
            .map(|(key, value)| from_fn(move |f| write!(f, "{key}{separator} {value}")));
        write!(f, "#{name}<{}>", List(entries))
    }
}
