//! What a program says of itself as it ends: its statistics, its profile and its timeline.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Instant;

use gangplank_runtime::raw::{self, PROFILE_VARIABLE, Profile, Stats, TRACE_VARIABLE};

use crate::failure::{Result, report};

const STATS_VARIABLE: &str = "GANGPLANK_STATS";
/// Where the launchers of MPI put a process's rank, and the number of ranks.
const RANK_VARIABLES: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
];

/// What the environment asks for.
pub struct Wanted {
    stats: Option<PathBuf>,
    summary: bool,
    trace: Option<PathBuf>,
}

pub static WANTED: LazyLock<Wanted> = LazyLock::new(|| {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let is_on = |value: std::ffi::OsString| {
        let off = ["0", "false", "no", "off"];
        !off.iter().any(|word| value.eq_ignore_ascii_case(word))
    };
    Wanted {
        stats: variable(STATS_VARIABLE).map(PathBuf::from),
        summary: variable(PROFILE_VARIABLE).is_some_and(is_on),
        trace: variable(TRACE_VARIABLE).map(PathBuf::from),
    }
});

static PROFILE: LazyLock<Mutex<Profile>> = LazyLock::new(Mutex::default);
static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Starts the clock as the program is loaded, since it may compute for long before it calls us.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static START_CLOCK: extern "C" fn() = start_clock;

extern "C" fn start_clock() {
    LazyLock::force(&START);
}

impl Wanted {
    pub fn times_kernels(&self) -> bool {
        self.stats.is_some() || self.summary || self.trace.is_some()
    }

    pub fn has_timeline(&self) -> bool {
        self.trace.is_some()
    }
}

/// Does work whose time is not the program's own, and that no device knows of.
pub fn interlude<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    start_clock();
    let start = Instant::now();
    let outcome = work();
    let mut profile = PROFILE.lock().unwrap_or_else(PoisonError::into_inner);
    profile.add_interlude(name, start);
    outcome
}

/// Writes all that is wanted, for devices that have finished their work.
pub fn finish(devices: &[&raw::Device]) -> Result {
    let mut profile = PROFILE.lock().unwrap_or_else(PoisonError::into_inner);
    profile.add_phase("run", *START);
    if let Some(path) = &WANTED.stats {
        let each = devices.iter().map(|device| device.stats().clone());
        let stats = each
            .reduce(|sum, next| sum + next)
            .unwrap_or_else(|| Stats {
                device: "host".into(),
                backend: "cpu".into(),
                ..Stats::default()
            });
        let text = stats.to_json();
        write(STATS_VARIABLE, path, |file| file.write_all(text.as_bytes()))?;
    }
    for device in devices {
        profile.add_device(device);
    }
    if WANTED.summary {
        let heading = rank().map_or(String::new(), |rank| format!("Rank {rank}. "));
        report(&format!("{heading}{}", profile.summary().trim_end()));
    }
    if let Some(path) = &WANTED.trace {
        write(TRACE_VARIABLE, &for_rank(path), |file| profile.trace(file))?;
    }
    Ok(())
}

fn write(
    variable: &str,
    path: &Path,
    contents: impl FnOnce(&mut BufWriter<File>) -> std::io::Result<()>,
) -> Result {
    let written = File::create(path).and_then(|file| {
        let mut file = BufWriter::new(file);
        contents(&mut file)?;
        file.flush()
    });
    written.map_err(|error| format!("{variable}: can't write {}: {error}", path.display()).into())
}

/// `None` unless the process is one of several.
fn rank() -> Option<u32> {
    let number = |name| std::env::var(name).ok()?.parse::<u32>().ok();
    let mut pairs = RANK_VARIABLES.into_iter();
    let (rank, ranks) = pairs.find_map(|[rank, ranks]| number(rank).zip(number(ranks)))?;
    (ranks > 1).then_some(rank)
}

/// `trace.json` becomes `trace.3.json`, so that the ranks don't overwrite each other.
fn for_rank(path: &Path) -> PathBuf {
    match (rank(), path.extension()) {
        (None, _) => path.to_owned(),
        (Some(rank), None) => path.with_extension(rank.to_string()),
        (Some(rank), Some(own)) => path.with_extension(format!("{rank}.{}", own.display())),
    }
}
