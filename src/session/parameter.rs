//! What a function, kernel or shader takes, and where its arguments come from.

use std::fmt;
use std::ops::Range;

use super::array::{Array, Dtype, Kind, tuple};

/// A supplier of arguments. It is asked once the parameters are known, so that it can read a number
/// such as `2` in the type that is needed.
pub trait Inputs {
    /// The arrays for the `wanted` ones among the `parameters` of `owner`. Each passes
    /// [`Parameter::check`], and only an optional parameter may get `None`.
    fn read(
        &self,
        owner: &str,
        parameters: &[Parameter],
        wanted: Range<usize>,
    ) -> Result<Vec<Option<Array>>, String>;
}

/// One array for each parameter, in order.
impl Inputs for Vec<Array> {
    fn read(
        &self,
        owner: &str,
        parameters: &[Parameter],
        wanted: Range<usize>,
    ) -> Result<Vec<Option<Array>>, String> {
        if self.len() != parameters.len() {
            return Err(format!("{owner} takes {} arguments", parameters.len()));
        }
        let read = |at: usize| match parameters[at].check(&self[at]) {
            Ok(()) => Ok(Some(self[at].clone())),
            Err(cause) => Err(format!("can't fill {}: {cause}", parameters[at].title)),
        };
        wanted.map(read).collect()
    }
}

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

impl Parameter {
    /// The second type of number that it takes, if it is signless.
    pub fn other_dtype(&self) -> Option<Dtype> {
        let kind = match self.dtype.kind {
            Kind::Signed if self.is_signless => Kind::Unsigned,
            Kind::Unsigned if self.is_signless => Kind::Signed,
            _ => return None,
        };
        Some(Dtype { kind, ..self.dtype })
    }

    /// Fails with the way in which `array` doesn't suit it.
    pub fn check(&self, array: &Array) -> Result<(), String> {
        let Self { dtype, shape, .. } = self;
        let is_picture = matches!(shape, Shape::Image { .. }) && array.dtype.kind == Kind::Unsigned;
        let hint = if is_picture && array.dtype.bytes == 1 && dtype.kind == Kind::Float {
            &format!("; white is 1, so convert it with `(x / 255).astype('{dtype}')`")
        } else if array.dtype != *dtype && Some(array.dtype) != self.other_dtype() {
            &format!("; convert it with `.astype('{dtype}')`")
        } else if shape.admits(&array.shape) {
            return Ok(());
        } else if array.bytes.is_empty() && matches!(shape, Shape::Elements { .. }) {
            "; a shader can't be given an empty array"
        } else {
            ""
        };
        let found = format!("{} of shape {}", array.dtype, tuple(&array.shape));
        Err(format!(
            "it is {found}, and {dtype} of shape {shape} is needed{hint}"
        ))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dtype, shape, .. } = self;
        let optional = if self.is_optional { ", optional" } else { "" };
        if let Shape::Choice(words) = shape {
            return write!(
                f,
                "{}: one of {}{optional}",
                self.names[0],
                words.join(", ")
            );
        }
        write!(f, "{}: {dtype} of shape {shape}{optional}", self.names[0])
    }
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
        /// The sizes of an element that is a matrix.
        matrix: Option<[u64; 2]>,
    },
    /// Texels along each of `axes`, and then their channels, unless there is just one. `None` is
    /// from one to four.
    Image { axes: usize, channels: Option<u8> },
    /// A single number, which is given as one of these words and is its position.
    Choice(&'static [&'static str]),
}

impl Shape {
    pub fn admits(&self, shape: &[u64]) -> bool {
        match *self {
            Self::Ranked(ref sizes) => {
                let agrees = |(wanted, size): (&Option<u64>, &u64)| {
                    wanted.is_none_or(|wanted| wanted == *size)
                };
                sizes.len() == shape.len() && sizes.iter().zip(shape).all(agrees)
            }
            Self::EndsWith(ref sizes) => shape.ends_with(sizes),
            Self::Choice(_) => shape.is_empty(),
            Self::Image { axes, channels } => {
                let given = shape.get(axes).copied().unwrap_or(1);
                (axes..=axes + 1).contains(&shape.len())
                    && !shape.contains(&0)
                    && channels.map_or(given <= 4, |channels| given == u64::from(channels))
            }
            Self::Elements {
                count,
                numbers,
                is_padded,
                matrix,
            } => {
                // The transpose has as many numbers, in another order.
                if matrix.is_some_and(|[outer, inner]| {
                    outer != inner && shape.ends_with(&[inner, outer])
                }) {
                    return false;
                }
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
            Self::Elements {
                count,
                numbers,
                matrix,
                ..
            } => {
                let [outer, inner] = matrix.unwrap_or([1, numbers]);
                let sizes = [count, Some(outer), Some(inner)].into_iter();
                sizes.filter(|&size| size != Some(1)).map(size).collect()
            }
            Self::Image { axes, channels } => {
                let names = &["depth", "height", "width"][3 - axes..];
                let channels = channels.map_or("1 to 4".to_owned(), |it| it.to_string());
                let sizes = names.iter().map(|&name| name.to_owned()).chain([channels]);
                sizes.filter(|size| size != "1").collect()
            }
            Self::Choice(_) => Vec::new(),
        };
        f.write_str(&tuple(sizes))
    }
}
