//! The rules of the `memref` ops that allocate and access memory.

use crate::dialects::memref;
use crate::enums::AtomicRmwKind;
use crate::types::Extent;
use crate::verify::Check;
use crate::{Attr, Result, Type};

pub(crate) fn compatible(a: Extent, b: Extent) -> bool {
    a.is_none() || b.is_none() || a == b
}

pub(crate) fn all_compatible(a: &[Extent], b: &[Extent]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| compatible(a, b))
}

/// An unranked memref goes with any shape.
pub(crate) fn compatible_shapes(a: Type, b: Type) -> bool {
    a.shape()
        .zip(b.shape())
        .is_none_or(|(a, b)| all_compatible(&a, &b))
}

pub(crate) fn index_count(c: &Check, shaped: Type, found: usize) -> Result<()> {
    let rank = shaped.as_memref().map_or_else(
        || shaped.shape().map_or(0, |shape| shape.len()),
        |memref| memref.rank(),
    );
    c.require(
        found == rank,
        format_args!("incorrect number of indices: '{shaped}' needs {rank}, but there are {found}"),
    )
}

/// For an op with a ranked memref and then its indices.
pub(crate) fn indexed(c: &Check) -> Result<()> {
    let (memref, indices) = if c.kind() == memref::DMA_WAIT {
        ("tagMemRef", "tagIndices")
    } else {
        ("memref", "indices")
    };
    index_count(c, c.ty(memref), c.group(indices).len())
}

pub(crate) fn dynamic_sizes(c: &Check, ty: Type, found: usize) -> Result<()> {
    let wanted = ty
        .shape()
        .unwrap_or_default()
        .iter()
        .filter(|size| size.is_none())
        .count();
    c.require(
        found == wanted,
        format_args!(
            "needs a size for each of the {wanted} dynamic dimension(s) of '{ty}', but has {found}"
        ),
    )
}

fn alignment(c: &Check) -> Result<()> {
    let alignment = c.ir.get::<i64>(c.op, "alignment").unwrap_or(0);
    c.require(alignment >= 0, "cannot have a negative alignment")
}

pub(crate) fn allocation(c: &Check) -> Result<()> {
    dynamic_sizes(c, c.ty("memref"), c.group("dynamicSizes").len())?;
    let symbols = match &c.memref("memref").layout {
        Some(Attr::AffineMap(map)) => map.symbols as usize,
        Some(Attr::Strided(layout)) => layout
            .strides
            .iter()
            .chain([&layout.offset])
            .filter(|extent| extent.is_none())
            .count(),
        _ => 0,
    };
    c.require(
        c.group("symbolOperands").len() == symbols,
        format_args!("needs {symbols} symbol operand(s) for its layout"),
    )?;
    alignment(c)
}

pub(crate) fn realloc(c: &Check) -> Result<()> {
    let from = c.memref("source");
    let to = c.memref("result");
    c.require(
        [from, to]
            .iter()
            .all(|it| it.rank() == 1 && it.layout.is_none()),
        "needs one-dimensional memrefs without a layout",
    )?;
    c.require(
        from.element == to.element && from.space == to.space,
        "cannot change the element type or the memory space",
    )?;
    dynamic_sizes(c, c.ty("result"), c.group("dynamicResultSize").len())
}

pub(crate) fn global(c: &Check) -> Result<()> {
    let ty = c.ir.get::<Type>(c.op, "type").filter(|ty| {
        ty.as_memref()
            .is_some_and(|memref| memref.static_len().is_some())
    });
    let ty = ty.ok_or_else(|| c.error("type should be static shaped memref"))?;
    if let Some(value) = c
        .attr("initial_value")
        .filter(|&value| *value != Attr::Unit)
    {
        let fits = value
            .ty()
            .is_some_and(|given| given.shape() == ty.shape() && given.element() == ty.element());
        c.require(
            fits,
            format_args!(
                "needs `uninitialized`, or elements of the shape and element type of '{ty}'"
            ),
        )?;
    }
    alignment(c)
}

