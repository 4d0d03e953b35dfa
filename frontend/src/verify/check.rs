//! What a rule is given.

use std::cell::RefCell;
use std::fmt::Display;

use crate::affine::AffineMap;
use crate::attr::DYNAMIC;
use crate::dialects::ub;
use crate::ir::SymbolTable;
use crate::print::List;
use crate::types::{MemRefType, VectorType};
use crate::{Attr, Block, Diagnostic, Ir, Op, OpKind, Result, Type, Value};

/// A sequence of types that can be both compared and shown.
pub trait Types: IntoIterator<Item = Type> + Clone {}
impl<T: IntoIterator<Item = Type> + Clone> Types for T {}

/// An op that has the parts of its row. The accessors panic when asked for anything that the row
/// doesn't promise.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub ir: &'a Ir,
    pub op: Op,
    pub(super) symbols: &'a RefCell<SymbolTable>,
}

impl<'a> Check<'a> {
    pub fn kind(&self) -> OpKind {
        self.ir.kind(self.op)
    }

    /// A check of another op in the same IR.
    pub fn at(&self, op: Op) -> Self {
        Self { op, ..*self }
    }

    #[cold]
    pub fn error(&self, message: impl Display) -> Diagnostic {
        self.ir.op_error(self.op, message)
    }

