//! The rules of `linalg`.

use super::Structured;
use crate::affine::{AffineExpr, AffineMap};
use crate::attr::DYNAMIC;
use crate::dialects::linalg;
use crate::dialects::memref::rules::{compatible, compatible_shapes};
use crate::dialects::tensor::rules::{distinct_dimensions, shape};
use crate::types::{Extent, Extents};
use crate::verify::Check;
use crate::{Attr, Result, Type};

/// The shape and the element of an operand. A scalar or a vector is its own only element.
fn parts(ty: Type) -> (Extents, Type) {
    match ty.shape() {
        Some(shape) if ty.as_vector().is_none() => (shape, ty.element()),
        _ => (Extents::new(), ty),
    }
}

/// An op on tensors gives its outputs as results, and one on memrefs writes them.
fn expect_results(c: &Check, outputs: &[crate::Value]) -> Result<()> {
    let types = c.types(c.operands());
    c.require(
        !(types.clone().any(Type::is_tensor) && types.clone().any(Type::is_memref)),
        "cannot mix tensors and memrefs",
    )?;
    let tensors = c.types(outputs).filter(|ty| ty.is_tensor());
    c.expect_types("results", c.result_types(), tensors)
}

pub(crate) fn structured(c: &Check) -> Result<()> {
    let op = Structured(c.op);
    let outputs = op.outputs(c.ir);
    expect_results(c, outputs)?;
    c.require(
        c.types(c.operands())
            .all(|ty| ty.shape().is_some() || ty.element() == ty),
        "needs ranked operands",
    )?;
    c.expect_arguments(0, c.types(c.operands()).map(|ty| parts(ty).1))?;
    c.expect_yields(0, linalg::YIELD, c.types(outputs).map(Type::element))?;
    attributes(c)?;

    let maps = op.maps(c.ir);
    c.require(
        maps.len() == c.operands().len() && !maps.is_empty(),
        format_args!(
            "has {} operand(s), but indexing maps for {}",
            c.operands().len(),
            maps.len()
        ),
    )?;
    let loops = match c.kind() {
        linalg::GENERIC => c.list("iterator_types").len(),
        _ => maps[0].dims as usize,
    };
    let shapes: Vec<Extents> = c.types(c.operands()).map(|ty| parts(ty).0).collect();
    for (number, (map, shape)) in maps.iter().zip(&shapes).enumerate() {
        c.require(
            map.dims as usize == loops && map.symbols == 0,
            format_args!("needs indexing map #{number} to have {loops} dimension(s) and no symbol"),
        )?;
        c.require(
            map.results.len() == shape.len(),
            format_args!(
                "needs operand #{number} to have rank {}, but it has rank {}",
                map.results.len(),
                shape.len()
            ),
        )?;
    }
    let extents = loop_extents(c, &maps, &shapes)?;
    subscripts_fit(c, &maps, &shapes, &extents)?;

    let is_stray = &mut |inner| {
        let dim = c.ir.get::<i64>(inner, "dim");
        let is_own = || {
            c.ir.ancestors(inner)
                .find_map(|it| Structured::of(c.ir, it))
        };
        c.ir.kind(inner) == linalg::INDEX
            && is_own().is_some_and(|owner| owner.0 == c.op)
            && dim.is_some_and(|dim| !(0..loops as i64).contains(&dim))
    };
    match c.ir.find(c.op, is_stray) {
        Some(index) => Err(c.at(index).error(format_args!(
            "names no loop of the op around it, which has {loops}"
        ))),
        None => Ok(()),
    }
}

