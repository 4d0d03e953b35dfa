//! Writing a bundle. The same calls give the same bytes.

use rustc_hash::FxHashMap;

use super::{
    Build, Error, FORMAT, MANIFEST, MAX_BUILDS, MAX_CODE_BYTES, Manifest, Plan, VERSION, archive,
};
use crate::{Program, Target};

const SOURCE: &str = "program.mlir";

pub struct Writer {
    source: Option<String>,
    builds: Vec<Build>,
    plans: Folder,
    modules: Folder,
}

impl Writer {
    /// `source` is the program before scheduling. Without it the bundle is stripped.
    pub fn new(source: Option<String>) -> Self {
        Self {
            source,
            builds: Vec::new(),
            plans: Folder::new("plans", "json"),
            modules: Folder::new("modules", "spv"),
        }
    }

    /// Adds a build, and gives its number.
    pub fn add(&mut self, name: &str, program: &Program) -> Result<usize, Error> {
        let Program {
            target,
            offloads,
            kernels,
        } = program;
        let code = || {
            kernels
                .iter()
                .flat_map(|kernel| &kernel.variants)
                .map(|variant| variant.spirv.as_slice())
        };
        if code().map(size_of_val).sum::<usize>() > MAX_CODE_BYTES {
            return Err(Error::TooMuchCode);
        }
        let to_bytes = |words: &[u32]| {
            words
                .iter()
                .map(|word| word.to_le_bytes())
                .collect::<Vec<_>>()
                .into_flattened()
        };
        let modules = code()
            .map(|words| self.modules.insert(to_bytes(words)))
            .collect();
        let plan = serde_json::to_vec(&Plan {
            offloads,
            kernels,
            modules,
        })
        .expect("it is plain data");
        let plan = self.plans.insert(plan);
        let requires = program
            .asks_about_sections()
            .then(|| super::SECTIONS.to_owned())
            .into_iter()
            .collect();
        self.push(Build {
            name: name.to_owned(),
            target: target.clone(),
            plan,
            requires,
        })?;
        Ok(self.builds.len() - 1)
    }

    /// Adds a build with the name and the code of an earlier one, which must be right for `target`
    /// too.
    pub fn repeat_for(&mut self, earlier: usize, target: Target) -> Result<(), Error> {
        self.push(Build {
            target,
            ..self.builds[earlier].clone()
        })
    }

    fn push(&mut self, build: Build) -> Result<(), Error> {
        if self.builds.len() == MAX_BUILDS {
            return Err(Error::TooManyBuilds);
        }
        self.builds.push(build);
        Ok(())
    }

    pub fn finish(self) -> Vec<u8> {
        let manifest = Manifest {
            format: FORMAT.to_owned(),
            version: VERSION,
            generator: concat!("gangplank ", env!("CARGO_PKG_VERSION")).to_owned(),
            program: self.source.is_some().then(|| SOURCE.to_owned()),
            builds: self.builds,
        };
        let mut files = vec![(
            MANIFEST.to_owned(),
            serde_json::to_vec(&manifest).expect("it is plain data"),
        )];
        files.extend(self.plans.into_files().chain(self.modules.into_files()));
        files.extend(
            self.source
                .map(|text| (SOURCE.to_owned(), text.into_bytes())),
        );
        archive::write(files)
    }
}

/// Numbered files, of which equal ones are kept once.
struct Folder {
    name: &'static str,
    extension: &'static str,
    numbers: FxHashMap<Vec<u8>, usize>,
}

impl Folder {
    fn new(name: &'static str, extension: &'static str) -> Self {
        Self {
            name,
            extension,
            numbers: FxHashMap::default(),
        }
    }

    fn path(&self, number: usize) -> String {
        format!("{}/{number}.{}", self.name, self.extension)
    }

    /// Gives the path of the file that holds `contents`.
    fn insert(&mut self, contents: Vec<u8>) -> String {
        let next = self.numbers.len();
        let number = *self.numbers.entry(contents).or_insert(next);
        self.path(number)
    }

    fn into_files(mut self) -> impl Iterator<Item = (String, Vec<u8>)> {
        let mut files: Vec<_> = self.numbers.drain().collect();
        files.sort_unstable_by_key(|file| file.1);
        files
            .into_iter()
            .map(move |(contents, number)| (self.path(number), contents))
    }
}