    /// Fails with a message about the op, unless the condition holds.
    pub fn require(&self, holds: bool, message: impl Display) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(self.error(message))
        }
    }

    pub fn operands(&self) -> &'a [Value] {
        self.ir.operands(self.op)
    }

    pub fn has_field(&self, field: &str) -> bool {
        self.kind().signature().slot(field).is_some()
    }

    pub fn group(&self, field: &str) -> &'a [Value] {
        self.ir.operand_group(self.op, field)
    }

    /// The type of an operand or result.
    pub fn ty(&self, field: &str) -> Type {
        self.ir.field_type(self.op, field)
    }

    pub fn memref(&self, field: &str) -> &'static MemRefType {
        self.ty(field)
            .as_memref()
            .expect("the row asks for a ranked memref")
    }

    pub fn vector(&self, field: &str) -> &'static VectorType {
        self.ty(field)
            .as_vector()
            .expect("the row asks for a vector")
    }

    pub fn attr(&self, name: &str) -> Option<&'a Attr> {
        self.ir.attr(self.op, name)
    }

    /// The values of an `array<..>`, or none if it is absent.
    pub fn ints(&self, name: &str) -> &'a [i64] {
        self.attr(name)
            .and_then(Attr::as_dense_array)
            .unwrap_or_default()
    }

    /// The items of an array, or none if it is absent.
    pub fn list(&self, name: &str) -> &'a [Attr] {
        self.attr(name).and_then(Attr::as_array).unwrap_or_default()
    }

    /// The values of an array of integers.
    pub fn int_list(&self, name: &str) -> Vec<i64> {
        self.list(name).iter().filter_map(Attr::as_int).collect()
    }

    pub fn map(&self, name: &str) -> &'a AffineMap {
        self.attr(name)
            .and_then(Attr::as_affine_map)
            .expect("the row asks for a map")
    }

    pub fn types<'v>(
        &self,
        values: &'v [Value],
    ) -> impl ExactSizeIterator<Item = Type> + Clone + use<'a, 'v> {
        let ir = self.ir;
        values.iter().map(move |&value| ir.ty(value))
    }

    pub fn result_types(&self) -> impl ExactSizeIterator<Item = Type> + Clone + use<'a> {
        let ir = self.ir;
        ir.results(self.op).map(move |result| ir.ty(result))
    }

    pub fn entry(&self, region: usize) -> Option<Block> {
        self.ir.entry(self.ir.region(self.op, region))
    }

    /// The arguments of a region's entry block, or none if it is empty.
    pub fn arguments(&self, region: usize) -> &'a [Value] {
        self.entry(region)
            .map_or(&[], |entry| self.ir.arguments(entry))
    }

    /// What `reference` names, which must be an op of one of these `kinds`.
    pub fn symbol(&self, reference: &Attr, kinds: &[OpKind]) -> Result<Op> {
        let found = self
            .symbols
            .borrow_mut()
            .resolve_reference(self.ir, self.op, reference);
        let wanted = || {
            self.error(format_args!(
                "expects '{reference}' to name a '{}'",
                kinds[0].name()
            ))
        };
        match found {
            Some(op) if kinds.contains(&self.ir.kind(op)) => Ok(op),
            Some(op) => Err(wanted().with_note(
                self.ir.loc(op),
                format!("it is this '{}'", self.ir.name(op)),
            )),
            None => Err(self.undefined_symbol(reference)),
        }
    }

    /// [`symbol`](Self::symbol) for the reference in an attribute.
    pub fn symbol_in(&self, attr: &str, kinds: &[OpKind]) -> Result<Op> {
        self.symbol(self.attr(attr).expect("the row asks for a symbol"), kinds)
    }

    fn undefined_symbol(&self, reference: &Attr) -> Diagnostic {
        let ir = self.ir;
        let error = self.error(format_args!(
            "refers to '{reference}', which is not defined"
        ));
        let Some(name) = reference.as_symbol().and_then(<[_]>::last) else {
            return error;
        };
        let mut names = Vec::new();
        ir.walk(ir.ancestors(self.op).last().unwrap_or(self.op), &mut |op| {
            names.extend(ir.symbol_name(op))
        });
        if names.contains(&&**name) {
            return error.with_help(format!(
                "'@{name}' is in another module, and references start from the nearest"
            ));
        }
        error.with_suggestion(name, names)
    }

    /// `what` is a plural, such as "operands".
    pub fn expect_types(
        &self,
        what: impl Display,
        found: impl Types,
        wanted: impl Types,
    ) -> Result<()> {
        let same = found.clone().into_iter().eq(wanted.clone());
        self.require(
            same,
            format_args!(
                "needs {what} of types ({}), but has ({})",
                List(wanted),
                List(found)
            ),
        )
    }

    /// Checks the arguments of a region's entry block, if it has one.
    pub fn expect_arguments(&self, region: usize, wanted: impl Types) -> Result<()> {
        self.entry(region).map_or(Ok(()), |_| {
            self.expect_types(
                "region arguments",
                self.types(self.arguments(region)),
                wanted,
            )
        })
    }

    /// Checks that a region is left only by ops of this `kind`, with operands of the `wanted`
    /// types.
    pub fn expect_yields(&self, region: usize, kind: OpKind, wanted: impl Types) -> Result<()> {
        let mut blocks = self.ir.blocks(self.ir.region(self.op, region)).iter();
        blocks.try_for_each(|&block| {
            self.expect_exit(self.ir.terminator(block), kind, wanted.clone())
        })
    }

    /// [`expect_yields`](Self::expect_yields) for one terminator.
    pub fn expect_exit(&self, terminator: Op, kind: OpKind, wanted: impl Types) -> Result<()> {
        let exit = self.at(terminator);
        let name = self.kind().name();
        if !self.ir.successors(terminator).is_empty() || exit.kind() == ub::UNREACHABLE {
            return Ok(());
        }
        exit.require(
            exit.kind() == kind,
            format_args!(
                "cannot end this region of '{name}', which needs '{}'",
                kind.name()
            ),
        )?;
        let checked = exit.expect_types("operands", exit.types(exit.operands()), wanted);
        checked.map_err(|error| {
            error.with_note(self.ir.loc(self.op), format!("to match this '{name}'"))
        })
    }

    /// Checks a list of `len` constants in which each [`DYNAMIC`] stands for one of the `operands`,
    /// and gives it.
    pub fn mixed(&self, operands: &str, constants: &str, len: Option<usize>) -> Result<&'a [i64]> {
        let values = self.ints(constants);
        let given = self.group(operands).len();
        let len = len.unwrap_or(values.len());
        let dynamic = values.iter().filter(|&&value| value == DYNAMIC).count();
        self.require(
            values.len() == len,
            format_args!(
                "expected {len} value(s) for '{operands}', but has {}",
                values.len()
            ),
        )?;
        self.require(
            dynamic == given,
            format_args!("expected {dynamic} operand(s) for '{operands}', but has {given}"),
        )?;
        Ok(values)
    }
}
