//! From IR to MLIR text, with the names and layout that `mlir-opt` gives.

mod affine;
mod attrs;
mod floats;
mod format;
mod names;
mod resources;
mod tokens;
mod types;

use rustc_hash::FxHashMap;

pub(crate) use self::affine::Substituted;
pub use self::attrs::{Bare, Quoted, SymbolName};
pub(crate) use self::attrs::{BareCases, Dictionary};
use self::names::Names;
pub use self::types::{List, ResultTypes};
use crate::attr::NamedAttr;
use crate::dialects::builtin;
use crate::parse::continues_suffix;
use crate::signature::{OPERAND_SEGMENTS, RESULT_SEGMENTS};
use crate::{Block, Ir, Op, Region, Source, Traits, Type, Value, syntax};

#[derive(Clone, Debug, Default)]
pub struct PrintOptions {
    /// Custom syntax needs IR that the verifier accepts. The generic form can show any.
    pub generic: bool,
    /// Prints the `loc(..)` that the input gave for each op.
    pub debug_info: bool,
}

/// The text of `op`, with a final newline.
pub fn print(ir: &Ir, op: Op, options: &PrintOptions) -> String {
    Printer::run(ir, op, options, None)
}

/// Like [`print`], but with `debug_info`, an op that had no `loc(..)` is given its place in
/// `source`.
pub fn print_with_source(ir: &Ir, op: Op, options: &PrintOptions, source: &Source) -> String {
    Printer::run(ir, op, options, Some(source))
}

/// Gives the name that the text of `op` has for each value. It holds until ops are added or moved.
pub fn value_names(ir: &Ir, op: Op) -> impl Fn(&Ir, Value) -> String + use<> {
    let names = Names::assign(ir, op, false);
    move |ir, value| {
        let mut name = String::new();
        names.write_value(&mut name, ir, value);
        name
    }
}

/// Its methods are public for the dialects' hand-written syntax.
pub struct Printer<'a> {
    pub ir: &'a Ir,
    /// The op being printed.
    pub op: Op,
    options: &'a PrintOptions,
    source: Option<&'a Source>,
    names: Names,
    type_texts: FxHashMap<Type, String>,
    out: String,
    indent: usize,
    spacing: tokens::Spacing,
    /// The attributes of `op` that hand-written syntax has [taken](Self::take).
    taken: Vec<&'static str>,
    /// Whether the custom syntax of `op` has been [given up](Self::fall_back_to_generic).
    needs_generic: bool,
}

/// Whether a region's text starts with its entry block's label and arguments, or the op has shown
/// them already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Labelled,
    Bare,
}

impl<'a> Printer<'a> {
    fn run(ir: &'a Ir, op: Op, options: &'a PrintOptions, source: Option<&'a Source>) -> String {
        let names = Names::assign(ir, op, options.generic);
        let (type_texts, out, indent, spacing, taken, needs_generic) = Default::default();
        let mut printer = Self {
            ir,
            op,
            options,
            source,
            names,
            type_texts,
            out,
            indent,
            spacing,
            taken,
            needs_generic,
        };
        printer.operation(op, "builtin");
        printer.out.push('\n');
        printer.add_side_text(op);
        if ir.parent_op(op).is_none() {
            resources::write_used(&mut printer.out, ir, op);
        }
        printer.out
    }

    /// Puts the aliases that the text still refers to before it, and the resources after it.
    fn add_side_text(&mut self, op: Op) {
        let Some(side) = self.ir.side_text() else {
            return;
        };
        let mut used = vec![false; side.aliases.len()];
        let mut unscanned = vec![self.out.as_str()];
        while let Some(text) = unscanned.pop() {
            for start in memchr::memchr2_iter(b'#', b'!', text.as_bytes()) {
                let len = 1 + text[start + 1..]
                    .bytes()
                    .take_while(|&byte| continues_suffix(byte))
                    .count();
                if let Some((index, _, definition)) =
                    side.aliases.get_full(&text[start..start + len])
                    && !std::mem::replace(&mut used[index], true)
                {
                    unscanned.push(definition);
                }
            }
        }
        let definitions = side.aliases.values().zip(used).filter(|alias| alias.1);
        self.out.insert_str(
            0,
            &definitions
                .flat_map(|(text, _)| [text, "\n"])
                .collect::<String>(),
        );
        if self.ir.parent_op(op).is_none() {
            self.out
                .extend(side.resources.iter().flat_map(|text| ["\n", text, "\n"]));
        }
    }

