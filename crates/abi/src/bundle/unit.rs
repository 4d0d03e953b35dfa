//! A bundle's device code, cut into *units*. A unit is one offload with its kernels, in every build.
//!
//! The builds of a kernel are much alike, so they compress well side by side. And an application
//! unpacks only the units that it launches, so loading a large bundle takes hardly longer than a
//! small one.

use std::io::Read;
use std::sync::Arc;

use flate2::bufread::DeflateDecoder;
use flate2::{Compress, Compression, FlushCompress, Status};
use serde::{Deserialize, Serialize};

use super::{Error, MAX_CODE_BYTES, parse_json};
use crate::{Kernel, Offload, Program, Target};

/// A unit before it is compressed.
#[derive(Serialize, Deserialize)]
pub(super) struct Unit<'a> {
    /// By [column](super::Build). One that has nothing of this name has `None`.
    pub columns: Vec<Option<Choice>>,
    /// Each is a [`Plan`] in JSON, to which a later release can add keys.
    #[serde(borrow)]
    pub plans: Vec<Bytes<'a>>,
    /// Each is a list of words. Most words of SPIR-V are small, so postcard halves its size.
    #[serde(borrow)]
    pub modules: Vec<Bytes<'a>>,
}

/// What one column takes of a unit.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Choice {
    pub plan: u32,
    /// The module of each variant of each kernel, in order.
    pub modules: Vec<u32>,
}

/// They are written in one piece, and not as a list of numbers.
#[derive(Deserialize)]
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// It is written from references and read into values. The kernels that no offload launches are a
/// unit without one.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan<K> {
    pub offload: Option<Offload>,
    pub kernels: Vec<K>,
}

/// A unit's entry in the index.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub offload: Option<String>,
    /// Where its compressed bytes end. They start where those of the one before end.
    pub end: u64,
}

/// From this many bytes on, the time to compress them is felt.
const MUCH_CODE: usize = 512 << 10;

/// Compresses units, one after another.
pub(super) struct Packer {
    pub packed: Vec<u8>,
    /// Its tables are larger than most units, so all units take turns with one.
    compressor: Compress,
}

impl Packer {
    /// The units will have about `code_bytes` of SPIR-V in all.
    pub fn new(code_bytes: usize) -> Self {
        // The careful search saves a fifth of the bytes, but takes a sixth as long as compiling them.
        let level = if code_bytes < MUCH_CODE { 5 } else { 1 };
        Self {
            packed: Vec::new(),
            compressor: Compress::new(Compression::new(level), false),
        }
    }

    /// Gives the place where the unit's bytes end.
    pub fn add(&mut self, unit: &Unit) -> usize {
        let bytes = postcard::to_stdvec(unit).expect("it is plain data");
        self.compressor.reset();
        // The compressor clears all the spare room of a list, so it is not given `packed` itself.
        let mut piece = Vec::with_capacity(bytes.len() / 2 + 1024);
        loop {
            let rest = &bytes[self.compressor.total_in() as usize..];
            let flush = FlushCompress::Finish;
            let status = self.compressor.compress_vec(rest, &mut piece, flush);
            self.packed.append(&mut piece);
            if status.expect("any bytes can be compressed") == Status::StreamEnd {
                return self.packed.len();
            }
        }
    }
}

/// The units of one build, not yet unpacked.
#[derive(Clone)]
pub struct Units {
    pub(super) index: Arc<[Entry]>,
    pub(super) packed: bytes::Bytes,
    pub(super) column: usize,
    pub target: Target,
}

impl Units {
    /// The name of each offload, with the number of its unit.
    pub fn offloads(&self) -> impl Iterator<Item = (usize, &str)> {
        let entries = self.index.iter().enumerate();
        entries.filter_map(|(number, entry)| Some((number, entry.offload.as_deref()?)))
    }

