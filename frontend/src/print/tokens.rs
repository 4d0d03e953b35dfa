//! Writing pieces of an op, with MLIR's rules for the spaces between them.

use std::fmt::{Display, Write};

use super::{Bare, Printer};
use crate::{Attr, Block, Type, Value};

/// What was written last.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Spacing {
    /// A keyword, value, type or attribute: an opening bracket follows it without a space.
    #[default]
    Word,
    Punctuation,
    /// Something that no space follows.
    Glued,
}

impl<'a> Printer<'a> {
    /// Writes `text` without a space before it.
    pub fn raw(&mut self, text: impl Display) {
        write!(self.out, "{text}").expect("a string takes any text");
        self.note_spacing();
    }

    /// [`raw`](Self::raw) without the cost of formatting.
    #[inline]
    pub(super) fn text(&mut self, text: &str) {
        self.out.push_str(text);
        self.note_spacing();
    }

    fn note_spacing(&mut self) {
        let opens = matches!(
            self.out.as_bytes().last(),
            Some(b' ' | b'(' | b'[' | b'<' | b'{')
        );
        self.spacing = if opens { Spacing::Glued } else { Spacing::Word };
    }

    /// Leaves out the next space.
    pub fn glue(&mut self) {
        self.spacing = Spacing::Glued;
    }

    /// A space, unless something else has just opened or left one.
    pub fn space(&mut self) {
        if self.spacing != Spacing::Glued {
            self.text(" ");
        }
    }

    pub fn newline(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.indent / 2));
        self.glue();
    }

    /// A keyword, type, attribute or anything else that a space sets apart.
    pub fn item(&mut self, text: impl Display) {
        self.space();
        self.raw(text);
    }

    /// A keyword or punctuation.
    pub fn token(&mut self, token: &str) {
        match token {
            ")" | "]" | "}" | ">" | "," => self.text(token),
            "(" | "[" | "{" | "<" if self.spacing == Spacing::Word => self.text(token),
            _ => self.item(token),
        }
        if self.spacing == Spacing::Word && !token.starts_with(|c: char| c.is_ascii_alphabetic()) {
            self.spacing = Spacing::Punctuation;
        }
    }

    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.token(",");
            }
            print(self, item);
        }
    }

    /// Items with commas between them, inside a pair of `brackets` such as `"()"`.
    pub fn delimited<T>(
        &mut self,
        brackets: &str,
        items: impl IntoIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        let (open, close) = brackets.split_at(1);
        self.token(open);
        self.separated(items, print);
        self.token(close);
    }

    pub fn value(&mut self, value: Value) {
        self.space();
        self.names.write_value(&mut self.out, self.ir, value);
        self.spacing = Spacing::Word;
    }

    pub(crate) fn value_name(&self, value: Value) -> String {
        let mut name = String::new();
        self.names.write_value(&mut name, self.ir, value);
        name
    }

    pub fn values(&mut self, values: &[Value]) {
        self.separated(values, |p, &value| p.value(value));
    }

    pub fn values_in(&mut self, brackets: &str, values: &[Value]) {
        self.delimited(brackets, values, |p, &value| p.value(value));
    }

    pub fn types_of(&mut self, values: &[Value]) {
        self.separated(values, |p, &value| p.ty(p.ir.ty(value)));
    }

    /// A program has few types and mentions them often, so each is spelled once.
    pub(super) fn ty(&mut self, ty: Type) {
        self.space();
        self.out
            .push_str(self.type_texts.entry(ty).or_insert_with(|| ty.to_string()));
        self.note_spacing();
    }

    /// `%x, %y : type, type`.
    pub fn values_and_types(&mut self, values: &[Value]) {
        self.values(values);
        self.token(":");
        self.types_of(values);
    }

    /// `%x : type, %y : type`.
    pub fn typed_values(&mut self, values: &[Value]) {
        self.separated(values, |p, &value| p.values_and_types(&[value]));
    }

    pub fn successor(&mut self, block: Block) {
        self.item(format_args!("^bb{}", self.names.block_number(block)));
    }

    /// The op's operands in the named field.
    pub fn group(&self, field: &str) -> &'a [Value] {
        self.ir.operand_group(self.op, field)
    }

    /// An attribute of the op, which then stays out of its `attr-dict`.
    pub fn take(&mut self, name: &'static str) -> Option<&'a Attr> {
        self.taken.push(name);
        self.ir.attr(self.op, name)
    }

    /// The items of an array attribute, or none if it is absent.
    pub fn take_list(&mut self, name: &'static str) -> &'a [Attr] {
        self.take(name).and_then(Attr::as_array).unwrap_or_default()
    }

    /// The values of an `array<..>` attribute, or none if it is absent.
    pub fn take_ints(&mut self, name: &'static str) -> &'a [i64] {
        self.take(name)
            .and_then(Attr::as_dense_array)
            .unwrap_or_default()
    }

    /// An attribute of the row, or its default, in custom syntax.
    pub fn attr(&mut self, name: &'static str) {
        let field = self
            .ir
            .kind(self.op)
            .signature()
            .attr(name)
            .expect("the row has this attribute");
        if let Some(value) = self
            .take(name)
            .or(field.default.as_ref())
            .filter(|&value| *value != Attr::Unit)
        {
            self.item(Bare(&field.kind, value));
        }
    }
}
