//! The `gpu` dialect.

mod matrices;
mod rules;
mod views;

pub use self::matrices::{MatrixRole, MatrixType};
pub use self::views::{Func, Launch, LaunchFunc};
use crate::attr::RecordDef;
use crate::op_def::{AccessKind, OpDef, op, ops, pure, terminator, yielding};
use crate::{OpKind, Traits};

/// On a `gpu.func`: the host can launch it.
pub const KERNEL: &str = "gpu.kernel";
/// On a `builtin.module`: it may hold `gpu.module`s and launch their kernels.
pub const CONTAINER_MODULE: &str = "gpu.container_module";
/// On a `gpu.func` or `gpu.launch`: how many of its attributions, the first ones, are workgroup
/// memory.
pub const WORKGROUP_ATTRIBUTIONS: &str = "workgroup_attributions";
/// The block and grid of a kernel that is launched with no other.
pub const KNOWN_BLOCK_SIZE: &str = "known_block_size";
pub const KNOWN_GRID_SIZE: &str = "known_grid_size";
/// The operand fields of a launch that hold its grid and block.
pub const SIZE_FIELDS: [&str; 6] = [
    "gridSizeX",
    "gridSizeY",
    "gridSizeZ",
    "blockSizeX",
    "blockSizeY",
    "blockSizeZ",
];

/// An entry in the `mapping` of an `scf.parallel`.
pub static LOOP_DIM_MAP: RecordDef = RecordDef::new(
    "gpu.loop_dim_map",
    "processor: Processor, map: map, bound: map",
);

pub fn is_matrix_access(kind: OpKind) -> bool {
    matches!(kind, SUBGROUP_MMA_LOAD_MATRIX | SUBGROUP_MMA_STORE_MATRIX)
}

const ONE_MODE: &str = "modeA: TransposeMode = NON_TRANSPOSE, computeType: type";
const TWO_MODES: &str =
    "modeA: TransposeMode = NON_TRANSPOSE, modeB: TransposeMode = NON_TRANSPOSE, computeType: type";

const fn along_axis() -> OpDef {
    pure()
        .results("result: index")
        .attrs("dimension: Axis, upper_bound: index?")
        .format("$dimension (`upper_bound` $upper_bound^)? attr-dict")
}

const fn of_subgroup() -> OpDef {
    along_axis()
        .attrs("upper_bound: index?")
        .format("(`upper_bound` $upper_bound^)? attr-dict `:` type($result)")
}

const fn asynchronous() -> OpDef {
    op().operands("asyncDependencies: token*")
        .results("asyncToken: token?")
}

const fn collective() -> OpDef {
    op().operands("value: any-int-like|float-like")
        .results("result: same(value)")
        .is(Traits::CONVERGENT)
}

const fn registration() -> OpDef {
    op().operands("value: any-memref")
        .format("$value attr-dict `:` type($value)")
}

