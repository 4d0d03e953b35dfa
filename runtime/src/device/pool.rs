//! Device buffers, which are reused instead of destroyed.
//!
//! Commands run in the order they are recorded, so a buffer can be handed out again while its last
//! use is pending. Idle buffers are kept as long as the pool holds little more than was ever in use
//! at once. So a program that maps the same arrays in every step allocates once, and one whose
//! sizes keep changing doesn't grow.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use wgpu::BufferUsages;

use super::Device;
use super::flight::Ticket;
use crate::error::{Error, Result};

/// What the pool may hold beyond the most that was in use.
const SLACK_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DeviceBuffer {
    /// One of wgpu's buffers, by its place in the pool.
    Whole(u32),
    /// An array in [several](super::segments).
    Segmented(u32),
}

/// A range of bytes in a device buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BufferRange {
    pub buffer: DeviceBuffer,
    pub offset: u64,
    pub size: u64,
}

impl DeviceBuffer {
    fn entry(self) -> usize {
        match self {
            Self::Whole(number) => number as usize,
            Self::Segmented(_) => unreachable!("commands are given the pieces of an array"),
        }
    }

    pub fn range(self, offset: u64, size: u64) -> BufferRange {
        BufferRange {
            buffer: self,
            offset,
            size,
        }
    }
}

impl BufferRange {
    pub fn of(buffer: DeviceBuffer, bytes: Range<u64>) -> Self {
        buffer.range(bytes.start, bytes.end - bytes.start)
    }

    pub fn bytes(self) -> Range<u64> {
        self.offset..self.offset + self.size
    }

    /// The least range around this one that starts at a multiple of `alignment` and holds whole
    /// words.
    pub fn widened(self, alignment: u64) -> Self {
        let offset = self.offset - self.offset % alignment;
        self.buffer.range(
            offset,
            (self.offset + self.size).next_multiple_of(4) - offset,
        )
    }

    /// Consecutive parts of at most `size` bytes.
    pub fn chunks(self, size: u64) -> impl Iterator<Item = Self> {
        let part = move |start| {
            self.buffer
                .range(self.offset + start, size.min(self.size - start))
        };
        (0..self.size).step_by(size as usize).map(part)
    }
}

struct Entry {
    raw: wgpu::Buffer,
    /// The last batch with a command that uses it.
    last_command: Ticket,
    /// The last batch before which the queue writes to it.
    last_queued: Ticket,
    /// Whether it is an application's, which must never be handed out again.
    is_adopted: bool,
}

#[derive(Default)]
pub(super) struct Pool {
    entries: Vec<Option<Entry>>,
    vacant: Vec<DeviceBuffer>,
    /// By size. The last released is the first reused, so a repeated launch finds its bind groups
    /// cached.
    idle: FxHashMap<u64, Vec<DeviceBuffer>>,
    idle_bytes: u64,
    /// Of all our own buffers, idle or not.
    bytes: u64,
    /// The most bytes that were in use at once.
    peak: u64,
    /// How the host may map new buffers.
    mapping: Option<BufferUsages>,
}

impl Pool {
    pub fn new(mapping: BufferUsages) -> Self {
        Self {
            mapping: Some(mapping),
            ..Self::default()
        }
    }

    fn get(&self, buffer: DeviceBuffer) -> &Entry {
        self.entries[buffer.entry()]
            .as_ref()
            .expect("the buffer is live")
    }

    fn entry(&mut self, buffer: DeviceBuffer) -> &mut Entry {
        self.entries[buffer.entry()]
            .as_mut()
            .expect("the buffer is live")
    }

    pub fn raw(&self, buffer: DeviceBuffer) -> &wgpu::Buffer {
        &self.get(buffer).raw
    }

    pub fn mark_used(&mut self, buffer: DeviceBuffer, batch: Ticket) {
        self.entry(buffer).last_command = batch;
    }

    pub fn mark_queued(&mut self, buffer: DeviceBuffer, batch: Ticket) {
        self.entry(buffer).last_queued = batch;
    }

    pub fn last_command(&self, buffer: DeviceBuffer) -> Ticket {
        self.get(buffer).last_command
    }

    pub fn last_use(&self, buffer: DeviceBuffer) -> Ticket {
        let entry = self.get(buffer);
        entry.last_command.max(entry.last_queued)
    }

