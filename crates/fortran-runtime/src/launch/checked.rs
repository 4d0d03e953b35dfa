//! A launch that the [checker](crate::check) carries out.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use gangplank_interpreter::embedded::{Array, EmbeddedChecker, Offloads, Operand};

use super::{Given, Launch};
use crate::device::Device;
use crate::failure::Result;
use crate::{check, host};

/// By the address of their text. Were they a part of the runtime's state, every program would be
/// linked with the interpreter.
static OFFLOADS: Mutex<BTreeMap<u64, Offloads>> = Mutex::new(BTreeMap::new());

fn with_offloads<T>(
    work: impl FnOnce(&mut EmbeddedChecker, &mut BTreeMap<u64, Offloads>) -> Result<T>,
) -> Result<T> {
    let mut offloads = OFFLOADS.lock().unwrap_or_else(PoisonError::into_inner);
    let outcome = check::with_checker(|checker| work(checker, &mut offloads));
    outcome.ok_or("a region was launched before its file had started the checker")?
}

/// What an offload prints. The interpreter writes each record at once.
#[derive(Default)]
struct Records(Vec<Vec<u8>>);

impl Write for Records {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        self.0.push(record.into());
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Launch {
    pub fn begin_checked(&mut self, device: &mut Device, text: Range<u64>) -> Result {
        self.start(device, text.start)?;
        with_offloads(|checker, all| {
            if let Entry::Vacant(entry) = all.entry(text.start) {
                entry.insert(checker.load(&String::from_utf8_lossy(host::bytes(text)))?);
            }
            Ok(())
        })
    }

    pub fn run_checked(&mut self, device: &mut Device, name: &str) -> Result {
        let operand = |given: &Given| match *given {
            Given::Scalar(bits) => Operand::Scalar(bits),
            Given::Buffer {
                buffer,
                offset,
                ref dimensions,
            } => Operand::Array(Array {
                buffer,
                offset,
                sizes: &self.sizes[dimensions.clone()],
                strides: &self.strides[dimensions.clone()],
                origins: &self.origins[dimensions.clone()],
            }),
        };
        let operands: Vec<Operand> = self.arguments.iter().map(operand).collect();
        let mut records = Records::default();
        let results = with_offloads(|checker, all| {
            let offloads = all
                .get_mut(&self.bundle)
                .ok_or("a launch has no offloads")?;
            Ok(checker.launch(offloads, name, &operands, &mut device.memory, &mut records)?)
        });
        for record in records.0 {
            self.carry_out(&record, device)?;
        }
        self.results = results?.into();
        self.clear_arguments();
        Ok(())
    }
}
