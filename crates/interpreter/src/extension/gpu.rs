//! The `gpu` dialect's launches, and what a kernel's threads know of themselves.

use gangplank_abi::host::{Int, Lifetime};
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::dialects::gpu::{self, Func, Launch, LaunchFunc};
use gangplank_frontend::enums::Axis;
use gangplank_frontend::{Ir, Op, Value};
use gangplank_host_compiler::slot::mask;
use gangplank_host_compiler::{Compiled, Exit};
use gangplank_runtime::raw::Place;
use gangplank_runtime::raw::host::{MemRef, Outcome};

use super::Compiler;
use super::memory::{allocate, allocate_for_block, shared};
use super::subgroup::subgroup;
use super::threads::{all_reduce_by_kind, all_reduce_by_region, outline};
use crate::check::Space;
use crate::context::{Context, Definer};
use crate::position::{Dims, Position, SUBGROUP_SIZE};
use crate::trap::{Action, Fork, Scope, Traps};

/// What an id op gives, from the thread's position and the op's axis.
type Fact = fn(&Position, usize) -> u64;

const THREAD_ID: Fact = |position, axis| position.ids[axis].into();
const BLOCK_ID: Fact = |position, axis| position.ids[3 + axis].into();
const BLOCK_DIM: Fact = |position, axis| position.widths[axis].into();
const GRID_DIM: Fact = |position, axis| position.widths[3 + axis].into();

/// The width of a parallel dimension, which fits an `i32` as it must on a device.
pub fn checked_width(width: Int, cx: &Context) -> Outcome<u32> {
    let width = width.get(cx);
    let most = i32::MAX;
    match i32::try_from(width) {
        Ok(width @ 0..) => Ok(width as u32),
        _ => Err(format!("a grid or block size is {width}, but must be from 0 to {most}").into()),
    }
}

pub fn is_printing_kernel(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), gpu::LAUNCH | gpu::FUNC)
        && ir
            .find(op, &mut |inner| ir.kind(inner) == gpu::PRINTF)
            .is_some()
}

pub fn gpu(c: &mut Compiler, op: Op) -> Compiled {
    let ir = c.ir;
    match ir.kind(op) {
        gpu::LAUNCH => {
            let sizes = [Launch(op).block(ir), Launch(op).grid(ir)];
            return launch(c, op, sizes, op, &ir.captures(op));
        }
        gpu::LAUNCH_FUNC => {
            let func = LaunchFunc(op);
            let kernel = c.resolve(op, "kernel")?;
            let sizes = [func.block(ir), func.grid(ir)];
            return launch(c, op, sizes, kernel, func.kernel_operands(ir));
        }
        gpu::THREAD_ID => id(c, op, THREAD_ID),
        gpu::BLOCK_ID => id(c, op, BLOCK_ID),
        gpu::BLOCK_DIM => id(c, op, BLOCK_DIM),
        gpu::GRID_DIM => id(c, op, GRID_DIM),
        gpu::GLOBAL_ID => id(c, op, |at, axis| {
            BLOCK_ID(at, axis) * BLOCK_DIM(at, axis) + THREAD_ID(at, axis)
        }),
        gpu::LANE_ID => id(c, op, |position, _| position.subgroup_and_lane().1.into()),
        gpu::SUBGROUP_ID => id(c, op, |position, _| position.subgroup_and_lane().0.into()),
        gpu::SUBGROUP_SIZE => id(c, op, |_, _| SUBGROUP_SIZE.into()),
        gpu::NUM_SUBGROUPS => id(c, op, |position, _| {
            let (_, threads) = position.rank_in(Dims::THREADS);
            threads.div_ceil(SUBGROUP_SIZE.into())
        }),
        gpu::DYNAMIC_SHARED_MEMORY => {
            let result = c.result(op);
            let loc = c.loc;
            c.trap(move |cx| {
                let bytes = MemRef::unallocated(&[cx.world.dynamic_shared_bytes]);
                let create = |cx: &mut Context| {
                    let memref = bytes.allocate(1, Place::Host, &mut cx.world.machine.memory)?;
                    cx.observe_allocation(memref.buffer, loc, Space::Workgroup, false);
                    Ok(memref)
                };
                shared(cx, Definer::DynamicSharedMemory, Dims::THREADS, create)
                    .and_then(|memref| cx.set_memref(result, &memref))
            });
        }
        gpu::BARRIER => c.collective(Scope::Dims(Dims::THREADS), Action::Meet),
        gpu::ALL_REDUCE if ir.attr(op, "op").is_some() => {
            return all_reduce_by_kind(c, op, Scope::Dims(Dims::THREADS));
        }
        gpu::ALL_REDUCE => return all_reduce_by_region(c, op, Dims::THREADS),
        gpu::PRINTF => {
            let may_print = c.register();
            c.compute(move |cx| cx[may_print] = (!cx.local.has_failed).into());
            return c.when(may_print, |c| c.host_op(op));
        }
        _ => return subgroup(c, op),
    }
    Ok(())
}

