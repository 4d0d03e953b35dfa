//! Enumerations in attributes: a table for the parser and printer, and a Rust enum for the passes.

use std::hash::{Hash, Hasher};

use crate::{Attr, Type};

#[derive(Debug)]
pub struct EnumDef {
    pub storage: Storage,
    /// Whether a value is any union of the cases.
    pub flags: bool,
    pub cases: &'static [(&'static str, u32)],
}

/// How the generic form writes a value.
#[derive(Debug)]
pub enum Storage {
    /// As an integer of this type.
    Int(Type),
    /// As `#dialect.mnemonic<case>`.
    Angled(&'static str),
    /// As `#dialect<mnemonic case>`.
    Spaced(&'static str),
    /// As `#dialect<mnemonic(case)>`, with this text before and after the case.
    Wrapped(&'static str, &'static str, &'static str),
}

impl Storage {
    /// `dialect.mnemonic`.
    pub fn name(&self) -> Option<&'static str> {
        match *self {
            Self::Int(_) => None,
            Self::Angled(name) | Self::Spaced(name) | Self::Wrapped(name, ..) => Some(name),
        }
    }
}

impl EnumDef {
    pub fn attr(&'static self, value: u32) -> Attr {
        match self.storage {
            Storage::Int(ty) => Attr::int(value.into(), ty),
            _ => Attr::Enum(self, value),
        }
    }

    pub fn case_name(&self, value: u32) -> Option<&'static str> {
        self.cases
            .iter()
            .find(|case| case.1 == value)
            .map(|case| case.0)
    }

    pub fn case_value(&self, name: &str) -> Option<u32> {
        self.cases
            .iter()
            .find(|case| case.0 == name)
            .map(|case| case.1)
    }

    pub fn value(&self, attr: &Attr) -> Option<u32> {
        match (&self.storage, attr) {
            (Storage::Int(ty), Attr::Scalar(bits, found)) if ty == found => {
                u32::try_from(*bits).ok()
            }
            (_, Attr::Enum(def, value)) if *def == self => Some(*value),
            _ => None,
        }
    }
}

impl PartialEq for EnumDef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for EnumDef {}

impl Hash for EnumDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// A Rust value that an attribute can hold. See [`Ir::get`](crate::Ir::get).
pub trait FromAttr: Sized {
    fn from_attr(attr: &Attr) -> Option<Self>;
}

impl FromAttr for i64 {
    fn from_attr(attr: &Attr) -> Option<Self> {
        attr.as_int()
    }
}

impl FromAttr for bool {
    fn from_attr(attr: &Attr) -> Option<Self> {
        attr.as_int().map(|value| value != 0)
    }
}

impl FromAttr for Type {
    fn from_attr(attr: &Attr) -> Option<Self> {
        attr.as_type()
    }
}

/// Cases are numbered from 0, in MLIR's order.
macro_rules! enums {
    ($(
        $(#[$doc:meta])*
        $name:ident, $def:ident: $storage:expr => { $($case:ident $text:literal),* $(,)? }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($case),* }

        pub static $def: EnumDef = EnumDef {
            storage: $storage,
            flags: false,
            cases: &[$(($text, $name::$case as u32)),*],
        };

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];

            pub fn name(self) -> &'static str {
                $def.cases[self as usize].0
            }
        }

        impl From<$name> for Attr {
            fn from(case: $name) -> Self {
                $def.attr(case as u32)
            }
        }

        impl FromAttr for $name {
            fn from_attr(attr: &Attr) -> Option<Self> {
                Self::ALL.get($def.value(attr)? as usize).copied()
            }
        }
    )*
        pub static ENUMS: &[(&str, &EnumDef)] = &[$((stringify!($name), &$def)),*];
    };
}

/// Like `enums!`, for sets of flags. A case that stands for several comes before them.
macro_rules! flag_sets {
    ($(@also $other:expr;)? $(
        $(#[$doc:meta])*
        $name:ident, $def:ident: $storage:expr => {
            $($case:ident $text:literal = $bits:expr),* $(,)?
        }
    )*) => {$(
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: u32 { $(const $case = $bits;)* }
        }

        pub static $def: EnumDef = EnumDef {
            storage: $storage,
            flags: true,
            cases: &[("none", 0), $(($text, $bits)),*],
        };

        impl From<$name> for Attr {
            fn from(flags: $name) -> Self {
                $def.attr(flags.bits())
            }
        }

        impl FromAttr for $name {
            fn from_attr(attr: &Attr) -> Option<Self> {
                Self::from_bits($def.value(attr)?)
            }
        }
    )*
        pub static FLAG_SETS: &[(&str, &EnumDef)] = &[$((stringify!($name), &$def),)* $($other)?];
    };
}

mod data_actions;
pub mod omp;

