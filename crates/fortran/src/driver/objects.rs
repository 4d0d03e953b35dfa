//! What the objects and libraries of a link hold.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef, SymbolKind,
};
use rustc_hash::FxHashMap;

use crate::{SECTION, Stored};

/// How the names of the runtime's functions start.
pub const RUNTIME_PREFIXES: [&str; 5] = [
    "gangplank_fc_",
    "gangplank_acc_",
    "__wrap_acc_",
    "__wrap_mpi_",
    "__wrap_omp_",
];
/// The same for those that only a checked program calls.
pub const CHECKER_PREFIX: &str = "gangplank_check_";
/// What code calls that GCC, or LLVM, has compiled with OpenMP.
pub const GCC_OPENMP: &str = "GOMP_";
pub const LLVM_OPENMP: &str = "__kmpc_";
const OTHER_PREFIXES: [&str; 6] = [
    "acc_",
    "omp_",
    "mpi_",
    CHECKER_PREFIX,
    GCC_OPENMP,
    LLVM_OPENMP,
];

#[derive(Default)]
pub struct Contents {
    objects: Vec<Input>,
    /// These two have only the symbols with one of the prefixes above.
    used: BTreeSet<String>,
    defined: BTreeSet<String>,
}

/// An object, a member of an archive, or a shared library.
struct Input {
    file: String,
    is_in_archive: bool,
    is_shared: bool,
    /// The texts in its [`SECTION`].
    texts: Vec<String>,
    /// The procedures that it defines, each with whether that is weak.
    procedures: Vec<(String, bool)>,
}

impl Contents {
    /// A file that is neither an object nor a library is left for the linker to judge.
    pub fn add_file(&mut self, path: &Path) {
        self.add(path, false);
    }

    fn add(&mut self, path: &Path, is_in_archive: bool) {
        let Ok(file) = File::open(path) else { return };
        let data = ReadCache::new(file);
        let Ok(archive) = ArchiveFile::parse(&data) else {
            return self.add_object(&data, path, is_in_archive);
        };
        for member in archive.members().map_while(Result::ok) {
            if member.is_thin() {
                let name = String::from_utf8_lossy(member.name());
                self.add(&path.with_file_name("").join(&*name), true);
            } else if let Ok(bytes) = member.data(&data) {
                self.add_object(bytes, path, true);
            }
        }
    }

    /// The device code of all the files.
    pub fn stored(&self) -> Vec<Stored> {
        // A linker takes a procedure from an object if it can, a strong one first, and else from
        // the first library.
        let mut chosen: FxHashMap<&str, (bool, bool, usize)> = FxHashMap::default();
        for (number, object) in self.objects.iter().enumerate() {
            let is_library = object.is_in_archive || object.is_shared;
            for (name, is_weak) in &object.procedures {
                let rank = (is_library, *is_weak && !is_library, number);
                let best = chosen.entry(name).or_insert(rank);
                *best = rank.min(*best);
            }
        }
        let mut stored = Vec::new();
        for (number, object) in self.objects.iter().enumerate() {
            let mut overridden = FxHashMap::default();
            for (name, _) in &object.procedures {
                let (.., winner) = chosen[name.as_str()];
                if winner != number {
                    overridden.insert(name.clone(), self.objects[winner].file.clone());
                }
            }
            stored.extend(object.texts.iter().map(|text| Stored {
                text: text.clone(),
                is_linked: object.is_shared,
                overridden: overridden.clone(),
            }));
        }
        stored
    }

    /// The symbols that are used, and defined by none of the files.
    pub fn lacking(&self) -> impl Iterator<Item = &str> {
        self.used.difference(&self.defined).map(String::as_str)
    }

    /// The symbols that are used, and can only come from a shared library.
    pub fn imported(&self) -> impl Iterator<Item = &str> {
        let is_linked_in = |name: &str| {
            let mut objects = self.objects.iter().filter(|object| !object.is_shared);
            objects.any(|object| object.procedures.iter().any(|it| it.0 == name))
        };
        let is_imported = move |name: &&str| !self.defined.contains(*name) || !is_linked_in(name);
        self.used.iter().map(String::as_str).filter(is_imported)
    }

    pub fn lacks(&self, prefixes: &[&str]) -> bool {
        self.lacking()
            .any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    fn add_object<'a>(&mut self, data: impl ReadRef<'a>, file: &Path, is_in_archive: bool) {
        let Ok(object) = object::File::parse(data) else {
            return;
        };
        let sections = object
            .sections()
            .filter(|section| section.name() == Ok(SECTION));
        let texts = sections
            .flat_map(|section| section.data().unwrap_or_default().split(|&byte| byte == 0));
        let texts = texts
            .filter(|text| !text.is_empty())
            .map(|text| String::from_utf8_lossy(text).into_owned())
            .collect();
        let is_shared = object.kind() != ObjectKind::Relocatable;
        let mut procedures = Vec::new();
        let symbols = if is_shared {
            object.dynamic_symbols()
        } else {
            object.symbols()
        };
        for symbol in
            symbols.filter(|symbol| symbol.is_global() && !(is_shared && symbol.is_undefined()))
        {
            let mut name = symbol.name().unwrap_or_default();
            if object.format() == BinaryFormat::MachO {
                name = name.strip_prefix('_').unwrap_or(name);
            }
            if symbol.kind() == SymbolKind::Text && !symbol.is_undefined() {
                procedures.push((name.to_owned(), symbol.is_weak()));
            }
            let mut prefixes = RUNTIME_PREFIXES.iter().chain(&OTHER_PREFIXES);
            if !prefixes.any(|prefix| name.starts_with(prefix)) {
                continue;
            }
            if symbol.is_undefined() {
                self.used.insert(name.to_owned());
            } else {
                self.defined.insert(name.to_owned());
            }
        }
        self.objects.push(Input {
            file: file.display().to_string(),
            is_in_archive,
            is_shared,
            texts,
            procedures,
        });
    }
}
