//! Folders that are made once and kept, however many builds run at a time.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::Result;
use super::temporary::TemporaryFolder;

/// In each folder: the name and size of every other file.
const MANIFEST: &str = "manifest";

pub struct Store {
    root: PathBuf,
    /// If not, all is made anew in each run.
    pub is_lasting: bool,
}

/// A release of Rust may change the algorithm, which only has things made again.
pub fn fingerprint(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

impl Store {
    pub fn new(cache: Option<&Path>, scratch: &Path) -> Self {
        let is_writable = |root: &PathBuf| {
            fs::create_dir_all(root).is_ok() && tempfile::tempfile_in(root).is_ok()
        };
        let lasting = cache
            .and_then(|cache| std::path::absolute(cache.join("fortran")).ok())
            .filter(is_writable);
        Self {
            is_lasting: lasting.is_some(),
            root: lasting.unwrap_or_else(|| scratch.into()),
        }
    }

    /// The folder of this name, if it has all its files.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let path = self.root.join(name);
        let manifest = fs::read_to_string(path.join(MANIFEST)).ok()?;
        (manifest == list_files(&path).ok()?).then_some(path)
    }

    /// The folder of this name. If there is none, `fill` is given an empty one, which then appears
    /// whole.
    pub fn folder(&self, name: &str, fill: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
        if let Some(path) = self.find(name) {
            return Ok(path);
        }
        let _ = fs::create_dir_all(&self.root);
        // It only saves work, so a file system without locks will do.
        let _lock =
            File::create(self.root.join("lock")).and_then(|file| file.lock().map(|()| file));
        if let Some(path) = self.find(name) {
            return Ok(path);
        }
        let path = self.root.join(name);
        let failed = |error| format!("can't make {}: {error}", path.display());
        let draft = TemporaryFolder::new_in(&self.root).map_err(failed)?;
        fill(draft.path())?;
        list_files(draft.path())
            .and_then(|list| fs::write(draft.path().join(MANIFEST), list))
            .map_err(failed)?;
        if self.find(name).is_none() {
            let _ = fs::remove_dir_all(&path);
        }
        match fs::rename(draft.path(), &path) {
            Err(error) if self.find(name).is_none() => Err(failed(error).into()),
            _ => Ok(path),
        }
    }

    /// Whether the name of any folder starts so.
    pub fn has_any(&self, prefix: &str) -> bool {
        let mut entries = fs::read_dir(&self.root).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
    }

    /// Removes the folders whose names start so, but for `current`.
    pub fn remove_others(&self, prefix: &str, current: &Path) {
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(prefix) && entry.path() != current {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

/// The text of a folder's manifest.
fn list_files(folder: &Path) -> std::io::Result<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name() != MANIFEST {
            let bytes = entry.metadata()?.len();
            lines.push(format!("{} {bytes}\n", entry.file_name().display()));
        }
    }
    lines.sort();
    Ok(lines.concat())
}
