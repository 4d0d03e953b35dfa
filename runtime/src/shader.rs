//! Compute shaders that somebody else wrote: reading them into naga's IR, and what they take.

mod amend;
mod layout;
pub(crate) mod loop_cap;

use std::fmt;

use wgpu::naga::back::PipelineConstants;
use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::compact::{KeepUnused, compact};
use wgpu::naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, AddressSpace, ShaderStage, StorageAccess};

pub use self::layout::{Field, Number, NumberKind};
use crate::error::{Error, Result, catch_panic};

/// One compute entry point of a module.
pub struct Shader {
    module: naga::Module,
    /// The name and the text of a WGSL file, for messages.
    source: Option<(String, String)>,
    entry_point: String,
    variables: Vec<Variable>,
    constants: Vec<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Storage {
        group: u32,
        binding: u32,
        is_writable: bool,
    },
    Uniform {
        group: u32,
        binding: u32,
    },
    /// Push constants.
    Immediates,
}

/// Memory that the host fills.
pub struct Variable {
    /// Where the shader declares it, and where it is bound. Push constants may be bound as a
    /// buffer.
    pub declared: Slot,
    pub(crate) slot: Slot,
    /// In bytes, with one element in an array of any length.
    pub size: u32,
    pub fields: Vec<Field>,
    pub is_used: bool,
    pub is_written: bool,
}

/// A WGSL `override`.
pub struct Constant {
    pub name: String,
    pub id: Option<u16>,
    pub number: Number,
    pub has_default: bool,
}

impl Slot {
    /// Its group, and its binding there.
    pub fn binding(self) -> Option<(u32, u32)> {
        match self {
            Self::Storage { group, binding, .. } | Self::Uniform { group, binding } => {
                Some((group, binding))
            }
            Self::Immediates => None,
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.binding() {
            Some((group, binding)) => write!(f, "binding {binding} of set {group}"),
            None => f.write_str("the push constants"),
        }
    }
}

impl Shader {
    /// Without an `entry_point`, the module must have just one for compute, or one called `main`.
    pub fn from_wgsl(name: &str, text: &str, entry_point: Option<&str>) -> Result<Self> {
        let module = guarded(|| naga::front::wgsl::parse_str(text))?;
        let module =
            module.map_err(|error| refusal(&error.emit_to_string_with_path(text, name)))?;
        Self::new(
            module,
            Some((name.to_owned(), text.to_owned())),
            entry_point,
            None,
        )
    }

    /// naga misreads some valid SPIR-V, so `words` should have been through `legalize-for-naga`.
    pub fn from_spirv(words: &[u32], entry_point: Option<&str>) -> Result<Self> {
        let module = guarded(|| gangplank_naga_reader::read(words))?;
        let mut module =
            module.map_err(|error| refusal(&format!("naga can't read it: {error}")))?;
        amend::allow_reads(&mut module);
        let push_constants = amend::move_push_constants(&mut module);
        Self::new(module, None, entry_point, push_constants)
    }