pub(crate) fn get_global(c: &Check) -> Result<()> {
    let global = c.symbol_in("name", &[memref::GLOBAL])?;
    let checked = c.expect_types(
        "results",
        c.result_types(),
        c.ir.get::<Type>(global, "type"),
    );
    checked.map_err(|error| error.with_note(c.ir.loc(global), "the global is declared here"))
}

/// For an op whose last two operands are memrefs.
pub(crate) fn copy(c: &Check) -> Result<()> {
    let &[.., a, b] = c.operands() else {
        unreachable!("the row has two memrefs")
    };
    let a = c.ir.ty(a);
    let b = c.ir.ty(b);
    c.require(
        a.element() == b.element() && compatible_shapes(a, b),
        format_args!("needs the same shape and element type in '{a}' and '{b}'"),
    )
}

pub(crate) fn rmw_kind(c: &Check, kind: AtomicRmwKind, ty: Type) -> Result<()> {
    let fits = match kind {
        AtomicRmwKind::Assign => ty.is_any_float() || ty.is_int_or_index(),
        _ if kind.name().ends_with('f') => ty.element().is_any_float(),
        _ => ty.element().is_int_or_index(),
    };
    c.require(
        fits,
        format_args!("cannot apply '{}' to '{ty}'", kind.name()),
    )
}

fn atomic(c: &Check) -> Result<()> {
    c.require(
        c.ty("result").any_bits().is_some(),
        "needs a memref of integers or floats",
    )?;
    indexed(c)
}

pub(crate) fn atomic_rmw(c: &Check) -> Result<()> {
    atomic(c)?;
    rmw_kind(
        c,
        c.ir.get(c.op, "kind").expect("the row asks for a kind"),
        c.ty("result"),
    )
}

pub(crate) fn generic_atomic_rmw(c: &Check) -> Result<()> {
    atomic(c)?;
    c.expect_arguments(0, c.result_types())?;
    c.expect_yields(0, memref::ATOMIC_YIELD, c.result_types())?;
    let has_effects = &mut |op| {
        !c.ir.has(op, crate::Traits::KNOWN_EFFECTS) || !c.ir.kind(op).def().accesses.is_empty()
    };
    match c.ir.find(c.op, has_effects) {
        Some(op) => Err(c.ir.op_error(
            op,
            "has side effects, so it cannot be in the body of 'memref.generic_atomic_rmw'",
        )),
        None => Ok(()),
    }
}

pub(crate) fn dim(c: &Check) -> Result<()> {
    c.require(
        c.ty("source")
            .as_memref()
            .is_none_or(|memref| memref.rank() > 0),
        "needs a memref that has dimensions",
    )
}

/// Checks that the operands start with `count` memrefs, each followed by as many indices as
/// `indices` says for its position and rank, and that only indices come after those. Gives how
/// many.
pub(crate) fn dma_operands(
    c: &Check,
    indices: impl Fn(usize, usize) -> Option<usize>,
    count: usize,
) -> Result<usize> {
    let mut types = c.types(c.operands());
    for position in 0..count {
        let wanted = types
            .next()
            .and_then(|ty| indices(position, ty.as_memref()?.rank()));
        let fits = wanted.is_some_and(|wanted| {
            types
                .by_ref()
                .take(wanted)
                .filter(|&ty| ty == Type::INDEX)
                .count()
                == wanted
        });
        c.require(
            fits,
            format_args!("needs memref #{position} with all its indices"),
        )?;
    }
    c.require(
        types.clone().all(|ty| ty == Type::INDEX),
        "has too many memrefs",
    )?;
    Ok(types.len())
}

pub(crate) fn dma_start(c: &Check) -> Result<()> {
    // The number of elements comes between the destination and the tag.
    let after = dma_operands(
        c,
        |position, rank| Some(rank + usize::from(position == 1)),
        3,
    )?;
    c.require(
        after == 0 || after == 2,
        "needs either no stride or both its operands",
    )
}
