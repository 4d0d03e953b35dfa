//! The `vector` dialect.

mod memory_rules;
pub(super) mod rules;

use crate::Traits;
use crate::op_def::{AccessKind, OpDef, op, ops, pure, yielding};

const fn conversion() -> OpDef {
    pure()
        .operands("source: vector")
        .results("result: vector")
        .format("$source attr-dict `:` type($source) `to` type($result)")
}

const fn read() -> OpDef {
    op().results("result: vector")
        .attrs("alignment: i64?")
        .accesses(&[(AccessKind::Read, "base")])
        .verify(memory_rules::access)
}

const fn write() -> OpDef {
    op().attrs("alignment: i64?")
        .accesses(&[(AccessKind::Write, "base")])
        .verify(memory_rules::access)
}

const fn masked_read() -> OpDef {
    read()
        .operands("base: memref, indices: index*, mask: bool(result), pass_thru: same(result)")
        .format(
            "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict \
         `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
        )
}

const fn masked_write() -> OpDef {
    write()
        .operands("base: memref, indices: index*, mask: bool(valueToStore), valueToStore: vector")
        .format(
            "$base `[` $indices `]` `,` $mask `,` $valueToStore attr-dict \
         `:` type($base) `,` type($mask) `,` type($valueToStore)",
        )
}

