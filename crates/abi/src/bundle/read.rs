//! Reading a bundle. Memory and time stay in proportion to its size, whatever it holds.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::archive::Files;
use super::{Build, Error, FORMAT, MANIFEST, MAX_BUILDS, MAX_CODE_BYTES, Manifest, Plan, VERSION};
use crate::{Kernel, Offload, Program, Workarounds};

/// A bundle whose checksums and manifest are sound. The plan of a build is parsed only when it is
/// asked for.
pub struct Bundle<'a> {
    files: Files<'a>,
    pub version: u32,
    /// The release that wrote it.
    pub generator: String,
    /// The program before scheduling, as generic MLIR, unless the bundle is stripped.
    pub source: Option<&'a [u8]>,
    pub builds: Vec<Build>,
    /// The names of the builds that only a later release can read.
    pub newer_builds: Vec<String>,
}

/// All that every version of the manifest has.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

/// All that every build has.
#[derive(Deserialize)]
struct BuildHeader {
    name: String,
    /// Extensions of the format that a reader must know to use the build.
    #[serde(default)]
    requires: Vec<String>,
}

impl<'a> Bundle<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let files = Files::read(bytes)?;
        let header: Header = parse(&files, MANIFEST)?;
        if header.format != FORMAT || header.version == 0 {
            return Err(Error::Damaged(format!(
                "{MANIFEST:?} is not that of a Gangplank bundle"
            )));
        }
        if header.version > VERSION.into() {
            return Err(Error::Newer(header.version));
        }
        let manifest: Manifest<Value> = parse(&files, MANIFEST)?;
        if manifest.builds.len() > MAX_BUILDS {
            return Err(Error::TooManyBuilds);
        }
        let mut builds = Vec::new();
        let mut newer_builds = Vec::new();
        for build in &manifest.builds {
            match BuildHeader::deserialize(build).map_err(malformed(MANIFEST))? {
                BuildHeader { name, requires }
                    if requires.iter().any(|it| it != super::SECTIONS) =>
                {
                    newer_builds.push(name)
                }
                _ => builds.push(read_build(build)?),
            }
        }
        let source = manifest.program.map(|name| files.get(&name)).transpose()?;
        Ok(Self {
            files,
            version: manifest.version,
            generator: manifest.generator,
            source,
            builds,
            newer_builds,
        })
    }

    /// The plans and code of one of [`Bundle::builds`]. Whether they agree with each other is the
    /// runtime's to check.
    pub fn program(&self, build: &Build) -> Result<Program, Error> {
        let Plan::<Vec<Offload>, Vec<Kernel>> {
            offloads,
            mut kernels,
            modules,
        } = parse(&self.files, &build.plan)?;
        if modules.len()
            != kernels
                .iter()
                .map(|kernel| kernel.variants.len())
                .sum::<usize>()
        {
            return Err(Error::Damaged(format!(
                "{:?} does not list one module for each variant",
                build.plan
            )));
        }
        let code = modules
            .iter()
            .map(|name| self.files.get(name))
            .collect::<Result<Vec<_>, _>>()?;
        if code.iter().map(|bytes| bytes.len() as u64).sum::<u64>() > MAX_CODE_BYTES as u64 {
            return Err(Error::TooMuchCode);
        }
        let variants = kernels.iter_mut().flat_map(|kernel| &mut kernel.variants);
        for ((variant, bytes), name) in variants.zip(code).zip(&modules) {
            let (words, []) = bytes.as_chunks() else {
                return Err(Error::Damaged(format!("{name:?} is not SPIR-V")));
            };
            variant.spirv = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        }
        Ok(Program {
            target: build.target.clone(),
            offloads,
            kernels,
        })
    }
}

fn read_build(entry: &Value) -> Result<Build, Error> {
    let mut build = Build::deserialize(entry).map_err(malformed(MANIFEST))?;
    // The format lets a build leave the key out. Its loop cap then says whether it is for drivers
    // with bugs.
    if entry.pointer("/target/device/workarounds").is_none()
        && build.target.device.loop_cap.is_some()
    {
        build.target.device.workarounds = Workarounds::all();
    }
    Ok(build)
}

fn parse<T: DeserializeOwned>(files: &Files, name: &str) -> Result<T, Error> {
    // Checked whole, the text is not checked again for each string in it.
    let text = str::from_utf8(files.get(name)?)
        .map_err(|error| Error::Damaged(format!("in {name:?}, {error}")))?;
    serde_json::from_str(text).map_err(malformed(name))
}

fn malformed(name: &str) -> impl Fn(serde_json::Error) -> Error {
    move |error| Error::Damaged(format!("in {name:?}, {error}"))
}
