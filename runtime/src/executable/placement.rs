//! Deciding which bytes each binding of a kernel shows, and where its arguments lie in them.
//!
//! A binding shows a whole allocation where it can, so that bind groups repeat, and otherwise a
//! range of one. Where arguments from several allocations share a binding, those allocations are
//! copied into one packed buffer. Each is copied once and every binding that uses it then shows the
//! copy, so arguments that alias still do.
//!
//! A range that no binding can show is [paged](super::paging): it takes several bindings.

use std::ops::Range;

use gangplank_abi::{Binding, Target};

use super::arguments::{Arguments, CheckedView, Storage};
use crate::device::{BufferRange, Device, DeviceBuffer};
use crate::error::Result;
use crate::memory::{Memory, padded};

/// How much a kernel can be shown.
pub(super) struct Limits {
    pub binding_bytes: u64,
    /// A power of two, and a factor of the length of a segment.
    pub page_bytes: u64,
    /// The device's own, which may be more than the program was compiled for.
    pub bindings: u32,
    buffer_bytes: u64,
    segment_bytes: u64,
}

impl Limits {
    pub fn new(target: &Target, device: &Device) -> Self {
        let buffer_bytes = device.max_buffer_bytes();
        let binding_bytes = target.device.max_binding_bytes.min(buffer_bytes);
        Self {
            binding_bytes,
            page_bytes: 1 << binding_bytes.max(device.binding_alignment()).ilog2(),
            bindings: device.target().device.max_storage_buffers,
            buffer_bytes,
            segment_bytes: device.segment_bytes(),
        }
    }

    /// Whether one binding can show these bytes of an allocation of `size`.
    fn can_show(&self, bytes: &Range<u64>, size: u64) -> bool {
        let segment = |byte: u64| byte / self.segment_bytes;
        bytes.end - bytes.start <= self.binding_bytes
            && (size <= self.buffer_bytes || segment(bytes.start) == segment(bytes.end - 1))
    }
}

/// The part of an allocation that is copied into the packed buffer.
struct Packed {
    storage: Storage,
    bytes: Range<u64>,
    at: u64,
    writable: bool,
}

/// Bytes of an allocation, or with `None` of the packed buffer.
struct Shown {
    storage: Option<Storage>,
    bytes: Range<u64>,
    /// If one binding can't show them, the length of their pages.
    page_bytes: Option<u64>,
}

impl Shown {
    fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    fn bindings(&self) -> u64 {
        self.page_bytes.map_or(1, |page| self.size().div_ceil(page))
    }
}

#[derive(Default)]
pub(super) struct Placement {
    packed: Vec<Packed>,
    packed_bytes: u64,
    shown: Vec<Shown>,
    /// For each argument that is bound, where it starts in its binding, in elements.
    offsets: Vec<Option<i64>>,
}

/// The least range around `spans` that starts at a multiple of `granule` and is padded.
fn hull(spans: impl Iterator<Item = Range<u64>>, granule: u64) -> Range<u64> {
    let hull = spans
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or(0..0);
    let start = hull.start - hull.start % granule;
    start..start + padded(hull.end - start)
}

fn views<'a>(
    binding: &'a Binding,
    operands: &'a Arguments,
) -> impl Iterator<Item = &'a CheckedView> + Clone {
    binding
        .arguments
        .iter()
        .map(|&number| operands.view(number as usize))
}

impl Placement {
    /// `granule` is a multiple of the device's binding alignment and of every argument's element
    /// size.
    pub fn plan(
        &mut self,
        bindings: &[Binding],
        operands: &Arguments,
        granule: u64,
        limits: &Limits,
    ) {
        self.plan_packing(bindings, operands, granule);
        self.shown.clear();
        self.offsets.clear();
        self.offsets.resize(operands.len(), None);
        for binding in bindings {
            let first = operands.view(binding.arguments[0] as usize);
            let storage =
                Some(first.storage).filter(|&storage| self.find_packed(storage).is_none());
            let size = storage.map_or(self.packed_bytes, |_| padded(first.storage_bytes));
            let mut bytes = if storage.is_some() && size <= limits.binding_bytes {
                0..size
            } else {
                let moved = |view: &CheckedView| {
                    let shift = self.shift(view.storage);
                    view.span.start.wrapping_add_signed(shift)
                        ..view.span.end.wrapping_add_signed(shift)
                };
                hull(views(binding, operands).map(moved), granule)
            };
            let mut page_bytes = None;
            if !limits.can_show(&bytes, size) {
                bytes.start -= bytes.start % least_common_multiple(granule, limits.page_bytes);
                page_bytes = Some(limits.page_bytes);
            }
            for (&number, view) in binding.arguments.iter().zip(views(binding, operands)) {
                let shift = self.shift(view.storage) - bytes.start as i64;
                let elements = if shift == 0 {
                    0
                } else {
                    shift / i64::from(view.element_bytes)
                };
                self.offsets[number as usize] = Some(view.offset + elements);
            }
            self.shown.push(Shown {
                storage,
                bytes,
                page_bytes,
            });
        }
    }