fn id(c: &mut Compiler, op: Op, fact: Fact) {
    let axis =
        c.ir.get::<Axis>(op, "dimension")
            .map_or(0, |axis| axis as usize);
    set_fact(c, c.ir.result(op), fact, axis);
}

fn set_fact(c: &mut Compiler, value: Value, fact: Fact, axis: usize) {
    let reg = c.slot(value).reg;
    let mask = mask(c.index_bits);
    c.compute(move |cx| cx[reg] = fact(&cx.local.position, axis) & mask);
}

fn launch(
    c: &mut Compiler,
    op: Op,
    block_and_grid: [[Value; 3]; 2],
    kernel: Op,
    arguments: &[Value],
) -> Compiled {
    if !c.ir.operand_group(op, "clusterSizeX").is_empty() {
        return Err("clusters of blocks are not supported".into());
    }
    if !matches!(c.ir.kind(kernel), gpu::LAUNCH | gpu::FUNC) {
        return Err("the kernel is not a `gpu.func`".into());
    }
    let widths = c.ints(block_and_grid.as_flattened());
    let shared_bytes = c.int_operands(op, "dynamicSharedMemorySize").pop();
    // Outlining moves the size from the launch to the kernel.
    let kernel_bytes =
        c.ir.get(kernel, gangplank::DYNAMIC_SHARED_BYTES)
            .unwrap_or(0);
    c.trap(move |cx| {
        for (dim, &width) in widths.iter().enumerate() {
            cx.world.widths[dim] = checked_width(width, cx)?;
        }
        cx.world.dynamic_shared_bytes = shared_bytes.map_or(kernel_bytes, |bytes| bytes.get(cx));
        cx.world.launches += 1;
        Ok(())
    });
    let (body, arguments) = outline(c, kernel, arguments);
    c.fork(Fork {
        body,
        arguments,
        dims: Dims::ALL,
        limit: None,
        shares_loops: false,
        blocks_together: false,
    });
    c.trap(|cx| cx.world.failed_assertion.take().map_or(Ok(()), Err));
    Ok(())
}

/// The body of a `gpu.launch` or `gpu.func`.
pub fn kernel_body(c: &mut Compiler, op: Op) -> Compiled {
    let ir = c.ir;
    let (workgroup, private) = if ir.kind(op) == gpu::LAUNCH {
        c.slots(&ir.captures(op));
        let launch = Launch(op);
        let ids = [
            launch.thread_ids(ir),
            launch.block_ids(ir),
            launch.block_dims(ir),
            launch.grid_dims(ir),
        ];
        let facts = [THREAD_ID, BLOCK_ID, BLOCK_DIM, GRID_DIM];
        for (values, fact) in ids.into_iter().zip(facts) {
            for axis in (0..3).filter(|&axis| ir.is_used(values[axis])) {
                set_fact(c, values[axis], fact, axis);
            }
        }
        (
            launch.workgroup_attributions(ir),
            launch.private_attributions(ir),
        )
    } else {
        // The host's `index` may be wider than the kernel's.
        let mask = mask(c.index_bits);
        for parameter in c.slots(Func(op).parameters(ir)) {
            if parameter.ty == gangplank_frontend::Type::INDEX && mask != u64::MAX {
                c.compute(move |cx| cx[parameter.reg] &= mask);
            }
        }
        (
            Func(op).workgroup_attributions(ir),
            Func(op).private_attributions(ir),
        )
    };
    for &value in workgroup {
        let memref = c.slot(value);
        let shape = c.static_shape(memref)?;
        allocate_for_block(c, memref, shape, Definer::Value(value));
    }
    for &value in private {
        let memref = c.slot(value);
        let shape = c.static_shape(memref)?;
        allocate(c, memref, shape, Lifetime::Alloca);
    }
    c.region(ir.region(op, 0), Exit::Return);
    Ok(())
}
