//! Choosing the build of a bundle that suits a device best.

use std::cmp::Reverse;

use gangplank_abi::Target;
use gangplank_abi::bundle::{Build, Bundle};

use crate::device::Device;
use crate::error::{Error, Result};
use crate::executable::Executable;

/// Which builds may be chosen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice<'a> {
    /// Only those of this name.
    pub name: Option<&'a str>,
    /// Only those that go through naga, which then adds every check that it has.
    pub untrusted: bool,
}

/// The builds, with the one that suits `device` best first.
pub fn by_preference<'a>(builds: &'a [Build], device: &Target) -> Vec<&'a Build> {
    let mut builds: Vec<&Build> = builds.iter().collect();
    builds.sort_by_key(|build| rank(&build.target, device));
    builds
}

/// Loads the best build that the device can run, or says what it lacks for each.
pub fn load_bundle(bundle: &Bundle, device: &Device, choice: Choice) -> Result<Executable> {
    let is_wanted = |name: &str| choice.name.is_none_or(|wanted| wanted == name);
    let mut refusals: Vec<(&str, String)> = Vec::new();
    for build in by_preference(&bundle.builds, device.target())
        .into_iter()
        .filter(|build| is_wanted(&build.name))
    {
        let refusal = if choice.untrusted && !build.target.device.through_naga {
            "the code was not compiled for naga, so naga can't check it".to_owned()
        } else {
            let (mut program, rest) = bundle.start_of(build)?;
            // No kernel depends on how large a binding may be, so a preset's floor need not hold a
            // card back.
            program.target.device.max_binding_bytes = device.target().device.max_binding_bytes;
            match Executable::load(program, device) {
                Ok(mut executable) => {
                    if let Some(units) = rest {
                        executable.draw_on(units);
                    }
                    return Ok(if choice.untrusted {
                        executable.distrust()
                    } else {
                        executable
                    });
                }
                Err(unfit @ (Error::Unsupported(_) | Error::OverLimit { .. })) => unfit.to_string(),
                Err(other) => return Err(other),
            }
        };
        // Of the builds of a target that are meant for this driver, the last asks the least.
        match refusals.iter_mut().find(|earlier| earlier.0 == build.name) {
            Some(earlier) if build.target.device.avoids_bugs_of(&device.target().device) => {
                earlier.1 = refusal
            }
            Some(_) => {}
            None => refusals.push((&build.name, refusal)),
        }
    }
    let newer = bundle.newer_builds.iter().filter(|name| is_wanted(name));
    refusals.extend(newer.map(|name| {
        (
            name.as_str(),
            "it needs a newer release of Gangplank".to_owned(),
        )
    }));
    Err(Error::Unsupported(match choice.name {
        Some(name) if refusals.is_empty() => {
            let mut names: Vec<&str> = bundle
                .builds
                .iter()
                .map(|build| build.name.as_str())
                .collect();
            names.dedup();
            format!(
                "the bundle has no target `{name}`; it has {}",
                names.join(", ")
            )
        }
        _ => {
            let lines: String = refusals
                .iter()
                .map(|(name, refusal)| format!("\n  {name}: {refusal}"))
                .collect();
            format!(
                "no target of the bundle suits the device:{lines}\n\
                 help: `--target webgpu` asks the least of one"
            )
        }
    }))
}

/// The least is the best. Of equals, the first in the bundle wins.
fn rank(build: &Target, device: &Target) -> impl Ord + use<> {
    let granted = build
        .env
        .capabilities
        .iter()
        .filter(|&&capability| device.has(capability))
        .count();
    let threads = |target: &Target| target.env.limits.max_compute_workgroup_invocations;
    (
        !build.device.avoids_bugs_of(&device.device),
        build.device.class != device.device.class,
        // Its blocks may be too large, which only a launch would show.
        threads(build) > threads(device),
        build.device.through_naga != device.device.through_naga,
        // Its tiles would spill, or be needlessly small.
        build.has_few_registers() != device.has_few_registers(),
        Reverse(granted),
        build.env.capabilities.len() - granted,
        Reverse(
            build
                .device
                .max_binding_bytes
                .min(device.device.max_binding_bytes),
        ),
        Reverse(
            build
                .device
                .max_immediate_bytes
                .min(device.device.max_immediate_bytes),
        ),
        Reverse(
            build
                .device
                .max_storage_buffers
                .min(device.device.max_storage_buffers),
        ),
        Reverse(
            build
                .env
                .limits
                .min_subgroup_size
                .filter(|&least| Some(least) <= device.env.limits.min_subgroup_size),
        ),
        (
            build.device.workarounds.bits().count_ones(),
            build.device.loop_cap.is_some(),
        ),
    )
}
