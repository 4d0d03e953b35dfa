//! C's pointers as Rust's references. Each function refuses null, and relies on the crate's
//! contract for the rest.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use gangplank_runtime::{Error, Result};

use crate::status::{Status, guard};

/// A handle that a function only uses: `const T *`.
pub type Handle<'a, T> = Option<&'a T>;

/// Where a function stores a new handle: `T **`.
pub type NewHandle<'a, T> = Option<&'a mut std::mem::MaybeUninit<Option<Box<T>>>>;

pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::Argument(format!("`{name}` is null")))
}

/// Stores a handle to what `make` gives, or null.
pub fn create<T>(place: NewHandle<T>, name: &str, make: impl FnOnce() -> Result<T>) -> Status {
    guard(|| {
        let place = required(place, name)?.write(None);
        *place = Some(Box::new(make()?));
        Ok(())
    })
}

pub fn free<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

/// `count` items from `start`, which may be null if there are none.
pub fn array<T>(start: *const T, count: usize, name: &str) -> Result<NonNull<[T]>> {
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Error::Argument(format!(
            "`{name}` is given an impossible length"
        )));
    }
    let start = if count == 0 {
        NonNull::dangling()
    } else {
        required(NonNull::new(start.cast_mut()), name)?
    };
    Ok(NonNull::slice_from_raw_parts(start, count))
}

pub unsafe fn slice<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: it is not null, so the caller has promised that it is valid.
    Ok(unsafe { array(start, count, name)?.as_ref() })
}

pub unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<&'a str> {
    let start = required(NonNull::new(start.cast_mut()), name)?;
    // SAFETY: as above.
    unsafe { CStr::from_ptr(start.as_ptr()) }
        .to_str()
        .map_err(|_| Error::Argument(format!("`{name}` is not UTF-8")))
}
