//! Arrays in device memory. They have no copy on the host.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use gangplank_abi::ScalarType;
use rustc_hash::FxHashMap;

use super::{Argument, Device, Scalar};
use crate::device::{BufferRange, DeviceBuffer};
use crate::error::{Error, Result};
use crate::memory::{BufferId, Place, padded};

/// An array in device memory, from [`Device::buffer`], [`Device::zeroed`] or [`Device::adopt`].
///
/// Reads, writes and launches take effect in the order of the calls. A memref of vectors or of
/// complex numbers is a buffer of their scalars.
///
/// ```
/// # let device = gangplank_runtime::Device::open()?;
/// let buffer = device.zeroed::<u8>(5)?;
/// buffer.write(1, &[7, 8])?;
/// assert_eq!(buffer.read()?, [0, 7, 8, 0, 0]);
/// assert!(buffer.write(4, &[7, 8]).is_err());
/// # Ok::<(), gangplank_runtime::Error>(())
/// ```
pub struct Buffer<T> {
    pub(super) raw: RawBuffer,
    element: PhantomData<T>,
}

impl<T: Scalar + Pod> Buffer<T> {
    pub(super) fn new(raw: RawBuffer) -> Self {
        Self {
            raw,
            element: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.raw.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for earlier launches, and gives all the elements.
    pub fn read(&self) -> Result<Vec<T>> {
        let bytes = self.len() as u64 * size_of::<T>() as u64;
        let mut values =
            bytemuck::try_zeroed_vec(self.len()).map_err(|()| Error::HostOutOfMemory(bytes))?;
        self.read_into(0, &mut values).map(|()| values)
    }

    /// Waits for earlier launches, and fills `values` with the elements from `first` on.
    pub fn read_into(&self, first: usize, values: &mut [T]) -> Result<()> {
        self.raw.read(first, bytemuck::cast_slice_mut(values))
    }

    /// Replaces the elements from `first` on.
    pub fn write(&self, first: usize, values: &[T]) -> Result<()> {
        self.raw.write(first, bytemuck::cast_slice(values))
    }

    /// The whole buffer as a row-major argument. A plain `&Buffer` will do where the length decides
    /// the shape.
    ///
    /// ```
    /// # let device = gangplank_runtime::Device::open()?;
    /// # let program = device.load(include_bytes!("../../tests/version1.gpk"))?;
    /// let (matrix, sums) = (device.buffer(&[1, 2, 3, 4, 5, 6])?, device.zeroed::<i32>(2)?);
    /// program.launch("row_sums", &[matrix.shaped(&[2, 3]), (&sums).into()])?;
    /// assert_eq!(sums.read()?, [6, 15]);
    ///
    /// // The first and the last column, as rows.
    /// program.launch("row_sums", &[matrix.view(0, &[2, 2], &[2, 3]), (&sums).into()])?;
    /// assert_eq!(sums.read()?, [5, 9]);
    /// # Ok::<(), gangplank_runtime::Error>(())
    /// ```
    pub fn shaped(&self, sizes: &[usize]) -> Argument<'_> {
        self.raw.shaped(sizes)
    }

    /// A part of the buffer as an argument, as in `memref.reinterpret_cast`. All counts are in
    /// elements of the memref, and the strides must be ones that its layout allows.
    pub fn view(&self, offset: usize, sizes: &[usize], strides: &[isize]) -> Argument<'_> {
        self.raw.view(offset, sizes, strides)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}

/// A [`Buffer`] whose type is known only at run time.
pub struct RawBuffer {
    pub(super) allocation: Arc<Allocation>,
    pub(super) element: ScalarType,
    pub(super) len: usize,
}

pub(super) struct Allocation {
    pub device: Device,
    pub id: BufferId,
    storage: DeviceBuffer,
}

/// An application's buffer is one allocation however often it is adopted, so that a launch sees
/// when arguments alias.
pub(super) type Adoptions = FxHashMap<wgpu::Buffer, Weak<Allocation>>;

impl RawBuffer {
    /// Without `contents`, which are the bytes of `len` elements, it holds zeros.
    pub fn new(
        device: &Device,
        element: ScalarType,
        len: usize,
        contents: Option<&[u8]>,
    ) -> Result<Self> {
        let bytes = bytes_of(element, len);
        let (id, storage) = device.with(|state| {
            let id = state.memory.allocate(bytes, Place::Device)?;
            let storage = state
                .memory
                .lend(id, 0..0, false)
                .inspect_err(|_| drop(state.memory.free(id)))?;
            match contents {
                Some(contents) => state
                    .memory
                    .device_mut()?
                    .upload(storage.range(0, bytes), contents)?,
                None => state
                    .memory
                    .device_mut()?
                    .fill(storage.range(0, padded(bytes)), 0)?,
            }
            Ok((id, storage))
        })?;
        Ok(Self {
            allocation: Arc::new(Allocation {
                device: device.clone(),
                id,
                storage,
            }),
            element,
            len,
        })
    }

