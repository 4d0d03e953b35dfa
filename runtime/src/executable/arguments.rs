//! The arguments of an offload or kernel, checked against their types and allocations.

use std::ops::Range;

use gangplank_abi::{ArgumentType, BufferType, Input, Offload, ScalarType};

use super::view::{View, valid_ranges};
use crate::device::DeviceBuffer;
use crate::error::{Error, Result};
use crate::memory::{BufferId, Memory};

#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// Its bits; those beyond the type's width are ignored.
    Scalar(u64),
    Buffer(View<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Buffer(BufferId),
    Scratch(DeviceBuffer),
}

#[derive(Clone)]
pub(super) struct CheckedView {
    pub storage: Storage,
    pub storage_bytes: u64,
    /// The bytes of the storage that the view reaches.
    pub span: Range<u64>,
    pub element_bytes: u32,
    pub offset: i64,
    /// In [`Arguments::dimensions`].
    dimensions: Range<usize>,
}

enum Checked {
    Scalar(i64),
    View(CheckedView),
}

#[derive(Clone)]
struct Dimension {
    size: i32,
    stride: i32,
    valid: Range<i32>,
    origin: i64,
}

#[derive(Default)]
pub(super) struct Arguments {
    values: Vec<Checked>,
    dimensions: Vec<Dimension>,
}

impl Arguments {
    pub fn clear(&mut self) {
        self.values.clear();
        self.dimensions.clear();
    }

