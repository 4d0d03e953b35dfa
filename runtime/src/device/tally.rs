//! Noticing work that the system has killed.
//!
//! Vulkan reports a lost device. But wgpu doesn't ask Metal how a command buffer ended, nor GL
//! whether it was reset, so a wait succeeds and the buffers keep their old contents. There, each
//! compute pass ends by adding 1 to a word on the device, and every read-back checks that word
//! against the host's count.

use super::gpu::Gpu;
use crate::error::{Error, Result};

const SHADER: &str = "
    @group(0) @binding(0) var<storage, read_write> passes: u32;
    @compute @workgroup_size(1) fn count() { passes += 1u; }";

pub(super) struct Tally {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    word: wgpu::Buffer,
    passes: u32,
}

impl Tally {
    pub const BYTES: u64 = 4;

    pub fn new(gpu: &Gpu) -> Result<Self> {
        let source = wgpu::ShaderSource::Wgsl(SHADER.into());
        let pipeline = gpu
            .device
            .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &gpu
                    .device
                    .create_shader_module(wgpu::ShaderModuleDescriptor {
                        label: None,
                        source,
                    }),
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions::default(),
                cache: None,
            });
        let word = gpu.create_buffer(
            Self::BYTES,
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        )?;
        let entries = &[wgpu::BindGroupEntry {
            binding: 0,
            resource: word.as_entire_binding(),
        }];
        let layout = &pipeline.get_bind_group_layout(0);
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        });
        gpu.check().map(|()| Self {
            pipeline,
            group,
            word,
            passes: 0,
        })
    }

    /// Records the last dispatch of `pass`.
    pub fn count(&mut self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.passes = self.passes.wrapping_add(1);
    }

    /// Records a copy of the word to the start of `readback`, and gives what it should be.
    pub fn request(&self, encoder: &mut wgpu::CommandEncoder, readback: &wgpu::Buffer) -> u32 {
        encoder.copy_buffer_to_buffer(&self.word, 0, readback, 0, Self::BYTES);
        self.passes
    }

    pub fn check(readback: &[u8], expected: u32) -> Result<()> {
        let is_whole = readback.starts_with(&expected.to_le_bytes());
        if is_whole {
            Ok(())
        } else {
            Err(Error::DeviceLost(
                "the system ended some of its work".into(),
            ))
        }
    }
}
