//! PNG files as arrays of rows, columns and channels.
//!
//! A float stands for a sample divided by the greatest one, so that white is 1. No colour space is
//! converted.

use std::io::Cursor;

use gangplank::session::array::tuple;
use gangplank::session::{Array, Dtype, Kind, Parameter, Shape};
use png::{BitDepth, ColorType, Decoder, Encoder, Limits, Transformations};

const SIGNATURE: &[u8] = b"\x89PNG";
/// No device could bind a larger picture.
const MAX_BYTES: usize = 1 << 30;

pub fn is_png(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

/// The extensions of the pictures that are neither read nor written.
pub const OTHER_FORMATS: &[&str] = &["bmp", "exr", "gif", "jpeg", "jpg", "tif", "tiff", "webp"];

/// The picture in the type of `parameter`. An image gets the channels that it wants, and any other
/// parameter gets those of the file.
pub fn read(file: &[u8], parameter: &Parameter) -> Result<Array, String> {
    let mut decoder = Decoder::new_with_limits(Cursor::new(file), Limits { bytes: MAX_BYTES });
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let size = reader
        .output_buffer_size()
        .filter(|&size| size <= MAX_BYTES);
    let mut samples = vec![0; size.ok_or("the picture is too large")?];
    let frame = reader.next_frame(&mut samples);
    let frame = frame.map_err(|error| error.to_string())?;
    samples.truncate(frame.buffer_size());

    let sample_bytes = frame.bit_depth as usize / 8;
    let white = (1u64 << (8 * sample_bytes)) - 1;
    let stored = frame.color_type.samples();
    // Which of the file's channels each one is. Without one, it is opaque.
    let rgba = match frame.color_type {
        ColorType::Grayscale => [Some(0), Some(0), Some(0), None],
        ColorType::GrayscaleAlpha => [0, 0, 0, 1].map(Some),
        ColorType::Rgba => [0, 1, 2, 3].map(Some),
        ColorType::Rgb | ColorType::Indexed => [Some(0), Some(1), Some(2), None],
    };
    let sources: Vec<Option<usize>> = match parameter.shape {
        Shape::Image { channels, .. } => rgba[..channels.map_or(4, usize::from)].to_vec(),
        _ => (0..stored).map(Some).collect(),
    };

    let dtype = parameter.dtype;
    let holds_samples = dtype.kind == Kind::Unsigned && dtype.bytes >= sample_bytes
        || dtype.kind == Kind::Signed && dtype.bytes > sample_bytes
        || parameter.is_signless && dtype.bytes == sample_bytes;
    let format = dtype.as_float();
    if format.is_none() && !holds_samples {
        return Err(format!(
            "{dtype} can't hold its samples of {} bits",
            8 * sample_bytes
        ));
    }
    // In an image of 16 bits, white is the greatest of those.
    let widens = matches!(parameter.shape, Shape::Image { .. }) && dtype.bytes == 2;
    let scale = if widens && dtype.kind == Kind::Unsigned {
        u64::from(u16::MAX) / white
    } else {
        1
    };
    let mut bytes = Vec::new();
    for pixel in samples.chunks_exact(stored * sample_bytes) {
        for source in &sources {
            let sample = source.map_or(white, |channel| {
                let big_endian = &pixel[channel * sample_bytes..][..sample_bytes];
                big_endian
                    .iter()
                    .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            });
            let bits = format.map_or(sample * scale, |it| it.encode(sample as f64 / white as f64));
            bytes.extend(&bits.to_le_bytes()[..dtype.bytes]);
        }
    }
    let mut shape = vec![frame.height.into(), frame.width.into()];
    if sources.len() > 1 {
        shape.push(sources.len() as u64);
    }
    Ok(Array {
        dtype,
        shape,
        bytes,
    })
}

/// One channel is grey, and two are red and green. Floats are clamped, and get 8 bits.
pub fn write(array: &Array) -> Result<Vec<u8>, String> {
    let refuse = || {
        let found = format!("{} of shape {}", array.dtype, tuple(&array.shape));
        format!(
            "a PNG holds floats, uint8 or uint16 of shape (height, width) or (height, width, 1 to \
             4), and this is {found}"
        )
    };
    let (height, width, channels) = match array.shape[..] {
        [height, width] => (height, width, 1),
        [height, width, channels @ 1..=4] => (height, width, channels as usize),
        _ => return Err(refuse()),
    };
    let (depth, samples): (_, Vec<u8>) = match array.dtype {
        Dtype {
            kind: Kind::Unsigned,
            bytes: 1,
        } => (BitDepth::Eight, array.bytes.clone()),
        Dtype {
            kind: Kind::Unsigned,
            bytes: 2,
        } => {
            let samples = array.parts().flat_map(|it| (it as u16).to_be_bytes());
            (BitDepth::Sixteen, samples.collect())
        }
        dtype if dtype.as_float().is_some() => {
            let sample = |bits| (dtype.decode(bits).clamp(0.0, 1.0) * 255.0).round() as u8;
            (BitDepth::Eight, array.parts().map(sample).collect())
        }
        _ => return Err(refuse()),
    };
    let sample_bytes = depth as usize / 8;
    let (color, samples) = match channels {
        1 => (ColorType::Grayscale, samples),
        2 => {
            let blue = &[0, 0][..sample_bytes];
            let pixels = samples.chunks(2 * sample_bytes);
            let pixels = pixels.flat_map(|pixel| pixel.iter().chain(blue));
            (ColorType::Rgb, pixels.copied().collect())
        }
        3 => (ColorType::Rgb, samples),
        _ => (ColorType::Rgba, samples),
    };
    let size = |size: u64| u32::try_from(size).map_err(|_| refuse());
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, size(width)?, size(height)?);
    encoder.set_color(color);
    encoder.set_depth(depth);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&samples)?;
        writer.finish()
    });
    written.map_err(|error| error.to_string())?;
    Ok(file)
}
