//! WGSL that a browser takes. naga writes it, but a browser's compiler holds it to rules that naga
//! doesn't check.

mod constants;
mod uniformity;

use gangplank_abi::{Target, Variant};
use naga::back::wgsl;
use naga::valid::ModuleInfo;
use naga::{Block, Module, Statement};

/// What a variant without a block size has in SPIR-V, where the runtime would write the launch's.
const UNSET_BLOCK: &str = "@workgroup_size(1, 1, 1)";
const CHOSEN_BLOCK: &str = "@workgroup_size(block_x, block_y, block_z)";
/// They have no defaults, so that a host can't forget them.
const BLOCK_CONSTANTS: &str =
    "override block_x: u32;\noverride block_y: u32;\noverride block_z: u32;\n";

pub fn prepare(module: &mut Module, target: &Target) -> Result<(), String> {
    uniformity::prove(module, target)?;
    constants::hide(module);
    Ok(())
}

pub fn write(module: &Module, info: &ModuleInfo, variant: &Variant) -> Result<String, wgsl::Error> {
    let text = wgsl::write_string(module, info, wgsl::WriterFlags::empty())?;
    // naga's decimal for the greatest float is a little greater.
    let text = text.replace(&format!("{}f", f32::MAX), "0x1.fffffep+127f");
    if variant.block.is_some() {
        return Ok(text);
    }
    // naga writes only numbers there.
    Ok(format!(
        "{BLOCK_CONSTANTS}\n{}",
        text.replacen(UNSET_BLOCK, CHOSEN_BLOCK, 1)
    ))
}

/// The blocks directly inside a statement.
fn blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop {
            body, continuing, ..
        } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        _ => Vec::new(),
    }
}

fn blocks_mut(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop {
            body, continuing, ..
        } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        _ => Vec::new(),
    }
}
