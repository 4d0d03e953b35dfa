//! Pipelines, their layouts, and cached bind groups.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::time::Instant;

use gangplank_abi::module::{instructions, opcode};
use rustc_hash::FxHashMap;

use super::gpu::Gpu;
use super::pool::Pool;
use super::promises::Promises;
use super::{BufferRange, Device};
use crate::error::{Error, Result, catch_panic};
use crate::stats::Activity;

/// A layout's cache starts afresh at this size.
const MAX_BIND_GROUPS: usize = 4096;

/// How a kernel's arguments reach it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Interface {
    /// One for each binding before the auxiliary one.
    pub writable: Vec<bool>,
    pub auxiliary: bool,
    pub immediate_words: u32,
}

/// How a kernel reaches the driver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Passthrough,
    /// Unchecked, as passthrough is.
    Naga,
    /// With every check that naga has.
    Untrusted,
}

pub(crate) struct Pipeline {
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) id: u64,
    pub(super) layout: usize,
    /// The size of its code, if that is known to have no loop.
    pub(super) straight_words: Option<u64>,
}

struct Layout {
    group: wgpu::BindGroupLayout,
    pipeline: wgpu::PipelineLayout,
    bind_groups: FxHashMap<Box<[BufferRange]>, wgpu::BindGroup>,
}

/// Kernels with equal interfaces share a layout, and so their bind groups.
#[derive(Default)]
pub(super) struct Layouts {
    numbers: FxHashMap<Interface, usize>,
    layouts: Vec<Layout>,
    pipelines: u64,
    key: Vec<BufferRange>,
}

impl Layouts {
    fn number(&mut self, gpu: &Gpu, interface: Interface) -> usize {
        *self
            .numbers
            .entry(interface)
            .or_insert_with_key(|interface| {
                self.layouts.push(Layout::new(gpu, interface));
                self.layouts.len() - 1
            })
    }

    /// The auxiliary binding moves by a dynamic offset, so its place is no part of the group.
    pub fn bind_group(
        &mut self,
        gpu: &Gpu,
        pool: &Pool,
        layout: usize,
        ranges: &[BufferRange],
        status: Option<BufferRange>,
    ) -> &wgpu::BindGroup {
        ranges.clone_into(&mut self.key);
        self.key
            .extend(status.map(|slot| BufferRange { offset: 0, ..slot }));
        let layout = &mut self.layouts[layout];
        let key = self.key.as_slice();
        if !layout.bind_groups.contains_key(key) {
            if layout.bind_groups.len() == MAX_BIND_GROUPS {
                layout.bind_groups.clear();
            }
            layout
                .bind_groups
                .insert(key.into(), create_bind_group(gpu, pool, &layout.group, key));
        }
        &layout.bind_groups[key]
    }

    pub fn forget_bind_groups(&mut self) {
        for layout in &mut self.layouts {
            layout.bind_groups.clear();
        }
    }
}

fn create_bind_group(
    gpu: &Gpu,
    pool: &Pool,
    layout: &wgpu::BindGroupLayout,
    ranges: &[BufferRange],
) -> wgpu::BindGroup {
    let entry = |(binding, range): (u32, &BufferRange)| {
        let buffer = pool.raw(range.buffer);
        let size = NonZeroU64::new(range.size);
        let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: range.offset,
            size,
        });
        wgpu::BindGroupEntry { binding, resource }
    };
    let entries: Vec<_> = (0..).zip(ranges).map(entry).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}

impl Layout {
    fn new(gpu: &Gpu, interface: &Interface) -> Self {
        let entry = |(binding, (writable, has_dynamic_offset)): (u32, (bool, bool))| {
            wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Storage {
                        read_only: !writable,
                    },
                    has_dynamic_offset,
                    min_binding_size: None,
                },
                count: None,
            }
        };
        let plain = interface.writable.iter().map(|&writable| (writable, false));
        let entries: Vec<_> = (0..)
            .zip(plain.chain(interface.auxiliary.then_some((true, true))))
            .map(entry)
            .collect();
        let group = gpu
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            });
        let pipeline = gpu
            .device
            .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &[Some(&group)],
                immediate_size: 4 * interface.immediate_words,
            });
        Self {
            group,
            pipeline,
            bind_groups: FxHashMap::default(),
        }
    }
}