ops! { Gpu;
    MODULE "gpu.module" => op()
        .attrs("sym_name: name, targets: [any]?, offloadingHandler: any?")
        .regions("bodyRegion: block")
        .is(Traits::ISOLATED.union(Traits::SYMBOL).union(Traits::SYMBOL_TABLE))
        .is(Traits::NO_TERMINATOR.union(Traits::NO_REGION_ARGUMENTS))
        .format("$sym_name (`<` $offloadingHandler^ `>`)? ($targets^)? attr-dict-with-keyword \
                 $bodyRegion");
    BINARY "gpu.binary" => op()
        .attrs("sym_name: name, offloadingHandler: any = #gpu.select_object, objects: [any]")
        .is(Traits::SYMBOL)
        .format("$sym_name (`<` $offloadingHandler^ `>`)? attr-dict $objects");
    FUNC "gpu.func" => op()
        .attrs("function_type: function-type, arg_attrs: [dictionary]?, res_attrs: [dictionary]?, \
                workgroup_attrib_attrs: [dictionary]?, private_attrib_attrs: [dictionary]?, \
                known_block_size: i32s?, known_grid_size: i32s?, known_cluster_size: i32s?")
        .regions("body: blocks")
        .is(Traits::ISOLATED.union(Traits::SYMBOL).union(Traits::FUNCTION))
        .inside(&[MODULE])
        .format("custom<GpuFunction>")
        .verify(rules::function);
    RETURN "gpu.return" => yielding().inside(&[FUNC]);
    LAUNCH "gpu.launch" => asynchronous()
        .operands("asyncDependencies: token*, gridSizeX: index, gridSizeY: index, \
                   gridSizeZ: index, blockSizeX: index, blockSizeY: index, blockSizeZ: index, \
                   clusterSizeX: index?, clusterSizeY: index?, clusterSizeZ: index?, \
                   dynamicSharedMemorySize: i32?")
        .attrs("module: flat-symbol?, function: flat-symbol?")
        .regions("body: blocks")
        .is(Traits::LAUNCH)
        .format("custom<Async> custom<Launch> attr-dict")
        .verify(rules::launch);
    TERMINATOR "gpu.terminator" => terminator().inside(&[LAUNCH]);
    LAUNCH_FUNC "gpu.launch_func" => asynchronous()
        .operands("asyncDependencies: token*, gridSizeX: index|i32|i64, \
                   gridSizeY: same(gridSizeX), gridSizeZ: same(gridSizeX), \
                   blockSizeX: same(gridSizeX), blockSizeY: same(gridSizeX), \
                   blockSizeZ: same(gridSizeX), clusterSizeX: same(gridSizeX)?, \
                   clusterSizeY: same(gridSizeX)?, clusterSizeZ: same(gridSizeX)?, \
                   dynamicSharedMemorySize: i32?, kernelOperands: any*, asyncObject: any?")
        .attrs("kernel: symbol")
        .format("custom<Async> (`<` $asyncObject^ `:` type($asyncObject) `>`)? $kernel (`clusters` \
                 `in` ` ` `(` $clusterSizeX^ `,` $clusterSizeY `,` $clusterSizeZ `)`)? `blocks` \
                 `in` ` ` `(` $gridSizeX `,` $gridSizeY `,` $gridSizeZ `)` `threads` `in` ` ` `(` \
                 $blockSizeX `,` $blockSizeY `,` $blockSizeZ `)` \
                 custom<UnlessIndex>(type($gridSizeX)) (`dynamic_shared_memory_size` \
                 $dynamicSharedMemorySize^)? (`args` `(` custom<TypedOperands>($kernelOperands)^ \
                 `)`)? attr-dict")
        .verify(rules::launch_func);
    THREAD_ID "gpu.thread_id" => along_axis();
    BLOCK_ID "gpu.block_id" => along_axis();
    GLOBAL_ID "gpu.global_id" => along_axis();
    BLOCK_DIM "gpu.block_dim" => along_axis();
    GRID_DIM "gpu.grid_dim" => along_axis();
    CLUSTER_ID "gpu.cluster_id" => along_axis();
    CLUSTER_DIM "gpu.cluster_dim" => along_axis();
    CLUSTER_BLOCK_ID "gpu.cluster_block_id" => along_axis();
    CLUSTER_DIM_BLOCKS "gpu.cluster_dim_blocks" => along_axis();
    LANE_ID "gpu.lane_id" => of_subgroup().format("(`upper_bound` $upper_bound^)? attr-dict");
    SUBGROUP_ID "gpu.subgroup_id" => of_subgroup();
    SUBGROUP_SIZE "gpu.subgroup_size" => of_subgroup();
    NUM_SUBGROUPS "gpu.num_subgroups" => of_subgroup();
    DYNAMIC_SHARED_MEMORY "gpu.dynamic_shared_memory" => pure()
        .results("resultMemref: memref")
        .format("attr-dict `:` type($resultMemref)");
    BARRIER "gpu.barrier" => op().is(Traits::CONVERGENT).format("attr-dict");
    ALL_REDUCE "gpu.all_reduce" => collective()
        .operands("value: any-int|float")
        .attrs("op: AllReduceOperation?, uniform: unit?")
        .regions("body")
        .is(Traits::ISOLATED)
        .format("($op^)? $value (`uniform` $uniform^)? $body attr-dict `:` \
                 functional-type(operands, results)")
        .verify(rules::all_reduce);
    YIELD "gpu.yield" => terminator()
        .operands("values: any*")
        .format("attr-dict ($values^ `:` type($values))?");
    SUBGROUP_REDUCE "gpu.subgroup_reduce" => collective()
        .attrs("op: AllReduceOperation, uniform: unit?, cluster_size: i32?, \
                cluster_stride: i32 = 1")
        .format("$op $value (`uniform` $uniform^)? (`cluster` `(` `size` `=` $cluster_size^ (`,` \
                 `stride` `=` $cluster_stride^)? `)`)? attr-dict `:` functional-type(operands, \
                 results)")
        .verify(rules::subgroup_reduce);
    SHUFFLE "gpu.shuffle" => collective()
        .operands("value: any-int-like|float-like, offset: i32, width: i32")
        .results("shuffleResult: same(value), valid: i1")
        .attrs("mode: ShuffleMode")
        .format("$mode $value `,` $offset `,` $width attr-dict `:` type($value)")
        .verify(rules::exchange);
    ROTATE "gpu.rotate" => collective()
        .results("rotateResult: same(value), valid: i1")
        .attrs("offset: i32, width: i32")
        .format("$value `,` $offset `,` $width attr-dict `:` type($value)")
        .verify(rules::rotate);
    SUBGROUP_BROADCAST "gpu.subgroup_broadcast" => collective()
        .operands("src: any, lane: i32?")
        .results("result: same(src)")
        .attrs("broadcast_type: BroadcastType")
        .format("$src `,` $broadcast_type ($lane^)? attr-dict `:` type($src)")
        .verify(rules::subgroup_broadcast);
    WARP_EXECUTE_ON_LANE_0 "gpu.warp_execute_on_lane_0" => op()
        .operands("laneid: index, args: any*")
        .results("results: any*")
        .attrs("warp_size: i64")
        .regions("warpRegion: block")
        .ends_with(YIELD)
        .format("`(` $laneid `)` `` `[` $warp_size `]` (`args` `(` $args^ `:` type($args) `)`)? \
                 custom<Results> $warpRegion attr-dict");
    PRINTF "gpu.printf" => op()
        .operands("args: any-int|index|float*")
        .attrs("format: string")
        .format("$format attr-dict custom<OlderPrintf>($args) (`,` $args^ `:` type($args))?");
    WAIT "gpu.wait" => asynchronous().format("custom<Async> attr-dict");
    ALLOC "gpu.alloc" => op()
        .operands("asyncDependencies: token*, dynamicSizes: index*, symbolOperands: index*")
        .results("memref: memref, asyncToken: token?")
        .attrs("hostShared: unit?")
        .is(Traits::ALLOCATES)
        .format("custom<Async> (`host_shared` $hostShared^)? ` ` `(` $dynamicSizes `)` (`` `[` \
                 $symbolOperands^ `]`)? attr-dict `:` type($memref)")
        .verify(super::memref::rules::allocation);
    DEALLOC "gpu.dealloc" => asynchronous()
        .operands("asyncDependencies: token*, memref: memref")
        .accesses(&[(AccessKind::Free, "memref")])
        .format("custom<Async> $memref attr-dict `:` type($memref)");
    MEMCPY "gpu.memcpy" => asynchronous()
        .operands("asyncDependencies: token*, dst: memref, src: memref")
        .accesses(&[(AccessKind::Read, "src"), (AccessKind::Write, "dst")])
        .format("custom<Async> $dst `,` $src `:` type($dst) `,` type($src) attr-dict")
        .verify(super::memref::rules::copy);
    MEMSET "gpu.memset" => asynchronous()
        .operands("asyncDependencies: token*, dst: memref, value: element(dst)")
        .accesses(&[(AccessKind::Write, "dst")])
        .format("custom<Async> $dst `,` $value `:` type($dst) `,` type($value) attr-dict");
    HOST_REGISTER "gpu.host_register" => registration();
    HOST_UNREGISTER "gpu.host_unregister" => registration();
    SET_DEFAULT_DEVICE "gpu.set_default_device" => op()
        .operands("devIndex: i32")
        .format("attr-dict $devIndex");
    SUBGROUP_MMA_LOAD_MATRIX "gpu.subgroup_mma_load_matrix" => op()
        .operands("srcMemref: memref, indices: index*")
        .results("res: mma-matrix")
        .attrs("leadDimension: index, transpose: unit?")
        .accesses(&[(AccessKind::Read, "srcMemref")])
        .is(Traits::CONVERGENT)
        .format("$srcMemref `[` $indices `]` attr-dict `:` type($srcMemref) `->` type($res)")
        .verify(matrices::access);
    SUBGROUP_MMA_STORE_MATRIX "gpu.subgroup_mma_store_matrix" => op()
        .operands("src: mma-matrix, dstMemref: memref, indices: index*")
        .attrs("leadDimension: index, transpose: unit?")
        .accesses(&[(AccessKind::Write, "dstMemref")])
        .is(Traits::CONVERGENT)
        .format("$src `,` $dstMemref `[` $indices `]` attr-dict `:` type($src) `,` \
                 type($dstMemref)")
        .verify(matrices::access);
    SUBGROUP_MMA_COMPUTE "gpu.subgroup_mma_compute" => pure()
        .operands("opA: mma-matrix, opB: mma-matrix, opC: same(res)")
        .results("res: mma-matrix")
        .attrs("a_transpose: unit?, b_transpose: unit?")
        .format("$opA `,` $opB `,` $opC attr-dict `:` type($opA) `,` type($opB) `->` type($res)")
        .verify(matrices::product);
    SUBGROUP_MMA_CONSTANT_MATRIX "gpu.subgroup_mma_constant_matrix" => pure()
        .operands("value: any-int|float")
        .results("res: mma-matrix")
        .format("$value attr-dict `:` type($res)")
        .verify(matrices::element);
    SUBGROUP_MMA_ELEMENTWISE "gpu.subgroup_mma_elementwise" => pure()
        .operands("args: mma-matrix*")
        .results("res: mma-matrix")
        .attrs("opType: MmaElementwise")
        .format("$opType $args attr-dict `:` functional-type($args, $res)")
        .verify(matrices::elementwise);
    SUBGROUP_MMA_EXTRACT_THREAD_LOCAL "gpu.subgroup_mma_extract_thread_local" => pure()
        .operands("matrix: mma-matrix, indices: index*")
        .results("res: any-int|float")
        .format("$matrix `[` $indices `]` attr-dict `:` type($matrix) `->` type($res)")
        .verify(matrices::element);
    SUBGROUP_MMA_INSERT_THREAD_LOCAL "gpu.subgroup_mma_insert_thread_local" => pure()
        .operands("value: any-int|float, matrix: same(res), indices: index*")
        .results("res: mma-matrix")
        .format("$value `,` $matrix `[` $indices `]` attr-dict `:` type($value) `,` type($matrix) \
                 `->` type($res)")
        .verify(matrices::element);
    CREATE_COO "gpu.create_coo" => asynchronous()
        .operands("asyncDependencies: token*, rows: index, cols: index, nnz: index, \
                   rowIdxs: memref, colIdxs: memref, values: memref")
        .results("spmat: sparse-matrix, asyncToken: token?")
        .format("custom<Async> $rows `,` $cols `,` $nnz `,` $rowIdxs `,` $colIdxs `,` $values \
                 attr-dict `:` type($rowIdxs) `,` type($colIdxs) `,` type($values)");
    CREATE_COO_AOS "gpu.create_coo_aos" => asynchronous()
        .operands("asyncDependencies: token*, rows: index, cols: index, nnz: index, idxs: memref, \
                   values: memref")
        .results("spmat: sparse-matrix, asyncToken: token?")
        .format("custom<Async> $rows `,` $cols `,` $nnz `,` $idxs `,` $values attr-dict `:` \
                 type($idxs) `,` type($values)");
    CREATE_CSR "gpu.create_csr" => asynchronous()
        .operands("asyncDependencies: token*, rows: index, cols: index, nnz: index, \
                   rowPos: memref, colIdxs: memref, values: memref")
        .results("spmat: sparse-matrix, asyncToken: token?")
        .format("custom<Async> $rows `,` $cols `,` $nnz `,` $rowPos `,` $colIdxs `,` $values \
                 attr-dict `:` type($rowPos) `,` type($colIdxs) `,` type($values)");
    CREATE_CSC "gpu.create_csc" => asynchronous()
        .operands("asyncDependencies: token*, rows: index, cols: index, nnz: index, \
                   colPos: memref, rowIdxs: memref, values: memref")
        .results("spmat: sparse-matrix, asyncToken: token?")
        .format("custom<Async> $rows `,` $cols `,` $nnz `,` $colPos `,` $rowIdxs `,` $values \
                 attr-dict `:` type($colPos) `,` type($rowIdxs) `,` type($values)");
    CREATE_BSR "gpu.create_bsr" => asynchronous()
        .operands("asyncDependencies: token*, brows: index, bcols: index, bnnz: index, \
                   rBlockSize: index, cBlockSize: index, bRowPos: memref, bColIdxs: memref, \
                   values: memref")
        .results("spmat: sparse-matrix, asyncToken: token?")
        .format("custom<Async> $brows `,` $bcols `,` $bnnz `,` $rBlockSize `,` $cBlockSize `,` \
                 $bRowPos `,` $bColIdxs `,` $values attr-dict `:` type($bRowPos) `,` \
                 type($bColIdxs) `,` type($values)");
    CREATE_2TO4_SPMAT "gpu.create_2to4_spmat" => asynchronous()
        .operands("asyncDependencies: token*, rows: index, cols: index, memref: memref")
        .results("spMat: sparse-matrix, asyncToken: token?")
        .attrs("pruneFlag: PruneFlag")
        .format("custom<Async> `{` $pruneFlag `}` $rows `,` $cols `,` $memref attr-dict `:` \
                 type($memref)");
    CREATE_DN_TENSOR "gpu.create_dn_tensor" => asynchronous()
        .operands("asyncDependencies: token*, memref: memref, dims: index*")
        .results("dnTensor: dense-tensor, asyncToken: token?")
        .format("custom<Async> $memref `,` $dims attr-dict `:` type($dims) `into` type($memref)");
    DESTROY_DN_TENSOR "gpu.destroy_dn_tensor" => asynchronous()
        .operands("asyncDependencies: token*, dnTensor: dense-tensor")
        .format("custom<Async> $dnTensor attr-dict");
    DESTROY_SP_MAT "gpu.destroy_sp_mat" => asynchronous()
        .operands("asyncDependencies: token*, spmat: sparse-matrix")
        .format("custom<Async> $spmat attr-dict");
    SPMAT_GET_SIZE "gpu.spmat_get_size" => asynchronous()
        .operands("asyncDependencies: token*, spmat: sparse-matrix")
        .results("rows: index, cols: index, nnz: index, asyncToken: token?")
        .format("custom<Async> $spmat attr-dict");
    SET_CSR_POINTERS "gpu.set_csr_pointers" => asynchronous()
        .operands("asyncDependencies: token*, spmat: sparse-matrix, positions: memref, \
                   coordinates: memref, values: memref")
        .format("custom<Async> $spmat `,` $positions `,` $coordinates `,` $values attr-dict \
                 `:` type($positions) `,` type($coordinates) `,` type($values)");
    SPMV_BUFFER_SIZE "gpu.spmv_buffer_size" => asynchronous()
        .operands("asyncDependencies: token*, spmatA: sparse-matrix, dnX: dense-tensor, \
                   dnY: dense-tensor")
        .results("bufferSz: index, asyncToken: token?")
        .attrs(ONE_MODE)
        .format("custom<Async> $spmatA (`{` $modeA^ `}`)? `,` $dnX `,` $dnY attr-dict `into` \
                 $computeType");
    SPMV "gpu.spmv" => asynchronous()
        .operands("asyncDependencies: token*, spmatA: sparse-matrix, dnX: dense-tensor, \
                   dnY: dense-tensor, buffer: memref")
        .attrs(ONE_MODE)
        .format("custom<Async> $spmatA (`{` $modeA^ `}`)? `,` $dnX `,` $dnY `,` $buffer attr-dict \
                 `:` type($buffer) `into` $computeType");
    SPMM_BUFFER_SIZE "gpu.spmm_buffer_size" => asynchronous()
        .operands("asyncDependencies: token*, spmatA: sparse-matrix, dnmatB: dense-tensor, \
                   dnmatC: dense-tensor")
        .results("bufferSzs: index*, asyncToken: token?")
        .attrs(TWO_MODES)
        .format("custom<Async> $spmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,` \
                 $dnmatC attr-dict `:` type($bufferSzs) `into` $computeType");
    SPMM "gpu.spmm" => asynchronous()
        .operands("asyncDependencies: token*, spmatA: sparse-matrix, dnmatB: dense-tensor, \
                   dnmatC: dense-tensor, buffers: memref*")
        .attrs(TWO_MODES)
        .format("custom<Async> $spmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,` \
                 $dnmatC `,` $buffers attr-dict `:` type($buffers) `into` $computeType");
    SDDMM_BUFFER_SIZE "gpu.sddmm_buffer_size" => asynchronous()
        .operands("asyncDependencies: token*, dnmatA: dense-tensor, dnmatB: dense-tensor, \
                   spmatC: sparse-matrix")
        .results("bufferSz: index, asyncToken: token?")
        .attrs(TWO_MODES)
        .format("custom<Async> $dnmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,` \
                 $spmatC attr-dict `into` $computeType");
    SDDMM "gpu.sddmm" => asynchronous()
        .operands("asyncDependencies: token*, dnmatA: dense-tensor, dnmatB: dense-tensor, \
                   spmatC: sparse-matrix, buffer: memref")
        .attrs(TWO_MODES)
        .format("custom<Async> $dnmatA (`{` $modeA^ `}`)? `,` $dnmatB (`{` $modeB^ `}`)? `,` \
                 $spmatC `,` $buffer attr-dict `:` type($buffer) `into` $computeType");
    SPGEMM_CREATE_DESCR "gpu.spgemm_create_descr" => asynchronous()
        .results("desc: spgemm, asyncToken: token?")
        .format("custom<Async> attr-dict");
    SPGEMM_DESTROY_DESCR "gpu.spgemm_destroy_descr" => asynchronous()
        .operands("asyncDependencies: token*, desc: spgemm")
        .format("custom<Async> $desc attr-dict");
    SPGEMM_COPY "gpu.spgemm_copy" => asynchronous()
        .operands("asyncDependencies: token*, desc: spgemm, spmatA: sparse-matrix, \
                   spmatB: sparse-matrix, spmatC: sparse-matrix")
        .attrs(TWO_MODES)
        .format("custom<Async> $spmatA (`{` $modeA^ `}`)? `,` $spmatB (`{` $modeB^ `}`)? `,` \
                 $spmatC `,` $desc attr-dict `:` $computeType");
    SPGEMM_WORK_ESTIMATION_OR_COMPUTE "gpu.spgemm_work_estimation_or_compute" => asynchronous()
        .operands("asyncDependencies: token*, desc: spgemm, spmatA: sparse-matrix, \
                   spmatB: sparse-matrix, spmatC: sparse-matrix, bufferSz: index, buffer: memref")
        .results("bufferSzNew: index, asyncToken: token?")
        .attrs("modeA: TransposeMode = NON_TRANSPOSE, modeB: TransposeMode = NON_TRANSPOSE, \
                computeType: type, kind: SpgemmStep")
        .format("custom<Async> `{` $kind `}` $spmatA (`{` $modeA^ `}`)? `,` $spmatB (`{` $modeB^ \
                 `}`)? `,` $spmatC `,` $desc `,` $bufferSz `,` $buffer attr-dict `:` $computeType \
                 `into` type($buffer)");
}
