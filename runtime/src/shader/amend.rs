//! Changes to a module that let naga take what Vulkan allows and WGSL doesn't.

use wgpu::naga::{AddressSpace, Handle, Module, ResourceBinding, StorageAccess, Type, TypeInner};

/// A binding that the shader has left free.
pub fn spare_binding(module: &Module) -> ResourceBinding {
    let is_taken = |binding| {
        module
            .global_variables
            .iter()
            .any(|(_, global)| global.binding == Some(binding))
    };
    let mut bindings = (0..).map(|binding| ResourceBinding { group: 0, binding });
    bindings
        .find(|&binding| !is_taken(binding))
        .expect("there are more numbers than variables")
}

/// naga has no `writeonly` buffers.
pub fn allow_reads(module: &mut Module) {
    for (_, global) in module.global_variables.iter_mut() {
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
    }
}

/// naga has no arrays in push constants, so such a block becomes a buffer, at the binding that this
/// gives.
pub fn move_push_constants(module: &mut Module) -> Option<ResourceBinding> {
    let binding = spare_binding(module);
    let Module {
        global_variables,
        types,
        ..
    } = module;
    let mut globals = global_variables.iter_mut().map(|(_, global)| global);
    let block = globals
        .find(|global| global.space == AddressSpace::Immediate && has_array(types, global.ty))?;
    (block.space, block.binding) = (
        AddressSpace::Storage {
            access: StorageAccess::LOAD,
        },
        Some(binding),
    );
    Some(binding)
}

fn has_array(types: &wgpu::naga::UniqueArena<Type>, ty: Handle<Type>) -> bool {
    match &types[ty].inner {
        TypeInner::Struct { members, .. } => {
            members.iter().any(|member| has_array(types, member.ty))
        }
        other => matches!(other, TypeInner::Array { .. }),
    }
}
