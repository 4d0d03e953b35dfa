//! Ops, blocks and regions.

use std::sync::LazyLock;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::parts::Blocks;
use super::{Argument, Parser};
use crate::attr::DYNAMIC;
use crate::dialects::{Dialect, builtin, llvm, vector};
use crate::signature::OPERAND_SEGMENTS;
use crate::syntax::format::{self, Slots};
use crate::{Attr, Block, Diagnostic, Loc, NewOp, Op, OpKind, Position, Result, Traits, syntax};

/// The most results that one name may stand for.
const MAX_RESULTS: u32 = 1 << 16;

/// The ops that MLIR input may hold.
fn input_ops() -> impl Iterator<Item = OpKind> {
    // Front ends for C start each variable with it.
    OpKind::all()
        .filter(|&kind| kind != builtin::UNREGISTERED && !kind.dialect().is_for_fortran())
        .chain([llvm::UNDEF])
}

static FIR_OPS: LazyLock<FxHashMap<&str, OpKind>> = LazyLock::new(|| {
    OpKind::all()
        .filter(|kind| kind.dialect().is_for_fortran())
        .map(|kind| (kind.name(), kind))
        .collect()
});

/// Builtin and func ops are also there without their prefix.
static OPS: LazyLock<FxHashMap<&str, OpKind>> = LazyLock::new(|| {
    let bare =
        input_ops().filter(|kind| matches!(kind.dialect(), Dialect::Builtin | Dialect::Func));
    let mut ops = FxHashMap::with_capacity_and_hasher(input_ops().count(), FxBuildHasher);
    ops.extend(
        input_ops()
            .map(|kind| (kind.name(), kind))
            .chain(bare.map(|kind| (split_name(kind.name()).1, kind))),
    );
    ops
});

/// Ops of older releases, and what took their place. Where only the name changed, the old one is
/// still read.
const RENAMED: [(&str, &str); 4] = [
    ("bufferization.to_memref", "bufferization.to_buffer"),
    ("arith.maxf", "arith.maximumf"),
    ("arith.minf", "arith.minimumf"),
    ("math.abs", "math.absf"),
];
const REPLACED: [(&str, &str); 8] = [
    (
        "linalg.matmul_transpose_a",
        "linalg.matmul indexing_maps = [..]",
    ),
    (
        "linalg.matmul_transpose_b",
        "linalg.matmul indexing_maps = [..]",
    ),
    ("linalg.elemwise_unary", "linalg.elementwise"),
    ("linalg.elemwise_binary", "linalg.elementwise"),
    ("tensor.pack", "linalg.pack"),
    ("tensor.unpack", "linalg.unpack"),
    ("vector.splat", "vector.broadcast"),
    ("scf.foreach_thread", "scf.forall"),
];
/// These have a syntax of their own, which is read too.
const ELEMENT_ACCESSES: [(&str, OpKind); 2] = [
    ("vector.extractelement", vector::EXTRACT),
    ("vector.insertelement", vector::INSERT),
];

fn split_name(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or(("", name))
}

fn op_named(name: &str) -> Option<OpKind> {
    let renamed = || {
        OPS.get(
            syntax::dialects()
                .find_map(|dialect| (dialect.rename_op)(name))?
                .as_str(),
        )
    };
    OPS.get(name)
        .or_else(|| OPS.get(RENAMED.iter().find(|names| names.0 == name)?.1))
        .or_else(renamed)
        .copied()
}

fn is_known_dialect(prefix: &str) -> bool {
    Dialect::ALL
        .iter()
        .any(|dialect| !dialect.is_for_fortran() && split_name(dialect.ops()[0].name).0 == prefix)
}

/// How to turn the dialect of a framework into one that we read.
fn conversion_help(prefix: &str) -> Option<&'static str> {
    match prefix {
        "tosa" => Some(
            "convert it to linalg with `mlir-opt FILE --tosa-to-linalg-pipeline --tosa-to-arith \
             --tosa-to-tensor --tosa-to-scf --canonicalize`",
        ),
        "stablehlo" | "chlo" | "vhlo" => Some(
            "convert it to linalg with `iree-opt FILE \
             --iree-stablehlo-input-transformation-pipeline`, from `pip install \
             iree-base-compiler`",
        ),
        "torch" => Some(
            "convert it to linalg with `iree-opt FILE --torch-function-to-torch-backend-pipeline \
             --torch-backend-to-linalg-on-tensors-backend-pipeline`, from `pip install \
             iree-base-compiler`; if it comes from ONNX, the first flag is \
             `--torch-onnx-to-torch-backend-pipeline`",
        ),
        _ => None,
    }
}