enums! {
    IntPredicate, INT_PREDICATE: Storage::Int(Type::I64) => {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge", Ult "ult", Ule "ule",
        Ugt "ugt", Uge "uge",
    }
    FloatPredicate, FLOAT_PREDICATE: Storage::Int(Type::I64) => {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", Uno "uno", True "true",
    }
    /// An axis of the grid or of a block.
    Axis, AXIS: Storage::Spaced("gpu.dim") => { X "x", Y "y", Z "z" }
    /// A level of parallelism, from the innermost outwards.
    ParDim, PAR_DIM: Storage::Angled("acc.par_dim") => {
        Sequential "sequential", ThreadX "thread_x", ThreadY "thread_y", ThreadZ "thread_z",
        BlockX "block_x", BlockY "block_y", BlockZ "block_z",
    }
    AddressSpace, ADDRESS_SPACE: Storage::Angled("gpu.address_space") => {
        Global "global", Workgroup "workgroup", Private "private",
    }
    AtomicRmwKind, ATOMIC_RMW_KIND: Storage::Int(Type::I64) => {
        AddF "addf", AddI "addi", AndI "andi", Assign "assign", MaximumF "maximumf",
        MaxNumF "maxnumf", MaxS "maxs", MaxU "maxu", MinimumF "minimumf", MinNumF "minnumf",
        MinS "mins", MinU "minu", MulF "mulf", MulI "muli", OrI "ori", XorI "xori",
    }
    RoundingMode, ROUNDING_MODE: Storage::Int(Type::I32) => {
        ToNearestEven "to_nearest_even", Downward "downward", Upward "upward",
        TowardZero "toward_zero", ToNearestAway "to_nearest_away",
    }
    /// In the order of [`IntPredicate`].
    IndexPredicate, INDEX_PREDICATE: Storage::Spaced("index.cmp_predicate") => {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge", Ult "ult", Ule "ule",
        Ugt "ugt", Uge "uge",
    }
    CombiningKind, COMBINING_KIND: Storage::Angled("vector.kind") => {
        Add "add", Mul "mul", MinUi "minui", MinSi "minsi", MinNumF "minnumf", MaxUi "maxui",
        MaxSi "maxsi", MaxNumF "maxnumf", And "and", Or "or", Xor "xor", MinimumF "minimumf",
        MaximumF "maximumf",
    }
    Punctuation, PUNCTUATION: Storage::Angled("vector.punctuation") => {
        NoPunctuation "no_punctuation", Newline "newline", Comma "comma", Open "open",
        Close "close",
    }
    IteratorType, ITERATOR_TYPE: Storage::Angled("vector.iterator_type") => {
        Parallel "parallel", Reduction "reduction",
    }
    LinalgIterator, LINALG_ITERATOR: Storage::Angled("linalg.iterator_type") => {
        Parallel "parallel", Reduction "reduction",
    }
    /// How a named op converts integers.
    TypeFn, TYPE_FN: Storage::Angled("linalg.type_fn") => {
        Signed "cast_signed", Unsigned "cast_unsigned",
    }
    ElementwiseKind, ELEMENTWISE_KIND: Storage::Angled("linalg.elementwise_kind") => {
        Exp "exp", Log "log", Abs "abs", Ceil "ceil", Floor "floor", Negf "negf",
        Reciprocal "reciprocal", Round "round", Sqrt "sqrt", Rsqrt "rsqrt", Square "square",
        Tanh "tanh", Erf "erf", Add "add", Sub "sub", Mul "mul", Div "div",
        DivUnsigned "div_unsigned", MaxSigned "max_signed", MinSigned "min_signed",
        MaxUnsigned "max_unsigned", MinUnsigned "min_unsigned", Powf "powf", Select "select",
    }
    WinogradFmr, WINOGRAD_FMR: Storage::Int(Type::I32) => { F23 "F_2_3", F43 "F_4_3", F25 "F_2_5" }
    /// In the order of [`CombiningKind`].
    AllReduceOperation, ALL_REDUCE_OPERATION: Storage::Spaced("gpu.all_reduce_op") => {
        Add "add", Mul "mul", MinUi "minui", MinSi "minsi", MinNumF "minnumf", MaxUi "maxui",
        MaxSi "maxsi", MaxNumF "maxnumf", And "and", Or "or", Xor "xor", MinimumF "minimumf",
        MaximumF "maximumf",
    }
    ShuffleMode, SHUFFLE_MODE: Storage::Spaced("gpu.shuffle_mode") => {
        Xor "xor", Down "down", Up "up", Idx "idx",
    }
    BroadcastType, BROADCAST_TYPE: Storage::Spaced("gpu.broadcast") => {
        FirstActiveLane "first_active_lane", SpecificLane "specific_lane",
    }
    /// The `processor` of a `#gpu.loop_dim_map`.
    Processor, PROCESSOR: Storage::Int(Type::I64) => {
        BlockX "block_x", BlockY "block_y", BlockZ "block_z", ThreadX "thread_x",
        ThreadY "thread_y", ThreadZ "thread_z", Sequential "sequential",
    }
    /// In the `mapping` of an `scf.forall`.
    BlockMapping, BLOCK_MAPPING: Storage::Angled("gpu.block") => {
        X "x", Y "y", Z "z", LinearDim0 "linear_dim_0", LinearDim1 "linear_dim_1",
        LinearDim2 "linear_dim_2", LinearDim3 "linear_dim_3", LinearDim4 "linear_dim_4",
        LinearDim5 "linear_dim_5", LinearDim6 "linear_dim_6", LinearDim7 "linear_dim_7",
        LinearDim8 "linear_dim_8", LinearDim9 "linear_dim_9",
    }
    /// In the `mapping` of an `scf.forall`.
    ThreadMapping, THREAD_MAPPING: Storage::Angled("gpu.thread") => {
        X "x", Y "y", Z "z", LinearDim0 "linear_dim_0", LinearDim1 "linear_dim_1",
        LinearDim2 "linear_dim_2", LinearDim3 "linear_dim_3", LinearDim4 "linear_dim_4",
        LinearDim5 "linear_dim_5", LinearDim6 "linear_dim_6", LinearDim7 "linear_dim_7",
        LinearDim8 "linear_dim_8", LinearDim9 "linear_dim_9",
    }
    PruneFlag, PRUNE_FLAG: Storage::Spaced("gpu.prune_2to4_spmat_flag") => {
        None "NONE", PruneOnly "PRUNE_ONLY", PruneAndCheck "PRUNE_AND_CHECK",
    }
    SpgemmStep, SPGEMM_STEP: Storage::Spaced("gpu.spgemm_work_estimation_or_compute_kind") => {
        WorkEstimation "WORK_ESTIMATION", Compute "COMPUTE",
    }
    TransposeMode, TRANSPOSE_MODE: Storage::Spaced("gpu.mat_transpose_mode") => {
        NonTranspose "NON_TRANSPOSE", Transpose "TRANSPOSE",
        ConjugateTranspose "CONJUGATE_TRANSPOSE",
    }
    MmaElementwise, MMA_ELEMENTWISE: Storage::Spaced("gpu.mma_element_wise") => {
        Addf "addf", Mulf "mulf", Subf "subf", Maxf "maxf", Minf "minf", Divf "divf", Addi "addi",
        Muli "muli", Subi "subi", Divs "divs", Divu "divu", Negatef "negatef", Negates "negates",
        Extf "extf",
    }
    /// The clause of the source that an acc data op comes from.
    DataClause, DATA_CLAUSE: Storage::Spaced("acc.data_clause") => {
        Copyin "acc_copyin", CopyinReadonly "acc_copyin_readonly", Copy "acc_copy",
        Copyout "acc_copyout", CopyoutZero "acc_copyout_zero", Present "acc_present",
        Create "acc_create", CreateZero "acc_create_zero", Delete "acc_delete", Attach "acc_attach",
        Detach "acc_detach", NoCreate "acc_no_create", Private "acc_private",
        Firstprivate "acc_firstprivate", Deviceptr "acc_deviceptr", Getdeviceptr "acc_getdeviceptr",
        UpdateHost "acc_update_host", UpdateSelf "acc_update_self",
        UpdateDevice "acc_update_device", UseDevice "acc_use_device", Reduction "acc_reduction",
        DeclareDeviceResident "acc_declare_device_resident", DeclareLink "acc_declare_link",
        Cache "acc_cache", CacheReadonly "acc_cache_readonly",
    }
    /// `None` marks a clause that was given for no particular device.
    DeviceType, DEVICE_TYPE: Storage::Angled("acc.device_type") => {
        None "none", Star "star", Default "default", Host "host", Multicore "multicore",
        Nvidia "nvidia", Radeon "radeon",
    }
    DefaultValue, DEFAULT_VALUE: Storage::Spaced("acc.defaultvalue") => {
        Present "present", None "none",
    }
    CombinedConstruct, COMBINED_CONSTRUCT: Storage::Angled("acc.combined_constructs") => {
        KernelsLoop "kernels_loop", ParallelLoop "parallel_loop", SerialLoop "serial_loop",
    }
    GangArgType, GANG_ARG_TYPE: Storage::Angled("acc.gang_arg_type") => {
        Num "Num", Dim "Dim", Static "Static",
    }
    ReductionOperator, REDUCTION_OPERATOR: Storage::Angled("acc.reduction_operator") => {
        None "none", Add "add", Mul "mul", Max "max", Min "min", Iand "iand", Ior "ior", Xor "xor",
        Eqv "eqv", Neqv "neqv", Land "land", Lor "lor",
    }
}

flag_sets! {
    @also ("DataActions", &data_actions::DATA_ACTIONS);
    FastMath, FAST_MATH: Storage::Angled("arith.fastmath") => {
        FAST "fast" = 127, REASSOC "reassoc" = 1, NNAN "nnan" = 2, NINF "ninf" = 4, NSZ "nsz" = 8,
        ARCP "arcp" = 16, CONTRACT "contract" = 32, AFN "afn" = 64,
    }
    Overflow, OVERFLOW: Storage::Angled("arith.overflow") => { NSW "nsw" = 1, NUW "nuw" = 2 }
    DataModifiers, DATA_MODIFIERS: Storage::Spaced("acc.data_clause_modifier") => {
        ALWAYS "always" = 12, ZERO "zero" = 1, READONLY "readonly" = 2, ALWAYS_IN "alwaysin" = 4,
        ALWAYS_OUT "alwaysout" = 8, CAPTURE "capture" = 16,
    }
}
