//! The job that links.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gangplank_abi::entry;
use indexmap::IndexSet;

use super::flang::Job;
use super::objects::{CHECKER_PREFIX, Contents, GCC_OPENMP, LLVM_OPENMP, RUNTIME_PREFIXES};
use super::{Result, Session, mpi, reported, runtime, starts_with_any};
use crate::{check, routines};

/// What comes after this argument is flang's and the system's.
const FLANG_RUNTIME: &str = "-lflang_rt.runtime";
/// Best first. Each links the runtime several times as fast as GNU ld.
const FAST_LINKERS: [&str; 4] = ["ld.mold", "ld.lld-22", "ld.lld", "ld.gold"];
/// With any of these the user has a linker in mind, or relies on its ways.
const LINKER_CHOICES: [&str; 5] = ["-fuse-ld", "--ld-path", "-flto", "-T", "-B"];
const SYSTEM_LIBRARIES: &[&str] = if cfg!(target_os = "macos") {
    &[
        "-framework",
        "Metal",
        "-framework",
        "QuartzCore",
        "-framework",
        "CoreGraphics",
        "-framework",
        "Foundation",
        "-lobjc",
    ]
} else {
    &["-ldl", "-lpthread"]
};

const STATIC_REFUSAL: &str = "a program that is linked with `-static` can't load a GPU's driver\n\
    help: leave it out; Gangplank's and flang's runtimes are linked statically anyway";

const UNCHECKED_REFUSAL: &str = "some of the program's regions were compiled without `--check`\n\
    help: compile every file with it";

impl Session<'_> {
    pub(super) fn link(&self, mut job: Job) -> Result {
        let wants_openmp = job.has("-lomp");
        job.arguments.retain(|argument| argument != "-lomp");
        if job.has("-r") {
            return self.execute(&job);
        }
        let end = job.position(FLANG_RUNTIME).unwrap_or(job.arguments.len());
        let mut contents = Contents::default();
        for path in inputs(&job, end) {
            contents.add_file(&path);
        }

        let mut added: Vec<OsString> = Vec::new();
        for object in self.compile_stored(&contents)? {
            contents.add_file(&object);
            // Before the archives, from which it may need routines.
            let first = job.position("-o").map_or(0, |at| at + 2);
            job.insert(first, [object]);
        }
        let threads = self.openmp_library();
        let needs_threads = contents.lacks(&[LLVM_OPENMP])
            || wants_openmp && contents.lacks(&[GCC_OPENMP])
            || contents.lacking().any(routines::is_about_threads)
            || self.was_given(&["-flto"]);
        let openmp: Vec<OsString> = match threads.as_deref().and_then(Path::parent) {
            // It has GCC's entry points too.
            Some(folder) if needs_threads => {
                let [search, load] = ["-L", "-rpath"].map(|flag| [flag.into(), folder.into()]);
                [&search[..], &load, &["-lomp".into()]].concat()
            }
            _ if contents.lacks(&[LLVM_OPENMP]) => vec!["-lomp".into()],
            _ if wants_openmp && contents.lacks(&[GCC_OPENMP]) => vec!["-lgomp".into()],
            _ => Vec::new(),
        };
        let has_threads = !openmp.is_empty();
        added.extend(openmp);
        // A file that was compiled with neither `-fopenmp` nor `-fopenacc` calls routines by their
        // standard names.
        let is_ours = |name: &&str| routines::is_ours(name, has_threads);
        let redirections: Vec<OsString> = contents
            .lacking()
            .filter(is_ours)
            .flat_map(redirection)
            .collect();
        // An object of bitcode doesn't say what it needs.
        let is_checked = contents.lacks(&[CHECKER_PREFIX])
            || self.was_given(&["-flto"]) && check::is_among(self.driver.options);
        let has_regions = contents.lacks(&[entry::LAUNCH.symbol]);
        if check::is_among(self.driver.options) && has_regions {
            return Err(UNCHECKED_REFUSAL.to_owned().into());
        }
        if contents.lacks(&RUNTIME_PREFIXES)
            || is_checked
            || !redirections.is_empty()
            || self.was_given(&["-flto"])
        {
            let is_static = |word: &OsString| word == "-static" || word == "-static-pie";
            if self.driver.arguments.iter().any(is_static) {
                return Err(STATIC_REFUSAL.to_owned().into());
            }
            added.extend(redirections);
            let runtime = self.runtime(is_checked)?;
            added.extend(staged_routines(&runtime, &contents));
            added.push(runtime.into());
            added.extend(SYSTEM_LIBRARIES.iter().map(Into::into));
            if !self.was_given(&LINKER_CHOICES) && cfg!(target_os = "linux") {
                job.program = fast_linker().map_or(job.program, Into::into);
            }
        }
        added.extend(mpi::missing_libraries(&job, &contents)?);
        let end = job.position(FLANG_RUNTIME).unwrap_or(job.arguments.len());
        job.insert(end, added);
        self.execute(&job)
    }

    /// LLVM's OpenMP library, if it is installed and not turned off.
    pub(super) fn openmp_library(&self) -> Option<PathBuf> {
        if self.driver.is_single_threaded {
            return None;
        }
        let name = format!("libomp.{}", std::env::consts::DLL_EXTENSION);
        let root = self.flang.folder.parent()?;
        let host = format!("lib/{}", self.flang.triple);
        ["lib", "lib64", &host]
            .iter()
            .map(|folder| root.join(folder).join(&name))
            .find(|path| path.is_file())
    }

    fn was_given(&self, prefixes: &[&str]) -> bool {
        let mut words = self.driver.arguments.iter();
        words.any(|word| starts_with_any(word, prefixes))
    }

    /// Objects with the regions that call routines of other files.
    fn compile_stored(&self, contents: &Contents) -> Result<Vec<PathBuf>> {
        let mut objects = Vec::new();
        for translated in crate::link(&contents.stored()).map_err(reported)? {
            let object = self
                .scratch
                .join(format!("linked-regions-{}.o", objects.len()));
            let flags = "-fc1 -O1 -emit-obj -mrelocation-model pic -pic-level 2 -o".split(' ');
            let mut job = Job {
                program: self.flang.program.clone(),
                arguments: flags.map(Into::into).collect(),
            };
            job.arguments.push(object.clone().into());
            let subject = "the regions that call routines of other files";
            self.make_object(job, subject, translated)?;
            objects.push(object);
        }
        Ok(objects)
    }
}

/// The flags that turn calls of MPI to the runtime's wrappers, which take device addresses.
fn staged_routines(runtime: &Path, contents: &Contents) -> Vec<OsString> {
    let mut used = contents
        .imported()
        .filter(|name| name.starts_with("mpi_"))
        .peekable();
    if used.peek().is_none() {
        return Vec::new();
    }
    let exported = runtime::exported(runtime).unwrap_or_default();
    used.filter(|name| exported.contains(&format!("{}{name}", routines::PREFIX)))
        .flat_map(redirection)
        .collect()
}

/// The flags that turn calls of a standard routine to the runtime's.
fn redirection(name: &str) -> Vec<OsString> {
    if cfg!(target_os = "macos") {
        let ours = format!("_{}{name}", routines::PREFIX);
        vec!["-alias".into(), ours.into(), format!("_{name}").into()]
    } else {
        vec![format!("--wrap={name}").into()]
    }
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
