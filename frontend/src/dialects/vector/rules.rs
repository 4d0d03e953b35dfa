//! The rules of the `vector` ops that work on values.

use crate::affine::AffineExpr;
use crate::attr::DYNAMIC;
use crate::dialects::vector;
use crate::enums::{CombiningKind, IteratorType, Punctuation};
use crate::types::VectorType;
use crate::verify::{Check, all_distinct};
use crate::{Attr, Result, Type};

/// The position that stands for a poison lane.
const POISON: i64 = -1;

/// The sizes of a vector, and none for a scalar.
pub(crate) fn shape(ty: Type) -> &'static [i64] {
    ty.as_vector().map_or(&[], |vector| &vector.shape)
}

/// Checks that the value in `field` has these sizes, and the elements of the op's first operand.
fn expect_shape(c: &Check, field: &str, wanted: impl IntoIterator<Item = i64>) -> Result<()> {
    let ty = c.ty(field);
    let element = c.ir.ty(c.operands()[0]).element();
    let wanted = Vec::from_iter(wanted);
    let is_value = ty.as_vector().is_some() || ty.element() == ty;
    c.require(
        is_value && shape(ty) == wanted && ty.element() == element,
        format_args!(
            "needs '{field}' to have the shape {wanted:?} and elements of type '{element}', \
         but it is '{ty}'"
        ),
    )
}

fn without(shape: &[i64], dropped: &[i64]) -> Vec<i64> {
    (0..)
        .zip(shape)
        .filter(|(dim, _)| !dropped.contains(dim))
        .map(|(_, &size)| size)
        .collect()
}

/// Checks a combining kind, by its name, against the type that it combines.
pub(crate) fn combines(c: &Check, kind: &str, ty: Type) -> Result<()> {
    let element = ty.element();
    let fits = match kind {
        "add" | "mul" => element.is_any_float() || element.is_int_or_index(),
        _ if kind.ends_with('f') => element.is_any_float(),
        _ => element.is_int_or_index(),
    };
    c.require(
        fits,
        format_args!("cannot combine '{element}' with '{kind}'"),
    )
}

fn combining_kind(c: &Check) -> Result<()> {
    combines(
        c,
        c.ir.get(c.op, "kind").map_or("add", CombiningKind::name),
        c.ir.ty(c.operands()[0]),
    )
}

pub(crate) fn print(c: &Check) -> Result<()> {
    let punctuated = c.ir.get(c.op, "punctuation") != Some(Punctuation::Newline);
    c.require(
        c.attr("stringLiteral").is_none() || c.operands().is_empty() && !punctuated,
        "cannot print a string with a value or punctuation",
    )?;
    let printable = |ty: Type| {
        !ty.is_memref() && (ty.element().any_bits().is_some() || ty.element() == Type::INDEX)
    };
    match c.types(c.operands()).find(|&ty| !printable(ty)) {
        Some(ty) if ty.is_memref() => Err(c
            .error(format_args!("cannot print '{ty}'"))
            .with_help("cast it to an unranked memref and call `printMemrefF32` or its kin")),
        Some(ty) => Err(c.error(format_args!("cannot print '{ty}'"))),
        None => Ok(()),
    }
}

pub(crate) fn broadcast(c: &Check) -> Result<()> {
    let from = c.ty("source");
    let to = c.ty("vector");
    let stretches = shape(from)
        .iter()
        .rev()
        .zip(shape(to).iter().rev())
        .all(|(&from, &to)| from == 1 || from == to);
    let elements = if from.as_vector().is_some() {
        from.element()
    } else {
        from
    };
    c.require(
        stretches && shape(from).len() <= shape(to).len() && elements == to.element(),
        format_args!("cannot broadcast '{from}' to '{to}'"),
    )
}

pub(crate) fn elements(c: &Check) -> Result<()> {
    let (vector, count) = if c.kind() == vector::FROM_ELEMENTS {
        (c.vector("dest"), c.operands().len())
    } else {
        (c.vector("source"), c.result_types().len())
    };
    c.require(
        vector.scalable == 0 && vector.lanes() == count,
        format_args!("has {count} element(s) for a vector of {}", vector.lanes()),
    )
}

pub(crate) fn position(c: &Check) -> Result<()> {
    let (whole, part) = if c.kind() == vector::EXTRACT {
        ("source", "result")
    } else {
        ("dest", "valueToStore")
    };
    let vector = c.vector(whole);
    let position = c.mixed("dynamic_position", "static_position", None)?;
    c.require(
        position.len() <= vector.shape.len(),
        format_args!("has more indices than '{}' has dimensions", c.ty(whole)),
    )?;
    for (&index, &size) in position.iter().zip(&vector.shape) {
        c.require(
            index == DYNAMIC || (POISON..size).contains(&index),
            format_args!("has position {index} in a dimension of size {size}"),
        )?;
    }
    c.require(
        c.ty(part).element() == vector.element,
        format_args!("needs '{part}' to have the elements of '{whole}'"),
    )?;
    expect_shape(c, part, vector.shape[position.len()..].iter().copied())
}

