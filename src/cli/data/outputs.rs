//! Which values of a run go where.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gangplank::session::Array;

use super::inputs::split_name;
use super::{npy, picture};
use crate::{Failure, files};

/// For each output, the number of its value among those on offer, and its file.
pub struct Outputs(Vec<(usize, PathBuf)>);

impl Outputs {
    /// `offered` has the names of each value. Outputs without a name take the values that are left,
    /// in order.
    pub fn choose(texts: &[OsString], offered: &[Vec<String>]) -> Result<Self, Failure> {
        let refuse = |problem: String| {
            let names: Vec<&str> = offered.iter().map(|names| names[0].as_str()).collect();
            Failure::error(match names[..] {
                [] => format!("{problem}; the run has no result, and writes none of its inputs"),
                _ => format!(
                    "{problem}; the run gives these, in order: {}",
                    names.join(", ")
                ),
            })
        };
        let names = || offered.iter().map(Vec::as_slice);
        let named: Result<Vec<_>, _> = texts.iter().map(|it| split_name(it, names())).collect();
        let named = named.map_err(Failure::error)?;
        let mut left = (0..offered.len())
            .filter(|&number| named.iter().all(|output| output.0 != Some(number)));

        let mut outputs: Vec<(usize, PathBuf)> = Vec::new();
        for &(number, path) in &named {
            if number.is_none()
                && let Some((name, _)) = path.to_str().and_then(|text| text.split_once('='))
                && !name.contains(std::path::is_separator)
            {
                return Err(refuse(format!(
                    "no output is named `{name}`, and such a file needs `./` before it"
                )));
            }
            let number = number.or_else(|| left.next());
            let path = Path::new(path);
            let number = number.ok_or_else(|| {
                refuse(format!("the output `{}` is one too many", path.display()))
            })?;
            files::check_output(path)?;
            if files::has_extension(path, picture::OTHER_FORMATS) {
                let problem = format!("can't write {}: pictures are PNG files", path.display());
                return Err(Failure::error(problem));
            }
            outputs.push((number, path.to_owned()));
        }
        Ok(Self(outputs))
    }

    /// The first `count` values, each to standard output.
    pub fn printed(count: usize) -> Self {
        Self((0..count).map(|number| (number, "-".into())).collect())
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().map(|output| &output.1)
    }

    pub fn numbers(&self) -> Vec<usize> {
        self.0.iter().map(|output| output.0).collect()
    }

    /// `arrays` are the values that [`Outputs::numbers`] names.
    pub fn write(&self, arrays: &[Array]) -> Result<(), Failure> {
        // Files come first, since a reader of the text may leave early.
        let (printed, saved): (Vec<_>, Vec<_>) = self
            .paths()
            .zip(arrays)
            .partition(|(path, _)| files::is_standard_stream(path));
        let encode = |(path, array): (&PathBuf, &Array)| {
            if !files::has_extension(path, &["png"]) {
                return Ok(npy::write(array));
            }
            picture::write(array)
                .map_err(|cause| Failure::error(format!("can't write {}: {cause}", path.display())))
        };
        let encoded = saved.iter().copied().map(encode);
        let encoded = encoded.collect::<Result<Vec<_>, _>>()?;
        for ((path, _), bytes) in saved.iter().zip(encoded) {
            files::write(path, &bytes)?;
        }
        for (_, array) in printed {
            files::print(&format!("{array}\n"))?;
        }
        Ok(())
    }
}
