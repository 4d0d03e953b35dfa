//! `spirv-update-vce`: has a module declare the least version, capabilities and extensions (*VCE*)
//! that it needs.
//!
//! ```mlir
//! spirv.module Logical GLSL450 {
//!   spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %x : f64 -> f64
//! ```
//!
//! becomes
//!
//! ```mlir
//! spirv.module ... requires #spirv.vce<v1.3, [Shader, Float64, GroupNonUniformArithmetic], []>
//!   spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %x : f64 -> f64
//! ```
//!
//! An op that needs what the target does not grant is refused here, at its own line.
//! `availability.rs` says what each op needs.

use std::sync::Arc;

use gangplank_abi::{Capability, SpirvVersion};
use gangplank_frontend::attr::Vce;
use gangplank_frontend::dialects::Dialect;
use gangplank_frontend::dialects::spirv;
use gangplank_frontend::{Attr, Diagnostic, Ir, Op, Result, Type};
use smallvec::SmallVec;

use ::spirv::StorageClass;

use super::availability::{self, Feature, Need};
use crate::analysis::target::TargetInfo;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "spirv-update-vce",
    "Declares the least that a spirv.module needs, and refuses what the target does not grant",
    Anchor::SpirvModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let vce = deduce(ir, module, context.target)?;
    ir.set_attr(module, "vce_triple", Attr::Vce(Arc::new(vce)));
    Ok(())
}

fn deduce(ir: &Ir, module: Op, target: &TargetInfo) -> Result<Vce> {
    // Each need, with the first op that has it.
    let mut needs: SmallVec<[(Need, Op); 8]> = SmallVec::new();
    let mut refused = None;
    let mut visit = |op| {
        if refused.is_none() {
            refused = check_op(ir, op).err();
        }
        availability::of_op(ir, op, &mut |need| {
            if !needs.iter().any(|known| known.0 == need) {
                needs.push((need, op));
            }
        });
    };
    visit(module);
    ir.walk(module, &mut visit);
    refused.map_or(Ok(()), Err)?;

    let mut vce = Vce {
        version: SpirvVersion::new(1, 0),
        capabilities: Vec::new(),
        extensions: Vec::new(),
    };
    for &(need, op) in &needs {
        let granted = match need {
            Need::Declared(ty) if needs.iter().any(|other| stores_width_of(other.0, ty)) => Ok(()),
            Need::Declared(ty) => availability::of_scalar(ty)
                .map_or(Ok(()), |it| add_capability(&mut vce, it, target)),
            Need::Capability(capability) => add_capability(&mut vce, capability, target),
            Need::Feature(feature) => add_feature(&mut vce, feature, target),
        };
        granted.map_err(|missing| refusal(ir, op, &missing))?;
    }
    let implied = |&it: &Capability| gangplank_abi::with_implied(it).skip(1);
    let implied: Vec<Capability> = vce.capabilities.iter().flat_map(implied).collect();
    vce.capabilities.retain(|it| !implied.contains(it));
    Ok(vce)
}

fn check_op(ir: &Ir, op: Op) -> Result<()> {
    if ir.kind(op).dialect() != Dialect::Spirv {
        return Err(ir.op_error(op, "can't be in a spirv.module"));
    }
    if ir.kind(op) == spirv::EXT_ATOMICFADD
        && let Some((_, StorageClass::Workgroup)) = ir.ty(ir.operand(op, 0)).as_pointer()
    {
        let message = "is on workgroup memory, and targets grant it for buffers only";
        return Err(ir.op_error(op, message));
    }
    Ok(())
}

fn stores_width_of(need: Need, ty: Type) -> bool {
    let classes = [
        StorageClass::StorageBuffer,
        StorageClass::Uniform,
        StorageClass::PushConstant,
        StorageClass::Input,
    ];
    let storage = |class| availability::of_storage(class, ty.bits()?).map(Need::Capability);
    classes
        .into_iter()
        .any(|class| storage(class) == Some(need))
}

/// The error names what is missing.
fn add_capability(
    vce: &mut Vce,
    capability: Capability,
    target: &TargetInfo,
) -> Result<(), String> {
    if !target.has(capability) {
        return Err(format!("the capability {capability:?}"));
    }
    if !vce.capabilities.contains(&capability) {
        vce.capabilities.push(capability);
    }
    availability::of_capability(capability)
        .map_or(Ok(()), |feature| add_feature(vce, feature, target))
}

/// A version that the target has is preferred to an extension.
fn add_feature(
    vce: &mut Vce,
    Feature { core, extension }: Feature,
    target: &TargetInfo,
) -> Result<(), String> {
    if let Some(version) = core.filter(|&version| target.ask(|it| version <= it.env.version)) {
        vce.version = vce.version.max(version);
    } else if let Some(name) = extension.map(str::to_owned)
        && target.ask(|it| it.env.extensions.contains(&name))
    {
        if !vce.extensions.contains(&name) {
            vce.extensions.push(name);
        }
    } else {
        let version = core.map(|version| format!("SPIR-V {}.{}", version.major, version.minor));
        let extension = extension.map(|name| format!("the extension {name}"));
        let ways: Vec<String> = version.into_iter().chain(extension).collect();
        return Err(ways.join(" or "));
    }
    Ok(())
}

fn refusal(ir: &Ir, op: Op, missing: &str) -> Diagnostic {
    let value = ir.results(op).chain(ir.operands(op).iter().copied()).next();
    let ty = value
        .map(|value| ir.ty(value))
        .or_else(|| ir.get(op, "type"));
    let on = ty.map_or_else(String::new, |ty| format!("on {ty} "));
    let message = format!("{on}needs {missing}, which the target does not grant");
    ir.op_error(op, message)
        .with_help("add it to the spirv.target_env, or choose another --target")
}
