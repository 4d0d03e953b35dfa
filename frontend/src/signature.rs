//! The named parts of an op, compiled from its row on first use.
//!
//! A row lists fields as `name: constraint`, separated by commas. A constraint that ends in `?` is
//! optional, and one that ends in `*` is variadic. With more than one such operand,
//! `operandSegmentSizes` gives the size of each.
//!
//! | Part | Constraint |
//! |---|---|
//! | Operand, result | See [`Constraint`] |
//! | Attribute | See [`AttrKind`]. `name: kind = value` gives it a default |
//! | Region | `block` for one, `block?` for at most one, `blocks` for at least one, else any |
//! | Successor | None |

mod attr_kind;
mod constraint;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

pub use self::attr_kind::{AttrField, AttrKind};
pub use self::constraint::{Constraint, Derivation};
use crate::dialects::Dialect;
use crate::{OpKind, Traits};

pub const OPERAND_SEGMENTS: &str = "operandSegmentSizes";
pub const RESULT_SEGMENTS: &str = "resultSegmentSizes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

/// Some of an op's operands or results.
#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub arity: Arity,
    pub constraint: Constraint,
}

#[derive(Debug)]
pub struct RegionField {
    pub name: &'static str,
    pub variadic: bool,
    pub may_be_empty: bool,
    pub single_block: bool,
}

#[derive(Debug)]
pub struct Signature {
    pub operands: Vec<Field>,
    pub results: Vec<Field>,
    pub attrs: Vec<AttrField>,
    pub regions: Vec<RegionField>,
    pub successors: Vec<(&'static str, Arity)>,
    /// Whether ops carry [`OPERAND_SEGMENTS`].
    pub segmented: bool,
    /// Whether ops carry [`RESULT_SEGMENTS`].
    pub segmented_results: bool,
}

/// Something that is worked out once for each kind of op that the input uses. Boxed, so that the
/// others cost little.
pub(crate) struct PerOp<T>(LazyLock<Vec<Vec<OnceLock<Box<T>>>>>);

impl<T> PerOp<T> {
    pub(crate) const fn new() -> Self {
        Self(LazyLock::new(|| {
            Dialect::ALL
                .iter()
                .map(|dialect| dialect.ops().iter().map(|_| OnceLock::new()).collect())
                .collect()
        }))
    }

    pub(crate) fn get(&self, kind: OpKind, make: impl FnOnce() -> T) -> &T {
        self.0[kind.dialect() as usize][kind.row()].get_or_init(|| Box::new(make()))
    }
}

pub(crate) fn of(kind: OpKind) -> &'static Signature {
    static COMPILED: PerOp<Signature> = PerOp::new();
    COMPILED.get(kind, || Signature::compile(kind))
}

/// The name, constraint and arity of each field in a list.
fn entries(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str, Arity)> {
    list.split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
        .map(|entry| {
            let arity = match entry.chars().last() {
                Some('?') => Arity::Optional,
                Some('*') => Arity::Variadic,
                _ => Arity::One,
            };
            let entry = entry.trim_end_matches(['?', '*']);
            let (name, constraint) = entry.split_once(':').unwrap_or((entry, ""));
            (name, constraint.trim(), arity)
        })
}

impl Signature {
    fn compile(kind: OpKind) -> Self {
        let def = kind.def();
        let operand_lists =
            std::iter::once(def.operands).chain(def.clauses.iter().map(|clause| clause.operands));
        let attr_lists =
            std::iter::once(def.attrs).chain(def.clauses.iter().map(|clause| clause.attrs));
        let values: Vec<_> = operand_lists
            .flat_map(entries)
            .chain(entries(def.results))
            .collect();
        let slot = |name: &str| {
            let found = values.iter().position(|value| value.0 == name);
            found.unwrap_or_else(|| panic!("{kind:?} has no operand or result `{name}`"))
        };
        let mut operands: Vec<_> = (values.iter())
            .map(|&(name, text, arity)| Field {
                name,
                arity,
                constraint: Constraint::compile(text, slot),
            })
            .collect();
        let results = operands.split_off(operands.len() - entries(def.results).count());
        let ambiguous = |fields: &[Field]| {
            fields
                .iter()
                .filter(|field| field.arity != Arity::One)
                .count()
                > 1
        };
        let region = |(name, text, arity)| RegionField {
            name,
            variadic: arity == Arity::Variadic,
            may_be_empty: arity == Arity::Optional || !matches!(text, "block" | "blocks"),
            single_block: text == "block",
        };
        Self {
            segmented: ambiguous(&operands) && !kind.has(Traits::EVEN_SEGMENTS),
            segmented_results: ambiguous(&results),
            operands,
            results,
            attrs: attr_lists.flat_map(AttrField::compile_all).collect(),
            regions: entries(def.regions).map(region).collect(),
            successors: entries(def.successors)
                .map(|(name, _, arity)| (name, arity))
                .collect(),
        }
    }

    /// Where operand field number `field` lies among an op's `count` operands.
    pub fn operand_range(
        &self,
        field: usize,
        count: usize,
        segments: Option<&[i64]>,
    ) -> Range<usize> {
        field_range(&self.operands, field, count, segments)
    }

    /// Slots number the operand fields and then the result fields.
    pub(crate) fn slot(&self, name: &str) -> Option<usize> {
        self.fields().position(|field| field.name == name)
    }

    pub(crate) fn field(&self, slot: usize) -> &Field {
        self.operands
            .get(slot)
            .unwrap_or_else(|| &self.results[slot - self.operands.len()])
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.operands.iter().chain(&self.results)
    }

    pub fn attr(&self, name: &str) -> Option<&AttrField> {
        self.attrs.iter().find(|field| field.name == name)
    }
}

/// Where one of `fields` lies among `count` values. Without `segments`, the variable fields share
/// what is left evenly.
pub(crate) fn field_range(
    fields: &[Field],
    field: usize,
    count: usize,
    segments: Option<&[i64]>,
) -> Range<usize> {
    let size = |at: usize| match (segments, fields[at].arity) {
        (Some(sizes), _) => sizes[at] as usize,
        (None, Arity::One) => 1,
        (None, _) => {
            let fixed = fields
                .iter()
                .filter(|field| field.arity == Arity::One)
                .count();
            (count - fixed) / (fields.len() - fixed)
        }
    };
    let start = (0..field).map(size).sum();
    start..start + size(field)
}
