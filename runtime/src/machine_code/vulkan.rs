//! The calls of Vulkan that make a pipeline, and ask about it.

#![allow(unsafe_code, reason = "wgpu has no safe way to this extension")]

use std::ffi::CStr;

use ash::khr::pipeline_executable_properties as extension;
use ash::prelude::VkResult;
use ash::vk;
use gangplank_abi::Variant;
use wgpu::hal::api::Vulkan;

use super::MachineCode;
use crate::adapter::{Adapter, FloatControls};
use crate::device::Promises;
use crate::error::{Error, Result};
use crate::executable::specialize;

fn failure(cause: impl ToString) -> Error {
    Error::Device(cause.to_string())
}

/// wgpu's lower layer alone, since its upper one needs memory that only a card has.
pub struct Driver {
    opened: wgpu::hal::OpenDevice<Vulkan>,
    promises: Promises,
    flags: vk::PipelineShaderStageCreateFlags,
}

impl Driver {
    /// The device that wgpu would open, with the extension added. `None` if the adapter lacks that.
    pub fn open(adapter: &Adapter) -> Result<Option<Self>> {
        // SAFETY: the handle is dropped before the adapter, and nothing is destroyed through it.
        let Some(hal) = (unsafe { adapter.raw.as_hal::<Vulkan>() }) else {
            return Ok(None);
        };
        let capabilities = hal.physical_device_capabilities();
        if !capabilities.supports_extension(extension::NAME) {
            return Ok(None);
        }
        let mut feature = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
            .pipeline_executable_info(true);
        let feature = &mut feature;
        // SAFETY: the features and limits are the adapter's own, and the callback only adds an
        // extension that it has, with the feature that the extension requires it to have.
        let opened = unsafe {
            hal.open_with_callback(
                adapter.features(),
                &adapter.raw.limits(),
                &wgpu::MemoryHints::default(),
                Some(Box::new(move |arguments| {
                    arguments.extensions.push(extension::NAME);
                    *arguments.create_info = arguments.create_info.push_next(feature);
                })),
            )
        };
        let opened = opened.map_err(failure)?;
        let float_controls = FloatControls::of_vulkan(&opened.device);
        // As wgpu does it.
        let mut flags = vk::PipelineShaderStageCreateFlags::empty();
        if adapter.features().contains(wgpu::Features::SUBGROUP) {
            flags |= vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE;
        }
        Ok(Some(Self {
            opened,
            promises: Promises::new(float_controls, &adapter.raw.get_info(), &adapter.target()),
            flags,
        }))
    }

    /// `variant` has been checked against the device.
    pub fn compile(&self, variant: &Variant, block: [u32; 3]) -> Result<Vec<MachineCode>> {
        let spirv = self
            .promises
            .apply(&specialize(&variant.spirv, block, false));
        let hal = &self.opened.device;
        let mut objects = Objects {
            device: hal.raw_device(),
            set: vk::DescriptorSetLayout::null(),
            layout: vk::PipelineLayout::null(),
            module: vk::ShaderModule::null(),
            pipeline: vk::Pipeline::null(),
        };
        let instance = hal.shared_instance().raw_instance();
        let queries = extension::Device::new(instance, hal.raw_device());
        let created = objects.create(variant, &spirv, self.flags);
        let codes = created.and_then(|()| describe(&queries, objects.pipeline));
        codes.map_err(|cause| failure(format!("in kernel `{}`: {cause}", variant.name)))
    }
}

/// A pipeline and what it is made of. Each is null until it has been made.
struct Objects<'a> {
    device: &'a ash::Device,
    set: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    module: vk::ShaderModule,
    pipeline: vk::Pipeline,
}

