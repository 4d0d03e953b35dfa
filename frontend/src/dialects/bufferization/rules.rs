//! The rules of `bufferization`.

use crate::dialects::memref::rules::{compatible_shapes, dynamic_sizes};
use crate::verify::Check;
use crate::{Result, Type};

fn same_contents(c: &Check, a: Type, b: Type) -> Result<()> {
    c.require(
        a.element() == b.element() && compatible_shapes(a, b),
        format_args!("needs the same shape and element type in '{a}' and '{b}'"),
    )
}

pub(crate) fn alloc_tensor(c: &Check) -> Result<()> {
    let sizes = c.group("dynamicSizes").len();
    if c.group("copy").is_empty() {
        dynamic_sizes(c, c.ty("result"), sizes)
    } else {
        c.require(sizes == 0, "takes no sizes when it copies a tensor")
    }
}

pub(crate) fn conversion(c: &Check) -> Result<()> {
    same_contents(c, c.ir.ty(c.operands()[0]), c.ir.ty(c.ir.result(c.op)))
}

pub(crate) fn materialize(c: &Check) -> Result<()> {
    let dest = c.ty("dest");
    same_contents(c, c.ty("source"), dest)?;
    c.expect_types(
        "results",
        c.result_types(),
        dest.is_tensor().then_some(dest),
    )?;
    c.require(
        c.attr("writable").is_some() == dest.is_memref(),
        "must be 'writable' if and only if its destination is a memref",
    )
}

pub(crate) fn dealloc(c: &Check) -> Result<()> {
    c.require(
        c.group("memrefs").len() == c.group("conditions").len(),
        "needs a condition for each memref",
    )?;
    c.require(
        c.group("retained").len() == c.result_types().len(),
        "needs a result for each retained memref",
    )
}