ops! { Vector;
    PRINT "vector.print" => op()
        .operands("source: any?")
        .attrs("punctuation: Punctuation = newline, stringLiteral: string?")
        .format("($source^ `:` type($source))? oilist(`str` $stringLiteral | \
                 `punctuation` $punctuation) custom<LoneNewline> attr-dict")
        .verify(rules::print);
    BROADCAST "vector.broadcast" => pure()
        .operands("source: any")
        .results("vector: vector")
        .format("$source attr-dict `:` type($source) `to` type($vector)")
        .verify(rules::broadcast);
    FROM_ELEMENTS "vector.from_elements" => pure()
        .operands("elements: element(dest)*")
        .results("dest: vector")
        .format("$elements attr-dict `:` type($dest)")
        .verify(rules::elements);
    TO_ELEMENTS "vector.to_elements" => pure()
        .operands("source: vector")
        .results("elements: element(source)*")
        .format("$source attr-dict `:` type($source)")
        .verify(rules::elements);
    EXTRACT "vector.extract" => pure()
        .operands("source: vector, dynamic_position: index*")
        .results("result: any")
        .attrs("static_position: i64s")
        .format("$source `` custom<Indices>($dynamic_position, $static_position) attr-dict \
                 `:` type($result) `from` type($source)")
        .verify(rules::position);
    INSERT "vector.insert" => pure()
        .operands("valueToStore: any, dest: vector, dynamic_position: index*")
        .results("result: same(dest)")
        .attrs("static_position: i64s")
        .format("$valueToStore `,` $dest custom<Indices>($dynamic_position, \
                 $static_position) attr-dict `:` type($valueToStore) `into` type($dest)")
        .verify(rules::position);
    EXTRACT_STRIDED_SLICE "vector.extract_strided_slice" => conversion()
        .attrs("offsets: [i64], sizes: [i64], strides: [i64]")
        .verify(rules::extract_slice);
    INSERT_STRIDED_SLICE "vector.insert_strided_slice" => pure()
        .operands("valueToStore: vector, dest: vector")
        .results("result: same(dest)")
        .attrs("offsets: [i64], strides: [i64]")
        .format("$valueToStore `,` $dest attr-dict `:` type($valueToStore) `into` type($dest)")
        .verify(rules::insert_slice);
    SCALABLE_EXTRACT "vector.scalable.extract" => conversion()
        .attrs("pos: i64")
        .format("$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)");
    SCALABLE_INSERT "vector.scalable.insert" => pure()
        .operands("valueToStore: vector, dest: vector")
        .results("result: same(dest)")
        .attrs("pos: i64")
        .format("$valueToStore `,` $dest `[` $pos `]` attr-dict `:` type($valueToStore) `into` \
                 type($dest)");
    SHUFFLE "vector.shuffle" => pure()
        .operands("v1: vector, v2: vector")
        .results("vector: vector")
        .attrs("mask: i64s")
        .format("$v1 `,` $v2 $mask attr-dict `:` type($v1) `,` type($v2) custom<ShuffleResult>")
        .verify(rules::shuffle);
    INTERLEAVE "vector.interleave" => pure()
        .operands("lhs: vector, rhs: same(lhs)")
        .results("result: vector")
        .format("$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)")
        .verify(rules::interleaving);
    DEINTERLEAVE "vector.deinterleave" => conversion()
        .results("res1: vector, res2: same(res1)")
        .format("$source attr-dict `:` type($source) `->` type($res1)")
        .verify(rules::interleaving);
    BITCAST "vector.bitcast" => conversion().verify(rules::bitcast);
    SHAPE_CAST "vector.shape_cast" => conversion().verify(rules::shape_cast);
    TRANSPOSE "vector.transpose" => conversion()
        .operands("vector: vector")
        .attrs("permutation: i64s")
        .format("$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)")
        .verify(rules::transpose);
    STEP "vector.step" => pure()
        .results("result: vector")
        .format("attr-dict `:` type($result)")
        .verify(rules::step);
    VSCALE "vector.vscale" => pure().results("res: index").format("attr-dict");
    FMA "vector.fma" => pure()
        .operands("lhs: float-vector, rhs: same(lhs), acc: same(lhs)")
        .results("result: same(lhs)")
        .is(Traits::ELEMENTWISE)
        .format("$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)");
    REDUCTION "vector.reduction" => pure()
        .operands("vector: vector, acc: element(vector)?")
        .results("dest: element(vector)")
        .attrs("kind: CombiningKind, fastmath: FastMath = none")
        .format("$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` \
                 type($vector) `into` type($dest)")
        .verify(rules::reduction);
    MULTI_REDUCTION "vector.multi_reduction" => pure()
        .operands("source: vector, acc: same(dest)")
        .results("dest: any")
        .attrs("kind: CombiningKind, reduction_dims: i64s")
        .format("$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` \
                 type($dest)")
        .verify(rules::multi_reduction);
    SCAN "vector.scan" => pure()
        .operands("source: vector, initial_value: vector")
        .results("dest: same(source), accumulated_value: same(initial_value)")
        .attrs("kind: CombiningKind, reduction_dim: i64, inclusive: bool")
        .format("$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` \
                 type($initial_value)")
        .verify(rules::scan);
    OUTERPRODUCT "vector.outerproduct" => pure()
        .operands("lhs: vector, rhs: any, acc: same(result)?")
        .results("result: vector")
        .attrs("kind: CombiningKind = add")
        .format("$lhs `,` $rhs (`,` $acc^)? attr-dict `:` type($lhs) `,` type($rhs) \
                 custom<OuterProductResult>")
        .verify(rules::outer_product);
    CONTRACT "vector.contract" => pure()
        .operands("lhs: vector, rhs: vector, acc: same(result)")
        .results("result: any")
        .attrs("indexing_maps: [map], iterator_types: [IteratorType], kind: CombiningKind = add")
        .format("custom<ContractionTraits> $lhs `,` $rhs `,` $acc attr-dict `:` type($lhs) `,` \
                 type($rhs) `into` type($result)")
        .verify(rules::contract);
    CONSTANT_MASK "vector.constant_mask" => pure()
        .results("result: i1-vector")
        .attrs("mask_dim_sizes: i64s")
        .format("$mask_dim_sizes attr-dict `:` type($result)")
        .verify(rules::mask_sizes);
    CREATE_MASK "vector.create_mask" => pure()
        .operands("operands: index*")
        .results("result: i1-vector")
        .format("$operands attr-dict `:` type($result)")
        .verify(rules::mask_sizes);
    /// What is inside must stay there, so it claims no known effects.
    MASK "vector.mask" => op()
        .operands("mask: i1-vector, passthru: any?")
        .results("results: any*")
        .regions("maskRegion: block")
        .is(Traits::NO_REGION_ARGUMENTS)
        .ends_with(YIELD)
        .format("$mask (`,` $passthru^)? custom<Masked>")
        .verify(rules::mask);
    YIELD "vector.yield" => yielding();
    LOAD "vector.load" => read()
        .operands("base: memref, indices: index*")
        .attrs("nontemporal: bool?, alignment: i64?")
        .format("$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)");
    STORE "vector.store" => write()
        .operands("valueToStore: vector, base: memref, indices: index*")
        .attrs("nontemporal: bool?, alignment: i64?")
        .format("$valueToStore `,` $base `[` $indices `]` attr-dict `:` type($base) `,` \
                 type($valueToStore)");
    MASKEDLOAD "vector.maskedload" => masked_read();
    EXPANDLOAD "vector.expandload" => masked_read();
    MASKEDSTORE "vector.maskedstore" => masked_write();
    COMPRESSSTORE "vector.compressstore" => masked_write();
    GATHER "vector.gather" => read()
        .operands("base: memref|tensor, offsets: index*, indices: any-int-vector|index-vector, \
                   mask: bool(result), pass_thru: same(result)")
        .format("$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` \
                 type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` \
                 type($result)");
    SCATTER "vector.scatter" => write()
        .operands("base: memref|tensor, offsets: index*, indices: any-int-vector|index-vector, \
                   mask: bool(valueToStore), \
                   valueToStore: vector")
        .results("result: tensor?")
        .format("$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $valueToStore attr-dict `:` \
                 type($base) `,` type($indices) `,` type($mask) `,` type($valueToStore) (`->` \
                 type($result)^)?");
    TRANSFER_READ "vector.transfer_read" => read()
        .operands("base: memref|tensor, indices: index*, padding: element(base), mask: i1-vector?")
        .results("vector: vector")
        .attrs("permutation_map: map, in_bounds: [bool]")
        .format("$base `[` $indices `]` `,` $padding (`,` $mask^)? custom<ReadTypes>")
        .verify(memory_rules::transfer);
    TRANSFER_WRITE "vector.transfer_write" => write()
        .operands("valueToStore: vector, base: memref|tensor, indices: index*, mask: i1-vector?")
        .results("result: tensor?")
        .attrs("permutation_map: map, in_bounds: [bool]")
        .format("$valueToStore `,` $base `[` $indices `]` (`,` $mask^)? custom<WriteTypes>")
        .verify(memory_rules::transfer);
    TYPE_CAST "vector.type_cast" => pure()
        .operands("memref: memref")
        .results("result: memref")
        .is(Traits::VIEW)
        .format("$memref attr-dict `:` type($memref) `to` type($result)")
        .verify(memory_rules::type_cast);
}