    fn plan_packing(&mut self, bindings: &[Binding], operands: &Arguments, granule: u64) {
        self.packed.clear();
        self.packed_bytes = 0;
        for binding in bindings
            .iter()
            .filter(|binding| binding.arguments.len() > 1)
        {
            let storages = views(binding, operands).map(|view| view.storage);
            if storages
                .clone()
                .zip(storages.clone().skip(1))
                .all(|(a, b)| a == b)
            {
                continue;
            }
            for storage in storages {
                if self.find_packed(storage).is_some() {
                    continue;
                }
                let users =
                    |binding| views(binding, operands).filter(move |view| view.storage == storage);
                let bytes = hull(
                    bindings
                        .iter()
                        .flat_map(users)
                        .map(|view| view.span.clone()),
                    granule,
                );
                let writable = bindings
                    .iter()
                    .any(|binding| binding.writable && users(binding).next().is_some());
                let at = self.packed_bytes.next_multiple_of(granule);
                self.packed_bytes = at + bytes.end - bytes.start;
                self.packed.push(Packed {
                    storage,
                    bytes,
                    at,
                    writable,
                });
            }
        }
    }

    fn find_packed(&self, storage: Storage) -> Option<&Packed> {
        self.packed.iter().find(|packed| packed.storage == storage)
    }

    /// How far packing moves the bytes of `storage`.
    fn shift(&self, storage: Storage) -> i64 {
        self.find_packed(storage)
            .map_or(0, |packed| packed.at as i64 - packed.bytes.start as i64)
    }

    pub fn offset(&self, argument: u32) -> Option<i64> {
        *self.offsets.get(argument as usize)?
    }

    /// How many bytes each of the kernel's bindings stands for.
    pub fn sizes(&self) -> impl Iterator<Item = u64> {
        self.shown.iter().map(Shown::size)
    }

    /// How many pages each of the kernel's bindings is cut into. It is empty if none is cut.
    pub fn page_counts(&self) -> Vec<u32> {
        if self.shown.iter().all(|shown| shown.page_bytes.is_none()) {
            return Vec::new();
        }
        let count = |shown: &Shown| u32::try_from(shown.bindings()).unwrap_or(u32::MAX);
        self.shown.iter().map(count).collect()
    }

    /// Whether a buffer that is written is also behind another binding.
    pub fn has_aliases(&self, bindings: &[Binding]) -> bool {
        let is_shared = |storage| {
            self.shown
                .iter()
                .filter(|shown| shown.storage == storage)
                .count()
                > 1
        };
        bindings
            .iter()
            .zip(&self.shown)
            .any(|(binding, shown)| binding.writable && is_shared(shown.storage))
    }

    /// Brings the device up to date, runs `dispatch` with a range for each binding or page, and
    /// unpacks what it wrote.
    pub fn with_ranges(
        &self,
        bindings: &[Binding],
        memory: &mut Memory,
        ranges: &mut Vec<BufferRange>,
        dispatch: impl FnOnce(&mut Memory, &[BufferRange]) -> Result<()>,
    ) -> Result<()> {
        let pack = (!self.packed.is_empty())
            .then(|| memory.device_mut()?.allocate_array(self.packed_bytes))
            .transpose()?;
        let outcome = self
            .bind(bindings, memory, pack, ranges)
            .and_then(|()| dispatch(memory, ranges));
        let Some(pack) = pack else { return outcome };
        let outcome = outcome.and_then(|()| {
            self.packed
                .iter()
                .filter(|packed| packed.writable)
                .try_for_each(|packed| {
                    let home = lend(memory, packed.storage, &packed.bytes, true)?;
                    memory
                        .device_mut()?
                        .copy(pack.range(packed.at, home.size), home)
                })
        });
        memory.device_mut()?.release(pack);
        outcome
    }

    fn bind(
        &self,
        bindings: &[Binding],
        memory: &mut Memory,
        pack: Option<DeviceBuffer>,
        ranges: &mut Vec<BufferRange>,
    ) -> Result<()> {
        for (packed, pack) in self.packed.iter().zip(pack.iter().cycle()) {
            let home = lend(memory, packed.storage, &packed.bytes, false)?;
            memory
                .device_mut()?
                .copy(home, pack.range(packed.at, home.size))?;
        }
        ranges.clear();
        for (binding, shown) in bindings.iter().zip(&self.shown) {
            let storage = shown
                .storage
                .or(pack.map(Storage::Scratch))
                .expect("what is not in place is packed");
            let range = lend(memory, storage, &shown.bytes, binding.writable)?;
            for piece in memory.device_mut()?.pieces(range) {
                match shown.page_bytes {
                    Some(page) => ranges.extend(piece.range.chunks(page)),
                    None => ranges.push(piece.range),
                }
            }
        }
        Ok(())
    }
}

fn lend(
    memory: &mut Memory,
    storage: Storage,
    bytes: &Range<u64>,
    writable: bool,
) -> Result<BufferRange> {
    let buffer = match storage {
        Storage::Buffer(id) => memory.lend(id, bytes.clone(), writable)?,
        Storage::Scratch(buffer) => buffer,
    };
    Ok(buffer.range(bytes.start, bytes.end - bytes.start))
}

pub(super) fn least_common_multiple(a: u64, b: u64) -> u64 {
    let mut divisor = a;
    let mut rest = b;
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}
