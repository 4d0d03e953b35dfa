//! One launch of a compute construct, from its first argument to the release of what it held.

mod checked;

use std::collections::hash_map::Entry;
use std::ops::Range;

use gangplank_abi::ArgumentType;
use gangplank_abi::bundle::Bundle;
use gangplank_runtime::Error;
use gangplank_runtime::raw::{Argument, BufferId, Choice, Results, View, load_bundle};

use crate::address::is_on_device;
use crate::association;
use crate::check;
use crate::clauses::{Array, Clauses};
use crate::device::tables::Table;
use crate::device::{Action, Device};
use crate::failure::Result;
use crate::host;
use crate::output::Output;

enum Given {
    Scalar(u64),
    /// The offset counts bytes until the launch, and then elements. So do the strides.
    Buffer {
        buffer: BufferId,
        offset: i64,
        dimensions: Range<usize>,
    },
}

/// Its lists are kept from one launch to the next, so that a launch allocates nothing.
#[derive(Default)]
pub struct Launch {
    bundle: u64,
    arguments: Vec<Given>,
    sizes: Vec<i64>,
    strides: Vec<i64>,
    origins: Vec<i64>,
    dimensions_taken: usize,
    pub results: Results,
    pub tables: Vec<Table>,
    /// Whether the arrays that it maps are [retained](crate::device::retained) afterwards.
    pub retains: bool,
    output: Output,
    held: Vec<Clauses>,
    spare: Vec<Clauses>,
    temporaries: Vec<u64>,
}

impl Launch {
    pub fn begin(&mut self, device: &mut Device, bundle: Range<u64>) -> Result {
        if check::is_on() {
            let problem = "this region was compiled without `--check`, and other files with it";
            return Err(problem.into());
        }
        self.start(device, bundle.start)?;
        if let Entry::Vacant(entry) = device.executables.entry(bundle.start) {
            let bundle = Bundle::read(host::bytes(bundle)).map_err(Error::from)?;
            let gpu = device.memory.device().expect("it is open");
            entry.insert(load_bundle(&bundle, gpu, Choice::default())?);
        }
        Ok(())
    }

    fn start(&mut self, device: &mut Device, bundle: u64) -> Result {
        self.bundle = bundle;
        self.tables.clear();
        device.trim_tables()
    }

    /// Enters the clauses, and takes them until the end.
    pub fn hold(&mut self, device: &mut Device, clauses: &mut Clauses) -> Result {
        device.hold(clauses, self.retains)?;
        let empty = self.spare.pop().unwrap_or_default();
        self.held.push(std::mem::replace(clauses, empty));
        Ok(())
    }

    pub fn allocate(&mut self, device: &mut Device, bytes: u64) -> Result<u64> {
        device
            .allocate(bytes)
            .inspect(|&address| self.temporaries.push(address))
    }

    pub fn snapshot(&mut self, device: &mut Device, array: &Array) -> Result<u64> {
        if array.is_empty() || is_on_device(array.first) {
            return device.required_address_of(array);
        }
        if array.is_assumed_size() {
            return Err("an assumed-size array can't be private".into());
        }
        let span = array.section().span();
        device.touch(span.clone(), false)?;
        let copy = self.allocate(device, span.end - span.start)?;
        device.upload(span.clone(), copy)?;
        Ok(copy + (array.first - span.start))
    }

    pub fn push_scalar(&mut self, bits: u64) {
        self.arguments.push(Given::Scalar(bits));
    }

    pub fn push_dimension(&mut self, extent: i64, byte_stride: i64, origin: i64) {
        self.sizes.push(extent);
        self.strides.push(byte_stride);
        self.origins.push(origin);
    }

    /// It has the dimensions that have been pushed since the last one.
    pub fn push_buffer(&mut self, device: &Device, address: u64) -> Result {
        let place = device.decode(address)?;
        let buffer = place.allocation;
        let offset = place.offset as i64;
        let dimensions =
            std::mem::replace(&mut self.dimensions_taken, self.sizes.len())..self.sizes.len();
        let rest = (device.memory.size(buffer)? as i64 - offset).max(0) as u64;
        // An assumed size reaches to the end of the buffer.
        for at in dimensions.clone() {
            if self.sizes[at] < 0 {
                self.sizes[at] = rest.div_ceil(self.strides[at].max(1) as u64) as i64;
            }
        }
        self.arguments.push(Given::Buffer {
            buffer,
            offset,
            dimensions,
        });
        Ok(())
    }

    pub fn run(&mut self, device: &mut Device, name: &str) -> Result {
        let executable = device
            .executables
            .get_mut(&self.bundle)
            .ok_or("a launch has no bundle")?;
        let offload = executable
            .find(name, device.memory.device().expect("it is open"))?
            .ok_or_else(|| format!("the program has no offload `{name}`"))?;
        self.count_in_elements(executable.argument_types(offload))?;
        let arguments = self.arguments.iter().map(|given| match *given {
            Given::Scalar(bits) => Argument::Scalar(bits),
            Given::Buffer {
                buffer,
                offset,
                ref dimensions,
            } => Argument::Buffer(View {
                buffer,
                offset,
                sizes: &self.sizes[dimensions.clone()],
                strides: &self.strides[dimensions.clone()],
                origins: &self.origins[dimensions.clone()],
            }),
        });
        let results = executable.launch(&mut device.memory, offload, arguments);
        // What a kernel printed before it failed may say why.
        for record in device.memory.take_printed() {
            self.carry_out(&record.text()?, device)?;
        }
        self.results = results?;
        self.clear_arguments();
        Ok(())
    }

    /// Does what a kernel could only record.
    fn carry_out(&mut self, record: &[u8], device: &mut Device) -> Result {
        match record.strip_prefix(association::MARK) {
            Some(numbers) => association::carry_out(numbers, device),
            None => self.output.add(record),
        }
    }

    fn clear_arguments(&mut self) {
        self.arguments.clear();
        self.sizes.clear();
        self.strides.clear();
        self.origins.clear();
        self.dimensions_taken = 0;
    }

    pub fn end(&mut self, device: &mut Device) -> Result {
        while let Some(mut clauses) = self.held.pop() {
            clauses.prepare_exit();
            device.perform(Action::Exit, &clauses)?;
            clauses.clear();
            self.spare.push(clauses);
        }
        // In reverse, so that the next launch gets the same buffers in the same order.
        self.temporaries
            .drain(..)
            .rev()
            .try_for_each(|address| device.free(address))
    }

    fn count_in_elements(&mut self, types: &[ArgumentType]) -> Result {
        for (given, ty) in self.arguments.iter_mut().zip(types) {
            let (
                Given::Buffer {
                    offset, dimensions, ..
                },
                ArgumentType::Buffer(ty),
            ) = (given, ty)
            else {
                continue;
            };
            let element = i64::from(ty.element_bytes());
            let sizes = &self.sizes[dimensions.clone()];
            let strides = self.strides[dimensions.clone()]
                .iter_mut()
                .zip(sizes.iter().map(|&size| size > 1));
            for (bytes, matters) in strides.chain([(offset, true)]) {
                if matters && *bytes % element != 0 && !sizes.contains(&0) {
                    let name = &ty.element;
                    return Err(format!(
                        "the device can't address an array of `{name}`: its offset or stride of \
                         {bytes} bytes is no multiple of {element}"
                    )
                    .into());
                }
                *bytes /= element;
            }
        }
        Ok(())
    }
}
