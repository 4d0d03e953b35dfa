//! Calling a program's functions, and listing them.

use std::ffi::{c_char, c_void};
use std::ops::Range;

use gangplank_abi::ScalarType;
use gangplank_runtime::raw::{RawBuffer, RawOutput, host_code, raw_call, raw_input};
use gangplank_runtime::{Error, Result};

use crate::pointer::{self, Handle, required};
use crate::program::{Argument, NamedProgram};
use crate::scalar::{Scalar, scalar_type, type_number};
use crate::status::{Status, guard};

const MAX_RANK: usize = 16;

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_function_count(program: Handle<NamedProgram>) -> usize {
    program.map_or(0, |program| program.functions().len())
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_function_name(
    program: Handle<NamedProgram>,
    number: usize,
) -> *const c_char {
    let function = program.and_then(|program| program.functions().get(number));
    function.map_or(std::ptr::null(), |[name, _]| name.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn gangplank_function_signature(
    program: Handle<NamedProgram>,
    number: usize,
) -> *const c_char {
    let function = program.and_then(|program| program.functions().get(number));
    function.map_or(std::ptr::null(), |[_, signature]| signature.as_ptr())
}

#[repr(C)]
pub struct Input<'a> {
    scalar: Scalar,
    buffer: Handle<'a, RawBuffer>,
    ty: i32,
    count: usize,
    values: *const c_void,
    updated: *mut c_void,
    rank: usize,
    sizes: *const usize,
    strides: *const isize,
    offset: usize,
}

#[repr(C)]
pub struct Output {
    scalar: Scalar,
    buffer: Option<Box<RawBuffer>>,
    count: usize,
    rank: usize,
    sizes: [usize; MAX_RANK],
}

/// An array of the caller's, before any reference to it is made.
struct HostArray {
    element: ScalarType,
    start: *const u8,
    bytes: usize,
    is_updated: bool,
}

impl HostArray {
    fn addresses(&self) -> Range<usize> {
        self.start.addr()..self.start.addr().saturating_add(self.bytes)
    }
}

impl<'a> Input<'a> {
    fn host_array(&self) -> Result<Option<HostArray>> {
        let is_updated = !self.updated.is_null();
        if self.ty == 0 && self.values.is_null() && !is_updated {
            return Ok(None);
        }
        if self.buffer.is_some() || is_updated && !self.values.is_null() {
            let problem = "more than one of `buffer`, `values` and `updated` is set";
            return Err(Error::Argument(problem.into()));
        }
        if !self.strides.is_null() || self.offset != 0 {
            let problem = "an array on the host is row-major, so it takes no strides or offset";
            return Err(Error::Argument(problem.into()));
        }
        let element = scalar_type(self.ty)?;
        let start = if is_updated {
            self.updated
        } else {
            self.values
        };
        let bytes = self.count.saturating_mul(element.bytes() as usize);
        pointer::array(start.cast::<u8>(), bytes, "values")?;
        Ok(Some(HostArray {
            element,
            start: start.cast(),
            bytes,
            // An empty array may be null, and can be written as well as any.
            is_updated: is_updated || bytes == 0,
        }))
    }

    /// `arrays` is in step with the inputs, of which this is number `number`.
    unsafe fn convert(
        &self,
        number: usize,
        arrays: &[Option<HostArray>],
    ) -> Result<gangplank_runtime::Input<'a>> {
        let Some(own) = &arrays[number] else {
            let argument = Argument {
                scalar: self.scalar,
                buffer: self.buffer,
                rank: self.rank,
                sizes: self.sizes,
                strides: self.strides,
                offset: self.offset,
            };
            // SAFETY: the crate's contract.
            return unsafe { argument.convert() }.map(Into::into);
        };
        let input = match aliases(own, arrays)?[..] {
            [(first, _), ..] if first < number => raw_input::again(first),
            ref same => match same.iter().find(|(_, it)| it.is_updated) {
                // SAFETY: the crate's contract, and no other input becomes a reference to these
                // bytes.
                Some((_, updated)) => raw_input::mutable(own.element, unsafe {
                    pointer::array(updated.start, own.bytes, "updated")?.as_mut()
                }),
                // SAFETY: the crate's contract.
                None => raw_input::shared(own.element, unsafe {
                    pointer::slice(own.start, own.bytes, "values")?
                }),
            },
        };
        if self.sizes.is_null() && self.rank == 0 {
            return Ok(input);
        }
        // SAFETY: the crate's contract.
        Ok(input.shaped(unsafe { pointer::slice(self.sizes, self.rank, "sizes") }?))
    }
}

/// The inputs that are the very array `own`, with their numbers. Each array is copied by itself, so
/// an update would not show in one that only overlaps it.
fn aliases<'a>(
    own: &HostArray,
    arrays: &'a [Option<HostArray>],
) -> Result<Vec<(usize, &'a HostArray)>> {
    let mut same = Vec::new();
    for (number, other) in arrays.iter().enumerate() {
        let Some(other) = other else { continue };
        let [ours, theirs] = [own.addresses(), other.addresses()];
        if ours == theirs && own.element == other.element {
            same.push((number, other));
        } else if ours.start.max(theirs.start) < ours.end.min(theirs.end)
            && (own.is_updated || other.is_updated)
        {
            return Err(Error::Argument(format!(
                "the array overlaps that of argument {number}, and one of them is updated"
            )));
        }
    }
    Ok(same)
}

