//! What the objects and libraries of a link hold.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef};

use crate::SECTION;

/// Holds the options that an object was compiled with, each ending in a zero byte.
pub const OPTIONS_SECTION: &str = ".gangplank.options";
/// How the names of the runtime's functions start.
pub const RUNTIME_PREFIXES: [&str; 4] = ["gangplank_fc_", "gangplank_acc_", "__wrap_acc_", "__wrap_omp_"];
/// What code calls that GCC, or LLVM, has compiled with OpenMP.
pub const GCC_OPENMP: &str = "GOMP_";
pub const LLVM_OPENMP: &str = "__kmpc_";
const OTHER_PREFIXES: [&str; 5] = ["acc_", "omp_", "mpi_", GCC_OPENMP, LLVM_OPENMP];

#[derive(Default)]
pub struct Contents {
    /// The texts in the [`SECTION`]s.
    pub stored: Vec<String>,
    /// The same of shared libraries.
    pub linked: Vec<String>,
    /// Of the first object that has any.
    pub options: Vec<String>,
    /// Of the symbols with one of the prefixes above.
    used: BTreeSet<String>,
    defined: BTreeSet<String>,
}

impl Contents {
    /// A file that is neither an object nor a library is left for the linker to judge.
    pub fn add_file(&mut self, path: &Path) {
        let Ok(file) = File::open(path) else { return };
        let data = ReadCache::new(file);
        let Ok(archive) = ArchiveFile::parse(&data) else { return self.add_object(&data) };
        for member in archive.members().map_while(Result::ok) {
            match member.is_thin() {
                true => self.add_file(&path.with_file_name("").join(&*String::from_utf8_lossy(member.name()))),
                false => member.data(&data).into_iter().for_each(|bytes| self.add_object(bytes)),
            }
        }
    }

    /// The symbols that are used, and defined by none of the files.
    pub fn lacking(&self) -> impl Iterator<Item = &str> {
        self.used.difference(&self.defined).map(String::as_str)
    }

    pub fn lacks(&self, prefixes: &[&str]) -> bool {
        self.lacking().any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    fn add_object<'a>(&mut self, data: impl ReadRef<'a>) {
        let Ok(object) = object::File::parse(data) else { return };
        let texts = |name| {
            let sections = object.sections().filter(move |section| section.name() == Ok(name));
            let texts = sections.flat_map(|section| section.data().unwrap_or_default().split(|&byte| byte == 0));
            texts.filter(|text| !text.is_empty()).map(|text| String::from_utf8_lossy(text).into_owned())
        };
        let is_shared = object.kind() != ObjectKind::Relocatable;
        if is_shared { &mut self.linked } else { &mut self.stored }.extend(texts(SECTION));
        if self.options.is_empty() && !is_shared {
            self.options.extend(texts(OPTIONS_SECTION));
        }
        let symbols = if is_shared { object.dynamic_symbols() } else { object.symbols() };
        for symbol in symbols.filter(|symbol| symbol.is_global() && !(is_shared && symbol.is_undefined())) {
            let name = symbol.name().unwrap_or_default();
            let name = name.strip_prefix('_').filter(|_| object.format() == BinaryFormat::MachO).unwrap_or(name);
            if RUNTIME_PREFIXES.iter().chain(&OTHER_PREFIXES).any(|prefix| name.starts_with(prefix)) {
                if symbol.is_undefined() { &mut self.used } else { &mut self.defined }.insert(name.to_owned());
            }
        }
    }
}
