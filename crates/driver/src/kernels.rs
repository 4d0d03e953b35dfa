//! Reading the [`Kernel`]s of a program off a `gpu.module`: their signatures before it is lowered,
//! and their code after.

use gangplank_abi::Kernel;
use gangplank_frontend::dialects::{gangplank, spirv};
use gangplank_frontend::{Ir, Op, Result, Source};
use gangplank_lowering::analysis::device_code::kernels;
use gangplank_lowering::offload::plan;
use gangplank_spirv_backend::compile_variant;

/// The kernels, without variants.
pub fn describe(ir: &Ir, gpu_module: Op, source: &Source) -> Result<Vec<Kernel>> {
    let describe = |kernel| {
        Ok(Kernel {
            name: ir.symbol_name(kernel).expect("it is a symbol").to_owned(),
            location: source.describe_line(ir.loc(kernel)),
            arguments: plan::argument_types(ir, kernel)?,
            variants: Vec::new(),
        })
    };
    kernels(ir, gpu_module).into_iter().map(describe).collect()
}

pub fn add_variants(described: &mut [Kernel], ir: &Ir, lowered: Op, source: &Source) -> Result<()> {
    let mut number = 0;
    for (kernel, module) in kernels(ir, lowered)
        .into_iter()
        .zip(spirv_modules(ir, lowered))
    {
        described[number]
            .variants
            .push(compile_variant(ir, module, source)?);
        // The faster variants of a kernel come just before it.
        if ir.attr(kernel, gangplank::VARIANT_OF).is_none() {
            number += 1;
        }
    }
    Ok(())
}

pub fn spirv_modules(ir: &Ir, gpu_module: Op) -> impl Iterator<Item = Op> {
    ir.children(gpu_module)
        .filter(|&op| ir.kind(op) == spirv::MODULE)
}
