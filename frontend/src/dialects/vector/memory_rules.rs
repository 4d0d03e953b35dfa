//! The rules of the `vector` ops that work on memory.

use super::rules::shape;
use crate::affine::AffineExpr;
use crate::dialects::memref::rules::index_count;
use crate::dialects::vector;
use crate::verify::{Check, all_distinct};
use crate::{Result, Type};

/// The vector that is read or written.
fn moved(c: &Check) -> Type {
    if c.has_field("valueToStore") {
        c.ty("valueToStore")
    } else {
        c.ir.ty(c.ir.result(c.op))
    }
}

pub(crate) fn access(c: &Check) -> Result<()> {
    let base = c.ty("base");
    let vector = moved(c);
    let scattered = c.has_field("offsets");
    index_count(
        c,
        base,
        c.group(if scattered { "offsets" } else { "indices" }).len(),
    )?;
    let plain = matches!(c.kind(), vector::LOAD | vector::STORE);
    c.require(
        base.element() == vector.element() || plain && base.element() == vector,
        format_args!("needs '{base}' and '{vector}' to have the same elements"),
    )?;
    c.require(
        !scattered || shape(c.ty("indices")) == shape(vector),
        format_args!("needs an index for each lane of '{vector}'"),
    )?;
    let has_rows = plain && base.element() != vector && shape(vector).iter().any(|&size| size > 1);
    if has_rows && let Some(memref) = base.as_memref() {
        let contiguous = memref
            .strided()
            .is_some_and(|layout| layout.strides.last().is_none_or(|&last| last == Some(1)));
        c.require(contiguous, "most minor memref dim must have unit stride")?;
        c.require(
            shape(vector).len() <= memref.rank().max(1),
            format_args!("base memref has lower rank than '{vector}'"),
        )?;
    }
    Ok(())
}

pub(crate) fn transfer(c: &Check) -> Result<()> {
    let base = c.ty("base");
    let vector = moved(c);
    let map = c.map("permutation_map");
    index_count(c, base, c.group("indices").len())?;
    let lanes = shape(base.element());
    let fits = base.element().element() == vector.element() && shape(vector).ends_with(lanes);
    c.require(
        fits,
        format_args!("needs '{vector}' to be made of the elements of '{base}'"),
    )?;
    let rank = shape(vector).len() - lanes.len();
    let mapped =
        map.symbols == 0 && map.inputs() == c.group("indices").len() && map.results.len() == rank;
    c.require(
        mapped,
        format_args!(
            "needs a permutation_map from the dimensions of '{base}' to those of '{vector}'"
        ),
    )?;
    c.require(
        c.list("in_bounds").len() == rank,
        "needs an in_bounds flag for each result of its permutation_map",
    )?;
    let mut walked = Vec::new();
    for (expr, &size) in map.results.iter().zip(shape(vector)) {
        match *expr {
            AffineExpr::Dim(dim) => walked.push((dim, size)),
            AffineExpr::Const(0) if c.kind() == vector::TRANSFER_READ => {}
            _ => {
                return Err(c.error(
                    "needs a permutation_map that picks dimensions, or in a read, 0 to broadcast",
                ));
            }
        }
    }
    c.require(
        all_distinct(walked.iter().map(|entry| entry.0)),
        "picks a dimension twice in its permutation_map",
    )?;
    // A mask is laid out like the memory, not like the vector.
    walked.sort_unstable();
    let sizes: Vec<_> = if walked.is_empty() {
        vec![1]
    } else {
        walked.iter().map(|entry| entry.1).collect()
    };
    c.require(
        c.types(c.group("mask")).all(|mask| shape(mask) == sizes),
        format_args!("needs a mask of shape {sizes:?}"),
    )
}

pub(crate) fn type_cast(c: &Check) -> Result<()> {
    let flattened = |field| {
        let memref = c.memref(field);
        let sizes: Option<Vec<_>> = memref
            .shape
            .iter()
            .copied()
            .chain(shape(memref.element).iter().copied().map(Some))
            .collect();
        Some((sizes?, memref.element.element(), &memref.space))
    };
    c.require(
        flattened("memref").is_some() && flattened("memref") == flattened("result"),
        "needs static memrefs of the same scalars in the same shape",
    )
}
