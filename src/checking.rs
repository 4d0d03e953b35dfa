//! The forms of a program that `run --check` interprets. Internal: it serves the command line and
//! the tests.

use gangplank_abi::{DeviceClass, DeviceSpec, Target, Workarounds};
use gangplank_frontend::{Module, Result, Source};
use gangplank_interpreter::{AccessCount, Interpreter};
use gangplank_lowering::manager::{Pipeline, RunOptions};
use gangplank_lowering::pipeline;

use crate::driver;

/// For [`Interpreter::checking`]: the program with every access that its text makes.
pub fn as_written(module: Module) -> Result<Module> {
    driver::refuse_without_device(&module)?;
    lower(
        module,
        pipeline::directives_for_checking(),
        &Target::vulkan_1_1(),
    )
}

/// For [`Interpreter::compare_with`]: the offloads that a device is given, before they are
/// scheduled.
pub fn outlined(module: Module) -> Result<Module> {
    lower(
        module,
        pipeline::directives(false).then(pipeline::outline()),
        &Target::vulkan_1_1(),
    )
}

/// For [`Interpreter::counting`]: the kernels that a GPU with the features of `target` is given.
pub fn scheduled_for_gpu(module: Module, mut target: Target) -> Result<Module> {
    target.device = DeviceSpec {
        class: DeviceClass::Gpu,
        loop_cap: None,
        workarounds: Workarounds::empty(),
        ..target.device
    };
    // The interpreter checks every access itself.
    let numerics = pipeline::Numerics {
        unchecked: true,
        ..Default::default()
    };
    lower(
        module,
        pipeline::directives(false).then(pipeline::host(numerics)),
        &target,
    )
}

/// What the accesses of the kernels that `@main` launches cost on such a GPU.
pub fn count_accesses(source: &Source, target: Target) -> Result<Vec<AccessCount>> {
    let module = scheduled_for_gpu(driver::read(source)?, target)?;
    let mut interpreter = Interpreter::counting(&module);
    interpreter.call("main", &[], &mut std::io::sink())?;
    Ok(interpreter.access_counts())
}

fn lower(mut module: Module, passes: Pipeline, target: &Target) -> Result<Module> {
    passes.run(
        &mut module,
        &RunOptions {
            verify: cfg!(debug_assertions),
            ..RunOptions::new(target)
        },
    )?;
    Ok(module)
}
