//! The `omp` dialect. An op's operands are those of its clauses, in the order of its row.

pub(super) mod atomic_rules;
mod data_rules;
mod interfaces;
mod rules;

pub use self::interfaces::{
    BlockArgumentClause, BlockArguments, Composable, DeclareTarget, LoopWrapper, MapOwner,
    OffloadModule, Outlineable, Reductions,
};
use crate::Traits;
use crate::attr::RecordDef;
use crate::op_def::{Clause, OpDef, clause, op, ops, pure, terminator};

pub static DECLARE_TARGET: RecordDef = RecordDef::new(
    "omp.declaretarget",
    "device_type: TargetDevices?, capture_clause: CaptureClause?, automap: bool?",
);
pub static FLAGS: RecordDef = RecordDef::new(
    "omp.flags",
    "debug_kind: i32 = 0, assume_teams_oversubscription: bool = false, \
     assume_threads_oversubscription: bool = false, assume_no_thread_state: bool = false, \
     assume_no_nested_parallelism: bool = false, no_gpu_lib: bool = false, \
     openmp_device_version: i32 = 50",
);

const ALLOCATE: Clause = clause(
    "allocate_vars: any*, allocator_vars: any*",
    "",
    "`allocate` `(` custom<Allocators>($allocator_vars, $allocate_vars) `)`",
);
const ALIGNED: Clause = clause(
    "aligned_vars: pointer*",
    "alignments: [i64]?",
    "`aligned` `(` custom<Arrows>($aligned_vars, $alignments) `)`",
);
const COPYPRIVATE: Clause = clause(
    "copyprivate_vars: pointer*",
    "copyprivate_syms: [symbol]?",
    "`copyprivate` `(` custom<Copiers>($copyprivate_vars, $copyprivate_syms) `)`",
);
const DEPEND: Clause = clause(
    "depend_vars: pointer*",
    "depend_kinds: [TaskDepend]?",
    "`depend` `(` custom<Dependences>($depend_vars, $depend_kinds) `)`",
);
const DEVICE: Clause = clause("device: any-int?", "", "`device` `(` typed($device) `)`");
const DIST_SCHEDULE: Clause = clause(
    "dist_schedule_chunk_size: any-int|index?",
    "dist_schedule_static: unit?",
    "`dist_schedule_static` $dist_schedule_static | `dist_schedule_chunk_size` \
     `(` typed($dist_schedule_chunk_size) `)`",
);
const FINAL: Clause = clause("final: i1?", "", "`final` `(` $final `)`");
const GRAINSIZE: Clause = clause(
    "grainsize: any-int|index?",
    "grainsize_mod: GrainsizeType?",
    "`grainsize` `(` ($grainsize_mod^ `,`)? typed($grainsize) `)`",
);
const HINT: Clause = clause("", "hint: i64?", "`hint` `(` custom<Hint>($hint) `)`");
const IF: Clause = clause("if_expr: i1?", "", "`if` `(` $if_expr `)`");
const IS_DEVICE_PTR: Clause = clause(
    "is_device_ptr_vars: pointer*",
    "",
    "`is_device_ptr` `(` typed($is_device_ptr_vars) `)`",
);
const LINEAR: Clause = clause(
    "linear_vars: any*, linear_step_vars: i32*",
    "linear_var_types: [any]?",
    "`linear` `(` custom<Linear>($linear_vars, $linear_step_vars) `)`",
);
const MAP: Clause = clause(
    "map_vars: pointer*",
    "",
    "`map_entries` `(` typed($map_vars) `)`",
);
const MEMORY_ORDER: Clause = clause(
    "",
    "memory_order: MemoryOrder?",
    "`memory_order` `(` $memory_order `)`",
);
const MERGEABLE: Clause = clause("", "mergeable: unit?", "`mergeable` $mergeable");
const NONTEMPORAL: Clause = clause(
    "nontemporal_vars: pointer*",
    "",
    "`nontemporal` `(` typed($nontemporal_vars) `)`",
);
const NOWAIT: Clause = clause("", "nowait: unit?", "`nowait` $nowait");
const NUM_TASKS: Clause = clause(
    "num_tasks: any-int|index?",
    "num_tasks_mod: NumTasksType?",
    "`num_tasks` `(` ($num_tasks_mod^ `,`)? typed($num_tasks) `)`",
);
const NUM_TEAMS: Clause = clause(
    "num_teams_lower: any-int?, num_teams_upper: any-int?",
    "",
    "`num_teams` `(` (typed($num_teams_lower)^)? `to` typed($num_teams_upper) `)`",
);
const NUM_THREADS: Clause = clause(
    "num_threads: any-int|index?",
    "",
    "`num_threads` `(` typed($num_threads) `)`",
);
const ORDER: Clause = clause(
    "",
    "order: OrderKind?, order_mod: OrderModifier?",
    "`order` `(` ($order_mod^ `` `:` ``)? $order `)`",
);
const PRIORITY: Clause = clause(
    "priority: any-int?",
    "",
    "`priority` `(` typed($priority) `)`",
);
const PROC_BIND: Clause = clause(
    "",
    "proc_bind_kind: ProcBind?",
    "`proc_bind` `(` $proc_bind_kind `)`",
);
const SCHEDULE: Clause = clause(
    "schedule_chunk: any-int|index?",
    "schedule_kind: ScheduleKind?, schedule_mod: ScheduleModifier?, schedule_simd: unit?",
    "`schedule` `(` $schedule_kind (`=` typed($schedule_chunk)^)? \
     custom<ScheduleModifiers>($schedule_mod, $schedule_simd) `)`",
);
const SIMD_LENGTHS: Clause = clause(
    "",
    "safelen: i64?, simdlen: i64?",
    "`safelen` `(` $safelen `)` | `simdlen` `(` $simdlen `)`",
);
const THREAD_LIMIT: Clause = clause(
    "thread_limit: any-int?",
    "",
    "`thread_limit` `(` typed($thread_limit) `)`",
);
const UNTIED: Clause = clause("", "untied: unit?", "`untied` $untied");

