//! One buffer's two copies, and which of them is newer, page by page.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Place, padded};
use crate::device::{BufferRange, Device, DeviceBuffer};
use crate::error::{Error, Result};
use crate::section::Section;

const PAGE_BYTES: usize = 4096;
/// A host that only samples a result gets the aligned run of pages around each sample. One that
/// misses more often than this is presumed to want everything.
const MAX_SAMPLES: u8 = 4;
const PAGES_PER_SAMPLE: usize = 16;

/// Which copy holds a page's contents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    /// It was never written, so there is nothing to move.
    Neither,
    Host,
    Device,
    Both,
}

pub(super) struct Buffer {
    /// Empty until the host first uses it.
    host: Box<[u8]>,
    pages: SmallVec<[Holder; 16]>,
    device: Option<DeviceBuffer>,
    size: usize,
    /// If not, no page is [`Holder::Host`], and a launch need not look at them.
    pub may_need_upload: bool,
    /// Downloads since the device last wrote.
    samples: u8,
    pub place: Place,
    /// Whether it copies a part of an array, so that views of it may reach past its ends.
    pub present: Option<Section>,
}

/// The pages that hold some of `bytes`.
fn pages_of(bytes: &Range<usize>) -> Range<usize> {
    if bytes.is_empty() {
        0..0
    } else {
        bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES)
    }
}

pub(super) fn range_in(buffer: DeviceBuffer, bytes: &Range<usize>) -> BufferRange {
    buffer.range(bytes.start as u64, bytes.len() as u64)
}

impl Buffer {
    pub fn new(size: usize, place: Place) -> Self {
        let pages = smallvec![Holder::Neither; size.div_ceil(PAGE_BYTES)];
        Self {
            host: Box::default(),
            pages,
            device: None,
            size,
            may_need_upload: false,
            samples: 0,
            place,
            present: None,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn device_copy(&self) -> Option<DeviceBuffer> {
        self.device
    }

    pub fn set_device_copy(&mut self, copy: DeviceBuffer) {
        self.device = Some(copy);
    }

    pub fn holders(&self, bytes: &Range<usize>) -> &[Holder] {
        &self.pages[pages_of(bytes)]
    }

    /// The one page that holds `length` bytes from `offset`.
    #[inline]
    fn holder(&self, offset: usize, length: usize) -> Option<Holder> {
        if offset % PAGE_BYTES + length > PAGE_BYTES {
            return None;
        }
        self.pages.get(offset / PAGE_BYTES).copied()
    }

    #[inline]
    pub fn peek<const N: usize>(&self, offset: usize) -> Option<&[u8; N]> {
        if self.holder(offset, N)? == Holder::Device {
            None
        } else {
            self.host.get(offset..)?.first_chunk()
        }
    }

    #[inline]
    pub fn peek_mut<const N: usize>(&mut self, offset: usize) -> Option<&mut [u8; N]> {
        if self.holder(offset, N)? == Holder::Host {
            self.host.get_mut(offset..)?.first_chunk_mut()
        } else {
            None
        }
    }

    pub fn read(&mut self, bytes: Range<usize>, device: Option<&mut Device>) -> Result<&[u8]> {
        if self.host.len() != self.size {
            self.host = bytemuck::try_zeroed_slice_box(self.size)
                .map_err(|()| Error::HostOutOfMemory(self.size as u64))?;
        }
        if let Some(device) = device
            && self.holders(&bytes).contains(&Holder::Device)
        {
            self.download(pages_of(&bytes), device)?;
        }
        Ok(&self.host[bytes])
    }

    pub fn modify(
        &mut self,
        bytes: Range<usize>,
        device: Option<&mut Device>,
    ) -> Result<&mut [u8]> {
        self.read(bytes.clone(), device)?;
        self.pages[pages_of(&bytes)].fill(Holder::Host);
        self.may_need_upload = true;
        Ok(&mut self.host[bytes])
    }

    /// Like [`Buffer::modify`], for bytes that will all be replaced.
    pub fn overwrite(
        &mut self,
        bytes: Range<usize>,
        device: Option<&mut Device>,
    ) -> Result<&mut [u8]> {
        self.discard(&bytes);
        self.modify(bytes, device)
    }

    pub fn read_on(&mut self, device: &mut Device, bytes: Range<usize>) -> Result<DeviceBuffer> {
        let copy = match self.device {
            Some(copy) => copy,
            None => *self
                .device
                .insert(device.allocate_array(padded(self.size as u64))?),
        };
        if self.may_need_upload {
            let pages = pages_of(&bytes);
            self.reconcile(pages.clone(), Holder::Host, |bytes, host| {
                device.upload(range_in(copy, bytes), host)
            })?;
            self.may_need_upload = pages.len() != self.pages.len();
        }
        Ok(copy)
    }

    pub fn modify_on(&mut self, device: &mut Device, bytes: Range<usize>) -> Result<DeviceBuffer> {
        let copy = self.read_on(device, bytes.clone())?;
        self.pages[pages_of(&bytes)].fill(Holder::Device);
        self.samples = 0;
        Ok(copy)
    }

    pub fn overwrite_on(
        &mut self,
        device: &mut Device,
        bytes: Range<usize>,
    ) -> Result<BufferRange> {
        self.discard(&bytes);
        Ok(range_in(self.modify_on(device, bytes.clone())?, &bytes))
    }

    /// Forgets the pages that lie wholly in `bytes`.
    fn discard(&mut self, bytes: &Range<usize>) {
        self.whole_pages(bytes).fill(Holder::Neither);
    }

    /// Forgets that the device lacks them. The host keeps its bytes, in case the launch is refused.
    pub fn forgo_upload(&mut self, bytes: &Range<usize>) {
        for page in self.whole_pages(bytes) {
            if *page == Holder::Host {
                *page = Holder::Neither;
            }
        }
    }

    fn whole_pages(&mut self, bytes: &Range<usize>) -> &mut [Holder] {
        let end = if bytes.end == self.size {
            self.pages.len()
        } else {
            bytes.end / PAGE_BYTES
        };
        self.pages
            .get_mut(bytes.start.div_ceil(PAGE_BYTES)..end)
            .unwrap_or_default()
    }

    fn download(&mut self, wanted: Range<usize>, device: &mut Device) -> Result<()> {
        let copy = self.device.expect("the device holds some pages");
        let pages = if self.samples < MAX_SAMPLES {
            self.samples += 1;
            wanted.start - wanted.start % PAGES_PER_SAMPLE
                ..wanted
                    .end
                    .next_multiple_of(PAGES_PER_SAMPLE)
                    .min(self.pages.len())
        } else {
            0..self.pages.len()
        };
        self.reconcile(pages, Holder::Device, |bytes, host| {
            device.download(range_in(copy, bytes), host)
        })
    }

    /// Calls `transfer` on each run of `pages` that only `holder` has, after which both have it.
    fn reconcile(
        &mut self,
        pages: Range<usize>,
        holder: Holder,
        mut transfer: impl FnMut(&Range<usize>, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let mut start = pages.start * PAGE_BYTES;
        for run in self.pages[pages].chunk_by_mut(|a, b| a == b) {
            let bytes = start..(start + run.len() * PAGE_BYTES).min(self.size);
            start = bytes.end;
            if run[0] == holder {
                transfer(&bytes, &mut self.host[bytes.clone()])?;
                run.fill(Holder::Both);
            }
        }
        Ok(())
    }
}
