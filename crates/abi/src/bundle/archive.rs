//! The container: a ZIP archive without compression or dates.

use std::collections::HashMap;
use std::io::Write;

use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};

use super::Error;

/// The files of an archive, each of which matches its checksum.
pub(super) struct Files<'a>(HashMap<Vec<u8>, &'a [u8]>);

impl<'a> Files<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let broken =
            |error| Error::Damaged(format!("it is cut short, or is no ZIP archive ({error})"));
        let archive = ZipArchive::from_slice(bytes).map_err(broken)?;
        let mut files = HashMap::new();
        let mut unclaimed = bytes.len();
        for header in archive.entries() {
            let header = header.map_err(broken)?;
            let name = header.file_path().as_ref().to_vec();
            let refuse =
                |problem| Error::Damaged(format!("{:?} {problem}", String::from_utf8_lossy(&name)));
            if header.compression_method() != CompressionMethod::STORE {
                return Err(refuse(
                    "is compressed, and a bundle's files must be stored as they are",
                ));
            }
            let (start, end) = archive
                .get_entry(header.wayfinder())
                .map_err(broken)?
                .compressed_data_range();
            let contents = bytes
                .get(start as usize..end as usize)
                .ok_or_else(|| refuse("is cut short"))?;
            // Files that overlap could make the checksums take quadratic time.
            unclaimed = unclaimed
                .checked_sub(contents.len())
                .ok_or_else(|| refuse("overlaps another file"))?;
            if crc32fast::hash(contents) != header.crc32() {
                return Err(refuse("does not match its checksum"));
            }
            if files.contains_key(&name) {
                return Err(refuse("is there twice"));
            }
            files.insert(name, contents);
        }
        Ok(Self(files))
    }

    pub fn get(&self, name: &str) -> Result<&'a [u8], Error> {
        self.0
            .get(name.as_bytes())
            .copied()
            .ok_or_else(|| Error::Damaged(format!("{name:?} is missing")))
    }
}

/// Each file is dropped once it is written.
pub(super) fn write(files: Vec<(String, Vec<u8>)>) -> Vec<u8> {
    const MOST_HEADER_BYTES: usize = 256;
    let size = files
        .iter()
        .map(|(_, contents)| contents.len() + MOST_HEADER_BYTES)
        .sum();
    let write = || {
        let mut archive = ZipArchiveWriter::new(Vec::with_capacity(size));
        for (name, contents) in files {
            let (mut entry, checksum) = archive
                .new_file(name.as_str())
                .unix_permissions(0o644)
                .start()?;
            let mut writer = checksum.wrap(&mut entry);
            writer.write_all(&contents)?;
            let (_, descriptor) = writer.finish()?;
            entry.finish(descriptor)?;
        }
        archive.finish()
    };
    write().expect("our names are short, and writing to memory can't fail")
}
