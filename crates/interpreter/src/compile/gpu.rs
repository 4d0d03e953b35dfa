//! The `gpu` dialect: its host ops, launches, and what a kernel's threads know of themselves.

use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::dialects::gpu::{self, Func, Launch, LaunchFunc};
use gangplank_frontend::enums::{AllReduceOperation, Axis};
use gangplank_frontend::{Ir, Op, Value};
use gangplank_runtime::raw::Place;

use super::Compiler;
use super::control::Exit;
use super::memory::{Lifetime, shared};
use crate::MemRef;
use crate::check::Space;
use crate::code::{Action, Fork, Scope};
use crate::context::{Context, Definer, Int};
use crate::failure::Outcome;
use crate::position::{Dims, Position, SUBGROUP_SIZE};
use crate::register::mask;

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

impl Compiler<'_, '_> {
    pub fn gpu(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        match ir.kind(op) {
            // Everything is ordered already, and every buffer can reach the device.
            gpu::WAIT | gpu::HOST_REGISTER | gpu::HOST_UNREGISTER | gpu::SET_DEFAULT_DEVICE => {}
            gpu::ALLOC if ir.attr(op, "hostShared").is_none() => {
                self.allocation(op, Lifetime::Heap(Place::Device))
            }
            gpu::ALLOC => self.allocation(op, Lifetime::Heap(Place::Host)),
            gpu::DEALLOC => self.deallocate(ir.named_operand(op, "memref")),
            gpu::MEMCPY => {
                self.copy_memref(ir.named_operand(op, "src"), ir.named_operand(op, "dst"))
            }
            gpu::MEMSET => {
                let memref = self.operand(op, "dst");
                let value = self.operand(op, "value");
                return self.fill(memref, value);
            }
            gpu::LAUNCH => {
                let sizes = [Launch(op).block(ir), Launch(op).grid(ir)];
                return self.launch(op, sizes, op, &ir.captures(op));
            }
            gpu::LAUNCH_FUNC => {
                let launch = LaunchFunc(op);
                let kernel = self.resolve(op, "kernel")?;
                let sizes = [launch.block(ir), launch.grid(ir)];
                return self.launch(op, sizes, kernel, launch.kernel_operands(ir));
            }
            gpu::THREAD_ID => self.id(op, THREAD_ID),
            gpu::BLOCK_ID => self.id(op, BLOCK_ID),
            gpu::BLOCK_DIM => self.id(op, BLOCK_DIM),
            gpu::GRID_DIM => self.id(op, GRID_DIM),
            gpu::GLOBAL_ID => self.id(op, |at, axis| {
                BLOCK_ID(at, axis) * BLOCK_DIM(at, axis) + THREAD_ID(at, axis)
            }),
            gpu::LANE_ID => self.id(op, |position, _| position.subgroup_and_lane().1.into()),
            gpu::SUBGROUP_ID => self.id(op, |position, _| position.subgroup_and_lane().0.into()),
            gpu::SUBGROUP_SIZE => self.id(op, |_, _| SUBGROUP_SIZE.into()),
            gpu::NUM_SUBGROUPS => self.id(op, |position, _| {
                let (_, threads) = position.rank_in(Dims::THREADS);
                threads.div_ceil(SUBGROUP_SIZE.into())
            }),
            gpu::DYNAMIC_SHARED_MEMORY => {
                let result = self.result(op);
                let loc = self.loc;
                self.step(move |cx| {
                    let bytes = MemRef::unallocated(&[cx.world.dynamic_shared_bytes]);
                    let create = |cx: &mut Context| {
                        let memref = bytes.allocate(1, Place::Host, &mut cx.world.memory)?;
                        cx.observe_allocation(memref.buffer, loc, Space::Workgroup, false);
                        Ok(memref)
                    };
                    shared(cx, Definer::DynamicSharedMemory, Dims::THREADS, create)
                        .and_then(|memref| cx.set_memref(result, &memref))
                });
            }
            gpu::BARRIER => self.collective(Scope::Dims(Dims::THREADS), Action::Meet),
            gpu::ALL_REDUCE if ir.attr(op, "op").is_some() => {
                return self.all_reduce_by_kind(op, Scope::Dims(Dims::THREADS));
            }
            gpu::ALL_REDUCE => return self.all_reduce_by_region(op, Dims::THREADS),
            gpu::PRINTF => self.printf(op),
            _ => return self.subgroup(op),
        }
        Ok(())
    }

