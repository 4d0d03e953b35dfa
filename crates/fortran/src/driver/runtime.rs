//! Finding the runtime library, and condensing it.
//!
//! Rust's library has hundreds of objects, of which little is used, so the store keeps one that has
//! been through the linker once. Every program gains from that, whatever its size: it is 11 MB
//! smaller, and its link takes 0.2 s of CPU time less with lld, or 1.2 s less with GNU ld.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use object::ReadCache;
use object::read::archive::ArchiveFile;

use super::objects::{CHECKER_PREFIX, RUNTIME_PREFIXES};
use super::store::fingerprint;
use super::{Result, Session, output_of, starts_with_any, write};

/// Cargo adds a hash to this name where it builds the library only for the tests.
const STEM: &str = "libgangplank_fortran_runtime";

/// Joins the section of each function and variable with the others of its kind.
const SCRIPT: &str = "SECTIONS {
  .text 0 : { *(.text .text.*) }
  .rodata 0 : { *(.rodata .rodata.*) }
  .gcc_except_table 0 : { *(.gcc_except_table .gcc_except_table.*) }
  .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
  .data 0 : { *(.data .data.*) }
  .bss 0 : { *(.bss .bss.*) }
  .tdata 0 : { *(.tdata .tdata.*) }
  .tbss 0 : { *(.tbss .tbss.*) }
  /DISCARD/ : { *(.llvmbc .llvmcmd) }
}
";

impl Session<'_> {
    /// The library to link. Only a program that `is_checked` gets the interpreter.
    pub(super) fn runtime(&self, is_checked: bool) -> Result<PathBuf> {
        let (modified, library) = find()?;
        if !self.store.is_lasting || !cfg!(target_os = "linux") {
            return Ok(library);
        }
        let kind = if is_checked { "checker" } else { "runtime" };
        let prefix = format!("{kind}-{}-", fingerprint(library.parent()));
        let name = format!("{prefix}{}", fingerprint((&library, modified)));
        let folder = self.store.folder(&name, |folder| {
            self.store.remove_others(&prefix, folder);
            condense(&library, folder, is_checked)
        });
        // Without GNU binutils, links are only slower.
        Ok(folder.map_or(library, |folder| folder.join("runtime.a")))
    }
}

/// The newest library beside the command, in Cargo's `deps` there, or in `../lib`.
fn find() -> Result<(SystemTime, PathBuf)> {
    let command = std::env::current_exe()
        .map_err(|error| format!("can't tell where `gangplank` is: {error}"))?;
    let folders = ["", "deps", "../lib"].map(|folder| command.with_file_name("").join(folder));
    let entries = folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten());
    let is_runtime = |name: &str| name.starts_with(STEM) && name.ends_with(".a");
    let libraries = entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_runtime))
        .map(|entry| entry.path());
    let newest = libraries
        .filter_map(|path| Some((fs::metadata(&path).ok()?.modified().ok()?, path)))
        .max();
    Ok(newest.ok_or_else(|| {
        format!(
            "the runtime library {STEM}.a is neither beside {} nor in ../lib\n\
             help: in Gangplank's source, `cargo build --release` builds it, \
             and `scripts/install` installs it",
            command.display()
        )
    })?)
}

/// Makes `runtime.a`: one object, with only the code that is used and only the symbols that
/// programs use.
fn condense(library: &Path, folder: &Path, is_checked: bool) -> Result {
    let mut exported =
        exported(library).ok_or_else(|| format!("can't read {}", library.display()))?;
    exported.retain(|name| is_checked || !name.starts_with(CHECKER_PREFIX));
    let script = format!("EXTERN({})\n{SCRIPT}", exported.join(" "));
    write(&folder.join("script"), script)?;
    write(&folder.join("exported"), exported.join("\n"))?;
    let run = |program: &str, flags: &str, input: &Path| {
        let mut command = Command::new(program);
        output_of(
            command
                .current_dir(folder)
                .args(flags.split(' '))
                .arg(input),
        )
    };
    let object = Path::new("runtime.o");
    let flags = "-r --gc-sections --force-group-allocation -S -T script -o runtime.o";
    run("ld", &format!("{flags} -u {}", exported[0]), library)?;
    let flags = "--strip-unneeded --keep-global-symbols=exported";
    run("objcopy", flags, object)?;
    run("ar", "rcs runtime.a", object)?;
    let _ = fs::remove_file(folder.join(object));
    Ok(())
}

/// The symbols that programs use.
pub(super) fn exported(library: &Path) -> Option<Vec<String>> {
    let data = ReadCache::new(File::open(library).ok()?);
    let symbols = ArchiveFile::parse(&data).ok()?.symbols().ok()??;
    let names = symbols.filter_map(|symbol| str::from_utf8(symbol.ok()?.name()).ok());
    let names = names.filter(|name| {
        name.starts_with(CHECKER_PREFIX) || starts_with_any(name.as_ref(), &RUNTIME_PREFIXES)
    });
    Some(names.map(str::to_owned).collect::<Vec<_>>()).filter(|names| !names.is_empty())
}
