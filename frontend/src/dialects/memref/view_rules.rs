//! The rules of the `memref` ops that make views. A result type may leave dynamic what could be
//! static, but what it does state must be true, since code is generated from it.

use std::iter::{once, repeat_n};
use std::ops::Range;

use super::rules::{all_compatible, compatible, compatible_shapes, dynamic_sizes};
use crate::affine::AffineExpr;
use crate::attr::DYNAMIC;
use crate::types::{Extent, Extents, MemRefType, StridedLayout};
use crate::verify::{Check, all_distinct};
use crate::{Attr, Result, Type, TypeKind};

fn times(a: Extent, b: Extent) -> Extent {
    if a == Some(0) || b == Some(0) {
        Some(0)
    } else {
        a?.checked_mul(b?)
    }
}

fn product(sizes: &[Extent]) -> Extent {
    sizes
        .iter()
        .try_fold(1i64, |product, &size| product.checked_mul(size?))
}

pub(crate) fn extents(values: &[i64]) -> Extents {
    values
        .iter()
        .map(|&value| (value != DYNAMIC).then_some(value))
        .collect()
}

/// Whether what a type states follows from what is known.
fn follows(stated: Extent, known: Extent) -> bool {
    stated.is_none() || stated == known
}

fn space(ty: Type) -> &'static Option<Attr> {
    match ty.kind() {
        TypeKind::MemRef(MemRefType { space, .. }) | TypeKind::UnrankedMemRef { space, .. } => {
            space
        }
        _ => &None,
    }
}

/// The types of the source and of the view, which must agree in element type and memory space.
fn same_memory(c: &Check) -> Result<(Type, Type)> {
    let from = c.ir.ty(c.operands()[0]);
    let to = c.ir.ty(c.ir.result(c.op));
    c.require(
        from.element() == to.element(),
        format_args!("cannot view '{from}' as '{to}', which has other elements"),
    )?;
    c.require(
        space(from) == space(to),
        format_args!("cannot view '{from}' as '{to}', which is in another memory space"),
    )?;
    Ok((from, to))
}

fn strided(c: &Check, ty: Type) -> Result<StridedLayout> {
    ty.as_memref()
        .and_then(MemRefType::strided)
        .ok_or_else(|| c.error(format_args!("needs '{ty}' to have a strided layout")))
}

/// Checks the result's type against the view that the op makes. With `may_drop`, it may lack
/// dimensions of size 1.
fn expect_view(c: &Check, shape: Extents, layout: StridedLayout, may_drop: bool) -> Result<()> {
    let ty = c.ty("result");
    let result = c.memref("result");
    let stated = strided(c, ty)?;
    let mut unmatched = result.shape.iter().zip(&stated.strides).peekable();
    let all_found = shape.iter().zip(&layout.strides).all(|(&size, &stride)| {
        let matches = |&(&stated_size, &stated_stride): &(&Extent, &Extent)| {
            let sized = if may_drop {
                stated_size == size
            } else {
                follows(stated_size, size)
            };
            sized && (follows(stated_stride, stride) || !may_drop && size == Some(1))
        };
        unmatched.next_if(matches).is_some() || may_drop && size == Some(1)
    });
    if all_found && unmatched.next().is_none() && follows(stated.offset, layout.offset) {
        return Ok(());
    }
    let wanted = Type::new(TypeKind::MemRef(MemRefType {
        shape,
        layout: Some(Attr::Strided(layout.into())),
        ..result.clone()
    }));
    let reduced = if may_drop {
        " or a rank-reduced version"
    } else {
        ""
    };
    Err(c.error(format_args!(
        "expected result type to be '{wanted}'{reduced}, but it is '{ty}'"
    )))
}

pub(crate) fn cast(c: &Check) -> Result<()> {
    let (from, to) = same_memory(c)?;
    let layouts_agree = match (from.as_memref(), to.as_memref()) {
        (Some(a), Some(b)) if a.layout != b.layout => {
            a.strided().zip(b.strided()).is_some_and(|(old, new)| {
                let mut strides = old
                    .strides
                    .iter()
                    .zip(&new.strides)
                    .zip(a.shape.iter().zip(&b.shape));
                compatible(old.offset, new.offset)
                    && strides
                        .all(|((&old, &new), (&a, &b))| compatible(old, new) || a.or(b) == Some(1))
            })
        }
        (a, b) => a.or(b).is_some(),
    };
    c.require(
        compatible_shapes(from, to) && layouts_agree,
        format_args!("operand type '{from}' and result type '{to}' are cast incompatible"),
    )
}

