//! Which HLSL compiler wgpu's DX12 backend uses. It chooses by itself, and has no way to ask.

use wgpu::{Backends, Dx12Compiler};

/// Unless `WGPU_DX12_COMPILER` decides, wgpu takes DXC if it can load `dxcompiler.dll`, and
/// otherwise FXC. An instance that insists on that library finds adapters only in the first case.
pub(super) fn uses_dxc() -> bool {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    match descriptor.backend_options.dx12.shader_compiler {
        Dx12Compiler::Fxc => false,
        Dx12Compiler::DynamicDxc { .. } | Dx12Compiler::StaticDxc => true,
        Dx12Compiler::Auto => {
            descriptor.backends = Backends::DX12;
            descriptor.flags = wgpu::InstanceFlags::empty();
            descriptor.backend_options.dx12.shader_compiler = Dx12Compiler::default_dynamic_dxc();
            !pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(Backends::DX12))
                .is_empty()
        }
    }
}
