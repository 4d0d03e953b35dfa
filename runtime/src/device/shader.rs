//! Running a [`Shader`]. It takes wgpu's checked way to the driver, on every backend.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::time::Instant;

use wgpu::naga;

use super::{BufferRange, Device};
use crate::error::{Error, Result, catch_panic, check_limit};
use crate::shader::{Shader, Slot, Variable, loop_cap};
use crate::stats::Activity;

/// A shader that one device can run.
pub struct LoadedShader {
    name: String,
    pipeline: wgpu::ComputePipeline,
    /// For each variable that the shader uses: its number, its slot, and whether it is written.
    used: Vec<(usize, Slot, bool)>,
    /// Where the shader says that its loops were cut short.
    probe: Option<Slot>,
    row: usize,
}

/// The memory behind one binding.
enum Backing {
    Storage(BufferRange),
    Uniform(wgpu::Buffer),
}

impl Device {
    /// `constants` has the value of each of [`Shader::constants`] that doesn't keep its default.
    pub fn load_shader(
        &mut self,
        shader: &Shader,
        constants: &[Option<f64>],
    ) -> Result<LoadedShader> {
        let start = Instant::now();
        let name = shader.entry_point().to_owned();
        let mut module = shader.specialize(constants)?;
        self.check_workgroup(&module, &name)?;
        let variables = shader
            .variables()
            .iter()
            .enumerate()
            .filter(|(_, variable)| variable.is_used);
        let probe = self
            .target
            .device
            .loop_cap
            .and_then(|_| loop_cap::add_probe(&mut module));
        let slots: Vec<Slot> = variables
            .clone()
            .map(|(_, variable)| variable.slot)
            .chain(probe)
            .collect();
        let immediates = variables
            .clone()
            .find(|(_, variable)| variable.slot == Slot::Immediates);
        let immediate_size =
            immediates.map_or(0, |(_, Variable { size, .. })| size.next_multiple_of(4));

        self.gpu.check()?;
        let pipeline =
            match catch_panic(|| self.create_shader_pipeline(module, &slots, immediate_size)) {
                Err(reason) | Ok(Err(Error::Device(reason))) => {
                    return Err(Error::Unsupported(format!(
                        "`{name}` can't run on {}: {reason}",
                        self.description
                    )));
                }
                Ok(created) => created?,
            };
        self.record(start, Activity::Pipeline(name.clone()));
        let used = variables
            .map(|(number, variable)| (number, variable.slot, variable.is_written))
            .collect();
        Ok(LoadedShader {
            row: self.register_kernel(&name, ""),
            name,
            pipeline,
            used,
            probe,
        })
    }

    /// wgpu checks neither a size that comes from an override, nor workgroup memory.
    fn check_workgroup(&self, module: &naga::Module, name: &str) -> Result<()> {
        let limits = &self.target.env.limits;
        let block = module.entry_points[0].workgroup_size;
        for ((size, limit), axis) in block
            .into_iter()
            .zip(limits.max_compute_workgroup_size)
            .zip(['x', 'y', 'z'])
        {
            check_limit(size.into(), limit, || {
                format!("the block size of `{name}` along {axis}")
            })?;
        }
        check_limit(
            block.into_iter().map(u64::from).product(),
            limits.max_compute_workgroup_invocations,
            || format!("the number of threads in a block of `{name}`"),
        )?;
        let shared = module
            .global_variables
            .iter()
            .filter(|(_, global)| global.space == naga::AddressSpace::WorkGroup);
        let sizes =
            shared.map(|(_, global)| module.types[global.ty].inner.try_size(module.to_ctx()));
        let bytes = sizes.map(|size| u64::from(size.unwrap_or(u32::MAX))).sum();
        check_limit(bytes, limits.max_compute_shared_memory_size, || {
            format!("the workgroup memory in bytes of `{name}`")
        })
    }

