//! `erase-signedness`: ops decide what a sign bit means, so `si32` and `ui32` in a kernel are just
//! `i32`.
//!
//! ```mlir
//! %u = memref.load %x[] : memref<ui32>
//! %bits = builtin.unrealized_conversion_cast %u : ui32 to i32
//! %half = arith.shrui %bits, %c1 : i32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %bits = memref.load %x[] : memref<i32>
//! %half = arith.shrui %bits, %c1 : i32
//! ```

use gangplank_frontend::dialects::builtin;
use gangplank_frontend::{Attr, Ir, Op, Result, Value, Values};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "erase-signedness",
    "Makes signed and unsigned integers in kernels signless",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let is_cast = |ir: &Ir, op| ir.kind(op) == builtin::UNREALIZED_CONVERSION_CAST;
    let is_changed =
        |ir: &Ir, op| values(ir, op).any(|value| ir.ty(value).signless() != ir.ty(value));
    if !ir.any_inside(module, |op| is_cast(ir, op) || is_changed(ir, op)) {
        context.preserve_analyses();
        return Ok(());
    }
    for op in ir.collect(module, |_| true) {
        for value in values(ir, op).collect::<Values>() {
            ir.set_type(value, ir.ty(value).signless());
        }
        for name in ["function_type", "type", "initial_value"] {
            match ir.attr(op, name).cloned() {
                Some(Attr::Type(ty)) => ir.set_attr(op, name, Attr::Type(ty.signless())),
                Some(Attr::Dense(ty, elements)) => {
                    ir.set_attr(op, name, Attr::Dense(ty.signless(), elements))
                }
                _ => {}
            }
        }
    }
    for cast in ir.collect(module, |op| is_cast(ir, op)) {
        let operands = Values::from(ir.operands(cast));
        if ir.result_types(cast) == ir.types(&operands) {
            ir.replace(cast, &operands);
        }
    }
    Ok(())
}

/// The results of `op`, and the arguments of its blocks.
fn values(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let blocks = ir.regions(op).flat_map(|region| ir.blocks(region));
    ir.results(op)
        .chain(blocks.flat_map(|&block| ir.arguments(block)).copied())
}
