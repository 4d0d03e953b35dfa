//! Calling functions and launching offloads, by name.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gangplank_abi::host::{Export, HostCode, Role};
use gangplank_abi::{ArgumentType, Offload, ScalarType};
use smallvec::SmallVec;

use super::argument::Checked;
use super::call::{Caller, Instance, Returned, check_arguments};
use super::device::State;
use super::scalar::stands_for;
use super::{Argument, Device, Input, Outputs, RawBuffer, RawOutput, Scalar};
use crate::device::Printed;
use crate::error::{Error, Result};
use crate::executable::{Executable, OffloadId};
use crate::host::Machine;

/// How many names a message lists.
const MAX_LISTED: usize = 20;
const MAX_UNTRUSTED_BYTES: u64 = 4 << 30;

/// A bundle's code for one device, from [`Device::load`]. A kernel's pipeline is made when it is
/// first launched.
///
/// Its globals last as long as it does, and stay on the device once a kernel has used them.
pub struct Program {
    device: Device,
    /// A bundle of version 1 has none.
    code: Option<HostCode>,
    /// It is locked before the device is.
    instance: Mutex<Instance>,
}

/// A function that [`Program::call`] can call. It displays as its name and its signature.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    code: &'a HostCode,
    export: &'a Export,
}

impl<'a> Function<'a> {
    /// Without the `@`.
    pub fn name(self) -> &'a str {
        &self.export.name
    }

    /// Its type as MLIR writes it, such as `(index, memref<?xf32>) -> f32`.
    pub fn signature(self) -> String {
        self.code.signature(self.export)
    }

    /// Whether it may write the argument of this number.
    pub fn writes(self, argument: usize) -> bool {
        let parameter = self.export.parameters.get(argument);
        parameter.is_some_and(|parameter| parameter.is_written)
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name(), self.signature())
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Program {
    pub(super) fn new(
        device: Device,
        executable: Executable,
        mut code: Option<HostCode>,
        is_untrusted: bool,
    ) -> Self {
        let mut machine = Machine::new(None, Some(executable));
        if let Some(code) = &mut code {
            machine.define_globals(&std::mem::take(&mut code.globals));
        }
        if is_untrusted {
            machine.max_allocated_bytes = MAX_UNTRUSTED_BYTES;
        }
        let instance = Instance {
            machine,
            is_constructed: false,
        };
        Self {
            device,
            code,
            instance: Mutex::new(instance),
        }
    }

    /// The program's public functions, in the order of its text.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let code = self.code.iter();
        code.flat_map(|code| code.public().map(move |export| Function { code, export }))
    }

    /// Runs a function, with its loops, branches, calls and launches.
    ///
    /// It waits for the device only where the host needs a value: for a reduction, for printing, or
    /// to update a `&mut` array. Otherwise the launches join a batch, and a kernel that fails is
    /// reported by a later call. What the function allocates and doesn't return is freed.
    ///
    /// ```
    /// # let device = gangplank_runtime::Device::open()?;
    /// # let program = device.load(include_bytes!("../../tests/version2.gpk"))?;
    /// let mut on_host = [1, 2, 3];
    /// program.call("double", [4usize.into(), (&mut on_host).into()])?;
    /// assert_eq!(on_host, [16, 32, 48]);
    ///
    /// let on_device = device.buffer(&on_host)?;
    /// let outputs = program.call("repeat", [(&on_device).into(), 2usize.into()])?;
    /// assert_eq!(outputs.sizes(0)?, [2, 3]);
    /// assert_eq!(outputs.read::<i32>(0)?, [16, 32, 48, 16, 32, 48]);
    /// # Ok::<(), gangplank_runtime::Error>(())
    /// ```
    pub fn call<'a>(
        &self,
        function: &str,
        inputs: impl IntoIterator<Item = Input<'a>>,
    ) -> Result<Outputs> {
        let mut inputs: Vec<_> = inputs.into_iter().collect();
        raw_call(self, function, &mut inputs, None).map(Outputs)
    }

    fn lock(&self) -> MutexGuard<'_, Instance> {
        self.instance.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Launches an offload, after checking the number, types, shapes and bounds of its arguments.
    ///
    /// An offload is named after its kernel, or after its function if it is all that the function
    /// does. `gangplank inspect` lists what it takes. That of a `gpu.func` takes three grid sizes and three block sizes before the kernel's
    /// own arguments.
    ///
    /// It waits only if the offload has results or prints, which goes to standard output. Otherwise
    /// the launch joins a batch, and a kernel that fails is reported by a later call.
    ///
    /// ```
    /// # let device = gangplank_runtime::Device::open()?;
    /// # let program = device.load(include_bytes!("../../tests/version1.gpk"))?;
    /// let counts = device.buffer(&[1, 2, 3])?;
    /// let error = program.launch("sum", &[(&counts).into()]).unwrap_err();
    /// let cause = "argument 0 of `sum` must be memref<?xf32>, but is a buffer of i32";
    /// assert_eq!(error.to_string(), cause);
    /// # Ok::<(), gangplank_runtime::Error>(())
    /// ```
    pub fn launch(&self, offload: &str, arguments: &[Argument]) -> Result<Results> {
        self.launch_for(offload, arguments, 0).map(Results)
    }

    fn launch_for(
        &self,
        offload: &str,
        arguments: &[Argument],
        least_results: usize,
    ) -> Result<RawResults> {
        let mut instance = self.lock();
        let executable = instance.machine.executable.as_mut();
        let executable = executable.expect("a program has kernels");
        let id = self.find_offload(offload, executable)?;
        let checked = self.check(executable.plan(id), arguments)?;
        let results = executable.plan(id).results.len();
        if results < least_results {
            return Err(Error::Argument(format!(
                "`{offload}` gives {results} results, not {least_results}"
            )));
        }
        let mut printed = Vec::new();
        let bits = self.device.with(|state| {
            let bits =
                executable.launch(&mut state.memory, id, checked.iter().map(Checked::borrow));
            printed = state.memory.take_printed();
            bits
        });
        // What a kernel printed before it failed may say why.
        let printing = print(printed);
        let results = executable.plan(id).result_types().zip(bits?).collect();
        printing.map(|()| results)
    }

    fn check(&self, offload: &Offload, arguments: &[Argument]) -> Result<SmallVec<[Checked; 8]>> {
        let Offload {
            name,
            arguments: types,
            ..
        } = offload;
        if arguments.len() != types.len() {
            let types = types
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(", ");
            return Err(Error::Argument(format!(
                "`{name}` takes ({types}), but was given {} arguments",
                arguments.len()
            )));
        }
        let check = |(number, (argument, ty)): (usize, (&Argument, _))| {
            let refuse = |given| {
                Error::Argument(format!(
                    "argument {number} of `{name}` must be {ty}, but is {given}"
                ))
            };
            argument.check(ty, &self.device).map_err(refuse)
        };
        arguments.iter().zip(types).enumerate().map(check).collect()
    }
}

