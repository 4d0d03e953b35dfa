//! What only a driver with a bug gets. A reader of the pipeline can skip this folder.
//!
//! [`Workarounds`] describes each bug. The two about loops, and the size of a kernel, take a pass
//! each. The others are a line or two where the op is lowered, behind [`Target::works_around`].
//!
//! [`Workarounds`]: gangplank_abi::Workarounds

pub mod hlsl;
pub mod loop_cap;
pub mod loop_exits;
pub mod shared_routines;

use gangplank_abi::{MESA_LOOP_CAP, Target};
use gangplank_frontend::dialects::{arith, gpu, math, memref};
use gangplank_frontend::{Ir, Op, Type, layout};

use crate::analysis::target::is_long_table;

/// Whether a `gpu.module` that was legalized without workarounds has anything that one of them
/// would change. If not, its code serves the drivers with bugs too.
pub fn may_apply(ir: &Ir, gpu_module: Op, target: &Target) -> bool {
    let mut is_at_risk = |op| match ir.kind(op) {
        arith::EXTSI | arith::INDEX_CAST => {
            let is_wide =
                |ty| ty == Type::I64 || ty == Type::INDEX && layout::index_bits(ir, op) == 64;
            !is_wide(ir.ty(ir.operand(op, 0))) && is_wide(ir.ty(ir.result(op)))
        }
        math::ROUNDEVEN => ir.ty(ir.result(op)) == Type::F64,
        memref::GET_GLOBAL => is_long_table(ir, op),
        gpu::LANE_ID
        | gpu::SUBGROUP_ID
        | gpu::NUM_SUBGROUPS
        | gpu::SHUFFLE
        | gpu::SUBGROUP_REDUCE => true,
        _ => false,
    };
    // A lock, and any loop with an exit to move, has no constant bound.
    ir.find(gpu_module, &mut is_at_risk).is_some()
        || shared_routines::may_overflow_stack_frame(ir, gpu_module)
        || !loop_cap::stays_under(ir, gpu_module, target, MESA_LOOP_CAP)
}
