//! The ops that torch-mlir's importers of PyTorch and ONNX leave among `linalg`. All but attention
//! mean what those of [`iree_linalg_ext`](super::iree_linalg_ext) do.

use super::iree_linalg_ext::{SCAN_FORMAT, rules, with_region};
use crate::Traits;
use crate::op_def::{op, ops, yielding};

const OPERANDS: &str = "inputs: tensor*, outputs: tensor*";

ops! { TmTensor;
    SCATTER "tm_tensor.scatter" => with_region()
        .operands(OPERANDS)
        .attrs("dimension_map: i64s, unique_indices: bool")
        .ends_with(YIELD)
        .format("(`<` `dimension_map` `=` $dimension_map^ `>`)? attr-dict \
                 `unique_indices` `(` $unique_indices `)` `ins` `(` typed($inputs) `)` \
                 `outs` `(` typed($outputs) `)` $region `->` type($results)")
        .verify(rules::scatter);
    SCAN "tm_tensor.scan" => with_region()
        .operands(OPERANDS)
        .attrs("dimension: i64, inclusive: bool")
        .ends_with(YIELD)
        .format(SCAN_FORMAT)
        .verify(rules::scan);
    SORT "tm_tensor.sort" => with_region()
        .operands(OPERANDS)
        .attrs("dimension: i64")
        .ends_with(YIELD)
        .format("attr-dict `dimension` `(` $dimension `)` (`ins` `(` typed($inputs)^ `)`)? \
                 `outs` `(` typed($outputs) `)` $region `->` type($results)")
        .verify(rules::sort);
    /// `softmax(scale Q Kᵀ + mask) V`, for each of a batch. The inputs are `Q`, `K`, `V` and
    /// perhaps the mask. One of `i1`s says which keys count.
    ATTENTION "tm_tensor.attention" => op()
        .operands(OPERANDS)
        .results("results: tensor*")
        .attrs("scale: typed?")
        .is(Traits::PARTIAL)
        .format("(`<` `scale` `=` $scale^ `>`)? attr-dict `ins` `(` typed($inputs) `)` \
                 `outs` `(` typed($outputs) `)` `->` type($results)")
        .verify(rules::attention);
    YIELD "tm_tensor.yield" => yielding();
}
