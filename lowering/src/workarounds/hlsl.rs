//! `legalize-for-hlsl`: rewrites the valid kernels that Microsoft's two compilers refuse, get
//! wrong, or take minutes over.
//!
//! ```mlir
//! memref.store %sum, %out[%c0] : memref<?xf32>
//! ```
//!
//! FXC calls that a race, since all threads store to one place. So the address comes to depend on
//! the thread, in a way that only the compiler believes:
//!
//! ```mlir
//! %plane = arith.ori %id_x, %id_y : index
//! %thread = arith.ori %plane, %id_z : index
//! %zero = gangplank.parameter #gangplank.expr<"0"> : index
//! %first = arith.andi %thread, %zero : index
//! memref.store %sum, %out[%first] : memref<?xf32>
//! ```
//!
//! On DX12, naga's HLSL goes to DXC if that is installed, and otherwise to the older FXC. Each
//! submodule works around one more fault. No rewrite changes a result.

mod barriers;
mod stores;
mod sums;

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::{AddressSpace, Axis};
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type, Value};

use crate::analysis::device_code::kernels;
use crate::analysis::target::may_meet_fxc;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "legalize-for-hlsl",
    "Rewrites what DXC or FXC would refuse, for targets that may meet them",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, gpu_module: Op, context: &mut PassContext) -> Result<()> {
    let target = context.target;
    if !target.through_naga() {
        context.preserve_analyses();
        return Ok(());
    }
    sums::hide_from_dxc(ir, gpu_module);
    if target.ask(may_meet_fxc) {
        for kernel in kernels(ir, gpu_module) {
            stores::make_addresses_vary(ir, kernel);
            barriers::make_control_uniform(ir, kernel, target);
            hide_negative_zeros(ir, kernel);
        }
    }
    Ok(())
}

/// FXC takes the constants 0.0 and -0.0 for the same, and so folds a choice between them.
fn hide_negative_zeros(ir: &mut Ir, kernel: Op) {
    let sign = (-0.0f32).to_bits();
    let is_negative_zero = |op| {
        ir.kind(op) == arith::CONSTANT
            && ir.attr(op, "value") == Some(&Attr::Scalar(sign.into(), Type::F32))
    };
    for constant in ir.collect(kernel, is_negative_zero) {
        let b = &mut Builder::before(ir, constant);
        let zero = b.opaque_zero(Type::I32);
        let bits = b.binary_int(arith::ORI, zero, i32::MIN.into());
        let hidden = b.cast(arith::BITCAST, bits, Type::F32);
        b.replace(constant, &[hidden]);
    }
}

/// The bits of all three of the thread's ids, so 0 only in a block's first thread.
fn thread_bits(b: &mut Builder) -> Value {
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| b.thread_id(axis));
    let plane = b.or(x, y);
    b.or(plane, z)
}

/// The type of `value`, if it is a memref that the threads of a block share.
fn workgroup_memref(ir: &Ir, value: Value) -> Option<&'static MemRefType> {
    let ty = ir.ty(value).as_memref()?;
    (ty.space == Some(AddressSpace::Workgroup.into())).then_some(ty)
}

/// Converts between integer types and `index`, as unsigned.
fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    let kind = match (b.ty(value).bits(), to.bits()) {
        (Some(from), Some(to)) if from < to => arith::EXTUI,
        (Some(_), Some(_)) => arith::TRUNCI,
        _ => arith::INDEX_CASTUI,
    };
    b.cast(kind, value, to)
}