    fn operation(&mut self, op: Op, default_dialect: &str) {
        let outer = (
            std::mem::replace(&mut self.op, op),
            std::mem::take(&mut self.taken),
        );
        self.result_names();
        if self.options.generic || !self.custom(default_dialect) {
            self.generic();
        }
        if self.options.debug_info {
            self.op_location();
        }
        (self.op, self.taken) = outer;
    }

    /// Prints nothing, and gives false, if the op has no custom syntax that can say all of it.
    fn custom(&mut self, default_dialect: &str) -> bool {
        let kind = self.ir.kind(self.op);
        let start = self.out.len();
        let elements = &syntax::format::of(kind).elements;
        let bare = kind
            .name()
            .split_once('.')
            .filter(|name| name.0 == default_dialect && !name.1.contains('.'));
        self.raw(bare.map_or(kind.name(), |name| name.1));
        self.follow(elements);
        let is_printed = !std::mem::take(&mut self.needs_generic) && !elements.is_empty();
        if !is_printed {
            self.out.truncate(start);
        }
        is_printed
    }

    /// For an op whose custom syntax `mlir-opt` would refuse, or read as another op. It must come
    /// before any region.
    pub fn fall_back_to_generic(&mut self) {
        self.needs_generic = true;
    }

    fn result_names(&mut self) {
        let mut results = self.ir.results(self.op);
        let count = results.len();
        if let Some(first) = results.next() {
            self.names.write_group(&mut self.out, first);
            if count > 1 {
                self.raw(format_args!(":{count}"));
            }
            self.text(" = ");
        }
    }

    fn op_location(&mut self) {
        let loc = self.ir.loc(self.op);
        let place = self
            .source
            .and_then(|source| Some((Quoted(source.file_at(loc).1), source.line_column(loc)?)));
        match (
            self.ir
                .side_text()
                .and_then(|side| side.op_locations.get(&loc)),
            place,
        ) {
            (Some(written), _) => self.item(written),
            (None, Some((file, (line, column)))) => {
                self.item(format_args!("loc({file}:{line}:{column})"))
            }
            (None, None) => self.item("loc(unknown)"),
        }
    }

    fn generic(&mut self) {
        let ir = self.ir;
        let op = self.op;
        match ir.kind(op) {
            builtin::UNREGISTERED => self.raw(Quoted(ir.name(op))),
            kind => self.out.extend(["\"", kind.name(), "\""]),
        }
        self.text("(");
        self.values(ir.operands(op));
        self.text(")");
        if !ir.successors(op).is_empty() {
            self.delimited("[]", ir.successors(op), |p, &block| p.successor(block));
        }
        let (properties, others) = self.split_attrs();
        match ir.attr(op, builtin::PROPERTIES) {
            Some(properties) => self.item(format_args!("<{properties}>")),
            None if properties.is_empty() => {}
            None => self.item(format_args!("<{}>", Dictionary(&properties))),
        }
        if ir.regions(op).len() != 0 {
            self.space();
            self.delimited("()", ir.regions(op), |p, region| {
                p.blocks(region, Entry::Labelled, true)
            });
        }
        if !others.is_empty() {
            self.item(Dictionary(&others));
        }
        self.space();
        self.text(": (");
        self.types_of(ir.operands(op));
        self.text(") -> ");
        let results = ir.results(op).map(|result| ir.ty(result));
        let is_bare = results.len() == 1 && results.clone().all(|ty| ty.as_function().is_none());
        self.text(if is_bare { "" } else { "(" });
        self.separated(results, Self::ty);
        self.text(if is_bare { "" } else { ")" });
    }

