//! The run of flang that makes an object of our FIR, and how the object gets its bundle.
//!
//! Launchers take their kernels from a constant: the length of the bundle in 8 bytes, and then the
//! bundle. The plain way to define it is in the module's text. An ELF object gets it afterwards
//! instead, so that flang and the bundler work at the same time. On CloverLeaf's
//! `advec_cell_kernel.f90` at `-O2`, that hides flang's 0.4 s behind the bundler's 0.6 s.

use std::ffi::OsStr;
use std::fmt::Write;
use std::fs::File;
use std::mem::offset_of;
use std::path::PathBuf;
use std::process::Child;

use object::Endianness;
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::FileHeader;

use super::flang::Job;
use super::{
    Result, Session, cannot_run, flang_failure, read_bytes, report, starts_with_any, write,
};
use crate::Translated;
use crate::launcher::BUNDLE;

const SECTION: &str = ".gangplank.bundle";
const MODULE_START: &str = "\"builtin.module\"() ({";

impl Session<'_> {
    /// `job` has no input yet, and `subject` is what messages call that.
    pub(super) fn make_object(&self, mut job: Job, subject: &str, code: Translated) -> Result {
        code.warnings.iter().for_each(|warning| report(warning));
        job.arguments.extend(["-x", "mlir", "-"].map(Into::into));
        let mut module = code.host;
        let Some(kernels) = code.kernels else {
            return finish(self.start(&job, &module)?, &job, subject);
        };
        let Some(output) = elf_output(&job).map(PathBuf::from) else {
            define_bundle(&mut module, &self.bundle(kernels, &code.options)?, "");
            return finish(self.start(&job, &module)?, &job, subject);
        };
        let draft = self.scratch.join("unbundled.o");
        job.set_value("-o", &draft);
        define_bundle(&mut module, &[], &format!("section = \"{SECTION}\""));
        let flang = self.start(&job, &module)?;
        let bundle = self.bundle(kernels, &code.options);
        // flang must have ended before its folder goes, even if the bundler has failed.
        let finished = finish(flang, &job, subject);
        let bundle = bundle?;
        finished?;
        let mut object = read_bytes(&draft)?;
        let filled = fill_section(&mut object, &with_length(&bundle));
        filled.map_err(|error| format!("can't read flang's object: {error}"))?;
        write(&output, object)
    }

    /// The module comes on standard input, so that the object doesn't name a temporary file.
    fn start(&self, job: &Job, module: &str) -> Result<Child> {
        self.flang.show(job);
        let path = self.scratch.join("host.mlir");
        write(&path, module)?;
        let child = File::open(path).and_then(|input| job.command().stdin(input).spawn());
        child.map_err(|error| cannot_run(&job.program, &error))
    }
}

fn finish(mut flang: Child, job: &Job, subject: &str) -> Result {
    match flang.wait() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(flang_failure(subject, status)),
        Err(error) => Err(cannot_run(&job.program, &error)),
    }
}

/// The file that `job` writes, if that is an ELF object.
fn elf_output(job: &Job) -> Option<&OsStr> {
    let output = job.value("-o")?;
    let is_bitcode = job
        .arguments
        .iter()
        .any(|word| starts_with_any(word, &["-flto"]));
    let is_elf = cfg!(all(target_os = "linux", target_pointer_width = "64"));
    (is_elf && job.has("-emit-obj") && !is_bitcode && output != "-").then_some(output)
}

fn with_length(bundle: &[u8]) -> Vec<u8> {
    [&(bundle.len() as u64).to_le_bytes(), bundle].concat()
}

/// Defines the constant at the start of a module's text.
fn define_bundle(module: &mut String, bundle: &[u8], attributes: &str) {
    let mut global = format!("\n  llvm.mlir.global internal constant @{BUNDLE}(\"");
    for byte in with_length(bundle) {
        let _ = write!(global, "\\{byte:02X}");
    }
    let start = module.find(MODULE_START).expect("it is in generic form");
    module.insert_str(
        start + MODULE_START.len(),
        &format!("{global}\") {{{attributes}}}"),
    );
}

/// Appends `contents` to an ELF file, and points the header of [`SECTION`] to them.
fn fill_section(object: &mut Vec<u8>, contents: &[u8]) -> object::Result<()> {
    type Header = SectionHeader64<Endianness>;
    let file = FileHeader64::<Endianness>::parse(&object[..])?;
    let endian = file.endian()?;
    let sections = file.sections(endian, &object[..])?;
    // LLVM drops the section with the last launcher that can be reached.
    let Some((index, _)) = sections.section_by_name(endian, SECTION.as_bytes()) else {
        return Ok(());
    };
    let header = file.e_shoff(endian) as usize + index.0 * size_of::<Header>();
    for (field, value) in [
        (offset_of!(Header, sh_offset), object.len()),
        (offset_of!(Header, sh_size), contents.len()),
    ] {
        object[header + field..][..8].copy_from_slice(&(value as u64).to_ne_bytes());
    }
    object.extend(contents);
    Ok(())
}