/// The type and the bits of each result.
type RawResults = SmallVec<[(ScalarType, u64); 4]>;

/// Launches only if the offload has that many results.
pub fn raw_launch(
    program: &Program,
    offload: &str,
    arguments: &[Argument],
    least_results: usize,
) -> Result<RawResults> {
    program.launch_for(offload, arguments, least_results)
}

/// Without a `caller`, the program prints to standard output and runs to its end.
pub fn raw_call(
    program: &Program,
    function: &str,
    inputs: &mut [Input],
    caller: Option<Caller>,
) -> Result<Vec<RawOutput>> {
    let Function { code, export } = program.function(function)?;
    let checked = check_arguments(code, export, inputs, &program.device)?;
    let mut caller = match caller {
        Some(Caller {
            output,
            has_given_up,
        }) => Caller {
            output,
            has_given_up,
        },
        None => Caller {
            output: &mut StandardOutput,
            has_given_up: &|| false,
        },
    };
    let mut instance = program.lock();
    let returned = program.device.with(|state| {
        instance.with_device(&mut state.memory, |instance, application| {
            instance.call(code, export, (inputs, &checked), application, &mut caller)
        })
    });
    drop(instance);
    let _ = caller.output.flush();
    let to_output = |result| match result {
        Returned::Scalar(ty, bits) => Ok(RawOutput::Scalar(ty, bits)),
        Returned::Array {
            buffer,
            element,
            len,
            sizes,
        } => RawBuffer::own(&program.device, buffer, element, len)
            .map(|buffer| RawOutput::Array(buffer, sizes)),
    };
    returned?.into_iter().map(to_output).collect()
}

