//! The rules of the `vector` ops that work on memory.

use super::rules::shape;
use crate::affine::AffineExpr;
use crate::dialects::memref::rules::index_count;
use crate::dialects::vector;
use crate::verify::{Check, all_distinct, ensure};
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
    ensure!(
        c,
        base.element() == vector.element() || plain && base.element() == vector,
        "needs '{base}' and '{vector}' to have the same elements"
    );
    ensure!(
        c,
        !scattered || shape(c.ty("indices")) == shape(vector),
        "needs an index for each lane of '{vector}'"
    );
    if let (Some(memref), true) = (
        base.as_memref(),
        plain && base.element() != vector && shape(vector).iter().any(|&size| size > 1),
    ) {
        let contiguous = memref
            .strided()
            .is_some_and(|layout| layout.strides.last().is_none_or(|&last| last == Some(1)));
        ensure!(c, contiguous, "most minor memref dim must have unit stride");
        ensure!(
            c,
            shape(vector).len() <= memref.rank().max(1),
            "base memref has lower rank than '{vector}'"
        );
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
    ensure!(
        c,
        fits,
        "needs '{vector}' to be made of the elements of '{base}'"
    );
    let rank = shape(vector).len() - lanes.len();
    let mapped =
        map.symbols == 0 && map.inputs() == c.group("indices").len() && map.results.len() == rank;
    ensure!(
        c,
        mapped,
        "needs a permutation_map from the dimensions of '{base}' to those of '{vector}'"
    );
    ensure!(
        c,
        c.list("in_bounds").len() == rank,
        "needs an in_bounds flag for each result of its permutation_map"
    );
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
    ensure!(
        c,
        all_distinct(walked.iter().map(|entry| entry.0)),
        "picks a dimension twice in its permutation_map"
    );
    // A mask is laid out like the memory, not like the vector.
    walked.sort_unstable();
    let sizes: Vec<_> = if walked.is_empty() {
        vec![1]
    } else {
        walked.iter().map(|entry| entry.1).collect()
    };
    ensure!(
        c,
        c.types(c.group("mask")).all(|mask| shape(mask) == sizes),
        "needs a mask of shape {sizes:?}"
    );
    Ok(())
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
    ensure!(
        c,
        flattened("memref").is_some() && flattened("memref") == flattened("result"),
        "needs static memrefs of the same scalars in the same shape"
    );
    Ok(())
}