    /// Replaces the contents with `arguments`.
    pub fn check<'a>(
        &mut self,
        offload: &Offload,
        arguments: impl IntoIterator<Item = Argument<'a>>,
        memory: &Memory,
    ) -> Result<()> {
        self.clear();
        let name = &offload.name;
        let expected = offload.arguments.len();
        let mut arguments = arguments.into_iter();
        for (number, (ty, argument)) in offload.arguments.iter().zip(&mut arguments).enumerate() {
            let pushed = match (ty, argument) {
                (ArgumentType::Scalar(ty), Argument::Scalar(bits)) => {
                    self.push_scalar(*ty, bits);
                    Ok(())
                }
                (ArgumentType::Buffer(ty), Argument::Buffer(view)) => {
                    self.push_view(ty, &view, memory)
                }
                (ArgumentType::Scalar(_), _) => Err("must be a scalar".into()),
                (ArgumentType::Buffer(_), _) => Err("must be a buffer".into()),
            };
            pushed.map_err(|problem| {
                Error::Argument(format!("argument {number} of `{name}` {problem}"))
            })?;
        }
        match self.values.len() + arguments.count() {
            given if given == expected => Ok(()),
            given => Err(Error::Argument(format!(
                "`{name}` takes {expected} arguments, but was given {given}"
            ))),
        }
    }

    fn push_view(&mut self, ty: &BufferType, view: &View, memory: &Memory) -> Result<(), String> {
        let View {
            buffer,
            offset,
            sizes,
            strides,
            origins,
        } = *view;
        let storage_bytes = memory.size(buffer).map_err(|_| "was already freed")?;
        let fits = |(&size, wanted): (&i64, &Option<u64>)| {
            size >= 0 && wanted.is_none_or(|wanted| wanted == size as u64)
        };
        if sizes.len() != ty.shape.len()
            || strides.len() != sizes.len()
            || !sizes.iter().zip(&ty.shape).all(fits)
        {
            let wanted: Vec<_> = ty
                .shape
                .iter()
                .map(|size| size.map_or("?".into(), |size| size.to_string()))
                .collect();
            return Err(format!(
                "has sizes {sizes:?} and strides {strides:?}, but its shape must be [{}]",
                wanted.join(", ")
            ));
        }
        let element_bytes = ty.element_bytes();
        let elements = (storage_bytes / u64::from(element_bytes)) as i64;
        let span = view
            .span()
            .and_then(|span| match span.start >= 0 && span.end <= elements {
                true => Some(span),
                false => (memory.present(buffer).is_some() && i32::try_from(offset).is_ok())
                    .then(|| span.start.clamp(0, elements)..span.end.clamp(0, elements)),
            });
        let span = span.ok_or_else(|| {
            format!(
                "(offset {offset}, sizes {sizes:?}, strides {strides:?}) reaches \
             outside its allocation of {elements} elements"
            )
        })?;
        let start = self.dimensions.len();
        let valid = memory
            .present(buffer)
            .map(|present| valid_ranges(view, element_bytes.into(), present));
        for (at, (&size, &stride)) in sizes.iter().zip(strides).enumerate() {
            // A stride that is never stepped along may be anything.
            let stride = i32::try_from(stride)
                .ok()
                .or((size == 1 || span.is_empty()).then_some(0));
            let (size, stride) = i32::try_from(size).ok().zip(stride).ok_or_else(|| {
                format!(
                    "has sizes {sizes:?} and strides {strides:?}, but none may be over {}",
                    i32::MAX
                )
            })?;
            let valid = valid.as_ref().map_or(0..size, |valid| {
                valid[at].start as i32..valid[at].end as i32
            });
            self.dimensions.push(Dimension {
                size,
                stride,
                valid,
                origin: origins.get(at).copied().unwrap_or(0),
            });
        }
        self.values.push(Checked::View(CheckedView {
            storage: Storage::Buffer(buffer),
            storage_bytes,
            offset: if span.is_empty() { 0 } else { offset },
            span: span.start as u64 * u64::from(element_bytes)
                ..span.end as u64 * u64::from(element_bytes),
            element_bytes,
            dimensions: start..self.dimensions.len(),
        }));
        Ok(())
    }

    pub fn push_scalar(&mut self, ty: ScalarType, bits: u64) {
        let width = if ty == ScalarType::I1 {
            1
        } else {
            8 * ty.bytes()
        };
        self.values
            .push(Checked::Scalar(ty.extend(bits & u64::MAX >> (64 - width))));
    }

    /// A one-dimensional view of all of `storage`.
    pub fn push_whole(&mut self, storage: Storage, bytes: u64, element_bytes: u32) {
        let whole = CheckedView {
            storage,
            storage_bytes: bytes,
            span: 0..bytes,
            element_bytes,
            offset: 0,
            dimensions: 0..0,
        };
        let size = (bytes / u64::from(element_bytes)) as i32;
        self.push_with_dimensions(
            whole,
            &[Dimension {
                size,
                stride: 1,
                valid: 0..size,
                origin: 0,
            }],
        );
    }

    pub fn push_from(&mut self, other: &Self, number: usize) {
        let view = other.view(number);
        self.push_with_dimensions(view.clone(), &other.dimensions[view.dimensions.clone()]);
    }

    fn push_with_dimensions(&mut self, view: CheckedView, dimensions: &[Dimension]) {
        let start = self.dimensions.len();
        self.dimensions.extend_from_slice(dimensions);
        self.values.push(Checked::View(CheckedView {
            dimensions: start..self.dimensions.len(),
            ..view
        }));
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn view(&self, number: usize) -> &CheckedView {
        self.as_view(number as u32)
            .expect("buffer arguments were checked when the program was loaded")
    }

    fn as_view(&self, number: u32) -> Option<&CheckedView> {
        if let Checked::View(view) = self.values.get(number as usize)? {
            Some(view)
        } else {
            None
        }
    }

    /// The inputs that the arguments decide. Offsets count from the allocation.
    pub fn input(&self, input: Input) -> Option<i64> {
        let dimension = |number, dimension| {
            self.dimensions[self.as_view(number)?.dimensions.clone()].get(dimension as usize)
        };
        match input {
            Input::Argument(number) => match self.values.get(number as usize)? {
                Checked::Scalar(value) => Some(*value),
                Checked::View(_) => None,
            },
            Input::Offset(number) => Some(self.as_view(number)?.offset),
            Input::Size(number, which) => Some(dimension(number, which)?.size.into()),
            Input::Stride(number, which) => Some(dimension(number, which)?.stride.into()),
            Input::FirstValid(number, which) => Some(dimension(number, which)?.valid.start.into()),
            Input::EndValid(number, which) => Some(dimension(number, which)?.valid.end.into()),
            Input::Origin(number, which) => Some(dimension(number, which)?.origin),
            Input::Overlap(one, other) => {
                let one = self.as_view(one)?;
                let other = self.as_view(other)?;
                let meet = one.span.start.max(other.span.start) < one.span.end.min(other.span.end);
                Some((one.storage == other.storage && meet).into())
            }
            Input::Grid(_) | Input::Block(_) | Input::FirstBlock(_) => None,
        }
    }
}
