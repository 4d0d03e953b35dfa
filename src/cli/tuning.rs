//! The file in which `bench --tune` keeps its winners.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gangplank::session::tuning::{self, Winner};
use gangplank_frontend::Module;
use gangplank_runtime::raw::cache_folder;
use serde::{Deserialize, Serialize};

use crate::{Failure, files, report};

const VERSION: u32 = 1;
const DEFAULT_FILE: &str = "tuning.json";

#[derive(Clone, clap::Args)]
pub struct TuningOptions {
    /// The file that `bench --tune` keeps its winners in [default: tuning.json in the cache folder]
    #[arg(long, env = "GANGPLANK_TUNING", value_name = "FILE")]
    tuning: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct File<Winners> {
    version: u32,
    /// The latest last.
    winners: Winners,
}

impl TuningOptions {
    fn path(&self) -> Option<PathBuf> {
        self.tuning
            .clone()
            .or_else(|| Some(cache_folder()?.join(DEFAULT_FILE)))
    }

    /// Has `module` scheduled as it was tuned for `device`. Code for no device in particular takes
    /// the latest winners, but only from a file that was named, so that a build doesn't depend on
    /// who has tuned what.
    pub fn apply(&self, module: &mut Module, device: Option<&str>) -> Result<(), Failure> {
        let mut winners = match (&self.tuning, self.path()) {
            (Some(named), _) if !named.exists() => {
                let name = named.display();
                return Err(Failure::error(format!("there is no tuning file {name}")));
            }
            (Some(named), _) => {
                files::note_input(named);
                read(named).map_err(Failure::error)?
            }
            (None, Some(cached)) if device.is_some() => read(&cached).unwrap_or_else(|cause| {
                report(&format!("note: {cause}; it is ignored"));
                Vec::new()
            }),
            (None, _) => Vec::new(),
        };
        winners.retain(|winner| device.is_none_or(|device| winner.device == device));
        tuning::apply(&winners, module);
        Ok(())
    }

    /// Makes sure that there is a file to add winners to, before the search for them.
    pub fn create(&self) -> Result<PathBuf, Failure> {
        let nowhere = "the cache is turned off, so --tune needs --tuning FILE for its winners";
        let path = self.path().ok_or(Failure::Usage(nowhere.into()))?;
        if self.tuning.is_none() && read(&path).is_err() {
            write(&path, Vec::new())?;
        }
        store(&path, Vec::new()).map(|()| path)
    }
}

/// Adds `winners` to the file, each in place of any earlier one for its offload and device.
pub fn store(path: &Path, winners: Vec<Winner>) -> Result<(), Failure> {
    let mut all = read(path).map_err(Failure::error)?;
    for new in winners {
        all.retain(|old| old.device != new.device || old.fingerprint != new.fingerprint);
        all.push(new);
    }
    write(path, all)
}

fn write(path: &Path, winners: Vec<Winner>) -> Result<(), Failure> {
    let text = serde_json::to_string_pretty(&File {
        version: VERSION,
        winners,
    })
    .expect("it is plain data");
    files::write_with_folder(path, format!("{text}\n").as_bytes())
}

fn read(path: &Path) -> Result<Vec<Winner>, String> {
    let refuse = |cause: &dyn std::fmt::Display| {
        format!("can't read the tuning file {}: {cause}", path.display())
    };
    let text = match std::fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        text => text.map_err(|error| refuse(&error))?,
    };
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str::<File<serde::de::IgnoredAny>>(text)
        .map_err(|error| refuse(&error))?
        .version
    {
        VERSION => serde_json::from_str(text)
            .map(|file: File<_>| file.winners)
            .map_err(|error| refuse(&error)),
        other => Err(refuse(&format_args!(
            "it is of version {other}, and this release reads version {VERSION}"
        ))),
    }
}
