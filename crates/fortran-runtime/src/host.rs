//! The program's own memory and output. An address that comes here is one that the program vouches
//! for.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;
use std::ops::Range;

use gangplank_runtime::Error;

unsafe extern "C" {
    safe fn malloc(bytes: usize) -> *mut c_void;
    #[link_name = "free"]
    fn c_free(address: *mut c_void);
}

/// The address of a C string that lives as long as the program, or 0.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Text(u64);

impl Text {
    pub fn of(text: &'static CStr) -> Self {
        Self(text.as_ptr() as u64)
    }

    pub fn as_str(self) -> &'static str {
        if self.0 == 0 {
            return "";
        }
        // SAFETY: compiled code passes constants.
        let text = unsafe { CStr::from_ptr(self.0 as *const c_char) };
        text.to_str().unwrap_or_default()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The bytes must not be kept once the call from the program returns.
pub fn bytes<'a>(range: Range<u64>) -> &'a [u8] {
    if range.is_empty() {
        return &[];
    }
    // SAFETY: the program vouches for the range, and waits for us meanwhile.
    unsafe {
        std::slice::from_raw_parts(range.start as *const u8, (range.end - range.start) as usize)
    }
}

/// The range must not be empty, and nothing else of ours may show it meanwhile.
pub fn bytes_mut<'a>(range: Range<u64>) -> &'a mut [u8] {
    // SAFETY: the program vouches for the range, and waits for us meanwhile.
    unsafe {
        std::slice::from_raw_parts_mut(range.start as *mut u8, (range.end - range.start) as usize)
    }
}

pub fn write(address: u64, bytes: &[u8]) {
    copy(bytes.as_ptr() as u64, address, bytes.len() as u64);
}

/// The two ranges may overlap.
pub fn copy(from: u64, to: u64, length: u64) {
    // SAFETY: the program vouches for both ranges.
    unsafe { std::ptr::copy(from as *const u8, to as *mut u8, length as usize) };
}

pub fn fill(address: u64, length: u64, byte: u8) {
    // SAFETY: the program vouches for the range.
    unsafe { std::ptr::write_bytes(address as *mut u8, byte, length as usize) };
}

/// The integer of up to 8 bytes at `address`, zero-extended.
pub fn read(address: u64, length: u64) -> u64 {
    bytes(address..address + length)
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// Memory that `deallocate` can free.
pub fn allocate(bytes: u64) -> Result<u64, Error> {
    match malloc(bytes.max(1) as usize) as u64 {
        0 => Err(Error::HostOutOfMemory(bytes)),
        address => Ok(address),
    }
}

pub fn free(address: u64) {
    // SAFETY: the program vouches that it is 0 or came from `malloc`.
    unsafe { c_free(address as *mut c_void) };
}
