//! What each op, type and operand of the spirv dialect needs of a target.
//!
//! The grammar of SPIR-V can't say this: its lists are alternatives, and it has no needs that
//! depend on a type.

use gangplank_abi::{Capability, SpirvVersion, Target};
use gangplank_frontend::dialects::spirv::{self, SpirvType};
use gangplank_frontend::{Attr, Ir, Op, OpKind, Type, TypeKind};

use ::spirv::{
    AddressingModel, BuiltIn, ExecutionMode, ExecutionModel, GroupOperation, MemoryModel,
    StorageClass,
};
use Capability::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Capability(Capability),
    /// A 16-bit or 8-bit type that is only loaded, stored and converted. A storage capability for
    /// its width is enough.
    Declared(Type),
    Feature(Feature),
}

/// Something that is in SPIR-V from a version on, or comes with an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    pub core: Option<SpirvVersion>,
    pub extension: Option<&'static str>,
}

const fn since(minor: u8) -> Feature {
    Feature {
        core: Some(SpirvVersion::new(1, minor)),
        extension: None,
    }
}

const fn extension(name: &'static str) -> Feature {
    Feature {
        core: None,
        extension: Some(name),
    }
}

const fn promoted(name: &'static str, minor: u8) -> Feature {
    Feature {
        extension: Some(name),
        ..since(minor)
    }
}

/// What it takes to declare a capability.
pub fn of_capability(capability: Capability) -> Option<Feature> {
    Some(match capability {
        GroupNonUniform
        | GroupNonUniformVote
        | GroupNonUniformArithmetic
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformShuffleRelative
        | GroupNonUniformClustered
        | GroupNonUniformQuad => since(3),
        StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess => {
            promoted("SPV_KHR_16bit_storage", 3)
        }
        StoragePushConstant16 | StorageInputOutput16 => promoted("SPV_KHR_16bit_storage", 3),
        StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess => {
            promoted("SPV_KHR_8bit_storage", 5)
        }
        StoragePushConstant8 => promoted("SPV_KHR_8bit_storage", 5),
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve => {
            promoted("SPV_KHR_float_controls", 4)
        }
        RoundingModeRTE | RoundingModeRTZ => promoted("SPV_KHR_float_controls", 4),
        VulkanMemoryModel => promoted("SPV_KHR_vulkan_memory_model", 5),
        PhysicalStorageBufferAddresses => promoted("SPV_KHR_physical_storage_buffer", 5),
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => extension("SPV_EXT_shader_atomic_float_add"),
        AtomicFloat16AddEXT => extension("SPV_EXT_shader_atomic_float16_add"),
        CooperativeMatrixKHR => extension(Target::MATRIX_EXTENSION),
        SubgroupDispatch => since(1),
        _ => return None,
    })
}

/// The capability for computing on a scalar type.
pub fn of_scalar(ty: Type) -> Option<Capability> {
    match (ty.is_float(), ty.bits()?) {
        (false, 8) => Some(Int8),
        (false, 16) => Some(Int16),
        (false, 64) => Some(Int64),
        (true, 16) => Some(Float16),
        (true, 64) => Some(Float64),
        _ => None,
    }
}

/// The capability for keeping a scalar of this width in memory that the host lays out.
pub fn of_storage(class: StorageClass, bits: u32) -> Option<Capability> {
    use StorageClass::{
        Input, Output, PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform,
    };
    Some(match (class, bits) {
        (StorageBuffer | PhysicalStorageBuffer, 16) => StorageBuffer16BitAccess,
        (StorageBuffer | PhysicalStorageBuffer, 8) => StorageBuffer8BitAccess,
        (Uniform, 16) => UniformAndStorageBuffer16BitAccess,
        (Uniform, 8) => UniformAndStorageBuffer8BitAccess,
        (PushConstant, 16) => StoragePushConstant16,
        (PushConstant, 8) => StoragePushConstant8,
        (Input | Output, 16) => StorageInputOutput16,
        _ => return None,
    })
}

