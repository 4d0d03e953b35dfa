//! The modules that flang lacks. Each is made with the user's flang when a file first turns out to
//! need it.

use std::path::Path;
use std::process::Command;

use super::flang::Job;
use super::store::fingerprint;
use super::{Result, Session, mpi, output_of, read, write};
use crate::routines::OPENACC_HEADER;

#[derive(Clone, Copy)]
pub enum Provision {
    OpenAcc,
    Mpi(mpi::Module),
}

impl Provision {
    /// Whether flang's messages say that it is missing, or is another compiler's.
    fn is_missed(self, messages: &str) -> bool {
        let signs: &[&str] = match self {
            Self::OpenAcc => &["module 'openacc'", "'openacc_lib.h' was not found"],
            Self::Mpi(module) => module.signs_of_absence(),
        };
        signs.iter().any(|sign| messages.contains(sign))
    }
}

impl Session<'_> {
    /// Gives the job what is at hand, and lists what it may still ask for.
    pub(super) fn provisions(&self, job: &mut Job) -> Result<Vec<Provision>> {
        let mut open = Vec::new();
        match self.store.find(&self.openacc_name()) {
            Some(openacc) => search_last(job, &openacc),
            None => open.push(Provision::OpenAcc),
        }
        let source = read(job.input().as_ref()).unwrap_or_default();
        let has_modules = source.lines().any(is_use);
        // flang never returns if it comes upon gfortran's by way of another module.
        for module in [mpi::Module::Mpi, mpi::Module::MpiF08] {
            let provision = Provision::Mpi(module);
            if finds_foreign(job, &format!("{}.mod", module.name())) {
                self.supply(provision, job)?;
                continue;
            }
            // Any module may lead to MPI's. This only saves a run that would fail, so it is for
            // those who have needed that before, and flang is left to say if MPI has gone.
            if has_modules
                && self.store.has_any(&format!("{}-", module.name()))
                && let Ok(folder) = self.mpi_module(module)
            {
                search_last(job, &folder);
            }
            open.push(provision);
        }
        Ok(open)
    }

    /// Gives a job that failed with `messages` what it missed, and says whether there was any such
    /// thing.
    pub(super) fn provide(
        &self,
        provisions: &mut Vec<Provision>,
        messages: &str,
        job: &mut Job,
    ) -> Result<bool> {
        let missed: Vec<Provision> = provisions
            .extract_if(.., |provision| provision.is_missed(messages))
            .collect();
        for &provision in &missed {
            self.supply(provision, job)?;
        }
        Ok(!missed.is_empty())
    }

    fn supply(&self, provision: Provision, job: &mut Job) -> Result {
        match provision {
            Provision::OpenAcc => {
                let fill = |folder: &Path| {
                    write(&folder.join("openacc_lib.h"), OPENACC_HEADER)?;
                    self.make_module(folder, "openacc", "include 'openacc_lib.h'")
                };
                search_last(job, &self.store.folder(&self.openacc_name(), fill)?);
            }
            // It comes first, since the folders of `mpifort` hold gfortran's module.
            Provision::Mpi(module) => job.insert(1, ["-I".into(), self.mpi_module(module)?]),
        }
        Ok(())
    }

    fn openacc_name(&self) -> String {
        let fingerprint = fingerprint((&self.flang.version, OPENACC_HEADER));
        format!("openacc-{fingerprint}")
    }

    /// The module only declares things, so there is no object to link.
    pub(super) fn make_module(&self, folder: &Path, name: &str, body: &str) -> Result {
        let source = folder.join(format!("{name}.f90"));
        write(&source, format!("module {name}\n{body}\nend module\n"))?;
        let mut flang = Command::new(&self.flang.program);
        flang.args(["-fc1", "-fsyntax-only", "-module-dir"]);
        output_of(flang.arg(folder).arg(source)).map(drop)
    }
}

/// flang takes a module file of gfortran's, which is compressed, for source text, and has hundreds
/// of errors in it.
pub fn explain_foreign_module(messages: &str) -> Option<String> {
    let line = messages
        .lines()
        .find(|line| line.ends_with("bad character (0x1f) in Fortran token"))?;
    let (place, rest) = line.split_once("Cannot parse module file for module '")?;
    let name = rest.split_once('\'')?.0;
    Some(format!(
        "{place}`{name}.mod` was made by gfortran, and flang can't read it\n\
         help: compile that module with `gangplank fc` too. If it is a library's, such as HDF5's \
         or NetCDF's, build the library's Fortran layer with `FC='gangplank fc'`, and put that \
         first in `-I` and `-L`; its C layer can stay as it is"
    ))
}

/// Whether the first of the job's folders that has this module file has one of gfortran's, which
/// are compressed.
fn finds_foreign(job: &Job, module: &str) -> bool {
    const GZIP: [u8; 2] = [0x1f, 0x8b];
    let mut flags = job.arguments.windows(2).filter(|pair| pair[0] == "-I");
    let first = flags.find_map(|pair| std::fs::read(Path::new(&pair[1]).join(module)).ok());
    first.is_some_and(|bytes| bytes.starts_with(&GZIP))
}

/// Adds a folder after the user's, so that a module of theirs wins.
fn search_last(job: &mut Job, folder: &Path) {
    let end = job.position("-x").unwrap_or(1);
    job.insert(end, ["-I".as_ref(), folder.as_os_str()]);
}

fn is_use(line: &str) -> bool {
    let start = line.trim_start().get(..3);
    start.is_some_and(|start| start.eq_ignore_ascii_case("use"))
}
