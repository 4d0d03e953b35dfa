//! The rules of the `acc` dialect.

use crate::dialects::acc;
use crate::enums::{DeviceType, ParDim};
use crate::verify::{Check, all_distinct};
use crate::{Attr, OpKind, Result, Type};

/// Operand fields, with their device types and, if they come in groups, the sizes of those.
const BY_DEVICE: [(&str, &str, Option<&str>); 9] = [
    ("asyncOperands", "asyncOperandsDeviceType", None),
    (
        "waitOperands",
        "waitOperandsDeviceType",
        Some("waitOperandsSegments"),
    ),
    ("numGangs", "numGangsDeviceType", Some("numGangsSegments")),
    ("numWorkers", "numWorkersDeviceType", None),
    ("vectorLength", "vectorLengthDeviceType", None),
    (
        "gangOperands",
        "gangOperandsDeviceType",
        Some("gangOperandsSegments"),
    ),
    ("workerNumOperands", "workerNumOperandsDeviceType", None),
    ("vectorOperands", "vectorOperandsDeviceType", None),
    (
        "tileOperands",
        "tileOperandsDeviceType",
        Some("tileOperandsSegments"),
    ),
];

/// Operand fields whose operands come from one kind of op, and the kind of recipe that it names.
const RECIPES: [(&str, OpKind, OpKind); 3] = [
    ("privateOperands", acc::PRIVATE, acc::PRIVATE_RECIPE),
    (
        "firstprivateOperands",
        acc::FIRSTPRIVATE,
        acc::FIRSTPRIVATE_RECIPE,
    ),
    ("reductionOperands", acc::REDUCTION, acc::REDUCTION_RECIPE),
];

pub(crate) fn clauses(c: &Check) -> Result<()> {
    let signature = c.kind().signature();
    for (field, devices, segments) in BY_DEVICE
        .into_iter()
        .filter(|entry| signature.attr(entry.1).is_some())
    {
        let operands = c.group(field).len();
        let sizes = segments.map(|name| c.ints(name));
        let largest = if field == "numGangs" { 3 } else { i64::MAX };
        let grouped = |sizes: &[i64]| {
            sizes.iter().all(|size| (1..=largest).contains(size))
                && sizes.iter().sum::<i64>() == operands as i64
        };
        c.require(
            sizes.is_none_or(grouped),
            format_args!("has groups of the wrong sizes for '{field}'"),
        )?;
        c.require(
            c.list(devices).len() == sizes.map_or(operands, <[i64]>::len),
            format_args!("needs a device type for each entry of '{field}'"),
        )?;
    }
    for (field, source, _) in RECIPES.into_iter().filter(|entry| c.has_field(entry.0)) {
        let operands = c.group(field);
        let has_recipe = |&operand| {
            c.ir.defined_by(operand, source)
                .is_some_and(|op| c.ir.attr(op, "recipe").is_some())
        };
        c.require(
            operands.iter().all(has_recipe),
            format_args!("expects each of '{field}' to come from an '{source:?}' with a recipe"),
        )?;
        c.require(
            all_distinct(operands),
            format_args!("has one of '{field}' more than once"),
        )?;
    }
    if c.has_field("dataClauseOperands") && c.kind() != acc::KERNEL_ENVIRONMENT {
        let is_entry = |&operand| {
            c.ir.defining_op(operand)
                .is_some_and(|op| c.at(op).has_field("varPtrPtr"))
        };
        c.require(
            c.group("dataClauseOperands").iter().all(is_entry),
            "expect data entry/exit operation or acc.getdeviceptr as defining op",
        )?;
    }
    Ok(())
}

pub(crate) fn data_op(c: &Check) -> Result<()> {
    c.expect_types("host and device variables", [c.ty("accVar")], [c.ty("var")])?;
    if let Some(&(.., recipe)) = RECIPES
        .iter()
        .find(|entry| entry.1 == c.kind() && c.attr("recipe").is_some())
    {
        let declared = c.ir.get::<Type>(c.symbol_in("recipe", &[recipe])?, "type");
        let ty = c.ty("var");
        c.require(
            declared == Some(ty),
            format_args!("expected its recipe to be for the type of its variable, '{ty}'"),
        )?;
    }
    clauses(c)
}

pub(crate) fn bounds(c: &Check) -> Result<()> {
    c.require(
        !c.group("extent").is_empty() || !c.group("upperbound").is_empty(),
        "expected extent or upperbound",
    )
}

/// Each region takes the variable, or two of them, and then any bounds.
pub(crate) fn recipe(c: &Check) -> Result<()> {
    let ty = c.ir.get(c.op, "type").unwrap_or(Type::NONE);
    let fields = &c.kind().signature().regions;
    for (region, field) in fields
        .iter()
        .enumerate()
        .filter(|&(region, _)| c.entry(region).is_some())
    {
        let count = if matches!(field.name, "copyRegion" | "combinerRegion") {
            2
        } else {
            1
        };
        c.expect_types(
            format_args!("first arguments in '{}'", field.name),
            c.types(c.arguments(region)).take(count),
            vec![ty; count],
        )?;
        // One that combines in memory need not give anything.
        let gives = |&block| !ty.is_memref() || !c.ir.operands(c.ir.terminator(block)).is_empty();
        if field.name == "combinerRegion"
            && c.ir.blocks(c.ir.region(c.op, region)).iter().any(gives)
        {
            c.expect_yields(region, acc::YIELD, [ty])?;
        }
    }
    Ok(())
}

