//! The bundle format, which `docs/reference/bundles.md` specifies: a ZIP archive of a manifest,
//! device code, host code and weights.

mod archive;
mod read;
mod unit;
mod version1;
mod write;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::read::Bundle;
pub use self::unit::Units;
pub use self::write::Writer;
use crate::{DeviceClass, Target};

/// The version of the format that is written, and the newest that is read.
pub const VERSION: u32 = 2;

const MANIFEST: &str = "manifest.json";
const INDEX: &str = "index.bin";
const CODE: &str = "code.bin";
const HOST: &str = "host.bin";
const FORMAT: &str = "gangplank-bundle";
/// A loader may try every build.
const MAX_BUILDS: usize = 64;
/// Of one build. A module counts each time that it is used, so a small file can't ask for much
/// memory.
const MAX_CODE_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the bundle is damaged: {0}")]
    Damaged(String),
    #[error(
        "the bundle has format version {0}, and this release reads up to {VERSION}; upgrade \
         Gangplank"
    )]
    Newer(u64),
    #[error("a bundle holds at most {MAX_BUILDS} builds")]
    TooManyBuilds,
    #[error("a bundle holds at most {} MiB of SPIR-V for one target", MAX_CODE_BYTES >> 20)]
    TooMuchCode,
}

/// Whether `bytes` start as a bundle does.
pub fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// The whole program, compiled for one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// The target as it was asked for. Builds for hardware and for software drivers share it.
    pub name: String,
    pub target: Target,
    /// In version 1, the file that holds its plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<String>,
    /// Which of each unit's choices of code it takes. Builds that have the same code share one.
    #[serde(default)]
    column: u32,
    /// A few units that together need all that any does. A device that takes them takes the build.
    #[serde(default)]
    witnesses: Vec<u32>,
}

/// The extensions of the format that this release knows. A build may say that it `requires` some.
const EXTENSIONS: [&str; 1] = ["sections"];

impl Build {
    /// Tells it from the builds of its name for other drivers.
    pub fn label(&self) -> String {
        match (
            self.target.device.class,
            self.target.device.workarounds.is_empty(),
        ) {
            (DeviceClass::Gpu, true) => self.name.clone(),
            (DeviceClass::Gpu, false) => format!("{} (with workarounds)", self.name),
            (DeviceClass::Cpu, _) => format!("{} (software)", self.name),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest<B> {
    format: String,
    version: u32,
    #[serde(default)]
    generator: String,
    /// The file that holds the program before scheduling.
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<String>,
    /// The file that holds the host code.
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<String>,
    /// The file of each of the host code's globals.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    globals: Vec<String>,
    builds: Vec<B>,
}

/// `name` is for messages.
fn parse_json<T: DeserializeOwned>(bytes: &[u8], name: &str) -> Result<T, Error> {
    // Checked whole, the text is not checked again for each string in it.
    let text = str::from_utf8(bytes).map_err(malformed(name))?;
    serde_json::from_str(text).map_err(malformed(name))
}

fn malformed<E: std::fmt::Display>(name: &str) -> impl Fn(E) -> Error {
    move |error| Error::Damaged(format!("in {name:?}, {error}"))
}

#[cfg(test)]
mod tests;
