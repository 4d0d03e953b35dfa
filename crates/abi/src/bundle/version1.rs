//! The device code of a bundle of version 1, in which each plan and each module is a file.

use serde::Deserialize;

use super::archive::Files;
use super::unit::attach_modules;
use super::{Error, parse_json};
use crate::{Kernel, Offload, Program, Target};

#[derive(Deserialize)]
struct Plan {
    offloads: Vec<Offload>,
    kernels: Vec<Kernel>,
    /// The file of each variant of each kernel, in order.
    modules: Vec<String>,
}

/// `plan` is the name of a build's file.
pub(super) fn program(files: &Files, plan: &str, target: &Target) -> Result<Program, Error> {
    let Plan {
        offloads,
        mut kernels,
        modules,
    } = parse_json(files.get(plan)?, plan)?;
    let code = modules.iter().map(|name| files.get(name));
    let code = code.collect::<Result<Vec<_>, _>>()?;
    let decode = |bytes: &[u8]| match bytes.as_chunks() {
        (words, []) => Some(words.iter().map(|&word| u32::from_le_bytes(word)).collect()),
        _ => None,
    };
    attach_modules(&mut kernels, &code, decode, plan)?;
    Ok(Program {
        target: target.clone(),
        offloads,
        kernels,
    })
}
