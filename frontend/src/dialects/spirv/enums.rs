//! The dialect's enumerations, which are those of the `spirv` crate, cut down to the cases of
//! compute shaders.

use ::spirv::*;

use crate::Attr;
use crate::enums::{EnumDef, FromAttr, Storage};

macro_rules! spirv_enums {
    (
        $(enum $name:ident, $def:ident $mnemonic:literal { $($case:ident),* $(,)? })*
        $(flags $set:ident, $set_def:ident $set_mnemonic:literal {
            $($flag:ident $text:literal),* $(,)?
        })*
    ) => {
        $(spirv_enums!(@ $name, $def, $mnemonic, false,
            [$((stringify!($case), $name::$case as u32)),*], from_u32, |case| case as u32);)*
        $(spirv_enums!(@ $set, $set_def, $set_mnemonic, true,
            [("None", 0), $(($text, $set::$flag.bits())),*], from_bits, |set| set.bits());)*

        /// By the names that rows use.
        pub static ENUMS: &[(&str, &EnumDef)] =
            &[$((stringify!($name), &$def),)* $((stringify!($set), &$set_def),)*];
    };
    (@ $name:ident, $def:ident, $mnemonic:literal, $flags:literal, $cases:expr, $decode:ident,
        |$value:ident| $encode:expr) => {
        pub static $def: EnumDef =
            EnumDef { storage: Storage::Angled($mnemonic), flags: $flags, cases: &$cases };

        impl From<$name> for Attr {
            fn from($value: $name) -> Self {
                $def.attr($encode)
            }
        }

        impl FromAttr for $name {
            fn from_attr(attr: &Attr) -> Option<Self> {
                Self::$decode($def.value(attr)?)
            }
        }
    };
}

/// SPIR-V's `CooperativeMatrixLayout`, under the names that MLIR gives its cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixLayout {
    RowMajor = 0,
    ColumnMajor = 1,
}

impl MatrixLayout {
    fn from_u32(number: u32) -> Option<Self> {
        let all = [Self::RowMajor, Self::ColumnMajor];
        all.get(number as usize).copied()
    }
}

spirv_enums! {
    enum MatrixLayout, MATRIX_LAYOUT "spirv.coop_matrix_layout_khr" { RowMajor, ColumnMajor }
    enum AddressingModel, ADDRESSING_MODEL "spirv.addressing_model" {
        Logical, Physical32, Physical64, PhysicalStorageBuffer64,
    }
    enum MemoryModel, MEMORY_MODEL "spirv.memory_model" { Simple, GLSL450, OpenCL, Vulkan }
    enum ExecutionModel, EXECUTION_MODEL "spirv.execution_model" {
        Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment, GLCompute, Kernel,
    }
    enum ExecutionMode, EXECUTION_MODE "spirv.execution_mode" {
        LocalSize, LocalSizeHint, ContractionOff, SubgroupSize, DenormPreserve, DenormFlushToZero,
        SignedZeroInfNanPreserve, RoundingModeRTE, RoundingModeRTZ,
    }
    enum StorageClass, STORAGE_CLASS "spirv.storage_class" {
        UniformConstant, Input, Uniform, Output, Workgroup, CrossWorkgroup, Private, Function,
        Generic, PushConstant, AtomicCounter, Image, StorageBuffer, PhysicalStorageBuffer,
    }
    enum Scope, SCOPE "spirv.scope" {
        CrossDevice, Device, Workgroup, Subgroup, Invocation, QueueFamily,
    }
    enum GroupOperation, GROUP_OPERATION "spirv.group_operation" {
        Reduce, InclusiveScan, ExclusiveScan, ClusteredReduce,
    }
    enum BuiltIn, BUILT_IN "spirv.built_in" {
        NumWorkgroups, WorkgroupSize, WorkgroupId, LocalInvocationId, GlobalInvocationId,
        LocalInvocationIndex, SubgroupSize, NumSubgroups, SubgroupId, SubgroupLocalInvocationId,
        SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask,
    }
    enum Decoration, DECORATION "spirv.decoration" {
        RelaxedPrecision, Block, BufferBlock, RowMajor, ColMajor, MatrixStride, Restrict, Aliased,
        Volatile, Coherent, NonWritable, NonReadable,
    }
    flags MemorySemantics, MEMORY_SEMANTICS "spirv.memory_semantics" {
        ACQUIRE "Acquire", RELEASE "Release", ACQUIRE_RELEASE "AcquireRelease",
        SEQUENTIALLY_CONSISTENT "SequentiallyConsistent", UNIFORM_MEMORY "UniformMemory",
        SUBGROUP_MEMORY "SubgroupMemory", WORKGROUP_MEMORY "WorkgroupMemory",
        CROSS_WORKGROUP_MEMORY "CrossWorkgroupMemory", ATOMIC_COUNTER_MEMORY "AtomicCounterMemory",
        IMAGE_MEMORY "ImageMemory", MAKE_AVAILABLE "MakeAvailable", MAKE_VISIBLE "MakeVisible",
    }
    flags MemoryAccess, MEMORY_ACCESS "spirv.memory_access" {
        VOLATILE "Volatile", ALIGNED "Aligned", NONTEMPORAL "Nontemporal",
        NON_PRIVATE_POINTER "NonPrivatePointer",
    }
    flags FunctionControl, FUNCTION_CONTROL "spirv.function_control" {
        INLINE "Inline", DONT_INLINE "DontInline", PURE "Pure", CONST "Const",
    }
    flags SelectionControl, SELECTION_CONTROL "spirv.selection_control" {
        FLATTEN "Flatten", DONT_FLATTEN "DontFlatten",
    }
    flags LoopControl, LOOP_CONTROL "spirv.loop_control" {
        UNROLL "Unroll", DONT_UNROLL "DontUnroll",
    }
}

/// The attributes that decorate an op's result or the variable that it declares. `built_in` holds a
/// name, and the others a literal or nothing.
pub const DECORATING_ATTRS: [(&str, Decoration); 15] = [
    (super::NO_CONTRACTION, Decoration::NoContraction),
    ("descriptor_set", Decoration::DescriptorSet),
    ("binding", Decoration::Binding),
    ("built_in", Decoration::BuiltIn),
    ("non_writable", Decoration::NonWritable),
    ("aliased", Decoration::Aliased),
    ("coherent", Decoration::Coherent),
    ("non_readable", Decoration::NonReadable),
    ("restrict", Decoration::Restrict),
    ("volatile", Decoration::Volatile),
    ("location", Decoration::Location),
    ("spec_id", Decoration::SpecId),
    ("relaxed_precision", Decoration::RelaxedPrecision),
    ("no_signed_wrap", Decoration::NoSignedWrap),
    ("no_unsigned_wrap", Decoration::NoUnsignedWrap),
];

pub fn built_in_name(built_in: BuiltIn) -> Option<&'static str> {
    BUILT_IN
        .cases
        .iter()
        .find(|case| case.1 == built_in as u32)
        .map(|case| case.0)
}

pub fn built_in_named(name: &str) -> Option<BuiltIn> {
    BuiltIn::from_u32(BUILT_IN.cases.iter().find(|case| case.0 == name)?.1)
}
