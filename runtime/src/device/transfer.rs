//! Copies and fills on the device. wgpu's own commands take only whole words; small kernels do the
//! rest.

use std::sync::Arc;

use super::segments::Piece;
use super::{BufferRange, Device, Dispatch, Interface, Pipeline};
use crate::error::Result;

/// One dispatch covers this much, within any device's limits on bindings and grids.
const CHUNK_BYTES: u64 = 32 << 20;
const BYTES_PER_BLOCK: u64 = 4 * 256;

#[derive(Clone, Copy)]
pub(super) enum Transfer {
    Copy,
    Fill,
    /// For [strided sections](super::strided).
    Repack,
}

/// Compiled on first use.
#[derive(Default)]
pub(super) struct TransferKernels([Option<Arc<Pipeline>>; 3]);

fn is_whole_words(range: BufferRange) -> bool {
    (range.offset | range.size).is_multiple_of(4)
}

impl Device {
    /// The ranges are equally long, and may overlap.
    pub(crate) fn copy(&mut self, from: BufferRange, to: BufferRange) -> Result<()> {
        if from.buffer == to.buffer {
            let between = self.allocate_array(from.size)?.range(0, from.size);
            let copied = self
                .copy(from, between)
                .and_then(|()| self.copy(between, to));
            self.release(between.buffer);
            return copied;
        }
        for source in self.pieces(from) {
            let target = to.buffer.range(to.offset + source.at, source.range.size);
            for Piece { at, range: to } in self.pieces(target) {
                let from = source.range.buffer.range(source.range.offset + at, to.size);
                self.copy_piece(from, to)?;
            }
        }
        Ok(())
    }

    fn copy_piece(&mut self, from: BufferRange, to: BufferRange) -> Result<()> {
        if is_whole_words(from) && is_whole_words(to) {
            return self.copy_words(from, to);
        }
        from.chunks(CHUNK_BYTES)
            .zip(to.chunks(CHUNK_BYTES))
            .try_for_each(|(from, to)| {
                let source = from.widened(self.binding_alignment());
                self.write_bytes(
                    Transfer::Copy,
                    to,
                    Some(source),
                    [(from.offset - source.offset) as u32, 0],
                )
            })
    }

    /// Repeats the little-endian bytes of `pattern` over the range.
    pub(crate) fn fill(&mut self, to: BufferRange, pattern: u64) -> Result<()> {
        let pattern = pattern.rotate_left(8 * (to.offset % 8) as u32);
        let words = [pattern as u32, (pattern >> 32) as u32];
        for Piece { range: to, .. } in self.pieces(to) {
            if pattern == 0 && is_whole_words(to) {
                self.clear_words(to)?;
            } else {
                for to in to.chunks(CHUNK_BYTES) {
                    self.write_bytes(Transfer::Fill, to, None, words)?;
                }
            }
        }
        Ok(())
    }

    fn write_bytes(
        &mut self,
        transfer: Transfer,
        to: BufferRange,
        source: Option<BufferRange>,
        words: [u32; 2],
    ) -> Result<()> {
        let destination = to.widened(self.binding_alignment());
        let start = (to.offset - destination.offset) as u32;
        let ranges =
            &[destination, source.unwrap_or(destination)][..1 + usize::from(source.is_some())];
        self.run_transfer(
            transfer,
            ranges,
            &[start, start + to.size as u32, words[0], words[1]],
            to.widened(4).size,
        )
    }

    /// With a thread for each word of so many `bytes`.
    pub(super) fn run_transfer(
        &mut self,
        transfer: Transfer,
        ranges: &[BufferRange],
        immediates: &[u32],
        bytes: u64,
    ) -> Result<()> {
        let pipeline = &self.transfer_pipeline(transfer)?;
        let grid = [bytes.div_ceil(BYTES_PER_BLOCK) as u32, 1, 1];
        self.make_room()?;
        self.dispatch(&Dispatch {
            pipeline,
            ranges,
            immediates,
            status: None,
            grid,
            kernel: None,
        });
        self.charge_copy(bytes);
        Ok(())
    }

    /// Compiles now what a first halo exchange would wait for.
    pub fn prepare_strided_transfers(&mut self) -> Result<()> {
        self.transfer_pipeline(Transfer::Repack).map(drop)
    }

    fn transfer_pipeline(&mut self, transfer: Transfer) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = &self.transfer_kernels.0[transfer as usize] {
            return Ok(pipeline.clone());
        }
        let (shader, entry_point, writable, immediate_words) = match transfer {
            Transfer::Copy => (
                wgpu::include_wgsl!("transfer.wgsl"),
                "copy",
                vec![true, false],
                4,
            ),
            Transfer::Fill => (wgpu::include_wgsl!("transfer.wgsl"), "fill", vec![true], 4),
            Transfer::Repack => (
                wgpu::include_wgsl!("strided.wgsl"),
                "repack",
                vec![true, true],
                9,
            ),
        };
        let module = self.gpu.device.create_shader_module(shader);
        let interface = Interface {
            writable,
            auxiliary: false,
            immediate_words,
        };
        let pipeline = Arc::new(self.create_pipeline(&module, entry_point, interface)?);
        Ok(self.transfer_kernels.0[transfer as usize]
            .insert(pipeline)
            .clone())
    }
}
