//! A module of many small matrix-product kernels, compiled by us and by upstream MLIR.

use std::path::Path;
use std::process::Command;

const TARGET: &str = "#spirv.target_env<#spirv.vce<v1.3, [Shader], \
    [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>";
const UPSTREAM_PIPELINE: &str = "builtin.module(\
    spirv-attach-target{ver=v1.3 caps=Shader exts=SPV_KHR_storage_buffer_storage_class},\
    test-convert-to-spirv{convert-gpu-modules=true nest-in-gpu-module=true},\
    gpu.module(spirv.module(spirv-lower-abi-attrs,spirv-update-vce)),\
    gpu-module-to-binary)";

pub fn kernels(count: usize) -> String {
    let kernel = |number: usize| {
        include_str!("../programs/kernel.mlir.in").replace("NUMBER", &number.to_string())
    };
    let kernels: String = (0..count).map(kernel).collect();
    format!(
        "module attributes {{gpu.container_module, spirv.target_env = {TARGET}}} {{\n{kernels}}}\n"
    )
}

/// Functions that each have one loop nest under OpenACC's directives.
pub fn nests(count: usize) -> String {
    let nest = |number: usize| {
        include_str!("../programs/nest.mlir.in").replace("NUMBER", &number.to_string())
    };
    (0..count).map(nest).collect()
}

/// From the text in `file` to SPIR-V binaries.
pub fn upstream(file: &Path) -> Command {
    let mut command = Command::new("mlir-opt-22");
    command
        .arg(file)
        .arg(format!("--pass-pipeline={UPSTREAM_PIPELINE}"));
    command
}
