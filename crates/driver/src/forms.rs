//! The forms that a module takes on its way to a device, or to the interpreter.
//!
//! Until it is scheduled, a module is the same for every target. So a bundle keeps the outlined
//! form, and compiles it for each of its targets.

use gangplank_abi::{DeviceClass, DeviceSpec, Target, Workarounds};
use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::{Module, Result, Source};
use gangplank_lowering::manager::{Pipeline, RunOptions, Trace};
use gangplank_lowering::pipeline::{self, Numerics};

use crate::shaders::{Replace, raise_stand_ins, refuse_without_device};

/// Whether the IR is verified after each pass.
pub(crate) const VERIFIES: bool = cfg!(debug_assertions);

/// Does all that is the same for every target. Afterwards the host code of `module` calls offloads,
/// and doing it again changes nothing.
pub fn outline(module: &mut Module) -> Result<Vec<Remark>> {
    raise_stand_ins(module, Replace::All)?;
    let passes = pipeline::directives(false)
        .then(pipeline::discover())
        .then(pipeline::outline());
    run_without_target(passes, module)
}

/// Like [`outline`], but offloads only what directives ask for. A Fortran program's host code is
/// compiled, so a plain loop has little to gain.
pub fn outline_directives(module: &mut Module) -> Result<Vec<Remark>> {
    let passes = pipeline::directives(false).then(pipeline::outline());
    run_without_target(passes, module)
}

/// Does all that the CPU reference needs done to a program.
pub fn lower_for_reference(module: &mut Module) -> Result<Vec<Remark>> {
    refuse_without_device(module)?;
    raise_stand_ins(module, Replace::Empty)?;
    run_without_target(
        pipeline::directives(true).then(pipeline::emulate_matrices()),
        module,
    )
}

/// Lowers a program for the checker, which must see every access that the text makes.
pub fn lower_for_checker(module: &mut Module) -> Result<Vec<Remark>> {
    refuse_without_device(module)?;
    raise_stand_ins(module, Replace::Empty)?;
    run_without_target(
        pipeline::directives_for_checking().then(pipeline::emulate_matrices()),
        module,
    )
}

/// Outlines a program whose offloads the checker runs, to compare them with the device's.
pub fn outline_for_comparison(module: &mut Module) -> Result<Vec<Remark>> {
    raise_stand_ins(module, Replace::Empty)?;
    outline(module)?;
    run_without_target(pipeline::emulate_matrices(), module)
}

/// After [`lower_for_checker`], for a program whose host code is compiled by flang.
pub fn outline_for_checker(module: &mut Module) -> Result<()> {
    run_without_target(pipeline::outline_for_checking(), module).map(drop)
}

/// Leaves the kernels that a GPU with the features of `target` is given, for the interpreter to
/// count their accesses.
pub fn schedule_for_counting(module: &mut Module, mut target: Target) -> Result<()> {
    target.device = DeviceSpec {
        class: DeviceClass::Gpu,
        loop_cap: None,
        workarounds: Workarounds::empty(),
        ..target.device
    };
    // The interpreter checks every access itself.
    let numerics = Numerics {
        unchecked: true,
        ..Numerics::default()
    };
    outline(module)?;
    target.env.limits.cooperative_matrices.clear();
    let passes = pipeline::schedule(numerics).then(pipeline::emulate_matrices());
    passes.run(module, &run_options(&target))
}

/// A line for each warning among `remarks`, and for the others if `all` are wanted.
pub fn describe_remarks(source: &Source, remarks: &[Remark], all: bool) -> Vec<String> {
    let describe = |remark: &Remark| {
        let place = source.describe(remark.loc);
        let line = format!("{place}: {}: {}", remark.label(), remark.message);
        match remark.other {
            Some(other) => format!("{line} at {}", source.describe(other)),
            None => line,
        }
    };
    let shown = remarks.iter().filter(|remark| all || remark.is_warning);
    shown.map(describe).collect()
}

pub(crate) fn run_options(target: &Target) -> RunOptions<'_> {
    RunOptions {
        verify: VERIFIES,
        ..RunOptions::new(target)
    }
}

/// Gives the remarks of `passes` in the order of the text.
fn run_without_target(passes: Pipeline, module: &mut Module) -> Result<Vec<Remark>> {
    // The pass manager hands every pass a target, which none of these reads.
    let unread = Target::vulkan_1_1();
    let mut trace = Trace::default();
    passes.run_on(
        &mut module.ir,
        module.root,
        &run_options(&unread),
        &mut trace,
    )?;
    let mut remarks = trace.remarks;
    remarks.sort_by(|a, b| (a.loc, &a.message).cmp(&(b.loc, &b.message)));
    remarks.dedup();
    Ok(remarks)
}
