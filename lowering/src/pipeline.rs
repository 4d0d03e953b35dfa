//! The whole order of the passes.
//!
//! A program goes through [`directives`], [`outline`] and [`schedule`] as one module. Each of its
//! `gpu.module`s then goes through [`kernel`] by itself.

mod link;

use crate::manager::Pipeline;
use crate::{
    Pass, analysis, bounds, directives, kernel, legalize, offload, schedule, tensors, to_spirv,
    transforms, workarounds,
};

/// What the user has allowed to change results.
#[derive(Clone, Copy, Debug, Default)]
pub struct Numerics {
    /// Float ops may be fused, reordered and approximated.
    pub fast_math: bool,
    /// `f64` arithmetic is done in `f32`.
    pub demote_f64: bool,
    /// Accesses are not kept in bounds.
    pub unchecked: bool,
}

/// On the whole module: leaves no tensor, and no `linalg` op.
fn tensors(fuses: bool) -> Pipeline {
    Pipeline::of(&[&tensors::expand::PASS, &tensors::shapes::PASS])
        .pass_if(fuses, &tensors::fuse::PASS)
        .pass(&tensors::bufferize::PASS)
}

/// On the whole module, before [`host`] and before the CPU reference: leaves no tensor, and no
/// OpenACC or OpenMP directive. The reference does without fusion and the dependence analysis, so
/// that it can judge them.
pub fn directives(for_reference: bool) -> Pipeline {
    let analyze = if for_reference { "false" } else { "true" };
    tensors(!for_reference).then(directives_with(&[("analyze", analyze)]))
}

/// The same for a run that is checked, which must see every access that the source makes.
pub fn directives_for_checking() -> Pipeline {
    tensors(false).then(directives_with(&[
        ("analyze", "false"),
        ("simplify", "false"),
    ]))
}

fn directives_with(options: &[(&str, &str)]) -> Pipeline {
    let translate = |pipeline: Pipeline, pass| {
        pipeline
            .pass_with(pass, options)
            .expect("both passes have the option")
    };
    let compute = [&directives::openacc::PASS, &directives::openmp::PASS]
        .into_iter()
        .fold(Pipeline::of(&[&transforms::undef::PASS]), translate);
    compute.pass(&directives::data::PASS)
}

/// On the whole module, for a target without matrix units: the CPU reference has none either.
pub fn emulate_matrices() -> Pipeline {
    Pipeline::of(&[&legalize::matrices::PASS])
}

/// On the whole module: leaves host code, offloads that read as launch plans, and `gpu.module`s.
pub fn host(numerics: Numerics) -> Pipeline {
    outline().then(schedule(numerics))
}

/// Goes before [`outline`] for MLIR: finds the work for the device among the sequential loops and
/// the copies of host code.
pub fn discover() -> Pipeline {
    Pipeline::of(&[&offload::parallelize::PASS, &offload::copies::PASS])
}

/// The first part of [`host`], which reads no target. It settles the host program and the signature
/// of each offload, so a bundle keeps what it leaves.
pub fn outline() -> Pipeline {
    Pipeline::of(&[
        &offload::form_regions::PASS,
        &offload::outline::PASS,
        &offload::merge::PASS,
    ])
}

/// The same for the regions of a Fortran program that is checked.
pub fn outline_for_checking() -> Pipeline {
    outline().pass(&bounds::unused_loads::PASS)
}

/// The rest of [`host`], which changes only the bodies of offloads.
pub fn schedule(numerics: Numerics) -> Pipeline {
    let reorder = if numerics.fast_math { "true" } else { "false" };
    Pipeline::default()
        .pass(&offload::simplify::PASS)
        .pass_if(!numerics.unchecked, &bounds::nests::PASS)
        .pass(&transforms::collapse::PASS)
        .pass(&schedule::overwrite::PASS)
        .checkpoint()
        .pass(&schedule::fuse::PASS)
        .pass(&schedule::estimate::PASS)
        .pass(&schedule::promote::PASS)
        .checkpoint()
        .pass_with(&schedule::matrix_units::PASS, &[("reorder", reorder)])
        .expect("the pass has the option")
        .pass(&schedule::balance::PASS)
        .pass(&transforms::assign_dims::PASS)
        .pass(&schedule::software::row_cache::PASS)
        .pass(&schedule::tile::PASS)
        .checkpoint()
        .pass(&schedule::histogram::PASS)
        .pass(&schedule::distribute::PASS)
        .pass(&schedule::batch_loads::PASS)
        .pass(&offload::kernel_outlining::PASS)
        .pass_if(!numerics.unchecked, &bounds::hoist::PASS)
        .pass(&offload::sample_launches::PASS)
}

