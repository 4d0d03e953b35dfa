//! The rules of `iree_linalg_ext` and `tm_tensor`.

use std::ops::RangeInclusive;

use crate::dialects::{iree_linalg_ext, tm_tensor};
use crate::types::Extent;
use crate::verify::Check;
use crate::{Attr, Result, Type};

/// The types of the inputs and of the outputs, which must be so many.
fn operands(c: &Check, inputs: RangeInclusive<usize>, outputs: usize) -> Result<[Vec<Type>; 2]> {
    let types: Vec<Type> = c.types(c.operands()).collect();
    let (first, last) = types.split_at(c.group("inputs").len());
    c.require(
        inputs.contains(&first.len()) && last.len() == outputs && outputs > 0,
        "has the wrong number of inputs or outputs",
    )?;
    c.expect_types("results", c.result_types(), last.iter().copied())?;
    Ok([first.to_vec(), last.to_vec()])
}

fn shape(ty: Type) -> Vec<Extent> {
    ty.shape().expect("the row asks for a rank").to_vec()
}

fn expect_shape(c: &Check, ty: Type, wanted: &[Extent]) -> Result<()> {
    let found = shape(ty);
    let agree = |(a, b): (&Extent, &Extent)| a.zip(*b).is_none_or(|(a, b)| a == b);
    c.require(
        found.len() == wanted.len() && found.iter().zip(wanted).all(agree),
        format_args!("has a '{ty}', whose shape doesn't suit the other operands"),
    )
}

fn expect_like(c: &Check, ty: Type, element: Type, wanted: &[Extent]) -> Result<()> {
    c.require(
        ty.element() == element,
        format_args!("needs elements of '{element}' in its '{ty}'"),
    )?;
    expect_shape(c, ty, wanted)
}

/// The region takes two of each of `elements`.
fn expect_region(c: &Check, elements: &[Type], yielded: Type) -> Result<()> {
    c.expect_arguments(0, elements.iter().flat_map(|&ty| [ty, ty]))?;
    let terminator = c.kind().def().terminator.expect("the row names it");
    c.expect_yields(0, terminator, [yielded])
}

fn dimension(c: &Check, ty: Type) -> Result<usize> {
    let dimension = c.attr("dimension").and_then(Attr::as_int);
    let dimension = dimension.and_then(|it| usize::try_from(it).ok());
    let found = dimension.filter(|&it| it < shape(ty).len());
    found.ok_or_else(|| c.error(format_args!("needs a 'dimension' that a '{ty}' has")))
}

pub(crate) fn scatter(c: &Check) -> Result<()> {
    let [inputs, outputs] = operands(c, 2..=3, 1)?;
    let element = outputs[0].element();
    let updates = shape(inputs[0]);
    let rank = shape(outputs[0]).len();
    let mut indexed = c.ints("dimension_map").to_vec();
    indexed.sort_unstable();
    let depth = indexed.len();
    c.require(
        (1..=rank).contains(&depth) && indexed.into_iter().eq(0..depth as i64),
        "needs a 'dimension_map' that lists the first dimensions of its output",
    )?;

    // The updates' first dimensions number them, and their last are those that are not indexed.
    let before_slice = updates.len().saturating_sub(rank - depth);
    let batch = match c.kind() {
        tm_tensor::SCATTER => 1,
        _ => before_slice,
    };
    let between = updates.get(batch..before_slice);
    c.require(
        updates.len() >= rank - depth
            && between.is_some_and(|sizes| sizes.iter().all(|&size| size == Some(1))),
        "needs updates and indices that together give each subscript of its output once",
    )?;
    expect_like(c, inputs[0], element, &updates)?;
    let mut indices = updates[..batch].to_vec();
    if depth > 1 || shape(inputs[1]).len() > batch {
        indices.push(Some(depth as i64));
    }
    expect_shape(c, inputs[1], &indices)?;
    c.require(
        inputs[1].element().is_int_or_index(),
        "needs integers as its indices",
    )?;
    if let Some(&mask) = inputs.get(2) {
        expect_like(c, mask, Type::I1, &updates[..batch])?;
    }
    expect_region(c, &[element], element)
}

