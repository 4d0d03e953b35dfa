//! `gpu-kernel-outlining`: turns each `gpu.launch` into a kernel in a module of its own, and a
//! `gpu.launch_func`.

use gangplank_frontend::dialects::gpu::{KNOWN_BLOCK_SIZE, KNOWN_GRID_SIZE};
use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Position, Result, Type, Value, Values};

use super::outline::launch_func;
use super::symbol_table_around;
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
        if ir
            .ancestors(launch)
            .any(|outer| matches!(ir.kind(outer), gpu::LAUNCH | gpu::MODULE))
        {
            return Err(ir.op_error(launch, "is in device code, which can't launch kernels"));
        }
        if gpu::Launch(launch).has_clusters(ir) {
            return Err(ir.op_error(
                launch,
                "uses clusters, which Vulkan, Metal and DX12 don't have",
            ));
        }
        inline_calls(ir, launch, &mut symbols)?;
        if let Some(user) = ir.find(launch, &mut |op| {
            ir.attrs(op).iter().any(|attr| attr.1.as_symbol().is_some())
        }) {
            return Err(ir.op_error(
                user,
                "refers to something that only the host has, so it can't run on the device",
            ));
        }
        outline(ir, launch, &mut symbols);
    }
    Ok(())
}

fn outline(ir: &mut Ir, launch: Op, symbols: &mut SymbolTable) {
    let table = symbol_table_around(ir, launch);
    let function = ir
        .ancestors(launch)
        .find(|&op| ir.parent_op(op) == Some(table))
        .unwrap_or(launch);
    let origin = ir
        .attr(function, gangplank::OFFLOAD)
        .and_then(Attr::as_str)
        .or(ir.symbol_name(function));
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
    if let Some(count) = ir.attr(launch, gpu::WORKGROUP_ATTRIBUTIONS).cloned() {
        ir.set_attr(kernel, gpu::WORKGROUP_ATTRIBUTIONS, count);
    }
    note_dynamic_shared_memory(ir, kernel, &[launch]);
    take_body(ir, launch, kernel);
    let operands = capture::close(ir, kernel, 0, Position::Before(launch));
    ir.set_attr(
        kernel,
        "function_type",
        Attr::Type(Type::function(ir.types(&operands), Vec::new())),
    );

    let tokens: Vec<Type> = ir.results(launch).map(|token| ir.ty(token)).collect();
    let new = launch_func(
        Attr::symbol(&[&name, &name]),
        &[grid, block].concat(),
        &operands,
    )
    .results(&tokens);
    let new = Builder::before(ir, launch).insert(new);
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
    let exits: Vec<Op> = ir
        .children(kernel)
        .filter(|&op| ir.kind(op) == gpu::TERMINATOR)
        .collect();
    exits
        .into_iter()
        .for_each(|exit| ir.set_kind(exit, gpu::RETURN));
}

/// The sizes as an attribute, if they are constants that a kernel can be compiled for.
pub(super) fn constant_sizes(ir: &Ir, sizes: [Value; 3]) -> Option<Attr> {
    let [x, y, z] = sizes.map(|size| {
        ir.constant_int(size)
            .filter(|size| (1..=i32::MAX.into()).contains(size))
    });
    Some(Attr::i32_array([x?, y?, z?]))
}

/// Workgroup memory is sized when a kernel is compiled, so it gets the most that any launch asks
/// for.
pub(super) fn note_dynamic_shared_memory(ir: &mut Ir, kernel: Op, launches: &[Op]) {
    let sizes = launches
        .iter()
        .flat_map(|&launch| ir.operand_group(launch, "dynamicSharedMemorySize"));
    let sizes: Option<Vec<i64>> = sizes.map(|&size| ir.constant_int(size)).collect();
    if let Some(bytes) = sizes.and_then(|sizes| sizes.into_iter().max()) {
        ir.set_attr(
            kernel,
            gangplank::DYNAMIC_SHARED_BYTES,
            Attr::int(bytes, Type::I64),
        );
    }
}
