//! The `acc` dialect, with the parallel-dimension ops that are newer than MLIR 22.
//!
//! Most clauses can be given once per device type: an attribute that ends in `DeviceType` has an
//! entry for each operand of its clause, or for each group of them where there are `Segments`.

pub(crate) mod rules;

use super::omp::atomic_rules;
use crate::Traits;
use crate::attr::RecordDef;
use crate::op_def::{Clause, OpDef, clause, op, ops, pure, terminator, yielding};

/// On a parallel loop: the dimensions that share its iterations, as an
/// [`Attr::ParDims`](crate::Attr::ParDims).
pub const PAR_DIMS: &str = "acc.par_dims";

/// On a global or an allocation, as `acc.declare`.
pub static DECLARED: RecordDef =
    RecordDef::new("acc.declare", "dataClause: DataClause, implicit: bool?");

const IF: Clause = clause("ifCond: i1?", "", "`if` `(` $ifCond `)`");
const SELF: Clause = clause(
    "selfCond: i1?",
    "selfAttr: unit?",
    "`self` `(` $selfCond `)`",
);
const ASYNC: Clause = clause(
    "asyncOperands: any-int|index*",
    "asyncOperandsDeviceType: [DeviceType]?, asyncOnly: [DeviceType]?",
    "`async` custom<PerDevice>($asyncOperands, $asyncOperandsDeviceType, $asyncOnly)",
);
const WAITS: Clause = clause(
    "waitOperands: any-int|index*",
    "waitOperandsSegments: i32s?, waitOperandsDeviceType: [DeviceType]?, hasWaitDevnum: [bool]?, \
     waitOnly: [DeviceType]?",
    "`wait` custom<WaitGroups>($waitOperands, $waitOperandsDeviceType, $waitOperandsSegments, \
     $hasWaitDevnum, $waitOnly)",
);
const ONE_ASYNC: Clause = clause(
    "asyncOperand: any-int|index?",
    "async: unit?",
    "`async` custom<OrKeyword>($asyncOperand, $async)",
);
const WAIT_DEVNUM: Clause = clause(
    "waitDevnum: any-int|index?",
    "",
    "`wait_devnum` `(` typed($waitDevnum) `)`",
);
const ONE_WAIT: Clause = clause(
    "waitOperands: any-int|index*",
    "wait: unit?",
    "`wait` custom<OrKeyword>($waitOperands, $wait)",
);
const DATA_OPERANDS: Clause = clause(
    "dataClauseOperands: any*",
    "",
    "`dataOperands` `(` typed($dataClauseOperands) `)`",
);
const PRIVATES: Clause = clause(
    "privateOperands: any*, firstprivateOperands: any*",
    "",
    "`private` `(` typed($privateOperands) `)` | `firstprivate` `(` typed($firstprivateOperands) \
     `)`",
);
const REDUCTIONS: Clause = clause(
    "reductionOperands: any*",
    "",
    "`reduction` `(` typed($reductionOperands) `)`",
);
const WIDTHS: Clause = clause(
    "numGangs: any-int|index*, numWorkers: any-int|index*, vectorLength: any-int|index*",
    "numGangsSegments: i32s?, numGangsDeviceType: [DeviceType]?, \
     numWorkersDeviceType: [DeviceType]?, vectorLengthDeviceType: [DeviceType]?",
    "`num_gangs` `(` custom<Groups>($numGangs, $numGangsDeviceType, $numGangsSegments) `)` \
     | `num_workers` `(` custom<ByDevice>($numWorkers, $numWorkersDeviceType) `)` \
     | `vector_length` `(` custom<ByDevice>($vectorLength, $vectorLengthDeviceType) `)`",
);
const LEVELS: Clause = clause(
    "gangOperands: any-int|index*, workerNumOperands: any-int|index*, \
     vectorOperands: any-int|index*",
    "gangOperandsArgType: [GangArgType]?, gangOperandsSegments: i32s?, \
     gangOperandsDeviceType: [DeviceType]?, workerNumOperandsDeviceType: [DeviceType]?, \
     vectorOperandsDeviceType: [DeviceType]?, gang: [DeviceType]?, worker: [DeviceType]?, \
     vector: [DeviceType]?",
    "`gang` custom<GangGroups>($gangOperands, $gangOperandsDeviceType, $gangOperandsSegments, \
     $gangOperandsArgType, $gang) \
     | `worker` custom<PerDevice>($workerNumOperands, $workerNumOperandsDeviceType, $worker) \
     | `vector` custom<PerDevice>($vectorOperands, $vectorOperandsDeviceType, $vector)",
);
const TILE: Clause = clause(
    "tileOperands: any-int|index*",
    "tileOperandsSegments: i32s?, tileOperandsDeviceType: [DeviceType]?",
    "`tile` `(` custom<Groups>($tileOperands, $tileOperandsDeviceType, $tileOperandsSegments) `)`",
);
const CACHES: Clause = clause(
    "cacheOperands: any*",
    "",
    "`cache` `(` typed($cacheOperands) `)`",
);
const DEVICE_NUM: Clause = clause(
    "deviceNum: any-int|index?",
    "",
    "`device_num` `(` typed($deviceNum) `)`",
);
const SECTION: Clause = clause(
    "bounds: acc-bounds*",
    "structured: bool = true, implicit: bool = false, modifiers: DataModifiers = none, \
     name: string?",
    "`bounds` `(` $bounds `)`",
);
const HOST_VARIABLE: Clause = clause("var: any", "varType: type", "");
const POINTER: Clause = clause(
    "varPtrPtr: any?",
    "",
    "`varPtrPtr` `(` typed($varPtrPtr) `)`",
);
const RECIPE: Clause = clause("", "recipe: symbol?", "`recipe` `(` $recipe `)`");

