//! The driver's compiled pipelines, kept on disk from one run to the next. Nothing here can make a
//! run fail.
//!
//! A file is a checksum and then wgpu's data. wgpu checks which device and driver the data is for,
//! but not that it is whole, and a driver may crash on data that is not.

use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Device;

/// Names the folder of what is kept between runs. If it is empty, nothing is.
const CACHE_VARIABLE: &str = "GANGPLANK_CACHE";
/// A cache only grows, and every run reads it, so one this large is begun again.
const MAX_BYTES: usize = 16 << 20;

pub fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os(CACHE_VARIABLE) {
        Some(folder) => (!folder.is_empty()).then(|| folder.into()),
        None => Some(dirs::cache_dir()?.join("gangplank")),
    }
}

/// A release of Rust may change the algorithm, which only costs one run its cache.
fn checksum(data: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(data);
    hasher.finish().to_le_bytes()
}

impl Device {
    /// `None` where the backend has no such cache.
    fn cache_file(&self) -> Option<PathBuf> {
        let device = &self.gpu.device;
        if !device.features().contains(wgpu::Features::PIPELINE_CACHE) {
            return None;
        }
        let key = wgpu::util::pipeline_cache_key(&device.adapter_info())?;
        Some(cache_folder()?.join("pipelines").join(key))
    }

    /// Has later pipelines go through a cache that starts as earlier runs left it.
    #[expect(unsafe_code, reason = "wgpu trusts the data of a pipeline cache")]
    pub fn restore_pipelines(&mut self) {
        let Some(path) = self.cache_file() else {
            return;
        };
        let file = std::fs::read(path).unwrap_or_default();
        let whole = file
            .split_first_chunk()
            .filter(|(sum, data)| data.len() < MAX_BYTES && **sum == checksum(data));
        // Data of another device is an error, whatever `fallback` says.
        self.pipeline_cache = [whole.map(|(_, data)| data), None]
            .into_iter()
            .find_map(|data| {
                let descriptor = wgpu::PipelineCacheDescriptor {
                    label: None,
                    data,
                    fallback: true,
                };
                // SAFETY: the checksum shows that `save_pipelines` had the data from a device.
                let cache = unsafe { self.gpu.device.create_pipeline_cache(&descriptor) };
                self.gpu.check().ok().map(|()| cache)
            });
    }

    pub fn save_pipelines(&self) {
        let Some((cache, path)) = self.pipeline_cache.as_ref().zip(self.cache_file()) else {
            return;
        };
        let Some(data) = cache.get_data() else { return };
        let file = [&checksum(&data)[..], &data].concat();
        if std::fs::read(&path).ok().as_ref() != Some(&file) {
            let _ = replace(&path, &file);
        }
    }
}

/// Whole or not at all, since the ranks of one job end together.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    Ok(draft.persist(path).map(drop)?)
}
