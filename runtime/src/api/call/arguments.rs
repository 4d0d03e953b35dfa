//! Checking a call's arguments against its function, and putting them into registers.

use gangplank_abi::host::{Export, HostCode, Layout, MemRefType, ValueType};
use gangplank_abi::scalar::truncate;
use gangplank_abi::{ArgumentType, BufferType};

use crate::api::Device;
use crate::api::argument::{self, Shape};
use crate::api::input::{Given, HostBytes, Input};
use crate::api::scalar::holds;
use crate::error::{Error, Result};
use crate::host::{Machine, MemRef, Outcome};
use crate::memory::{BufferId, Memory};

/// An argument that suits its parameter.
pub enum Checked {
    /// A scalar, a vector or a complex number.
    Words(Vec<u64>),
    /// A view of a buffer in the application's memory.
    Device(MemRef),
    /// The layout for the array that the input of this number has.
    Host(usize, MemRef),
}

pub fn check_arguments(
    code: &HostCode,
    export: &Export,
    inputs: &[Input],
    device: &Device,
) -> Result<Vec<Checked>> {
    let name = &export.name;
    if inputs.len() != export.parameters.len() {
        let types: Vec<_> = code.parameter_types(export).map(|it| &*it.text).collect();
        return Err(Error::Argument(format!(
            "`{name}` takes ({}), but was given {} arguments",
            types.join(", "),
            inputs.len()
        )));
    }
    let mut types = code
        .parameter_types(export)
        .chain(code.result_types(export));
    if let Some(ValueType { text, .. }) = types.find(|ty| ty.scalar.is_none()) {
        return Err(Error::Unsupported(format!(
            "`{name}` can't be called from outside, since no {text} can cross to it or from it"
        )));
    }
    let check = |(number, ty): (usize, &ValueType)| {
        let is_written = export.parameters[number].is_written;
        check_one(inputs, number, ty, is_written, device).map_err(|given| {
            let ty = &ty.text;
            Error::Argument(format!(
                "argument {number} of `{name}` must be {ty}, but is {given}"
            ))
        })
    };
    code.parameter_types(export)
        .enumerate()
        .map(check)
        .collect()
}

/// The error says what the argument is instead.
fn check_one(
    inputs: &[Input],
    number: usize,
    ty: &ValueType,
    is_written: bool,
    device: &Device,
) -> Result<Checked, String> {
    let (scalar, element) = ty.scalar.zip(ty.element()).expect("the type can cross");
    let (owner, shape) = match &inputs[number].0 {
        Given::Argument(argument) => {
            let declared = match &ty.memref {
                Some(memref) => ArgumentType::Buffer(buffer_type(ty, memref, argument.rank())),
                None if ty.is_scalar() => ArgumentType::Scalar(scalar),
                None => return Err("not an array of its scalars on the host".into()),
            };
            return Ok(match argument.check(&declared, device)? {
                argument::Checked::Scalar(bits) => {
                    Checked::Words(vec![truncate(bits, element.lane_bits)])
                }
                argument::Checked::Buffer(buffer, layout) => {
                    Checked::Device(with_stated_offset(layout.memref(buffer), ty))
                }
            });
        }
        Given::Host(_, _, shape) => (number, shape),
        Given::Again(earlier, shape) => (*earlier, shape),
    };
    let Some(Input(Given::Host(given, bytes, _))) = inputs[..=number].get(owner) else {
        return Err(format!("said to be argument {owner}, which is no array"));
    };
    if !holds(*given, scalar) || ty.is_scalar() {
        return Err(format!("an array of {given}"));
    }
    let len = bytes.get().len() / given.bytes() as usize;
    let Some(memref) = &ty.memref else {
        if len != ty.width() {
            return Err(format!("an array of {len} elements"));
        }
        let mut words = vec![0; len];
        element.decode_into(bytes.get(), &mut words);
        return Ok(Checked::Words(words));
    };
    if is_written && matches!(bytes, HostBytes::Shared(_)) {
        return Err("read-only, and the function may write it".into());
    }
    let row_major = BufferType {
        strides: None,
        ..buffer_type(ty, memref, shape.rank())
    };
    let sizes = Shape::layout(shape, "an array", len, &row_major)?.sizes;
    Ok(Checked::Host(owner, MemRef::laid_out(memref, &sizes)))
}

/// An unranked memref takes the rank that the argument has, which is 1 unless it has sizes.
fn buffer_type(ty: &ValueType, memref: &MemRefType, given_rank: Option<usize>) -> BufferType {
    let open = vec![None; given_rank.unwrap_or(1)];
    let shape = memref.shape.as_ref().unwrap_or(&open).iter();
    BufferType {
        element: ty.scalar.expect("the type can cross"),
        lanes: ty.lanes(),
        shape: shape.map(|size| size.map(|size| size as u64)).collect(),
        strides: match &memref.layout {
            Layout::Strided { strides, .. } => Some(strides.clone()),
            Layout::Unknown if memref.shape.is_none() => Some(open.clone()),
            Layout::RowMajor | Layout::Unknown => None,
        },
    }
}

