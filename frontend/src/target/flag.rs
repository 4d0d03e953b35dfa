//! The text that `--target` takes.

use gangplank_abi::Capability::{self, *};
use gangplank_abi::Target;

use super::device_spec;
use crate::diagnostic::closest;
use crate::layout::TableKind;
use crate::parse::Parser;
use crate::print::List;
use crate::syntax::target_env::{capability_named, capability_names};
use crate::{Attr, Diagnostic};

/// Short names for the capabilities that go together.
const FEATURES: &[(&str, &[Capability])] = &[
    ("f64", &[Float64]),
    ("f16", &[Float16, StorageBuffer16BitAccess]),
    ("i64", &[Int64]),
    ("i16", &[Int16, StorageBuffer16BitAccess]),
    ("i8", &[Int8, StorageBuffer8BitAccess]),
    ("atomics64", &[Int64Atomics]),
    ("float_atomics", &[AtomicFloat32AddEXT]),
    ("subgroups", &Target::SUBGROUP_CAPABILITIES),
    ("matrices", &Target::MATRIX_CAPABILITIES),
];

/// The extension that a capability comes with.
const EXTENSIONS: &[(Capability, &str)] = &[
    (StorageBuffer8BitAccess, "SPV_KHR_8bit_storage"),
    (AtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add"),
    (AtomicFloat64AddEXT, "SPV_EXT_shader_atomic_float_add"),
];

/// Reads a preset or `native`, with features added or removed as in `vulkan1.1+f64-subgroups`; or a
/// `#spirv.target_env`, a `#dlti.target_device_spec`, or both. What the attributes leave out is
/// taken from `native`, or without that from `vulkan1.1`.
pub fn parse(text: &str, native: Option<&Target>) -> Result<Target, String> {
    let text = text.trim();
    if text.starts_with('#') {
        return from_attributes(text, native.cloned().unwrap_or_else(Target::vulkan_1_1));
    }
    let end_of_name = |text: &str| text.find(['+', '-']).unwrap_or(text.len());
    let (name, mut features) = text.split_at(end_of_name(text));
    let mut target = match name {
        "native" => native
            .cloned()
            .ok_or("the target 'native' needs a device, and there is none")?,
        _ => Target::preset(name).ok_or_else(|| {
            unknown(
                "target",
                name,
                &[&Target::PRESETS[..], &["native"]].concat(),
                &[],
            )
        })?,
    };
    while let Some((sign, rest)) = features.split_at_checked(1) {
        let (feature, rest) = rest.split_at(end_of_name(rest));
        set_feature(&mut target, feature, sign == "+")?;
        features = rest;
    }
    Ok(target)
}

fn unknown(what: &str, name: &str, listed: &[&str], unlisted: &[String]) -> String {
    match closest(
        name,
        listed
            .iter()
            .copied()
            .chain(unlisted.iter().map(String::as_str)),
    ) {
        Some(guess) => format!("unknown {what} '{name}'; did you mean '{guess}'?"),
        None => format!("unknown {what} '{name}'; use one of {}", List(listed)),
    }
}

fn set_feature(target: &mut Target, name: &str, wanted: bool) -> Result<(), String> {
    if name == "naga" {
        target.device.through_naga = wanted;
        return Ok(());
    }
    if name == "matrices" && wanted {
        target.grant_matrix_units();
        return Ok(());
    }
    let listed = FEATURES
        .iter()
        .find(|feature| feature.0 == name)
        .map(|feature| feature.1.to_vec());
    let capabilities = listed
        .or_else(|| Some(vec![capability_named(name)?]))
        .ok_or_else(|| {
            let names: Vec<_> = FEATURES
                .iter()
                .map(|feature| feature.0)
                .chain(["naga"])
                .collect();
            unknown("feature", name, &names, &capability_names())
        })?;
    if wanted {
        for capability in capabilities {
            grant(target, capability);
        }
    } else {
        // The others may serve another feature too, as 16-bit storage does.
        revoke(target, capabilities[0]);
    }
    Ok(())
}

fn grant(target: &mut Target, capability: Capability) {
    if !target.has(capability) {
        target.env.capabilities.push(capability);
    }
    for &(_, extension) in EXTENSIONS.iter().filter(|entry| entry.0 == capability) {
        if !target
            .env
            .extensions
            .iter()
            .any(|granted| granted == extension)
        {
            target.env.extensions.push(extension.into());
        }
    }
}

/// Also takes away the capabilities that imply this one.
fn revoke(target: &mut Target, capability: Capability) {
    let mut alone = target.clone();
    target.env.capabilities.retain(|&granted| {
        alone.env.capabilities = vec![granted];
        !alone.has(capability)
    });
}

fn from_attributes(text: &str, mut target: Target) -> Result<Target, String> {
    let describe = |error: Diagnostic| match &error.help {
        Some(help) => format!("{}; {help}", error.message),
        None => format!("{} at character {}", error.message, error.loc.0 + 1),
    };
    let mut parser = Parser::new(text);
    while !parser.at_end() {
        match parser.attr().map_err(describe)? {
            Attr::TargetEnv(env) => target.env = env.to_env()?,
            Attr::Dlti(table) if table.kind == TableKind::Device => {
                for (key, value) in &table.entries {
                    let key = key.as_str().unwrap_or_default();
                    if !device_spec::KEYS.contains(&key) {
                        return Err(unknown("device key", key, &device_spec::KEYS, &[]));
                    }
                    device_spec::set(&mut target.device, key, value)?;
                }
            }
            _ => return Err("expected a #spirv.target_env or a #dlti.target_device_spec".into()),
        }
        parser.eat(",");
    }
    Ok(target)
}
