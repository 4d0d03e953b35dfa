//! `gangplank_program`, and launching its offloads.

use std::ffi::{c_char, c_void};

use gangplank_runtime::raw::{RawBuffer, raw_launch};
use gangplank_runtime::{Error, Program, Result};

use crate::device::NamedDevice;
use crate::pointer::{self, Handle, NewHandle, required};
use crate::scalar::Scalar;
use crate::status::{Status, guard};

const LOAD_UNTRUSTED: u32 = 1;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_program_load(
    device: Handle<NamedDevice>,
    bundle: *const c_void,
    size: usize,
    flags: u32,
    program: NewHandle<Program>,
) -> Status {
    pointer::create(program, "program", || {
        let device = &required(device, "device")?.device;
        // SAFETY: the crate's contract.
        let bundle = unsafe { pointer::slice(bundle.cast(), size, "bundle") }?;
        match flags {
            0 => device.load(bundle),
            LOAD_UNTRUSTED => device.load_untrusted(bundle),
            _ => Err(Error::Argument(format!(
                "this release does not know the flags {flags:#x}"
            ))),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_program_free(program: Option<Box<Program>>) {
    pointer::free(program);
}

#[repr(C)]
pub struct Argument<'a> {
    scalar: Scalar,
    buffer: Handle<'a, RawBuffer>,
    rank: usize,
    sizes: *const usize,
    strides: *const isize,
    offset: usize,
}

impl Argument<'_> {
    unsafe fn convert(&self) -> Result<gangplank_runtime::Argument<'_>> {
        let Some(buffer) = self.buffer else {
            // SAFETY: the crate's contract, here and below.
            return unsafe { self.scalar.to_argument() };
        };
        // SAFETY: as above.
        let sizes = unsafe { pointer::slice(self.sizes, self.rank, "sizes") }?;
        match (self.sizes.is_null(), self.strides.is_null(), self.offset) {
            (true, true, 0) => Ok(buffer.whole()),
            (false, true, 0) => Ok(buffer.shaped(sizes)),
            // SAFETY: as above.
            _ => Ok(buffer.view(self.offset, sizes, unsafe {
                pointer::slice(self.strides, self.rank, "strides")
            }?)),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_launch(
    program: Handle<Program>,
    offload: *const c_char,
    arguments: *const Argument,
    argument_count: usize,
    results: *mut Scalar,
    result_count: usize,
) -> Status {
    guard(|| {
        // SAFETY: the crate's contract.
        let (offload, arguments) = unsafe {
            (
                pointer::text(offload, "offload")?,
                pointer::slice(arguments, argument_count, "arguments")?,
            )
        };
        let convert = |(number, argument): (usize, _)| {
            // SAFETY: the crate's contract.
            unsafe { Argument::convert(argument) }.map_err(|error| {
                Error::Argument(format!("in argument {number} of `{offload}`, {error}"))
            })
        };
        let arguments = arguments
            .iter()
            .enumerate()
            .map(convert)
            .collect::<Result<Vec<_>>>()?;
        let places = pointer::array(results, result_count, "results")?.cast::<Scalar>();
        let given = raw_launch(
            required(program, "program")?,
            offload,
            &arguments,
            result_count,
        )?;
        for (number, &(ty, bits)) in given.iter().take(result_count).enumerate() {
            // SAFETY: the crate's contract gives room for `result_count`.
            unsafe { places.add(number).write(Scalar::new(ty, bits)) };
        }
        Ok(())
    })
}
