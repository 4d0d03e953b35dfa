//! The rules of `gpu`.

use std::iter::repeat_n;

use crate::dialects::gpu::{self, CONTAINER_MODULE, Func, Launch, WORKGROUP_ATTRIBUTIONS};
use crate::dialects::vector::rules::{combines, shape};
use crate::dialects::{builtin, func, spirv};
use crate::enums::{AddressSpace, AllReduceOperation, BroadcastType, FromAttr};
use crate::verify::{Check, Types};
use crate::{Attr, Result, Type};

/// Checks that the body's arguments are `leading` and then the attributions.
fn body_arguments(c: &Check, leading: impl Types) -> Result<()> {
    let arguments = c.arguments(0);
    let count = leading.clone().into_iter().count();
    c.expect_types(
        "first region arguments",
        c.types(arguments).take(count),
        leading,
    )?;
    let declared = c
        .attr(WORKGROUP_ATTRIBUTIONS)
        .map_or(Some(0), |declared| usize::try_from(declared.as_int()?).ok());
    let shared = declared.filter(|&shared| shared <= arguments.len() - count);
    let shared =
        shared.ok_or_else(|| c.error("has fewer region arguments than workgroup attributions"))?;
    for (index, ty) in c.types(&arguments[count..]).enumerate() {
        let wanted = if index < shared {
            AddressSpace::Workgroup
        } else {
            AddressSpace::Private
        };
        let memref = ty
            .as_memref()
            .ok_or_else(|| c.error("expected memref type in attribution"))?;
        let space = memref.space.as_ref().and_then(AddressSpace::from_attr);
        c.require(
            space.is_none_or(|space| space == wanted),
            format_args!("expected memory space {} in attribution", wanted.name()),
        )?;
    }
    Ok(())
}

pub(crate) fn function(c: &Check) -> Result<()> {
    let signature = c.ir.function_type(c.op);
    c.require(
        !Func(c.op).is_kernel(c.ir) || signature.results.is_empty(),
        "expected void return type for kernel function",
    )?;
    for name in ["known_block_size", "known_grid_size"]
        .into_iter()
        .filter(|name| c.attr(name).is_some())
    {
        c.require(
            c.ints(name).len() == 3 && c.ints(name).iter().all(|&size| size >= 0),
            format_args!("needs three sizes in '{name}'"),
        )?;
    }
    func::rules::attribute_lists(c)?;
    body_arguments(c, signature.inputs.iter().copied())?;
    func::rules::exits(c, gpu::RETURN)
}

fn clusters(c: &Check) -> Result<()> {
    let [x, y, z] =
        ["clusterSizeX", "clusterSizeY", "clusterSizeZ"].map(|field| c.group(field).len());
    c.require(x == y && y == z, "needs all three cluster sizes, or none")
}

pub(crate) fn launch(c: &Check) -> Result<()> {
    clusters(c)?;
    body_arguments(c, repeat_n(Type::INDEX, Launch(c.op).id_count(c.ir)))?;
    c.expect_yields(0, gpu::TERMINATOR, [])
}

pub(crate) fn launch_func(c: &Check) -> Result<()> {
    let ir = c.ir;
    clusters(c)?;
    let module = ir
        .ancestors(c.op)
        .find(|&outer| ir.kind(outer) == builtin::MODULE);
    if module.is_none_or(|module| ir.attr(module, CONTAINER_MODULE).is_none()) {
        let error = c.error(format_args!(
            "expected the closest surrounding module to have the '{CONTAINER_MODULE}' attribute"
        ));
        return Err(error.with_help(format!(
            "put everything inside `module attributes {{{CONTAINER_MODULE}}} {{ .. }}`"
        )));
    }
    let Some([container, _]) = c.attr("kernel").and_then(Attr::as_symbol) else {
        return Err(c.error("needs a kernel of the form @module::@function"));
    };
    let container = c.symbol(&Attr::symbol(&[container]), &[gpu::MODULE, gpu::BINARY])?;
    if ir.kind(container) == gpu::BINARY {
        return Ok(());
    }
    let kernel = c.symbol_in("kernel", &[gpu::FUNC, func::FUNC, spirv::FUNC])?;
    let checked = if Func(kernel).is_kernel(ir) {
        let wanted = ir.function_type(kernel).inputs.iter().copied();
        c.expect_types(
            "kernel operands",
            c.types(c.group("kernelOperands")),
            wanted,
        )
    } else {
        Err(c.error("can launch only a function that is marked `kernel`"))
    };
    checked.map_err(|error| error.with_note(ir.loc(kernel), "the kernel is defined here"))
}

pub(crate) fn all_reduce(c: &Check) -> Result<()> {
    let ty = c.ty("value");
    let operation = c.ir.get::<AllReduceOperation>(c.op, "op");
    c.require(
        operation.is_some() != c.entry(0).is_some(),
        "expected either an op attribute or a non-empty body",
    )?;
    c.expect_arguments(0, [ty, ty])?;
    c.expect_yields(0, gpu::YIELD, [ty])?;
    operation.map_or(Ok(()), |operation| combines(c, operation.name(), ty))
}

/// For an op that exchanges its first operand between threads.
pub(crate) fn exchange(c: &Check) -> Result<()> {
    let ty = c.ty("value");
    c.require(
        ty.element() == ty || shape(ty).len() == 1,
        "needs a scalar or a one-dimensional vector",
    )
}

fn is_power_of_two(value: i64) -> bool {
    value > 0 && value.count_ones() == 1
}

pub(crate) fn subgroup_reduce(c: &Check) -> Result<()> {
    exchange(c)?;
    let [size, stride] = ["cluster_size", "cluster_stride"].map(|name| c.ir.get::<i64>(c.op, name));
    c.require(
        size.into_iter().chain(stride).all(is_power_of_two),
        "needs its cluster size and stride to be powers of two",
    )?;
    c.require(
        size.is_some() || stride == Some(1),
        "cluster stride can only be specified if cluster size is specified",
    )?;
    combines(
        c,
        c.ir.get(c.op, "op").map_or("add", AllReduceOperation::name),
        c.ty("value"),
    )
}

pub(crate) fn rotate(c: &Check) -> Result<()> {
    let [offset, width] = ["offset", "width"].map(|name| c.ir.get::<i64>(c.op, name).unwrap_or(0));
    c.require(
        is_power_of_two(width) && (0..width).contains(&offset),
        "needs a width that is a power of two, and an offset below it",
    )?;
    exchange(c)
}

pub(crate) fn subgroup_broadcast(c: &Check) -> Result<()> {
    let specific = c.ir.get(c.op, "broadcast_type") == Some(BroadcastType::SpecificLane);
    c.require(
        specific != c.group("lane").is_empty(),
        "takes a lane with `specific_lane`, and only then",
    )
}
