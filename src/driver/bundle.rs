//! Compiling one program for several targets, into a bundle.
//!
//! Each target gets two builds: one for hardware, and one for software drivers, which reward other schedules and may
//! end long loops early. Where the first is right for both, or those of the target before will do, nothing is compiled
//! twice.

mod reuse;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use gangplank_abi::bundle::{self, Writer};
use gangplank_abi::{DeviceClass, DeviceSpec, MESA_LOOP_CAP, Program, Target};
use gangplank_frontend::dialects::acc;
use gangplank_frontend::{Diagnostic, Loc, Module, PrintOptions, Result, Source, print};
use gangplank_lowering::to_spirv::loop_cap;

use super::{Compiler, Numerics, declaration, outline};

/// A target, with the name under which a bundle lists it.
#[derive(Clone, Debug)]
pub struct NamedTarget {
    name: String,
    target: Target,
}

impl NamedTarget {
    /// `text` is what was parsed to give `target`.
    pub fn new(text: &str, target: Target) -> Self {
        let text = text.trim();
        Self { name: if text.starts_with('#') { "custom" } else { text }.to_owned(), target }
    }
}

pub struct Bundler<'a> {
    pub source: &'a Source,
    /// With none: the one that the module declares, or else every preset that takes the program.
    pub targets: &'a [NamedTarget],
    pub numerics: Numerics,
    /// Whether to leave the program itself out.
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
    /// Unless it would be the same code.
    software: Option<Program>,
}

impl Bundler<'_> {
    pub fn compile(&self, mut module: Module) -> Result<Bundled> {
        let (targets, are_optional) = self.targets(&module)?;
        outline(&mut module, &mut |_| {})?;
        let generic = PrintOptions { generic: true, debug_info: false };
        let mut writer = Writer::new((!self.strip).then(|| print(&module.ir, module.root, &generic)));
        let (mut refusals, mut previous) = (Vec::new(), None::<Builds>);
        for NamedTarget { name, target } in &targets {
            let reused = previous.take().and_then(|builds| builds.relabel_for(target));
            match reused.map_or_else(|| self.builds(&module, target), Ok) {
                Ok(builds) => {
                    let added = previous.insert(builds).add_to(&mut writer, name);
                    added.map_err(|error| Diagnostic::new(Loc::UNKNOWN, error.to_string()))?;
                }
                Err(refusal) if are_optional => refusals.push((name, refusal)),
                Err(refusal) if targets.len() == 1 => return Err(refusal),
                Err(refusal) => return Err(refusal.with_note(Loc::UNKNOWN, format!("the target was `{name}`"))),
            }
        }
        drop((previous, module));
        if refusals.len() == targets.len() {
            return Err(refusals.swap_remove(0).1);
        }
        let note = |(name, refusal): (_, Diagnostic)| {
            format!("{}: note: the target `{name}` is left out: {}", self.source.describe(refusal.loc), refusal.message)
        };
        Ok(Bundled { bytes: writer.finish(), notes: refusals.into_iter().map(note).collect() })
    }

    /// Without repeats, and whether nobody asked for them.
    fn targets(&self, module: &Module) -> Result<(Vec<NamedTarget>, bool)> {
        let mut targets: Vec<NamedTarget> = Vec::new();
        for asked in self.targets {
            if targets.iter().all(|earlier| (&earlier.name, &earlier.target) != (&asked.name, &asked.target)) {
                targets.push(asked.clone());
            }
        }
        if targets.is_empty() {
            targets
                .extend(declaration(module, &Target::vulkan_1_1())?.map(|target| NamedTarget::new("declared", target)));
        }
        if !targets.is_empty() {
            return Ok((targets, false));
        }
        let preset = |name| Some(NamedTarget::new(name, Target::preset(name)?));
        Ok((Target::PRESETS.into_iter().filter_map(preset).collect(), true))
    }

    fn builds(&self, module: &Module, target: &Target) -> Result<Builds> {
        let software = || for_software(target).map(|target| Ok(self.program(module, &target)?.0)).transpose();
        if module.ir.find(module.root, &mut |op| module.ir.kind(op) == acc::COMPUTE_REGION).is_some() {
            // Both are needed, and a few nests can't keep all threads busy.
            let (hardware, software) = rayon::join(|| self.program(module, target), software);
            return Ok(Builds { hardware: hardware?.0, software: software? });
        }
        let (hardware, needs_cap) = self.program(module, target)?;
        Ok(Builds { hardware, software: if needs_cap { software()? } else { None } })
    }

    /// The program, and whether any of its loops could reach the cap of a software driver.
    fn program(&self, module: &Module, target: &Target) -> Result<(Program, bool)> {
        let needs_cap = AtomicBool::new(false);
        let compiler = Compiler { source: self.source, target, numerics: self.numerics };
        let mut program = compiler.compile_outlined(&mut module.clone(), &mut |_| {}, |ir, gpu_module| {
            needs_cap.fetch_or(!loop_cap::stays_under(ir, gpu_module, target, MESA_LOOP_CAP), Ordering::Relaxed);
        })?;
        forget_folder(&mut program, self.source.name());
        Ok((program, needs_cap.into_inner()))
    }
}

impl Builds {
    /// The same code as that of another target, if it can stand for that.
    fn relabel_for(self, target: &Target) -> Option<Self> {
        let relabel = |program, target| reuse::stands_for(&program, &target).then_some(Program { target, ..program });
        let software = match self.software {
            Some(software) => Some(relabel(software, for_software(target)?)?),
            None => None,
        };
        Some(Self { hardware: relabel(self.hardware, target.clone())?, software })
    }

    fn add_to(&self, writer: &mut Writer, name: &str) -> Result<(), bundle::Error> {
        writer.add(name, &self.hardware)?;
        match (&self.software, for_software(&self.hardware.target)) {
            (Some(software), _) => writer.add(name, software),
            (None, Some(target)) => writer.repeat_for(target),
            (None, None) => Ok(()),
        }
    }
}

/// The same target on a software driver, unless it is one already.
fn for_software(target: &Target) -> Option<Target> {
    let device = DeviceSpec { class: DeviceClass::Cpu, loop_cap: Some(MESA_LOOP_CAP), ..target.device };
    (device != target.device).then(|| Target { env: target.env.clone(), device })
}

/// Leaves only the file's name in locations, so that the bytes don't depend on where the source lay.
fn forget_folder(program: &mut Program, path: &str) {
    let name = Path::new(path).file_name().and_then(|name| name.to_str());
    let folder = name.and_then(|name| path.strip_suffix(name)).unwrap_or_default();
    let variants = program.kernels.iter_mut().flat_map(|kernel| &mut kernel.variants);
    for fault in variants.flat_map(|variant| &mut variant.faults) {
        fault.location = fault.location.strip_prefix(folder).unwrap_or(&fault.location).to_owned();
    }
}