/// Checks what [`Structured::maps`] reads.
fn attributes(c: &Check) -> Result<()> {
    let rank = |field| {
        c.group(field)
            .first()
            .map_or(0, |&it| parts(c.ir.ty(it)).0.len())
    };
    match c.kind() {
        linalg::TRANSPOSE => {
            c.require(
                c.ints("permutation").len() == rank("inputs"),
                "needs a permutation of all its dimensions",
            )?;
            distinct_dimensions(c, "permutation", rank("inputs"))
        }
        linalg::BROADCAST => distinct_dimensions(c, "dimensions", rank("outputs")),
        linalg::REDUCE => distinct_dimensions(c, "dimensions", rank("inputs")),
        kind if kind.signature().attr("strides").is_some() => {
            let subscripts = kind.def().definition.map_or("", |it| it.subscripts);
            let windows = subscripts.matches('+').count() as i64;
            for name in ["strides", "dilations"] {
                let ty = c.attr(name).and_then(Attr::ty);
                c.require(
                    ty.is_none_or(|ty| {
                        ty.element() == Type::I64 && shape(ty)[..] == [Some(windows)]
                    }),
                    format_args!("needs {windows} '{name}' of type 'i64'"),
                )?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// A loop runs over the dimensions whose subscript is its induction variable alone.
fn loop_extents(c: &Check, maps: &[AffineMap], shapes: &[Extents]) -> Result<Vec<Extent>> {
    let mut extents = Vec::new();
    for dim in 0..maps[0].dims {
        let subscripts = maps.iter().flat_map(|map| &map.results);
        let sizes: Vec<Extent> = (subscripts.zip(shapes.iter().flatten()))
            .filter(|(subscript, _)| **subscript == AffineExpr::Dim(dim))
            .map(|(_, &size)| size)
            .collect();
        c.require(
            !sizes.is_empty(),
            format_args!("has no operand that gives the size of loop {dim}"),
        )?;
        let mut known = sizes.into_iter().flatten();
        let extent = known.next();
        if let Some((one, other)) = extent.zip(known.find(|&size| Some(size) != extent)) {
            return Err(c.error(format_args!(
                "needs its operands to agree on the size of loop {dim}, but has {one} and {other}"
            )));
        }
        extents.push(extent);
    }
    Ok(extents)
}

/// Checks the first and the last iteration, where the sizes are static.
fn subscripts_fit(
    c: &Check,
    maps: &[AffineMap],
    shapes: &[Extents],
    extents: &[Extent],
) -> Result<()> {
    let last = extents
        .iter()
        .map(|extent| Some(extent.filter(|&it| it > 0)? - 1));
    let Some(last) = last.collect::<Option<Vec<i64>>>() else {
        return Ok(());
    };
    for point in [vec![0; last.len()], last] {
        for (number, (map, shape)) in maps.iter().zip(shapes).enumerate() {
            for (dimension, (subscript, &size)) in map.results.iter().zip(shape).enumerate() {
                let Some((index, size)) = subscript.evaluate(&point, &[]).zip(size) else {
                    continue;
                };
                c.require(
                    (0..size).contains(&index),
                    format_args!(
                        "reaches index {index} in dimension {dimension} of operand #{number}, \
                         whose size is {size}"
                    ),
                )?;
            }
        }
    }
    Ok(())
}

pub(crate) fn index(c: &Check) -> Result<()> {
    c.require(
        c.ir.ancestors(c.op)
            .any(|op| Structured::of(c.ir, op).is_some()),
        "must be inside a structured op, such as 'linalg.generic'",
    )
}

pub(crate) fn softmax(c: &Check) -> Result<()> {
    expect_results(c, c.group("output"))?;
    let input = c.ty("input");
    let output = c.ty("output");
    c.require(
        compatible_shapes(input, output)
            && input.element() == output.element()
            && input.element().is_any_float(),
        "needs an input and an output of one shape and one type of float",
    )?;
    let dimension = c.ir.get::<i64>(c.op, "dimension");
    c.require(
        dimension.is_some_and(|it| (0..shape(input).len() as i64).contains(&it)),
        format_args!("names no dimension of '{input}'"),
    )
}

pub(crate) fn packing(c: &Check) -> Result<()> {
    let (plain, packed) = match c.kind() {
        linalg::PACK => (c.ty("source"), c.ty("dest")),
        _ => (c.ty("dest"), c.ty("source")),
    };
    let padding = match c.kind() {
        linalg::PACK => c.group("padding_value"),
        _ => &[],
    };
    c.require(
        c.types(padding)
            .chain([packed.element()])
            .all(|ty| ty == plain.element()),
        "needs one type of element throughout",
    )?;
    let rank = shape(plain).len();
    distinct_dimensions(c, "inner_dims_pos", rank)?;
    distinct_dimensions(c, "outer_dims_perm", rank)?;
    let order = c.ints("outer_dims_perm");
    c.require(
        order.is_empty() || order.len() == rank,
        "needs 'outer_dims_perm' to list all dimensions",
    )?;
    let tiled = c.ints("inner_dims_pos");
    let tiles = c.mixed("inner_tiles", "static_inner_tiles", Some(tiled.len()))?;
    c.require(
        tiles.iter().all(|&tile| tile == DYNAMIC || tile > 0),
        "needs tiles of a positive size",
    )?;

    let tiles: Extents = tiles
        .iter()
        .map(|&it| (it != DYNAMIC).then_some(it))
        .collect();
    let mut outer = shape(plain);
    for (&dimension, &tile) in tiled.iter().zip(&tiles) {
        let sizes = outer[dimension as usize].zip(tile);
        c.require(
            c.kind() == linalg::UNPACK
                || !padding.is_empty()
                || sizes.is_none_or(|(size, tile)| size % tile == 0),
            "needs a padding value, since its tiles don't divide its source",
        )?;
        outer[dimension as usize] =
            sizes.map(|(size, tile)| (size as u64).div_ceil(tile as u64) as i64);
    }
    let mut wanted: Extents = match order {
        [] => outer,
        _ => order.iter().map(|&it| outer[it as usize]).collect(),
    };
    wanted.extend(tiles);
    let found = shape(packed);
    c.require(
        found.len() == wanted.len() && found.iter().zip(&wanted).all(|(&a, &b)| compatible(a, b)),
        format_args!(
            "expected the packed type to be '{}', but it is '{packed}'",
            Type::tensor(&wanted, plain.element())
        ),
    )
}
