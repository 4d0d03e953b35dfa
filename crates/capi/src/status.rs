//! Errors and panics as status codes.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use gangplank_runtime::{Error, Result};

#[repr(i32)]
pub enum Status {
    Ok = 0,
    Argument = 1,
    NoDevice = 2,
    Bundle = 3,
    Unsupported = 4,
    Limit = 5,
    Kernel = 6,
    Device = 7,
    Host = 8,
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of a function that C calls, so that nothing unwinds out of it.
pub fn guard(body: impl FnOnce() -> Result<()>) -> Status {
    let panicked = |_| {
        Err(Error::Device(
            "the runtime panicked, which is a bug in Gangplank".into(),
        ))
    };
    let Err(error) = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked) else {
        return Status::Ok;
    };
    // A thread that is ending, as in an `atexit` handler, has nowhere to keep it.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&error.to_string())));
    match error {
        Error::Argument(_) => Status::Argument,
        Error::NoSuchDevice { .. } => Status::NoDevice,
        Error::Bundle(_) | Error::Malformed(_) => Status::Bundle,
        Error::Unsupported(_) => Status::Unsupported,
        Error::OverLimit { .. } | Error::HostOutOfMemory(_) | Error::DeviceOutOfMemory => {
            Status::Limit
        }
        Error::Fault(_) => Status::Kernel,
        Error::Host(_) => Status::Host,
        _ => Status::Device,
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_last_error() -> *const c_char {
    LAST_ERROR
        .try_with(|last| last.borrow().as_ptr())
        .unwrap_or(c"".as_ptr())
}
