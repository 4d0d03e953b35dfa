//! The container: a ZIP archive without compression or dates.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Write;

use rawzip::extra_fields::ExtraFieldId;
use rawzip::{CompressionMethod, Header, ZipArchive, ZipArchiveWriter};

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

/// Where an aligned file starts: at a multiple of this in the archive, so it can be mapped.
const ALIGNMENT: u64 = 64;

pub(super) struct File<'a> {
    name: String,
    contents: Cow<'a, [u8]>,
    is_aligned: bool,
}

impl<'a> File<'a> {
    pub fn new(name: &str, contents: Cow<'a, [u8]>) -> Self {
        Self {
            name: name.to_owned(),
            contents,
            is_aligned: false,
        }
    }

    pub fn aligned(self) -> Self {
        Self {
            is_aligned: true,
            ..self
        }
    }
}

/// Each file is dropped once it is written.
pub(super) fn write(files: Vec<File>) -> Vec<u8> {
    const MOST_HEADER_BYTES: usize = 256;
    /// A local header without its name, and the head of the extra field that pads it.
    const HEADER_BYTES: u64 = 30 + 4;
    /// Readers pass over a field that they don't know.
    const PADDING: ExtraFieldId = ExtraFieldId::new(0x6770);
    let sizes = files.iter().map(|it| it.contents.len() + MOST_HEADER_BYTES);
    let mut archive = ZipArchiveWriter::new(Vec::with_capacity(sizes.sum()));
    let write = || {
        for file in files {
            let start = archive.stream_offset() + HEADER_BYTES + file.name.len() as u64;
            let mut header = archive.new_file(file.name.as_str()).unix_permissions(0o644);
            if file.is_aligned {
                let zeros = vec![0; (start.next_multiple_of(ALIGNMENT) - start) as usize];
                header = header.extra_field(PADDING, &zeros, Header::LOCAL)?;
            }
            let (mut entry, checksum) = header.start()?;
            let mut writer = checksum.wrap(&mut entry);
            writer.write_all(&file.contents)?;
            let (_, descriptor) = writer.finish()?;
            entry.finish(descriptor)?;
        }
        archive.finish()
    };
    write().expect("our names are short, and writing to memory can't fail")
}