    fn new(
        module: naga::Module,
        source: Option<(String, String)>,
        entry_point: Option<&str>,
        push_constants: Option<naga::ResourceBinding>,
    ) -> Result<Self> {
        let number = choose_entry_point(&module, entry_point)?;
        let entry_point = module.entry_points[number].name.clone();
        let mut shader = Self {
            module,
            source,
            entry_point,
            variables: Vec::new(),
            constants: Vec::new(),
        };
        // SPIR-V is read once with its constants at their defaults, under which it need not be
        // valid.
        let flags = if shader.source.is_some() {
            ValidationFlags::all()
        } else {
            ValidationFlags::empty()
        };
        let mut info = shader.validate(flags)?;
        if shader.module.entry_points.len() > 1 {
            // What this entry point doesn't use may be another's.
            shader.module.entry_points = vec![shader.module.entry_points.swap_remove(number)];
            guarded(|| compact(&mut shader.module, KeepUnused::No))?;
            info = shader.validate(flags)?;
        }
        let module = &shader.module;
        let uses = info.get_entry_point(0);

        for (handle, global) in module.global_variables.iter() {
            let is_used = !uses[handle].is_empty();
            let slot = match (global.space, global.binding) {
                (AddressSpace::Immediate, _) => Slot::Immediates,
                (AddressSpace::Uniform, Some(it)) => Slot::Uniform {
                    group: it.group,
                    binding: it.binding,
                },
                (
                    AddressSpace::Storage { access },
                    Some(naga::ResourceBinding { group, binding }),
                ) => Slot::Storage {
                    group,
                    binding,
                    is_writable: access.contains(StorageAccess::STORE),
                },
                (AddressSpace::Handle, _) if is_used => {
                    let name = global.name.as_deref().unwrap_or_default();
                    return Err(refusal(&format!(
                        "`{name}` is a texture or sampler, and only buffers can be given"
                    )));
                }
                _ => continue,
            };
            let declared = if push_constants.is_some() && global.binding == push_constants {
                Slot::Immediates
            } else {
                slot
            };
            let (size, fields) = layout::of(module, global)
                .map_err(|cause| refusal(&format!("{declared} {cause}")))?;
            let is_written = uses[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
            shader.variables.push(Variable {
                declared,
                slot,
                size,
                fields,
                is_used,
                is_written,
            });
        }
        shader.variables.sort_by_key(|variable| {
            (
                variable.declared == Slot::Immediates,
                variable.declared.binding(),
            )
        });
        let constant = |(_, it): (_, &naga::Override)| {
            let number = Number::of(module.types[it.ty].inner.scalar()?);
            Some(Constant {
                name: it.name.clone()?,
                id: it.id,
                number,
                has_default: it.init.is_some(),
            })
        };
        shader.constants = module.overrides.iter().filter_map(constant).collect();
        Ok(shader)
    }

    pub fn entry_point(&self) -> &str {
        &self.entry_point
    }

    /// By set and binding, and then the push constants.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    pub fn constants(&self) -> &[Constant] {
        &self.constants
    }

    /// The threads in a block, under these values of [`Shader::constants`].
    pub fn block(&self, constants: &[Option<f64>]) -> Result<[u32; 3]> {
        Ok(self.specialize(constants)?.entry_points[0].workgroup_size)
    }

    /// A valid module with a value for every constant.
    pub(crate) fn specialize(&self, constants: &[Option<f64>]) -> Result<naga::Module> {
        let key = |constant: &Constant| {
            constant
                .id
                .map_or_else(|| constant.name.clone(), |id| id.to_string())
        };
        let values: PipelineConstants = self
            .constants
            .iter()
            .zip(constants)
            .filter_map(|(constant, &value)| Some((key(constant), value?)))
            .collect();
        let info = self.validate(ValidationFlags::all())?;
        let entry_point = Some((ShaderStage::Compute, self.entry_point.as_str()));
        let (module, _) = guarded(|| process_overrides(&self.module, &info, entry_point, &values))?
            .map_err(|error| {
                refusal(&format!(
                    "its constants make it invalid: {}",
                    with_causes(&error)
                ))
            })?;
        Ok(module.into_owned())
    }

    /// What the device lacks is left for wgpu to find.
    fn validate(&self, flags: ValidationFlags) -> Result<ModuleInfo> {
        guarded(|| Validator::new(flags, Capabilities::all()).validate(&self.module))?.map_err(
            |error| {
                refusal(&match &self.source {
                    Some((name, text)) => error.emit_to_string_with_path(text, name),
                    None => format!("naga finds it invalid: {}", with_causes(&error)),
                })
            },
        )
    }
}

fn choose_entry_point(module: &naga::Module, wanted: Option<&str>) -> Result<usize> {
    let entry_points = module
        .entry_points
        .iter()
        .enumerate()
        .filter(|(_, it)| it.stage == ShaderStage::Compute);
    let (numbers, names): (Vec<usize>, Vec<&str>) = entry_points
        .map(|(number, it)| (number, it.name.as_str()))
        .unzip();
    match (
        names
            .iter()
            .position(|&name| name == wanted.unwrap_or("main")),
        wanted,
        &numbers[..],
    ) {
        (Some(found), ..) => Ok(numbers[found]),
        (None, _, []) => Err(refusal("it has no compute entry point")),
        (None, None, &[only]) => Ok(only),
        (None, None, _) => Err(refusal(&format!(
            "choose an entry point with --entry: {}",
            names.join(", ")
        ))),
        (None, Some(name), _) => Err(refusal(&format!(
            "it has no entry point `{name}`, only: {}",
            names.join(", ")
        ))),
    }
}

fn refusal(message: &str) -> Error {
    Error::Unsupported(message.trim().trim_start_matches("error: ").to_owned())
}

/// naga panics on some input.
fn guarded<T>(step: impl FnOnce() -> T) -> Result<T> {
    catch_panic(step).map_err(|message| refusal(&format!("naga failed on it: {message}")))
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}
