//! The `affine` dialect.

mod rules;

use super::scf::{branching, looping};
use crate::op_def::{AccessKind, OpDef, op, ops, pure, yielding};

/// The attributes that hold the subscripts of each memref of a DMA op.
pub(crate) fn dma_maps(kind: crate::OpKind) -> &'static [&'static str] {
    if kind == DMA_START {
        &["src_map", "dst_map", "tag_map"]
    } else {
        &["tag_map"]
    }
}

const fn of_map() -> OpDef {
    pure()
        .operands("operands: index*")
        .results("result: index")
        .attrs("map: map")
        .format("custom<Applied>($map, $operands) attr-dict")
        .verify(rules::of_map)
}

const fn dma() -> OpDef {
    op().operands("operands: memref|index*")
        .format("custom<AffineDma>")
        .verify(rules::dma)
}

const fn access(accesses: &'static [(AccessKind, &'static str)]) -> OpDef {
    op().attrs("map: map")
        .accesses(accesses)
        .verify(rules::access)
}

ops! { Affine;
    APPLY "affine.apply" => of_map()
        .operands("mapOperands: index*")
        .format("custom<Applied>($map, $mapOperands) attr-dict");
    MIN "affine.min" => of_map();
    MAX "affine.max" => of_map();
    FOR "affine.for" => looping()
        .operands("lowerBoundOperands: index*, upperBoundOperands: index*, inits: any*")
        .attrs("lowerBoundMap: map, upperBoundMap: map, step: index")
        .ends_with(YIELD)
        .format("custom<AffineFor> attr-dict")
        .verify(rules::for_loop);
    /// The groups say how many results of the bound maps belong to each dimension.
    PARALLEL "affine.parallel" => looping()
        .operands("mapOperands: index*")
        .attrs("reductions: [AtomicRmwKind], lowerBoundsMap: map, lowerBoundsGroups: elements, \
                upperBoundsMap: map, upperBoundsGroups: elements, steps: [i64]")
        .ends_with(YIELD)
        .format("custom<AffineParallel> attr-dict")
        .verify(rules::parallel);
    IF "affine.if" => branching()
        .operands("operands: index*")
        .attrs("condition: set")
        .ends_with(YIELD)
        .format("custom<Applied>($condition, $operands) custom<Results> \
                 $thenRegion (`else` $elseRegion^)? attr-dict")
        .verify(rules::condition);
    YIELD "affine.yield" => yielding().inside(&[FOR, PARALLEL, IF]);
    LOAD "affine.load" => access(&[(AccessKind::Read, "memref")])
        .operands("memref: memref, indices: index*")
        .results("result: element(memref)")
        .format("$memref custom<Subscripts> attr-dict `:` type($memref)");
    STORE "affine.store" => access(&[(AccessKind::Write, "memref")])
        .operands("value: element(memref), memref: memref, indices: index*")
        .format("$value `,` $memref custom<Subscripts> attr-dict `:` type($memref)");
    VECTOR_LOAD "affine.vector_load" => access(&[(AccessKind::Read, "memref")])
        .operands("memref: memref, indices: index*")
        .results("result: vector")
        .format("$memref custom<Subscripts> attr-dict `:` type($memref) `,` type($result)");
    VECTOR_STORE "affine.vector_store" => access(&[(AccessKind::Write, "memref")])
        .operands("value: vector, memref: memref, indices: index*")
        .format("$value `,` $memref custom<Subscripts> attr-dict `:` type($memref) `,` \
                 type($value)");
    PREFETCH "affine.prefetch" => access(&[])
        .operands("memref: memref, indices: index*")
        .attrs("isWrite: bool, localityHint: i32, isDataCache: bool, map: map")
        .format("$memref custom<Subscripts> custom<PrefetchHints> attr-dict `:` type($memref)");
    DELINEARIZE_INDEX "affine.delinearize_index" => pure()
        .operands("linear_index: index, dynamic_basis: index*")
        .results("multi_index: index*")
        .attrs("static_basis: i64s")
        .format("$linear_index `into` custom<Basis>($dynamic_basis, \
                 $static_basis) attr-dict `:` type($multi_index)")
        .verify(rules::basis);
    /// `disjoint` is a unit, which the generic form gives as `false` when it is absent.
    LINEARIZE_INDEX "affine.linearize_index" => pure()
        .operands("multi_index: index*, dynamic_basis: index*")
        .results("linear_index: index")
        .attrs("static_basis: i64s, disjoint: any = false")
        .format("(`disjoint` custom<Unit>($disjoint)^)? ` ` `[` $multi_index `]` `by` \
                 custom<Basis>($dynamic_basis, $static_basis) attr-dict `:` type($linear_index)")
        .verify(rules::basis);
    DMA_START "affine.dma_start" => dma();
    DMA_WAIT "affine.dma_wait" => dma();
}
