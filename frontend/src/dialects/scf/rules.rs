//! The rules of `scf`.

use std::iter::{once, repeat_n};

use crate::attr::DYNAMIC;
use crate::dialects::scf;
use crate::verify::{Check, all_distinct};
use crate::{Attr, Result, Type};

/// For an op whose every region yields its results.
pub(crate) fn branches(c: &Check) -> Result<()> {
    let terminator = c
        .kind()
        .def()
        .terminator
        .expect("the row names its terminator");
    for region in 0..c.ir.regions(c.op).len() {
        c.require(
            c.entry(region).is_some() || c.result_types().len() == 0,
            "must have an else block if defining values",
        )?;
        c.expect_yields(region, terminator, c.result_types())?;
    }
    Ok(())
}

pub(crate) fn index_switch(c: &Check) -> Result<()> {
    c.require(
        c.ints("cases").len() == c.ir.regions(c.op).len() - 1,
        "needs a region for each case value",
    )?;
    c.require(all_distinct(c.ints("cases")), "has a duplicate case value")?;
    branches(c)
}

pub(crate) fn execute_region(c: &Check) -> Result<()> {
    c.expect_yields(0, scf::YIELD, c.result_types())
}

/// For a loop with one induction variable, which carries the operands in `field`.
pub(crate) fn carries(c: &Check, variable: Type, field: &str) -> Result<()> {
    c.expect_types("initial values", c.types(c.group(field)), c.result_types())?;
    c.expect_arguments(0, once(variable).chain(c.result_types()))?;
    branches(c)
}

pub(crate) fn for_loop(c: &Check) -> Result<()> {
    carries(c, c.ir.ty(c.operands()[0]), "initArgs")
}

pub(crate) fn while_loop(c: &Check) -> Result<()> {
    c.expect_arguments(0, c.types(c.operands()))?;
    c.expect_yields(0, scf::CONDITION, once(Type::I1).chain(c.result_types()))?;
    c.expect_arguments(1, c.result_types())?;
    c.expect_yields(1, scf::YIELD, c.types(c.operands()))
}

pub(crate) fn parallel(c: &Check) -> Result<()> {
    let ir = c.ir;
    let steps = c.group("step");
    c.require(!steps.is_empty(), "needs at least one dimension")?;
    c.require(
        [c.group("lowerBound").len(), c.group("upperBound").len()] == [steps.len(); 2],
        "needs as many bounds as steps",
    )?;
    c.require(
        steps
            .iter()
            .all(|&step| ir.constant_int(step).is_none_or(|step| step > 0)),
        "constant step operand must be positive",
    )?;
    c.expect_arguments(0, repeat_n(Type::INDEX, steps.len()))?;
    c.expect_types(
        "initial values",
        c.types(c.group("initVals")),
        c.result_types(),
    )?;
    c.expect_yields(0, scf::REDUCE, c.result_types())
}

pub(crate) fn reduce(c: &Check) -> Result<()> {
    c.require(
        c.ir.regions(c.op).len() == c.operands().len(),
        "needs a region for each value that it reduces",
    )?;
    c.types(c.operands())
        .enumerate()
        .try_for_each(|(region, ty)| {
            c.expect_arguments(region, [ty, ty])?;
            c.expect_yields(region, scf::REDUCE_RETURN, [ty])
        })
}

pub(crate) fn forall(c: &Check) -> Result<()> {
    let rank = c
        .mixed("dynamicLowerBound", "staticLowerBound", None)?
        .len();
    c.mixed("dynamicUpperBound", "staticUpperBound", Some(rank))?;
    let steps = c.mixed("dynamicStep", "staticStep", Some(rank))?;
    c.require(
        steps.iter().all(|&step| step == DYNAMIC || step > 0),
        "constant step must be positive",
    )?;
    c.expect_types(
        "shared outputs",
        c.types(c.group("outputs")),
        c.result_types(),
    )?;
    c.expect_arguments(0, repeat_n(Type::INDEX, rank).chain(c.result_types()))?;
    let masks = c
        .list("mapping")
        .iter()
        .filter(|entry| matches!(entry, Attr::Opaque(text) if text.starts_with("#gpu.mask")));
    let mapped = c.list("mapping").len() - masks.count();
    c.require(
        mapped == 0 || mapped == rank,
        "mapping attribute size must match op rank",
    )?;
    let inside = c.ir.children(c.ir.terminator(c.ir.body(c.op))).next();
    c.require(
        inside.is_none() || c.result_types().len() > 0,
        "has no shared outputs for its terminator to write",
    )
}
