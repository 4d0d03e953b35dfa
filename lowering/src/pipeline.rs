//! The two pipelines that `run` and `compile` use.

use crate::manager::Pipeline;
use crate::transforms::{canonicalize, cse, inline, licm, lift_cf, lower_affine, mem2reg};
use crate::{bounds, collectives, directives, kernel, legalize, offload, schedule, to_spirv, workarounds};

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

/// On the whole module, before [`host`] and before the CPU reference: leaves no OpenACC or OpenMP directive.
/// The reference does without the dependence analysis, so that it can judge it.
pub fn directives(for_reference: bool) -> Pipeline {
    directives_with(&[("analyze", if for_reference { "false" } else { "true" })])
}

/// The same for a run that is checked, which must see every access that the source makes.
pub fn directives_for_checking() -> Pipeline {
    directives_with(&[("analyze", "false"), ("simplify", "false")])
}

fn directives_with(options: &[(&str, &str)]) -> Pipeline {
    let translate = |pipeline: Pipeline, pass| pipeline.pass_with(pass, options).expect("both passes have the option");
    let compute =
        [&directives::openacc::PASS, &directives::openmp::PASS].into_iter().fold(Pipeline::default(), translate);
    compute.pass(&directives::data::PASS)
}

/// On the whole module: leaves host code, offloads that read as launch plans, and `gpu.module`s.
pub fn host(numerics: Numerics) -> Pipeline {
    outline().then(schedule(numerics))
}

/// The first part of [`host`], which reads no target. It settles the host program and the signature of each offload,
/// so a bundle keeps what it leaves.
pub fn outline() -> Pipeline {
    Pipeline::of(&[&offload::form_regions::PASS, &offload::outline::PASS])
}

/// The rest of [`host`], which changes only the bodies of offloads.
pub fn schedule(numerics: Numerics) -> Pipeline {
    let simplify = Pipeline::of(&[&offload::simplify::PASS]);
    let check = if numerics.unchecked { simplify } else { simplify.pass(&bounds::PASS) };
    check.then(Pipeline::of(&[
        &schedule::collapse::PASS,
        &schedule::overwrite::PASS,
        &schedule::fuse::PASS,
        &schedule::promote::PASS,
        &schedule::balance::PASS,
        &schedule::assign_dims::PASS,
        &schedule::software::row_cache::PASS,
        &schedule::tile::PASS,
        &schedule::histogram::PASS,
        &schedule::distribute::PASS,
        &offload::kernel_outlining::PASS,
    ]))
}

/// On a `gpu.module`: leaves a `spirv.module` for each variant of each kernel.
pub fn kernel(numerics: Numerics) -> Pipeline {
    legalize(numerics).then(emit())
}

/// The first part of [`kernel`]: leaves flat, optimized kernels with only the types and ops that the target has.
pub fn legalize(numerics: Numerics) -> Pipeline {
    let text =
        |wanted, text| Pipeline::parse(if wanted { text } else { "" }).expect("our own pipelines are well formed");
    let structure = Pipeline::of(&[
        &inline::PASS,
        &kernel::index_to_arith::PASS,
        &lower_affine::PASS,
        &lift_cf::PASS,
        &schedule::serialize::PASS,
        &mem2reg::PASS,
    ]);
    let flatten = Pipeline::of(&[
        &to_spirv::printf::PASS,
        &kernel::signless::PASS,
        &collectives::PASS,
        &legalize::vectors::PASS,
        &bounds::KERNEL_PASS,
        &kernel::flatten::PASS,
        &bounds::expand::PASS,
        &kernel::align_vectors::PASS,
        &mem2reg::PASS,
        &canonicalize::PASS,
        &kernel::narrow_index::PASS,
    ]);
    let optimize = Pipeline::of(&[&canonicalize::PASS, &licm::PASS, &cse::PASS]);
    structure
        .then(text(numerics.fast_math, kernel::fast_math::PASS.name))
        .then(flatten)
        .then(text(numerics.demote_f64, legalize::DEMOTION))
        .then(text(true, legalize::PIPELINE))
        .then(optimize)
        .pass(&workarounds::shared_routines::PASS)
        .pass(&to_spirv::hlsl::PASS)
}

/// The rest of [`kernel`].
pub fn emit() -> Pipeline {
    Pipeline::of(&[
        &workarounds::loop_exits::PASS,
        &workarounds::loop_cap::PASS,
        &to_spirv::convert::PASS,
        &to_spirv::naga::PASS,
        &to_spirv::update_vce::PASS,
    ])
}
