//! The schedule parameters that `bench --tune` has found, by offload and device.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gangplank::driver;
use gangplank_frontend::dialects::{acc, gangplank as dialect};
use gangplank_frontend::{Module, PrintOptions, print};
use gangplank_lowering::schedule::parameters::Parameters;
use gangplank_runtime::raw::{Device, cache_folder};
use serde::{Deserialize, Serialize};

use crate::{Failure, files, report};

const VERSION: u32 = 1;
const DEFAULT_FILE: &str = "tuning.json";

#[derive(clap::Args)]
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

#[derive(Serialize, Deserialize)]
pub struct Winner {
    /// See [`device_name`].
    pub device: String,
    /// Only for people to read: an offload is known by its fingerprint.
    pub offload: String,
    pub fingerprint: String,
    pub tile: Option<[u32; 2]>,
    pub block: Option<[u32; 2]>,
}

pub fn name_of(device: &Device) -> String {
    device_name(&device.stats().device, &device.stats().backend)
}

pub fn device_name(adapter: &str, backend: &str) -> String {
    format!("{adapter} ({backend})")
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
        self.tuning
            .iter()
            .for_each(|named| files::note_input(named));
        let mut winners = match (&self.tuning, device.and_then(|_| self.path())) {
            (Some(named), _) if named.exists() => read(named).map_err(Failure::Error)?,
            (Some(named), _) => {
                return Err(Failure::Error(format!(
                    "there is no tuning file {}",
                    named.display()
                )));
            }
            (None, Some(cached)) => read(&cached)
                .inspect_err(|cause| report(&format!("note: {cause}; it is ignored")))
                .unwrap_or_default(),
            (None, None) => Vec::new(),
        };
        winners.retain(|winner| device.is_none_or(|device| winner.device == device));
        if winners.is_empty() {
            return Ok(());
        }
        let offloads = fingerprints(module);
        let tuned = offloads.iter().filter_map(|(name, fingerprint)| {
            let &Winner { tile, block, .. } = winners
                .iter()
                .rfind(|winner| winner.fingerprint == *fingerprint)?;
            Some((name.as_str(), Parameters { tile, block }))
                .filter(|tuned| tuned.1 != Parameters::default())
        });
        let tuned: Vec<_> = tuned.collect();
        if !tuned.is_empty() {
            Parameters::attach(module, tuned);
        }
        Ok(())
    }

    /// Makes sure that there is a file to add winners to, before the search for them.
    pub fn create(&self) -> Result<PathBuf, Failure> {
        let nowhere = || {
            Failure::Usage(
                "the cache is turned off, so --tune needs --tuning FILE for its winners".into(),
            )
        };
        let path = self.path().ok_or_else(nowhere)?;
        if self.tuning.is_none() && read(&path).is_err() {
            write(&path, Vec::new())?;
        }
        store(&path, Vec::new()).map(|()| path)
    }
}

/// Adds `winners` to the file, each in place of any earlier one for its offload and device.
pub fn store(path: &Path, winners: Vec<Winner>) -> Result<(), Failure> {
    let mut all = read(path).map_err(Failure::Error)?;
    all.retain(|old| {
        !winners
            .iter()
            .any(|new| (&new.device, &new.fingerprint) == (&old.device, &old.fingerprint))
    });
    all.extend(winners);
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

/// The name of each offload that has a schedule to choose, and a hash of its code. The rest of the
/// program, and how the text is laid out, may change without changing that. A module that doesn't
/// compile has none.
pub fn fingerprints(module: &Module) -> Vec<(String, String)> {
    let mut module = module.clone();
    let outlined = driver::outline(&mut module, &mut |_| {});
    let Module { ir, root } = &module;
    let fingerprint = |region| {
        let function = ir.parent_op(region)?;
        let name = ir.attr(function, dialect::OFFLOAD)?.as_str()?.to_owned();
        Some((
            name,
            format!(
                "{:016x}",
                fnv1a(print(ir, function, &PrintOptions::default()).as_bytes())
            ),
        ))
    };
    let regions = ir.collect(*root, |op| {
        outlined.is_ok() && ir.kind(op) == acc::COMPUTE_REGION
    });
    regions.into_iter().filter_map(fingerprint).collect()
}

/// Unlike the standard library's hash, it is the same in every build.
fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