impl Device {
    /// `spirv` must be valid and declare no more than the device has.
    pub(crate) fn create_kernel_pipeline(
        &mut self,
        name: &str,
        spirv: &[u32],
        route: Route,
        interface: Interface,
    ) -> Result<Pipeline> {
        self.gpu.check()?;
        let start = Instant::now();
        let amended = (route == Route::Passthrough)
            .then(|| Promises::of(&self.gpu.device, &self.target).apply(spirv));
        let spirv = amended.as_deref().unwrap_or(spirv);
        let created = catch_panic(|| {
            let module = create_module(&self.gpu.device, name, spirv, route)?;
            self.gpu.check()?;
            let loops = instructions(spirv)
                .any(|instruction| opcode(instruction) == Some(spirv::Op::LoopMerge));
            let straight_words = (!loops).then_some(spirv.len() as u64);
            Ok(Pipeline {
                straight_words,
                ..self.create_pipeline(&module, "main", interface)?
            })
        });
        match created {
            Err(reason) | Ok(Err(Error::Device(reason))) => {
                let taker = if route == Route::Passthrough {
                    "the driver"
                } else {
                    "naga"
                };
                Err(Error::Unsupported(format!(
                    "{taker} refused kernel `{name}` on {}: {reason}",
                    self.description
                )))
            }
            Ok(created) => {
                created.inspect(|_| self.record(start, Activity::Pipeline(name.to_owned())))
            }
        }
    }

    pub(super) fn create_pipeline(
        &mut self,
        module: &wgpu::ShaderModule,
        entry_point: &str,
        interface: Interface,
    ) -> Result<Pipeline> {
        let layout = self.layouts.number(&self.gpu, interface);
        let raw = self
            .gpu
            .device
            .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&self.layouts.layouts[layout].pipeline),
                module,
                entry_point: Some(entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: self.pipeline_cache.as_ref(),
            });
        self.layouts.pipelines += 1;
        self.gpu.check().map(|()| Pipeline {
            raw,
            id: self.layouts.pipelines,
            layout,
            straight_words: None,
        })
    }
}

#[allow(unsafe_code)]
fn create_module(
    device: &wgpu::Device,
    name: &str,
    spirv: &[u32],
    route: Route,
) -> Result<wgpu::ShaderModule> {
    Ok(if route != Route::Passthrough {
        let module =
            gangplank_naga_reader::read(spirv).map_err(|error| Error::Device(error.to_string()))?;
        let is_coherent = device
            .features()
            .contains(wgpu::Features::MEMORY_DECORATION_COHERENT);
        if !is_coherent && gangplank_naga_reader::has_coherent_buffers(&module) {
            return Err(Error::Device(gangplank_naga_reader::NO_COHERENCE.into()));
        }
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        let checks = wgpu::ShaderRuntimeChecks::all(route == Route::Untrusted);
        // SAFETY: the checks are against accesses out of bounds, division by zero and endless
        // loops. The compiler adds none of these, and in its trusted source they are undefined on
        // every device.
        unsafe {
            device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor {
                    label: Some(name),
                    source,
                },
                checks,
            )
        }
    } else {
        // Only Metal reads the workgroup size here.
        let entry_point = wgpu::PassthroughShaderEntryPoint {
            name: "main".into(),
            workgroup_size: (0, 0, 0),
        };
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            label: Some(name),
            entry_points: Cow::Owned(vec![entry_point]),
            spirv: Some(Cow::Borrowed(spirv)),
            ..Default::default()
        };
        // SAFETY: the module is the compiler's, and what it declares was checked against the device
        // when it was loaded.
        unsafe { device.create_shader_module_passthrough(descriptor) }
    })
}
