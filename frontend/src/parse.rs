//! From MLIR text to IR.
//!
//! The parser reads straight from the bytes, since shapes like `4x?xf32` have no fixed tokens. It
//! stops at the first error. Its methods are public for the dialects' hand-written syntax.

mod affine;
mod attrs;
mod elements;
mod format;
mod lexer;
mod names;
mod ops;
mod origin;
mod parts;
mod top_level;
mod types;

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use self::affine::OperandScope;
pub use self::lexer::Lexer;
pub(crate) use self::lexer::{continues_identifier, continues_suffix};
use self::names::Names;
pub use self::names::{Argument, Operand};
pub use self::origin::{Origin, origin};
use self::parts::Parts;
use self::top_level::Aliases;
use crate::resource::Resource;
use crate::{Diagnostic, Ir, Loc, Module, Result, Source, Type};

/// How deep regions, types and attributes may nest, all counted together. Everything that recurses
/// over the IR relies on it.
pub const MAX_NESTING: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    /// Keeps ops of dialects that we don't know, if they are in generic form.
    pub allow_unregistered: bool,
    /// The bytes to read, if not all. Locations still count from the start of the source.
    pub range: Option<Range<usize>>,
}

/// For a guess at the size of the arena. It has a limit, since a large file may be mostly data.
const BYTES_PER_OP: usize = 32;
const MOST_RESERVED_OPS: usize = 1 << 21;

/// Reads a module, without verifying it. Anything but a single `module` is wrapped in one.
pub fn parse(source: &Source, options: &ParseOptions) -> Result<Module> {
    read(source, options, false)
}

/// Reads flang's output, and checks each op of the [`fir`](crate::dialects::fir) and `llvm` tables
/// against its row. The rest is not verified, since flang's types and maps follow rules of their
/// own.
pub fn parse_fir(source: &Source) -> Result<Module> {
    let module = read(
        source,
        &ParseOptions {
            allow_unregistered: true,
            range: None,
        },
        true,
    )?;
    crate::verify::verify_fir(&module.ir, module.root).map(|()| module)
}

fn read(source: &Source, options: &ParseOptions, reads_fir: bool) -> Result<Module> {
    let text = source.text();
    let range = options.range.clone().unwrap_or(0..text.len());
    if text.len() >= Loc::UNKNOWN.0 as usize {
        return Err(Diagnostic::new(
            Loc::UNKNOWN,
            "the input is larger than the limit of 4 GiB",
        ));
    }
    refuse_bytecode(text.as_bytes())?;
    let mut parser = Parser::new("");
    parser
        .ir
        .reserve((range.len() / BYTES_PER_OP).min(MOST_RESERVED_OPS));
    parser.lexer = Lexer::new(&text[..range.end], range.start);
    parser.allow_unregistered = options.allow_unregistered;
    parser.reads_fir = reads_fir;
    parser.module()
}

/// MLIR's bytecode is not UTF-8, so whoever reads a file calls this before decoding it.
pub fn refuse_bytecode(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"ML\xefR") || bytes.starts_with("ML\u{fffd}R".as_bytes()) {
        let error = Diagnostic::new(
            Loc::UNKNOWN,
            "this is MLIR bytecode, and Gangplank reads only text",
        );
        return Err(error.with_help("convert it with `mlir-opt FILE.mlirbc -o FILE.mlir`"));
    }
    Ok(())
}

/// It derefs to its [`Lexer`].
pub struct Parser<'a> {
    lexer: Lexer<'a>,
    ir: Ir,
    allow_unregistered: bool,
    reads_fir: bool,
    depth: usize,
    aliases: Aliases<'a>,
    resources: FxHashMap<String, Arc<Resource>>,
    names: Names<'a>,
    /// Shaped types by their text.
    types: FxHashMap<&'a str, Type>,
    /// The op being read.
    op: Parts<'a>,
    /// Buffers for the ops inside it.
    spare_parts: Vec<Parts<'a>>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            lexer: Lexer::new(text, 0),
            ir: Ir::default(),
            allow_unregistered: false,
            reads_fir: false,
            depth: 0,
            aliases: Aliases::default(),
            resources: FxHashMap::default(),
            names: Names::default(),
            types: FxHashMap::default(),
            op: Parts::default(),
            spare_parts: Vec::new(),
        }
    }

    /// Runs `inside` one level deeper. All recursion goes through here.
    pub fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(self.depth + 1)?;
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    fn reach_depth(&mut self, depth: usize) -> Result<()> {
        self.aliases.deepest = self.aliases.deepest.max(depth);
        if depth > MAX_NESTING {
            return Err(self.error(format!(
                "the input nests deeper than the limit of {MAX_NESTING} levels"
            )));
        }
        Ok(())
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(item(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// Any number of items with commas between them, inside a pair of `brackets` such as `"()"`.
    pub fn delimited<T>(
        &mut self,
        brackets: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let items = self.separated(item)?;
        if self.eat(close) {
            Ok(items)
        } else {
            Err(self.expected(format_args!("',' or '{close}'")))
        }
    }

    /// One item inside a pair of `brackets`.
    pub fn within<T>(
        &mut self,
        brackets: &str,
        item: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        let item = item(self)?;
        self.expect(close)?;
        Ok(item)
    }
}

impl<'a> Deref for Parser<'a> {
    type Target = Lexer<'a>;

    fn deref(&self) -> &Lexer<'a> {
        &self.lexer
    }
}

impl DerefMut for Parser<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.lexer
    }
}
