//! The `affine` dialect.

use super::scf::{branching, looping};
use crate::op_def::{Access, OpDef, op, ops, pure, yielding};

const fn of_map(operands: &'static str) -> OpDef {
    pure().operands(operands).results("result: index").attrs("map: map").format("custom<MapAndOperands> attr-dict")
}

const fn access(accesses: &'static [(Access, &'static str)]) -> OpDef {
    op().attrs("map: map").accesses(accesses)
}

ops! { Affine;
    APPLY "affine.apply" => of_map("mapOperands: index*");
    MIN "affine.min" => of_map("operands: index*");
    MAX "affine.max" => of_map("operands: index*");
    FOR "affine.for" => looping()
        .operands("lowerBoundOperands: index*, upperBoundOperands: index*, inits: any*")
        .attrs("lowerBoundMap: map, upperBoundMap: map, step: index")
        .ends_with(YIELD)
        .format("custom<AffineFor> attr-dict");
    /// The groups say how many results of the bound maps belong to each dimension.
    PARALLEL "affine.parallel" => looping()
        .operands("mapOperands: index*")
        .attrs("reductions: [AtomicRmwKind], lowerBoundsMap: map, lowerBoundsGroups: elements, upperBoundsMap: map, \
                upperBoundsGroups: elements, steps: [i64]")
        .ends_with(YIELD)
        .format("custom<AffineParallel> attr-dict");
    IF "affine.if" => branching()
        .operands("operands: index*")
        .attrs("condition: set")
        .ends_with(YIELD)
        .format("custom<SetAndOperands> custom<Results> $thenRegion (`else` $elseRegion^)? attr-dict");
    YIELD "affine.yield" => yielding().inside(&[FOR, PARALLEL, IF]);
    LOAD "affine.load" => access(&[(Access::Read, "memref")])
        .operands("memref: memref, indices: index*")
        .results("result: element(memref)")
        .format("$memref custom<Subscripts> attr-dict `:` type($memref)");
    STORE "affine.store" => access(&[(Access::Write, "memref")])
        .operands("value: element(memref), memref: memref, indices: index*")
        .format("$value `,` $memref custom<Subscripts> attr-dict `:` type($memref)");
    VECTOR_LOAD "affine.vector_load" => access(&[(Access::Read, "memref")])
        .operands("memref: memref, indices: index*")
        .results("result: vector")
        .format("$memref custom<Subscripts> attr-dict `:` type($memref) `,` type($result)");
    VECTOR_STORE "affine.vector_store" => access(&[(Access::Write, "memref")])
        .operands("value: vector, memref: memref, indices: index*")
        .format("$value `,` $memref custom<Subscripts> attr-dict `:` type($memref) `,` type($value)");
    PREFETCH "affine.prefetch" => access(&[])
        .operands("memref: memref, indices: index*")
        .attrs("isWrite: bool, localityHint: i32, isDataCache: bool, map: map")
        .format("$memref custom<Subscripts> custom<PrefetchHints> attr-dict `:` type($memref)");
    DELINEARIZE_INDEX "affine.delinearize_index" => pure()
        .operands("linear_index: index, dynamic_basis: index*")
        .results("multi_index: index*")
        .attrs("static_basis: i64s")
        .format("$linear_index `into` custom<Basis>($dynamic_basis, $static_basis) attr-dict `:` type($multi_index)");
    LINEARIZE_INDEX "affine.linearize_index" => pure()
        .operands("multi_index: index*, dynamic_basis: index*")
        .results("linear_index: index")
        .attrs("static_basis: i64s, disjoint: unit?")
        .format("(`disjoint` $disjoint^)? ` ` `[` $multi_index `]` `by` custom<Basis>($dynamic_basis, $static_basis) \
                 attr-dict `:` type($linear_index)");
    DMA_START "affine.dma_start" => op()
        .operands("operands: any*")
        .attrs("src_map: map, dst_map: map, tag_map: map")
        .format("custom<AffineDmaStart>");
    DMA_WAIT "affine.dma_wait" => op().operands("operands: any*").attrs("tag_map: map").format("custom<AffineDmaWait>");
}