/// Gives the device's copy of a variable.
const fn entry(data_clause: &'static str) -> OpDef {
    op().attrs(data_clause)
        .results("accVar: any")
        .clauses(&[HOST_VARIABLE, POINTER, SECTION, ASYNC, RECIPE])
        .format("custom<HostVariable> clauses `->` type($accVar) attr-dict")
        .verify(rules::data_op)
}

/// Lets go of the device's copy.
const fn exit(data_clause: &'static str) -> OpDef {
    op().operands("accVar: any")
        .attrs(data_clause)
        .clauses(&[SECTION, ASYNC])
        .format("custom<DeviceVariable> clauses attr-dict")
        .verify(rules::clauses)
}

/// Copies the device's copy back.
const fn exit_to_host(data_clause: &'static str) -> OpDef {
    exit(data_clause)
        .clauses(&[HOST_VARIABLE, SECTION, ASYNC])
        .format("custom<DeviceVariable> clauses `to` custom<HostVariable> attr-dict")
        .verify(rules::data_op)
}

const fn directive(clauses: &'static [Clause]) -> OpDef {
    op().clauses(clauses)
        .format("clauses attr-dict-with-keyword")
        .verify(rules::clauses)
}

const fn construct(clauses: &'static [Clause]) -> OpDef {
    directive(clauses)
        .regions("region")
        .is(Traits::NO_REGION_ARGUMENTS)
        .format("clauses $region attr-dict-with-keyword")
}

const fn compute(clauses: &'static [Clause]) -> OpDef {
    construct(clauses).attrs("defaultAttr: DefaultValue?, \
        combined: unit?").is(Traits::LAUNCH).format(
        "(`combined` `(` `loop` `)` $combined^)? clauses(dataOperands async firstprivate num_gangs \
         num_workers private vector_length wait self if reduction) $region attr-dict-with-keyword",
    )
}

