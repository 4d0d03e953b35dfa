//! The bundle format, which `docs/reference/bundles.md` specifies: a ZIP archive of a manifest,
//! launch plans and SPIR-V.

mod archive;
mod read;
mod write;

use serde::{Deserialize, Serialize};

pub use self::read::Bundle;
pub use self::write::Writer;
use crate::{DeviceClass, Target};

/// The version of the format that is written, and the newest that is read.
pub const VERSION: u32 = 1;

const MANIFEST: &str = "manifest.json";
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
    /// The file that holds its [`Plan`].
    plan: String,
    /// Extensions of the format that a reader must know to use it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    requires: Vec<String>,
}

/// The extension for [`Program::asks_about_sections`](crate::Program::asks_about_sections).
const SECTIONS: &str = "sections";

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
    builds: Vec<B>,
}

/// A [`Program`](crate::Program) without its target, so that builds can share one. It is written
/// from slices and read into vectors.
#[derive(Serialize, Deserialize)]
struct Plan<Offloads, Kernels> {
    offloads: Offloads,
    kernels: Kernels,
    /// The file of each variant of each kernel, in order.
    modules: Vec<String>,
}

#[cfg(test)]
mod tests;
