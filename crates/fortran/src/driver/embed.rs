//! The constant that launchers take their kernels from: the length of the bundle in 8 bytes, and
//! then the bundle.

use std::mem::offset_of;

use object::Endianness;
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::FileHeader;

use super::Result;
use crate::BUNDLE;

const SECTION: &str = ".gangplank.bundle";

fn contents(bundle: &[u8]) -> Vec<u8> {
    [&(bundle.len() as u64).to_le_bytes(), bundle].concat()
}

/// Defines a global at the start of a module's text.
fn define(
    module: &mut String,
    declaration: &str,
    bytes: impl IntoIterator<Item = u8>,
    attributes: &str,
) {
    let escaped: String = bytes
        .into_iter()
        .map(|byte| format!("\\{byte:02X}"))
        .collect();
    let body = module
        .find('\n')
        .expect("a module's ops start on its second line");
    module.insert_str(
        body,
        &format!("\n  llvm.mlir.global {declaration}(\"{escaped}\") {{{attributes}}}"),
    );
}

pub fn in_module(module: &mut String, bundle: &[u8]) {
    define(
        module,
        &format!("internal constant @{BUNDLE}"),
        contents(bundle),
        "",
    );
}

/// Leaves a section for [`in_object`] to fill.
pub fn reserve(module: &mut String) {
    define(
        module,
        &format!("internal constant @{BUNDLE}"),
        contents(&[]),
        &format!("section = \"{SECTION}\""),
    );
}

/// Appends the contents to an ELF file, and points the section's header to them.
pub fn in_object(object: &mut Vec<u8>, bundle: &[u8]) -> Result {
    type Header = SectionHeader64<Endianness>;
    let find = |data: &[u8]| {
        let file = FileHeader64::<Endianness>::parse(data)?;
        let endian = file.endian()?;
        let found = file
            .sections(endian, data)?
            .section_by_name(endian, SECTION.as_bytes());
        Ok(found.map(|(index, _)| file.e_shoff(endian) as usize + index.0 * size_of::<Header>()))
    };
    let header = find(object)
        .map_err(|error: object::Error| format!("can't read flang's object: {error}"))?;
    // LLVM drops it with the last launcher that can be reached.
    let Some(header) = header else { return Ok(()) };
    let contents = contents(bundle);
    for (field, value) in [
        (offset_of!(Header, sh_offset), object.len()),
        (offset_of!(Header, sh_size), contents.len()),
    ] {
        object[header + field..][..8].copy_from_slice(&(value as u64).to_ne_bytes());
    }
    object.extend(contents);
    Ok(())
}
