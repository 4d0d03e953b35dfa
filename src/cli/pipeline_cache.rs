//! The driver's compiled pipelines, kept on disk from one run to the next. Nothing here can make a run fail.
//!
//! A file is a checksum and then wgpu's data. wgpu checks which device and driver the data is for, but not that it is
//! whole, and a driver may crash on data that is not.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use gangplank_runtime::internal::Device;

use crate::files;

/// A cache only grows, and every run reads it, so one this large is begun again.
const MAX_BYTES: usize = 16 << 20;

fn path(device: &Device) -> Option<PathBuf> {
    Some(files::cache_folder()?.join("pipelines").join(device.pipeline_cache_key()?))
}

/// A release of Rust may change the algorithm, which only costs one run its cache.
fn checksum(data: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(data);
    hasher.finish().to_le_bytes()
}

#[expect(unsafe_code, reason = "wgpu trusts the data of a pipeline cache")]
pub fn restore(device: &mut Device) {
    let Some(path) = path(device) else { return };
    let file = std::fs::read(path).unwrap_or_default();
    let data = file.split_first_chunk().filter(|(sum, data)| data.len() < MAX_BYTES && **sum == checksum(data));
    // SAFETY: the checksum shows that the data is what `save` had from a device.
    unsafe { device.use_pipeline_cache(data.map(|(_, data)| data)) };
}

pub fn save(device: &Device) {
    let Some((path, data)) = path(device).zip(device.pipeline_cache()) else { return };
    let file = [&checksum(&data)[..], &data].concat();
    if std::fs::read(&path).ok().as_ref() != Some(&file) {
        let _ = files::write_with_folder(&path, &file);
    }
}
