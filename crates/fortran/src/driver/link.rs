//! The job that links.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::back_end::BackEnd;
use super::flang::Job;
use super::objects::{Contents, GCC_OPENMP, LLVM_OPENMP, RUNTIME_PREFIXES};
use super::{Result, Session, mpi, reported};
use crate::routines;

/// What comes from here on is flang's and the system's.
const FLANG_RUNTIME: &str = "-lflang_rt.runtime";
/// Best first. Each links the runtime several times as fast as GNU ld.
const FAST_LINKERS: [&str; 4] = ["ld.mold", "ld.lld-22", "ld.lld", "ld.gold"];
/// With any of these the user has a linker in mind, or relies on its ways.
const LINKER_CHOICES: [&str; 5] = ["-fuse-ld", "--ld-path", "-flto", "-T", "-B"];
const SYSTEM_LIBRARIES: &[&str] = match cfg!(target_os = "macos") {
    true => &[
        "-framework",
        "Metal",
        "-framework",
        "QuartzCore",
        "-framework",
        "CoreGraphics",
        "-framework",
        "Foundation",
        "-lobjc",
    ],
    false => &["-ldl", "-lpthread"],
};

impl Session<'_> {
    pub(super) fn link(&self, mut job: Job) -> Result {
        let wants_openmp = job.has("-lomp");
        job.arguments.retain(|argument| argument != "-lomp");
        if job.has("-r") {
            return self.execute(&job);
        }
        let end = job.position(FLANG_RUNTIME).unwrap_or(job.arguments.len());
        let mut contents = Contents::default();
        inputs(&job, end)
            .iter()
            .for_each(|path| contents.add_file(path));

        let mut added: Vec<OsString> = Vec::new();
        for object in self.compile_stored(&contents)? {
            contents.add_file(&object);
            // Before the archives, from which it may need routines.
            let first = job.position("-o").map_or(0, |at| at + 2);
            job.insert(first, [object]);
        }
        // Our own code needs no other OpenMP runtime, but that of other compilers does.
        let other_openmp = [(LLVM_OPENMP, "-lomp"), (GCC_OPENMP, "-lgomp")];
        let other_openmp = other_openmp
            .iter()
            .find(|(prefix, _)| wants_openmp && contents.lacks(&[prefix]));
        added.extend(other_openmp.map(|(_, library)| library.into()));
        // A file that was compiled with neither `-fopenmp` nor `-fopenacc` calls routines by their
        // standard names.
        let is_ours = |name: &&str| {
            routines::is_standard(name) && (other_openmp.is_none() || name.starts_with("acc_"))
        };
        let redirections: Vec<OsString> = contents
            .lacking()
            .filter(is_ours)
            .flat_map(redirection)
            .collect();
        // An object of bitcode doesn't say what it needs.
        if contents.lacks(&RUNTIME_PREFIXES)
            || !redirections.is_empty()
            || self.was_given(&["-flto"])
        {
            if self
                .driver
                .arguments
                .iter()
                .any(|argument| argument == "-static" || argument == "-static-pie")
            {
                let help = "help: leave it out; Gangplank's and flang's runtimes are linked statically anyway";
                return Err(format!(
                    "a program that is linked with `-static` can't load a GPU's driver\n{help}"
                )
                .into());
            }
            added.extend(redirections);
            added.push(self.runtime()?.into());
            added.extend(SYSTEM_LIBRARIES.iter().map(Into::into));
            if !self.was_given(&LINKER_CHOICES) && cfg!(target_os = "linux") {
                job.program = fast_linker().map_or(job.program, Into::into);
            }
        }
        let links_mpi = job
            .arguments
            .iter()
            .any(|word| word.as_bytes().starts_with(b"-lmpi") || is_named(word, b"libmpi"));
        if contents.lacks(&["mpi_"]) && !links_mpi {
            added.extend(mpi_libraries(
                contents
                    .lacking()
                    .any(|name| name.ends_with(mpi::f08::SUFFIX)),
            )?);
        }
        job.insert(
            job.position(FLANG_RUNTIME).unwrap_or(job.arguments.len()),
            added,
        );
        self.execute(&job)
    }

    fn was_given(&self, prefixes: &[&str]) -> bool {
        let starts = |argument: &OsString| {
            prefixes
                .iter()
                .any(|prefix| argument.as_bytes().starts_with(prefix.as_bytes()))
        };
        self.driver.arguments.iter().any(starts)
    }

    /// Objects with the regions that call routines of other files.
    fn compile_stored(&self, contents: &Contents) -> Result<Vec<PathBuf>> {
        let mut objects = Vec::new();
        for translated in crate::link(&contents.stored()).map_err(reported)? {
            let object = self
                .scratch
                .join(format!("linked-regions-{}.o", objects.len()));
            let flags = [
                "-fc1",
                "-O1",
                "-emit-obj",
                "-mrelocation-model",
                "pic",
                "-pic-level",
                "2",
                "-o",
            ];
            let mut job = Job {
                program: self.flang.program.clone(),
                arguments: flags.map(Into::into).into(),
            };
            job.arguments.push(object.clone().into());
            let back_end = BackEnd::start(
                job,
                "the regions that call routines of other files".into(),
                self.scratch,
            )?;
            self.make_object(back_end, translated)?;
            objects.push(object);
        }
        Ok(objects)
    }
}

