//! Fitting each `--input` to a parameter of a function, kernel or shader.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::Path;

use gangplank::session::array::tuple;
use gangplank::session::{Array, Inputs, Parameter, Shape};

use super::literal::Literal;
use super::{npy, picture};
use crate::files;

/// The values of `--input`, in order.
pub struct Given<'a>(pub &'a [OsString]);

impl Inputs for Given<'_> {
    fn read(
        &self,
        owner: &str,
        parameters: &[Parameter],
        wanted: Range<usize>,
    ) -> Result<Vec<Option<Array>>, String> {
        let assigned = assign(self.0, parameters, owner)?;
        let read = |at: usize| assigned[at].map(|input| read_input(input, &parameters[at]));
        wanted.map(|at| read(at).transpose()).collect()
    }
}

/// Fails with a message that names the input and the parameter.
fn read_input(input: &OsStr, parameter: &Parameter) -> Result<Array, String> {
    let Parameter {
        title,
        dtype,
        shape,
        ..
    } = parameter;
    let text = input.display();
    let unsuited = |cause| format!("the input `{text}` does not suit {title}: {cause}");

    if let Shape::Choice(words) = shape {
        let position = words.iter().position(|&word| input == word);
        let position =
            position.ok_or_else(|| unsuited(format!("it is none of {}", words.join(", "))))?;
        return Ok(Array::from_parts(*dtype, Vec::new(), &[position as u64]));
    }
    if text.to_string().starts_with('[') && !std::path::Path::new(input).exists() {
        let help = "write an array without brackets, as 1,2,3 or as 2x3:1,2,3,4,5,6";
        return Err(unsuited(help.to_owned()));
    }
    if let Some(literal) = input.to_str().and_then(Literal::parse) {
        if !shape.admits(literal.shape()) {
            let hint = match literal.shape() {
                [] => "; write an array as 1,2,3 or as SHAPE:VALUE",
                _ => "",
            };
            let found = tuple(literal.shape());
            return Err(unsuited(format!(
                "it has shape {found}, and {shape} is needed{hint}"
            )));
        }
        let other_sign = || literal.to_array(parameter.other_dtype()?).ok();
        let array = literal.to_array(*dtype);
        return array.or_else(|cause| other_sign().ok_or(unsuited(cause)));
    }

    let file = files::read(Path::new(input))
        .map_err(|cause| format!("the input for {title} is neither numbers nor a file: {cause}"))?;
    let array = if picture::is_png(&file) {
        picture::read(&file, parameter)
    } else if files::has_extension(input.as_ref(), picture::OTHER_FORMATS) {
        Err("save the picture as a PNG file".into())
    } else {
        npy::read(file)
    };
    let array = array.map_err(|cause| format!("can't read `{text}` for {title}: {cause}"))?;
    parameter.check(&array).map_err(unsuited)?;
    Ok(array)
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
fn assign<'a>(
    inputs: &'a [OsString],
    parameters: &[Parameter],
    owner: &str,
) -> Result<Vec<Option<&'a OsStr>>, String> {
    let refuse = |problem: String| {
        let list: String = parameters.iter().map(|it| format!("\n  {it}")).collect();
        match parameters {
            [] => format!("{problem}; {owner} takes no --input"),
            _ => format!("{problem}; {owner} takes these, in order:{list}"),
        }
    };
    let mut assigned = vec![None; parameters.len()];
    let mut unnamed = Vec::new();
    for text in inputs {
        match split_name(text, parameters.iter().map(|it| &it.names[..]))? {
            (Some(number), _) if assigned[number].is_some() => {
                return Err(format!("two inputs name {}", parameters[number].title));
            }
            (Some(number), value) => assigned[number] = Some(value),
            (None, _) => match text.to_str().and_then(|text| text.split_once('=')) {
                Some((name, _)) if !Path::new(text).exists() => {
                    return Err(refuse(format!("nothing is named `{name}`")));
                }
                _ => unnamed.push(text.as_os_str()),
            },
        }
    }
    let mut unnamed = unnamed.into_iter();
    for (input, parameter) in assigned.iter_mut().zip(parameters) {
        *input = input.or_else(|| unnamed.next());
        if input.is_none() && !parameter.is_optional {
            return Err(refuse(format!(
                "there is no --input for {}",
                parameter.title
            )));
        }
    }
    match unnamed.next().map(OsStr::display) {
        Some(extra) => Err(refuse(format!("the input `{extra}` is one too many"))),
        None => Ok(assigned),
    }
}