    fn insert(&mut self, raw: wgpu::Buffer, is_adopted: bool) -> DeviceBuffer {
        let buffer = self.vacant.pop().unwrap_or_else(|| {
            self.entries.push(None);
            DeviceBuffer::Whole(self.entries.len() as u32 - 1)
        });
        self.entries[buffer.entry()] = Some(Entry {
            raw,
            last_command: Ticket::default(),
            last_queued: Ticket::default(),
            is_adopted,
        });
        buffer
    }
}

/// Rounds up to one of eight sizes per power of two, so that near sizes share buffers.
fn size_class(bytes: u64) -> u64 {
    bytes
        .max(1)
        .next_multiple_of((bytes.next_power_of_two() / 16).max(256))
}

impl Device {
    /// A buffer of at least `bytes`, with any contents.
    pub(crate) fn allocate(&mut self, bytes: u64) -> Result<DeviceBuffer> {
        let limit = self.gpu.limits.max_buffer_size;
        let size = if bytes > limit / 2 {
            bytes.next_multiple_of(4)
        } else {
            size_class(bytes)
        };
        self.pool.peak = self
            .pool
            .peak
            .max(self.pool.bytes - self.pool.idle_bytes + size);
        if let Some(buffer) = self.pool.idle.get_mut(&size).and_then(Vec::pop) {
            self.pool.idle_bytes -= size;
            return Ok(buffer);
        }
        self.drop_idle_buffers(
            (self.pool.bytes + size).saturating_sub(self.pool.peak + SLACK_BYTES),
        )?;
        self.allocate_unused(size)
    }

    pub(super) fn allocate_unused(&mut self, size: u64) -> Result<DeviceBuffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let raw = self.create_buffer(
            size,
            usage | self.pool.mapping.unwrap_or(BufferUsages::empty()),
        )?;
        self.pool.bytes += size;
        Ok(self.pool.insert(raw, false))
    }

    /// Makes room if the device has none.
    pub(super) fn create_buffer(&mut self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        match self.gpu.create_buffer(size, usage) {
            Err(Error::DeviceOutOfMemory) => {
                self.drop_idle_buffers(u64::MAX)?;
                self.wait_for(self.ticket())?;
                self.gpu.create_buffer(size, usage)
            }
            created => created,
        }
    }

    pub(crate) fn adopt_buffer(&mut self, raw: wgpu::Buffer) -> DeviceBuffer {
        self.pool.insert(raw, true)
    }

    pub(crate) fn release(&mut self, buffer: DeviceBuffer) {
        if let DeviceBuffer::Segmented(array) = buffer {
            return self.release_segments(array);
        }
        if self.pool.entry(buffer).is_adopted {
            return self.drop_buffers([buffer]);
        }
        let size = self.pool.raw(buffer).size();
        self.pool.idle.entry(size).or_default().push(buffer);
        self.pool.idle_bytes += size;
    }

    /// Gives at least so many bytes back to the driver, if it has them. Those that were used
    /// longest ago go first.
    fn drop_idle_buffers(&mut self, bytes: u64) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let mut idle: Vec<_> = self
            .pool
            .idle
            .values()
            .flatten()
            .map(|&buffer| (self.pool.last_use(buffer), buffer))
            .collect();
        idle.sort_by_key(|&(last_use, _)| last_use);
        let mut dropped = FxHashSet::default();
        let mut freed = 0;
        let mut last_use = Ticket::default();
        for (used, buffer) in idle {
            if freed < bytes {
                dropped.insert(buffer);
                (freed, last_use) = (freed + self.pool.raw(buffer).size(), used);
            }
        }
        for buffers in self.pool.idle.values_mut() {
            buffers.retain(|buffer| !dropped.contains(buffer));
        }
        self.pool.idle_bytes -= freed;
        self.pool.bytes -= freed;
        self.drop_buffers(dropped);
        // The driver gets a buffer back only when the work that uses it has ended.
        self.wait_for(last_use)
    }

    #[cfg(test)]
    pub(crate) fn pool_bytes(&self) -> u64 {
        self.pool.bytes
    }

    fn drop_buffers(&mut self, buffers: impl IntoIterator<Item = DeviceBuffer>) {
        for buffer in buffers {
            self.pool.entries[buffer.entry()] = None;
            self.pool.vacant.push(buffer);
        }
        // Bind groups keep their buffers alive, and are looked up by numbers that will now be
        // reused.
        self.layouts.forget_bind_groups();
        self.batch.end_pass();
    }
}