    pub(super) fn adopt(
        device: &Device,
        buffer: &wgpu::Buffer,
        element: ScalarType,
        len: usize,
    ) -> Result<Self> {
        let usage = wgpu::BufferUsages::STORAGE
            | wgpu::BufferUsages::COPY_SRC
            | wgpu::BufferUsages::COPY_DST;
        if !buffer.usage().contains(usage) {
            return Err(Error::Argument(
                "an adopted buffer needs the usages STORAGE, COPY_SRC and COPY_DST".into(),
            ));
        }
        let size = buffer.size();
        let usable = buffer.size() & !15;
        if bytes_of(element, len).max(1) > usable {
            let problem = format!(
                "a buffer of {size} bytes is too small for {len} of {element}, padded to 16 bytes"
            );
            return Err(Error::Argument(problem));
        }
        // An allocation takes the lock when it is dropped, so none may be dropped under it.
        let mut allocation = None;
        device.with(|state| {
            allocation = state.adoptions.get(buffer).and_then(Weak::upgrade);
            if allocation.is_none() {
                let storage = state.memory.device_mut()?.adopt_buffer(buffer.clone());
                let id = state.memory.allocate_in(storage, usable)?;
                let new = allocation.insert(Arc::new(Allocation {
                    device: device.clone(),
                    id,
                    storage,
                }));
                state.adoptions.insert(buffer.clone(), Arc::downgrade(new));
            }
            Ok(())
        })?;
        Ok(Self {
            allocation: allocation.expect("it was found or made"),
            element,
            len,
        })
    }

    /// Takes over a buffer of the device's memory, whose contents are on the device.
    pub(super) fn own(
        device: &Device,
        id: BufferId,
        element: ScalarType,
        len: usize,
    ) -> Result<Self> {
        let storage = device.with(|state| state.memory.lend(id, 0..0, false))?;
        let allocation = Arc::new(Allocation {
            device: device.clone(),
            id,
            storage,
        });
        Ok(Self {
            allocation,
            element,
            len,
        })
    }

    /// Another handle to the same elements.
    pub fn share(&self) -> Self {
        Self {
            allocation: Arc::clone(&self.allocation),
            ..*self
        }
    }

    /// In scalars.
    pub fn count(&self) -> usize {
        self.len
    }

    pub fn element(&self) -> ScalarType {
        self.element
    }

    pub fn read(&self, first: usize, bytes: &mut [u8]) -> Result<()> {
        let range = self.range(first, bytes.len())?;
        self.allocation.device.with(|state| match bytes {
            [] => state.memory.wait(),
            _ => state.memory.device_mut()?.download(range, bytes),
        })
    }

    pub fn write(&self, first: usize, bytes: &[u8]) -> Result<()> {
        let range = self.range(first, bytes.len())?;
        let words = range.widened(4);
        self.allocation.device.with(|state| {
            let device = state.memory.device_mut()?;
            if words == range {
                return device.upload(range, bytes);
            }
            // wgpu writes only whole words, so those at the ends are read first.
            let mut merged = vec![0; words.size as usize];
            for end in [0, words.size - 4] {
                device.download(
                    words.buffer.range(words.offset + end, 4),
                    &mut merged[end as usize..][..4],
                )?;
            }
            merged[(range.offset - words.offset) as usize..][..bytes.len()].copy_from_slice(bytes);
            device.upload(words, &merged)
        })
    }

    pub fn check_range(&self, first: usize, count: usize) -> Result<()> {
        let len = self.len;
        match first.checked_add(count).is_some_and(|end| end <= len) {
            true => Ok(()),
            false => Err(Error::Argument(format!(
                "{count} elements from {first} reach outside a buffer of {len}"
            ))),
        }
    }

    fn range(&self, first: usize, bytes: usize) -> Result<BufferRange> {
        self.check_range(first, bytes / self.element.bytes() as usize)?;
        Ok(self
            .allocation
            .storage
            .range(bytes_of(self.element, first), bytes as u64))
    }
}

fn bytes_of(element: ScalarType, len: usize) -> u64 {
    (len as u64).saturating_mul(element.bytes().into())
}

impl fmt::Debug for RawBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} x {})", self.len, self.element)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // The memory of a device that has failed goes with its last handle.
        let _ = self.device.with(|state| {
            state
                .adoptions
                .retain(|_, allocation| allocation.strong_count() > 0);
            state.memory.free(self.id)
        });
    }
}
