//! MLIR's `assemblyFormat` language, compiled to the list of elements that both the parser and the
//! printer follow.
//!
//! There are three additions. `typed($x)` is short for
//! ``$x `:` type($x)``. `clauses` is an `oilist` of the row's clauses, printed in their order or in
//! that of the keywords in `clauses(a b)`. `custom<Name>` needs no arguments.

use super::{Directive, dialects};
use crate::OpKind;
use crate::signature::{AttrField, PerOp, Signature};

pub(crate) enum Element {
    /// A keyword or punctuation.
    Literal(&'static str),
    /// Only for the printer: empty to leave out a space, or else a space or a line break.
    Whitespace(&'static str),
    Operands(Slots),
    Types(Slots),
    FunctionalType(Slots, Slots),
    Attr(&'static AttrField),
    Region(usize),
    Successor(usize),
    AttrDict {
        keyword: bool,
    },
    Custom(&'static Directive, Vec<&'static str>),
    /// The parser goes by the first element, and the printer by the anchor.
    Optional {
        then: Vec<Element>,
        anchor: usize,
        otherwise: Vec<Element>,
    },
    /// Clauses in any order, each starting with its keyword.
    Clauses(Vec<Vec<Element>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slots {
    /// A slot of the [`Signature`].
    One(usize),
    Operands,
    Results,
}

pub(crate) struct Format {
    /// Empty for an op that has only the generic form.
    pub(crate) elements: Vec<Element>,
    /// The attributes that stay out of `attr-dict`.
    pub(crate) named_attrs: Vec<&'static str>,
}

pub(crate) fn of(kind: OpKind) -> &'static Format {
    static COMPILED: PerOp<Format> = PerOp::new();
    COMPILED.get(kind, || {
        let mut compiler = Compiler {
            kind,
            signature: kind.signature(),
            rest: kind.def().format,
            named_attrs: Vec::new(),
        };
        let (elements, _) = compiler.sequence();
        assert!(
            compiler.rest.is_empty(),
            "the format of {kind:?} goes wrong at `{}`",
            compiler.rest
        );
        Format {
            elements,
            named_attrs: compiler.named_attrs,
        }
    })
}

struct Compiler {
    kind: OpKind,
    signature: &'static Signature,
    rest: &'static str,
    named_attrs: Vec<&'static str>,
}

impl Compiler {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn expect(&mut self, token: &str) {
        assert!(
            self.eat(token),
            "the format of {:?} lacks `{token}` at `{}`",
            self.kind,
            self.rest
        );
    }

    fn word(&mut self) -> &'static str {
        let text = self.rest.trim_start();
        let end = text
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
            .unwrap_or(text.len());
        self.rest = &text[end..];
        &text[..end]
    }

    /// The elements up to a `)` or `|`, and the position of the one marked `^`.
    fn sequence(&mut self) -> (Vec<Element>, usize) {
        let mut elements = Vec::new();
        let mut anchor = 0;
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || self.rest.starts_with([')', '|']) {
                return (elements, anchor);
            }
            let position = elements.len();
            if self.eat("typed(") {
                let slots = self.slots();
                self.expect(")");
                elements.extend([
                    Element::Operands(slots),
                    Element::Literal(":"),
                    Element::Types(slots),
                ]);
            } else {
                elements.push(self.element());
            }
            if self.eat("^") {
                anchor = position;
            }
        }
    }

    fn element(&mut self) -> Element {
        if self.eat("`") {
            let (text, rest) = self.rest.split_once('`').expect("a literal is closed");
            self.rest = rest;
            return if text.trim().is_empty() {
                Element::Whitespace(text)
            } else {
                Element::Literal(text)
            };
        }
        if self.eat("$") {
            return self.variable();
        }
        if self.eat("(") {
            return self.optional();
        }
        match self.word() {
            "attr-dict" => Element::AttrDict { keyword: false },
            "attr-dict-with-keyword" => Element::AttrDict { keyword: true },
            "operands" => Element::Operands(Slots::Operands),
            "type" => self.parenthesized(|this| Element::Types(this.slots())),
            "functional-type" => self.parenthesized(|this| {
                let inputs = this.slots();
                this.expect(",");
                Element::FunctionalType(inputs, this.slots())
            }),
            "oilist" => self.parenthesized(|this| Element::Clauses(this.alternatives())),
            "clauses" => self.row_clauses(),
            "custom" => self.custom(),
            word => panic!(
                "the format of {:?} goes wrong at `{word}{}`",
                self.kind, self.rest
            ),
        }
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.expect("(");
        let compiled = inside(self);
        self.expect(")");
        compiled
    }

    fn variable(&mut self) -> Element {
        let name = self.word();
        let signature = self.signature;
        if let Some(field) = signature.attr(name) {
            self.named_attrs.push(name);
            return Element::Attr(field);
        }
        (signature
            .slot(name)
            .map(|slot| Element::Operands(Slots::One(slot))))
        .or_else(|| {
            signature
                .regions
                .iter()
                .position(|field| field.name == name)
                .map(Element::Region)
        })
        .or_else(|| {
            signature
                .successors
                .iter()
                .position(|field| field.0 == name)
                .map(Element::Successor)
        })
        .unwrap_or_else(|| panic!("{:?} has no field `{name}`", self.kind))
    }

    fn slots(&mut self) -> Slots {
        match (self.eat("$"), self.word()) {
            (false, "operands") => Slots::Operands,
            (false, "results") => Slots::Results,
            (_, name) => Slots::One(
                self.signature
                    .slot(name)
                    .unwrap_or_else(|| panic!("{:?} has no `{name}`", self.kind)),
            ),
        }
    }

    fn optional(&mut self) -> Element {
        let (then, anchor) = self.sequence();
        self.expect(")");
        let otherwise = if self.eat(":") {
            self.parenthesized(|this| this.sequence().0)
        } else {
            Vec::new()
        };
        self.expect("?");
        Element::Optional {
            then,
            anchor,
            otherwise,
        }
    }

    fn alternatives(&mut self) -> Vec<Vec<Element>> {
        let mut clauses = vec![self.sequence().0];
        while self.eat("|") {
            clauses.push(self.sequence().0);
        }
        clauses
    }

    fn row_clauses(&mut self) -> Element {
        let (order, rest) = self
            .rest
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'))
            .unwrap_or(("", self.rest));
        let mut clauses = Vec::new();
        for clause in self
            .kind
            .def()
            .clauses
            .iter()
            .filter(|clause| !clause.format.is_empty())
        {
            self.rest = clause.format;
            clauses.extend(self.alternatives());
        }
        self.rest = rest;
        clauses.sort_by_key(|clause| {
            order.split_whitespace().position(
                |keyword| matches!(clause[0], Element::Literal(first) if first == keyword),
            )
        });
        Element::Clauses(clauses)
    }

    fn custom(&mut self) -> Element {
        self.expect("<");
        let name = self.word();
        self.expect(">");
        let directive = dialects()
            .flat_map(|dialect| dialect.directives)
            .find(|directive| directive.name == name);
        let mut arguments = Vec::new();
        if self.rest.starts_with('(') {
            while self.eat(if arguments.is_empty() { "(" } else { "," }) {
                let of_type = self.eat("type(");
                self.expect("$");
                arguments.push(self.word());
                if of_type {
                    self.expect(")");
                }
            }
            self.expect(")");
        }
        self.named_attrs.extend(
            arguments
                .iter()
                .filter(|name| self.signature.attr(name).is_some()),
        );
        Element::Custom(
            directive.unwrap_or_else(|| panic!("there is no directive `{name}`")),
            arguments,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Crosses off the fields that `elements` cover. A directive without arguments may cover any.
    fn cross_off(elements: &[Element], signature: &Signature, left: &mut Vec<&str>) {
        for element in elements {
            let covered: Vec<&str> = match element {
                Element::Operands(Slots::One(slot)) => vec![signature.field(*slot).name],
                Element::Operands(_) => signature.operands.iter().map(|field| field.name).collect(),
                Element::Attr(field) => vec![field.name],
                Element::AttrDict { .. } => {
                    signature.attrs.iter().map(|field| field.name).collect()
                }
                Element::Region(index) => vec![signature.regions[*index].name],
                Element::Successor(index) => vec![signature.successors[*index].0],
                Element::Custom(_, arguments) if arguments.is_empty() => left.clone(),
                Element::Custom(_, arguments) => arguments.clone(),
                _ => Vec::new(),
            };
            left.retain(|name| !covered.contains(name));
            match element {
                Element::Optional { then, .. } => cross_off(then, signature, left),
                Element::Clauses(clauses) => {
                    for clause in clauses {
                        cross_off(clause, signature, left);
                    }
                }
                _ => {}
            }
        }
    }

    #[test]
    fn every_row_compiles_and_its_format_covers_all_fields() {
        for kind in OpKind::all() {
            let signature = kind.signature();
            let elements = &of(kind).elements;
            let mut left: Vec<_> = signature.operands.iter().map(|field| field.name).collect();
            left.extend(signature.attrs.iter().map(|field| field.name));
            left.extend(signature.regions.iter().map(|field| field.name));
            left.extend(signature.successors.iter().map(|field| field.0));
            cross_off(elements, signature, &mut left);
            assert!(
                elements.is_empty() || left.is_empty(),
                "the format of {kind:?} lacks {left:?}"
            );
            assert!(
                kind.def()
                    .accesses
                    .iter()
                    .all(|access| signature.slot(access.1).is_some()),
                "{kind:?}"
            );
        }
    }

    #[test]
    fn no_two_directives_share_a_name() {
        let mut names: Vec<_> = dialects()
            .flat_map(|dialect| dialect.directives)
            .map(|directive| directive.name)
            .collect();
        names.sort_unstable();
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
