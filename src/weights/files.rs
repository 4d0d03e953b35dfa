//! The named arrays of a file of weights.

use std::io::Read;
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive};
use safetensors::SafeTensors;

use crate::array::{Array, Dtype, Kind};
use crate::npy;

/// An array, or why it is none that a program could use. That matters only if one names it.
pub type Named = (String, Result<Array, String>);

/// The one array of a `.npy` file is named after the file.
pub fn read(path: &Path) -> Result<Vec<Named>, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    if bytes.starts_with(npy::MAGIC) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(vec![(name.into_owned(), Ok(npy::read(bytes)?))])
    } else if bytes.starts_with(npy::ZIP_MAGIC) && bytes.get(8) != Some(&b'{') {
        read_npz(&bytes)
    } else {
        read_safetensors(&bytes)
    }
}

fn read_npz(bytes: &[u8]) -> Result<Vec<Named>, String> {
    let broken = |error: rawzip::Error| format!("it is a damaged archive ({error})");
    let archive = ZipArchive::from_slice(bytes).map_err(broken)?;
    let mut arrays = Vec::new();
    for header in archive.entries() {
        let header = header.map_err(broken)?;
        let path = String::from_utf8_lossy(header.file_path().as_ref()).into_owned();
        let Some(name) = path.strip_suffix(".npy") else {
            return Err(format!(
                "it holds `{path}`, so it is no .npz file; save a PyTorch model as safetensors"
            ));
        };
        let entry = archive.get_entry(header.wayfinder()).map_err(broken)?;
        let contents: Box<dyn Read> = match header.compression_method() {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            _ => {
                return Err(format!(
                    "`{name}` is compressed in a way that numpy doesn't use"
                ));
            }
        };
        let mut file = Vec::new();
        let read = entry.verifying_reader(contents).read_to_end(&mut file);
        read.map_err(|error| format!("`{name}` is damaged ({error})"))?;
        let array = npy::read(file);
        arrays.push((name.to_owned(), array));
    }
    Ok(arrays)
}

fn read_safetensors(bytes: &[u8]) -> Result<Vec<Named>, String> {
    use safetensors::Dtype::*;
    let file = SafeTensors::deserialize(bytes)
        .map_err(|error| format!("it is no .npy, .npz or safetensors file ({error})"))?;
    let convert = |(name, tensor): (String, safetensors::tensor::TensorView)| {
        let kind = match tensor.dtype() {
            BOOL => Kind::Bool,
            I8 | I16 | I32 | I64 => Kind::Signed,
            U8 | U16 | U32 | U64 => Kind::Unsigned,
            F16 | F32 | F64 => Kind::Float,
            BF16 => Kind::BrainFloat,
            C64 => Kind::Complex,
            other => return (name, Err(format!("the dtype {other} isn't supported"))),
        };
        let bytes = tensor.dtype().bitsize() / 8;
        let array = Array {
            dtype: Dtype { kind, bytes },
            shape: tensor.shape().iter().map(|&size| size as u64).collect(),
            bytes: tensor.data().to_vec(),
        };
        (name, Ok(array))
    };
    let mut tensors = file.tensors();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(tensors.into_iter().map(convert).collect())
}