// These give the region arguments, so `custom<ClauseRegion>` reads and prints them.
const HAS_DEVICE_ADDR: Clause = clause("has_device_addr_vars: pointer*", "", "");
const HOST_EVAL: Clause = clause("host_eval_vars: any*", "", "");
const IN_REDUCTION: Clause = clause(
    "in_reduction_vars: pointer*",
    "in_reduction_byref: bools?, in_reduction_syms: [symbol]?",
    "",
);
const MAP_TO_ARGUMENTS: Clause = Clause { format: "", ..MAP };
const PRIVATE_VARS: Clause = clause(
    "private_vars: any*",
    "private_syms: [symbol]?, private_needs_barrier: unit?",
    "",
);
const REDUCTION: Clause = clause(
    "reduction_vars: pointer*",
    "reduction_mod: ReductionModifier?, reduction_byref: bools?, reduction_syms: [symbol]?",
    "",
);
const TASK_REDUCTION: Clause = clause(
    "task_reduction_vars: pointer*",
    "task_reduction_byref: bools?, task_reduction_syms: [symbol]?",
    "",
);
const USE_DEVICE: Clause = clause(
    "use_device_addr_vars: pointer*, use_device_ptr_vars: pointer*",
    "",
    "",
);

const fn directive(clauses: &'static [Clause]) -> OpDef {
    op().clauses(clauses)
        .format("clauses attr-dict")
        .verify(rules::construct)
}

const fn construct(clauses: &'static [Clause]) -> OpDef {
    directive(clauses)
        .regions("region: blocks")
        .format("clauses custom<ClauseRegion> attr-dict")
}

const fn loop_wrapper(clauses: &'static [Clause]) -> OpDef {
    construct(clauses)
        .regions("region: block")
        .is(Traits::NO_TERMINATOR)
        .is(Traits::LOOP_WRAPPER)
}

const fn declaration() -> OpDef {
    op().attrs("sym_name: name, type: type")
        .is(Traits::ISOLATED)
        .is(Traits::SYMBOL)
}

const fn atomic() -> OpDef {
    op().clauses(&[HINT, MEMORY_ORDER])
}

