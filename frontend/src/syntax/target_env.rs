//! `#spirv.target_env` and the attributes that go with it.

use std::fmt::{self, Display, Formatter};

use gangplank_abi::{Capability, SpirvVersion};

use super::DialectSyntax;
use crate::attr::{TargetEnvAttr, Vce};
use crate::parse::Parser;
use crate::print::List;
use crate::target::{ENTRY_POINT_ABI, MATRIX_PROPERTIES, RESOURCE_LIMITS};
use crate::{Attr, Diagnostic, Result};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    records: &[&RESOURCE_LIMITS, &MATRIX_PROPERTIES, &ENTRY_POINT_ABI],
    parse_attr: |p, name| match name {
        "spirv.vce" => Ok(Some(Attr::Vce(parse_vce(p)?.into()))),
        "spirv.target_env" => p.within("<>", parse_target_env).map(Some),
        _ => Ok(None),
    },
    attr_classes: &[("vce", |attr| matches!(attr, Attr::Vce(_)))],
    ..DialectSyntax::NONE
};

const CLIENT_APIS: &[&str] = &["Metal", "OpenCL", "Vulkan", "WebGPU", "Unknown"];
const VENDORS: &[&str] = &[
    "AMD",
    "Apple",
    "ARM",
    "Imagination",
    "Intel",
    "NVIDIA",
    "Qualcomm",
    "SwiftShader",
    "Unknown",
];
const DEVICE_TYPES: &[&str] = &["CPU", "DiscreteGPU", "IntegratedGPU", "Other", "Unknown"];

/// Where MLIR has another name than today's specification.
const MLIR_NAMES: [(&str, Capability); 9] = [
    (
        "StorageUniform16",
        Capability::UniformAndStorageBuffer16BitAccess,
    ),
    (
        "Bfloat16ConversionINTEL",
        Capability::BFloat16ConversionINTEL,
    ),
    (
        "ComputeDerivativeGroupLinearNV",
        Capability::ComputeDerivativeGroupLinearKHR,
    ),
    (
        "ComputeDerivativeGroupQuadsNV",
        Capability::ComputeDerivativeGroupQuadsKHR,
    ),
    (
        "GroupNonUniformPartitionedNV",
        Capability::GroupNonUniformPartitionedEXT,
    ),
    (
        "LongConstantCompositeINTEL",
        Capability::LongCompositesINTEL,
    ),
    ("OptNoneINTEL", Capability::OptNoneEXT),
    (
        "StorageTensorArrayDynamicIndexingEXT",
        Capability::StorageTensorArrayDynamicIndexingARM,
    ),
    (
        "StorageTensorArrayNonUniformIndexingEXT",
        Capability::StorageTensorArrayNonUniformIndexingARM,
    ),
];

/// A capability by the name that MLIR or the SPIR-V specification gives it.
pub(crate) fn capability_named(name: &str) -> Option<Capability> {
    name.parse()
        .ok()
        .or_else(|| Some(MLIR_NAMES.iter().find(|entry| entry.0 == name)?.1))
}

/// The name that MLIR knows.
fn capability_name(capability: Capability) -> String {
    let renamed = MLIR_NAMES.iter().find(|entry| entry.1 == capability);
    renamed.map_or_else(
        || format!("{capability:?}").replace("ALTERA", "INTEL"),
        |entry| entry.0.into(),
    )
}

pub(crate) fn capability_names() -> Vec<String> {
    (0..1 << 13)
        .filter_map(Capability::from_u32)
        .map(capability_name)
        .collect()
}

fn parse_capability(p: &mut Parser) -> Result<Capability> {
    let loc = p.loc();
    let name = p.keyword()?;
    capability_named(name).ok_or_else(|| {
        let error = Diagnostic::new(loc, format!("unknown capability: {name}"));
        // Vulkan's features are often named after a capability, as `shaderFloat64` is.
        match name
            .strip_prefix("Shader")
            .or(name.strip_prefix("shader"))
            .filter(|rest| capability_named(rest).is_some())
        {
            Some(rest) => error.with_help(format!("did you mean '{rest}'?")),
            None => error.with_suggestion(name, capability_names().iter().map(String::as_str)),
        }
    })
}