/// The flags that turn calls of a standard routine to the runtime's.
fn redirection(name: &str) -> Vec<OsString> {
    match cfg!(target_os = "macos") {
        true => vec![
            "-alias".into(),
            format!("_{}{name}", routines::PREFIX).into(),
            format!("_{name}").into(),
        ],
        false => vec![format!("--wrap={name}").into()],
    }
}

fn is_named(path: &OsStr, prefix: &[u8]) -> bool {
    Path::new(path)
        .file_name()
        .is_some_and(|name| name.as_bytes().starts_with(prefix))
}

/// The files that the arguments before `end` name, with the libraries that `-l` finds, in order.
fn inputs(job: &Job, end: usize) -> IndexSet<PathBuf> {
    let after = |word: &'_ OsString, flag: &str| {
        Some(OsStr::from_bytes(word.as_bytes().strip_prefix(flag.as_bytes())?).to_owned())
    };
    let folders: Vec<PathBuf> = job
        .arguments
        .iter()
        .filter_map(|word| after(word, "-L"))
        .map(Into::into)
        .collect();
    let mut files = IndexSet::new();
    let mut is_static = false;
    let mut words = job.arguments[..end].iter();
    while let Some(word) = words.next() {
        match (word.to_str().unwrap_or_default(), after(word, "-l")) {
            ("-o", _) => drop(words.next()),
            ("-static" | "-Bstatic", _) => is_static = true,
            ("-Bdynamic", _) => is_static = false,
            (_, Some(name)) => files.extend(library(&name.to_string_lossy(), &folders, is_static)),
            (text, None) if !text.starts_with('-') => _ = files.insert(word.into()),
            _ => {}
        }
    }
    files
}

fn library(name: &str, folders: &[PathBuf], is_static: bool) -> Option<PathBuf> {
    let names = match name.strip_prefix(':') {
        Some(exact) => vec![exact.to_owned()],
        None if is_static => vec![format!("lib{name}.a")],
        None => vec![
            format!("lib{name}.{}", std::env::consts::DLL_EXTENSION),
            format!("lib{name}.a"),
        ],
    };
    folders
        .iter()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
        .find(|path| path.is_file())
}

fn fast_linker() -> Option<PathBuf> {
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    FAST_LINKERS
        .iter()
        .flat_map(|name| folders.iter().map(move |folder| folder.join(name)))
        .find(|path| path.is_file())
}

/// `mpifort` gives them for a compiler's driver. Of those for gfortran's modules, only that of
/// `mpi_f08` is of use.
fn mpi_libraries(uses_f08: bool) -> Result<Vec<OsString>> {
    let is_needed =
        |flag: &str| !flag.starts_with("-lmpi_usempi") || (uses_f08 && flag.ends_with("f08"));
    let for_linker = |flag: &String| match flag.strip_prefix("-Wl,") {
        Some(words) => words.split(',').map(OsString::from).collect(),
        None if flag.starts_with("-L") || (flag.starts_with("-l") && is_needed(flag)) => {
            vec![flag.into()]
        }
        None => Vec::new(),
    };
    Ok(mpi::flags("link")?.iter().flat_map(for_linker).collect())
}
