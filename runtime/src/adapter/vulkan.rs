//! What Vulkan tells of an adapter, and wgpu doesn't pass on.

use gangplank_abi::SpirvVersion;

#[derive(Clone, Debug)]
pub(super) struct Properties {
    /// The newest that the driver takes.
    pub spirv: SpirvVersion,
    pub uuid: [u8; 16],
    /// Whether the host's caches cover the memory of a storage buffer that it maps. If not, reading
    /// one is very slow.
    pub caches_mapped_memory: bool,
}

/// `None` on another backend, and on Vulkan 1.0, which is left to naga.
#[cfg(any(
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
))]
#[allow(unsafe_code)]
pub(super) fn properties(adapter: &wgpu::Adapter) -> Option<Properties> {
    use ash::vk::{self, MemoryPropertyFlags as Memory};

    // SAFETY: the handle is only read, and is dropped before the adapter.
    let vulkan = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }?;
    let version = vulkan
        .physical_device_capabilities()
        .properties()
        .api_version;
    let spirv =
        match vk::api_version_minor(version.min(vulkan.shared_instance().instance_api_version())) {
            0 => return None,
            1 => SpirvVersion::new(1, 3),
            2 => SpirvVersion::new(1, 5),
            _ => SpirvVersion::new(1, 6),
        };
    let instance = vulkan.shared_instance().raw_instance();
    let device = vulkan.raw_physical_device();
    let mut ids = vk::PhysicalDeviceIDProperties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
    // SAFETY: the device is the instance's, and both have Vulkan 1.1, which these queries are part
    // of.
    let memory = unsafe {
        instance.get_physical_device_properties2(device, &mut all);
        instance.get_physical_device_memory_properties(device)
    };
    // wgpu's allocator takes the first type that has these.
    let mappable = Memory::DEVICE_LOCAL | Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
    let mapped = memory
        .memory_types_as_slice()
        .iter()
        .map(|ty| ty.property_flags)
        .find(|it| it.contains(mappable));
    let caches_mapped_memory = mapped.is_some_and(|flags| flags.contains(Memory::HOST_CACHED));
    Some(Properties {
        spirv,
        uuid: ids.device_uuid,
        caches_mapped_memory,
    })
}

#[cfg(not(any(
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
)))]
pub(super) fn properties(_: &wgpu::Adapter) -> Option<Properties> {
    None
}