/// The same view with the offset that its type states. The base makes up the difference.
fn with_stated_offset(view: MemRef, ty: &ValueType) -> MemRef {
    let offset = match ty.memref.as_ref().map(|memref| &memref.layout) {
        Some(Layout::Strided { offset, .. }) => offset.unwrap_or(view.offset),
        _ => 0,
    };
    let bytes = ty.element().map_or(0, |element| element.bytes()) as i64;
    MemRef {
        base: view.offset.wrapping_sub(offset).wrapping_mul(bytes),
        offset,
        ..view
    }
}

/// The memory that a call's arguments have in the machine.
#[derive(Default)]
pub struct Passed {
    /// Each lent buffer's name in the application's memory, and in the machine's.
    lent: Vec<(BufferId, BufferId)>,
    copies: Vec<Copied>,
}

/// The machine's copy of an array of the host's.
struct Copied {
    input: usize,
    memref: MemRef,
    element_bytes: u64,
    is_written: bool,
}

impl Passed {
    /// Gives the registers of the parameters.
    pub fn pass(
        &mut self,
        code: &HostCode,
        export: &Export,
        inputs: &[Input],
        checked: &[Checked],
        machine: &mut Machine,
        application: &mut Memory,
    ) -> Outcome<Vec<u64>> {
        let mut words = Vec::new();
        for (argument, parameter) in checked.iter().zip(&export.parameters) {
            let ty = &code.types[parameter.ty as usize];
            let memref = match argument {
                Checked::Words(own) => {
                    words.extend(own);
                    continue;
                }
                Checked::Device(view) => MemRef {
                    buffer: self.lend(view.buffer, machine, application)?,
                    ..view.clone()
                },
                Checked::Host(input, layout) => {
                    let new = Copied {
                        input: *input,
                        memref: layout.clone(),
                        element_bytes: ty.element().expect("the type can cross").bytes(),
                        is_written: parameter.is_written,
                    };
                    self.copy_in(new, inputs, machine)?
                }
            };
            let start = words.len();
            words.resize(start + ty.width(), 0);
            memref.store(&mut words[start..])?;
        }
        Ok(words)
    }

    /// A buffer that is given twice is lent once, so that launches see the arguments alias.
    fn lend(
        &mut self,
        theirs: BufferId,
        machine: &mut Machine,
        application: &mut Memory,
    ) -> Result<BufferId> {
        if let Some(&(_, ours)) = self.lent.iter().find(|pair| pair.0 == theirs) {
            return Ok(ours);
        }
        let ours = machine.memory.take_from(application, theirs)?;
        self.lent.push((theirs, ours));
        machine.borrowed.push(ours);
        machine.memory.settle_on_device(ours).map(|()| ours)
    }

    fn copy_in(
        &mut self,
        mut new: Copied,
        inputs: &[Input],
        machine: &mut Machine,
    ) -> Outcome<MemRef> {
        if let Some(earlier) = self.copies.iter_mut().find(|it| it.input == new.input) {
            earlier.is_written |= new.is_written;
            new.memref.buffer = earlier.memref.buffer;
            new.memref.base = earlier.memref.base;
            if new.memref == earlier.memref || new.memref.is_dense() && earlier.memref.is_dense() {
                return Ok(new.memref);
            }
            return Err("one array is given for two arguments whose layouts differ".into());
        }
        let Given::Host(_, bytes, _) = &inputs[new.input].0 else {
            unreachable!("it was checked to be an array")
        };
        let memory = &mut machine.memory;
        new.memref = new.memref.filled(bytes.get(), new.element_bytes, memory)?;
        let memref = new.memref.clone();
        machine.borrowed.push(memref.buffer);
        self.copies.push(new);
        Ok(memref)
    }

    /// Updates the host's arrays that the function may have written.
    pub fn copy_back(&self, inputs: &mut [Input], machine: &mut Machine) -> Outcome {
        for copy in self.copies.iter().filter(|copy| copy.is_written) {
            if let Given::Host(_, HostBytes::Mutable(bytes), _) = &mut inputs[copy.input].0 {
                let update = |new: &[u8]| bytes.copy_from_slice(new);
                (copy.memref).gather(copy.element_bytes, &mut machine.memory, update)?;
            }
        }
        Ok(())
    }

    /// Ends the loans and frees the copies, however the call went.
    pub fn give_back(self, machine: &mut Machine, application: &mut Memory) -> Result<()> {
        machine.borrowed.clear();
        let mut outcome = Ok(());
        for (theirs, ours) in self.lent {
            outcome = outcome.and(machine.memory.settle_on_device(ours));
            machine.memory.exchange(ours, application, theirs)?;
            machine.memory.free(ours)?;
        }
        for copy in self.copies.iter().rev() {
            outcome = outcome.and(machine.unmap(copy.memref.buffer));
            machine.memory.free(copy.memref.buffer)?;
        }
        outcome
    }
}