ops! { Omp;
    TARGET "omp.target" => construct(&[
            ALLOCATE, clause("", "bare: unit?", "`ompx_bare` $bare"), DEPEND, DEVICE,
            HAS_DEVICE_ADDR, HOST_EVAL, IF,
            IN_REDUCTION, IS_DEVICE_PTR, MAP_TO_ARGUMENTS, NOWAIT, PRIVATE_VARS, THREAD_LIMIT,
        ])
        .attrs("private_maps: i64s?")
        .is(Traits::ISOLATED.union(Traits::LAUNCH));
    TARGET_DATA "omp.target_data" => construct(&[DEVICE, IF, MAP, USE_DEVICE]).regions("region");
    TARGET_ENTER_DATA "omp.target_enter_data" => directive(&[DEPEND, DEVICE, IF, MAP, NOWAIT]);
    TARGET_EXIT_DATA "omp.target_exit_data" => directive(&[DEPEND, DEVICE, IF, MAP, NOWAIT]);
    TARGET_UPDATE "omp.target_update" => directive(&[DEPEND, DEVICE, IF, MAP, NOWAIT]);
    TARGET_ALLOCMEM "omp.target_allocmem" => op()
        .operands("device: any-int, typeparams: any-int|index*, shape: index*")
        .results("result: i64")
        .attrs("in_type: type, uniq_name: string?, bindc_name: string?")
        .format("$device `:` type($device) `,` $in_type (`(` typed($typeparams)^ `)`)? (`,` \
                 $shape^)? attr-dict");
    TARGET_FREEMEM "omp.target_freemem" => op()
        .operands("device: any-int, heapref: i64")
        .format("$device `,` $heapref attr-dict `:` type($device) `,` type($heapref)");
    MAP_BOUNDS "omp.map.bounds" => pure()
        .operands("lower_bound: any-int|index?, upper_bound: any-int|index?, \
                   extent: any-int|index?, stride: any-int|index?, start_idx: any-int|index?")
        .results("result: omp-bounds")
        .attrs("stride_in_bytes: bool = false")
        .format("oilist(`lower_bound` `(` typed($lower_bound) `)` | \
                 `upper_bound` `(` typed($upper_bound) `)` | `extent` `(` typed($extent) `)` | \
                 `stride` `(` typed($stride) `)` | `start_idx` `(` typed($start_idx) `)`) \
                 attr-dict")
        .verify(data_rules::bounds);
    MAP_INFO "omp.map.info" => op()
        .operands("var_ptr: pointer, var_ptr_ptr: pointer?, members: pointer*, bounds: omp-bounds*")
        .results("omp_ptr: pointer")
        .attrs("var_type: type, map_type: MapFlags, map_capture_type: CaptureKind, \
                members_index: [[i64]]?, mapper_id: flat-symbol?, name: string?, \
                partial_map: bool = false")
        .format("`var_ptr` `(` typed($var_ptr) `,` $var_type `)` `map_clauses` `(` \
                 custom<MapType>($map_type) `)` `capture` `` $map_capture_type \
                 oilist(`var_ptr_ptr` `(` typed($var_ptr_ptr) `)` | `mapper` `(` $mapper_id `)` | \
                 `members` `(` $members `:` custom<Items>($members_index) `:` type($members) `)` | \
                 `bounds` `(` $bounds `)`) `->` type($omp_ptr) attr-dict")
        .verify(data_rules::map_info);
    DECLARE_MAPPER "omp.declare_mapper" => declaration()
        .regions("body: block")
        .ends_with(DECLARE_MAPPER_INFO)
        .is(Traits::SHOWS_TERMINATOR)
        .format("$sym_name `:` $type $body attr-dict");
    DECLARE_MAPPER_INFO "omp.declare_mapper.info" => directive(&[MAP])
        .is(Traits::TERMINATOR)
        .inside(&[DECLARE_MAPPER]);
    THREADPRIVATE "omp.threadprivate" => op()
        .operands("sym_addr: pointer")
        .results("tls_addr: same(sym_addr)")
        .format("typed($sym_addr) `->` type($tls_addr) attr-dict");
    ALLOCATE_DIR "omp.allocate_dir" => op()
        .operands("varList: any*, allocator: i64?")
        .attrs("align: i64?")
        .format("` ` `(` typed($varList) `)` oilist(`align` `(` $align `)` | \
                 `allocator` `(` $allocator `)`) attr-dict");
    PRIVATE "omp.private" => declaration()
        .attrs("sym_name: name, type: type, data_sharing_type: DataSharing")
        .regions("init_region, copy_region, dealloc_region")
        .format("$data_sharing_type $sym_name `:` $type (`init` $init_region^)? (`copy` \
                 $copy_region^)? (`dealloc` $dealloc_region^)? attr-dict")
        .verify(data_rules::privatizer);
    DECLARE_REDUCTION "omp.declare_reduction" => declaration()
        .attrs("sym_name: name, type: type, byref_element_type: type?")
        .regions("allocRegion: block?, initializerRegion: blocks, reductionRegion: blocks, \
                  atomicReductionRegion, cleanupRegion, dataPtrPtrRegion: block?")
        .format("$sym_name `:` $type attr-dict-with-keyword (`alloc` $allocRegion^)? `init` \
                 $initializerRegion `combiner` $reductionRegion (`atomic` \
                 $atomicReductionRegion^)? (`cleanup` $cleanupRegion^)? (`data_ptr_ptr` \
                 $dataPtrPtrRegion^)?")
        .verify(data_rules::declare_reduction);
    TEAMS "omp.teams" => construct(&[ALLOCATE, IF, NUM_TEAMS, PRIVATE_VARS, REDUCTION,
        THREAD_LIMIT])
        .is(Traits::LOOP);
    PARALLEL "omp.parallel" => construct(&[ALLOCATE, IF, NUM_THREADS, PRIVATE_VARS, PROC_BIND,
        REDUCTION])
        .is(Traits::LOOP);
    DISTRIBUTE "omp.distribute" => loop_wrapper(&[ALLOCATE, DIST_SCHEDULE, ORDER, PRIVATE_VARS]);
    WSLOOP "omp.wsloop" => loop_wrapper(&[
        ALLOCATE, LINEAR, NOWAIT, ORDER, clause("", "ordered: i64?", "`ordered` `(` $ordered `)`"),
        PRIVATE_VARS,
        REDUCTION, SCHEDULE,
    ]);
    SIMD "omp.simd" => loop_wrapper(&[ALIGNED, IF, LINEAR, NONTEMPORAL, ORDER, PRIVATE_VARS,
        REDUCTION, SIMD_LENGTHS]);
    LOOP "omp.loop" => loop_wrapper(&[
        clause("", "bind_kind: BindKind?", "`bind` `(` $bind_kind `)`"), PRIVATE_VARS, ORDER,
        REDUCTION,
    ]);
    TASKLOOP "omp.taskloop" => loop_wrapper(&[
        ALLOCATE, FINAL, GRAINSIZE, IF, IN_REDUCTION, MERGEABLE, clause("", "nogroup: unit?",
            "`nogroup` $nogroup"),
        NUM_TASKS, PRIORITY, PRIVATE_VARS, REDUCTION, UNTIED,
    ]);
    WORKSHARE_LOOP_WRAPPER "omp.workshare.loop_wrapper" => loop_wrapper(&[]);
    /// `collapse_num_loops` is 1 if it is absent.
    LOOP_NEST "omp.loop_nest" => op()
        .operands("loop_lower_bounds: any-int|index*, loop_upper_bounds: each(loop_lower_bounds)*, \
                   loop_steps: each(loop_lower_bounds)*")
        .attrs("collapse_num_loops: i64?, loop_inclusive: unit?, tile_sizes: i64s?")
        .regions("region: blocks")
        .is(Traits::EVEN_SEGMENTS.union(Traits::LOOP))
        .format("custom<LoopNest> attr-dict")
        .verify(rules::loop_nest);
    YIELD "omp.yield" => terminator()
        .operands("results: any*")
        .inside(&[ATOMIC_UPDATE, DECLARE_REDUCTION, LOOP_NEST, PRIVATE])
        .format("(`(` typed($results)^ `)`)? attr-dict");
    TERMINATOR "omp.terminator" => terminator();
    BARRIER "omp.barrier" => op().is(Traits::CONVERGENT).format("attr-dict");
    FLUSH "omp.flush" => op()
        .operands("varList: any*")
        .format("(`(` typed($varList)^ `)`)? attr-dict");
    SINGLE "omp.single" => construct(&[ALLOCATE, COPYPRIVATE, NOWAIT, PRIVATE_VARS]);
    MASTER "omp.master" => construct(&[]);
    MASKED "omp.masked" => construct(&[
        clause("filtered_thread_id: any-int|index?", "",
            "`filter` `(` typed($filtered_thread_id) `)`"),
    ]);
    SECTIONS "omp.sections" => construct(&[ALLOCATE, NOWAIT, PRIVATE_VARS, REDUCTION])
        .regions("region: block");
    /// Its region takes the same arguments as that of the `omp.sections` around it.
    SECTION "omp.section" => op()
        .regions("region: blocks")
        .inside(&[SECTIONS])
        .format("$region attr-dict");
    WORKSHARE "omp.workshare" => construct(&[NOWAIT]);
    WORKDISTRIBUTE "omp.workdistribute" => construct(&[]);
    CRITICAL_DECLARE "omp.critical.declare" => directive(&[HINT])
        .attrs("sym_name: name")
        .is(Traits::SYMBOL)
        .format("$sym_name clauses attr-dict");
    CRITICAL "omp.critical" => construct(&[])
        .attrs("name: flat-symbol?")
        .format("(`(` $name^ `)`)? $region attr-dict");
    ORDERED "omp.ordered" => op()
        .operands("doacross_depend_vars: any*")
        .attrs("doacross_depend_type: DoacrossDepend?, doacross_num_loops: i64?")
        .format("(`depend_type` `` $doacross_depend_type^)? (`depend_vec` `(` \
                 typed($doacross_depend_vars)^ `)`)? attr-dict");
    ORDERED_REGION "omp.ordered.region" => construct(&[
        clause("", "par_level_simd: unit?", "`par_level_simd` $par_level_simd"),
    ]);
    SCAN "omp.scan" => op()
        .operands("inclusive_vars: any*, exclusive_vars: any*")
        .format("oilist(`inclusive` `(` typed($inclusive_vars) `)` | \
                 `exclusive` `(` typed($exclusive_vars) `)`) attr-dict");
    CANCEL "omp.cancel" => directive(&[IF])
        .attrs("cancel_directive: Cancelled")
        .format("`cancellation_construct_type` `(` $cancel_directive `)` clauses attr-dict");
    CANCELLATION_POINT "omp.cancellation_point" => op()
        .attrs("cancel_directive: Cancelled")
        .format("`cancellation_construct_type` `(` $cancel_directive `)` attr-dict");
    TASK "omp.task" => construct(&[
        ALLOCATE, DEPEND, FINAL, IF, IN_REDUCTION, MERGEABLE, PRIORITY, PRIVATE_VARS, UNTIED,
        clause("event_handle: pointer?", "", "`detach` `(` typed($event_handle) `)`"),
    ]);
    TASKGROUP "omp.taskgroup" => construct(&[ALLOCATE, TASK_REDUCTION]);
    TASKWAIT "omp.taskwait" => directive(&[DEPEND, NOWAIT]);
    TASKYIELD "omp.taskyield" => op().format("attr-dict");
    ATOMIC_READ "omp.atomic.read" => atomic()
        .operands("x: pointer, v: pointer")
        .attrs("element_type: type")
        .format("$v `=` $x clauses `:` type($v) `,` type($x) `,` $element_type attr-dict")
        .verify(atomic_rules::read);
    ATOMIC_WRITE "omp.atomic.write" => atomic()
        .operands("x: pointer, expr: any")
        .format("$x `=` $expr clauses `:` type($x) `,` type($expr) attr-dict")
        .verify(atomic_rules::write);
    ATOMIC_UPDATE "omp.atomic.update" => atomic()
        .operands("x: pointer")
        .attrs("atomic_control: any?")
        .regions("region: block")
        .ends_with(YIELD)
        .format("clauses typed($x) $region attr-dict")
        .verify(atomic_rules::update);
    ATOMIC_CAPTURE "omp.atomic.capture" => atomic()
        .regions("region: block")
        .ends_with(TERMINATOR)
        .format("clauses $region attr-dict")
        .verify(atomic_rules::capture);
    NEW_CLI "omp.new_cli" => op().results("result: omp-loop").format("attr-dict");
    CANONICAL_LOOP "omp.canonical_loop" => op()
        .operands("tripCount: any-int|index, cli: omp-loop?")
        .regions("region: blocks")
        .is(Traits::LOOP)
        .format("(`(` $cli^ `)`)? custom<CanonicalLoop> attr-dict")
        .verify(rules::canonical_loop);
    TILE "omp.tile" => op()
        .operands("generatees: omp-loop*, applyees: omp-loop*, sizes: any-int|index*")
        .format("` ` (`(` $generatees^ `)`)? `<-` `(` $applyees `)` oilist(`sizes` `(` \
                 typed($sizes) `)`) attr-dict");
    UNROLL_HEURISTIC "omp.unroll_heuristic" => op()
        .operands("applyee: omp-loop")
        .format("`(` $applyee `)` attr-dict");
}
