//! `lower-collectives`: block-wide reductions, and whatever the target lacks of subgroup
//! operations.
//!
//! A *collective* is an op that several threads do together, exchanging values. A *subgroup* is
//! the threads that the hardware runs in lockstep, and each is a *lane* of it. In a block of two
//! threads,
//!
//! ```mlir
//! %sum = gpu.all_reduce add %mine uniform {} : (i32) -> (i32)
//! ```
//!
//! becomes, on a target without subgroups,
//!
//! ```mlir
//! memref.store %mine, %shared[%thread] : memref<2xi32, #gpu.address_space<workgroup>>
//! gpu.barrier  // now every thread has stored
//! %first = memref.load %shared[%c0] ...
//! %second = memref.load %shared[%c1] ...
//! %sum = arith.addi %first, %second : i32
//! ```
//!
//! Afterwards a kernel has only `gpu.subgroup_reduce` without clusters and `gpu.shuffle`, both on
//! 32-bit scalars (or a native `f64`), and the subgroup ids; and those only if the target has them.

mod all_reduce;
mod converge;
mod native;
mod scratch;
mod shape;
mod subgroup;
mod tree;
mod words;

use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::{Builder, Ir, Op, OpKind, Result, Traits, Type, layout};

use self::converge::Predicates;
use self::native::Hardware;
use self::scratch::Scratch;
use self::shape::Shape;
use self::words::Words;
use crate::analysis::OpSet;
use crate::analysis::target::{TargetInfo, may_meet_fxc};
use crate::transforms::lift_cf;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "lower-collectives",
    "Lower block-wide reductions, and emulate the subgroup operations that the target lacks",
    Anchor::GpuModule,
    run,
);

const BLOCK_OPS: &[OpKind] = &[gpu::ALL_REDUCE, gangplank::ALL_REDUCE];
const SUBGROUP_OPS: &[OpKind] = &[
    gpu::SUBGROUP_REDUCE,
    gpu::SHUFFLE,
    gpu::ROTATE,
    gpu::SUBGROUP_BROADCAST,
];
const SUBGROUP_IDS: &[OpKind] = &[
    gpu::LANE_ID,
    gpu::SUBGROUP_ID,
    gpu::NUM_SUBGROUPS,
    gpu::SUBGROUP_SIZE,
];

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    // FXC takes no barrier under a condition on which threads may differ, even if they never do.
    let has_barriers = context
        .analysis::<OpSet>(ir, module)
        .has_any(&[gpu::BARRIER]);
    let barriers: &[OpKind] = if has_barriers && context.target.ask(may_meet_fxc) {
        &[gpu::BARRIER]
    } else {
        &[]
    };
    let lowered = [BLOCK_OPS, SUBGROUP_OPS, SUBGROUP_IDS, barriers];
    let has_any = |op_set: &OpSet| lowered.iter().any(|kinds| op_set.has_any(kinds));
    if !context.has_work(ir, module, has_any) {
        return Ok(());
    }
    let is_lowered = &mut |op| lowered.iter().any(|kinds| kinds.contains(&ir.kind(op)));
    let mut kernels = Vec::new();
    for function in ir.children(module) {
        if ir.has(function, Traits::FUNCTION)
            && let Some(op) = ir.find(function, is_lowered)
        {
            // A subgroup has one size throughout a kernel, and workgroup memory is the kernel's.
            if !gpu::Func(function).is_kernel(ir) {
                let error = ir.op_error(op, "is in a function that was not inlined into a kernel");
                return Err(error.with_help("run the 'inline' pass first"));
            }
            kernels.push(function);
        }
    }
    for kernel in kernels {
        lower_kernel(ir, kernel, context.target)?;
    }
    Ok(())
}

/// What the lowering of one kernel's collectives shares.
struct Kernel {
    shape: Shape,
    hardware: Hardware,
    words: Words,
    scratch: Scratch,
    /// If the kernel's subgroups are emulated, their size. Each is then a run of threads in the
    /// block.
    virtual_size: Option<i64>,
    predicates: Predicates,
}

fn lower_kernel(ir: &mut Ir, function: Op, target: &TargetInfo) -> Result<()> {
    lift_cf::run_on(ir, function)?;
    let words = Words {
        index_bits: layout::index_bits(ir, function),
    };
    let collectives = |ir: &Ir| {
        ir.collect(function, |op| {
            BLOCK_OPS.contains(&ir.kind(op)) || SUBGROUP_OPS.contains(&ir.kind(op))
        })
    };
    let mut ops = collectives(ir);
    ops.iter().try_for_each(|&op| words.check(ir, op))?;
    let ids = ir.collect(function, |op| SUBGROUP_IDS.contains(&ir.kind(op)));

    let shape = Shape::of(ir, function, target)?;
    let operand_types = |&op: &Op| ir.operands(op).iter().map(|&it| ir.ty(it));
    let mut types = ops.iter().flat_map(operand_types);
    let is_on_f64 = types.any(|ty| ty.element() == Type::F64);
    let words_of = |op| operand_types(op).map(|ty| words.count(ty)).sum::<usize>();
    let most_words = ops.iter().map(words_of).max().unwrap_or(0) as i64;
    let mut kernel = Kernel {
        shape,
        hardware: Hardware::of(target, shape, is_on_f64),
        words,
        scratch: Scratch::new(ir, function, target, words, shape.capacity * most_words),
        virtual_size: None,
        predicates: Predicates::default(),
    };
    kernel.virtual_size = kernel.choose_virtual_size(ir, &ops, &ids);

    let needs_whole_block = |&op: &Op| match ir.kind(op) {
        gpu::ALL_REDUCE => ir.attr(op, "uniform").is_none(),
        gangplank::ALL_REDUCE => false,
        _ => kernel.virtual_size.is_some(),
    };
    let mut nested: Vec<Op> = ops.iter().copied().filter(needs_whole_block).collect();
    if target.ask(may_meet_fxc) {
        // A collective that is said to be uniform will have barriers too.
        nested = ir.collect(function, |op| {
            ir.kind(op) == gpu::BARRIER || nested.contains(&op) || BLOCK_OPS.contains(&ir.kind(op))
        });
    }
    nested.retain(|&op| ir.parent_op(op) != Some(function));
    if !nested.is_empty() {
        kernel.predicates = converge::run(ir, function, &nested)?;
        ops = collectives(ir);
    }
    for op in ids {
        kernel.replace_id(ir, op);
    }
    for (number, &op) in ops.iter().enumerate() {
        if ir.is_erased(op) {
            continue;
        }
        let b = &mut Builder::before(ir, op);
        let results = if BLOCK_OPS.contains(&b.kind(op)) {
            kernel.all_reduce(b, op)?
        } else {
            kernel.subgroup_op(b, op)?
        };
        kernel.scratch.settle(b, op, ops.get(number + 1).copied());
        ir.replace(op, &results);
    }
    Ok(())
}
