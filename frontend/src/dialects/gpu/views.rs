//! The parts of the gpu ops that passes take apart.

use super::{KERNEL, WORKGROUP_ATTRIBUTIONS};
use crate::{Ir, Op, Value};

/// A `gpu.launch`. Its body's arguments are the block ids, thread ids, grid sizes and block sizes,
/// with clusters their ids and sizes, and then the workgroup and private attributions.
#[derive(Clone, Copy, Debug)]
pub struct Launch(pub Op);

/// A `gpu.launch_func`.
#[derive(Clone, Copy, Debug)]
pub struct LaunchFunc(pub Op);

/// A `gpu.func`. Its body's arguments are its parameters, and then the workgroup and private
/// attributions.
#[derive(Clone, Copy, Debug)]
pub struct Func(pub Op);

impl Launch {
    pub fn grid(self, ir: &Ir) -> [Value; 3] {
        sizes(ir, self.0, "gridSizeX")
    }

    pub fn block(self, ir: &Ir) -> [Value; 3] {
        sizes(ir, self.0, "blockSizeX")
    }

    pub fn has_clusters(self, ir: &Ir) -> bool {
        !ir.operand_group(self.0, "clusterSizeX").is_empty()
    }

    pub fn block_ids(self, ir: &Ir) -> [Value; 3] {
        self.triple(ir, 0)
    }

    pub fn thread_ids(self, ir: &Ir) -> [Value; 3] {
        self.triple(ir, 1)
    }

    /// The body's names for [`grid`](Self::grid).
    pub fn grid_dims(self, ir: &Ir) -> [Value; 3] {
        self.triple(ir, 2)
    }

    /// The body's names for [`block`](Self::block).
    pub fn block_dims(self, ir: &Ir) -> [Value; 3] {
        self.triple(ir, 3)
    }

    pub fn workgroup_attributions(self, ir: &Ir) -> &[Value] {
        attributions(ir, self.0, self.id_count(ir)).0
    }

    pub fn private_attributions(self, ir: &Ir) -> &[Value] {
        attributions(ir, self.0, self.id_count(ir)).1
    }

    /// How many of the body's arguments are ids and sizes.
    pub fn id_count(self, ir: &Ir) -> usize {
        if self.has_clusters(ir) { 18 } else { 12 }
    }

    pub(crate) fn triple(self, ir: &Ir, index: usize) -> [Value; 3] {
        std::array::from_fn(|axis| ir.arguments(ir.body(self.0))[3 * index + axis])
    }
}

impl LaunchFunc {
    pub fn grid(self, ir: &Ir) -> [Value; 3] {
        sizes(ir, self.0, "gridSizeX")
    }

    pub fn block(self, ir: &Ir) -> [Value; 3] {
        sizes(ir, self.0, "blockSizeX")
    }

    pub fn kernel_operands(self, ir: &Ir) -> &[Value] {
        ir.operand_group(self.0, "kernelOperands")
    }
}

impl Func {
    pub fn is_kernel(self, ir: &Ir) -> bool {
        ir.attr(self.0, KERNEL).is_some()
    }

    pub fn parameters(self, ir: &Ir) -> &[Value] {
        &ir.arguments(ir.body(self.0))[..ir.function_type(self.0).inputs.len()]
    }

    pub fn workgroup_attributions(self, ir: &Ir) -> &[Value] {
        attributions(ir, self.0, self.parameters(ir).len()).0
    }

    pub fn private_attributions(self, ir: &Ir) -> &[Value] {
        attributions(ir, self.0, self.parameters(ir).len()).1
    }
}

fn sizes(ir: &Ir, op: Op, first: &str) -> [Value; 3] {
    let start = ir.operand_range(op, first).start;
    std::array::from_fn(|axis| ir.operand(op, start + axis))
}

fn attributions(ir: &Ir, op: Op, start: usize) -> (&[Value], &[Value]) {
    let workgroup = ir.get::<i64>(op, WORKGROUP_ATTRIBUTIONS).unwrap_or(0);
    ir.arguments(ir.body(op))[start..].split_at(workgroup as usize)
}
