//! Tuning: a [`Search`] times each offload under several schedules, and [`apply`] has a later
//! compilation use the *winners*.
//!
//! A winner is for one device and one *fingerprint*, which is a hash of the offload's code. The
//! rest of the program, and how the text is laid out, may change without changing that.

mod agreement;
mod search;

use gangplank_driver as driver;
use gangplank_frontend::dialects::{acc, gangplank as dialect};
use gangplank_frontend::{Module, PrintOptions, print};
use gangplank_lowering::schedule::parameters::Parameters;
use gangplank_runtime::raw::Device;
use serde::{Deserialize, Serialize};

pub use self::search::{Search, Tuned, median};

#[derive(Serialize, Deserialize)]
pub struct Winner {
    /// See [`device_name`].
    pub device: String,
    /// Only for people to read: an offload is known by its fingerprint.
    pub offload: String,
    pub fingerprint: String,
    pub tile: Option<[u32; 2]>,
    pub block: Option<[u32; 2]>,
    pub strip: Option<u32>,
}

pub fn name_of(device: &Device) -> String {
    device_name(&device.stats().device, &device.stats().backend)
}

pub fn device_name(adapter: &str, backend: &str) -> String {
    format!("{adapter} ({backend})")
}

/// Has each offload of `module` scheduled as the last of `winners` with its fingerprint says.
pub fn apply(winners: &[Winner], module: &mut Module) {
    if winners.is_empty() {
        return;
    }
    let offloads = fingerprints(module);
    let mut tuned = Vec::new();
    for (name, fingerprint) in &offloads {
        let winner = winners.iter().rfind(|it| it.fingerprint == *fingerprint);
        if let Some(&Winner {
            tile, block, strip, ..
        }) = winner
            && (tile.is_some() || block.is_some() || strip.is_some())
        {
            tuned.push((name.as_str(), Parameters { tile, block, strip }));
        }
    }
    if !tuned.is_empty() {
        Parameters::attach(module, tuned);
    }
}

/// The name and fingerprint of each offload that has a schedule to choose. A module that doesn't
/// compile has none.
fn fingerprints(module: &Module) -> Vec<(String, String)> {
    let mut module = module.clone();
    if driver::outline(&mut module).is_err() {
        return Vec::new();
    }
    let Module { ir, root } = &module;
    let fingerprint = |region| {
        let function = ir.parent_op(region)?;
        let name = ir.attr(function, dialect::OFFLOAD)?.as_str()?.to_owned();
        let hash = fnv1a(print(ir, function, &PrintOptions::default()).as_bytes());
        Some((name, format!("{hash:016x}")))
    };
    let regions = ir.collect(*root, |op| ir.kind(op) == acc::COMPUTE_REGION);
    regions.into_iter().filter_map(fingerprint).collect()
}

/// Unlike the standard library's hash, FNV-1a is the same in every build.
fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
