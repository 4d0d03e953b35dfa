//! The auxiliary bindings of dispatches: slots of one buffer, each a status word and then spilled
//! parameters.

use std::ops::Range;
use std::sync::Arc;

use gangplank_abi::Fault;

use super::gpu::Gpu;
use super::pool::Pool;
use super::{BufferRange, Device, DeviceBuffer};
use crate::error::{Error, KernelFault, Result, check_limit};

const CAPACITY_BYTES: u64 = 1 << 20;
const MAX_SLOT_BYTES: u64 = 64 << 10;

/// What it takes to turn a status into an error.
pub(crate) struct Reporter {
    pub kernel: String,
    pub faults: Vec<Fault>,
}

impl Reporter {
    /// `words` are those of an auxiliary binding: the status, and then the spilled ones.
    pub fn check(&self, words: &[u8], offload: &str, device: &str) -> Result<()> {
        let word = |at: usize| Some(i32::from_le_bytes(*words.get(4 * at..)?.first_chunk()?));
        let kernel = &self.kernel;
        let status = word(0).unwrap_or(0) as u32;
        let Some(number) = status.checked_sub(1) else {
            return Ok(());
        };
        let Some(fault) = self.faults.get(number as usize) else {
            return Err(Error::Malformed(format!(
                "kernel `{kernel}` reported the unknown status {status}"
            )));
        };
        let subscript = fault
            .subscript
            .map(|at| [1, 2, 3, 4].map(|next| word(at as usize + next).unwrap_or(0).into()));
        let fault = KernelFault::new(fault, subscript, kernel, offload, device);
        Err(Error::Fault(Box::new(fault)))
    }
}

/// The slot that a variant used last. Equal dispatches share it, which spares them a change of bind
/// group.
#[derive(Default)]
pub(crate) struct StatusSlot {
    /// The round of [`Statuses`] and the offload that it was taken for.
    taken_for: Option<(u64, Arc<str>)>,
    start: usize,
}

struct Watch {
    words: Range<usize>,
    reporter: Arc<Reporter>,
    offload: Arc<str>,
}

#[derive(Default)]
pub(super) struct Statuses {
    buffer: Option<DeviceBuffer>,
    /// The initial contents of this round's slots, of which `uploaded` words are on the device.
    words: Vec<u32>,
    uploaded: usize,
    watches: Vec<Watch>,
    /// Counts synchronizations, each of which frees every slot.
    round: u64,
}

impl Statuses {
    pub fn is_full(&self) -> bool {
        4 * self.words.len() as u64 + MAX_SLOT_BYTES > CAPACITY_BYTES
    }

    pub fn upload(&mut self, gpu: &Gpu, pool: &Pool) {
        if let Some(buffer) = self.buffer
            && self.uploaded < self.words.len()
        {
            let fresh = bytemuck::cast_slice(&self.words[self.uploaded..]);
            gpu.queue
                .write_buffer(pool.raw(buffer), 4 * self.uploaded as u64, fresh);
            self.uploaded = self.words.len();
        }
    }

    /// What must be read back to learn of faults.
    pub fn watched(&self) -> Option<BufferRange> {
        Some(
            self.buffer?
                .range(0, 4 * self.watches.last()?.words.end as u64),
        )
    }

    /// Ends the round, given the bytes of [`Statuses::watched`], with the earliest fault in them.
    pub fn finish(&mut self, bytes: &[u8], device: &str) -> Result<()> {
        self.words.clear();
        self.uploaded = 0;
        self.round += 1;
        self.watches.drain(..).try_for_each(
            |Watch {
                 words,
                 reporter,
                 offload,
             }| {
                reporter.check(&bytes[4 * words.start..4 * words.end], &offload, device)
            },
        )
    }
}

impl Device {
    /// The auxiliary binding for the next dispatch, after [`Device::make_room`].
    pub(crate) fn status_range(
        &mut self,
        slot: &mut StatusSlot,
        spilled: &[u32],
        reporter: &Arc<Reporter>,
        offload: &Arc<str>,
    ) -> Result<BufferRange> {
        let size = 4 * (1 + spilled.len() as u64);
        check_limit(size, MAX_SLOT_BYTES, || {
            format!(
                "the size in bytes of the parameters of `{}`",
                reporter.kernel
            )
        })?;
        let buffer = match self.statuses.buffer {
            Some(buffer) => buffer,
            None => {
                // A reused buffer may have pending uses, and the queue would write to it before
                // they run.
                let buffer = self.allocate_unused(CAPACITY_BYTES)?;
                *self.statuses.buffer.insert(buffer)
            }
        };
        let alignment = self.binding_alignment() as usize / 4;
        let Statuses {
            words,
            watches,
            round,
            ..
        } = &mut self.statuses;
        let is_current = slot
            .taken_for
            .as_ref()
            .is_some_and(|taken| taken.0 == *round && Arc::ptr_eq(&taken.1, offload));
        if !is_current || words[slot.start + 1..][..spilled.len()] != *spilled {
            *slot = StatusSlot {
                taken_for: Some((*round, offload.clone())),
                start: words.len(),
            };
            words.push(0);
            words.extend(spilled);
            words.resize(words.len().next_multiple_of(alignment), 0);
            if !reporter.faults.is_empty() {
                let words = slot.start..slot.start + 1 + spilled.len();
                watches.push(Watch {
                    words,
                    reporter: reporter.clone(),
                    offload: offload.clone(),
                });
            }
        }
        Ok(buffer.range(4 * slot.start as u64, size))
    }
}
