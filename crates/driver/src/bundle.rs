//! Compiling one program for several targets, into a bundle.
//!
//! Each target gets three builds: one for hardware, and one in each schedule for software drivers,
//! with the workarounds for their bugs. A preset may also be [refined](refine). Where one build is
//! right for another, or those of the target before will do, nothing is compiled twice.

mod host;
pub(crate) mod memo;
mod names;
mod refine;
mod reuse;

use std::collections::HashMap;
use std::path::Path;

use gangplank_abi::bundle::{self, Writer};
use gangplank_abi::{DeviceClass, DeviceSpec, MESA_LOOP_CAP, Program, Target, Workarounds};
use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Diagnostic, Loc, Module, Result, Source};
use rayon::prelude::*;

pub use self::host::global_resource_name;
use self::memo::{Memo, Sharing};
use crate::{Compiler, Numerics, choose_target, declared_target, outline};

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

/// The builds of one target.
struct Builds {
    hardware: Program,
    /// One for each of [`for_software`], unless it would be the same code.
    software: Vec<Option<Program>>,
}

impl Bundler {
    pub fn compile(&self, source: &Source, module: Module) -> Result<Bundled> {
        let (writer, outlined) = self.start(source, module)?;
        self.add_builds(writer, outlined)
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
        let added = writer.add("native", &outlined.program(target, false)?.0);
        added.map_err(|error| Diagnostic::new(Loc::UNKNOWN, error.to_string()))?;
        Ok(Bundled {
            bytes: writer.finish(),
            notes: Vec::new(),
        })
    }

    /// For a program whose host code is compiled elsewhere, as Fortran's is. The offloads keep
    /// their names.
    pub fn compile_offloads(&self, source: &Source, mut module: Module) -> Result<Bundled> {
        outline(&mut module)?;
        let outlined = Outlined {
            source,
            module,
            numerics: self.numerics,
            memo: Memo::default(),
            new_names: HashMap::new(),
        };
        self.add_builds(Writer::default(), outlined)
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
            memo: Memo::default(),
            new_names: new_names.collect(),
        };
        Ok((writer, outlined))
    }

    fn add_builds(&self, mut writer: Writer, outlined: Outlined) -> Result<Bundled> {
        let source = outlined.source;
        let (targets, are_optional) = self.targets(&outlined.module)?;
        let mut refusals = Vec::new();
        let mut previous: Option<Builds> = None;
        for NamedTarget { name, target } in &targets {
            let reused = previous
                .take()
                .and_then(|builds| builds.relabel_for(target));
            match reused.map_or_else(|| outlined.builds(target, true), Ok) {
                Ok(builds) => {
                    let refined = outlined.refined(name, &builds.hardware)?;
                    for builds in [&builds].into_iter().chain(&refined) {
                        let added = builds.add_to(&mut writer, name);
                        added.map_err(|error| Diagnostic::new(Loc::UNKNOWN, error.to_string()))?;
                    }
                    previous = Some(builds);
                }
                Err(refusal) if are_optional => refusals.push((name, refusal)),
                Err(refusal) if targets.len() == 1 => return Err(refusal),
                Err(refusal) => {
                    return Err(refusal.with_note(Loc::UNKNOWN, format!("the target was `{name}`")));
                }
            }
        }
        // Finishing takes memory of its own.
        drop((previous, outlined));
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
    fn targets(&self, module: &Module) -> Result<(Vec<NamedTarget>, bool)> {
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
        let preset = |name| Some(NamedTarget::new(name, Target::preset(name)?));
        let presets = Target::PRESETS.into_iter().filter_map(preset);
        Ok((presets.collect(), true))
    }
}

/// A module that is ready to be compiled for any number of targets.
struct Outlined<'a> {
    source: &'a Source,
    module: Module,
    numerics: Numerics,
    memo: Memo,
    /// See [`names`]. Tuning knows an offload by its old name, so that is kept until the end.
    new_names: HashMap<String, String>,
}

