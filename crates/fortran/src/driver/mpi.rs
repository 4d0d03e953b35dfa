//! Lets programs use the system's Open MPI. **None of this is about offloading, and a reader of the
//! compiler can skip this file and its folder.**
//!
//! Only gfortran can read Open MPI's Fortran modules. Its `mpif.h` and its libraries suit flang
//! too, so the modules are made anew from the text of its headers.

mod f08;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::flang::Job;
use super::objects::Contents;
use super::store::fingerprint;
use super::{Failure, Result, Session, output_of, read, starts_with_any, write};

/// The interfaces in this header have kinds that flang lacks.
const SIZEOF_HEADER: &str = "mpif-sizeof.h";

#[derive(Clone, Copy)]
pub enum Module {
    Mpi,
    MpiF08,
}

impl Module {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mpi => "mpi",
            Self::MpiF08 => "mpi_f08",
        }
    }

    /// What flang's messages hold if the module is missing, or is another compiler's.
    pub fn signs_of_absence(self) -> &'static [&'static str] {
        match self {
            Self::Mpi => &["module 'mpi'", "mpif.h' was not found", "mpif-sizeof.h:"],
            Self::MpiF08 => &["module 'mpi_f08'"],
        }
    }
}

impl Session<'_> {
    /// The folder that holds `module`, made for flang.
    pub(super) fn mpi_module(&self, module: Module) -> Result<PathBuf> {
        let includes = include_folder()?;
        let header = fortran_header(&includes)?;
        let c_header = read(&includes.join("mpi.h"))?.to_lowercase();
        let body = match module {
            Module::Mpi => format!("include 'mpif.h'\n{}", routines(&header, &c_header)),
            Module::MpiF08 => f08::module_body(&header, &c_header),
        };
        let fingerprint = fingerprint((&self.flang.version, &header, &body));
        let name = format!("{}-{fingerprint}", module.name());
        self.store.folder(&name, |folder| {
            if let Module::Mpi = module {
                write(&folder.join("mpif.h"), &header)?;
            }
            self.make_module(folder, module.name(), &body)
        })
    }
}

/// The arguments that a link needs for MPI, if it uses that and doesn't name it.
pub fn missing_libraries(link: &Job, contents: &Contents) -> Result<Vec<OsString>> {
    let names_mpi = |word: &OsString| {
        let file = Path::new(word).file_name().unwrap_or_default();
        starts_with_any(word, &["-lmpi"]) || starts_with_any(file, &["libmpi"])
    };
    let mut arguments = Vec::new();
    if !contents.lacks(&["mpi_"]) || link.arguments.iter().any(names_mpi) {
        return Ok(arguments);
    }
    // Of the libraries for gfortran's modules, only that of `mpi_f08` is of use.
    let uses_f08 = contents.lacking().any(|name| name.ends_with(f08::SUFFIX));
    for flag in flags("link")? {
        let is_needed = !flag.starts_with("-lmpi_usempi") || (uses_f08 && flag.ends_with("f08"));
        if let Some(words) = flag.strip_prefix("-Wl,") {
            arguments.extend(words.split(',').map(OsString::from));
        } else if flag.starts_with("-L") || (flag.starts_with("-l") && is_needed) {
            arguments.push(flag.into());
        }
    }
    Ok(arguments)
}

/// The words that `mpifort --showme:WHAT` prints.
fn flags(what: &str) -> Result<Vec<String>> {
    match output_of(Command::new("mpifort").arg(format!("--showme:{what}"))) {
        Err(Failure::Message(cause)) => Err(Failure::Message(format!(
            "the program uses MPI, but Open MPI was not found: {}\n\
             help: on Debian or Ubuntu, `apt install libopenmpi-dev`",
            cause.trim_end()
        ))),
        shown => Ok(shlex::split(&shown?).unwrap_or_default()),
    }
}

fn include_folder() -> Result<PathBuf> {
    let flags = flags("compile")?;
    let mut folders = flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
    let folder = folders.find(|folder| Path::new(folder).join("mpif.h").is_file());
    let lack = "no folder that `mpifort --showme:compile` lists has `mpif.h`";
    Ok(folder.ok_or_else(|| lack.to_owned())?.into())
}

/// `mpif.h`, with all that it includes.
fn fortran_header(folder: &Path) -> Result<String> {
    let mut header = String::new();
    for line in read(&folder.join("mpif.h"))?.lines() {
        let included = line.trim().strip_prefix("include ");
        match included.map(|name| name.trim_matches(['\'', '"', ' '])) {
            Some(SIZEOF_HEADER) => {}
            Some(name) => header += &read(&folder.join(name))?,
            None => header += line,
        }
        header.push('\n');
    }
    Ok(header)
}

/// Declares the routines, for `use mpi, only:`. Fortran has a subroutine for each function of C
/// that gives a status.
fn routines(header: &str, c_header: &str) -> String {
    let header = header.to_lowercase();
    let taken: BTreeSet<&str> = header
        .lines()
        .filter(|line| !line.trim_start().starts_with('!'))
        .flat_map(words)
        .collect();
    let names: BTreeSet<&str> = c_header
        .split(" int ")
        .filter_map(|rest| Some(rest.split_once('(')?.0.trim()))
        .filter(|name| is_mpi_name(name))
        .collect();
    let declare = |name| format!("external {name}\n");
    names.difference(&taken).map(declare).collect()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_separator = |next: char| !next.is_ascii_alphanumeric() && next != '_';
    line.split(is_separator).filter(|word| !word.is_empty())
}

fn is_mpi_name(text: &str) -> bool {
    text.starts_with("mpi_") && words(text).eq([text])
}
