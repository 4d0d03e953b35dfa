//! Compiling one program for several targets, into a bundle.
//!
//! Each target gets three builds: one for hardware, and one in each schedule for software drivers,
//! with the workarounds for their bugs. A preset may also be [refined](refine). This file chooses
//! the builds and stores them, and [`builds`] compiles them.

mod builds;
mod fingerprint;
mod host;
mod names;
mod refine;

use std::collections::HashMap;
use std::sync::Arc;

use gangplank_abi::bundle::{self, Writer};
use gangplank_abi::{DeviceClass, DeviceSpec, MESA_LOOP_CAP, Target, Workarounds};
use gangplank_frontend::{Diagnostic, Loc, Module, Result, Source};
use gangplank_lowering::analysis::target::TargetSet;

use self::builds::{Build, Outlined};
pub use self::host::global_resource_name;
use crate::{Numerics, choose_target, declared_target, outline};

/// The presets that a native program can come upon.
const PRESETS_OF_THIS_SYSTEM: &[&str] = if cfg!(target_os = "macos") {
    &["metal", "webgpu"]
} else {
    &["desktop", "vulkan1.1", "webgpu"]
};

/// A target, with the name under which a bundle lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedTarget {
    name: String,
    target: Target,
}

impl NamedTarget {
    /// `text` is what was parsed to give `target`.
    pub fn new(text: &str, target: Target) -> Self {
        let text = text.trim();
        let name = if text.starts_with('#') {
            "custom"
        } else {
            text
        };
        Self {
            name: name.to_owned(),
            target,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Bundler {
    /// With none: the one that the module declares, or else every preset that takes the program.
    pub targets: Vec<NamedTarget>,
    pub numerics: Numerics,
    /// Whether to leave out the text of the program, which only the CPU reference needs.
    pub strip: bool,
}

pub struct Bundled {
    pub bytes: Vec<u8>,
    /// Which presets were left out, and why.
    pub notes: Vec<String>,
}

impl Bundler {
    pub fn compile(&self, source: &Source, module: Module) -> Result<Bundled> {
        let (writer, outlined) = self.start(source, module)?;
        self.add_builds(writer, outlined, &Target::PRESETS)
    }

    /// A bundle with one build, for what the device grants of the target that the module declares.
    pub fn compile_for_device(
        &self,
        source: &Source,
        module: Module,
        device: &Target,
    ) -> Result<Bundled> {
        let target = choose_target(&module, None, device.clone())?.intersect(device);
        self.compile_for_target(source, module, &target)
    }

    /// A bundle with one build, for exactly this target.
    pub fn compile_for_target(
        &self,
        source: &Source,
        module: Module,
        target: &Target,
    ) -> Result<Bundled> {
        let (mut writer, outlined) = self.start(source, module)?;
        let build = outlined.builds(&[target.clone()].into()).remove(0)?;
        store(&mut writer, vec![("native", target, build)]).map_err(cannot_store)?;
        Ok(Bundled {
            bytes: writer.finish(),
            notes: Vec::new(),
        })
    }

    /// For a program whose host code is compiled elsewhere, as Fortran's is. The offloads keep
    /// their names, and the default presets are only those of this operating system.
    pub fn compile_offloads(&self, source: &Source, mut module: Module) -> Result<Bundled> {
        outline(&mut module)?;
        let outlined = Outlined {
            source,
            module,
            numerics: self.numerics,
            new_names: HashMap::new(),
        };
        self.add_builds(Writer::default(), outlined, PRESETS_OF_THIS_SYSTEM)
    }

    /// Does all that is the same for every target.
    fn start<'a>(&self, source: &'a Source, mut module: Module) -> Result<(Writer, Outlined<'a>)> {
        outline(&mut module)?;
        let renamings = names::renamings(&module);
        let mut writer = Writer::default();
        host::add_program(&mut writer, source, module.clone(), &renamings, self.strip)?;
        let new_names = renamings.into_iter().map(|(_, old, new)| (old, new));
        let outlined = Outlined {
            source,
            module,
            numerics: self.numerics,
            new_names: new_names.collect(),
        };
        Ok((writer, outlined))
    }

    fn add_builds(
        &self,
        mut writer: Writer,
        outlined: Outlined,
        presets: &[&str],
    ) -> Result<Bundled> {
        let source = outlined.source;
        let (targets, are_optional) = self.targets(&outlined.module, presets)?;
        let families: Vec<_> = targets
            .iter()
            .map(|it| family(it, &outlined.module))
            .collect();
        let all: Arc<[Target]> = families.concat().into();
        if all.len() > TargetSet::CAPACITY {
            return Err(cannot_store(bundle::Error::TooManyBuilds));
        }
        let mut outcomes = outlined.builds(&all).into_iter();
        let mut kept = Vec::new();
        let mut refusals = Vec::new();
        for (NamedTarget { name, .. }, family) in targets.iter().zip(&families) {
            let outcomes = outcomes.by_ref().take(family.len()).collect();
            match worth_keeping(family, outcomes) {
                Ok(builds) => {
                    let named = |(target, build)| (name.as_str(), target, build);
                    kept.extend(builds.into_iter().map(named));
                }
                Err(refusal) if are_optional => refusals.push((name, refusal)),
                Err(refusal) if targets.len() == 1 => return Err(refusal),
                Err(refusal) => {
                    return Err(refusal.with_note(Loc::UNKNOWN, format!("the target was `{name}`")));
                }
            }
        }
        store(&mut writer, kept).map_err(cannot_store)?;
        if refusals.len() == targets.len() {
            return Err(refusals.swap_remove(0).1);
        }
        let note = |(name, refusal): (_, Diagnostic)| {
            let place = source.describe(refusal.loc);
            format!(
                "{place}: note: the target `{name}` is left out: {}",
                refusal.message
            )
        };
        Ok(Bundled {
            bytes: writer.finish(),
            notes: refusals.into_iter().map(note).collect(),
        })
    }

    /// Without repeats, and whether nobody asked for them.
    fn targets(&self, module: &Module, presets: &[&str]) -> Result<(Vec<NamedTarget>, bool)> {
        let mut targets: Vec<NamedTarget> = Vec::new();
        for asked in &self.targets {
            if !targets.contains(asked) {
                targets.push(asked.clone());
            }
        }
        if targets.is_empty() {
            let declared = declared_target(module, &Target::vulkan_1_1())?;
            targets.extend(declared.map(|target| NamedTarget::new("declared", target)));
        }
        if !targets.is_empty() {
            return Ok((targets, false));
        }
        let preset = |name: &&str| Some(NamedTarget::new(name, Target::preset(name)?));
        let presets = presets.iter().filter_map(preset);
        Ok((presets.collect(), true))
    }
}

/// The target of each build that `named` may get, its own first.
fn family(NamedTarget { name, target }: &NamedTarget, module: &Module) -> Vec<Target> {
    let mut family = vec![target.clone()];
    family.extend(for_software(target));
    if Target::preset(name).as_ref() != Some(target) {
        return family;
    }
    for refined in refine::refinements(name, module) {
        // No software driver has wide subgroups, and only lavapipe, which takes `desktop`, has the
        // rest.
        let mut software = Vec::new();
        if name == "desktop" && refined.env.limits == target.env.limits {
            software = for_software(&refined);
        }
        family.push(refined);
        family.extend(software);
    }
    family
}

/// The builds of a [`family`] without the refinements that gain nothing, or else its first refusal.
fn worth_keeping(family: &[Target], outcomes: Vec<Result<Build>>) -> Result<Vec<(&Target, Build)>> {
    let own_buffers = family[0].device.max_storage_buffers;
    let mut kept: Vec<(&Target, Build)> = Vec::new();
    for (target, outcome) in family.iter().zip(outcomes) {
        if target.device.max_storage_buffers == own_buffers
            || refine::gains_by_buffers(target, kept[0].1.kernels())
        {
            kept.push((target, outcome?));
        }
    }
    Ok(kept)
}

/// Builds with the same code share it. All are dropped on the way out, since finishing the bundle
/// takes memory of its own.
fn store(writer: &mut Writer, builds: Vec<(&str, &Target, Build)>) -> Result<(), bundle::Error> {
    let mut stored: Vec<(usize, Build)> = Vec::new();
    for (name, target, build) in builds {
        if let Some((earlier, _)) = stored.iter().find(|it| build.has_code_of(&it.1)) {
            writer.repeat_for(*earlier, name, target.clone())?;
            continue;
        }
        let kernels = Vec::from_iter(build.kernels());
        let number = writer.add_parts(name, target, &build.offloads, &kernels)?;
        stored.push((number, build));
    }
    Ok(())
}

fn cannot_store(error: bundle::Error) -> Diagnostic {
    Diagnostic::new(Loc::UNKNOWN, error.to_string())
}

/// The target with every workaround, in each schedule, but for the one that it may be already.
fn for_software(target: &Target) -> Vec<Target> {
    let spec = |class| DeviceSpec {
        class,
        loop_cap: Some(MESA_LOOP_CAP),
        workarounds: Workarounds::all(),
        // No software driver is Metal's. Other back ends can then run a bundle for `metal` too.
        keeps_fma: false,
        ..target.device
    };
    let specs = [DeviceClass::Cpu, DeviceClass::Gpu]
        .map(spec)
        .into_iter()
        .filter(|device| *device != target.device);
    specs
        .map(|device| Target {
            env: target.env.clone(),
            device,
        })
        .collect()
}