    /// The attributes of the row, with their defaults, and the others. Both are sorted.
    fn split_attrs(&self) -> (Vec<NamedAttr>, Vec<NamedAttr>) {
        let signature = self.ir.kind(self.op).signature();
        let absent = signature
            .attrs
            .iter()
            .filter(|field| self.ir.attr(self.op, field.name).is_none());
        let defaults = absent.filter_map(|field| Some((field.name, field.default.clone()?)));
        let given = self
            .ir
            .attrs(self.op)
            .iter()
            .filter(|attr| !attr.0.starts_with('\0'))
            .cloned();
        let (mut properties, mut others): (Vec<_>, Vec<_>) = defaults
            .chain(given)
            .partition(|&(name, _)| signature.attr(name).is_some() || self.is_segment_sizes(name));
        properties.sort_by_key(|attr| attr.0);
        others.sort_by_key(|attr| attr.0);
        (properties, others)
    }

    fn is_segment_sizes(&self, name: &str) -> bool {
        let signature = self.ir.kind(self.op).signature();
        signature.segmented && name == OPERAND_SEGMENTS
            || signature.segmented_results && name == RESULT_SEGMENTS
    }

    /// The op's region number `index`, in custom syntax.
    pub fn region(&mut self, index: usize, entry: Entry) {
        if !self.needs_generic {
            self.blocks(self.ir.region(self.op, index), entry, false);
        }
    }

    fn blocks(&mut self, region: Region, entry: Entry, generic: bool) {
        let ir = self.ir;
        let default_dialect = ir.kind(self.op).def().default_dialect;
        self.item("{");
        for (index, &block) in ir.blocks(region).iter().enumerate() {
            let needs_label =
                !ir.arguments(block).is_empty() || generic && ir.first_op(block).is_none();
            if index > 0 || entry == Entry::Labelled && needs_label {
                self.block_header(block);
            }
            self.indent += 2;
            for op in ir.ops(block) {
                if generic || ir.blocks(region).len() > 1 || !self.is_implied(op) {
                    self.newline();
                    self.operation(op, default_dialect);
                }
            }
            self.indent -= 2;
        }
        self.newline();
        self.text("}");
    }

    /// Whether the parser would put this terminator back.
    fn is_implied(&self, op: Op) -> bool {
        let ir = self.ir;
        ir.kind(self.op).def().terminator == Some(ir.kind(op))
            && !ir.has(self.op, Traits::SHOWS_TERMINATOR)
            && ir.operands(op).is_empty()
            && ir.attrs(op).is_empty()
            && ir.children(op).next().is_none()
    }

    fn block_header(&mut self, block: Block) {
        self.newline();
        self.successor(block);
        if !self.ir.arguments(block).is_empty() {
            self.delimited("()", self.ir.arguments(block), |p, &argument| {
                p.typed_argument(argument, ":", &[])
            });
        }
        self.raw(":");
    }

    /// `%name: type {attrs} loc(..)`, with the given `colon`.
    pub fn typed_argument(&mut self, argument: Value, colon: &str, attrs: &[NamedAttr]) {
        self.value(argument);
        self.raw(colon);
        self.ty(self.ir.ty(argument));
        if !attrs.is_empty() {
            self.item(Dictionary(attrs));
        }
        if self.options.debug_info
            && let Some(location) = self.ir.argument_locations.get(&argument)
        {
            self.item(location);
        }
    }

    /// The attributes that the op's syntax has no place for.
    pub fn attr_dict(&mut self, keyword: bool) {
        let kind = self.ir.kind(self.op);
        let named = &syntax::format::of(kind).named_attrs;
        let is_left = |(name, value): &&NamedAttr| {
            let is_default = kind
                .signature()
                .attr(name)
                .is_some_and(|field| field.default.as_ref() == Some(value));
            !(is_default
                || named.contains(name)
                || self.taken.contains(name)
                || self.is_segment_sizes(name))
        };
        let mut attrs: Vec<_> = self
            .ir
            .attrs(self.op)
            .iter()
            .filter(is_left)
            .cloned()
            .collect();
        attrs.sort_by_key(|attr| attr.0);
        if !attrs.is_empty() {
            self.raw(if keyword { " attributes" } else { "" });
            self.item(Dictionary(&attrs));
        }
    }
}