fn slice_fits(c: &Check, whole: &[i64], offsets: &[i64], sizes: &[i64]) -> Result<()> {
    c.require(
        c.int_list("strides").iter().all(|&stride| stride == 1),
        "supports only strides of 1",
    )?;
    let inside = whole
        .iter()
        .zip(offsets)
        .zip(sizes)
        .all(|((&whole, &offset), &size)| offset >= 0 && size > 0 && offset <= whole - size);
    c.require(inside, "has a slice that runs out of its vector")
}

pub(crate) fn extract_slice(c: &Check) -> Result<()> {
    let source = &c.vector("source").shape;
    let offsets = c.int_list("offsets");
    let sizes = c.int_list("sizes");
    let rank = offsets.len();
    c.require(
        rank <= source.len() && [sizes.len(), c.list("strides").len()] == [rank; 2],
        "needs as many sizes and strides as offsets, and at most one for each dimension",
    )?;
    slice_fits(c, source, &offsets, &sizes)?;
    expect_shape(c, "result", sizes.iter().chain(&source[rank..]).copied())
}

pub(crate) fn insert_slice(c: &Check) -> Result<()> {
    let part = c.vector("valueToStore");
    let whole = c.vector("dest");
    let offsets = c.int_list("offsets");
    let ranked = offsets.len() == whole.shape.len()
        && c.list("strides").len() == part.shape.len()
        && part.shape.len() <= whole.shape.len();
    c.require(
        ranked && part.element == whole.element,
        "needs an offset for each dimension of 'dest', and a stride for each of a slice of it",
    )?;
    let sizes = [
        &vec![1; whole.shape.len() - part.shape.len()],
        &part.shape[..],
    ]
    .concat();
    slice_fits(c, &whole.shape, &offsets, &sizes)
}

/// The leading size and the others. A vector without dimensions counts as one lane.
fn rows(vector: &VectorType) -> (i64, &[i64]) {
    vector
        .shape
        .split_first()
        .map_or((1, &[]), |(&first, rest)| (first, rest))
}

pub(crate) fn shuffle(c: &Check) -> Result<()> {
    let first = c.vector("v1");
    let second = c.vector("v2");
    let mask = c.ints("mask");
    let alike = first.element == second.element
        && first.shape.len() == second.shape.len()
        && rows(first).1 == rows(second).1;
    c.require(alike, "needs vectors that differ only in their first size")?;
    let count = rows(first).0 + rows(second).0;
    c.require(
        !mask.is_empty() && mask.iter().all(|index| (POISON..count).contains(index)),
        format_args!("needs a mask of indices below {count}"),
    )?;
    expect_shape(
        c,
        "vector",
        [mask.len() as i64].iter().chain(rows(first).1).copied(),
    )
}

pub(crate) fn interleaving(c: &Check) -> Result<()> {
    let (half, whole) = if c.kind() == vector::INTERLEAVE {
        ("lhs", "result")
    } else {
        ("res1", "source")
    };
    let (last, leading) = c
        .vector(half)
        .shape
        .split_last()
        .map_or((1, &[][..]), |(&last, leading)| (last, leading));
    c.require(
        c.ty(half).element() == c.ty(whole).element(),
        "cannot change the element type",
    )?;
    expect_shape(c, whole, leading.iter().copied().chain([2 * last]))
}

pub(crate) fn bitcast(c: &Check) -> Result<()> {
    let layout = |vector: &'static VectorType| {
        let (last, leading) = vector
            .shape
            .split_last()
            .map_or((1, None), |(&last, leading)| (last, Some(leading)));
        (
            leading,
            last * i64::from(vector.element.any_bits().unwrap_or(64)),
        )
    };
    c.require(
        layout(c.vector("source")) == layout(c.vector("result")),
        "needs the same leading sizes, and the same bits along the last dimension",
    )
}

pub(crate) fn shape_cast(c: &Check) -> Result<()> {
    let from = c.vector("source");
    let to = c.vector("result");
    c.require(
        from.element == to.element && from.lanes() == to.lanes(),
        "needs the same number and type of elements on both sides",
    )
}

/// Checks that `dims` are different dimensions of a vector of this rank.
fn dimensions(c: &Check, dims: &[i64], rank: usize) -> Result<()> {
    c.require(
        all_distinct(dims) && dims.iter().all(|dim| (0..rank as i64).contains(dim)),
        format_args!("needs different dimensions below {rank}, but has {dims:?}"),
    )
}

