//! Attributes.

use std::sync::Arc;

use super::Parser;
use crate::attr::{NamedAttr, RecordDef};
use crate::enums::{EnumDef, Storage};
use crate::signature::{AttrField, AttrKind};
use crate::types::{Extent, StridedLayout};
use crate::{Attr, Diagnostic, Loc, Result, Type, intern_name, syntax};

impl Parser<'_> {
    pub fn attr(&mut self) -> Result<Attr> {
        self.nested(|p| match p.peek() {
            b'0'..=b'9' | b'-' => p.typed_number(),
            b'"' => p.string_attr(),
            b'@' => p.symbol(),
            b'[' => Ok(Attr::Array(p.delimited("[]", Self::attr)?.into())),
            b'{' => Ok(Attr::Dictionary(p.dictionary()?.into())),
            b'#' => p.dialect_attr(),
            _ => p.keyword_attr(),
        })
    }

    fn keyword_attr(&mut self) -> Result<Attr> {
        if self.at_type() {
            return self.ty().map(Attr::Type);
        }
        let start = self.loc();
        let before = self.lexer;
        match self.keyword_if_any().unwrap_or_default() {
            "unit" => Ok(Attr::Unit),
            "true" => Ok(Attr::bool(true)),
            "false" => Ok(Attr::bool(false)),
            "affine_map" => self
                .within("<>", Self::affine_map)
                .map(|map| Attr::AffineMap(map.into())),
            "affine_set" => self
                .within("<>", Self::integer_set)
                .map(|set| Attr::IntegerSet(set.into())),
            "strided" => self.within("<>", Self::strided),
            "array" => self.within("<>", Self::dense_array),
            "dense" | "sparse" | "dense_resource" => {
                self.lexer = before;
                self.elements(None)
            }
            "loc" if self.at("(") => self
                .skip_brackets()
                .map(|()| Attr::Opaque(self.since(start).into())),
            "distinct" => {
                self.within("[]", |p| p.integer::<u64>())?;
                self.delimited("<>", Self::attr)?;
                Ok(Attr::Opaque(self.since(start).into()))
            }
            _ => Err(before.expected("an attribute value")),
        }
    }

    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    fn string_attr(&mut self) -> Result<Attr> {
        let start = self.loc();
        let bytes = self.string_bytes()?;
        let written = self.since(start);
        if self.eat(":") {
            return Ok(Attr::Verbatim(written.into(), self.ty()?));
        }
        Ok(str::from_utf8(&bytes).map_or_else(|_| Attr::Opaque(written.into()), Attr::string))
    }

    fn symbol(&mut self) -> Result<Attr> {
        let mut path: Vec<Arc<str>> = vec![self.symbol_name()?.into()];
        while self.eat("::") {
            path.push(self.symbol_name()?.into());
        }
        Ok(Attr::Symbol(path.into()))
    }

    /// `{name = value, flag}`, sorted by name.
    pub fn dictionary(&mut self) -> Result<Vec<NamedAttr>> {
        let mut entries = self.delimited("{}", |p| {
            let loc = p.loc();
            let name = p
                .keyword_or_string()
                .map_err(|_| p.expected("an attribute name"))?;
            if name.is_empty() || name.starts_with('\0') {
                return Err(Diagnostic::new(loc, "expected a valid attribute name"));
            }
            Ok((
                intern_name(&name),
                if p.eat("=") { p.attr()? } else { Attr::Unit },
                loc,
            ))
        })?;
        entries.sort_by_key(|entry| entry.0);
        if let Some([_, (name, _, loc)]) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Diagnostic::new(
                *loc,
                format!("duplicate key '{name}' in dictionary attribute"),
            ));
        }
        Ok(entries
            .into_iter()
            .map(|(name, value, _)| (name, value))
            .collect())
    }

    fn strided(&mut self) -> Result<Attr> {
        let extent = |p: &mut Self| -> Result<Extent> {
            if p.eat("?") {
                Ok(None)
            } else {
                p.integer().map(Some)
            }
        };
        let mut layout = StridedLayout {
            strides: self.delimited("[]", extent)?.into(),
            offset: Some(0),
        };
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            layout.offset = extent(self)?;
        }
        Ok(Attr::Strided(layout.into()))
    }

    fn dialect_attr(&mut self) -> Result<Attr> {
        let start = self.loc();
        let token = self.prefixed(b'#', "an attribute")?;
        let mut name = token[1..].to_owned();
        let after_name = self.lexer;
        let spaced = !name.contains('.');
        if spaced {
            if !self.at_body() {
                return self.alias(token, start);
            }
            self.expect("<")?;
            name = format!("{name}.{}", self.keyword_if_any().unwrap_or_default());
        }
        if let Some(attr) = self.known_attr(&name)? {
            return if spaced {
                self.expect(">").map(|()| attr)
            } else {
                Ok(attr)
            };
        }
        self.lexer = after_name;
        let text = self.opaque("attribute", &name, start)?;
        if self.at(":") {
            return Ok(Attr::Verbatim(text.into(), self.colon_type()?));
        }
        Ok(Attr::Opaque(text.into()))
    }

    fn known_attr(&mut self, name: &str) -> Result<Option<Attr>> {
        if let Some(def) = syntax::record_named(name) {
            return self.record(def).map(Some);
        }
        if let Some(def) = syntax::enum_named(name) {
            return self.enum_body(def).map(Some);
        }
        syntax::dialects()
            .find_map(|dialect| (dialect.parse_attr)(self, name).transpose())
            .transpose()
    }

    /// `<key = value, ..>`. The fields are kept in the order of the definition.
    pub(crate) fn record(&mut self, def: &'static RecordDef) -> Result<Attr> {
        let start = self.loc();
        let keys = def.fields();
        let mut values = vec![None; keys.len()];
        self.delimited("<>", |p| {
            let loc = p.loc();
            let key = p.keyword()?;
            let Some(index) = keys.iter().position(|field| field.name == key) else {
                let error = Diagnostic::new(loc, format!("#{} has no key '{key}'", def.name));
                return Err(error.with_suggestion(key, keys.iter().map(|field| field.name)));
            };
            p.expect("=")?;
            match values[index].replace(p.record_value(&keys[index])?) {
                Some(_) => Err(Diagnostic::new(
                    loc,
                    format!("duplicate key '{key}' in #{}", def.name),
                )),
                None => Ok(()),
            }
        })?;
        if let Some((key, _)) = keys
            .iter()
            .zip(&values)
            .find(|(key, value)| key.required && value.is_none())
        {
            return Err(Diagnostic::new(
                start,
                format!("#{} needs the key '{}'", def.name, key.name),
            ));
        }
        let given = keys
            .iter()
            .zip(values)
            .filter(|(key, value)| *value != key.default);
        Ok(Attr::Record(
            def,
            given
                .filter_map(|(key, value)| Some((key.name, value?)))
                .collect(),
        ))
    }

    fn record_value(&mut self, field: &AttrField) -> Result<Attr> {
        let loc = self.loc();
        let value = match field.kind {
            AttrKind::Where(_) if self.at("(") => Attr::AffineMap(self.affine_map()?.into()),
            _ => self.bare_attr(&field.kind)?,
        };
        if !field.kind.admits(&value) {
            return Err(Diagnostic::new(
                loc,
                format!("expected {} for '{}'", field.kind_name, field.name),
            ));
        }
        Ok(value)
    }

    /// Whether [`bare_attr`](Self::bare_attr) would find something.
    pub(super) fn at_bare_attr(&self, kind: &AttrKind) -> bool {
        match kind {
            AttrKind::Int(_) => self.at_integer() || self.at("true") || self.at("false"),
            AttrKind::String => self.at("\""),
            AttrKind::Name | AttrKind::Symbol { .. } => self.at("@"),
            AttrKind::Type { .. } => self.at_type(),
            AttrKind::DenseArray(_) | AttrKind::Array(_) => self.at("["),
            AttrKind::Enum(def) => {
                self.at("\"") || self.at("<") || def.case_value(self.peek_keyword()).is_some()
            }
            AttrKind::Unit | AttrKind::Record(_) | AttrKind::Where(_) => self.at("#"),
        }
    }

    /// An attribute in custom syntax, which leaves out what its kind implies.
    pub(crate) fn bare_attr(&mut self, kind: &AttrKind) -> Result<Attr> {
        match kind {
            AttrKind::Unit => Ok(Attr::Unit),
            _ if self.at("#") => self.attr(),
            &AttrKind::Int(ty) => self.scalar(ty).map(|bits| Attr::Scalar(bits, ty)),
            AttrKind::String => Ok(Attr::string(&self.string()?)),
            AttrKind::Name => Ok(Attr::string(&self.symbol_name()?)),
            AttrKind::Type { .. } => self.ty().map(Attr::Type),
            &AttrKind::DenseArray(ty) if self.at("[") => Ok(Attr::DenseArray(
                ty,
                self.delimited("[]", |p| p.array_element(ty))?.into(),
            )),
            AttrKind::Enum(def) if self.at("<") || self.at("(") || self.at("{") => {
                self.enum_body(def)
            }
            AttrKind::Enum(def) => self.enum_value(def),
            AttrKind::Record(def) => self.record(def),
            _ => self.attr(),
        }
    }

    /// What follows an enum's name.
    fn enum_body(&mut self, def: &'static EnumDef) -> Result<Attr> {
        match def.storage {
            Storage::Wrapped(_, open, close) => {
                open.split_inclusive(['(', '{', ' '])
                    .try_for_each(|token| self.expect(token.trim()))?;
                let value = self.enum_value(def)?;
                self.expect(close).map(|()| value)
            }
            _ if self.at("<") => self.within("<>", |p| p.enum_value(def)),
            _ => self.enum_value(def),
        }
    }

    /// A case, or a set of flags, bare or in quotes.
    pub fn enum_value(&mut self, def: &'static EnumDef) -> Result<Attr> {
        let mut value = 0;
        loop {
            let loc = self.loc();
            let text = self.keyword_or_string().unwrap_or_default();
            for case in text
                .splitn(if def.flags { usize::MAX } else { 1 }, ['|', ','])
                .map(str::trim)
            {
                value |= def
                    .case_value(case)
                    .ok_or_else(|| unknown_case(def, case, loc))?;
            }
            if !(def.flags && (self.eat("|") || self.eat(","))) {
                return Ok(def.attr(value));
            }
        }
    }
}

fn unknown_case(def: &EnumDef, found: &str, loc: Loc) -> Diagnostic {
    let cases = def.cases.iter().map(|case| case.0);
    let message = match def.cases.len() {
        ..=16 => format!(
            "expected one of {}",
            cases.clone().collect::<Vec<_>>().join(", ")
        ),
        _ => format!("unknown case '{found}'"),
    };
    Diagnostic::new(loc, message).with_suggestion(found, cases)
}
