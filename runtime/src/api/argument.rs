//! Arguments as an application gives them, and their check against an offload's types.

use gangplank_abi::host::{Extents, row_major_strides};
use gangplank_abi::{ArgumentType, BufferType, ScalarType};

use super::scalar::{holds, stands_for};
use super::{Buffer, Device, RawBuffer, Scalar};
use crate::executable::{self, View};
use crate::host::MemRef;
use crate::memory::BufferId;

/// One argument of [`Program::launch`](crate::Program::launch): `.into()` makes it of a [`Scalar`]
/// or a [`&Buffer`](Buffer), as do [`Buffer::shaped`] and [`Buffer::view`].
#[derive(Clone, Debug)]
pub struct Argument<'a>(Given<'a>);

#[derive(Clone, Debug)]
enum Given<'a> {
    Scalar(ScalarType, u64),
    Buffer(&'a RawBuffer, Shape),
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    /// What the type and the length of the buffer leave no doubt of.
    Inferred,
    Whole(Extents),
    Part(Layout),
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    offset: i64,
    pub sizes: Extents,
    strides: Extents,
}

/// An argument that has the right type.
pub(super) enum Checked {
    Scalar(u64),
    Buffer(BufferId, Layout),
}

impl<T: Scalar> From<T> for Argument<'_> {
    fn from(value: T) -> Self {
        raw_scalar(T::TYPE, value.into_word())
    }
}

impl<'a, T> From<&'a Buffer<T>> for Argument<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.raw.whole()
    }
}

pub fn raw_scalar(ty: ScalarType, bits: u64) -> Argument<'static> {
    Argument(Given::Scalar(ty, bits))
}

impl RawBuffer {
    pub fn whole(&self) -> Argument<'_> {
        Argument(Given::Buffer(self, Shape::Inferred))
    }

    pub fn shaped(&self, sizes: &[usize]) -> Argument<'_> {
        Argument(Given::Buffer(self, Shape::whole(sizes)))
    }

    pub fn view(&self, offset: usize, sizes: &[usize], strides: &[isize]) -> Argument<'_> {
        let sizes = sizes.iter().copied().map(saturated).collect();
        let strides = strides.iter().map(|&stride| stride as i64).collect();
        Argument(Given::Buffer(
            self,
            Shape::Part(Layout {
                offset: saturated(offset),
                sizes,
                strides,
            }),
        ))
    }
}

/// What doesn't fit is out of bounds anyway.
fn saturated(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

impl Argument<'_> {
    /// That of the sizes which it was given.
    pub(super) fn rank(&self) -> Option<usize> {
        match &self.0 {
            Given::Buffer(_, shape) => shape.rank(),
            Given::Scalar(..) => None,
        }
    }

    /// A scalar has no shape, and stays as it is.
    pub(super) fn reshape(&mut self, new: Shape) {
        if let Given::Buffer(_, shape) = &mut self.0 {
            *shape = new;
        }
    }

    /// The error says what the argument is, where it is not a `declared`.
    pub(super) fn check(
        &self,
        declared: &ArgumentType,
        device: &Device,
    ) -> Result<Checked, String> {
        match (&self.0, declared) {
            (&Given::Scalar(given, bits), &ArgumentType::Scalar(ty)) if stands_for(given, ty) => {
                Ok(Checked::Scalar(bits))
            }
            (Given::Scalar(given, _), _) => Err(format!("a scalar {given}")),
            (Given::Buffer(buffer, _), _) if !buffer.allocation.device.is(device) => {
                Err("a buffer of another device".into())
            }
            (Given::Buffer(buffer, shape), ArgumentType::Buffer(ty))
                if holds(buffer.element, ty.element) =>
            {
                let layout = shape.layout("a buffer", buffer.len, ty)?;
                Ok(Checked::Buffer(buffer.allocation.id, layout))
            }
            (Given::Buffer(buffer, _), _) => Err(format!("a buffer of {}", buffer.element)),
        }
    }
}

