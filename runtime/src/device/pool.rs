//! Device buffers, which are reused instead of destroyed.
//!
//! Commands run in the order they are recorded, so a buffer can be handed out again while its last use is pending.

use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::Device;
use crate::{Error, Result};

/// Idle buffers beyond this many bytes are given back to the driver.
const MAX_IDLE_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DeviceBuffer(u32);

/// A range of bytes in a device buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub buffer: DeviceBuffer,
    pub offset: u64,
    pub size: u64,
}

impl DeviceBuffer {
    pub fn window(self, offset: u64, size: u64) -> Window {
        Window { buffer: self, offset, size }
    }
}

impl Window {
    /// The least window around this one that starts at a multiple of `alignment` and holds whole words.
    pub fn widened(self, alignment: u64) -> Self {
        let offset = self.offset - self.offset % alignment;
        self.buffer.window(offset, (self.offset + self.size).next_multiple_of(4) - offset)
    }

    /// Consecutive parts of at most `size` bytes.
    pub fn chunks(self, size: u64) -> impl Iterator<Item = Self> {
        let part = move |start| self.buffer.window(self.offset + start, size.min(self.size - start));
        (0..self.size).step_by(size as usize).map(part)
    }
}

struct Entry {
    raw: wgpu::Buffer,
    /// The number of the last batch that used it.
    last_batch: Option<u64>,
    /// Whether it is an application's, which must never be handed out again.
    is_adopted: bool,
}

#[derive(Default)]
pub(super) struct Pool {
    entries: Vec<Option<Entry>>,
    vacant: Vec<DeviceBuffer>,
    /// By size. The last released is the first reused, so a repeated launch finds its bind groups cached.
    idle: FxHashMap<u64, Vec<DeviceBuffer>>,
    idle_bytes: u64,
}

impl Pool {
    fn entry(&mut self, buffer: DeviceBuffer) -> &mut Entry {
        self.entries[buffer.0 as usize].as_mut().expect("the buffer is live")
    }

    pub fn raw(&self, buffer: DeviceBuffer) -> &wgpu::Buffer {
        &self.entries[buffer.0 as usize].as_ref().expect("the buffer is live").raw
    }

    pub fn mark_used(&mut self, buffer: DeviceBuffer, batch: u64) {
        self.entry(buffer).last_batch = Some(batch);
    }

    pub fn is_used_in(&mut self, buffer: DeviceBuffer, batch: u64) -> bool {
        self.entry(buffer).last_batch == Some(batch)
    }

    fn insert(&mut self, raw: wgpu::Buffer, is_adopted: bool) -> DeviceBuffer {
        let buffer = self.vacant.pop().unwrap_or_else(|| {
            self.entries.push(None);
            DeviceBuffer(self.entries.len() as u32 - 1)
        });
        self.entries[buffer.0 as usize] = Some(Entry { raw, last_batch: None, is_adopted });
        buffer
    }
}

/// Rounds up to one of eight sizes per power of two, so that near sizes share buffers.
fn size_class(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(256))
}

impl Device {
    /// A buffer of at least `bytes`, with any contents.
    pub(crate) fn allocate(&mut self, bytes: u64) -> Result<DeviceBuffer> {
        let limit = self.gpu.limits.max_buffer_size;
        let size = if bytes > limit / 2 { bytes.next_multiple_of(4) } else { size_class(bytes) };
        if let Some(buffer) = self.pool.idle.get_mut(&size).and_then(Vec::pop) {
            self.pool.idle_bytes -= size;
            return Ok(buffer);
        }
        self.allocate_unused(size)
    }

    pub(super) fn allocate_unused(&mut self, size: u64) -> Result<DeviceBuffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let raw = match self.gpu.create_buffer(size, usage) {
            Err(Error::DeviceOutOfMemory) => {
                self.drop_idle_buffers();
                self.wait()?;
                self.gpu.create_buffer(size, usage)?
            }
            created => created?,
        };
        Ok(self.pool.insert(raw, false))
    }

    pub(crate) fn adopt_buffer(&mut self, raw: wgpu::Buffer) -> DeviceBuffer {
        self.pool.insert(raw, true)
    }

    pub(crate) fn release(&mut self, buffer: DeviceBuffer) {
        if self.pool.entry(buffer).is_adopted {
            return self.drop_buffers([buffer]);
        }
        if self.pool.idle_bytes > MAX_IDLE_BYTES {
            self.drop_idle_buffers();
        }
        let size = self.pool.raw(buffer).size();
        self.pool.idle.entry(size).or_default().push(buffer);
        self.pool.idle_bytes += size;
    }

    fn drop_idle_buffers(&mut self) {
        let idle = std::mem::take(&mut self.pool.idle);
        self.pool.idle_bytes = 0;
        self.drop_buffers(idle.into_values().flatten());
    }

    fn drop_buffers(&mut self, buffers: impl IntoIterator<Item = DeviceBuffer>) {
        for buffer in buffers {
            self.pool.entries[buffer.0 as usize] = None;
            self.pool.vacant.push(buffer);
        }
        // Bind groups keep their buffers alive, and are looked up by numbers that will now be reused.
        self.layouts.forget_bind_groups();
        self.batch.end_pass();
    }
}