pub(crate) fn scan(c: &Check) -> Result<()> {
    let [inputs, outputs] = operands(c, 1..=1, 2)?;
    let element = inputs[0].element();
    let mut sizes = shape(inputs[0]);
    expect_like(c, outputs[0], element, &sizes)?;
    sizes.remove(dimension(c, inputs[0])?);
    expect_like(c, outputs[1], element, &sizes)?;
    expect_region(c, &[element], element)
}

pub(crate) fn sort(c: &Check) -> Result<()> {
    let count = c.group("outputs").len();
    let reads_inputs = c.kind() == iree_linalg_ext::SORT && !c.group("inputs").is_empty();
    let wanted = if reads_inputs { count } else { 0 };
    let [inputs, outputs] = operands(c, wanted..=wanted, count)?;
    dimension(c, outputs[0])?;
    let elements: Vec<Type> = outputs.iter().map(|ty| ty.element()).collect();
    for (&ty, &element) in inputs.iter().chain(&outputs).zip(elements.iter().cycle()) {
        expect_like(c, ty, element, &shape(outputs[0]))?;
    }
    expect_region(c, &elements, Type::I1)
}

pub(crate) fn top(c: &Check) -> Result<()> {
    let [inputs, outputs] = operands(c, 1..=2, 2)?;
    let element = inputs[0].element();
    let index = outputs[1].element();
    c.require(
        index.is_int_or_index() && index == index.signless(),
        "needs signless integers as its indices",
    )?;
    let mut sizes = shape(inputs[0]);
    if let Some(&indices) = inputs.get(1) {
        expect_like(c, indices, index, &sizes)?;
    }
    sizes[dimension(c, inputs[0])?] = None;
    expect_like(c, outputs[0], element, &sizes)?;
    expect_shape(c, outputs[1], &shape(outputs[0]))?;
    expect_region(c, &[element], Type::I1)
}

pub(crate) fn fft(c: &Check) -> Result<()> {
    let types: Vec<Type> = c.types(c.operands()).collect();
    let [_, cosines, sines, real, imaginary] = types[..] else {
        return Err(c.error("is supported only with its tables of factors"));
    };
    let element = real.element();
    c.require(
        element.is_float() && !shape(real).is_empty(),
        "needs rows of floats",
    )?;
    expect_like(c, cosines, element, &[None])?;
    expect_like(c, sines, element, &shape(cosines))?;
    expect_like(c, imaginary, element, &shape(real))?;
    c.expect_types("results", c.result_types(), [real, imaginary])
}

pub(crate) fn attention(c: &Check) -> Result<()> {
    let [inputs, outputs] = operands(c, 3..=4, 1)?;
    let mut all = inputs[..3].iter().chain(&outputs);
    c.require(
        all.all(|&ty| ty.element().is_float() && shape(ty).len() == 3),
        "needs batches of matrices of floats",
    )?;
    let [query, key, value] = [0, 1, 2].map(|number| shape(inputs[number]));
    expect_shape(c, inputs[1], &[query[0], None, query[2]])?;
    expect_shape(c, inputs[2], &[query[0], key[1], None])?;
    expect_shape(c, outputs[0], &[query[0], query[1], value[2]])?;
    if let Some(&mask) = inputs.get(3) {
        c.require(
            mask.element().is_float() || mask.element() == Type::I1,
            "needs a mask of floats or of 'i1's",
        )?;
        expect_shape(c, mask, &[query[0], query[1], key[1]])?;
    }
    c.require(
        c.attr("scale").is_none_or(|it| it.as_float().is_some()),
        "needs a float as its 'scale'",
    )
}