impl Objects<'_> {
    fn create(
        &mut self,
        variant: &Variant,
        spirv: &[u32],
        flags: vk::PipelineShaderStageCreateFlags,
    ) -> VkResult<()> {
        let plain = variant
            .bindings
            .iter()
            .map(|_| vk::DescriptorType::STORAGE_BUFFER);
        let mut types: Vec<_> = plain.collect();
        if variant.has_auxiliary_binding() {
            types.push(vk::DescriptorType::STORAGE_BUFFER_DYNAMIC);
        }
        let binding = |(number, ty)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(ty)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = (0..).zip(types).map(binding).collect();
        let mut immediates = vec![
            vk::PushConstantRange::default()
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
                .size(4 * variant.immediates.len() as u32),
        ];
        immediates.retain(|range| range.size > 0);
        let captures = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
            | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;

        // SAFETY: each description borrows only what outlives its call, and the module is the
        // compiler's, with the interface that `variant` states.
        unsafe {
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            self.set = self.device.create_descriptor_set_layout(&set, None)?;
            let layout = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(std::slice::from_ref(&self.set))
                .push_constant_ranges(&immediates);
            self.layout = self.device.create_pipeline_layout(&layout, None)?;
            let module = vk::ShaderModuleCreateInfo::default().code(spirv);
            self.module = self.device.create_shader_module(&module, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .flags(flags)
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.module)
                .name(c"main");
            let pipeline = vk::ComputePipelineCreateInfo::default()
                .flags(captures)
                .stage(stage)
                .layout(self.layout);
            let cache = vk::PipelineCache::null();
            let created = self
                .device
                .create_compute_pipelines(cache, &[pipeline], None);
            self.pipeline = created.map_err(|(_, error)| error)?[0];
        }
        Ok(())
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        // SAFETY: each is null or the device's, and no work has used it.
        unsafe {
            self.device.destroy_pipeline(self.pipeline, None);
            self.device.destroy_shader_module(self.module, None);
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_descriptor_set_layout(self.set, None);
        }
    }
}

fn describe(queries: &extension::Device, pipeline: vk::Pipeline) -> VkResult<Vec<MachineCode>> {
    let whole = vk::PipelineInfoKHR::default().pipeline(pipeline);
    // SAFETY: the pipeline is the device's.
    let parts = unsafe { queries.get_pipeline_executable_properties(&whole) }?;
    let mut codes = Vec::new();
    for (number, properties) in (0..).zip(&parts) {
        let part = vk::PipelineExecutableInfoKHR::default()
            .pipeline(pipeline)
            .executable_index(number);
        // SAFETY: the pipeline has this part, and was made to capture its statistics.
        let statistics = unsafe { queries.get_pipeline_executable_statistics(&part) }?;
        codes.push(MachineCode {
            name: text(properties.name_as_c_str().ok()),
            statistics: statistics.iter().map(statistic).collect(),
            assembly: assembly(queries, &part)?,
        });
    }
    Ok(codes)
}

fn text(string: Option<&CStr>) -> String {
    string.map_or(String::new(), |it| it.to_string_lossy().into_owned())
}

fn statistic(statistic: &vk::PipelineExecutableStatisticKHR) -> (String, String) {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    // SAFETY: the format says which field of the union the driver has written.
    let value = unsafe {
        match statistic.format {
            Format::BOOL32 => (statistic.value.b32 != 0).to_string(),
            Format::INT64 => statistic.value.i64.to_string(),
            Format::FLOAT64 => statistic.value.f64.to_string(),
            _ => statistic.value.u64.to_string(),
        }
    };
    (text(statistic.name_as_c_str().ok()), value)
}

/// Drivers list the forms of a kernel in the order in which they make them, so it is the last.
fn assembly(
    queries: &extension::Device,
    part: &vk::PipelineExecutableInfoKHR,
) -> VkResult<Option<String>> {
    // SAFETY: the pipeline has this part, and was made to capture its forms. This gives their sizes.
    let mut forms = unsafe { queries.get_pipeline_executable_internal_representations(part) }?;
    let mut count = forms.len() as u32;
    let Some(last) = forms.iter_mut().rfind(|form| form.is_text != 0) else {
        return Ok(None);
    };
    let mut bytes = vec![0u8; last.data_size];
    last.p_data = bytes.as_mut_ptr().cast();
    let fill = queries
        .fp()
        .get_pipeline_executable_internal_representations_khr;
    // SAFETY: there are `count` forms, and the one that points to memory has as much as it asked for.
    unsafe { fill(queries.device(), part, &mut count, forms.as_mut_ptr()) }.result()?;
    let assembly = text(CStr::from_bytes_until_nul(&bytes).ok());
    Ok(Some(assembly).filter(|it| !it.trim().is_empty()))
}
