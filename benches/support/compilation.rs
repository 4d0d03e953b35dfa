//! A module of many small matrix-product kernels, compiled by us and by upstream MLIR.

use std::path::Path;
use std::process::{Command, Stdio};

use gangplank::driver::{self, Compiler, Numerics};
use gangplank_abi::Target;
use gangplank_frontend::Source;

use super::Work;

const TARGET: &str =
    "#spirv.target_env<#spirv.vce<v1.3, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>";
const UPSTREAM_PIPELINE: &str = "builtin.module(\
    spirv-attach-target{ver=v1.3 caps=Shader exts=SPV_KHR_storage_buffer_storage_class},\
    test-convert-to-spirv{convert-gpu-modules=true nest-in-gpu-module=true},\
    gpu.module(spirv.module(spirv-lower-abi-attrs,spirv-update-vce)),\
    gpu-module-to-binary)";

pub fn kernels(count: usize) -> String {
    let kernel = |number: usize| include_str!("../programs/kernel.mlir.in").replace("NUMBER", &number.to_string());
    let kernels: String = (0..count).map(kernel).collect();
    format!("module attributes {{gpu.container_module, spirv.target_env = {TARGET}}} {{\n{kernels}}}\n")
}

/// From the file's text to SPIR-V words in memory.
pub fn in_process(file: &Path, count: usize) -> Work<'_> {
    Box::new(move || {
        let source = Source::new("kernels", std::fs::read_to_string(file).unwrap());
        let mut module = driver::read(&source).unwrap();
        let target = driver::declared_target(&module, Target::vulkan_1_1()).unwrap();
        let program =
            Compiler { source: &source, target: &target, numerics: Numerics::default() }.compile(&mut module).unwrap();
        assert_eq!(program.kernels.iter().filter(|kernel| !kernel.variants[0].spirv.is_empty()).count(), count);
    })
}

pub fn upstream(file: &Path) -> Work<'_> {
    Box::new(move || {
        let mut command = Command::new("mlir-opt-22");
        command.arg(file).arg(format!("--pass-pipeline={UPSTREAM_PIPELINE}")).stdout(Stdio::null());
        assert!(command.status().expect("mlir-opt-22 must be installed, as scripts/test does").success());
    })
}