const fn recipe(regions: &'static str) -> OpDef {
    op().attrs("sym_name: name, type: type")
        .regions(regions)
        .is(Traits::ISOLATED)
        .is(Traits::SYMBOL)
        .verify(rules::recipe)
}

const fn of_bounds() -> OpDef {
    pure()
        .operands("bounds: acc-bounds")
        .results("result: index")
        .format("$bounds attr-dict `:` functional-type(operands, results)")
}

const fn global_hook() -> OpDef {
    op().attrs("sym_name: name")
        .regions("region")
        .is(Traits::ISOLATED)
        .is(Traits::SYMBOL)
        .format("$sym_name $region attr-dict-with-keyword")
}

ops! { Acc;
    COPYIN "acc.copyin" => entry("dataClause: DataClause = acc_copyin");
    CREATE "acc.create" => entry("dataClause: DataClause = acc_create");
    PRESENT "acc.present" => entry("dataClause: DataClause = acc_present");
    NOCREATE "acc.nocreate" => entry("dataClause: DataClause = acc_no_create");
    ATTACH "acc.attach" => entry("dataClause: DataClause = acc_attach");
    DEVICEPTR "acc.deviceptr" => entry("dataClause: DataClause = acc_deviceptr");
    GETDEVICEPTR "acc.getdeviceptr" => entry("dataClause: DataClause = acc_getdeviceptr");
    UPDATE_DEVICE "acc.update_device" => entry("dataClause: DataClause = acc_update_device");
    USE_DEVICE "acc.use_device" => entry("dataClause: DataClause = acc_use_device");
    DECLARE_DEVICE_RESIDENT "acc.declare_device_resident" =>
        entry("dataClause: DataClause = acc_declare_device_resident");
    DECLARE_LINK "acc.declare_link" => entry("dataClause: DataClause = acc_declare_link");
    CACHE "acc.cache" => entry("dataClause: DataClause = acc_cache");
    PRIVATE "acc.private" => entry("dataClause: DataClause = acc_private");
    FIRSTPRIVATE "acc.firstprivate" => entry("dataClause: DataClause = acc_firstprivate");
    FIRSTPRIVATE_MAP "acc.firstprivate_map" => entry("dataClause: DataClause = acc_firstprivate");
    REDUCTION "acc.reduction" => entry("dataClause: DataClause = acc_reduction");
    COPYOUT "acc.copyout" => exit_to_host("dataClause: DataClause = acc_copyout");
    UPDATE_HOST "acc.update_host" => exit_to_host("dataClause: DataClause = acc_update_host");
    DELETE "acc.delete" => exit("dataClause: DataClause = acc_delete");
    DETACH "acc.detach" => exit("dataClause: DataClause = acc_detach");
    BOUNDS "acc.bounds" => pure()
        .operands("lowerbound: any-int|index?, upperbound: any-int|index?, extent: any-int|index?, \
                   stride: any-int|index?, startIdx: any-int|index?")
        .results("result: acc-bounds")
        .attrs("strideInBytes: bool = false")
        .format("oilist(`lowerbound` `(` typed($lowerbound) `)` | \
                 `upperbound` `(` typed($upperbound) `)` | `extent` `(` typed($extent) `)` | \
                 `stride` `(` typed($stride) `)` | `startIdx` `(` typed($startIdx) `)`) attr-dict")
        .verify(rules::bounds);
    GET_LOWERBOUND "acc.get_lowerbound" => of_bounds();
    GET_UPPERBOUND "acc.get_upperbound" => of_bounds();
    GET_EXTENT "acc.get_extent" => of_bounds();
    GET_STRIDE "acc.get_stride" => of_bounds();
    /// The width of a dimension. Without an operand, the choice is ours.
    PAR_WIDTH "acc.par_width" => pure()
        .operands("launchArg: index?")
        .results("result: index")
        .attrs("par_dim: ParDim")
        .format("($launchArg^)? custom<ParDim> attr-dict");
    /// The body's arguments stand for `launchArgs`, then `inputArgs`.
    COMPUTE_REGION "acc.compute_region" => op()
        .operands("launchArgs: index*, inputArgs: any*")
        .results("results: any*")
        .attrs("origin: string?")
        .regions("region: blocks")
        .is(Traits::ISOLATED.union(Traits::LAUNCH).union(Traits::SHOWS_TERMINATOR))
        .ends_with(YIELD)
        .format("custom<ComputeRegion> attr-dict")
        .verify(rules::compute_region);
    KERNEL_ENVIRONMENT "acc.kernel_environment" => construct(&[DATA_OPERANDS, ASYNC, WAITS])
        .regions("region: block")
        .is(Traits::NO_TERMINATOR)
        .format("clauses $region attr-dict");
    YIELD "acc.yield" => yielding();
    TERMINATOR "acc.terminator" => terminator();
    PARALLEL "acc.parallel" => compute(&[ASYNC, WAITS, WIDTHS, IF, SELF, REDUCTIONS, PRIVATES,
        DATA_OPERANDS]);
    KERNELS "acc.kernels" => compute(&[ASYNC, WAITS, WIDTHS, IF, SELF, REDUCTIONS, PRIVATES,
        DATA_OPERANDS]);
    SERIAL "acc.serial" => compute(&[ASYNC, WAITS, IF, SELF, REDUCTIONS, PRIVATES, DATA_OPERANDS]);
    LOOP "acc.loop" => op()
        .operands("lowerbound: any-int|index*, upperbound: any-int|index*, step: any-int|index*")
        .results("results: any*")
        .attrs("inclusiveUpperbound: bools?, collapse: [i64]?, collapseDeviceType: [DeviceType]?, \
                seq: [DeviceType]?, independent: [DeviceType]?, auto_: [DeviceType]?, \
                combined: CombinedConstruct?, unstructured: unit?")
        .clauses(&[LEVELS, TILE, CACHES, PRIVATES, REDUCTIONS])
        .regions("region: blocks")
        .is(Traits::LOOP)
        .format("(`combined` `(` custom<Combined>($combined)^ `)`)? \
                 clauses(gang worker vector private firstprivate tile reduction cache) \
                 custom<LoopControl> (`(` type($results)^ `)`)? attr-dict-with-keyword")
        .verify(rules::acc_loop);
    DATA "acc.data" => construct(&[IF, ASYNC, WAITS, DATA_OPERANDS])
        .attrs("defaultAttr: DefaultValue?");
    HOST_DATA "acc.host_data" => construct(&[IF, DATA_OPERANDS]).attrs("ifPresent: unit?");
    DECLARE "acc.declare" => construct(&[DATA_OPERANDS]);
    ENTER_DATA "acc.enter_data" => directive(&[IF, ONE_ASYNC, WAIT_DEVNUM, ONE_WAIT,
        DATA_OPERANDS]);
    EXIT_DATA "acc.exit_data" => directive(&[IF, ONE_ASYNC, WAIT_DEVNUM, ONE_WAIT, DATA_OPERANDS])
        .attrs("finalize: unit?");
    UPDATE "acc.update" => directive(&[IF, ASYNC, WAITS, DATA_OPERANDS]).attrs("ifPresent: unit?");
    DECLARE_ENTER "acc.declare_enter" => directive(&[DATA_OPERANDS]).results("token: acc-token");
    DECLARE_EXIT "acc.declare_exit" => directive(&[
        clause("token: acc-token?", "", "`token` `(` $token `)`"), DATA_OPERANDS,
    ]);
    WAIT "acc.wait" => directive(&[ONE_ASYNC, WAIT_DEVNUM, IF])
        .operands("waitOperands: any-int|index*")
        .format("(`(` $waitOperands^ `:` type($waitOperands) `)`)? clauses attr-dict-with-keyword");
    INIT "acc.init" => directive(&[DEVICE_NUM, IF]).attrs("device_types: [DeviceType]?");
    SHUTDOWN "acc.shutdown" => directive(&[DEVICE_NUM, IF]).attrs("device_types: [DeviceType]?");
    SET "acc.set" => directive(&[
        clause("defaultAsync: any-int|index?", "", "`default_async` `(` typed($defaultAsync) `)`"),
        DEVICE_NUM, IF,
    ])
        .attrs("device_type: DeviceType?");
    PRIVATE_RECIPE "acc.private.recipe" => recipe("initRegion: blocks, destroyRegion")
        .format("$sym_name `:` $type attr-dict-with-keyword `init` $initRegion (`destroy` \
                 $destroyRegion^)?");
    FIRSTPRIVATE_RECIPE "acc.firstprivate.recipe"
        => recipe("initRegion: blocks, copyRegion: blocks, destroyRegion")
        .format("$sym_name `:` $type attr-dict-with-keyword `init` $initRegion `copy` $copyRegion \
                 (`destroy` $destroyRegion^)?");
    REDUCTION_RECIPE "acc.reduction.recipe"
        => recipe("initRegion: blocks, combinerRegion: blocks, destroyRegion")
        .attrs("sym_name: name, type: type, reductionOperator: ReductionOperator")
        .format("$sym_name `:` $type attr-dict-with-keyword `reduction_operator` \
                 $reductionOperator `init` $initRegion `combiner` $combinerRegion (`destroy` \
                 $destroyRegion^)?");
    ROUTINE "acc.routine" => op()
        .attrs("sym_name: name, func_name: symbol, bindIdName: [symbol]?, bindStrName: [string]?, \
                bindIdNameDeviceType: [DeviceType]?, bindStrNameDeviceType: [DeviceType]?, \
                worker: [DeviceType]?, vector: [DeviceType]?, seq: [DeviceType]?, nohost: unit?, \
                implicit: unit?, gang: [DeviceType]?, gangDim: [i64]?, \
                gangDimDeviceType: [DeviceType]?")
        .is(Traits::SYMBOL)
        .format("$sym_name `func` `(` $func_name `)` oilist(`bind` `(` custom<Bind>($bindIdName, \
                 $bindIdNameDeviceType, $bindStrName, $bindStrNameDeviceType) `)` | \
                 `gang` custom<RoutineGang>($gangDim, $gangDimDeviceType, $gang) | \
                 `worker` custom<Devices>($worker) | `vector` custom<Devices>($vector) | \
                 `seq` custom<Devices>($seq) | `nohost` $nohost | \
                 `implicit` $implicit) attr-dict-with-keyword")
        .verify(rules::routine);
    GLOBAL_CTOR "acc.global_ctor" => global_hook();
    GLOBAL_DTOR "acc.global_dtor" => global_hook();
    ATOMIC_READ "acc.atomic.read" => op()
        .operands("x: pointer, v: pointer")
        .attrs("element_type: type")
        .clauses(&[IF])
        .format("clauses $v `=` $x `:` type($v) `,` type($x) `,` $element_type attr-dict")
        .verify(atomic_rules::read);
    ATOMIC_WRITE "acc.atomic.write" => op()
        .operands("x: pointer, expr: any")
        .clauses(&[IF])
        .format("clauses $x `=` $expr `:` type($x) `,` type($expr) attr-dict")
        .verify(atomic_rules::write);
    ATOMIC_UPDATE "acc.atomic.update" => op()
        .operands("x: pointer")
        .clauses(&[IF])
        .regions("region: block")
        .ends_with(YIELD)
        .format("clauses $x `:` type($x) $region attr-dict")
        .verify(atomic_rules::update);
    ATOMIC_CAPTURE "acc.atomic.capture" => op()
        .clauses(&[IF])
        .regions("region: block")
        .ends_with(TERMINATOR)
        .format("clauses $region attr-dict")
        .verify(atomic_rules::capture);
}