impl Outlined<'_> {
    /// Later builds can take the code of these if they are `shared`.
    fn builds(&self, target: &Target, shared: bool) -> Result<Builds> {
        let compile = |target: &Target| Ok(self.program(target, shared)?.0);
        let Module { ir, root } = &self.module;
        let mut is_nest = |op| ir.kind(op) == acc::COMPUTE_REGION;
        let has_nests = ir.find(*root, &mut is_nest).is_some();
        let targets = for_software(target);
        let is_rescheduled =
            |other: &Target| has_nests && other.device.class != target.device.class;
        // Those that are surely needed start at once, since a few nests can't keep all threads
        // busy.
        let early = || {
            targets
                .par_iter()
                .map(|it| is_rescheduled(it).then(|| compile(it)))
                .collect::<Vec<_>>()
        };
        let (hardware, early) = rayon::join(|| self.program(target, shared), early);
        let (hardware, is_at_risk) = hardware?;
        let software = early
            .into_par_iter()
            .zip(&targets)
            .map(|(early, it)| early.or_else(|| is_at_risk.then(|| compile(it))));
        let software: Vec<_> = software.map(Option::transpose).collect();
        let software = software.into_iter().collect::<Result<_>>()?;
        Ok(Builds { hardware, software })
    }

    /// The builds for devices that have more than the target, if it is a preset. `floor` is its own
    /// code.
    fn refined(&self, name: &str, floor: &Program) -> Result<Vec<Builds>> {
        if Target::preset(name).as_ref() != Some(&floor.target) {
            return Ok(Vec::new());
        }
        let builds = |target: Target| {
            // No software driver has wide subgroups, and only lavapipe, which takes `desktop`, has
            // the rest.
            if name == "desktop" && target.env.limits == floor.target.env.limits {
                return self.builds(&target, false);
            }
            Ok(Builds {
                hardware: self.program(&target, false)?.0,
                software: Vec::new(),
            })
        };
        let outcomes: Vec<_> = refine::refinements(name, &self.module, floor)
            .into_par_iter()
            .map(builds)
            .collect();
        outcomes.into_iter().collect()
    }

    /// The program, and whether a workaround might change it.
    fn program(&self, target: &Target, shared: bool) -> Result<(Program, bool)> {
        let compiler = Compiler {
            source: self.source,
            target,
            numerics: self.numerics,
        };
        let sharing = Sharing {
            memo: &self.memo,
            adds: shared,
        };
        let mut module = self.module.clone();
        let (mut program, is_at_risk) =
            compiler.compile_outlined(&mut module, &mut |_| {}, Some(sharing))?;
        for offload in &mut program.offloads {
            if let Some(new) = self.new_names.get(&offload.name) {
                offload.name.clone_from(new);
            }
        }
        forget_folder(&mut program, self.source.name());
        Ok((program, is_at_risk))
    }
}

impl Builds {
    /// The same code as that of another target, if it can stand for that.
    fn relabel_for(self, target: &Target) -> Option<Self> {
        let relabel = |program, target| {
            reuse::stands_for(&program, &target).then_some(Program { target, ..program })
        };
        let targets =
            Some(for_software(target)).filter(|targets| targets.len() == self.software.len())?;
        let software =
            self.software
                .into_iter()
                .zip(targets)
                .map(|(program, target)| match program {
                    Some(program) => relabel(program, target).map(Some),
                    None => Some(None),
                });
        Some(Self {
            software: software.collect::<Option<_>>()?,
            hardware: relabel(self.hardware, target.clone())?,
        })
    }

    fn add_to(&self, writer: &mut Writer, name: &str) -> Result<(), bundle::Error> {
        let hardware = writer.add(name, &self.hardware)?;
        let targets = for_software(&self.hardware.target);
        for (program, target) in self.software.iter().zip(targets) {
            match program {
                Some(program) => _ = writer.add(name, program)?,
                None => writer.repeat_for(hardware, target)?,
            }
        }
        Ok(())
    }
}

/// The target with every workaround, in each schedule, but for the one that it may be already.
fn for_software(target: &Target) -> Vec<Target> {
    let spec = |class| DeviceSpec {
        class,
        loop_cap: Some(MESA_LOOP_CAP),
        workarounds: Workarounds::all(),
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

/// Leaves only the file's name in locations, so that the bytes don't depend on where the source
/// lay.
fn forget_folder(program: &mut Program, path: &str) {
    let name = Path::new(path).file_name().and_then(|name| name.to_str());
    let Some(folder) = name.and_then(|name| path.strip_suffix(name)) else {
        return;
    };
    let mut locations = Vec::new();
    for kernel in &mut program.kernels {
        let faults = kernel.variants.iter_mut().flat_map(|it| &mut it.faults);
        locations.extend(faults.map(|fault| &mut fault.location));
        locations.push(&mut kernel.location);
    }
    for offload in &mut program.offloads {
        locations.extend(offload.checks.iter_mut().map(|it| &mut it.fault.location));
        locations.extend(offload.work.iter_mut().map(|work| &mut work.location));
    }
    for location in locations {
        if let Some(rest) = location.strip_prefix(folder) {
            *location = rest.to_owned();
        }
    }
}
