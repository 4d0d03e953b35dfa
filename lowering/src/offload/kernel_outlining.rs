//! `gpu-kernel-outlining`: turns each `gpu.launch` into a kernel in a module of its own, and a
//! `gpu.launch_func`.
//!
//! ```mlir
//! gpu.launch blocks(...) in (...)
//!            threads(%i, %j, %k) in (%sx = %c8, %sy = %c1, %sz = %c1) {
//!   memref.store %v, %x[%i] : memref<8xf32>
//!   gpu.terminator
//! }
//! ```
//!
//! What the body used from outside becomes the kernel's arguments:
//!
//! ```mlir
//! gpu.module @fill_kernel {
//!   gpu.func @fill_kernel(%x: memref<8xf32>, %v: f32) kernel ... array<i32: 8, 1, 1> ... {
//!     %i = gpu.thread_id x
//!     memref.store %v, %x[%i] : memref<8xf32>
//! ...
//! gpu.launch_func @fill_kernel::@fill_kernel blocks in (...) threads in (...) args(...)
//! ```

use gangplank_frontend::dialects::gpu::{KNOWN_BLOCK_SIZE, KNOWN_GRID_SIZE};
use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Type, Values};

use super::enclosing_symbol;
use super::launches::{
    constant_sizes, launch_func, note_dynamic_shared_memory, refuse_clusters, set_function_type,
};
use crate::analysis::dims::ONE_ROW;
use crate::transforms::capture;
use crate::transforms::inline::inline_calls;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "gpu-kernel-outlining",
    "Moves the body of each gpu.launch into a kernel",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for launch in ir.collect(module, |op| ir.kind(op) == gpu::LAUNCH) {
        let is_device_code = |op| matches!(ir.kind(op), gpu::LAUNCH | gpu::MODULE);
        if ir.ancestors(launch).any(is_device_code) {
            return Err(ir.op_error(launch, "is in device code, which can't launch kernels"));
        }
        refuse_clusters(ir, launch)?;
        inline_calls(ir, launch, &mut symbols)?;
        let names_symbol = |op| ir.attrs(op).iter().any(|attr| attr.1.as_symbol().is_some());
        if let Some(&user) = ir.collect(launch, names_symbol).first() {
            let message =
                "refers to something that only the host has, so it can't run on the device";
            return Err(ir.op_error(user, message));
        }
        outline(ir, launch, &mut symbols);
    }
    Ok(())
}

fn outline(ir: &mut Ir, launch: Op, symbols: &mut SymbolTable) {
    let (table, function) = enclosing_symbol(ir, launch);
    let offload = ir.attr(function, gangplank::OFFLOAD).and_then(Attr::as_str);
    let origin = offload.or(ir.symbol_name(function));
    let name = format!("{}_kernel", origin.unwrap_or("module"));
    let grid = gpu::Launch(launch).grid(ir);
    let block = gpu::Launch(launch).block(ir);

    let module = ir.create(NewOp::new(gpu::MODULE).regions(1), ir.loc(launch));
    let name = symbols.name_uniquely(ir, table, module, &name);
    ir.place(module, Position::Before(function));
    ir.set_attr(table, gpu::CONTAINER_MODULE, Attr::Unit);
    let mut b = Builder::before(ir, launch);
    let (body, _) = b.open_region(module, 0, &[]);
    let kernel = NewOp::new(gpu::FUNC)
        .attr("sym_name", Attr::String(name.clone()))
        .attr(gpu::KERNEL, Attr::Unit);
    let kernel = b.at_end(body).insert(kernel.regions(1));

    for (attr, sizes) in [(KNOWN_GRID_SIZE, grid), (KNOWN_BLOCK_SIZE, block)] {
        if let Some(sizes) = constant_sizes(ir, sizes) {
            ir.set_attr(kernel, attr, sizes);
        }
    }
    for attr in [gangplank::CHECK_BOUNDS, gangplank::FALLBACK] {
        if let Some(value) = ir.attr(function, attr).cloned() {
            ir.set_attr(kernel, attr, value);
        }
    }
    for attr in [gpu::WORKGROUP_ATTRIBUTIONS, ONE_ROW, gangplank::OTHERWISE] {
        if let Some(value) = ir.attr(launch, attr).cloned() {
            ir.set_attr(kernel, attr, value);
        }
    }
    note_dynamic_shared_memory(ir, kernel, &[launch]);
    take_body(ir, launch, kernel);
    let operands = capture::close(ir, kernel, 0, Position::Before(launch));
    set_function_type(ir, kernel, ir.types(&operands), Vec::new());

    let symbol = Attr::symbol(&[&name, &name]);
    let new = launch_func(symbol, &[grid, block].concat(), &operands);
    let new = new.results(&ir.result_types(launch));
    let new = Builder::before(ir, launch).insert(new);
    for attr in [gangplank::ORIGINAL, gangplank::OTHERWISE] {
        if let Some(value) = ir.attr(launch, attr).cloned() {
            ir.set_attr(new, attr, value);
        }
    }
    for field in ["asyncDependencies", "dynamicSharedMemorySize"] {
        ir.set_operand_group(new, field, &Values::from(ir.operand_group(launch, field)));
    }
    ir.replace(launch, &ir.results(new).collect::<Values>());
}

/// Moves the body over, with ops for the ids and sizes that were its first arguments.
fn take_body(ir: &mut Ir, launch: Op, kernel: Op) {
    ir.move_blocks(ir.region(launch, 0), ir.region(kernel, 0));
    let body = ir.body(kernel);
    let start = ir.start(body);
    let loc = ir.loc(launch);
    let mut b = Builder::new(ir, start, loc);
    for kind in [gpu::BLOCK_ID, gpu::THREAD_ID, gpu::GRID_DIM, gpu::BLOCK_DIM] {
        for &axis in Axis::ALL {
            let argument = b.arguments(body)[0];
            if b.is_used(argument) {
                let id = b.value(NewOp::new(kind).attr("dimension", axis).result(Type::INDEX));
                b.replace_uses(argument, id);
            }
            b.remove_argument(body, 0);
        }
    }
    for exit in ir.children(kernel).collect::<Vec<_>>() {
        if ir.kind(exit) == gpu::TERMINATOR {
            ir.set_kind(exit, gpu::RETURN);
        }
    }
}
