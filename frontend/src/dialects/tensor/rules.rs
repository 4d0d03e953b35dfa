//! The rules of `tensor`.

use std::iter::repeat_n;

use crate::dialects::memref::rules::{
    all_compatible, compatible, compatible_shapes, dynamic_sizes, index_count,
};
use crate::dialects::memref::view_rules::{self, extents, reassociation};
use crate::dialects::tensor;
use crate::types::{Extent, Extents};
use crate::verify::{Check, all_distinct};
use crate::{Result, Type};

pub(crate) fn shape(ty: Type) -> Extents {
    ty.shape().expect("the row asks for a ranked type")
}

/// Checks that the attribute `name` lists dimensions below `rank`, and none of them twice.
pub(crate) fn distinct_dimensions(c: &Check, name: &str, rank: usize) -> Result<()> {
    let listed = c.ints(name);
    c.require(
        all_distinct(listed) && listed.iter().all(|it| (0..rank as i64).contains(it)),
        format_args!("needs '{name}' to list distinct dimensions below {rank}"),
    )
}

fn same_elements(c: &Check, a: Type, b: Type) -> Result<()> {
    c.require(
        a.element() == b.element(),
        format_args!("needs the same type of element in '{a}' and '{b}'"),
    )
}

fn expect_shape(c: &Check, ty: Type, wanted: &[Extent]) -> Result<()> {
    c.require(
        all_compatible(&shape(ty), wanted),
        format_args!(
            "expected '{}', but has '{ty}'",
            Type::tensor(wanted, ty.element())
        ),
    )
}

pub(crate) fn sized(c: &Check) -> Result<()> {
    dynamic_sizes(c, c.ty("result"), c.group("dynamicSizes").len())
}

pub(crate) fn from_elements(c: &Check) -> Result<()> {
    let ty = c.ty("result");
    c.require(
        ty.static_len() == Some(c.operands().len()),
        format_args!("needs a static shape, and an operand for each element of '{ty}'"),
    )
}

/// For a body that gives the element at a position of the result.
fn element_function(c: &Check) -> Result<()> {
    let ty = c.ty("result");
    c.expect_arguments(0, repeat_n(Type::INDEX, shape(ty).len()))?;
    c.expect_yields(0, tensor::YIELD, [ty.element()])
}

pub(crate) fn generate(c: &Check) -> Result<()> {
    sized(c)?;
    element_function(c)
}

pub(crate) fn dim(c: &Check) -> Result<()> {
    c.require(
        c.ty("source").shape().is_none_or(|shape| !shape.is_empty()),
        "needs a tensor that has dimensions",
    )
}

pub(crate) fn indexed(c: &Check) -> Result<()> {
    let whole = if c.has_field("dest") {
        "dest"
    } else {
        "tensor"
    };
    index_count(c, c.ty(whole), c.group("indices").len())
}

pub(crate) fn slice(c: &Check) -> Result<()> {
    let (whole, part) = match c.kind() {
        tensor::EXTRACT_SLICE => (c.ty("source"), c.ty("result")),
        _ => (c.ty("dest"), c.ty("source")),
    };
    same_elements(c, whole, part)?;
    let [_, sizes, _] = view_rules::slice_of(c, &shape(whole))?;
    let kept = tensor::kept_dimensions(c.ints("static_sizes"), &shape(part));
    let is_covered = |dimension| kept.contains(&dimension) || sizes[dimension] == Some(1);
    c.require(
        kept.len() == shape(part).len() && (0..sizes.len()).all(is_covered),
        format_args!(
            "expected the slice to be '{}' or a rank-reduced version, but it is '{part}'",
            Type::tensor(&sizes, part.element())
        ),
    )?;
    if c.kind() == tensor::PARALLEL_INSERT_SLICE {
        let forall =
            c.ir.ancestors(c.op)
                .nth(1)
                .expect("the rows name the parents");
        c.require(
            c.at(forall).arguments(0).contains(&c.group("dest")[0]),
            "must insert into a shared output of the 'scf.forall' around it",
        )?;
    }
    Ok(())
}