#[cold]
fn unknown_op(name: &str, loc: Loc, generic: bool) -> Diagnostic {
    let (prefix, _) = split_name(name);
    let error = Diagnostic::new(
        loc,
        format!(
            "{}op '{name}' is unknown",
            if generic { "" } else { "custom " }
        ),
    );
    if let Some((_, successor)) = REPLACED.iter().find(|names| names.0 == name) {
        return error.with_help(format!(
            "it is from an older MLIR, and is now '{successor}'"
        ));
    }
    if let Some(help) = conversion_help(prefix) {
        return error.with_help(help);
    }
    let suggested = error
        .clone()
        .with_suggestion(name, input_ops().map(OpKind::name));
    match prefix {
        _ if prefix.is_empty() || is_known_dialect(prefix) || suggested.help.is_some() => suggested,
        _ if generic => error.with_help(
            "`gangplank opt --allow-unregistered-dialect` keeps ops of \
            other dialects",
        ),
        _ => error.with_help(format!("Gangplank does not read the '{prefix}' dialect")),
    }
}

impl<'a> Parser<'a> {
    /// An op with the names of its results, appended to `block`.
    pub(super) fn operation(&mut self, block: Block) -> Result<Op> {
        let mut names = SmallVec::<[(&'a str, Loc, u32); 2]>::new();
        while self.at_operand() {
            let loc = self.loc();
            let name = self.prefixed(b'%', "an SSA name")?;
            let count = if self.eat(":") { self.integer()? } else { 1 };
            if !(1..=MAX_RESULTS).contains(&count) {
                return Err(Diagnostic::new(
                    loc,
                    format!("a name stands for 1 to {MAX_RESULTS} results"),
                ));
            }
            names.push((name, loc, count));
            if !self.eat(",") {
                self.expect("=")?;
                break;
            }
        }
        let named = names.iter().map(|name| name.2 as usize).sum();
        if named > MAX_RESULTS as usize {
            return Err(self.error(format!("an op may have at most {MAX_RESULTS} results")));
        }
        let op = self.unnamed_operation(named)?;
        self.ir.place(op, Position::End(block));
        self.bind_results(op, &names, named)?;
        Ok(op)
    }

    /// Whether the SSA names that come next are an op's results.
    pub(crate) fn at_results(&self) -> bool {
        let mut ahead = self.lexer;
        while ahead.prefixed(b'%', "an SSA name").is_ok() {
            if ahead.eat(":") {
                return ahead.at_integer();
            }
            ahead.eat(",");
        }
        ahead.at("=")
    }

    fn bind_results(&mut self, op: Op, names: &[(&'a str, Loc, u32)], named: usize) -> Result<()> {
        let count = self.ir.results(op).len();
        let mut next = 0;
        if named != 0 && named != count {
            return Err(self.ir.op_error(
                op,
                format_args!("defines {count} results but was provided {named} to bind"),
            ));
        }
        for &(name, loc, count) in names {
            self.define(name, loc, self.ir.result_at(op, next), count)?;
            next += count as usize;
        }
        Ok(())
    }

    fn unnamed_operation(&mut self, named_results: usize) -> Result<Op> {
        let outer = std::mem::replace(&mut self.op, self.spare_parts.pop().unwrap_or_default());
        (self.op.loc, self.op.named_results) = (self.loc(), named_results);
        let op = if self.at("\"") {
            self.generic_op()
        } else {
            self.custom_op()
        }?;
        self.spare_parts
            .push(std::mem::replace(&mut self.op, outer));
        let loc = self.ir.loc(op);
        let location = self.location()?;
        if !location.is_empty() {
            self.ir
                .side_text_mut()
                .op_locations
                .insert(loc, location.into());
        }
        Ok(op)
    }

    /// The name of an op, with nothing of the op after it.
    pub(crate) fn op_name(&mut self) -> Result<OpKind> {
        let loc = self.loc();
        let name = self.keyword()?;
        op_named(name).ok_or_else(|| unknown_op(name, loc, false))
    }

    fn custom_op(&mut self) -> Result<Op> {
        let name = self
            .keyword()
            .map_err(|_| self.error("expected an operation"))?;
        if let Some(kind) = op_named(name) {
            self.op.kind = kind;
            match &format::of(kind).elements[..] {
                [] => return Err(self.op_error("has only the generic form")),
                elements => self.follow(elements)?,
            }
        } else {
            let older = ELEMENT_ACCESSES.iter().find(|older| older.0 == name);
            self.op.kind = older.ok_or_else(|| unknown_op(name, self.op.loc, false))?.1;
            self.older_element_access()?;
        }
        let mut new = NewOp::new(self.op.kind);
        self.assemble_custom(&mut new)?;
        Ok(self.create_op(new))
    }

    /// `%vector[%i : index] : type`, after `%value,` for an insertion.
    #[cold]
    fn older_element_access(&mut self) -> Result<()> {
        let inserts = self.op.kind == vector::INSERT;
        let (whole, element) = if inserts {
            ("dest", "valueToStore")
        } else {
            ("source", "result")
        };
        if inserts {
            self.read_operand(element)?;
            self.expect(",")?;
        }
        self.read_operand(whole)?;
        let position = self.delimited("[]", |p| {
            p.read_typed_operand("dynamic_position").map(|_| DYNAMIC)
        })?;
        self.set("static_position", Attr::i64_array(position));
        self.read_attr_dict(false)?;
        self.expect(":")?;
        let ty = self.read_type(whole)?;
        self.add_types(element, &[ty.element()]);
        Ok(())
    }

    fn generic_op(&mut self) -> Result<Op> {
        self.generic_head()?;
        if self.at("(") {
            self.delimited("()", |p| {
                p.region(None).map(|blocks| p.op.regions.push((0, blocks)))
            })?;
        }
        self.generic_tail()
    }

    fn generic_head(&mut self) -> Result<()> {
        let name = self.string()?;
        let known = if self.reads_fir
            && let Some(&kind) = FIR_OPS.get(&*name)
        {
            Some(kind)
        } else if name.contains('.') {
            op_named(&name)
        } else {
            None
        };
        self.op.kind = match known {
            Some(kind) => kind,
            None if self.allow_unregistered
                && !name.is_empty()
                && !is_known_dialect(split_name(&name).0) =>
            {
                self.set(builtin::NAME, Attr::string(&name));
                builtin::UNREGISTERED
            }
            None => return Err(unknown_op(&name, self.op.loc, true)),
        };
        self.within("()", |p| p.operands_into(Slots::Operands))?;
        if self.at("[") {
            self.op.successors = self.delimited("[]", Self::successor)?.into();
        }
        if self.at("<") && self.op.kind == builtin::UNREGISTERED {
            self.within("<>", Self::attr)
                .map(|properties| self.set(builtin::PROPERTIES, properties))?;
        } else if self.at("<") {
            self.within("<>", |p| p.read_attr_dict(false))?;
        }
        Ok(())
    }

    fn generic_tail(&mut self) -> Result<Op> {
        self.read_attr_dict(false)?;
        if self.op.kind.signature().segmented {
            let old_spelling = self
                .op
                .attrs
                .iter_mut()
                .filter(|attr| attr.0 == "operand_segment_sizes");
            for attr in old_spelling {
                attr.0 = OPERAND_SEGMENTS;
            }
        }
        self.expect(":")?;
        self.functional_type(Slots::Operands, Slots::Results)?;
        let mut new = NewOp::new(self.op.kind);
        self.assemble_generic(&mut new)?;
        Ok(self.create_op(new))
    }

    /// A region in custom syntax, for field number `field`. Its entry block takes the arguments
    /// that were [added](Self::add_argument), and a terminator that was left out is put in.
    pub fn read_region(&mut self, field: usize) -> Result<()> {
        self.custom_region(field, self.op.kind.signature().regions[field].single_block)
    }

    /// Like [`read_region`](Self::read_region), but `{}` is always a block.
    pub fn read_filled_region(&mut self, field: usize) -> Result<()> {
        self.custom_region(field, true)
    }

    fn custom_region(&mut self, field: usize, filled: bool) -> Result<()> {
        let kind = self.op.kind;
        let loc = self.op.loc;
        let arguments = std::mem::take(&mut self.op.arguments);
        let blocks = self.region((filled || !arguments.is_empty()).then_some(&arguments))?;
        if let (Some(terminator), Some(&last)) = (kind.def().terminator, blocks.last()) {
            self.ensure_terminator(last, terminator, loc);
        }
        self.op.regions.push((field, blocks));
        Ok(())
    }

    fn ensure_terminator(&mut self, block: Block, kind: OpKind, loc: Loc) {
        if self
            .ir
            .last_op(block)
            .is_some_and(|last| self.ir.has(last, Traits::TERMINATOR))
        {
            return;
        }
        let regions = kind
            .signature()
            .regions
            .iter()
            .filter(|field| !field.variadic)
            .count();
        let op = self.ir.create(NewOp::new(kind).regions(regions), loc);
        self.ir.place(op, Position::End(block));
        for region in self.ir.regions(op) {
            self.ir.add_block(region, &[]);
        }
    }

    /// `{ op }`: a region that holds one op, and a terminator that yields its results.
    pub(crate) fn read_wrapping_region(&mut self, field: usize) -> Result<()> {
        self.read_region(field)?;
        let block = self.op.regions.last().expect("a region was read").1[0];
        let terminator = self.ir.terminator(block);
        if let (Some(op), true) = (
            self.ir.previous_op(terminator),
            self.ir.loc(terminator) == self.op.loc,
        ) {
            let results: Vec<_> = self.ir.results(op).collect();
            self.ir.set_operands(terminator, &results);
        }
        Ok(())
    }

    /// With `arguments`, it has an entry block even if it is empty.
    fn region(&mut self, arguments: Option<&[Argument<'a>]>) -> Result<Blocks> {
        let opening = self.loc();
        self.expect("{")?;
        let scope = self.open_scope(self.op.kind.has(Traits::ISOLATED).then_some(self.op.loc));
        let mut blocks = Blocks::new();
        if arguments.is_some() || !self.at("}") {
            blocks.push(self.entry_block(arguments.unwrap_or_default())?);
        }
        self.nested(|p| {
            while !p.eat("}") {
                match p.peek() {
                    b'^' => blocks.push(p.block_header(None)?),
                    _ if p.at_end() => {
                        return Err(p.expected("'}'").with_note(opening, "to close this brace"));
                    }
                    _ => drop(p.operation(blocks[blocks.len() - 1])?),
                }
            }
            Ok(())
        })?;
        self.close_scope(scope)?;
        Ok(blocks)
    }

    fn entry_block(&mut self, arguments: &[Argument<'a>]) -> Result<Block> {
        let block = self.ir.create_block();
        match (self.at("^"), arguments) {
            (true, []) => self.block_header(Some(block)),
            (true, _) => {
                Err(self
                    .error("the op has already named this block's arguments, so it takes no label"))
            }
            (false, _) => arguments
                .iter()
                .try_for_each(|argument| self.bind_argument(block, argument))
                .map(|()| block),
        }
    }

    /// `^name(arguments):`.
    fn block_header(&mut self, entry: Option<Block>) -> Result<Block> {
        let block = self.define_block(entry)?;
        if self.at("(") {
            self.delimited("()", |p| {
                p.typed_argument()
                    .and_then(|argument| p.bind_argument(block, &argument))
            })?;
        }
        self.expect(":").map(|()| block)
    }

    fn bind_argument(&mut self, block: Block, argument: &Argument<'a>) -> Result<()> {
        let value = self.ir.add_argument(block, argument.ty);
        if !argument.location.is_empty() {
            self.ir
                .argument_locations
                .insert(value, argument.location.into());
        }
        self.define(argument.name, argument.loc, value, 1)
    }

    /// The `loc(..)` that is next, or an empty string.
    pub(crate) fn location(&mut self) -> Result<&'a str> {
        let start = self.loc();
        if self.eat("loc") {
            if !self.at("(") {
                return Err(self.expected("'('"));
            }
            self.skip_brackets()?;
        }
        Ok(self.since(start))
    }
}