pub(crate) fn transpose(c: &Check) -> Result<()> {
    let source = &c.vector("vector").shape;
    let order = c.ints("permutation");
    dimensions(c, order, source.len())?;
    c.require(
        order.len() == source.len(),
        format_args!("needs a permutation of all {} dimension(s)", source.len()),
    )?;
    expect_shape(c, "result", order.iter().map(|&dim| source[dim as usize]))
}

pub(crate) fn step(c: &Check) -> Result<()> {
    let result = c.vector("result");
    c.require(
        result.shape.len() == 1 && result.element == Type::INDEX,
        "must give a one-dimensional vector of 'index'",
    )
}

pub(crate) fn reduction(c: &Check) -> Result<()> {
    c.require(
        c.vector("vector").shape.len() <= 1,
        "reduces only one dimension; 'vector.multi_reduction' takes more",
    )?;
    combining_kind(c)
}

pub(crate) fn multi_reduction(c: &Check) -> Result<()> {
    let source = &c.vector("source").shape;
    let dims = c.ints("reduction_dims");
    dimensions(c, dims, source.len())?;
    combining_kind(c)?;
    expect_shape(c, "dest", without(source, dims))
}

pub(crate) fn scan(c: &Check) -> Result<()> {
    let source = &c.vector("source").shape;
    let dims = [c.ir.get(c.op, "reduction_dim").unwrap_or(0)];
    dimensions(c, &dims, source.len())?;
    combining_kind(c)?;
    expect_shape(c, "initial_value", without(source, &dims))
}

pub(crate) fn outer_product(c: &Check) -> Result<()> {
    let lhs = shape(c.ty("lhs"));
    let rhs = shape(c.ty("rhs"));
    c.require(
        lhs.len() == 1 && rhs.len() <= 1,
        "needs a one-dimensional vector, and another or a scalar",
    )?;
    expect_shape(c, "rhs", rhs.iter().copied())?;
    combining_kind(c)?;
    expect_shape(c, "result", [lhs, rhs].concat())
}

pub(crate) fn contract(c: &Check) -> Result<()> {
    let maps = c.list("indexing_maps");
    let iterators = c.list("iterator_types");
    c.require(
        maps.len() == 3,
        "expected an indexing map for each vector operand",
    )?;
    let mut sizes = vec![None; iterators.len()];
    for (operand, (map, ty)) in maps
        .iter()
        .filter_map(Attr::as_affine_map)
        .zip(c.types(c.operands()))
        .enumerate()
    {
        let fits = map.symbols == 0
            && map.inputs() == iterators.len()
            && map.results.len() == shape(ty).len();
        c.require(
            fits && all_distinct(&map.results),
            format_args!(
                "needs indexing map {operand} to lead from its iterators to the \
                          dimensions of '{ty}'"
            ),
        )?;
        for (expr, &size) in map.results.iter().zip(shape(ty)) {
            let &AffineExpr::Dim(dim) = expr else {
                return Err(c.error("needs its indexing maps to only pick dimensions"));
            };
            c.require(
                *sizes[dim as usize].get_or_insert(size) == size,
                format_args!("has two sizes for iterator {dim}"),
            )?;
            c.require(
                operand < 2 || iterators[dim as usize] == IteratorType::Parallel.into(),
                format_args!("cannot keep reduced iterator {dim} in its result"),
            )?;
        }
    }
    c.require(
        !sizes.contains(&None),
        "has an iterator that no operand uses",
    )?;
    c.require(
        c.ty("lhs").element() == c.ty("rhs").element() && !c.ty("acc").is_memref(),
        "needs factors of one element type",
    )?;
    combines(
        c,
        c.ir.get(c.op, "kind").map_or("add", CombiningKind::name),
        c.ty("acc"),
    )
}

pub(crate) fn mask_sizes(c: &Check) -> Result<()> {
    let mask = c.vector("result");
    let sizes = c.ints("mask_dim_sizes");
    let given = if c.kind() == vector::CREATE_MASK {
        c.operands().len()
    } else {
        sizes.len()
    };
    c.require(
        given == mask.shape.len().max(1),
        "needs a size for each dimension of its result",
    )?;
    c.require(
        sizes
            .iter()
            .zip(mask.shape.iter().chain(&[1]))
            .all(|(size, &limit)| (0..=limit).contains(size)),
        "has a size beyond its result's",
    )
}

pub(crate) fn mask(c: &Check) -> Result<()> {
    let terminator = c.ir.terminator(c.ir.body(c.op));
    if let Some(masked) = c.ir.previous_op(terminator) {
        c.require(
            c.ir.previous_op(masked).is_none(),
            "expects only one operation to mask",
        )?;
        c.require(
            c.ir.results(masked)
                .eq(c.ir.operands(terminator).iter().copied()),
            "must yield the results of the masked operation",
        )?;
    }
    crate::dialects::scf::rules::branches(c)
}
