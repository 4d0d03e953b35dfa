//! Folders that are made once and kept, however many builds run at a time.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::Result;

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
        let is_writable = |root: &PathBuf| fs::create_dir_all(root).is_ok() && tempfile::tempfile_in(root).is_ok();
        let lasting = cache.and_then(|cache| std::path::absolute(cache.join("fortran")).ok()).filter(is_writable);
        Self { is_lasting: lasting.is_some(), root: lasting.unwrap_or_else(|| scratch.into()) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// The folder of this name. If there is none, `fill` is given an empty one, which then appears whole.
    pub fn folder(&self, name: &str, fill: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
        let path = self.path(name);
        if path.is_dir() {
            return Ok(path);
        }
        // It only saves work, so a file system without locks will do.
        let _lock = File::create(self.path("lock")).and_then(|file| file.lock().map(|()| file));
        if !path.is_dir() {
            let failed = |error| format!("can't make {}: {error}", path.display());
            let draft = tempfile::tempdir_in(&self.root).map_err(failed)?;
            fill(draft.path())?;
            fs::rename(draft.path(), &path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(failed(error)) })?;
        }
        Ok(path)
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
