//! Building a `gpu.launch_func`, and what a kernel learns from its launches.

use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::{Attr, Ir, NewOp, Op, Result, Type, Value};

/// `sizes` is the grid and then the block.
pub fn launch_func(kernel: Attr, sizes: &[Value], operands: &[Value]) -> NewOp {
    let mut groups: Vec<_> = gpu::SIZE_FIELDS.into_iter().zip(sizes.chunks(1)).collect();
    groups.push(("kernelOperands", operands));
    NewOp::new(gpu::LAUNCH_FUNC)
        .groups(&groups)
        .attr("kernel", kernel)
}

pub(super) fn refuse_clusters(ir: &Ir, launch: Op) -> Result<()> {
    if ir.operand_group(launch, "clusterSizeX").is_empty() {
        return Ok(());
    }
    let message = "uses clusters, which Vulkan, Metal and DX12 don't have";
    Err(ir.op_error(launch, message))
}

/// The sizes as an attribute, if they are constants that a kernel can be compiled for.
pub(super) fn constant_sizes(ir: &Ir, sizes: [Value; 3]) -> Option<Attr> {
    let is_valid = |size: &i64| (1..=i32::MAX.into()).contains(size);
    let [x, y, z] = sizes.map(|size| ir.constant_int(size).filter(is_valid));
    Some(Attr::i32_array([x?, y?, z?]))
}

/// Workgroup memory is sized when a kernel is compiled, so it gets the most that any launch asks
/// for.
pub(super) fn note_dynamic_shared_memory(ir: &mut Ir, kernel: Op, launches: &[Op]) {
    let size_of = |&launch| ir.operand_group(launch, "dynamicSharedMemorySize");
    let sizes = launches.iter().flat_map(size_of);
    let sizes: Option<Vec<i64>> = sizes.map(|&size| ir.constant_int(size)).collect();
    if let Some(bytes) = sizes.and_then(|sizes| sizes.into_iter().max()) {
        let bytes = Attr::int(bytes, Type::I64);
        ir.set_attr(kernel, gangplank::DYNAMIC_SHARED_BYTES, bytes);
    }
}

pub(super) fn set_function_type(ir: &mut Ir, function: Op, inputs: Vec<Type>, results: Vec<Type>) {
    let ty = Type::function(inputs, results);
    ir.set_attr(function, "function_type", Attr::Type(ty));
}
