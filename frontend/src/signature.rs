//! The named operands and results of an op, compiled from its row on first use.
//!
//! A row lists fields as `name: constraint`, separated by commas. A constraint that ends in `?` is optional, and one
//! that ends in `*` is variadic. With more than one such operand, `operandSegmentSizes` gives the size of each.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use crate::OpKind;
use crate::dialects::Dialect;

pub const OPERAND_SEGMENTS: &str = "operandSegmentSizes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub arity: Arity,
    pub constraint: &'static str,
}

#[derive(Debug)]
pub struct Signature {
    pub operands: Vec<Field>,
    pub results: Vec<Field>,
    /// Whether ops carry [`OPERAND_SEGMENTS`].
    pub segmented: bool,
}

pub(crate) fn of(kind: OpKind) -> &'static Signature {
    static COMPILED: LazyLock<Vec<Vec<OnceLock<Signature>>>> = LazyLock::new(|| {
        Dialect::ALL.iter().map(|dialect| dialect.ops().iter().map(|_| OnceLock::new()).collect()).collect()
    });
    COMPILED[kind.dialect() as usize][kind.row()].get_or_init(|| {
        let mut operands = fields(kind.def().operands);
        operands.extend(kind.def().clauses.iter().flat_map(|clause| fields(clause.operands)));
        let segmented = operands.iter().filter(|field| field.arity != Arity::One).count() > 1;
        Signature { operands, results: fields(kind.def().results), segmented }
    })
}

fn fields(text: &'static str) -> Vec<Field> {
    let field = |(name, constraint): (&'static str, &'static str)| Field {
        name: name.trim(),
        arity: match constraint.chars().last() {
            Some('?') => Arity::Optional,
            Some('*') => Arity::Variadic,
            _ => Arity::One,
        },
        constraint: constraint.trim().trim_end_matches(['?', '*']),
    };
    text.split(',').filter_map(|entry| entry.split_once(':')).map(field).collect()
}

impl Signature {
    /// Where operand field number `field` lies among an op's `count` operands.
    pub fn operand_range(&self, field: usize, count: usize, segments: Option<&[i64]>) -> Range<usize> {
        let size = |at: usize| match (segments, self.operands[at].arity) {
            (Some(sizes), _) => sizes[at] as usize,
            (None, Arity::One) => 1,
            (None, _) => count + 1 - self.operands.len(),
        };
        let start = (0..field).map(size).sum();
        start..start + size(field)
    }
}
