//! What the objects and archives of a link hold.

use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef};
use rustc_hash::FxHashSet;

use crate::SECTION;

/// Holds the options that an object was compiled with, each ending in a zero byte.
pub const OPTIONS_SECTION: &str = ".gangplank.options";
/// How the names of the runtime's functions start.
pub const RUNTIME_PREFIXES: [&str; 4] = ["gangplank_fc_", "gangplank_acc_", "acc_", "omp_"];

#[derive(Default)]
pub struct Contents {
    /// The texts in the [`SECTION`]s.
    pub stored: Vec<String>,
    /// Of the first object that has any.
    pub options: Vec<String>,
    /// Of the runtime's and MPI's symbols.
    used: FxHashSet<String>,
    defined: FxHashSet<String>,
}

impl Contents {
    /// A file that is neither an object nor an archive is left for the linker to judge.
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

    /// Whether a symbol that starts so is used, and defined by none of the files.
    pub fn lacks(&self, prefixes: &[&str]) -> bool {
        self.used.difference(&self.defined).any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    fn add_object<'a>(&mut self, data: impl ReadRef<'a>) {
        let Ok(object) = object::File::parse(data) else { return };
        if object.kind() != object::ObjectKind::Relocatable {
            return;
        }
        let texts = |name| {
            let sections = object.sections().filter(move |section| section.name() == Ok(name));
            let texts = sections.flat_map(|section| section.data().unwrap_or_default().split(|&byte| byte == 0));
            texts.filter(|text| !text.is_empty()).map(|text| String::from_utf8_lossy(text).into_owned())
        };
        self.stored.extend(texts(SECTION));
        if self.options.is_empty() {
            self.options.extend(texts(OPTIONS_SECTION));
        }
        for symbol in object.symbols().filter(ObjectSymbol::is_global) {
            // Mach-O puts an underscore before every name.
            let name = symbol.name().unwrap_or_default().trim_start_matches('_');
            if RUNTIME_PREFIXES.iter().chain(&["mpi_"]).any(|prefix| name.starts_with(prefix)) {
                if symbol.is_undefined() { &mut self.used } else { &mut self.defined }.insert(name.to_owned());
            }
        }
    }
}