pub(crate) fn gather_or_scatter(c: &Check) -> Result<()> {
    let (whole, picked, name) = match c.kind() {
        tensor::GATHER => (c.ty("source"), c.ty("result"), "gather_dims"),
        _ => (c.ty("dest"), c.ty("source"), "scatter_dims"),
    };
    same_elements(c, whole, picked)?;
    distinct_dimensions(c, name, shape(whole).len())?;
    let dimensions = c.ints(name);
    let mut wanted = shape(c.ty("indices"));
    c.require(
        !dimensions.is_empty()
            && dimensions.is_sorted()
            && wanted.pop() == Some(Some(dimensions.len() as i64))
            && c.ty("indices").element().is_int_or_index(),
        format_args!("needs rising '{name}', and indices that end in an integer for each"),
    )?;
    let is_reduced = shape(picked).len() < wanted.len() + shape(whole).len();
    for (dimension, size) in (0..).zip(shape(whole)) {
        if !dimensions.contains(&dimension) {
            wanted.push(size);
        } else if !is_reduced {
            wanted.push(Some(1));
        }
    }
    expect_shape(c, picked, &wanted)
}

pub(crate) fn cast(c: &Check) -> Result<()> {
    let from = c.ty("source");
    let to = c.ty("dest");
    let bits = from.element().any_bits();
    let elements_agree = match c.kind() {
        tensor::CAST => from.element() == to.element(),
        _ => bits.is_some() && bits == to.element().any_bits(),
    };
    c.require(
        elements_agree && compatible_shapes(from, to),
        format_args!("operand type '{from}' and result type '{to}' are cast incompatible"),
    )
}

pub(crate) fn collapse_shape(c: &Check) -> Result<()> {
    same_elements(c, c.ty("src"), c.ty("result"))?;
    reassociation(c, &shape(c.ty("src")), &shape(c.ty("result"))).map(drop)
}

pub(crate) fn expand_shape(c: &Check) -> Result<()> {
    let result = c.ty("result");
    same_elements(c, c.ty("src"), result)?;
    let rank = shape(result).len();
    let sizes = c.mixed("output_shape", "static_output_shape", Some(rank))?;
    expect_shape(c, result, &extents(sizes))?;
    reassociation(c, &shape(result), &shape(c.ty("src"))).map(drop)
}

pub(crate) fn reshape(c: &Check) -> Result<()> {
    let from = c.ty("source");
    let to = c.ty("result");
    let sizes = c.ty("shape");
    same_elements(c, from, to)?;
    c.require(
        shape(sizes).len() == 1 && sizes.element().is_int_or_index(),
        "needs its shape to be a one-dimensional tensor of integers",
    )?;
    c.require(
        to.shape()
            .is_none_or(|to| shape(sizes)[0] == Some(to.len() as i64)),
        "length of shape operand differs from the result's tensor rank",
    )?;
    let lengths = from.static_len().zip(to.static_len());
    c.require(
        lengths.is_none_or(|(from, to)| from == to),
        "cannot change the number of elements",
    )
}

pub(crate) fn concat(c: &Check) -> Result<()> {
    let result = c.ty("result");
    let mut wanted = shape(result);
    let along = c.ir.get::<i64>(c.op, "dim").expect("the row requires it");
    c.require(
        !c.operands().is_empty() && (0..wanted.len() as i64).contains(&along),
        "needs at least one input, and a dimension that its result has",
    )?;
    let along = along as usize;
    let stated = wanted[along].take();
    let mut total = Some(0i64);
    for input in c.types(c.operands()) {
        same_elements(c, input, result)?;
        expect_shape(c, input, &wanted)?;
        total = total
            .zip(shape(input)[along])
            .map(|(total, size)| total.saturating_add(size));
    }
    c.require(
        compatible(stated, total),
        "needs a result that is as long as its inputs together",
    )
}

pub(crate) fn pad(c: &Check) -> Result<()> {
    let mut wanted = shape(c.ty("source"));
    same_elements(c, c.ty("source"), c.ty("result"))?;
    for (operands, constants) in [("low", "static_low"), ("high", "static_high")] {
        let padding = extents(c.mixed(operands, constants, Some(wanted.len()))?);
        for (size, more) in wanted.iter_mut().zip(padding) {
            *size = size.zip(more).map(|(size, more)| size.saturating_add(more));
        }
    }
    expect_shape(c, c.ty("result"), &wanted)?;
    element_function(c)
}
