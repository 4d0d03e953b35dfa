//! Launching offloads by name.

use std::fmt;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use gangplank_abi::{Offload, ScalarType};
use smallvec::SmallVec;

use super::argument::Checked;
use super::scalar::stands_for;
use super::{Argument, Device, Scalar};
use crate::device::Printed;
use crate::error::{Error, Result};
use crate::executable::Executable;

/// How many offloads a message lists.
const MAX_LISTED: usize = 20;

/// A bundle's code for one device, from [`Device::load`]. A kernel's pipeline is made when it is
/// first launched.
pub struct Program {
    device: Device,
    executable: Mutex<Executable>,
}

impl Program {
    pub(super) fn new(device: Device, executable: Executable) -> Self {
        Self {
            device,
            executable: Mutex::new(executable),
        }
    }

    /// Launches an offload, after checking the number, types, shapes and bounds of its arguments.
    ///
    /// An offload is named after its function or kernel, and `gangplank inspect` lists what it
    /// takes. That of a `gpu.func` takes three grid sizes and three block sizes before the kernel's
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
        let mut executable = self
            .executable
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let id = executable
            .offload(offload)
            .ok_or_else(|| no_such_offload(offload, &executable))?;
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

fn no_such_offload(wanted: &str, executable: &Executable) -> Error {
    let mut names: Vec<&str> = executable
        .offloads()
        .map(|offload| offload.name.as_str())
        .collect();
    if names.len() > MAX_LISTED {
        names.truncate(MAX_LISTED);
        names.push("...");
    }
    Error::Argument(format!(
        "the bundle has no offload `{wanted}`; its offloads are [{}]",
        names.join(", ")
    ))
}

fn print(records: Vec<Printed>) -> Result<()> {
    for record in records {
        // As with C's `printf`, output that nobody reads is no failure.
        let _ = std::io::stdout().write_all(&record.text().map_err(Error::Malformed)?);
    }
    Ok(())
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
