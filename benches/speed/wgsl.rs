//! The baselines' contender: shaders dispatched with wgpu alone.

use gangplank_runtime::raw::Adapter;
use wgpu::{Buffer, BufferUsages};

use super::problem::{Contender, Output, Problem};
use super::shader::Shader;

pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

pub struct Loaded<'a> {
    pub shader: &'a Shader,
    gpu: &'a Gpu,
    /// One for each dispatch.
    pipelines: Vec<wgpu::ComputePipeline>,
    bindings: wgpu::BindGroup,
    buffers: Vec<Buffer>,
    /// Where the host reads the parts of the result, if there is one.
    readback: Option<Buffer>,
    result: f32,
}

impl Gpu {
    /// The same adapter as `ours`.
    pub fn open(ours: &Adapter) -> Self {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..descriptor
        });
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let is_same = |info: wgpu::AdapterInfo| {
            info.name == ours.name() && info.backend.to_str() == ours.backend()
        };
        let adapter = adapters
            .into_iter()
            .find(|adapter| is_same(adapter.get_info()))
            .unwrap();
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self { device, queue }
    }

    pub fn can_run(&self, shader: &Shader) -> bool {
        let limit = self.device.limits().max_compute_workgroups_per_dimension as usize;
        shader
            .dispatches
            .iter()
            .flat_map(|dispatch| dispatch.1)
            .all(|groups| groups <= limit)
    }

    /// The problem's arrays, for all its shaders to share.
    pub fn allocate(&self, problem: &Problem) -> Vec<Buffer> {
        problem
            .arrays()
            .map(|array| self.storage(array.bytes.len()))
            .collect()
    }

    /// Also fills the `arrays` anew.
    pub fn load<'a>(
        &'a self,
        shader: &'a Shader,
        problem: &Problem,
        arrays: &[Buffer],
    ) -> Loaded<'a> {
        problem
            .arrays()
            .zip(arrays)
            .for_each(|(array, buffer)| self.queue.write_buffer(buffer, 0, &array.bytes));
        let scratch = shader.scratch.iter().map(|floats| self.storage(4 * floats));
        let buffers: Vec<Buffer> = arrays.iter().cloned().chain(scratch).collect();
        let is_read_only = |number| number < arrays.len() && !problem.writes(Output::Array(number));
        let layout = self.layout((0..buffers.len()).map(is_read_only));
        let entry = |(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: Buffer::as_entire_binding(buffer),
        };
        let entries: Vec<_> = (0..).zip(&buffers).map(entry).collect();
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        let readback = problem
            .writes(Output::Result)
            .then(|| self.readback(buffers.last().unwrap()));
        let pipelines = self.pipelines(shader, &layout);
        Loaded {
            shader,
            gpu: self,
            pipelines,
            bindings,
            buffers,
            readback,
            result: f32::NAN,
        }
    }

    fn layout(&self, are_read_only: impl Iterator<Item = bool>) -> wgpu::BindGroupLayout {
        let entry = |(binding, read_only)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only },
                has_dynamic_offset: false,
                min_binding_size: wgpu::BufferSize::new(16),
            },
            count: None,
        };
        let entries: Vec<_> = (0..).zip(are_read_only).map(entry).collect();
        self.device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
    }

    #[expect(
        unsafe_code,
        reason = "our kernels have no run-time checks, so the baseline must not pay for any"
    )]
    fn pipelines(
        &self,
        shader: &Shader,
        bindings: &wgpu::BindGroupLayout,
    ) -> Vec<wgpu::ComputePipeline> {
        let source = wgpu::ShaderSource::Wgsl(shader.source().into());
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: None,
            source,
        };
        // SAFETY: the shaders' loops are counted, and their grids and clamps keep them inside their
        // buffers.
        let module = unsafe {
            self.device
                .create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
        };
        let descriptor = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(bindings)],
            ..Default::default()
        };
        let layout = self.device.create_pipeline_layout(&descriptor);
        let create = |entry| {
            self.device
                .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: None,
                    layout: Some(&layout),
                    module: &module,
                    entry_point: Some(entry),
                    compilation_options: wgpu::PipelineCompilationOptions {
                        zero_initialize_workgroup_memory: false,
                        ..Default::default()
                    },
                    cache: None,
                })
        };
        let mut created = std::collections::HashMap::new();
        shader
            .dispatches
            .iter()
            .map(|&(entry, _)| {
                created
                    .entry(entry)
                    .or_insert_with(|| create(entry))
                    .clone()
            })
            .collect()
    }

    /// Padded with zeros to whole vectors.
    fn storage(&self, bytes: usize) -> Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.buffer(bytes.next_multiple_of(16) as u64, usage)
    }

    fn readback(&self, source: &Buffer) -> Buffer {
        self.buffer(
            source.size(),
            BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        )
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    fn finish(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .unwrap();
    }

    fn finish_and_read(
        &self,
        mut encoder: wgpu::CommandEncoder,
        source: &Buffer,
        readback: &Buffer,
    ) -> Vec<u8> {
        encoder.copy_buffer_to_buffer(source, 0, readback, 0, None);
        encoder.map_buffer_on_submit(readback, wgpu::MapMode::Read, .., Result::unwrap);
        self.finish(encoder);
        let bytes = readback.get_mapped_range(..).unwrap().to_vec();
        readback.unmap();
        bytes
    }
}

impl Loaded<'_> {
    /// In one pass.
    fn record(&self, rounds: u32) -> wgpu::CommandEncoder {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.bindings, &[]);
        for round in 0..rounds {
            for (pipeline, &(_, [x, y, z])) in self.pipelines.iter().zip(&self.shader.dispatches) {
                if round == 0 || self.pipelines.len() > 1 {
                    pass.set_pipeline(pipeline);
                }
                pass.dispatch_workgroups(x as u32, y as u32, z as u32);
            }
        }
        drop(pass);
        encoder
    }
}

impl Contender for Loaded<'_> {
    fn run(&mut self, rounds: u32) {
        let Some(readback) = &self.readback else {
            return self.gpu.finish(self.record(rounds));
        };
        for _ in 0..rounds {
            let parts =
                self.gpu
                    .finish_and_read(self.record(1), self.buffers.last().unwrap(), readback);
            self.result = parts
                .as_chunks()
                .0
                .iter()
                .map(|&part| f32::from_ne_bytes(part))
                .sum();
        }
    }

    fn fetch(&mut self, output: Output) -> Vec<u8> {
        let Output::Array(number) = output else {
            return self.result.to_ne_bytes().into();
        };
        let encoder = self.gpu.device.create_command_encoder(&Default::default());
        let source = &self.buffers[number];
        self.gpu
            .finish_and_read(encoder, source, &self.gpu.readback(source))
    }
}