impl Shape {
    pub fn whole(sizes: &[usize]) -> Self {
        Self::Whole(sizes.iter().copied().map(saturated).collect())
    }

    pub fn rank(&self) -> Option<usize> {
        match self {
            Self::Inferred => None,
            Self::Whole(sizes) | Self::Part(Layout { sizes, .. }) => Some(sizes.len()),
        }
    }

    /// For something of `len` scalars, which messages call `what`.
    pub fn layout(&self, what: &str, len: usize, ty: &BufferType) -> Result<Layout, String> {
        let len = saturated(len);
        let lanes = i64::from(ty.lanes);
        let sizes = match self {
            Self::Part(layout) => return layout.check(what, len, ty).map(|()| layout.clone()),
            Self::Whole(sizes) => sizes.clone(),
            Self::Inferred if ty.shape.iter().filter(|size| size.is_none()).count() > 1 => {
                return Err(format!("{what} without sizes"));
            }
            Self::Inferred => {
                let known = ty
                    .shape
                    .iter()
                    .flatten()
                    .map(|&size| saturated(size))
                    .fold(lanes, i64::saturating_mul);
                ty.shape
                    .iter()
                    .map(|size| size.map_or(len.checked_div(known).unwrap_or(0), saturated))
                    .collect()
            }
        };
        if sizes.iter().copied().fold(lanes, i64::saturating_mul) != len {
            let given = if let Self::Whole(_) = self {
                format!(" with sizes {sizes:?}")
            } else {
                String::new()
            };
            return Err(format!("{what} of {len} elements{given}"));
        }
        let layout = Layout {
            offset: 0,
            strides: row_major_strides(&sizes),
            sizes,
        };
        layout.check(what, len, ty).map(|()| layout)
    }
}

impl Layout {
    /// Kernels take the sizes and strides that the type knows for granted.
    fn check(&self, what: &str, len: i64, ty: &BufferType) -> Result<(), String> {
        let Self {
            offset,
            sizes,
            strides,
        } = self;
        let dense = row_major_strides(sizes);
        let suits = |dimension: usize| {
            let stride = ty
                .strides
                .as_ref()
                .map_or(Some(dense[dimension]), |known| *known.get(dimension)?);
            let is_stepped_along = sizes[dimension] > 1 && !sizes.contains(&0);
            ty.shape[dimension].is_none_or(|size| saturated(size) == sizes[dimension])
                && (!is_stepped_along || stride.is_none_or(|stride| stride == strides[dimension]))
        };
        if sizes.len() != ty.shape.len()
            || strides.len() != sizes.len()
            || !(0..sizes.len()).all(suits)
        {
            return Err(format!(
                "{what} with sizes {sizes:?} and strides {strides:?}"
            ));
        }
        let elements = len / i64::from(ty.lanes);
        match self
            .view(BufferId::from_bits(0))
            .span()
            .is_some_and(|span| span.start >= 0 && span.end <= elements)
        {
            true => Ok(()),
            false => Err(format!(
                "a view (offset {offset}, sizes {sizes:?}, strides {strides:?}) that leaves \
                 its {elements} elements"
            )),
        }
    }

    pub fn memref(self, buffer: BufferId) -> MemRef {
        MemRef {
            buffer,
            base: 0,
            offset: self.offset,
            sizes: self.sizes,
            strides: self.strides,
        }
    }

    fn view(&self, buffer: BufferId) -> View<'_> {
        View {
            buffer,
            offset: self.offset,
            sizes: &self.sizes,
            strides: &self.strides,
            origins: &[],
        }
    }
}

impl Checked {
    pub fn borrow(&self) -> executable::Argument<'_> {
        match self {
            Self::Scalar(bits) => executable::Argument::Scalar(*bits),
            Self::Buffer(buffer, layout) => executable::Argument::Buffer(layout.view(*buffer)),
        }
    }
}
