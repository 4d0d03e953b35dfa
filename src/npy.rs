//! numpy's `.npy` files. `npyz` handles the header; the data stays bytes, since its type is only
//! known at run time.

use std::io;

use crate::array::{Array, Dtype, Kind, size_in_bytes, tuple};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
pub(crate) const ZIP_MAGIC: &[u8] = b"PK";

/// Fails with the reason, which follows the file's name.
pub fn read(mut file: Vec<u8>) -> Result<Array, String> {
    if file.starts_with(ZIP_MAGIC) {
        return Err(
            "it is an archive, as `numpy.savez` writes; save each array with `numpy.save`".into(),
        );
    }
    if !file.starts_with(MAGIC) {
        return Err("it is not a .npy file; write one with `numpy.save`".into());
    }
    let mut data = file.as_slice();
    let header = NpyHeader::from_reader(&mut data).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => "its header is cut short".to_owned(),
        // The rest of the parser's message is a drawing of the header.
        _ => format!(
            "its header is not that of an array of numbers: {}",
            error.to_string().split(":  -->").next().unwrap_or_default()
        ),
    })?;
    let (dtype, is_big_endian) = number_type(&header.dtype()).ok_or_else(|| {
        format!(
            "its dtype is {}, which is not a type of number",
            header.dtype().descr()
        )
    })?;
    let shape = header.shape().to_vec();
    let needed = size_in_bytes(dtype, &shape)
        .ok_or_else(|| format!("its shape {} is too large", tuple(&shape)))?;
    if data.len() != needed {
        let cause = if data.len() < needed {
            "it is cut short"
        } else {
            "it holds more than one array"
        };
        let found = data.len();
        return Err(format!(
            "{cause}: {dtype} of shape {} takes {needed} bytes, and it has {found}",
            tuple(&shape)
        ));
    }

    file.drain(..file.len() - needed);
    let mut bytes = if header.order() == Order::Fortran {
        to_row_major(&file, dtype, &shape)
    } else {
        file
    };
    if is_big_endian {
        for number in bytes.chunks_exact_mut(dtype.part().bytes) {
            number.reverse();
        }
    }
    if dtype.kind == Kind::Bool {
        for byte in &mut bytes {
            *byte = (*byte != 0).into();
        }
    }
    Ok(Array {
        dtype,
        shape,
        bytes,
    })
}

/// The type, and whether it is big-endian.
fn number_type(dtype: &DType) -> Option<(Dtype, bool)> {
    let DType::Plain(plain) = dtype else {
        return None;
    };
    let bytes = plain.num_bytes()?;
    let kind = match plain.type_char() {
        TypeChar::Bool => Kind::Bool,
        TypeChar::Int => Kind::Signed,
        TypeChar::Uint => Kind::Unsigned,
        TypeChar::Float => Kind::Float,
        TypeChar::Complex => Kind::Complex,
        TypeChar::RawData if bytes == 2 => Kind::BrainFloat,
        _ => return None,
    };
    Some((Dtype { kind, bytes }, plain.endianness() == Endianness::Big))
}

fn to_row_major(column_major: &[u8], dtype: Dtype, shape: &[u64]) -> Vec<u8> {
    let strides = shape.iter().scan(dtype.bytes, |stride, &size| {
        Some(std::mem::replace(stride, *stride * size as usize))
    });
    let axes: Vec<(usize, usize)> = shape
        .iter()
        .map(|&size| size as usize)
        .zip(strides)
        .collect();
    let mut bytes = Vec::with_capacity(column_major.len());
    let mut position = vec![0; shape.len()];
    let mut at = 0;
    while bytes.len() < column_major.len() {
        bytes.extend_from_slice(&column_major[at..][..dtype.bytes]);
        for (index, &(size, stride)) in position.iter_mut().zip(&axes).rev() {
            (*index, at) = (*index + 1, at + stride);
            if *index < size {
                break;
            }
            (*index, at) = (0, at - size * stride);
        }
    }
    bytes
}

pub fn write(array: &Array) -> Vec<u8> {
    let Dtype { kind, bytes } = array.dtype;
    let code = match kind {
        Kind::Bool => 'b',
        Kind::Signed => 'i',
        Kind::Unsigned => 'u',
        Kind::Float => 'f',
        Kind::BrainFloat => 'V',
        Kind::Complex => 'c',
    };
    let order = if bytes == 1 { '|' } else { '<' };
    let dtype = DType::Plain(
        format!("{order}{code}{bytes}")
            .parse()
            .expect("numpy has every such type"),
    );
    let header = WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&array.shape)
        .writer(Vec::new());
    let mut file = header
        .write_header_only()
        .expect("writing to memory succeeds");
    file.extend_from_slice(&array.bytes);
    file
}
