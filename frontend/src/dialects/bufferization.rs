//! The `bufferization` dialect, which joins tensors and memrefs.

mod rules;

use crate::Traits;
use crate::op_def::{AccessKind, op, ops};

ops! { Bufferization;
    ALLOC_TENSOR "bufferization.alloc_tensor" => op()
        .operands("dynamicSizes: index*, copy: same(result)?, size_hint: index?")
        .results("result: tensor")
        .attrs("memory_space: any?")
        .format("`(` $dynamicSizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `=` $size_hint^)? \
                 attr-dict `:` type($result)")
        .verify(rules::alloc_tensor);
    DEALLOC_TENSOR "bufferization.dealloc_tensor" => op()
        .operands("tensor: any-tensor")
        .format("$tensor attr-dict `:` type($tensor)");
    TO_TENSOR "bufferization.to_tensor" => op()
        .operands("buffer: any-memref")
        .results("result: any-tensor")
        .attrs("restrict: unit?, writable: unit?")
        .accesses(&[(AccessKind::Read, "buffer")])
        .format("$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict \
                 `:` type($buffer) `to` type($result)")
        .verify(rules::conversion);
    TO_BUFFER "bufferization.to_buffer" => op()
        .operands("tensor: any-tensor")
        .results("buffer: any-memref")
        .attrs("read_only: unit?")
        .is(Traits::ALLOCATES)
        .format("$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)")
        .verify(rules::conversion);
    MATERIALIZE_IN_DESTINATION "bufferization.materialize_in_destination" => op()
        .operands("source: any-tensor, dest: any-tensor|any-memref")
        .results("result: same(dest)?")
        .attrs("restrict: unit?, writable: unit?")
        .format("$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict \
                 `:` functional-type(operands, results)")
        .verify(rules::materialize);
    CLONE "bufferization.clone" => op()
        .operands("input: any-memref")
        .results("output: any-memref")
        .is(Traits::ALLOCATES)
        .accesses(&[(AccessKind::Read, "input")])
        .format("$input attr-dict `:` type($input) `to` type($output)")
        .verify(rules::conversion);
    /// Frees each of `memrefs` whose condition holds, unless it is `retained`. For each of those,
    /// a result says whether it was spared.
    DEALLOC "bufferization.dealloc" => op()
        .operands("memrefs: any-memref*, conditions: i1*, retained: any-memref*")
        .results("updatedConditions: i1*")
        .format("(` ` `(` typed($memrefs)^ `)` `if` ` ` `(` $conditions `)`)? \
                 (`retain` ` ` `(` typed($retained)^ `)`)? attr-dict custom<RetainedResults>")
        .verify(rules::dealloc);
}
