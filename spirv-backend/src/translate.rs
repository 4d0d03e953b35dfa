//! MSL, HLSL and [WGSL](wgsl), through naga. Binding `n` is buffer or register `n`, and the immediates follow the
//! last.
//!
//! naga's checks are off, as they are when the runtime hands wgpu a trusted kernel.

mod wgsl;

use std::error::Error;

use gangplank_abi::{Target, Variant};
use naga::back::{hlsl, msl};
use naga::valid::{
    Capabilities, ModuleInfo, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator,
};
use naga::{Module, ResourceBinding};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Msl,
    Hlsl,
    Wgsl,
}

/// The variant must have been compiled for a target that goes through naga, or its meaning may
/// change.
pub fn translate(variant: &Variant, target: &Target, language: Language) -> Result<String, String> {
    let outcome = std::panic::catch_unwind(|| {
        read_and_write(variant, target, language).map_err(|error| with_causes(&*error))
    });
    let outcome = outcome.unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(format!("it panicked: {}", message.unwrap_or("no message")))
    });
    let language = match language {
        Language::Msl => "MSL",
        Language::Hlsl => "HLSL",
        Language::Wgsl => "WGSL",
    };
    let name = &variant.name;
    outcome.map_err(|cause| format!("can't translate the kernel `{name}` to {language}: {cause}"))
}

fn with_causes(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

fn read_and_write(
    variant: &Variant,
    target: &Target,
    language: Language,
) -> Result<String, Box<dyn Error>> {
    let mut module = gangplank_naga_reader::read(&variant.spirv)?;
    if language != Language::Hlsl && gangplank_naga_reader::has_coherent_buffers(&module) {
        return Err(gangplank_naga_reader::NO_COHERENCE.into());
    }
    if language == Language::Wgsl {
        wgsl::prepare(&mut module, target)?;
    }
    let capabilities = match language {
        Language::Msl => msl::supported_capabilities(),
        Language::Hlsl => hlsl::supported_capabilities(),
        Language::Wgsl => Capabilities::default(),
    };
    let info = Validator::new(ValidationFlags::all(), capabilities)
        .subgroup_stages(ShaderStages::COMPUTE)
        .subgroup_operations(SubgroupOperationSet::all())
        .validate(&module)?;
    match language {
        Language::Msl => write_msl(&module, &info),
        Language::Hlsl => write_hlsl(&module, &info),
        Language::Wgsl => Ok(wgsl::write(&module, &info, variant)?),
    }
}

/// Each binding, and whether it is writable.
fn bindings(module: &Module) -> impl Iterator<Item = (ResourceBinding, bool)> {
    module.global_variables.iter().filter_map(|(_, variable)| {
        let is_writable = variable.space.access().contains(naga::StorageAccess::STORE);
        Some((variable.binding?, is_writable))
    })
}

fn first_free_slot(module: &Module) -> u32 {
    bindings(module)
        .map(|(resource, _)| resource.binding.saturating_add(1))
        .max()
        .unwrap_or(0)
}

fn write_msl(module: &Module, info: &ModuleInfo) -> Result<String, Box<dyn Error>> {
    let sizes = msl::Slot::try_from(first_free_slot(module).saturating_add(1))?;
    let target = |(resource, mutable): (ResourceBinding, bool)| {
        (
            resource,
            msl::BindTarget {
                buffer: Some(resource.binding as msl::Slot),
                mutable,
                ..Default::default()
            },
        )
    };
    let resources = msl::EntryPointResources {
        resources: bindings(module).map(target).collect(),
        immediates_buffer: Some(sizes - 1),
        sizes_buffer: Some(sizes),
    };
    let options = msl::Options {
        lang_version: (3, 0),
        per_entry_point_map: module
            .entry_points
            .iter()
            .map(|entry| (entry.name.clone(), resources.clone()))
            .collect(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    let (text, translated) =
        msl::write_string(module, info, &options, &msl::PipelineOptions::default())?;
    for name in translated.entry_point_names {
        name?;
    }
    Ok(text)
}

fn write_hlsl(module: &Module, info: &ModuleInfo) -> Result<String, Box<dyn Error>> {
    let register = |register| hlsl::BindTarget {
        register,
        ..Default::default()
    };
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_2,
        binding_map: bindings(module)
            .map(|(resource, _)| (resource, register(resource.binding)))
            .collect(),
        immediates_target: Some(register(first_free_slot(module))),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        restrict_indexing: false,
        ..Default::default()
    };
    let mut text = String::new();
    let translated = hlsl::Writer::new(&mut text, &options, &hlsl::PipelineOptions::default())
        .write(module, info, None)?;
    for name in translated.entry_point_names {
        name?;
    }
    Ok(text)
}
