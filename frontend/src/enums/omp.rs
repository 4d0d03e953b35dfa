//! The enumerations of the `omp` dialect.

use super::{EnumDef, FromAttr, Storage};
use crate::Attr;

const fn parenthesized(name: &'static str) -> Storage {
    Storage::Wrapped(name, "(", ")")
}

enums! {
    BindKind, BIND_KIND: Storage::Spaced("omp.bindkind") => {
        Parallel "parallel", Teams "teams", Thread "thread",
    }
    Cancelled, CANCELLED: Storage::Spaced("omp.cancellationconstructtype") => {
        Parallel "parallel", Loop "loop", Sections "sections", Taskgroup "taskgroup",
    }
    /// The clause of `declare target` that named a symbol.
    CaptureClause, CAPTURE_CLAUSE: parenthesized("omp.capture_clause") => {
        None "none", To "to", Link "link", Enter "enter",
    }
    CaptureKind, CAPTURE_KIND: parenthesized("omp.variable_capture_kind") => {
        This "This", ByRef "ByRef", ByCopy "ByCopy", VlaType "VLAType",
    }
    DataSharing, DATA_SHARING: Storage::Wrapped("omp.data_sharing_type", "{type = ", "}") => {
        Private "private", Firstprivate "firstprivate",
    }
    DoacrossDepend, DOACROSS_DEPEND: parenthesized("omp.clause_depend") => {
        Source "dependsource", Sink "dependsink",
    }
    GrainsizeType, GRAINSIZE_TYPE: Storage::Spaced("omp.grainsizetype") => { Strict "strict" }
    MemoryOrder, MEMORY_ORDER: Storage::Spaced("omp.memoryorderkind") => {
        SeqCst "seq_cst", AcqRel "acq_rel", Acquire "acquire", Release "release", Relaxed "relaxed",
    }
    NumTasksType, NUM_TASKS_TYPE: Storage::Spaced("omp.numtaskstype") => { Strict "strict" }
    OrderKind, ORDER_KIND: Storage::Spaced("omp.orderkind") => { Concurrent "concurrent" }
    OrderModifier, ORDER_MODIFIER: Storage::Spaced("omp.order_mod") => {
        Reproducible "reproducible", Unconstrained "unconstrained",
    }
    ProcBind, PROC_BIND: Storage::Spaced("omp.procbindkind") => {
        Primary "primary", Master "master", Close "close", Spread "spread",
    }
    ReductionModifier, REDUCTION_MODIFIER: parenthesized("omp.reduction_modifier") => {
        Default "defaultmod", Inscan "inscan", Task "task",
    }
    ScheduleKind, SCHEDULE_KIND: Storage::Spaced("omp.schedulekind") => {
        Static "static", Dynamic "dynamic", Guided "guided", Auto "auto", Runtime "runtime",
        Distribute "distribute",
    }
    ScheduleModifier, SCHEDULE_MODIFIER: Storage::Spaced("omp.sched_mod") => {
        None "none", Monotonic "monotonic", Nonmonotonic "nonmonotonic", Simd "simd",
    }
    /// Where `declare target` makes a symbol available.
    TargetDevices, TARGET_DEVICES: parenthesized("omp.device_type") => {
        Any "any", Host "host", NoHost "nohost",
    }
    TaskDepend, TASK_DEPEND: parenthesized("omp.clause_task_depend") => {
        In "taskdependin", Out "taskdependout", InOut "taskdependinout",
        MutexInOutSet "taskdependmutexinoutset", InOutSet "taskdependinoutset",
    }
}

flag_sets! {
    MapFlags, MAP_FLAGS: Storage::Spaced("omp.clause_map_flags") => {
        STORAGE "storage" = 1, TO "to" = 1 << 1, FROM "from" = 1 << 2, ALWAYS "always" = 1 << 3,
        DELETE "del" = 1 << 4, RETURN_PARAM "return_param" = 1 << 5, PRIVATE "priv" = 1 << 6,
        LITERAL "literal" = 1 << 7, IMPLICIT "implicit" = 1 << 8, CLOSE "close" = 1 << 9,
        PRESENT "present" = 1 << 10, OMPX_HOLD "ompx_hold" = 1 << 11, ATTACH "attach" = 1 << 12,
        ATTACH_ALWAYS "attach_always" = 1 << 13, ATTACH_NONE "attach_none" = 1 << 14,
        ATTACH_AUTO "attach_auto" = 1 << 15, REF_PTR "ref_ptr" = 1 << 16,
        REF_PTEE "ref_ptee" = 1 << 17, REF_PTR_PTEE "ref_ptr_ptee" = 1 << 18,
        IS_DEVICE_PTR "is_device_ptr" = 1 << 19,
    }
    Requires, REQUIRES: Storage::Spaced("omp.clause_requires") => {
        REVERSE_OFFLOAD "reverse_offload" = 1, UNIFIED_ADDRESS "unified_address" = 2,
        UNIFIED_SHARED_MEMORY "unified_shared_memory" = 4,
        DYNAMIC_ALLOCATORS "dynamic_allocators" = 8,
    }
}