pub(crate) fn memory_space_cast(c: &Check) -> Result<()> {
    let from = c.ty("source");
    let to = c.ty("dest");
    let rest = |ty: Type| {
        (
            ty.element(),
            ty.as_memref().map(|memref| (&memref.shape, &memref.layout)),
        )
    };
    c.require(
        rest(from) == rest(to),
        format_args!("may change only the memory space, but casts '{from}' to '{to}'"),
    )
}

/// The op's offsets, sizes and strides.
fn slice(c: &Check, offsets: usize, rank: usize) -> Result<[Extents; 3]> {
    let offsets = extents(c.mixed("offsets", "static_offsets", Some(offsets))?);
    let sizes = extents(c.mixed("sizes", "static_sizes", Some(rank))?);
    c.require(
        offsets
            .iter()
            .chain(&sizes)
            .flatten()
            .all(|&value| value >= 0),
        "expected offsets and sizes to be non-negative",
    )?;
    Ok([
        offsets,
        sizes,
        extents(c.mixed("strides", "static_strides", Some(rank))?),
    ])
}

/// The offsets, sizes and strides of a slice of `shape`, which must lie inside it.
pub(crate) fn slice_of(c: &Check, shape: &[Extent]) -> Result<[Extents; 3]> {
    let [offsets, sizes, steps] = slice(c, shape.len(), shape.len())?;
    for dim in 0..shape.len() {
        if let (Some(limit), Some(first), Some(size @ 1..), Some(step)) =
            (shape[dim], offsets[dim], sizes[dim], steps[dim])
        {
            let last = i128::from(first) + i128::from(size - 1) * i128::from(step);
            c.require(
                first < limit && (0..limit.into()).contains(&last),
                format_args!(
                    "slice along dimension {dim} runs out-of-bounds: from {first} to \
                     {last} in a size of {limit}"
                ),
            )?;
        }
    }
    Ok([offsets, sizes, steps])
}

pub(crate) fn subview(c: &Check) -> Result<()> {
    let mut layout = strided(c, same_memory(c)?.0)?;
    let [offsets, sizes, steps] = slice_of(c, &c.memref("source").shape)?;
    for (dim, stride) in layout.strides.iter_mut().enumerate() {
        layout.offset = layout
            .offset
            .zip(times(offsets[dim], *stride))
            .and_then(|(offset, skipped)| offset.checked_add(skipped));
        *stride = times(*stride, steps[dim]);
    }
    expect_view(c, sizes, layout, true)
}

pub(crate) fn reinterpret_cast(c: &Check) -> Result<()> {
    let result = c.memref("result");
    let stated = strided(c, same_memory(c)?.1)?;
    let [offsets, sizes, strides] = slice(c, 1, result.rank())?;
    // The operands may be constants, so a static type is a promise about them.
    let agrees = all_compatible(&result.shape, &sizes)
        && all_compatible(&stated.strides, &strides)
        && compatible(stated.offset, offsets[0]);
    if agrees {
        Ok(())
    } else {
        expect_view(
            c,
            sizes,
            StridedLayout {
                strides,
                offset: offsets[0],
            },
            false,
        )
    }
}

/// The dimensions of the expanded type that go into each dimension of the collapsed one.
pub(crate) fn reassociation(
    c: &Check,
    expanded: &[Extent],
    collapsed: &[Extent],
) -> Result<Vec<Range<usize>>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    for group in c.list("reassociation").iter().filter_map(Attr::as_array) {
        let start = groups.last().map_or(0, |last| last.end);
        let contiguous = group
            .iter()
            .filter_map(Attr::as_int)
            .eq((start as i64..).take(group.len()));
        c.require(
            contiguous && !group.is_empty(),
            "reassociation indices must be contiguous",
        )?;
        groups.push(start..start + group.len());
    }
    c.require(
        groups.len() == collapsed.len(),
        format_args!(
            "needs a reassociation group for each of {} dimension(s)",
            collapsed.len()
        ),
    )?;
    let covered = groups.last().map_or(product(expanded) == Some(1), |last| {
        last.end == expanded.len()
    });
    c.require(
        covered,
        format_args!(
            "needs its reassociation groups to cover all {} dimension(s)",
            expanded.len()
        ),
    )?;
    for (group, &size) in groups.iter().zip(collapsed) {
        c.require(
            size == product(&expanded[group.clone()]),
            "needs each collapsed size to be the product of its group",
        )?;
    }
    Ok(groups)
}

