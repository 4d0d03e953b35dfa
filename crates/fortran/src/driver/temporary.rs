//! Temporary folders that are removed even if a signal ends the command.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::{fs, io};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        static WATCH: Once = Once::new();
        WATCH.call_once(watch_signals);
        let mut folders = folders();
        let path = tempfile::Builder::new()
            .prefix("gangplank-")
            .tempdir_in(parent)?
            .keep();
        folders.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let mut folders = folders();
        folders.retain(|other| *other != self.0);
        remove(&self.0);
    }
}

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A program that still runs may add a file meanwhile.
fn remove(folder: &Path) {
    const ATTEMPTS: usize = 3;
    for _ in 0..ATTEMPTS {
        if fs::remove_dir_all(folder).is_ok() {
            return;
        }
    }
}

fn watch_signals() {
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|&signal| !is_ignored(signal));
    let Ok(mut signals) = Signals::new(fatal) else {
        return;
    };
    let _ = std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            // The lock is kept to the end, so that no new folder appears.
            let folders = folders();
            folders.iter().for_each(|folder| remove(folder));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// Whether the signal is ignored, as under `nohup`.
#[expect(unsafe_code, reason = "no safe interface tells a signal's action")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills in
    // that one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
