//! The rules of functions and calls.

use crate::dialects::{Dialect, builtin, func, gpu};
use crate::types::FunctionType;
use crate::verify::Check;
use crate::{Attr, Op, Result};

/// Checks that `arg_attrs` and `res_attrs` go with the function's type.
pub(crate) fn attribute_lists(c: &Check) -> Result<()> {
    let function = c.ir.function_type(c.op);
    for (name, len) in [
        ("arg_attrs", function.inputs.len()),
        ("res_attrs", function.results.len()),
    ] {
        c.require(
            c.attr(name).is_none() || c.list(name).len() == len,
            format_args!("needs {len} entries in '{name}'"),
        )?;
    }
    Ok(())
}

pub(crate) fn function(c: &Check) -> Result<()> {
    if c.entry(0).is_none()
        && c.attr("sym_visibility")
            .and_then(Attr::as_str)
            .is_none_or(|visibility| visibility == "public")
    {
        return Err(c
            .error("symbol declaration cannot have public visibility")
            .with_help("write `func.func private`"));
    }
    attribute_lists(c)?;
    c.expect_arguments(0, c.ir.function_type(c.op).inputs.iter().copied())?;
    exits(c, func::RETURN)
}

/// Checks that the body leaves only by ops of this kind. As in MLIR, spirv's and unregistered ops
/// may end it too.
pub(crate) fn exits(c: &Check, kind: crate::OpKind) -> Result<()> {
    let ir = c.ir;
    let results = ir.function_type(c.op).results.iter().copied();
    let is_foreign =
        |exit| ir.kind(exit) == builtin::UNREGISTERED || ir.kind(exit).dialect() == Dialect::Spirv;
    let exits = ir
        .blocks(ir.region(c.op, 0))
        .iter()
        .map(|&block| ir.terminator(block));
    exits
        .filter(|&exit| !is_foreign(exit))
        .try_for_each(|exit| c.expect_exit(exit, kind, results.clone()))
}

fn matches_signature(c: &Check, operands: &str, function: &FunctionType) -> Result<()> {
    c.expect_types(
        "arguments",
        c.types(c.group(operands)),
        function.inputs.iter().copied(),
    )?;
    c.expect_types(
        "results",
        c.result_types(),
        function.results.iter().copied(),
    )
}

fn with_callee(c: &Check, callee: Op, checked: Result<()>) -> Result<()> {
    checked.map_err(|error| error.with_note(c.ir.loc(callee), "the function is declared here"))
}

pub(crate) fn call(c: &Check) -> Result<()> {
    let callee = c.symbol_in("callee", &[func::FUNC, gpu::FUNC])?;
    c.require(
        c.ir.attr(callee, gpu::KERNEL).is_none(),
        "cannot call a kernel; it needs 'gpu.launch_func'",
    )?;
    with_callee(
        c,
        callee,
        matches_signature(c, "operands", c.ir.function_type(callee)),
    )
}

pub(crate) fn call_indirect(c: &Check) -> Result<()> {
    matches_signature(
        c,
        "callee_operands",
        c.ty("callee")
            .as_function()
            .expect("the row asks for a function"),
    )
}

pub(crate) fn function_constant(c: &Check) -> Result<()> {
    let callee = c.symbol_in("value", &[func::FUNC])?;
    with_callee(
        c,
        callee,
        c.expect_types(
            "results",
            c.result_types(),
            c.ir.get::<crate::Type>(callee, "function_type"),
        ),
    )
}