pub(crate) fn collapse_shape(c: &Check) -> Result<()> {
    let source = c.memref("src");
    let result = c.memref("result");
    let layout = strided(c, same_memory(c)?.0)?;
    let mut strides = Extents::new();
    for group in reassociation(c, &source.shape, &result.shape)? {
        let moving: Vec<_> = group
            .clone()
            .filter(|&dim| source.shape[dim] != Some(1))
            .collect();
        let adjoins = |pair: &[usize]| {
            compatible(
                layout.strides[pair[0]],
                times(layout.strides[pair[1]], source.shape[pair[1]]),
            )
        };
        c.require(
            moving.windows(2).all(adjoins),
            "invalid source layout map or collapsing non-contiguous dims",
        )?;
        strides.push(layout.strides[moving.last().copied().unwrap_or(group.end - 1)]);
    }
    expect_view(
        c,
        result.shape.clone(),
        StridedLayout { strides, ..layout },
        false,
    )
}

pub(crate) fn expand_shape(c: &Check) -> Result<()> {
    let source = c.memref("src");
    let result = c.memref("result");
    let layout = strided(c, same_memory(c)?.0)?;
    let sizes = extents(c.mixed("output_shape", "static_output_shape", Some(result.rank()))?);
    c.require(
        all_compatible(&sizes, &result.shape),
        "has an output shape that differs from its result's",
    )?;
    let mut strides: Extents = repeat_n(Some(1), result.rank()).collect();
    for (group, &innermost) in reassociation(c, &result.shape, &source.shape)?
        .into_iter()
        .zip(&layout.strides)
    {
        let mut stride = innermost;
        for dim in group.rev() {
            strides[dim] = stride;
            stride = times(stride, result.shape[dim]);
        }
    }
    expect_view(
        c,
        result.shape.clone(),
        StridedLayout { strides, ..layout },
        false,
    )
}

pub(crate) fn transpose(c: &Check) -> Result<()> {
    let source = c.memref("in");
    let layout = strided(c, same_memory(c)?.0)?;
    let map = c.map("permutation");
    let dim = |expr: &AffineExpr| {
        if let AffineExpr::Dim(dim) = *expr {
            Some(dim as usize)
        } else {
            None
        }
    };
    let order: Vec<_> = map.results.iter().filter_map(dim).collect();
    let permutes = [map.inputs(), map.results.len(), order.len()] == [source.rank(); 3]
        && all_distinct(&order);
    c.require(
        permutes,
        "expected a permutation map of the same rank as the input",
    )?;
    let permuted = |values: &Extents| order.iter().map(|&dim| values[dim]).collect();
    expect_view(
        c,
        permuted(&source.shape),
        StridedLayout {
            strides: permuted(&layout.strides),
            ..layout
        },
        false,
    )
}

fn is_row_major(ty: Type) -> bool {
    ty.as_memref().is_none_or(|memref| memref.layout.is_none())
}

pub(crate) fn reshape(c: &Check) -> Result<()> {
    let (from, to) = same_memory(c)?;
    let shape = c.memref("shape");
    c.require(
        is_row_major(from) && is_row_major(to),
        "needs memrefs without a layout",
    )?;
    c.require(
        shape.rank() == 1 && shape.element.is_int_or_index(),
        "needs its shape to be a one-dimensional memref of integers",
    )?;
    c.require(
        to.as_memref()
            .is_none_or(|to| shape.shape[0] == Some(to.rank() as i64)),
        "length of shape operand differs from the result's memref rank",
    )
}

pub(crate) fn view(c: &Check) -> Result<()> {
    let from = c.ty("source");
    let to = c.ty("result");
    c.require(
        c.memref("source").rank() == 1 && from.element() == Type::I8,
        "needs a one-dimensional memref of 'i8'",
    )?;
    c.require(
        is_row_major(from) && is_row_major(to),
        "needs memrefs without a layout",
    )?;
    c.require(space(from) == space(to), "cannot change the memory space")?;
    dynamic_sizes(c, to, c.group("sizes").len())
}

pub(crate) fn strided_metadata(c: &Check) -> Result<()> {
    let source = c.memref("source");
    strided(c, c.ty("source"))?;
    let base = Type::memref(&[], source.element, source.space.clone());
    c.expect_types(
        "results",
        c.result_types(),
        once(base).chain(repeat_n(Type::INDEX, 1 + 2 * source.rank())),
    )
}
