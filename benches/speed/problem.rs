//! A piece of work as data: what every contender is given, and what it must leave.

use super::shader::Shader;

#[derive(Default)]
pub struct Problem {
    pub program: Program,
    /// In words, for the table.
    pub size: String,
    pub arguments: Vec<Argument>,
    /// One for each array that is written, in order, and then one for the result if there is one.
    pub expected: Vec<Expected>,
    /// The baselines, of which the fastest counts.
    pub shaders: Vec<Shader>,
    /// The schedule with one thread for each element.
    pub untuned: Option<Shader>,
    /// What a round does, if its rate is to be shown.
    pub rate: Option<Rate>,
}

/// A function of this name, as loops and perhaps in `linalg` too.
#[derive(Clone, Copy, Default)]
pub struct Program {
    pub name: &'static str,
    pub loops: &'static str,
    pub linalg: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Rate {
    Bytes(usize),
    Operations(usize),
}

pub enum Argument {
    Index(usize),
    Float(f32),
    Array(Array),
}

pub struct Array {
    pub shape: Vec<usize>,
    /// `f32` or `i32`.
    pub element: &'static str,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// An argument, counting only the arrays.
    Array(usize),
    /// The `f32` that the function returns.
    Result,
}

pub struct Expected {
    pub output: Output,
    pub values: Vec<f32>,
    /// Where `values` lie, if they are only a sample.
    pub places: Option<Vec<usize>>,
    /// As a share of the largest of `values`.
    pub tolerance: f32,
}

pub trait Contender {
    /// Does the work so many times, each after the last, and waits. The host reads the result of
    /// every round.
    fn run(&mut self, rounds: u32);

    fn fetch(&mut self, output: Output) -> Vec<u8>;
}

impl Problem {
    pub fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.arguments.iter().filter_map(|argument| {
            if let Argument::Array(array) = argument {
                Some(array)
            } else {
                None
            }
        })
    }

    /// In elements.
    pub fn largest_array(&self) -> usize {
        self.arrays()
            .map(|array| array.shape.iter().product())
            .max()
            .unwrap_or(0)
    }

    pub fn writes(&self, output: Output) -> bool {
        self.expected
            .iter()
            .any(|expected| expected.output == output)
    }

    pub fn check(&self, contender: &mut impl Contender) -> Result<(), String> {
        self.expected
            .iter()
            .try_for_each(|expected| self.compare(expected, &contender.fetch(expected.output)))
    }

    pub fn compare(&self, expected: &Expected, bytes: &[u8]) -> Result<(), String> {
        let Expected {
            output,
            values,
            places,
            tolerance,
        } = expected;
        let is_integer = match *output {
            Output::Array(number) => self.arrays().nth(number).unwrap().element == "i32",
            Output::Result => false,
        };
        if !is_integer && bytes.starts_with(bytemuck::cast_slice(values)) && places.is_none() {
            return Ok(());
        }
        let slack = tolerance
            * values
                .iter()
                .fold(0.0, |largest, value| value.abs().max(largest));
        let words = bytes.as_chunks().0;
        for (number, &wanted) in values.iter().enumerate() {
            let at = places.as_ref().map_or(number, |places| places[number]);
            let found = if is_integer {
                i32::from_ne_bytes(words[at]) as f32
            } else {
                f32::from_ne_bytes(words[at])
            };
            if found.is_nan() || (found - wanted).abs() > slack {
                return Err(format!(
                    "element {at} of {output:?} is {found} instead of {wanted}"
                ));
            }
        }
        Ok(())
    }
}

impl Argument {
    /// Its type in the plain nest.
    pub fn ty(&self) -> String {
        match self {
            Self::Index(_) => "index".into(),
            Self::Float(_) => "f32".into(),
            Self::Array(array) => format!("memref<{}>", array.dynamic_shape()),
        }
    }

    pub fn floats(shape: &[usize], values: &[f32]) -> Self {
        Self::Array(Array {
            shape: shape.into(),
            element: "f32",
            bytes: bytemuck::cast_slice(values).into(),
        })
    }

    pub fn integers(values: &[u32]) -> Self {
        Self::Array(Array {
            shape: vec![values.len()],
            element: "i32",
            bytes: bytemuck::cast_slice(values).into(),
        })
    }
}

impl Array {
    /// Such as `4x8xf32`.
    pub fn static_shape(&self) -> String {
        self.shape
            .iter()
            .map(|size| format!("{size}x"))
            .collect::<String>()
            + self.element
    }

    /// Such as `?x?xf32`.
    pub fn dynamic_shape(&self) -> String {
        "?x".repeat(self.shape.len()) + self.element
    }
}

impl Expected {
    pub fn array(number: usize, values: impl IntoIterator<Item = f32>) -> Self {
        Self {
            output: Output::Array(number),
            values: values.into_iter().collect(),
            places: None,
            tolerance: 0.0,
        }
    }

    pub fn result(value: f32) -> Self {
        Self {
            output: Output::Result,
            ..Self::array(0, [value])
        }
    }

    /// Of a matrix that is dear to compute: its last row and column, and random places in every row
    /// and column.
    pub fn sample(
        number: usize,
        [rows, columns]: [usize; 2],
        element: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let by_row = (0..rows).flat_map(|i| [(i, columns - 1), (i, fastrand::usize(..columns))]);
        let by_column = (0..columns).flat_map(|j| [(rows - 1, j), (fastrand::usize(..rows), j)]);
        let (places, values): (_, Vec<_>) = by_row
            .chain(by_column)
            .map(|(i, j)| (i * columns + j, element(i, j)))
            .unzip();
        Self {
            places: Some(places),
            ..Self::array(number, values)
        }
    }

    pub fn within(self, tolerance: f32) -> Self {
        Self { tolerance, ..self }
    }
}