impl Output {
    fn new(result: RawOutput) -> Self {
        let mut output = Self {
            scalar: Scalar::new(ScalarType::I64, 0),
            buffer: None,
            count: 0,
            rank: 0,
            sizes: [0; MAX_RANK],
        };
        match result {
            RawOutput::Scalar(ty, bits) => output.scalar = Scalar::new(ty, bits),
            RawOutput::Array(buffer, sizes) => {
                output.scalar.ty = type_number(buffer.element());
                output.count = buffer.count();
                output.rank = sizes.len();
                output.sizes[..sizes.len()].copy_from_slice(&sizes);
                output.buffer = Some(Box::new(buffer));
            }
        }
        output
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gangplank_call(
    program: Handle<NamedProgram>,
    function: *const c_char,
    inputs: *const Input,
    input_count: usize,
    outputs: *mut Output,
    output_count: usize,
) -> Status {
    guard(|| {
        let program = &required(program, "program")?.program;
        // SAFETY: the crate's contract.
        let function = unsafe { pointer::text(function, "function") }?;
        // SAFETY: the crate's contract.
        let inputs = unsafe { pointer::slice(inputs, input_count, "inputs") }?;
        let places = pointer::array(outputs, output_count, "outputs")?.cast::<Output>();
        let (code, export) = host_code(program, function)?;
        let results = export.results.len();
        if results < output_count {
            let problem = format!("`{function}` gives {results} results, not {output_count}");
            return Err(Error::Argument(problem));
        }
        let types = code.result_types(export).take(output_count);
        let ranks = types.filter_map(|ty| ty.memref.as_ref()?.rank());
        if let Some(rank) = ranks.max().filter(|&rank| rank > MAX_RANK) {
            return Err(Error::OverLimit {
                what: format!("the rank of a result of `{function}`"),
                needed: rank as u64,
                limit: MAX_RANK as u64,
            });
        }

        let blame = |number: usize| {
            move |error| Error::Argument(format!("in argument {number} of `{function}`, {error}"))
        };
        let mut arrays = Vec::new();
        for (number, input) in inputs.iter().enumerate() {
            arrays.push(input.host_array().map_err(blame(number))?);
        }
        let mut converted = Vec::new();
        for (number, input) in inputs.iter().enumerate() {
            // SAFETY: the crate's contract.
            converted.push(unsafe { input.convert(number, &arrays) }.map_err(blame(number))?);
        }
        let results = raw_call(program, function, &mut converted, None)?;
        for (number, result) in results.into_iter().take(output_count).enumerate() {
            // SAFETY: the crate's contract gives room for `output_count`.
            unsafe { places.add(number).write(Output::new(result)) };
        }
        Ok(())
    })
}
