//! Every pass that can be asked for by name.

use gangplank_frontend::diagnostic::closest;

use crate::{
    Pass, bounds, collectives, directives, kernel, legalize, offload, schedule, to_spirv, transforms, workarounds,
};

/// One to a line, in the order in which `gangplank opt --help` lists them.
pub static PASSES: &[&Pass] = &[
    &transforms::canonicalize::PASS,
    &transforms::cse::PASS,
    &transforms::dce::PASS,
    &transforms::symbol_dce::PASS,
    &transforms::inline::PASS,
    &transforms::mem2reg::PASS,
    &transforms::licm::PASS,
    &transforms::lower_affine::PASS,
    &transforms::lift_cf::PASS,
    &directives::openacc::PASS,
    &directives::openmp::PASS,
    &directives::data::PASS,
    &offload::form_regions::PASS,
    &offload::outline::PASS,
    &offload::simplify::PASS,
    &bounds::PASS,
    &schedule::collapse::PASS,
    &schedule::overwrite::PASS,
    &schedule::window::PASS,
    &schedule::fuse::PASS,
    &schedule::promote::PASS,
    &schedule::balance::PASS,
    &schedule::assign_dims::PASS,
    &schedule::software::row_cache::PASS,
    &schedule::tile::PASS,
    &schedule::histogram::PASS,
    &schedule::distribute::PASS,
    &offload::kernel_outlining::PASS,
    &kernel::index_to_arith::PASS,
    &schedule::serialize::PASS,
    &kernel::fast_math::PASS,
    &kernel::signless::PASS,
    &collectives::PASS,
    &bounds::KERNEL_PASS,
    &kernel::flatten::PASS,
    &bounds::expand::PASS,
    &kernel::align_vectors::PASS,
    &kernel::narrow_index::PASS,
    &legalize::vectors::PASS,
    &legalize::atomics::PASS,
    &legalize::demote::PASS,
    &legalize::storage::PASS,
    &legalize::narrow_floats::PASS,
    &legalize::math::PASS,
    &legalize::division::PASS,
    &legalize::float64::PASS,
    &legalize::narrow_ints::PASS,
    &legalize::arith::PASS,
    &legalize::int64::PASS,
    &to_spirv::printf::PASS,
    &workarounds::shared_routines::PASS,
    &to_spirv::hlsl::PASS,
    &workarounds::loop_exits::PASS,
    &workarounds::loop_cap::PASS,
    &to_spirv::convert::PASS,
    &to_spirv::naga::PASS,
    &to_spirv::update_vce::PASS,
];

/// The error suggests the nearest name.
pub fn find(name: &str) -> Result<&'static Pass, String> {
    PASSES.iter().copied().find(|pass| pass.name == name).ok_or_else(|| {
        match closest(name, PASSES.iter().map(|pass| pass.name)) {
            Some(nearest) => format!("there is no pass '{name}'; did you mean '{nearest}'?"),
            None => format!("there is no pass '{name}'; `gangplank opt --help` lists them"),
        }
    })
}
