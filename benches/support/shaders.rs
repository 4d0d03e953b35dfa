//! The baselines: tuned WGSL, dispatched with wgpu alone. Each comes in several variants, of which the fastest counts.

use gangplank_runtime::internal::Adapter;
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

use super::{Work, saxpy_result, sum_result};

pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

struct Shader {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: u32,
    output: wgpu::Buffer,
    readback: wgpu::Buffer,
}

impl Gpu {
    /// The same adapter as `ours`.
    pub fn open(ours: &Adapter) -> Self {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor });
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let is_same = |info: wgpu::AdapterInfo| info.name == ours.name() && info.backend.to_str() == ours.backend();
        let adapter = adapters.into_iter().find(|adapter| is_same(adapter.get_info())).unwrap();
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Self { device, queue }
    }

    pub fn saxpy(&self, values: &[f32], rounds: u32) -> Vec<Work<'_>> {
        let variant = |(element, lanes): (&str, usize)| -> Work {
            let threads = (values.len() / lanes).min(256);
            let text = format!(
                "alias Element = {element}; const THREADS = {threads}u;\n{}",
                include_str!("../shaders/saxpy.wgsl")
            );
            let shader = self.shader(text, values, values, values.len() / lanes / threads);
            assert!(self.run(&shader, rounds, true) == saxpy_result(values, rounds), "the baseline's saxpy is wrong");
            Box::new(move || drop(self.run(&shader, rounds, false)))
        };
        [("f32", 1), ("vec4f", 4)].map(variant).into()
    }

    /// The host adds up the partial sums after each round, so that it has each round's result.
    pub fn sum(&self, values: &[f32], rounds: u32) -> Vec<Work<'_>> {
        let variant = |(element, lanes, each): (&str, usize, usize)| -> Work {
            let total = if lanes == 1 { "v" } else { "v.x + v.y + v.z + v.w" };
            let head = format!("alias Element = {element}; const THREADS = 64u; const EACH = {each}u;");
            let text = format!(
                "{head} fn total(v: Element) -> f32 {{ return {total}; }}\n{}",
                include_str!("../shaders/sum.wgsl")
            );
            let groups = values.len() / 64 / lanes / each;
            let (shader, expected) = (self.shader(text, values, &vec![0.0; groups], groups), sum_result(values));
            Box::new(move || (0..rounds).for_each(|_| assert_eq!(sum_result(&self.run(&shader, 1, true)), expected)))
        };
        [("f32", 1, 256), ("vec4f", 4, 64), ("vec4f", 4, 256)].map(variant).into()
    }

    #[expect(unsafe_code, reason = "our kernels have no run-time checks, so the baseline must not pay for any")]
    fn shader(&self, text: String, input: &[f32], output: &[f32], groups: usize) -> Shader {
        let source = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(text.into()) };
        // SAFETY: the shaders' loops are counted, and their grids cover the buffers exactly.
        let module =
            unsafe { self.device.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked()) };
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        let buffer = |values: &[f32], usage| {
            self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: bytemuck::cast_slice(values),
                usage,
            })
        };
        let readback = buffer(output, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let [input, output] =
            [input, output].map(|values| buffer(values, BufferUsages::STORAGE | BufferUsages::COPY_SRC));
        let entries = [(0, &input), (1, &output)]
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
        let layout = pipeline.get_bind_group_layout(0);
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        Shader { pipeline, bindings, groups: groups as u32, output, readback }
    }

    /// One pass and one submit. Gives the output if it is to be `read`.
    fn run(&self, shader: &Shader, dispatches: u32, read: bool) -> Vec<f32> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&shader.pipeline);
        pass.set_bind_group(0, &shader.bindings, &[]);
        (0..dispatches).for_each(|_| pass.dispatch_workgroups(shader.groups, 1, 1));
        drop(pass);
        if read {
            encoder.copy_buffer_to_buffer(&shader.output, 0, &shader.readback, 0, None);
            encoder.map_buffer_on_submit(&shader.readback, wgpu::MapMode::Read, .., Result::unwrap);
        }
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        if !read {
            return Vec::new();
        }
        let values = bytemuck::pod_collect_to_vec(&shader.readback.get_mapped_range(..).unwrap());
        shader.readback.unmap();
        values
    }
}