/// Reports all that `op` needs, without the ops inside it.
pub fn of_op(ir: &Ir, op: Op, need: &mut impl FnMut(Need)) {
    let kind = ir.kind(op);
    let mut require = |capability: Option<Capability>| {
        if let Some(capability) = capability {
            need(Need::Capability(capability));
        }
    };
    require(of_kind(kind));
    match kind {
        spirv::MODULE => {
            require(ir.get(op, "memory_model").map(of_memory_model));
            require(ir.get(op, "addressing_model").and_then(of_addressing_model));
        }
        spirv::ENTRYPOINT => require(ir.get(op, "execution_model").map(of_execution_model)),
        spirv::EXECUTIONMODE => require(ir.get(op, "execution_mode").and_then(of_execution_mode)),
        spirv::GLOBALVARIABLE => {
            let name = ir.attr(op, "built_in").and_then(Attr::as_str);
            require(name.and_then(spirv::built_in_named).and_then(of_built_in));
        }
        spirv::EXT_ATOMICFADD => require(Some(match ir.ty(ir.result(op)).bits() {
            Some(16) => AtomicFloat16AddEXT,
            Some(64) => AtomicFloat64AddEXT,
            _ => AtomicFloat32AddEXT,
        })),
        _ if ir.attrs(op).len() < 2 => {}
        _ if ir.get(op, "group_operation") == Some(GroupOperation::ClusteredReduce) => {
            require(Some(GroupNonUniformClustered))
        }
        _ if ir.attr(op, "group_operation").is_some() && of_kind(kind).is_none() => {
            require(Some(GroupNonUniformArithmetic))
        }
        _ if ir.attr(op, "memory_scope").is_some() => {
            let element = ir.operands(op).first().and_then(|&it| ir.ty(it).pointee());
            require((element.and_then(of_scalar) == Some(Int64)).then_some(Int64Atomics));
        }
        _ => {}
    }
    if let Some(feature) = feature_of_op(ir, op) {
        need(Need::Feature(feature));
    }
    of_types(ir, op, need);
}

fn of_kind(kind: OpKind) -> Option<Capability> {
    Some(match kind {
        spirv::GROUPNONUNIFORMELECT => GroupNonUniform,
        spirv::GROUPNONUNIFORMALL | spirv::GROUPNONUNIFORMANY | spirv::GROUPNONUNIFORMALLEQUAL => {
            GroupNonUniformVote
        }
        spirv::GROUPNONUNIFORMBALLOT
        | spirv::GROUPNONUNIFORMBALLOTBITCOUNT
        | spirv::GROUPNONUNIFORMBALLOTFINDLSB
        | spirv::GROUPNONUNIFORMBALLOTFINDMSB
        | spirv::GROUPNONUNIFORMBROADCAST
        | spirv::GROUPNONUNIFORMBROADCASTFIRST
        | spirv::GROUPNONUNIFORMINVERSEBALLOT
        | spirv::GROUPNONUNIFORMBALLOTBITEXTRACT => GroupNonUniformBallot,
        spirv::GROUPNONUNIFORMQUADSWAP | spirv::GROUPNONUNIFORMQUADBROADCAST => GroupNonUniformQuad,
        spirv::GROUPNONUNIFORMSHUFFLE | spirv::GROUPNONUNIFORMSHUFFLEXOR => GroupNonUniformShuffle,
        spirv::GROUPNONUNIFORMSHUFFLEUP | spirv::GROUPNONUNIFORMSHUFFLEDOWN => {
            GroupNonUniformShuffleRelative
        }
        spirv::BITFIELDINSERT
        | spirv::BITFIELDSEXTRACT
        | spirv::BITFIELDUEXTRACT
        | spirv::BITREVERSE => Shader,
        spirv::GL_PACKDOUBLE2X32 | spirv::GL_UNPACKDOUBLE2X32 => Float64,
        _ => return None,
    })
}

fn feature_of_op(ir: &Ir, op: Op) -> Option<Feature> {
    match ir.kind(op) {
        spirv::SELECT => {
            let condition = ir.ty(ir.operand(op, 0));
            let result = ir.ty(ir.result(op));
            (result.as_spirv().is_some() || condition.spirv_lanes() != result.spirv_lanes())
                .then_some(since(4))
        }
        spirv::COPYLOGICAL => Some(since(4)),
        spirv::GROUPNONUNIFORMBROADCAST | spirv::GROUPNONUNIFORMQUADBROADCAST => {
            ir.constant(ir.operand(op, 1)).is_none().then_some(since(5))
        }
        _ => {
            let mut names = ir.attrs(op).iter().map(|attr| attr.0);
            let never_wraps = names.any(|it| matches!(it, "no_signed_wrap" | "no_unsigned_wrap"));
            never_wraps.then_some(promoted("SPV_KHR_no_integer_wrap_decoration", 4))
        }
    }
}

fn of_memory_model(model: MemoryModel) -> Capability {
    match model {
        MemoryModel::Simple | MemoryModel::GLSL450 => Shader,
        MemoryModel::OpenCL => Kernel,
        MemoryModel::Vulkan => VulkanMemoryModel,
    }
}