fn same_length(c: &Check, names: [&str; 2]) -> Result<()> {
    c.require(
        c.list(names[0]).len() == c.list(names[1]).len(),
        format_args!(
            "needs as many entries in '{}' as in '{}'",
            names[1], names[0]
        ),
    )
}

pub(crate) fn acc_loop(c: &Check) -> Result<()> {
    clauses(c)?;
    let rank = c.arguments(0).len();
    let lens = ["lowerbound", "upperbound", "step"].map(|field| c.group(field).len());
    c.require(
        lens == [rank; 3],
        format_args!(
            "needs a lower bound, an upper bound and a step for each of its {rank} variable(s)"
        ),
    )?;
    c.require(
        c.types(c.arguments(0)).all(Type::is_int_or_index),
        "needs its variables to be integers",
    )?;
    let inclusive = c.attr("inclusiveUpperbound").and_then(Attr::as_dense_array);
    c.require(
        rank == 0 || inclusive.is_none_or(|flags| flags.len() == rank),
        "needs an 'inclusiveUpperbound' for each variable",
    )?;
    c.require(
        c.list("gangOperandsArgType").len() == c.group("gangOperands").len(),
        "needs a kind for each gang operand",
    )?;
    same_length(c, ["collapse", "collapseDeviceType"])?;
    let modes = || {
        ["auto_", "independent", "seq"]
            .into_iter()
            .flat_map(|name| c.list(name))
    };
    c.require(
        all_distinct(modes()),
        "can have only one of auto, independent and seq for a device type",
    )?;
    let unspecific = Attr::from(DeviceType::None);
    if !modes().any(|device| *device == unspecific) {
        let error = c.error("at least one of auto, independent, seq must be present");
        return Err(error.with_help(format!(
            "add `attributes {{independent = [{unspecific}]}}` after the loop"
        )));
    }
    let levels = [
        "gang",
        "gangOperandsDeviceType",
        "worker",
        "workerNumOperandsDeviceType",
        "vector",
        "vectorOperandsDeviceType",
    ];
    let shared = levels
        .into_iter()
        .flat_map(|name| c.list(name))
        .any(|device| c.list("seq").contains(device));
    c.require(!shared, "gang, worker or vector cannot appear with seq")
}

pub(crate) fn routine(c: &Check) -> Result<()> {
    same_length(c, ["gangDim", "gangDimDeviceType"])?;
    same_length(c, ["bindIdName", "bindIdNameDeviceType"])?;
    same_length(c, ["bindStrName", "bindStrNameDeviceType"])?;
    let levels = ["gang", "gangDimDeviceType", "worker", "vector", "seq"]
        .into_iter()
        .flat_map(|name| c.list(name));
    c.require(
        all_distinct(levels),
        "can have only one of gang, worker, vector and seq for a device type",
    )
}

pub(crate) fn compute_region(c: &Check) -> Result<()> {
    c.expect_arguments(0, c.types(c.operands()))?;
    c.expect_yields(0, acc::YIELD, c.result_types())?;
    let dimension = |&width| {
        c.ir.get::<ParDim>(c.ir.defined_by(width, acc::PAR_WIDTH)?, "par_dim")
    };
    let dims: Option<Vec<_>> = c.group("launchArgs").iter().map(dimension).collect();
    let dims =
        dims.ok_or_else(|| c.error("needs each launch argument to come from an 'acc.par_width'"))?;
    c.require(all_distinct(dims), "is given two widths for one dimension")
}

/// The dimensions of a list that share out work.
pub(crate) fn parallel_dims(list: Option<&Attr>) -> impl Iterator<Item = ParDim> + Clone {
    let dims = if let Some(Attr::ParDims(dims)) = list {
        &dims[..]
    } else {
        &[]
    };
    dims.iter()
        .copied()
        .filter(|&dim| dim != ParDim::Sequential)
}

/// For an op with [`acc::PAR_DIMS`].
pub(crate) fn par_dims(c: &Check) -> Result<()> {
    let ir = c.ir;
    let dims = parallel_dims(c.attr(acc::PAR_DIMS));
    c.require(
        all_distinct(dims.clone()),
        format_args!("names a dimension twice in '{}'", acc::PAR_DIMS),
    )?;
    let loops = ir
        .ancestors(c.op)
        .take_while(|&outer| !ir.has(outer, crate::Traits::LAUNCH));
    let nearest = loops
        .filter_map(|outer| Some((outer, parallel_dims(ir.attr(outer, acc::PAR_DIMS)).min()?)))
        .next();
    match (dims.max(), nearest) {
        (Some(inner), Some((outer, lowest))) if inner >= lowest => Err(c
            .error(format_args!(
                "uses '{}', but inside a loop over '{}' only lower dimensions are free",
                inner.name(),
                lowest.name()
            ))
            .with_note(ir.loc(outer), "the loop around it")
            .with_help(
                "from the outermost loop inwards, the order is block_z, block_y, block_x, \
                 thread_z, thread_y, thread_x",
            )),
        _ => Ok(()),
    }
}
