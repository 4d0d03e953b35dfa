//! What a function, kernel or shader takes, and fitting each `--input` to it.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;

use super::array::{Array, Dtype, tuple};
use super::literal::Literal;
use super::npy;
use crate::{Failure, files};

pub struct Parameter {
    /// What `NAME=VALUE` may call it.
    pub names: Vec<String>,
    /// What messages call it.
    pub title: String,
    pub dtype: Dtype,
    /// Whether it is an integer that takes the bits of either signedness.
    pub is_signless: bool,
    pub shape: Shape,
    pub is_optional: bool,
}

pub enum Shape {
    /// `None` is any size.
    Ranked(Vec<Option<u64>>),
    /// Any sizes, and then these.
    EndsWith(Vec<u64>),
    /// Elements of `numbers` numbers each, in any shape that splits none of them. `None` is one or
    /// more.
    Elements {
        count: Option<u64>,
        numbers: u64,
        is_padded: bool,
    },
}

impl Shape {
    fn admits(&self, shape: &[u64]) -> bool {
        match *self {
            Self::Ranked(ref sizes) => {
                let agrees = |(wanted, size): (&Option<u64>, &u64)| {
                    wanted.is_none_or(|wanted| wanted == *size)
                };
                sizes.len() == shape.len() && sizes.iter().zip(shape).all(agrees)
            }
            Self::EndsWith(ref sizes) => shape.ends_with(sizes),
            Self::Elements {
                count,
                numbers,
                is_padded,
            } => {
                let product = |sizes: &[u64]| {
                    sizes
                        .iter()
                        .fold(1u64, |product, &size| product.saturating_mul(size))
                };
                let ends_with_element =
                    (0..=shape.len()).any(|first| product(&shape[first..]) == numbers);
                // Rows of four may be padded rows of three, so where there is padding the shape
                // must tell.
                let has_whole_rows = !is_padded
                    && shape
                        .last()
                        .is_some_and(|size| size.is_multiple_of(numbers));
                // One bare number for an array of any length is more likely a misplaced input.
                let is_enough = |total| {
                    count.map_or(total > 0 && !shape.is_empty(), |count| {
                        total == count * numbers
                    })
                };
                (ends_with_element || has_whole_rows) && is_enough(product(shape))
            }
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |size: Option<u64>| size.map_or("?".to_owned(), |size| size.to_string());
        let sizes: Vec<String> = match *self {
            Self::Ranked(ref sizes) => sizes.iter().copied().map(size).collect(),
            Self::EndsWith(ref sizes) => ["...".to_owned()]
                .into_iter()
                .chain(sizes.iter().map(u64::to_string))
                .collect(),
            Self::Elements { count, numbers, .. } => [count, Some(numbers)]
                .into_iter()
                .filter(|&size| size != Some(1))
                .map(size)
                .collect(),
        };
        f.write_str(&tuple(sizes))
    }
}

/// The value of one `--input`.
#[derive(Clone, Copy)]
pub struct Input<'a>(&'a OsStr);

impl Input<'_> {
    /// Fails with a message that names the input and the parameter.
    pub fn read(self, parameter: &Parameter) -> Result<Array, String> {
        let Parameter {
            title,
            dtype,
            shape,
            ..
        } = parameter;
        let text = self.0.display();
        let unsuited = |cause| format!("the input `{text}` does not suit {title}: {cause}");
        let other_sign = dtype.with_other_sign().filter(|_| parameter.is_signless);

        if let Some(literal) = self.0.to_str().and_then(Literal::parse) {
            if !shape.admits(literal.shape()) {
                let hint = if literal.shape().is_empty() {
                    "; write an array as 1,2,3 or as SHAPE:VALUE"
                } else {
                    ""
                };
                return Err(unsuited(format!(
                    "it has shape {}, and {shape} is needed{hint}",
                    tuple(literal.shape())
                )));
            }
            let other = |cause| {
                other_sign
                    .and_then(|dtype| literal.to_array(dtype).ok())
                    .ok_or(cause)
            };
            return literal.to_array(*dtype).or_else(other).map_err(unsuited);
        }

        let file = files::read(Path::new(self.0)).map_err(|failure| match failure {
            Failure::Error(cause) => {
                format!("the input for {title} is neither numbers nor a file: {cause}")
            }
            _ => unreachable!("a file that can't be read is an error"),
        })?;
        let array =
            npy::read(file).map_err(|cause| format!("can't read `{text}` for {title}: {cause}"))?;
        let has_type = array.dtype == *dtype || Some(array.dtype) == other_sign;
        if !has_type || !shape.admits(&array.shape) {
            let found = format!("{} of shape {}", array.dtype, tuple(&array.shape));
            let hint = if has_type {
                String::new()
            } else {
                format!("; convert it with `.astype('{dtype}')`")
            };
            let hint =
                if has_type && array.bytes.is_empty() && matches!(shape, Shape::Elements { .. }) {
                    "; a shader can't be given an empty array"
                } else {
                    &hint
                };
            return Err(unsuited(format!(
                "it is {found}, and {dtype} of shape {shape} is needed{hint}"
            )));
        }
        Ok(array)
    }
}

