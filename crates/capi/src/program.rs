//! `gangplank_program`, and launching its offloads.

use std::ffi::{CString, c_char, c_void};
use std::sync::OnceLock;

use gangplank_runtime::raw::{RawBuffer, raw_launch};
use gangplank_runtime::{Error, Function, Program, Result};

use crate::device::NamedDevice;
use crate::pointer::{self, Handle, NewHandle, required};
use crate::scalar::Scalar;
use crate::status::{Status, c_string, guard};

const LOAD_UNTRUSTED: u32 = 1;
const LOAD_BORROWED: u32 = 2;

pub struct NamedProgram {
    pub program: Program,
    functions: OnceLock<Vec<[CString; 2]>>,
}

impl NamedProgram {
    /// The name and the signature of each function.
    pub fn functions(&self) -> &[[CString; 2]] {
        self.functions.get_or_init(|| {
            let describe = |it: Function| [c_string(it.name()), c_string(&it.signature())];
            self.program.functions().map(describe).collect()
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_program_load(
    device: Handle<NamedDevice>,
    bundle: *const c_void,
    size: usize,
    flags: u32,
    program: NewHandle<NamedProgram>,
) -> Status {
    pointer::create(program, "program", || {
        let device = &required(device, "device")?.device;
        // SAFETY: the crate's contract. The slice outlives this call only under `LOAD_BORROWED`,
        // with which the caller promises that the bytes do.
        let bundle: &'static [u8] = unsafe { pointer::slice(bundle.cast(), size, "bundle") }?;
        let program = match flags {
            0 => device.load(bundle),
            LOAD_BORROWED => device.load_owned(bundle),
            _ if flags & !LOAD_BORROWED == LOAD_UNTRUSTED => device.load_untrusted(bundle),
            _ => Err(Error::Argument(format!(
                "this release does not know the flags {flags:#x}"
            ))),
        };
        Ok(NamedProgram {
            program: program?,
            functions: OnceLock::new(),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_program_free(program: Option<Box<NamedProgram>>) {
    pointer::free(program);
}

#[repr(C)]
pub struct Argument<'a> {
    pub scalar: Scalar,
    pub buffer: Handle<'a, RawBuffer>,
    pub rank: usize,
    pub sizes: *const usize,
    pub strides: *const isize,
    pub offset: usize,
}

impl<'a> Argument<'a> {
    pub unsafe fn convert(&self) -> Result<gangplank_runtime::Argument<'a>> {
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
    program: Handle<NamedProgram>,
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
            &required(program, "program")?.program,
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
