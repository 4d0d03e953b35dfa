//! The rules of our own ops.

use crate::dialects::acc::rules::parallel_dims;
use crate::dialects::{gangplank, gpu, memref};
use crate::enums::ParDim;
use crate::verify::{Check, all_distinct};
use crate::{Attr, Result, Type};

/// How many there are.
fn dims(c: &Check) -> Result<usize> {
    c.require(
        all_distinct(parallel_dims(c.attr("dims"))),
        "names a dimension twice",
    )?;
    Ok(if let Some(Attr::ParDims(dims)) = c.attr("dims") {
        dims.len()
    } else {
        0
    })
}

pub(crate) fn replicate(c: &Check) -> Result<()> {
    let is_one_row = dims(c)? == 1 && parallel_dims(c.attr("dims")).eq([ParDim::ThreadX]);
    c.require(
        c.operands().is_empty() || is_one_row,
        "can only have a limit over 'thread_x' alone",
    )?;
    c.expect_arguments(0, std::iter::repeat_n(Type::INDEX, 2 * dims(c)?))?;
    c.expect_yields(0, gangplank::YIELD, [])
}

pub(crate) fn all_reduce(c: &Check) -> Result<()> {
    dims(c)?;
    let values = c.types(c.operands());
    c.expect_types("results", c.result_types(), values.clone())?;
    c.expect_arguments(0, values.clone().chain(values.clone()))?;
    c.expect_yields(0, gangplank::YIELD, values)
}

pub(crate) fn binding(c: &Check) -> Result<()> {
    c.require(
        c.memref("result").rank() == 1,
        "must give a one-dimensional memref",
    )?;
    let kernel =
        c.ir.ancestors(c.op)
            .find(|&outer| c.ir.kind(outer) == gpu::FUNC);
    let index =
        c.ir.get::<i64>(c.op, "argument")
            .and_then(|index| usize::try_from(index).ok());
    let is_buffer = |kernel| {
        index
            .and_then(|index| c.ir.function_type(kernel).inputs.get(index))
            .is_some_and(|ty| ty.is_memref())
    };
    c.require(
        kernel.is_none_or(is_buffer),
        "must name a memref argument of its kernel",
    )
}

pub(crate) fn compare_exchange(c: &Check) -> Result<()> {
    c.require(
        c.ty("found").is_int_or_index(),
        "needs a memref of integers",
    )?;
    memref::rules::indexed(c)
}

pub(crate) fn polynomial(c: &Check) -> Result<()> {
    let ty = c.ty("x");
    let fits =
        matches!(c.attr("coefficients"), Some(&Attr::DenseArray(element, _)) if element == ty);
    c.require(
        fits && !c.ints("coefficients").is_empty(),
        format_args!("needs its coefficients to be a non-empty array<{ty}>"),
    )
}

pub(crate) fn takes_clauses(c: &Check) -> Result<()> {
    let are_clauses = c
        .operands()
        .iter()
        .all(|&operand| c.ir.defined_by(operand, gangplank::DATA_CLAUSE).is_some());
    c.require(
        are_clauses && !c.operands().is_empty(),
        "takes the results of `gangplank.data_clause`",
    )
}

pub(crate) fn data_clause(c: &Check) -> Result<()> {
    c.require(c.ty("variable").is_memref(), "takes a memref")?;
    let bounds = c.group("bounds").len();
    let rank = c
        .ty("variable")
        .as_memref()
        .map_or(0, |memref| memref.rank());
    c.require(
        bounds.is_multiple_of(3) && bounds / 3 <= rank,
        format_args!("needs three bounds for each of at most {rank} dimensions"),
    )?;
    let is_directive = |user| {
        matches!(
            c.ir.kind(user),
            gangplank::DATA_ENTER
                | gangplank::DATA_EXIT
                | gangplank::DATA_UPDATE
                | gangplank::DEVICE_VIEW
        )
    };
    c.require(
        c.ir.users(c.ir.result(c.op)).all(is_directive),
        "has a user that is no data op",
    )
}

fn sizes_fit(c: &Check) -> Result<()> {
    let rank = c.group("sizes").len();
    let has_rank = |ty: Type| ty.shape().is_some_and(|shape| shape.len() == rank);
    c.require(
        c.result_types().all(has_rank),
        "needs a size for each dimension of its results",
    )
}

pub(crate) fn generate(c: &Check) -> Result<()> {
    sizes_fit(c)?;
    c.require(c.result_types().len() > 0, "needs a result")?;
    c.expect_arguments(0, c.types(c.operands()))?;
    c.expect_yields(0, gangplank::YIELD, c.result_types().map(Type::element))
}

pub(crate) fn reshape(c: &Check) -> Result<()> {
    sizes_fit(c)?;
    c.require(
        c.ty("source").element() == c.ty("result").element(),
        "cannot change the type of the elements",
    )
}
