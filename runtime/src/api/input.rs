//! What an application gives a function: anything that a launch takes, or its own arrays.

use bytemuck::Pod;
use gangplank_abi::ScalarType;

use super::argument::Shape;
use super::{Argument, Buffer, Scalar};

/// One argument of [`Program::call`](crate::Program::call). `.into()` makes it of a [`Scalar`], a
/// [`&Buffer`](Buffer), an [`Argument`], or a slice, array or `Vec` on the host.
///
/// The host's elements are copied in for the call. If the function may write them, the reference
/// must be `&mut`, and they are copied back.
#[derive(Debug)]
pub struct Input<'a>(pub(super) Given<'a>);

#[derive(Debug)]
pub(super) enum Given<'a> {
    Argument(Argument<'a>),
    Host(ScalarType, HostBytes<'a>, Shape),
    /// The host's array that an earlier argument gave.
    Again(usize, Shape),
}

#[derive(Debug)]
pub(super) enum HostBytes<'a> {
    Shared(&'a [u8]),
    Mutable(&'a mut [u8]),
}

impl HostBytes<'_> {
    pub fn get(&self) -> &[u8] {
        match self {
            Self::Shared(bytes) => bytes,
            Self::Mutable(bytes) => bytes,
        }
    }
}

impl Input<'_> {
    /// Gives a whole array or buffer its row-major sizes. They are needed only where its length
    /// doesn't decide them.
    #[must_use]
    pub fn shaped(mut self, sizes: &[usize]) -> Self {
        match &mut self.0 {
            Given::Argument(argument) => argument.reshape(Shape::whole(sizes)),
            Given::Host(_, _, shape) | Given::Again(_, shape) => *shape = Shape::whole(sizes),
        }
        self
    }
}

/// For callers whose types are known only at run time, and whose arrays may be the same one.
pub mod raw_input {
    use super::{Given, HostBytes, Input, ScalarType, Shape};

    pub fn shared(element: ScalarType, bytes: &[u8]) -> Input<'_> {
        Input(Given::Host(
            element,
            HostBytes::Shared(bytes),
            Shape::Inferred,
        ))
    }

    pub fn mutable(element: ScalarType, bytes: &mut [u8]) -> Input<'_> {
        Input(Given::Host(
            element,
            HostBytes::Mutable(bytes),
            Shape::Inferred,
        ))
    }

    /// The host's array that the earlier argument of this number is.
    pub fn again(earlier: usize) -> Input<'static> {
        Input(Given::Again(earlier, Shape::Inferred))
    }
}

impl<'a> From<Argument<'a>> for Input<'a> {
    fn from(argument: Argument<'a>) -> Self {
        Self(Given::Argument(argument))
    }
}

impl<T: Scalar> From<T> for Input<'_> {
    fn from(value: T) -> Self {
        Argument::from(value).into()
    }
}

impl<'a, T> From<&'a Buffer<T>> for Input<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Argument::from(buffer).into()
    }
}

macro_rules! host_arrays {
    ($($array:ty $(where $length:ident)?),*) => {$(
        impl<'a, T: Scalar + Pod $(, const $length: usize)?> From<&'a $array> for Input<'a> {
            fn from(values: &'a $array) -> Self {
                raw_input::shared(T::TYPE, bytemuck::cast_slice(&values[..]))
            }
        }

        impl<'a, T: Scalar + Pod $(, const $length: usize)?> From<&'a mut $array> for Input<'a> {
            fn from(values: &'a mut $array) -> Self {
                raw_input::mutable(T::TYPE, bytemuck::cast_slice_mut(&mut values[..]))
            }
        }
    )*};
}
host_arrays!([T], Vec<T>, [T; N] where N);