/// On a `gpu.module`: leaves a `spirv.module` for each variant of each kernel.
pub fn kernel(numerics: Numerics) -> Pipeline {
    Pipeline::default()
        // A kernel becomes one function, with `scf` as its only control flow.
        .pass(&transforms::inline::PASS)
        .pass(&transforms::index_to_arith::PASS)
        .pass(&transforms::lower_affine::PASS)
        .pass(&transforms::lift_cf::PASS)
        .pass(&transforms::serialize::PASS)
        .pass(&transforms::mem2reg::PASS)
        // Its memory becomes flat arrays of scalars, with 32-bit indices where those are enough.
        .pass_if(numerics.fast_math, &kernel::fast_math::PASS)
        .pass(&kernel::printf::PASS)
        .pass(&legalize::matrices::PASS)
        .pass(&kernel::signless::PASS)
        .pass(&kernel::collectives::PASS)
        .pass(&legalize::large_vectors::PASS)
        .pass(&legalize::vectors::PASS)
        .pass(&bounds::kernels::PASS)
        .pass(&kernel::flatten::PASS)
        .pass(&bounds::expand::PASS)
        .pass(&kernel::align_vectors::PASS)
        .pass(&transforms::mem2reg::PASS)
        .pass(&transforms::canonicalize::PASS)
        .pass(&kernel::addresses::PASS)
        .pass(&kernel::narrow_index::PASS)
        .checkpoint()
        // Atomics go before demotion too, so that they act on the bits of an `f64`.
        .pass_if(numerics.demote_f64, &legalize::atomics::PASS)
        .pass_if(numerics.demote_f64, &legalize::demote::PASS)
        .then(legalization())
        .checkpoint()
        .pass(&link::PASS)
        // It is fitted to the driver, and becomes SPIR-V.
        .pass(&workarounds::shared_routines::PASS)
        .checkpoint()
        .pass(&workarounds::hlsl::PASS)
        .pass(&workarounds::loop_exits::PASS)
        .pass(&workarounds::loop_cap::PASS)
        .pass(&to_spirv::convert::PASS)
        .pass(&to_spirv::naga::PASS)
        .pass(&to_spirv::update_vce::PASS)
}

/// On a `gpu.module`, be it a kernel's or that of a routine of the library: leaves only the types
/// and ops that the target has.
fn legalization() -> Pipeline {
    Pipeline::default()
        // Each of these removes types or ops that the target lacks, and may create those that a
        // later one removes.
        .pass(&legalize::atomics::PASS)
        .pass(&legalize::storage::PASS)
        .pass(&legalize::narrow_floats::PASS)
        .pass(&legalize::math::PASS)
        .pass(&legalize::division::PASS)
        .pass(&legalize::float64::PASS)
        .pass(&legalize::narrow_ints::PASS)
        .checkpoint()
        .pass(&legalize::arith::PASS)
        .pass(&legalize::int64::PASS)
        // What the expansions left is cleaned up.
        .pass(&transforms::canonicalize::PASS)
        .pass(&transforms::licm::PASS)
        .pass(&transforms::cse::PASS)
}

/// The passes that only `gangplank opt` runs.
fn standalone() -> Pipeline {
    Pipeline::default()
        .pass(&transforms::dce::PASS)
        .pass(&transforms::symbol_dce::PASS)
        .pass(&analysis::dominance::PASS)
        .pass(&analysis::ranges::PASS)
        .pass(&analysis::alias::PASS)
        .pass(&analysis::subscripts::PASS)
        .pass(&analysis::dependence::PASS)
        .pass(&analysis::uniformity::print::PASS)
}

/// Every pass once, in the order of its first run.
pub fn all_passes() -> Vec<&'static Pass> {
    let all = Numerics {
        fast_math: true,
        demote_f64: true,
        unchecked: false,
    };
    directives(false)
        .then(discover())
        .then(host(all))
        .then(kernel(all))
        .then(outline_for_checking())
        .then(standalone())
        .passes()
}
