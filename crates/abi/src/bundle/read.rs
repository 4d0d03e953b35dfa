//! Reading a bundle. Memory and time stay bounded, whatever it holds.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::archive::Files;
use super::unit::{Entry, Units};
use super::{
    Build, CODE, EXTENSIONS, Error, FORMAT, INDEX, MANIFEST, MAX_BUILDS, Manifest, VERSION,
    malformed, parse_json, version1,
};
use crate::host::HostCode;
use crate::{Program, Workarounds};

/// A bundle whose checksums and manifest are sound. The plan of a build is parsed only when it is
/// asked for.
pub struct Bundle<'a> {
    files: Files<'a>,
    index: Arc<[Entry]>,
    /// The compressed units, which may outlive the bundle.
    code: OnceLock<Bytes>,
    host: Option<String>,
    globals: Vec<String>,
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
        let header: Header = parse_json(files.get(MANIFEST)?, MANIFEST)?;
        if header.format != FORMAT || header.version == 0 {
            return Err(Error::Damaged(format!(
                "{MANIFEST:?} is not that of a Gangplank bundle"
            )));
        }
        if header.version > VERSION.into() {
            return Err(Error::Newer(header.version));
        }
        let manifest: Manifest<Value> = parse_json(files.get(MANIFEST)?, MANIFEST)?;
        if manifest.builds.len() > MAX_BUILDS {
            return Err(Error::TooManyBuilds);
        }
        let mut builds = Vec::new();
        let mut newer_builds = Vec::new();
        for build in &manifest.builds {
            match BuildHeader::deserialize(build).map_err(malformed(MANIFEST))? {
                BuildHeader { name, requires }
                    if requires.iter().any(|it| !EXTENSIONS.contains(&it.as_str())) =>
                {
                    newer_builds.push(name)
                }
                _ => builds.push(read_build(build)?),
            }
        }
        let source = manifest.program.map(|name| files.get(&name)).transpose()?;
        let index: Vec<Entry> = match manifest.version {
            1 => Vec::new(),
            _ => postcard::from_bytes(files.get(INDEX)?).map_err(malformed(INDEX))?,
        };
        Ok(Self {
            files,
            index: index.into(),
            code: OnceLock::new(),
            host: manifest.host,
            globals: manifest.globals,
            version: manifest.version,
            generator: manifest.generator,
            source,
            builds,
            newer_builds,
        })
    }

    /// Like [`Bundle::read`], but its units keep a share in `bytes`, and not a copy.
    pub fn read_shared(bytes: &'a Bytes) -> Result<Self, Error> {
        let mut bundle = Self::read(bytes)?;
        if let Ok(code) = bundle.files.get(CODE) {
            bundle.code = bytes.slice_ref(code).into();
        }
        Ok(bundle)
    }

    /// The plans and code of one of [`Bundle::builds`]. Whether they agree with each other is the
    /// runtime's to check.
    pub fn program(&self, build: &Build) -> Result<Program, Error> {
        match &build.plan {
            Some(plan) => version1::program(&self.files, plan, &build.target),
            None => self.units(build)?.unpack(0..self.index.len()),
        }
    }

    /// Enough of [`Bundle::program`] to tell whether a device can run it, and where to find the
    /// rest, if there is any.
    pub fn start_of(&self, build: &Build) -> Result<(Program, Option<Units>), Error> {
        if build.plan.is_some() {
            return Ok((self.program(build)?, None));
        }
        let units = self.units(build)?;
        let witnesses = build.witnesses.iter().map(|&number| number as usize);
        Ok((units.unpack(witnesses)?, Some(units)))
    }

    fn units(&self, build: &Build) -> Result<Units, Error> {
        let code = self.files.get(CODE)?;
        let packed = self.code.get_or_init(|| Bytes::copy_from_slice(code));
        Ok(Units {
            index: self.index.clone(),
            packed: packed.clone(),
            column: build.column as usize,
            target: build.target.clone(),
        })
    }

    /// The program's functions, verified, and the contents of its globals.
    pub fn host_code(&self) -> Result<Option<HostCode>, Error> {
        let Some(name) = &self.host else {
            return Ok(None);
        };
        let code = postcard::from_bytes(self.files.get(name)?).map_err(malformed(name))?;
        // A file is copied once, however many globals name it.
        let mut copies = FxHashMap::<&str, Arc<[u8]>>::default();
        let mut globals = Vec::new();
        for name in &self.globals {
            let bytes = self.files.get(name)?;
            globals.push(copies.entry(name).or_insert_with(|| bytes.into()).clone());
        }
        let code = HostCode { globals, ..code };
        code.verify().map_err(malformed(name))?;
        Ok(Some(code))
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