fn of_addressing_model(model: AddressingModel) -> Option<Capability> {
    match model {
        AddressingModel::Logical => None,
        AddressingModel::Physical32 | AddressingModel::Physical64 => Some(Addresses),
        AddressingModel::PhysicalStorageBuffer64 => Some(PhysicalStorageBufferAddresses),
    }
}

fn of_execution_model(model: ExecutionModel) -> Capability {
    match model {
        ExecutionModel::Kernel => Kernel,
        ExecutionModel::Geometry => Geometry,
        ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => {
            Tessellation
        }
        _ => Shader,
    }
}

fn of_execution_mode(mode: ExecutionMode) -> Option<Capability> {
    Some(match mode {
        ExecutionMode::LocalSizeHint | ExecutionMode::ContractionOff => Kernel,
        ExecutionMode::SubgroupSize => SubgroupDispatch,
        ExecutionMode::DenormPreserve => DenormPreserve,
        ExecutionMode::DenormFlushToZero => DenormFlushToZero,
        ExecutionMode::SignedZeroInfNanPreserve => SignedZeroInfNanPreserve,
        ExecutionMode::RoundingModeRTE => RoundingModeRTE,
        ExecutionMode::RoundingModeRTZ => RoundingModeRTZ,
        _ => return None,
    })
}

fn of_built_in(built_in: BuiltIn) -> Option<Capability> {
    use BuiltIn::*;
    match built_in {
        SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId => {
            Some(GroupNonUniform)
        }
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            Some(GroupNonUniformBallot)
        }
        _ => None,
    }
}

/// Where a type occurs.
#[derive(Clone, Copy)]
enum Use {
    Computed,
    Moved,
    Stored(StorageClass),
}

fn of_types(ir: &Ir, op: Op, need: &mut impl FnMut(Need)) {
    let usage = match ir.kind(op) {
        spirv::FCONVERT | spirv::SCONVERT | spirv::UCONVERT => Use::Moved,
        _ => Use::Computed,
    };
    let mut visit = |ty| {
        if ty != Type::I32 && ty != Type::I1 && ty != Type::F32 {
            of_type(ty, usage, need);
        }
    };
    match ir.kind(op) {
        // The variable that they point into has been seen.
        spirv::ACCESSCHAIN | spirv::MLIR_ADDRESSOF | spirv::LOAD | spirv::STORE => {}
        spirv::GLOBALVARIABLE => {
            if let Some(ty) = ir.get(op, "type") {
                visit(ty);
            }
        }
        spirv::FUNC => {
            let signature = ir.function_type(op);
            for &ty in signature.inputs.iter().chain(&signature.results) {
                visit(ty);
            }
        }
        spirv::SPECCONSTANT => {
            if let Some(&Attr::Scalar(_, ty)) = ir.attr(op, "default_value") {
                visit(ty);
            }
        }
        _ => {
            for value in ir.operands(op).iter().copied().chain(ir.results(op)) {
                visit(ir.ty(value));
            }
        }
    }
}

fn of_type(ty: Type, usage: Use, need: &mut impl FnMut(Need)) {
    match ty.kind() {
        TypeKind::Spirv(SpirvType::Pointer { pointee, class }) => {
            if *class == StorageClass::StorageBuffer {
                let feature = promoted("SPV_KHR_storage_buffer_storage_class", 3);
                need(Need::Feature(feature));
            }
            of_type(*pointee, Use::Stored(*class), need);
        }
        TypeKind::Spirv(SpirvType::CooperativeMatrix(matrix)) => {
            need(Need::Capability(CooperativeMatrixKHR));
            need(Need::Feature(since(Target::MATRIX_VERSION.minor)));
            of_type(matrix.element, Use::Computed, need);
        }
        TypeKind::Spirv(SpirvType::Struct { members, .. }) => {
            for member in members {
                of_type(member.ty, usage, need);
            }
        }
        TypeKind::Spirv(_) | TypeKind::Vector(_) => {
            if ty.spirv_lanes() > 4 {
                need(Need::Capability(Vector16));
            }
            if let Some(part) = ty.component(None) {
                of_type(part, usage, need);
            }
        }
        _ => {
            let (Some(computing), Some(bits)) = (of_scalar(ty), ty.bits()) else {
                return;
            };
            need(match usage {
                Use::Stored(class) => {
                    Need::Capability(of_storage(class, bits).unwrap_or(computing))
                }
                Use::Moved if bits < 32 => Need::Declared(ty),
                _ => Need::Capability(computing),
            });
        }
    }
}
