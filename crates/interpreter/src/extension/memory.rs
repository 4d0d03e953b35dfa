//! Memory that the threads of a block share, and allocations that a watcher must hear of.

use gangplank_abi::host::{Lifetime, Shape, Step};
use gangplank_frontend::dialects::memref;
use gangplank_frontend::enums::AddressSpace;
use gangplank_frontend::{Attr, Op};
use gangplank_host_compiler::slot::Slot;
use gangplank_host_compiler::{Compiled, address_space};
use gangplank_runtime::raw::host::{MemRef, Outcome};

use super::Compiler;
use crate::check::{Instrumentation, Space};
use crate::context::{Context, Definer};
use crate::position::Dims;
use crate::trap::Traps;

pub fn memory(c: &mut Compiler, op: Op) -> Compiled {
    let ir = c.ir;
    let space = || address_space(ir.ty(ir.result(op)));
    match ir.kind(op) {
        memref::ALLOC | memref::ALLOCA if space() == Some(AddressSpace::Workgroup) => {
            let result = c.result(op);
            let shape = c.shape_of_allocation(op);
            allocate_for_block(c, result, shape, Definer::Value(ir.result(op)));
            Ok(())
        }
        memref::GET_GLOBAL => get_global(c, op, space()),
        _ => c.host_op(op),
    }
}

fn is_watched(c: &Compiler) -> bool {
    let instrumentation = c.program.extension.instrumentation;
    instrumentation == Instrumentation::Checks || instrumentation == Instrumentation::Traffic
}

pub fn allocate(c: &mut Compiler, result: Slot, shape: Shape, lifetime: Lifetime) {
    c.step(Step::Allocate {
        shape,
        lifetime,
        memref: result.registers(),
    });
    if is_watched(c) {
        let loc = c.loc;
        let space = match lifetime {
            Lifetime::Alloca => Space::Private,
            Lifetime::Heap | Lifetime::Device => Space::Global,
        };
        c.compute(move |cx| cx.observe_allocation(cx.memref(result).buffer, loc, space, false));
    }
}

/// In a kernel, one allocation serves the threads of a block until that ends. On the host it is an
/// alloca.
pub fn allocate_for_block(c: &mut Compiler, result: Slot, shape: Shape, definer: Definer) {
    let loc = c.loc;
    c.trap(move |cx| {
        let create = |cx: &mut Context, space| {
            let memref = cx
                .world
                .machine
                .allocate(&shape, cx.frame, Lifetime::Heap)?;
            cx.observe_allocation(memref.buffer, loc, space, false);
            Ok(memref)
        };
        let memref = if cx.local.position.forked.and(Dims::THREADS) != Dims::NONE {
            shared(cx, definer, Dims::THREADS, |cx| {
                create(cx, Space::Workgroup)
            })?
        } else {
            create(cx, Space::Private).inspect(|memref| cx.allocas.push(memref.buffer))?
        };
        cx.set_memref(result, &memref)
    });
}

/// The allocation of `definer` for the running thread's group along `dims`, made by the first of
/// them to ask.
pub fn shared(
    cx: &mut Context,
    definer: Definer,
    dims: Dims,
    create: impl FnOnce(&mut Context) -> Outcome<MemRef>,
) -> Outcome<MemRef> {
    let key = (definer, cx.local.position.group(dims));
    if let Some(memref) = cx.world.block_memory.get(&key) {
        return Ok(memref.clone());
    }
    let memref = create(cx)?;
    cx.world.block_memory.insert(key, memref.clone());
    Ok(memref)
}

/// In a kernel, each block or each thread has its own copy of a global in these spaces.
fn get_global(c: &mut Compiler, op: Op, address_space: Option<AddressSpace>) -> Compiled {
    let global = c.resolve(op, "name")?;
    let result = c.result(op);
    let loc = c.loc;
    let (sharers, space) = match address_space {
        Some(AddressSpace::Workgroup) => (Some(Dims::THREADS), Space::Workgroup),
        Some(AddressSpace::Private) => (Some(Dims::NONE), Space::Global),
        _ => (None, Space::Global),
    };
    // The host's globals start as zeros even if they are `uninitialized`.
    let is_filled = sharers.is_none() || c.ir.attr(global, "initial_value") != Some(&Attr::Unit);
    let is_on_host = c.constant(1);
    if let Some(dims) = sharers {
        let shape = c.static_shape(result)?;
        let number = c.global_number(op)?;
        let contents = c.program.code.globals[number as usize].clone();
        c.trap(move |cx| {
            cx[is_on_host] = (cx.local.position.forked == Dims::NONE).into();
            if cx[is_on_host] != 0 {
                return Ok(());
            }
            let memref = shared(cx, Definer::Global(global), dims, |cx| {
                let machine = &mut cx.world.machine;
                let memref = machine.allocate_filled(&shape, cx.frame, &contents)?;
                cx.observe_allocation(memref.buffer, loc, space, is_filled);
                Ok(memref)
            })?;
            cx.set_memref(result, &memref)
        });
    }
    c.when(is_on_host, |c| {
        c.host_op(op)?;
        if is_watched(c) {
            c.compute(move |cx| {
                if cx.world.observed_globals.insert(global) {
                    cx.observe_allocation(cx.memref(result).buffer, loc, space, is_filled);
                }
            });
        }
        Ok(())
    })
}