    pub fn all_reduce_by_kind(&mut self, op: Op, scope: Scope) -> Outcome {
        let kind = self
            .get::<AllReduceOperation>(op, "op")
            .scalar_op(self.result(op).ty);
        self.all_reduce(op, scope, &|this, sums, values| {
            this.combine(Some(kind), sums[0], values[0])
        })
    }

    fn id(&mut self, op: Op, fact: Fact) {
        let axis = self
            .ir
            .get::<Axis>(op, "dimension")
            .map_or(0, |axis| axis as usize);
        self.set_fact(self.ir.result(op), fact, axis);
    }

    fn set_fact(&mut self, value: Value, fact: Fact, axis: usize) {
        let reg = self.slot(value).reg;
        let mask = mask(self.index_bits);
        self.compute(move |cx| cx[reg] = fact(&cx.local.position, axis) & mask);
    }

    fn launch(
        &mut self,
        op: Op,
        block_and_grid: [[Value; 3]; 2],
        kernel: Op,
        arguments: &[Value],
    ) -> Outcome {
        if !self.ir.operand_group(op, "clusterSizeX").is_empty() {
            return Err("clusters of blocks are not supported".into());
        }
        if !matches!(self.ir.kind(kernel), gpu::LAUNCH | gpu::FUNC) {
            return Err("the kernel is not a `gpu.func`".into());
        }
        let widths = self.ints(block_and_grid.as_flattened());
        let shared_bytes = self.int_operands(op, "dynamicSharedMemorySize").pop();
        // Outlining moves the size from the launch to the kernel.
        let kernel_bytes = self
            .ir
            .get(kernel, gangplank::DYNAMIC_SHARED_BYTES)
            .unwrap_or(0);
        self.step(move |cx| {
            for (dim, &width) in widths.iter().enumerate() {
                cx.world.widths[dim] = checked_width(width, cx)?;
            }
            cx.world.dynamic_shared_bytes =
                shared_bytes.map_or(kernel_bytes, |bytes| bytes.get(cx));
            cx.world.launches += 1;
            Ok(())
        });
        let (body, arguments) = self.outline(kernel, arguments);
        self.fork(Fork {
            body,
            arguments,
            dims: Dims::ALL,
            limit: None,
            shares_loops: false,
            blocks_together: false,
        })?;
        self.step(|cx| cx.world.failed_assertion.take().map_or(Ok(()), Err));
        Ok(())
    }

    /// The body of a `gpu.launch` or `gpu.func`.
    pub fn kernel_body(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let (workgroup, private) = if ir.kind(op) == gpu::LAUNCH {
            self.slots(&ir.captures(op));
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
                    self.set_fact(values[axis], fact, axis);
                }
            }
            (
                launch.workgroup_attributions(ir),
                launch.private_attributions(ir),
            )
        } else {
            // The host's `index` may be wider than the kernel's.
            let mask = mask(self.index_bits);
            for parameter in self.slots(Func(op).parameters(ir)) {
                if parameter.ty == gangplank_frontend::Type::INDEX && mask != u64::MAX {
                    self.compute(move |cx| cx[parameter.reg] &= mask);
                }
            }
            (
                Func(op).workgroup_attributions(ir),
                Func(op).private_attributions(ir),
            )
        };
        for &value in workgroup {
            self.attribution(
                value,
                Lifetime::Shared(Definer::Value(value), Dims::THREADS),
            )?;
        }
        for &value in private {
            self.attribution(value, Lifetime::Scope)?;
        }
        self.region(ir.region(op, 0), Exit::Return);
        Ok(())
    }

    fn attribution(&mut self, value: Value, lifetime: Lifetime) -> Outcome {
        let memref = self.slot(value);
        let shape = self.static_shape(memref)?;
        self.allocate(memref, shape, lifetime);
        Ok(())
    }
}