/// Splits `NAME=VALUE`, where `NAME` is one of these things' names, and gives that thing's number.
pub(super) fn split_name<'a, 'n>(
    text: &'a OsStr,
    names: impl Iterator<Item = &'n [String]>,
) -> Result<(Option<usize>, &'a OsStr), String> {
    let Some((name, value)) = text.to_str().and_then(|text| text.split_once('=')) else {
        return Ok((None, text));
    };
    let mut matches = names
        .enumerate()
        .filter(|(_, names)| names.iter().any(|known| known == name));
    match (matches.next(), matches.next()) {
        (Some((number, _)), None) => Ok((Some(number), value.as_ref())),
        (Some((_, first)), Some((_, second))) => {
            Err(format!("`{name}` may be `{}` or `{}`", first[0], second[0]))
        }
        (None, _) => Ok((None, text)),
    }
}

/// The input of each parameter of `owner`. Those without a name fill the parameters that are left,
/// in order.
pub fn assign<'a>(
    inputs: &'a [OsString],
    parameters: &[Parameter],
    owner: &str,
) -> Result<Vec<Option<Input<'a>>>, String> {
    let refuse = |problem: String| {
        let describe = |Parameter {
                            names,
                            dtype,
                            shape,
                            is_optional,
                            ..
                        }: &Parameter| {
            format!(
                "\n  {}: {dtype} of shape {shape}{}",
                names[0],
                if *is_optional { ", optional" } else { "" }
            )
        };
        let list: String = parameters.iter().map(describe).collect();
        format!(
            "{problem}; {owner} takes{}{list}",
            if list.is_empty() {
                " no --input"
            } else {
                " these, in order:"
            }
        )
    };
    let mut assigned = vec![None; parameters.len()];
    let mut unnamed = Vec::new();
    for text in inputs {
        match split_name(
            text,
            parameters.iter().map(|parameter| &parameter.names[..]),
        )? {
            (Some(number), _) if assigned[number].is_some() => {
                return Err(format!("two inputs name {}", parameters[number].title));
            }
            (Some(number), value) => assigned[number] = Some(Input(value)),
            (None, _) => match text
                .to_str()
                .filter(|text| !Path::new(text).exists())
                .and_then(|it| it.split_once('='))
            {
                Some((name, _)) => return Err(refuse(format!("nothing is named `{name}`"))),
                None => unnamed.push(Input(text)),
            },
        }
    }
    let mut unnamed = unnamed.into_iter();
    assigned
        .iter_mut()
        .filter(|input| input.is_none())
        .for_each(|input| *input = unnamed.next());
    if let Some(Input(extra)) = unnamed.next() {
        return Err(refuse(format!(
            "the input `{}` is one too many",
            extra.display()
        )));
    }
    match parameters
        .iter()
        .zip(&assigned)
        .find(|(parameter, input)| input.is_none() && !parameter.is_optional)
    {
        Some((missing, _)) => Err(refuse(format!("there is no --input for {}", missing.title))),
        None => Ok(assigned),
    }
}