/// The code and the export of a function that can be called.
pub fn host_code<'a>(program: &'a Program, function: &str) -> Result<(&'a HostCode, &'a Export)> {
    program.function(function).map(|it| (it.code, it.export))
}

/// The type of each argument of an offload, with whether kernels may write it, and of each result.
type OffloadTypes = (Vec<(ArgumentType, bool)>, Vec<ScalarType>);

pub fn offload_types(program: &Program, offload: &str) -> Result<OffloadTypes> {
    let mut instance = program.lock();
    let executable = instance.machine.executable.as_mut();
    let executable = executable.expect("a program has kernels");
    let id = program.find_offload(offload, executable)?;
    let written = executable.written(id);
    let plan = executable.plan(id);
    let arguments = (0..).zip(&plan.arguments);
    let arguments = arguments.map(|(number, ty)| (ty.clone(), written.contains(&number)));
    Ok((arguments.collect(), plan.result_types().collect()))
}

impl Program {
    fn function(&self, wanted: &str) -> Result<Function<'_>> {
        if self.code.is_none() {
            return Err(Error::Argument(format!(
                "the bundle has offloads but no functions, so `{wanted}` can't be called\n\
                 help: compile it again with this release"
            )));
        }
        self.functions()
            .find(|it| it.name() == wanted)
            .ok_or_else(|| {
                let names = listed(self.functions().map(Function::name).collect());
                Error::Argument(format!(
                    "the bundle has no function `{wanted}`; its functions are [{names}]"
                ))
            })
    }

    fn find_offload(&self, name: &str, executable: &mut Executable) -> Result<OffloadId> {
        if let Some(loaded) = executable.offload(name) {
            return Ok(loaded);
        }
        let find = |state: &mut State| executable.find(name, state.memory.device_mut()?);
        let found = self.device.with(find)?;
        found.ok_or_else(|| self.no_such_offload(name, executable))
    }

    fn no_such_offload(&self, wanted: &str, executable: &Executable) -> Error {
        let names = listed(executable.names());
        let mut message =
            format!("the bundle has no offload `{wanted}`; its offloads are [{names}]");
        if self.function(wanted).is_ok() {
            message += &format!("\nhelp: `{wanted}` does more than one launch does, so `call` it");
        }
        Error::Argument(message)
    }
}

fn listed(mut names: Vec<&str>) -> String {
    if names.len() > MAX_LISTED {
        names.truncate(MAX_LISTED);
        names.push("...");
    }
    names.join(", ")
}

/// As with C's `printf`, output that nobody reads is no failure.
struct StandardOutput;

impl Write for StandardOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = io::stdout().write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn print(records: Vec<Printed>) -> Result<()> {
    for record in records {
        let _ = StandardOutput.write_all(&record.text().map_err(Error::Malformed)?);
    }
    Ok(())
}

impl Drop for Program {
    fn drop(&mut self) {
        let Some(code) = &self.code else { return };
        let mut instance = self.lock();
        let mut caller = Caller {
            output: &mut StandardOutput,
            has_given_up: &|| false,
        };
        // The memory of a device that has failed goes with its last handle.
        let _ = self.device.with(|state| {
            instance.with_device(&mut state.memory, |instance, _| {
                let ended = match instance.is_constructed {
                    true => instance.run_all(code, Role::Destructor, &mut caller),
                    false => Ok(()),
                };
                instance.machine.memory.clear();
                ended
            })
        });
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}

/// The scalars that an offload gave, such as the outcome of a reduction.
#[derive(Clone, Debug)]
pub struct Results(RawResults);

impl Results {
    /// The result with this number, if it is a `T`.
    pub fn get<T: Scalar>(&self, number: usize) -> Result<T> {
        match self.0.get(number) {
            Some(&(ty, bits)) if stands_for(T::TYPE, ty) => Ok(T::from_word(bits)),
            Some((ty, _)) => Err(Error::Argument(format!(
                "result {number} is {ty}, not {}",
                T::TYPE
            ))),
            None => Err(Error::Argument(format!(
                "there is no result {number}: the offload gave {}",
                self.0.len()
            ))),
        }
    }
}