    /// The program that has only these units. Whether their plans and code agree is the runtime's
    /// to check.
    pub fn unpack(&self, numbers: impl IntoIterator<Item = usize>) -> Result<Program, Error> {
        let mut program = Program {
            target: self.target.clone(),
            offloads: Vec::new(),
            kernels: Vec::new(),
        };
        // A small file must not ask for much work.
        let mut inflated_left = 4 * MAX_CODE_BYTES;
        let mut code_bytes = 0;
        for number in numbers {
            let bytes = self.inflate(number, inflated_left.min(MAX_CODE_BYTES))?;
            inflated_left -= bytes.len();
            let Some(Plan { offload, kernels }) = self.plan(number, &bytes)? else {
                continue;
            };
            let variants = kernels.iter().flat_map(|kernel| &kernel.variants);
            code_bytes += variants.map(|it| size_of_val(&*it.spirv)).sum::<usize>();
            if code_bytes > MAX_CODE_BYTES {
                return Err(Error::TooMuchCode);
            }
            program.append(offload, kernels);
        }
        Ok(program)
    }

    fn inflate(&self, number: usize, most_bytes: usize) -> Result<Vec<u8>, Error> {
        let end_of = |number: usize| self.index.get(number).map(|entry| entry.end as usize);
        let start = number.checked_sub(1).map_or(Some(0), end_of);
        let range = start.zip(end_of(number));
        let packed = range.and_then(|(start, end)| self.packed.get(start..end));
        let packed = packed.ok_or_else(|| damaged(number, "it is missing"))?;
        let mut bytes = Vec::with_capacity(most_bytes.min(8 * packed.len()));
        let mut decoder = DeflateDecoder::new(packed).take(most_bytes as u64 + 1);
        let read = decoder.read_to_end(&mut bytes);
        if read.map_err(|error| damaged(number, error))? > most_bytes {
            return Err(Error::TooMuchCode);
        }
        Ok(bytes)
    }

    fn plan(&self, number: usize, bytes: &[u8]) -> Result<Option<Plan<Kernel>>, Error> {
        let unit: Unit = postcard::from_bytes(bytes).map_err(|error| damaged(number, error))?;
        let missing = || damaged(number, "a part is missing");
        let Some(choice) = unit.columns.get(self.column).ok_or_else(missing)? else {
            return Ok(None);
        };
        let name = format!("unit {number}");
        let text = unit.plans.get(choice.plan as usize).ok_or_else(missing)?;
        let mut plan: Plan<Kernel> = parse_json(text.0, &name)?;
        if plan.offload.as_ref().map(|it| &it.name) != self.index[number].offload.as_ref() {
            return Err(damaged(number, "the offload is not the one in the index"));
        }
        let module = |&at: &u32| unit.modules.get(at as usize).map(|bytes| bytes.0);
        let code: Option<Vec<_>> = choice.modules.iter().map(module).collect();
        let decode = |bytes: &[u8]| postcard::from_bytes(bytes).ok();
        attach_modules(&mut plan.kernels, &code.ok_or_else(missing)?, decode, &name)?;
        Ok(Some(plan))
    }
}

fn damaged(unit: usize, cause: impl std::fmt::Display) -> Error {
    Error::Damaged(format!("in unit {unit}, {cause}"))
}

/// Gives each variant of each kernel its SPIR-V, in order. `plan` is for messages.
pub(super) fn attach_modules(
    kernels: &mut [Kernel],
    code: &[&[u8]],
    decode: fn(&[u8]) -> Option<Vec<u32>>,
    plan: &str,
) -> Result<(), Error> {
    let refuse = |problem| Err(Error::Damaged(format!("{plan:?} {problem}")));
    if code.len() != kernels.iter().map(|it| it.variants.len()).sum::<usize>() {
        return refuse("does not list one module for each variant");
    }
    // A word takes at least a byte, so this bounds the work before any is done.
    if code.iter().map(|bytes| bytes.len() as u64).sum::<u64>() > MAX_CODE_BYTES as u64 {
        return Err(Error::TooMuchCode);
    }
    let mut total = 0;
    let variants = kernels.iter_mut().flat_map(|kernel| &mut kernel.variants);
    for (variant, bytes) in variants.zip(code) {
        let Some(words) = decode(bytes) else {
            return refuse("lists a module that is not SPIR-V");
        };
        total += size_of_val(&*words);
        if total > MAX_CODE_BYTES {
            return Err(Error::TooMuchCode);
        }
        variant.spirv = words;
    }
    Ok(())
}