fn parse_extension(p: &mut Parser) -> Result<String> {
    let loc = p.loc();
    let name = p.keyword()?;
    if name.starts_with("SPV_") {
        Ok(name.into())
    } else {
        Err(Diagnostic::new(loc, format!("unknown extension: {name}")))
    }
}

/// `<v1.3, [capabilities], [extensions]>`.
pub(crate) fn parse_vce(p: &mut Parser) -> Result<Vce> {
    p.within("<>", |p| {
        let loc = p.loc();
        let name = p.keyword()?;
        let minor = name
            .strip_prefix("v1.")
            .and_then(|minor| minor.parse().ok())
            .filter(|&minor| minor <= 6);
        let minor = minor.ok_or_else(|| {
            Diagnostic::new(loc, format!("unknown version: {name}")).with_help("use v1.0 to v1.6")
        })?;
        p.expect(",")?;
        let capabilities = p.delimited("[]", parse_capability)?;
        p.expect(",")?;
        Ok(Vce {
            version: SpirvVersion::new(1, minor),
            capabilities,
            extensions: p.delimited("[]", parse_extension)?,
        })
    })
}

fn parse_one_of(p: &mut Parser, what: &str, names: &[&'static str]) -> Result<&'static str> {
    let loc = p.loc();
    let found = p.keyword()?;
    let unknown = || {
        Diagnostic::new(loc, format!("unknown {what}: {found}"))
            .with_help(format!("use one of {}", List(names)))
    };
    names
        .iter()
        .copied()
        .find(|&name| name == found)
        .ok_or_else(unknown)
}

fn parse_target_env(p: &mut Parser) -> Result<Attr> {
    let loc = p.loc();
    let Attr::Vce(vce) = p.attr()? else {
        return Err(Diagnostic::new(loc, "expected a #spirv.vce"));
    };
    let mut env = TargetEnvAttr {
        vce,
        client_api: None,
        vendor: None,
        device_type: None,
        device_id: None,
        limits: Attr::Unit,
    };
    p.expect(",")?;
    if p.eat("api") {
        p.expect("=")?;
        env.client_api = Some(parse_one_of(p, "client API", CLIENT_APIS)?);
        p.expect(",")?;
    }
    if !p.at("#") {
        env.vendor = Some(parse_one_of(p, "vendor", VENDORS)?);
        env.device_type = p
            .eat(":")
            .then(|| parse_one_of(p, "device type", DEVICE_TYPES))
            .transpose()?;
        env.device_id = p.eat(":").then(|| p.integer()).transpose()?;
        p.expect(",")?;
    }
    let loc = p.loc();
    env.limits = p.attr()?;
    match env.limits {
        Attr::Record(def, _) if *def == RESOURCE_LIMITS => Ok(Attr::TargetEnv(env.into())),
        _ => Err(Diagnostic::new(loc, "expected a #spirv.resource_limits")),
    }
}

impl Display for Vce {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let SpirvVersion { major, minor } = self.version;
        let capabilities = self.capabilities.iter().copied().map(capability_name);
        write!(
            f,
            "#spirv.vce<v{major}.{minor}, [{}], [{}]>",
            List(capabilities),
            List(&self.extensions)
        )
    }
}

impl Display for TargetEnvAttr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "#spirv.target_env<{}", self.vce)?;
        self.client_api
            .map_or(Ok(()), |api| write!(f, ", api={api}"))?;
        self.vendor
            .map_or(Ok(()), |vendor| write!(f, ", {vendor}"))?;
        self.device_type
            .map_or(Ok(()), |device_type| write!(f, ":{device_type}"))?;
        self.device_id.map_or(Ok(()), |id| write!(f, ":{id}"))?;
        write!(f, ", {}>", self.limits)
    }
}
