//! The rules that the atomic ops of acc and omp share.

use super::rules::hint;
use crate::verify::Check;
use crate::{Op, Result, Type};

/// What the pointer in `field` points to, if its type says.
fn pointee(c: &Check, field: &str) -> Result<Option<Type>> {
    let pointer = c.ty(field);
    c.require(
        pointer.as_memref().is_some() || !pointer.is_memref(),
        format_args!("needs a ranked memref for '{field}'"),
    )?;
    Ok(pointer.is_memref().then(|| pointer.element()))
}

pub(crate) fn read(c: &Check) -> Result<()> {
    c.require(
        c.group("x") != c.group("v"),
        "read and write must not be to the same location for atomic reads",
    )?;
    pointee(c, "x")?;
    pointee(c, "v")?;
    hint(c)
}

pub(crate) fn write(c: &Check) -> Result<()> {
    c.require(
        pointee(c, "x")?.is_none_or(|ty| ty == c.ty("expr")),
        "address must dereference to value type",
    )?;
    hint(c)
}

pub(crate) fn update(c: &Check) -> Result<()> {
    let declared = c.types(c.arguments(0)).next();
    let ty = pointee(c, "x")?
        .or(declared)
        .ok_or_else(|| c.error("needs a region with exactly one argument"))?;
    c.expect_arguments(0, [ty])?;
    c.expect_yields(
        0,
        c.kind()
            .def()
            .terminator
            .expect("the row names its terminator"),
        [ty],
    )?;
    hint(c)
}

pub(crate) fn capture(c: &Check) -> Result<()> {
    let ir = c.ir;
    let prefix = c.kind().name().trim_end_matches("capture");
    let step = |op: Op| ir.kind(op).name().strip_prefix(prefix);
    let [first, second, _] = ir.children(c.op).collect::<Vec<_>>()[..] else {
        return Err(
            c.error("expected three operations in its region: two atomic ops and a terminator")
        );
    };
    let sequence = (step(first), step(second));
    c.require(
        matches!(
            sequence,
            (Some("update"), Some("read")) | (Some("read"), Some("update" | "write"))
        ),
        "invalid sequence of operations in the capture region",
    )?;
    c.require(
        ir.operand(first, 0) == ir.operand(second, 0),
        "must read the variable that it changes",
    )?;
    hint(c)
}