    fn create_shader_pipeline(
        &self,
        module: naga::Module,
        slots: &[Slot],
        immediate_size: u32,
    ) -> Result<wgpu::ComputePipeline> {
        let device = &self.gpu.device;
        let groups = group_count(slots.iter().copied());
        check_limit(groups, self.gpu.limits.max_bind_groups, || {
            "the number of descriptor sets".into()
        })?;
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source,
        });
        self.gpu.check()?;

        let group_layout = |group| {
            let entries: Vec<_> = slots
                .iter()
                .filter_map(|slot| layout_entry(*slot, group))
                .collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        let groups: Vec<_> = (0..groups as u32).map(group_layout).collect();
        let bind_group_layouts = &groups.iter().map(Some).collect::<Vec<_>>();
        let layout = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts,
            immediate_size,
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layout)),
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: self.pipeline_cache.as_ref(),
        });
        self.gpu.check().map(|()| pipeline)
    }

    /// Runs it to its end. `contents` has whole words for each of [`Shader::variables`], and gets
    /// what is written.
    pub fn run_shader(
        &mut self,
        shader: &LoadedShader,
        grid: [u32; 3],
        contents: &mut [Vec<u8>],
    ) -> Result<()> {
        for (size, axis) in grid.into_iter().zip(['x', 'y', 'z']) {
            check_limit(size.into(), self.target.device.max_grid_size, || {
                format!("a shader's grid along {axis}")
            })?;
        }
        let mut bound = Vec::new();
        let outcome = self.run_on_buffers(shader, grid, contents, &mut bound);
        for (_, backing) in bound {
            if let Backing::Storage(range) = backing {
                self.release(range.buffer);
            }
        }
        self.blame(&shader.name, "");
        outcome
    }

    fn run_on_buffers(
        &mut self,
        shader: &LoadedShader,
        grid: [u32; 3],
        contents: &mut [Vec<u8>],
        bound: &mut Vec<(Slot, Backing)>,
    ) -> Result<()> {
        let mut immediates = Vec::new();
        let mut written = Vec::new();
        for &(number, slot, is_written) in &shader.used {
            if slot == Slot::Immediates {
                immediates.clone_from(&contents[number]);
            } else if let Some(range) = self.back(slot, &contents[number], bound)?
                && is_written
            {
                written.push((number, range));
            }
        }
        let probe = shader
            .probe
            .map(|slot| self.back(slot, &loop_cap::UNCUT, bound))
            .transpose()?
            .flatten();
        self.dispatch_shader(shader, grid, bound, &immediates)?;

        if let Some(range) = probe {
            let mut status = loop_cap::UNCUT;
            self.download(range, &mut status)?;
            // The probe is not the program's data.
            self.stats.bytes_uploaded -= range.size;
            self.stats.bytes_downloaded -= range.size;
            if status != loop_cap::UNCUT
                && let Some(cap) = self.target.device.loop_cap
            {
                let name = &shader.name;
                let device = &self.description;
                return Err(Error::Unsupported(format!(
                    "the results of `{name}` are wrong: {device} ends the loops \
                     of a thread after {cap} iterations in all"
                )));
            }
        }
        written
            .into_iter()
            .try_for_each(|(number, range)| self.download(range, &mut contents[number]))?;
        self.wait()
    }

    /// Adds a buffer that holds `bytes` to `bound`, and gives it if it is a storage buffer.
    fn back(
        &mut self,
        slot: Slot,
        bytes: &[u8],
        bound: &mut Vec<(Slot, Backing)>,
    ) -> Result<Option<BufferRange>> {
        let (size, what) = (bytes.len() as u64, || {
            format!("the size in bytes of {slot}")
        });
        if let Slot::Uniform { .. } = slot {
            check_limit(size, self.gpu.limits.max_uniform_buffer_binding_size, what)?;
            let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
            // GL rounds a uniform block up to 16 bytes.
            let buffer = self.gpu.create_buffer(size.next_multiple_of(16), usage)?;
            self.gpu.queue.write_buffer(&buffer, 0, bytes);
            bound.push((slot, Backing::Uniform(buffer)));
            return Ok(None);
        }
        check_limit(size, self.target.device.max_binding_bytes, what)?;
        let range = self.allocate(size)?.range(0, size);
        bound.push((slot, Backing::Storage(range)));
        self.upload(range, bytes).map(|()| Some(range))
    }

    fn dispatch_shader(
        &mut self,
        shader: &LoadedShader,
        [x, y, z]: [u32; 3],
        bound: &[(Slot, Backing)],
        immediates: &[u8],
    ) -> Result<()> {
        self.make_room()?;
        self.count_launch(shader.row, self.target.device.class);
        for (_, backing) in bound {
            if let Backing::Storage(range) = backing {
                self.pool.mark_used(range.buffer, self.flight.next());
            }
        }
        self.begin_pass(Some(shader.row));
        let pass = self.batch.pass.as_mut().expect("a pass was begun");
        pass.set_pipeline(&shader.pipeline);
        for group in 0..group_count(bound.iter().map(|it| it.0)) as u32 {
            let entries = bound.iter().filter_map(|(slot, backing)| {
                let (buffer, size) = match backing {
                    Backing::Storage(range) => {
                        (self.pool.raw(range.buffer), NonZeroU64::new(range.size))
                    }
                    Backing::Uniform(buffer) => (buffer, None),
                };
                let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer,
                    offset: 0,
                    size,
                });
                Some(wgpu::BindGroupEntry {
                    binding: layout_entry(*slot, group)?.binding,
                    resource,
                })
            });
            let (layout, entries) = (
                &shader.pipeline.get_bind_group_layout(group),
                &entries.collect::<Vec<_>>(),
            );
            let descriptor = wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            };
            pass.set_bind_group(group, &self.gpu.device.create_bind_group(&descriptor), &[]);
        }
        if !immediates.is_empty() {
            pass.set_immediates(0, immediates);
        }
        pass.dispatch_workgroups(x, y, z);
        self.batch.end_pass();
        self.gpu.check()
    }
}

fn group_count(slots: impl Iterator<Item = Slot>) -> u64 {
    slots
        .filter_map(Slot::binding)
        .map(|(group, _)| u64::from(group) + 1)
        .max()
        .unwrap_or(0)
}

/// `None` for a slot that is not in this group.
fn layout_entry(slot: Slot, group: u32) -> Option<wgpu::BindGroupLayoutEntry> {
    let (_, binding) = slot.binding().filter(|binding| binding.0 == group)?;
    let ty = match slot {
        Slot::Storage { is_writable, .. } => wgpu::BufferBindingType::Storage {
            read_only: !is_writable,
        },
        _ => wgpu::BufferBindingType::Uniform,
    };
    let ty = wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    Some(wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    })
}
